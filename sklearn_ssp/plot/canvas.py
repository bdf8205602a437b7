"""Putting a `Drawing` on matplotlib's axes."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.plot.shapes import Drawing, KeyEntry, Label, Shape, Text, box

_KEY_ROW_INCHES, _LABELS_INCHES, _TITLE_INCHES = 0.18, 1.0, 0.5
_TITLE_LETTERS_AN_INCH, _POINTS_AN_INCH, _LETTER_WIDTH = 10.5, 72, 0.64
_UNIT_BOX = box(-1, 1, -1, 1)


def new_axes(inches: tuple[float, float], layout: str = "constrained") -> Any:
    from matplotlib import pyplot  # Importing it chooses a backend, which a report does not need.

    return pyplot.subplots(figsize=inches, layout=layout)[1]


def paint(drawing: Drawing, ax: Any, annotation: Annotation | None) -> Any:
    """The annotation gives the title, the letters and the numbers on the axes."""
    width, height = drawing.inches
    key = drawing.key()
    whole_width = max(width + 0.6 + _LABELS_INCHES * bool(drawing.labels), 5)
    longest = max((len(entry.text) for entry in key), default=0)
    n_columns = max(1, int(whole_width / (0.7 + 0.06 * longest)))
    key_height = _KEY_ROW_INCHES * -(-len(key) // n_columns)
    if ax is None and drawing.residue_axes:
        ax = new_axes((whole_width, height + 1.15 + key_height))
    elif ax is None:
        # Around axes of a fixed shape, matplotlib's own layout cuts off the title and the key.
        below = key_height + 0.25
        whole_height = below + height + _TITLE_INCHES
        ax = new_axes((whole_width, whole_height), layout="none")
        ax.set_position((0.03, below / whole_height, 0.94, height / whole_height))
    _add_shapes(ax, drawing.shapes)
    for x, y, text, colour, size, _ in _fitting_texts(drawing, annotation):
        centred = {"ha": "center", "va": "center_baseline"}
        ax.text(x, y, text, color=colour, size=size, clip_on=True, parse_math=False, **centred)
    ax.set(xlim=drawing.x_limits, ylim=drawing.y_limits)
    for name, axis, inches in (("x", ax.xaxis, width), ("y", ax.yaxis, height)):
        axis.set(visible=name in drawing.residue_axes)
        axis.set_label_text("residue")
        if name in drawing.residue_axes:
            _add_ruler(axis, inches, annotation.numbering if annotation else [])
    if drawing.residue_axes == "x":
        ax.spines[["left", "right", "top"]].set_visible(False)
    else:
        ax.set(aspect="equal", frame_on=bool(drawing.residue_axes))
    if drawing.labels:
        _write_labels(ax, drawing.labels)
    if key:
        _add_key(ax, key, n_columns, under_ruler=bool(drawing.residue_axes))
    set_title(ax, annotation.name if annotation else None)
    return ax


def _add_shapes(ax: Any, shapes: Sequence[Shape]) -> None:
    from matplotlib.collections import LineCollection, PolyCollection
    from matplotlib.colors import to_rgba

    lines = [shape for shape in shapes if shape.width]
    strokes = [to_rgba(one.ink, one.opacity) for one in lines]
    styles: Any = ["--" if one.dashed else "-" for one in lines] or "-"
    widths, paths = [one.width for one in lines] or 1, [one.points for one in lines]
    ax.add_collection(LineCollection(paths, colors=strokes, lw=widths, ls=styles, zorder=1))
    outlines, fills = [], []
    for one in (shape for shape in shapes if not shape.width):
        own = [*np.array(one.points)[:, None] + _UNIT_BOX * one.dot] if one.dot else [one.points]
        outlines += own
        fills += [to_rgba(one.ink, one.opacity)] * len(own)
    ax.add_collection(PolyCollection(outlines, fc=fills, lw=0, zorder=2))


def _fitting_texts(drawing: Drawing, annotation: Annotation | None) -> Iterator[Text]:
    points = _POINTS_AN_INCH * drawing.inches[0] / np.ptp(drawing.x_limits)  # For a unit of x.
    if drawing.letters_at is not None and annotation and points >= 7:
        for position, letter in enumerate(annotation.sequence or "", start=1):
            yield Text(position, drawing.letters_at, letter, size=7)
    for one in drawing.texts:
        if (
            one.room is None
            or (len(one.text) + 1.5) * _LETTER_WIDTH * one.size <= one.room * points
        ):
            yield one


def _add_ruler(axis: Any, inches: float, numbers: list[str]) -> None:
    """Positions count from 1. The ticks stand at round numbers of the chain's own."""
    locator = MaxNLocator(int(1.3 * inches) + 1, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
    axis.set_major_locator(locator)
    if numbers != list(map(str, range(1, len(numbers) + 1))):
        step = max(1, int(np.diff(locator.tick_values(0, len(numbers)))[0]))
        ticks = {
            k: one for k, one in enumerate(numbers, 1) if one.isdecimal() and not int(one) % step
        }
        axis.set_ticks(list(ticks), list(ticks.values()))


def _write_labels(ax: Any, labels: Sequence[Label]) -> None:
    for y, text, side in labels:
        is_left = side == "left"
        ax.annotate(
            text,
            (0 if is_left else 1, y),
            (-6 if is_left else 4, 0),
            xycoords=ax.get_yaxis_transform(),
            textcoords="offset points",
            ha="right" if is_left else "left",
            va="center_baseline",
            size=9 if is_left else 7,
            parse_math=False,
        )


def _add_key(ax: Any, entries: list[KeyEntry], n_columns: int, under_ruler: bool) -> None:
    from matplotlib.legend_handler import HandlerTuple
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    handles = [
        Line2D([], [], color=inks[0], lw=width, ls="--" if dashed else "-")
        if width
        else tuple(Patch(color=ink) for ink in inks)
        for _, inks, width, dashed in entries
    ]
    legend = ax.legend(
        handles,
        [" "] * len(handles),
        handler_map={tuple: HandlerTuple(ndivide=None, pad=0)},
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=4.2 if under_ruler else 0.2,  # The same, however high the axes are.
        ncols=n_columns,
        frameon=False,
        fontsize=8,
    )
    # Given at once, a name with dollar signs is a formula, and one that starts with _ is dropped.
    for text, entry in zip(legend.get_texts(), entries, strict=True):
        text.set(text=entry.text, parse_math=False)


def set_title(ax: Any, title: str | None) -> None:
    """In two lines at most. A name is text, whatever dollar signs it holds."""
    if title:
        inches = ax.get_position(original=True).width * ax.figure.bbox.width / ax.figure.dpi
        width = max(12, int(_TITLE_LETTERS_AN_INCH * inches))
        lines = textwrap.fill(title, width, max_lines=2, placeholder="...")
        ax.set_title(lines, fontsize=10, parse_math=False)
