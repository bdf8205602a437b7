"""Lining up true and predicted annotations."""

from typing import Any

import numpy as np

from sklearn_ssp.annotation import Annotation, as_annotations
from sklearn_ssp.errors import InputError

Match = tuple[Annotation, Annotation, float]


def match(y_true: Any, y_pred: Any, sample_weight: Any = None) -> list[Match]:
    """The truth, the prediction and the weight of each protein."""
    truths, predictions = as_annotations(y_true), as_annotations(y_pred)
    weights = np.ones(len(truths)) if sample_weight is None else np.asarray(sample_weight, float)
    if not len(truths) == len(predictions) == len(weights):
        raise InputError(
            f"there are {len(truths)} labels for {len(predictions)} predictions"
            + ("" if sample_weight is None else f" and {len(weights)} weights")
        )
    for position, (truth, prediction) in enumerate(zip(truths, predictions, strict=True)):
        if len(truth) != len(prediction):
            raise InputError(
                f"protein {position} has {len(truth)} true states and {len(prediction)} predicted"
            )
        if not truth.is_for(prediction.sequence):
            raise InputError(f"prediction {position} is for another sequence than its label")
    if not any(truth.scored.any() for truth in truths):
        raise InputError("there is no residue to score")
    return list(zip(truths, predictions, weights.tolist(), strict=True))


def required(annotation: Annotation, field: str) -> Any:
    if (value := getattr(annotation, field)) is None:
        raise InputError(f"this score needs {field}, which {annotation!r} lacks")
    return value
