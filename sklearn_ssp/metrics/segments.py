"""Segment overlap: SOV'99 (Zemla et al. 1999) and SOV_refine (Liu and Wang 2018)."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sklearn_ssp.alphabet import STATES
from sklearn_ssp.metrics.matching import ScoredResidues, match


class _Overlaps(NamedTuple):
    """Lengths for each pair of overlapping true and predicted segments of one state."""

    true: np.ndarray
    predicted: np.ndarray
    shared: np.ndarray
    extent: np.ndarray
    chain_factor: np.ndarray  # SOV_refine's allowance for the whole chain, over its length.


def sov_score(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """SOV'99, pooled over proteins. A segment ends at an unscored residue or a chain break.

    Examples
    --------
    >>> round(sov_score(["CHHHHHHHHHHC"], ["CCCHHHHHHCCC"]), 3)
    0.806
    """
    return _pooled_overlap(y_true, y_pred, sample_weight, allowance_99)


def sov_refine_score(
    y_true: Any, y_pred: Any, *, scale: float = 1.0, sample_weight: Any = None
) -> float:
    """SOV_refine, pooled like `sov_score`. `scale` is the paper's lambda."""
    return _pooled_overlap(y_true, y_pred, sample_weight, partial(allowance_refine, scale=scale))


def allowance_99(pairs: _Overlaps) -> np.ndarray:
    return np.minimum.reduce([pairs.shared, pairs.true // 2, pairs.predicted // 2])


def allowance_refine(pairs: _Overlaps, scale: float = 1.0) -> np.ndarray:
    return scale * pairs.chain_factor * pairs.true * pairs.shared / pairs.extent


def _pooled_overlap(y_true: Any, y_pred: Any, sample_weight: Any, allowance: Callable) -> float:
    residues = ScoredResidues(match(y_true, y_pred, sample_weight))
    return float(np.divide(*overlap(residues, allowance) @ residues.weights))


def overlap(residues: ScoredResidues, allowance: Callable) -> np.ndarray:
    """Two rows: each protein's sum, and its normaliser."""
    (true, predicted), cuts = residues.states(), _cuts(residues)
    true_starts, predicted_starts = (
        cuts | (np.diff(states, prepend=0) != 0) for states in (true, predicted)
    )
    # Two segments share a run of residues in which neither side starts a new one.
    starts, true_lengths = _runs(true_starts)
    predicted_lengths, (runs, shared) = (
        _runs(predicted_starts)[1],
        _runs(true_starts | predicted_starts),
    )
    runs, shared = np.array([runs, shared])[:, true[runs] == predicted[runs]]
    first, second = (one.cumsum()[runs] - 1 for one in (true_starts, predicted_starts))
    lengths = true_lengths[first], predicted_lengths[second]

    n_states = sum(residues.sums(true[starts] == code, starts) > 0 for code in range(len(STATES)))
    totals, squares = (residues.sums(true_lengths**power, starts) for power in (1, 2))
    chain_factors = n_states * totals / np.maximum(squares, 1)
    pairs = _Overlaps(
        *lengths, shared, np.add(*lengths) - shared, chain_factors[residues.owners[runs]]
    )
    credit = np.minimum(shared + allowance(pairs), pairs.extent) / pairs.extent
    n_counted = np.maximum(np.bincount(first, minlength=len(starts)), 1)
    return np.array(
        [residues.sums(credit * pairs.true, runs), residues.sums(n_counted * true_lengths, starts)]
    )


def _cuts(residues: ScoredResidues) -> np.ndarray:
    """The residues that start a protein, or follow a break or an unscored residue."""
    cuts = np.append(True, ~residues.scored)
    for start, truth in zip(np.cumsum([0, *residues.lengths]), residues.truths, strict=False):
        cuts[start] = True
        for position in truth.breaks or ():
            cuts[start + position + 1] = True
    return cuts[:-1][residues.scored]


def _runs(is_start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    starts = np.flatnonzero(is_start)
    return starts, np.diff(starts, append=len(is_start))
