"""FASTA input, and the three-line ``fas`` output."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sklearn_ssp.alphabet import check_length, check_sequence
from sklearn_ssp.annotation import Annotation
from sklearn_ssp.errors import InputError, OnError, report
from sklearn_ssp.io.files import PathLike, read_lines

_UNNAMED = "sequence_{}"
_NARROWEST_WRAP = 50
_LAYOUT = re.compile(r"[\s0-9]+")
_GAPS = re.compile(r"[-.]+")
_SYMBOL = re.compile(r"[^A-Za-z]")
_NAME_LIKE = re.compile(r"^[A-Za-z]{1,9}[0-9]|[a-z][^A-Za-z]*[A-Z]|[A-Z][^A-Za-z]*[a-z]")
_PIR_HEADER = re.compile("[PF]1;")
# Prose, an accession number alone, and the start of a GenPept sequence.
_TEXT = re.compile(r"^[A-Z][a-z]{3,}\s+[A-Za-z]+\b|^[A-Z]{1,3}[0-9][A-Z0-9]{3}[0-9]+$|^ORIGIN$")
_STATES = re.compile("[HEC]{10,}|[GHIEBSTC]{30,}")
_THREE_LETTER_CODES = re.compile(
    "(?:ALA|ARG|ASN|ASP|CYS|GLN|GLU|GLY|HIS|ILE|LEU|LYS|MET|PHE|PRO|SER|THR|TRP|TYR|VAL"
    "|ASX|GLX|MSE|PYL|SEC|TER|UNK|XAA){5,}"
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
    widths: list[int] = field(default_factory=list)
    length: int = 0
    had_gaps: bool = False
    stop_line: int | None = None
    fault: tuple[int, str] | None = None

    def add(self, line: int, text: str) -> None:
        if self.fault:
            return
        if _TEXT.search(text) or (self.header is None and _NAME_LIKE.search(text)):
            self.fault = (line, f"{text!r:.30} looks like a name or a note, not like residues")
            return
        columns = _LAYOUT.sub("", text)
        self.widths += [len(columns)] if columns.strip("*") else []
        letters, n_gaps = _GAPS.subn("", columns)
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
        if not self.parts and re.search("[A-Z]{20}", self.header or ""):
            raise InputError("the sequence is empty: it must start on the line after the name")
        sequence = check_sequence("".join(self.parts))
        half = len(self.parts) // 2
        upper, lower = "".join(self.parts[:half]), "".join(self.parts[half:])
        if len(upper) == len(lower) and _STATES.fullmatch(lower) and not _STATES.fullmatch(upper):
            raise InputError("the second half holds states, not residues: remove it")
        if self.header is None and not _is_wrapped(self.widths):
            raise InputError("these lines may be several sequences: give each a '>name' line")
        if _PIR_HEADER.match(self.header or ""):
            raise InputError("this is PIR format, whose title line would be read as residues")
        if _THREE_LETTER_CODES.fullmatch(sequence):
            raise InputError("the residues are in three-letter code: use one letter for each")
        return sequence


def _is_wrapped(widths: list[int]) -> bool:
    """Whether lines are evidently one sequence: of one width, but for a shorter last one."""
    *full, last = widths
    if not full:
        return True
    if len(set(full)) > 1 or last > full[0]:
        return False
    if last == full[0] < _NARROWEST_WRAP:  # A list of peptides.
        return False
    return len(full) > 1 or full[0] % 10 == 0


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


def read_fasta(path: PathLike, on_error: OnError = None) -> Iterator[FastaRecord]:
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
            report(error, on_error)
        else:
            yield record


def format_fas(annotation: Annotation) -> bytes:
    """Three unwrapped lines: the name, the sequence and the states."""
    if annotation.sequence is None:
        raise InputError("the fas format needs the annotation's sequence")
    name = " ".join((annotation.name or "").splitlines())
    return f">{name}\n{annotation.sequence}\n{annotation.states}\n".encode()
