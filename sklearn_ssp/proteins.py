"""The proteins of any file that holds sequences: sequence files, structures and JSON Lines."""

from collections.abc import Callable, Iterator
from copy import replace
from typing import Any

from sklearn_ssp.errors import OnError
from sklearn_ssp.io.detection import tell_kind
from sklearn_ssp.io.files import PathLike
from sklearn_ssp.io.jsonl import parse_lines, parse_protein
from sklearn_ssp.io.sequences import parse_records, read_leniently


def read_proteins(
    path: PathLike, on_error: OnError = None, *, column: str | None = None
) -> Iterator[Any]:
    """Yield records for `predict_stream` from a sequence file, a structure or JSON Lines.

    The parameters are those of `read_fasta`. The records of a structure keep the author's chains
    and residue numbers.
    """
    return read_records(path, on_error, column, parse_protein)


def read_records(
    path: PathLike, on_error: OnError, column: str | None, parse_json: Callable[[dict], Any]
) -> Iterator[Any]:
    kind, lines = tell_kind(read_leniently(path), column)
    if kind == "sequences":
        yield from parse_records(path, lines, on_error, column)
    elif kind == "jsonl":
        for number, record in enumerate(parse_lines(path, lines, parse_json, on_error), start=1):
            yield record if record.name else replace(record, name=f"sequence_{number}")
    else:
        from sklearn_ssp.structure.sequences import parse_chains  # Slow to import.

        content = "".join(text for _, text in lines).encode(errors="surrogateescape")
        yield from parse_chains(path, content.decode(errors="replace"), on_error)
