"""Many proteins on one web page that needs nothing else."""

import zlib
from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import replace
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
import orjson

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.colours import COLOURS
from sklearn_ssp.errors import InputError
from sklearn_ssp.io.protein_tables import format_pairs, format_segments
from sklearn_ssp.io.residue_table import format_csv
from sklearn_ssp.models.trust import PAIR_PRECISION_AND_RECALL
from sklearn_ssp.plot.pair_map import draw_pair_map
from sklearn_ssp.plot.shapes import Drawing, Shape
from sklearn_ssp.plot.sheets import draw_sheets
from sklearn_ssp.plot.track import draw_track
from sklearn_ssp.plot.track_rows import all_kinds
from sklearn_ssp.segments import find_segments, summarise

MOST_PROTEINS, MOST_RESIDUES = 1_000, 500_000
_MOST_NOTES = 1_000
_SCRIPTS = ("common", "drawing", "saving", "tables", "protein", "list")


def within_limits(proteins: Iterable[Any]) -> list:
    """Annotations or records as a list. It stops reading as soon as there are too many."""
    kept, n_residues = [], 0
    for protein in proteins:
        kept.append(protein)
        residues = protein if isinstance(protein, Annotation) else protein[1]
        n_residues += len(getattr(residues, "sequence", None) or residues)
        if len(kept) > MOST_PROTEINS or n_residues > MOST_RESIDUES:
            raise InputError(
                f"a report holds up to {MOST_PROTEINS:,} proteins and {MOST_RESIDUES:,} residues: "
                "split the input, or write a table of all with 'ssp predict --format summary'"
            )
    return kept


def render_report(
    annotations: Iterable[Annotation], title: str = "Secondary structure", notes: Sequence[str] = ()
) -> bytes:
    """The HTML of a searchable list of proteins, with each one's pictures and tables.

    `notes` say what was left out of the input.
    """
    proteins = [
        replace(one, name=one.name or f"sequence_{number}", sequence=one.sequence or "X" * len(one))
        for number, one in enumerate(within_limits(annotations), start=1)
    ]
    more = [f"And {len(notes) - _MOST_NOTES:,} more."] * (len(notes) > _MOST_NOTES)
    index = {
        "proteins": list(map(_list_entry, proteins)),
        "notes": [_printable(note) for note in (*notes[:_MOST_NOTES], *more)],
    }
    folder = files(__package__) / "page"
    page, style, *scripts = (
        (folder / name).read_text("utf-8")
        for name in ("page.html", "page.css", *(f"{name}.js" for name in _SCRIPTS))
    )
    html = Template(page).substitute(
        title=escape(_printable(title)),
        style=Template(style).substitute(COLOURS),
        # Without a '<', no name can close the element that holds the data.
        index=orjson.dumps(index).decode().replace("<", "\\u003c"),
        details="\n".join(f'<script type="text/plain">{_packed(one)}</script>' for one in proteins),
        script="\n".join(scripts),
    )
    return html.encode()


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _list_entry(protein: Annotation) -> dict[str, Any]:
    return {
        "name": protein.name,
        "sequence": protein.sequence,
        "checksum": f"{zlib.crc32(str(protein.sequence).encode()):08x}",
        "summary": summarise(protein),
    }


def _packed(protein: Annotation) -> str:
    """The browser unpacks only the protein that it shows, so that a full page opens at once."""
    drawings = {"track": draw_track(protein, all_kinds(protein.tracks))}
    if protein.pairs:
        drawings["map"] = draw_pair_map(len(protein), protein, protein, protein)
    if protein.states is not None:
        drawings["sheets"] = draw_sheets(protein)
    segments = find_segments(protein)
    details = {
        "states": protein.states,
        "numbers": protein.numbering,
        "chain": protein.chain,
        "trust": _describe_trust(protein),
        "segments": [
            (kind, name, list(map(tuple, spans)), score) for kind, name, spans, score in segments
        ],
        "pairs": list(map(tuple, protein.pairs or ())),
        "residuesCsv": b"".join(format_csv([protein])).decode(),
        "pairsCsv": format_pairs(protein).decode(),
        "segmentsCsv": format_segments(protein, segments).decode(),
        "drawings": {name: _plain(drawing) for name, drawing in drawings.items()},
    }
    text = orjson.dumps(details, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS)
    return b64encode(zlib.compress(text, 2)).decode()


def _describe_trust(protein: Annotation) -> str:
    if protein.pairs is None:
        return "Pairs were not predicted."
    sentences = []
    if figures := PAIR_PRECISION_AND_RECALL.get(protein.model or ""):
        sentences.append(
            f"On test proteins, with its usual settings, {figures[0]}% of the pairs from the "
            f"model {protein.model} are right, and it finds {figures[1]}% of the true ones."
        )
        if protein.alignment_columns is not None:
            sentences.append("That is for single sequences. This result came from an alignment.")
        elif figures[1] < 40:
            sentences.append("So most pairs are missing here.")
    if chances := [pair.probability for pair in protein.pairs if pair.probability is not None]:
        sentences += ["How well this model's pairs hold is not known."] * (not figures)
        sentences.append(
            f"Going by their probabilities, the pairs here have a "
            f"{sum(chances) / len(chances):.0%} chance of being right, on average."
        )
    return " ".join(sentences)


def _plain(drawing: Drawing) -> dict[str, Any]:
    return {
        "shapes": [_plain_shape(one) for one in sorted(drawing.shapes, key=lambda s: not s.width)],
        "texts": [(round(x, 2), round(y, 2), *rest) for x, y, *rest in drawing.texts],
        "labels": list(map(tuple, drawing.labels)),
        "key": list(map(tuple, drawing.key())),
        "xLimits": drawing.x_limits,
        "yLimits": drawing.y_limits,
        "inches": drawing.inches,
        "axes": drawing.residue_axes,
        "lettersAt": drawing.letters_at,
        "places": list(drawing.places),
        "placePoints": np.round([*drawing.places.values()], 1),
    }


def _plain_shape(shape: Shape) -> tuple:
    points = np.round(np.array(shape.points, dtype=float, order="C"), 2)
    style = shape.ink, shape.width, shape.opacity, shape.dashed, shape.dot
    return points, *style, shape.details, shape.residues
