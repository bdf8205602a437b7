from dataclasses import replace
from typing import ClassVar

import joblib
import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import (
    AdaBoostClassifier,
    HistGradientBoostingClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC
from toys import small_stack

from sklearn_ssp import (
    ClusterKFold,
    ELMPSOClassifier,
    InputError,
    PerResidue,
    ThreadingPotentials,
    load_model,
    make_features,
)

SMALL_ELM = ELMPSOClassifier(n_hidden=(20, 40), n_estimators=2, n_particles=3, n_steps=1)


def threaded(final):
    return make_pipeline(ThreadingPotentials(random_state=0), final)


def cluster_numbers(X, y):
    rng = np.random.default_rng(0)
    rows = [np.column_stack([np.full(len(a), a.cluster), rng.random(len(a))]) for a in y]
    return make_features(X, rows)


@pytest.mark.parametrize(
    "classifier",
    [
        SMALL_ELM,
        SVC(),
        GaussianNB(),
        AdaBoostClassifier(n_estimators=9),
        VotingClassifier([("one", GaussianNB())]),
    ],
    ids=type,
)
def test_any_classifier_predicts_whole_proteins(classifier, train, unseen, tmp_path):
    pipeline = threaded(PerResidue(classifier, random_state=0)).fit(*train)
    results = pipeline.predict(unseen[0])
    assert pipeline.score(*unseen) > 0.75
    np.testing.assert_allclose(results[0].probabilities.sum(axis=1), 1, atol=1e-5)
    joblib.dump(pipeline, tmp_path / "model")
    loaded = load_model(tmp_path / "model", n_jobs=1)
    assert loaded[0].n_jobs == 1
    assert loaded.predict(unseen[0][::-3]).tolist() == results[::-3].tolist()


def test_the_whole_pipeline_can_be_searched(train):
    grid = {"threadingpotentials__window": [1, 9], "perresidue__estimator__alpha": [0.1]}
    search = GridSearchCV(threaded(PerResidue(SMALL_ELM)), grid, cv=ClusterKFold(2), n_jobs=2)
    assert search.fit(*train).best_score_ > 0.75


def test_it_serves_as_the_local_part_of_the_annealer(train):
    pipeline = threaded(small_stack(local=PerResidue(SMALL_ELM)))
    assert cross_val_score(pipeline, *train, cv=2, error_score="raise").min() > 0.75
    assert pipeline.fit(*train).predict(train[0][:1])[0].pairs


class Spy(GaussianNB):
    """Records which clusters it is fitted to and then asked about."""

    overlaps: ClassVar[list] = []

    def fit(self, X, y):
        self.clusters_ = set(X[:, 0])
        return super().fit(X, y)

    def _joint_log_likelihood(self, X):
        self.overlaps.append(self.clusters_ & set(X[:, 0]))
        return super()._joint_log_likelihood(X)


@pytest.mark.parametrize(
    "classifier",
    [
        GridSearchCV(Spy(), {"var_smoothing": [1e-9]}, cv=3),
        CalibratedClassifierCV(Spy()),
        StackingClassifier([("spy", Spy())], cv=3),
        make_pipeline(StandardScaler(), StackingClassifier([("spy", Spy())], cv=3)),
        make_pipeline(StandardScaler(), GridSearchCV(Spy(), {}, cv=3)),
    ],
    ids=type,
)
def test_no_cluster_straddles_an_inner_split(classifier, train):
    Spy.overlaps.clear()
    order = np.random.default_rng(0).permutation(len(train[0]))
    X, y = (column[order] for column in train)
    PerResidue(classifier).fit(cluster_numbers(X, y), y)
    assert len(Spy.overlaps) >= 3
    assert not any(Spy.overlaps)


@pytest.mark.parametrize("wrap", [lambda e: e, make_pipeline, lambda e: GridSearchCV(e, {}, cv=2)])
def test_clusters_reach_the_swarm(wrap, train, monkeypatch):
    seen, split = [], ELMPSOClassifier._validation_rows
    monkeypatch.setattr(
        ELMPSOClassifier,
        "_validation_rows",
        lambda self, groups, rng: seen.append(len(set(groups))) or split(self, groups, rng),
    )
    PerResidue(wrap(SMALL_ELM)).fit(cluster_numbers(*train), train[1])
    assert max(seen) == 18


def test_row_wise_early_stopping_is_turned_off_or_warned_of(train):
    X, booster = cluster_numbers(*train), HistGradientBoostingClassifier(max_iter=2)
    assert PerResidue(booster).fit(X, train[1]).estimator_.early_stopping is False
    with pytest.warns(UserWarning, match="both sides"):
        PerResidue(booster.set_params(early_stopping=True)).fit(X, train[1])


def test_unscored_residues_and_so_a_whole_state_can_be_missing(train):
    X = cluster_numbers(*train)
    y = [replace(one, mask=np.array(list(one.states)) != "E") for one in train[1]]
    probabilities = np.vstack(PerResidue(GaussianNB()).fit(X, y).predict_proba(X))
    assert probabilities.any(axis=0).tolist() == [True, False, True]


def test_bare_sequences_are_refused_with_advice(train):
    with pytest.raises(InputError, match="feature step"):
        PerResidue(GaussianNB()).fit(*train)


@pytest.mark.parametrize("n_proteins", [1, 36])
def test_the_states_are_the_classifiers_own(n_proteins, train):
    X, y = ThreadingPotentials(random_state=0).fit_transform(*train), train[1]
    model = PerResidue(LinearSVC(class_weight={"E": 20})).fit(X[:n_proteins], y[:n_proteins])
    expected = model.estimator_.predict(X[0, 0].per_residue)
    assert model.predict(X[:1])[0].states == "".join(expected)


def test_a_table_classifier_on_whole_proteins_is_pointed_to_it(train):
    with pytest.raises(TypeError, match="inside PerResidue"):
        threaded(SMALL_ELM).fit(*train)
