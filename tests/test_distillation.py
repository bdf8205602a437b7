import tracemalloc
from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from needs import module_or_unavailable
from scipy.special import log_softmax, softmax
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from toys import charges, small_local, small_sheet, small_stack, toy_proteins, with_tracks

from sklearn_ssp import Annotation, ESMEmbedder, InputError, load_model, metrics
from sklearn_ssp.alphabet import AMINO_ACIDS
from sklearn_ssp.esm.profiles import ProfileHead
from sklearn_ssp.estimators.targets import LikelyPairs, blended_pairs, blended_tables, true_tables
from sklearn_ssp.models import distil
from sklearn_ssp.models.teachers import Teachers
from sklearn_ssp.nn.layers import Proteins
from sklearn_ssp.nn.local import STATES_TASK
from sklearn_ssp.nn.losses import cross_entropy
from sklearn_ssp.nn.mutation import cumulative
from sklearn_ssp.nn.tasks import Classes, Probability
from sklearn_ssp.nn.training import Schedule, train

EIGHT = {"n_states": 8, "second_stage": False, "random_state": None}


def small_student(**params):
    parts = {"local": small_local(**EIGHT, n_epochs=1), "sheet": small_sheet(n_epochs=1)}
    return small_stack(**parts | params)


@pytest.fixture(scope="module")
def teacher():
    return small_stack(local=small_local(**EIGHT)).fit(*toy_proteins(60, seed=2))


def test_a_teacher_outweighs_wrong_labels(teacher, unseen):
    X, y = toy_proteins(40, seed=3)
    swap = str.maketrans("HCT", "CHH")
    wrong = [
        replace(one, states=one.states.translate(swap), states8=one.states8.translate(swap))
        for one in y
    ]
    student = small_student()
    plain, taught = (
        student.fit(X, wrong).local_,
        distil(student, [teacher], X, wrong, n_epochs=30).local_,
    )
    assert plain.score(*unseen) < 0.5 < 0.8 < taught.score(*unseen)


def test_a_teacher_gives_pairs_to_chains_without_them(teacher, unseen):
    X, y = toy_proteins(60, seed=3)
    labels = [one if k % 10 == 0 else replace(one, pairs=None) for k, one in enumerate(y)]
    plain = small_student().fit(X, labels)
    taught = distil(small_student(), [teacher], X, labels, n_epochs=30)
    before, after = (
        metrics.pair_f1_score(unseen[1], m.predict(unseen[0])) for m in (plain, taught)
    )
    assert after > before + 0.1


def test_threads_do_not_change_the_student_and_it_holds_no_teacher(esm):
    X, y = toy_proteins(8, seed=0)
    teachers, student = [load_model("esm2-8m")], small_student()
    first, second = (
        distil(student.set_params(n_jobs=n), teachers, X, y, n_epochs=1) for n in (1, 2)
    )
    assert first.predict(X).tolist() == second.predict(X).tolist()
    assert not hasattr(student, "local_")
    assert vars(first).keys() == vars(student.fit(X, y)).keys()


def test_a_teacher_may_have_a_feature_step_that_reads_strings():
    X, y = toy_proteins(8, seed=0)
    teacher = make_pipeline(FunctionTransformer(charges), small_student()).fit(X, y)
    assert distil(small_student(), [teacher], iter(X), y, n_epochs=1).n_residue_features_ == 0


def test_what_cannot_teach_or_learn_is_refused(teacher):
    X, y = toy_proteins(8, seed=0)
    for student, teachers, cause in [
        (small_stack(), [teacher], "n_states=8"),
        (small_student(), [teacher, "esm2-8m"], r"teachers\[1\].*load_model"),
        (small_student(), teacher, "a list"),
        (small_student(), [small_student()], "a fitted annealer"),
        (small_student(), [teacher.local_], "a fitted annealer"),
    ]:
        with pytest.raises(InputError, match=cause):
            distil(student, teachers, X, y)
    with pytest.raises(InputError, match="each teacher"):
        distil(small_student(), [teacher], X, y, shares=[1, 2])


def test_teachers_label_no_unscored_residue_of_a_labelled_chain(teacher):
    X, [label] = toy_proteins(1, seed=0)
    masked = replace(label, mask=np.arange(len(label)) > 4)
    own, unlabelled = Teachers([teacher], None).targets(
        [X[0]] * 2, [masked, None], teacher.local_.tasks
    )
    np.testing.assert_allclose(own.tables[STATES_TASK].sum(axis=1), masked.mask, atol=1e-5)
    np.testing.assert_allclose(unlabelled.tables[STATES_TASK].sum(axis=1), 1, atol=1e-5)
    assert (own.pairs.in_sheet[:5].max(), unlabelled.pairs.in_sheet.min()) == (-1, 0)


def test_unlabelled_sequences_teach_states_pairs_and_tracks(unseen):
    X, y = toy_proteins(60, seed=2)
    teacher = small_stack(local=small_local(**EIGHT)).fit(X, with_tracks(y))
    X, y = toy_proteins(6, seed=5)
    records = (("name", sequence) for sequence in toy_proteins(150, seed=6)[0])
    few, many = (
        distil(small_student(cv=0.3), [teacher], X, with_tracks(y), unlabelled=more, n_epochs=8)
        for more in ((), records)
    )
    for name in ("q3", "pair_f1", "rsa"):
        before, after = (
            metrics.SCORERS[name](one, unseen[0], with_tracks(unseen[1])) for one in (few, many)
        )
        assert after > before + 0.02, name


def test_memory_does_not_grow_with_the_unlabelled_sequences(teacher, monkeypatch):
    monkeypatch.setattr("sklearn_ssp.models.distillation._PROTEINS_AT_ONCE", 20)
    X, y = toy_proteins(12, seed=5)

    def peak(count):
        tracemalloc.start()
        more = (X[k % 6] for k in range(count))
        distil(small_student(n_jobs=1, n_steps=2), [teacher], X, y, unlabelled=more, n_epochs=1)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    peak(1)  # Whatever is loaded only once.
    # In memory, the targets of each protein would take over 5 kB.
    assert peak(900) - peak(300) < 600 * 1000


def test_a_fitted_student_goes_on_from_its_weights(teacher, unseen):
    X, y = toy_proteins(6, seed=5)
    cold, warm = (
        distil(copy(teacher).set_params(warm_start=is_warm, cv=0.3), [teacher], X, y, n_epochs=1)
        for is_warm in (False, True)
    )
    assert warm.local_.score(*unseen) > cold.local_.score(*unseen) + 0.03
    assert warm.min_probability_ == teacher.min_probability_ != cold.min_probability_


def test_unlabelled_sequences_may_be_a_data_frames_column(teacher):
    (X, y), more = toy_proteins(12, seed=5), toy_proteins(3, seed=6)[0]
    first, second = (
        distil(small_student(), [teacher], X, y, unlabelled=form, n_epochs=1).predict(X[:1])[0]
        for form in (more, pd.DataFrame({"sequence": more}))
    )
    assert first == second


def test_targets_blend_the_teachers_with_what_is_known():
    label = Annotation("HECCE", [(1, 4, "parallel")], mask=[1, 1, 0, 1, 1])
    label = replace(label, tracks={"p": [1, 0, None, 0, 0]})
    truths = true_tables(label, {STATES_TASK: Classes("GHIEBSTC"), "p": Probability()})
    estimates = {STATES_TASK: np.full((5, 8), 1 / 8), "p": np.full((5, 1), 0.5)}
    states, track = blended_tables(truths, estimates, 0.8).values()
    np.testing.assert_allclose(states[1], [0.1, 0.1, 0.1, 0.2, 0.2, 0.1, 0.1, 0.1], rtol=1e-6)
    np.testing.assert_allclose(track[:3, 0], [0.6, 0.4, 0.5], rtol=1e-6)
    guesses = [LikelyPairs(np.array([row]), np.array([0.5])) for row in ([0, 3, 0], [1, 4, 1])]
    for one, expected in ((label, [0.3, 0.3]), (replace(label, pairs=None), [0.375, 0.125])):
        np.testing.assert_allclose(
            blended_pairs(one, guesses, np.array([0.6, 0.2])).targets, np.diag(expected), rtol=1e-6
        )


@given(st.integers(0, 2**32 - 1))
def test_the_loss_of_soft_targets_follows_its_formula(seed):
    logits, targets = np.random.default_rng(seed).random((2, 5, 8))
    weights = np.arange(5.0)
    loss, gradient = cross_entropy(logits, targets, weights)
    assert loss == pytest.approx(-np.sum(weights[:, None] * targets * log_softmax(logits, axis=1)))
    step = np.eye(5, 8) * 1e-6
    change = cross_entropy(logits + step, targets, weights)[0] - loss
    assert change == pytest.approx(np.vdot(gradient, step), abs=1e-9)


def test_temperature_scaling_undoes_underconfidence(unseen):
    local = small_local(**EIGHT | {"random_state": 0}).fit(*toy_proteins(30, seed=2))
    for network in local.networks_:
        network |= {name: network[name] / 2 for name in ("output.matrix", "output.bias")}
    before = metrics.calibration_error(unseen[1], local.predict(unseen[0]))
    X, y = toy_proteins(20, seed=4)
    local.calibrate(X, y)
    assert metrics.calibration_error(unseen[1], local.predict(unseen[0])) < before / 2


def test_variants_take_each_residue_from_its_own_profile():
    def objective(run, shard, _):
        seen.append(run.batch.codes.reshape(-1, 20))
        return 0.0, np.zeros_like(run.encode(1))

    seen, count = [], 30
    inputs = Proteins(
        [np.zeros(20, np.int8)] * count, [np.zeros((20, 0))] * count, np.zeros((2, 0))
    )._replace(profiles=[cumulative(np.eye(20))] * count)
    train(
        objective,
        inputs,
        np.arange(count),
        Schedule(10, 60, 0.1, 0, 0, 0.3),
        np.random.default_rng(0),
    )
    variants = np.vstack(seen)[:, 1:]
    assert ((variants == np.arange(1, 20)) | np.isin(variants, [0, 20])).all()
    assert np.mean(variants != 0) == pytest.approx(0.3, abs=0.04)


def test_profiles_are_the_language_models_own_outputs_with_the_seen_residue_damped(esm):
    torch, transformers = map(module_or_unavailable, ["torch", "transformers"])
    sequence, repository = "MKIVYWSGTGNTEKMAELIAKGIIESG", "facebook/esm2_t6_8M_UR50D"
    tokenizer = transformers.EsmTokenizer.from_pretrained(repository)
    with torch.inference_mode():
        model = transformers.EsmForMaskedLM.from_pretrained(repository)
        logits = model(**tokenizer(sequence, return_tensors="pt")).logits[0, 1:-1].numpy()
    logits = logits[:, tokenizer.convert_tokens_to_ids(list(AMINO_ACIDS))]
    logits[range(len(sequence)), list(map(AMINO_ACIDS.index, sequence))] -= np.log(21)
    [[protein]] = ESMEmbedder("esm2-8m", pairs=False, precision="float32").transform([sequence])
    np.testing.assert_allclose(ProfileHead(esm)(protein), softmax(logits, axis=1), atol=2e-3)
