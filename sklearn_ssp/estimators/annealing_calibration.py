"""The annealer's probabilities and its cut on pairs, as fitted to held-out proteins."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.energy.evidence import Evidence
from sklearn_ssp.energy.search import Annealing
from sklearn_ssp.estimators.results import pair_rows
from sklearn_ssp.nn.calibration import apply_logistic, best_threshold, fit_logistic
from sklearn_ssp.pairing.rows import NONE, find_rows

# Neighbouring residues err together, so they are worth far fewer independent examples.
_STATE_PENALTY, _PAIR_PENALTY = 1000.0, 10.0


class Example(NamedTuple):
    """What the calibration learns from a protein."""

    state_inputs: np.ndarray
    states: np.ndarray
    scored: np.ndarray  # Each residue's weight, which is 0 where its state is unknown.
    candidates: np.ndarray
    pair_inputs: np.ndarray
    is_true: np.ndarray
    judged: np.ndarray  # The weight of each candidate,
    counted: np.ndarray  # and of each true pair.

    @classmethod
    def of(cls, evidence: Evidence, run: Annealing, label: Annotation, weight: float) -> Example:
        true, known = pair_rows(label), label.scored & (label.pairs is not None)
        return cls(
            evidence.state_inputs(run),
            label.state_codes,
            weight * label.scored,
            evidence.pairs,
            evidence.pair_inputs(run),
            find_rows(true[true[:, 2] < 2], evidence.pairs) != NONE,
            weight * known[evidence.pairs[:, :2]].all(axis=1),
            weight * known[true[:, :2]].all(axis=1),
        )


class Calibration(NamedTuple):
    """The weights of two logistic models."""

    of_states: np.ndarray
    of_pairs: np.ndarray

    def probabilities(
        self, state_inputs: np.ndarray, pair_inputs: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        of_states = apply_logistic(self.of_states, state_inputs)
        return of_states, apply_logistic(self.of_pairs, pair_inputs)[:, 1]


def fit_calibration(examples: Sequence[Example], consensus: Callable) -> tuple[Calibration, float]:
    """Returns the cut of best F1 too, for pairs that `consensus` chooses."""
    pool = Example(*map(np.concatenate, zip(*examples, strict=True)))
    scored, judged = pool.scored > 0, pool.judged > 0
    inputs, is_true, weights = pool.pair_inputs[judged], pool.is_true[judged], pool.judged[judged]
    calibration = Calibration(
        fit_logistic(
            pool.state_inputs[scored], pool.states[scored], _STATE_PENALTY, pool.scored[scored]
        ),
        fit_logistic(inputs, is_true, _PAIR_PENALTY, weights),
    )
    n_true = pool.counted.sum()
    cut = best_threshold(
        apply_logistic(calibration.of_pairs, inputs)[:, 1], is_true, n_true, weights
    )

    # The rules drop pairs that a plain cut keeps, which lowers F1, and so the best cut.
    n_right = n_reported = 0
    for one in examples:
        probabilities = calibration.probabilities(one.state_inputs, one.pair_inputs)
        chosen = consensus(one.candidates, *probabilities, cut)[1]
        n_right += (one.is_true * one.judged)[chosen].sum()
        n_reported += one.judged[chosen].sum()
    return calibration, float(n_right / (n_reported + n_true)) if n_right else cut
