"""Prediction in memory that does not grow with the number of proteins."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from copy import deepcopy
from dataclasses import replace
from itertools import chain
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.pipeline import Pipeline

from sklearn_ssp.alignment import Alignment
from sklearn_ssp.annotation import Annotation, object_array
from sklearn_ssp.errors import InputError
from sklearn_ssp.estimators.parts import adjust, embedders_of, last_step
from sklearn_ssp.estimators.residue import TRACK
from sklearn_ssp.features import as_column, as_features, proteins_of
from sklearn_ssp.io.sequences import NumberedRecord

_CHUNK_RESIDUES = 100_000
_PROTEIN_OVERHEAD = 20  # What holding one more protein costs, in residues.
_THREADS_SHARE = 10_000  # Enough to keep threads busy, and few enough to answer soon.


def predict_stream(
    model: Any, records: Iterable[tuple], *, client: Any = None
) -> Generator[Annotation]:
    """Yield a named annotation for each ``(name, sequence)`` or other record, in order.

    A `FamilyConsensus` takes ``(name, alignment)``.
    Given a Dask `client`, its workers do the work, and each gets the model once.
    """
    batches: Generator
    if client is None:
        chunks = _chunks(records, _chunk_size(model))
        batches = ((chunk, model.predict([record[1] for record in chunk])) for chunk in chunks)
    else:
        from sklearn_ssp.runtime.dask import predict_chunks  # It needs the extra.

        batches = predict_chunks(
            adjust(deepcopy(model), True, n_jobs=1), _chunks(records, _THREADS_SHARE), client
        )
    with closing(batches):
        for chunk, results in batches:
            for record, result in zip(chunk, results, strict=True):
                yield replace(_as_annotation(result, record[1]), **_identity_of(record))


def _identity_of(record: tuple) -> dict[str, Any]:
    if isinstance(record, NumberedRecord):
        return {key: getattr(record, key) for key in ("name", "chain", "residue_numbers")}
    return {"name": record[0]}


def _as_annotation(result: Any, protein: Any) -> Annotation:
    """The results of a `ResidueClassifier` or a `ResidueRegressor` become a track."""
    if isinstance(result, Annotation):
        return result
    if isinstance(result, np.ndarray) and result.dtype.kind == "U":
        if len(letters := "".join(result.tolist())) != len(result):
            raise InputError(
                "this model's labels are words, and a file holds a letter or a number for each "
                "residue: use its predict in Python, or fit it to one-letter labels"
            )
        result = letters
    sequence = (protein if isinstance(protein, Alignment) else as_features([protein])[0]).sequence
    return Annotation(sequence=sequence, tracks={TRACK: result})


class StreamingPipeline(Pipeline):
    """A `Pipeline` that predicts a few proteins at a time, and so holds only their features."""

    def predict(self, X: Any) -> np.ndarray:
        """The last step's result for each protein."""
        return object_array(chain.from_iterable(map(super().predict, pieces_of(X, self))))

    def predict_proba(self, X: Any) -> np.ndarray:
        """The last step's probabilities for each protein."""
        return object_array(chain.from_iterable(map(super().predict_proba, pieces_of(X, self))))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The last step's own score, such as Q3."""
        return last_step(self)[0].metric(y, self.predict(X), sample_weight=sample_weight)

    def set_params(self, **params: Any) -> Self:
        """Set parameters. `warm_start` and `min_probability` go to the last step."""
        for name in params.keys() & {"warm_start", "min_probability"}:
            params[f"{self.steps[-1][0]}__{name}"] = params.pop(name)
        return super().set_params(**params)


def pieces_of(X: Any, model: Any) -> Iterator[np.ndarray]:
    """`X` in pieces whose features the model can hold at once. Strings stay strings."""
    rows = list(proteins_of(X))
    proteins = as_features(rows)
    for chunk in _chunks(zip(rows, proteins, strict=True), _chunk_size(model)):
        given, read = zip(*chunk, strict=True)
        yield object_array(given) if all(isinstance(one, str) for one in given) else as_column(read)


def _chunk_size(model: Any) -> int:
    sizes = [_THREADS_SHARE * effective_n_jobs(one.n_jobs) for one in embedders_of(model)]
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
