"""From a model's atoms to its amino acids."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from math import dist, nan
from typing import NamedTuple

import gemmi
import numpy as np

from sklearn_ssp.structure.atoms import (
    BACKBONE_NAMES,
    CA,
    FARTHEST,
    OXYGEN,
    OXYGEN_NAMES,
    Atom,
    Position,
    ResidueId,
)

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
_Positions = dict[str, Position]


@dataclass(slots=True)
class Residue:
    """One conformer, with its atoms by name and where the file has them."""

    id: ResidueId
    backbone: _Positions
    side_chain: _Positions
    confidence: str = ""  # The alpha carbon's B-factor or pLDDT.


class AminoAcids(NamedTuple):
    """In the file's order."""

    residues: list[Residue]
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
    residues = [one for one in _group(atoms) if "CA" in one.backbone or letter_of(one.id.name)]
    positions = np.array([_backbone(one.backbone) for one in residues]).reshape(-1, 4, 3)
    present = (np.abs(positions) < FARTHEST).all(axis=2)
    positions[~present] = nan
    named = np.array([bool(letter_of(one.id.name)) for one in residues], dtype=bool)
    kept = present[:, CA] & (named | present[:, :OXYGEN].all(axis=1))
    return AminoAcids(
        [residues[k] for k in np.flatnonzero(kept).tolist()],
        positions[kept],
        [residues[k].id for k in np.flatnonzero(named & ~kept).tolist()],
    )


def _group(atoms: list[Atom]) -> list[Residue]:
    """Each residue's first conformer. Where numbers repeat, a second N or CA begins a residue."""
    residues: list[Residue] = []
    latest = dict[ResidueId, Residue]()
    side_chains = defaultdict[ResidueId, _Positions](dict)  # They may precede their backbones.
    first_locations: dict[tuple, str] = {}
    current, own = None, _Positions()
    for residue, name, location, position, confidence in atoms:
        if name not in BACKBONE_NAMES:
            side_chains[residue].setdefault(name, position)
            continue
        if residue != current:
            current, own = residue, latest[residue].backbone if residue in latest else {}
        elif name in own and dist(own[name], position) < OVERLAP:
            continue
        if location:
            place = residue.part, residue.chain, residue.segment, residue.number, residue.insertion
            if location != first_locations.setdefault((*place, name), location) or name in own:
                continue
        if not own or name in own:
            if own:
                del side_chains[residue]
            own = {}
            latest[residue] = Residue(residue, own, side_chains[residue])
            residues.append(latest[residue])
        own[name] = position
        if name == "CA":
            latest[residue].confidence = confidence
    return [one for k, one in enumerate(residues) if not (k and _is_variant(one, residues[k - 1]))]


def _is_variant(one: Residue, before: Residue) -> bool:
    """Whether it is another kind of residue in the same place, though not marked as such."""
    return (
        one.id.number == before.id.number
        and one.id.name != before.id.name
        and dist(one.backbone.get("CA", _MISSING), before.backbone.get("CA", _MISSING)) < OVERLAP
    )


def _backbone(own: _Positions) -> tuple[float, ...]:
    oxygen = own.get("O") or next((own[name] for name in OXYGEN_NAMES if name in own), _MISSING)
    return own.get("N", _MISSING) + own.get("CA", _MISSING) + own.get("C", _MISSING) + oxygen
