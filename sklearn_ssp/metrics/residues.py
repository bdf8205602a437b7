"""Scores over single residues: scikit-learn's metrics on the scored residues of all proteins."""

from typing import Any

import numpy as np
from sklearn import metrics

from sklearn_ssp.alphabet import STATES, STATES8, encode_states
from sklearn_ssp.metrics.matching import match, required

_LETTERS = {"states": STATES, "states8": STATES8}
_CODES = list(range(len(STATES)))


def _pool(
    y_true: Any, y_pred: Any, sample_weight: Any, true: str = "states", predicted: str = "states"
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Two fields of the annotations, and the weights, with a row for each scored residue."""
    truths, predictions, weights = zip(*match(y_true, y_pred, sample_weight), strict=True)
    scored = np.concatenate([truth.scored for truth in truths])

    def column(annotations: tuple, field: str) -> np.ndarray:
        values = [required(annotation, field) for annotation in annotations]
        if field in _LETTERS:
            return encode_states("".join(values), _LETTERS[field])[scored]
        return np.concatenate(values)[scored]

    row_weights = (
        None if sample_weight is None else np.repeat(weights, list(map(len, truths)))[scored]
    )
    return column(truths, true), column(predictions, predicted), row_weights


def _of_state(codes: np.ndarray, state: str | None) -> np.ndarray:
    if state is not None and state not in tuple(STATES):
        raise ValueError(f"state must be 'H', 'E', 'C' or None, not {state!r}")
    return codes if state is None else codes == STATES.index(state)


def q3_score(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The share of scored residues with the right state among H, E and C.

    Examples
    --------
    >>> q3_score(["HHHC", "EE"], ["HHCC", "EC"])
    0.6666666666666666
    """
    true, predicted, weights = _pool(y_true, y_pred, sample_weight)
    return float(metrics.accuracy_score(true, predicted, sample_weight=weights))


def q8_score(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The share of scored residues with the right state among DSSP's eight."""
    true, predicted, weights = _pool(y_true, y_pred, sample_weight, "states8", "states8")
    return float(metrics.accuracy_score(true, predicted, sample_weight=weights))


def confusion_matrix(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> np.ndarray:
    """Residue counts with true states in rows and predicted ones in columns, in the order HEC."""
    true, predicted, weights = _pool(y_true, y_pred, sample_weight)
    return metrics.confusion_matrix(true, predicted, labels=_CODES, sample_weight=weights)


def class_accuracy(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> dict[str, float]:
    """QH, QE and QC: the share of each true state that was found, NaN where it never occurs."""
    true, predicted, weights = _pool(y_true, y_pred, sample_weight)
    recalls = metrics.recall_score(
        true, predicted, labels=_CODES, average=None, sample_weight=weights, zero_division=np.nan
    )
    return dict(zip(STATES, recalls.tolist(), strict=True))


def mcc_score(
    y_true: Any, y_pred: Any, *, state: str | None = None, sample_weight: Any = None
) -> float:
    """Matthews' correlation coefficient of the three states, or of one against the rest."""
    true, predicted, weights = _pool(y_true, y_pred, sample_weight)
    true, predicted = _of_state(true, state), _of_state(predicted, state)
    return float(metrics.matthews_corrcoef(true, predicted, sample_weight=weights))


def f_measure(
    y_true: Any, y_pred: Any, *, state: str | None = None, sample_weight: Any = None
) -> float:
    """F1 of one state, or its plain mean over the states that occur."""
    true, predicted, weights = _pool(y_true, y_pred, sample_weight)
    true, predicted = _of_state(true, state), _of_state(predicted, state)
    average = "macro" if state is None else "binary"
    return float(metrics.f1_score(true, predicted, average=average, sample_weight=weights))


def auc_score(
    y_true: Any, y_pred: Any, *, state: str | None = None, sample_weight: Any = None
) -> float:
    """Area under the ROC curve of one state against the rest, or its mean over the true states."""
    true, probabilities, weights = _pool(y_true, y_pred, sample_weight, predicted="probabilities")
    states = [STATES[code] for code in np.unique(true)] if state is None else [state]
    areas = [
        metrics.roc_auc_score(
            _of_state(true, one), probabilities[:, STATES.index(one)], sample_weight=weights
        )
        for one in states
    ]
    return float(np.mean(areas))


def calibration_error(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The mean gap between the likeliest state's probability and its accuracy, in ten bins."""
    true, probabilities, weights = _pool(y_true, y_pred, sample_weight, predicted="probabilities")
    weights = np.ones(len(true)) if weights is None else weights
    confidence = probabilities.max(axis=1)
    gaps = weights * (confidence - (probabilities.argmax(axis=1) == true))
    bins = np.minimum(confidence * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, gaps)).sum() / weights.sum())
