"""Finding and adjusting the estimators inside a model, fitted or not."""

from collections.abc import Callable, Iterator
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from sklearn_ssp.errors import InputError
from sklearn_ssp.estimators.annealing import EnergyAnnealingPredictor
from sklearn_ssp.estimators.base import Estimator
from sklearn_ssp.estimators.embedder import ESMEmbedder
from sklearn_ssp.estimators.local import LocalSSClassifier
from sklearn_ssp.estimators.sheet import TwoWindowSheetClassifier

_EMBEDDER_SETTINGS = ("weights", "cache", "provider", "precision")


def parts_of(model: Any) -> Iterator[Estimator]:
    """This package's estimators at any depth, templates and fitted copies alike."""
    if isinstance(model, list | tuple):
        for item in model:
            yield from parts_of(item)
    elif isinstance(model, BaseEstimator):
        if isinstance(model, Estimator):
            yield model
        yield from parts_of(list(vars(model).values()))


def embedders_of(model: Any) -> list[ESMEmbedder]:
    return [part for part in parts_of(model) if isinstance(part, ESMEmbedder)]


def unwrapped(model: Any) -> Any:
    """The model inside any searches and `FrozenEstimator`s."""
    if isinstance(model, FrozenEstimator):
        return unwrapped(model.estimator)
    return unwrapped(model.best_estimator_) if hasattr(model, "best_estimator_") else model


def last_step(model: Any, X: Any = None) -> tuple[Any, Any]:
    """The final estimator of any search or pipeline, and `X` as it reaches that estimator."""
    if isinstance(model := unwrapped(model), Pipeline):
        return last_step(model[-1], X if X is None or len(model) == 1 else model[:-1].transform(X))
    return model, X


def is_fitted(estimator: Estimator) -> bool:
    return estimator.__sklearn_is_fitted__()


def with_last_step(model: Any, change: Callable[[Any], Any]) -> Any:
    """The model out of any search, with its final estimator swapped for ``change(estimator)``."""
    if isinstance(model := unwrapped(model), Pipeline):
        model.steps[-1] = (model.steps[-1][0], with_last_step(model[-1], change))
        return model
    return change(model)


def without_pairs(predictor: Any) -> Any:
    """An annealer's local network, fitted or not. A predictor of states stays as it is."""
    if isinstance(predictor, TwoWindowSheetClassifier):
        raise InputError("the model predicts pairs only, and has no local network")
    if not isinstance(predictor, EnergyAnnealingPredictor):
        return predictor
    if is_fitted(predictor):
        return unwrapped(predictor.local_)
    local = predictor.local or LocalSSClassifier()
    if isinstance(local, Estimator) and local.random_state is None:
        local.set_params(random_state=predictor.random_state)
    return local


def adjust(model: Any, pairs: bool, n_jobs: int | None, **settings: Any) -> Any:
    """Apply the settings that are not None. All but `n_jobs` are for embedders."""
    if unknown := settings.keys() - _EMBEDDER_SETTINGS:
        raise TypeError(f"{min(unknown)!r} is not one of the settings {_EMBEDDER_SETTINGS}")
    given = {name: value for name, value in settings.items() if value is not None}
    embedders = embedders_of(model)
    if given and not embedders:
        raise InputError(f"'{min(given)}' is a setting of the ESM-2 models, and this is not one")
    for embedder in embedders:
        embedder.set_params(**given, pairs=embedder.pairs and pairs)
    for part in parts_of(model) if n_jobs is not None else ():
        part.n_jobs = n_jobs
    return model
