"""Decoding gives the best structure that can exist, as enumeration finds it."""

from dataclasses import replace
from itertools import groupby, pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_structures import faults, faults_of
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC
from toys import small_stack

from sklearn_ssp import InputError, PerResidue, load_model, make_features
from sklearn_ssp.alphabet import AMINO_ACIDS, decode_states, encode_states
from sklearn_ssp.energy.decoding import best_states, most_probable
from sklearn_ssp.energy.terms import EXTENDED_RULES, PAPER_RULES
from sklearn_ssp.estimators.results import annotate
from sklearn_ssp.features import as_features
from sklearn_ssp.metrics import track_score
from sklearn_ssp.nn.segments import best_labels
from sklearn_ssp.segments import summarise
from sklearn_ssp.topology import Pair

seeds = st.integers(0, 2**32 - 1)
RANDOM = ["".join(np.random.default_rng(k).choice(list(AMINO_ACIDS), 150)) for k in range(12)]


def total(labels, gains, transitions):
    steps = sum(transitions[a, b] for a, b in pairwise(labels))
    return gains[range(len(labels)), labels].sum() + steps


def leaning_to(states, probability=0.8):
    return np.where(np.eye(3)[encode_states(states)], probability, (1 - probability) / 2)


@given(seeds, st.integers(1, 7))
def test_segments_are_the_best_within_their_limits(seed, length):
    rng = np.random.default_rng(seed)
    gains, transitions = rng.normal(size=(length, 3)), rng.normal(size=(3, 3))
    gains[:, :2][rng.random((length, 2)) < 0.15] = -np.inf
    shortest = np.array([*rng.integers(1, 4, 2), 1])
    earliest = np.maximum.accumulate(rng.integers(0, np.arange(length)[:, None] + 1, (length, 3)))
    earliest[:, 2] = 0  # So that there is a solution.

    def is_allowed(labels):
        runs = [list(run) for _, run in groupby(range(length), key=labels.__getitem__)]
        return all(
            len(run) >= shortest[labels[run[0]]] and run[0] >= earliest[run[-1], labels[run[0]]]
            for run in runs
        )

    allowed = filter(is_allowed, product(range(3), repeat=length))
    found = best_labels(gains, transitions, shortest, earliest)
    assert is_allowed(found)
    best = max(total(labels, gains, transitions) for labels in allowed)
    assert total(found, gains, transitions) == pytest.approx(best)


def test_a_short_helix_grows_or_goes_by_what_costs_less():
    probabilities = leaning_to("CCHHCCCCHCC")
    probabilities[4] = 0.45, 0, 0.55
    assert decode_states(best_states(probabilities)) == "CCHHHCCCCCC"
    assert decode_states(best_states(leaning_to("HH"))).count("H") == 0


def test_a_hairpin_gets_its_turn_where_strand_is_least_likely():
    probabilities = leaning_to("E" * 10)
    probabilities[5] = 0.1, 0.5, 0.4
    rungs = np.array([[1, 8, 0], [2, 7, 0]])
    states, chosen = most_probable(probabilities, rungs, np.full(2, 0.9), 0.4, 2, EXTENDED_RULES)
    assert (decode_states(states), chosen.tolist()) == ("EEEEECEEEE", [0, 1])


def test_a_likelier_stray_pair_does_not_interrupt_a_ladder():
    rows = np.array([[1, 15, 0], [2, 14, 0], [3, 13, 0], [4, 12, 0], [2, 16, 0]])
    probabilities = np.array([0.5, 0.39, 0.5, 0.5, 0.45])
    states = leaning_to("CEEEEECCCCCEEEEEEC")
    chosen = most_probable(states, rows, probabilities, 0.12, 8, EXTENDED_RULES)[1]
    assert chosen.tolist() == [0, 1, 2, 3]


@given(seeds, st.integers(4, 30), st.sampled_from([PAPER_RULES, EXTENDED_RULES]))
def test_the_consensus_is_possible_whatever_the_scores(seed, length, rules):
    rng = np.random.default_rng(seed)
    every = [(i, j, d) for i in range(length) for j in range(i + 3, length) for d in (0, 1)]
    rows, states = rng.permutation(every)[:80], rng.dirichlet([1, 2, 1], length)
    states, chosen = most_probable(states, rows, rng.random(len(rows)), 0.2, 8, rules)
    assert not faults(decode_states(states), rows[chosen].tolist())


@pytest.mark.parametrize("pairs", [True, False])
def test_the_default_model_reports_only_possible_structures(pairs):
    model = load_model(pairs=pairs, min_probability=0.05 if pairs else None)
    results = model.predict([*RANDOM, "A", "AE", "VIVTVYVIVTVFVIVYVTV"])
    likeliest = [decode_states(one.probabilities.argmax(axis=1)) for one in results]
    assert any(map(faults, likeliest))
    assert not any(map(faults_of, results))


def test_every_fitted_estimator_does_too(fitted):
    assert not any(map(faults_of, fitted.predict(RANDOM)))


@pytest.mark.parametrize(("energy", "decision"), [("extended", "minimum"), ("paper", "consensus")])
def test_so_do_the_other_decisions(energy, decision, train):
    model = small_stack(energy=energy, decision=decision).fit(*train)
    assert not any(map(faults_of, model.predict(RANDOM)))


@pytest.mark.parametrize("classifier", [GaussianNB(), LinearSVC()], ids=type)
def test_so_does_a_table_classifier(classifier):
    def features(states):
        return make_features(["A" * len(states)], [leaning_to(states)])

    model = PerResidue(classifier).fit(features("HHHHCCCC"), ["HHHHCCCC"])
    assert model.predict(features("CCHCCCHHHHCC"))[0].states == "CCCCCCHHHHCC"


@pytest.mark.parametrize("settings", [{}, {"decision": "minimum"}, {"energy": "paper"}, None])
def test_min_probability_is_a_floor_on_the_reported_pairs(settings, train, unseen):
    stack = small_stack(**settings or {}).fit(*train)
    model = stack.sheet_ if settings is None else stack

    def probabilities(cut):
        results = model.set_params(min_probability=cut).predict(unseen[0])
        return [pair.probability for result in results for pair in result.pairs]

    middle = np.median(probabilities(None))
    assert min(probabilities(0.0)) < middle < min(probabilities(middle))
    assert probabilities(1) == []
    with pytest.raises(ValueError, match="min_probability"):
        probabilities(40)


def test_a_shipped_model_has_a_cut_of_its_own_and_a_new_fit_that_of_best_f1(train):
    shipped, own = load_model(), small_stack().fit(*train)
    assert (shipped.min_probability_, round(shipped.threshold_, 2)) == (0.4, 0.13)
    assert own.min_probability_ == own.threshold_
    with pytest.raises(InputError, match="none are predicted"):
        load_model(pairs=False, min_probability=0.5)
    with pytest.raises(InputError, match="between 0 and 1"):
        load_model(min_probability=40)


@pytest.mark.parametrize("pairs", [True, False])
def test_a_stretch_of_unknown_residues_gets_no_structure(pairs):
    start, end = "MQIFVKTLTGKTITLEVEPSDTIENV", "KAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"
    sequences = [start + "X" * 40 + end, start + "XX" + end[2:], "X" * 40]
    gap, few, alone = load_model(pairs=pairs).predict(sequences)
    inside = slice(len(start), len(start) + 40)
    assert gap.states[inside] == gap.states8[inside] == alone.states == "C" * 40
    assert gap.probabilities[inside] == pytest.approx(1 / 3)
    assert "E" in gap.states
    assert not faults_of(gap)
    assert few.states[inside][:2] == "HH"
    assert np.isnan(gap.tracks["disorder"]).tolist() == [one == "X" for one in gap.sequence]
    assert summarise(gap)["disorder"] < 0.3
    assert summarise(alone)["disorder"] is None
    truth = replace(gap, tracks={"rsa": np.nan_to_num(gap.tracks["rsa"])})
    assert track_score([truth], [gap], "rsa", measure="error") == 0


def test_nor_does_it_behind_a_language_model_or_from_its_cache(esm, tmp_path):
    model = load_model("esm2-8m", cache=tmp_path)
    for _ in range(2):
        assert model.predict(["X" * 40])[0].states == "C" * 40


def test_unknown_residues_take_their_pairs_and_the_stumps_of_helices_with_them():
    states, sequence = "CEECCEECHHHHHHHHHC", "AAAAAAXXXXXXXXXAAA"
    pairs = Pair(1, 6, "antiparallel", 0.9), Pair(2, 5, "antiparallel", 0.8)
    result = annotate(*as_features([sequence]), leaning_to(states), encode_states(states), pairs)
    assert (result.states, result.pairs) == ("CEECCE" + "C" * 12, pairs[1:])
