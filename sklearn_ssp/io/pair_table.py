"""One protein's pairs as CSV."""

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.io.cells import cell, text_cell
from sklearn_ssp.io.layouts import as_file, full_name

_TITLES = "id,n1,seq1,residue_number1,n2,seq2,residue_number2,direction,probability"


def format_pairs(annotation: Annotation) -> bytes:
    name, numbers = text_cell(full_name(annotation)), annotation.numbering
    sequence = annotation.sequence or "X" * len(annotation)

    def row(i: int, j: int, direction: str | None, probability: float | None) -> str:
        ends = (value for k in (i, j) for value in (k + 1, sequence[k], numbers[k]))
        return ",".join(
            [name, *map(cell, [*ends, direction, probability and round(probability, 4)])]
        )

    return as_file(_TITLES, *(row(*pair) for pair in annotation.pairs or ()))
