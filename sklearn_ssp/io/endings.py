"""What the ending of a file's name says about its format and its compression."""

from collections.abc import Collection
from pathlib import Path

from sklearn_ssp.errors import InputError
from sklearn_ssp.io.files import PathLike, compression_of

_OF_ANY_FORMAT = ("out", "dat", "fifo", "pipe")


def ending_of(path: PathLike) -> str:
    """``csv`` for ``a.CSV.gz``. Names such as ``run.2`` and ``v1.0_final`` have no ending."""
    plain = Path(Path(path).stem if compression_of(path) else path)
    ending = plain.suffix[1:].lower()
    return ending if ending.isalnum() and not ending.isdigit() else ""


def check_ending(path: PathLike, known: Collection[str], or_format: bool = False) -> None:
    """Refuse a name that may promise another format. `or_format` offers that option instead."""
    accepted = [*known, *_OF_ANY_FORMAT]
    if (ending := ending_of(path)) and ending not in accepted:
        advice = f"use .{', .'.join(accepted)} or no ending"
        raise InputError(f"cannot write .{ending}: {advice}{', or give --format' * or_format}")
