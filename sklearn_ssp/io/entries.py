"""`Entry`: what each format's parser yields, before its residues are checked."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from sklearn_ssp.alphabet import is_letters
from sklearn_ssp.errors import InputError

Lines = Iterator[tuple[int, str]]
COMMENT_MARKS = (";", "#")
NOT_UTF8 = "this is not UTF-8 text: save the file as plain text in UTF-8"


class LineError(InputError):
    """A fault in one line of an entry."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


@dataclass(slots=True)
class Entry:
    """One record as it is written, with its gaps and its case."""

    line: int
    header: str | None  # None in a file that names no record.
    lines: dict[int, str] = field(default_factory=dict)  # Stripped, by their numbers.
    fault: str | None = None  # How it breaks its format's grammar, at `line`.
    skipped: str | None = None  # Why it gives no protein, though nothing is wrong with it.
    is_aligned: bool = False  # By its format.
    alignment_line: int = 0  # Where its alignment starts, in a format that can hold several.
    is_of_complex: bool = False  # It is one chain of a row that holds several.
    is_cut: bool = False  # It was too long to keep whole.

    @classmethod
    def from_text(cls, text: str, line: int = 1, header: str = "") -> Entry:
        """An entry whose residues come as one string, such as a table's cell."""
        if is_letters(text):
            return cls(line, header, {line: text})
        parts = enumerate(map(trim, text.splitlines()), start=line)
        return cls(line, header, {number: part for number, part in parts if part})

    @property
    def text(self) -> str:
        return "".join(self.lines.values())


def trim(text: str) -> str:
    # Joining files with `cat` leaves byte order marks in the middle.
    return text.strip().lstrip("\ufeff")


def is_undecoded(text: str) -> bool:
    """Whether text that was read with ``surrogateescape`` held bytes that are not UTF-8."""
    return not text.isascii() and any("\udc80" <= symbol <= "\udcff" for symbol in text)


def chain_name(name: str, number: int) -> str:
    """The name of a complex's chain. Its first word, by which other tools know it, is its own."""
    first, *rest = name.split(maxsplit=1) or ["chain"]
    return " ".join([f"{first}_{number}", *rest])
