"""What surrounds each subcommand's work: its output, its messages and its exit status."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import IO

import click

from sklearn_ssp.errors import InputError

_COMPILING = "Compiling for this machine. Only the first run needs this."


def say(message: str) -> None:
    """Write to standard error, above any progress bar."""
    from tqdm import tqdm

    tqdm.write(message, file=sys.stderr)


class Skipped:
    """An `on_error` that names each bad item, and makes the command fail once it has finished."""

    def __init__(self, kind: str) -> None:
        self._kind, self._count = kind, 0

    def __call__(self, error: InputError) -> None:
        self._count += 1
        say(f"Error: {error}")

    def fail_if_any(self) -> None:
        if self._count:
            raise click.ClickException(f"skipped {self._count} bad {self._kind} and wrote the rest")


@contextmanager
def writing(output: str, inputs: Iterable[str | os.PathLike]) -> Iterator[IO[bytes]]:
    """Open the output before the work begins, and turn the work's failures into messages."""
    from sklearn_ssp.core.compiled import on_first_compilation
    from sklearn_ssp.io.files import write_atomically

    names = [os.fspath(name) for name in inputs]
    if output.endswith(("/", os.sep)) or not output:
        raise click.UsageError(f"-o takes the name of a file, not of a folder: {output!r}")
    if output != "-" and os.path.exists(output):
        if any(os.path.isfile(name) and os.path.samefile(output, name) for name in names):
            raise click.UsageError("the output would overwrite the input")
        if os.path.samestat(os.stat(output), os.fstat(1)):
            output = "-"  # Such as /dev/stdout: replacing what it points to would undo a `>>`.
    destination = nullcontext(sys.stdout.buffer) if output == "-" else write_atomically(output)
    try:
        with on_first_compilation(lambda: say(_COMPILING)), destination as stream:
            yield stream
            stream.flush()
    except InputError as error:
        raise click.ClickException(str(error)) from None
    except BrokenPipeError:
        raise  # Click ends quietly.
    except OSError as error:
        place = error.filename or ("standard output" if output == "-" else output)
        raise click.ClickException(f"{place}: {error.strerror or error}") from None
