"""`Features`: one protein as the estimators see it, and the reading of `X`."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from typing import Any

import numpy as np

from sklearn_ssp.alphabet import check_sequence
from sklearn_ssp.errors import InputError


@dataclass(frozen=True, eq=False)
class Features:
    """A sequence with a row of numbers for each residue: one cell of a feature step's output.

    Parameters
    ----------
    sequence : str
    per_residue : array of shape (length, n_features)
    """

    sequence: str
    per_residue: np.ndarray

    def __post_init__(self) -> None:
        sequence = check_sequence(self.sequence)
        rows = np.asarray(self.per_residue)
        if rows.ndim != 2 or len(rows) != len(sequence):
            raise InputError(
                f"per-residue features have shape {rows.shape}, not ({len(sequence)}, n_features)"
            )
        if rows.dtype.kind not in "biuf" or not np.isfinite(rows).all():
            raise InputError("per-residue features must be finite numbers")
        object.__setattr__(self, "sequence", sequence)
        object.__setattr__(self, "per_residue", rows)

    def __len__(self) -> int:
        return len(self.sequence)

    def __mul__(self, weight: float) -> "Features":
        """For `FeatureUnion`'s ``transformer_weights``."""
        return Features(self.sequence, self.per_residue * weight)

    def __float__(self) -> float:
        raise TypeError("this step needs a table, but got whole proteins: put it inside PerResidue")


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


def as_features(X: Any) -> list[Features]:
    """Read sequences, or the output of one or several feature steps."""
    if isinstance(X, str | bytes):
        raise InputError("X is a bare string: pass a list of sequences, such as [sequence]")
    if hasattr(X, "columns"):
        raise InputError("X is a DataFrame: pass its column of sequences, such as X['sequence']")
    if isinstance(X, Mapping | Set) or not isinstance(X, Iterable):
        raise InputError(f"X must be a list, array or Series of sequences, not {type(X).__name__}")
    proteins = []
    for position, row in enumerate(X):
        try:
            proteins.append(_join_cells(row) if _holds_cells(row) else _read_cell(row))
        except InputError as error:
            raise InputError(f"X[{position}]: {error}") from None
    if len(widths := {protein.per_residue.shape[1] for protein in proteins}) > 1:
        raise InputError(f"the proteins differ in their number of features: {sorted(widths)}")
    return proteins


def _holds_cells(row: Any) -> bool:
    return isinstance(row, np.ndarray) and row.dtype.kind in "OU" and row.ndim == 1 and row.size > 0


def _read_cell(cell: Any) -> Features:
    if isinstance(cell, Features):
        return cell
    if isinstance(cell, str):
        return Features(cell, np.empty((len(cell), 0), dtype=np.float32))
    hint = " (per-residue arrays go in through make_features)" if hasattr(cell, "shape") else ""
    raise InputError(f"expected a sequence as a string, not {type(cell).__name__}{hint}")


def _join_cells(row: np.ndarray) -> Features:
    first, *others = cells = [_read_cell(cell) for cell in row]
    if not others:
        return first
    if any(cell.sequence != first.sequence for cell in others):
        raise InputError("the columns hold different sequences")
    return Features(first.sequence, np.hstack([cell.per_residue for cell in cells]))
