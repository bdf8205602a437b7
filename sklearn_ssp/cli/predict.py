"""``ssp predict``."""

from contextlib import closing
from typing import Any

import click

from sklearn_ssp.cli import options
from sklearn_ssp.cli.running import Skipped, working


@click.command()
@options.sequences
@options.column
@options.model
@click.option(
    "--format",
    "format_name",
    type=click.Choice(["fas", "jsonl", "csv", "jalview", "ss2", "horiz", "rr"]),
    help="fas holds the states; jsonl and csv add probabilities and pairs.  "
    "[default: by the ending of --output, or else fas]",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(writable=True, allow_dash=True),
    default="-",
    help="Write to this file instead of standard output. For ss2, horiz and rr, which hold one "
    "protein a file, it may be a folder.",
)
@options.no_pairs
@options.min_probability
@options.jobs
@options.scheduler
@options.embedder
def predict(
    fasta: tuple[str, ...],
    column: str | None,
    format_name: str | None,
    output: str,
    **settings: Any,
) -> None:
    """Predict every protein in sequence files.

    Give FASTA, A3M, GenPept, GenBank, UniProt text, Clustal, Stockholm, or a table with a column
    'sequence'. Files may be compressed, and '-' reads standard input. A bad record is named and
    skipped, and the exit status is then 1.
    """
    from sklearn_ssp.cli.predicting import predict_all, read_all
    from sklearn_ssp.io import write_predictions

    skipped = Skipped("record(s) or file(s)")
    results = predict_all(read_all(fasta, column, skipped), **settings)
    with working(output, [*fasta, settings["model"]]), closing(results):
        write_predictions(results, output, format_name)
    skipped.fail_if_any()
