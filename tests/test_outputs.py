"""The layouts that other tools read, and where they are written."""

import errno
import gzip
import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from needs import module_or_unavailable

from sklearn_ssp import Annotation, InputError, load_model
from sklearn_ssp.cli import main
from sklearn_ssp.cli.predict import predict
from sklearn_ssp.io import read_fasta, write_predictions
from sklearn_ssp.io.folders import safe_stem
from sklearn_ssp.io.predictions import FORMATS
from sklearn_ssp.models import predict_stream

EXAMPLE = Path(__file__).parents[1] / "examples" / "proteins.fasta"
SMALL = Annotation(
    "EHCEE",
    [(0, 3, "parallel", 0.25), (0, 4, "antiparallel", 0.75)],
    "MKVLX",
    "sp|P1 some words",
    probabilities=[[0.1, 0.65, 0.25], [1, 0, 0], [0.3, 0.33, 0.37], [0, 0.75, 0.25], [0, 0.5, 0.5]],
)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def results():
    return list(predict_stream(load_model(), read_fasta(EXAMPLE)))


def written(annotations, name):
    write_predictions(annotations, name)
    return Path(name).read_text("utf-8")


def contents(path="."):
    return {file: file.read_bytes() for file in Path(path).rglob("*") if file.is_file()}


def test_ss2_column_for_column():
    assert written([SMALL], "a.ss2") == (
        "# PSIPRED VFORMAT (PSIPRED layout, by sklearn_ssp)\n"
        "\n"
        "   1 M E   0.250  0.100  0.650\n"
        "   2 K H   0.000  1.000  0.000\n"
        "   3 V C   0.370  0.300  0.330\n"
        "   4 L E   0.250  0.000  0.750\n"
        "   5 X E   0.500  0.000  0.500\n"
    )


def test_horiz_column_for_column():
    rows = np.tile(SMALL.probabilities[1:], (18, 1))
    long = Annotation("HCEE" * 18, sequence="KVLX" * 18, probabilities=rows)
    assert written([long], "a.horiz").split("\n") == [
        "# PSIPRED HFORMAT (sklearn_ssp)",
        *("", "Conf: " + "9050" * 15, "Pred: " + "HCEE" * 15, "  AA: " + "KVLX" * 15),
        *("              10        20        30        40        50        60", ""),
        *("", "Conf: " + "9050" * 3, "Pred: " + "HCEE" * 3, "  AA: " + "KVLX" * 3),
        *("              70", "", ""),
    ]


def test_rr_and_jalview_layouts():
    assert written([SMALL], "a.rr") == (
        "PFRMAT RR\nTARGET sp|P1\nAUTHOR sklearn_ssp\n"
        "METHOD Residue pairs in beta sheets, from sklearn_ssp\n"
        "MODEL  1\nMKVLX\n1 5 0 8 0.7500\n1 4 0 8 0.2500\nEND\n"
    )
    row = "NO_GRAPH\tsklearn_ssp\tPredicted secondary structure\t"
    assert written([SMALL, Annotation("H", name="b")], "a.jalview") == (
        f"JALVIEW_ANNOTATION\nSEQUENCE_REF\tsp|P1\n{row}E|H||E|E\nSEQUENCE_REF\tb\n{row}H|\n"
    )


@pytest.mark.parametrize(
    ("name", "reference"),
    [
        ("P1_HUMAN/23-27 a domain", "P1_HUMAN\t23"),
        ("a/1-9/3-7", "a/1-9\t3"),
        *((name, name) for name in ("A/Texas/50/2012", "a/3-7x", "a/0-4", "a/7-3")),
    ],
)
def test_jalview_rows_start_where_the_names_range_does(name, reference):
    lines = written([replace(SMALL, name=name)], "a.jalview").splitlines()
    assert lines[1] == f"SEQUENCE_REF\t{reference}"


@pytest.mark.parametrize(
    ("path", "given", "expected"),
    [
        *((path, None, "fas") for path in ("a", "a.txt", "a.out", "run.2", "v1.0_final", "a.gz")),
        *((path, None, "csv") for path in ("a.CSV", "a.bed.csv", "a.csv.gz", "A.CSV.GZ")),
        ("a.ndjson", None, "jsonl"),
        ("a.jva", None, "jalview"),
        ("a.bed", "csv", "csv"),
        ("a.txt", "ss2", "ss2"),
    ],
)
def test_the_name_gives_the_format_and_compression(path, given, expected):
    write_predictions([SMALL], path, given)
    unpack = gzip.decompress if path.lower().endswith(".gz") else bytes
    assert unpack(Path(path).read_bytes()).decode() == written([SMALL], f"b.{expected}")


@pytest.mark.skipif(sys.platform == "win32", reason="there are no named pipes")
def test_links_and_pipes_are_written_as_their_own_names_say():
    os.symlink("stored", "link.fas.gz")
    os.mkfifo("pipe.fas.gz")
    with open(os.open("pipe.fas.gz", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        for path in ("link.fas.gz", "pipe.fas.gz", os.devnull):
            write_predictions([SMALL], path)
        for content in (pipe.read(), Path("stored").read_bytes()):
            assert gzip.decompress(content) == b">sp|P1 some words\nMKVLX\nEHCEE\n"


def test_conkit_reads_rr(results):
    conkit = module_or_unavailable("conkit.io")
    ending = Annotation("E" * 53, [(0, 52, "parallel", 0.5)], "M" * 50 + "END")
    for result in (*results, ending, replace(SMALL, pairs=())):
        write_predictions([result], "a.rr")
        found = conkit.read("a.rr", "casprr").top_map
        assert found.sequence.seq == result.sequence
        assert {contact.id: contact.raw_score for contact in found} == pytest.approx(
            {(pair.i + 1, pair.j + 1): pair.probability for pair in result.pairs}, abs=1e-4
        )


def test_pandas_reads_csv(results):
    write_predictions([*results, replace(SMALL, name='=HYPERLINK("x"), é')], "a.csv.gz")
    groups = dict(list(pd.read_csv("a.csv.gz").groupby("id", sort=False)))
    assert list(groups) == [*(one.name for one in results), '\'=HYPERLINK("x"), é']
    for result, rows in zip([*results, SMALL], groups.values(), strict=True):
        assert ("".join(rows.seq), "".join(rows.q3)) == (result.sequence, result.states)
        assert rows.filter(like="p[q3").values == pytest.approx(result.probabilities, abs=1e-4)
        assert "".join(rows.q8.dropna()) == (result.states8 or "")
        found = {
            (i - 1, j - 1, direction)
            for k in "12"
            for i, j, direction in rows[["n", f"partner{k}", f"direction{k}"]].dropna().values
        }
        assert found == {(*ends, d) for i, j, d, _ in result.pairs for ends in ((i, j), (j, i))}


@pytest.mark.parametrize("name", [None, "summary"])
def test_a_tsv_file_holds_the_same_table_with_tabs(name, results):
    results = [*results, replace(SMALL, name='a, "b, c",d')]
    write_predictions(results, "a.tsv.gz", name)
    write_predictions(results, "a.csv", name)
    pd.testing.assert_frame_equal(pd.read_table("a.tsv.gz"), pd.read_csv("a.csv"))


@pytest.mark.parametrize("name", FORMATS)
def test_the_command_writes_each_format_by_its_ending(name, results):
    assert name in next(one for one in predict.params if one.name == "format_name").type.choices
    assert CliRunner().invoke(main, ["predict", str(EXAMPLE), "-o", f"a.{name}"]).exit_code == 0
    by_command = sorted(contents().values())
    assert len(by_command) == (len(results) if FORMATS[name].split else 1)
    write_predictions(results, "b", name)
    assert sorted(contents().values()) == sorted(by_command * 2)


def test_awkward_names_get_a_file_each_inside_the_folder():
    names = ["a", "A", "a_2", "a x", "../../up", "/root", "..", "é|ü", "CON", "-rf", "é" * 300]
    write_predictions([replace(SMALL, name=name) for name in names], "out", "rr")
    assert {file.parent for file in contents()} == {Path("out")}
    assert len({file.name.lower() for file in contents()}) == len(names)
    before = contents()
    with pytest.raises(FileExistsError, match="another folder"):
        write_predictions([replace(SMALL, name=name) for name in ("new", "a")], "out", "rr")
    assert contents() == before
    write_predictions([SMALL], "out", "ss2")
    assert contents().keys() - before.keys() == {Path("out", "sp_P1.ss2")}


@given(st.text())
def test_any_name_gives_one_plain_file_name(name):
    stem = safe_stem(name)
    assert 0 < len(stem.encode()) < 130
    assert stem[0] not in ".-"
    assert not set(stem) & set('/\\:*?"<>| \0\n')


@pytest.mark.parametrize(
    ("annotations", "path", "name", "cause"),
    [
        ([SMALL] * 2, "-", "ss2", "name a folder"),
        ([replace(SMALL, pairs=None)], "a.rr", None, "needs pairs"),
        ([SMALL], "a.xlsx", None, "cannot write .xlsx"),
        ([SMALL], "a.bed", None, r"cannot write \.bed: use \.fas, \.jsonl, .* give --format"),
        ([SMALL], "a.BED.gz", None, "cannot write .bed"),
        ([SMALL], "a.fasta", None, "cannot write .fasta"),
        ([SMALL], "a.csv.lz4", None, "cannot write .lz4"),
    ],
)
def test_what_cannot_be_written_is_refused(annotations, path, name, cause, capfd):
    with pytest.raises(InputError, match=cause):
        write_predictions(annotations, path, name)
    assert (os.listdir(), capfd.readouterr().out) == ([], "")


@pytest.mark.parametrize("name", FORMATS)
def test_a_full_disk_leaves_nothing(name):
    def failing():
        yield from [SMALL] * 3
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        write_predictions(failing(), f"a.{name}")
    assert os.listdir() == []
