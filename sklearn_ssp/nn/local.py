"""The one-window network: a trunk, and outputs for each of its tasks."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from sklearn_ssp.nn.kernels import softmax
from sklearn_ssp.nn.layers import Pass, Weights
from sklearn_ssp.nn.losses import Loss, cross_entropy
from sklearn_ssp.nn.tasks import Task
from sklearn_ssp.nn.training import Objective
from sklearn_ssp.nn.trunk import Trunk

STATES_TASK = ""  # No track can have this name.
Tables = Mapping[str, np.ndarray]  # One protein's targets or estimates, by the task's name.
_SECOND_WINDOW, _SECOND_HIDDEN = 15, 16


@dataclass(frozen=True)
class LocalNetwork:
    trunk: Trunk
    hidden_size: int
    tasks: dict[str, Task]

    @cached_property
    def n_outputs(self) -> int:
        return sum(task.n_outputs for task in self.tasks.values())

    @cached_property
    def columns(self) -> dict[str, slice]:
        """Each task's outputs."""
        ends = accumulate((task.n_outputs for task in self.tasks.values()), initial=0)
        return {name: slice(*own) for name, own in zip(self.tasks, pairwise(ends), strict=True)}

    def is_output(self, weight_name: str) -> bool:
        """Whether that array has a column for each output."""
        return weight_name.startswith("output." if self.hidden_size else "hidden.")

    def forward(self, run: Pass) -> dict[str, np.ndarray]:
        outputs = self.trunk.project(run, self.hidden_size or self.n_outputs)
        if self.hidden_size:
            outputs = run.dense("output", run.rectify(outputs), self.n_outputs)
        return {name: np.ascontiguousarray(outputs[:, own]) for name, own in self.columns.items()}

    def objective(self, targets: Sequence[Tables], weights: Sequence[float]) -> Objective:
        return tasks_objective(self.forward, self.tasks, targets, weights)

    def extend(self, weights: Weights, earlier: LocalNetwork) -> tuple[Weights, Weights]:
        """Fit a network's weights to more tasks. Returns them, and masks of the new outputs."""
        extended, is_new, size = dict(weights), {}, self.n_outputs
        for name in filter(self.is_output, weights):
            extended[name] = np.zeros((*weights[name].shape[:-1], size), dtype=np.float32)
            is_new[name] = np.ones(size, dtype=bool)
            for task, own in earlier.columns.items():
                extended[name][..., self.columns[task]] = weights[name][..., own]
                is_new[name][self.columns[task]] = False
        return extended, is_new

    def scaled(self, weights: Weights, task: str, factor: np.floating) -> Weights:
        """The weights that multiply a task's outputs by a factor."""
        changed = {name: weights[name].copy() for name in filter(self.is_output, weights)}
        for array in changed.values():
            array[..., self.columns[task]] *= factor
        return weights | changed


def tasks_objective(
    forward: Callable[[Pass], Tables],
    tasks: Mapping[str, Task],
    targets: Sequence[Tables],
    weights: Sequence[float],
) -> Objective:
    """The sum of the tasks' losses. A protein teaches only what it has targets for."""
    of_proteins = np.fromiter(weights, dtype=np.float32)

    def of_shard(run: Pass, shard: Sequence[int], _: np.ndarray) -> Loss:
        own, lengths = [targets[k] for k in shard], run.batch.bounds[1:] - run.batch.bounds[:-1]
        of_rows = of_proteins.take(shard).repeat(lengths)
        total, gradients = 0.0, []
        for name, outputs in forward(run).items():
            tables = [one.get(name) for one in own]
            loss, gradient = _task_loss(tasks[name], outputs, tables, lengths, of_rows)
            total += loss
            gradients.append(gradient)
        return total, np.hstack(gradients) if len(tasks) > 1 else gradients[0]

    return of_shard


def _task_loss(
    task: Task, outputs: np.ndarray, tables: list, lengths: np.ndarray, weights: np.ndarray
) -> Loss:
    targets = np.concatenate(
        [
            np.full((length, task.n_outputs), np.nan, "f4") if table is None else table
            for table, length in zip(tables, lengths.tolist(), strict=True)
        ]
    )
    if targets.dtype == bool:  # The allowed states.
        return cross_entropy(outputs, targets, weights)
    return task.loss(outputs, np.nan_to_num(targets), weights * ~np.isnan(targets[:, 0]))


def centred(logits: np.ndarray) -> np.ndarray:
    return logits - logits.mean(axis=1, keepdims=True)


def second_stage(run: Pass) -> np.ndarray:
    """A correction to the first stage's logits of states, from a window over its probabilities."""
    logits = run.batch.features
    seen = run.windows(softmax(logits) - np.float32(1 / logits.shape[1]), _SECOND_WINDOW)
    hidden = run.rectify(run.dense("hidden", seen, _SECOND_HIDDEN))
    return logits + run.dense("output", hidden, logits.shape[1], gain=0.1)
