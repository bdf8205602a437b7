from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import matthews_corrcoef

from sklearn_ssp import Annotation, InputError, load_model, metrics

two_labellings = st.lists(st.tuples(*[st.sampled_from("HHEC")] * 2), min_size=1, max_size=40).map(
    lambda columns: ["".join(row) for row in zip(*columns, strict=True)]
)


@pytest.mark.parametrize(
    ("prediction", "sov", "refined"),
    [  # Zemla et al. 1999, and Liu and Wang 2018.
        ("CHCHCHCHCHCC", 0.125, 0.149),
        ("CHHHCHHHCHHC", 0.406, 0.371),
        ("CHHCCHHHHHCC", 0.523, 0.464),
        ("CCCHHHHCCCCC", 0.544, 0.459),
        ("CCCHHHHHHCCC", 0.806, 0.678),
        ("CCCHHHHHHHHC", 0.944, 0.937),
    ],
)
def test_segment_overlap_gives_the_published_values(prediction, sov, refined):
    labels = ["CHHHHHHHHHHC"], [prediction]
    assert metrics.sov_score(*labels) == pytest.approx(sov, abs=6e-4)
    assert metrics.sov_refine_score(*labels) == pytest.approx(refined, abs=6e-4)


@given(two_labellings)
def test_sov_follows_its_definition(labellings):
    true, predicted = (
        [(state, {i for i, _ in run}) for state, run in groupby(enumerate(one), lambda x: x[1])]
        for one in labellings
    )
    total = normaliser = 0
    for state, first in true:
        overlapping = [second for other, second in predicted if other == state and first & second]
        normaliser += len(first) * max(1, len(overlapping))
        for second in overlapping:
            shared, extent = len(first & second), len(first | second)
            allowed = min(extent - shared, shared, len(first) // 2, len(second) // 2)
            total += (shared + allowed) / extent * len(first)
    assert metrics.sov_score(labellings[:1], labellings[1:]) == pytest.approx(total / normaliser)


def test_segments_end_at_masked_residues_and_breaks():
    split = metrics.sov_score(["HHHH", "HHHH"], ["HHHH", "CCCC"])
    masked = Annotation("HHHHCHHHH", mask=[1, 1, 1, 1, 0, 1, 1, 1, 1])
    assert metrics.sov_score([masked], ["HHHHECCCC"]) == split == 0.5
    assert metrics.sov_score([Annotation("HHHHHHHH", breaks=[3])], ["HHHHCCCC"]) == split


def test_residue_scores_pool_over_scored_residues():
    labels = [Annotation("HHHEC", mask=[1, 1, 1, 1, 0]), "EC"], ["HHCEH", "CC"]
    assert metrics.q3_score(*labels) == pytest.approx(4 / 6)
    assert metrics.q3_score(*labels, sample_weight=[1, 3]) == pytest.approx(6 / 10)
    assert metrics.confusion_matrix(*labels).tolist() == [[2, 0, 1], [0, 1, 1], [0, 0, 1]]
    assert metrics.class_accuracy(*labels) == pytest.approx({"H": 2 / 3, "E": 1 / 2, "C": 1})
    assert metrics.f_measure(*labels, state="H") == pytest.approx(0.8)
    assert metrics.f_measure(*labels) == pytest.approx((0.8 + 2 / 3 + 0.5) / 3)
    assert metrics.mcc_score(*labels, state="H") == pytest.approx(6 / 72**0.5)
    assert metrics.mcc_score(*labels) == matthews_corrcoef(list("HHHEEC"), list("HHCECC"))


@pytest.mark.parametrize("name", ["q3_score", "f_measure", "auc_score", "sov_score"])
def test_a_weight_of_zero_drops_a_protein_and_senseless_weights_are_refused(name):
    score, truths = getattr(metrics, name), ["HHCC", "EECC"]
    guesses = [Annotation("HHHC", probabilities=np.eye(3)[[0, 0, 0, 2]])] * 2
    assert score(truths, guesses, sample_weight=[[2], [0]]) == score(truths[:1], guesses[:1])
    for weights in ([0, 0], [1, -1], [1, np.nan]):
        with pytest.raises(InputError, match="sample_weight"):
            score(truths, guesses, sample_weight=weights)


def test_eight_state_strings():
    labels = ["GHIEBSTC"], ["HHHEECTC"]
    assert (metrics.q3_score(*labels), metrics.q8_score(*labels)) == (1, 0.5)


def test_scores_of_probabilities():
    rows = [[0.8, 0.1, 0.1], [0.3, 0.1, 0.6], [0.4, 0.0, 0.6], [0.1, 0.1, 0.8]]
    labels = ["HHCC"], [Annotation("HCCC", probabilities=rows)]
    assert metrics.auc_score(*labels, state="H") == 0.75
    assert metrics.auc_score(*labels) == (0.75 + 0.875) / 2
    assert metrics.calibration_error(*labels) == pytest.approx((0.4 + 0.2) / 4)


def test_pair_scores_by_residue_and_by_strand():
    states = "EEECCEEECCEEE"
    truth = Annotation(
        states, [(0, 7, "antiparallel"), (1, 6, "antiparallel"), (5, 10, "parallel")]
    )
    guess = Annotation(states, [(0, 7, "parallel"), (0, 12, "antiparallel"), (5, 11), (6, 12)])
    scores = metrics.pair_precision_recall_f1
    assert scores([truth], [guess]) == pytest.approx((1 / 4, 1 / 3, 2 / 7))
    assert scores([truth], [guess], level="strand") == pytest.approx((2 / 3, 1, 4 / 5))
    assert scores([truth], [guess], direction="antiparallel") == (0, 0, 0)
    assert scores([truth], [Annotation(states, [])]) == (0, 0, 0)

    maps = np.zeros((2, 13, 13))
    for index, one in enumerate((truth, guess)):
        for i, j, *_ in one.pairs:
            maps[index, i, j] = 1
    expected = np.corrcoef(maps[:, *np.triu_indices(13, 1)])[0, 1]
    assert metrics.pair_mcc_score([truth], [guess]) == pytest.approx(expected)


def test_a_true_pairing_of_strands_is_claimed_once():
    truth, guess = (Annotation(s, [(0, 7), (2, 5)]) for s in ("EEECCEEE", "ECECCECE"))
    assert metrics.pair_precision_recall_f1([truth], [guess], level="strand")[:2] == (0.5, 1)


@pytest.mark.parametrize(
    ("score", "y_true", "y_pred", "cause"),
    [
        (metrics.q3_score, ["HH", "C"], ["H", "CC"], "protein 0 has 2 true states and 1"),
        (metrics.q3_score, ["HH"], ["HH", "C"], "1 labels for 2 predictions"),
        (metrics.q3_score, "HH", "HH", "not str"),
        (metrics.sov_score, [], [], "no residue to score"),
        (metrics.q8_score, ["HH"], ["HH"], "needs states8"),
        (metrics.auc_score, ["HC"], ["HH"], "needs probabilities"),
        (metrics.pair_f1_score, [Annotation("H", [])], ["H"], "needs pairs"),
    ],
)
def test_what_cannot_be_scored_is_refused(score, y_true, y_pred, cause):
    with pytest.raises(InputError, match=cause):
        score(y_true, y_pred)


def test_the_summary_holds_the_metrics_own_values(unseen):
    X, y = unseen
    results = load_model().predict(X)
    found = metrics.summarise(y, results)
    names = ("pair_precision", "pair_recall", "pair_f1")
    expected = {
        **{
            name: getattr(metrics, f"{name}_score")(y, results)
            for name in ("q3", "q8", "sov", "sov_refine")
        },
        **{f"q{state.lower()}": one for state, one in metrics.class_accuracy(y, results).items()},
        **dict(zip(names, metrics.pair_precision_recall_f1(y, results), strict=True)),
        "strand_pair_f1": metrics.pair_f1_score(y, results, level="strand"),
    }
    assert {name: one.value for name, one in found.items()} == pytest.approx(expected)
    assert all(one.low <= one.value <= one.high for one in found.values())


def test_intervals_resample_clusters_and_not_residues_or_copies():
    truths = [Annotation("H" * 50, cluster=k) for k in range(400)]
    predictions = ["H" * 50, "C" * 50] * 200
    margin = 1.96 * (0.25 / 400) ** 0.5
    for copies in (1, 3):
        estimate = metrics.summarise(truths * copies, predictions * copies)["q3"]
        assert estimate == pytest.approx((0.5, 0.5 - margin, 0.5 + margin), abs=0.006)
    assert metrics.summarise(truths[:1], predictions[:1])["q3"] == (1, None, None)


@given(st.lists(two_labellings, min_size=2, max_size=4))
def test_a_proteins_segment_overlap_does_not_depend_on_its_neighbours(proteins):
    truths, predictions = zip(*proteins, strict=True)
    for score in (metrics.sov_score, metrics.sov_refine_score):
        for k, weights in enumerate(np.eye(len(proteins)) + 1e-12):
            alone = score([truths[k]], [predictions[k]])
            assert score(truths, predictions, sample_weight=weights) == pytest.approx(
                alone, abs=1e-8
            )


def test_the_summary_passes_over_proteins_that_cannot_give_a_score():
    hairpin = Annotation("EECCEE", [(0, 5), (1, 4)], states8="EETTEE")
    hidden = Annotation("HH", [], states8="HH", mask=[0, 0])
    found = metrics.summarise([hairpin, "HHHH", hidden], [hairpin, "HHCC", hidden])
    assert (found["q3"].value, found["q8"], found["pair_f1"]) == (0.8, *[(1, None, None)] * 2)
    assert "q8" not in metrics.summarise(["HH", hidden], ["HH", hidden])
