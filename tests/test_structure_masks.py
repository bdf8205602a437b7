"""Residues that a structure does not show: unresolved ones, and those of low pLDDT."""

import re
from pathlib import Path

import gemmi
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from toy_structures import (
    as_mmcif,
    atom_lines,
    cell_line,
    helix,
    put,
    read,
    sheet,
    with_side_chains,
)

from sklearn_ssp import InputError
from sklearn_ssp.cli import main
from sklearn_ssp.datasets import load_dataset
from sklearn_ssp.errors import Notice

pytestmark = pytest.mark.filterwarnings("error::sklearn_ssp.errors.Notice")
XRAY = "EXPDTA    X-RAY DIFFRACTION"
ALPHAFOLD = "TITLE     ALPHAFOLD MONOMER V2.0 PREDICTION FOR A TOY"
ESMFOLD = "TITLE     ESMFOLD V1 PREDICTION FOR INPUT"
FIRST, SECOND, THIRD = sheet()
# A hairpin without its turn, and another chain that pairs with its first strand.
HAIRPIN = with_side_chains(atom_lines(np.concatenate([FIRST, SECOND]), "KVTYEIRWTFNLQM"))
LINES = HAIRPIN + with_side_chains(atom_lines(THIRD, chain="B"))
FULL = "GSKVTYEIRDPGWTFNLQMHH"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def names_of(sequence):
    return gemmi.expand_one_letter_sequence(sequence, gemmi.ResidueKind.AA)


def seqres(names, chain="A"):
    return [
        f"SEQRES{k // 13 + 1:4} {chain}{len(names):5}  {' '.join(names[k : k + 13])}"
        for k in range(0, len(names), 13)
    ]


def table(category, tags, rows):
    header = [f"_{category}.{tag}" for tag in tags.split()]
    return "\n".join(["", "loop_", *header, *(" ".join(map(str, row)) for row in rows), ""])


def atom_table(lines, places=None):
    """mmCIF. `places` gives each author's number its place in the full sequence."""
    tags = "label_atom_id label_comp_id label_asym_id auth_seq_id Cartn_x Cartn_y Cartn_z "
    tags += "B_iso_or_equiv auth_asym_id label_entity_id label_seq_id"
    rows = [
        [
            *line[12:54].split(),
            line[60:66],
            line[21],
            ord(line[21]) - ord("@"),
            places[int(line[22:26])] if places else line[22:26],
        ]
        for line in lines
    ]
    return "data_toy" + table("atom_site", tags, rows)


def disorder(chain):
    return "".join(str(int(value)) for value in chain.tracks["disorder"])


def test_everything_moves_to_its_place_in_the_full_sequence():
    lines = [XRAY, *seqres(names_of(FULL)), *seqres(["ALA"] * 7, "B"), *LINES]
    (plain, _), (full, other) = read(lines), read(lines, disorder=True)
    assert "disorder" not in plain.tracks
    assert (full.sequence, disorder(full)) == (FULL, "110000000111000000011")
    assert full.states == full.states8 == "CCCEEEEECCCCCEEEEECCC"
    assert [(pair.i, pair.j) for pair in full.pairs] == [(k, 20 - k) for k in range(3, 8)]
    assert (full.breaks, full.interchain) == ((8,), (3, 4, 5, 6, 7))
    assert full.mask.tolist() == (full.tracks["disorder"] == 0).tolist()
    for before, after in [
        (plain.coordinates, full.coordinates),
        *((plain.tracks[name], full.tracks[name]) for name in ("rsa", "phi", "psi")),
    ]:
        assert np.array_equal(after[full.mask], before, equal_nan=True)
        assert np.isnan(after[~full.mask]).all()
    assert (disorder(other), other.mask) == ("0000000", None)


@given(
    st.lists(st.tuples(st.sampled_from("HHG"), st.booleans()), min_size=1, max_size=25),
    st.sampled_from(["SEQRES", "entity_poly_seq", "pdbx_poly_seq_scheme"]),
)
def test_numbers_decide_where_the_sequence_repeats(residues, source):
    letters, resolved = zip(*residues, *[("A", True)] * 30, strict=True)
    sequence, names = "".join(letters), names_of("".join(letters))
    lines = atom_lines(helix(len(sequence)), sequence)
    lines = [line for k, line in enumerate(lines) if resolved[k // 4]]
    if source == "SEQRES":
        content = [XRAY, *seqres(names), *lines]
    else:
        # The author's numbers skip nothing, so only the places can tell.
        places = dict(enumerate((np.flatnonzero(resolved) + 1).tolist(), start=1))
        lines = [f"{line[:22]}{k // 4 + 1:4}{line[26:]}" for k, line in enumerate(lines)]
        tags, owner = ("entity_id num", 1) if "entity" in source else ("asym_id seq_id", "A")
        rows = [(owner, k, name) for k, name in enumerate(names, start=1)]
        rows.insert(1, (owner, 1, "TRP"))  # A second kind of residue in one place.
        content = atom_table(lines, places) + table(source, f"{tags} mon_id", rows)
        content += "_exptl.method 'ELECTRON MICROSCOPY'\n"
    [chain] = read(content, disorder=True)
    assert chain.sequence == sequence
    assert chain.tracks["disorder"].tolist() == [not one for one in resolved]


def test_caps_are_not_disordered_and_a_few_letters_may_differ():
    names = ["ACE", "MSE", *names_of(FULL.replace("Y", "A")), "NH2"]
    [chain] = read(seqres(names) + HAIRPIN, disorder=True)
    assert (chain.sequence, disorder(chain)) == (f"M{FULL}", "1110000000111000000011")


@pytest.mark.parametrize(
    "lines",
    [
        [XRAY, *HAIRPIN],
        [XRAY, *seqres(names_of(FULL), "B"), *HAIRPIN],
        [XRAY, *seqres(names_of(FULL[:9])), *HAIRPIN],
        [XRAY, *seqres(names_of(FULL[::-1])), *HAIRPIN],
        [*seqres(names_of("KVTYEIRWTFNLQM")), *HAIRPIN],
        ["EXPDTA    SOLUTION NMR", *seqres(names_of(FULL)), *HAIRPIN],
        ["EXPDTA    THEORETICAL MODEL", *seqres(names_of(FULL)), *HAIRPIN],
        [ALPHAFOLD, *seqres(names_of(FULL)), *HAIRPIN],
        [XRAY, *seqres(["ALA"] * 14), *atom_lines(FIRST), "TER", *atom_lines(SECOND, first=8)],
    ],
    ids=["none", "other", "short", "wrong", "echo", "NMR", "theory", "predicted", "pieces"],
)
def test_files_that_cannot_show_disorder_get_no_track(lines):
    with pytest.warns(Notice, match=r"disorder is unknown for \d chain\(s\) \(x_A"):
        assert read(lines, disorder=True, min_plddt=0) == read(lines, min_plddt=0)


PLDDT = {("A", 1): 30, ("A", 3): 69.9, ("A", 4): 70, ("B", 5): 50}
MASKED = r"^masked 3 of 21 residues in 1 predicted model\(s\), for a pLDDT under 70$"


def plddt_of(line):
    return PLDDT.get((line[21], int(line[22:26])), 95)


def rated(scale=1):
    return [f"{line[:60]}{plddt_of(line) * scale:6.3f}"[:66] + line[66:] for line in LINES]


def metrics(*kinds):
    rows = [(k, "local", f"'{kind}'") for k, kind in enumerate(kinds, start=1)]
    return table("ma_qa_metric", "id mode type", rows)


def local_metrics(scale):
    """The first metric is not the pLDDT."""
    rows = [
        (1, line[21], line[22:26], metric, value)
        for line in LINES
        if line[12:16] == " CA "
        for metric, value in [(1, 0.5), (2, plddt_of(line) / scale)]
    ]
    tags = "model_id label_asym_id label_seq_id metric_id metric_value"
    return table("ma_qa_metric_local", tags, rows)


PREDICTED = {
    "AlphaFold DB": [ALPHAFOLD, cell_line((1, 1, 1, 90, 90, 90)), "MODEL 1", *rated(), "ENDMDL"],
    "ESMFold": [ESMFOLD, *rated(0.01)],
    "a remark": ["REMARK  99 The B-factor column holds pLDDT", *rated()],
    "spaced": [ALPHAFOLD, *(f"{' '.join(line[:60].split())} {line[60:66]}" for line in rated())],
    "converted": as_mmcif([ALPHAFOLD, *rated()]),
    "ModelCIF": atom_table(LINES) + metrics("zscore", "pLDDT") + local_metrics(1),
    "ModelCIF to 1": atom_table(LINES) + metrics("other", "pLDDT in [0,1]") + local_metrics(100),
    "ModelCIF without the table": atom_table(rated())
    + metrics("pLDDT")
    + "_exptl.method 'THEORETICAL MODEL'\n",
}


@pytest.mark.parametrize("case", PREDICTED)
def test_residues_of_low_plddt_teach_nothing(case):
    with pytest.warns(Notice, match=MASKED):
        first, second = read(PREDICTED[case])
    assert [np.flatnonzero(~one.mask).tolist() for one in (first, second)] == [[0, 2], [4]]
    assert [(pair.i, pair.j) for pair in first.pairs] == [(1, 12), (3, 10), (4, 9), (5, 8)]
    assert first.interchain == second.interchain == (1, 3, 5)
    plain = read(LINES)
    for name in ("rsa", "phi", "psi"):
        expected = np.where(first.mask, plain[0].tracks[name], np.nan)
        assert np.array_equal(first.tracks[name], expected, equal_nan=True)
    assert read(PREDICTED[case], min_plddt=0) == plain


@pytest.mark.parametrize(
    ("content", "predicted"),
    [
        (rated(), False),
        (["TITLE     A CRYSTAL THAT WAS PHASED WITH ALPHAFOLD", *rated()], False),
        ([ALPHAFOLD, cell_line((50, 60, 70, 90, 90, 90), "P 21 21 21"), *rated()], False),
        (atom_table(rated()) + metrics("zscore"), False),
        ([ALPHAFOLD, XRAY, *rated()], True),
        (atom_table(rated()) + metrics("pLDDT") + "_exptl.method 'X-RAY DIFFRACTION'\n", True),
    ],
    ids=["bare", "mentioned", "refined", "other metric", "experiment", "experiment in mmCIF"],
)
def test_b_factors_mask_nothing(content, predicted):
    assert read(content, predicted=predicted) == read(LINES)


def test_a_title_speaks_only_for_its_own_part_of_joined_files():
    lines = [ALPHAFOLD, *rated()[: len(HAIRPIN)], "END", *rated()[len(HAIRPIN) :]]
    with pytest.warns(Notice, match="masked 2 of 21"):
        assert read(lines)[1].mask is None


@pytest.mark.parametrize("column", ["  0.00", "      ", "120.00", " -5.00"])
def test_a_predicted_model_without_plddt_is_refused(column):
    with pytest.raises(InputError, match=r"x\.pdb: .*holds no pLDDT.*--min-plddt 0"):
        read([ALPHAFOLD, *put(LINES, 60, column)])


@pytest.mark.parametrize("cutoff", [0.7, -1, 101, float("nan"), None, "70"])
def test_a_cutoff_off_the_scale_is_refused(cutoff):
    with pytest.raises(InputError, match="scale that ends at 100"):
        read(LINES, min_plddt=cutoff)


def test_the_command_counts_once_for_all_files():
    Path("a.pdb").write_text("\n".join(rated()))
    Path("b.cif").write_text(PREDICTED["ModelCIF"])
    Path("c.pdb").write_text("\n".join([XRAY, *seqres(names_of(FULL)), *HAIRPIN]))

    def run(options=""):
        result = CliRunner().invoke(main, f"annotate . -o out.jsonl {options}")
        assert result.exit_code == 0
        n_masked = sum((~chain.scored).sum() for chain in load_dataset("out.jsonl")[1])
        return n_masked, re.findall(r"Note: (masked \d+ of \d+|.*chain\(s\))", result.stderr)

    assert run() == (3, ["masked 3 of 21"])
    assert run("--predicted --min-plddt 90") == (8, ["masked 8 of 42"])
    assert run("--min-plddt 0 --disorder") == (7, ["disorder is unknown for 4 chain(s)"])
