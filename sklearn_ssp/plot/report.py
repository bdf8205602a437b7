"""Many proteins on one web page that needs nothing else."""

from collections.abc import Iterable, Sized
from html import escape
from importlib.resources import files
from string import Template
from typing import Any

import orjson

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.errors import InputError
from sklearn_ssp.plot.canvas import to_svg
from sklearn_ssp.plot.pair_map import draw_pair_map, pair_marks
from sklearn_ssp.plot.shapes import COLOURS
from sklearn_ssp.plot.sheets import draw_sheets
from sklearn_ssp.plot.track import draw_track

MOST_PROTEINS, MOST_RESIDUES = 1_000, 500_000


def within_limits(proteins: Iterable[Any]) -> list:
    """Annotations or `FastaRecord`s as a list. It stops reading as soon as there are too many."""
    kept, n_residues = [], 0
    for protein in proteins:
        kept.append(protein)
        residues: Sized = protein if isinstance(protein, Annotation) else protein.sequence
        n_residues += len(residues)
        if len(kept) > MOST_PROTEINS or n_residues > MOST_RESIDUES:
            raise InputError(
                f"a report holds up to {MOST_PROTEINS:,} proteins and {MOST_RESIDUES:,} residues: "
                "split the input, or write a table of all with 'ssp predict -o all.csv'"
            )
    return kept


def render_report(annotations: Iterable[Annotation], title: str = "Secondary structure") -> bytes:
    """The HTML of a searchable list of proteins, with each one's track, pair map and sheets."""
    proteins = [_describe(one, k + 1) for k, one in enumerate(within_limits(annotations))]
    # Without a '<', no name can close the element that holds the data.
    data = orjson.dumps(proteins).decode().replace("<", "\\u003c")
    page, script = (
        files(__package__).joinpath(name).read_text("utf-8")
        for name in ("report.html", "report.js")
    )
    return (
        Template(page).substitute(COLOURS, title=escape(title), data=data, script=script).encode()
    )


def _describe(annotation: Annotation, number: int) -> dict[str, Any]:
    pictures = {"track": to_svg(draw_track(annotation))}
    if annotation.pairs:
        pair_map = draw_pair_map(len(annotation), annotation, annotation)
        pair_map.shapes.extend(pair_marks(annotation, below=True))
        pictures |= {"map": to_svg(pair_map), "sheets": to_svg(draw_sheets(annotation))}
    chances = annotation.probabilities
    return {
        "name": annotation.name or f"sequence_{number}",
        "sequence": annotation.sequence or "X" * len(annotation),
        "states": annotation.states,
        "percentages": None if chances is None else (100 * chances).round().astype(int).tolist(),
        "pairs": annotation.pairs and [pair[:3] for pair in annotation.pairs],
        "pictures": pictures,
    }
