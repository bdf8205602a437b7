"""The protein backbones in a PDB or mmCIF file."""

import re
from functools import cache
from math import dist, isfinite, nan
from typing import NamedTuple

import gemmi
import numpy as np

from sklearn_ssp.errors import InputError
from sklearn_ssp.structure.assignment import Residues

N, CA, C, OXYGEN = range(4)
_ATOMS = (("N",), ("CA",), ("C",), ("O", "OT1", "OC1", "O1"))
_MISSING = [nan] * 3
_LONGEST_PEPTIDE_BOND, _LONGEST_ALPHA_STEP, _CARBONYL = 2.5, 4.3, 1.231
_SHORTEST_HETERO_CHAIN = 3
# Simulation programs name a residue by its charge or its bonds.
_SIMULATED = {
    name: letter
    for letter, names in {
        "C": "CYX CYM CYF",
        "D": "ASH AS4",
        "E": "GLH GL4",
        "H": "HID HIE HIP HSD HSE HSP",
        "K": "LYN LSN",
    }.items()
    for name in names.split()
}
# Old files keep line numbers where the element and the charge now stand.
_PDB_COLUMNS = 76
_NOT_ASCII = re.compile(r"^(ATOM|HETATM).{0,70}?[^\x00-\x7f]", re.MULTILINE)


class _Residue(NamedTuple):
    letter: str
    number: int
    atoms: list[list[float]]
    declared: bool  # The file itself calls it a polymer's amino acid.


def read_backbone(text: str) -> tuple[Residues, np.ndarray]:
    """The first model's residues, and their atoms N, CA, C and O, with NaN for missing ones."""
    names, chains = [], []
    for name, candidates in _chains(_first_model(text)):
        if runs := _without_ligands(_linked_runs(candidates)):
            names.append(name)
            chains.append(runs)
    if not chains:
        raise InputError("it holds no protein chain")
    runs = [run for chain in chains for run in chain]
    members = [residue for run in runs for residue in run]
    atoms = np.array([residue.atoms for residue in members])
    segments = np.repeat(np.arange(len(runs)), list(map(len, runs)))
    _add_oxygens(atoms, segments)
    residues = Residues(
        "".join(residue.letter for residue in members),
        names,
        np.cumsum([0, *(sum(map(len, chain)) for chain in chains)]),
        segments,
        atoms[:, CA],
        np.isfinite(atoms[:, :OXYGEN]).all(axis=(1, 2)),
    )
    return residues, atoms


def _first_model(text: str) -> gemmi.Model:
    if not text.isascii() and (line := _NOT_ASCII.search(text)):
        raise InputError(f"an atom's line holds a character that is not ASCII: {line[0]!r}")
    try:
        if re.search(r"\n *(data_|_atom_site\.)", f"\n{text}"):
            named = text if re.search(r"^ *data_", text, re.MULTILINE) else f"data_x\n{text}"
            structure = gemmi.make_structure_from_block(gemmi.cif.read_string(named)[0])
        else:
            _check_last_line(text)
            structure = gemmi.read_pdb_string(f"{text}\n", _PDB_COLUMNS, split_chain_on_ter=True)
    except (RuntimeError, ValueError) as error:
        raise InputError(f"it cannot be read: {' '.join(str(error).split()):.200}") from None
    if not len(structure) or not structure[0].count_atom_sites():
        raise InputError("it holds no atoms in PDB or mmCIF format")
    structure.remove_waters()
    return structure[0]


def _check_last_line(text: str) -> None:
    *_, before, last = ["", *text.rsplit("\n", 2)]
    if last[:4] == before[:4] == "ATOM" and len(last) < min(len(before.rstrip()), _PDB_COLUMNS):
        raise InputError("the last atom's line is cut short")


def _chains(model: gemmi.Model) -> list[tuple[str, list[_Residue]]]:
    """Parts of one name are one chain, unless the name is blank or the numbers start again."""
    chains: list[tuple[str, list[_Residue]]] = []
    latest: dict[tuple[str, str], list[_Residue]] = {}
    for part in model:
        begun = set()
        for residue in part.first_conformer():
            if (found := _amino_acid(residue, part.name)) is None:
                continue
            key = part.name, residue.segment
            goes_on = key in latest and any(key) and found.number > latest[key][-1].number
            if key not in begun and not goes_on:
                latest[key] = []
                chains.append((part.name or residue.segment, latest[key]))
            begun.add(key)
            latest[key].append(found)
    return chains


@cache
def _letter(name: str) -> str | None:
    """None for what is not known as an amino acid."""
    known = gemmi.find_tabulated_residue(name)
    if known is None or not known.is_amino_acid():
        return _SIMULATED.get(name)
    return _SIMULATED.get(name) or known.one_letter_code.upper().strip() or "X"


def _amino_acid(residue: gemmi.Residue, chain: str) -> _Residue | None:
    atoms = [_position(residue, names) for names in _ATOMS]
    letter = _letter(residue.name)
    if not isfinite(sum(atoms[CA])) or (letter is None and _MISSING in atoms[:OXYGEN]):
        return None
    if len(copies := residue["CA"]) > 1 and len({atom.altloc for atom in copies}) < len(copies):
        # gemmi has folded two residues into one.
        raise InputError(
            f"residue {residue.seqid} occurs twice in chain {chain!r}: separate chains by their "
            "names or by TER lines, and frames by MODEL lines"
        )
    is_ligand = residue.het_flag == "H" or residue.entity_type == gemmi.EntityType.NonPolymer
    return _Residue(letter or "X", residue.seqid.num or 0, atoms, bool(letter) and not is_ligand)


def _position(residue: gemmi.Residue, names: tuple[str, ...]) -> list[float]:
    for name in names:
        if atom := residue.find_atom(name, "*"):
            return atom.pos.tolist()
    return _MISSING


def _linked_runs(residues: list[_Residue]) -> list[list[_Residue]]:
    runs = [[residues[0]]]
    for residue in residues[1:]:
        before = runs[-1][-1].atoms
        bond, step = dist(before[C], residue.atoms[N]), dist(before[CA], residue.atoms[CA])
        if bond <= _LONGEST_PEPTIDE_BOND if isfinite(bond) else step <= _LONGEST_ALPHA_STEP:
            runs[-1].append(residue)
        else:
            runs.append([residue])
    return runs


def _without_ligands(runs: list[list[_Residue]]) -> list[list[_Residue]]:
    """Bound amino acids and peptides follow their chain, with no bond to it."""
    kept = [k for k, run in enumerate(runs) if any(residue.declared for residue in run)]
    kept = kept or [k for k, run in enumerate(runs) if len(run) >= _SHORTEST_HETERO_CHAIN]
    return runs[: kept[-1] + 1] if kept else []


def unit(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, nan)


def _add_oxygens(atoms: np.ndarray, segments: np.ndarray) -> None:
    """A missing O lies in the peptide's plane, opposite CA and the next N."""
    lacking = np.flatnonzero(np.isnan(atoms[:-1, OXYGEN, 0]) & (np.diff(segments) == 0))
    carbons = atoms[lacking, C]
    away = unit(carbons - atoms[lacking, CA]) + unit(carbons - atoms[lacking + 1, N])
    atoms[lacking, OXYGEN] = carbons + _CARBONYL * unit(away)
