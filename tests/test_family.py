"""Alignments, `FamilyConsensus` and `--family`."""

import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from plain_structures import faults_of
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from toys import TYPICAL, charges, small_local, with_tracks

from sklearn_ssp import (
    Alignment,
    Annotation,
    FamilyConsensus,
    InputError,
    Notice,
    PerResidue,
    ResidueClassifier,
    ResidueRegressor,
    load_model,
)
from sklearn_ssp.alphabet import AMINO_ACIDS
from sklearn_ssp.cli import main
from sklearn_ssp.estimators.family_means import Means
from sklearn_ssp.estimators.family_rows import Member, choose_members
from sklearn_ssp.io import read_alignment

A, B, C = "MKIVYWSGTGNTEKMAELIAKGIIESG", "MSIIYASMTGNTEEIADIIAEGLKEAG", "AKVLIVYGSSTGNTEKVAEAIAEGL"
ALIGNED = {"a": f"-{A[:9]}-{A[9:]}", "b": f"-{B[:9]}W{B[9:]}", "c": f"{C}----"}
INSERTED = f"a{C[1:10]}t{C[11:]}----"
FILES = {
    "fasta": "".join(f">{name} words\n{row[:12]}\n{row[12:]}\n" for name, row in ALIGNED.items()),
    "lower": "".join(
        f">{name}\r\n{row.lower().replace('-', '.')}\r\n" for name, row in ALIGNED.items()
    ),
    "a2m": f">a\n.{A[:9]}.{A[9:]}\n>b\n.{B[:9]}w{B[9:]}\n>c\n{INSERTED}\n",
    "a3m": f"#27\t1\n>ss_pred\n{'C' * 27}\n>a\n{A}\n>b\n{B[:9]}w{B[9:]}\n>c\n{INSERTED}\n",
    "sto": "# STOCKHOLM 1.0\n" + "".join(f"{k}  {row}\n" for k, row in ALIGNED.items()) + "//\n",
    "aln": "CLUSTAL W\n\n" + "".join(f"{name}  {row}\n" for name, row in ALIGNED.items()),
}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(text, **options):
    Path("family").write_bytes(text.encode())
    return read_alignment("family", **options)


def ssp(*arguments):
    return CliRunner(catch_exceptions=False).invoke(main, arguments)


def family_of(label, rng, depth=12):
    """Its query has a third of its residues at random, and so has each relative."""

    def row():
        choices = (
            [AMINO_ACIDS, TYPICAL[state], letter][rng.integers(3)]
            for state, letter in zip(label.states8, label.sequence, strict=True)
        )
        return "".join(rng.choice(list(one)) for one in choices)

    return Alignment([row() for _ in range(depth)])


@pytest.fixture(scope="module")
def families(unseen):
    rng = np.random.default_rng(0)
    X = [family_of(label, rng, 60) for label in unseen[1]]
    return X, [replace(y, sequence=x.sequence) for x, y in zip(X, unseen[1], strict=True)]


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_family(name):
    family = read(FILES[name])
    assert (family.sequence, len(family), family.residues(2)) == (A, 3, C)
    assert family.places(1).tolist() == [*range(9), -1, *range(9, 27)]
    expected = range(27) if name == "a3m" else [*range(1, 10), *range(11, 29)]
    assert family.columns == tuple(expected)


def test_a_named_row_can_be_the_query_even_with_insertions():
    family = read(FILES["a3m"], query="b")
    assert (family.name, family.columns[8:11]) == ("b", (8, None, 9))
    assert next(family.relatives_as_a3m()) == ("a", f"{A[:9]}-{A[9:]}")


def test_stockholms_lower_case_is_not_aligned():
    family = read(f"# STOCKHOLM 1.0\na/1-30 {A}hhh.\nb/2-32 {B}dkvw\n//\n", query="a")
    assert (family.places(1)[-5:].tolist(), family.n_columns) == ([26, -1, -1, -1, -1], 31)


@given(st.lists(st.text("AKV-", min_size=6, max_size=6), min_size=2, max_size=5))
def test_its_a3m_says_the_same(rows):
    family = Alignment(["M-W--Y", *rows])
    again = Alignment(["MWY", *(row for _, row in family.relatives_as_a3m())])
    for row in range(len(family)):
        assert again.residues(row) == family.residues(row)
        assert again.places(row).tolist() == family.places(row).tolist()


@pytest.mark.parametrize(
    ("text", "query", "cause"),
    [
        (f">a\n{A}\n>c\n{C}\n", None, r"row 2 \('c'\) has 25 columns and the first has 27"),
        (">a\nMKV\n>b\nM?V\n", None, r"'\?' is neither a residue nor a gap"),
        (">a\n---\n>b\nMKV\n", None, r"row 1 \('a'\): the sequence is empty"),
        (f">a\n{'ACGT' * 10}\n", None, "nucleotide"),
        (FILES["fasta"], "d", "no row is named 'd'"),
        (">a\nMKV\n>sp|Q1|NEDD8\nMKW\n", "nedd8", r"did you mean 'sp\|Q1\|NEDD8'"),
        (FILES["sto"] * 2, None, "second alignment, from line 6"),
        (FILES["aln"] * 2, None, "second alignment, from line 8"),
        (FILES["sto"].replace("----", ""), None, "line 1: .*different lengths"),
        (">a\nMKV\n>a\nMKW\n", "a", "2 different rows"),
        ("#3,3\t1,1\n>101\t102\nMKVMKW\n", None, "aligns a complex"),
        ('{"sequence": "MKV"}', None, "leave out --family"),
        ("", None, "holds no sequence"),
    ],
)
def test_what_is_no_family_is_explained(text, query, cause):
    with pytest.raises(InputError, match=cause):
        read(text, query=query)


def test_relatives_are_varied_and_neither_copies_nor_strangers_nor_fragments():
    near = f"{B[:-1]}A"
    rows = [A, A, B, near, A[::-1], f"{B[:9]}{'-' * 18}", f"---{A[3:12]}AAAAAAAA{A[20:]}"]
    members = choose_members(Alignment(rows), 15, (0.25, 0.9), 0.7)
    assert [member.sequence for member in members] == [A, near, A[:3] + rows[-1][3:]]
    assert members[-1].places[:4].tolist() == [-1, -1, -1, 3]


def test_unknown_residues_neither_make_a_relative_nor_hide_one():
    rows = [A + "X" * 30, A[::-1] + "X" * 30, B + "-" * 30]
    members = choose_members(Alignment(rows), 15, (0.25, 0.9), 0.7)
    assert [member.sequence[: len(A)] for member in members] == [A, B]


def test_a_columns_mean_is_over_the_members_that_have_it():
    members = [Member("MKV", np.arange(3)), Member("MAAV", np.array([0, -1, -1, 2]))]
    means = Means.of(members, 3, 1).of_residues([np.array([1.0, 2, 3]), np.array([5.0, 9, 9, 7])])
    assert means.tolist() == [2, 2, 4]


def test_a_family_beats_its_query(fitted, families):
    X, y = families
    consensus = FamilyConsensus(fitted)
    assert 1 - consensus.score(X, y) < 0.9 * (1 - fitted.score([one.sequence for one in X], y))
    results = consensus.predict(X)
    assert not any(map(faults_of, results))
    assert pickle.loads(pickle.dumps(consensus)).predict(X[3:4])[0] == results[3]


def test_identical_relatives_change_next_to_nothing(fitted, unseen):
    sequence = unseen[0][0]
    [result] = FamilyConsensus(fitted, max_identity=1, sharpening=0).predict(
        [Alignment([sequence] * 3)]
    )
    [alone] = fitted.predict([sequence])
    assert (result.states, [p[:3] for p in result.pairs or ()]) == (
        alone.states,
        [pair[:3] for pair in alone.pairs or ()],
    )


def test_any_other_model_is_wrapped_too(train, families):
    X, y = train
    helices = [label.state_codes == 0 for label in y]
    models = {
        str: ResidueClassifier(n_epochs=2, random_state=0).fit(X, list(map(str, y))),
        np.ndarray: ResidueRegressor(n_epochs=2, random_state=0).fit(X, helices),
        Annotation: make_pipeline(FunctionTransformer(charges), PerResidue(GaussianNB())).fit(X, y),
    }
    family = families[0][0]
    for kind, model in models.items():
        [result] = FamilyConsensus(model).predict([family])
        assert (type(result), len(result)) == (kind, len(family.sequence))
        assert not np.array_equal(result, model.predict([family.sequence])[0])


def test_angles_are_averaged_round_the_circle(train, families):
    model = small_local(n_epochs=12).fit(train[0], with_tracks(train[1]))
    [result], truth = FamilyConsensus(model).predict(families[0][:1]), families[1][0]
    assert np.median(np.abs(result.tracks["psi"][truth.state_codes == 1])) > 150


def test_a_search_keeps_a_fitted_model_and_fits_an_unfitted_one(train, families, monkeypatch):
    with pytest.raises(NotFittedError):
        FamilyConsensus(small_local()).predict(families[0])
    assert FamilyConsensus(small_local()).fit(*families).score(*families) > 0.6
    model = small_local().fit(*train)
    monkeypatch.setattr(type(model), "_begin_fit", None)
    search = GridSearchCV(
        FamilyConsensus(model), {"n_relatives": [0, 8]}, cv=2, error_score="raise"
    )
    assert search.fit(*families).best_params_ == {"n_relatives": 8}


@pytest.mark.parametrize(
    ("rows", "cause"), [([A], "no other row"), ([A, A[::-1], "W" * 27], "none of the other 2")]
)
def test_without_relatives_the_query_is_predicted_alone(rows, cause):
    model = load_model()
    with pytest.warns(Notice, match=cause):
        [result] = FamilyConsensus(model).predict([Alignment(rows)])
    assert replace(result, name=None, alignment_columns=None) == model.predict([A])[0]


@pytest.mark.parametrize("X", [[A], Alignment([A]), [[A, B]]])
def test_x_must_hold_alignments(X):
    with pytest.raises(InputError, match="read_alignment"):
        FamilyConsensus(load_model()).predict(X)


def test_the_command_gives_the_alignments_columns():
    [expected] = FamilyConsensus(load_model()).predict([read(FILES["fasta"])])
    assert "--family" in ssp("predict", "family").stderr
    assert (
        ssp("predict", "--family", "family", "family").stdout == f">a words\n{A}\n{expected}\n" * 2
    )
    assert ssp("predict", "--family", "--query", "c", "family").stdout.split()[2] == C
    assert ssp("predict", "--query", "c", "family").exit_code == 2
    for ending in ("csv", "jalview", "a3m"):
        assert ssp("predict", "--family", "family", "-o", f"a.{ending}").exit_code == 0
    assert pd.read_csv("a.csv").alignment_column.tolist() == [*range(2, 11), *range(12, 30)]
    _, reference, row = Path("a.jalview").read_text().splitlines()
    states = "".join(cell or "C" for cell in row.split("\t")[-1].split("|"))
    assert reference == "SEQUENCE_REF\tALIGNMENT"
    assert states == f"C{expected.states[:9]}C{expected.states[9:]}"
    assert (
        FamilyConsensus(load_model()).predict([read_alignment("a.a3m")])[0].states
        == expected.states
    )
    assert ssp("report", "--family", "family", "-o", "a.html").exit_code == 0
