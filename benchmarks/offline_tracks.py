"""`default`'s last stage: a larger local network learns states and tracks from many sequences."""

from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
from model_labels import model_labels, unlabelled_sequences
from network_growth import grow
from sklearn.base import clone
from track_blending import TRACKS, calibrate_disorder, network_of
from training_chains import offline_chains, sample_weights, with_names

from sklearn_ssp import metrics
from sklearn_ssp.alphabet import encode_sequence
from sklearn_ssp.datasets.files import as_dataset
from sklearn_ssp.estimators.targets import true_tables
from sklearn_ssp.models.archive import read_archive, write_archive
from sklearn_ssp.nn.layers import Proteins
from sklearn_ssp.nn.local import STATES_TASK, tasks_objective
from sklearn_ssp.nn.tasks import Task
from sklearn_ssp.nn.training import Schedule, Start, train

N_UNLABELLED = 30_000
# The rate falls to zero in each round, and a stopped run goes on from the last whole one.
ROUNDS = [
    Schedule(n_epochs, 8192, rate, weight_decay=0.05, dropout=0.0, mutation_rate=0.03)
    for n_epochs, rate in ((1, 0.003), (5, 0.003))
]
# An angle's gradient is as long near its target as far from it, and would drown the states'.
TASK_WEIGHTS = {"rsa": 0.6, "phi": 0.1, "psi": 0.25, "disorder": 1.0, "membrane": 1.5}
# Under one protein in a hundred is a membrane barrel, so each is shown several times.
BARREL_RESIDUES, BARREL_REPEATS, NO_STRANDS = 40, 4, np.zeros((0, 2))


class Weighted(NamedTuple):
    """A task whose loss counts for more or less than that of the states."""

    task: Task
    weight: float

    @property
    def n_outputs(self):
        return self.task.n_outputs

    def loss(self, outputs, targets, weights):
        return self.task.loss(outputs, targets, np.float32(self.weight) * weights)


class MixedStates(Weighted):
    """A row holds probabilities, or has a 1 for each state that its label allows."""

    def loss(self, outputs, targets, weights):
        several = np.flatnonzero(targets.sum(axis=1) > 1.5)
        shares = self.task.estimate(outputs[several]) * targets[several]
        targets[several] = shares / shares.sum(axis=1, keepdims=True)
        return super().loss(outputs, targets, weights)


def larger_network(local, template, labels):
    """One of the template's shape, with all tracks, which predicts the states as `local` does."""
    if local.trunk_["width"] == template.width:
        return local
    # One short fit gives it the arrays and the scales of its tasks.
    some = [*labels[::20], *(one for one in labels if "B" in one.tracks.get("membrane", ""))]
    large = clone(template).set_params(tracks=list(TRACKS), n_epochs=1, learning_rate=1e-9)
    large.fit([label.sequence for label in some], some)
    return grow(local, large.set_params(**template.get_params()))


def label_tables(label, tasks):
    return {name: one.astype(np.float32) for name, one in true_tables(label, tasks).items()}


def train_round(local, sequences, tables, weights, schedule, seed):
    network = network_of(local)
    tasks = {name: Weighted(local.tasks[name], weight) for name, weight in TASK_WEIGHTS.items()}
    tasks[STATES_TASK] = MixedStates(local.tasks[STATES_TASK], 1.0)
    codes = list(map(encode_sequence, sequences))
    inputs = Proteins(codes, [np.empty((len(one), 0), "f4") for one in codes], local.scaling_)
    is_barrel = [
        np.nansum(one.get("membrane", NO_STRANDS)[:, 1]) > BARREL_RESIDUES for one in tables
    ]
    members = np.arange(len(codes)).repeat(np.where(is_barrel, BARREL_REPEATS, 1))
    objective = tasks_objective(network.forward, tasks, tables, weights)
    rng, start = np.random.default_rng(seed), Start(local.networks_[0], {})
    trained, _ = train(objective, inputs, members, schedule, rng, -1, start=start)
    local.networks_ = [trained]
    return local


def describe(local, held_out):
    results = local.predict([label.sequence for label in held_out])
    scores = [f"Q3 {metrics.q3_score(held_out, results):.2%}"]
    scores += [f"{name} {metrics.track_score(held_out, results, name):.3f}" for name in TRACKS]
    return ", ".join(scores)


def add_tracks(stack, recipe, data, folder):
    """Give the fitted annealer the recipe's local network. Its pair networks stay as they are."""
    members, held_out = offline_chains(data, stack.held_out_)
    members = [with_names(label, nmr_disorder="disorder") for label in members]
    local, unlabelled = (
        larger_network(stack.local_, recipe.local, members),
        unlabelled_sequences(data, N_UNLABELLED),
    )
    sequences = [label.sequence for label in members] + unlabelled
    tables = [label_tables(label, local.tasks) for label in members]
    tables += model_labels(unlabelled, folder)
    weights = [*sample_weights(members), *[1.0] * len(unlabelled)]
    for seed, schedule in enumerate(ROUNDS):
        key = joblib.hash([local.networks_, N_UNLABELLED, TASK_WEIGHTS, tuple(schedule)])
        if not (path := Path(folder, f"default-{key[:12]}.npz")).exists():
            write_archive(train_round(local, sequences, tables, weights, schedule, seed), path)
        local = read_archive(path)
        print(f"round {seed + 1}, held out:", describe(local, held_out), flush=True)
    return with_local(stack, local, recipe, held_out)


def with_local(stack, local, recipe, held_out):
    """The annealer with this local network, and all its probabilities calibrated anew."""
    calibrate_disorder(local, [label.sequence for label in held_out], held_out)
    X, y = as_dataset(label for label in held_out if label.states)
    stack.local_ = local.calibrate(X, y)
    return stack.set_params(**recipe.get_params(deep=False)).calibrate(X, y)
