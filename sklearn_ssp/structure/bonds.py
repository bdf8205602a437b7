"""Backbone hydrogen bonds, by their electrostatic energy."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from sklearn_ssp.runtime.compiled import kernel, step
from sklearn_ssp.structure.assignment import StructureResidues
from sklearn_ssp.structure.atoms import CA, OXYGEN, C, N, unit

_COUPLING = 0.42 * 0.20 * 332  # Partial charges, and the factor that gives kcal/mol.
_WEAKEST, _STRONGEST = -0.5, -9.9
_REACH = 9.0  # Between alpha carbons.
_NEIGHBOURS = 32  # More than a protein has within that distance. It bounds the time on bad files.


class Bonds(NamedTuple):
    acceptors: np.ndarray  # For each NH, its two strongest partners, or -1.

    def between(self, acceptors: np.ndarray, donors: np.ndarray) -> np.ndarray:
        """Whether each acceptor's CO binds each donor's NH."""
        return (self.acceptors[donors] == acceptors[:, None]).any(axis=1)


def find_bonds(residues: StructureResidues, atoms: np.ndarray) -> Bonds:
    hydrogens = np.full((len(atoms), 3), np.nan)
    hydrogens[1:] = atoms[1:, N] + unit(atoms[:-1, C] - atoms[:-1, OXYGEN])
    hydrogens[1:][np.diff(residues.segments) > 0] = np.nan
    hydrogens[np.array(list(residues.sequence)) == "P"] = np.nan
    _, neighbours = KDTree(atoms[:, CA]).query(
        atoms[:, CA], _NEIGHBOURS, distance_upper_bound=_REACH
    )
    return Bonds(_strongest(atoms, hydrogens, np.sort(neighbours)))


@step
def _closeness(a: np.ndarray, b: np.ndarray) -> float:
    return 1 / np.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2)


@kernel
def _strongest(atoms: np.ndarray, hydrogens: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """A missing atom gives an energy of NaN, and so no bond."""
    acceptors = np.full((len(atoms), 2), -1)
    for donor in range(len(atoms)):
        n, h = atoms[donor, N], hydrogens[donor]
        first = second = _WEAKEST
        for other in neighbours[donor]:
            if other == len(atoms) or other == donor or other == donor - 1:
                continue
            c, o = atoms[other, C], atoms[other, OXYGEN]
            attraction = _closeness(o, n) + _closeness(c, h) - _closeness(o, h) - _closeness(c, n)
            energy = np.rint(1000 * _COUPLING * attraction) / 1000
            if energy < _STRONGEST:
                energy = _STRONGEST
            if energy < first:
                first, second = energy, first
                acceptors[donor, 1] = acceptors[donor, 0]
                acceptors[donor, 0] = other
            elif energy < second:
                second, acceptors[donor, 1] = energy, other
    return acceptors
