"""Lining up true and predicted annotations."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from sklearn_ssp.alphabet import STATES, STATES8, encode_states
from sklearn_ssp.annotation import Annotation, as_annotations
from sklearn_ssp.errors import InputError

Match = tuple[Annotation, Annotation, float]
LETTERS = {"states": STATES, "states8": STATES8}


def match(y_true: Any, y_pred: Any, sample_weight: Any = None) -> list[Match]:
    """The truth, the prediction and the weight of each protein that has any weight."""
    truths, predictions = as_annotations(y_true), as_annotations(y_pred)
    weights = (
        np.ones(len(truths)) if sample_weight is None else np.ravel(sample_weight).astype(float)
    )
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise InputError("sample_weight must hold finite numbers that are not negative")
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
    matches = [one for one in zip(truths, predictions, weights.tolist(), strict=True) if one[2]]
    if not any(truth.scored.any() for truth, _, _ in matches):
        raise InputError("there is no residue to score, or sample_weight is zero for all of them")
    return matches


class ScoredResidues:
    """The scored residues of all proteins, end to end."""

    def __init__(self, matches: Sequence[Match]) -> None:
        self.truths, self.predictions, weights = zip(*matches, strict=True)
        self.weights, self.lengths = np.array(weights), [len(one.states) for one in self.truths]
        self.scored = np.concatenate([truth.scored for truth in self.truths])

    @cached_property
    def owners(self) -> np.ndarray:
        """The index of each residue's protein."""
        return np.arange(len(self.lengths)).repeat(self.lengths)[self.scored]

    def states(self, field: str = "states") -> tuple[np.ndarray, np.ndarray]:
        """The true and the predicted codes."""
        true, predicted = (
            encode_states("".join([required(one, field) for one in side]), LETTERS[field])
            for side in (self.truths, self.predictions)
        )
        return true[self.scored], predicted[self.scored]

    def probabilities(self) -> np.ndarray:
        tables = [required(prediction, "probabilities") for prediction in self.predictions]
        return np.concatenate(tables)[self.scored]

    def sums(self, values: np.ndarray, where: Any = slice(None)) -> np.ndarray:
        """Each protein's sum of values that belong to the residues `where`."""
        return np.bincount(self.owners[where], values, len(self.lengths))


def required(annotation: Annotation, field: str) -> Any:
    if (value := getattr(annotation, field)) is None:
        raise InputError(f"this score needs {field}, which {annotation!r} lacks")
    return value
