"""`Alignment`: a protein and its relatives, column by column."""

from collections.abc import Iterator, Sequence
from itertools import batched
from string import ascii_letters, ascii_lowercase

import numpy as np

from sklearn_ssp.alphabet import check_sequence
from sklearn_ssp.errors import InputError

GAP, NO_COLUMN = ord("-"), -1
_GAPS = b"-.~*"
_ROW_SYMBOLS = ascii_letters.encode() + _GAPS
_INSERTIONS = ascii_lowercase.encode() + b"."
_AS_COLUMNS = bytes.maketrans(_ROW_SYMBOLS, ascii_letters.upper().encode() + b"-" * len(_GAPS))
_LOWER_CASE = ord("a") - ord("A")
_ROWS_AT_ONCE = 1024


def _is_residue(symbols: np.ndarray) -> np.ndarray:
    return (symbols >= ord("A")) & (symbols <= ord("z"))


class Alignment:
    """One family. Its length is its number of rows.

    Parameters
    ----------
    rows : sequence of str
        Aligned sequences, with ``-`` or ``.`` for gaps. As in A3M and A2M, lower case may mark
        insertions between the columns.
    names : sequence of str, optional
    query : int, default=0
        The row to predict.

    Attributes
    ----------
    name, sequence : str
        Those of the query, without its gaps.
    columns : tuple of int or None
        The column of each of its residues, counted from 0. None for an insertion in A3M.
    n_columns : int

    Examples
    --------
    >>> family = Alignment(["MK-VL", "MRAIL"])
    >>> family.sequence, family.columns
    ('MKVL', (0, 1, 3, 4))
    """

    def __init__(
        self, rows: Sequence[str], names: Sequence[str] | None = None, query: int = 0
    ) -> None:
        if isinstance(rows, str) or not all(isinstance(row, str) for row in rows) or not len(rows):
            raise InputError("an alignment is a list with a string for each row")
        self.names = list(names or (f"sequence_{k + 1}" for k in range(len(rows))))
        if len(self.names) != len(rows) or not 0 <= query < len(rows):
            raise InputError(f"each of the {len(rows)} rows needs a name, and one is the query")
        self.query, self.name = query, self.names[query]
        self._rows = [self._checked(row, k) for k, row in enumerate(rows)]
        if len(set(map(len, self._rows))) > 1:  # A stop after the last column is no column.
            self._rows = [row.removesuffix(b"*") for row in self._rows]
        try:
            self.sequence = check_sequence(self.residues(query))
        except InputError as error:
            raise InputError(f"{self._describe(query)}: {error}") from None
        is_even = len(set(map(len, self._rows))) == 1
        if is_even:
            self._mark_inserted_columns()
        self._insertions = self._find_insertions(is_even)
        aligned = b"".join(row.translate(_AS_COLUMNS, self._insertions) for row in self._rows)
        self._letters = np.frombuffer(aligned, dtype=np.uint8).reshape(len(rows), -1)
        self._own_columns = self._columns_of(query)
        # In A2M, a viewer shows the insertions as columns too.
        is_padded = is_even and (not self._insertions or any(b"." in row for row in self._rows))
        shown = np.flatnonzero(self._symbols(query)[1]) if is_padded else self._own_columns
        self.columns = tuple(None if one == NO_COLUMN else one for one in shown.tolist())
        self.n_columns = len(self._rows[0]) if is_padded else self._letters.shape[1]

    def _describe(self, row: int) -> str:
        return f"row {row + 1} ({self.names[row]!r:.62})"

    def _checked(self, text: str, row: int) -> bytes:
        symbols = text.encode(errors="replace")
        if symbols.translate(None, _ROW_SYMBOLS):
            wrong = next(one for one in text if not (one.isascii() and ord(one) in _ROW_SYMBOLS))
            raise InputError(f"{self._describe(row)}: {wrong!r} is neither a residue nor a gap")
        return symbols

    def _mark_inserted_columns(self) -> None:
        """Stockholm may have ``-`` where A2M has dots: in columns whose letters are lower case."""
        has_upper = has_lower = np.zeros(len(self._rows[0]), dtype=bool)
        for rows in batched(self._rows, _ROWS_AT_ONCE, strict=False):
            symbols = np.frombuffer(b"".join(rows), dtype=np.uint8).reshape(len(rows), -1)
            has_upper = has_upper | ((symbols >= ord("A")) & (symbols <= ord("Z"))).any(axis=0)
            has_lower = has_lower | ((symbols >= ord("a")) & (symbols <= ord("z"))).any(axis=0)
        if has_upper.any() and has_lower.any() and not (has_upper & has_lower).any():
            gaps = np.where(has_lower, ord("."), GAP).astype(np.uint8)
            for row in range(len(self)):
                own = np.frombuffer(self._rows[row], dtype=np.uint8)
                self._rows[row] = np.where(_is_residue(own), own, gaps).tobytes()

    def _find_insertions(self, is_even: bool) -> bytes:
        """The symbols that stand between the columns: none, or those of A3M and A2M."""
        widths = [len(row.translate(None, _INSERTIONS)) for row in self._rows]
        own = self._rows[self.query]
        has_both_cases = own != own.lower() and any(row != row.upper() for row in self._rows)
        if len(set(widths)) == 1 and widths[0] and (has_both_cases or not is_even):
            return _INSERTIONS
        if is_even:
            return b""
        widths = widths if has_both_cases else list(map(len, self._rows))
        other = next(k for k, width in enumerate(widths) if width != widths[0])
        raise InputError(
            f"{self._describe(other)} has {widths[other]:,} columns and the first has "
            f"{widths[0]:,}, so this is not one alignment: align the sequences, or predict each "
            "by itself (without --family)"
        )

    def _symbols(self, row: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A row's bytes, and which of them are residues, and which stand in a column."""
        symbols = np.frombuffer(self._rows[row], dtype=np.uint8)
        is_residue = _is_residue(symbols)
        is_inserted = (symbols == ord(".")) | (is_residue & (symbols >= ord("a")))
        return symbols, is_residue, ~(is_inserted & bool(self._insertions))

    def _columns_of(self, row: int) -> np.ndarray:
        _, is_residue, in_column = self._symbols(row)
        return np.where(in_column, in_column.cumsum() - 1, NO_COLUMN)[is_residue]

    def residues(self, row: int) -> str:
        """A row without its gaps, in upper case."""
        return self._rows[row].translate(None, _GAPS).upper().decode()

    def places(self, row: int) -> np.ndarray:
        """For each residue of a row, the query's residue in its column, or -1."""
        if row == self.query:
            return np.arange(len(self.sequence))
        of_columns = np.full(self._letters.shape[1] + 1, NO_COLUMN)
        of_columns[self._own_columns] = range(len(self.sequence))
        of_columns[NO_COLUMN] = NO_COLUMN
        return of_columns[self._columns_of(row)]

    def under_query(self) -> np.ndarray:
        """Each row's letters, as bytes, in the columns where the query has a residue."""
        return self._letters.take(self._own_columns[self._own_columns != NO_COLUMN], axis=1)

    def relatives_as_a3m(self) -> Iterator[tuple[str, str]]:
        """The other rows with their names, in an A3M whose columns are the query's residues."""
        for row, name in enumerate(self.names):
            if row != self.query:
                letters = np.frombuffer(self.residues(row).encode(), dtype=np.uint8)
                places = self.places(row)
                is_placed = places != NO_COLUMN
                aligned = np.full(len(self.sequence), GAP, dtype=np.uint8)
                aligned[places[is_placed]] = letters[is_placed]
                before = np.maximum.accumulate(places)[~is_placed] + 1
                whole = np.insert(aligned, before, letters[~is_placed] + _LOWER_CASE)
                yield name, whole.tobytes().decode()

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        return f"<Alignment {self.name}: {len(self):,} rows, {self.n_columns:,} columns>"
