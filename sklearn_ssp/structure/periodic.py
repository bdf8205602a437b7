"""Joining what a simulation's periodic box has split."""

import heapq
from collections import Counter, defaultdict
from itertools import product

import numpy as np
from scipy.spatial import KDTree

from sklearn_ssp.errors import InputError
from sklearn_ssp.structure.atoms import CA, OXYGEN, C, Cell, N, ResidueId

CONTACT = 8.0  # Between the alpha carbons of molecules that touch.
_LONGEST_BOND = 2.0  # Atoms of a crystal's neighbouring cells never come this close unbonded.
_TORN = 7  # Times a bond's usual length.
_MOST_CONTACTS = 16  # Counted for each residue.
# In cubic angstroms for each residue. Crystals have 200 to 500, and boxes of water more.
_SOLVATED = 700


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


def check_whole(ids: list[ResidueId], atoms: np.ndarray) -> None:
    bonds = np.linalg.norm(atoms[:, [N, C]] - atoms[:, [CA]], axis=2)
    known = bonds[np.isfinite(bonds)]
    # Relative to the others, since the unit of length is checked later.
    if len(known) and known.max() > _TORN * np.median(known):
        raise InputError(
            f"the atoms of {ids[np.nanargmax(bonds) // 2]} lie {known.max():.0f} angstroms apart: "
            "a frame that is split across a periodic box needs that box, in a CRYST1 line"
        )


def _bond_shifts(bonds: np.ndarray, box: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The box vector that gives each a bond's length, or zero, and whether there is one."""
    shifts = -np.rint(bonds @ np.linalg.inv(box)) @ box
    bonded = np.linalg.norm(bonds + shifts, axis=-1) <= _LONGEST_BOND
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
