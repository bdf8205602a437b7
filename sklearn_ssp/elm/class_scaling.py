"""Saraswathi et al.'s class-specific scaling: each class multiplies its own block of features."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils import check_scalar

from sklearn_ssp.alphabet import STATES
from sklearn_ssp.errors import InputError


def class_factors(class_scaling: Any, classes: Sequence, n_features: int) -> np.ndarray:
    """What each feature is multiplied by, with a row for each of `classes`.

    `class_scaling` is three factors for H, E and C, or a dict in the order of the blocks.
    """
    factors = _factors_in_block_order(class_scaling)
    if missing := set(classes) - factors.keys():
        raise InputError(
            f"class_scaling has no factor for the class {min(missing)!r}: a tuple serves the "
            "labels H, E and C, and other labels need a dict in the order of their blocks. "
            "Ensembles renumber H, E and C as 2, 1 and 0"
        )
    if n_features % len(factors):
        raise InputError(f"class_scaling cannot cut {n_features} features into equal blocks")
    for factor in factors.values():
        check_scalar(factor, "class_scaling", Real, min_val=0, include_boundaries="neither")
    blocks = [
        [factor if owner == label else 1.0 for owner, factor in factors.items()]
        for label in classes
    ]
    return np.repeat(blocks, n_features // len(factors), axis=1)


def _factors_in_block_order(class_scaling: Any) -> dict:
    if hasattr(class_scaling, "keys"):  # As `dict` decides, so a pandas Series counts.
        factors = dict(class_scaling)
        return {state: factors[state] for state in STATES} if {*factors} == {*STATES} else factors
    if np.shape(class_scaling) != (len(STATES),):
        raise InputError(f"class_scaling must be three factors or a dict, not {class_scaling!r}")
    return dict(zip(STATES, class_scaling, strict=True))
