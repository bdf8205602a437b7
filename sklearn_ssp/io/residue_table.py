"""Predictions as CSV, with a row for each residue."""

from collections.abc import Iterable, Iterator

import numpy as np
import orjson

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.errors import InputError
from sklearn_ssp.io.cells import cell, text_cell
from sklearn_ssp.io.layouts import as_file, require
from sklearn_ssp.residue_columns import Columns, residue_columns, track_columns
from sklearn_ssp.tracks import UNKNOWN_CLASS


def format_csv(annotations: Iterable[Annotation]) -> Iterator[bytes]:
    """The titles, and then each protein's rows. The first protein decides the columns."""
    names, is_aligned = None, False
    for annotation in annotations:
        require(annotation, "csv", "sequence")
        own, is_first = track_columns(annotation), names is None
        if names is None:
            names, is_aligned = list(own), annotation.alignment_columns is not None
        if extra := annotation.tracks.keys() - names:
            raise InputError(f"the first protein lacks the track {min(extra)!r}: write jsonl")
        columns = residue_columns(annotation, {name: own.get(name) for name in names}, is_aligned)
        if is_first:
            yield _titles(columns)
        cells = [_cells(one, len(annotation)) for one in columns]
        yield as_file(*map(",".join, zip(*cells, strict=True)))
    if names is None:
        yield _titles(residue_columns(Annotation(""), {}, False))


def _titles(columns: list[Columns]) -> bytes:
    titles = (title for one in columns for title in one.titles)
    return as_file(",".join(one if _is_ours(one) else cell(one) for one in titles))


def _is_ours(title: str) -> bool:
    return title.startswith("p[") and title[2:].removesuffix("]").replace("_", "").isalnum()


def _cells(columns: Columns, length: int) -> list[str]:
    """Each residue's part of a row. What is unknown is empty."""
    titles, values = columns
    rows = ["," * (len(titles) - 1)] * length
    match values:
        case tuple():
            return [text_cell(values[0])] * length
        case str():
            cells = {letter: cell(letter) for letter in set(values)} | {UNKNOWN_CLASS: ""}
            return list(map(cells.__getitem__, values))
        case np.ndarray() if length:
            # JSON's rows are CSV's too, and orjson prints numbers ten times as fast as Python does.
            text = orjson.dumps(values, option=orjson.OPT_SERIALIZE_NUMPY).decode()
            return text.strip("[]").replace("null", "").split("],[" if values.ndim > 1 else ",")
        case list():
            is_plain = set(map(type, values)) == {str} and "".join(values).isalnum()
            return values if is_plain else list(map(cell, values))
        case dict():
            for residue, own in values.items():
                rows[residue] = ",".join(map(cell, own)) + "," * (len(titles) - len(own))
    return rows
