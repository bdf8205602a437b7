"""``ssp predict``."""

from contextlib import closing
from typing import Any

import click

from sklearn_ssp.cli import options
from sklearn_ssp.cli.running import Skipped, say, working

_FORMATS = "fas jsonl csv summary gff3 jalview ss2 horiz rr a3m pml cxc".split()  # noqa: SIM905

_ANEW = "Note: predicting saved results anew, with the model default. --model chooses another."


@click.command()
@options.sequences
@options.column
@options.family
@options.model
@click.option(
    "--format",
    "format_name",
    type=click.Choice(_FORMATS),
    help="fas holds the states, and jsonl everything. csv has a row for each residue, summary "
    "for each protein, and gff3 for each segment. pml and cxc colour a structure.  "
    "[default: by the ending of --output, or else fas]",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(writable=True, allow_dash=True),
    default="-",
    help="Write to this file instead of standard output. For ss2, horiz, rr, a3m, pml and cxc, "
    "which hold one protein or structure a file, it may be a folder.",
)
@options.no_pairs
@options.min_probability
@options.jobs
@options.scheduler
@options.embedder
def predict(
    files: tuple[str, ...],
    column: str | None,
    query: str | None,
    format_name: str | None,
    output: str,
    **settings: Any,
) -> None:
    """Predict every protein in sequence or structure files.

    Give FASTA, A3M, GenPept, GenBank, UniProt text, Clustal, Stockholm, PDB, mmCIF, jsonl, or a
    table with a column 'sequence'. Files may be compressed, and '-' reads standard input. A bad
    record is named and skipped, and the exit status is then 1.

    The screen shows the states alone. For pairs, disorder, accessibility, angles and membranes
    too, add '-o FILE.csv'.
    """
    from sklearn_ssp.cli.predicting import choose_reader, predict_all, read_all
    from sklearn_ssp.io import write_predictions
    from sklearn_ssp.io.jsonl import parse_protein

    skipped = Skipped("record(s) or file(s)")
    unsaid = [] if options.names_model() else [_ANEW]

    def parse_json(record: dict) -> Any:
        if "probabilities" in record and unsaid:
            say(unsaid.pop())
        return parse_protein(record)

    read = choose_reader(column, settings["family"], query, parse_json)
    results = predict_all(read_all(files, read, skipped), **settings)
    with working(output, [*files, settings["model"]]), closing(results):
        write_predictions(results, output, format_name)
    skipped.fail_if_any()
