"""A picture as plain shapes, which both matplotlib and the report draw."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from sklearn_ssp.colours import COLOURS

_CURVE_STEPS = np.linspace(0, 1, 23)[:, None]
_SELF_EVIDENT = ("coil", "faint", "")
_SCALE = (0, 0.25, 0.5, 0.75, 1)


@cache
def _shade(colour: str, percent: int) -> str:
    """From pale to dark. Unlike transparency, it stays the same where marks overlap."""
    full = np.array(list(bytes.fromhex(colour[1:])))
    stops = np.array([255 - 0.25 * (255 - full), full, 0.45 * full])
    return "#" + bytes(int(np.interp(percent, (0, 60, 100), one)) for one in stops.T).hex()


class Shape(NamedTuple):
    """A filled polygon, or with a `width` (in points) a line, or with `dot` a box at each point."""

    points: Any
    kind: str  # Its entry in the picture's key, if it has one.
    width: float = 0.0
    opacity: float = 1.0
    dashed: bool = False
    details: str = ""
    colour: str = ""  # For a kind that is not in COLOURS.
    probability: float | None = None
    dot: tuple[float, float] | None = None  # Half its width and height.
    residues: Sequence[int] = ()  # Those that pointing at it marks.

    def ink_at(self, probability: float | None) -> str:
        colour = self.colour or COLOURS[self.kind]
        return colour if probability is None else _shade(colour, round(100 * probability))

    @property
    def ink(self) -> str:
        return self.ink_at(self.probability)


class Text(NamedTuple):
    x: float
    y: float
    text: str
    colour: str = "black"
    size: float = 8.0
    room: float | None = None  # It shows only where it fits into this much of the x axis.


class Label(NamedTuple):
    """Text beside the plotting area: a row's name on the left, or its scale on the right."""

    y: float
    text: str
    side: str


class KeyEntry(NamedTuple):
    text: str
    inks: list[str]  # Several make a scale.
    width: float  # Of a line. Otherwise it is 0.
    dashed: bool


class Drawing(NamedTuple):
    shapes: list[Shape]
    texts: list[Text]
    x_limits: tuple[float, float]
    y_limits: tuple[float, float]  # From the bottom to the top.
    inches: tuple[float, float]
    residue_axes: str  # Which of "x" and "y" count residues.
    labels: Sequence[Label] = ()
    letters_at: float | None = None  # The height of the sequence, where there is room for it.
    places: Mapping[int, Any] = {}  # Where residues lie, if no axis counts them.

    def key(self) -> list[KeyEntry]:
        """An entry for each kind of shape that needs explaining: the fixed kinds come first."""
        found = {shape.kind: shape for shape in self.shapes if shape.kind not in _SELF_EVIDENT}
        fixed = [found.pop(kind) for kind in COLOURS if kind in found]
        others = sorted(found.values(), key=lambda shape: (shape.width, shape.kind))
        return [
            KeyEntry(one.kind, [one.ink_at(None)], one.width, one.dashed)
            if one.probability is None or one.dashed
            else KeyEntry(f"{one.kind}, probability 0 to 1", [*map(one.ink_at, _SCALE)], 0, False)
            for one in fixed + others
        ]


def sorted_parts(parts: Iterable[Any]) -> tuple[list[Shape], list[Text], list[Label]]:
    found: dict[type, list] = {Shape: [], Text: [], Label: []}
    for part in parts:
        found[type(part)].append(part)
    return found[Shape], found[Text], found[Label]


def box(left: float, right: float, bottom: float, top: float) -> np.ndarray:
    return np.array([(left, bottom), (right, bottom), (right, top), (left, top)])


def bars(heights: np.ndarray, base: float) -> np.ndarray:
    """The outline of a bar for each residue."""
    edges = np.arange(len(heights) + 1) + 0.5
    return np.column_stack([edges.repeat(2), np.pad(heights.repeat(2), 1, constant_values=base)])


def runs(mask: np.ndarray) -> np.ndarray:
    """A row of start and stop for each run of True."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."


def arrow(tail: float, tip: float, half_width: float, head: float) -> np.ndarray:
    """An arrow along the x axis, whose head is `head` long at most."""
    neck = tip - (1 if tip > tail else -1) * min(head, 0.6 * abs(tip - tail))
    side = [(tail, 0.6 * half_width), (neck, 0.6 * half_width), (neck, half_width)]
    return np.array([*side, (tip, 0), *((x, -y) for x, y in reversed(side))])


_BEZIER = np.hstack([(1 - _CURVE_STEPS) ** (3 - k) * _CURVE_STEPS**k for k in range(4)]) * (
    1,
    3,
    3,
    1,
)


def curve(*controls: Any) -> np.ndarray:
    """Points on the cubic Bezier curve of four points."""
    return _BEZIER @ np.array(controls, dtype=float)


def rounded_line(
    corners: Sequence[tuple[float, float]], radius: float
) -> list[tuple[float, float]]:
    points = [complex(*corner) for corner in corners]
    line = points[:1]
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        a, b = (
            (end - corner) * min(0.5, radius / (abs(end - corner) or 1)) for end in (before, after)
        )
        line += [corner + (1 - t) ** 2 * a + t**2 * b for t in _SCALE]
    return [(point.real, point.imag) for point in line + points[-1:]]


def direction_name(direction: str | None) -> str:
    return direction or "unknown direction"
