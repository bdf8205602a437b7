"""A folder with a file for each protein."""

import errno
import os
import re
import shutil
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

from sklearn_ssp.io.files import PathLike, errors_named, partial_name

_UNSAFE = re.compile(r"[^\w.+-]+")
_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")
_LONGEST_STEM = 120  # In bytes.


def safe_stem(name: str) -> str:
    """A file name that stays inside its folder on any system, and is neither hidden nor a flag."""
    stem = _UNSAFE.sub("_", unicodedata.normalize("NFC", name)).lstrip("._+-")
    stem = stem.encode()[:_LONGEST_STEM].decode(errors="ignore").rstrip("._") or "protein"
    return f"_{stem}" if _WINDOWS_DEVICE.match(stem) else stem


class UniqueNames:
    """Adds ``_2``, ``_3``... to names that repeat, once they are folded."""

    def __init__(self, fold: Callable[[str], str] = str) -> None:
        self._fold, self._uses = fold, Counter[str]()

    def __contains__(self, name: str) -> bool:
        return self._fold(name) in self._uses

    def claim(self, name: str) -> str:
        unique, key = name, self._fold(name)
        while unique in self:
            self._uses[key] += 1
            unique = f"{name}_{self._uses[key]}"
        self._uses[self._fold(unique)] = 1
        return unique


def write_folder(path: PathLike, files: Iterable[tuple[str, bytes]], suffix: str) -> None:
    """Write ``(name, content)`` pairs. The files appear once all are whole, and replace none."""
    folder = Path(path).resolve()
    existed = folder.exists()
    partial = (folder if existed else folder.parent) / partial_name()
    stems = UniqueNames(str.casefold)  # Many disks take 'A' and 'a' for one name.
    try:
        with errors_named(path):
            partial.mkdir()
        for name, content in files:
            unique = stems.claim(safe_stem(name))
            if os.path.lexists(folder / f"{unique}{suffix}"):
                cause = "exists already: remove it, or choose another folder"
                raise FileExistsError(errno.EEXIST, cause, os.path.join(path, unique + suffix))
            with errors_named(path):
                (partial / f"{unique}{suffix}").write_bytes(content)
        with errors_named(path):
            if existed:
                for file in partial.iterdir():
                    file.rename(folder / file.name)
            else:
                partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
