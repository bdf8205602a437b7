"""Fitting that goes on from earlier weights."""

from copy import copy
from typing import Any, Self

from sklearn_ssp.estimators.base import ProteinEstimator


class WarmStartEstimator(ProteinEstimator):
    """With `warm_start`, a fitted estimator goes on from its weights.

    Searches and cross-validation fit clones. These know only a starting point: a loaded model, or
    the one given to `start_from`. Weights from the user's own `fit` may have seen the test folds.
    """

    warm_start: bool
    _start: Any = None
    _is_start = False

    def start_from(self, fitted: Self) -> Self:
        """Make `fit`, also that of clones, go on from another estimator, which stays as it is."""
        self._forget()
        self.warm_start, self._start, self._is_start = True, copy(fitted), False
        return self

    def mark_as_start(self) -> None:
        """Make the present weights the starting point of clones, as `load_model` does."""
        self._start, self._is_start = None, True

    def starting_point(self) -> Self | None:
        """The fitted estimator from which a clone with `warm_start` goes on, if there is one."""
        # No fit changes an array in place, so a shallow copy stays as it is.
        return copy(self) if self._is_start else self._start

    def _resume(self) -> bool:
        """Whether this fit is warm. If so, the attributes that it goes on from are in place."""
        self._start, self._is_start = self.starting_point() if self.warm_start else None, False
        if self._start is not None and not self.__sklearn_is_fitted__():
            self.__dict__.update({k: one for k, one in vars(self._start).items() if k[-1] == "_"})
        return self._is_warm()

    def _is_warm(self) -> bool:
        return self.warm_start and self.__sklearn_is_fitted__()

    def __sklearn_clone__(self) -> Self:
        fresh = super().__sklearn_clone__()
        if (start := self.starting_point()) is not None:  # A search may set `warm_start` later.
            fresh._start = start
        return fresh

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if self.__sklearn_is_fitted__():  # A saved model holds one set of weights.
            state.pop("_start", None)
        return state

    def _migrate(self, state: dict[str, Any], version: int) -> None:
        if version < 3:
            state["warm_start"] = False
