"""Knowledge-based potentials: Boltzmann inversion of C-alpha geometry by residue type."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from sklearn_ssp.alphabet import UNKNOWN

# Bin edges in angstroms for the distances from i to i+2, i+3 (signed by handedness) and i+4.
SHORT_RANGE_EDGES = {
    2: np.arange(5.2, 7.3, 0.4),
    3: np.concatenate([np.arange(-10.5, -4.9, 1.0), [0], np.arange(5.5, 10.6, 1.0)]),
    4: np.arange(5.5, 14.0, 1.0),
}
# In angstroms: a side chain's distance from its C-alpha, and the most between two in contact.
_SIDE_CHAIN_LENGTH, _CONTACT_DISTANCE = 3.0, 9.0
_CONTACT_SEPARATION, _MOST_CONTACTS = 3, 18
# A residue lies in 12 fragments and has about 10 contacts, which are correlated: so take means.
_FRAGMENT_SHARE, _CONTACT_SHARE = 1 / 12, 1 / 10
_LONGEST_BOND = 4.5
# Each bin starts with this many residues of average composition, which keeps rare bins near zero.
_PSEUDO_COUNTS = 100


class Geometry(NamedTuple):
    """The measurements of one chain that the potentials depend on."""

    codes: np.ndarray
    bins: dict[int, np.ndarray]  # For each gap, the bin of the fragment from each i, or -1.
    contacts: np.ndarray  # Rows (i, j), in both orders.
    burial: np.ndarray  # Each residue's number of contacts, or -1.


class Tables(NamedTuple):
    """Energies in units of kT. The last axis is the amino acid."""

    short_range: dict[int, np.ndarray]  # By gap: (place in the fragment, bin, amino acid).
    contact: np.ndarray  # (the other amino acid, amino acid).
    burial: np.ndarray  # (number of contacts, amino acid).
    background: np.ndarray


def measure(codes: np.ndarray, coordinates: np.ndarray) -> Geometry:
    """Fragments that span a chain break or a missing (NaN) atom get no bin."""
    xyz = coordinates.astype(np.float64)
    bonds = np.diff(xyz, axis=0)
    n_broken = np.concatenate([[0], np.cumsum(~(np.linalg.norm(bonds, axis=1) < _LONGEST_BOND))])
    bins = {}
    for gap, edges in SHORT_RANGE_EDGES.items():
        distances = np.linalg.norm(xyz[gap:] - xyz[:-gap], axis=1)
        if gap == 3:
            handedness = np.sum(np.cross(bonds[:-2], bonds[1:-1]) * bonds[2:], axis=1)
            distances = np.copysign(distances, handedness)
        bins[gap] = np.where(n_broken[gap:] == n_broken[:-gap], np.digitize(distances, edges), -1)
    # Side chains point away from the bend of the trace, and it is they that touch.
    outwards = np.pad(bonds[:-1] - bonds[1:], [(1, 1), (0, 0)])[: len(xyz)]
    outwards[1:-1][n_broken[2:] != n_broken[:-2]] = 0
    sides = xyz + _SIDE_CHAIN_LENGTH * outwards / (np.linalg.norm(outwards, axis=1)[:, None] + 1e-6)
    present = np.flatnonzero(np.isfinite(sides).all(axis=1))
    near = present[KDTree(sides[present]).query_pairs(_CONTACT_DISTANCE, output_type="ndarray")]
    near = near[near[:, 1] - near[:, 0] >= _CONTACT_SEPARATION]
    burial = np.full(len(xyz), -1)
    burial[present] = np.bincount(near.ravel(), minlength=len(xyz))[present].clip(
        max=_MOST_CONTACTS
    )
    return Geometry(codes, bins, np.vstack([near, near[:, ::-1]]), burial)


def invert(chains: Sequence[Geometry]) -> Tables:
    """Each energy is -log of how much more often an amino acid occurs in a setting than overall."""
    counts = np.bincount(np.concatenate([chain.codes for chain in chains]), minlength=UNKNOWN)
    background = (counts[:UNKNOWN] + 1) / (counts[:UNKNOWN] + 1).sum()

    def energies(observations: list[tuple[np.ndarray, np.ndarray]], n_settings: int) -> np.ndarray:
        settings, codes = map(np.concatenate, zip(*observations, strict=True))
        known = (settings >= 0) & (settings < n_settings) & (codes < UNKNOWN)
        cells = settings[known].astype(np.int64) * UNKNOWN + codes[known]
        counts = np.bincount(cells, minlength=n_settings * UNKNOWN).reshape(n_settings, UNKNOWN)
        seen = counts + _PSEUDO_COUNTS * background
        return -np.log(seen / seen.sum(axis=1, keepdims=True) / background)

    def at_place(gap: int, place: int) -> np.ndarray:
        fragments = [(c.bins[gap], c.codes[place:][: len(c.bins[gap])]) for c in chains]
        return energies(fragments, len(SHORT_RANGE_EDGES[gap]) + 1)

    short_range = {
        gap: np.stack([at_place(gap, place) for place in range(gap + 1)])
        for gap in SHORT_RANGE_EDGES
    }
    contact = energies([tuple(chain.codes[chain.contacts].T) for chain in chains], UNKNOWN)
    burial = energies([(chain.burial, chain.codes) for chain in chains], _MOST_CONTACTS + 1)
    return Tables(short_range, contact, burial, background)


def mounting_energies(template: Geometry, tables: Tables, contact_weight: float) -> np.ndarray:
    """The energy of each amino acid at each position, among the template's own residues."""
    energies = np.zeros((len(template.codes), UNKNOWN))
    for gap, table in tables.short_range.items():
        starts = np.flatnonzero(template.bins[gap] >= 0)
        for place in range(gap + 1):
            energies[starts + place] += _FRAGMENT_SHARE * table[place, template.bins[gap][starts]]
    position, other = template.contacts[template.codes[template.contacts[:, 1]] < UNKNOWN].T
    np.add.at(
        energies, position, _CONTACT_SHARE * contact_weight * tables.contact[template.codes[other]]
    )
    placed = template.burial >= 0
    energies[placed] += contact_weight * tables.burial[template.burial[placed]]
    return energies
