"""Fit the heads of an ESM-2 model, one network at a time, so that a stopped run can go on."""

from pathlib import Path

import joblib
import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from stored_features import StoredFeatures
from track_blending import blend_tracks
from training_chains import sample_weights

from sklearn_ssp.estimators.local import LocalSSClassifier
from sklearn_ssp.estimators.results import has_pairs
from sklearn_ssp.models.archive import read_archive, write_archive

SEED_STEP = 100


def single_networks(ensemble):
    return [
        clone(ensemble).set_params(
            n_estimators=1, random_state=ensemble.random_state + SEED_STEP * member
        )
        for member in range(ensemble.n_estimators)
    ]


def fit_network(network, embedder, labels, folder, path, n_threads):
    features = StoredFeatures(embedder, labels, folder)
    network.set_params(n_jobs=n_threads)
    if isinstance(network, LocalSSClassifier):
        network.fit(features.of_residues(labels), labels, sample_weights(labels))
    else:
        labels = list(filter(has_pairs, labels))
        network.fit(features.with_pairs(labels), labels)
    write_archive(network, path)
    print("fitted", path.name, flush=True)


def fitted_ensembles(ensembles, embedder, labels, folder):
    """Each network is kept in a file, whose name changes with its settings and its chains."""
    names = [label.name for label in labels]

    def path_of(network):
        key = joblib.hash(repr([embedder.extra_layers, network.get_params(), names]))
        return Path(folder, f"{embedder.model}-{type(network).__name__}-{key[:12]}.npz")

    groups = list(map(single_networks, ensembles))
    if missing := [one for group in groups for one in group if not path_of(one).exists()]:
        StoredFeatures(embedder, labels, folder)  # Once, and not in every process.
        n_processes = min(len(missing), joblib.cpu_count())
        n_threads = joblib.cpu_count() // n_processes
        joblib.Parallel(n_processes)(
            joblib.delayed(fit_network)(one, embedder, labels, folder, path_of(one), n_threads)
            for one in missing
        )
    for ensemble, group in zip(ensembles, groups, strict=True):
        first, *others = (read_archive(path_of(one)) for one in group)
        first.networks_ += [one.networks_[0] for one in others]
        yield first.set_params(**ensemble.get_params())


def fit_heads(recipe, members, held_out, folder):
    """The fitted last step, and the features and labels of the held-out chains with pairs."""
    embedder, template = recipe["embedder"], recipe["predictor"]
    ensembles = template.local, clone(template.sheet).set_params(validation_fraction=0.0)
    local, sheet = fitted_ensembles(ensembles, embedder, members, folder)
    sheet.shares_ = np.full((len(sheet.networks_), 2), 1 / len(sheet.networks_), dtype=np.float32)

    features = StoredFeatures(embedder, held_out, folder)
    local = blend_tracks(local, features.of_residues(held_out), held_out)
    y = held_out[list(map(has_pairs, held_out))]
    X = features.with_pairs(y)
    sheet.threshold_ = sheet.choose_threshold(X, y)
    # With frozen networks, two folds put every one of these chains to use.
    frozen = {"local": FrozenEstimator(local), "sheet": FrozenEstimator(sheet), "cv": 2}
    stack = clone(template).set_params(**frozen).fit(X, y)
    stack.local_, stack.sheet_ = local, sheet
    return stack.set_params(**template.get_params(deep=False)), X, y
