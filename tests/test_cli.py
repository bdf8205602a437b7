import gzip
import json
import subprocess
import sys
from pathlib import Path

import joblib
import pytest
from click.testing import CliRunner
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from toys import small_local, small_stack

from sklearn_ssp import load_model
from sklearn_ssp.cli import main
from sklearn_ssp.datasets import load_dataset
from sklearn_ssp.io import read_fasta

EXAMPLE = Path(__file__).parents[1] / "examples" / "proteins.fasta"
COMMAND = [sys.executable, "-m", "sklearn_ssp"]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def predict(*arguments, stdin=None):
    runner = CliRunner(catch_exceptions=False)
    return runner.invoke(main, ["predict", *map(str, arguments)], input=stdin)


def test_min_probability_trades_more_pairs_for_surer_ones():
    def probabilities(*options):
        assert predict(EXAMPLE, *options, "-o", "out.jsonl").exit_code == 0
        return [pair.probability for one in load_dataset("out.jsonl")[1] for pair in one.pairs]

    assert 0.1 <= min(probabilities("--min-probability", 0.1)) < 0.2
    assert 0.4 <= min(probabilities()) < 0.5
    assert predict(EXAMPLE, "--min-probability", 40).exit_code == 2
    assert "none are predicted" in predict(EXAMPLE, "--min-probability", 0.5, "--no-pairs").stderr


@pytest.mark.parametrize("pairs", [True, False])
def test_both_formats_agree_with_python(pairs):
    options = [] if pairs else ["--no-pairs", "--jobs", 1]
    names, sequences, _ = zip(*read_fasta(EXAMPLE), strict=True)
    expected = load_model(pairs=pairs).predict(sequences)
    assert predict(EXAMPLE, *options).stdout.splitlines() == [
        line
        for name, one in zip(names, expected, strict=True)
        for line in (f">{name}", one.sequence, one.states)
    ]
    assert predict(EXAMPLE, *options, "-o", "out.jsonl.gz").exit_code == 0
    for name, written, one in zip(names, load_dataset("out.jsonl.gz")[1], expected, strict=True):
        assert (written.name, written.states8, written.sheets) == (name, one.states8, one.sheets)
        assert written.probabilities == pytest.approx(one.probabilities, abs=1e-4)
        assert (written.pairs is not None) == pairs


def test_a_bad_record_is_named_and_the_rest_are_written_in_order():
    Path("in.fa").write_text(">a\nMK-VL\n>bad\nMK?\n>a\nGG--S\n")
    result = predict("in.fa", "-o", "out.jsonl")
    assert result.exit_code == 1
    assert "line 4, record 2 ('bad'): '?'" in result.stderr
    assert result.stderr.count("removing gaps") == 1
    assert load_dataset("out.jsonl")[0].tolist() == ["MKVL", "GGS"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.fa"], "does not exist"),
        (["empty.fa", "-o", "kept"], "holds no sequence"),
        (["dna.fa", "-o", "kept"], "nucleotide"),
        (["kept", "-o", "kept"], "would overwrite the input"),
        ([EXAMPLE, "-o", "no/such/folder"], "no/such/folder: No such file"),
        ([EXAMPLE, "-o", "table.xlsx"], "cannot write .xlsx"),
        ([EXAMPLE, "-o", "folder/"], "not of a folder"),
        ([EXAMPLE, "--model", "best"], "neither a file nor one of: default"),
        ([EXAMPLE, "--model", "dna.fa"], "cannot be loaded"),
        ([EXAMPLE, "--model", "list.joblib"], "holds a list"),
        ([EXAMPLE, "--model", "unfitted.joblib"], "before it was fitted"),
    ],
)
def test_failures_give_a_message_and_lose_nothing(arguments, cause):
    for name, text in {"empty.fa": "", "dna.fa": "ACGT" * 20, "kept": "MKVL"}.items():
        Path(name).write_text(text)
    joblib.dump([], "list.joblib")
    joblib.dump(small_local(), "unfitted.joblib")
    files = {path: path.read_bytes() for path in Path().iterdir()}
    result = predict(*arguments)
    assert (result.exit_code > 0, result.stdout) == (True, "")
    assert cause in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == files


def test_a_users_own_model_runs_with_and_without_pairs(train):
    search = GridSearchCV(make_pipeline(small_stack()), {}, cv=2).fit(*train)
    joblib.dump(search, "mine.joblib")
    Path("in.fa").write_text(train[0][0])
    arguments = ["in.fa", "--model", "mine.joblib", "--format", "jsonl"]
    full, local = (json.loads(predict(*arguments, *more).stdout) for more in ([], ["--no-pairs"]))
    assert full["dssp3"] == search.predict(train[0][:1])[0].states
    assert full["antiparallel"]
    assert "antiparallel" not in local


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_standard_input(pack):
    text = pack(EXAMPLE.read_bytes())
    result = subprocess.run([*COMMAND, "predict", "-"], input=text, capture_output=True, check=True)
    assert result.stdout.decode() == predict(EXAMPLE).stdout


@pytest.mark.skipif(sys.platform == "win32", reason="there is no /dev/stdout")
def test_naming_standard_output_keeps_what_it_is_appended_to():
    Path("log").write_text("old\n")
    with open("log", "a") as log:
        subprocess.run([*COMMAND, "predict", EXAMPLE, "-o", "/dev/stdout"], stdout=log, check=True)
    assert Path("log").read_text() == "old\n" + predict(EXAMPLE).stdout


def test_a_closed_pipe_ends_quietly():
    Path("in.fa").write_text(EXAMPLE.read_text() * 200)
    predict(EXAMPLE)  # Compiling would be announced.
    arguments = [*COMMAND, "predict", "in.fa", "--no-pairs", "--format", "jsonl"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_help_loads_no_heavy_library():
    arguments = [sys.executable, "-X", "importtime", *COMMAND[1:], "predict", "--help"]
    result = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert "--no-pairs" in result.stdout
    assert "numpy" not in result.stderr
