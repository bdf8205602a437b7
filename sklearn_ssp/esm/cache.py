"""Features on disk, in a file for each sequence."""

from hashlib import sha256
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from sklearn_ssp.features import Features
from sklearn_ssp.io.files import PathLike, write_atomically


class FeatureCache:
    """Files appear whole or not at all, so any number of processes may share a folder."""

    def __init__(self, root: PathLike, name: str, settings: tuple) -> None:
        self._folder = Path(root).expanduser() / f"{name}-{_digest(repr(settings))[:16]}"

    def _path(self, sequence: str) -> Path:
        digest = _digest(sequence)
        return self._folder / digest[:2] / f"{digest[2:40]}.npz"

    def read(self, sequence: str) -> Features | None:
        """None if the file is missing or damaged."""
        try:
            with open(self._path(sequence), "rb") as file, np.load(file) as arrays:
                return Features(sequence, **arrays)
        except (OSError, EOFError, ValueError, BadZipFile):
            return None

    def write(self, protein: Features) -> None:
        path = self._path(protein.sequence)
        path.parent.mkdir(parents=True, exist_ok=True)
        with write_atomically(path) as stream:
            arrays: dict = {"pairs": protein.pairs, "per_pair": protein.per_pair}
            np.savez(stream, per_residue=protein.per_residue, **arrays)


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()
