"""The assignment, on ideal geometry and against a plain statement of the energy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from toy_structures import ALPHA, PI, THREE_TEN, atom_lines, helix, sheet, toy_fold

from sklearn_ssp.structure.backbone import read_backbone
from sklearn_ssp.structure.bonds import find_bonds
from sklearn_ssp.structure.bridges import link_ladders
from sklearn_ssp.structure.states import assign

seeds = st.integers(0, 2**32 - 1)


def assigned(atoms, sequence=None):
    return assign(*read_backbone("\n".join(atom_lines(atoms, sequence))))


@pytest.mark.parametrize(("torsions", "state"), [(ALPHA, "H"), (THREE_TEN, "G"), (PI, "I")])
def test_ideal_helices(torsions, state):
    assert assigned(helix(12, torsions)).states8 == f"C{state * 10}C"


def test_one_bond_makes_a_turn_and_proline_donates_none():
    assert assigned(helix(5)).states8 == "CTTTC"
    assert assigned(helix(12), "P" * 12).states8 == "CCSSSSSSSSCC"


def test_nothing_spans_a_break():
    assert assigned(np.delete(helix(17), 8, axis=0)).states8 == "CHHHHHHC" * 2


def test_ladders_in_both_directions():
    result = assigned(np.concatenate(sheet()))
    assert result.states8 == "CEEEEEC" * 3
    expected = [[i, 13 - i, 0] for i in range(1, 6)] + [[i, 14 + i, 1] for i in range(1, 6)]
    assert result.bridges.tolist() == sorted(expected)


def test_a_lone_bridge_is_b():
    first, turned, _ = sheet()
    assert assigned(np.concatenate([first[1:4], turned[3:6]])).states8 == "CBCCBC"


@pytest.mark.parametrize("parallel", [0, 1])
@pytest.mark.parametrize(
    ("extra", "linked"),
    [((0, 1), True), ((1, 4), True), ((4, 1), True), ((2, 2), False), ((0, 5), False)],
)
def test_a_bulge_has_at_most_one_and_four_extra_residues(parallel, extra, linked):
    way = 1 if parallel else -1
    bridges = np.array([[2, 20, parallel], [3 + extra[0], 20 + way * (1 + extra[1]), parallel]])
    assert len(link_ladders(bridges, np.zeros(30))) == 2 - linked
    assert len(link_ladders(bridges, np.arange(30) > 2)) == 2


@given(seeds)
def test_bonds_follow_the_energy(seed):
    residues, atoms = read_backbone("\n".join(toy_fold(seed)))
    atoms += np.random.default_rng(seed).normal(0, 0.25, atoms.shape)
    found = find_bonds(residues, atoms).acceptors
    for donor, (n, alpha, _, _) in enumerate(atoms):
        energies = {}
        has_hydrogen = donor and residues.segments[donor] == residues.segments[donor - 1]
        if has_hydrogen and residues.sequence[donor] != "P":
            carbonyl = atoms[donor - 1, 2] - atoms[donor - 1, 3]
            h = n + carbonyl / np.linalg.norm(carbonyl)
            for acceptor, (_, other, c, o) in enumerate(atoms):
                if acceptor not in (donor, donor - 1) and np.linalg.norm(alpha - other) < 9:
                    on, ch, oh, cn = np.linalg.norm([o - n, c - h, o - h, c - n], axis=1)
                    energies[acceptor] = round(27.888 * (1 / on + 1 / ch - 1 / oh - 1 / cn), 3)
        best = [one for one in sorted(energies, key=energies.get)[:2] if energies[one] < -0.5]
        assert set(found[donor]) - {-1} == set(best)


@given(seeds)
def test_moving_a_structure_changes_nothing(seed):
    atoms = np.concatenate([helix(9) + 40, *sheet()])
    rotation = Rotation.random(random_state=seed).as_matrix()
    before, after = assigned(atoms), assigned(atoms @ rotation - 200)
    assert (after.states8, after.bridges.tolist()) == (before.states8, before.bridges.tolist())
