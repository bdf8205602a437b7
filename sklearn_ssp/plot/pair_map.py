"""The marks of an L x L map: pairs on either side of the diagonal, and helices along it."""

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.plot.shapes import Drawing, Shape, direction_name
from sklearn_ssp.plot.wording import Wording

_MOST_MARKS_ACROSS = 160  # In a longer chain a pair's mark outgrows its cell, to stay visible.


def draw_pair_map(
    length: int, above: Annotation | None, below: Annotation | None, along: Annotation | None
) -> Drawing:
    """The pairs of `above` and `below`, and the helices of `along`. Rows run downwards."""
    end = length + 0.5
    drawn = [Shape([(0.5, 0.5), (end, end)], "faint", 0.6)]
    for start, stop in along.helices if along else ():
        drawn.append(Shape([(start + 0.5, start + 0.5), (stop + 0.5, stop + 0.5)], "helix", 3))
    for annotation, step in ((above, -1), (below, 1)):
        drawn += _marks(annotation, step) if annotation else []
    side = 4.5 if length <= 300 else 6.5
    return Drawing(drawn, [], (0.5, end), (end, 0.5), (side, side), "xy")


def _marks(annotation: Annotation, step: int) -> list[Shape]:
    """The least likely come last, so that marks that overlap never look surer than they are."""
    half, words = max(1, len(annotation) / _MOST_MARKS_ACROSS) / 2, Wording(annotation)
    return [
        Shape(
            [(pair.i + 1, pair.j + 1)[::step]],
            direction_name(pair.direction),
            details=words.pair(pair),
            probability=pair.probability,
            dot=(half, half),
            residues=pair[:2],
        )
        for pair in sorted(annotation.pairs or (), key=lambda pair: -(pair.probability or 0))
    ]
