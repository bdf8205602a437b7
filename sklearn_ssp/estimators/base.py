"""What the estimators share."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted

from sklearn_ssp.annotation import Annotation, as_annotations, object_array
from sklearn_ssp.errors import InputError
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


class Estimator(BaseEstimator):
    """Parameter checks, seeding and the storage format."""

    _rules: ClassVar[dict[str, Any]]
    _last_fitted: ClassVar[str]  # The attribute that `fit` sets last.
    random_state: Any
    n_jobs: int | None
    verbose: bool | None

    def _check_parameters(self) -> None:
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
        """A private generator: NumPy's global one is never read or advanced."""
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(2**31)
        return np.random.default_rng(seed)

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

    def _begin_fit(self, X: Any, y: Any) -> tuple[list[Features], list[Annotation]]:
        self._check_parameters()
        proteins, labels = as_features(X), as_annotations(y)
        if len(proteins) != len(labels):
            raise InputError(f"X has {len(proteins)} proteins and y has {len(labels)}")
        for position, (protein, label) in enumerate(zip(proteins, labels, strict=True)):
            if len(protein) != len(label):
                raise InputError(
                    f"X[{position}] has {len(protein)} residues and y[{position}] has "
                    f"{len(label)} states"
                )
            if not label.is_for(protein.sequence):
                raise InputError(f"y[{position}] holds another sequence than X[{position}]")
        if not any(label.scored.any() for label in labels):
            raise InputError("there is no scored residue to fit")
        self._forget()
        return proteins, labels

    def _begin_predict(self, X: Any) -> list[Features]:
        check_is_fitted(self)
        proteins = as_features(X)
        if proteins and (width := proteins[0].per_residue.shape[1]) != self.n_residue_features_:
            raise InputError(
                f"X has {width} features for each residue, but {type(self).__name__} was fitted "
                f"with {self.n_residue_features_}: use the whole pipeline, feature steps included"
            )
        return proteins

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        tags.target_tags.required = True
        return tags


class StatesMixin:
    """For estimators whose results carry states and their probabilities."""

    predict: Callable[..., np.ndarray]

    def predict_proba(self, X: Any) -> np.ndarray:
        """For each protein, an array of shape (length, 3) with the columns H, E, C."""
        return object_array(result.probabilities for result in self.predict(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Q3, pooled over the scored residues."""
        return q3_score(y, self.predict(X), sample_weight=sample_weight)
