"""The columns of an annotation's table of residues, which the CSV file and the DataFrame share."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from sklearn_ssp.alphabet import AMINO_ACIDS, LARGEST_AREA, STATES, STATES8, encode_sequence
from sklearn_ssp.errors import InputError
from sklearn_ssp.numbering import one_line, shifted
from sklearn_ssp.tracks import UNKNOWN_CLASS, Track, rounded

_PARTNERS = ("partner1", "partner2")
_NETSURFP_COLUMNS = ("rsa", "asa", "phi", "psi", "disorder")
_AREA_OF_CODE = np.array([*map(LARGEST_AREA.__getitem__, AMINO_ACIDS), np.nan])
_PARTNER_TITLES = [
    title for k, one in enumerate(_PARTNERS, 1) for title in (one, f"direction{k}", f"p[{one}]")
]
_NUMBER_TITLES = [f"{one}_number" for one in _PARTNERS]
_WHOLE_NUMBERS = {"n", "alignment_column", *_PARTNERS}


class Columns(NamedTuple):
    """Neighbouring columns. None is unknown."""

    titles: Sequence[str]
    # One value for all residues in a tuple; a string of letters; an array; a list of values; or
    # a dict with the rows that are not empty.
    values: Any


def track_columns(annotation: Any) -> dict[str, Track]:
    """Its tracks, and the accessible area that follows from `rsa`, in the table's order."""
    columns = {name: rounded(name, track) for name, track in annotation.tracks.items()}
    if isinstance(rsa := columns.get("rsa"), np.ndarray) and "asa" not in columns:
        letters = (annotation.sequence or "X").encode("ascii", "replace").upper()
        columns["asa"] = (rsa * _AREA_OF_CODE[encode_sequence(letters.decode())]).round(1)
    place = {name: k for k, name in enumerate(_NETSURFP_COLUMNS)}
    return dict(sorted(columns.items(), key=lambda one: (place.get(one[0], len(place)), one[0])))


def residue_columns(annotation: Any, tracks: dict[str, Any], is_aligned: bool) -> list[Columns]:
    """All columns, with these tracks."""
    numbers = annotation.residue_numbers or annotation.numbering
    partners = _partners(annotation)
    before = [
        Columns(["id"], (one_line(annotation.name),)),
        Columns(["seq"], annotation.sequence),
        Columns(["n"], np.arange(1, len(annotation) + 1)),
        Columns(["q3"], annotation.states),
        _probabilities("q3", STATES, annotation.probabilities),
        Columns(["q8"], annotation.states8),
        _probabilities("q8", STATES8, annotation.probabilities8),
        Columns(
            _PARTNER_TITLES,
            {
                i: [cell for j, *rest in own for cell in (j + 1, *rest)]
                for i, own in partners.items()
            },
        ),
    ]
    after = [
        Columns(["author_chain"], (annotation.chain,) if annotation.chain else None),
        Columns(["residue_number"], list(numbers)),
        Columns(_NUMBER_TITLES, {i: [numbers[j] for j, *_ in own] for i, own in partners.items()}),
    ]
    if is_aligned:
        columns = annotation.alignment_columns
        after.append(Columns(["alignment_column"], columns and shifted(columns, 1)))
    taken = {title for one in before + after for title in one.titles}
    own = [Columns([f"track_{k}" if k in taken else k], track) for k, track in tracks.items()]
    return before + own + after


def _probabilities(name: str, letters: str, table: np.ndarray | None) -> Columns:
    titles = [f"p[{name}_{letter}]" for letter in letters]
    return Columns(titles, None if table is None else np.ascontiguousarray(table.round(4)))


def _partners(annotation: Any) -> dict[int, list[tuple]]:
    partners: dict[int, list[tuple]] = {}
    for i, j, direction, probability in annotation.pairs or ():
        for own, other in ((i, j), (j, i)):
            row = partners.setdefault(own, [])
            row.append((other, direction, probability and round(probability, 4)))
            if len(row) > len(_PARTNERS):
                raise InputError(f"residue {own + 1} has more partners than the csv format holds")
    return partners


def as_frame(annotation: Any) -> Any:
    try:
        import pandas
    except ImportError:
        raise ImportError("to_frame needs pandas: run pip install pandas") from None

    def expanded(titles: Sequence[str], values: Any) -> Iterator[Any]:
        rows = range(len(annotation))
        for k in range(len(titles)):
            match values:
                case np.ndarray():
                    yield values.reshape(len(rows), -1)[:, k]
                case dict():
                    cells = {i: row[k] for i, row in values.items() if k < len(row)}
                    yield list(map(cells.get, rows))
                case str():
                    yield [None if letter == UNKNOWN_CLASS else letter for letter in values]
                case list():
                    yield values
                case _:
                    yield [values and values[0]] * len(rows)

    def typed(title: str, column: Any) -> Any:
        """Converting the finished frame would take several times as long."""
        if title in _WHOLE_NUMBERS:
            return pandas.array(column, dtype="Int64")
        return np.array(column, dtype=float).round(4) if title.startswith("p[") else column

    is_aligned = annotation.alignment_columns is not None
    return pandas.DataFrame(
        {
            title: typed(title, column)
            for titles, values in residue_columns(annotation, track_columns(annotation), is_aligned)
            for title, column in zip(titles, expanded(titles, values), strict=True)
        }
    )
