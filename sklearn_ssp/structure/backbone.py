"""The protein backbones in a PDB or mmCIF file."""

from math import nan

import numpy as np

from sklearn_ssp.errors import InputError
from sklearn_ssp.structure.assignment import StructureResidues
from sklearn_ssp.structure.atoms import CA, OXYGEN, C, N
from sklearn_ssp.structure.formats import explain_no_atoms
from sklearn_ssp.structure.mmcif import is_mmcif, read_mmcif
from sklearn_ssp.structure.models import Contents, choose_models
from sklearn_ssp.structure.pdb import read_pdb

_CARBONYL = 1.231
_MOST_LISTED = 3


def read_backbone(text: str, is_assembly: bool = False) -> tuple[StructureResidues, np.ndarray]:
    """The structure's residues, and their atoms N, CA, C and O, with NaN for missing ones."""
    entry = read_mmcif(text) if is_mmcif(text) else read_pdb(text)
    if not entry.models:
        raise InputError(explain_no_atoms(text))
    models, n_others = choose_models(entry, is_assembly)
    polymers = [polymer for model in models for polymer in model.polymers]
    atoms = np.concatenate([polymer.atoms for polymer in polymers])
    lengths = [length for polymer in polymers for length in polymer.run_lengths]
    segments = np.repeat(np.arange(len(lengths)), lengths)
    _add_oxygens(atoms, segments)
    residues = StructureResidues(
        "".join(polymer.sequence for polymer in polymers),
        [polymer.name for polymer in polymers],
        np.cumsum([0, *(len(polymer.sequence) for polymer in polymers)]),
        segments,
        atoms[:, CA],
        np.isfinite(atoms[:, :OXYGEN]).all(axis=(1, 2)),
        _describe_left_out(models, n_others),
    )
    return residues, atoms


def _describe_left_out(models: list[Contents], n_others: int) -> str:
    total = len(models) + n_others
    parts = [f"the last {n_others:,} of {total:,} models or frames"] if n_others else []
    for residues, reason in (
        ([one for model in models for one in model.free], "not bonded to a chain"),
        ([one for model in models for one in model.unplaced], "without a C-alpha atom"),
    ):
        if residues:
            listed = [*map(str, residues[:_MOST_LISTED]), "..."][: len(residues)]
            parts.append(f"{len(residues):,} amino acid(s) {reason} ({', '.join(listed)})")
    return "; ".join(parts)


def unit(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, nan)


def _add_oxygens(atoms: np.ndarray, segments: np.ndarray) -> None:
    """A missing O lies in the peptide's plane, opposite CA and the next N."""
    lacking = np.flatnonzero(np.isnan(atoms[:-1, OXYGEN, 0]) & (np.diff(segments) == 0))
    carbons = atoms[lacking, C]
    away = unit(carbons - atoms[lacking, CA]) + unit(carbons - atoms[lacking + 1, N])
    atoms[lacking, OXYGEN] = carbons + _CARBONYL * unit(away)
