"""Predictions as CSV, with a row for each protein."""

from collections.abc import Iterable, Iterator

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.io.cells import cell, text_cell
from sklearn_ssp.io.layouts import as_file, full_name, with_heading
from sklearn_ssp.segments import SUMMARY_COLUMNS, summarise


def format_summary(annotations: Iterable[Annotation]) -> Iterator[bytes]:
    return with_heading(",".join(["id", *SUMMARY_COLUMNS]), map(_row, annotations))


def _row(annotation: Annotation) -> bytes:
    cells = map(cell, summarise(annotation).values())
    return as_file(",".join([text_cell(full_name(annotation)), *cells]))
