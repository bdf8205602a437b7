"""Features on disk, in a file for each sequence."""

import warnings
from functools import cache
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from sklearn_ssp.errors import Notice
from sklearn_ssp.features import Features
from sklearn_ssp.io.files import PathLike, write_atomically

_FIELDS = ("per_residue", "pairs", "per_pair")
# Version 1 may hold the output of a language model that was never checked.
_VERSION = 2


class FeatureCache:
    """Files appear whole or not at all, so any number of processes may share a folder."""

    def __init__(self, root: PathLike, name: str, settings: tuple) -> None:
        self._root = Path(root).expanduser()
        self._folder = self._root / f"{name}-{_digest(repr((_VERSION, *settings)))[:16]}"

    def _path(self, sequence: str) -> Path:
        digest = _digest(sequence)
        return self._folder / digest[:2] / f"{digest[2:40]}.npz"

    def read(self, sequence: str) -> Features | None:
        """None if the file is missing or damaged."""
        try:
            with ZipFile(self._path(sequence)) as archive:
                # Only a member that is read whole has its checksum compared.
                members = [BytesIO(archive.read(f"{name}.npy")) for name in _FIELDS]
            return Features(sequence, *map(np.load, members), from_sequence=True)
        except Exception:  # The kind depends on which byte is wrong.
            return None

    def write(self, protein: Features) -> None:
        """A failure costs only time, so the work goes on."""
        path = self._path(protein.sequence)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with write_atomically(path) as stream:
                np.savez(stream, **{name: getattr(protein, name) for name in _FIELDS})
        except OSError as error:
            _notify_once(f"features cannot be kept in the cache {self._root}: {error.strerror}")


@cache
def _notify_once(message: str) -> None:
    warnings.warn(message, Notice, stacklevel=1)


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()
