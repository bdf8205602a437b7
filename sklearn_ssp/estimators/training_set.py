"""Reading and checking what `fit` is given."""

from typing import Any, NamedTuple

import numpy as np

from sklearn_ssp.alphabet import reduce_states
from sklearn_ssp.annotation import OTHER_LABELS, Annotation, as_annotations, object_array
from sklearn_ssp.errors import InputError
from sklearn_ssp.features import Features, as_column, as_features
from sklearn_ssp.metrics.matching import as_weights
from sklearn_ssp.model_selection import cluster_codes
from sklearn_ssp.tracks import list_labels

_IMPOSSIBLE_BRIDGES = "BBBBB"  # DSSP calls bridges in a row E.


class TrainingSet(NamedTuple):
    proteins: list[Features]
    labels: list[Annotation]
    weights: np.ndarray
    positions: np.ndarray  # In the `X` that was given.

    def take(self, indices: np.ndarray) -> TrainingSet:
        proteins, labels = [self.proteins[k] for k in indices], [self.labels[k] for k in indices]
        return TrainingSet(proteins, labels, self.weights[indices], self.positions[indices])

    def without(self, indices: np.ndarray) -> TrainingSet:
        return self.take(np.setdiff1d(np.arange(len(self.labels)), indices))

    def clusters(self) -> np.ndarray:
        return cluster_codes([protein.sequence for protein in self.proteins], self.labels)

    def fit(self, estimator: Any) -> Any:
        """Fit an estimator, which need not take weights if they are all alike."""
        options = {"sample_weight": self.weights} if np.ptp(self.weights) else {}
        return estimator.fit(as_column(self.proteins), object_array(self.labels), **options)


def read_training_set(X: Any, y: Any, sample_weight: Any) -> TrainingSet:
    """The proteins that have a weight. The weights get a mean of 1."""
    proteins, given = as_features(X), list_labels(y)
    labels = as_annotations(given)
    _check_are_states([label for label in given if isinstance(label, str)])
    check_lengths(proteins, labels)
    for position, (protein, label) in enumerate(zip(proteins, labels, strict=True)):
        if not label.is_for(protein.sequence):
            raise InputError(f"y[{position}] holds another sequence than X[{position}]")
    weights = as_weights(sample_weight, len(labels))
    data = TrainingSet(proteins, labels, weights, np.arange(len(labels)))
    data = data.take(np.flatnonzero(weights))
    if not any(label.tracks or label.scored.any() for label in data.labels):
        raise InputError("there is no scored residue to fit")
    return data._replace(weights=data.weights / data.weights.mean())


def check_lengths(proteins: list[Features], labels: list[Any]) -> None:
    if len(proteins) != len(labels):
        raise InputError(f"X has {len(proteins)} proteins and y has {len(labels)}")
    for position, (protein, label) in enumerate(zip(proteins, labels, strict=True)):
        if len(protein) != len(label):
            raise InputError(
                f"X[{position}] has {len(protein)} residues and y[{position}] has "
                f"{len(label)} labels"
            )


def _check_are_states(strings: list[str]) -> None:
    """Other labels can be made of DSSP's letters too, such as B and E for buried and exposed."""
    letters = "".join(sorted(set().union(*strings)))
    reduced = {str(Annotation(reduce_states(letter))) for letter in letters}
    if len(reduced) == 1 < len(letters):
        cause = f"the letters {letters} would all be read as the state {reduced.pop()}"
    elif any(_IMPOSSIBLE_BRIDGES in string for string in strings):
        cause = "they hold long runs of B, which DSSP never gives"
    else:
        return
    raise InputError(f"these labels are not states, as {cause}; {OTHER_LABELS}")
