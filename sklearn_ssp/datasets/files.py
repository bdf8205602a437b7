"""Datasets in the user's own files."""

from typing import Any

import numpy as np

from sklearn_ssp.annotation import as_annotations, object_array
from sklearn_ssp.errors import InputError
from sklearn_ssp.io.files import PathLike, write_atomically
from sklearn_ssp.io.jsonl import format_jsonl, read_jsonl


def load_dataset(path: PathLike, *more_paths: PathLike) -> tuple[np.ndarray, np.ndarray]:
    """Read one or more JSON Lines files of labelled chains, compressed or not.

    Returns
    -------
    X : object array of str
        The sequences.
    y : object array of Annotation
    """
    y = object_array(label for file in (path, *more_paths) for label in read_jsonl(file))
    if not len(y):
        raise InputError(f"{path} holds no chain")
    return object_array(label.sequence for label in y), y


def save_dataset(y: Any, path: PathLike) -> None:
    """Write annotations, which must hold their sequences, for `load_dataset` to read."""
    with write_atomically(path) as stream:
        for position, label in enumerate(as_annotations(y)):
            if label.sequence is None:
                raise InputError(f"y[{position}] has no sequence")
            stream.write(format_jsonl(label))
