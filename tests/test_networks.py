"""Layers and pair kernels, against finite differences and plain statements of their formulas."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sklearn_ssp.estimators.targets import true_pairs
from sklearn_ssp.nn import kernels
from sklearn_ssp.nn.layers import Batch, Listed, Pass
from sklearn_ssp.nn.local import STATES_TASK, LocalNetwork, second_stage
from sklearn_ssp.nn.losses import cross_entropy
from sklearn_ssp.nn.mutation import mutate, substitution_table
from sklearn_ssp.nn.optimiser import Optimiser, orthogonalise
from sklearn_ssp.nn.tasks import Angle, Classes, Number, Probability
from sklearn_ssp.nn.trunk import Trunk
from sklearn_ssp.pairing import kernels as pair_kernels
from sklearn_ssp.pairing.dense import AllScores, DenseNetwork
from sklearn_ssp.pairing.listed import ListedNetwork
from sklearn_ssp.pairing.network import SideTargets
from sklearn_ssp.pairing.sampling import draw_examples, make_pair_labels, sampling_rates
from sklearn_ssp.runtime.streams import new_stream

seeds = st.integers(0, 2**32 - 1)
length_lists = st.lists(st.integers(1, 12), min_size=1, max_size=3)
trunks = st.builds(
    Trunk,
    encoding_size=st.integers(1, 3),
    window=st.sampled_from([1, 3, 5]),
    n_blocks=st.sampled_from([0, 1, 4]),
    width=st.just(6),
    context=st.booleans(),
)
BOTH = np.ones(2, dtype=bool)


def random_batch(rng, lengths, n_features=2):
    size = sum(lengths)
    codes = rng.integers(21, size=size).astype(np.int8)
    return Batch(codes, rng.normal(size=(size, n_features)), np.cumsum([0, *lengths]))


def random_allowed(rng, size, n_states):
    allowed = rng.random((size, n_states)) < 0.3
    allowed[np.arange(size), rng.integers(n_states, size=size)] = True
    return allowed


def random_side(rng, size):
    return SideTargets(random_allowed(rng, size, 8), rng.random(size))


def assert_gradients_match(loss, batch, rng):
    """In double precision, along a random direction of each weight array."""
    weights = {}
    loss(Pass(weights, batch, {}, rng))
    for array in weights.values():
        array += rng.normal(0, 0.2, array.shape)

    def run(weights):
        gradients = {name: np.zeros_like(array) for name, array in weights.items()}
        one = Pass(weights, batch, gradients, np.random.default_rng(0), dropout=0.2)
        value, gradient = loss(one)
        one.backward(gradient)
        return value, gradients

    for name, gradient in run(weights)[1].items():
        step = rng.normal(0, 1e-7, gradient.shape)
        up, down = (run(weights | {name: weights[name] + s})[0] for s in (step, -step))
        assert (up - down) / 2 == pytest.approx(np.sum(gradient * step), rel=1e-3, abs=1e-11), name


TASKS = {
    STATES_TASK: Classes("GHIEBSTC"),
    "classes": Classes("-ab"),
    "probability": Probability(),
    "number": Number(3.0, 2.0, -9.0, 9.0),
    "angle": Angle(),
}


@given(
    seeds,
    length_lists,
    trunks,
    st.sampled_from([0, 2]),
    st.sampled_from([0, 5]),
    st.sets(st.sampled_from(list(TASKS)), min_size=1),
)
def test_gradients_of_the_local_network_with_any_mix_of_tasks(
    seed, lengths, trunk, n_features, hidden_size, names
):
    rng, tasks = np.random.default_rng(seed), {name: TASKS[name] for name in sorted(names)}

    def targets(length):
        unknown = np.where(rng.random((length, 1)) < 0.3, np.nan, 0)
        tables = {name: rng.random((length, tasks[name].n_outputs)) + unknown for name in tasks}
        tables = {name: table for name, table in tables.items() if rng.random() < 0.8}
        return tables | {STATES_TASK: random_allowed(rng, length, 8)}

    objective = LocalNetwork(trunk, hidden_size, tasks).objective(
        list(map(targets, lengths)), rng.random(len(lengths))
    )
    batch, shard = random_batch(rng, lengths, n_features), range(len(lengths))
    assert_gradients_match(lambda run: objective(run, shard, None), batch, rng)


@settings(max_examples=10)
@given(seeds, length_lists)
def test_gradients_of_the_second_stage(seed, lengths):
    rng = np.random.default_rng(seed)
    allowed, batch = random_allowed(rng, sum(lengths), 3), random_batch(rng, lengths, 3)
    weights = rng.random(len(allowed))
    assert_gradients_match(
        lambda run: cross_entropy(second_stage(run), allowed, weights), batch, rng
    )


@given(
    seeds, length_lists, trunks, st.sampled_from([0, 5]), st.booleans(), st.sampled_from([0, 0.3])
)
def test_gradients_of_the_pair_network(seed, lengths, trunk, hidden_size, geometry, state_weight):
    rng = np.random.default_rng(seed)
    labels = [
        make_pair_labels(rng.integers(-1, 2, length), np.array([[0, 4, 0], [1, 5, 1]]), np.ones(2))
        for length in np.add(lengths, 5)
    ]
    batch = random_batch(rng, np.add(lengths, 5))
    examples = draw_examples(labels, BOTH, np.full(4, 0.7), new_stream(seed))
    network = DenseNetwork(trunk, hidden_size, geometry, state_weight)
    weights, side = rng.random(examples.targets.shape), random_side(rng, len(batch.codes))
    assert_gradients_match(lambda run: network.loss(run, examples, weights, side), batch, rng)


@given(
    seeds,
    trunks,
    st.sampled_from([0, 5]),
    st.booleans(),
    st.sampled_from([0, 0.3]),
    st.integers(0, 5),
)
@settings(max_examples=25)
def test_gradients_of_the_listed_network(
    seed, trunk, hidden_size, geometry, state_weight, n_blocks
):
    rng, every = np.random.default_rng(seed), np.column_stack(np.triu_indices(10, 3))
    first, second = (every[rng.random(len(every)) < 0.6] for _ in range(2))
    pairs = np.vstack([first, second + 10])
    listed = Listed(pairs, rng.normal(size=(len(pairs), 3)), np.array([0, len(first), len(pairs)]))
    network = ListedNetwork(trunk, hidden_size, geometry, state_weight, n_blocks)
    labels = *rng.random((2, len(pairs), 2)), random_side(rng, 20)
    batch = random_batch(rng, [10, 10])._replace(listed=listed)
    assert_gradients_match(lambda run: network.loss(run, *labels), batch, rng)


@given(seeds, length_lists, st.sampled_from([1, 3, 15]), st.sampled_from([1, 2, 8]))
def test_windows_stop_at_each_proteins_ends(seed, lengths, size, stride):
    _, x, bounds, _ = random_batch(np.random.default_rng(seed), lengths)
    expected = []
    for protein in np.split(x, bounds[1:-1]):
        padded = np.pad(protein, [(size // 2 * stride,) * 2, (0, 0)])
        expected += [padded[i::stride][:size].ravel() for i in range(len(protein))]
    np.testing.assert_array_equal(kernels.windows(x, bounds, size, stride), expected)


@given(seeds, length_lists, trunks)
def test_proteins_in_a_batch_do_not_see_each_other(seed, lengths, trunk):
    rng = np.random.default_rng(seed)
    batch, weights = random_batch(rng, [*lengths, 7]), {}
    trunk.project(Pass(weights, batch, rng=rng), 3)
    weights = {name: rng.normal(size=array.shape) for name, array in weights.items()}
    last = Batch(batch.codes[-7:], batch.features[-7:], np.array([0, 7]))
    together, alone = (trunk.project(Pass(weights, one), 3) for one in (batch, last))
    np.testing.assert_allclose(together[-7:], alone, atol=1e-8)


@given(seeds, st.integers(4, 24))
def test_pair_outputs_and_best_partners_follow_the_formula(seed, length):
    rng = np.random.default_rng(seed)
    shapes = [(length, 5, 6), (pair_kernels.N_BINS, 2, 6), (2, 6)]
    parts, separation, output = (rng.normal(size=shape).astype(np.float32) for shape in shapes)
    head = pair_kernels.Head(parts, separation, output, np.float32(0))
    pairs = np.column_stack(np.triu_indices(length, 3)).astype(np.int32)
    dense = np.full((length, length, 2), -np.inf)
    for i, j in pairs:
        shared = parts[(i + j) // 2, 2 + (i + j) % 2] + (parts[j, 4] - parts[i, 4]) / (j - i + 16)
        orders = np.array([parts[i, 0] + parts[j, 1], parts[j, 0] + parts[i, 1]])
        hidden = np.maximum(orders + shared + separation[j - i], 0)
        dense[i, j] = dense[j, i] = output @ hidden.sum(axis=0)
    np.testing.assert_allclose(pair_kernels.score(head, pairs), dense[tuple(pairs.T)], atol=1e-4)

    floors = np.float32([-1, 1])
    _, found = pair_kernels.best_partners(head, np.arange(length), 3, floors, 1, 0)
    for i, direction in np.ndindex(length, 2):
        row = dense[i, :, direction]
        expected = {j for j in np.argsort(-row)[:3] if row[j] > floors[direction]}
        assert set(found[i, direction]) - {-1} == expected


@given(seeds, st.integers(1, 60), st.integers(2, 5))
def test_threads_that_share_a_chain_find_the_same_partners_even_among_ties(seed, length, n_threads):
    rng = np.random.default_rng(seed)
    shapes = [(length, 5, 2), (pair_kernels.N_BINS, 2, 2), (2, 2)]
    parts, separation, output = (rng.integers(-1, 2, shape).astype(np.float32) for shape in shapes)
    parts[:, pair_kernels.BETWEEN] = 0
    head, residues = pair_kernels.Head(parts, separation, output, np.float32(0)), np.arange(length)
    alone, shared = (
        AllScores(head, np.zeros(2), count).best(residues, 3, np.array([-2.0, 0.0]))
        for count in (1, n_threads)
    )
    np.testing.assert_array_equal(shared, alone)


def test_each_positive_comes_with_one_negative_of_each_kind(train):
    labels, antiparallel = [true_pairs(label) for label in train[1]] * 20, np.array([True, False])
    rates = sampling_rates(labels, antiparallel, 1)
    pairs, targets, represented = draw_examples(labels, antiparallel, rates, new_stream(0))
    positive = targets[:, 0] == 1
    kinds = np.concatenate([label.in_sheet for label in labels])[pairs[~positive]].sum(axis=1)
    assert positive.sum() == sum(label.targets[:, 0].sum() for label in labels)
    np.testing.assert_allclose(np.bincount(kinds), positive.sum(), rtol=0.06)
    n_pairs = sum(len(np.triu_indices(len(label.in_sheet), 3)[0]) for label in labels)
    assert represented.sum() == pytest.approx(n_pairs, rel=0.04)


def test_mutation_swaps_at_its_rate_and_prefers_similar_residues():
    valine, isoleucine, aspartate = 19, 9, 3
    codes = np.full(20_000, valine, dtype=np.int8)
    mutate(codes, substitution_table([np.arange(20)]), codes, 0.25, new_stream(0))
    counts = np.bincount(codes)
    assert counts[valine] / len(codes) == pytest.approx(0.75, abs=0.01)
    assert counts[isoleucine] > 4 * counts[aspartate] > 0


def test_the_optimiser_follows_adam():
    rng = np.random.default_rng(0)
    expected, mean, square = rng.normal(size=5), 0, 0
    optimiser = Optimiser({"matrix": expected.astype(np.float32)}, weight_decay=0.1, peak_rate=0.01)
    for count, gradient in enumerate(rng.normal(size=(10, 5)), start=1):
        optimiser.update(gradient.astype(np.float32), 0.01)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        step = mean / (1 - 0.9**count) / np.sqrt(square / (1 - 0.99**count))
        expected = expected - 0.01 * (step + 0.1 * expected)
    np.testing.assert_allclose(optimiser.weights["matrix"], expected, atol=1e-5)


@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_orthogonal_steps_have_singular_values_near_one(shape):
    matrix = np.random.default_rng(0).normal(0, 30, shape)
    np.testing.assert_allclose(np.linalg.svd(orthogonalise(matrix))[1], 1, atol=0.35)


def test_every_finite_half_is_standardised_as_numpy_would():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    halves = halves[np.isfinite(halves)].reshape(-1, 4)
    scaling = np.array([[0, 1.5, -300, 1e-6], [1, 0.3, 40, 1e-4]], dtype=np.float32)
    found = np.empty(halves.shape, dtype=np.float32)
    kernels.standardise_halves(halves.view(np.uint16), scaling, found)
    np.testing.assert_array_equal(found, (halves.astype(np.float32) - scaling[0]) / scaling[1])


def test_an_angle_with_two_likely_values_is_learned_as_the_commoner_one():
    task, point = Angle(), np.zeros((1, 2), dtype=np.float32)
    targets = task.encode([-45.0] * 7 + [135.0, 120.0, 100.0, 90.0])
    for _ in range(500):
        point -= 0.005 * task.loss(point.repeat(11, axis=0), targets, np.ones(11))[1].sum(axis=0)
    assert task.decode(task.estimate(point)) == pytest.approx(-45, abs=2)
