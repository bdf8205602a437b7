"""The two-window network that scores every pair of residues."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from sklearn_ssp.nn.layers import Batch, Pass, Proteins
from sklearn_ssp.nn.losses import Loss, logistic_loss
from sklearn_ssp.nn.training import Objective
from sklearn_ssp.nn.trunk import Trunk
from sklearn_ssp.pairing import kernels
from sklearn_ssp.pairing.kernels import MIDDLE, N_BINS, N_PARTS, Head
from sklearn_ssp.pairing.network import (
    SIDE_OUTPUTS,
    Ensemble,
    PairTargets,
    Sampling,
    SideTargets,
    with_side_task,
)
from sklearn_ssp.pairing.rows import can_pair
from sklearn_ssp.pairing.sampling import Examples, draw_examples, sampling_rates
from sklearn_ssp.pairing.scorer import Scores
from sklearn_ssp.runtime.allocator import aligned_empty
from sklearn_ssp.runtime.parallel import thread_map


class DenseNetwork(NamedTuple):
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

    def is_inflated(self, sampling: Sampling) -> bool:
        return sampling.balanced

    def scores(self, ensemble: Ensemble, batch: Batch) -> tuple[Iterator[Scores], Sequence]:
        networks, shares, _, n_threads = ensemble
        with thread_map(n_threads) as map_tasks:
            outputs = map_tasks(lambda one: self.head(Pass(one, batch)), networks)
            heads, sides = zip(*outputs, strict=True)
        biases = np.sum([one["output.bias"] for one in networks] * shares, axis=0)
        head = merge(heads, shares)
        own_parts = np.split(head.parts, batch.bounds[1:-1])
        own_heads = (head._replace(parts=parts) for parts in own_parts)
        return (AllScores(own, biases, n_threads) for own in own_heads), sides

    def objective(
        self, inputs: Proteins, targets: PairTargets, directions: np.ndarray, sampling: Sampling
    ) -> Objective:
        """The loss on examples that are drawn afresh at each step."""
        rates = sampling_rates(targets.pairs, directions, sampling.n_negatives)

        def of_shard(run: Pass, shard: Sequence[int], stream: np.ndarray) -> Loss:
            examples = draw_examples([targets.pairs[k] for k in shard], directions, rates, stream)
            side = SideTargets.of(targets, shard, run.batch)
            counts = side.weights[examples.pairs[:, 0]]
            counts *= 1 if sampling.balanced else examples.represented
            return self.loss(run, examples, counts[:, None] * directions, side)

        return of_shard

    def loss(self, run: Pass, examples: Examples, weights: np.ndarray, side: SideTargets) -> Loss:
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
        return with_side_task(loss, gradient, side_logits, side, self.state_weight)


def merge(heads: Sequence[Head], shares: np.ndarray) -> Head:
    """One head that adds up several, each with its row of `shares` of the two directions."""
    outputs = [head.output * share[:, None] for head, share in zip(heads, shares, strict=True)]
    return Head(
        _side_by_side([head.parts for head in heads]),
        _side_by_side([head.separation for head in heads]),
        _side_by_side(outputs),
        heads[0].floor,
    )


def _side_by_side(arrays: Sequence[np.ndarray]) -> np.ndarray:
    *others, width = arrays[0].shape
    out = aligned_empty((*others, len(arrays) * width), arrays[0].dtype)
    return np.concatenate(arrays, axis=-1, out=out)


class AllScores(NamedTuple):
    """Scores that are worked out on demand, for any pair."""

    head: Head
    biases: np.ndarray
    n_threads: int

    @property
    def length(self) -> int:
        return len(self.head.parts)

    def covers(self, pairs: np.ndarray) -> np.ndarray:
        return can_pair(pairs)

    def logits(self, pairs: np.ndarray) -> np.ndarray:
        return kernels.score(self.head, pairs.astype(np.int32)) + self.biases

    def best(self, residues: np.ndarray, count: int, floors: np.ndarray) -> np.ndarray:
        floors = (floors - self.biases).astype(np.float32)
        search = partial(kernels.best_partners, self.head, residues, count, floors, self.n_threads)
        with thread_map(self.n_threads) as map_tasks:
            shares = list(map_tasks(search, range(self.n_threads)))
        scores, partners = map(np.dstack, zip(*shares, strict=True))
        # Of equal scores the first partner stays, as it does within each share.
        partners = np.take_along_axis(partners, np.lexsort([partners, -scores])[..., :count], -1)
        i, direction, slot = np.nonzero(partners >= 0)
        j = partners[i, direction, slot]
        shape = (self.length, self.length, 2)
        keys = np.sort(np.ravel_multi_index((np.minimum(i, j), np.maximum(i, j), direction), shape))
        return np.column_stack(np.unravel_index(keys[np.diff(keys, prepend=-1) > 0], shape))
