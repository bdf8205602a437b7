"""A picture as plain shapes, which both matplotlib and the report draw."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from sklearn_ssp.topology import Ladder, Strand

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = {
    "helix": "#D55E00",
    "strand": "#0072B2",
    "coil": "#767676",
    "antiparallel": "#56B4E9",
    "parallel": "#E69F00",
    "unknown direction": "#000000",
    "faint": "#C8C8C8",
    "unknown value": "#E8E8E8",
}
STATE_NAMES = {"H": "helix", "E": "strand", "C": "coil"}
_CURVE_STEPS = np.linspace(0, 1, 23)[:, None]


class Shape(NamedTuple):
    """A filled polygon, or with a `width` (in points) a line."""

    points: Any
    kind: str  # Its entry in the picture's key, if it has one.
    width: float = 0.0
    opacity: float = 1.0
    dashed: bool = False
    details: str = ""
    colour: str = ""  # For a kind that is not in COLOURS.

    @property
    def ink(self) -> str:
        return self.colour or COLOURS[self.kind]


class Text(NamedTuple):
    x: float
    y: float
    text: str
    colour: str = "black"
    size: float = 8.0


class Label(NamedTuple):
    """Text beside the plotting area: a row's name on the left, or its scale on the right."""

    y: float
    text: str
    side: str


class Drawing(NamedTuple):
    shapes: list[Shape]
    texts: list[Text]
    x_limits: tuple[float, float]
    y_limits: tuple[float, float]  # From the bottom to the top.
    inches: tuple[float, float]
    residue_axes: str  # Which of "x" and "y" count residues.
    labels: Sequence[Label] = ()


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
    neck = tip - np.sign(tip - tail) * min(head, 0.6 * abs(tip - tail))
    side = [(tail, 0.6 * half_width), (neck, 0.6 * half_width), (neck, half_width)]
    return np.array([*side, (tip, 0), *((x, -y) for x, y in reversed(side))])


def curve(*controls: Any) -> np.ndarray:
    """Points on the cubic Bezier curve of four points."""
    t, (a, b, c, d) = _CURVE_STEPS, np.array(controls, dtype=float)
    return (1 - t) ** 3 * a + 3 * t * (1 - t) * ((1 - t) * b + t * c) + t**3 * d


def direction_name(direction: str | None) -> str:
    return direction or "unknown direction"


def opacity_of(probability: float | None) -> float:
    return 1.0 if probability is None else 0.3 + 0.7 * probability


def ladder_probability(ladder: Ladder) -> float | None:
    known = [pair.probability for pair in ladder.pairs if pair.probability is not None]
    return sum(known) / len(known) if known else None


def helices(states: str) -> Iterator[tuple[float, float, str]]:
    """Where each helix begins and ends on an axis of residues, and its details."""
    for run in re.finditer("H+", states):
        start, stop = run.span()
        yield start + 0.5, stop + 0.5, f"helix: residues {start + 1} to {stop}"


def describe_strand(index: int, strand: Strand) -> str:
    return f"strand {index + 1}: residues {strand.start + 1} to {strand.stop}"


def describe_ladder(ladder: Ladder) -> str:
    first, last, probability = ladder.pairs[0], ladder.pairs[-1], ladder_probability(ladder)
    return (
        f"strands {ladder.strands[0] + 1} and {ladder.strands[1] + 1}, "
        f"{direction_name(ladder.direction)}: residues {first.i + 1} to {last.i + 1} face "
        f"{first.j + 1} to {last.j + 1}"
        + ("" if probability is None else f", mean probability {probability:.2f}")
    )
