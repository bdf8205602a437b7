"""FASTA input, and the three-line ``fas`` output."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sklearn_ssp.alphabet import check_length, check_sequence
from sklearn_ssp.annotation import Annotation
from sklearn_ssp.errors import InputError
from sklearn_ssp.io.files import PathLike, read_lines

_UNNAMED = "sequence_{}"
_LAYOUT = re.compile(r"[\s0-9]+")
_GAPS = re.compile(r"[-.]+")
_SYMBOL = re.compile(r"[^A-Za-z]")
_STATE_LINE = re.compile("[HEC]+")
_THREE_LETTER_CODES = re.compile(
    "(?:ALA|ARG|ASN|ASP|CYS|GLN|GLU|GLY|HIS|ILE|LEU|LYS|MET|PHE|PRO|SER|THR|TRP|TYR|VAL){5,}"
)


class FastaRecord(NamedTuple):
    """A header without its ``>``, the cleaned sequence, and whether gaps were removed from it."""

    name: str
    sequence: str
    had_gaps: bool = False


@dataclass
class _Draft:
    """A record being read. It keeps its first fault and ignores the lines after it."""

    number: int
    line: int
    header: str | None
    parts: list[str] = field(default_factory=list)
    length: int = 0
    had_gaps: bool = False
    stop_line: int | None = None
    fault: tuple[int, str] | None = None

    def add(self, line: int, text: str) -> None:
        if self.fault:
            return
        letters, n_gaps = _GAPS.subn("", _LAYOUT.sub("", text))
        self.had_gaps |= n_gaps > 0
        if letters and self.stop_line:
            self.fault = (self.stop_line, "'*' stands inside the sequence")
            return
        if letters.endswith("*"):
            letters, self.stop_line = letters.rstrip("*"), line
        self.length += len(letters)
        try:
            check_length(self.length)
            if symbol := _SYMBOL.search(letters):
                raise InputError(f"{symbol[0]!r} stands inside the sequence")
        except InputError as error:
            self.fault = (line, str(error))
        else:
            self.parts += [letters] if letters else []

    def finish(self, path: PathLike) -> FastaRecord:
        name = self.header or _UNNAMED.format(self.number)
        line, cause = self.fault or (self.line, "")
        if not cause:
            try:
                return FastaRecord(name, self._sequence(), self.had_gaps)
            except InputError as error:
                cause = str(error)
        raise InputError(f"{path}, line {line}, record {self.number} ({name!r:.62}): {cause}")

    def _sequence(self) -> str:
        parts = self.parts
        if (
            len(parts) == 2
            and len(parts[0]) == len(parts[1]) > 9
            and _STATE_LINE.fullmatch(parts[1])
        ):
            raise InputError("the second line holds states, not residues: remove it")
        sequence = check_sequence("".join(parts))
        if _THREE_LETTER_CODES.fullmatch(sequence):
            raise InputError("the residues are in three-letter code: use one letter for each")
        return sequence


def _drafts(path: PathLike) -> Iterator[_Draft]:
    draft, count = None, 0
    for line, text in read_lines(path):
        # Joining files with `cat` leaves byte order marks in the middle.
        text = text.strip().lstrip("\ufeff")
        if text.startswith(">"):
            if draft:
                if draft.header is None:
                    draft.fault = (draft.line, "text stands before the first '>'")
                yield draft
            count += 1
            draft = _Draft(count, line, text[1:].strip())
        elif text:
            if draft is None:
                count += 1
                draft = _Draft(count, line, None)
            draft.add(line, text)
    if draft is None:
        raise InputError(f"{path} holds no sequence")
    yield draft


def read_fasta(
    path: PathLike, on_error: Callable[[InputError], None] | None = None
) -> Iterator[FastaRecord]:
    """Yield the records of a FASTA file, one at a time.

    Parameters
    ----------
    path : str or path
        The file, compressed or not. ``-`` is standard input.
    on_error : callable, optional
        Called with the `InputError` of each bad record, after which reading goes on.
        Without it the first one is raised.
    """
    for draft in _drafts(path):
        try:
            record = draft.finish(path)
        except InputError as error:
            if on_error is None:
                raise
            on_error(error)
        else:
            yield record


def format_fas(annotation: Annotation) -> bytes:
    """Three unwrapped lines: the name, the sequence and the states."""
    if annotation.sequence is None:
        raise InputError("the fas format needs the annotation's sequence")
    name = " ".join((annotation.name or "").splitlines())
    return f">{name}\n{annotation.sequence}\n{annotation.states}\n".encode()
