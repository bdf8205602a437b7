"""scikit-learn's conventions and the data contract, once for every estimator."""

import logging
import pickle
import subprocess
import sys
from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks
from threadpoolctl import threadpool_info
from toys import ESTIMATORS

from sklearn_ssp import (
    Annotation,
    ClusterKFold,
    InputError,
    PerResidue,
    ResidueClassifier,
    ResidueRegressor,
    ThreadingPotentials,
    make_features,
)
from sklearn_ssp.alphabet import encode_states
from sklearn_ssp.metrics import SCORERS

STATE_SCORERS = {"q3", "mcc", "f_measure", "auc", "sov", "sov_refine"}
STATE_SCORERS |= {"pair_f1", "pair_mcc", "strand_pair_f1"}
# Guessing gets a Q3 of 0.45 on the toy proteins, and a pair F1 near 0.
GOOD_SCORE = {"local": 0.88, "sheet": 0.4, "stack": 0.88}


def hydrophobic(X):
    return make_features(X, [np.array([[letter in "VIYF"] for letter in one]) for one in X])


def positions(X):
    return make_features(X, [np.arange(2.0 * len(one)).reshape(-1, 2) for one in X])


@pytest.mark.parametrize(
    "check",
    [
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_estimator_repr",
        "check_estimator_cloneable",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_valid_tag_types",
        "check_mixin_order",
    ],
)
@pytest.mark.parametrize(
    "estimator",
    [
        *(make() for make in ESTIMATORS.values()),
        *(ThreadingPotentials(), PerResidue(GaussianNB()), ResidueClassifier(), ResidueRegressor()),
    ],
    ids=type,
)
def test_the_checks_of_scikit_learn_that_need_no_table(estimator, check):
    getattr(estimator_checks, check)(type(estimator).__name__, estimator)


def test_it_learns_and_returns_annotations(kind, fitted, unseen):
    X, y = unseen
    results = fitted.predict(X)
    assert (results.shape, results.dtype) == ((len(X),), object)
    assert [(type(one), one.sequence) for one in results] == [(Annotation, one) for one in X]
    assert fitted.score(X, y) > GOOD_SCORE[kind]
    weights = np.arange(len(X)) < 3
    assert fitted.score(X, y, sample_weight=weights) == pytest.approx(fitted.score(X[:3], y[:3]))


def test_fit_leaves_parameters_and_the_world_alone(estimator, train, tmp_path, monkeypatch, capfd):
    def world():
        generator = np.random.get_state()  # noqa: NPY002
        threads = [pool["num_threads"] for pool in threadpool_info()]
        return joblib.hash([generator, clone(estimator)]), threads, logging.root.handlers[:]

    monkeypatch.chdir(tmp_path)
    clone(estimator).fit(*train)  # Loads the libraries whose threads are counted.
    estimator.set_params(random_state=None)
    before = world()
    assert estimator.fit(*train) is estimator
    estimator.predict(train[0][:2])
    assert world() == before
    assert not list(tmp_path.iterdir())
    assert capfd.readouterr() == ("", "")


def test_verbose_fits_report_progress(estimator, train, capfd):
    estimator.set_params(verbose=True).fit(*train)
    out, err = capfd.readouterr()
    assert not out
    assert "Classifier" in err


@pytest.mark.parametrize(("n_jobs", "backend"), [(1, "threading"), (3, "threading"), (2, "loky")])
def test_results_depend_on_the_seed_and_not_on_n_jobs(fitted, train, unseen, n_jobs, backend):
    with joblib.parallel_config(backend=backend):
        results = clone(fitted).set_params(n_jobs=n_jobs).fit(*train).predict(unseen[0])
    assert results.tolist() == fitted.predict(unseen[0]).tolist()


def test_another_seed_gives_another_model(fitted, train, unseen):
    other = clone(fitted).set_params(random_state=np.random.RandomState(1)).fit(*train)
    assert other.predict(unseen[0]).tolist() != fitted.predict(unseen[0]).tolist()


@settings(max_examples=10)
@given(st.lists(st.integers(0, 11), max_size=8))
def test_results_do_not_depend_on_the_batch_or_its_order(fitted, unseen, chosen):
    X = unseen[0]
    assert fitted.predict(X[chosen]).tolist() == fitted.predict(X)[chosen].tolist()


def test_any_container_and_any_case_will_do(fitted, train, unseen):
    X, expected = unseen[0], fitted.predict(unseen[0]).tolist()
    shuffled = pd.Series(X, index=np.arange(len(X))[::-1])
    for form in (list(X), tuple(X), X.astype(str), X[:, None], shuffled, shuffled.str.lower()):
        assert fitted.predict(form).tolist() == expected
    series = [pd.Series(column, index=np.arange(len(column))[::-1]) for column in train]
    assert clone(fitted).fit(*series).predict(X).tolist() == expected


def test_the_shortest_chains_and_odd_letters(fitted):
    X = ["M", "MK", "MKV", "MKVL", "XBZJUO" * 3]
    assert [(one.sequence, len(one)) for one in fitted.predict(X)] == [(s, len(s)) for s in X]


@pytest.mark.parametrize(
    ("X", "cause"),
    [
        ("MKVL", "bare string"),
        (pd.DataFrame({"id": ["a"], "sequence": ["MKVL"]}), "DataFrame"),
        ({"name": "MKVL"}, "not dict"),
        (["MKVL", ""], r"X\[1\]: the sequence is empty"),
        (["MK_VL"], "'_' stands inside"),
        (["MKVL", np.nan], r"X\[1\]: expected a sequence"),
        ([np.zeros((4, 3))], "make_features"),
        (["ACGT" * 10], "nucleotide"),
        (["M" * 100_000], "too long"),
        (positions(["MKVL"]), "2 features for each residue"),
    ],
)
def test_bad_input_is_refused_by_name(fitted, X, cause):
    with pytest.raises(InputError, match=cause):
        fitted.predict(X)


def test_bad_labels_and_parameters_are_refused_by_name(estimator, train):
    X, y = train
    with pytest.raises(NotFittedError):
        estimator.predict(X)
    for labels, cause in [(None, "not NoneType"), (y[:3], "y has 3"), (y[::-1], r"X\[0\] has")]:
        with pytest.raises(InputError, match=cause):
            estimator.fit(X, labels)
    for name, value in estimator.get_params().items():
        if type(value) in (int, float) and not name.endswith(("n_jobs", "random_state")):
            for bad in (-1, float("nan")):
                with pytest.raises((ValueError, TypeError), match=name.rpartition("__")[2]):
                    clone(estimator).set_params(**{name: bad}).fit(X, y)


def test_cross_validation(kind, estimator, train):
    X, y = train
    assert not is_classifier(estimator)
    results = cross_val_predict(estimator, X, y, cv=3)
    assert [result.sequence for result in results] == X.tolist()
    assert (results[0].probabilities is None) == (kind == "sheet")
    assert cross_val_score(estimator, X, y, cv=ClusterKFold(3)).min() > GOOD_SCORE[kind] - 0.15


def test_accuracy_fails_loudly_and_the_packages_scorers_work(kind, fitted, train, unseen):
    with pytest.raises((TypeError, ValueError), match=r"Annotation|unknown"):
        cross_val_score(fitted, *train, cv=2, scoring="accuracy", error_score="raise")
    for name, scorer in SCORERS.items():
        if name in STATE_SCORERS and kind in ("stack", "sheet" if "pair" in name else "local"):
            assert 0.3 < scorer(fitted, *unseen) <= 1, name


def test_grid_search_over_a_pipeline_with_a_union_of_features(kind, estimator, train, unseen):
    union = make_union(FunctionTransformer(hydrophobic), FunctionTransformer(positions))
    pipeline = make_pipeline(union, estimator)
    key = f"{pipeline.steps[-1][0]}__{'local__' * (kind == 'stack')}window"
    search = GridSearchCV(pipeline, {key: [3, 7]}, cv=2, n_jobs=2, error_score="raise").fit(*train)
    assert search.best_estimator_[-1].n_residue_features_ == 3
    assert len(set(search.cv_results_["mean_test_score"])) == 2
    assert search.score(*unseen) > GOOD_SCORE[kind] - 0.15


def test_features_of_any_scale_are_learned_from(kind, estimator, train, unseen):
    def blanked(y):
        states = [1e4 + 100 * np.eye(3)[encode_states(label.states)] for label in y]
        return make_features(["X" * len(label) for label in y], states), y

    assert estimator.fit(*blanked(train[1])).score(*blanked(unseen[1])) > GOOD_SCORE[kind]


def test_unscored_residues_teach_nothing(estimator, train, unseen):
    def with_tail(state):
        return [
            Annotation(one.states + state * 5, one.pairs, mask=np.arange(len(one) + 5) < len(one))
            for one in train[1]
        ]

    X = train[0] + "AAAAA"
    first, second = (clone(estimator).fit(X, with_tail(state)) for state in "HE")
    assert first.predict(unseen[0]).tolist() == second.predict(unseen[0]).tolist()


def test_a_weight_of_zero_leaves_a_protein_out_and_a_large_one_counts_more(
    estimator, train, unseen
):
    (X, y), (others, labels) = train, unseen
    both = np.concatenate([others, X]), np.concatenate([labels, y])
    without = clone(estimator).fit(*both, sample_weight=np.repeat([0, 3], [len(others), len(X)]))
    assert without.predict(others).tolist() == estimator.fit(X, y).predict(others).tolist()
    with pytest.raises(InputError, match="sample_weight"):
        estimator.fit(X, y, sample_weight=-np.ones(len(X)))

    # The same chains again, as if they were all coil.
    coil = [Annotation("C" * len(one), [], cluster=one.cluster) for one in y]
    true, false = (
        clone(estimator).fit([*X, *X], [*y, *coil], np.repeat(weights, len(X))).predict(others)
        for weights in ([20, 1], [1, 20])
    )

    def evidence(results):
        if results[0].probabilities is None:
            return sum(pair.probability for result in results for pair in result.pairs)
        return sum(result.probabilities[:, 1].sum() for result in results)

    assert evidence(true) > 1.5 * evidence(false)


def test_labels_that_break_the_papers_rules_are_taken_as_they_come(estimator, train):
    X, y = train
    messy = [(0, 9, "parallel"), (0, 20, "antiparallel"), (0, 30), (4, 5, "parallel")]
    labels = [
        replace(one, pairs=None if k % 3 else [*one.pairs, *messy]) for k, one in enumerate(y)
    ]
    assert estimator.fit(X, labels).score(X, y) > 0.2


def test_a_saved_model_predicts_the_same_in_a_new_process(fitted, unseen, tmp_path):
    joblib.dump((fitted, unseen[0]), tmp_path / "in")
    code = "import joblib; m, X = joblib.load('in'); joblib.dump(m.predict(X), 'out')"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert joblib.load(tmp_path / "out").tolist() == fitted.predict(unseen[0]).tolist()


def test_a_model_from_a_newer_release_is_refused(fitted, monkeypatch):
    saved = pickle.dumps(fitted)
    monkeypatch.setattr("sklearn_ssp.estimators.base.FORMAT_VERSION", 0)
    with pytest.raises(InputError, match="newer sklearn_ssp"):
        pickle.loads(saved)


def test_an_interrupted_refit_leaves_no_model_that_looks_whole(fitted, train, monkeypatch):
    def interrupt(*args, **kwargs):
        raise KeyboardInterrupt

    model = pickle.loads(pickle.dumps(fitted))
    monkeypatch.setattr("sklearn_ssp.estimators.network.parallel_map", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(*train)
    with pytest.raises(NotFittedError):
        model.predict(train[0])


def test_labels_of_other_proteins_are_noticed_even_at_equal_lengths(fitted, train):
    X, y = train
    backwards = [sequence[::-1] for sequence in X]
    with pytest.raises(InputError, match="another sequence"):
        clone(fitted).fit(backwards, y)
    with pytest.raises(InputError, match="another sequence"):
        fitted.score(backwards, y)
