"""What is particular to each estimator."""

from collections import Counter
from dataclasses import replace
from typing import ClassVar

import numpy as np
import pytest
from sklearn import config_context
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, cross_validate
from toys import small_local, small_sheet, small_stack, toy_proteins

from sklearn_ssp import (
    ClusterKFold,
    EnergyAnnealingPredictor,
    InputError,
    LocalSSClassifier,
    make_features,
    metrics,
)
from sklearn_ssp.alphabet import reduce_states
from sklearn_ssp.datasets import load_sample
from sklearn_ssp.features import as_features

DEEP = {"n_blocks": 3, "width": 16, "context": True, "learning_rate": 0.02}


def test_the_local_network_takes_strings_of_states(train, unseen):
    X, y = train
    from_strings = small_local().fit(X, [one.states for one in y])
    from_records = small_local().fit(X, [replace(one, cluster=None) for one in y])
    assert from_strings.predict(unseen[0]).tolist() == from_records.predict(unseen[0]).tolist()


def test_a_deep_network_learns_eight_states_from_mixed_labels(train, unseen):
    X, y = train
    mixed = [replace(one, states8=None) if k % 2 else one for k, one in enumerate(y)]
    model = small_local(n_states=8, **DEEP).fit(X, mixed)
    results = model.predict(unseen[0])
    assert metrics.q8_score(unseen[1], results) > 0.88
    for result, probabilities in zip(results, model.predict_proba(unseen[0]), strict=True):
        assert reduce_states(result.states8) == result.states
        np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)
        np.testing.assert_allclose(probabilities[:, 1], result.probabilities8[:, 3:5].sum(axis=1))
    with pytest.raises(InputError, match="eight-state labels"):
        model.fit(X, [one.states for one in y])


def test_large_batches_are_shared_among_threads_without_changing_the_result():
    X, y = toy_proteins(900, seed=2)
    settings = {"n_estimators": 1, "second_stage": False, "n_epochs": 1, "batch_size": 4096}
    one, three = (small_local(n_jobs=n, **DEEP, **settings).fit(X, y) for n in (1, 3))
    assert one.predict(X[:3]).tolist() == three.predict(X[:3]).tolist()


@pytest.mark.parametrize("make", [small_local, small_sheet])
def test_one_protein_is_enough_for_a_network(make, train):
    X, y = train[0][:1], train[1][:1]
    assert make(n_epochs=100).fit(X, y).score(X, y) > 0.7


@pytest.mark.parametrize("make", [small_sheet, small_stack])
def test_pairs_cannot_be_learned_from_strings(make, train):
    with pytest.raises(InputError, match="no beta pair"):
        make().fit(train[0], [one.states for one in train[1]])


@pytest.mark.parametrize("make", [small_sheet, small_stack])
def test_a_direction_that_training_never_saw_is_not_predicted(make, train):
    X, y = train
    y = [replace(one, pairs=[p for p in one.pairs if p.direction != "parallel"]) for one in y]
    directions = {pair.direction for one in make().fit(X, y).predict(X) for pair in one.pairs}
    assert directions == {"antiparallel"}


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"geometry": False, "n_estimators": 2},
        {"joint": True, "balanced": False, "n_negatives": 10, **DEEP},
    ],
)
def test_pair_maps_are_symmetric_and_corrected_for_sampling(params, train, unseen):
    X, y = unseen
    model = small_sheet(**params).fit(*train)
    maps, raw = model.predict_proba(X), model.score_pairs(X)
    for one, result in zip(maps, model.predict(X), strict=True):
        assert one.shape == (2, len(result), len(result))
        np.testing.assert_array_equal(one, one.transpose(0, 2, 1))
        assert not np.triu(np.tril(one, 2)).any()
        for i, j, direction, probability in result.pairs:
            assert one[int(direction == "parallel"), i, j] == pytest.approx(probability)
    n_true = sum(len(label.pairs) for label in y)
    assert sum(one.sum() for one in maps) / 2 == pytest.approx(n_true, rel=0.25)
    assert (sum(one.sum() for one in raw) / 2 > 2 * n_true) == model.balanced


def test_without_a_hidden_layer_the_two_windows_only_add_up(train):
    model = small_sheet(hidden_size=0, geometry=False).fit(*train)
    outputs = model.score_pairs(train[0][:1])[0][0, :10, 20:30].astype(float)
    logits = np.log(outputs / (1 - outputs))
    np.testing.assert_allclose(logits - logits[:1] - logits[:, :1] + logits[0, 0], 0, atol=1e-3)


def test_a_teacher_lets_proteins_without_pairs_teach_pairing(train, unseen):
    X, y = train
    few = [one if k < 2 else replace(one, pairs=None) for k, one in enumerate(y)]
    settings = {"joint": True, "balanced": False, "n_negatives": 10, "n_epochs": 20}
    alone = small_sheet(**settings).fit(X, few)
    taught = small_sheet(teacher=small_sheet(**settings | {"n_epochs": 200}), **settings).fit(
        X, few
    )
    assert taught.score(*unseen) > alone.score(*unseen) + 0.1


def test_a_pair_network_that_overfits_is_judged_on_clusters_that_it_has_not_seen():
    (X, y), settings = load_sample(), {"hidden_size": 32, "encoding_size": 20, "mutation_rate": 0}
    naive, model = (
        small_sheet(validation_fraction=share, n_epochs=40, **settings).fit(X[:24], y[:24])
        for share in (0, 0.25)
    )
    assert model.threshold_ < naive.threshold_ / 2

    def overconfidence(model):
        results = model.predict(X[24:])
        promised = np.mean([pair.probability for result in results for pair in result.pairs])
        return promised / metrics.pair_precision_recall_f1(y[24:], results)[0]

    assert 0.4 < overconfidence(model) < 2.5 < overconfidence(naive)


def test_long_chains_get_pairs_but_no_map(train):
    model, chain = small_sheet().fit(*train), "".join(train[0]) * 6
    assert max(pair.j for pair in model.predict([chain])[0].pairs) > 10_000
    with pytest.raises(InputError, match="over the limit"):
        model.predict_proba([chain])


@pytest.mark.parametrize("energy", ["paper", "extended"])
@pytest.mark.parametrize("decision", ["minimum", "consensus"])
def test_the_stacks_results_are_valid_and_calibrated(energy, decision, train, unseen):
    local = small_local(n_states=8)
    model = small_stack(local=local, energy=energy, decision=decision).fit(*train)
    results = model.predict(unseen[0])
    assert metrics.q3_score(unseen[1], results) > 0.8
    assert metrics.calibration_error(unseen[1], results) < 0.05
    for result in results:
        partners = Counter(end for pair in result.pairs for end in pair[:2])
        strand = {i for i, state in enumerate(result.states) if state == "E"}
        assert partners.keys() == strand if energy == "paper" else partners.keys() <= strand
        assert max(partners.values()) <= 2
        assert len({pair[:2] for pair in result.pairs}) == len(result.pairs)
        assert all(pair.j - pair.i >= 3 and 0 < pair.probability < 1 for pair in result.pairs)
        assert reduce_states(result.states8) == result.states
        np.testing.assert_allclose(result.probabilities.sum(axis=1), 1, atol=1e-5)


def test_nested_parameters_of_a_default_stack_can_be_searched(train):
    model = EnergyAnnealingPredictor(cv=0.3, n_steps=5)
    assert model.get_params()["sheet__window"] == 9
    grid = {"local__window": [5], "local__n_epochs": [2], "sheet__n_epochs": [2]}
    best = GridSearchCV(model, grid, cv=2, error_score="raise").fit(*train).best_estimator_
    assert (best.local_.window, best.sheet_.n_epochs) == (5, 2)
    assert model.local is None


class Spy(LocalSSClassifier):
    calls: ClassVar[list] = []

    def fit(self, X, y):
        self.clusters_ = {label.cluster for label in y}
        return super().fit(X, y)

    def predict(self, X):
        self.calls.append((self.clusters_, [protein.sequence for protein in as_features(X)]))
        return super().predict(X)


@pytest.mark.parametrize(("cv", "n_held_out", "n_final"), [(3, 36, 18), (1 / 3, 12, 12)])
def test_the_energy_learns_from_clusters_that_the_networks_never_saw(
    cv, n_held_out, n_final, train
):
    Spy.calls.clear()
    model = small_stack(local=Spy(n_epochs=1), cv=cv).fit(*train)
    cluster_of = {label.sequence: label.cluster for label in train[1]}
    assert sum(len(sequences) for _, sequences in Spy.calls) == n_held_out
    assert not any(cluster_of[one] in seen for seen, sequences in Spy.calls for one in sequences)
    assert len(model.local_.clusters_) == n_final
    unseen = [k for k, one in enumerate(train[1]) if one.cluster not in model.local_.clusters_]
    assert model.held_out_.tolist() == unseen


def test_fitted_networks_can_be_frozen_into_a_stack(train, unseen):
    parts = {"local": small_local().fit(*train), "sheet": small_sheet().fit(*train)}
    frozen = {name: FrozenEstimator(part) for name, part in parts.items()}
    model = small_stack(**frozen).fit(*toy_proteins(10, seed=3))
    assert model.local_.networks_ is parts["local"].networks_
    assert model.score(*unseen) > 0.88


def test_the_splitter_keeps_clusters_and_copies_together(train):
    X, y = train
    folds = [test for _, test in ClusterKFold(4).split(X, y)]
    assert sorted(np.concatenate(folds)) == list(range(len(X)))
    assert all(set(Counter(one.cluster for one in y[fold]).values()) == {2} for fold in folds)
    for rest, fold in ClusterKFold(3).split(["MK", "VL", "AW"] * 2, ["CC"] * 6):
        assert (len(rest), fold[1] - fold[0]) == (4, 3)
    with pytest.raises(InputError, match="only 18"):
        list(ClusterKFold(19).split(X, y))


@pytest.mark.parametrize("groups", [None, np.arange(36) % 2])
def test_the_splitter_gets_groups_under_metadata_routing(groups, train):
    options = {"cv": ClusterKFold(2), "return_indices": True}
    options |= {} if groups is None else {"params": {"groups": groups}}
    with config_context(enable_metadata_routing=True):
        found = cross_validate(small_local(), *train, **options)["indices"]["test"]
    np.testing.assert_equal(found, [test for _, test in ClusterKFold(2).split(*train, groups)])


@pytest.mark.parametrize(
    ("rows", "cause"),
    [(np.zeros((2, 4)), "shape"), (np.zeros(3), "shape"), (np.full((3, 1), np.nan), "finite")],
)
def test_bad_features_are_refused(rows, cause):
    with pytest.raises(InputError, match=cause):
        make_features(["MKV"], [rows])
