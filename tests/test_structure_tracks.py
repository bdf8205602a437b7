"""Accessibility and angles from structure files."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy_structures import (
    as_mmcif,
    atom_lines,
    cell_line,
    helix,
    moved,
    position,
    put,
    read,
    sheet,
    with_side_chains,
)

from sklearn_ssp.alphabet import AMINO_ACIDS

pytestmark = pytest.mark.filterwarnings("error::sklearn_ssp.errors.Notice")
SEQUENCE = "AGSVKMLE" + AMINO_ACIDS
BACKBONE = atom_lines(helix(len(SEQUENCE)), SEQUENCE)
LINES = with_side_chains(BACKBONE)
LYSINE = [line for line in LINES if line[22:26] == "   5"]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rsa(content):
    return read(content)[0].tracks["rsa"]


def unknown(track):
    return np.flatnonzero(np.isnan(track)).tolist()


def with_lysine(lines):
    start = LINES.index(LYSINE[0])
    return [*LINES[:start], *lines, *LINES[start + len(LYSINE) :]]


def shifted(lines, vector):
    return [moved(line, position(line) + vector) for line in lines]


@given(st.lists(st.tuples(*[st.floats(-180, 180)] * 2), min_size=2, max_size=8))
def test_angles_are_those_that_built_the_chain(torsions):
    [chain] = read(atom_lines(helix(len(torsions), torsions)))
    found = np.column_stack([chain.tracks["phi"], chain.tracks["psi"]])
    assert unknown(found) == [0, found.size - 1]
    assert np.nanmax(np.abs((found - torsions + 180) % 360 - 180)) < 0.3


def test_no_angle_spans_a_break_or_two_chains_or_lacks_an_atom():
    atoms = helix(18)
    lines = atom_lines(np.delete(atoms[:14], 4, axis=0)) + atom_lines(atoms[14:], chain="B")
    del lines[4 * 8]  # An N.
    first, second = (chain.tracks for chain in read(lines))
    assert (unknown(first["phi"]), unknown(first["psi"])) == ([0, 4, 8], [3, 7, 8, 12])
    assert (unknown(second["phi"]), unknown(second["psi"])) == ([0], [3])


def test_every_amino_acid_has_an_accessibility_which_ends_at_one():
    assert ((rsa(LINES) > 0) & (rsa(LINES) < 1))[1:-1].all()
    assert rsa(with_side_chains(atom_lines(helix(1), "G"))).tolist() == [1]


def test_a_strand_is_covered_by_its_own_chain_alone():
    first, *others = sheet()
    alone = with_side_chains(atom_lines(first))
    together = with_side_chains(atom_lines(np.concatenate(sheet())))
    assert (rsa(together)[:7] < rsa(alone)).all()
    assert np.array_equal(
        rsa(alone + with_side_chains(atom_lines(np.concatenate(others), chain="B"))), rsa(alone)
    )


BESIDE = shifted(LYSINE, [1, 1, 1])
SAME = {
    "mmCIF": as_mmcif(LINES),
    "spaced": [" ".join(line[:66].split()) for line in LINES],
    "sorted by name": sorted(LINES, key=lambda line: line[13:16]),
    "conformers": with_lysine(put(LYSINE, 16, "A") + put(BESIDE, 16, "B")),
    "unmarked side-chain conformers": with_lysine(LYSINE + shifted(LYSINE[4:], [3, 0, 0])),
    "two kinds of residue": with_lysine(
        put(LYSINE, 16, "A") + put([*BESIDE, *put(BESIDE[-1:], 13, "NH1")], 16, "BARG")
    ),
    "numbers that stop rising": put(LINES, 22, "9999"),
    "selenomethionine": [
        line.replace("MET", "MSE").replace(" SD ", "SE  ").replace("ATOM  ", "HETATM")
        if "MET" in line
        else line
        for line in LINES
    ],
    "water and ligands": LINES
    + put(put(BESIDE[3:4], 0, "HETATM"), 17, "HOH A 200")
    + put(put(BESIDE[4:], 0, "HETATM"), 17, "LIG A 201"),
    **{
        f"the light atom {name}": with_lysine(LYSINE + put(BESIDE[-1:], 12, name))
        for name in (" HZ1", "1HZ ", "HD11", " DZ1", "MNZ1")
    },
}


@pytest.mark.parametrize("case", SAME)
def test_files_with_the_accessibility_of_the_clean_one(case):
    assert np.array_equal(rsa(SAME[case]), rsa(LINES))


@pytest.mark.parametrize(
    "lines",
    [
        LYSINE[:-1],
        LYSINE[:4],
        put([*LYSINE, *put(BESIDE[-1:], 13, "CM ")], 17, "MLZ"),
        put(LYSINE, 17, "Q9Z"),
        [*LYSINE[:-1], *shifted(LYSINE[-1:], [60, 0, 0])],
        [*LYSINE[:-1], *put(LYSINE[-1:], 30, "     inf")],
    ],
    ids=["truncated", "no side chain", "methylated", "unknown", "torn", "no position"],
)
def test_a_residue_without_a_standard_ones_atoms_has_no_accessibility(lines):
    assert unknown(rsa(with_lysine(lines))) == [4]


def test_a_terminal_oxygen_is_no_modification_and_replaces_no_atom():
    oxygen = put(shifted(LINES[-1:], [1, 1, 1]), 13, "OXT")
    assert (unknown(rsa(LINES + oxygen)), unknown(rsa(LINES[:-1] + oxygen))) == ([], [27])


def test_glycines_among_bare_backbones_have_no_accessibility():
    assert list(read(BACKBONE)[0].tracks) == ["phi", "psi"]
    found = rsa(BACKBONE[: 4 * 10] + with_side_chains(BACKBONE[4 * 10 :]))
    assert (np.isnan(found[:10]).all(), np.isnan(found[15:]).any()) == (True, False)


@given(st.tuples(*[st.integers(-20, 0)] * 3))
def test_side_chains_split_by_a_box_are_made_whole(offset):
    lines = [moved(line, (position(line) + offset) % 60) for line in LINES]
    assert rsa([cell_line((60, 60, 60, 90, 90, 90)), *lines]) == pytest.approx(rsa(LINES), abs=0.02)


def test_a_chain_scattered_over_a_vast_space_keeps_its_other_labels():
    [chain] = read(with_side_chains(atom_lines(np.concatenate([helix(9), helix(9) + 9000]))))
    assert (chain.states, list(chain.tracks)) == ("CHHHHHHHC" * 2, ["phi", "psi"])
