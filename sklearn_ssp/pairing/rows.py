"""Pairs as rows (i, j) or (i, j, direction) of an array."""

import numpy as np

MIN_SEPARATION, MAX_SEPARATION = 3, 1000
NONE = -1


def can_pair(pairs: np.ndarray) -> np.ndarray:
    """Which rows (i, j, ...) are neither too near nor too far apart."""
    gaps = pairs[:, 1] - pairs[:, 0]
    return (gaps >= MIN_SEPARATION) & (gaps <= MAX_SEPARATION)


def find_rows(pairs: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The index in `pairs` of each wanted row (i, j) or (i, j, direction), or NONE."""
    if not len(pairs):
        return np.full(wanted.shape[:-1], NONE)
    place_values = np.array([1 << 32, 2, 1])[: pairs.shape[1]]
    keys, wanted_keys = pairs @ place_values, wanted @ place_values
    order = np.argsort(keys)
    found = order[np.searchsorted(keys, wanted_keys, sorter=order) % len(keys)]
    return np.where(keys[found] == wanted_keys, found, NONE)
