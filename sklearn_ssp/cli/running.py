"""What surrounds each subcommand's work: its output, its messages and its exit status."""

import io
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import IO

import click

from sklearn_ssp.errors import InputError, Notice

_COMPILING_ONCE = "Compiling for this machine. Only the first run needs this."
_COMPILING_ALWAYS = "Compiling. To do so only once, set NUMBA_CACHE_DIR to a folder you can write."
_OUT_OF_MEMORY = "out of memory: try --jobs 1, a smaller model or less input, or get more memory"


def say(message: str) -> None:
    """Write to standard error, above any progress bar."""
    from tqdm import tqdm

    try:
        tqdm.write(message, file=sys.stderr)
    except OSError:  # The terminal is gone, but the results may still be wanted.
        sys.stderr = io.StringIO()


class Skipped:
    """An `on_error` that names each bad item, and makes the command fail once it has finished."""

    def __init__(self, kind: str, tell: Callable[[str], None] = say) -> None:
        self._kind, self._tell, self._count = kind, tell, 0

    def __call__(self, error: InputError) -> None:
        self._count += 1
        self._tell(f"Error: {error}")

    def fail_if_any(self) -> None:
        if self._count:
            raise click.ClickException(f"skipped {self._count} bad {self._kind} and wrote the rest")


@contextmanager
def working(
    output: str, inputs: Iterable[str], tell: Callable[[str], None] = say
) -> Iterator[None]:
    """Guard the inputs, and turn the work's warnings and failures into messages."""
    from sklearn_ssp.runtime.compiled import CAN_CACHE, on_first_compilation

    if not output:
        raise click.UsageError("-o needs a name")
    if output != "-" and os.path.isfile(output):
        sources = [os.fstat(0)] if "-" in inputs else []
        sources += [os.stat(name) for name in inputs if os.path.isfile(name)]
        if any(os.path.samestat(os.stat(output), source) for source in sources):
            raise click.UsageError("the output would overwrite the input")
    try:
        with (
            on_first_compilation(lambda: say(_COMPILING_ONCE if CAN_CACHE else _COMPILING_ALWAYS)),
            warnings.catch_warnings(action="always", category=Notice),
        ):
            warnings.showwarning = lambda message, *_, **__: tell(f"Note: {message}")
            yield
    except InputError as error:
        raise click.ClickException(str(error)) from None
    except BrokenPipeError:
        raise  # Click ends quietly.
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        raise click.ClickException(f"{place}{error.strerror or error}") from None
    except MemoryError:
        raise click.ClickException(_OUT_OF_MEMORY) from None


@contextmanager
def writing(
    output: str,
    inputs: Iterable[str],
    *endings: str,
    or_format: bool = False,
    tell: Callable[[str], None] = say,
) -> Iterator[IO[bytes]]:
    """Open the output before the work begins, so that a bad name costs no time."""
    from sklearn_ssp.io.endings import check_ending
    from sklearn_ssp.io.files import open_output

    with working(output, inputs, tell):
        if endings:
            check_ending(output, endings, or_format)
        with open_output(output) as stream:
            yield stream
