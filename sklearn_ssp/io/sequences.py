"""Reading the proteins of a sequence file, whatever its format."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from sklearn_ssp.errors import InputError, Notice, OnError, report
from sklearn_ssp.io.detection import parse_entries
from sklearn_ssp.io.entries import LineError, Lines, chain_name
from sklearn_ssp.io.files import PathLike, read_lines
from sklearn_ssp.io.gaps import alignment_widths
from sklearn_ssp.io.residues import GAPS, read_chains
from sklearn_ssp.numbering import split_range

_ROWS_COMPARED = 20
_OTHER_RANGE = "counting from 1, since the range in the name does not match the length", Notice


class FastaRecord(NamedTuple):
    """A header without its ``>``, the cleaned sequence, and whether gaps were removed from it."""

    name: str
    sequence: str
    had_gaps: bool = False


class NumberedRecord(NamedTuple):
    """A protein with the chain and the residue numbers that `Annotation` describes."""

    name: str
    sequence: str
    chain: str | None
    residue_numbers: Sequence[str | None] | None


def read_fasta(
    path: PathLike, on_error: OnError = None, *, column: str | None = None
) -> Iterator[FastaRecord]:
    """Yield the records of a FASTA file, one at a time.

    A3M, GenPept, GenBank, UniProt text, Clustal, Stockholm and tables are read too. Each chain of
    a complex is a record. A `Notice` warns of what is left out, such as gaps and ligands.

    Parameters
    ----------
    path : str or path
        The file, compressed or not. ``-`` is standard input.
    on_error : callable, optional
        Called with the `InputError` of each bad record, after which reading goes on.
        Without it the first one is raised.
    column : str, optional
        In a table, the title of the column that holds the sequences. Without it, that is
        "sequence" or a title like it.
    """
    return parse_records(path, read_leniently(path), on_error, column)


def read_leniently(path: PathLike) -> Lines:
    """Bytes that are not UTF-8 spoil only their own record."""
    return read_lines(path, errors="surrogateescape")


def parse_records(
    path: PathLike, lines: Lines, on_error: OnError, column: str | None
) -> Iterator[FastaRecord]:
    entries = parse_entries(path, lines, column)
    first = list(islice(entries, _ROWS_COMPARED))
    if not first:
        raise InputError(f"{path} holds no sequence")
    widths = alignment_widths([entry.text for entry in first])
    told: set[str] = set()  # Each notice is given once for a file.
    for number, entry in enumerate(chain(first, entries), start=1):
        name = entry.header or f"sequence_{number}"
        if entry.skipped:
            notice = f"{place_of(path, entry.line, number, name)}: {entry.skipped}"
            warnings.warn(notice, Notice, stacklevel=2)
            continue
        try:
            sequences, notices = read_chains(entry, widths)
        except InputError as error:
            line = error.line if isinstance(error, LineError) else entry.line
            report(InputError(f"{place_of(path, line, number, name)}: {error}"), on_error)
            continue
        if (found := split_range(name)) and len(found[1]) != len(sequences[0]):
            notices += (_OTHER_RANGE,)
        for text, category in notices:
            if text not in told:
                told.add(text)
                warnings.warn(f"{text}, first from {name!r:.62}", category, stacklevel=2)
        is_complex, had_gaps = len(sequences) > 1, GAPS in notices
        for k, sequence in enumerate(sequences, start=1):
            yield FastaRecord(chain_name(name, k) if is_complex else name, sequence, had_gaps)


def place_of(path: PathLike, line: int, number: int, name: str) -> str:
    return f"{path}, line {line}, record {number} ({name!r:.62})"
