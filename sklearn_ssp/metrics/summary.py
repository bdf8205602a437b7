"""The main scores at once, each with a bootstrap interval."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from sklearn_ssp.alphabet import STATES, STATES8, encode_states
from sklearn_ssp.annotation import Annotation
from sklearn_ssp.metrics.matching import match
from sklearn_ssp.metrics.pairs import count_residue_pairs, count_strand_pairs
from sklearn_ssp.metrics.segments import allowance_99, allowance_refine, overlap
from sklearn_ssp.model_selection import cluster_codes

_NAMES = (
    *("q3", "qh", "qe", "qc", "q8", "sov", "sov_refine"),
    *("pair_precision", "pair_recall", "pair_f1", "strand_pair_f1"),
)


class Estimate(NamedTuple):
    """A score and its 95% interval, which is None if one cluster holds all the evidence."""

    value: float
    low: float | None
    high: float | None


def summarise(
    y_true: Any, y_pred: Any, *, n_resamples: int = 2000, random_state: int = 0
) -> dict[str, Estimate]:
    """Every score that the labels and the predictions allow, with percentile intervals.

    Proteins are resampled, and those of one cluster or sequence together. Q8 and the pair scores
    come from the proteins for which both sides hold eight states or pairs.

    Examples
    --------
    >>> summarise(["HHHC", "EECC"], ["HHHC", "ECCC"])["q3"]
    Estimate(value=0.875, low=0.75, high=1.0)
    """
    truths, predictions, _ = zip(*match(y_true, y_pred), strict=True)
    keys = [truth.sequence or str(position) for position, truth in enumerate(truths)]
    clusters = cluster_codes(keys, truths)
    # Each score is a ratio of two sums over proteins.
    sums = {name: np.zeros((clusters.max() + 1, 2)) for name in _NAMES}
    for cluster, truth, prediction in zip(clusters, truths, predictions, strict=True):
        for name, *terms in _terms(truth, prediction) if truth.scored.any() else ():
            sums[name][cluster] += terms
    rng = np.random.default_rng(random_state)
    return {name: _estimate(one, n_resamples, rng) for name, one in sums.items() if one[:, 1].any()}


def _terms(truth: Annotation, prediction: Annotation) -> Iterator[tuple]:
    true, predicted = (encode_states(one.states)[truth.scored] for one in (truth, prediction))
    yield "q3", np.sum(true == predicted), len(true)
    for code, state in enumerate(STATES):
        yield f"q{state.lower()}", np.sum(predicted[true == code] == code), np.sum(true == code)
    if truth.states8 and prediction.states8:
        same = encode_states(truth.states8, STATES8) == encode_states(prediction.states8, STATES8)
        yield "q8", same[truth.scored].sum(), len(true)
    yield "sov", *overlap(truth, prediction, allowance_99)
    yield "sov_refine", *overlap(truth, prediction, allowance_refine)
    if truth.pairs is not None and prediction.pairs is not None:
        right, n_true, n_predicted = count_residue_pairs(truth, prediction, None)
        yield "pair_precision", right, n_predicted
        yield "pair_recall", right, n_true
        yield "pair_f1", 2 * right, n_true + n_predicted
        right, n_true, n_predicted = count_strand_pairs(truth, prediction, None)
        yield "strand_pair_f1", 2 * right, n_true + n_predicted


def _estimate(sums: np.ndarray, n_resamples: int, rng: np.random.Generator) -> Estimate:
    sums = sums[sums[:, 1] > 0]
    value = float(np.divide(*sums.sum(axis=0)))
    if len(sums) < 2:
        return Estimate(value, None, None)
    draws = (np.bincount(rng.choice(len(sums), len(sums))) for _ in range(n_resamples))
    ratios = [np.divide(*(counts @ sums[: len(counts)])) for counts in draws]
    return Estimate(value, *np.quantile(ratios, [0.025, 0.975]).tolist())
