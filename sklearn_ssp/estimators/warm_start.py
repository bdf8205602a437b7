"""Fitting that goes on from earlier weights."""

from copy import copy
from typing import Any, Self

from sklearn_ssp.estimators.base import ProteinEstimator

_START = "_start"


class WarmStartEstimator(ProteinEstimator):
    """With `warm_start`, a fitted estimator goes on from its weights, and so do its clones.

    Searches and cross-validation fit clones, which would otherwise begin from scratch. A clone
    starts where the first warm fit did, and so knows nothing of the data that it will be tested on.
    """

    warm_start: bool

    def start_from(self, fitted: Self) -> Self:
        """Make the next `fit` go on from the weights of another estimator, which stays as it is."""
        self._forget()
        self.warm_start = True
        self.__dict__[_START] = copy(fitted)
        return self

    def _first_start(self) -> Self | None:
        if _START in self.__dict__:
            return self.__dict__[_START]
        # No fit changes an array in place, so a shallow copy stays as it is.
        return copy(self) if self.__sklearn_is_fitted__() else None

    def _resume(self) -> bool:
        """Whether this fit is warm. If so, the attributes that it goes on from are in place."""
        if not self.warm_start:
            self.__dict__.pop(_START, None)
            return False
        start = self.__dict__[_START] = self._first_start()
        if start is not None and not self.__sklearn_is_fitted__():
            self.__dict__.update(
                {key: one for key, one in vars(start).items() if key.endswith("_")}
            )
        return self._is_warm()

    def _is_warm(self) -> bool:
        return self.warm_start and self.__sklearn_is_fitted__()

    def __sklearn_clone__(self) -> Self:
        fresh = super().__sklearn_clone__()
        if self.warm_start:
            vars(fresh)[_START] = self._first_start()
        return fresh

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {key: one for key, one in state.items() if key != _START or self.warm_start}

    def _migrate(self, state: dict[str, Any], version: int) -> None:
        if version < 3:
            state["warm_start"] = False
