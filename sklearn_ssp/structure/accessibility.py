"""Relative solvent accessibility, of a chain by itself."""

from math import nan

import numpy as np
from Bio.Data.PDBData import protein_letters_3to1, residue_sasa_scales
from rust_sasa_python import calculate_sasa_internal
from scipy.spatial import KDTree

from sklearn_ssp.structure.atoms import CA, FARTHEST, TERMINAL_OXYGEN_NAMES, Cell
from sklearn_ssp.structure.periodic import nearest_images
from sklearn_ssp.structure.polymers import Polymer

# DSSP's radii: of N, CA, C and O, of every other atom, and of water.
_BACKBONE_RADII, _SIDE_CHAIN_RADIUS, _PROBE = (1.65, 1.87, 1.76, 1.4), 1.8, 1.4
_N_POINTS = 100  # On each atom's sphere.
# The theoretical maxima of Tien et al. (2013).
_LARGEST_AREAS = {
    protein_letters_3to1[name]: area for name, area in residue_sasa_scales["Wilke"].items()
}
_LETTERS_BY_SIZE = {4: "G", 5: "A", 6: "CS", 7: "PTV", 8: "DILMN", 9: "EKQ", 10: "H", 11: "FR"}
_N_ATOMS = {"Y": 12, "W": 14} | {
    letter: size for size, letters in _LETTERS_BY_SIZE.items() for letter in letters
}
_LONGEST_SIDE_CHAIN = 11.0  # From CA. An atom that a periodic box has moved lies farther.
_NEIGHBOURHOOD = 10.0  # Between alpha carbons.
_MOST_MISSING = 0.2  # The share of a neighbourhood's atoms. A bare backbone lacks about half.
_LARGEST_VOLUME = 1000.0**3  # RustSASA's grid takes memory for the whole bounding box.


def relative_accessibility(polymer: Polymer, cell: Cell | None) -> np.ndarray:
    """From 0 to 1, and NaN where the file's atoms cannot tell."""
    positions, radii, owners, is_terminal = _heavy_atoms(polymer, cell)
    length = len(polymer.sequence)
    n_found = np.bincount(owners[~is_terminal], minlength=length)
    known = _is_measurable(polymer, n_found)
    if not known.any() or np.ptp(positions, axis=0).prod() > _LARGEST_VOLUME:
        return np.full(length, nan)
    areas = np.bincount(owners, _areas(positions, radii), length)
    largest = [_LARGEST_AREAS.get(letter, nan) for letter in polymer.sequence]
    return np.where(known, np.minimum(areas / largest, 1), nan).round(3)


def _heavy_atoms(polymer: Polymer, cell: Cell | None) -> tuple[np.ndarray, ...]:
    """Their positions, radii and residues, and whether each is a chain end's second oxygen."""
    side_chains = [residue.side_chain for residue in polymer.residues]
    places = np.arange(len(side_chains))
    owners = places.repeat(list(map(len, side_chains)))
    sides = np.array([one for own in side_chains for one in own.values()]).reshape(-1, 3)
    sides[~(np.abs(sides) < FARTHEST)] = nan
    anchors = polymer.atoms[owners, CA]
    sides = anchors + nearest_images(sides - anchors, cell, _LONGEST_SIDE_CHAIN)
    is_terminal = [name in TERMINAL_OXYGEN_NAMES for own in side_chains for name in own]
    n_backbone = len(places) * len(_BACKBONE_RADII)
    columns = (
        np.vstack([polymer.atoms.reshape(-1, 3), sides]),
        np.append(np.tile(_BACKBONE_RADII, len(places)), [_SIDE_CHAIN_RADIUS] * len(sides)),
        np.append(places.repeat(len(_BACKBONE_RADII)), owners),
        np.array([False] * n_backbone + is_terminal),
    )
    is_placed = np.isfinite(columns[0]).all(axis=1)
    return tuple(column[is_placed] for column in columns)


def _is_measurable(polymer: Polymer, n_found: np.ndarray) -> np.ndarray:
    """Whether a residue has a standard one's atoms, and its neighbours most of theirs."""
    n_expected = np.array([_N_ATOMS.get(letter, 0) for letter in polymer.sequence])
    is_standard, n_missing = n_found == n_expected, np.maximum(n_expected - n_found, 0)
    if not n_missing.any():
        return is_standard
    tree = KDTree(polymer.atoms[:, CA])
    near = tree.sparse_distance_matrix(tree, _NEIGHBOURHOOD, output_type="ndarray")
    missing, expected = (np.bincount(near["i"], n[near["j"]]) for n in (n_missing, n_expected))
    return is_standard & (missing <= _MOST_MISSING * expected)


def _areas(positions: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """Each atom's accessible area, by Shrake and Rupley's method."""
    atoms = zip(map(tuple, positions.tolist()), radii.tolist(), range(len(radii)), strict=True)
    # Its other functions read a file, and choose the radii. Its stub lacks the number of threads.
    areas = calculate_sasa_internal(list(atoms), _PROBE, _N_POINTS, 1)  # type: ignore[call-arg]
    return np.array(areas, dtype=float)
