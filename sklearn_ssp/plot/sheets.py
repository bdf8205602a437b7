"""The topology diagram: each sheet laid flat, its strands side by side and in register."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.plot import shapes
from sklearn_ssp.plot.shapes import Drawing, Shape, Text
from sklearn_ssp.topology import Ladder, Strand, find_sheets

# Lengths are in residues along a strand.
_COLUMN, _HALF_WIDTH, _MARGIN, _WIDEST_ROW = 3.6, 1.15, 3.2, 90
_INCHES = 0.125
_CLEARANCE = 1.0


class Place(NamedTuple):
    """Residue i of a strand lies at the height ``offset + sense * i``."""

    strand: Strand
    column: int
    sense: int
    offset: float

    def at(self, residue: float) -> np.ndarray:
        return np.array([_COLUMN * self.column, self.offset + self.sense * residue])

    def ends(self) -> tuple[np.ndarray, np.ndarray]:
        return self.at(self.strand.start - 0.5), self.at(self.strand.stop - 0.5)

    def collides(self, other: Place) -> bool:
        (low, high), (floor, ceiling) = (sorted(y for _, y in one.ends()) for one in (self, other))
        return self.column == other.column and max(low - ceiling, floor - high) < _CLEARANCE


def place_strands(strands: Sequence[Strand], ladders: Sequence[Ladder]) -> dict[int, Place]:
    """Grow one sheet along its longest ladders. Those left over close rings, as in a barrel."""
    ladders = sorted(ladders, key=lambda ladder: -len(ladder.pairs))
    first = ladders[0].strands[0]
    places = {first: Place(strands[first], 0, 1, 0)}
    while edge := [one for one in ladders if sum(k in places for k in one.strands) == 1]:
        ladder = edge[0]
        (old, new), (facing, own, *_) = ladder.strands, ladder.pairs[0]
        if new in places:
            old, new, facing, own = new, old, own, facing
        sense = places[old].sense * (1 if ladder.direction == "parallel" else -1)
        offset = places[old].at(facing)[1] - sense * own
        columns = (places[old].column + side * step for step in count(1) for side in (1, -1))
        options = (Place(strands[new], column, sense, offset) for column in columns)
        places[new] = next(one for one in options if not any(map(one.collides, places.values())))
    return places


def draw_sheets(annotation: Annotation) -> Drawing:
    strands, ladders = annotation.strands, annotation.ladders
    drawn: list[Shape] = []
    texts: list[Text] = []
    left = top = right = bottom = 0.0
    for sheet in find_sheets(ladders):
        own = [ladder for ladder in ladders if ladder.strands[0] in sheet]
        places = place_strands(strands, own)
        corners = np.array([end for place in places.values() for end in place.ends()])
        low, high = corners.min(axis=0) - _MARGIN, corners.max(axis=0) + _MARGIN
        if left and left + high[0] - low[0] > _WIDEST_ROW:
            left, top = 0.0, bottom
        shift = np.array([left - low[0], top - high[1]])
        parts = [*_loops(places), *_rungs(places, own), *_arrows(places)]
        drawn += [shape._replace(points=shape.points + shift) for shape in parts]
        for index, place in places.items():
            tail, tip = place.ends() + shift
            x, y = (tail + tip) / 2
            if abs(tip[1] - tail[1]) > 1:
                texts.append(Text(x, y - 0.15 * place.sense, str(index + 1), "white", 7))
            else:
                texts.append(Text(x, y - 1.2 * place.sense, str(index + 1), size=7))
        left += high[0] - low[0]
        right, bottom = max(right, left), min(bottom, top - high[1] + low[1])
    if not drawn:
        note = "pairs are not known" if annotation.pairs is None else "no paired strands"
        return Drawing([], [Text(0, 0, note, size=10)], (-10, 10), (-2, 2), (2.5, 0.5), "")
    return Drawing(drawn, texts, (0, right), (bottom, 0), (_INCHES * right, -_INCHES * bottom), "")


def _arrows(places: dict[int, Place]) -> Iterator[Shape]:
    for index, place in places.items():
        (x, tail), (_, tip) = place.ends()
        outline = shapes.arrow(tail, tip, _HALF_WIDTH, 1.2)[:, ::-1] + np.array([x, 0])
        yield Shape(outline, "strand", details=shapes.describe_strand(index, place.strand))


def _loops(places: dict[int, Place]) -> Iterator[Shape]:
    """The chain's path from each strand to the next, where both lie in this sheet."""
    for index, place in places.items():
        if following := places.get(index + 1):
            start, stop = place.ends()[1], following.ends()[0]
            out, back = (np.array([0, _MARGIN * one.sense]) for one in (place, following))
            yield Shape(shapes.curve(start, start + out, stop - back, stop), "faint", 1.0)


def _rungs(places: dict[int, Place], ladders: Sequence[Ladder]) -> Iterator[Shape]:
    for ladder in ladders:
        first, second = (places[index] for index in ladder.strands)
        kind, details = shapes.direction_name(ladder.direction), shapes.describe_ladder(ladder)
        if abs(first.column - second.column) == 1:
            for i, j, _, probability in ladder.pairs:
                rung = np.array([first.at(i), second.at(j)])
                yield Shape(rung, kind, 2.0, shapes.opacity_of(probability), details=details)
        else:
            i, j, *_ = ladder.pairs[len(ladder.pairs) // 2]
            start, stop, bow = first.at(i), second.at(j), np.array([1.0, -_MARGIN])
            opacity = shapes.opacity_of(shapes.ladder_probability(ladder))
            path = shapes.curve(start, start + bow, stop + bow, stop)
            yield Shape(path, kind, 1.4, opacity, dashed=True, details=details)
