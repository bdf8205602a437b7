"""`ssp evaluate` on tracks, with a model that gives a set answer."""

import json
from dataclasses import replace

import pytest
from click.testing import CliRunner

from sklearn_ssp import Annotation
from sklearn_ssp.cli import main
from sklearn_ssp.datasets import save_dataset
from sklearn_ssp.tracks import kind_of

ANSWER = Annotation(
    "CHHH", tracks={"disorder": [0.9, 0.2, 0.6, 0.1], "membrane": "-HHH", "phi": [170] * 4}
)


class Model:
    def __init__(self):
        self.answer, self.asked = ANSWER, []

    @property
    def track_kinds_(self):
        return {name: kind_of(name, [track]) for name, track in self.answer.tracks.items()}

    def predict(self, X):
        self.asked += X
        return [self.answer] * len(X)


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = Model()
    monkeypatch.setattr("sklearn_ssp.models.load_model", lambda *_, **__: model)
    return model


def evaluate(*options, states=None, mask=None, **tracks):
    save_dataset([Annotation(states, sequence="MKVL", mask=mask, tracks=tracks)], "a.jsonl")
    arguments = ["evaluate", "a.jsonl", "--model", "mine", *options]
    return CliRunner(catch_exceptions=False).invoke(main, arguments)


def test_a_set_without_states_is_counted_by_its_known_values():
    lines = evaluate(membrane="?H-H", phi=[None, None, -170, 170]).stdout.splitlines()
    assert lines[0] == "mine on 1 chain(s)"
    assert dict(map(str.split, lines[3:-2])) == {
        "membrane_f1": "0.800",
        "membrane_accuracy": "0.667",
        "phi_angle_error": "10.0",
    }
    assert lines[-1] == "Residues with a known value: 3 for membrane, 2 for phi"


def test_unresolved_residues_count_for_disorder_and_not_for_states(model):
    labels = {"states": "HHHH", "mask": [0, 1, 1, 1], "disorder": [1, 0, 0, 0]}
    summary = json.loads(evaluate("--format", "json", **labels).stdout)
    assert (summary["scored_residues"], summary["track_residues"]) == (3, {"disorder": 4})
    assert summary["scores"]["q3"]["value"] == summary["scores"]["disorder_auc"]["value"] == 1
    model.answer = replace(ANSWER, states=None)
    assert json.loads(evaluate("--format", "json", **labels).stdout)["scored_residues"] == 0


def test_labels_that_the_model_does_not_predict_are_named(model):
    refused = evaluate(rsa=[0.5] * 4, disorder=[None] * 4)
    assert (refused.exit_code, model.asked) == (1, [])
    assert refused.stderr.endswith("mine predicts none of these labels: 'rsa'\n")
    partial = evaluate(rsa=[0.5] * 4, membrane="-HHH")
    assert (partial.exit_code, "rsa" in partial.stdout) == (0, False)
    assert "mine does not predict them: 'rsa'" in partial.stderr


def test_labels_of_another_kind_are_named():
    assert "the track 'phi': the measure 'angle_error' needs" in evaluate(phi="abab").stderr


def test_saved_predictions_are_not_passed_off_as_true_labels():
    assert "not true labels" not in evaluate(states="HHHH").stderr
    save_dataset([Annotation("HHHH", sequence="MKVL", probabilities=[[1, 0, 0]] * 4)], "b.jsonl")
    assert "not true labels" in CliRunner().invoke(main, "evaluate b.jsonl").stderr


def test_long_numbers_stay_apart():
    errors = ([170.0001] * 4, [170.0003] * 4)
    labels = [
        Annotation(None, sequence=f"MKV{k}", tracks={"phi": one})
        for k, one in zip("LA", errors, strict=True)
    ]
    save_dataset(labels, "b.jsonl")
    row = CliRunner().invoke(main, "evaluate b.jsonl").stdout.splitlines()[3]
    assert row.split()[::3] == ["phi_angle_error", "to"]
