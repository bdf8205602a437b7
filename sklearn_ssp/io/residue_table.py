"""Predictions as CSV, with a row for each residue."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

import numpy as np
import orjson

from sklearn_ssp.alphabet import AMINO_ACIDS, LARGEST_AREA, STATES, STATES8, encode_sequence
from sklearn_ssp.annotation import Annotation
from sklearn_ssp.errors import InputError
from sklearn_ssp.io.layouts import as_file, full_name, require
from sklearn_ssp.io.precision import rounded
from sklearn_ssp.tracks import NO_CLASS, UNKNOWN_CLASS, Track

_FORMULA_STARTS = ("=", "+", "-", "@")
_MOST_PARTNERS = 2
_COLUMNS = [
    *("id", "seq", "n", "q3", *(f"p[q3_{state}]" for state in STATES)),
    *("q8", *(f"p[q8_{state}]" for state in STATES8)),
    *(
        title
        for k in range(1, _MOST_PARTNERS + 1)
        for title in (f"partner{k}", f"direction{k}", f"p[partner{k}]")
    ),
]
_NETSURFP_COLUMNS = ("rsa", "asa", "phi", "psi", "disorder")
_AREA_OF_CODE = np.array([*map(LARGEST_AREA.__getitem__, AMINO_ACIDS), np.nan])


def format_csv(annotations: Iterable[Annotation]) -> Iterator[bytes]:
    """The titles, and then each protein's rows. The first one's tracks are the last columns."""
    tracks: list[str] | None = None
    for annotation in annotations:
        if tracks is None:
            yield _titles(tracks := _in_order(_track_columns(annotation)))
        if extra := annotation.tracks.keys() - tracks:
            raise InputError(f"the first protein lacks the track {min(extra)!r}: write jsonl")
        yield _rows(annotation, tracks)
    if tracks is None:
        yield _titles([])


def _track_columns(annotation: Annotation) -> dict[str, Track]:
    """Its tracks, and the accessible area that follows from `rsa`."""
    columns = {name: rounded(name, track) for name, track in annotation.tracks.items()}
    if isinstance(rsa := columns.get("rsa"), np.ndarray) and "asa" not in columns:
        letters = require(annotation, "csv", "sequence").encode("ascii", "replace").upper()
        columns["asa"] = (rsa * _AREA_OF_CODE[encode_sequence(letters.decode())]).round(1)
    return columns


def _in_order(names: Iterable[str]) -> list[str]:
    place = {name: k for k, name in enumerate(_NETSURFP_COLUMNS)}
    return sorted(names, key=lambda name: (place.get(name, len(place)), name))


def _titles(tracks: Sequence[str]) -> bytes:
    own = [_word(f"track_{name}" if name in _COLUMNS else name) for name in tracks]
    return as_file(",".join(_COLUMNS + own))


def _text(text: str) -> str:
    # The apostrophe keeps a spreadsheet from running it. The quotes do where it splits at ';'.
    safe = f"'{text}" if text.startswith(_FORMULA_STARTS) else text
    return '"{}"'.format(safe.replace('"', '""'))


def _word(text: str) -> str:
    return text if text == NO_CLASS or text.replace("_", "").isalnum() else _text(text)


def _rows(annotation: Annotation, tracks: Sequence[str]) -> bytes:
    """What is unknown is empty."""
    length, own = len(annotation), _track_columns(annotation)
    columns = (
        [_text(full_name(annotation))] * length,
        require(annotation, "csv", "sequence"),
        map(str, range(1, length + 1)),
        str(annotation),
        _number_cells(annotation.probabilities, length, len(STATES)),
        annotation.states8 or "",
        _number_cells(annotation.probabilities8, length, len(STATES8)),
        _partner_cells(annotation),
        *(_track_cells(own.get(name, "")) for name in tracks),
    )
    return as_file(*map(",".join, zip_longest(*columns, fillvalue="")))


def _track_cells(track: Track) -> list[str]:
    if isinstance(track, str):
        cells = {letter: _word(letter) for letter in set(track)} | {UNKNOWN_CLASS: ""}
        return list(map(cells.__getitem__, track))
    numbers = orjson.dumps(track, option=orjson.OPT_SERIALIZE_NUMPY)
    return numbers[1:-1].decode().replace("null", "").split(",")


def _number_cells(table: np.ndarray | None, length: int, width: int) -> list[str]:
    if table is None:
        return ["," * (width - 1)] * length
    # JSON's rows are CSV's too, and orjson prints numbers ten times as fast as Python does.
    rows = orjson.dumps(np.ascontiguousarray(table.round(4)), option=orjson.OPT_SERIALIZE_NUMPY)
    return rows[2:-2].decode().split("],[")


def _partner_cells(annotation: Annotation) -> list[str]:
    partners: dict[int, list[str]] = {}
    for i, j, direction, probability in annotation.pairs or ():
        details = f"{direction or ''},{'' if probability is None else round(probability, 4)}"
        partners.setdefault(i, []).append(f"{j + 1},{details}")
        partners.setdefault(j, []).append(f"{i + 1},{details}")
    blanks = [",,"] * _MOST_PARTNERS
    cells = [",".join(blanks)] * len(annotation)
    for residue, own in partners.items():
        if len(own) > _MOST_PARTNERS:
            raise InputError(f"residue {residue + 1} has more partners than the csv format holds")
        cells[residue] = ",".join(own + blanks[len(own) :])
    return cells
