"""The rules for residues, which files and the strings of `X` share."""

import warnings

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_ssp import Annotation, GapNotice, InputError, Notice, load_model
from sklearn_ssp.alphabet import AMINO_ACIDS
from sklearn_ssp.features import as_features
from sklearn_ssp.io import format_fas, read_fasta

ONE, TWO = "MDKVRELAQSYNPGFTWIKEHLDRSAVNQM", "GSPEFQNVLKRMYDTAWSIHGKLEERCVPN"
STATES = "CCHHHHHHHHCCCCEEEEECCCCEEEECCC"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "in.fasta"


@pytest.fixture(params=["file", "X"])
def read(request, path):
    """From the texts of some records to their sequences."""

    def from_file(*texts):
        path.write_text("".join(f">p\n{text}\n" for text in texts), "utf-8")
        return [record.sequence for record in read_fasta(path)]

    def from_strings(*texts):
        return [protein.sequence for protein in as_features(texts)]

    return from_file if request.param == "file" else from_strings


def wrap(text, width):
    return [text[start : start + width] for start in range(0, len(text), width)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "typed",
    [
        f"{ONE}.",
        f"{ONE}\n*",
        f"{ONE[:8].lower()}{ONE[8:]}",
        f"{ONE[:10]}\n{ONE[10:20].lower()}\n{ONE[20:]}",
        f"{ONE[:10].lower()} {ONE[10:20]} {ONE[20:].lower()}",
        f"1{ONE[:20]}20\n21{ONE[20:]}30",
        f"101{ONE[:20]}\n121{ONE[20:]}",
        f"        10         20\n{ONE[:10]} {ONE[10:20]}\n        30\n{ONE[20:]}",
        f"{ONE[:4]}\n{ONE[4:23]}\n{ONE[23:]}",
        f"{ONE[:15]}\n{ONE[15:]}",
        " ".join(ONE),
        ONE.capitalize(),
    ],
)
def test_layout_changes_nothing(read, typed):
    assert read(typed) == [ONE]


@pytest.mark.parametrize(
    "typed",
    [
        *(f"{group}-{ONE}" for group in ("H", "ac", "Myr", "TAMRA", "Fluorescein", "5-FAM", "H2N")),
        *(f"{ONE}-{group}" for group in ("OH", "nh2", "AMC", "pNA", "CONH2", "amide", "His6")),
        *(f"{ONE} {group}" for group in ("NH2", "OH", "amide", "Stop", "30 aa")),
        f"PALMITOYL-{ONE}",
        f"{ONE}NH2",
        f"{ONE}Stop",
        f"H - {ONE} - OH",
        f"Ac {ONE}",
        "Z-VAD-FMK",
        "LRR-AMC",
        "H-R-G-D-S-OH",
        "Ac-Y-G-G-F-M",
        f"STEARYL-{ONE}",
        f"{ONE}amide",
        *(f"{ONE}-{residue}-{TWO}" for residue in ("Aib", "Nle", "NLE", "dK", "ORN")),
    ],
)
def test_end_groups_are_not_residues(read, typed):
    with pytest.raises(InputError, match="an end group or a tag"):
        read(typed)


def test_peptides_of_one_length_are_no_alignment(read):
    for rows in (["H-KVRELAQSY-OH", "H-KVRELAQAY-OH"], ["H-KVRELAQSY", "GSPEFQNVLKR"]):
        with pytest.raises(InputError, match="'H-' looks like an end group"):
            read(*rows)


@pytest.mark.parametrize("other", ["KKKKVRELAQSY", "KVRELAQSYLPA", "KVRElAQSYLPA"])
@pytest.mark.parametrize("typed", ["KVRELAQSY-OH", "Ac-KVRELAQSY"])
def test_a_like_peptide_makes_no_gap_of_an_end_group(read, typed, other):
    with pytest.raises(InputError, match="an end group"):
        read(other, typed)


@pytest.mark.parametrize("others", [[], [TWO + "K"], [TWO[:27]], [f"{ONE}K{TWO}"]])
@pytest.mark.parametrize("typed", [f"{ONE}.{TWO}", f"{ONE}.{TWO}.", f"{ONE}..K", "my-seqs.fa"])
def test_a_dot_outside_an_alignment_is_a_stop(read, typed, others):
    with pytest.raises(InputError, match=r"'\.' stands inside"):
        read(*others, typed)


@pytest.mark.parametrize(
    "rows",
    [
        [f"MDK-{ONE[3:]}", f"MEK-{ONE[3:]}"],
        [f"MD-{ONE[3:]}"],
        [f"{ONE[:-3]}-QM"],
        [f"MD-{ONE[3:]}", f"{ONE[:-2]}-M"],
        [ONE, f"M-{ONE[2:9]}gu{ONE[9:]}"],
        [f"{ONE[:15]}-{ONE[15:]}"],
        [f"M-{ONE[2:]}--"],
        [f"{ONE[:9]}..ga{ONE[9:]}"],
        [f"{ONE[:9]}....{ONE[9:]}"],
        [f"{ONE}\nEL{'-' * 28}"],
        [f"HHHHHH-{ONE}"],
        ["R-G-D-S"],
    ],
)
def test_aligned_rows_lose_their_gaps(read, rows):
    with pytest.warns(GapNotice):
        assert read(*rows) == ["".join(filter(str.isalpha, row)).upper() for row in rows]


@pytest.mark.parametrize(
    "rows",
    [
        [f"{ONE[:9]}.{ONE[9:]}", f"{ONE[:9]}g{ONE[9:]}"],
        [f"M.{ONE[2:]}", f"{ONE[:-3]}..."],
        [f"H-{ONE[2:]}", f"--{ONE[2:9]}gg{ONE[9:]}"],
    ],
)
def test_a_doubtful_gap_needs_a_file_that_is_an_alignment(path, rows):
    path.write_text("".join(f">p\n{row}\n" for row in rows))
    with pytest.warns(GapNotice):
        found = [record.sequence for record in read_fasta(path)]
    assert found == ["".join(filter(str.isalpha, row)).upper() for row in rows]
    for strings in (rows, rows[:1]):  # So that a fold or a chunk fares as the whole list does.
        with pytest.raises(InputError, match=r"X\[0\]"):
            as_features(strings)


def test_a_file_in_lower_case_is_no_a2m(read):
    with pytest.raises(InputError, match=r"'\.' stands inside"):
        read(ONE.lower(), f"{ONE[:9]}.{ONE[10:]}".lower())


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize(
    "name",
    ["kinase A", "Actin", "mCherry", "EGFP", "HEAVY CHAIN", "seq2", "seq 2", "ORIGIN", "7157"],
)
@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_a_header_without_its_mark_fuses_nothing(read, name, gap, case):
    with pytest.raises(InputError, match="a name"):
        read(f"{case(ONE)}\n{case(ONE[:7])}{gap}{name}\n{case(TWO)}\n{case(TWO[:3])}")


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("ORIGIN", "a name"),
        (f"ORIGIN\n1 {ONE[:10].lower()} {ONE[10:20].lower()}", "a name"),
        ("Defensin", "a name"),
        ("IL2", "a name"),
        ("KVRELAQS\nhepcidin\nGSPEFQNVL", "a name"),
        (f"{ONE}\n{'i' * 9}{'M' * 6}{'o' * 15}", "holds states"),
        (f"{ONE}\n{'i' * 9}{'M' * 6}{'o' * 14}", "a note"),
        (f"{ONE}\n{'I' * 9}{'M' * 6}{'O' * 15}", "holds states"),
        (f"{ONE}\n{'S' * 9}{'O' * 21}", "holds states"),
        (f"{ONE}\n{'I' * 30}", "holds states"),
        (f"{ONE}\n{'eebbe' * 6}", "holds states"),
        (f"{ONE}\n{'D' * 9}{'O' * 21}", "holds states"),
        (f"{ONE}\n{STATES[:-1]}", "holds states"),
        (f"{ONE}{TWO}\n{STATES.replace('C', ' ') * 2}", "holds states"),
        (f"--{ONE[2:]}\n{STATES}", "holds states"),
        ("N/A", "no chain"),
        (f"Light: {ONE}", "no chain"),
        ("METLYSVALLEUALA", "three-letter"),
        ("met lys val", "three-letter"),
        ("GlyAibNle", "three-letter"),
        pytest.param("acgu" * 75_000, "nucleotide", id="long RNA"),
        pytest.param("ACGT\n" * 300_000, "nucleotide", id="a genome"),
        pytest.param("MK" + "1" * 5000, "a name", id="a long number"),
    ],
)
def test_other_text_is_refused_by_cause(read, typed, cause):
    with pytest.raises(InputError, match=cause):
        read(typed)


@pytest.mark.parametrize(
    "states",
    [
        *(STATES.replace("C", coil) for coil in "L-."),
        STATES.lower(),
        "CCHHHHHHHGGGTTEEEEETTSSEEEBCCC",
        "--HHHHHHHGGGTTEEEEETTSSEEEB---",
        "CSSTTTTSSGGGTTSBTTTSSSBTTSSSTC",
        "-SSTTTTSSGGGTTSBTTTSSSBTTSSST-",
        "L" * 30,
    ],
)
@pytest.mark.parametrize("width", [30, 12])
def test_other_programs_states_are_refused(read, states, width):
    above, below = wrap(ONE, width), wrap(states, width)
    in_turns = [line for pair in zip(above, below, strict=True) for line in pair]
    for lines in (above + below, in_turns, above + below + wrap(STATES, width)):
        with pytest.raises(InputError, match="holds states"):
            read("\n".join(lines))


proteins = st.text(AMINO_ACIDS + "XU", max_size=130).map("F".__add__)


@pytest.mark.filterwarnings("ignore:leaving out the lines of states")
@given(proteins | st.text("HEC", min_size=1, max_size=9), st.data())
def test_any_fas_record_reads_back(read, sequence, data):
    states = data.draw(st.text("HEC", min_size=len(sequence), max_size=len(sequence)))
    states = "C" + states[1:] if states == "H" * 10 else states  # A His tag.
    written = format_fas(Annotation(states, sequence=sequence, name="p")).decode()
    assert read(written.removeprefix(">p\n")) == [sequence]


@pytest.mark.parametrize("sequence", ["RQKELAAA", "RQKELAAAKEL", "E" * 12])
def test_a_fas_record_may_be_all_helix(read, sequence):
    with pytest.warns(Notice, match="lines of states"):
        assert read(f"{sequence}\n{'H' * len(sequence)}") == [sequence]


def test_ten_h_under_ten_residues_are_a_tag_with_a_notice(read):
    with pytest.warns(Notice, match="as a His tag"):
        assert read(f"{ONE[:10]}\n{'H' * 10}") == [ONE[:10] + "H" * 10]


def test_predictions_read_back_at_any_length(path):
    sequences = [one[:n] for one in (ONE, "A" * 30, "EAAAK" * 6, "H" * 30) for n in range(1, 31)]
    path.write_bytes(b"".join(map(format_fas, load_model(pairs=False).predict(sequences))))
    with pytest.warns(Notice, match="lines of states") as notices:
        assert [record.sequence for record in read_fasta(path)] == sequences
    assert len(notices) == 1


@given(
    st.randoms(),
    st.integers(11, 200),
    st.sampled_from([10, 20, 60, 80, 200]),
    st.sampled_from(["", "HHHHHH", "H" * 10, "LEHHHHHH", "MGSSHHHHHHSSGLVPRGSH"]),
    st.sampled_from([str.upper, str.lower]),
)
def test_wrapping_case_and_a_tags_own_line_change_nothing(read, rng, length, width, tag, case):
    lines = wrap(case((ONE + TWO + "KOU")[rng.randrange(63) :].ljust(length, "K")), width)
    for tagged in ([tag, *lines], [*lines, tag]):
        with warnings.catch_warnings(action="error"):
            assert read("\n".join(tagged)) == ["".join(tagged).upper()]


def test_residues_that_are_all_letters_of_states_stay(read):
    lines = ["MKDAQNYRVF", "HHHHTHHGHH", "MKDAQNYRVF", "HSSHEECGHE"]
    assert read("\n".join(lines)) == ["".join(lines)]


def test_a_data_frame_of_one_column_is_its_sequences():
    frame = pd.DataFrame({"protein": [ONE, TWO]}, index=[7, 3])
    model = load_model(pairs=False)
    assert list(model.predict(frame)) == list(model.predict([ONE, TWO]))
    with pytest.raises(InputError, match="choose one column"):
        as_features(frame.assign(other=ONE))


def test_a_string_is_one_chain():
    with pytest.raises(InputError, match=r"X\[0\]: .*several chains"):
        as_features([f"{ONE}:{TWO}"])
