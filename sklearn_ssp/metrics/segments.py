"""Segment overlap: SOV'99 (Zemla et al. 1999) and SOV_refine (Liu and Wang 2018)."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sklearn_ssp.alphabet import encode_states
from sklearn_ssp.annotation import Annotation
from sklearn_ssp.metrics.matching import match


class _Overlaps(NamedTuple):
    """Lengths for each pair of overlapping true and predicted segments of one state."""

    true: np.ndarray
    predicted: np.ndarray
    shared: np.ndarray
    extent: np.ndarray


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


def allowance_99(pairs: _Overlaps, segment_lengths: np.ndarray, n_states: int) -> np.ndarray:
    return np.minimum.reduce([pairs.shared, pairs.true // 2, pairs.predicted // 2])


def allowance_refine(
    pairs: _Overlaps, segment_lengths: np.ndarray, n_states: int, scale: float = 1.0
) -> np.ndarray:
    length = segment_lengths.sum()
    for_the_chain = scale * n_states / np.square(segment_lengths / length).sum()
    return for_the_chain * pairs.true / length * pairs.shared / pairs.extent


def _pooled_overlap(y_true: Any, y_pred: Any, sample_weight: Any, allowance: Callable) -> float:
    totals = sum(
        weight * overlap(truth, prediction, allowance)
        for truth, prediction, weight in match(y_true, y_pred, sample_weight)
        if truth.scored.any()
    )
    return float(np.divide(*np.asarray(totals)))


def overlap(truth: Annotation, prediction: Annotation, allowance: Callable) -> np.ndarray:
    """The sum and the normaliser of one protein."""
    positions = np.flatnonzero(truth.scored)
    true, predicted = (encode_states(one.states)[positions] for one in (truth, prediction))
    cut = (np.diff(positions) > 1) | np.isin(positions[:-1], truth.breaks or ())
    true_segment, predicted_segment = (
        np.concatenate([[0], np.cumsum(cut | (np.diff(states) != 0))])
        for states in (true, predicted)
    )
    true_lengths, predicted_lengths = np.bincount(true_segment), np.bincount(predicted_segment)

    agree = true == predicted
    keys = true_segment[agree] * len(positions) + predicted_segment[agree]
    keys, shared = np.unique(keys, return_counts=True)
    first, second = np.divmod(keys, len(positions))
    lengths = true_lengths[first], predicted_lengths[second]
    pairs = _Overlaps(*lengths, shared, extent=np.add(*lengths) - shared)

    allowed = allowance(pairs, true_lengths, len(np.unique(true)))
    credit = np.minimum(shared + allowed, pairs.extent) / pairs.extent
    missed = np.delete(true_lengths, first).sum()
    return np.array([credit @ pairs.true, pairs.true.sum() + missed])
