"""Prediction in memory that does not grow with the number of proteins."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.errors import InputError

_CHUNK_RESIDUES = 100_000
_PROTEIN_OVERHEAD = 20  # What holding one more protein costs, in residues.


def predict_stream(model: Any, records: Iterable[tuple]) -> Iterator[Annotation]:
    """Yield a named annotation for each ``(name, sequence)`` or `FastaRecord`, in order."""
    for chunk in _chunks(records):
        results = model.predict([record[1] for record in chunk])
        for record, result in zip(chunk, results, strict=True):
            yield replace(result, name=record[0])


def _chunks(records: Iterable[tuple]) -> Iterator[list[tuple]]:
    chunk, size = [], 0
    for record in records:
        if isinstance(record, str):
            raise InputError("records must be (name, sequence) pairs, not bare strings")
        chunk.append(record)
        size += len(record[1]) + _PROTEIN_OVERHEAD
        if size >= _CHUNK_RESIDUES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
