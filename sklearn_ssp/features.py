"""`Features`: one protein as the estimators see it, and the reading of `X`."""

import warnings
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sklearn_ssp.alignment import Alignment
from sklearn_ssp.alphabet import check_sequence, unknown_stretches
from sklearn_ssp.annotation import object_array
from sklearn_ssp.errors import InputError
from sklearn_ssp.io.entries import Entry
from sklearn_ssp.io.residues import read_chains

_FOR_ALIGNMENTS = "use FamilyConsensus(model).predict([read_alignment(path)])"
_NO_PAIRS, _NO_PAIR_FEATURES = np.empty((0, 2), dtype=np.int32), np.empty((0, 0), dtype=np.float32)


@dataclass(frozen=True, eq=False)
class Features:
    """A sequence with numbers for its residues and pairs: one cell of a feature step's output.

    Parameters
    ----------
    sequence : str
    per_residue : array of shape (length, n_features)
    pairs : int array of shape (n_pairs, 2), optional
        Distinct rows (i, j) with ``i < j``, stored sorted. A pair network that is fitted to listed
        pairs predicts no others.
    per_pair : array of shape (n_pairs, n_pair_features), optional
        Needed with `pairs`. A protein that lists none takes arrays with no rows.
    from_sequence : bool, default=False
        Whether the numbers were worked out from the sequence alone, as `ESMEmbedder`'s are. They
        then say nothing of a stretch of X, which is left unpredicted.
    """

    sequence: str
    per_residue: np.ndarray
    pairs: np.ndarray = field(default_factory=lambda: _NO_PAIRS)
    per_pair: np.ndarray = field(default_factory=lambda: _NO_PAIR_FEATURES)
    from_sequence: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        sequence = check_sequence(self.sequence)
        object.__setattr__(self, "sequence", sequence)
        object.__setattr__(self, "per_residue", _table(self.per_residue, len(sequence), "residue"))
        if self.pairs is _NO_PAIRS and self.per_pair is _NO_PAIR_FEATURES:
            return
        pairs = np.asarray(self.pairs)
        if pairs.shape[1:] != (2,) or pairs.dtype.kind not in "iu":
            raise InputError("pairs must be an integer array of shape (n_pairs, 2)")
        i, j = pairs.astype(np.int64).T
        _, order = np.unique(i * len(sequence) + j, return_index=True)
        if len(order) < len(pairs) or not ((i >= 0) & (i < j) & (j < len(sequence))).all():
            raise InputError(f"pairs must be distinct rows (i, j), 0 <= i < j < {len(sequence)}")
        object.__setattr__(self, "pairs", pairs[order].astype(np.int32))
        object.__setattr__(self, "per_pair", _table(self.per_pair, len(pairs), "pair")[order])

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Features that were stored without a list of pairs have none.
        vars(self).update({"pairs": _NO_PAIRS, "per_pair": _NO_PAIR_FEATURES} | state)

    @property
    def unknown(self) -> np.ndarray:
        """A mask of the residues of which neither the sequence nor the numbers tell."""
        has_other_source = self.per_residue.shape[1] > 0 and not self.from_sequence
        return unknown_stretches(self.sequence) & (not has_other_source)

    def __len__(self) -> int:
        return len(self.sequence)

    def __mul__(self, weight: float) -> Features:
        """For `FeatureUnion`'s ``transformer_weights``."""
        return replace(self, per_residue=self.per_residue * weight, per_pair=self.per_pair * weight)

    def __float__(self) -> float:
        raise TypeError("this step needs a table, but got whole proteins: put it inside PerResidue")


def _table(values: Any, n_rows: int, kind: str) -> np.ndarray:
    rows = np.asarray(values)
    if rows.ndim != 2 or len(rows) != n_rows:
        raise InputError(f"per-{kind} features have shape {rows.shape}, not ({n_rows}, n_features)")
    if rows.dtype.kind not in "biuf" or not np.isfinite(rows).all():
        raise InputError(f"per-{kind} features must be finite numbers")
    if rows.itemsize > 4 and np.abs(rows).max(initial=0) > np.finfo(np.float32).max:
        raise InputError(f"per-{kind} features must fit single precision")
    return rows


def as_column(proteins: Iterable[Features | None]) -> np.ndarray:
    """What a feature step returns."""
    return object_array(proteins)[:, np.newaxis]


def make_features(sequences: Iterable[str], per_residue: Iterable[np.ndarray]) -> np.ndarray:
    """Join sequences and their (length, n_features) arrays into an `X` of shape (n_proteins, 1).

    Examples
    --------
    >>> make_features(["MKV", "GG"], [np.zeros((3, 5)), np.ones((2, 5))]).shape
    (2, 1)
    """
    sequences, arrays = list(sequences), list(per_residue)
    if len(sequences) != len(arrays):
        raise InputError(f"there are {len(sequences)} sequences and {len(arrays)} arrays")
    cells = np.empty((len(arrays), 1), dtype=object)
    for position, (sequence, rows) in enumerate(zip(sequences, arrays, strict=True)):
        try:
            cells[position, 0] = Features(sequence, rows)
        except InputError as error:
            raise InputError(f"protein {position} ({sequence!r:.20}...): {error}") from None
    return cells


def proteins_of(X: Any) -> Iterable[Any]:
    """Each protein of `X` as it was given."""
    if isinstance(X, str | bytes) or hasattr(X, "reverse_complement"):  # Biopython's Seq too.
        raise InputError("X is a bare string: pass a list of sequences, such as [sequence]")
    if isinstance(X, Alignment):
        raise InputError(f"X is a bare alignment: {_FOR_ALIGNMENTS}")
    if hasattr(X, "columns"):
        if len(X.columns) != 1:
            raise InputError("X is a DataFrame: choose one column, such as X['sequence']")
        X = X[X.columns[0]]
    if isinstance(X, Mapping | Set) or not isinstance(X, Iterable):
        raise InputError(f"X must be a list, array or Series of sequences, not {type(X).__name__}")
    return X


def as_features(X: Any) -> list[Features]:
    """Read sequences, or the output of one or several feature steps."""
    rows = [list(row) if _holds_cells(row) else [row] for row in proteins_of(X)]
    proteins = []
    for position, row in enumerate(rows):
        try:
            proteins.append(_join_cells([_read_cell(cell) for cell in row]))
        except InputError as error:
            raise InputError(f"X[{position}]: {error}") from None
    for kind in ("per_residue", "per_pair"):
        if len(widths := {getattr(protein, kind).shape[1] for protein in proteins}) > 1:
            raise InputError(
                f"the proteins differ in their number of features: {kind} has {sorted(widths)} "
                "columns, and needs as many in all of them, even where it has no rows"
            )
    return proteins


def _holds_cells(row: Any) -> bool:
    return isinstance(row, np.ndarray) and row.dtype.kind in "OU" and row.ndim == 1 and row.size > 0


def _read_cell(cell: Any) -> Features:
    if isinstance(cell, Features):
        return cell
    if isinstance(cell, str):
        sequence = _read_string(cell)
        return Features(sequence, np.empty((len(sequence), 0), dtype=np.float32))
    hint = " (per-residue arrays go in through make_features)" if hasattr(cell, "shape") else ""
    hint = f" ({_FOR_ALIGNMENTS})" if isinstance(cell, Alignment) else hint
    hint = (
        " (give each record's .sequence, or use predict_stream)"
        if isinstance(cell, tuple)
        else hint
    )
    raise InputError(f"expected a sequence as a string, not {type(cell).__name__}{hint}")


def _read_string(text: str) -> str:
    """Each string is judged by itself, so that no chunk or fold refuses what the whole took."""
    entry = Entry.from_text(text)
    if entry.text.startswith(">"):
        raise InputError("this is FASTA text: read its file with sklearn_ssp.io.read_fasta")
    (sequence, *others), notices = read_chains(entry)
    if others:  # Each string gets one result.
        raise InputError("':' or '/' joins several chains: give each as a string of its own")
    for notice in notices:  # One text from one place, which Python shows once.
        warnings.warn(*notice, stacklevel=1)
    return sequence


def _join_cells(cells: list[Features]) -> Features:
    first, *others = cells
    if not others:
        return first
    if any(cell.sequence != first.sequence for cell in others):
        raise InputError("the columns hold different sequences")
    per_residue = np.hstack([cell.per_residue for cell in cells])
    # Every pair that any column lists, with zeros from the columns that do not list it.
    pairs, places = np.unique(
        np.vstack([cell.pairs for cell in cells]), axis=0, return_inverse=True
    )
    per_pair = np.zeros((len(pairs), sum(cell.per_pair.shape[1] for cell in cells)), np.float32)
    top = left = 0
    for n_rows, n_columns, values in ((*cell.per_pair.shape, cell.per_pair) for cell in cells):
        per_pair[places.ravel()[top : top + n_rows], left : left + n_columns] = values
        top, left = top + n_rows, left + n_columns
    from_sequence = all(cell.from_sequence or not cell.per_residue.shape[1] for cell in cells)
    return Features(first.sequence, per_residue, pairs, per_pair, from_sequence=from_sequence)
