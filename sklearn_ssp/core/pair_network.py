"""The two-window network: its training loss, and its scores for one protein."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import expit

from sklearn_ssp.core import pair_kernels
from sklearn_ssp.core.energy import MIN_SEPARATION
from sklearn_ssp.core.kernels import cross_entropy
from sklearn_ssp.core.layers import Batch, Pass
from sklearn_ssp.core.pair_kernels import MAX_SEPARATION, MIDDLE, N_BINS, N_PARTS, Head
from sklearn_ssp.core.pair_sampling import Examples, PairLabels, draw_examples, sampling_rates
from sklearn_ssp.core.training import Objective
from sklearn_ssp.core.trunk import Trunk

SIDE_OUTPUTS = 8
_LARGEST_LOGIT = 30.0
_MAP_ROWS = 128


class PairNetwork(NamedTuple):
    trunk: Trunk
    hidden_size: int
    geometry: bool
    state_weight: float

    def head(self, run: Pass) -> tuple[Head, np.ndarray]:
        """Everything that scoring the batch's pairs takes, and the side task's state logits."""
        size = self.hidden_size or 2
        n_parts = N_PARTS if self.geometry else MIDDLE
        n_side = SIDE_OUTPUTS if self.state_weight else 0
        rows = self.trunk.project(run, n_parts * size + n_side, gain=0.3)
        parts = np.zeros((len(rows), N_PARTS, size), dtype=rows.dtype)
        parts[:, :n_parts] = rows[:, n_side:].reshape(len(rows), n_parts, size)
        pair_kernels.accumulate(parts, run.batch.bounds, False)
        shape = (N_BINS, 2, size)
        head = Head(
            parts,
            run.weight("separation", shape, 0.3) if self.geometry else np.zeros(shape, rows.dtype),
            run.weight("output.matrix", (2, size), 0.3 * size**-0.5),
            rows.dtype.type(0 if self.hidden_size else -np.inf),
        )
        return head, np.ascontiguousarray(rows[:, :n_side])

    def objective(
        self,
        truths: Sequence[PairLabels],
        states: Sequence[np.ndarray],
        directions: np.ndarray,
        n_negatives: int,
        balanced: bool,
    ) -> Objective:
        """The loss on examples that are drawn afresh at each step."""
        rates = sampling_rates(truths, directions, n_negatives)

        def of_shard(
            run: Pass, shard: Sequence[int], stream: np.ndarray
        ) -> tuple[float, np.ndarray]:
            examples = draw_examples([truths[k] for k in shard], directions, rates, stream)
            counts = np.ones_like(examples.represented) if balanced else examples.represented
            own_states = np.concatenate([states[k] for k in shard])
            return self.loss(run, examples, counts[:, None] * directions, own_states)

        return of_shard

    def loss(
        self, run: Pass, examples: Examples, weights: np.ndarray, allowed: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """Weighted cross-entropy of the examples, and of the states as a side task."""
        head, side_logits = self.head(run)
        start = 0
        if run.creating:
            # The bias starts at the odds of the first examples, which are far from even.
            positives = (weights * examples.targets).sum(axis=0)
            start = np.log((positives + 1) / (weights.sum(axis=0) + 1))
        bias = run.weight("output.bias", (2,), 0.0, start)
        logits = pair_kernels.score(head, examples.pairs) + bias
        loss, slopes = logistic_loss(logits, examples.targets, weights)
        if run.creating:
            return loss, logits

        gradients = run.gradients
        gradients["output.bias"] += slopes.sum(axis=0)
        to_separation = gradients["separation"] if self.geometry else head.separation.copy()
        to_parts = pair_kernels.score_back(
            head, examples.pairs, slopes, to_separation, gradients["output.matrix"]
        )
        pair_kernels.accumulate(to_parts, run.batch.bounds, True)
        gradient = to_parts[:, : N_PARTS if self.geometry else MIDDLE].reshape(len(to_parts), -1)
        return with_side_task(loss, gradient, side_logits, allowed, self.state_weight)


def logistic_loss(
    logits: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    logits = np.clip(logits, -_LARGEST_LOGIT, _LARGEST_LOGIT)
    odds = np.exp(logits)
    loss = np.vdot(weights, np.log1p(odds) - targets * logits)
    return float(loss), weights * (odds / (1 + odds) - targets)


def with_side_task(
    loss: float, gradient: np.ndarray, logits: np.ndarray, allowed: np.ndarray, weight: float
) -> tuple[float, np.ndarray]:
    """Add the states' loss to the pairs', and put its gradient in front of theirs."""
    if not weight:
        return loss, gradient
    side_loss, to_side = cross_entropy(logits, allowed)
    return loss + weight * side_loss, np.hstack([weight * to_side, gradient])


def merge(heads: Sequence[Head], shares: np.ndarray) -> Head:
    """One head that adds up several, each with its row of `shares` of the two directions."""
    return Head(
        np.concatenate([head.parts for head in heads], axis=-1),
        np.concatenate([head.separation for head in heads], axis=-1),
        np.hstack(
            [head.output * share[:, None] for head, share in zip(heads, shares, strict=True)]
        ),
        heads[0].floor,
    )


class Scores(Protocol):
    """The networks' own logits for one protein, with a column for each direction."""

    @property
    def length(self) -> int: ...

    def covers(self, pairs: np.ndarray) -> np.ndarray:
        """For each row (i, j), whether the networks score it."""

    def logits(self, pairs: np.ndarray) -> np.ndarray: ...

    def best(self, residues: np.ndarray, count: int, floors: np.ndarray) -> np.ndarray:
        """Sorted rows (i, j, direction) above its floor, among either residue's `count` best."""


class AllScores(NamedTuple):
    """Scores that are worked out on demand, for any pair."""

    head: Head
    biases: np.ndarray

    @property
    def length(self) -> int:
        return len(self.head.parts)

    def covers(self, pairs: np.ndarray) -> np.ndarray:
        return pair_kernels.can_pair(pairs)

    def logits(self, pairs: np.ndarray) -> np.ndarray:
        return pair_kernels.score(self.head, pairs.astype(np.int32)) + self.biases

    def best(self, residues: np.ndarray, count: int, floors: np.ndarray) -> np.ndarray:
        floors = (floors - self.biases).astype(np.float32)
        partners = pair_kernels.best_partners(self.head, residues, count, floors)
        i, direction, slot = np.nonzero(partners >= 0)
        j = partners[i, direction, slot]
        shape = (self.length, self.length, 2)
        keys = np.sort(np.ravel_multi_index((np.minimum(i, j), np.maximum(i, j), direction), shape))
        return np.column_stack(np.unravel_index(keys[np.diff(keys, prepend=-1) > 0], shape))


def all_scores(batch: Batch, head: Head, biases: np.ndarray) -> Iterator[AllScores]:
    """Each protein's share of a batch's head."""
    for parts in np.split(head.parts, batch.bounds[1:-1]):
        yield AllScores(head._replace(parts=parts), biases)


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
