import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_threading import plain_threading
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from toys import charges

from sklearn_ssp import InputError, PerResidue, ThreadingPotentials
from sklearn_ssp.alphabet import AMINO_ACIDS, encode_sequence, encode_states
from sklearn_ssp.potentials import gapless
from sklearn_ssp.potentials import tables as potentials


def table(cells):
    return np.vstack([cell.per_residue for cell in cells[:, 0]])


def geometry(label, coordinates=None):
    coordinates = label.coordinates if coordinates is None else coordinates
    return potentials.measure(encode_sequence(label.sequence), coordinates)


@pytest.fixture(scope="module")
def step(train):
    return ThreadingPotentials(random_state=0).fit(*train)


@settings(max_examples=25)
@given(st.integers(0, 2**32 - 1), st.integers(1, 400), st.sampled_from([1, 5, 17]))
def test_the_kernel_follows_the_plain_statement(seed, length, window):
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 900, size=3)
    energies, states = (
        [rng.normal(size=(n, 20)) for n in sizes],
        [rng.integers(3, size=n) for n in sizes],
    )
    library = gapless.make_library(energies, states, np.full(20, 0.05), window)
    codes = rng.integers(21, size=length).astype(np.int8)
    expected = plain_threading(codes, library, window)
    np.testing.assert_allclose(gapless.thread(codes, library, window), expected, atol=1e-4)


def test_a_window_never_reaches_into_the_next_template():
    rng = np.random.default_rng(0)
    energies, states = rng.normal(size=(2, 6, 20)), rng.integers(3, size=(2, 6))
    libraries = [gapless.make_library(energies[::k], states[::k], np.ones(20), 17) for k in (1, -1)]
    codes = rng.integers(20, size=30).astype(np.int8)
    np.testing.assert_allclose(*(gapless.thread(codes, one, 17) for one in libraries), rtol=1e-3)


def test_only_the_signed_distance_tells_a_mirror_image(train):
    label = train[1][0]
    real, mirrored = geometry(label), geometry(label, label.coordinates * [-1, 1, 1])
    assert all((real.bins[gap] == mirrored.bins[gap]).all() for gap in (2, 4))
    assert (real.bins[3] + mirrored.bins[3] == len(potentials.SHORT_RANGE_EDGES[3])).all()


def test_fragments_stop_at_breaks_and_missing_atoms(train):
    coordinates = train[1][0].coordinates.copy()
    coordinates[10:] += 100
    coordinates[20] = np.nan
    measured = geometry(train[1][0], coordinates)
    assert np.flatnonzero(measured.bins[2] < 0).tolist() == [8, 9, 18, 19, 20]
    assert 20 not in measured.contacts


def test_energies_are_log_ratios_of_counts(train):
    chains = [geometry(label) for label in train[1]]
    tables, alanine = potentials.invert(chains), AMINO_ACIDS.index("A")
    usual = tables.background[alanine]

    def energy(codes):
        return -np.log((codes.count(alanine) + 100 * usual) / (len(codes) + 100) / usual)

    second = [c.codes[i + 1] for c in chains for i, bin_ in enumerate(c.bins[4]) if bin_ == 1]
    assert tables.short_range[4][1, 1, alanine] == pytest.approx(energy(second))
    assert energy(second) < -0.3
    touching, lonely = [], []
    for chain, label in zip(chains, train[1], strict=True):
        sides = xyz = label.coordinates.astype(float)
        outwards = 2 * xyz[1:-1] - xyz[:-2] - xyz[2:]
        sides[1:-1] += 3 * outwards / np.linalg.norm(outwards, axis=1, keepdims=True)
        for i, code in enumerate(chain.codes):
            close = np.linalg.norm(sides - sides[i], axis=1) <= 9
            others = chain.codes[close & (np.abs(np.arange(len(sides)) - i) >= 3)].tolist()
            touching += others if code == 10 else []
            lonely += [code] if len(others) == 1 else []
    assert tables.contact[10, alanine] == pytest.approx(energy(touching))
    assert tables.burial[1, alanine] == pytest.approx(energy(lonely))


def test_the_features_are_named_blocks_of_shares(step, unseen):
    rows, names = table(step.transform(unseen[0])), step.get_feature_names_out().tolist()
    assert names[::9] + names[-1:] == ["H-4", "E-4", "C-4", "C+4"]
    assert 0 <= rows.min() < rows.max() <= 1
    centre = rows[:, [names.index(f"{state}+0") for state in "HEC"]]
    np.testing.assert_allclose(centre.sum(axis=1), 1, atol=1e-5)
    np.testing.assert_array_equal(rows[:20, names.index("E+2")], centre[2:22, 1])
    assert np.mean(centre.argmax(axis=1) == encode_states("".join(map(str, unseen[1])))) > 0.7


def test_the_features_of_an_earlier_step_are_kept(step, train):
    X, y = train
    given, after = charges(X), clone(step)
    expected = np.hstack([table(given), table(clone(step).fit_transform(X, y))])
    np.testing.assert_array_equal(table(after.fit_transform(given, y)), expected)
    assert table(after.transform(given)).shape[1] == len(after.get_feature_names_out()) == 28


def test_a_cluster_has_no_say_in_its_own_features(step, train):
    X, y = train
    altered = [
        replace(one, states="H" * len(one), coordinates=one.coordinates[::-1]) if k < 2 else one
        for k, one in enumerate(y)
    ]
    assert (y[0].cluster, y[1].cluster) == (0, 0)
    first, second = (clone(step).fit_transform(X, labels) for labels in (y, altered))
    np.testing.assert_array_equal(table(first[:2]), table(second[:2]))
    assert not np.array_equal(table(first[2:]), table(second[2:]))


def test_features_depend_on_neither_batch_nor_threads(step, train, unseen):
    serial = clone(step).set_params(n_jobs=1).fit(*train)
    together = step.transform(unseen[0])
    np.testing.assert_array_equal(table(serial.transform(unseen[0][5:6])), table(together[5:6]))
    assert table(step.transform(["M", "XU"])).shape == (3, 27)


def test_a_long_chain_needs_little_more_memory_than_its_features(step):
    step.transform(["MKV"])
    tracemalloc.start()
    size = table(step.transform(["MKVLAWGSDE" * 3500])).nbytes
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * size + 32 * 2**20


def test_without_coordinates_the_advice_works(step, train, unseen):
    X, y = train[0], [label.states for label in train[1]]
    with pytest.raises(InputError, match="FrozenEstimator"):
        make_pipeline(ThreadingPotentials(), PerResidue(GaussianNB())).fit(X, y)
    pipeline = make_pipeline(FrozenEstimator(step), PerResidue(GaussianNB())).fit(X, y)
    assert pipeline.score(*unseen) > 0.7


def test_chains_without_coordinates_still_get_features(step, train):
    X, y = train
    some = [one if k < 6 else replace(one, coordinates=None) for k, one in enumerate(y)]
    model = clone(step)
    np.testing.assert_array_equal(
        table(model.fit_transform(X, some)[6:]), table(model.transform(X[6:]))
    )
    with pytest.raises(InputError, match="two unrelated proteins"):
        model.fit_transform(X[:2], y[:2])


@pytest.mark.parametrize(("factor", "cause"), [(0.1, "angstroms"), (np.nan, "no coordinates")])
def test_unusable_coordinates_are_refused(train, factor, cause):
    y = [replace(one, coordinates=one.coordinates * factor) for one in train[1]]
    with pytest.raises(InputError, match=cause):
        ThreadingPotentials().fit(train[0], y)
