"""`FamilyConsensus`: one answer from a protein and its aligned relatives."""

import warnings
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from sklearn_ssp.alignment import Alignment
from sklearn_ssp.annotation import Annotation, object_array
from sklearn_ssp.errors import InputError, Notice
from sklearn_ssp.estimators.annealing import EnergyAnnealingPredictor
from sklearn_ssp.estimators.base import COUNT, NUMBER, PROBABILITY, Estimator
from sklearn_ssp.estimators.family_means import Means, as_three_states
from sklearn_ssp.estimators.family_rows import choose_members
from sklearn_ssp.estimators.local import LocalSSClassifier
from sklearn_ssp.estimators.parts import last_step, unwrapped
from sklearn_ssp.estimators.residue_classifier import ResidueClassifier
from sklearn_ssp.estimators.residue_regressor import ResidueRegressor
from sklearn_ssp.estimators.results import annotate
from sklearn_ssp.estimators.sheet import TwoWindowSheetClassifier
from sklearn_ssp.features import as_column, as_features, proteins_of
from sklearn_ssp.nn.local import STATES_TASK


class FamilyConsensus(Estimator):
    """Predict a protein from its family: average a few varied relatives, and decode once.

    `X` holds an `Alignment` for each protein. The results are the model's own kind, for the query.

    Parameters
    ----------
    model : estimator
        Any predictor of this package, or a pipeline that ends in one. If it is fitted, it is used
        as it is, by clones too. Otherwise `fit` fits a copy to the queries.
    n_relatives : int, default=15
        The most that are predicted beside the query. Time grows with it.
    query_weight : float or "auto", default="auto"
        The query counts as this many relatives. "auto" is 3, or more where the model is sure of the
        query's states.
    sharpening : float, default=1.0
        How far the means are made more confident where the members disagree. 0 leaves them plain.
    min_identity, max_identity : float, default=0.25 and 0.9
        The share of its aligned residues in which a relative agrees with the query. The upper limit
        also holds between relatives.
    min_coverage : float, default=0.7
        The share of the query's residues that a relative must have, or of 200 in a longer query.

    Examples
    --------
    >>> from sklearn_ssp import Alignment, load_model
    >>> family = Alignment(["MKIVYWSGTGNTEKMAELIAKGIIESG", "MSIIYASMTGNTEEIADIIAEGLKEAG"])
    >>> [result] = FamilyConsensus(load_model()).predict([family])
    >>> result.sequence == family.sequence
    True
    """

    _rules: ClassVar[dict[str, Any]] = {
        "n_relatives": COUNT,
        "sharpening": NUMBER,
        "min_identity": PROBABILITY,
        "max_identity": PROBABILITY,
        "min_coverage": PROBABILITY,
    }

    def __init__(
        self,
        model: Any,
        *,
        n_relatives: int = 15,
        query_weight: float | str = "auto",
        sharpening: float = 1.0,
        min_identity: float = 0.25,
        max_identity: float = 0.9,
        min_coverage: float = 0.7,
    ) -> None:
        self.model = model
        self.n_relatives = n_relatives
        self.query_weight = query_weight
        self.sharpening = sharpening
        self.min_identity = min_identity
        self.max_identity = max_identity
        self.min_coverage = min_coverage

    def check_parameters(self) -> None:
        super().check_parameters()
        weight: Any = self.query_weight
        if weight != "auto" and not (isinstance(weight, Real) and 0 < float(weight) < np.inf):
            raise ValueError(f'query_weight must be "auto" or a number above 0, not {weight!r}')

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Fit the model to the queries, unless it is fitted already."""
        self.check_parameters()
        queries = [family.sequence for family in _as_families(X)]
        is_fitted = _is_fitted(self.model)
        self.model_ = self.model if is_fitted else clone(self.model).fit(queries, y, **params)
        return self

    def _fitted_model(self) -> Any:
        check_is_fitted(self)
        return self.model if _is_fitted(self.model) else self.model_

    def predict(self, X: Any) -> np.ndarray:
        """The query's result, for each alignment."""
        self.check_parameters()
        model = self._fitted_model()
        return object_array(self._predict_family(model, family) for family in _as_families(X))

    def _predict_family(self, model: Any, family: Alignment) -> Any:
        identities = self.min_identity, self.max_identity
        members = choose_members(family, self.n_relatives, identities, self.min_coverage)
        if len(members) > 1:
            predictor, X = last_step(model, [member.sequence for member in members])
            weigh = partial(Means.of, members, self.query_weight, self.sharpening)
            result = _consensus(predictor, X, weigh)
        else:
            if self.n_relatives:
                warnings.warn(self._explain_alone(family), Notice, stacklevel=2)
            [result] = model.predict([family.sequence])
        if not isinstance(result, Annotation):
            return result
        return replace(result, name=family.name, alignment=family, alignment_columns=family.columns)

    def _explain_alone(self, family: Alignment) -> str:
        cause = (
            f"none of the other {len(family) - 1:,} row(s) is {self.min_identity:.0%} to "
            f"{self.max_identity:.0%} identical to it, over {self.min_coverage:.0%} of its length"
        )
        alone = "its alignment has no other row"
        return f"{family.name!r:.62} is predicted alone: {cause if len(family) > 1 else alone}"

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The model's own score, such as Q3."""
        metric = last_step(self._fitted_model())[0].metric
        return metric(y, self.predict(X), sample_weight=sample_weight)

    def __sklearn_clone__(self) -> Self:
        """A search over these settings must not lose a fitted model's weights."""
        model = deepcopy(self.model) if _is_fitted(self.model) else clone(self.model)
        return type(self)(**self.get_params(deep=False) | {"model": model})

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_") or _is_fitted(self.model)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, False
        return tags


def _is_fitted(model: Any) -> bool:
    try:
        check_is_fitted(model)
    except NotFittedError:
        return False
    return True


def _as_families(X: Any) -> list[Alignment]:
    families = list(proteins_of(X))
    if not all(isinstance(one, Alignment) for one in families):
        raise InputError("X must be a list of alignments, such as [read_alignment(path)]")
    return families


def _consensus(predictor: Any, X: Any, weigh: Callable[..., Means]) -> Any:
    query = as_features(X)[0]
    match predictor:
        case EnergyAnnealingPredictor():
            local, means = _of_states(
                *last_step(predictor.local_, as_column(as_features(X))), weigh
            )
            return predictor.decode(means.of_pairs(unwrapped(predictor.sheet_), X), query, local)
        case TwoWindowSheetClassifier():
            return predictor.decode(weigh().of_pairs(predictor, X), query)
        case ResidueClassifier():
            return predictor.decode(weigh().of_residues(predictor.predict_proba(X)).argmax(axis=1))
        case ResidueRegressor():
            return weigh().of_residues(predictor.predict(X))
    return _of_states(predictor, X, weigh)[0]


def _of_states(predictor: Any, X: Any, weigh: Callable[..., Means]) -> tuple[Annotation, Means]:
    query = as_features(X)[0]
    if not isinstance(predictor, LocalSSClassifier):
        states = [result.probabilities for result in predictor.predict(X)]
        return annotate(query, (means := weigh(states)).of_states(states)), means
    estimates = predictor.predict_estimates(X)
    tables = {name: [one[name] for one in estimates] for name in estimates[0]}
    means = weigh(list(map(as_three_states, tables.get(STATES_TASK, ()))))
    averaged = {
        name: (means.of_states if name == STATES_TASK else means.of_residues)(own)
        for name, own in tables.items()
    }
    return predictor.decode(query, averaged), means
