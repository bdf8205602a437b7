"""The mmCIF format. gemmi parses it, and only the columns that matter here need be there."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from operator import itemgetter

from gemmi import cif

from sklearn_ssp.errors import InputError
from sklearn_ssp.structure.atoms import (
    HEAVY_INITIALS,
    WATERS,
    Atom,
    Entry,
    Model,
    ResidueId,
    Sequences,
    read_cell,
)
from sklearn_ssp.structure.confidence import names_prediction

_CELL = ("length_a", "length_b", "length_c", "angle_alpha", "angle_beta", "angle_gamma")


def is_mmcif(text: str) -> bool:
    return bool(re.search(r"\n[ \t]*_(?i:atom_site)\.", f"\n{text}"))


def read_mmcif(text: str) -> Entry:
    try:
        # A table that was copied out of a file has no block, and an empty one does no harm.
        blocks = cif.read_string(f"data_unnamed_ {text}")
        models = [model for block in blocks for model in _models(block)]
    except (RuntimeError, ValueError) as error:
        cause = re.sub(r"^string:(\d+)\S*", r"line \1:", " ".join(str(error).split()))
        raise InputError(f"it cannot be read as mmCIF: {cause:.200}") from None
    methods = [cif.as_string(one) for block in blocks for one in block.find_values("_exptl.method")]
    return Entry(models, " ".join(methods))


def _models(block: cif.Block) -> Iterator[Model]:
    if not (n_atoms := len(block.find_mmcif_category("_atom_site."))):
        return
    table = _AtomTable(block, n_atoms)
    sizes = (block.find_value(f"_cell.{tag}") or "?" for tag in _CELL)
    space_group = cif.as_string(block.find_value("_symmetry.space_group_name_H-M") or "?")
    cell = read_cell(sizes, space_group)
    for rows in table.heavy_rows():
        readers = partial(table.read, rows), partial(table.read_sequences, rows)
        yield Model(*readers, cell, table.has_models, table.declares_plddt)


def _plddt_metrics(block: cif.Block) -> set[str]:
    """The ids of ModelCIF's measures of quality that are a pLDDT."""
    return {
        row.str(0)
        for tag in ("type", "name")
        for row in block.find("_ma_qa_metric.", ["id", tag])
        if "plddt" in row.str(1).lower()
    }


def _listed_plddt(block: cif.Block, metrics: set[str]) -> dict[str, dict[tuple[str, str], str]]:
    """By model, and then by molecule and place in its sequence."""
    listed = defaultdict[str, dict[tuple[str, str], str]](dict)
    tags = ["metric_id", "label_asym_id", "label_seq_id", "metric_value", "?model_id"]
    for row in block.find("_ma_qa_metric_local.", tags):
        if row.str(0) in metrics:
            listed[row.str(4) if row.has(4) else ""].setdefault(
                (row.str(1), row.str(2)), row.str(3)
            )
    return listed


def _listed_sequences(block: cif.Block, category: str, owner: str, place: str) -> Sequences:
    """Where two kinds of residue share a place, the first."""
    listed = defaultdict[str, dict[str, str]](dict)
    for row in block.find(category, [owner, place, "mon_id"]):
        listed[row.str(0)].setdefault(row.str(1), row.str(2))
    return {key: list(names.values()) for key, names in listed.items()}


class _AtomTable:
    def __init__(self, block: cif.Block, n_atoms: int) -> None:
        def column(*tags: str, required: bool = False) -> cif.Column | None:
            """The first of these that holds a value."""
            for tag in tags:
                found = block.find_values(f"_atom_site.{tag}")
                if len(found) == n_atoms and not all(map(cif.is_null, found)):
                    return found
            if required:
                raise InputError(f"its table of atoms lacks the column _atom_site.{tags[-1]}")
            return None

        self._names = column("auth_atom_id", "label_atom_id", required=True)
        self._coordinates = [column(f"Cartn_{axis}", required=True) for axis in "xyz"]
        self._models, self._locations = column("pdbx_PDB_model_num"), column("label_alt_id")
        self.has_models = self._models is not None
        self._residues = [
            column("auth_asym_id", "label_asym_id"),
            column("auth_seq_id", "label_seq_id"),
            column("pdbx_PDB_ins_code"),
            column("auth_comp_id", "label_comp_id", required=True),
        ]
        self._molecules, self._entities = column("label_asym_id"), column("label_entity_id")
        self._records, self._places = column("group_PDB"), column("label_seq_id")
        entities = block.find("_entity.", ["id", "type"])
        self._ligands = {row.str(0) for row in entities if row.str(1).lower() == "non-polymer"}
        self._block, self._b_factors = block, column("B_iso_or_equiv")
        metrics = _plddt_metrics(block)
        self._plddt = _listed_plddt(block, metrics)
        title = " ".join(block.find_values("_struct.title"))
        self.declares_plddt = bool(metrics) or names_prediction(title)

    def heavy_rows(self) -> list[list[int]]:
        """For each model."""
        wanted = tuple(quote + first for first in HEAVY_INITIALS for quote in ("", "'", '"'))
        rows = [row for row, name in enumerate(self._names or ()) if name.startswith(wanted)]
        kinds = _values(self._residues[-1], rows)
        rows = [row for row, kind in zip(rows, kinds, strict=True) if kind not in WATERS]
        models = defaultdict(list)
        for row, model in zip(rows, _values(self._models, rows), strict=True):
            models[model].append(row)
        return list(models.values()) or [[]]

    def read(self, rows: list[int]) -> list[Atom]:
        axes = (map(cif.as_number, _values(axis, rows)) for axis in self._coordinates)
        keys = zip(*(_values(one, rows) for one in self._residues), strict=True)
        residues, parts = [], dict[str, int]()
        for key, members in groupby(zip(keys, rows, strict=True), itemgetter(0)):
            own = [row for _, row in members]
            part = parts.setdefault(_text(self._molecules, own[0]), len(parts))
            chain, number, insertion, name = map(cif.as_string, key)
            hetero, place = self._is_hetero(own[0]), _text(self._places, own[0])
            residue = ResidueId(part, chain, "", number, insertion, name, hetero, place)
            residues += [residue] * len(own)
        names, locations = (
            map(cif.as_string, _values(one, rows)) for one in (self._names, self._locations)
        )
        positions = zip(*axes, strict=True)
        return list(zip(residues, names, locations, positions, self._confidence(rows), strict=True))

    def _confidence(self, rows: list[int]) -> list[str]:
        """ModelCIF's own table comes first, since it leaves the B-factors free for other uses."""
        if not (rows and self._plddt and self._molecules and self._places):
            return _values(self._b_factors, rows)
        listed = self._plddt.get(_text(self._models, rows[0])) or next(iter(self._plddt.values()))
        keys = ((self._molecules.str(row), self._places.str(row)) for row in rows)
        return [listed.get(key, "") for key in keys]

    def read_sequences(self, rows: list[int]) -> Sequences:
        of_entity = _listed_sequences(self._block, "_entity_poly_seq.", "entity_id", "num")
        of_molecule = _listed_sequences(self._block, "_pdbx_poly_seq_scheme.", "asym_id", "seq_id")
        columns = self._residues[0], self._molecules, self._entities
        sequences: Sequences = {}
        for key in dict.fromkeys(zip(*(_values(one, rows) for one in columns), strict=True)):
            chain, molecule, entity = map(cif.as_string, key)
            if names := of_molecule.get(molecule) or of_entity.get(entity):
                sequences.setdefault(chain, names)
        return sequences

    def _is_hetero(self, row: int) -> bool:
        if _text(self._entities, row) in self._ligands:
            return True
        if self._records:
            return _text(self._records, row) == "HETATM"
        # Only a polymer's residues have a place in a sequence.
        return bool(self._places) and not _text(self._places, row)


def _values(column: cif.Column | None, rows: list[int]) -> list[str]:
    return list(map(column.__getitem__, rows)) if column else ["?"] * len(rows)


def _text(column: cif.Column | None, row: int) -> str:
    return column.str(row) if column else ""
