"""Tracks, from labels through the networks to files and scores."""

import json
import pickle
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import pearsonr
from sklearn import metrics as reference
from sklearn.model_selection import cross_val_score
from toys import small_local, small_stack, with_tracks

from sklearn_ssp import Annotation, InputError, Notice, metrics
from sklearn_ssp.cli import main
from sklearn_ssp.datasets import load_dataset, save_dataset
from sklearn_ssp.io import write_predictions
from sklearn_ssp.models import predict_stream

KINDS = {"disorder": "probability", "membrane": "classes", "psi": "angle", "rsa": "number"}
FLOORS = {"disorder": 0.9, "membrane": 0.75, "psi": -15, "rsa": 0.9}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def model(train):
    """Each protein has labels for one track, or else for the states."""
    y = train[1]
    one_each = [
        Annotation(sequence=one.sequence, tracks={name: one.tracks[name]}, cluster=one.cluster)
        for one in with_tracks(y)
        for name in KINDS
    ]
    labels = [*y, *one_each]
    local = small_local(n_epochs=12, random_state=None)
    return small_stack(local=local).fit([one.sequence for one in labels], labels)


def ssp(line):
    return CliRunner(catch_exceptions=False).invoke(main, line.split())


def test_one_trunk_learns_every_kind_from_proteins_that_each_have_one(model, unseen):
    X, y = unseen[0], with_tracks(unseen[1])
    assert model.track_kinds_ == KINDS
    assert model.score(X, y) > 0.88
    for name, floor in FLOORS.items():
        assert metrics.SCORERS[name](model, X, y) > floor, name
    results = model.predict(X)
    assert [one.tracks["membrane"] for one in model.local_.predict(X)] == [
        one.tracks["membrane"] for one in results
    ]
    assert results.tolist() == [model.predict([one])[0] for one in X]
    rsa = np.concatenate([one.tracks["rsa"] for one in results])
    assert np.float32(0.1) <= rsa.min() < rsa.max() <= np.float32(0.7)


def test_unknown_values_teach_nothing(train, unseen):
    X, y = train
    known = [replace(one, tracks={"a": one.tracks["rsa"]}) for one in with_tracks(y[:20])]
    absent, unknown = (
        small_local().fit(X, [*known, *rest]).predict(unseen[0]).tolist()
        for rest in (y[20:], [replace(one, tracks={"a": [None] * len(one)}) for one in y[20:]])
    )
    assert absent == unknown


def test_tracks_can_be_chosen_given_a_kind_or_left_out(train):
    X, y = train[0], with_tracks(train[1])
    assert small_local(tracks=["rsa"]).fit(X, y).track_kinds_ == {"rsa": "number"}
    assert small_local(tracks={"psi": "number"}).fit(X, y).track_kinds_ == {"psi": "number"}
    plain = small_local().fit(*train).predict(X).tolist()
    assert small_local(tracks=None).fit(X, y).predict(X).tolist() == plain
    assert cross_val_score(small_local(), X, y, cv=2, scoring=metrics.SCORERS["psi"]).max() < 0
    for choice, cause in [
        ("rsa", "tracks must be"),
        (["ras"], "no training protein has labels for the track 'ras'"),
        ({"rsa": "real"}, "must be one of"),
        ({"psi": "probability"}, "'psi'.*outside 0 to 1"),
        ({"rsa": "classes"}, "'rsa'.*holds numbers"),
        ({"membrane": "number"}, "'membrane'.*expected numbers"),
    ]:
        with pytest.raises(ValueError, match=cause):
            small_local(tracks=choice).fit(X, y)


def test_an_annotation_checks_its_tracks_and_may_have_no_states():
    alone = Annotation(tracks={"a": [1, None, 3], "b": "x?y"})
    assert (len(alone), alone.states, alone.scored.any(), alone.strands) == (3, None, False, ())
    assert pickle.loads(pickle.dumps(alone)) == alone != replace(alone, tracks={"a": [1, 2, 3]})
    for tracks, cause in [
        ({"a": [1]}, "1 values for 2"),
        ({"a": [1, np.inf]}, "finite"),
        ({"a": ["in", "out"]}, "a letter for each"),
        ({"a": [[1], [2]]}, "one value"),
        ({"": "ab"}, "name"),
        ({"a": "a\n"}, "printed"),
        (["ab"], "dict"),
    ]:
        with pytest.raises(InputError, match=cause):
            Annotation("CC", tracks=tracks)


def test_tracks_pass_through_jsonl_unchanged(model, unseen):
    labels = [Annotation(sequence="MKV", tracks={"k d": [1e-9, None, 123456.7], "m": "é?-"})]
    labels += list(with_tracks(unseen[1][:2]))
    save_dataset(labels, "a.jsonl")
    assert load_dataset("a.jsonl")[1].tolist() == labels
    first = json.loads(Path("a.jsonl").read_text("utf-8").splitlines()[0])
    assert first == {"sequence": "MKV", "tracks": {"k d": [1e-9, None, 123456.7], "m": "é?-"}}
    for track in ([1, "2", 3], [True, False, True], 7, [1, 2]):
        Path("b.jsonl").write_text(json.dumps({"sequence": "MKV", "tracks": {"rsa": track}}))
        with pytest.raises(InputError, match=r"line 1: .*'rsa'"):
            load_dataset("b.jsonl")


def test_csv_has_a_column_for_each_track_and_keeps_text_as_text():
    tracks = {"rsa": [0.25, None, 1], "=side": "-?,", "n": '="a'}
    results = [Annotation("CCC", sequence="MKV", tracks=tracks), Annotation("C", sequence="M")]
    write_predictions(results, "a.csv")
    table = pd.read_csv("a.csv", keep_default_na=False).iloc[:, -8:-4].to_dict("list")
    assert table == {
        "rsa": ["0.25", "", "1.0", ""],
        "asa": ["56.0", "", "174.0", ""],
        "'=side": ["-", "", ",", ""],
        "track_n": ["'=", '"', "a", ""],
    }
    with pytest.raises(InputError, match="first protein lacks"):
        write_predictions(results[::-1], "b.csv")


def test_tracks_pass_through_a_dask_cluster(model, unseen):
    distributed = pytest.importorskip("distributed")
    records = list(enumerate(unseen[0]))
    with distributed.Client(processes=False, dashboard_address=None, set_as_default=False) as one:
        found = list(predict_stream(model, records, client=one))
    assert found == list(predict_stream(model, records))
    assert found[0].tracks.keys() == KINDS.keys()


def test_the_commands_train_predict_and_evaluate_tracks(train):
    y = [
        Annotation(sequence=one.sequence, tracks={"rsa": one.tracks["rsa"], "t": one.tracks["psi"]})
        for one in with_tracks(train[1])
    ]
    save_dataset(y, "a.jsonl")
    Path("a.fasta").write_text(f">a\n{train[0][0]}\n")
    trained = ssp("train a.jsonl --recipe krogh-riis --tracks rsa,t:angle -o m.joblib")
    assert "rsa (number), t (angle)" in trained.stderr
    assert ssp("predict a.fasta --model m.joblib -o a.csv").exit_code == 0
    assert pearsonr(pd.read_csv("a.csv")["rsa"], y[0].tracks["rsa"])[0] > 0.9
    assert "needs states" in ssp("predict a.fasta --model m.joblib").stderr
    assert ssp("report a.fasta --model m.joblib").exit_code == 0
    scores = json.loads(ssp("evaluate a.jsonl --model m.joblib --format json").stdout)["scores"]
    assert list(scores) == ["rsa_r", "rsa_error", "t_angle_error"]
    low, value, high = (scores["t_angle_error"][key] for key in ("low", "value", "high"))
    assert 0 < low < value < high < 20
    assert f"{value:#.3g}" in ssp("evaluate a.jsonl --model m.joblib").stdout
    assert "does not predict them: 't'" in ssp("evaluate a.jsonl").stderr
    save_dataset([replace(one, tracks={"t": one.tracks["t"]}) for one in y], "t.jsonl")
    assert "predicts none of these labels" in ssp("evaluate t.jsonl").stderr


@given(st.integers(0, 2**32 - 1))
def test_the_scores_are_those_of_scikit_learn_on_the_known_residues(seed):
    rng = np.random.default_rng(seed)
    weights, known = rng.random(3) + 0.1, rng.random((3, 30)) < 0.8
    options = {"sample_weight": np.broadcast_to(weights[:, None], known.shape)[known]}

    def check(measure, true, found, function, **more):
        hidden = np.where(known, true, "?" if true.dtype.kind == "U" else np.nan)
        score = metrics.track_score(hidden, found, measure=measure, sample_weight=weights)
        assert score == pytest.approx(function(true[known], found[known], **options, **more))

    classes = rng.choice(list("-HBS"), (2, 3, 30))
    check("accuracy", *classes, reference.accuracy_score)
    check("mcc", *classes, reference.matthews_corrcoef)
    check("f1", *classes, reference.f1_score, labels=list("HBS"), average="macro")
    check(
        "auc", rng.integers(2, size=(3, 30)), rng.random((3, 30)).round(1), reference.roc_auc_score
    )
    numbers = rng.normal(1000, 1, (2, 3, 30))
    check("error", *numbers, reference.mean_absolute_error)
    check("r2", *numbers, reference.r2_score)

    def pearson(x, y, sample_weight):
        (xx, xy), (_, yy) = np.cov(x, y, aweights=sample_weight)
        return xy / np.sqrt(xx * yy)

    check("r", *numbers, pearson)


def test_an_angles_error_goes_round_the_circle():
    true, found = (Annotation(tracks={"phi": one}) for one in ([179, 10], [-179, 350]))
    assert metrics.track_score([true], [found], "phi") == pytest.approx(11)
    with pytest.raises(InputError, match="no track 'phi'"):
        metrics.track_score([true], [Annotation("CC")], "phi")


def test_a_summary_scores_each_track_by_its_kind(model, unseen):
    y, results = with_tracks(unseen[1]), model.predict(unseen[0])
    summary = metrics.summarise(y, results, n_resamples=100)
    measures = {"disorder": "auc mcc", "membrane": "f1 accuracy", "psi": "angle_error"}
    for name, own in (measures | {"rsa": "r error"}).items():
        for measure in own.split():
            value, low, high = summary[f"{name}_{measure}"]
            assert value == pytest.approx(metrics.track_score(y, results, name, measure=measure))
            assert low < value < high


def test_a_track_with_one_value_is_not_learned(train):
    X, y = train
    y = [replace(one, tracks={"site": [1] + [None] * (len(one) - 1)}) for one in y]
    with pytest.warns(Notice, match="'site' are the same"):
        assert small_local().fit(X, y).track_kinds_ == {}
    with pytest.raises(InputError, match="'site' are the same"):
        small_local(tracks=["site"]).fit(X, y)


@pytest.mark.parametrize(
    ("tracks", "cause"),
    [
        ({"rsa": [20, 70, 45]}, "'rsa': its median is 45, but the model's values run from 0.1 to"),
        ({"membrane": "iMo"}, "'i' is not among the model's classes"),
        ({"disorder": "011"}, "give a list such as"),
    ],
)
def test_labels_in_another_unit_or_alphabet_are_named(model, tracks, cause):
    y = [Annotation(sequence="MKV", tracks=tracks)]
    with pytest.raises(InputError, match=cause):
        deepcopy(model).set_params(warm_start=True).fit(["MKV"], y)
    save_dataset(y, "a.jsonl")
    joblib.dump(model, "m.joblib")
    assert cause in ssp("evaluate a.jsonl --model m.joblib").stderr
