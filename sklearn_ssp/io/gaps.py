"""Telling an alignment's gaps from the hyphens of end groups and the dots of stop codons."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from operator import eq

from sklearn_ssp.io.entries import LineError
from sklearn_ssp.io.wrapping import Words, is_his_tag, is_mostly_capitals, without_lower_case

RowTest = Callable[[str], bool]

ROWS_COMPARED = 20
_LEAST_IDENTITY = 0.2  # Unrelated sequences agree in 6% of their columns.
_LONGEST_END_GROUP = 6  # DABCYL, BIOTIN


def alignment_test(first_rows: Sequence[str]) -> RowTest:
    """A function that says whether a row belongs to an alignment that starts with these rows."""
    # A3M leaves its insertions, in lower case, out of the columns.
    for columns in (str.upper, without_lower_case):
        rows = [columns(row) for row in first_rows]
        if len(rows) > 1 and _line_up(rows):
            width = len(rows[0])
            return lambda row: len(columns(row)) == width
    return lambda row: False


def _line_up(rows: list[str]) -> bool:
    if len(set(map(len, rows))) > 1:
        return False
    n_same = sum(sum(map(eq, *pair)) for pair in pairwise(rows))
    # Peptides of one length with the same end groups have a hyphen in every row of a column.
    return n_same > _LEAST_IDENTITY * len(rows[0]) * (len(rows) - 1) and not any(
        set(column) <= {"-", "."} for column in zip(*rows, strict=True)
    )


def check_gaps(words: Words, row: str) -> None:
    """Refuse a '-' or '.' that may be no gap, in a row that has no alignment around it."""
    if _is_plainly_aligned(row):
        return
    if "." in row.strip(".") and not ("-" in row and is_mostly_capitals(row)):
        raise LineError(
            next(line for line, own in words.items() if "." in "".join(own)),
            "'.' stands inside the sequence: outside an alignment it is a stop, or part of a name",
        )
    pieces = row.split("-")
    if len(pieces) == 1 or max(map(len, pieces)) <= 2:  # No peptide to carry a group: 'R-G-D'.
        return
    ends = [(min(words), pieces[0], "{}-"), (max(words), pieces[-1], "-{}")]
    for line, piece, place in sorted(ends, key=lambda end: len(end[1])):
        is_word = "O" in piece.upper() or (piece[1:].islower() and not row.islower())
        if len(piece) <= _LONGEST_END_GROUP * (2 if is_word else 1) and not is_his_tag(piece):
            cause = "looks like an end group or a tag, and not like a gap: leave only the residues"
            raise LineError(line, f"{place.format(piece)!r} {cause}")


def _is_plainly_aligned(row: str) -> bool:
    """Bonds and stops come one or two at a time, between letters. A2M has dots and lower case."""
    is_a2m = ".." in row and ("-" in row or not (row.isupper() or row.islower()))
    return is_a2m or "--" in row or "..." in row or "-" in (row[0], row[-1])
