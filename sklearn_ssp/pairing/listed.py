"""The two-window network for proteins that come with a list of pairs and their features.

Each listed pair gets a row: its features, plus a term from each window and from the point halfway
between them. Residual blocks then let a row see the listed pairs around it.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sklearn_ssp.nn import kernels
from sklearn_ssp.nn.layers import Batch, Pass, Proteins
from sklearn_ssp.nn.losses import Loss, logistic_loss
from sklearn_ssp.nn.training import Objective
from sklearn_ssp.nn.trunk import Trunk
from sklearn_ssp.pairing.kernels import N_BINS, SEPARATION_BIN
from sklearn_ssp.pairing.network import (
    SIDE_OUTPUTS,
    Ensemble,
    PairTargets,
    Sampling,
    SideTargets,
    with_side_task,
)
from sklearn_ssp.pairing.rows import NONE, find_rows
from sklearn_ssp.pairing.sampling import PairLabels
from sklearn_ssp.pairing.scorer import PairScorer, Scores
from sklearn_ssp.runtime.lazy import mapped

# Blocks take turns: along both kinds of ladder, across to other registers, among the pairs that
# compete for a residue (None), and further along the ladders.
_WINDOWS = (
    ((0, 0), (-1, 1), (1, -1), (-1, -1), (1, 1)),
    ((0, 0), (0, -1), (0, 1), (-1, 0), (1, 0)),
    None,
    ((0, 0), (-2, 2), (2, -2), (-2, -2), (2, 2)),
)
_FIRST_BIAS = -4.0
_UNLISTED_LOG_ODDS = -9.0  # About those of a true pair among the ones that ESMEmbedder leaves out.


class ListedNetwork(NamedTuple):
    trunk: Trunk
    hidden_size: int
    geometry: bool
    state_weight: float
    n_pair_blocks: int

    def forward(self, run: Pass) -> tuple[np.ndarray, np.ndarray, Pass]:
        """Both directions' logits, the side task's logits, and the pass over the pairs' rows."""
        size, n_side = self.hidden_size or 2, SIDE_OUTPUTS if self.state_weight else 0
        pairs, features, _ = run.batch.listed
        i, j = pairs.T
        places = np.column_stack([i, j, (i + j) // 2][: 3 if self.geometry else 2])
        n_parts = places.shape[1]
        places = places * n_parts + np.arange(n_parts)
        rows = self.trunk.project(run, n_parts * size + n_side, gain=0.3)
        if self.geometry:
            bins = np.eye(N_BINS, dtype=features.dtype)[SEPARATION_BIN[j - i]]
            features = np.hstack([features, bins])

        over_pairs = run.over_pairs()
        parts = over_pairs.gather(rows[:, n_side:].reshape(-1, size), places)
        x = over_pairs.merge("pairs", parts, features, size)
        neighbours = [
            offsets and find_rows(pairs, pairs[:, None] + offsets)
            for offsets in _WINDOWS[: self.n_pair_blocks]
        ]
        for block in range(self.n_pair_blocks):
            seen = neighbours[block % len(_WINDOWS)]
            x = over_pairs.residual(x, partial(self._block, over_pairs, block, pairs, seen))
        if self.hidden_size:
            x = over_pairs.rectify(x)
        logits = over_pairs.dense("output", x, 2, gain=0.3) + x.dtype.type(_FIRST_BIAS)
        return logits, np.ascontiguousarray(rows[:, :n_side]), over_pairs

    def _block(
        self, run: Pass, block: int, pairs: np.ndarray, seen: np.ndarray | None, x: np.ndarray
    ) -> np.ndarray:
        name, size, x = f"block{block}.pairs", x.shape[1], run.normalise(x)
        if seen is not None:
            x = run.gather(x, seen)
        x = run.gate(run.dense(f"{name}.in", x, size + size % 2))
        if seen is None:
            x = run.rivals(x, pairs)
        return run.dense(f"{name}.out", x, size, gain=0.5)

    def is_inflated(self, sampling: Sampling) -> bool:
        return False  # Every listed pair is an example.

    def scores(self, ensemble: Ensemble, batch: Batch) -> tuple[Iterator[Scores], Sequence]:
        networks, shares, correction, _ = ensemble
        outputs, sides, _ = zip(*(self.forward(Pass(one, batch)) for one in networks), strict=True)
        logits = np.sum(outputs * shares[:, None], axis=0)
        unlisted = _uncorrected(_UNLISTED_LOG_ODDS, correction)
        pairs, _, bounds = batch.listed
        scores = (
            ListedScores(stop - start, pairs[first:last] - start, logits[first:last], unlisted)
            for (start, stop), (first, last) in zip(
                pairwise(batch.bounds.tolist()), pairwise(bounds), strict=True
            )
        )
        return scores, sides

    def objective(
        self, inputs: Proteins, targets: PairTargets, directions: np.ndarray, sampling: Sampling
    ) -> Objective:
        """The loss on every listed pair whose truth is known."""

        def examples_of(pairs: np.ndarray, truth: PairLabels, weight: float) -> tuple:
            or_unpaired = np.vstack([truth.targets, np.zeros((1, 2), dtype=np.float32)])
            known = (truth.in_sheet[pairs] >= 0).all(axis=1)
            weights = np.outer(weight * known, directions).astype(np.float32)
            return or_unpaired[find_rows(truth.pairs, pairs)], weights

        examples = mapped(examples_of, inputs.pairs, targets.pairs, targets.weights)

        def of_shard(run: Pass, shard: Sequence[int], _: np.ndarray) -> Loss:
            values, weights = map(np.concatenate, zip(*(examples[k] for k in shard), strict=True))
            return self.loss(run, values, weights, SideTargets.of(targets, shard, run.batch))

        return of_shard

    def loss(self, run: Pass, targets: np.ndarray, weights: np.ndarray, side: SideTargets) -> Loss:
        """Weighted cross-entropy of the listed pairs, and of the states as a side task."""
        logits, side_logits, over_pairs = self.forward(run)
        loss, slopes = logistic_loss(logits, targets, weights)
        if run.creating:
            return loss, logits
        gradient = over_pairs.backward(slopes).reshape(len(side_logits), -1)
        return with_side_task(loss, gradient, side_logits, side, self.state_weight)


def _uncorrected(log_odds: np.ndarray | float, correction: np.ndarray) -> np.ndarray:
    """The logits that have these log-odds once they are corrected."""
    return (log_odds - correction[:, 1]) / correction[:, 0]


def listed_scorer(
    pairs: np.ndarray, log_odds: np.ndarray, correction: np.ndarray, states: np.ndarray
) -> PairScorer:
    """A scorer that gives sorted rows (i, j) these log-odds, and all others next to none."""
    logits, unlisted = (_uncorrected(one, correction) for one in (log_odds, _UNLISTED_LOG_ODDS))
    return PairScorer(ListedScores(len(states), pairs, logits, unlisted), correction, states)


class ListedScores(NamedTuple):
    """The logits of one protein's listed pairs."""

    length: int
    pairs: np.ndarray
    values: np.ndarray
    unlisted: np.ndarray  # For each direction, the logit of every other pair.

    def covers(self, pairs: np.ndarray) -> np.ndarray:
        return find_rows(self.pairs, pairs) != NONE

    def logits(self, pairs: np.ndarray) -> np.ndarray:
        return np.vstack([self.values, self.unlisted])[find_rows(self.pairs, pairs)]

    def best(self, residues: np.ndarray, count: int, floors: np.ndarray) -> np.ndarray:
        eligible = np.isin(self.pairs, residues).all(axis=1, keepdims=True)
        place, direction = np.nonzero(eligible & (self.values > floors))
        pairs, order = self.pairs[place], np.argsort(-self.values[place, direction], kind="stable")
        i, j = (2 * ends + direction for ends in pairs.T)  # Each direction has its own count.
        kept = kernels.among_best(i, j, order, 2 * self.length, count)
        return np.column_stack([pairs, direction])[kept]
