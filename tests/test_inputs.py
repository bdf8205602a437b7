"""Each thing that users bring, through Python and the command line alike."""

import gzip
import io
import warnings
from pathlib import Path

import pytest
from Bio import SeqIO
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from sklearn_ssp import InputError, load_model
from sklearn_ssp.cli import main
from sklearn_ssp.errors import GapNotice
from sklearn_ssp.io import read_fasta

FIRST, SECOND = "MQIFVKTLTGKTITLEVEPSDTIENVKAK", "MTYKLILNGKTLKGETTTEAVDAATAEKV"
CLEAN = f">one\n{FIRST}\n>two\n{SECOND}\n"
UNIPROT = "".join(
    f"ID   X_HUMAN   Reviewed;   29 AA.\nAC   {name};\nSQ   SEQUENCE   29 AA;  1 MW;  0 CRC64;\n"
    f"     {sequence[:10]} {sequence[10:]}\n//\n"
    for name, sequence in (("one", FIRST), ("two", SECOND))
)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def model():
    return load_model(pairs=False)


def write(content, name="in"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def predict(content, *more):
    arguments = ["predict", write(content), "--no-pairs", *more]
    return CliRunner(catch_exceptions=False).invoke(main, arguments)


def by_biopython(format_name):
    kind, text = {"molecule_type": "protein"}, io.StringIO()
    records = [
        SeqRecord(Seq(sequence), name, name, "", annotations=kind)
        for name, sequence in (("one", FIRST), ("two", SECOND))
    ]
    SeqIO.write(records, text, format_name)
    return text.getvalue()


SAME = {
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n\r\n").strip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "comments": "; from the lab\n" + CLEAN.replace("e\n", "e\n;a note\n") + "; the end\n",
    "hh-suite": "#a family\n>ss_pred\nCCHHHHCC\n>ss_conf PSIPRED\n98765678\n" + CLEAN,
    "colabfold": "#29\t1\n" + CLEAN,
    "trimmed clustal": f"CLUSTAL W\n\none   {FIRST}\ntwo   {SECOND}\n      *  .\n",
    "pandas": f",gene,sequence\n0,one,{FIRST}\n1,two,{SECOND}\n",
    "uniprot": UNIPROT,
    "csv": f'\ufeffLength,Entry,"Sequence"\r\n29,one,{FIRST}\r\n,,\r\n29,"two",{SECOND.lower()}*',
    "tsv": f"seq\tprotein\n{FIRST}\tone\n{SECOND}\ttwo\n",
    "semicolons": f"name;protein sequence\none;{FIRST}\ntwo;{SECOND}\n",
    **{name: by_biopython(name) for name in ("genbank", "clustal", "stockholm")},
}


@pytest.mark.parametrize("kind", SAME)
def test_other_files_give_what_the_clean_one_does(kind):
    result = predict(SAME[kind])
    assert (result.exit_code, result.stdout) == (0, predict(CLEAN).stdout)
    assert result.stdout.startswith(f">one\n{FIRST}\n")


@pytest.mark.parametrize(
    "typed",
    [
        FIRST.lower(),
        f" {FIRST}*\n",
        f"1 {FIRST[:10]}\t{FIRST[10:20]}\n21 {FIRST[20:]} 29",
        f"{FIRST[:20]}\n{FIRST[20:]}29",
        "\u200b".join(FIRST),
        f"--{FIRST[:5]}..{FIRST[5:]}*-",
    ],
)
def test_pasted_residues(model, typed):
    with warnings.catch_warnings(record=True, action="always", category=GapNotice) as notices:
        [result] = model.predict([typed])
    assert result == model.predict([FIRST])[0]
    done = predict(f">a\n{typed}\n" * 2)
    assert done.stdout == f">a\n{FIRST}\n{result}\n" * 2
    assert len(notices) == done.stderr.count("Note: removing gaps") == ("-" in typed)


@pytest.mark.parametrize(
    "sequence", ["M", "MKXBZJUOL", "ACGT", FIRST * 40, SECOND * 1207], ids=lambda one: one[:9]
)
def test_any_letters_and_length_get_a_label_each(model, sequence):
    [result] = model.predict([sequence])
    assert len(result) == len(sequence)
    assert predict(sequence).stdout == f">sequence_1\n{sequence}\n{result}\n"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("MK*VL", "stands inside"),
        ("MK(ox)VL", "stands inside"),
        ("", "empty"),
        ("ACGT" * 10, "nucleotide"),
        ("P0CG48", "a name"),
        ("proteins.fasta", "a name"),
        ("Ac-SDKP", "end group"),
        ("SDKP-NH2", "end group"),
        ("6xHis-MKVL", "a tag"),
        ("MKVL 4 aa", "a tag"),
        (f"{FIRST}\nGB1\n{SECOND}", "a name"),
        (f"{FIRST}\nLysozyme\n{SECOND}", "a name"),
        (f"sapiens\n{FIRST}", "a name"),
        (f"ubiquitin {FIRST}", "a name"),
        ("Tyr-D-Ala-Gly", "three-letter"),
        ("Met-Lys-Val-Leu-Ala", "three-letter"),
        (f"hypothetical protein\n{FIRST}", "a note"),
        (f"{FIRST}\n;next\n{SECOND}", "comment stands inside"),
        pytest.param("MK" * 50_000, "limit is 99,999", id="too long"),
    ],
)
def test_what_cannot_be_read_is_refused_by_cause(model, typed, cause):
    with pytest.raises(InputError, match=rf"X\[1\]: .*{cause}"):
        model.predict([FIRST, typed])
    result = predict(f">bad\n{typed}\n{CLEAN}")
    assert (result.exit_code, result.stdout) == (1, predict(CLEAN).stdout)
    assert "record 1 ('bad')" in result.stderr
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("typed", "cause"), [("1ubq", "a name"), ("nan", "a name"), (CLEAN, "read_fasta")]
)
def test_python_takes_neither_an_entrys_name_nor_a_whole_file(model, typed, cause):
    with pytest.raises(InputError, match=cause):
        model.predict([typed])


@pytest.mark.parametrize(
    ("content", "cause", "n_kept"),
    [
        (b">caf\xe9\nMKVL\n" + CLEAN.encode(), "not UTF-8", 2),
        (UNIPROT[:-8], "cut short", 1),
        (by_biopython("genbank").replace("mqifvktltg ", ""), "not valid genbank", 1),
        (f"id,sequence\na,b,{FIRST}\nc,{SECOND}\n", "3 cells, not 2", 1),
        (f"id,sequence\na,NA\nid,sequence\nb,{FIRST}\n", "missing sequence", 1),
        (">1abc:A:secstr\n  HHHHTT EE\n" + CLEAN, "holds states", 2),
        (f">a {(FIRST * 3)[:60]}\nMKVL\n", "line after the name", 0),
        (f"{FIRST * 2}\n" * 3, "several sequences", 0),
        ("id,seq,n,q3\na,M,1,C\n", "table of predictions", 0),
        ("id,domain\n", "column 'sequence'", 0),
        ("seq,peptide\nMK,VL\n", "exactly one column", 0),
        ("ATOM      1  N   MET A   1\n", "three coordinates", 0),
        ("@read\nACGT\n+\nIIII\n", "FASTQ", 0),
        ("{\\rtf1\\ansi\n>one\\\nMKVL}", "plain text", 0),
        ("<!DOCTYPE html>\n<p>Not found", "web page", 0),
    ],
)
def test_damaged_and_foreign_files(content, cause, n_kept):
    result = predict(content)
    assert (result.exit_code, result.stdout.count(">")) == (1, n_kept)
    assert cause in result.stderr


def test_one_bad_record_among_ten_thousand():
    result = predict(">a\nMKVL\n" * 5000 + ">bad\nMK?\n" + ">a\nMKVL\n" * 4999)
    assert (result.exit_code, result.stdout.count(">a")) == (1, 9999)
    assert "line 10002, record 5001 ('bad')" in result.stderr


def test_a_bad_file_among_several_loses_no_other():
    result = predict(CLEAN, write("", "empty"), write(CLEAN, "last"))
    assert (result.exit_code, result.stdout) == (1, predict(CLEAN).stdout * 2)
    assert "empty holds no sequence" in result.stderr


names = st.text("ab/.|é =", min_size=1, max_size=8).filter(str.strip).map(str.strip)
sequences = st.text("MKVLFWXU", min_size=1, max_size=40)


@pytest.mark.filterwarnings("ignore::sklearn_ssp.errors.GapNotice")
@given(st.lists(st.tuples(names, sequences), min_size=1, max_size=4), st.randoms())
def test_a_messy_file_gives_the_right_records_and_names_the_spoiled_ones(records, rng):
    lines, expected = [], []
    for name, sequence in records:
        letters = list(rng.choice([str.upper, str.lower])(sequence))
        is_spoiled = rng.random() < 0.3
        extras = rng.choices([" ", "\t", "\n", "\n\n", " 60 60 "], k=rng.randrange(6))
        for gap in rng.choices(["--", "..."], k=rng.randrange(3)):
            letters.insert(rng.randrange(len(letters) + 1), gap)
        for extra in extras + is_spoiled * [rng.choice(["?", "*M", "é", "\0M", "_"])]:
            letters.insert(rng.randrange(len(letters) + 1), extra)
        lines += [f">{name}", "".join(letters) + rng.choice(["", "*"])]
        expected += [] if is_spoiled else [(name, sequence)]
    text = rng.choice(["", "\ufeff"]) + "\n".join(lines).replace("\n", rng.choice(["\n", "\r\n"]))
    errors = []
    assert [record[:2] for record in read_fasta(write(text), errors.append)] == expected
    assert len(errors) == len(records) - len(expected)
