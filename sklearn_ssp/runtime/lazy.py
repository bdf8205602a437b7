"""Sequences whose items are not in memory."""

import pickle
import threading
from array import array
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import IO, Any

_RECENT = 64


class Spool(Sequence):
    """Items in a scratch file. Any number of threads may read them."""

    def __init__(self, file: IO[bytes], items: Iterable[Any]) -> None:
        self._file, self._ends, self._lock = file, array("q", [0]), threading.Lock()
        for item in items:
            pickle.dump(item, file)
            self._ends.append(file.tell())
        self._recent = lru_cache(_RECENT)(self._read)  # A step reads an item's fields one by one.

    def _read(self, index: int) -> Any:
        start, stop = self._ends[index], self._ends[index + 1]
        with self._lock:
            self._file.seek(start)
            content = self._file.read(stop - start)
        return pickle.loads(content)

    def __getitem__(self, index: Any) -> Any:
        return self._recent(range(len(self))[index])

    def __len__(self) -> int:
        return len(self._ends) - 1


class _Mapped(Sequence):
    def __init__(self, function: Callable, sources: Sequence[Sequence]) -> None:
        self._function, self._sources = function, sources

    def __getitem__(self, index: Any) -> Any:
        return self._function(*(source[index] for source in self._sources))

    def __len__(self) -> int:
        return len(self._sources[0])


def mapped(function: Callable, *sources: Sequence) -> Sequence:
    """Like ``list(map(...))``, but items that are not in memory are mapped only when read."""
    if any(isinstance(source, Spool | _Mapped) for source in sources):
        return _Mapped(function, sources)
    return list(map(function, *sources, strict=True))
