"""A row for each track, drawn by its kind, under the states."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex, to_rgb
from matplotlib.ticker import MaxNLocator
from scipy.ndimage import uniform_filter1d

from sklearn_ssp.plot import shapes
from sklearn_ssp.plot.shapes import Label, Shape, Text
from sklearn_ssp.tracks import KINDS, MEMBRANE_SEGMENTS, NO_CLASS, UNKNOWN_CLASS, Track, kind_of

_GAP, _BAND_HEIGHT, _PLOT_HEIGHT = 0.4, 0.5, 1.25
_MARK_INCHES, _MARK_HEIGHT = 0.018, 0.06
_MOST_BARS_AN_INCH, _MEAN_INCHES = 35, 0.12
_LONGEST_NAME = 28
# The three of Okabe and Ito's colours that states and pairs leave free.
_NAMED_CLASSES = {
    "membrane": {
        letter: (MEMBRANE_SEGMENTS[letter], colour)
        for letter, colour in {"S": "#F0E442", "H": "#009E73", "B": "#CC79A7"}.items()
    }
}
# From Paul Tol's muted colours, which colour-blind readers can also tell apart.
_PALETTE = ("#DDCC77", "#332288", "#44AA99", "#882255", "#999933", "#CC6677", "#117733", "#AA4499")
_INKS = {"probability": "#8C6BB1", "number": "#5F9EA0", "angle": "#333333"}


class Row(NamedTuple):
    """Where one track is drawn."""

    name: str
    bottom: float
    top: float
    inch: float  # In residues.

    @property
    def middle(self) -> float:
        return (self.bottom + self.top) / 2


def all_kinds(tracks: Mapping[str, Track]) -> dict[str, str]:
    """The kind of each track, from the top row to the bottom one."""
    own = {name: kind_of(name, [track]) for name, track in tracks.items()}
    return {
        name: own[name] for name in sorted(own, key=lambda name: (KINDS.index(own[name]), name))
    }


def lay_out(kinds: Mapping[str, str], top: float, inch: float) -> Iterator[Row]:
    for name, kind in kinds.items():
        bottom = top - _GAP - (_BAND_HEIGHT if kind == "classes" else _PLOT_HEIGHT)
        yield Row(name, bottom, top - _GAP, inch)
        top = bottom


def draw_row(row: Row, track: Track, kind: str) -> Iterator[Shape | Text | Label]:
    yield Label(row.middle, shapes.shortened(row.name, _LONGEST_NAME), "left")
    if isinstance(track, str):
        unknown = np.array(list(track)) == UNKNOWN_CLASS
        yield from _bands(row, track)
    else:
        unknown = np.isnan(track)
        yield from _plot(row, track.astype(float), kind)
    for start, stop in shapes.runs(unknown):
        yield Shape(shapes.box(start + 0.5, stop + 0.5, row.bottom, row.top), "unknown value")


def _bands(row: Row, track: str) -> Iterator[Shape | Text]:
    styles = _class_styles(row.name, set(track) - {NO_CLASS, UNKNOWN_CLASS})
    for run in re.finditer(r"(.)\1*", track):
        letter, left, right = run[1], run.start() + 0.5, run.end() + 0.5
        if letter == NO_CLASS:
            yield Shape([(left, row.middle), (right, row.middle)], "faint", 1.0)
        elif letter != UNKNOWN_CLASS:
            word, key, colour = styles[letter]
            yield Shape(shapes.box(left, right, row.bottom, row.top), key, colour=colour)
            ink = "white" if np.dot(to_rgb(colour), (0.3, 0.6, 0.1)) < 0.5 else "black"
            yield Text((left + right) / 2, row.middle, word, ink, 7, right - left)


def _class_styles(name: str, letters: set[str]) -> dict[str, tuple[str, str, str]]:
    """Each letter's word on a band, its entry in the key, and its colour."""
    named = _NAMED_CLASSES.get(name, {})
    styles = {letter: (word, word, colour) for letter, (word, colour) in named.items()}
    others = sorted(letters - named.keys())
    palette = list(_PALETTE)
    if len(others) > len(palette):
        palette = list(map(to_hex, colormaps["turbo"](np.linspace(0, 1, len(others)))))
    for letter in others:
        # The letter picks the colour, so that a class looks the same in different proteins.
        first = ord(letter) % len(palette)
        choices, taken = palette[first:] + palette[:first], {one[2] for one in styles.values()}
        colour = next((one for one in choices if one not in taken), choices[0])
        styles[letter] = (letter, f"{shapes.shortened(name, _LONGEST_NAME)}: {letter}", colour)
    return styles


def _plot(row: Row, values: np.ndarray, kind: str) -> Iterator[Shape | Label]:
    if kind == "angle":
        values = np.where(np.abs(values) > 180, (values + 180) % 360 - 180, values)
    low, high = _limits(values[~np.isnan(values)], kind)

    def place(value: np.ndarray | float) -> np.ndarray:
        return np.asarray(np.interp(value, (low, high), (row.bottom, row.top)))

    middle = 0.5 if kind == "probability" else 0
    has_room = min(middle - low, high - middle) > 0.15 * (high - low)
    for value in (low, middle, high) if has_room else (low, high):
        y = float(place(value))
        guide = [(0.5, y), (len(values) + 0.5, y)]
        yield Shape(guide, "faint", 0.6, dashed=value != low)
        yield Label(y, f"{value:g}{'°' * (kind == 'angle')}", "right")
    if kind == "angle":
        yield from _marks(row, place(values))
        return
    base = float(place(0))
    bars = shapes.bars(np.nan_to_num(place(values), nan=base), base)
    is_crowded = kind == "number" and row.inch > _MOST_BARS_AN_INCH
    yield Shape(bars, "", opacity=0.45 if is_crowded else 0.85, colour=_INKS[kind])
    if is_crowded:
        yield from _running_mean(row, place(values))


def _limits(known: np.ndarray, kind: str) -> tuple[float, float]:
    if kind == "angle":
        return -180, 180
    # Shares such as rsa keep their whole scale, so that proteins can be compared.
    if kind == "probability" or not known.any() or (known.min() >= 0 and 0.1 <= known.max() <= 1):
        return 0, 1
    low, high = known.min(), known.max()
    if low == high:
        return min(low, 0), max(high, 0)
    size = 10.0 ** np.floor(np.log10(high - low))  # The locator takes a tiny span for none.
    ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low / size, high / size)
    return ticks[0] * size, ticks[-1] * size


def _marks(row: Row, heights: np.ndarray) -> Iterator[Shape]:
    """Angles wrap round, so a line through them would show jumps that are not there."""
    half = max(0.8, _MARK_INCHES * row.inch) / 2
    if len(known := np.flatnonzero(~np.isnan(heights))):
        points = np.column_stack([known + 1, heights[known]])
        yield Shape(points, "", colour=_INKS["angle"], dot=(half, _MARK_HEIGHT / 2))


def _running_mean(row: Row, heights: np.ndarray) -> Iterator[Shape]:
    """Where single bars can no longer be told apart, this shows the trend."""
    window, known = int(_MEAN_INCHES * row.inch) | 1, ~np.isnan(heights)
    sums, counts = (
        uniform_filter1d(one, window, mode="constant")
        for one in (np.nan_to_num(heights), known.astype(float))
    )
    for start, stop in shapes.runs(known):
        points = np.c_[np.arange(start, stop) + 1, sums[start:stop] / counts[start:stop]]
        yield Shape(points, f"mean of {window} residues", 0.9, colour="#174A4C")
