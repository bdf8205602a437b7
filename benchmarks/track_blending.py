"""From an output for each source of labels to the one track that a shipped model reports.

The sources measure slightly different things, so each has its own output in training. A track is
a linear blend of those, which folds into the output layer and so costs nothing in prediction.
"""

import numpy as np
from scipy.special import logit

from sklearn_ssp.nn.calibration import binary_inputs, fit_logistic
from sklearn_ssp.nn.local import STATES_TASK, LocalNetwork
from sklearn_ssp.nn.trunk import Trunk

TRACKS = ("disorder", "rsa", "phi", "psi", "membrane")
# The shares of the outputs. CheZOD's score falls with disorder.
BLENDS = {
    "disorder": {"disorder": 0.25, "nmr_disorder": 0.25, "unresolved": 0.25, "zscore": -0.5},
}
KINDS_OF_DISORDER = ("disorder", "nmr_disorder", "unresolved")


def network_of(local):
    return LocalNetwork(Trunk(**local.trunk_), local.hidden_size, local.tasks)


def keep_tracks(local, names):
    """Leave the network with the states and these tracks alone."""
    network = network_of(local)
    outputs = np.eye(network.n_outputs, dtype=np.float32)
    blend = [
        sum(share * outputs[:, network.columns[source]] for source, share in sources.items())
        for sources in (BLENDS.get(name, {name: 1}) for name in (STATES_TASK, *names))
    ]
    for weights in local.networks_:
        for name in filter(network.is_output, weights):
            weights[name] = weights[name] @ np.hstack(blend)
    local.tasks_ = {name: local.tasks_[name] for name in names}
    return local


def blend_tracks(local, X, y):
    """Leave the network with `TRACKS` alone, and calibrate its disorder on these unseen chains."""
    return calibrate_disorder(keep_tracks(local, TRACKS), X, y)


def calibrate_disorder(local, X, y):
    column = network_of(local).columns["disorder"]
    slope, offset = disorder_line(local.predict(X), y)
    for weights in local.networks_:
        weights["output.matrix"][:, column] *= slope
        weights["output.bias"][column] = slope * weights["output.bias"][column] + offset
    return local


def disorder_line(results, y):
    """The slope and offset that calibrate the log-odds, with each kind of label counting alike."""
    columns = []
    for kind in KINDS_OF_DISORDER:
        found, true = np.hstack(
            [
                [result.tracks["disorder"], label.tracks[kind]]
                for result, label in zip(results, y, strict=True)
                if kind in label.tracks
            ]
        )
        known = ~np.isnan(true + found)
        columns.append([found[known], true[known], np.full(known.sum(), 1 / known.sum())])
    found, true, weights = np.hstack(columns)
    return fit_logistic(binary_inputs(logit(found.clip(1e-6, 1 - 1e-6))), true > 0, 0.0, weights)
