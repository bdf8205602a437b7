"""Compiled kernels on disk, with a checksum.

Numba runs whatever its cache files hold, so a damaged one can abort the process. It also misses an
edit to any file but the kernel's own. Here it still chooses the folder and serialises the code, and
only the files are ours.
"""

import pickle
import re
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba

_CHECKSUM_BYTES = sha256().digest_size


def add_checks(dispatcher: Any) -> None:
    """Make a kernel compile afresh if its cached code is damaged, out of date or unreadable.

    Numba has no public way to do this. If its attributes change, it keeps its own cache.
    """
    with suppress(AttributeError, KeyError, OSError):
        numba_cache, function = dispatcher._cache, dispatcher.py_func
        load, save = numba_cache.load_overload, numba_cache.save_overload
        folder = numba_cache.cache_path
        edited = Path(function.__code__.co_filename).stat().st_mtime_ns
        numba_cache._cache_file = _CheckedFiles(
            Path(folder, numba_cache._impl.filename_base),
            _source_digest(function.__module__, edited),
            numba_cache._cache_file._dump,
        )
        numba_cache.load_overload = partial(_load_or_miss, load)
        numba_cache.save_overload = partial(_save_or_warn, save, folder)


class _CheckedFiles:
    """A file for each signature and processor. One that is half written fails its checksum."""

    def __init__(self, stem: Path, source_digest: bytes, dump: Callable[[Any], bytes]) -> None:
        self._stem, self._source_digest, self._dump = stem, source_digest, dump

    def _path(self, key: Any) -> Path:
        return Path(f"{self._stem}.{sha256(repr(key).encode()).hexdigest()[:16]}.nbc")

    def _checksum(self, content: bytes) -> bytes:
        return sha256(self._source_digest + content).digest()

    def load(self, key: Any) -> Any:
        stored = self._path(key).read_bytes()
        checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if checksum != self._checksum(content):
            return None
        stored_key, code = pickle.loads(content)
        return code if stored_key == key else None

    def save(self, key: Any, code: Any) -> None:
        path, content = self._path(key), self._dump((key, code))
        path.unlink(missing_ok=True)  # In a shared folder, it may be another user's.
        try:
            path.write_bytes(self._checksum(content) + content)
        except OSError:
            path.unlink(missing_ok=True)  # The output may need the space.
            raise

    def flush(self) -> None:
        for path in self._stem.parent.glob(f"{self._stem.name}.*.nbc"):
            path.unlink(missing_ok=True)


@cache
def _source_digest(module: str, _edited: int) -> bytes:
    """A hash of Numba's version, a module, and all that it imports from its own package.

    Kernels inline other modules' kernels and constants. `_edited` renews it after a reload.
    """
    imports = re.compile(rf"\nfrom ({module.partition('.')[0]}\.[\w.]+) import ")
    digest, modules = sha256(numba.__version__.encode()), [module]
    for name in modules:
        source = Path(str(sys.modules[name].__file__)).read_text("utf-8")
        digest.update(source.encode())
        modules += sorted(set(imports.findall(f"\n{source}")).difference(modules))
    return digest.digest()


def _load_or_miss(load: Callable, *arguments: Any, **options: Any) -> Any:
    with suppress(Exception):  # Whatever went wrong, compiling gives the right code.
        return load(*arguments, **options)


def _save_or_warn(save: Callable, folder: str, *arguments: Any, **options: Any) -> None:
    try:
        save(*arguments, **options)
    except Exception as error:  # The kernel is compiled, so the work can go on.
        _warn_once(folder, getattr(error, "strerror", None) or repr(error))


@cache
def _warn_once(folder: str, cause: str) -> None:
    warnings.warn(
        f"cannot keep compiled code in {folder} ({cause}), so the next run compiles again: "
        "set NUMBA_CACHE_DIR to a folder you can write",
        stacklevel=1,
    )
