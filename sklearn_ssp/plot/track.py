"""Along the chain: helices and arrows, arcs between paired strands, confidence, and tracks."""

from collections.abc import Iterator, Mapping

import numpy as np

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.errors import InputError
from sklearn_ssp.plot import shapes
from sklearn_ssp.plot.shapes import Drawing, Label, Shape, Text
from sklearn_ssp.plot.track_rows import draw_row, lay_out

_INCHES_A_LETTER, _NARROWEST, _WIDEST = 0.1, 6.0, 13.0
_HALF_HEIGHT, _LETTERS_AT = 0.34, -0.68
_CONFIDENCE_BASE, _CONFIDENCE_HEIGHT = -1.9, 0.9
_ARC_BASE, _HIGHEST_ARC = 0.4, 2.4
_LAST_GAP = 0.15


def confidence_of(annotation: Annotation) -> np.ndarray | None:
    """The probability of each residue's reported state."""
    if annotation.probabilities is None:
        return None
    return annotation.probabilities[np.arange(len(annotation)), annotation.state_codes]


def draw_track(annotation: Annotation, kinds: Mapping[str, str] | None = None) -> Drawing:
    """The states, and under them a row for each track that `kinds` names."""
    if annotation.states is None and not kinds:
        raise InputError("a picture needs states, and this result has none: csv holds its tracks")
    length, kinds = len(annotation), kinds or {}
    width = float(np.clip(length * _INCHES_A_LETTER, _NARROWEST, _WIDEST))
    inch = length / width  # In residues.
    parts: list[Shape | Text | Label] = []
    top, bottom = _LETTERS_AT + 0.3, -1.0
    if annotation.states is not None:
        arcs = _arcs(annotation)
        parts += [*_states(annotation, inch), *arcs]
        top = _ARC_BASE + (_HIGHEST_ARC if arcs else 0) + 0.1
    if annotation.sequence and length * _INCHES_A_LETTER <= _WIDEST:
        letters = enumerate(annotation.sequence, start=1)
        parts += [Text(position, _LETTERS_AT, letter, size=7) for position, letter in letters]
    elif annotation.states is None:
        top = bottom
    if annotation.states is not None and (confidence := confidence_of(annotation)) is not None:
        parts += _confidence(confidence, inch)
        bottom = _CONFIDENCE_BASE
    for row in lay_out(kinds, bottom, inch):
        parts += draw_row(row, annotation.tracks[row.name], kinds[row.name])
        bottom = row.bottom - _LAST_GAP
    return Drawing(
        [part for part in parts if isinstance(part, Shape)],
        [part for part in parts if isinstance(part, Text)],
        (0.5, length + 0.5),
        (bottom, top),
        (width, 0.45 * (top - bottom)),
        "x",
        [part for part in parts if isinstance(part, Label)],
    )


def _states(annotation: Annotation, inch: float) -> Iterator[Shape | Text]:
    yield Shape([(0.5, 0), (len(annotation) + 0.5, 0)], "coil", 1.2)
    for start, stop, details in shapes.helices(str(annotation)):
        yield Shape(shapes.box(start, stop, -0.26, 0.26), "helix", details=details)
    for index, strand in enumerate(annotation.strands):
        outline = shapes.arrow(strand.start + 0.5, strand.stop + 0.5, _HALF_HEIGHT, 0.12 * inch)
        yield Shape(outline, "strand", details=shapes.describe_strand(index, strand))
        if strand.stop - strand.start >= 0.2 * inch:
            yield Text((strand.start + strand.stop + 1) / 2, 0, str(index + 1), "white", 7)


def _confidence(confidence: np.ndarray, inch: float) -> Iterator[Shape | Text]:
    base, ceiling = _CONFIDENCE_BASE, _CONFIDENCE_BASE + _CONFIDENCE_HEIGHT
    yield Shape(shapes.bars(base + _CONFIDENCE_HEIGHT * confidence, base), "faint")
    yield Shape([(0.5, ceiling), (len(confidence) + 0.5, ceiling)], "faint", 0.6, dashed=True)
    yield Text(0.5 + 0.7 * inch, base + 0.17, "confidence, from 0 to 1", size=7)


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
