"""Opening files, compressed or not."""

import io
import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast

from xopen import xopen

from sklearn_ssp.errors import InputError

PathLike = str | os.PathLike[str]
COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")


def compression_of(path: PathLike) -> str | None:
    """The compression that a name asks for, such as ``gz``."""
    suffix = Path(path).suffix.lower()
    return suffix[1:] if suffix in COMPRESSIONS else None


@contextmanager
def open_text(path: PathLike, errors: str = "strict") -> Iterator[IO[str]]:
    """Open a UTF-8 file, or standard input for ``-``. The block should do nothing but read."""
    source = sys.stdin.buffer if path == "-" else path
    with xopen(source, "rt", encoding="utf-8-sig", errors=errors, threads=0) as stream:
        try:
            yield stream
        except UnicodeDecodeError:
            raise InputError(f"{path} is not UTF-8 text: save it as plain text in UTF-8") from None
        except MemoryError:
            raise
        except Exception as error:  # Each decompressor has error classes of its own.
            raise InputError(f"{path} is damaged or cut short: {error}") from error


def read_lines(path: PathLike, errors: str = "strict") -> Iterator[tuple[int, str]]:
    """Yield the numbered lines of a file."""
    with open_text(path, errors) as lines:
        yield from enumerate(lines, start=1)


def read_bytes(path: PathLike) -> bytes:
    """A whole file, decompressed as its content requires, whatever its name."""
    with xopen(io.BytesIO(Path(path).read_bytes()), "rb", threads=0) as stream:
        return stream.read()


@contextmanager
def errors_named(name: PathLike) -> Iterator[None]:
    """Give the block's `OSError` the user's name for the file. A failed write comes with none."""
    try:
        yield
    except OSError as error:
        error.filename = name
        raise


class _NamedStream:
    """A stream whose errors name it, which tells them from those of the work that fills it."""

    def __init__(self, stream: IO[bytes], name: PathLike) -> None:
        self._stream, self._name = stream, name

    def write(self, content: Any) -> int:
        try:  # A context manager would take longer than most writes.
            return self._stream.write(content)
        except OSError as error:
            error.filename = self._name
            raise

    def __getattr__(self, attribute: str) -> Any:
        value = getattr(self._stream, attribute)
        return errors_named(self._name)(value) if callable(value) else value


@contextmanager
def open_output(path: str) -> Iterator[IO[bytes]]:
    """Standard output for ``-``, or else a file that appears once it is complete."""
    if path.endswith(("/", os.sep)) or os.path.isdir(path):
        raise InputError(f"this output needs the name of a file, not of a folder: {path!r}")
    # Replacing what /dev/stdout points to would undo a `>>`.
    if path == "-" or (os.path.exists(path) and os.path.samestat(os.stat(path), os.fstat(1))):
        sys.stdout.flush()
        stream = cast(IO[bytes], _NamedStream(sys.stdout.buffer, "standard output"))
        yield stream
        stream.flush()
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
        with _write_as(path, path) as stream:
            yield stream
        return
    target = Path(path).resolve()
    partial = target.with_name(partial_name())
    try:
        with _write_as(partial, path) as stream:
            if target.exists():
                with errors_named(path):
                    partial.chmod(target.stat().st_mode)
            yield stream
        with errors_named(path):
            partial.replace(target)
    finally:
        with suppress(OSError):  # It may never have been made, and then the first error says why.
            partial.unlink()


@contextmanager
def _write_as(file: PathLike, name: PathLike) -> Iterator[IO[bytes]]:
    """Write `file`, with the compression and the errors of one called `name`."""
    opened = ExitStack()
    try:
        with errors_named(name):
            plain = opened.enter_context(open(file, "wb"))  # noqa: SIM115
            stream = opened.enter_context(
                xopen(plain, "wb", threads=0, format=compression_of(name))
            )
        yield cast(IO[bytes], _NamedStream(stream, name))
    finally:
        with errors_named(name):
            opened.close()
