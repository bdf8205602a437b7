"""Prediction in memory that does not grow with the number of proteins."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.pipeline import Pipeline

from sklearn_ssp.annotation import Annotation, object_array
from sklearn_ssp.errors import InputError
from sklearn_ssp.estimators.base import StatesMixin
from sklearn_ssp.estimators.embedder import ESMEmbedder
from sklearn_ssp.estimators.parts import parts_of
from sklearn_ssp.features import as_column, as_features

_CHUNK_RESIDUES = 100_000
_PROTEIN_OVERHEAD = 20  # What holding one more protein costs, in residues.
_THREADS_SHARE = 10_000  # Enough to keep threads busy, and few enough to answer soon.


def predict_stream(
    model: Any, records: Iterable[tuple], *, client: Any = None
) -> Generator[Annotation, None, None]:
    """Yield a named annotation for each ``(name, sequence)`` or `FastaRecord`, in order.

    Given a Dask `client`, its workers do the work, and each gets the model once.
    """
    batches: Generator
    if client is None:
        chunks = _chunks(records, _chunk_size(model))
        batches = ((chunk, model.predict([record[1] for record in chunk])) for chunk in chunks)
    else:
        from sklearn_ssp.models.cluster import predict_chunks  # It needs the extra.

        batches = predict_chunks(model, _chunks(records, _THREADS_SHARE), client)
    with closing(batches):
        for chunk, results in batches:
            for record, result in zip(chunk, results, strict=True):
                yield replace(result, name=record[0])


class StreamingPipeline(StatesMixin, Pipeline):
    """A `Pipeline` that predicts a few proteins at a time, and so holds only their features."""

    def predict(self, X: Any) -> np.ndarray:
        """An `Annotation` for each protein."""
        columns = columns_of(X, self)
        return object_array(one for column in columns for one in Pipeline.predict(self, column))


def columns_of(X: Any, model: Any) -> Iterator[np.ndarray]:
    """`X` in pieces whose features the model can hold at once."""
    for chunk in _chunks(enumerate(as_features(X)), _chunk_size(model)):
        yield as_column(protein for _, protein in chunk)


def _chunk_size(model: Any) -> int:
    embedders = [part for part in parts_of(model) if isinstance(part, ESMEmbedder)]
    sizes = [_THREADS_SHARE * effective_n_jobs(one.n_jobs) for one in embedders]
    return min([_CHUNK_RESIDUES, *sizes])


def _chunks(records: Iterable[tuple], limit: int) -> Iterator[list[tuple]]:
    chunk, size = [], 0
    for record in records:
        if isinstance(record, str):
            raise InputError("records must be (name, sequence) pairs, not bare strings")
        chunk.append(record)
        size += len(record[1]) + _PROTEIN_OVERHEAD
        if size >= limit:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
