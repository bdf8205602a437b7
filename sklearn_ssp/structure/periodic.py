"""Joining what a simulation's periodic box has split."""

import heapq
from collections import Counter, defaultdict
from itertools import product

import numpy as np
from scipy.spatial import KDTree

from sklearn_ssp.errors import InputError
from sklearn_ssp.structure.atoms import CA, OXYGEN, C, Cell, N, ResidueId, number_rise

CONTACT = 8.0  # Between the alpha carbons of molecules that touch.
_LONGEST_BOND = 2.0  # Atoms of a crystal's neighbouring cells never come this close unbonded.
_PEPTIDE_BOND = 1.5  # Its greatest length, with thermal motion.
_TORN = 7  # Times a bond's usual length.
_MOST_CONTACTS = 16  # Counted for each residue.
# In cubic angstroms for each residue. Crystals have 200 to 500, and boxes of water more.
_SOLVATED = 700
_NARROWEST_BOX = 20.0  # Twice the usual cut-off of a simulation's forces.
_MOST_PEPTIDE_TILT = np.radians(30)  # Between CA-C and the next N-CA, which trans makes parallel.
_NEEDS_BOX = "a frame that is split across a periodic box needs that box, in a CRYST1 line"


def make_whole(atoms: np.ndarray, cell: Cell | None, is_experiment: bool) -> np.ndarray:
    """Move atoms by whole box vectors, so that bonds are whole and molecules touch."""
    if cell is None or not len(atoms):
        return atoms
    box = cell.vectors
    within, _ = _bond_shifts(atoms - atoms[:, [CA, CA, CA, C]], box)
    within[:, OXYGEN] += within[:, C]  # O is bonded to C, and the rest to CA.
    atoms = atoms + within
    between, bonded = _bond_shifts(atoms[1:, N] - atoms[:-1, C], box)
    atoms[1:] += between.cumsum(axis=0)[:, None]
    is_split = bool(within.any() or between.any())
    # The molecules of a crystal also touch those of the next cell, and must stay where they are.
    is_solvated = (
        not is_experiment
        and cell.space_group in ("P 1", "P1", "")
        and np.linalg.det(box) > _SOLVATED * len(atoms)
    )
    if (is_split or is_solvated) and not bonded.all():
        pieces = np.cumsum([0, *~bonded])
        atoms += (_piece_shifts(atoms[:, CA], pieces, box, is_split) @ box)[pieces, None]
    return atoms


def nearest_images(vectors: np.ndarray, cell: Cell | None, reach: float) -> np.ndarray:
    """Each vector if it is within reach, or else its image in the box that is, or else NaN."""
    if cell is not None:
        is_far = np.linalg.norm(vectors, axis=1, keepdims=True) > reach
        vectors = vectors + is_far * _bond_shifts(vectors, cell.vectors, reach)[0]
    return np.where(np.linalg.norm(vectors, axis=1, keepdims=True) <= reach, vectors, np.nan)


def check_whole(ids: list[ResidueId], atoms: np.ndarray) -> None:
    """Refuse a frame that is still split, inside a residue or between two."""
    bonds = np.linalg.norm(atoms[:, [N, C]] - atoms[:, [CA]], axis=2)
    known = bonds[np.isfinite(bonds)]
    # Relative to the others, since the unit of length is checked later.
    if len(known) and known.max() > _TORN * np.median(known):
        raise InputError(
            f"the atoms of {ids[np.nanargmax(bonds) // 2]} lie {known.max():.0f} angstroms apart: "
            + _NEEDS_BOX
        )
    if len(split := _split_peptide_bonds(ids, atoms)):
        k = split[0]
        gap = np.linalg.norm(atoms[k + 1, N] - atoms[k, C])
        raise InputError(f"{ids[k]} and {ids[k + 1]} lie {gap:.0f} angstroms apart: {_NEEDS_BOX}")


def _split_peptide_bonds(ids: list[ResidueId], atoms: np.ndarray) -> np.ndarray:
    """The residues whose bond to the next is whole but for a shift by a box vector.

    Consecutive numbers alone do not show this, since programs renumber chains that have gaps. But a
    shift also keeps the peptide's orientation, and a box vector either lies along an axis, or
    recurs reversed where the chain comes back into the box.
    """
    jumps = atoms[1:, N] - atoms[:-1, C]
    before, after = atoms[:-1, C] - atoms[:-1, CA], atoms[1:, CA] - atoms[1:, N]
    tilts = np.arctan2(
        np.linalg.norm(np.cross(before, after), axis=1), (before * after).sum(axis=1)
    )
    is_shifted = (np.linalg.norm(jumps, axis=1) > _NARROWEST_BOX) & (tilts < _MOST_PEPTIDE_TILT)
    places = np.array([k for k in np.flatnonzero(is_shifted) if _follows(*ids[k : k + 2])], int)
    jumps = jumps[places]
    off_axis = np.linalg.norm(np.sort(np.abs(jumps))[:, :2], axis=1)
    off_reverse, _ = KDTree(jumps).query(-jumps)
    # Each jump is a box vector plus one bond.
    return places[np.minimum(off_axis, off_reverse / 2) <= _PEPTIDE_BOND]


def _follows(before: ResidueId, after: ResidueId) -> bool:
    """Whether the file lists them in one chain, with no number skipped."""
    chains = {(one.part, one.chain, one.segment) for one in (before, after)}
    return len(chains) == 1 and number_rise(before, after) in (0, 1, None)


def _bond_shifts(
    bonds: np.ndarray, box: np.ndarray, longest: float = _LONGEST_BOND
) -> tuple[np.ndarray, np.ndarray]:
    """The box vector that gives each a bond's length, or zero, and whether there is one."""
    shifts = -np.rint(bonds @ np.linalg.inv(box)) @ box
    bonded = np.linalg.norm(bonds + shifts, axis=-1) <= longest
    return np.where(bonded[..., None], shifts, 0), bonded


def _piece_shifts(
    points: np.ndarray, pieces: np.ndarray, box: np.ndarray, is_split: bool
) -> np.ndarray:
    """Whole cells by which to move each piece, to keep the largest interfaces together."""
    interfaces = defaultdict(list)
    for (piece, other, *shift), size in _contacts(points, pieces, box).items():
        # Where no bond crosses the box, molecules that touch as they lie stay so.
        interfaces[piece].append((any(shift) and not is_split, -size, other, piece, shift))
    shifts = np.zeros((pieces[-1] + 1, 3))
    placed = set()
    for first in range(len(shifts)):
        waiting = [(False, 0, first, first, [0, 0, 0])]
        while waiting:
            *_, piece, neighbour, shift = heapq.heappop(waiting)
            if piece not in placed:
                placed.add(piece)
                shifts[piece] = shifts[neighbour] + shift
                for interface in interfaces[piece]:
                    heapq.heappush(waiting, interface)
    return shifts


def _contacts(points: np.ndarray, pieces: np.ndarray, box: np.ndarray) -> Counter[tuple[int, ...]]:
    """How many there are for each piece, other piece, and shift of the other in cells."""
    inverse = np.linalg.inv(box)
    cells = np.floor(points @ inverse).astype(int)
    inside = points - cells @ box
    tree, contacts = KDTree(inside), Counter[tuple[int, ...]]()
    for image in product((-1, 0, 1), repeat=3):
        _, near = tree.query(inside + image @ box, _MOST_CONTACTS, distance_upper_bound=CONTACT)
        others, slots = np.nonzero(near < len(points))
        own = near[others, slots]
        rows = np.column_stack([pieces[own], pieces[others], cells[own] - cells[others] + image])
        contacts.update(map(tuple, rows[rows[:, 0] != rows[:, 1]].tolist()))
    return contacts
