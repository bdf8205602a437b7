"""`PerResidue`: any table classifier, applied to whole proteins."""

from typing import Any, ClassVar, Self

import numpy as np

from sklearn_ssp.alphabet import STATES, encode_states
from sklearn_ssp.annotation import Annotation, object_array
from sklearn_ssp.energy.decoding import best_states
from sklearn_ssp.errors import InputError
from sklearn_ssp.estimators.base import Predictor, StatesMixin
from sklearn_ssp.estimators.results import annotate
from sklearn_ssp.estimators.tables import classify, fit_classifier, make_table
from sklearn_ssp.features import Features
from sklearn_ssp.runtime.parallel import parallel_map

_NEVER_SEEN = 1e6  # The price of a state that is not among the classifier's classes.


class PerResidue(StatesMixin, Predictor):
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

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to a feature step's output, and annotations or strings of states."""
        data, rng = self._begin_fit(X, y, sample_weight), self._new_rng()
        self.n_residue_features_ = data.proteins[0].per_residue.shape[1]
        states = [np.array(list(STATES))[one.state_codes[one.scored]] for one in data.labels]
        table = make_table(data, states, [label.scored for label in data.labels])
        estimator, self.calibration_ = fit_classifier(self._adopt(self.estimator, rng), table, rng)
        if not set(estimator.classes_) <= set(STATES):
            raise InputError(f"the classifier's classes are {estimator.classes_}, not H, E and C")
        self.estimator_ = estimator
        return self

    def predict(self, X: Any) -> np.ndarray:
        """An `Annotation` for each protein, with its states and their probabilities."""

        def predict_one(protein: Features) -> Annotation:
            scores, probabilities = classify(self.estimator_, self.calibration_, protein)
            # The classifier's columns are its sorted classes, which may not be all three.
            codes = encode_states("".join(self.estimator_.classes_))
            gains = np.full((len(protein), len(STATES)), scores.min() - _NEVER_SEEN)
            gains[:, codes] = scores
            in_three = probabilities @ np.eye(len(STATES))[codes]
            return annotate(protein, in_three, best_states(gains))

        return object_array(parallel_map(predict_one, self._begin_predict(X), self.n_jobs))
