"""What the estimators share."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted

from sklearn_ssp.annotation import object_array
from sklearn_ssp.errors import InputError
from sklearn_ssp.estimators.training_set import TrainingSet, read_training_set
from sklearn_ssp.features import Features, as_features
from sklearn_ssp.metrics import q3_score

FORMAT_VERSION = 3

# What a parameter may be: arguments of `check_scalar`, or a tuple of choices.
COUNT = {"target_type": Integral, "min_val": 0}
POSITIVE_COUNT = {"target_type": Integral, "min_val": 1}
NUMBER = {"target_type": Real, "min_val": 0}
POSITIVE_NUMBER = NUMBER | {"include_boundaries": "neither"}
FRACTION = NUMBER | {"max_val": 1, "include_boundaries": "left"}
PROBABILITY = NUMBER | {"max_val": 1}
FLAG = (False, True)


def or_none(rule: dict[str, Any]) -> dict[str, Any]:
    return rule | {"optional": True}


def new_rng(seed: Any) -> np.random.Generator:
    """A private generator: NumPy's global one is never read or advanced."""
    if isinstance(seed, np.random.RandomState):
        seed = seed.randint(2**31)
    return np.random.default_rng(seed)


class Estimator(BaseEstimator):
    """Parameter checks, seeding and the storage format."""

    _rules: ClassVar[dict[str, Any]]
    _last_fitted: ClassVar[str]  # The attribute that `fit` sets last.
    random_state: Any
    n_jobs: int | None
    verbose: bool | None

    def check_parameters(self) -> None:
        """Raise an error if a parameter has a value that `fit` would refuse."""
        for name, rule in self._rules.items():
            value = getattr(self, name)
            if isinstance(rule, tuple):
                if value not in rule:
                    raise ValueError(f"{name} must be one of {rule}, not {value!r}")
            elif value is not None or "optional" not in rule:
                limits = {key: limit for key, limit in rule.items() if key != "optional"}
                # NaN passes every comparison that `check_scalar` makes.
                if not np.isfinite(float(check_scalar(value, name, **limits))):
                    raise ValueError(f"{name} must be finite, not {value}")
        if (window := getattr(self, "window", 1)) % 2 == 0:
            raise ValueError(f"window must be odd, so that it has a centre, not {window}")

    def _forget(self) -> None:
        # A fit that fails from here on must not leave a mixture of two models that looks whole.
        self.__dict__.pop(self._last_fitted, None)

    def _new_rng(self) -> np.random.Generator:
        return new_rng(self.random_state)

    def _adopt(self, part: Any, rng: np.random.Generator) -> Any:
        """A clone of a nested estimator, with this one's settings where it has none of its own."""
        seed, part = int(rng.integers(2**31)), clone(part)
        for key, value in part.get_params().items():
            match key.rpartition("__")[2], value:
                case "random_state", None:
                    part.set_params(**{key: seed})
                case "verbose", None:
                    part.set_params(**{key: self.verbose})
                case "n_jobs", -1:
                    part.set_params(**{key: self.n_jobs})
        return part

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, self._last_fitted)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "format_version": FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if (version := state.pop("format_version")) > FORMAT_VERSION:
            raise InputError("this model was saved by a newer sklearn_ssp: upgrade to load it")
        self._migrate(state, version)
        super().__setstate__(state)

    def _migrate(self, state: dict[str, Any], version: int) -> None:
        """Bring the attributes that were stored in an earlier format up to date."""


class ProteinEstimator(Estimator):
    """An estimator whose samples are whole proteins.

    It is no `ClassifierMixin`, for which scikit-learn would try to stratify the folds.
    """

    n_residue_features_: int

    def _begin_fit(self, X: Any, y: Any, sample_weight: Any = None) -> TrainingSet:
        self.check_parameters()
        data = read_training_set(X, y, sample_weight)
        if self._resume():
            self._check_width(data.proteins)
        else:
            self._forget()
        return data

    def _resume(self) -> bool:
        """Whether this fit goes on from an earlier one."""
        return False

    def _begin_predict(self, X: Any) -> list[Features]:
        check_is_fitted(self)
        self._check_width(proteins := as_features(X))
        return proteins

    def _check_width(self, proteins: list[Features]) -> None:
        if proteins and (width := proteins[0].per_residue.shape[1]) != self.n_residue_features_:
            raise InputError(
                f"X has {width} features for each residue, but {type(self).__name__} was fitted "
                f"with {self.n_residue_features_}: use the whole pipeline, feature steps included"
            )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.target_tags.required = True
        return tags


class Predictor(ProteinEstimator):
    """An estimator with a result for each protein."""

    predict: Callable[..., np.ndarray]
    metric: Callable[..., float]  # What `score` computes from the labels and the results.

    @property
    def track_kinds_(self) -> dict[str, str]:
        """The kind of each track that it predicts."""
        check_is_fitted(self)
        return {}

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The estimator's own score, such as Q3, pooled over the proteins."""
        return self.metric(y, self.predict(X), sample_weight=sample_weight)


class StatesMixin:
    """For predictors whose results carry states and their probabilities. The metric is Q3."""

    predict: Callable[..., np.ndarray]
    metric: Callable[..., float] = staticmethod(q3_score)

    def predict_proba(self, X: Any) -> np.ndarray:
        """For each protein, an array of shape (length, 3) with the columns H, E, C."""
        return object_array(result.probabilities for result in self.predict(X))
