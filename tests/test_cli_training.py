"""`ssp annotate`, `ssp train` and `ssp evaluate`."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner
from toy_structures import write_folds

from sklearn_ssp import load_model, metrics
from sklearn_ssp.cli import main
from sklearn_ssp.datasets import load_dataset, load_structures, save_dataset
from sklearn_ssp.models import make_recipe


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch, train):
    monkeypatch.chdir(tmp_path)
    write_folds(Path("folds"), 3)
    save_dataset(train[1][:12], "chains.jsonl")
    save_dataset([replace(one, pairs=None) for one in train[1][:12]], "states.jsonl")


def ssp(line):
    return CliRunner(catch_exceptions=False).invoke(main, line.split())


def test_bad_files_are_named_and_the_rest_are_written():
    expected = load_structures("folds")[1].tolist()
    Path("folds/bad.cif").write_text("junk")
    result = ssp("annotate folds missing.pdb -o out.jsonl.gz")
    assert result.exit_code == 1
    assert "bad.cif: it holds no atoms" in result.stderr
    assert "missing.pdb: No such file" in result.stderr
    assert load_dataset("out.jsonl.gz")[1].tolist() == expected


@pytest.mark.parametrize(
    ("recipe", "data", "pairs"),
    [("krogh-riis", "chains", True), ("default", "states", False), ("elm-pso", "chains", True)],
)
def test_training_gives_the_recipes_model(recipe, data, pairs, unseen):
    option = "" if pairs else "--no-pairs"
    assert ssp(f"train {data}.jsonl --recipe {recipe} -o mine.joblib {option}").exit_code == 0
    expected = make_recipe(recipe, pairs=pairs).fit(*load_dataset(f"{data}.jsonl"))
    X = unseen[0]
    assert load_model("mine.joblib").predict(X).tolist() == expected.predict(X).tolist()


def test_the_table_and_the_json_hold_the_metrics():
    X, y = load_dataset("chains.jsonl")
    assert ssp("evaluate chains.jsonl -o scores.json").exit_code == 0
    summary = json.loads(Path("scores.json").read_text())
    assert summary["chains"] == 12
    assert summary["scores"]["pair_f1"]["value"] == metrics.pair_f1_score(
        y, load_model().predict(X)
    )
    rows = [line.split() for line in ssp("evaluate chains.jsonl").stdout.splitlines()[3:]]
    assert [[name, value, low, high] for name, value, low, _, high in rows] == [
        [name, *(f"{100 * number:.1f}" for number in score.values())]
        for name, score in summary["scores"].items()
    ]
    assert "pair" not in ssp("evaluate states.jsonl").stdout


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("annotate folds -o folds/fold0.pdb", "a structure's name"),
        ("annotate chains.jsonl -o states.jsonl", "no chain that can be annotated"),
        ("train chains.jsonl --recipe best -o m", "choose from default"),
        ("train states.jsonl --recipe krogh-riis -o m", "no beta pair"),
        ("train chains.jsonl --recipe default -o no/m", "no/m: No such file"),
        ("train chains.jsonl --recipe default -o states.jsonl", "use .joblib"),
        ("train folds/fold0.pdb --recipe default -o m", "not a JSON record"),
        ("evaluate chains.jsonl -o chains.jsonl", "would overwrite the input"),
        ("evaluate chains.jsonl --precision int8", "a setting of the ESM-2 models"),
    ],
)
def test_failures_give_a_message_and_lose_nothing(line, cause):
    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before, result = files(), ssp(line)
    assert (result.exit_code > 0, result.stdout, files()) == (True, "", before)
    assert cause in result.stderr


def test_an_esm_recipe_trains_through_a_cache_that_the_saved_model_forgets(esm, unseen):
    assert ssp("train chains.jsonl --recipe esm2-8m --cache kept -o mine.joblib").exit_code == 0
    assert load_model("mine.joblib").score(*unseen) > 0.6
    assert len(list(Path("kept").rglob("*.npz"))) == 12
