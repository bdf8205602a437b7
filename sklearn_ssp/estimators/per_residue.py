"""`PerResidue`: any table classifier, applied to whole proteins."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, check_cv
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from sklearn_ssp.alphabet import STATES, encode_states
from sklearn_ssp.annotation import Annotation, object_array
from sklearn_ssp.energy.decoding import best_states
from sklearn_ssp.errors import InputError
from sklearn_ssp.estimators.base import ProteinEstimator, StatesMixin
from sklearn_ssp.estimators.results import annotate
from sklearn_ssp.estimators.targets import scored_rows
from sklearn_ssp.features import Features
from sklearn_ssp.model_selection import cluster_codes
from sklearn_ssp.nn.calibration import apply_logistic, fit_logistic
from sklearn_ssp.runtime.parallel import parallel_map, single_threaded_blas

_NEVER_SEEN = 1e6  # The price of a state that is not among the classifier's classes.


class PerResidue(StatesMixin, ProteinEstimator):
    """Predict each residue's state from its own row of features, with any classifier.

    The classifier learns the labels "H", "E" and "C" from the scored residues. Its inner splits
    keep each cluster of proteins on one side: every `cv` in it becomes as many folds of clusters,
    and the parts that take `groups` get them. Early stopping cannot be split that way, so
    ``early_stopping="auto"`` is turned off.

    Parameters
    ----------
    estimator : classifier
        Steps that work on tables, such as scalers, go in here too, as a `Pipeline`. If it has no
        `predict_proba`, like `SVC`, a second copy is fitted to half of the clusters, and the other
        half calibrates its scores. The states still follow its own scores.
    random_state : int, optional
        Seeds the classifier where it has no seed of its own.
    n_jobs : int, default=-1
        Threads to use, all cores by default.
    verbose : bool, optional
        Passed to a classifier of this package.

    Attributes
    ----------
    estimator_ : classifier

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn_ssp import make_features
    >>> X = make_features(["AAAGG"], [np.array([[0.0], [0.1], [0.2], [0.9], [1.0]])])
    >>> str(PerResidue(GaussianNB()).fit(X, ["HHHCC"]).predict(X)[0])
    'HHHCC'
    """

    _last_fitted = "estimator_"
    _rules: ClassVar[dict[str, Any]] = {}

    def __init__(
        self,
        estimator: Any,
        *,
        random_state: Any = None,
        n_jobs: int | None = -1,
        verbose: bool | None = None,
    ) -> None:
        self.estimator = estimator
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to a feature step's output, and annotations or strings of states."""
        proteins, labels = self._begin_fit(X, y)
        self.n_residue_features_ = proteins[0].per_residue.shape[1]
        if not self.n_residue_features_:
            raise InputError(
                "PerResidue needs per-residue features, not bare sequences: put a feature step "
                "such as ThreadingPotentials in front of it"
            )
        rows, states = scored_rows(proteins, labels)
        clusters = cluster_codes([protein.sequence for protein in proteins], labels)
        groups = clusters.repeat([label.scored.sum() for label in labels])

        rng = self._new_rng()
        template = self._adopt(self.estimator, rng)
        with single_threaded_blas():
            estimator = _fit_by_group(template, rows, states, groups)
            self.calibration_ = None
            if not hasattr(estimator, "predict_proba"):
                trial, held = estimator, rng.permutation(groups.max() + 1)[groups] % 2 == 0
                # With too few clusters to hold any out, the training rows have to do.
                if set(states[~held]) == set(states) and held.any():
                    trial = _fit_by_group(template, rows[~held], states[~held], groups[~held])
                classes = np.searchsorted(trial.classes_, states[held])
                self.calibration_ = fit_logistic(_scores(trial, rows[held]), classes, penalty=1)
        self.estimator_ = estimator
        return self

    def predict(self, X: Any) -> np.ndarray:
        """An `Annotation` for each protein, with its states and their probabilities."""

        def predict_one(protein: Features) -> Annotation:
            if self.calibration_ is None:
                scores = probabilities = self.estimator_.predict_proba(protein.per_residue)
            else:
                inputs = _scores(self.estimator_, protein.per_residue)
                scores, probabilities = inputs[:, :, 0], apply_logistic(self.calibration_, inputs)
            # The classifier's columns are its sorted classes, which may not be all three.
            codes = encode_states("".join(self.estimator_.classes_))
            gains = np.full((len(protein), len(STATES)), scores.min() - _NEVER_SEEN)
            gains[:, codes] = scores
            states = best_states(gains)
            return annotate(protein.sequence, probabilities @ np.eye(len(STATES))[codes], states)

        return object_array(parallel_map(predict_one, self._begin_predict(X), self.n_jobs))


def _scores(classifier: Any, rows: np.ndarray) -> np.ndarray:
    """For each row and class, the classifier's score and then an offset for each class."""
    if hasattr(classifier, "decision_function"):
        scores = classifier.decision_function(rows)
        scores = np.outer(scores, [-0.5, 0.5]) if scores.ndim == 1 else scores
    else:
        scores = classifier.predict(rows)[:, None] == classifier.classes_
    n_classes = scores.shape[1]
    return np.dstack([scores, np.broadcast_to(np.eye(n_classes), (*scores.shape, n_classes))])


def _fit_by_group(template: Any, rows: np.ndarray, states: np.ndarray, groups: np.ndarray) -> Any:
    estimator = clone(template)
    _group_inner_splits(estimator, groups)
    try:
        routed = bool(get_routing_for_object(estimator).consumes("fit", ["groups"]))
    except NotImplementedError:  # It holds an estimator that supports no routing.
        routed = False
    extra = {"groups": groups} if routed or has_fit_parameter(estimator, "groups") else {}
    with config_context(enable_metadata_routing=routed):
        estimator.fit(rows, states, **extra)
    if not set(estimator.classes_) <= set(STATES):
        raise InputError(f"the classifier's classes are {estimator.classes_}, not H, E and C")
    return estimator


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
            warnings.warn(message, stacklevel=4)
