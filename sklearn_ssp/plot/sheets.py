"""The topology diagram: each sheet laid flat, and the chain's path through it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import batched, pairwise
from typing import Any, NamedTuple

import numpy as np

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.barrels import find_barrels, strand_pieces
from sklearn_ssp.colours import COLOURS
from sklearn_ssp.plot import shapes
from sklearn_ssp.plot.shapes import Drawing, Shape, Text
from sklearn_ssp.plot.sheet_layout import COLUMN, REPEATED, Place, place_strands
from sklearn_ssp.plot.wording import Wording
from sklearn_ssp.topology import Ladder, Strand, find_ladders, find_sheets

# Lengths are in residues along a strand.
_HALF_WIDTH, _BEND, _MARGIN, _WIDEST_ROW = 1.15, 2.6, 2.0, 90
_NUMBER_ROOM, _TURN, _ELEMENT_LENGTH, _ELEMENT_GAP = 1.4, 1.0, 3.0, 0.6
_MOST_IN_A_LOOP, _ELEMENTS_A_ROW, _ELEMENT_STEP = 3, 8, 9.0
_INCHES = 0.125
_PATH, _UNPAIRED, _OTHERS = (
    "path of the chain",
    "strand with no partner",
    "more helices and strands",
)
_AGAIN, _APART = "the barrel's first strand again", "partners that cannot lie side by side"
_OWN_COLOURS = {_PATH: "#9A9A9A", _UNPAIRED: "#B3D5E8", _OTHERS: "#DDDDDD", _AGAIN: "#CCCCDD"}


class _Element(NamedTuple):
    """A helix, a whole strand, or several of those."""

    start: int
    stop: int
    kind: str
    name: str
    details: str


class _Part(NamedTuple):
    """A piece of the diagram, in coordinates of its own."""

    marks: list[Shape | Text]
    places: dict[int, np.ndarray]


class _End(NamedTuple):
    """Where a piece of the chain's path stops, and whether it heads up (1) or down (-1)."""

    column: int
    sense: int
    y: float


def _shape(points: Any, kind: str, width: float = 0, **others: Any) -> Shape:
    return Shape(np.asarray(points), kind, width, colour=_OWN_COLOURS.get(kind, ""), **others)


def draw_sheets(annotation: Annotation) -> Drawing:
    """Lone bridges are left out."""
    words = Wording(annotation)
    strands = _whole_strands(words)
    spans = [Strand(one.start, one.stop) for one in strands.values()]
    ladders = [
        one for one in find_ladders(annotation.pairs or (), spans) if len({*one.strands}) > 1
    ]
    order = {first: k for k, first in enumerate(strands)}
    rings = [[order[k] for k in ring] for ring in find_barrels(words.strands, words.ladders)]
    paired = sorted({k for ladder in ladders for k in ladder.strands})
    elements = list(strands.values())
    others = [one._replace(kind=_UNPAIRED) for k, one in enumerate(elements) if k not in {*paired}]
    others += [
        _Element(*span, "helix", f"H{k + 1}", words.helix(k))
        for k, span in enumerate(words.helices)
    ]
    parts = []
    for sheet in find_sheets(ladders):
        own = [ladder for ladder in ladders if ladder.strands[0] in sheet]
        ring = max((ring for ring in rings if ring[0] in sheet), key=len, default=[])
        places = place_strands(spans, own, ring)
        part = _Part([*_rungs(places, own, ring, words)], {})
        for k, place in places.items():
            _add_strand(
                part, place, elements[ring[0] if k == REPEATED else k], k == REPEATED, words
            )
        _add_path(part, places, {k: elements[k] for k in paired}, sorted(others))
        if ring:
            top = max(one.points[:, 1].max() for one in part.marks if isinstance(one, Shape))
            caption = f"a closed barrel of {len(ring)} strands"
            part.marks.append(Text(COLUMN * len(ring) / 2, top + 2.6, caption, size=8))
        parts.append(part)
    return _arranged(parts or [_without_sheets(sorted(others), annotation, words)])


def _whole_strands(words: Wording) -> dict[int, _Element]:
    """By the index of their first run of E."""
    elements = {}
    for first, own in strand_pieces(words.strands, words.ladders).items():
        if name := words.names[first].removesuffix("a"):
            start, stop = words.strands[first].start, words.strands[own[-1]].stop
            details = f"strand {name}: residues {words.span(start, stop)}"
            elements[first] = _Element(start, stop, "strand", name, details)
    return elements


def _upright_arrow(x: float, tail: float, tip: float) -> np.ndarray:
    return shapes.arrow(tail, tip, _HALF_WIDTH, 1.2)[:, ::-1] + (x, 0)


def _add_strand(
    part: _Part, place: Place, strand: _Element, is_again: bool, words: Wording
) -> None:
    (x, tail), (_, tip) = place.ends()
    kind, ink = (_AGAIN, "black") if is_again else ("strand", "white")
    part.marks.append(_shape(_upright_arrow(x, tail, tip), kind, details=strand.details))
    part.marks.append(Text(x, (tail + tip) / 2 - 0.2 * place.sense, strand.name, ink, 7))
    for y, residue in (
        (tail - 0.7 * place.sense, strand.start),
        (tip + 0.7 * place.sense, strand.stop - 1),
    ):
        part.marks.append(Text(x, y, words.numbers[residue], size=7))
    if not is_again:
        part.places.update({i: place.at(i) for i in range(strand.start, strand.stop)})


def _rungs(
    places: dict[int, Place], ladders: Sequence[Ladder], ring: Sequence[int], words: Wording
) -> Iterator[Shape]:
    for ladder in ladders:
        first, second = (places[index] for index in ladder.strands)
        if ring and ladder.strands[0] == ring[0] and abs(second.column - len(ring)) == 1:
            first = places[REPEATED]
        kind = shapes.direction_name(ladder.direction)
        if abs(first.column - second.column) == 1:
            for pair in ladder.pairs:
                own = {"details": words.pair(pair), "probability": pair.probability}
                yield _shape(
                    [first.at(pair.i), second.at(pair.j)], kind, 2.5, residues=pair[:2], **own
                )
        else:
            pair, bow = ladder.pairs[len(ladder.pairs) // 2], np.array([1.0, -_BEND])
            start, stop = first.at(pair.i), second.at(pair.j)
            path = shapes.curve(start, start + bow, stop + bow, stop)
            yield Shape(
                path, _APART, 1.2, dashed=True, details=words.pair(pair), colour=COLOURS["coil"]
            )


class _ChainPath:
    """The grey line through one sheet. Each piece keeps clear of what is drawn before it."""

    def __init__(self, part: _Part, places: dict[int, Place]) -> None:
        self._part, self._lanes = part, Counter[float]()
        self._reach: dict[tuple[int, int], float] = {}  # Of each column, down (-1) and up (1).
        for place in places.values():
            for sense, end in zip((-place.sense, place.sense), place.ends(), strict=True):
                self._extend(place.column, sense, end[1] + sense * _NUMBER_ROOM)

    def _extend(self, column: int, sense: int, y: float) -> None:
        self._reach[column, sense] = max(sense * y, self._reach.get((column, sense), -np.inf))

    def _draw(self, corners: list[tuple[float, float]]) -> None:
        self._part.marks.append(_shape(shapes.rounded_line(corners, 1.2), _PATH, 1.0))

    def leave(self, place: Place, way: int, elements: list[_Element], word: str = "") -> _End:
        """From a strand's tip (1) or tail (-1), past elements that stand in line with it."""
        sense, (x, y) = way * place.sense, place.ends()[way > 0]
        y += sense * _NUMBER_ROOM
        if not (elements or word):
            return _End(place.column, sense, y)
        line, edge = [(x, y)], sense * self._reach[place.column, sense]
        if sense * (edge - y) > 0.1:  # Round the other strands of this column.
            line += [(x + 0.42 * COLUMN, y), (x + 0.42 * COLUMN, edge), (x, edge)]
        for element in _shortened(elements)[::way]:
            near = edge + sense * _ELEMENT_GAP
            edge = near + sense * _ELEMENT_LENGTH
            _add_element(self._part, element, *np.array([(x, near), (x, edge)])[::way])
        edge += sense * bool(word)
        self._draw([*line, (x, edge)])
        if word:
            size = 7 if len(word) > 1 else 10
            self._part.marks.append(Text(x, edge + 0.8 * sense, word, size=size))
        self._extend(place.column, sense, edge + sense * _NUMBER_ROOM * bool(word))
        return _End(place.column, sense, edge)

    def _turn(self, ends: list[_End], passed: range) -> float:
        """The height at which a line from these ends can cross those columns."""
        sense = ends[0].sense
        reaches = [self._reach.get((column, sense), -np.inf) for column in passed]
        y = sense * (max(*reaches, *(sense * end.y for end in ends), -np.inf) + _TURN)
        for column in (*passed, *(end.column for end in ends)):
            self._extend(column, sense, y)
        return y

    def join(self, source: _End, target: _End) -> None:
        left, right = sorted((source.column, target.column))
        passed, x, goal = range(left + 1, right), COLUMN * source.column, COLUMN * target.column
        if source.sense == target.sense:
            y = self._turn([source, target], passed)
            self._draw([(x, source.y), (x, y), (goal, y), (goal, target.y)])
        else:  # It crosses over to the sheet's other edge, beside the next strand.
            y, back = self._turn([source], passed), target.y + target.sense * _TURN
            lane = target.column + (0.5 if x > goal else -0.5)
            self._lanes[lane] += 1
            lane = COLUMN * lane + 0.3 * (-1) ** self._lanes[lane] * (self._lanes[lane] > 1)
            self._draw(
                [(x, source.y), (x, y), (lane, y), (lane, back), (goal, back), (goal, target.y)]
            )


def _add_path(
    part: _Part, places: dict[int, Place], paired: dict[int, _Element], others: list[_Element]
) -> None:
    """What lies between two paired strands follows the first of them."""
    path, loops = _ChainPath(part, places), []
    for before, after in pairwise([None, *paired, None]):
        if before not in places and after not in places:
            continue
        start = 0 if before is None else paired[before].stop
        stop = np.inf if after is None else paired[after].start
        between = [one for one in others if start <= one.start < stop]
        source, target = (None if k is None else places.get(k) for k in (before, after))
        if source and target:
            loops.append((path.leave(source, 1, between), path.leave(target, -1, [])))
        elif source:
            path.leave(source, 1, between, "C" if after is None else f"to {paired[after].name}")
        elif target and before is None:
            path.leave(target, -1, between, "N")
        elif target and before is not None:
            path.leave(target, -1, [], f"from {paired[before].name}")
    for ends in sorted(loops, key=lambda ends: abs(ends[0].column - ends[1].column)):
        path.join(*ends)


def _shortened(elements: list[_Element]) -> list[_Element]:
    """A whole domain between two strands would dwarf the sheet."""
    if len(elements) <= _MOST_IN_A_LOOP:
        return elements
    first, *middle, last = elements
    details = "\n".join(one.details for one in middle[:8]) + "\n..." * (len(middle) > 8)
    return [
        first,
        _Element(middle[0].start, middle[-1].stop, _OTHERS, f"+{len(middle)}", details),
        last,
    ]


def _add_element(part: _Part, element: _Element, start: np.ndarray, stop: np.ndarray) -> None:
    length = float(np.linalg.norm(stop - start))
    is_strand = element.kind == _UNPAIRED
    outline = (
        shapes.arrow(0, length, _HALF_WIDTH, 1.2) if is_strand else shapes.box(0, length, -1.2, 1.2)
    )
    along = (stop - start) / length
    part.marks.append(
        _shape(start + outline @ [along, along[::-1]], element.kind, details=element.details)
    )
    ink = "white" if element.kind == "helix" else "black"
    x, y = (start + stop) / 2
    part.marks.append(Text(x, y, element.name, ink, 7))
    points = np.linspace(start, stop, element.stop - element.start + 2)[1:-1]
    part.places.update(enumerate(points, start=element.start))


def _without_sheets(elements: list[_Element], annotation: Annotation, words: Wording) -> _Part:
    """The helices and strands in lines, like text."""
    note = "pairs are not known" if annotation.pairs is None else "no paired strands"
    width = _ELEMENT_STEP * min(max(len(elements), 1), _ELEMENTS_A_ROW)
    part = _Part([Text(width / 2, 3.5, note, size=9), Text(-1.2, 0, "N", size=10)], {})
    rows = list(batched(elements, _ELEMENTS_A_ROW, strict=False)) or [()]
    for line, row in enumerate(rows):
        y, end = -5.0 * line, _ELEMENT_STEP * max(len(row), 1)
        part.marks.append(_shape([(0, y), (end, y)], _PATH, 1.0))
        for k, element in enumerate(row):
            x = _ELEMENT_STEP * (k + 0.5)
            _add_element(part, element, np.array([x - 3, y]), np.array([x + 3, y]))
            part.marks.append(Text(x, y - 2.1, words.span(element.start, element.stop), size=7))
    part.marks.append(Text(end + 1.2, y, "C", size=10))
    return part


def _arranged(parts: list[_Part]) -> Drawing:
    """From left to right, in rows."""
    marks: list[Shape | Text] = []
    places: dict[int, np.ndarray] = {}
    left = top = right = bottom = 0.0
    for part in parts:
        corners = np.vstack(
            [one.points if isinstance(one, Shape) else one[:2] for one in part.marks]
        )
        low, high = corners.min(axis=0) - _MARGIN, corners.max(axis=0) + _MARGIN
        if left and left + high[0] - low[0] > _WIDEST_ROW:
            left, top = 0.0, bottom
        shift = np.array([left - low[0], top - high[1]])
        marks += [
            one._replace(points=one.points + shift)
            if isinstance(one, Shape)
            else one._replace(x=one.x + shift[0], y=one.y + shift[1])
            for one in part.marks
        ]
        places |= {residue: point + shift for residue, point in part.places.items()}
        left += high[0] - low[0]
        right, bottom = max(right, left), min(bottom, top - high[1] + low[1])
    drawn, texts, _ = shapes.sorted_parts(marks)
    inches = _INCHES * right, -_INCHES * bottom
    return Drawing(drawn, texts, (0, right), (bottom, 0), inches, "", places=places)
