"""What the local and the two-window estimators share: inputs, trunk and training."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any, ClassVar, NamedTuple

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
    Predictor,
)
from sklearn_ssp.estimators.targets import Targets
from sklearn_ssp.estimators.warm_start import WarmStartEstimator
from sklearn_ssp.features import Features
from sklearn_ssp.nn.layers import Proteins, Weights
from sklearn_ssp.nn.training import Objective, Schedule, Start, train
from sklearn_ssp.nn.trunk import Trunk
from sklearn_ssp.progress import fraction_bar
from sklearn_ssp.runtime.lazy import mapped
from sklearn_ssp.runtime.parallel import count_threads, parallel_map

_PAPER_ENCODING, _FEATURE_ENCODING = 3, 32
# With fewer activations in a step, threads lose more to the interpreter lock than they gain.
_WORTH_THREADS = 50_000
_SCALING_PROTEINS = 1000


class Job(NamedTuple):
    """The training of one network."""

    objective: Objective
    members: np.ndarray
    start: Start | None = None


class NetworkEstimator(WarmStartEstimator, Predictor):
    window: int
    encoding_size: Any
    n_blocks: int
    width: int
    context: bool
    hidden_size: int
    n_estimators: int
    n_epochs: int
    batch_size: int
    learning_rate: float
    warm_start_rate: float
    networks_: list[Weights]
    head_: dict[str, Any]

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
        "warm_start": FLAG,
        "warm_start_rate": POSITIVE_NUMBER,
    }

    def check_parameters(self) -> None:
        super().check_parameters()
        if self.width % 2:
            raise ValueError(f"width must be even, not {self.width}")
        if self.encoding_size != "auto":
            check_scalar(self.encoding_size, "encoding_size", **POSITIVE_COUNT)

    def _trunk(self, auto_size: int) -> dict[str, Any]:
        size = auto_size if self.encoding_size == "auto" else self.encoding_size
        return Trunk(size, self.window, self.n_blocks, self.width, self.context)._asdict()

    def _fit_trunk(self, proteins: Sequence[Features], is_wide: bool) -> None:
        """Fix the trunk and the scaling of the features. `is_wide` lets them widen the encoding."""
        self.n_residue_features_ = width = proteins[0].per_residue.shape[1]
        self.scaling_ = fit_scaling([protein.per_residue for protein in proteins])
        self.trunk_ = self._trunk(_FEATURE_ENCODING if width and is_wide else _PAPER_ENCODING)

    def _check_shape(self, head: dict[str, Any], n_members: int) -> None:
        """Weights can go on only in a network of their own shape."""
        fitted = self.trunk_ | self.head_ | {"n_estimators": n_members}
        wanted = self._trunk(self.trunk_["encoding_size"]) | {"n_estimators": self.n_estimators}
        for name, value in (wanted | head).items():
            if fitted.get(name, value) != value:
                raise ValueError(f"a warm start keeps {name} at {fitted[name]}, not {value}")

    def _inputs(self, proteins: Sequence[Features]) -> Proteins:
        codes = mapped(lambda protein: encode_sequence(protein.sequence), proteins)
        return Proteins(codes, mapped(attrgetter("per_residue"), proteins), self.scaling_)

    def _training_inputs(
        self, proteins: Sequence[Features], targets: Sequence[Targets]
    ) -> Proteins:
        profiles = () if targets[0].profile is None else mapped(attrgetter("profile"), targets)
        return self._inputs(proteins)._replace(profiles=profiles)

    def _schedule(self, **changes: Any) -> Schedule:
        return Schedule(*(getattr(self, name) for name in Schedule._fields))._replace(**changes)

    def _warm_settings(self) -> dict[str, float]:
        # Decay would shrink what the new labels give no reason to change.
        return {"learning_rate": self.learning_rate * self.warm_start_rate, "weight_decay": 0.0}

    def _train(
        self, jobs: Sequence[Job], inputs: Proteins, schedule: Schedule, rng: np.random.Generator
    ) -> list[Weights]:
        """Train a network for each job, side by side."""
        units = self.hidden_size + self.n_blocks * self.width + self.n_residue_features_
        n_jobs = 1 if schedule.batch_size * units < _WORTH_THREADS else count_threads(self.n_jobs)
        threads_each = max(1, n_jobs // len(jobs))
        with fraction_bar(self.verbose, type(self).__name__, len(jobs) * schedule.n_epochs) as bar:

            def run(seeded: tuple[Job, np.random.Generator]) -> tuple[Weights, np.ndarray]:
                (objective, members, start), own_rng = seeded
                return train(
                    objective, inputs, members, schedule, own_rng, threads_each, bar.update, start
                )

            seeded = zip(jobs, rng.spawn(len(jobs)), strict=True)
            networks, losses = zip(*parallel_map(run, seeded, n_jobs, shared=True), strict=True)
        self.loss_curve_ = np.mean(losses, axis=0)
        return list(networks)


def fit_scaling(tables: Sequence[np.ndarray]) -> np.ndarray:
    """The columns' means and deviations, from a thousand or so of the tables."""
    tables = [table for table in tables if table.size]
    if not tables:
        return np.zeros((2, 0), dtype=np.float32)
    scaler = StandardScaler()
    for table in tables[:: max(1, len(tables) // _SCALING_PROTEINS)]:
        scaler.partial_fit(table.astype(np.float64))
    return np.array([scaler.mean_, scaler.scale_], dtype=np.float32)
