"""Choosing a format, and a file or a folder, for a stream of predictions."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.errors import InputError, Notice
from sklearn_ssp.io import layouts, viewer_scripts
from sklearn_ssp.io.cells import with_tabs
from sklearn_ssp.io.endings import check_ending, ending_of
from sklearn_ssp.io.files import PathLike, compression_of, open_output
from sklearn_ssp.io.folders import write_folder
from sklearn_ssp.io.gff3 import format_gff3
from sklearn_ssp.io.jsonl import format_jsonl
from sklearn_ssp.io.residue_table import format_csv
from sklearn_ssp.io.summary_table import format_summary

Files = Iterator[tuple[str, list[Annotation]]]


def _by_protein(annotations: Iterable[Annotation]) -> Files:
    return ((layouts.identifier(one), [one]) for one in annotations)


class Format(NamedTuple):
    render: Callable[[Iterable[Annotation]], Iterable[bytes]]
    split: Callable[[Iterable[Annotation]], Files] | None = None  # If one file cannot hold all.
    unit: str = "protein"
    is_table: bool = False


FORMATS = {
    "fas": Format(partial(map, layouts.format_fas)),
    "jsonl": Format(partial(map, format_jsonl)),
    "csv": Format(format_csv, is_table=True),
    "jalview": Format(layouts.format_jalview),
    "gff3": Format(format_gff3),
    "summary": Format(format_summary, is_table=True),
    "ss2": Format(partial(map, layouts.format_ss2), _by_protein),
    "horiz": Format(partial(map, layouts.format_horiz), _by_protein),
    "rr": Format(partial(map, layouts.format_rr), _by_protein),
    "a3m": Format(partial(map, layouts.format_a3m), _by_protein),
    "pml": Format(viewer_scripts.format_pml, viewer_scripts.by_structure, "structure"),
    "cxc": Format(viewer_scripts.format_cxc, viewer_scripts.by_structure, "structure"),
}
# Not .fasta or .fa: a reader of FASTA would take the states of `fas` for more residues.
_FORMAT_OF_ENDING = {
    **{name: name for name in FORMATS},
    "txt": "fas",
    "tsv": "csv",
    "ndjson": "jsonl",
    "gff": "gff3",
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
        ``-`` is standard output. For the formats that hold one protein or structure, it names a
        folder, unless there is just one and the name has a file's ending.
    format : str, optional
        "fas", "jsonl", "csv", "summary", "gff3", "jalview", "ss2", "horiz", "rr", "a3m", "pml" or
        "cxc". By default it follows the ending of `path`. No ending means "fas", and an unknown one
        is refused. In a ``.tsv`` file, "csv" and "summary" have tabs between their cells.
    """
    path, ending = os.fspath(path), ending_of(path)
    if format is None:
        check_ending(path, _FORMAT_OF_ENDING, or_format=True)
    name = format or _FORMAT_OF_ENDING.get(ending, "fas")
    if name not in FORMATS:
        raise InputError(f"there is no format {name!r}: choose from {', '.join(FORMATS)}")
    render, split, unit, is_table = FORMATS[name]
    as_folder = os.path.isdir(path) or path.endswith(("/", os.sep))
    if split:
        rest = split(annotations)
        first = list(islice(rest, 2))
        annotations = first[0][1] if first else []
        is_taken = path == "-" or (os.path.exists(path) and not os.path.isdir(path))
        wants_file = is_taken or compression_of(path)
        if len(first) > 1 and wants_file:
            raise InputError(f"each {name} file holds one {unit}: name a folder for the output")
        if as_folder or len(first) > 1 or not (wants_file or ending):
            files = ((stem, b"".join(render(own))) for stem, own in chain(first, rest))
            write_folder(path, files, f".{name}")
            if ending == name and not as_folder:
                message = f"{path} is a folder, with a file for each {unit}"
                warnings.warn(message, Notice, stacklevel=2)
            return
    with open_output(path) as stream:
        for content in render(annotations):
            stream.write(with_tabs(content) if is_table and ending == "tsv" else content)
