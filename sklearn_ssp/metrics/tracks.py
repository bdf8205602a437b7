"""Scores for tracks, and for any labels or numbers that stand one for each residue.

Each score is a function of sums over residues, so that proteins can be weighted and resampled.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from sklearn_ssp.alphabet import unknown_stretches
from sklearn_ssp.annotation import Annotation
from sklearn_ssp.errors import InputError
from sklearn_ssp.metrics.matching import check_same_protein, protein_weights
from sklearn_ssp.tracks import NO_CLASS, kind_of, list_labels, split_unknown

# The first is a kind's main score.
MEASURES_OF_KIND = {
    "classes": ("f1", "accuracy"),
    "probability": ("auc", "mcc"),
    "number": ("r", "error"),
    "angle": ("angle_error",),
}
ERRORS = ("error", "angle_error")  # Lower is better.


class Statistic(NamedTuple):
    terms: Any  # A matrix with a row for each residue, or once pooled for each protein.
    finish: Callable[[np.ndarray], float]  # From the columns' sums to the score.

    def scores(self, weights: np.ndarray) -> list[float]:
        """A score for each row of weights. It is NaN where it is undefined."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return list(map(self.finish, np.ascontiguousarray(weights @ self.terms)))

    def score(self, weights: np.ndarray) -> float:
        return float(self.scores(weights[None])[0])


def track_score(
    y_true: Any,
    y_pred: Any,
    track: str | None = None,
    *,
    measure: str | None = None,
    sample_weight: Any = None,
) -> float:
    """Score a track, or plain labels, pooled over the residues whose true value is known.

    Parameters
    ----------
    y_true, y_pred : sequence
        For each protein an `Annotation`, or else a string, list or array of its residues' values.
    track : str, optional
        The track's name, which annotations need.
    measure : str, optional
        For classes "f1" (the mean over all classes but ``-``), "accuracy" or "mcc". For
        probabilities "auc" or "mcc". For numbers "r" (Pearson's), "r2" or "error" (the mean
        absolute one). For degrees "angle_error". By default it is the first of the track's kind.
    sample_weight : array of shape (n_proteins,), optional

    Examples
    --------
    >>> track_score(["0110", "1?"], ["0100", "10"], measure="accuracy")
    0.8
    """
    truths, predictions = list_labels(y_true), list_labels(y_pred)
    weights = protein_weights(len(truths), len(predictions), sample_weight)
    pooled = pool_track(truths, predictions, track)
    measure = measure or MEASURES_OF_KIND[pooled.kind(track)][0]
    if measure not in _STATISTICS:
        raise ValueError(f"measure must be one of {tuple(_STATISTICS)}, not {measure!r}")
    if not weights[pooled.owners].any():
        raise InputError("there is no residue to score, or sample_weight is zero for all of them")
    return pooled.statistic(measure).score(weights)


class PooledTrack(NamedTuple):
    """The residues whose true value is known, end to end."""

    true: np.ndarray
    predicted: np.ndarray
    owners: np.ndarray  # The index of each residue's protein.
    n_proteins: int

    def kind(self, name: str | None) -> str:
        is_label = self.true.dtype.kind == "U" or self.predicted.dtype.kind != "f"
        return "classes" if is_label else kind_of(name or "", [self.true])

    def statistic(self, measure: str) -> Statistic:
        words = [side.dtype.kind == "U" for side in (self.true, self.predicted)]
        if measure not in ("f1", "accuracy", "mcc", "auc") and any(words):
            raise InputError(f"the measure {measure!r} needs numbers, and these are classes")
        terms, finish = _STATISTICS[measure](self.true, self.predicted)
        return Statistic(_one_hot(self.owners, self.n_proteins).T @ terms, finish)


def pool_track(truths: Sequence[Any], predictions: Sequence[Any], name: str | None) -> PooledTrack:
    parts = []
    for position, (truth, prediction) in enumerate(zip(truths, predictions, strict=True)):
        if isinstance(truth, Annotation) and isinstance(prediction, Annotation):
            check_same_protein(position, truth, prediction)
        try:
            if (labels := _values(truth, name)) is None:
                continue
            if (predicted := _values(prediction, name)) is None:
                raise InputError(f"the prediction has no track {name!r}")
            (true, known), (found, answered) = split_unknown(labels), split_unknown(predicted)
            if len(known) != len(answered):
                raise InputError(f"it has {len(known)} true values and {len(answered)} predicted")
            if not _may_be_unknown(prediction, known & ~answered):
                raise InputError("the prediction lacks a value where the true one is known")
        except InputError as error:
            raise InputError(f"protein {position}: {error}") from None
        if len(true := true[answered[known]]):
            parts.append((true, found[known[answered]], np.full(len(true), position)))
    if not parts:
        raise InputError(f"there is no residue to score: no label of {name or 'y'!r} is known")
    true, found, owners = map(np.concatenate, zip(*parts, strict=True))
    return PooledTrack(true, found, owners, len(truths))


def _may_be_unknown(prediction: Any, mask: np.ndarray) -> bool:
    """A prediction owes no value within a stretch of X."""
    if mask.any() and isinstance(prediction, Annotation) and prediction.sequence:
        mask = mask & ~unknown_stretches(prediction.sequence)
    return not mask.any()


def _values(item: Any, name: str | None) -> Any:
    if not isinstance(item, Annotation):
        return item
    if name is None:
        raise InputError("it is an Annotation, so name the track to score")
    return item.tracks.get(name)


def _one_hot(columns: np.ndarray, width: int) -> csr_array:
    size = len(columns)
    return csr_array((np.ones(size), columns, np.arange(size + 1)), shape=(size, width))


def _confusion(finish: Callable, true: np.ndarray, predicted: np.ndarray) -> Statistic:
    if (true.dtype.kind == "U") != (predicted.dtype.kind == "U"):
        raise InputError("one side's labels are words, and the other's are numbers")
    if predicted.dtype.kind == "f" and (predicted % 1).any():  # Probabilities.
        true, predicted = true >= 0.5, predicted >= 0.5
    classes, codes = np.unique(np.concatenate([true, predicted]), return_inverse=True)
    rows, columns = np.split(codes, 2)
    size, counted = len(classes), classes.astype(str) != NO_CLASS
    terms = _one_hot(rows * size + columns, size**2)
    return Statistic(terms, lambda sums: finish(sums.reshape(size, size), counted))


def _accuracy(counts: np.ndarray, _: np.ndarray) -> float:
    return counts.trace() / counts.sum()


def _mean_f1(counts: np.ndarray, counted: np.ndarray) -> float:
    totals = counts.sum(axis=0) + counts.sum(axis=1)
    counted = counted & (totals > 0)
    return np.sum(2 * counts.diagonal()[counted] / totals[counted]) / counted.sum()


def _mcc(counts: np.ndarray, _: np.ndarray) -> float:
    true, predicted = counts.sum(axis=1) / counts.sum(), counts.sum(axis=0) / counts.sum()
    scale = (1 - true @ true) * (1 - predicted @ predicted)
    return (_accuracy(counts, _) - true @ predicted) / np.sqrt(scale) if scale > 0 else 0.0


def _auc(true: np.ndarray, predicted: np.ndarray) -> Statistic:
    """Of two classes, the one that sorts last is the positive one."""
    if predicted.dtype.kind == "U" or (true.dtype.kind == "U" and len(set(true)) > 2):
        raise InputError("the AUC needs two classes, and predicted probabilities")
    positive = true == max(true) if true.dtype.kind == "U" else true > (true.min() + true.max()) / 2
    levels, ranks = np.unique(predicted, return_inverse=True)

    def finish(sums: np.ndarray) -> float:
        negatives, positives = sums.reshape(2, -1)
        return positives @ (negatives.cumsum() - negatives / 2) / positives.sum() / negatives.sum()

    return Statistic(_one_hot(positive * len(levels) + ranks, 2 * len(levels)), finish)


def _moments(finish: Callable, true: np.ndarray, predicted: np.ndarray) -> Statistic:
    x, y = (side - true.mean(dtype=float) for side in (true, predicted))
    terms = np.column_stack([np.ones(len(x)), x, y, x * x, y * y, x * y])
    return Statistic(terms, lambda sums: finish(*sums[1:] / sums[0]))


def _pearson(x: float, y: float, xx: float, yy: float, xy: float) -> float:
    return (xy - x * y) / np.sqrt((xx - x * x) * (yy - y * y))


def _r2(x: float, _: float, xx: float, yy: float, xy: float) -> float:
    return 1 - (xx - 2 * xy + yy) / (xx - x * x)


def _error(is_angle: bool, true: np.ndarray, predicted: np.ndarray) -> Statistic:
    gaps = np.subtract(true, predicted, dtype=float)
    gaps = np.abs((gaps + 180) % 360 - 180 if is_angle else gaps)
    return Statistic(np.column_stack([gaps, np.ones(len(gaps))]), lambda sums: np.divide(*sums))


_STATISTICS: dict[str, Callable[[np.ndarray, np.ndarray], Statistic]] = {
    "f1": partial(_confusion, _mean_f1),
    "accuracy": partial(_confusion, _accuracy),
    "mcc": partial(_confusion, _mcc),
    "auc": _auc,
    "r": partial(_moments, _pearson),
    "r2": partial(_moments, _r2),
    "error": partial(_error, False),
    "angle_error": partial(_error, True),
}
