"""The marks of an L x L map: pairs on either side of the diagonal, and helices along it."""

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.plot import shapes
from sklearn_ssp.plot.shapes import Drawing, Shape

_MOST_MARKS_ACROSS = 160  # In a longer chain a pair's mark outgrows its cell, to stay visible.


def draw_pair_map(length: int, above: Annotation | None, along: Annotation | None) -> Drawing:
    """The pairs of `above`, and the helices of `along`. Rows run downwards, as in a matrix."""
    end = length + 0.5
    drawn = [Shape([(0.5, 0.5), (end, end)], "faint", 0.6)]
    for start, stop, details in shapes.helices(str(along or "")):
        drawn.append(Shape([(start, start), (stop, stop)], "helix", 3, details=details))
    drawn += pair_marks(above) if above else []
    side = 4.5 if length <= 300 else 6.5
    return Drawing(drawn, [], (0.5, end), (end, 0.5), (side, side), "xy")


def pair_marks(annotation: Annotation, below: bool = False) -> list[Shape]:
    half, marks = max(1, len(annotation) / _MOST_MARKS_ACROSS) / 2, []
    for i, j, direction, probability in annotation.pairs or ():
        x, y = (i + 1, j + 1) if below else (j + 1, i + 1)
        kind = shapes.direction_name(direction)
        chance = "" if probability is None else f", probability {probability:.2f}"
        marks.append(
            Shape(
                shapes.box(x - half, x + half, y - half, y + half),
                kind,
                opacity=shapes.opacity_of(probability),
                details=f"residues {i + 1} and {j + 1}, {kind}{chance}",
            )
        )
    return marks
