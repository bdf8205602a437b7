"""One protein's prediction in the layouts that other tools read."""

import csv
import io
import re
from itertools import zip_longest
from typing import Any

import numpy as np
import orjson

from sklearn_ssp.alphabet import COIL, HELIX, STATES, STATES8, STRAND
from sklearn_ssp.annotation import Annotation
from sklearn_ssp.errors import InputError

_MAKER = "sklearn_ssp"
_HORIZ_WIDTH, _RR_WIDTH = 60, 50
_FORMULA_STARTS = ("=", "+", "-", "@")
_MOST_PARTNERS = 2
_NAME_AND_RANGE = re.compile(r"(.+)/([0-9]{1,9})-([0-9]{1,9})")
CSV_HEADER = ",".join(
    [
        *("id", "seq", "n", "q3", *(f"p[q3_{state}]" for state in STATES)),
        *("q8", *(f"p[q8_{state}]" for state in STATES8)),
        *(f"partner{k},direction{k},p[partner{k}]" for k in range(1, _MOST_PARTNERS + 1)),
    ]
)


def _require(annotation: Annotation, format_name: str, field: str) -> Any:
    if (value := getattr(annotation, field)) is None:
        raise InputError(f"the {format_name} format needs {field}, and this result has none")
    return value


def _name(annotation: Annotation) -> str:
    return " ".join((annotation.name or "").splitlines()).strip()


def identifier(annotation: Annotation) -> str:
    """The first word of the name, by which other tools know a sequence."""
    return (_name(annotation) or "protein").split(maxsplit=1)[0]


def _as_file(*lines: str) -> bytes:
    return "\n".join([*lines, ""]).encode()


def format_fas(annotation: Annotation) -> bytes:
    """Three unwrapped lines: the name, the sequence and the states."""
    sequence = _require(annotation, "fas", "sequence")
    return _as_file(f">{_name(annotation)}", sequence, annotation.states)


def format_ss2(annotation: Annotation) -> bytes:
    """A whole file in PSIPRED's vertical layout, with probabilities in the order C, H, E."""
    columns = _require(annotation, "ss2", "probabilities").T[[COIL, HELIX, STRAND]].tolist()
    sequence, positions = _require(annotation, "ss2", "sequence"), range(1, len(annotation) + 1)
    rows = zip(positions, sequence, annotation.states, *columns, strict=True)
    lines = map("%4d %c %c  %6.3f %6.3f %6.3f".__mod__, rows)
    # Rosetta's fragment picker stops unless the fourth word is "(PSIPRED".
    return _as_file(f"# PSIPRED VFORMAT (PSIPRED layout, by {_MAKER})", "", *lines)


def format_horiz(annotation: Annotation) -> bytes:
    """A whole file in PSIPRED's horizontal layout."""
    _, second, best = np.sort(_require(annotation, "horiz", "probabilities").astype(float)).T
    digits = "".join(map(str, np.minimum(9, 10 * (best - second)).astype(int).tolist()))
    tracks = {
        "Conf": digits,
        "Pred": annotation.states,
        "  AA": _require(annotation, "horiz", "sequence"),
    }
    lines = [f"# PSIPRED HFORMAT ({_MAKER})"]
    for start in range(0, len(annotation), _HORIZ_WIDTH):
        stop = min(start + _HORIZ_WIDTH, len(annotation))
        ruler = "".join(f"{position:10d}" for position in range(start + 10, stop + 1, 10))
        lines += ["", *(f"{title}: {track[start:stop]}" for title, track in tracks.items())]
        lines += [f"      {ruler}", ""]
    return _as_file(*lines)


def format_rr(annotation: Annotation) -> bytes:
    """A whole file in CASP's contact layout, with the likeliest pairs first."""
    sequence = _require(annotation, "rr", "sequence")
    lines = [sequence[start : start + _RR_WIDTH] for start in range(0, len(sequence), _RR_WIDTH)]
    if lines[-1] in ("END", "ENDMDL"):  # Readers would stop at these residues.
        lines[-1:] = lines[-1][0], lines[-1][1:]
    chances = {
        (pair.i + 1, pair.j + 1): 1.0 if pair.probability is None else pair.probability
        for pair in _require(annotation, "rr", "pairs")
    }
    ranked = sorted(chances.items(), key=lambda item: -item[1])
    rows = (f"{i} {j} 0 8 {chance:.4f}" for (i, j), chance in ranked)
    header = (
        "PFRMAT RR",
        f"TARGET {identifier(annotation)}",
        f"AUTHOR {_MAKER}",
        f"METHOD Residue pairs in beta sheets, from {_MAKER}",
        "MODEL  1",
    )
    return _as_file(*header, *lines, *rows, "END")


def format_jalview(annotation: Annotation) -> bytes:
    """One sequence's rows of a Jalview annotation file."""
    # Jalview takes a field without a bar for a description.
    cells = "|".join(annotation.states.ljust(2, "C")).replace("C", "")
    return _as_file(
        f"SEQUENCE_REF\t{_jalview_reference(identifier(annotation))}",
        f"NO_GRAPH\t{_MAKER}\tPredicted secondary structure\t{cells}",
    )


def _jalview_reference(name: str) -> str:
    """Jalview knows ``name/start-end`` as `name`, and numbers its residues from `start`."""
    if (match := _NAME_AND_RANGE.fullmatch(name)) and 0 < int(match[2]) <= int(match[3]):
        return f"{match[1]}\t{match[2]}"
    return name


def format_csv(annotation: Annotation) -> bytes:
    """A row for each residue, under `CSV_HEADER`. What is unknown is empty."""
    length, name = len(annotation), _name(annotation)
    quoted = io.StringIO()
    # The apostrophe keeps a spreadsheet from running a name. The quotes do where it splits at ';'.
    safe = f"'{name}" if name.startswith(_FORMULA_STARTS) else name
    csv.writer(quoted, lineterminator="", quoting=csv.QUOTE_ALL).writerow([safe])
    columns = (
        [quoted.getvalue()] * length,
        _require(annotation, "csv", "sequence"),
        map(str, range(1, length + 1)),
        annotation.states,
        _number_cells(annotation.probabilities, length, len(STATES)),
        annotation.states8 or "",
        _number_cells(annotation.probabilities8, length, len(STATES8)),
        _partner_cells(annotation),
    )
    return _as_file(*map(",".join, zip_longest(*columns, fillvalue="")))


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
