"""Files of several models, frames or joined parts, and frames in a periodic box."""

import gemmi
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from toy_structures import as_mmcif, atom_lines, cell_line, helix, read, sheet

from sklearn_ssp import InputError
from sklearn_ssp.errors import Notice

pytestmark = pytest.mark.filterwarnings("error::sklearn_ssp.errors.Notice")
STRAND, MATE, PARALLEL = sheet()  # The mate is the strand, turned about a twofold axis.
PAIRED, ALONE = ("CEEEEEC", (1, 2, 3, 4, 5)), ("CCCCCCC", ())
XRAY, NMR = "EXPDTA    X-RAY DIFFRACTION", "EXPDTA    SOLUTION NMR"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def models(*frames, start="MODEL     {:4}", end="ENDMDL"):
    return [
        line
        for k, atoms in enumerate(frames, start=1)
        for line in (start.format(k), *atom_lines(atoms), end)
    ]


def shaken(atoms):
    return atoms + np.random.default_rng(0).normal(0, 0.1, atoms.shape)


def summary(chains):
    return [(chain.states8, chain.interchain) for chain in chains]


@pytest.mark.parametrize(
    ("content", "name", "expected"),
    [
        (models(STRAND, MATE), "x.pdb", [PAIRED] * 2),
        (as_mmcif(models(STRAND, MATE)), "x.cif", [PAIRED] * 2),
        (models(STRAND, STRAND + 50, MATE), "x.pdb", [PAIRED, ALONE, PAIRED]),
        (models(STRAND, STRAND + 50), "x.pdb2", [ALONE] * 2),
        ([XRAY, *models(STRAND, STRAND + 50)], "x.pdb", [ALONE] * 2),
    ],
    ids=["touching", "mmCIF", "a later one touches", "declared by name", "declared by method"],
)
def test_symmetry_mates_are_chains_of_one_structure(content, name, expected):
    chains = read(content, name)
    assert summary(chains) == expected
    assert [chain.name for chain in chains[:2]] == ["x_A", "x_A_2"]


ALTERNATIVES = {
    "superposed": models(STRAND, shaken(STRAND), STRAND),
    "a crystal's ensemble": [XRAY, *models(STRAND, STRAND + 0.5, STRAND + 1)],
    "NMR": [NMR, *models(STRAND, MATE, PARALLEL)],
    "moved and bent": models(STRAND, shaken(MATE), shaken(PARALLEL)),
    "moved away": models(STRAND, STRAND + 50, STRAND + 100),
    "docked poses": models(STRAND, MATE, STRAND + 0.5),
    "one number": models(*[STRAND] * 3, start="MODEL        1"),
    "no MODEL": models(*[STRAND] * 3, start=""),
    "no ENDMDL": models(*[STRAND] * 3, end="TER"),
    "END": models(STRAND, shaken(MATE), STRAND, start="", end="END"),
    "END, and names that differ": [
        line for chain in "ABC" for line in (*atom_lines(STRAND, chain=chain), "END")
    ],
    "mmCIF": as_mmcif(models(*[STRAND] * 3)),
}


@pytest.mark.parametrize("case", ALTERNATIVES)
def test_alternatives_are_left_out_with_a_notice(case):
    with pytest.warns(Notice, match="left out the last 2 of 3 models or frames$"):
        assert read(ALTERNATIVES[case]) == read(atom_lines(STRAND))


@pytest.mark.parametrize("between", ["\nEND\n", "\nEND", "\nTER\nEND\n\ufeffHEADER\n"])
@pytest.mark.parametrize(("chain", "sequence"), [("B", "A" * 7), ("A", "V" * 7)])
def test_joined_files_give_all_their_chains(between, chain, sequence):
    parts = atom_lines(STRAND), atom_lines(MATE, sequence, chain)
    assert summary(read(between.join(map("\n".join, parts)))) == [PAIRED] * 2


def test_frames_with_end_after_each_chain():
    frame = [*atom_lines(STRAND), "END", *atom_lines(MATE, chain="B"), "END"]
    with pytest.warns(Notice, match="the last 4 of 6"):
        assert summary(read(frame * 3)) == [PAIRED] * 2


def wrapped(atoms, cell):
    box = np.array(gemmi.UnitCell(*cell).orth.mat).T
    return atoms @ np.linalg.inv(box) % 1 @ box


def two_chains(atoms):
    """A broken one, and one that pairs with it."""
    return atom_lines(atoms[:-7]) + atom_lines(atoms[-7:], chain="B")


CUBE, DODECAHEDRON = (60, 60, 60, 90, 90, 90), (60, 60, 60, 60, 60, 90)
OCTAHEDRON = (60, 60, 60, 70.53, 109.47, 70.53)
COMPLEX = np.concatenate([helix(10) + np.array([5, 0, 7]), *sheet()])


@given(st.sampled_from([CUBE, DODECAHEDRON, OCTAHEDRON]), st.integers(0, 999), st.booleans())
def test_a_frame_split_across_its_box_is_made_whole(cell, seed, in_mmcif):
    atoms = (COMPLEX - COMPLEX.mean(axis=(0, 1))) @ Rotation.random(random_state=seed).as_matrix()
    lines = [cell_line(cell), *two_chains(wrapped(atoms, cell))]
    whole, found = read(two_chains(atoms)), read(as_mmcif(lines) if in_mmcif else lines)
    assert summary(whole)[1] == PAIRED
    assert summary(found) == summary(whole)
    assert [(c.breaks, c.pairs) for c in found] == [(c.breaks, c.pairs) for c in whole]
    moves = np.vstack([a.coordinates - b.coordinates for a, b in zip(found, whole, strict=True)])
    assert np.ptp(moves, axis=0).max() < 0.01


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ([cell_line(CUBE)], PAIRED),
        ([XRAY, cell_line(CUBE)], ALONE),
        ([cell_line(CUBE, "P 21 21 21")], ALONE),
        ([cell_line((30, 60, 12, 90, 90, 90))], ALONE),
        ([cell_line((1, 1, 1, 90, 90, 90))], ALONE),
        ([cell_line([0] * 6)], ALONE),
    ],
    ids=["box", "experiment", "symmetry", "dense", "placeholder", "zeros"],
)
def test_whole_molecules_are_brought_together_in_a_box_but_not_in_a_crystal(header, expected):
    atoms = np.concatenate([COMPLEX[:-7], PARALLEL + np.array([0, 60, 0])])
    first, second = read(header + two_chains(atoms))
    assert (summary([second]), first.breaks) == ([expected], (9, 16))


def test_a_split_frame_without_its_box_is_refused():
    with pytest.raises(InputError, match="periodic box"):
        read(two_chains(wrapped(COMPLEX - 3, CUBE)))


def shifted(start, stop, vector):
    atoms = helix(20)
    atoms[start:stop] += vector
    return atoms


@pytest.mark.parametrize(
    ("stop", "vector", "cell"),
    [(12, (60, 0, 0), CUBE), (20, (0, 0, -60), CUBE), (12, (30, 30, 42.426), DODECAHEDRON)],
    ids=["out and back", "the end alone", "a slanted side"],
)
def test_a_frame_split_between_residues_needs_its_box(stop, vector, cell):
    lines = atom_lines(shifted(6, stop, vector))
    with pytest.raises(InputError, match=r"ALA A 6 and ALA A 7 lie (59|60|61) .*periodic box"):
        read(lines)
    [found] = read([cell_line(cell), *lines])
    assert (found.states8, found.breaks) == (f"C{'H' * 18}C", ())


def test_gaps_that_no_box_explains_are_chain_breaks():
    atoms = shifted(6, 20, (60, 0, 0))
    inverted = atoms.copy()
    inverted[6:] = 2 * atoms[6, 0] - atoms[6:]
    for lines in [
        atom_lines(atoms[:6]) + atom_lines(atoms[6:], first=30),
        atom_lines(inverted),
        atom_lines(shifted(6, 20, (20, 20, 20))),
    ]:
        assert [chain.breaks for chain in read(lines)] == [(5,)]
