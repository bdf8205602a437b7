"""Putting a `Drawing` on matplotlib's axes, or into SVG."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from sklearn_ssp.plot.shapes import COLOURS, Drawing, Label, Shape, shortened

_PIXELS_AN_INCH, _PIXELS_A_POINT = 96, 96 / 72
_RULER_PIXELS, _EDGE_PIXELS = 34, 12
_SELF_EVIDENT = ("coil", "faint", "")
_KEY_COLUMNS, _KEY_ROW_INCHES, _LABELS_INCHES = 5, 0.17, 1.0


def new_axes(inches: tuple[float, float]) -> Any:
    from matplotlib import pyplot  # Importing it chooses a backend, which a report does not need.

    return pyplot.subplots(figsize=inches, layout="constrained")[1]


def _ruler(inches: float) -> MaxNLocator:
    return MaxNLocator(int(1.3 * inches) + 1, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)


def paint(drawing: Drawing, ax: Any, title: str | None) -> Any:
    from matplotlib.collections import LineCollection, PolyCollection
    from matplotlib.colors import to_rgba

    width, height = drawing.inches
    key = _key_entries(drawing)
    n_columns = _KEY_COLUMNS
    if drawing.labels and key:  # Tracks bring any number of entries, of any length.
        n_columns = max(1, int((width + 2) / (0.6 + 0.06 * max(len(one.kind) for one in key))))
    if ax is None:
        beside = 0.6 + _LABELS_INCHES * bool(drawing.labels)
        further_rows = max(len(key) - 1, 0) // n_columns
        around = (1.3 if drawing.residue_axes else 0.8) + _KEY_ROW_INCHES * further_rows
        ax = new_axes((max(width + beside, 4), height + around))
    lines = [shape for shape in drawing.shapes if shape.width]
    polygons = [shape for shape in drawing.shapes if not shape.width]
    strokes, fills = (
        [to_rgba(one.ink, one.opacity) for one in group] for group in (lines, polygons)
    )
    styles: Any = ["--" if one.dashed else "-" for one in lines] or "-"
    widths = [one.width for one in lines] or 1
    paths = [one.points for one in lines]
    ax.add_collection(LineCollection(paths, colors=strokes, lw=widths, ls=styles, zorder=1))
    ax.add_collection(PolyCollection([one.points for one in polygons], fc=fills, lw=0, zorder=2))
    for x, y, text, colour, size in drawing.texts:
        centred = {"ha": "center", "va": "center_baseline"}
        ax.text(x, y, text, color=colour, size=size, clip_on=True, parse_math=False, **centred)
    ax.set(xlim=drawing.x_limits, ylim=drawing.y_limits)
    for name, axis, inches in (("x", ax.xaxis, width), ("y", ax.yaxis, height)):
        axis.set(visible=name in drawing.residue_axes, major_locator=_ruler(inches))
        axis.set_label_text("residue")
    if drawing.residue_axes == "x":
        ax.spines[["left", "right", "top"]].set_visible(False)
    else:
        ax.set(aspect="equal", frame_on=bool(drawing.residue_axes))
    if drawing.labels:
        _write_labels(ax, drawing.labels)
    if key:
        _add_key(ax, key, n_columns, under_ruler=bool(drawing.residue_axes))
    set_title(ax, title)
    return ax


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


def _key_entries(drawing: Drawing) -> list[Shape]:
    """A shape of each kind that needs explaining: the fixed kinds, and then the tracks' own."""
    found = {shape.kind: shape for shape in drawing.shapes if shape.kind not in _SELF_EVIDENT}
    fixed = [found.pop(kind) for kind in COLOURS if kind in found]
    return fixed + sorted(found.values(), key=lambda shape: (shape.width, shape.kind))


def _add_key(ax: Any, entries: list[Shape], n_columns: int, under_ruler: bool) -> None:
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    handles = [
        Line2D([], [], color=one.ink, lw=one.width)
        if one.colour and one.width
        else Patch(color=one.ink)
        for one in entries
    ]
    legend = ax.legend(
        handles,
        [" "] * len(handles),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=4.2 if under_ruler else 0.2,  # The same, however high the axes are.
        ncols=n_columns,
        frameon=False,
        fontsize=8,
    )
    # Given at once, a name with dollar signs is a formula, and one that starts with _ is dropped.
    for text, entry in zip(legend.get_texts(), entries, strict=True):
        text.set(text=entry.kind, parse_math=False)


def set_title(ax: Any, title: str | None) -> None:
    """A name is text, whatever dollar signs it holds."""
    if title:
        ax.set_title(shortened(title, 50), fontsize=10, parse_math=False)


def to_svg(drawing: Drawing) -> str:
    """Each shape's details stand in ``data-tip``. The plotting area has the class ``area``."""
    size = np.array(drawing.inches) * _PIXELS_AN_INCH
    origin = np.array([drawing.x_limits[0], drawing.y_limits[1]])
    scale = size / (np.array([drawing.x_limits[1], drawing.y_limits[0]]) - origin)
    parts = [f'<rect class="area" width="{size[0]:.0f}" height="{size[1]:.0f}"/>']
    for shape in sorted(drawing.shapes, key=lambda shape: not shape.width):
        points = " ".join(map(str, ((shape.points - origin) * scale).round(1).ravel().tolist()))
        colour = shape.ink
        stroke = f'fill="none" stroke="{colour}" stroke-width="{shape.width * _PIXELS_A_POINT:.1f}"'
        attributes = [
            stroke if shape.width else f'fill="{colour}"',
            f' opacity="{shape.opacity:.2f}"' * (shape.opacity < 1),
            ' stroke-dasharray="5 3"' * shape.dashed,
            f' data-tip="{escape(shape.details)}"' * bool(shape.details),
        ]
        parts.append(f'<path d="M{points}" {"".join(attributes)}/>')

    def write(x: float, y: float, text: str, colour: str = "black", points: float = 8) -> None:
        style = f'fill="{colour}" font-size="{points * _PIXELS_A_POINT:.0f}"'
        parts.append(f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(text)}</text>')

    for label in drawing.texts:
        x, y = (np.array([label.x, label.y]) - origin) * scale
        write(x, y, label.text, label.colour, label.size)
    low, high = drawing.x_limits
    ticks = [one for one in _ruler(drawing.inches[0]).tick_values(low, high) if low <= one <= high]
    for tick in ticks if drawing.residue_axes else ():
        place = (tick - origin[0]) * scale[0]
        write(place, size[1] + 11, f"{tick:.0f}")
        if "y" in drawing.residue_axes:
            write(-_RULER_PIXELS / 2, place, f"{tick:.0f}")
    left = _RULER_PIXELS if "y" in drawing.residue_axes else _EDGE_PIXELS
    width, height = size[0] + left + _EDGE_PIXELS, size[1] + _RULER_PIXELS
    view = f'viewBox="{-left} -4 {width:.0f} {height:.0f}" width="{width:.0f}"'
    return f'<svg {view} role="img">{"".join(parts)}</svg>'
