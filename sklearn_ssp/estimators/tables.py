"""Fitting any table estimator to residues, with each cluster of proteins on one side of a split."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, check_cv
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from sklearn_ssp.errors import InputError
from sklearn_ssp.estimators.training_set import TrainingSet
from sklearn_ssp.features import Features
from sklearn_ssp.nn.calibration import apply_logistic, fit_logistic
from sklearn_ssp.runtime.parallel import single_threaded_blas


class Table(NamedTuple):
    """A row for each residue whose label is known."""

    rows: np.ndarray
    labels: np.ndarray
    groups: np.ndarray
    weights: np.ndarray

    def take(self, mask: np.ndarray) -> Table:
        return Table(*(column[mask] for column in self))


def make_table(
    data: TrainingSet, labels: Sequence[np.ndarray], known: Sequence[np.ndarray]
) -> Table:
    """From each protein's known labels, and the mask of the residues that have them."""
    if not data.proteins[0].per_residue.shape[1]:
        raise InputError(
            "a table estimator needs per-residue features, not bare sequences: put a feature step "
            "such as ESMEmbedder or ThreadingPotentials in front of it"
        )
    counts = list(map(len, labels))
    if not any(counts):
        raise InputError("there is no scored residue to fit")
    rows = np.vstack([protein.per_residue for protein in data.proteins])[np.concatenate(known)]
    groups, weights = data.clusters().repeat(counts), data.weights.repeat(counts)
    return Table(_widened(rows), np.concatenate(labels), groups, weights)


def _widened(rows: np.ndarray) -> np.ndarray:
    """Sums in half precision overflow, and not every estimator converts it."""
    return rows.astype(np.float32) if rows.dtype == np.float16 else rows


def fit_table(template: Any, table: Table) -> Any:
    estimator = clone(template)
    _group_inner_splits(estimator, table.groups)
    try:
        routed = bool(get_routing_for_object(estimator).consumes("fit", ["groups"]))
    except NotImplementedError, RecursionError:  # Some support no routing, and RidgeCV recurses.
        routed = False
    extra = {"groups": table.groups} if routed or has_fit_parameter(estimator, "groups") else {}
    if np.ptp(table.weights):
        step, final = estimator.steps[-1] if isinstance(estimator, Pipeline) else ("", estimator)
        if not has_fit_parameter(final, "sample_weight"):
            raise InputError(f"{type(final).__name__} takes no sample_weight")
        extra[f"{step}__sample_weight".removeprefix("__")] = table.weights
    with config_context(enable_metadata_routing=routed), single_threaded_blas():
        return estimator.fit(table.rows, table.labels, **extra)


def fit_classifier(
    template: Any, table: Table, rng: np.random.Generator
) -> tuple[Any, np.ndarray | None]:
    """The fitted classifier and, if it gives no probabilities, a calibration of its scores."""
    classifier = trial = fit_table(template, table)
    if not hasattr(classifier, "classes_"):
        raise TypeError(f"{template!r} is not a classifier")
    if hasattr(classifier, "predict_proba"):
        return classifier, None
    held = rng.permutation(table.groups.max() + 1)[table.groups] % 2 == 0
    # With too few clusters to hold any out, the training rows have to do.
    if set(table.labels[~held]) == set(table.labels) and held.any():
        trial = fit_table(template, table.take(~held))
    rows, labels, *_ = table.take(held)
    with single_threaded_blas():
        inputs = _scores(trial, rows)
    return classifier, fit_logistic(inputs, np.searchsorted(trial.classes_, labels), penalty=1)


def classify(
    classifier: Any, calibration: np.ndarray | None, protein: Features
) -> tuple[np.ndarray, np.ndarray]:
    """For each residue and class, the classifier's own score, and a probability."""
    rows = _widened(protein.per_residue)
    if calibration is None:
        return (probabilities := classifier.predict_proba(rows)), probabilities
    inputs = _scores(classifier, rows)
    return inputs[:, :, 0], apply_logistic(calibration, inputs)


def regress(regressor: Any, protein: Features) -> np.ndarray:
    return np.ravel(regressor.predict(_widened(protein.per_residue))).astype(float)


def _scores(classifier: Any, rows: np.ndarray) -> np.ndarray:
    """For each row and class, the classifier's score and then an offset for each class."""
    if hasattr(classifier, "decision_function"):
        scores = classifier.decision_function(rows)
        scores = np.outer(scores, [-0.5, 0.5]) if scores.ndim == 1 else scores
    else:
        scores = classifier.predict(rows)[:, None] == classifier.classes_
    n_classes = scores.shape[1]
    return np.dstack([scores, np.broadcast_to(np.eye(n_classes), (*scores.shape, n_classes))])


def _group_inner_splits(estimator: Any, groups: np.ndarray) -> None:
    if isinstance(estimator, Pipeline):
        for _, step in estimator.steps:
            if hasattr(step, "get_params"):
                _group_inner_splits(step, groups)
        return
    for key, value in estimator.get_params().items():
        name = key.rpartition("__")[2]
        if name == "cv" and not isinstance(value, str):
            folds = GroupKFold(check_cv(value).get_n_splits(groups, groups, groups))
            # Not every estimator hands groups to its splitter, so the outermost gets folds.
            splits = list(folds.split(groups, None, groups)) if key == name else folds
            estimator.set_params(**{key: splits})
        elif name == "early_stopping" and value == "auto":
            estimator.set_params(**{key: False})
        elif name in ("early_stopping", "probability") and value is True:
            message = f"{key}=True splits rows at random, so a protein will be on both sides"
            warnings.warn(message, stacklevel=5)
