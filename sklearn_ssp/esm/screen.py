"""From attention maps to a short list of pairs that may lie in a sheet, with their features.

The screen is a logistic model of a pair's direction. It sees chosen heads' attention in the 3 x 3
pairs around it, the pair's separation, and both residues' chances of being paired at all.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import log_expit, logit

from sklearn_ssp.nn.kernels import among_best
from sklearn_ssp.pairing.kernels import SEPARATION_BIN
from sklearn_ssp.pairing.rows import MAX_SEPARATION, MIN_SEPARATION
from sklearn_ssp.runtime.compiled import kernel

# Swapping the two residues maps each offset onto its mirror image, so the two share a weight.
OFFSETS = ((0, 0), (-1, -1), (1, 1), (-1, 1), (0, -1), (0, 1))
_NEIGHBOURS = np.array(
    [(*step, k) for k, offset in enumerate(OFFSETS) for step in sorted({offset, offset[::-1]})]
)
_FLOOR = logit(0.002)
_MOST_PARTNERS = 8
_SHOWN = np.array(
    [(a, b) for a in range(-2, 3) for b in range(-2, 3) if abs(a) == abs(b) or a * a + b * b == 1]
)
_LOWEST_SHOWN = -12.0


class Screen(NamedTuple):
    heads: np.ndarray  # Sorted, and numbered across layers.
    attention: np.ndarray  # (heads, OFFSETS, directions)
    separation: np.ndarray  # (bins, directions)
    probe: np.ndarray  # From an embedding to the log-odds of being paired. The offset comes last.
    paired: np.ndarray  # (directions,): the weight of each residue's log-probability of that.

    def log_odds(self, embeddings: np.ndarray, maps: np.ndarray) -> np.ndarray:
        """An array of shape (2, length, length), filled above the diagonal."""
        of_residues = np.outer(self.paired, log_paired(self.probe, embeddings))
        weights = np.ascontiguousarray(self.attention.reshape(len(maps), -1).T, dtype=np.float32)
        return _combine(_convolve(maps, weights), of_residues, self.separation)

    def shortlist(self, embeddings: np.ndarray, maps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Sorted rows (i, j), and for each the heads' attention and the log-odds around it."""
        log_odds = self.log_odds(embeddings, maps)
        best = log_odds.max(axis=0)
        i, j = np.nonzero(best > _FLOOR)
        kept = among_best(i, j, np.argsort(-best[i, j], kind="stable"), len(best), _MOST_PARTNERS)
        i, j = i[kept], j[kept]
        attention = (maps[:, i + 1, j + 1] + maps[:, j + 1, i + 1].astype(np.float32)) / 255
        padded = np.pad(log_odds, [(0, 0), (2, 2), (2, 2)], constant_values=_LOWEST_SHOWN)
        around = padded[:, i + 2 + _SHOWN[:, :1], j + 2 + _SHOWN[:, 1:]]
        features = np.vstack([attention, *np.maximum(around, _LOWEST_SHOWN)])
        return np.column_stack([i, j]), features.T


def screen_path(name: str) -> Path:
    return Path(__file__).with_name("screens") / f"{name}.npz"


@cache
def load_screen(name: str) -> Screen:
    with np.load(screen_path(name)) as arrays:
        return Screen(**arrays)


def log_paired(probe: np.ndarray, embeddings: np.ndarray) -> np.ndarray:
    last_layer = embeddings[:, : len(probe) - 1]
    return log_expit(last_layer @ probe[:-1] + probe[-1])


@kernel
def _convolve(maps: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted sums over the heads and `OFFSETS`. The ends' tokens serve as padding.

    `weights` has a row for each offset and direction. The heads are summed first, in one product
    for each row of the maps, and then each sum goes to the pairs that see it.
    """
    n_heads, n_tokens, _ = maps.shape
    length = n_tokens - 2
    out = np.zeros((2, length, length), dtype=np.float32)
    rows = np.empty((n_heads, n_tokens), dtype=np.float32)
    sums = np.empty((len(weights), n_tokens), dtype=np.float32)
    for token in range(n_tokens):
        for head in range(n_heads):
            for k in range(n_tokens):
                rows[head, k] = maps[head, token, k]
        np.dot(weights, rows, sums)
        for place in range(len(_NEIGHBOURS)):
            i = token - 1 - _NEIGHBOURS[place, 0]
            for direction in range(2 if 0 <= i < length else 0):
                source = sums[2 * _NEIGHBOURS[place, 2] + direction, 1 + _NEIGHBOURS[place, 1] :]
                for j in range(length):
                    out[direction, i, j] += source[j]
    return out


@kernel
def _combine(sums: np.ndarray, of_residues: np.ndarray, separation: np.ndarray) -> np.ndarray:
    length = sums.shape[1]
    out = np.full_like(sums, -np.inf)
    for d in range(2):
        for i in range(length):
            for j in range(i + MIN_SEPARATION, min(i + MAX_SEPARATION + 1, length)):
                prior = of_residues[d, i] + of_residues[d, j] + separation[SEPARATION_BIN[j - i], d]
                out[d, i, j] = sums[d, i, j] + sums[d, j, i] + prior
    return out
