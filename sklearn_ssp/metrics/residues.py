"""Scores over single residues: scikit-learn's metrics on the scored residues of all proteins."""

from typing import Any

import numpy as np
from sklearn import metrics

from sklearn_ssp.alphabet import STATES
from sklearn_ssp.metrics.matching import LETTERS, ScoredResidues, match

_CODES = list(range(len(STATES)))


def _pool(
    y_true: Any, y_pred: Any, sample_weight: Any, field: str = "states"
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each combination of true and predicted state that occurs, once, with its summed weight."""
    residues, size = ScoredResidues(match(y_true, y_pred, sample_weight)), len(LETTERS[field])
    true, predicted = residues.states(field)
    weights = None if sample_weight is None else residues.weights[residues.owners]
    totals = np.bincount(true * size + predicted, weights)
    return *np.divmod(np.flatnonzero(totals), size), totals[totals != 0]


def _pool_probabilities(
    y_true: Any, y_pred: Any, sample_weight: Any
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    residues = ScoredResidues(match(y_true, y_pred, sample_weight))
    return residues.states()[0], residues.probabilities(), residues.weights[residues.owners]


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
    true, predicted, weights = _pool(y_true, y_pred, sample_weight, "states8")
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
    true, probabilities, weights = _pool_probabilities(y_true, y_pred, sample_weight)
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
    true, probabilities, weights = _pool_probabilities(y_true, y_pred, sample_weight)
    confidence = probabilities.max(axis=1)
    gaps = weights * (confidence - (probabilities.argmax(axis=1) == true))
    bins = np.minimum(confidence * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, gaps)).sum() / weights.sum())
