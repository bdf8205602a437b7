"""One protein's prediction in the layouts that other tools read."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from sklearn_ssp.alphabet import COIL, HELIX, STRAND
from sklearn_ssp.annotation import Annotation
from sklearn_ssp.errors import InputError
from sklearn_ssp.io.folders import safe_stem
from sklearn_ssp.numbering import one_line, split_range

MAKER = "sklearn_ssp"
_HORIZ_WIDTH, _RR_WIDTH = 60, 50


def require(annotation: Annotation, format_name: str, field: str) -> Any:
    if (value := getattr(annotation, field)) is None:
        hint = ": csv and jsonl hold its tracks" * bool(annotation.tracks)
        raise InputError(f"the {format_name} format needs {field}, and this result has none{hint}")
    return value


def full_name(annotation: Annotation) -> str:
    return one_line(annotation.name)


def identifier(annotation: Annotation) -> str:
    """The first word of the name, by which other tools know a sequence."""
    return (full_name(annotation) or "protein").split(maxsplit=1)[0]


def as_file(*lines: str) -> bytes:
    return "\n".join([*lines, ""]).encode()


def with_heading(heading: str, parts: Iterable[bytes]) -> Iterator[bytes]:
    """The heading waits for the first result, as the work may yet fail."""
    rest = iter(parts)
    yield as_file(heading) + next(rest, b"")
    yield from rest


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
    return as_file(f"# PSIPRED VFORMAT (PSIPRED layout, by {MAKER})", "", *lines)


def _confidence_digits(annotation: Annotation, format_name: str) -> str:
    """PSIPRED's: ten times the gap between the two highest probabilities."""
    _, second, best = np.sort(require(annotation, format_name, "probabilities").astype(float)).T
    return (np.minimum(9, 10 * (best - second)).astype(np.uint8) + ord("0")).tobytes().decode()


def format_a3m(annotation: Annotation) -> bytes:
    """A whole file for HH-suite: the states and their confidence, above the sequence or family."""
    states = (
        f">ss_pred Secondary structure predicted by {MAKER}",
        require(annotation, "a3m", "states"),
    )
    digits = ">ss_conf Confidence, from 0 to 9", _confidence_digits(annotation, "a3m")
    rows = [(full_name(annotation) or "protein", require(annotation, "a3m", "sequence"))]
    rows += annotation.alignment.relatives_as_a3m() if annotation.alignment else ()
    return as_file(*states, *digits, *(f">{name}\n{row}" for name, row in rows))


def format_horiz(annotation: Annotation) -> bytes:
    """A whole file in PSIPRED's horizontal layout."""
    numbers = annotation.numbering
    tracks = {
        "Conf": _confidence_digits(annotation, "horiz"),
        "Pred": str(annotation),
        "  AA": require(annotation, "horiz", "sequence"),
    }
    lines = [f"# PSIPRED HFORMAT ({MAKER})"]
    for start in range(0, len(annotation), _HORIZ_WIDTH):
        stop = min(start + _HORIZ_WIDTH, len(annotation))
        ruler = " " * 6
        for width, number in enumerate(numbers[start:stop], start=len(ruler) + 1):
            if number.endswith("0") and len(ruler.rstrip()) + len(number) < width:
                ruler = ruler.rstrip().ljust(width - len(number)) + number
        lines += ["", *(f"{title}: {track[start:stop]}" for title, track in tracks.items())]
        lines += [ruler, ""]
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
        f"AUTHOR {MAKER}",
        f"METHOD Residue pairs in beta sheets, from {MAKER}",
        "MODEL  1",
    )
    return as_file(*header, *lines, *rows, "END")


def format_jalview(annotations: Iterable[Annotation]) -> Iterator[bytes]:
    """A Jalview annotation file, with a row for each sequence."""
    return with_heading("JALVIEW_ANNOTATION", map(_jalview_row, annotations))


def _jalview_row(annotation: Annotation) -> bytes:
    states, name = require(annotation, "jalview", "states"), identifier(annotation)
    description = "Predicted secondary structure"
    if (columns := annotation.alignment_columns) is not None:
        # A row that refers to no sequence has a cell for each column.
        placed = {
            column: one for column, one in zip(columns, states, strict=True) if column is not None
        }
        width = (
            annotation.alignment.n_columns if annotation.alignment else max(placed, default=0) + 1
        )
        states = "".join(placed.get(column, "C") for column in range(width))
        name, description = "ALIGNMENT", f"{description} of {safe_stem(name)}"
    elif found := split_range(name):
        # Jalview knows ``name/start-end`` as `name`, and numbers its residues from `start`.
        name = f"{found[0]}\t{found[1].start}"
    cells = "|".join(states.ljust(2, "C")).replace("C", "")  # Without a bar, it is a description.
    return as_file(f"SEQUENCE_REF\t{name}", f"NO_GRAPH\t{MAKER}\t{description}\t{cells}")
