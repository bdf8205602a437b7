"""Tuning a fitted model on more chains."""

import pickle
from copy import deepcopy
from dataclasses import replace

import joblib
import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from toys import charges, small_local, small_stack, with_tracks

from sklearn_ssp import Annotation, InputError, load_model, metrics
from sklearn_ssp.cli import main
from sklearn_ssp.datasets import load_sample, save_dataset
from sklearn_ssp.models import make_recipe

X, Y = load_sample()


def warm(model):
    return deepcopy(model).set_params(warm_start=True)


@pytest.mark.parametrize("name", ["default", "esm2-8m"])
def test_a_shipped_model_gains_on_the_new_chains_and_keeps_the_rest(name, request):
    if name != "default":
        request.getfixturevalue("esm")
    shipped = load_model(name)
    tuned = warm(shipped).fit(X[:12], Y[:12])
    own, others = (
        tuned.score(X[part], Y[part]) - shipped.score(X[part], Y[part])
        for part in (slice(12), slice(12, None))
    )
    assert own > 0.01
    assert others > -0.01
    before, after = (metrics.pair_f1_score(Y[:12], one.predict(X[:12])) for one in (shipped, tuned))
    assert after > before


def test_tuning_on_helical_proteins_alone_does_not_make_all_others_helical():
    order = np.argsort([one.states.count("E") / len(one) for one in Y])
    helical, rest = order[:10], order[10:]
    shipped = load_model(pairs=False)
    tuned = warm(shipped).fit(X[helical], Y[helical])
    assert tuned.score(X[rest], Y[rest]) > shipped.score(X[rest], Y[rest]) - 0.01


def test_an_unfitted_estimator_starts_from_scratch(estimator, fitted, train, unseen):
    results = estimator.set_params(warm_start=True).fit(*train).predict(unseen[0])
    assert results.tolist() == fitted.predict(unseen[0]).tolist()


def test_a_warm_start_is_reproducible_and_changes_no_other_model(fitted, train, unseen):
    before, few = fitted.predict(unseen[0]).tolist(), (train[0][:2], train[1][:2])
    first = warm(fitted).set_params(n_jobs=1).fit(*few)
    second = clone(fitted).start_from(fitted).set_params(n_jobs=3).fit(*few)
    assert first.predict(unseen[0]).tolist() == second.predict(unseen[0]).tolist() != before
    assert fitted.predict(unseen[0]).tolist() == before
    assert first.score(*unseen) > fitted.score(*unseen) - 0.05


def test_clones_start_from_a_loaded_model_and_from_no_fit_of_the_users(train):
    shipped = load_model(pairs=False).set_params(warm_start=True, n_epochs=1)
    with pytest.raises(NotFittedError):
        clone(shipped).predict(X[:1])
    scores = cross_val_score(shipped, X[:8], Y[:8], cv=2)
    assert scores.min() > 0.65
    # A clone of the tuned model must not have seen its test fold.
    tuned = shipped.fit(X[:8], Y[:8])
    assert cross_val_score(tuned, X[:8], Y[:8], cv=2, n_jobs=2).tolist() == scores.tolist()
    # Nor may a clone of the user's own fit.
    own = small_local().fit(*train).set_params(warm_start=True)
    assert clone(own).fit(*train).predict(X[:1])[0] == own.predict(X[:1])[0]


def test_a_search_can_compare_a_warm_start_with_a_cold_one():
    shipped = pickle.loads(pickle.dumps(load_model(pairs=False))).set_params(n_epochs=1)
    search = GridSearchCV(shipped, {"warm_start": [False, True]}, cv=2).fit(X[:6], Y[:6])
    cold, warm = search.cv_results_["mean_test_score"]
    assert warm > cold + 0.1


def test_a_warm_start_of_the_networks_alone_is_refused():
    with pytest.raises(ValueError, match="set warm_start on the annealer"):
        load_model().set_params(local__warm_start=True).fit(X[:4], Y[:4])


def test_tracks_without_new_labels_survive_and_new_ones_are_added(train, unseen):
    y, (others, labels) = with_tracks(train[1]), (unseen[0], with_tracks(unseen[1]))
    first = [replace(one, tracks={k: one.tracks[k] for k in ("psi", "membrane")}) for one in y]
    second = [Annotation(tracks={"rsa": one.tracks["rsa"]}) for one in y]
    model = small_stack(local=small_local(n_epochs=10)).fit(train[0], first)
    tuned = warm(model).fit(train[0], second)
    assert tuned.track_kinds_ == {"membrane": "classes", "psi": "angle", "rsa": "number"}
    assert metrics.SCORERS["rsa"](tuned, others, labels) > 0.7
    for name, margin in (("q3", 0.01), ("pair_f1", 0.03), ("membrane", 0.02), ("psi", 1.5)):
        before, after = (metrics.SCORERS[name](one, others, labels) for one in (model, tuned))
        assert after > before - margin, name


def test_what_cannot_go_on_is_refused_and_loses_nothing(train):
    X, y = train[0], with_tracks(train[1])
    model = small_local().fit(X, y).set_params(warm_start=True)
    before = model.predict(X[:2]).tolist()
    with pytest.raises(InputError, match="1 features for each residue"):
        model.fit(charges(X), y)
    with pytest.raises(InputError, match="'Z' is not among the model's classes"):
        model.fit(["MK"], [Annotation(tracks={"membrane": "Z-"})])
    with pytest.raises(InputError, match="no scored residue to fit, and no track"):
        deepcopy(model).set_params(tracks=None).fit(["MK"], [Annotation(tracks={"new": "ab"})])
    for name, value in {"window": 9, "n_estimators": 3, "n_states": 8}.items():
        with pytest.raises(ValueError, match=f"keeps {name} at ., not {value}"):
            deepcopy(model).set_params(**{name: value}).fit(X, y)
    assert model.predict(X[:2]).tolist() == before


@pytest.mark.parametrize(("name", "pairs"), [("default", False), ("esm2-8m", True)])
def test_the_command_tunes_as_python_does(name, pairs, tmp_path, monkeypatch, request):
    if name != "default":
        request.getfixturevalue("esm")
    monkeypatch.chdir(tmp_path)
    save_dataset(Y[:3], "few.jsonl")
    line = f"train few.jsonl --from {name} -o tuned.joblib {'' if pairs else '--no-pairs'}"
    assert CliRunner(catch_exceptions=False).invoke(main, line).exit_code == 0
    expected = warm(load_model(name, pairs=pairs)).fit(X[:3], Y[:3])
    assert joblib.load("tuned.joblib").predict(X[3:5]).tolist() == expected.predict(X[3:5]).tolist()
    one_model = 2_200_000 if name == "default" else 2_000_000
    assert (tmp_path / "tuned.joblib").stat().st_size < one_model
    for options in ("", "--from default --recipe default"):
        assert CliRunner().invoke(main, f"train few.jsonl -o x.joblib {options}").exit_code == 2


def test_the_recipe_of_1995_has_none_of_the_additions(train, unseen):
    model = make_recipe("krogh-riis-1995").fit(train[0], with_tracks(train[1]))
    assert not model.weights_[14:].any()
    assert not any("context" in name for name in model.local_.networks_[0])
    assert "separation" not in model.sheet_.networks_[0]
    for result in model.predict(unseen[0]):
        paired = {end for pair in result.pairs for end in pair[:2]}
        assert paired == {i for i, state in enumerate(result.states) if state == "E"}
        assert not result.tracks
