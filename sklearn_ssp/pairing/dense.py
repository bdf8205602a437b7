"""The two-window network: its training loss, and its scores for one protein."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sklearn_ssp.nn.kernels import cross_entropy
from sklearn_ssp.nn.layers import Batch, Pass
from sklearn_ssp.nn.training import Objective
from sklearn_ssp.nn.trunk import Trunk
from sklearn_ssp.pairing import kernels
from sklearn_ssp.pairing.kernels import MIDDLE, N_BINS, N_PARTS, Head
from sklearn_ssp.pairing.rows import can_pair
from sklearn_ssp.pairing.sampling import Examples, PairLabels, draw_examples, sampling_rates

SIDE_OUTPUTS = 8
_LARGEST_LOGIT = 30.0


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
        kernels.accumulate(parts, run.batch.bounds, False)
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
        logits = kernels.score(head, examples.pairs) + bias
        loss, slopes = logistic_loss(logits, examples.targets, weights)
        if run.creating:
            return loss, logits

        gradients = run.gradients
        gradients["output.bias"] += slopes.sum(axis=0)
        to_separation = gradients["separation"] if self.geometry else head.separation.copy()
        to_parts = kernels.score_back(
            head, examples.pairs, slopes, to_separation, gradients["output.matrix"]
        )
        kernels.accumulate(to_parts, run.batch.bounds, True)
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


class AllScores(NamedTuple):
    """Scores that are worked out on demand, for any pair."""

    head: Head
    biases: np.ndarray

    @property
    def length(self) -> int:
        return len(self.head.parts)

    def covers(self, pairs: np.ndarray) -> np.ndarray:
        return can_pair(pairs)

    def logits(self, pairs: np.ndarray) -> np.ndarray:
        return kernels.score(self.head, pairs.astype(np.int32)) + self.biases

    def best(self, residues: np.ndarray, count: int, floors: np.ndarray) -> np.ndarray:
        floors = (floors - self.biases).astype(np.float32)
        partners = kernels.best_partners(self.head, residues, count, floors)
        i, direction, slot = np.nonzero(partners >= 0)
        j = partners[i, direction, slot]
        shape = (self.length, self.length, 2)
        keys = np.sort(np.ravel_multi_index((np.minimum(i, j), np.maximum(i, j), direction), shape))
        return np.column_stack(np.unravel_index(keys[np.diff(keys, prepend=-1) > 0], shape))


def all_scores(batch: Batch, head: Head, biases: np.ndarray) -> Iterator[AllScores]:
    """Each protein's share of a batch's head."""
    for parts in np.split(head.parts, batch.bounds[1:-1]):
        yield AllScores(head._replace(parts=parts), biases)
