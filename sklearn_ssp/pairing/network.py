"""What the dense and the listed pair network have in common."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from sklearn_ssp.nn.layers import Batch, Proteins, Weights
from sklearn_ssp.nn.losses import Loss, cross_entropy
from sklearn_ssp.nn.training import Objective
from sklearn_ssp.pairing.sampling import PairLabels
from sklearn_ssp.pairing.scorer import Scores

SIDE_OUTPUTS = 8


class PairTargets(NamedTuple):
    """What a pair network learns from each protein."""

    pairs: Sequence[PairLabels]
    states: Sequence[np.ndarray]  # For the side task.
    weights: Sequence[float]


class Sampling(NamedTuple):
    n_negatives: int
    balanced: bool


class Ensemble(NamedTuple):
    networks: Sequence[Weights]
    shares: np.ndarray  # Each network's share in each direction.
    correction: np.ndarray
    n_threads: int = 1  # Those that one batch may use.


class PairNetwork(Protocol):
    def objective(
        self, inputs: Proteins, targets: PairTargets, directions: np.ndarray, sampling: Sampling
    ) -> Objective: ...

    def is_inflated(self, sampling: Sampling) -> bool:
        """Whether training with this sampling inflates the outputs."""

    def scores(self, ensemble: Ensemble, batch: Batch) -> tuple[Iterator[Scores], Sequence]:
        """Each protein's scores, and each network's logits of the side task."""


class SideTargets(NamedTuple):
    """A shard's states, with a weight for each residue."""

    states: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, targets: PairTargets, shard: Sequence[int], batch: Batch) -> SideTargets:
        weights = np.array([targets.weights[k] for k in shard], dtype=np.float32)
        states = np.concatenate([targets.states[k] for k in shard])
        return cls(states, weights.repeat(np.diff(batch.bounds)))


def with_side_task(
    loss: float, gradient: np.ndarray, logits: np.ndarray, side: SideTargets, weight: float
) -> Loss:
    """Add the states' loss to the pairs', and put its gradient in front of theirs."""
    if not weight:
        return loss, gradient
    side_loss, to_side = cross_entropy(logits, *side)
    return loss + weight * side_loss, np.hstack([weight * to_side, gradient])
