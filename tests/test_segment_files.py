"""gff3, summary, a3m and the DataFrame; and residue numbers in every output."""

import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from needs import unavailable
from toys import toy_barrel

from sklearn_ssp import Annotation, Notice
from sklearn_ssp.io import read_fasta, read_jsonl, write_predictions
from sklearn_ssp.numbering import with_gaps_filled

_BARREL = toy_barrel(8, probability=0.9)
_STATES = f"{_BARREL}HHHHHCECCCCCCCCCCCCC"
WHOLE = Annotation(
    _STATES,
    [*_BARREL.pairs[1:], _BARREL.pairs[0]._replace(probability=0.3)],
    "GSVTYTVFDN" * 10,
    "p53/94-193 a; b=c",
    probabilities=[[0.8 if one == state else 0.1 for one in "HEC"] for state in _STATES],
    tracks={
        "disorder": [0.9] * 3 + [0.1] * 87 + [0.7] * 10,
        "rsa": [0.25] * 100,
        "membrane": "S" * 12 + "BBBBBB----" * 2 + "-" * 48 + "H" * 15 + "-" * 5,
    },
    track_probabilities={"membrane": [0.6] * 100},
)
NUMBERED = Annotation(
    "CEECCEEC",
    [(1, 6, "antiparallel")],
    "SVINGYTP",
    "1abc_A",
    chain="A",
    residue_numbers=[None, "-1", "0", "1", "1A", None, "5", "6"],
)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def features(*annotations):
    write_predictions(annotations, "a.gff3")
    lines = Path("a.gff3").read_text("utf-8").split("\n")
    return [line.split("\t") for line in lines if line and not line.startswith("#")]


def test_gff3_has_each_kind_of_segment_with_its_score_in_the_names_numbers():
    rows = features(WHOLE)
    assert {row[0] for row in rows} == {"p53"}
    assert {(row[2], *map(float, row[3:6])) for row in rows} >= {
        ("polypeptide", 94, 193, 0.8),
        ("peptide_helix", 174, 178, 0.8),
        ("beta_strand", 96, 101, 0.8),
        ("antiparallel_beta_strand", 96, 101, 0.8),
        ("antiparallel_beta_strand", 106, 111, 0.8),
        ("polypeptide_structural_motif", 96, 171, 0.9),
        ("intrinsically_unstructured_polypeptide_region", 184, 193, 0.7),
        ("signal_peptide", 94, 105, 0.6),
        ("transmembrane_polypeptide_region", 106, 111, 0.6),
        ("transmembrane_helix", 174, 188, 0.6),
    }
    assert sum("unstructured" in row[2] for row in rows) == 1
    assert sum("Name=barrel;Note=barrel of 8 strands: 1%2C 2" in row[8] for row in rows) == 1


@given(st.text(min_size=1).filter(str.strip))
def test_any_name_survives_gff3(name):
    [row] = features(Annotation("C", name=name))
    _, attribute = row[8].split(";")
    assert len(row) == 9
    assert unquote(attribute.removeprefix("Name=")) == " ".join(name.splitlines()).strip()


def test_genometools_accepts_gff3_and_its_types():
    if not shutil.which("gt"):
        unavailable("needs the program gt, from GenomeTools")
    names = ["p53", "p53/94-193", "p53/94-193", "p53", ">é #%\t,&", "q/1-100", "q/201-300", None]
    pairs = [(1, 6, "parallel"), (2, 5, None)]
    rows = features(*(replace(WHOLE, name=name) for name in names), replace(NUMBERED, pairs=pairs))
    assert len({row[0] for row in rows}) == len(names) + 1
    command = ["gt", "gff3validator", "-typecheck", "so", "a.gff3"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("input is valid GFF3\n", "")


def test_gff3_uses_an_authors_numbers_where_it_can_hold_them():
    rising = replace(NUMBERED, residue_numbers=[None, "11", "12", "20", "21", "22", "23", None])
    assert features(rising)[0][3:5] == ["10", "24"]
    assert features(NUMBERED)[1][3:5] == ["2", "3"]
    assert features(NUMBERED)[1][8].endswith(";residues=-1..0")


def test_the_summary_has_a_row_for_each_protein_and_leaves_the_unknown_empty():
    write_predictions([WHOLE, Annotation("CHHH", name="=1+1")], "a.csv", "summary")
    assert Path("a.csv").read_text("utf-8").splitlines() == [
        "id,length,helix,strand,coil,disorder,n_helices,n_strands,n_sheets,barrel_strands,"
        "membrane_helices,membrane_strands,signal_peptide,confidence",
        '"p53/94-193 a; b=c",100,0.05,0.49,0.46,0.13,1,8,1,8,1,2,12,0.8',
        '"\'=1+1",4,0.75,0.0,0.25,,1,0,,,,,,',
    ]


def test_a3m_has_hh_suites_rows_above_the_sequence():
    write_predictions([WHOLE], "a.a3m")
    lines = Path("a.a3m").read_text("utf-8").splitlines()
    assert [line.split()[0] for line in lines[:4]] == [">ss_pred", _STATES, ">ss_conf", "7" * 100]
    assert list(read_fasta("a.a3m")) == [(WHOLE.name, WHOLE.sequence, False)]


@pytest.mark.parametrize("annotation", [WHOLE, NUMBERED])
def test_the_frame_is_the_csv(annotation):
    write_predictions([annotation], "a.csv")
    frame = annotation.to_frame()
    assert frame.to_csv(index=False).splitlines()[0] == Path("a.csv").read_text().splitlines()[0]
    frame.to_csv("b.csv", index=False)
    pd.testing.assert_frame_equal(pd.read_csv("a.csv"), pd.read_csv("b.csv"))


def test_csv_keeps_its_positions_and_adds_the_numbers():
    write_predictions([NUMBERED], "a.csv")
    table = pd.read_csv("a.csv", dtype=str, keep_default_na=False)
    columns = ["n", "partner1", "author_chain", "residue_number", "partner1_number"]
    assert table[columns].values[:2].tolist() == [
        ["1", "", "A", "", ""],
        ["2", "7", "A", "-1", "5"],
    ]
    assert WHOLE.to_frame().residue_number.iloc[[0, -1]].tolist() == ["94", "193"]


def test_the_ruler_of_horiz_counts_from_the_names_start():
    write_predictions([WHOLE], "a.horiz")
    assert Path("a.horiz").read_text().splitlines()[5].startswith(f"{100:13}{110:10}")


def test_a_range_that_does_not_fit_counts_something_else():
    Path("a.fa").write_text(">flu/2020-2021\nMKVL\n")
    with pytest.warns(Notice, match="counting from 1"):
        [(name, sequence, _)] = read_fasta("a.fa")
    assert Annotation("CCCC", sequence=sequence, name=name).numbering == ["1", "2", "3", "4"]


@given(st.lists(st.none() | st.integers(-5, 12).map(str), min_size=1, max_size=12))
def test_unresolved_residues_get_numbers_that_no_other_has(numbers):
    filled = with_gaps_filled(numbers)
    assert [b for a, b in zip(numbers, filled, strict=True) if a] == list(filter(None, numbers))
    assert not {b for a, b in zip(numbers, filled, strict=True) if not a} & set(numbers)


def test_unresolved_residues_count_on_from_their_neighbours():
    assert NUMBERED.numbering == ["-2", "-1", "0", "1", "1A", "2", "5", "6"]
    assert with_gaps_filled(["7", None, "8"]) == ["7", "7+1", "8"]


def test_jsonl_keeps_all_of_it():
    aligned = replace(NUMBERED, alignment_columns=[0, 1, None, 4, 5, 6, 7, 9], model="default")
    write_predictions([WHOLE, aligned], "a.jsonl")
    first, second = read_jsonl("a.jsonl")
    assert (second, second.model, second.chain) == (aligned, "default", "A")
    assert second.residue_numbers == aligned.residue_numbers
    np.testing.assert_allclose(first.track_probabilities["membrane"], 0.6)


def test_a_dataset_may_use_the_same_keys_for_something_else():
    keys = '"chain": 3, "model": {}, "residue_numbers": [4, 5], "track_probabilities": 1'
    Path("a.jsonl").write_text(f'{{"sequence": "MK", "dssp3": "CC", {keys}}}')
    assert list(read_jsonl("a.jsonl")) == [Annotation("CC", sequence="MK")]
