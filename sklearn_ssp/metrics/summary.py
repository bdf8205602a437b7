"""The main scores at once, each with a bootstrap interval."""

from collections.abc import Iterator, Mapping
from numbers import Integral
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn.utils import check_scalar

from sklearn_ssp.alphabet import STATES
from sklearn_ssp.annotation import Annotation, as_annotations
from sklearn_ssp.errors import InputError
from sklearn_ssp.metrics.matching import Match, ScoredResidues, line_up
from sklearn_ssp.metrics.pairs import count_residue_pairs, count_strand_pairs
from sklearn_ssp.metrics.segments import allowance_99, allowance_refine, overlap
from sklearn_ssp.metrics.tracks import MEASURES_OF_KIND, Statistic, pool_track
from sklearn_ssp.model_selection import cluster_codes
from sklearn_ssp.tracks import check_kinds, has_labels

_RESAMPLES_AT_ONCE = 50
STRUCTURE_SCORES = (
    *("q3", "qh", "qe", "qc", "q8", "sov", "sov_refine"),
    *("pair_precision", "pair_recall", "pair_f1", "strand_pair_f1"),
)


class Estimate(NamedTuple):
    """A score and its 95% interval, which is None if one cluster holds all the evidence."""

    value: float
    low: float | None
    high: float | None


def summarise(
    y_true: Any,
    y_pred: Any,
    *,
    kinds: Mapping[str, str] | None = None,
    n_resamples: int = 2000,
    random_state: int = 0,
) -> dict[str, Estimate]:
    """Every score that the labels and the predictions allow, with percentile intervals.

    Proteins are resampled, and those of one cluster or sequence together. Each score comes from
    the proteins for which both sides hold what it needs. A track's scores, such as ``rsa_r``, go by
    its kind, which `kinds` gives where the name and the values do not show it.

    Examples
    --------
    >>> summarise(["HHHC", "EECC"], ["HHHC", "ECCC"])["q3"]
    Estimate(value=0.875, low=0.75, high=1.0)
    """
    check_scalar(n_resamples, "n_resamples", Integral, min_val=1)
    check_kinds(kinds := kinds or {})
    truths, predictions = as_annotations(y_true), as_annotations(y_pred)
    matches = line_up(truths, predictions)
    keys = [truth.sequence or str(position) for position, truth in enumerate(truths)]
    clusters = cluster_codes(keys, truths)
    statistics = _structure_scores(matches) | dict(_track_scores(truths, predictions, kinds))
    if not statistics:
        raise InputError("there is no residue to score: the model predicts none of these labels")
    members = csr_array((np.ones(len(keys)), (clusters, np.arange(len(keys)))))
    pooled = {name: one._replace(terms=members @ one.terms) for name, one in statistics.items()}
    return _estimates(pooled, members.shape[0], n_resamples, random_state)


def _structure_scores(matches: list[Match]) -> dict[str, Statistic]:
    """Each is a ratio of two sums over proteins."""
    sums = {}
    for field, terms in (("states", _state_terms), ("states8", _q8_terms), ("pairs", _pair_terms)):
        known = [k for k, one in enumerate(matches) if None not in map(attrgetter(field), one[:2])]
        for name, *parts in terms([matches[k] for k in known]) if known else ():
            sums[name] = np.column_stack([np.bincount(known, one, len(matches)) for one in parts])
    names = [name for name in STRUCTURE_SCORES if name in sums and sums[name][:, 1].any()]
    return {name: Statistic(sums[name], lambda totals: totals[0] / totals[1]) for name in names}


def _track_scores(
    truths: list[Annotation], predictions: list[Annotation], kinds: Mapping[str, str]
) -> Iterator[tuple[str, Statistic]]:
    for name in dict.fromkeys(name for prediction in predictions for name in prediction.tracks):
        labels = [
            truth if name in prediction.tracks else None
            for truth, prediction in zip(truths, predictions, strict=True)
        ]
        if not any(one and has_labels(one.tracks.get(name, "")) for one in labels):
            continue
        pooled = pool_track(labels, predictions, name)
        for measure in MEASURES_OF_KIND[kinds.get(name) or pooled.kind(name)]:
            try:
                statistic = pooled.statistic(measure)
            except InputError as error:
                raise InputError(f"the track {name!r}: {error}") from None
            if np.isfinite(statistic.score(np.ones(len(truths)))):
                yield f"{name}_{measure}", statistic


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


def _estimates(
    statistics: dict[str, Statistic], size: int, n_resamples: int, random_state: int
) -> dict[str, Estimate]:
    """From terms with a row for each cluster. All scores see the same resamplings."""
    rng, resampled = np.random.default_rng(random_state), []
    for start in range(0, n_resamples, _RESAMPLES_AT_ONCE):
        draws = rng.integers(size, size=(min(_RESAMPLES_AT_ONCE, n_resamples - start), size))
        counts = np.array([np.bincount(draw, minlength=size) for draw in draws], dtype=float)
        resampled.append([one.scores(counts) for one in statistics.values()])
    estimates = {}
    for (name, statistic), scores in zip(statistics.items(), np.hstack(resampled), strict=True):
        value, scores = statistic.score(np.ones(size)), scores[np.isfinite(scores)]
        has_interval = len(scores) and np.count_nonzero(abs(statistic.terms).sum(axis=1)) > 1
        interval = np.quantile(scores, [0.025, 0.975]).tolist() if has_interval else [None, None]
        estimates[name] = Estimate(value, *interval)
    return estimates
