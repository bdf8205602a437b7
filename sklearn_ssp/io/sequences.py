"""Reading the proteins of a sequence file, whatever its format."""

import warnings
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from sklearn_ssp.errors import GapNotice, InputError, Notice, OnError, report
from sklearn_ssp.io.detection import parse_file
from sklearn_ssp.io.entries import LineError, chain_name
from sklearn_ssp.io.files import PathLike
from sklearn_ssp.io.gaps import ROWS_COMPARED, alignment_test
from sklearn_ssp.io.residues import read_chains

# Each is given once for a file.
_GAPS = GapNotice, "removing gaps ('-' and '.'), first from {}"
_STATES = Notice, "leaving out the lines of states under the sequences, first from {}"
_COMPLEX = Notice, "reading the chains of a complex apart, at ':' or '/', first in {}"


class FastaRecord(NamedTuple):
    """A header without its ``>``, the cleaned sequence, and whether gaps were removed from it."""

    name: str
    sequence: str
    had_gaps: bool = False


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
    entries = parse_file(path, column)
    first = list(islice(entries, ROWS_COMPARED))
    if not first:
        raise InputError(f"{path} holds no sequence")
    in_alignment = alignment_test([entry.text for entry in first if entry.lines])
    untold = [_GAPS, _STATES, _COMPLEX]
    for number, entry in enumerate(chain(first, entries), start=1):
        name = entry.header or f"sequence_{number}"
        if entry.skipped:
            notice = f"{_place(path, entry.line, number, name)}: {entry.skipped}"
            warnings.warn(notice, Notice, stacklevel=2)
            continue
        try:
            sequences, had_gaps, had_states = read_chains(entry, in_alignment)
        except InputError as error:
            line = error.line if isinstance(error, LineError) else entry.line
            report(InputError(f"{_place(path, line, number, name)}: {error}"), on_error)
            continue
        is_complex = len(sequences) > 1
        for kind, applies in ((_GAPS, had_gaps), (_STATES, had_states), (_COMPLEX, is_complex)):
            if applies and kind in untold:
                untold.remove(kind)
                warnings.warn(kind[1].format(f"{name!r:.62}"), kind[0], stacklevel=2)
        for k, sequence in enumerate(sequences, start=1):
            yield FastaRecord(chain_name(name, k) if is_complex else name, sequence, had_gaps)


def _place(path: PathLike, line: int, number: int, name: str) -> str:
    return f"{path}, line {line}, record {number} ({name!r:.62})"
