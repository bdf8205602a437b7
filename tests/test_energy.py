"""The compiled energy, moves and searches, against a plain statement of the formula."""

from itertools import combinations, pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from plain_structures import cross

from sklearn_ssp.energy import search
from sklearn_ssp.energy import terms as energy
from sklearn_ssp.energy.boltzmann import learn_weights, relaxation_gradient
from sklearn_ssp.energy.evidence import VARIANTS
from sklearn_ssp.energy.terms import EXTENDED_RULES, PAPER_RULES, Configuration
from sklearn_ssp.runtime.streams import new_stream

H, E, C = range(3)
seeds = st.integers(0, 2**32 - 1)
RULES = [PAPER_RULES, EXTENDED_RULES]
rule_sets = st.sampled_from([*RULES, *(rules._replace(possible_sheets=True) for rules in RULES)])
# Called from Python, a step would run as Python.
make_move = njit(lambda *arguments: search.make_move(*arguments))
undo = njit(lambda *arguments: energy.undo(*arguments))


def random_problem(seed, length, n_links):
    rng = np.random.default_rng(seed)
    possible = [(i, j, d) for i in range(length) for j in range(i + 3, length) for d in (0, 1)]
    rows = rng.permutation(np.array(possible, dtype=np.int64).reshape(-1, 3))[:n_links]
    scores = np.log(rng.dirichlet([1, 1, 1], length))
    chain = energy.make_configuration(scores, rows, np.log(rng.uniform(0.05, 1, len(rows))))
    weights = rng.normal(0, 0.3, energy.N_TERMS)
    weights[:5] = rng.uniform(0.1, 0.6, 5)
    weights[energy.PAIR_BIAS : energy.STACK] += 0.7
    return chain, weights


def candidates(chain):
    return {(link["i"], link["j"], link["direction"]): link["score"] for link in chain.links}


def structure(chain):
    on = chain.links[chain.links["on"] == 1]
    return chain.sites["state"].tolist(), list(candidates(Configuration(chain.sites, on)))


def partners(pairs, i):
    return [first + second - i for first, second, _ in pairs if i in (first, second)]


def formula(chain, weights, states, pairs):
    u, c, coupling, bias, stack, (unpaired, second) = np.split(weights, [3, 5, 14, 16, 18])
    q = candidates(chain)
    total = -sum(u[s] * chain.sites["score"][i, s] for i, s in enumerate(states))
    total += sum(coupling.reshape(3, 3)[s, t] for s, t in pairwise(states))
    for i, j, d in pairs:
        total -= c[d] * q[i, j, d] + bias[d]
        total -= stack[d] * ((i + 1, j + 1 if d else j - 1, d) in pairs)
    for i, state in enumerate(states):
        count = len(partners(pairs, i))
        total += unpaired * (state == E and count == 0) + second * (count == 2)
    return total


def is_valid(rules, states, pairs):
    for i, state in enumerate(states):
        mine = partners(pairs, i)
        if len(mine) > 2 or (mine and state != E) or any(abs(i - j) < 3 for j in mine):
            return False
        if len(mine) == 2 and abs(mine[0] - mine[1]) < rules.partner_gap:
            return False
        if rules.strands_must_pair and state == E and not mine:
            return False
    has_turns = all(any(not partners(pairs, k) for k in range(i, j)) for i, j, _ in pairs)
    is_possible = has_turns and not any(cross(*two) for two in combinations(pairs, 2))
    return is_possible or not rules.possible_sheets


def scramble(chain, rules, seed):
    search.sweep(*chain, np.zeros(energy.N_TERMS), rules, np.ones(3), new_stream(seed))


@given(seeds, st.integers(1, 18), rule_sets)
def test_every_move_is_valid_priced_by_the_formula_and_undoable(seed, length, rules):
    chain, weights = random_problem(seed, length, 120)
    rng, journal = np.random.default_rng(seed), energy.new_journal()
    for _ in range(60):
        before = structure(chain)
        move, span = rng.integers(search.count_moves(*chain)), rng.integers(energy.LONGEST_MOVE) + 1
        change = make_move(*chain, weights, rules, journal, move, span)
        after = formula(chain, weights, *structure(chain))
        assert is_valid(rules, *structure(chain))
        assert journal[0, 0] < len(journal)
        assert change == pytest.approx(after - formula(chain, weights, *before), abs=1e-9)
        assert weights @ energy.terms(chain) == pytest.approx(after)
        if rng.random() < 0.3:
            undo(*chain, journal)
            assert structure(chain) == before
        energy.keep(journal)


@given(seeds, st.integers(1, 40), rule_sets)
def test_annealing_ends_valid_at_the_energy_that_it_reports(seed, length, rules):
    chain, weights = random_problem(seed, length, 150)
    run = search.anneal(chain, weights, rules, np.geomspace(1, 0.05, 20), seed)
    assert is_valid(rules, *structure(chain))
    assert run.trace[-1] == pytest.approx(formula(chain, weights, *structure(chain)))
    assert run.trace[-1] <= run.trace.min() + 1e-9
    np.testing.assert_allclose(run.state_frequencies.sum(axis=1), 1)


@given(seeds, st.integers(4, 7), rule_sets)
def test_annealing_finds_the_minimum_that_enumeration_finds(seed, length, rules):
    chain, weights = random_problem(seed, length, 5)
    links, lowest = list(candidates(chain)), np.inf
    for pairs in (subset for size in range(6) for subset in combinations(links, size)):
        free = [H, C] if rules.strands_must_pair else [H, E, C]
        for states in product(*([E] if partners(pairs, i) else free for i in range(length))):
            if not is_valid(rules, states, pairs):
                break
            lowest = min(lowest, formula(chain, weights, states, pairs))
    run = search.anneal(chain, weights, rules, np.geomspace(2, 0.05, 3000), seed)
    assert run.trace[-1] == pytest.approx(lowest)


@given(seeds, st.integers(1, 25), rule_sets)
def test_descent_takes_the_steepest_move_each_time(seed, length, rules):
    chain, weights = random_problem(seed, length, 60)
    scramble(chain, rules, seed)
    plain, journal = Configuration(chain.sites.copy(), chain.links.copy()), energy.new_journal()
    while True:
        changes = []
        for move in range(search.count_moves(*plain)):
            changes.append(make_move(*plain, weights, rules, journal, move, 1))
            undo(*plain, journal)
        if min(changes) > -1e-9:
            break
        make_move(*plain, weights, rules, journal, np.argmin(changes), 1)
        energy.keep(journal)
    search.descend(*chain, weights, rules)
    assert structure(chain) == structure(plain)


@given(seeds, rule_sets)
def test_the_cost_is_never_negative_and_its_gradient_matches_differences(seed, rules):
    chain, weights = random_problem(seed, 20, 40)
    scramble(chain, rules, seed)
    gradient = relaxation_gradient(chain, weights, rules)
    assert gradient @ weights >= 0

    def cost(at):
        return -search.descend(chain.sites.copy(), chain.links.copy(), at, rules)

    assert cost(weights) == pytest.approx(gradient @ weights)
    # The cost is linear in pieces, and so small a step stays within one.
    slopes = [(cost(weights + step) - cost(weights)) / 1e-7 for step in 1e-7 * np.eye(len(weights))]
    np.testing.assert_allclose(slopes, gradient, atol=1e-4)


@pytest.mark.parametrize("name", VARIANTS)
def test_learning_lowers_the_cost_and_keeps_the_constraint(name):
    rules, learned, *_ = VARIANTS[name]
    truths = []
    for seed in range(8):
        chain, _ = random_problem(seed, 40, 30)
        energy.impose(*chain, rules, np.repeat([H, C, H, C], 10), np.arange(0))
        truths.append(chain)
    weights, costs = learn_weights(truths, rules, learned, 60, np.random.default_rng(0))
    assert costs[-1] < costs[0] / 2
    assert weights[:3].sum() == pytest.approx(1)
    assert weights[energy.PAIR_BIAS :].any() == (name == "extended")


@pytest.mark.parametrize(("rules", "lone_state"), [(PAPER_RULES, C), (EXTENDED_RULES, E)])
def test_real_labels_that_break_the_rules_are_mended(rules, lone_state):
    rows = np.array([[0, 6, 0], [0, 12, 0], [0, 18, 1], [2, 9, 0]])
    states = np.full(20, C)
    states[[0, 2, 4, 6, 12, 18]] = E
    chain = energy.make_configuration(np.zeros((20, 3)), rows, np.zeros(4))
    energy.impose(*chain, rules, states, np.arange(4))
    found, pairs = structure(chain)
    assert pairs == [(0, 6, 0), (0, 12, 0)]
    assert found[4] == found[18] == lone_state
