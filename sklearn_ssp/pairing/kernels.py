"""The hidden and output layers of the two-window network, for pairs of residues.

The first layer of that network is a sum of terms that each depend on one residue, so they are
computed once a residue, as `parts` of shape (residues, N_PARTS, hidden units). Both orders of a
pair are added up, which makes its output exactly symmetric.
"""

from typing import NamedTuple

import numpy as np

from sklearn_ssp.pairing.rows import MAX_SEPARATION, MIN_SEPARATION
from sklearn_ssp.runtime.compiled import kernel, vector_kernel, vector_step

# The two windows; the point halfway between them, on a residue or between two; a running sum.
FIRST, SECOND, MIDDLE, BETWEEN, N_PARTS = 0, 1, 2, 4, 5
_TILE = 4

_SEPARATIONS = np.arange(MAX_SEPARATION + 1)
# One bin for each separation up to 24, and then six for each doubling.
SEPARATION_BIN = np.minimum(
    _SEPARATIONS, 24 + 6 * np.log2(np.maximum(_SEPARATIONS, 24) / 24)
).astype(int)
_DAMPING = (1 / (_SEPARATIONS + 16)).astype(np.float32)
N_BINS = int(SEPARATION_BIN[-1]) + 1


class Head(NamedTuple):
    parts: np.ndarray
    separation: np.ndarray  # (N_BINS, both orders, hidden units)
    output: np.ndarray  # (both directions, hidden units)
    floor: np.floating  # 0 rectifies the hidden units, and -inf leaves them linear.


@vector_step
def _hidden(
    parts: np.ndarray, separation: np.ndarray, i: int, j: int, k: int
) -> tuple[float, float]:
    gap = np.uint64(j - i)
    shared = parts[np.uint64(i + j) // np.uint64(2), MIDDLE + ((i + j) & 1), k]
    shared += (parts[j, BETWEEN, k] - parts[i, BETWEEN, k]) * _DAMPING[gap]
    return (
        shared + parts[i, FIRST, k] + parts[j, SECOND, k] + separation[SEPARATION_BIN[gap], 0, k],
        shared + parts[j, FIRST, k] + parts[i, SECOND, k] + separation[SEPARATION_BIN[gap], 1, k],
    )


@vector_step
def _outputs(head: Head, i: int, j: int) -> tuple[np.floating, np.floating]:
    parts, separation, output, floor = head
    antiparallel = parallel = np.float32(0)
    for k in range(parts.shape[2]):
        forward, reverse = _hidden(parts, separation, i, j, k)
        active = max(forward, floor) + max(reverse, floor)
        antiparallel += active * output[0, k]
        parallel += active * output[1, k]
    return antiparallel, parallel


@vector_kernel
def score(head: Head, pairs: np.ndarray) -> np.ndarray:
    """Both directions' outputs for rows (i, j) with ``0 < j - i <= MAX_SEPARATION``."""
    out = np.empty((len(pairs), 2), dtype=head.parts.dtype)
    for n in range(len(pairs)):
        out[n, 0], out[n, 1] = _outputs(head, np.int64(pairs[n, 0]), np.int64(pairs[n, 1]))
    return out


@vector_kernel
def score_back(
    head: Head,
    pairs: np.ndarray,
    gradient: np.ndarray,
    to_separation: np.ndarray,
    to_output: np.ndarray,
) -> np.ndarray:
    """Returns the gradient of the parts, and adds to those of the head's weights."""
    parts, separation, output, floor = head
    size = parts.shape[2]
    to_parts = np.zeros_like(parts)
    forward, reverse = np.empty(size, dtype=parts.dtype), np.empty(size, dtype=parts.dtype)
    # Many short loops, because each vectorises only if it writes to few arrays.
    for n in range(len(pairs)):
        i, j, first, second = pairs[n, 0], pairs[n, 1], gradient[n, 0], gradient[n, 1]
        middle, side, bin_, damping = (
            (i + j) // 2,
            MIDDLE + (i + j) % 2,
            SEPARATION_BIN[j - i],
            _DAMPING[j - i],
        )
        for k in range(size):
            forward[k], reverse[k] = _hidden(parts, separation, i, j, k)
        for direction in range(2):
            slope = gradient[n, direction]
            for k in range(size):
                to_output[direction, k] += slope * (max(forward[k], floor) + max(reverse[k], floor))
        for k in range(size):
            slope = first * output[0, k] + second * output[1, k]
            forward[k] = slope * np.float32(forward[k] > floor)
            reverse[k] = slope * np.float32(reverse[k] > floor)
        for order in range(2):
            slopes, left, right = (forward, i, j) if order == 0 else (reverse, j, i)
            for k in range(size):
                to_parts[left, FIRST, k] += slopes[k]
            for k in range(size):
                to_parts[right, SECOND, k] += slopes[k]
            for k in range(size):
                to_separation[bin_, order, k] += slopes[k]
        for k in range(size):
            forward[k] += reverse[k]
        for k in range(size):
            to_parts[middle, side, k] += forward[k]
        for k in range(size):
            to_parts[j, BETWEEN, k] += forward[k] * damping
        for k in range(size):
            to_parts[i, BETWEEN, k] -= forward[k] * damping
    return to_parts


@vector_step
def _offer(
    scores: np.ndarray, partners: np.ndarray, i: int, direction: int, j: int, value: float
) -> None:
    """Insert into a list that is sorted from worst to best, dropping the worst."""
    slot = 0
    while slot + 1 < scores.shape[2] and scores[i, direction, slot + 1] < value:
        scores[i, direction, slot] = scores[i, direction, slot + 1]
        partners[i, direction, slot] = partners[i, direction, slot + 1]
        slot += 1
    scores[i, direction, slot], partners[i, direction, slot] = value, j


@vector_kernel
def best_partners(
    head: Head, residues: np.ndarray, count: int, floors: np.ndarray, n_shares: int, share: int
) -> tuple[np.ndarray, np.ndarray]:
    """Among the sorted `residues`, each one's best scores above each direction's floor.

    Returns them and their partners, which are -1 where there are too few. It searches only one of
    `n_shares` shares of the pairs.
    """
    length = len(head.parts)
    scores = np.empty((length, 2, count), dtype=head.parts.dtype)
    for direction in range(2):
        scores[:, direction] = floors[direction]
    partners = np.full((length, 2, count), -1)
    # A few residues at a time meet each partner, so that its parts are read from memory once.
    for start in range(share * _TILE, len(residues), n_shares * _TILE):
        tile = residues[start : start + _TILE]
        for j in residues[start:]:
            if j - tile[-1] > MAX_SEPARATION:
                break
            for i in tile:
                if MIN_SEPARATION <= j - i <= MAX_SEPARATION:
                    for direction, value in enumerate(_outputs(head, i, j)):
                        if value > scores[i, direction, 0]:
                            _offer(scores, partners, i, direction, j, value)
                        if value > scores[j, direction, 0]:
                            _offer(scores, partners, j, direction, i, value)
    return scores, partners


@kernel
def accumulate(x: np.ndarray, bounds: np.ndarray, backwards: bool) -> None:
    """Running sums of `BETWEEN` along each protein. Each direction is the other's gradient."""
    for protein in range(len(bounds) - 1):
        start, stop = bounds[protein], bounds[protein + 1]
        for n in range(1, stop - start):
            i, previous = (stop - 1 - n, stop - n) if backwards else (start + n, start + n - 1)
            for k in range(x.shape[2]):
                x[i, BETWEEN, k] += x[previous, BETWEEN, k]
