"""What the feature steps share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import TransformerMixin

from sklearn_ssp.features import Features, as_column, as_features


class FeatureStepMixin(TransformerMixin, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A step adds its features after any that `X` already has."""

    # False where the next step was fitted to this one's features alone. `fit` makes it true again.
    keeps_features_ = True

    def _added_to(self, proteins: Sequence[Features], column: np.ndarray) -> np.ndarray:
        given = any(one.per_residue.shape[1] or one.per_pair.shape[1] for one in proteins)
        if not (given and self.keeps_features_):
            return column
        return as_column(as_features(np.hstack([as_column(proteins), column])))

    def _migrate(self, state: dict[str, Any], version: int) -> None:
        if version < 3:
            state["keeps_features_"] = False
