"""From the estimators' arrays to annotations."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sklearn_ssp.alphabet import (
    COIL,
    DIRECTIONS,
    STATE_OF_STATE8,
    STATES,
    STATES8,
    decode_states,
)
from sklearn_ssp.annotation import Annotation
from sklearn_ssp.energy.decoding import best_states
from sklearn_ssp.errors import InputError
from sklearn_ssp.features import Features
from sklearn_ssp.topology import Pair

_GROUP_STARTS = np.searchsorted(STATE_OF_STATE8, range(len(STATES)))


def in_three_states(probabilities8: np.ndarray) -> np.ndarray:
    return np.add.reduceat(probabilities8, _GROUP_STARTS, axis=1)


def annotate(
    protein: Features,
    probabilities: np.ndarray,
    states: np.ndarray | None = None,
    pairs: tuple[Pair, ...] | None = None,
    **others: Any,
) -> Annotation:
    """An annotation from three- or eight-state probabilities.

    `states` default to the likeliest that can exist. The eight-state label is the likeliest that
    agrees with the three-state one. Unknown residues are coil, with even probabilities and no
    numbers in the tracks. `others` are the annotation's other fields.
    """
    has_eight = probabilities.shape[1] == len(STATES8)
    if states is None:
        states = best_states(in_three_states(probabilities) if has_eight else probabilities)
    if (unknown := protein.unknown).any():
        probabilities = probabilities.copy()
        probabilities[unknown] = [(one in STATES) / 3 for one in (STATES8 if has_eight else STATES)]
        pairs = pairs and tuple(one for one in pairs if not (unknown[one.i] or unknown[one.j]))
        states = _with_coil(states, unknown)
        # Classes stay, since a hole would split a membrane segment in two.
        others["tracks"] = {
            name: track if isinstance(track, str) else np.where(unknown, np.nan, track)
            for name, track in others.get("tracks", {}).items()
        }
    states8 = probabilities8 = None
    if has_eight:
        probabilities8, probabilities = probabilities, in_three_states(probabilities)
    if probabilities8 is not None:
        agreeing = np.where(states[:, None] == STATE_OF_STATE8, probabilities8, -1)
        states8 = decode_states(agreeing.argmax(axis=1), STATES8)
    return Annotation(
        decode_states(states),
        pairs,
        sequence=protein.sequence,
        states8=states8,
        probabilities=probabilities,
        probabilities8=probabilities8,
        **others,
    )


def _with_coil(states: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Coil under the mask, and in what that leaves of a helix if it is too short."""
    gains = np.where(np.eye(len(STATES), dtype=bool)[np.where(mask, COIL, states)], 1, -np.inf)
    gains[:, COIL] = 0
    return best_states(gains)


def as_pairs(rows: np.ndarray, probabilities: np.ndarray) -> tuple[Pair, ...]:
    """Pairs from rows of (i, j, index of the direction)."""
    return tuple(
        Pair(i, j, DIRECTIONS[direction], probability)
        for (i, j, direction), probability in zip(
            rows.tolist(), probabilities.tolist(), strict=True
        )
    )


def pair_rows(label: Annotation) -> np.ndarray:
    """The reverse of `as_pairs`. An unknown direction gets the index 2."""
    directions = (*DIRECTIONS, None)
    rows = [(pair.i, pair.j, directions.index(pair.direction)) for pair in label.pairs or ()]
    return np.array(rows, dtype=np.int64).reshape(-1, 3)


def has_pairs(label: Annotation) -> bool:
    """Whether a pair network can learn from it: it holds a pair with a direction."""
    return any(pair.direction for pair in label.pairs or ())


def require_pairs(labels: Sequence[Annotation]) -> np.ndarray:
    """The indices of the labels whose pairs are known."""
    if not any(map(has_pairs, labels)):
        raise InputError(
            "the training labels (or those of an inner fold) hold no beta pair with a direction: "
            "y needs Annotations with antiparallel or parallel pairs, in several clusters. To "
            "learn states alone, use LocalSSClassifier or make_recipe(..., pairs=False)"
        )
    return np.flatnonzero([label.pairs is not None for label in labels])
