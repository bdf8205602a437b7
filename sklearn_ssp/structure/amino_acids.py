"""From a model's atoms to its amino acids."""

from functools import cache
from math import dist, nan
from typing import NamedTuple

import gemmi
import numpy as np

from sklearn_ssp.structure.atoms import CA, FARTHEST, OXYGEN, OXYGEN_NAMES, Atom, ResidueId

OVERLAP = 2.5  # No two alpha carbons of one structure are closer.
_MISSING = (nan,) * 3
# Simulation programs name a residue by its charge or its bonds.
_SIMULATED = {
    name: letter
    for letter, names in {
        "C": "CYX CYM CYF CYN",
        "D": "ASH AS4",
        "E": "GLH GL4",
        "H": "HID HIE HIP HSD HSE HSP",
        "K": "LYN LSN",
        "Q": "QLN",
        "R": "ARN",
        "Y": "TYM",
    }.items()
    for name in names.split()
}
_Positions = dict[str, tuple[float, float, float]]


class AminoAcids(NamedTuple):
    """In the file's order."""

    ids: list[ResidueId]
    atoms: np.ndarray  # N, CA, C and O of each, with NaN for missing ones.
    unplaced: list[ResidueId]  # Left out for want of an alpha carbon.


@cache
def letter_of(name: str) -> str | None:
    """None for what is not known as an amino acid."""
    if len(name) == 4:
        # A letter before the name marks a chain's end (NALA), and one after it a charge (LYSH).
        return next((letter_of(part) for part in (name[1:], name[:3]) if _is_standard(part)), None)
    known = gemmi.find_tabulated_residue(name)
    if known is None or not known.is_amino_acid():
        return _SIMULATED.get(name)
    return _SIMULATED.get(name) or known.one_letter_code.upper().strip() or "X"


def _is_standard(name: str) -> bool:
    known = gemmi.find_tabulated_residue(name)
    return name in _SIMULATED or (bool(letter_of(name)) and known.is_standard())


def find_amino_acids(atoms: list[Atom]) -> AminoAcids:
    """Residues with an alpha carbon, and either an amino acid's name or its N and C."""
    residues = [
        (residue, own) for residue, own in _group(atoms) if "CA" in own or letter_of(residue.name)
    ]
    positions = np.array([_backbone(own) for _, own in residues]).reshape(-1, 4, 3)
    present = (np.abs(positions) < FARTHEST).all(axis=2)
    positions[~present] = nan
    named = np.array([bool(letter_of(residue.name)) for residue, _ in residues], dtype=bool)
    kept = present[:, CA] & (named | present[:, :OXYGEN].all(axis=1))
    return AminoAcids(
        [residues[k][0] for k in np.flatnonzero(kept).tolist()],
        positions[kept],
        [residues[k][0] for k in np.flatnonzero(named & ~kept).tolist()],
    )


def _group(atoms: list[Atom]) -> list[tuple[ResidueId, _Positions]]:
    """Each residue's first conformer. Where numbers repeat, a second N or CA begins a residue."""
    residues: list[tuple[ResidueId, _Positions]] = []
    latest: dict[ResidueId, _Positions] = {}
    first_locations: dict[tuple, str] = {}
    current, own = None, dict[str, tuple[float, float, float]]()
    for residue, name, location, position in atoms:
        if residue != current:
            current, own = residue, latest.get(residue, {})
        elif name in own and dist(own[name], position) < OVERLAP:
            continue
        if location:
            place = residue.part, residue.chain, residue.segment, residue.number, residue.insertion
            if location != first_locations.setdefault((*place, name), location) or name in own:
                continue
        if not own or name in own:
            own = latest[residue] = {}
            residues.append((residue, own))
        own[name] = position
    return [one for k, one in enumerate(residues) if not (k and _is_variant(one, residues[k - 1]))]


def _is_variant(one: tuple[ResidueId, _Positions], before: tuple[ResidueId, _Positions]) -> bool:
    """Whether it is another kind of residue in the same place, though not marked as such."""
    return (
        one[0].number == before[0].number
        and one[0].name != before[0].name
        and dist(one[1].get("CA", _MISSING), before[1].get("CA", _MISSING)) < OVERLAP
    )


def _backbone(own: _Positions) -> tuple[float, ...]:
    oxygen = own.get("O") or next((own[name] for name in OXYGEN_NAMES if name in own), _MISSING)
    return own.get("N", _MISSING) + own.get("CA", _MISSING) + own.get("C", _MISSING) + oxygen
