"""What the displays share."""

from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline


class Display:
    """After `plot`, ``ax_`` and ``figure_`` hold matplotlib's axes and figure."""

    ax_: Any

    @property
    def figure_(self) -> Any:
        return self.ax_.figure


def last_step(model: Any, X: Any = None) -> tuple[Any, Any]:
    """The final estimator of any search or pipeline, and `X` as it reaches that estimator."""
    if hasattr(model, "best_estimator_"):
        return last_step(model.best_estimator_, X)
    if isinstance(model, FrozenEstimator):
        return last_step(model.estimator, X)
    if isinstance(model, Pipeline):
        return last_step(model[-1], X if X is None or len(model) == 1 else model[:-1].transform(X))
    return model, X
