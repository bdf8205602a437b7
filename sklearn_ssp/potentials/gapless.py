"""Gapless threading: every window of a sequence, laid on every position of the templates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from sklearn_ssp.alphabet import UNKNOWN
from sklearn_ssp.runtime.compiled import vector_kernel

# One block of the sequence is scored on one tile of the library at a time, so both stay in the
# cache. Starting afresh at each block also keeps rounding from building up in the running products.
_BLOCK, _TILE = 128, 1024
_LARGEST_EXPONENT = 70.0  # Of a window's weight, which must fit single precision.


class Library(NamedTuple):
    """All templates end to end, with neutral positions between and around them."""

    factors: np.ndarray  # (amino acid, position): Boltzmann factors. X's are 1.
    states: np.ndarray  # (state, position): 1 where the template has that state.


def make_library(
    energies: Sequence[np.ndarray],
    states: Sequence[np.ndarray],
    background: np.ndarray,
    window: int,
) -> Library:
    """From each template's energies over the temperature, and its states (-1 where unknown)."""
    logs, codes = [], []
    for energy, state in zip(energies, states, strict=True):
        # Each position's mean factor is made 1, so that none is favoured by every sequence.
        logs += [-energy - logsumexp(-energy, b=background, axis=1, keepdims=True)]
        logs += [np.zeros((window // 2, UNKNOWN))]
        codes += [state, np.full(window // 2, -1)]
    margin, limit = _BLOCK + window, _LARGEST_EXPONENT / window
    padding = (margin, margin + _TILE)
    factors = np.exp(np.pad(np.vstack(logs).clip(-limit, limit), [padding, (0, 1)])).T
    one_hot = np.pad(np.concatenate(codes), padding, constant_values=-1) == np.arange(3)[:, None]
    return Library(*(np.ascontiguousarray(one, dtype=np.float32) for one in (factors, one_hot)))


def thread(codes: np.ndarray, library: Library, window: int) -> np.ndarray:
    """For each residue, the shares of H, E and C in the Boltzmann weight of its window."""
    padded = np.pad(codes, window // 2 + 1, constant_values=UNKNOWN)
    sums = _sum_weights(padded, *library, window)
    return sums / sums.sum(axis=1, keepdims=True)


@vector_kernel
def _sum_weights(
    padded: np.ndarray, factors: np.ndarray, states: np.ndarray, window: int
) -> np.ndarray:
    """Moving one step along both chains multiplies in one factor and divides out another."""
    length, half = len(padded) - window - 1, window // 2
    sums, weights = np.zeros((length, 3)), np.empty(_TILE, dtype=np.float32)
    for first in range(0, length, _BLOCK):
        for tile in range(half + 1, factors.shape[1] - _TILE - _BLOCK - half, _TILE):
            weights.fill(1)
            for k in range(window):  # The window of the residue before the block.
                row = factors[padded[first + k], tile - half - 1 + k :]
                for t in range(_TILE):
                    weights[t] *= row[t]
            for i in range(first, min(first + _BLOCK, length)):
                centre = tile + i - first
                leaving = factors[padded[i], centre - half - 1 :]
                entering = factors[padded[i + window], centre + half :]
                for t in range(_TILE):
                    weights[t] *= entering[t] / leaving[t]
                helix, strand, coil = states[0, centre:], states[1, centre:], states[2, centre:]
                in_helix = in_strand = in_coil = np.float32(0)
                for t in range(_TILE):
                    in_helix += weights[t] * helix[t]
                    in_strand += weights[t] * strand[t]
                    in_coil += weights[t] * coil[t]
                sums[i, 0] += in_helix
                sums[i, 1] += in_strand
                sums[i, 2] += in_coil
    return sums
