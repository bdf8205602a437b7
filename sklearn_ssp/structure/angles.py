"""The backbone's torsion angles."""

import numpy as np

from sklearn_ssp.structure.atoms import CA, C, N, unit


def backbone_angles(atoms: np.ndarray, segments: np.ndarray) -> np.ndarray:
    """Rows of phi and psi in degrees, with NaN where an atom or the neighbour is missing."""
    angles = np.full((len(atoms), 2), np.nan)
    bonded = np.flatnonzero(np.diff(segments) == 0)
    before, after = atoms[bonded], atoms[bonded + 1]
    angles[bonded + 1, 0] = _torsion(before[:, C], after[:, N], after[:, CA], after[:, C])
    angles[bonded, 1] = _torsion(before[:, N], before[:, CA], before[:, C], after[:, N])
    return angles.round(1)


def _torsion(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> np.ndarray:
    axis = unit(c - b)
    first, second = unit(np.cross(b - a, axis)), unit(np.cross(axis, d - c))
    sines = (np.cross(first, second) * axis).sum(axis=1)
    return np.degrees(np.arctan2(sines, (first * second).sum(axis=1)))
