"""Predicting from structures and JSON Lines, and the scripts that colour a structure."""

import json
import os
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import gemmi
import numpy as np
import pytest
from click.testing import CliRunner
from needs import unavailable
from toy_structures import as_mmcif, atom_lines, helix, put, read

from sklearn_ssp import Annotation, InputError, Notice, load_model, read_proteins
from sklearn_ssp.cli import main
from sklearn_ssp.io import read_jsonl, write_predictions

SEQUENCE = "MTYKLILNGKTLKGETTTEAVDAATAEKVFKQYANDNGVDGEWTYDDATKTFTVTE"
INSPECT = """
import json
from pymol import cmd
colours, names = {}, {index: name for name, index in cmd.get_color_indices(1)}
cmd.iterate("name CA", "colours[chain + resi] = names[color]", space=locals())
objects = [one for one in cmd.get_session()["names"] if one and one[0].endswith("_pairs")]
ends = {one[0]: one[5][2][0][1] for one in objects}
json.dump({"colours": colours, "ends": ends}, open("seen.json", "w"))
"""


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ssp(*arguments, **options):
    return CliRunner(catch_exceptions=False).invoke(main, arguments, **options)


def two_chains():
    """A starts at -2, and has the insertion code 3A."""
    atoms = helix(12)
    first = atom_lines(atoms[:6], SEQUENCE, "A", -2)
    first += put(atom_lines(atoms[6:7], SEQUENCE[6:], "A", 3), 26, "A")
    first += atom_lines(atoms[7:], SEQUENCE[7:], "A", 4)
    return [*first, "TER", *atom_lines(atoms + 30, SEQUENCE[20:], "b", 1), "END"]


def with_missing_loop():
    names = [gemmi.expand_one_letter(one, gemmi.ResidueKind.AA) for one in SEQUENCE]
    declared = [
        f"SEQRES {k // 13 + 1:3} A {len(names):4}  {' '.join(names[k : k + 13])}"
        for k in range(0, len(names), 13)
    ]
    lines = atom_lines(helix(len(SEQUENCE)), SEQUENCE, first=101)
    return declared, lines[8:40] + lines[60:]


@pytest.mark.parametrize("name", ["x.pdb", "x.cif", "-"])
def test_results_keep_the_authors_chains_and_numbers(name):
    text = as_mmcif(two_chains()) if name == "x.cif" else "\n".join(two_chains())
    Path(name).write_text(text)
    assert ssp("predict", name, "-o", "a.jsonl", input=text).exit_code == 0
    first, second = read_jsonl("a.jsonl")
    assert (first.sequence, first.chain, second.chain) == (SEQUENCE[:12], "A", "b")
    assert first.numbering == "-2 -1 0 1 2 3 3A 4 5 6 7 8".split()  # noqa: SIM905
    assert [one.numbering for one in read(text, "y.pdb")] == [first.numbering, second.numbering]
    assert ssp("predict", "a.jsonl", "-o", "b.jsonl").stderr.count("saved results anew") == 1
    assert Path("a.jsonl").read_bytes() == Path("b.jsonl").read_bytes()


def test_a_missing_loop_is_predicted_too_if_the_file_declares_it():
    declared, atoms = with_missing_loop()
    Path("x.pdb").write_text("\n".join(declared + atoms))
    assert ssp("predict", "x.pdb", "-o", "a.jsonl").stderr == ""
    [result], [expected] = read_jsonl("a.jsonl"), load_model().predict([SEQUENCE])
    assert (result.states, result.numbering) == (expected.states, [*map(str, range(101, 157))])
    assert [k for k, one in enumerate(result.residue_numbers) if not one] == [0, 1, *range(10, 15)]

    Path("y.pdb").write_text("\n".join(atoms))
    with pytest.warns(Notice, match=r"joining the pieces of broken chains \(y_A\)"):
        [record] = read_proteins("y.pdb")
    assert record.sequence == SEQUENCE[2:10] + SEQUENCE[15:]


def test_a_table_may_start_like_a_structure():
    Path("a.csv").write_text("MODEL PEPTIDES\nid,sequence\na,MKVL\n")
    assert [record[:2] for record in read_proteins("a.csv")] == [("a", "MKVL")]


def test_bad_lines_of_jsonl_are_skipped_and_named():
    lines = ['{"id": "a", "sequence": "mkvl"}', '{"id": "b"}', "{", '{"sequence": "MK1"}']
    Path("a.jsonl").write_text("\n".join([*lines, '{"sequence": "MKW"}']))
    done = ssp("predict", "a.jsonl")
    assert (done.exit_code, done.stdout.split()[::3]) == (1, [">a", ">sequence_2"])
    assert all(f"line {number}" in done.stderr for number in (2, 3, 4))


def annotated(path="x.pdb"):
    Path(path).write_text("\n".join(two_chains()))
    pairs = [(0, 6, "antiparallel"), (1, 11, "parallel")]
    return [
        Annotation(states, own, *record[1::-1], chain=record[2], residue_numbers=record[3])
        for record, states, own in zip(
            read_proteins(path), ["EEHHHCEHHHCE", "C" * 9 + "HHH"], [pairs, ()], strict=True
        )
    ]


@pytest.mark.parametrize("structure", ["x.pdb", "x.cif"])
def test_pymol_colours_each_residue_and_draws_the_pairs(structure):
    if not (program := shutil.which("pymol")):
        unavailable("needs the program pymol")
    chains = annotated()
    chains[0] = replace(chains[0], name="x;/open('run','w')#_A")
    chains[1] = replace(chains[1], name=f"{chains[0].name[:-1]}b")
    Path("x.cif").write_text(as_mmcif(two_chains()))
    Path("inspect_it.py").write_text(INSPECT)
    write_predictions(chains, "a.pml")
    # Debian's launcher runs the first python3 that it finds, which must be the system's.
    environment = os.environ | {"PATH": os.pathsep.join([os.path.dirname(program), os.defpath])}
    command = [program, "-cq", structure, "a.pml", "inspect_it.py"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert "error" not in (done.stdout + done.stderr).lower()
    assert not Path("run").exists()
    seen = json.loads(Path("seen.json").read_text())
    names = {"H": "ssp_helix", "E": "ssp_strand", "C": "ssp_coil"}
    assert seen["colours"] == {
        f"{chain.chain}{number}": names[state]
        for chain in chains
        for number, state in zip(chain.numbering, chain.states, strict=True)
    }
    for i, j, direction, _ in chains[0].pairs:
        ends = np.reshape(seen["ends"][f"ssp_{direction}_pairs"], (2, 3))
        np.testing.assert_allclose(ends, helix(12)[[i, j], 1], atol=1e-3)


def test_chimerax_gets_the_same_and_no_pair_without_atoms():
    first, second = annotated()
    numbers = [*first.residue_numbers[:-1], None]
    write_predictions([replace(first, residue_numbers=numbers), second], "a.cxc")
    lines = Path("a.cxc").read_text().splitlines()
    assert {"color /A:-2,-1,3A ssp_strand", "color /b:10,11,12 ssp_helix"} < set(lines)
    assert [line for line in lines if line.startswith("pbond")] == [
        "pbond /A:-2,3A@CA color ssp_antiparallel name ssp_antiparallel_pairs"
    ]


def test_each_structure_gets_a_script_of_its_own():
    plain = Annotation("CHHH", name="p53/94-97")
    write_predictions([*annotated(), *annotated(), *annotated("y A.pdb"), plain], "out", "pml")
    assert sorted(os.listdir("out")) == ["p53_94-97.pml", "x.pml", "x_2.pml", "y_A.pml"]
    assert "resi 95+96+97" in Path("out/p53_94-97.pml").read_text()


def test_chains_with_no_name_share_a_script_unless_their_numbers_clash():
    first = Annotation("HHH", name="x", chain="", residue_numbers="123")
    write_predictions(
        [first, replace(first, name="x_2", states="CCC", residue_numbers="456")], "a.pml"
    )
    assert 'ssp_coil, chain "" and not solvent and resi 4+5+6' in Path("a.pml").read_text()
    with pytest.raises(InputError, match="needs a name for each chain"):
        write_predictions([first, replace(first, name="x_2", states="CCC")], "b.pml")


@pytest.mark.parametrize("name", ["a.pml", "a.cxc"])
@pytest.mark.parametrize("change", [{"chain": "A; quit"}, {"residue_numbers": ["1; quit"]}])
def test_no_text_becomes_a_command(name, change):
    with pytest.raises(InputError, match="a script cannot name"):
        write_predictions([Annotation("C", **change)], name)
    assert not os.listdir()
