"""Choosing a format, and a file or a folder, for a stream of predictions."""

import os
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.errors import InputError
from sklearn_ssp.io import layouts
from sklearn_ssp.io.endings import check_ending, ending_of
from sklearn_ssp.io.files import PathLike, compression_of, open_output
from sklearn_ssp.io.folders import write_folder
from sklearn_ssp.io.jsonl import format_jsonl
from sklearn_ssp.io.residue_table import format_csv


class Format(NamedTuple):
    render: Callable[[Iterable[Annotation]], Iterable[bytes]]
    holds_one: bool = False


FORMATS = {
    "fas": Format(partial(map, layouts.format_fas)),
    "jsonl": Format(partial(map, format_jsonl)),
    "csv": Format(format_csv),
    "jalview": Format(layouts.format_jalview),
    "ss2": Format(partial(map, layouts.format_ss2), holds_one=True),
    "horiz": Format(partial(map, layouts.format_horiz), holds_one=True),
    "rr": Format(partial(map, layouts.format_rr), holds_one=True),
}
# Not .fasta or .fa: a reader of FASTA would take the states of `fas` for more residues.
_FORMAT_OF_ENDING = {
    **{name: name for name in FORMATS},
    "txt": "fas",
    "ndjson": "jsonl",
    "jva": "jalview",
    "annotations": "jalview",
}


def write_predictions(
    annotations: Iterable[Annotation], path: PathLike, format: str | None = None
) -> None:
    """Write annotations as they come. Nothing appears under `path` until all are written.

    Parameters
    ----------
    annotations : iterable of Annotation
    path : str or path
        ``-`` is standard output. For the formats that hold one protein, it names a folder, unless
        there is one protein and the name has a file's ending.
    format : {"fas", "jsonl", "csv", "jalview", "ss2", "horiz", "rr"}, optional
        By default it follows the ending of `path`. No ending means "fas", and an unknown one is
        refused.
    """
    path, ending = os.fspath(path), ending_of(path)
    if format is None:
        check_ending(path, _FORMAT_OF_ENDING, or_format=True)
    name = format or _FORMAT_OF_ENDING.get(ending, "fas")
    if name not in FORMATS:
        raise InputError(f"there is no format {name!r}: choose from {', '.join(FORMATS)}")
    render, holds_one = FORMATS[name]
    as_folder = os.path.isdir(path) or path.endswith(("/", os.sep))
    if holds_one:
        rest = iter(annotations)
        first = list(islice(rest, 2))
        annotations = chain(first, rest)
        is_taken = path == "-" or (os.path.exists(path) and not os.path.isdir(path))
        wants_file = is_taken or compression_of(path)
        if len(first) > 1 and wants_file:
            raise InputError(f"an {name} file holds one protein: name a folder for the output")
        as_folder |= len(first) > 1 or not (wants_file or ending)
    if holds_one and as_folder:
        files = ((layouts.identifier(one), b"".join(render([one]))) for one in annotations)
        return write_folder(path, files, f".{name}")
    with open_output(path) as stream:
        for content in render(annotations):
            stream.write(content)
