"""The protein backbones in a PDB or mmCIF file."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from sklearn_ssp.errors import InputError
from sklearn_ssp.structure.accessibility import relative_accessibility
from sklearn_ssp.structure.angles import backbone_angles
from sklearn_ssp.structure.assignment import StructureResidues
from sklearn_ssp.structure.atoms import CA, OXYGEN, C, Entry, N, unit
from sklearn_ssp.structure.confidence import is_confident
from sklearn_ssp.structure.formats import explain_no_atoms
from sklearn_ssp.structure.mmcif import is_mmcif, read_mmcif
from sklearn_ssp.structure.models import Contents, choose_models
from sklearn_ssp.structure.options import DEFAULTS, Options
from sklearn_ssp.structure.pdb import read_pdb
from sklearn_ssp.structure.unresolved import FullSequence, find_full_sequences

_CARBONYL = 1.231
_MOST_LISTED = 3


def read_backbone(
    text: str, is_assembly: bool = False, options: Options = DEFAULTS
) -> tuple[StructureResidues, np.ndarray]:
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
    bounds = np.cumsum([0, *(len(polymer.sequence) for polymer in polymers)])
    cells = [model.source.cell for model in models for _ in model.polymers]
    residues = StructureResidues(
        "".join(polymer.sequence for polymer in polymers),
        [one.id.number + one.id.insertion for polymer in polymers for one in polymer.residues],
        [polymer.name for polymer in polymers],
        bounds,
        segments,
        atoms[:, CA],
        np.isfinite(atoms[:, :OXYGEN]).all(axis=(1, 2)),
        backbone_angles(atoms, segments),
        np.concatenate([_confident(entry, model, options) for model in models]),
        [full for model in models for full in _full_sequences(entry, model, options)],
        [
            partial(relative_accessibility, polymer._replace(atoms=own), cell)
            for polymer, own, cell in zip(
                polymers, np.split(atoms, bounds[1:-1]), cells, strict=True
            )
        ],
        _describe_left_out(models, n_others),
    )
    return residues, atoms


def _is_predicted(entry: Entry, model: Contents, options: Options) -> bool:
    # A model that was put in a crystal or a box may keep its header, but not its pLDDT.
    is_declared = model.source.declares_plddt and model.source.cell is None
    return (options.predicted or is_declared) and not entry.is_experiment


def _confident(entry: Entry, model: Contents, options: Options) -> np.ndarray:
    residues = [residue for polymer in model.polymers for residue in polymer.residues]
    if residues and options.min_plddt and _is_predicted(entry, model, options):
        return is_confident(residues, options.min_plddt)
    return np.ones(len(residues), dtype=bool)


def _full_sequences(entry: Entry, model: Contents, options: Options) -> list[FullSequence | None]:
    # NMR and modelling give coordinates to disordered residues too.
    places_all = (
        "NMR" in entry.method.upper()
        or (entry.method and not entry.is_experiment)
        or _is_predicted(entry, model, options)
    )
    if places_all or not options.disorder:
        return [None] * len(model.polymers)
    return list(find_full_sequences(model, entry.is_experiment))


def _describe_left_out(models: list[Contents], n_others: int) -> str:
    total = len(models) + n_others
    parts = [f"the last {n_others:,} of {total:,} models or frames"] if n_others else []
    for residues, reason in (
        ([one for model in models for one in model.free], "not bonded to a chain"),
        ([one for model in models for one in model.unplaced], "without a C-alpha atom"),
    ):
        if residues:
            parts.append(f"{len(residues):,} amino acid(s) {reason} ({list_first(residues)})")
    return "; ".join(parts)


def list_first(items: Sequence[object]) -> str:
    return ", ".join([*map(str, items[:_MOST_LISTED]), "..."][: len(items)])


def _add_oxygens(atoms: np.ndarray, segments: np.ndarray) -> None:
    """A missing O lies in the peptide's plane, opposite CA and the next N."""
    lacking = np.flatnonzero(np.isnan(atoms[:-1, OXYGEN, 0]) & (np.diff(segments) == 0))
    carbons = atoms[lacking, C]
    away = unit(carbons - atoms[lacking, CA]) + unit(carbons - atoms[lacking + 1, N])
    atoms[lacking, OXYGEN] = carbons + _CARBONYL * unit(away)
