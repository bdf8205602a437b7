"""`ssp annotate`, `ssp train` and `ssp evaluate`."""

import json
import pickle
from dataclasses import replace
from pathlib import Path

import joblib
import pytest
from click.testing import CliRunner
from toy_structures import write_folds
from toys import small_local

from sklearn_ssp import load_model, metrics
from sklearn_ssp.cli import main
from sklearn_ssp.datasets import load_dataset, load_structures, save_dataset
from sklearn_ssp.io.files import COMPRESSIONS
from sklearn_ssp.models import make_recipe


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch, train):
    monkeypatch.chdir(tmp_path)
    write_folds(Path("folds"), 3)
    save_dataset(train[1][:12], "chains.jsonl")
    save_dataset([replace(one, pairs=None) for one in train[1][:12]], "states.jsonl")
    save_dataset([replace(one, pairs=[]) for one in train[1][:12]], "unpaired.jsonl")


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


def test_three_states_without_pairs_train_a_local_network(train):
    save_dataset([replace(one, pairs=None, states8=None) for one in train[1][:12]], "three.jsonl")
    result = ssp("train three.jsonl --recipe default -o mine.joblib")
    assert (result.exit_code, "no chain's pairs are known" in result.stderr) == (0, True)
    [found] = load_model("mine.joblib").predict(train[0][:1])
    assert (len(found), found.pairs, found.states8) == (len(train[0][0]), None, None)


@pytest.mark.parametrize("ending", [*COMPRESSIONS, ".ZST"])
def test_a_compressed_model_loads_under_any_name(ending, unseen):
    for name in ("m.joblib", f"m.joblib{ending}"):
        assert ssp(f"train states.jsonl --recipe krogh-riis --no-pairs -o {name}").exit_code == 0
    assert not Path(name).read_bytes().startswith(pickle.PROTO)
    expected = load_model("m.joblib").predict(unseen[0]).tolist()
    assert load_model(name).predict(unseen[0]).tolist() == expected
    assert load_model(Path(name).rename("renamed")).predict(unseen[0]).tolist() == expected


@pytest.mark.parametrize("method", ["zlib", "gzip", "bz2", "lzma", "xz"])
def test_joblibs_own_compressions_load_whatever_the_ending(method, unseen):
    model = small_local().fit(*unseen)
    for name in ("m.joblib", "m.gz", "m.zst"):
        joblib.dump(model, name, compress=(method, 1))
        assert load_model(name).predict(unseen[0]).tolist() == model.predict(unseen[0]).tolist()


@pytest.mark.parametrize(
    ("options", "start"),
    [("a.json.txt", "default"), ("A.JSON", "{"), ("a.yaml --format json", "{")],
)
def test_the_scores_follow_the_format_or_the_last_ending(options, start):
    assert ssp(f"evaluate states.jsonl --no-pairs -o {options}").exit_code == 0
    assert Path(options.split()[0]).read_text().startswith(start)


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
        ("annotate folds -o folds/fold0.pdb", "cannot write .pdb: use .jsonl"),
        ("annotate folds -o a.fasta", "cannot write .fasta: use .jsonl"),
        ("train chains.jsonl --recipe default -o m.onnx", "cannot write .onnx: use .joblib"),
        ("evaluate chains.jsonl -o scores.yaml", "or give --format"),
        ("report chains.jsonl -o a.docx", "cannot write .docx: use .html"),
        ("annotate chains.jsonl -o states.jsonl", "no chain that can be annotated"),
        ("train chains.jsonl --recipe best -o m", "choose from default"),
        ("train unpaired.jsonl --recipe krogh-riis -o m", "no beta pair"),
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
