import os
import subprocess
import sys

import joblib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

from sklearn_ssp import ELMPSOClassifier
from sklearn_ssp.elm import machine as elm
from sklearn_ssp.elm.swarm import minimise


def small(**params):
    settings = {"n_hidden": (5, 30), "n_estimators": 3, "n_particles": 4, "n_steps": 2}
    return ELMPSOClassifier(**settings | {"random_state": 0} | params)


def blocks_table(seed, signal, size=600):
    """Nine features in blocks for H, E and C. A row's own block is higher by `signal`."""
    rng = np.random.default_rng(seed)
    codes = rng.integers(3, size=size)
    X = rng.random((size, 9)) + signal * np.eye(3)[codes].repeat(3, axis=1)
    return X, np.array(list("HEC"))[codes]


@parametrize_with_checks([small(), small(n_steps=0, n_estimators=1, max_samples=None)])
def test_every_check_of_scikit_learn(estimator, check):
    check(estimator)


def test_it_tunes_on_digits():
    grid = {"n_hidden": [3, (50, 150)]}
    search = GridSearchCV(small(), grid, cv=3, n_jobs=2).fit(*load_digits(return_X_y=True))
    assert search.best_params_ == {"n_hidden": (50, 150)}
    assert search.best_score_ > 0.9


@given(st.integers(0, 2**32 - 1), st.integers(1, 8))
def test_a_machine_is_least_squares_on_a_sigmoid_layer(seed, n_hidden):
    rng = np.random.default_rng(seed)
    inputs = np.column_stack([rng.normal(size=(1500, 12)), np.ones(1500)])
    weights, targets = rng.normal(size=(13, n_hidden)), rng.choice([-1.0, 1.0], (1500, 3))
    hidden = np.column_stack([expit(inputs @ weights), np.ones(1500)])
    machine = elm.solve(inputs.astype(np.float32), targets, weights, ridge=0)
    expected = hidden @ np.linalg.pinv(hidden) @ targets
    np.testing.assert_allclose(elm.outputs(inputs, machine), expected, atol=1e-4)


@pytest.mark.parametrize("n_rows", [4, 5000])
def test_a_singular_hidden_layer_gives_a_sound_fit(n_rows):
    y = np.arange(n_rows) % 2
    X = np.column_stack([y, y, np.ones(n_rows)]) * 1e9
    model = small(n_hidden=300, alpha=0).fit(X, y)
    assert model.score(X, y) == 1
    assert np.abs(model.decision_function(X)).max() < 2.1


@pytest.mark.parametrize(
    ("X", "y", "params", "cause"),
    [
        ([[np.nan], [1]], [0, 1], {}, "NaN"),
        ([[0], [1]], [1, 1], {}, "one class"),
        ([[0], [1]], [0, 1], {"n_hidden": (9, 3)}, "n_hidden"),
        (np.eye(3), ["helix", "strand", "coil"], {"class_scaling": (5, 3, 8)}, "need a dict"),
        (np.eye(3, 4), list("HEC"), {"class_scaling": (5, 3, 8)}, "equal blocks"),
    ],
)
def test_bad_input_is_refused_by_name(X, y, params, cause):
    with pytest.raises(ValueError, match=cause):
        small(**params).fit(X, y)


def test_the_swarm_finds_a_minimum_inside_its_bounds():
    rng, target = np.random.default_rng(0), np.array([0.3, -0.6, 2])
    start = rng.uniform(-1, 1, (20, 3)).astype(np.float32)
    best, history = minimise(lambda x: np.square(x - target).sum(), start, 80, rng)
    np.testing.assert_allclose(best, [0.3, -0.6, 1], atol=0.01)
    assert (np.diff(history) <= 0).all()


def test_the_swarm_tunes_the_weights_and_the_size():
    X = np.random.default_rng(0).normal(size=(2000, 8))
    y = np.abs(X[:, 0]) > 0.7
    tuned = small(n_hidden=(2, 6), n_particles=15, n_steps=40, weight_scale=10).fit(
        X[:1000], y[:1000]
    )
    random = small(n_hidden=6, n_steps=0, weight_scale=10).fit(X[:1000], y[:1000])
    assert tuned.score(X[1000:], y[1000:]) > random.score(X[1000:], y[1000:]) + 0.15
    assert tuned.cost_history_.shape == (3, 41)
    assert (tuned.cost_history_[:, -1] < tuned.cost_history_[:, 0]).all()
    assert len(set(small(n_estimators=6).fit(X, y).n_hidden_)) > 1


@pytest.mark.parametrize("class_scaling", [None, (5, 3, 8)])
def test_the_prediction_is_the_vote_with_ties_settled_by_outputs(class_scaling):
    X, y = blocks_table(0, signal=0.15)
    model = small(n_estimators=4, max_samples=60, class_scaling=class_scaling).fit(X, y)
    outputs = np.array(
        [
            elm.outputs(model._inputs(X * factors, float), elm.Machine(**machine))
            for factors in model.class_factors_
            for machine in model.machines_
        ]
    )
    assert len(outputs) == (12 if class_scaling else 4)
    votes = np.eye(3)[outputs.argmax(axis=2)].sum(axis=0)
    expected = (1000 * votes + outputs.sum(axis=0)).argmax(axis=1)
    assert (model.predict(X) == model.classes_[expected]).all()
    assert (model.predict_proba(X).argmax(axis=1) == expected).all()


def test_blocks_are_in_the_order_hec_and_classes_are_sorted():
    X, y = blocks_table(0, signal=1)
    model = small(class_scaling=(5, 3, 8)).fit(X, y)
    assert model.classes_.tolist() == ["C", "E", "H"]
    assert model.class_factors_[:, ::3].tolist() == [[1, 1, 8], [1, 3, 1], [5, 1, 1]]
    in_sorted_order = small(class_scaling={"C": 8, "E": 3, "H": 5}).fit(X, y)
    np.testing.assert_array_equal(in_sorted_order.class_factors_, model.class_factors_)
    named = small(class_scaling={"h": 5, "e": 3, "c": 8}).fit(X, np.strings.lower(y))
    np.testing.assert_array_equal(named.decision_function(X), model.decision_function(X))


def test_class_scaling_cannot_see_the_labels_of_noise():
    model = small(class_scaling=(5, 3, 8)).fit(*blocks_table(0, signal=0))
    assert model.score(*blocks_table(1, signal=0)) < 0.4


def test_a_group_stays_on_one_side_of_the_swarms_split():
    rng = np.random.default_rng(0)
    groups = np.arange(30).repeat(10)
    X, y = rng.normal(size=(30, 5))[groups], rng.integers(2, size=30)[groups]
    model = small(n_hidden=100, alpha=0)
    assert model.fit(X, y).cost_history_.max() < 0.05  # Copies of each row are on both sides.
    assert model.fit(X, y, groups=groups).cost_history_.min() > 0.3


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_one_seed_gives_one_model_in_threads_and_processes(backend):
    X, y = blocks_table(0, signal=0.3)
    models = [small(n_jobs=n_jobs, max_samples=300) for n_jobs in (1, 2, 3, 1)]
    fits = joblib.Parallel(2, backend=backend)(joblib.delayed(clone(m).fit)(X, y) for m in models)
    for fitted in fits:
        np.testing.assert_array_equal(fitted.predict_proba(X), models[0].fit(X, y).predict_proba(X))


SCRIPT = """
import logging, os, sys, numpy as np
handler = logging.StreamHandler(sys.stdout)
logging.root.addHandler(handler)
state = np.random.get_state()[1:3]

def forbid_writing_here(event, args):
    # Unlike file permissions, this holds for the superuser too.
    if event == "open" and isinstance(args[0], str) and args[2] & (os.O_WRONLY | os.O_RDWR):
        assert os.path.dirname(os.path.abspath(args[0])) != os.getcwd(), args

sys.addaudithook(forbid_writing_here)
from sklearn_ssp import ELMPSOClassifier
ELMPSOClassifier(n_steps=1).fit(np.eye(6), [0, 1] * 3)
assert "pyswarms" in sys.modules
assert (logging.root.handlers, logging.root.level) == ([handler], logging.WARNING)
np.testing.assert_equal(np.random.get_state()[1:3], state)
logging.warning("still logging")
"""


def test_a_first_fit_in_a_read_only_folder_leaves_no_trace(tmp_path):
    tmp_path.chmod(0o555)
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True
    )
    tmp_path.chmod(0o755)
    assert (done.stderr, done.stdout, os.listdir(tmp_path)) == ("", "still logging\n", [])
