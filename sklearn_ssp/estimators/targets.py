"""From labels, and from teachers' guesses, to what the networks are trained to output."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from sklearn_ssp.alphabet import STATE_OF_STATE8, STATES8, STRAND, encode_states
from sklearn_ssp.annotation import Annotation
from sklearn_ssp.estimators.results import pair_rows
from sklearn_ssp.features import Features
from sklearn_ssp.pairing.sampling import PairLabels, make_pair_labels
from sklearn_ssp.pairing.scorer import PairScorer

_GUESSED_PARTNERS = 16


class PairGuesses(NamedTuple):
    rows: np.ndarray  # (i, j, direction)
    probabilities: np.ndarray


class Lesson(NamedTuple):
    """What teachers make of one training protein."""

    states: np.ndarray  # Probabilities of the eight states, and zeros for unscored residues.
    pairs: PairLabels
    profile: np.ndarray | None  # A table for `mutate`, with a row for each residue.


def allowed_states(label: Annotation, n_states: int) -> np.ndarray:
    """For each residue, which of the 3 or 8 outputs agree with what is known of it."""
    if n_states == len(STATES8) and label.states8 is not None:
        allowed = encode_states(label.states8, STATES8)[:, None] == np.arange(n_states)
    else:
        reduced = STATE_OF_STATE8 if n_states == len(STATES8) else np.arange(n_states)
        allowed = encode_states(label.states)[:, None] == reduced
    return allowed | ~label.scored[:, None]


def blended_states(
    label: Annotation, guesses: Sequence[np.ndarray], shares: np.ndarray
) -> np.ndarray:
    """Each teacher's probabilities for its share of the target, and the truth for the rest."""
    guess, share = np.average(guesses, axis=0, weights=shares), shares.sum()
    # Where only three states are known, the teachers say which of the eight it is.
    truth = guess * allowed_states(label, len(STATES8))
    truth /= truth.sum(axis=1, keepdims=True)
    return ((share * guess + (1 - share) * truth) * label.scored[:, None]).astype(np.float32)


def scored_rows(
    proteins: Sequence[Features], labels: Sequence[Annotation]
) -> tuple[np.ndarray, np.ndarray]:
    """The scored residues as a table of features, and their states as letters."""
    scored = np.concatenate([label.scored for label in labels])
    rows = np.vstack([protein.per_residue for protein in proteins])
    return rows[scored], np.array(list("".join(map(str, labels))))[scored]


def true_pairs(label: Annotation) -> PairLabels:
    in_sheet = np.full(len(label), -1) if label.pairs is None else _in_sheet(label)
    rows = pair_rows(label)
    return make_pair_labels(in_sheet, rows, np.ones(len(rows)))


def guess_pairs(scorer: PairScorer, floor: float) -> PairGuesses:
    rows = scorer.candidates(_GUESSED_PARTNERS, logit(floor))
    return PairGuesses(rows, expit(scorer.log_odds(rows)))


def blended_pairs(
    label: Annotation, guesses: Sequence[PairGuesses], shares: np.ndarray
) -> PairLabels:
    """Like `blended_states`. Where the true pairs are unknown, the teachers have the whole say."""
    truth, shares = pair_rows(label), shares / (shares.sum() if label.pairs is None else 1)
    rows = np.vstack([*(one.rows for one in guesses), truth])
    values = [share * one.probabilities for share, one in zip(shares, guesses, strict=True)]
    values.append(np.full(len(truth), 1 - shares.sum()))
    return make_pair_labels(_in_sheet(label), rows, np.concatenate(values))


def _in_sheet(label: Annotation) -> np.ndarray:
    return np.where(label.scored, encode_states(label.states) == STRAND, -1)
