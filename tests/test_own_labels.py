"""`ResidueClassifier` and `ResidueRegressor`, and the forms that labels may take."""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier, RidgeCV
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from toys import charges, small_local

from sklearn_ssp import (
    Annotation,
    ClusterKFold,
    ESMEmbedder,
    InputError,
    ResidueClassifier,
    ResidueRegressor,
    ThreadingPotentials,
    load_model,
)
from sklearn_ssp.cli import main
from sklearn_ssp.metrics import SCORERS
from sklearn_ssp.models import StreamingPipeline


def flags(X):
    return [np.isin(list(one), list("KR")) for one in X]


def strings(X):
    return ["".join(np.where(own, "1", "0")) for own in flags(X)]


FORMS = {
    "strings": (strings, ["0", "1"]),
    "booleans": (flags, [False, True]),
    "numbers": (lambda X: [(10 - 8 * own).tolist() for own in flags(X)], [2, 10]),
    "words": (lambda X: [np.where(own, "basic", "other") for own in flags(X)], ["basic", "other"]),
    "series": (lambda X: pd.Series([pd.Series(own, dtype="Int64") for own in flags(X)]), [0, 1]),
}


@pytest.mark.parametrize("table", [None, LogisticRegression(), RidgeClassifier()], ids=type)
@pytest.mark.parametrize("form", FORMS)
def test_any_labels_come_back_in_their_own_form(form, table, train, unseen):
    (labels_of, classes), X = FORMS[form], unseen[0]
    model = ResidueClassifier(table, random_state=0).fit(charges(train[0]), labels_of(train[0]))
    results = model.predict(charges(X))
    assert model.classes_.tolist() == classes
    assert list(map(list, results)) == list(map(list, labels_of(X)))
    assert isinstance(results[0], str) == (form == "strings")
    assert model.score(charges(X), labels_of(X)) == 1
    assert SCORERS["residue_auc"](model, charges(X), labels_of(X)) == 1
    for result, probabilities in zip(results, model.predict_proba(charges(X)), strict=True):
        assert model.classes_[probabilities.argmax(axis=1)].tolist() == list(result)
        np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)


@pytest.mark.parametrize("table", [None, LogisticRegression()], ids=type)
@pytest.mark.parametrize("unknown", ["?", "", None, np.nan, pd.NA], ids=repr)
def test_unknown_labels_teach_nothing_and_are_not_scored(unknown, table, train):
    X = train[0]
    y = [[unknown if k % 2 else int(flag) for k, flag in enumerate(own)] for own in flags(X)]
    y[0] = [unknown] * len(X[0])
    model = ResidueClassifier(table, random_state=0).fit(charges(X), y)
    assert (model.classes_.tolist(), model.score(charges(X), y)) == ([0, 1], 1)
    assert np.concatenate(model.predict_proba(charges(X))).max(axis=1).mean() > 0.9


@pytest.mark.parametrize("table", [None, Ridge(), RidgeCV()], ids=type)
def test_numbers_of_any_scale_are_learned(table, train, unseen):
    def numbers(X):
        return [np.where(np.arange(len(own)) % 5, 5000 + 300 * own, np.nan) for own in flags(X)]

    model = ResidueRegressor(table, random_state=0).fit(charges(train[0]), numbers(train[0]))
    X, y = charges(unseen[0]), numbers(unseen[0])
    assert model.score(X, y) > 0.97
    assert -15 < SCORERS["residue_error"](model, X, y) < 0
    assert [len(one) for one in model.predict(X)] == list(map(len, unseen[0]))


@pytest.mark.parametrize("kind", [ResidueClassifier, ResidueRegressor])
def test_results_depend_on_neither_threads_nor_batch_and_survive_saving(kind, train, tmp_path):
    X, y = train[0], flags(train[0])
    one, two = (kind(random_state=0, n_jobs=n).fit(X, y) for n in (1, 2))
    joblib.dump(two, tmp_path / "model")
    alone = [load_model(tmp_path / "model").predict([sequence])[0] for sequence in X[:4]]
    np.testing.assert_equal(list(one.predict(X)[:4]), alone)
    assert one.score(X, y) > 0.9


@pytest.mark.parametrize("step", ["function", "potentials", "esm"])
def test_they_work_behind_every_feature_step_and_in_searches(step, train, request):
    X, y = train[0][:12], strings(train[0][:12])
    if step == "esm":
        request.getfixturevalue("esm")
    steps = {
        "function": FunctionTransformer(charges),
        "potentials": FrozenEstimator(ThreadingPotentials(max_templates=3).fit(*train)),
        "esm": ESMEmbedder("esm2-8m", pairs=False),
    }
    pipeline = StreamingPipeline([("features", steps[step]), ("model", ResidueClassifier())])
    grid = {"model__window": [1, 3], "model__random_state": [0]}
    options = {"scoring": SCORERS["residue_mcc"], "error_score": "raise"}
    search = GridSearchCV(pipeline, grid, cv=ClusterKFold(2), **options).fit(X, y)
    assert search.best_estimator_.score(pd.DataFrame({"sequence": X}), y) > 0.95
    regressor = make_pipeline(clone(steps[step]), ResidueRegressor(Ridge()))
    assert list(map(len, cross_val_predict(regressor, X, flags(X), cv=2))) == list(map(len, X))


@pytest.mark.parametrize(
    ("kind", "second", "cause"),
    [
        (ResidueClassifier, "01", r"X\[1\] has 3 residues and y\[1\] has 2 labels"),
        (ResidueClassifier, 1, r"y\[1\]: expected a value for each residue, not int"),
        (ResidueClassifier, [0.5, 1, 0], r"y\[1\]: .*ResidueRegressor"),
        (ResidueClassifier, "010", r"y\[1\]: .*words, or both numbers"),
        (ResidueClassifier, [0, "a", 1], r"y\[1\]: it mixes"),
        (ResidueClassifier, np.eye(3), r"y\[1\]: expected one value"),
        (ResidueClassifier, Annotation("CCC"), r"y\[1\]: it is an Annotation"),
        (ResidueClassifier, [0, 0, None], "2 to 256 classes, and y has 1"),
        (ResidueRegressor, "010", r"y\[1\]: expected numbers"),
        (ResidueRegressor, [0, np.inf, 1], r"y\[1\]: .*finite"),
        (ResidueRegressor, [0.0] * 4, r"y\[1\] has 4"),
    ],
)
def test_bad_labels_are_refused_with_the_proteins_position(kind, second, cause):
    with pytest.raises(InputError, match=cause):
        kind().fit(["MK", "MKV"], [[0, 0], second])


def test_the_auc_refuses_labels_of_other_classes(train):
    X = train[0]
    model = ResidueClassifier(n_epochs=1).fit(X, strings(X))
    for scored in (model, ResidueRegressor(n_epochs=1).fit(X, flags(X))):
        with pytest.raises(InputError, match="labels of those"):
            SCORERS["residue_auc"](scored, X, flags(X))


@pytest.mark.parametrize("table", [None, make_pipeline(StandardScaler(), LogisticRegression())])
def test_weights_decide_between_labels_that_disagree(table, train):
    X = train[0]
    both = charges([*X, *X]), [*flags(X), *(~own for own in flags(X))]
    model = ResidueClassifier(table, random_state=0)
    for weights, expected in (([9, 1], 1), ([1, 9], 0)):
        model.fit(*both, sample_weight=np.repeat(weights, len(X)))
        assert model.score(charges(X), flags(X)) == expected
    with pytest.raises(InputError, match="one number for each protein"):
        model.fit(*both, sample_weight=both[1])


def test_a_warm_start_keeps_the_classes_and_what_was_learned(train, unseen):
    X = train[0]
    model = ResidueClassifier(random_state=0).fit(X, strings(X)).set_params(warm_start=True)
    model.fit(["AAAA"], ["0000"])
    assert model.classes_.tolist() == ["0", "1"]
    assert model.score(unseen[0], strings(unseen[0])) == 1
    with pytest.raises(InputError, match=r"y\[0\]: a warm start keeps the classes"):
        model.fit(["AAAA"], ["0002"])


def test_the_command_writes_the_labels_as_a_track(train, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    joblib.dump(ResidueClassifier(random_state=0).fit(train[0], strings(train[0])), "m.joblib")
    Path("a.fasta").write_text(">a\nAKAAKA\n")
    assert CliRunner().invoke(main, "predict a.fasta --model m.joblib -o a.csv").exit_code == 0
    assert pd.read_csv("a.csv")["labels"].tolist() == [0, 1, 0, 0, 1, 0]
    joblib.dump(ResidueClassifier(random_state=0).fit(train[0], flags(train[0])), "m.joblib")
    Path("a.jsonl").write_text('{"sequence": "AKAK", "tracks": {"labels": [0, 1, 1, 1]}}')
    table = CliRunner().invoke(main, "evaluate a.jsonl --model m.joblib").stdout
    assert ["labels_accuracy", "0.750"] in map(str.split, table.splitlines())


@pytest.mark.parametrize("labels", ["010101", "SSTTST", "BBEEBE", "--SSSS", "BBBBB-", [0] * 6])
def test_the_state_estimators_point_other_labels_to_them(estimator, labels):
    with pytest.raises(InputError, match="ResidueClassifier"):
        estimator.fit(["MKVLAG"], [labels])


@pytest.mark.parametrize("coil", ["L", "-"])
@pytest.mark.parametrize(("field", "n_states"), [("states", 3), ("states8", 8)])
def test_coil_may_be_written_in_other_ways(coil, field, n_states, train):
    X, y = train[0], [getattr(one, field) for one in train[1]]
    model = small_local(n_states="auto").fit(X, [one.replace("C", coil) for one in y])
    assert model.predict(X).tolist() == small_local(n_states=n_states).fit(X, y).predict(X).tolist()


def test_a_streaming_pipeline_reads_a_data_frames_cells_and_not_its_title(train):
    pipeline = StreamingPipeline([("model", small_local())]).fit(*train)
    assert pipeline.predict(pd.DataFrame({"sequence": ["MKVL"]}))[0].sequence == "MKVL"
