"""The main scores at once, each with a bootstrap interval."""

from collections.abc import Iterator
from numbers import Integral
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_scalar

from sklearn_ssp.alphabet import STATES
from sklearn_ssp.metrics.matching import Match, ScoredResidues, match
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
    check_scalar(n_resamples, "n_resamples", Integral, min_val=1)
    matches = match(y_true, y_pred)
    truths = [truth for truth, _, _ in matches]
    keys = [truth.sequence or str(position) for position, truth in enumerate(truths)]
    clusters = cluster_codes(keys, truths)
    # Each score is a ratio of two sums over proteins.
    sums = {}
    for field, terms in (("states", _state_terms), ("states8", _q8_terms), ("pairs", _pair_terms)):
        known = [k for k, one in enumerate(matches) if None not in map(attrgetter(field), one[:2])]
        for name, *parts in terms([matches[k] for k in known]) if known else ():
            sums[name] = [np.bincount(clusters[known], one, clusters.max() + 1) for one in parts]
    names = [name for name in _NAMES if name in sums and sums[name][1].any()]
    table = np.array([sums[name] for name in names])
    return dict(zip(names, _estimates(table, n_resamples, random_state), strict=True))


def _state_terms(matches: list[Match]) -> Iterator[tuple]:
    residues = ScoredResidues(matches)
    true, predicted = residues.states()
    counted = {f"q{state.lower()}": true == code for code, state in enumerate(STATES)}
    for name, own in {"q3": np.ones(len(true), dtype=bool), **counted}.items():
        yield name, residues.sums(own & (true == predicted)), residues.sums(own)
    yield "sov", *overlap(residues, allowance_99)
    yield "sov_refine", *overlap(residues, allowance_refine)


def _q8_terms(matches: list[Match]) -> Iterator[tuple]:
    residues = ScoredResidues(matches)
    true, predicted = residues.states("states8")
    yield "q8", residues.sums(true == predicted), residues.sums(np.ones(len(true)))


def _pair_terms(matches: list[Match]) -> Iterator[tuple]:
    for name, count in (("pair", count_residue_pairs), ("strand_pair", count_strand_pairs)):
        right, n_true, n_predicted = np.transpose([count(*one[:2], None) for one in matches])
        yield f"{name}_precision", right, n_predicted
        yield f"{name}_recall", right, n_true
        yield f"{name}_f1", 2 * right, n_true + n_predicted


def _estimates(table: np.ndarray, n_resamples: int, random_state: int) -> Iterator[Estimate]:
    """From sums of shape (scores, 2, clusters). All scores see the same resamplings."""
    rng, size = np.random.default_rng(random_state), table.shape[2]
    draws = (np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(n_resamples))
    resampled = np.array([table.reshape(-1, size) @ counts for counts in draws])
    for sums, (above, below) in zip(table, resampled.T.reshape(len(table), 2, -1), strict=True):
        value, ratios = float(np.divide(*sums.sum(axis=1))), above[below > 0] / below[below > 0]
        if np.count_nonzero(sums[1]) < 2 or not len(ratios):
            yield Estimate(value, None, None)
        else:
            yield Estimate(value, *np.quantile(ratios, [0.025, 0.975]).tolist())
