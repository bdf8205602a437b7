"""Along the chain: helices and arrows, arcs between paired strands, confidence, and tracks."""

from collections.abc import Iterator, Mapping

import numpy as np

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.errors import InputError
from sklearn_ssp.plot import shapes
from sklearn_ssp.plot.shapes import Drawing, Label, Shape, Text
from sklearn_ssp.plot.track_rows import draw_row, lay_out
from sklearn_ssp.plot.wording import Wording

_INCHES_A_LETTER, _NARROWEST, _WIDEST = 0.1, 6.0, 13.0
_HALF_HEIGHT, _LETTERS_AT = 0.34, -0.68
_CONFIDENCE_BASE, _CONFIDENCE_HEIGHT = -1.9, 0.9
_ARC_BASE, _HIGHEST_ARC = 0.4, 2.4
_LAST_GAP = 0.15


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
        words = Wording(annotation)
        arcs = _arcs(words)
        parts += [*_states(words, inch), *arcs]
        top = _ARC_BASE + (_HIGHEST_ARC if arcs else 0) + 0.1
    if (confidence := annotation.confidence) is not None:
        parts += _confidence(confidence)
        bottom = _CONFIDENCE_BASE
    for row in lay_out(kinds, bottom, inch):
        parts += draw_row(row, annotation.tracks[row.name], kinds[row.name])
        bottom = row.bottom - _LAST_GAP
    drawn, texts, labels = shapes.sorted_parts(parts)
    inches = width, 0.45 * (top - bottom)
    return Drawing(
        drawn, texts, (0.5, length + 0.5), (bottom, top), inches, "x", labels, _LETTERS_AT
    )


def _states(words: Wording, inch: float) -> Iterator[Shape | Text]:
    yield Shape([(0.5, 0), (len(words.numbers) + 0.5, 0)], "coil", 1.2)
    for index, (start, stop) in enumerate(words.helices):
        yield Shape(
            shapes.box(start + 0.5, stop + 0.5, -0.26, 0.26), "helix", details=words.helix(index)
        )
        yield Text((start + stop + 1) / 2, 0, f"H{index + 1}", "white", 7, stop - start)
    for index, (start, stop) in enumerate(words.strands):
        outline = shapes.arrow(start + 0.5, stop + 0.5, _HALF_HEIGHT, 0.12 * inch)
        yield Shape(outline, "strand", details=words.strand(index))
        yield Text((start + stop + 1) / 2, 0, words.names[index], "white", 7, stop - start)


def _confidence(confidence: np.ndarray) -> Iterator[Shape | Label]:
    base, ceiling = _CONFIDENCE_BASE, _CONFIDENCE_BASE + _CONFIDENCE_HEIGHT
    yield Shape(shapes.bars(base + _CONFIDENCE_HEIGHT * confidence, base), "faint")
    yield Shape([(0.5, ceiling), (len(confidence) + 0.5, ceiling)], "faint", 0.6, dashed=True)
    yield Label((base + ceiling) / 2, "confidence", "left")
    yield from (Label(base, "0", "right"), Label(ceiling, "1", "right"))


def _arcs(words: Wording) -> list[Shape]:
    """One for each ladder: the higher the further it reaches, the paler the less likely."""
    ladders = words.ladders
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
                details=words.ladder(ladder),
                probability=ladder.probability,
                residues=ladder.pairs[len(ladder.pairs) // 2][:2],
            )
        )
    return arcs
