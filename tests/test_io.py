import gzip
import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_ssp import Annotation, InputError, Pair
from sklearn_ssp.datasets import load_dataset, save_dataset
from sklearn_ssp.io import format_jsonl, read_fasta

CLEAN = ">one\nMKVLAW\n>two x|é\nGGSXBZ\n"


@pytest.fixture
def write(tmp_path):
    def write(content):
        path = tmp_path / "input"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.mark.filterwarnings("ignore:removing gaps")
@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \n\n"),
        CLEAN.replace(">", "\ufeff>"),
        CLEAN.strip(),
        gzip.compress(CLEAN.encode()),
        ">one\n  1 mkv\tl\xa0\n 5 aw*\n> two x|é\nGG-S..\nXBZ\n*\n",
    ],
)
def test_files_as_people_save_them_read_like_the_clean_one(write, content):
    records = [record[:2] for record in read_fasta(write(content))]
    assert records == [("one", "MKVLAW"), ("two x|é", "GGSXBZ")]


@pytest.mark.parametrize("sequence", ["ACGT", "GATTACA", "A" * 50, "GA" * 30, "M"])
def test_a_bare_sequence_gets_a_name_even_if_it_could_be_dna(write, sequence):
    assert list(read_fasta(write(sequence))) == [("sequence_1", sequence, False)]


def test_a_bare_sequence_may_be_wrapped_and_numbered(write):
    [record] = read_fasta(write(" 1 mqifvktltg ktitlevepk\n21 dtien\n"))
    assert record.sequence == "MQIFVKTLTGKTITLEVEPKDTIEN"


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (">bad\nMK*V\n", r"line 2, record 1 \('bad'\): '\*' stands inside"),
        (">bad\nMK*\nV\n", r"line 2, .*'\*' stands inside"),
        (">bad\nMK\nV?A\n", r"line 3, .*'\?' stands inside"),
        (">bad\nMKß\n", "'ß' stands inside"),
        (">bad\n\n", "line 1, .*empty"),
        ("My proteins\n", "line 1, .*before the first '>'"),
        (">bad\n" + "acgtn" * 9 + "r\n", "nucleotide"),
        (">bad\nMet Lys Val Leu Ala Trp\n", "three-letter"),
        (">bad\nSequence unavailable\n", "line 2, .*a name or a note"),
        (">bad\nMKVL\nP06654\nMTYK\n", "line 3, .*a name or a note"),
        (">bad MKVLAWMKVLAWMKVLAWMKVLAW\n", "line after the name"),
        (">bad\nMKVLAWMK\nVLAW\nCCHHHHHC\nCEEC\n", "holds states"),
        (">P1;bad\nsome title\nMKV*\n", "PIR"),
        (">bad\nMKVLAWMKVLAW\nLLHHHHHLLEEL\n", "line 3, .*holds states"),
        pytest.param(">bad\n" + "MK" * 50_000 + "\n", "limit is 99,999", id="too long"),
    ],
)
def test_a_bad_record_is_named_and_the_rest_can_be_kept(write, bad, message):
    path, errors = write(bad + CLEAN), []
    with pytest.raises(InputError, match=message):
        list(read_fasta(path))
    assert [record.sequence for record in read_fasta(path, errors.append)] == ["MKVLAW", "GGSXBZ"]
    assert len(errors) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no sequence"),
        (b"MKVLAWG\nGGSW\n", "several sequences"),
        (b"SIINFEKLM\nGILGFVFTL\nNLVPMVATV\n", "several sequences"),
        (b"lysate\nMQIFVKTLTGK\n", "several sequences"),
        (b"ubiquitin\tMQIFVKTLTGK\n", "looks like a name"),
        (b"P12345 MQIFVKTLTGK\n", "looks like a name"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (gzip.compress(CLEAN.encode())[:-12], "cut short"),
    ],
)
def test_an_unreadable_file_is_named(write, content, message):
    with pytest.raises(InputError, match=message):
        list(read_fasta(write(content)))


@given(st.text(">MKa1*-\n\r ?é", max_size=30) | st.binary(max_size=30))
def test_any_fasta_gives_clean_records_or_the_packages_error(write, content):
    try:
        records = list(read_fasta(write(content)))
    except InputError:
        return
    assert records
    assert all(record.sequence.isalpha() and record.sequence.isupper() for record in records)


def test_datasets_count_from_one_and_tell_unknown_from_none(write):
    records = [
        {"id": "a", "sequence": "mkvl", "dssp8": "EGTB", "scored": "1101", "cluster": 3.0,
         "antiparallel": [[1, 4]], "breaks": [2], "interchain": [], "note": "ignored"},
        {"sequence": "GG", "dssp3": "CC", "parallel": []},
        {"sequence": "GG", "dssp3": "CC"},
    ]  # fmt: skip
    X, y = load_dataset(write("\ufeff" + "\r\n\r\n".join(map(json.dumps, records))))
    assert X.tolist() == ["MKVL", "GG", "GG"]
    assert y[0] == Annotation(
        "EHCE", [(0, 3, "antiparallel")], "MKVL", "a", "EGTB",
        cluster=3, mask=[1, 1, 0, 1], interchain=(), breaks=(1,),
    )  # fmt: skip
    assert (y[1].pairs, y[2].pairs) == ((), None)


@pytest.mark.parametrize("name", ["chains.jsonl", "chains.jsonl.gz"])
def test_every_field_survives_saving(tmp_path, train, name):
    label = train[1][0]
    full = replace(
        label,
        name="=é/..",
        pairs=[Pair(0, 9, None, 0.5), Pair(1, 8, "parallel", 0.25)],
        probabilities=np.full((len(label), 3), 0.25),
        probabilities8=np.full((len(label), 8), 0.125),
        coordinates=np.full((len(label), 3), -1.5),
        mask=np.arange(len(label)) % 2,
        interchain=[4],
        breaks=[0],
    )
    save_dataset([full, label], tmp_path / name)
    assert load_dataset(tmp_path / name)[1].tolist() == [full, label]
    assert (tmp_path / name).read_bytes().startswith(b"\x1f\x8b") == name.endswith("gz")


def test_a_failed_save_leaves_the_old_file(write, train):
    path = write("old")
    with pytest.raises(InputError, match=r"y\[1\] has no sequence"):
        save_dataset([train[1][0], "HHH"], path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_jsonl_gives_strands_ladders_and_sheets_from_one():
    record = json.loads(format_jsonl(Annotation("EECCEE", [(0, 5, "antiparallel", 0.5)])))
    assert record["strands"] == [[1, 2], [5, 6]]
    assert record["ladders"] == [
        {"strands": [1, 2], "direction": "antiparallel", "pairs": [[1, 6]]}
    ]
    assert record["sheets"] == [[1, 2]]
    assert record["pair_probabilities"] == {"antiparallel": [0.5], "parallel": []}


json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 5) | st.just(1.5) | st.text("HEC01x", max_size=4),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.just("parallel"), inner),
    max_leaves=6,
)
keys = st.sampled_from(
    ["id", "sequence", "dssp3", "dssp8", "scored", "parallel", "breaks", "ca", "pair_probabilities"]
)


@given(st.dictionaries(keys, json_values, max_size=2))
def test_any_dataset_gives_annotations_or_names_the_line(write, changes):
    record = {"sequence": "MKVL", "dssp3": "ECCE", "parallel": [[1, 4]]} | changes
    try:
        outcome = load_dataset(write("\n" + json.dumps(record)))[1][0].sequence
    except InputError as error:
        outcome = str(error)
    assert "line 2: " in outcome or outcome == record["sequence"].upper()
