"""``ssp report``."""

from typing import Any

import click

from sklearn_ssp.cli import options
from sklearn_ssp.cli.running import Skipped, writing


@click.command()
@options.sequences
@options.column
@options.model
@options.output
@options.no_pairs
@options.min_probability
@options.jobs
@options.scheduler
@options.embedder
def report(fasta: tuple[str, ...], column: str | None, output: str, **settings: Any) -> None:
    """Predict, and draw the results in one HTML file.

    It works offline, and holds up to 1,000 proteins and 500,000 residues. The input is as for
    'ssp predict'.
    """
    from sklearn_ssp.cli.predicting import predict_all, read_all
    from sklearn_ssp.plot.report import render_report, within_limits

    skipped = Skipped("record(s) or file(s)")
    with writing(output, [*fasta, settings["model"]], "html", "htm") as stream:
        records = within_limits(read_all(fasta, column, skipped))
        title = ", ".join(click.format_filename(one, shorten=True) for one in fasta)
        model = click.format_filename(settings["model"], shorten=True)
        stream.write(render_report(predict_all(records, **settings), f"{title}, model {model}"))
    skipped.fail_if_any()
