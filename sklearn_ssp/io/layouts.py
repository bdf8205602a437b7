"""One protein's prediction in the layouts that other tools read."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from sklearn_ssp.alphabet import COIL, HELIX, STRAND
from sklearn_ssp.annotation import Annotation
from sklearn_ssp.errors import InputError

_MAKER = "sklearn_ssp"
_HORIZ_WIDTH, _RR_WIDTH = 60, 50
_NAME_AND_RANGE = re.compile(r"(.+)/([0-9]{1,9})-([0-9]{1,9})")


def require(annotation: Annotation, format_name: str, field: str) -> Any:
    if (value := getattr(annotation, field)) is None:
        hint = ": csv and jsonl hold its tracks" * bool(annotation.tracks)
        raise InputError(f"the {format_name} format needs {field}, and this result has none{hint}")
    return value


def full_name(annotation: Annotation) -> str:
    return " ".join((annotation.name or "").splitlines()).strip()


def identifier(annotation: Annotation) -> str:
    """The first word of the name, by which other tools know a sequence."""
    return (full_name(annotation) or "protein").split(maxsplit=1)[0]


def as_file(*lines: str) -> bytes:
    return "\n".join([*lines, ""]).encode()


def format_fas(annotation: Annotation) -> bytes:
    """Three unwrapped lines: the name, the sequence and the states."""
    sequence = require(annotation, "fas", "sequence")
    return as_file(f">{full_name(annotation)}", sequence, require(annotation, "fas", "states"))


def format_ss2(annotation: Annotation) -> bytes:
    """A whole file in PSIPRED's vertical layout, with probabilities in the order C, H, E."""
    columns = require(annotation, "ss2", "probabilities").T[[COIL, HELIX, STRAND]].tolist()
    sequence, positions = require(annotation, "ss2", "sequence"), range(1, len(annotation) + 1)
    rows = zip(positions, sequence, str(annotation), *columns, strict=True)
    lines = map("%4d %c %c  %6.3f %6.3f %6.3f".__mod__, rows)
    # Rosetta's fragment picker stops unless the fourth word is "(PSIPRED".
    return as_file(f"# PSIPRED VFORMAT (PSIPRED layout, by {_MAKER})", "", *lines)


def format_horiz(annotation: Annotation) -> bytes:
    """A whole file in PSIPRED's horizontal layout."""
    _, second, best = np.sort(require(annotation, "horiz", "probabilities").astype(float)).T
    digits = "".join(map(str, np.minimum(9, 10 * (best - second)).astype(int).tolist()))
    tracks = {
        "Conf": digits,
        "Pred": str(annotation),
        "  AA": require(annotation, "horiz", "sequence"),
    }
    lines = [f"# PSIPRED HFORMAT ({_MAKER})"]
    for start in range(0, len(annotation), _HORIZ_WIDTH):
        stop = min(start + _HORIZ_WIDTH, len(annotation))
        ruler = "".join(f"{position:10d}" for position in range(start + 10, stop + 1, 10))
        lines += ["", *(f"{title}: {track[start:stop]}" for title, track in tracks.items())]
        lines += [f"      {ruler}", ""]
    return as_file(*lines)


def format_rr(annotation: Annotation) -> bytes:
    """A whole file in CASP's contact layout, with the likeliest pairs first."""
    sequence = require(annotation, "rr", "sequence")
    lines = [sequence[start : start + _RR_WIDTH] for start in range(0, len(sequence), _RR_WIDTH)]
    if lines[-1] in ("END", "ENDMDL"):  # Readers would stop at these residues.
        lines[-1:] = lines[-1][0], lines[-1][1:]
    chances = {
        (pair.i + 1, pair.j + 1): 1.0 if pair.probability is None else pair.probability
        for pair in require(annotation, "rr", "pairs")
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
    return as_file(*header, *lines, *rows, "END")


def format_jalview(annotations: Iterable[Annotation]) -> Iterator[bytes]:
    """A Jalview annotation file, with a row for each sequence."""
    title = ["JALVIEW_ANNOTATION"]  # It waits for the first result, as the work may yet fail.
    for annotation in annotations:
        # Jalview takes a field without a bar for a description.
        cells = "|".join(require(annotation, "jalview", "states").ljust(2, "C")).replace("C", "")
        yield as_file(
            *title,
            f"SEQUENCE_REF\t{_jalview_reference(identifier(annotation))}",
            f"NO_GRAPH\t{_MAKER}\tPredicted secondary structure\t{cells}",
        )
        title = []
    yield as_file(*title)


def _jalview_reference(name: str) -> str:
    """Jalview knows ``name/start-end`` as `name`, and numbers its residues from `start`."""
    if (match := _NAME_AND_RANGE.fullmatch(name)) and 0 < int(match[2]) <= int(match[3]):
        return f"{match[1]}\t{match[2]}"
    return name
