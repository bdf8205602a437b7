"""What the local and the two-window estimators share: inputs, trunk and training."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_scalar

from sklearn_ssp.alphabet import encode_sequence
from sklearn_ssp.estimators.base import (
    COUNT,
    FLAG,
    FRACTION,
    NUMBER,
    POSITIVE_COUNT,
    POSITIVE_NUMBER,
    ProteinEstimator,
)
from sklearn_ssp.estimators.targets import Lesson
from sklearn_ssp.features import Features
from sklearn_ssp.nn.layers import Proteins, Weights
from sklearn_ssp.nn.training import Objective, Schedule, train
from sklearn_ssp.nn.trunk import Trunk
from sklearn_ssp.progress import fraction_bar
from sklearn_ssp.runtime.parallel import count_threads, parallel_map

_PAPER_ENCODING, _FEATURE_ENCODING = 3, 32
# With fewer activations in a step, threads lose more to the interpreter lock than they gain.
_WORTH_THREADS = 50_000
_SCALING_PROTEINS = 1000


class NetworkEstimator(ProteinEstimator):
    window: int
    encoding_size: Any
    n_blocks: int
    width: int
    context: bool
    hidden_size: int
    n_epochs: int
    batch_size: int
    networks_: list[Weights]

    _rules: ClassVar[dict[str, Any]] = {
        "window": POSITIVE_COUNT,
        "hidden_size": COUNT,
        "n_blocks": COUNT,
        "width": POSITIVE_COUNT | {"min_val": 2},
        "context": FLAG,
        "n_epochs": POSITIVE_COUNT,
        "batch_size": POSITIVE_COUNT,
        "learning_rate": POSITIVE_NUMBER,
        "weight_decay": NUMBER,
        "dropout": FRACTION,
        "mutation_rate": FRACTION,
    }

    @property
    def _is_listed(self) -> bool:
        """Whether it reads listed pairs. A wide encoding would only learn those by heart."""
        return False

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.width % 2:
            raise ValueError(f"width must be even, not {self.width}")
        if self.encoding_size != "auto":
            check_scalar(self.encoding_size, "encoding_size", **POSITIVE_COUNT)

    def _fit_inputs(self, proteins: Sequence[Features]) -> Proteins:
        """Fix the trunk and the scaling of the features. Returns the networks' inputs."""
        self.n_residue_features_ = width = proteins[0].per_residue.shape[1]
        self.scaling_ = fit_scaling([protein.per_residue for protein in proteins])
        size = self.encoding_size
        if size == "auto":
            size = _FEATURE_ENCODING if width and not self._is_listed else _PAPER_ENCODING
        self.trunk_ = Trunk(size, self.window, self.n_blocks, self.width, self.context)._asdict()
        return self._inputs(proteins)

    def _inputs(self, proteins: Sequence[Features]) -> Proteins:
        return Proteins(
            [encode_sequence(protein.sequence) for protein in proteins],
            [protein.per_residue for protein in proteins],
            self.scaling_,
        )

    def _inputs_to_study(self, proteins: Sequence[Features], lessons: Sequence[Lesson]) -> Proteins:
        profiles = [lesson.profile for lesson in lessons if lesson.profile is not None]
        return self._inputs(proteins)._replace(profiles=profiles)

    def _schedule(self) -> Schedule:
        return Schedule(*(getattr(self, name) for name in Schedule._fields))

    def _train(
        self,
        tasks: Sequence[tuple[Objective, np.ndarray]],
        inputs: Proteins,
        rng: np.random.Generator,
        further: Schedule | None = None,
    ) -> list[Weights]:
        """Train a network for each objective and its proteins, side by side.

        With a schedule `further`, the fitted networks go on from where they are.
        """
        schedule = further or self._schedule()
        starts = self.networks_ if further else [None] * len(tasks)
        units = self.hidden_size + self.n_blocks * self.width + self.n_residue_features_
        n_jobs = 1 if schedule.batch_size * units < _WORTH_THREADS else count_threads(self.n_jobs)
        threads_each = max(1, n_jobs // len(tasks))
        n_epochs = len(tasks) * schedule.n_epochs
        with fraction_bar(self.verbose, type(self).__name__, n_epochs) as bar:

            def run(job: tuple) -> tuple[Weights, np.ndarray]:
                (objective, members), own_rng, start = job
                return train(
                    objective, inputs, members, schedule, own_rng, threads_each, bar.update, start
                )

            jobs = zip(tasks, rng.spawn(len(tasks)), starts, strict=True)
            networks, losses = zip(*parallel_map(run, jobs, n_jobs, shared=True), strict=True)
        self.loss_curve_ = np.mean(losses, axis=0)
        return list(networks)


def fit_scaling(tables: Sequence[np.ndarray]) -> np.ndarray:
    """The columns' means and spreads, from a thousand or so of the tables."""
    tables = [table for table in tables if table.size]
    if not tables:
        return np.zeros((2, 0), dtype=np.float32)
    scaler = StandardScaler()
    for table in tables[:: max(1, len(tables) // _SCALING_PROTEINS)]:
        scaler.partial_fit(table.astype(np.float64))
    return np.array([scaler.mean_, scaler.scale_], dtype=np.float32)
