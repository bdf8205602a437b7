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
    """The truth, the prediction and the weight of each protein that has states and a weight."""
    everyone = line_up(as_annotations(y_true), as_annotations(y_pred), sample_weight)
    matches = [one for one in everyone if one[2] and one[0].states is not None]
    if everyone and all(truth.states is None for truth, _, _ in everyone):
        raise InputError("the labels hold tracks and no states: use metrics.track_scorer")
    if not any(truth.scored.any() for truth, _, _ in matches):
        raise InputError("there is no residue to score, or sample_weight is zero for all of them")
    return matches


def line_up(
    truths: list[Annotation], predictions: list[Annotation], sample_weight: Any = None
) -> list[Match]:
    weights = protein_weights(len(truths), len(predictions), sample_weight)
    for position, (truth, prediction) in enumerate(zip(truths, predictions, strict=True)):
        check_same_protein(position, truth, prediction)
    return list(zip(truths, predictions, weights.tolist(), strict=True))


def protein_weights(n_labels: int, n_predictions: int, sample_weight: Any) -> np.ndarray:
    if n_labels != n_predictions:
        raise InputError(f"there are {n_labels} labels for {n_predictions} predictions")
    return as_weights(sample_weight, n_labels)


def as_weights(sample_weight: Any, n_proteins: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_proteins)
    try:
        weights = np.ravel(sample_weight).astype(float)
    except TypeError, ValueError:
        raise InputError("sample_weight must hold one number for each protein") from None
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise InputError("sample_weight must hold finite numbers that are not negative")
    if len(weights) != n_proteins:
        raise InputError(f"there are {n_proteins} proteins and {len(weights)} weights")
    return weights


def check_same_protein(position: int, truth: Annotation, prediction: Annotation) -> None:
    if len(truth) != len(prediction):
        raise InputError(
            f"protein {position} has {len(truth)} true states and {len(prediction)} predicted"
        )
    if not truth.is_for(prediction.sequence):
        raise InputError(f"prediction {position} is for another sequence than its label")


class ScoredResidues:
    """The scored residues of all proteins, end to end."""

    def __init__(self, matches: Sequence[Match]) -> None:
        self.truths, self.predictions, weights = zip(*matches, strict=True)
        self.weights, self.lengths = np.array(weights), list(map(len, self.truths))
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
