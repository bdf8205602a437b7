"""The package's own errors."""

from collections.abc import Callable


class InputError(ValueError):
    """Sequences, labels or files that cannot be used. The message names the cause."""


class DownloadError(InputError, OSError):
    """A file that could not be fetched whole."""


class Notice(UserWarning):
    """Part of an input was left out or changed. The commands print it as one line."""


class GapNotice(Notice):
    """Gaps were removed, so positions no longer match the alignment's columns."""


OnError = Callable[[InputError], None] | None


def report(error: InputError, on_error: OnError) -> None:
    """Hand one item's error to the caller's function, or raise it if there is none."""
    if on_error is None:
        raise error from None
    on_error(error)
