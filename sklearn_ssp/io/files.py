"""Opening files, compressed or not."""

import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from xopen import xopen

from sklearn_ssp.errors import InputError

PathLike = str | os.PathLike[str]
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")


@contextmanager
def open_text(path: PathLike, errors: str = "strict") -> Iterator[IO[str]]:
    """Open a UTF-8 file, or standard input for ``-``. The block should do nothing but read."""
    source = sys.stdin.buffer if path == "-" else path
    with xopen(source, "rt", encoding="utf-8-sig", errors=errors, threads=0) as stream:
        try:
            yield stream
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8 text: save it as plain text in UTF-8") from None
        except Exception as error:  # Each decompressor has error classes of its own.
            raise InputError(f"{path} is damaged or cut short: {error}") from error


def read_lines(path: PathLike, errors: str = "strict") -> Iterator[tuple[int, str]]:
    """Yield the numbered lines of a file."""
    with open_text(path, errors) as lines:
        yield from enumerate(lines, start=1)


@contextmanager
def open_output(path: str) -> Iterator[IO[bytes]]:
    """Standard output for ``-``, or else a file that appears once it is complete."""
    if path.endswith(("/", os.sep)) or os.path.isdir(path):
        raise InputError(f"this output needs the name of a file, not of a folder: {path!r}")
    # Replacing what /dev/stdout points to would undo a `>>`.
    if path == "-" or (os.path.exists(path) and os.path.samestat(os.stat(path), os.fstat(1))):
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    else:
        with write_atomically(path) as stream:
            yield stream


def partial_name() -> str:
    """A hidden name for unfinished output."""
    return f".partial-{uuid.uuid4().hex[:8]}"


@contextmanager
def write_atomically(path: PathLike) -> Iterator[IO[bytes]]:
    """Write a file that appears under its name only once it is complete."""
    if os.path.exists(path) and not os.path.isfile(path):  # A device or pipe cannot be replaced.
        with open(path, "wb") as stream:
            yield stream
        return
    target = Path(path).resolve()
    # The name keeps its ending, from which xopen takes the compression.
    partial = target.with_name(partial_name() + target.suffix)
    try:
        with xopen(partial, "wb", threads=0) as stream:
            if target.exists():
                partial.chmod(target.stat().st_mode)
            yield stream
        partial.replace(target)
    except OSError as error:
        if error.filename in (partial, str(partial)):
            error.filename = path
        raise
    finally:
        partial.unlink(missing_ok=True)
