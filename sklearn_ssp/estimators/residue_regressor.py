"""`ResidueRegressor`: any numbers, one for each residue."""

from functools import partial
from typing import Any

import numpy as np

from sklearn_ssp.annotation import object_array
from sklearn_ssp.estimators.residue import PARAMETERS, TRACK, ResidueEstimator, map_labels
from sklearn_ssp.estimators.tables import Table, fit_table, regress
from sklearn_ssp.metrics import track_score
from sklearn_ssp.runtime.parallel import parallel_map
from sklearn_ssp.tracks import Track, as_numbers


class ResidueRegressor(ResidueEstimator):
    __doc__ = f"""Learn numbers of your own, one for each residue. `score` is R squared.

    A protein's numbers are a list or an array, in which None and NaN are unknown. The network
    predicts within their range. For angles, give `LocalSSClassifier` a track of that kind.
    {PARAMETERS}
    Attributes
    ----------
    estimator_ : estimator
        The fitted network or table regressor.

    Examples
    --------
    >>> X, y = ["AKD", "DAK", "KDA"], [[0, 1, -1], [-1, None, 1], [1, -1, 0]]
    >>> model = ResidueRegressor(window=1, n_epochs=40, random_state=0).fit(X, y)
    >>> model.predict(["KD"])[0].round().tolist()
    [1.0, -1.0]
    """

    _kind = "number"
    metric = staticmethod(partial(track_score, measure="r2"))

    def _as_tracks(
        self, given: list, labels: tuple, known: tuple, is_warm: bool
    ) -> tuple[list[Track], dict[str, Any]]:
        return map_labels(as_numbers, given), {}

    def _fit_table(self, template: Any, table: Table, rng: np.random.Generator) -> dict[str, Any]:
        return {"estimator_": fit_table(template, table)}

    def predict(self, X: Any) -> np.ndarray:
        """For each protein, an array with a number for each residue."""
        proteins = self._begin_predict(X)
        if self._has_network():
            return object_array(map(self.estimator_.tasks[TRACK].decode, self._estimates(proteins)))
        return object_array(parallel_map(partial(regress, self.estimator_), proteins, self.n_jobs))
