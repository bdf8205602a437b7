"""Chains that are longer than ESM-2 reads at once go through it in overlapping windows."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from sklearn_ssp.features import Features

LONGEST, OVERLAP = 1022, 256


def split(length: int) -> list[slice]:
    """The fewest and shortest windows of one size that overlap by `OVERLAP` or more."""
    count = max(1, ceil((length - OVERLAP) / (LONGEST - OVERLAP)))
    size = ceil((length + (count - 1) * OVERLAP) / count)
    starts = np.linspace(0, length - size, count).round().astype(int).tolist()
    return [slice(start, start + size) for start in starts]


def join(sequence: str, parts: Sequence[tuple[np.ndarray, ...]]) -> Features:
    """Features from each window's embeddings and, if any, pairs and their features.

    A residue or a pair comes from the window whose centre is nearest to it.
    """
    windows = split(len(sequence))
    centres = np.array([(window.start + window.stop - 1) / 2 for window in windows])
    borders = (centres[1:] + centres[:-1]) / 2

    def owned(k: int, positions: np.ndarray) -> np.ndarray:
        return np.searchsorted(borders, positions + windows[k].start) == k

    rows = [part[0][owned(k, np.arange(len(part[0])))] for k, part in enumerate(parts)]
    if len(parts[0]) == 1:
        return Features(sequence, np.concatenate(rows), from_sequence=True)
    kept = [owned(k, part[1].mean(axis=1)) for k, part in enumerate(parts)]
    pairs = [
        part[1][own] + window.start for part, own, window in zip(parts, kept, windows, strict=True)
    ]
    per_pair = [part[2][own] for part, own in zip(parts, kept, strict=True)]
    return Features(sequence, *map(np.concatenate, (rows, pairs, per_pair)), from_sequence=True)
