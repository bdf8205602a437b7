"""The dataset and prediction format: JSON Lines, a chain a line, positions counted from 1."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from types import NoneType
from typing import Any

import numpy as np
import orjson

from sklearn_ssp.alphabet import DIRECTIONS, STATES, STATES8, check_sequence, reduce_states
from sklearn_ssp.annotation import Annotation, check_probabilities
from sklearn_ssp.barrels import find_barrels
from sklearn_ssp.errors import InputError, OnError, report
from sklearn_ssp.io.entries import Lines
from sklearn_ssp.io.files import PathLike, read_lines
from sklearn_ssp.io.sequences import NumberedRecord
from sklearn_ssp.numbering import shifted
from sklearn_ssp.topology import Pair, find_ladders, find_sheets
from sklearn_ssp.tracks import Track, rounded

_PAIR_KEYS = {**{direction: direction for direction in DIRECTIONS}, "unoriented": None}
_PLAIN_KEYS = {
    "id": "name",
    "sequence": "sequence",
    "dssp3": "states",
    "dssp8": "states8",
    "cluster": "cluster",
    "model": "model",
    "chain": "chain",
    "residue_numbers": "residue_numbers",
}
_ARRAY_KEYS = {
    "probabilities": "probabilities",
    "probabilities8": "probabilities8",
    "ca": "coordinates",
}
_ROW_WIDTHS = {"probabilities": len(STATES), "probabilities8": len(STATES8), "ca": 3}
_POSITION_KEYS = ("interchain", "breaks")
_TYPES: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(["sequence", "dssp3", "dssp8", "scored"], (str,)),
    **dict.fromkeys(["id", "cluster"], (str, int, float)),
    **dict.fromkeys([*_PAIR_KEYS, *_ARRAY_KEYS, *_POSITION_KEYS], (list,)),
    **dict.fromkeys(["pair_probabilities", "tracks"], (dict,)),
}
# Users' datasets may use these keys for something else. What does not fit is not ours.
_ITEM_TYPES = {"residue_numbers": {str, NoneType}, "alignment_columns": {int, NoneType}}
_DECIMALS = 4
_LARGEST = float(np.finfo(np.float32).max)


def read_jsonl(path: PathLike) -> Iterator[Annotation]:
    """Yield the annotations of a dataset or prediction file, compressed or not."""
    return parse_lines(path, read_lines(path), parse_annotation)


def parse_lines[T](
    path: PathLike, lines: Lines, parse: Callable[[dict], T], on_error: OnError = None
) -> Iterator[T]:
    """What `parse` makes of each line's record."""
    for line, text in lines:
        if not text.strip():
            continue
        try:
            yield parse(_checked(orjson.loads(text.lstrip("\ufeff"))))
        except orjson.JSONDecodeError as error:
            hint = "" if "{" in text[:2] else ": 'ssp annotate' makes datasets from structures"
            found = error.doc[error.pos :][:20].strip()
            cause = f"{error.msg}, at {found!r}" if found else error.msg
            report(InputError(f"{path}, line {line}: not a JSON record ({cause}){hint}"), on_error)
        except (TypeError, ValueError) as error:
            report(InputError(f"{path}, line {line}: {error}"), on_error)


def _checked(record: Any) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise InputError("each line must hold one JSON object")
    record = {key: value for key, value in record.items() if value is not None}
    for key, types in _TYPES.items():
        if key in record and type(record[key]) not in types:
            expected = " or ".join(kind.__name__ for kind in types)
            raise InputError(f"{key!r} must be {expected}, not {_as_json(record[key])}")
    for key in ("model", "chain"):
        if not isinstance(record.get(key), str):
            record.pop(key, None)
    for key, kinds in _ITEM_TYPES.items():
        items = record.get(key)
        fits = isinstance(items, list) and len(items) == len(record.get("sequence", ""))
        if not (fits and kinds.issuperset(map(type, items or ()))):
            record.pop(key, None)
    return record


def parse_protein(record: dict[str, Any]) -> NumberedRecord:
    """What a prediction needs of a record."""
    if "sequence" not in record:
        raise InputError("a record needs 'sequence'")
    name, sequence = str(record.get("id", "")), check_sequence(record["sequence"])
    return NumberedRecord(name, sequence, record.get("chain"), record.get("residue_numbers"))


def parse_result(record: dict[str, Any]) -> Annotation | NumberedRecord:
    """An annotation, unless the record is only a sequence."""
    has_labels = record.get("tracks") or record.keys() & {"dssp3", "dssp8"}
    return parse_annotation(record) if has_labels else parse_protein(record)


def parse_annotation(record: dict[str, Any]) -> Annotation:
    tracks = {name: one for name, one in record.get("tracks", {}).items() if one is not None}
    if "sequence" not in record or not (tracks or record.keys() & {"dssp3", "dssp8"}):
        raise InputError("a record needs 'sequence', and 'dssp3', 'dssp8' or 'tracks'")

    values: dict[str, Any] = {field: record.get(key) for key, field in _PLAIN_KEYS.items()}
    values["sequence"] = check_sequence(record["sequence"])
    if "id" in record:
        values["name"] = str(record["id"])
    values["tracks"] = {name: _parse_track(name, track) for name, track in tracks.items()}
    if isinstance(probabilities := record.get("track_probabilities"), dict):
        values["track_probabilities"] = {
            name: _parse_track(name, track) for name, track in probabilities.items()
        }
    if columns := record.get("alignment_columns"):
        values["alignment_columns"] = shifted(columns, -1)
    if "dssp3" not in record and "dssp8" in record:
        values["states"] = reduce_states(record["dssp8"])
    if "scored" in record:
        if set(record["scored"]) - set("01"):
            raise InputError("'scored' must hold only 0 and 1")
        values["mask"] = np.frombuffer(record["scored"].encode(), dtype=np.uint8) == ord("1")
    for key, field in _ARRAY_KEYS.items():
        if key in record:
            values[field] = _parse_rows(record[key], key, len(values["sequence"]))
    for key in record.keys() & _POSITION_KEYS:
        _check_items(record[key], key, {int}, "whole numbers")
        values[key] = [position - 1 for position in record[key]]
    if keys := record.keys() & _PAIR_KEYS:
        values["pairs"] = [pair for key in keys for pair in _parse_pairs(record, key)]
    return Annotation(**values)


def _as_json(value: Any) -> str:
    return f"{orjson.dumps(value).decode():.40}"


def _check_items(items: list, key: str, types: set[type], expected: str) -> None:
    """NumPy would make numbers of null, true and "0.5"."""
    if not types.issuperset(map(type, items)):
        wrong = next(item for item in items if type(item) not in types)
        raise InputError(f"{key!r} must hold {expected}, not {_as_json(wrong)}")


def _parse_rows(rows: list, key: str, length: int) -> np.ndarray:
    width = _ROW_WIDTHS[key]
    expected = f"a row of {width} numbers for each of the {length} residues"
    _check_items(rows, key, {list}, expected)
    if len(rows) != length or set(map(len, rows)) != {width}:
        raise InputError(f"{key!r} must hold {expected}")
    items = list(chain.from_iterable(rows))
    parse = _parse_coordinates if key == "ca" else _parse_probabilities
    return parse(items, key).reshape(length, width)


def _parse_coordinates(items: list, key: str) -> np.ndarray:
    _check_items(items, key, {int, float, NoneType}, "numbers, or null for a missing atom")
    numbers = np.array(items, dtype=float)
    if (np.abs(numbers) > _LARGEST).any():
        raise InputError(f"{key!r} holds a number too large for a coordinate")
    return numbers


def _parse_probabilities(items: list, key: str) -> np.ndarray:
    _check_items(items, key, {int, float}, "numbers from 0 to 1")
    numbers = np.array(items, dtype=float)
    check_probabilities(numbers, repr(key))
    return numbers


def _parse_track(name: str, track: Any) -> Track:
    if isinstance(track, str):
        return track
    expected = "a list of numbers and nulls, or a string with a letter for each residue"
    _check_items([track], name, {list}, expected)
    _check_items(track, name, {int, float, NoneType}, expected)
    return np.array(track, dtype=float)


def _parse_pairs(record: dict[str, Any], key: str) -> list[Pair]:
    positions = record[key]
    if not all(
        isinstance(pair, list) and list(map(type, pair)) == [int, int] for pair in positions
    ):
        raise InputError(f"{key!r} must be a list of [i, j] positions, in whole numbers")
    probabilities = record.get("pair_probabilities", {}).get(key, [None] * len(positions))
    if not isinstance(probabilities, list) or len(probabilities) != len(positions):
        raise InputError(f"'pair_probabilities' needs one number for each {key} pair")
    # Null is a pair without a probability, among others that have one.
    _parse_probabilities([one for one in probabilities if one is not None], "pair_probabilities")
    return [
        Pair(i - 1, j - 1, _PAIR_KEYS[key], probability)
        for (i, j), probability in zip(positions, probabilities, strict=True)
    ]


def format_jsonl(annotation: Annotation) -> bytes:
    """One line of the dataset format. What is unknown is left out."""
    record = {key: getattr(annotation, field) for key, field in _PLAIN_KEYS.items()}
    if annotation.mask is not None:
        record["scored"] = (annotation.mask.view(np.uint8) + ord("0")).tobytes().decode()
    for key in _POSITION_KEYS:
        if (positions := getattr(annotation, key)) is not None:
            record[key] = [position + 1 for position in positions]
    if annotation.alignment_columns is not None:
        record["alignment_columns"] = shifted(annotation.alignment_columns, 1)
    if annotation.states is not None:
        record["helices"] = [[start + 1, stop] for start, stop in annotation.helices]
        record["strands"] = [[start + 1, stop] for start, stop in annotation.strands]
    if annotation.pairs is not None:
        record |= _pair_keys(annotation.pairs) | _sheet_keys(annotation)
    for key, field in _ARRAY_KEYS.items():
        if (array := getattr(annotation, field)) is not None:
            record[key] = np.ascontiguousarray(array if key == "ca" else array.round(_DECIMALS))
    tracks = annotation.tracks
    if annotation.probabilities is not None:  # A prediction. Labels keep all their digits.
        tracks = {name: rounded(name, track) for name, track in tracks.items()}
    record["tracks"] = tracks or None
    if probabilities := annotation.track_probabilities:
        record["track_probabilities"] = {
            k: one.round(_DECIMALS) for k, one in probabilities.items()
        }
    known = {key: value for key, value in record.items() if value is not None}
    return orjson.dumps(known, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE)


def _pair_keys(pairs: tuple[Pair, ...]) -> dict[str, Any]:
    groups = {
        key: [pair for pair in pairs if pair.direction == direction]
        for key, direction in _PAIR_KEYS.items()
    }
    groups = {key: group for key, group in groups.items() if group or key in DIRECTIONS}
    record: dict[str, Any] = {key: _positions(group) for key, group in groups.items()}
    if any(pair.probability is not None for pair in pairs):
        record["pair_probabilities"] = {
            key: [pair.probability and round(pair.probability, _DECIMALS) for pair in group]
            for key, group in groups.items()
        }
    return record


def _sheet_keys(annotation: Annotation) -> dict[str, Any]:
    strands = annotation.strands
    ladders = find_ladders(annotation.pairs or (), strands)
    return {
        "ladders": [
            {
                "strands": [strand + 1 for strand in ladder.strands],
                "direction": ladder.direction,
                "pairs": _positions(ladder.pairs),
            }
            for ladder in ladders
        ],
        "sheets": [[strand + 1 for strand in sheet] for sheet in find_sheets(ladders)],
        "barrels": [[strand + 1 for strand in ring] for ring in find_barrels(strands, ladders)],
    }


def _positions(pairs: Iterable[Pair]) -> list[list[int]]:
    return [[pair.i + 1, pair.j + 1] for pair in pairs]
