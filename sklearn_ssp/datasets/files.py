"""Dataset files: the user's own, and the sample in the package."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from sklearn_ssp.annotation import Annotation, as_annotations, object_array
from sklearn_ssp.errors import InputError
from sklearn_ssp.io.files import PathLike, write_atomically
from sklearn_ssp.io.jsonl import format_jsonl, read_jsonl

SAMPLE = Path(__file__).with_name("sample.jsonl.gz")


def load_dataset(path: PathLike, *more_paths: PathLike) -> tuple[np.ndarray, np.ndarray]:
    """Read one or more JSON Lines files of labelled chains, compressed or not.

    Returns
    -------
    X : object array of str
        The sequences.
    y : object array of Annotation
    """
    X, y = as_dataset(label for file in (path, *more_paths) for label in read_jsonl(file))
    if not len(y):
        raise InputError(f"{path} holds no chain")
    return X, y


def load_sample() -> tuple[np.ndarray, np.ndarray]:
    """Unrelated chains from the Protein Data Bank, with eight states, pairs and coordinates.

    They are for trying things out: the shipped models were trained on some of them.

    Examples
    --------
    >>> X, y = load_sample()
    >>> y[0].name, y[0].coordinates.shape
    ('1a7g_E', (82, 3))
    """
    return load_dataset(SAMPLE)


def as_dataset(labels: Iterable[Annotation]) -> tuple[np.ndarray, np.ndarray]:
    y = object_array(labels)
    return object_array(label.sequence for label in y), y


def save_dataset(y: Any, path: PathLike) -> None:
    """Write annotations, which must hold their sequences, for `load_dataset` to read."""
    with write_atomically(path) as stream:
        for position, label in enumerate(as_annotations(y)):
            if label.sequence is None:
                raise InputError(f"y[{position}] has no sequence")
            stream.write(format_jsonl(label))
