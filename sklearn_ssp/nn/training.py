"""Minibatch training on whole proteins."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sklearn_ssp.nn.layers import Pass, Proteins, Weights
from sklearn_ssp.nn.mutation import mutate, substitution_table
from sklearn_ssp.nn.optimiser import Optimiser
from sklearn_ssp.runtime.parallel import thread_map
from sklearn_ssp.runtime.streams import new_stream

# A batch is cut into shards by size alone, so its sum does not depend on the number of threads.
_SHARD_RESIDUES = 1024
_MIN_STEPS_PER_EPOCH = 16
_WARM_UP = 0.03

# Runs a network over the given proteins. Returns the summed loss and its gradient at the output.
Objective = Callable[[Pass, Sequence[int], np.ndarray], tuple[float, np.ndarray]]


class Schedule(NamedTuple):
    n_epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    dropout: float
    mutation_rate: float


class Start(NamedTuple):
    """Where training begins."""

    weights: Weights
    rate_factors: Weights  # For those arrays whose columns learn at rates of their own.


def train(
    objective: Objective,
    proteins: Proteins,
    members: np.ndarray,
    schedule: Schedule,
    rng: np.random.Generator,
    n_jobs: int | None = None,
    advance: Callable[[float], object] = float,
    start: Start | None = None,
) -> tuple[Weights, np.ndarray]:
    """Fit a network to the proteins `members`. Returns it, and each epoch's loss per residue.

    It begins as `start`, or else at random. `advance` is told what share of an epoch each step was.
    """
    lengths = np.array([len(codes) for codes in proteins.codes])
    total = int(lengths[members].sum())
    n_steps = max(round(total / schedule.batch_size), _MIN_STEPS_PER_EPOCH)
    n_shards = max(1, round(total / n_steps / _SHARD_RESIDUES))
    table = substitution_table(proteins.codes[k] for k in members)
    rngs = rng.spawn(n_shards)
    streams = [new_stream(seed) for seed in rng.integers(2**63, size=n_shards)]

    def start_pass(weights: Weights, gradients: Weights, slot: int, shard: Sequence[int]) -> Pass:
        batch, rate = proteins.batch(shard), float(schedule.mutation_rate)
        if proteins.profiles:
            for k, codes in zip(shard, np.split(batch.codes, batch.bounds[1:-1]), strict=True):
                # The rate varies, so that the network also sees proteins nearly as they are.
                own_rate, places = rngs[slot].uniform(0, 2 * rate), np.arange(len(codes))
                mutate(codes, proteins.profiles[k], places, own_rate, streams[slot])
        else:
            mutate(batch.codes, table, batch.codes, rate, streams[slot])
        return Pass(weights, batch, gradients, rngs[slot], schedule.dropout)

    def run_shard(slot: int, shard: Sequence[int]) -> float:
        run = start_pass(optimiser.weights, gradients[slot], slot, shard)
        loss, gradient = objective(run, shard, streams[slot])
        run.backward(gradient)
        return loss

    if start is None:
        start, first = Start({}, {}), members[:1].tolist()
        objective(start_pass(start.weights, {}, 0, first), first, streams[0])
    optimiser = Optimiser(start.weights, schedule.weight_decay, schedule.learning_rate)
    optimiser.scale_rates(start.rate_factors)
    sums = np.zeros((n_shards, len(optimiser.flat)), dtype=np.float32)
    gradients = [optimiser.views(flat) for flat in sums]
    losses, seen = np.zeros(schedule.n_epochs), 0
    with thread_map(n_jobs if n_shards > 1 else 1) as map_tasks:
        for epoch in range(schedule.n_epochs):
            for batch, size in _batches(rng.permutation(members), lengths, n_steps):
                shards = _balance(batch, lengths, n_shards)
                sums.fill(0)
                losses[epoch] += sum(map_tasks(run_shard, range(len(shards)), shards))
                done = (seen + size / 2) / (total * schedule.n_epochs)
                rate = schedule.learning_rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
                optimiser.update(np.add.reduce(sums) * np.float32(n_steps / total), rate)
                seen += size
                advance(size / total)
    if not np.isfinite(optimiser.flat).all():
        raise ValueError("training diverged: lower learning_rate")
    return {name: array.copy() for name, array in optimiser.weights.items()}, losses / total


def _batches(
    order: np.ndarray, lengths: np.ndarray, n_steps: int
) -> Iterator[tuple[list[int], int]]:
    """Runs of proteins with about equal numbers of residues, and those numbers."""
    ends = np.concatenate([[0], lengths[order].cumsum()])
    cuts = np.unique(np.searchsorted(ends, np.linspace(0, ends[-1], n_steps + 1))).tolist()
    for start, stop in pairwise(cuts):
        yield order[start:stop].tolist(), int(ends[stop] - ends[start])


def _balance(batch: list[int], lengths: np.ndarray, n_shards: int) -> list[list[int]]:
    if n_shards == 1:
        return [batch]
    shards: list[list[int]] = [[] for _ in range(min(n_shards, len(batch)))]
    sizes = [0] * len(shards)
    for protein in sorted(batch, key=lambda k: -lengths[k]):
        lightest = sizes.index(min(sizes))
        shards[lightest].append(protein)
        sizes[lightest] += lengths[protein]
    return shards
