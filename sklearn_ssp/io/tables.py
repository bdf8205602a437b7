"""Tables with a sequence in each row, split by commas, tabs or semicolons."""

import csv
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from sklearn_ssp.alphabet import AMINO_ACIDS
from sklearn_ssp.errors import InputError
from sklearn_ssp.io.entries import Entry, Lines, trim

_DELIMITERS = "\t,;"
_SEQUENCE_WORDS = {"sequence", "sequences", "seq"}
_USUAL_TITLES = {
    kind + word
    for kind in ("", "protein", "peptide", "aa", "aminoacid")
    for word in ("sequence", "seq")
}
_NUCLEOTIDE_WORDS = {"dna", "rna", "cdna", "mrna", "cds", "nt", "nucleotide"}
_NAME_WORDS = {"id", "name", "entry", "accession"}
_MISSING = {"na", "n/a", "#n/a", "nan", "none", "null", "tbd", "unknown", "missing"}
_BOOLEANS = {"true", "false"}
_LONGEST_TITLE = 100
_ROWS_SAMPLED = 20
_FEWEST_CAPITALS = 5
_SHORTEST_EVIDENT = 8  # Shorter cells in capitals are often genes' names.


class TitleRow(NamedTuple):
    """Where a table starts, and what its columns are called."""

    line: int
    delimiter: str
    titles: list[str]


def find_title_row(head: list[tuple[int, str]], column: str | None) -> TitleRow | None:
    """The row that names a column of sequences. A heading or Excel's ``sep=`` may stand above."""
    found, delimiters = None, _DELIMITERS
    for line, text in head:
        if len(declared := trim(text).strip('"')) == len("sep=;") and declared.startswith("sep="):
            delimiters = declared[-1]
        splits = [TitleRow(line, one, _split(text, one)) for one in delimiters]
        named = [row for row in splits if _is_title_row(row.titles, column)]
        row = max(named, key=lambda row: len(row.titles), default=None)
        has_residues = any(_is_evident_sequence(cell) for one in splits for cell in one.titles)
        is_data = has_residues and (found or not row)
        if is_data or (found and not (row and _is_heading_above(found, row))):
            break
        found = row
    return found


def _is_heading_above(upper: TitleRow, lower: TitleRow) -> bool:
    """Of two rows that speak of sequences, whether the upper is a heading, or the lower is data."""
    return _has_usual_title(lower.titles) or not _has_usual_title(upper.titles, "peptide")


def _is_title_row(cells: list[str], column: str | None) -> bool:
    if sum(map(bool, cells)) == 1 and column is None:  # Alone, 'Our sequences' is a heading.
        return _has_usual_title(cells, "peptide", "sequences")
    return bool(_titled_columns(cells, column))


def _has_usual_title(cells: list[str], *more: str) -> bool:
    return not _USUAL_TITLES.union(more).isdisjoint("".join(_words(cell)) for cell in cells)


def parse_table(
    path: object, lines: Lines, title_row: TitleRow, column: str | None
) -> Iterator[Entry]:
    """An entry for each row below the titles."""
    titles = title_row.titles
    rows = _rows((one for one in lines if one[0] > title_row.line), title_row)
    first = list(islice(rows, _ROWS_SAMPLED))
    sample = [cells for _, cells in first if len(cells) == len(titles)]
    found, *rivals = _sequence_columns(titles, sample, column)
    if rivals:
        names = " and ".join(repr(titles[k]) for k in (found, *rivals))
        raise InputError(
            f"{path}, line {title_row.line}: the sequences must be in exactly one column, but "
            f"{names} could each be meant: choose with --column (in Python, column=)"
        )
    others = [k for k, title in enumerate(titles) if title and k != found]
    named = [k for k in others if _NAME_WORDS.intersection(_words(titles[k])[-1:])] or others
    for line, cells in chain(first, rows):
        if len(cells) != len(titles):
            yield Entry(line, "", fault=f"the row has {len(cells)} cells, not {len(titles)}")
            continue
        cell = cells[found]
        entry = Entry.from_text(cell, line, cells[named[0]] if named else "")
        if _is_placeholder(cell.lower()):
            entry.fault = f"{cell!r:.40} stands for a missing sequence"
        yield entry


def _is_placeholder(cell: str) -> bool:
    is_dash = bool(cell) and not cell.strip("-.")
    return is_dash or cell in _MISSING or cell in _BOOLEANS or cell.startswith("not ")


def _words(title: str) -> list[str]:
    """Without a remark in brackets, as in 'Sequence (N to C)'."""
    title = title[:_LONGEST_TITLE].lower().partition("(")[0]
    return "".join(letter if letter.isalnum() else " " for letter in title).split()


def _titled_columns(titles: list[str], column: str | None) -> list[int]:
    if column is not None:
        exact = [k for k, title in enumerate(titles) if title == column]
        return exact or [k for k, title in enumerate(titles) if title.lower() == column.lower()]
    return [
        k
        for k, words in enumerate(map(_words, titles))
        if words == ["peptide"]
        or "".join(words) in _USUAL_TITLES
        or (_SEQUENCE_WORDS.intersection(words[-1:]) and _NUCLEOTIDE_WORDS.isdisjoint(words))
    ]


def _is_evident_sequence(cell: str) -> bool:
    return len(cell) >= _SHORTEST_EVIDENT and not cell.strip(AMINO_ACIDS + "X*")


def _sequence_columns(titles: list[str], rows: list[list[str]], column: str | None) -> list[int]:
    """The columns that could be meant, by their titles and then by what they hold."""
    found = _titled_columns(titles, column)
    if column is not None:
        return found
    if [_words(titles[k]) for k in found] == [["peptide"]]:  # It often holds the names.
        rivals = [k for k in range(len(titles)) if k not in found and _is_rival(rows, k, found[0])]
        found += rivals
        if not all(_is_evident_sequence(row[k]) for row in rows for k in rivals):
            return found
    exact = [k for k in found if titles[k].lower() == "sequence"]
    if any(row[k].upper().strip("ACGTUN") for row in rows for k in exact):  # Unless it is DNA.
        return exact
    return [k for k in found if _may_hold_sequences([row[k] for row in rows if row[k]])] or found


def _may_hold_sequences(cells: list[str]) -> bool:
    """Sequences with end groups count too, though they cannot be read."""
    n_likely = sum(sum(map(str.isupper, c)) >= _FEWEST_CAPITALS or _weight(c) > 0 for c in cells)
    return 2 * n_likely > len(cells)


def _is_rival(rows: list[list[str]], column: int, other: int) -> bool:
    """Whether most rows have their own residues here, over half as many as in the other column."""
    cells = {row[column] for row in rows if 2 * _weight(row[column]) > max(2, _weight(row[other]))}
    return 2 * len(cells) > len(rows)


def _weight(cell: str) -> float:
    """Its residues, between any end groups. Lower case counts half, as it may be prose."""
    parts = (part.replace(" ", "") for part in cell.split("-"))
    own = [part for part in parts if not part.upper().strip(AMINO_ACIDS + "X*")]
    return sum(len(part) * (part.isupper() + part.islower() / 2) for part in own)


def _rows(lines: Lines, title_row: TitleRow) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line and its cells. A quoted cell may hold line breaks."""
    _, delimiter, titles = title_row
    unread: deque[tuple[int, str]] = deque()

    def following(taken: list[tuple[int, str]]) -> Iterator[str]:
        while one := (unread.popleft() if unread else next(lines, None)):
            taken.append(one)
            yield one[1].lstrip("\ufeff")

    while True:
        taken: list[tuple[int, str]] = []
        cells = _parse_quoted(following(taken), delimiter)
        if not taken:
            return
        is_joined = len(taken) > 1 and _are_rows([text for _, text in taken], title_row)
        if is_joined or len(cells) != len(titles):
            unread.extendleft(reversed(taken[1:]))
            literal = _split_literally(taken[0][1], delimiter)
            if len(taken) > 1 or not cells or len(literal) == len(titles) > len(cells):
                cells = literal
        if not any(cells[len(titles) :]):
            del cells[len(titles) :]
        if any(cells) and cells != titles:  # Joined files repeat their titles.
            yield taken[0][0], cells


def _are_rows(texts: list[str], title_row: TitleRow) -> bool:
    """Whether stray quotes joined these lines, of which the first and another are whole rows."""
    _, delimiter, titles = title_row
    first, *others = (_split_literally(text, delimiter) for text in texts)
    if len(titles) == 1 or all(len(cells) < len(titles) for cells in others):
        return False
    # Quoted prose can fill a row too, but has a space after each comma.
    is_prose = f"{delimiter} " in texts[0].rpartition('"')[2] and '"' not in first
    return any(map(_is_evident_sequence, first)) or (len(first) == len(titles) and not is_prose)


def _parse_quoted(texts: Iterator[str], delimiter: str) -> list[str]:
    """The next row, or no cells if its quotes break the rules."""
    try:
        row = next(csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=True), [])
    except csv.Error:
        return []
    return list(map(trim, row))


def _split_literally(text: str, delimiter: str) -> list[str]:
    cells = map(trim, text.split(delimiter))
    return [cell[1:-1] if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell for cell in cells]


def _split(text: str, delimiter: str) -> list[str]:
    cells = _parse_quoted(iter([text.lstrip("\ufeff")]), delimiter)
    return cells or _split_literally(text, delimiter)
