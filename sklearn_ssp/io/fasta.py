"""Sequence files."""

import re
import warnings
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from sklearn_ssp.errors import GapNotice, InputError, OnError, report
from sklearn_ssp.io.cleaning import Draft
from sklearn_ssp.io.files import PathLike, read_lines
from sklearn_ssp.io.other_inputs import Lines, other_drafts

# Blank lines, comments, and the length and count with which ColabFold starts a single chain's A3M.
_PREAMBLE = re.compile(r"|;.*|#[0-9]+\t[0-9]+")


class FastaRecord(NamedTuple):
    """A header without its ``>``, the cleaned sequence, and whether gaps were removed from it."""

    name: str
    sequence: str
    had_gaps: bool = False


def read_fasta(path: PathLike, on_error: OnError = None) -> Iterator[FastaRecord]:
    """Yield the records of a FASTA file, one at a time.

    GenPept, UniProt text, Clustal, Stockholm and tables with a column "sequence" are read too.
    Gaps are removed, with one warning.

    Parameters
    ----------
    path : str or path
        The file, compressed or not. ``-`` is standard input.
    on_error : callable, optional
        Called with the `InputError` of each bad record, after which reading goes on.
        Without it the first one is raised.
    """
    # Bytes that are not UTF-8 spoil only their own record.
    lines = read_lines(path, errors="surrogateescape")
    first = next((line for line in lines if not _PREAMBLE.fullmatch(line[1].strip())), None)
    drafts = first and (other_drafts(path, first, lines) or _drafts(chain([first], lines)))
    number, told_of_gaps = 0, False
    for number, draft in enumerate(drafts or (), start=1):
        name = draft.header or f"sequence_{number}"
        try:
            sequence = draft.sequence()
        except InputError as error:
            place = f"{path}, line {draft.line}, record {number} ({name!r:.62})"
            report(InputError(f"{place}: {error}"), on_error)
            continue
        if draft.had_gaps and not told_of_gaps:
            told_of_gaps = True
            notice = f"removing gaps ('-' and '.'), first from {name!r:.62}"
            warnings.warn(notice, GapNotice, stacklevel=2)
        yield FastaRecord(name, sequence, draft.had_gaps)
    if not number:
        raise InputError(f"{path} holds no sequence")


def _drafts(lines: Lines) -> Iterator[Draft]:
    draft, start = None, 0
    for line, text in lines:
        # Joining files with `cat` leaves byte order marks in the middle.
        text = text.strip().lstrip("\ufeff")
        if text.startswith(">"):
            if draft and draft.header is None:
                yield Draft(start, None, "text stands before the first '>'")
            elif draft:
                yield draft
            draft = Draft(line, text[1:].strip())
        elif text:
            if draft is None:
                draft, start = Draft(line, None), line
            draft.add(line, text)
    if draft:
        yield draft
