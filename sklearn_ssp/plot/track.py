"""The sequence track: helices and arrows, arcs between paired strands, and confidence."""

import numpy as np

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.errors import InputError
from sklearn_ssp.plot import shapes
from sklearn_ssp.plot.shapes import Drawing, Shape, Text

_INCHES_A_LETTER, _NARROWEST, _WIDEST = 0.1, 6.0, 13.0
_HALF_HEIGHT, _LETTERS_AT = 0.34, -0.68
_CONFIDENCE_BASE, _CONFIDENCE_HEIGHT = -1.9, 0.9
_ARC_BASE, _HIGHEST_ARC = 0.4, 2.4


def confidence_of(annotation: Annotation) -> np.ndarray | None:
    """The probability of each residue's reported state."""
    if annotation.probabilities is None:
        return None
    return annotation.probabilities[np.arange(len(annotation)), annotation.state_codes]


def draw_track(annotation: Annotation) -> Drawing:
    length = len(annotation)
    width = float(np.clip(length * _INCHES_A_LETTER, _NARROWEST, _WIDEST))
    inch = length / width  # In residues.
    drawn = [Shape([(0.5, 0), (length + 0.5, 0)], "coil", 1.2), *_arcs(annotation)]
    top = _ARC_BASE + (_HIGHEST_ARC if len(drawn) > 1 else 0) + 0.1
    if annotation.states is None:
        raise InputError("a picture needs states, and this result has none: csv holds its tracks")
    for start, stop, details in shapes.helices(annotation.states):
        drawn.append(Shape(shapes.box(start, stop, -0.26, 0.26), "helix", details=details))
    texts = []
    for index, strand in enumerate(annotation.strands):
        outline = shapes.arrow(strand.start + 0.5, strand.stop + 0.5, _HALF_HEIGHT, 0.12 * inch)
        drawn.append(Shape(outline, "strand", details=shapes.describe_strand(index, strand)))
        if strand.stop - strand.start >= 0.2 * inch:
            texts.append(Text((strand.start + strand.stop + 1) / 2, 0, str(index + 1), "white", 7))
    if length * _INCHES_A_LETTER <= _WIDEST:
        letters = enumerate(annotation.sequence or "", start=1)
        texts += [Text(position, _LETTERS_AT, letter, size=7) for position, letter in letters]
    bottom = -1.0
    if (confidence := confidence_of(annotation)) is not None:
        bottom = _CONFIDENCE_BASE
        edges, ceiling = np.arange(length + 1) + 0.5, bottom + _CONFIDENCE_HEIGHT
        heights = np.pad(
            (bottom + _CONFIDENCE_HEIGHT * confidence).repeat(2), 1, constant_values=bottom
        )
        drawn.append(Shape(np.column_stack([edges.repeat(2), heights]), "faint"))
        drawn.append(Shape([(0.5, ceiling), (length + 0.5, ceiling)], "faint", 0.6, dashed=True))
        texts.append(Text(0.5 + 0.7 * inch, bottom + 0.17, "confidence, from 0 to 1", size=7))
    inches = (width, 0.45 * (top - bottom))
    return Drawing(drawn, texts, (0.5, length + 0.5), (bottom, top), inches, "x")


def _arcs(annotation: Annotation) -> list[Shape]:
    """One for each ladder: the higher the further it reaches, the fainter the less likely."""
    ladders = annotation.ladders
    ends = [np.mean([pair[:2] for pair in ladder.pairs], axis=0) + 1 for ladder in ladders]
    longest = max((j - i for i, j in ends), default=1)
    arcs = []
    for ladder, (i, j) in zip(ladders, ends, strict=True):
        lift = _ARC_BASE + _HIGHEST_ARC * ((j - i) / longest) ** 0.5 / 0.75
        arcs.append(
            Shape(
                shapes.curve((i, _ARC_BASE), (i, lift), (j, lift), (j, _ARC_BASE)),
                shapes.direction_name(ladder.direction),
                width=min(2.4, 0.8 + 0.25 * len(ladder.pairs)),
                opacity=shapes.opacity_of(shapes.ladder_probability(ladder)),
                details=shapes.describe_ladder(ladder),
            )
        )
    return arcs
