"""Correcting a pair network's outputs, and choosing its cut, on a weighted sample of the pairs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from sklearn_ssp.nn.calibration import best_threshold, binary_inputs, fit_logistic
from sklearn_ssp.pairing.sampling import Examples, PairLabels, draw_examples, sampling_rates
from sklearn_ssp.pairing.scorer import Scores
from sklearn_ssp.runtime.streams import new_stream

UNCORRECTED = np.array([[1.0, 0.0]] * 2)  # Each direction's slope and offset.
_NEGATIVES = 20  # Of each kind, for each true pair.
_FINITE_PENALTY = 0.01  # Just enough for a finite fit when a direction never occurs.
_HELD_OUT_PENALTY = 1.0
_LEAST_SLOPE = 1e-3  # A network that learned nothing must not have its order reversed.


class ScoredSample(NamedTuple):
    logits: np.ndarray  # With a column for each direction, as in `targets`.
    targets: np.ndarray
    weights: np.ndarray  # How many pairs each row stands for.
    n_true: float  # It counts those that the network does not score, too.

    @classmethod
    def join(cls, parts: Sequence[ScoredSample]) -> ScoredSample:
        *columns, counts = zip(*parts, strict=True)
        logits, targets, weights = map(np.concatenate, columns)
        return cls(logits, targets, weights, sum(counts))

    def _corrected(self, correction: np.ndarray) -> np.ndarray:
        return self.logits * correction[:, 0] + correction[:, 1]

    def correction(self) -> np.ndarray:
        """The slopes and offsets that turn the logits into log-odds."""
        columns = zip(self.logits.T, self.targets.T, strict=True)
        return np.array([_fit_line(*one, self.weights, _FINITE_PENALTY) for one in columns])

    def rescaling(self, correction: np.ndarray) -> np.ndarray:
        """One more slope and offset, which undo overconfidence in both directions alike."""
        log_odds, weights = self._corrected(correction).ravel(), self.weights.repeat(2)
        return _fit_line(log_odds, self.targets.ravel(), weights, _HELD_OUT_PENALTY)

    def threshold(self, correction: np.ndarray) -> float:
        probabilities, weights = expit(self._corrected(correction)).ravel(), self.weights.repeat(2)
        return best_threshold(probabilities, self.targets.ravel(), self.n_true, weights)


def draw_sample(truths: Sequence[PairLabels], rng: np.random.Generator) -> list[Examples]:
    """Each protein's true pairs, and a sample of the rest."""
    both = np.ones(2, dtype=bool)
    rates, stream = sampling_rates(truths, both, _NEGATIVES), new_stream(rng.integers(2**63))
    return [draw_examples([truth], both, rates, stream) for truth in truths]


def score_sample(scores: Scores, examples: Examples) -> ScoredSample:
    covered = scores.covers(examples.pairs)
    pairs, targets, represented = (column[covered] for column in examples)
    logits = scores.logits(pairs).astype(float)
    return ScoredSample(logits, targets, represented, examples.targets.sum())


def rescaled(correction: np.ndarray, rescaling: np.ndarray) -> np.ndarray:
    slope, offset = rescaling
    return correction * slope + [0, offset]


def _fit_line(
    logits: np.ndarray, targets: np.ndarray, weights: np.ndarray, penalty: float
) -> np.ndarray:
    slope, offset = fit_logistic(binary_inputs(logits), targets > 0, penalty, weights)
    return np.array([max(slope, _LEAST_SLOPE), offset])
