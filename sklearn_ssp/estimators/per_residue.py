"""`PerResidue`: any table classifier, applied to whole proteins."""

import warnings
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import config_context
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GroupKFold, check_cv
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from sklearn_ssp.alphabet import STATES
from sklearn_ssp.annotation import Annotation, object_array
from sklearn_ssp.core.threads import parallel_map, single_threaded_blas
from sklearn_ssp.errors import InputError
from sklearn_ssp.estimators.base import ProteinEstimator, StatesMixin
from sklearn_ssp.estimators.results import annotate
from sklearn_ssp.features import Features
from sklearn_ssp.model_selection import cluster_codes


class PerResidue(StatesMixin, ProteinEstimator):
    """Predict each residue's state from its own row of features, with any classifier.

    The classifier learns the labels "H", "E" and "C" from the scored residues. Its inner splits
    keep each cluster of proteins on one side: every `cv` in it becomes as many folds of clusters,
    and whatever takes `groups` gets them. Early stopping cannot be split so: "auto" is turned off.

    Parameters
    ----------
    estimator : classifier
        One without `predict_proba`, such as `SVC`, is wrapped in `CalibratedClassifierCV`.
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
    >>> X = make_features(["AAGG"], [np.array([[0.0], [0.1], [0.9], [1.0]])])
    >>> str(PerResidue(GaussianNB()).fit(X, ["HHCC"]).predict(X)[0])
    'HHCC'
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
        scored = np.concatenate([label.scored for label in labels])
        rows = np.vstack([protein.per_residue for protein in proteins])[scored]
        states = np.array(list("".join(map(str, labels))))[scored]
        clusters = cluster_codes([protein.sequence for protein in proteins], labels)
        groups = clusters.repeat(list(map(len, labels)))[scored]

        estimator = self._adopt(self.estimator, self._new_rng())
        if hasattr(estimator, "decision_function") and not hasattr(estimator, "predict_proba"):
            estimator = CalibratedClassifierCV(estimator, cv=2, ensemble=False)
        _group_inner_splits(estimator, groups)
        with config_context(enable_metadata_routing=True), single_threaded_blas():
            routed = get_routing_for_object(estimator).consumes("fit", ["groups"])
            extra = {"groups": groups} if routed or has_fit_parameter(estimator, "groups") else {}
            self.estimator_ = estimator.fit(rows, states, **extra)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """An `Annotation` for each protein, with its states and their probabilities."""

        def predict_one(protein: Features) -> Annotation:
            # The classifier's columns are its sorted classes, which may not be all three.
            to_states = self.estimator_.classes_[:, None] == np.array(list(STATES))
            probabilities = self.estimator_.predict_proba(protein.per_residue) @ to_states
            return annotate(protein.sequence, probabilities)

        return object_array(parallel_map(predict_one, self._begin_predict(X), self.n_jobs))


def _group_inner_splits(estimator: Any, groups: np.ndarray) -> None:
    for key, value in estimator.get_params().items():
        name = key.rpartition("__")[2]
        if name == "cv":
            folds = GroupKFold(check_cv(value).get_n_splits(groups, groups, groups))
            # Not every estimator passes groups to its splitter, so the outermost gets its folds.
            outermost = key == name
            estimator.set_params(
                **{key: list(folds.split(groups, None, groups)) if outermost else folds}
            )
        elif name == "early_stopping" and value == "auto":
            estimator.set_params(**{key: False})
        elif name in ("early_stopping", "probability") and value is True:
            warnings.warn(
                f"{key}=True splits rows at random, so a protein will be on both sides",
                stacklevel=3,
            )
