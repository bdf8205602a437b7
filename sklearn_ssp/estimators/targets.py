"""From labels, and from teachers' estimates, to what the networks are trained to output."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sklearn_ssp.alphabet import STATE_OF_STATE8, STATES, STATES8, STRAND, encode_states
from sklearn_ssp.annotation import Annotation
from sklearn_ssp.errors import InputError
from sklearn_ssp.estimators.results import pair_rows
from sklearn_ssp.features import Features
from sklearn_ssp.nn.local import STATES_TASK, Tables
from sklearn_ssp.nn.tasks import Task
from sklearn_ssp.pairing.network import SIDE_OUTPUTS
from sklearn_ssp.pairing.sampling import PairLabels, make_pair_labels

# Of a soft target whose label is known: the share of a teacher, or of the untuned network.
ESTIMATES_SHARE = 0.5


class LikelyPairs(NamedTuple):
    rows: np.ndarray  # (i, j, direction)
    probabilities: np.ndarray


class Targets(NamedTuple):
    """What the networks learn from one protein. Each takes the fields that it needs."""

    tables: Tables  # For states, either probabilities or a mask of those that are allowed.
    pairs: PairLabels | None = None
    weight: float = 1.0
    profile: np.ndarray | None = None  # A table for `mutate`, with a row for each residue.


def allowed_states(label: Annotation, n_states: int) -> np.ndarray:
    """For each residue, which of the 3 or 8 outputs agree with what is known of it."""
    if n_states == len(STATES8) and label.states8 is not None:
        allowed = encode_states(label.states8, STATES8)[:, None] == np.arange(n_states)
    else:
        reduced = STATE_OF_STATE8 if n_states == len(STATES8) else np.arange(n_states)
        allowed = label.state_codes[:, None] == reduced
    return allowed | ~label.scored[:, None]


def true_tables(label: Annotation, tasks: Mapping[str, Task]) -> dict[str, np.ndarray]:
    """The targets of the tasks that a protein has labels for."""
    tables = {}
    for name, task in tasks.items():
        if name == STATES_TASK:
            tables[name] = allowed_states(label, task.n_outputs)
        elif name in label.tracks:
            try:
                tables[name] = task.encode(label.tracks[name])
            except InputError as error:
                place = f" of {label.name!r:.60}" if label.name else ""
                raise InputError(f"the track {name!r}{place}: {error}") from None
    return tables


def blended_tables(truths: Tables, estimates: Tables, share: float) -> dict[str, np.ndarray]:
    """Soft targets: `share` of the estimates where the truth is known, and elsewhere all."""
    blended = dict(estimates)
    for name, truth in truths.items():
        if (estimate := estimates.get(name)) is None:
            blended[name] = truth
            continue
        if name == STATES_TASK:
            # Where only three states are known, the estimate says which of the eight it is.
            truth = estimate * truth / np.sum(estimate * truth, axis=1, keepdims=True)
        truth = np.where(np.isnan(truth), estimate, truth)
        blended[name] = (share * estimate + (1 - share) * truth).astype(np.float32)
    return blended


def scored_rows(
    proteins: Sequence[Features], labels: Sequence[Annotation]
) -> tuple[np.ndarray, np.ndarray]:
    """The scored residues as a table of features, and their states as letters."""
    scored = np.concatenate([label.scored for label in labels])
    rows = np.vstack([protein.per_residue for protein in proteins])
    codes = np.concatenate([label.state_codes for label in labels])
    return rows[scored], np.array(list(STATES))[codes[scored]]


def true_pairs(label: Annotation) -> PairLabels:
    in_sheet = np.full(len(label), -1) if label.pairs is None else _in_sheet(label)
    rows = pair_rows(label)
    return make_pair_labels(in_sheet, rows, np.ones(len(rows)))


def blended_pairs(
    label: Annotation, estimates: Sequence[LikelyPairs], shares: np.ndarray
) -> PairLabels:
    """Soft targets: each teacher's share, and the truth for the rest if it is known."""
    truth, shares = pair_rows(label), shares / (shares.sum() if label.pairs is None else 1)
    rows = np.vstack([*(one.rows for one in estimates), truth])
    values = [share * one.probabilities for share, one in zip(shares, estimates, strict=True)]
    values.append(np.full(len(truth), 1 - shares.sum()))
    return make_pair_labels(_in_sheet(label), rows, np.concatenate(values))


def pair_targets(
    labels: list[Annotation], weights: Any, estimates: Sequence[LikelyPairs] | None
) -> list[Targets]:
    """The true pairs, or else soft targets in which the estimates have a share."""
    share = np.array([ESTIMATES_SHARE])
    return [
        Targets(
            {STATES_TASK: allowed_states(label, SIDE_OUTPUTS)},
            true_pairs(label) if estimates is None else blended_pairs(label, [estimates[k]], share),
            weight,
        )
        for k, (label, weight) in enumerate(zip(labels, weights, strict=True))
    ]


def _in_sheet(label: Annotation) -> np.ndarray:
    return np.where(label.scored, label.state_codes == STRAND, -1)
