"""What fitted pair networks say of one protein."""

from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import expit

from sklearn_ssp.pairing.rows import MAX_SEPARATION, MIN_SEPARATION

_MAP_ROWS = 128


class Scores(Protocol):
    """The networks' own logits for one protein, with a column for each direction."""

    @property
    def length(self) -> int: ...

    def covers(self, pairs: np.ndarray) -> np.ndarray:
        """For each row (i, j), whether the networks score it."""

    def logits(self, pairs: np.ndarray) -> np.ndarray: ...

    def best(self, residues: np.ndarray, count: int, floors: np.ndarray) -> np.ndarray:
        """Sorted rows (i, j, direction) above its floor, among either residue's `count` best."""


class PairScorer(NamedTuple):
    """The fitted networks, applied to one protein."""

    scores: Scores
    correction: np.ndarray  # Each direction's slope and offset from logits to true log-odds.
    state_probabilities: np.ndarray  # Of H, E and C, by the side task. No columns without it.

    @property
    def length(self) -> int:
        return self.scores.length

    def logits(self, rows: np.ndarray) -> np.ndarray:
        """The networks' own logits for rows (i, j, direction) of residues that can pair."""
        return self.scores.logits(rows[:, :2])[np.arange(len(rows)), rows[:, 2]].astype(np.float64)

    def correct(self, rows: np.ndarray, logits: np.ndarray) -> np.ndarray:
        """Log-odds from the rows' logits, corrected for the sampling of the training examples."""
        slope, offset = self.correction[rows[:, 2]].T
        return slope * logits + offset

    def log_odds(self, rows: np.ndarray) -> np.ndarray:
        return self.correct(rows, self.logits(rows))

    def candidates(
        self, count: int, least_log_odds: float, eligible: np.ndarray | None = None
    ) -> np.ndarray:
        """The sorted rows (i, j, direction) that are among the `count` best of either residue."""
        slope, offset = self.correction.T
        residues = np.arange(self.length) if eligible is None else np.flatnonzero(eligible)
        return self.scores.best(residues, count, (least_log_odds - offset) / slope)

    def maps(self, corrected: bool) -> np.ndarray:
        """Symmetric outputs of shape (2, length, length), zero where residues cannot pair."""
        maps = np.zeros((2, self.length, self.length), dtype=np.float32)
        slope, offset = self.correction.T if corrected else (1.0, 0.0)
        gaps = np.arange(MIN_SEPARATION, min(self.length, MAX_SEPARATION + 1))
        for top in range(0, self.length, _MAP_ROWS):
            i, gap = np.nonzero(np.arange(top, top + _MAP_ROWS)[:, None] + gaps < self.length)
            i, j = top + i, top + i + gaps[gap]
            outputs = expit(self.scores.logits(np.column_stack([i, j])) * slope + offset)
            maps[:, i, j] = maps[:, j, i] = outputs.T
        return maps
