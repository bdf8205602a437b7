"""Correcting a pair network's outputs, and choosing its cut, on a weighted sample of the pairs."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from sklearn_ssp.nn.calibration import best_threshold, binary_inputs, fit_logistic

UNCORRECTED = np.array([[1.0, 0.0]] * 2)  # Each direction's slope and offset.
_FINITE_PENALTY = 0.01  # Just enough for a finite fit when a direction never occurs.
_HELD_OUT_PENALTY = 1.0
_LEAST_SLOPE = 1e-3  # A network that learned nothing must not have its order reversed.


class ScoredSample(NamedTuple):
    logits: np.ndarray  # With a column for each direction, as in `targets`.
    targets: np.ndarray
    weights: np.ndarray  # How many pairs each row stands for.
    n_true: float  # It counts those that the network does not score, too.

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


def rescaled(correction: np.ndarray, rescaling: np.ndarray) -> np.ndarray:
    slope, offset = rescaling
    return correction * slope + [0, offset]


def _fit_line(
    logits: np.ndarray, targets: np.ndarray, weights: np.ndarray, penalty: float
) -> np.ndarray:
    slope, offset = fit_logistic(binary_inputs(logits), targets > 0, penalty, weights)
    return np.array([max(slope, _LEAST_SLOPE), offset])
