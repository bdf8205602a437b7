"""States, pairs and tracks against those of the reference program, on made-up backbones."""

import shutil
import subprocess

import numpy as np
import pytest
from Bio.Data.PDBData import protein_letters_1to3, residue_sasa_scales
from Bio.PDB.DSSP import make_dssp_dict
from needs import unavailable
from toy_structures import ALPHA, PI, THREE_TEN, atom_lines, helix, sheet, with_side_chains

from sklearn_ssp.alphabet import AMINO_ACIDS
from sklearn_ssp.structure import annotate_structure

# mkdssp refuses a file without these.
PREAMBLE = [
    "HEADER    TOY                                     01-JAN-00   XXXX",
    "CRYST1    1.000    1.000    1.000  90.00  90.00  90.00 P 1           1",
]
EXTENDED, LEFT_HANDED = (-120, 130), (57, 47)


def mixed_helix(rng):
    """Stretches of each helix, which overlap, with bends and turns between them."""
    kinds = rng.choice([ALPHA, ALPHA, THREE_TEN, PI, EXTENDED, LEFT_HANDED], 8)
    torsions = np.repeat(kinds, rng.integers(1, 8, len(kinds)), axis=0)
    return helix(len(torsions), torsions + rng.normal(0, 5, torsions.shape))


def frayed_sheet(rng):
    """Peptides that stand across the sheet make no bonds, which leaves gaps and lone bridges."""
    atoms = np.concatenate(sheet(15))
    across = rng.random(len(atoms)) < 0.15
    atoms[across, 3] = atoms[across, 2] + [0, 0, 1.23]
    return atoms + rng.normal(0, 0.1, atoms.shape)


def with_bulge(strand, rng):
    """Up to five more residues, on a loop that rises out of the sheet."""
    place, extra = rng.integers(4, 11), rng.integers(6)
    (*_, carbon, oxygen), nitrogen = strand[place - 1], strand[place, 0]
    along = np.linspace(0, 1, 3 * extra + 2)[1:-1, None]
    angle, way = 2 * np.pi * along, np.sign(nitrogen - carbon)[0]
    rise = 0.75 * extra * np.hstack([-way * np.sin(angle), 0 * angle, 1 - np.cos(angle)])
    loop = (carbon + along * (nitrogen - carbon) + rise).reshape(extra, 3, 3)
    return np.insert(strand, place, np.hstack([loop, loop[:, 2:] + oxygen - carbon]), axis=0)


def toy_lines(seed):
    """Two broken chains, with a strand of each sheet in the second."""
    rng = np.random.default_rng(seed)
    first, second = [], []
    for place in 120 * np.array(list(np.ndindex(3, 3, 3))):
        strands = np.split(frayed_sheet(rng) + place, 3)
        strands[1:] = [with_bulge(strand, rng) for strand in strands[1:]]
        second.append(strands.pop(rng.integers(1, 3)))
        first += [mixed_helix(rng) + place + 60, *strands]
    lines = []
    for chain, pieces in ("A", first), ("B", second):
        number = 1
        for piece in pieces:
            lines += atom_lines(
                piece, list(rng.choice(list("A" * 19 + "P"), len(piece))), chain, number
            )
            number += len(piece) + 1
        lines.append("TER")
    return [f"{line[:6]:6}{k:5}{line[11:]}" for k, line in enumerate(lines, start=1)]


def annotate_both(lines, tmp_path):
    if not shutil.which("mkdssp"):
        unavailable("mkdssp is missing: Debian and Ubuntu have it in the package dssp")
    source, result = tmp_path / "toy.pdb", tmp_path / "toy.dssp"
    source.write_text("\n".join([*PREAMBLE, *lines, "END\n"]))
    subprocess.run(["mkdssp", "--output-format", "dssp", source, result], check=True)
    return annotate_structure(result), annotate_structure(source)


@pytest.mark.parametrize("seed", range(2))
def test_states_and_pairs_are_those_of_mkdssp(seed, tmp_path):
    theirs, ours = annotate_both(toy_lines(seed), tmp_path)

    assert set(theirs[0].states8) == set("HGIEBTSC")
    assert {pair.direction for pair in theirs[0].pairs} == {"parallel", "antiparallel"}
    assert theirs[1].interchain
    for field in ("name", "sequence", "breaks", "states8", "pairs", "interchain"):
        assert [getattr(chain, field) for chain in ours] == [
            getattr(chain, field) for chain in theirs
        ]


def test_accessibility_and_angles_are_those_of_mkdssp(tmp_path, monkeypatch):
    # With few points, their noise would hide a wrong radius.
    monkeypatch.setattr("sklearn_ssp.structure.accessibility._N_POINTS", 2000)
    rng = np.random.default_rng(0)
    pieces = [helix(20) + np.array([0, 0, 9]), mixed_helix(rng) - 40, frayed_sheet(rng)]
    atoms = np.concatenate(pieces)
    sequence = np.resize(list(AMINO_ACIDS), len(atoms)).tolist()
    [theirs], [ours] = annotate_both(with_side_chains(atom_lines(atoms, sequence)), tmp_path)

    for name in ("phi", "psi"):
        assert np.array_equal(np.isnan(ours.tracks[name]), np.isnan(theirs.tracks[name]))
        assert np.nanmax(np.abs((ours.tracks[name] - theirs.tracks[name] + 180) % 360 - 180)) < 0.11
    areas = np.array([row[2] for row in make_dssp_dict(tmp_path / "toy.dssp")[0].values()])
    largest = [residue_sasa_scales["Wilke"][protein_letters_1to3[one]] for one in sequence]
    errors = np.abs(ours.tracks["rsa"] - np.minimum(areas / largest, 1))
    assert (errors.mean() < 0.012, errors.max() < 0.05) == (True, True)
    assert "rsa" not in theirs.tracks
