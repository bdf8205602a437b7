"""One protein's pairs and segments as CSV."""

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.io.cells import cell, text_cell
from sklearn_ssp.io.layouts import as_file, full_name
from sklearn_ssp.segments import Segment

_PAIR_TITLES = "id,n1,seq1,residue_number1,n2,seq2,residue_number2,direction,probability"
_SEGMENT_TITLES = "id,kind,name,first,last,other_side_first,other_side_last,probability"


def format_pairs(annotation: Annotation) -> bytes:
    name, numbers = text_cell(full_name(annotation)), annotation.numbering
    sequence = annotation.sequence or "X" * len(annotation)

    def row(i: int, j: int, direction: str | None, probability: float | None) -> str:
        ends = (value for k in (i, j) for value in (k + 1, sequence[k], numbers[k]))
        return ",".join(
            [name, *map(cell, [*ends, direction, probability and round(probability, 4)])]
        )

    return as_file(_PAIR_TITLES, *(row(*pair) for pair in annotation.pairs or ()))


def format_segments(annotation: Annotation, segments: list[Segment]) -> bytes:
    numbers, lines = annotation.numbering, [_SEGMENT_TITLES]
    for kind, name, spans, score in segments:
        ends = [numbers[k] for start, stop in spans for k in (start, stop - 1)]
        values = [kind, name, *[*ends, None, None][:4], score and round(score, 4)]
        lines.append(",".join([text_cell(full_name(annotation)), *map(cell, values)]))
    return as_file(*lines)
