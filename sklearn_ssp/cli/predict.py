"""``ssp predict``."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from sklearn_ssp.cli import options
from sklearn_ssp.cli.running import Skipped, say, writing
from sklearn_ssp.errors import InputError

_FORMATS = ("fas", "jsonl")
_OTHER_ENDINGS = {"csv", "horiz", "html", "json", "rr", "ss2", "tsv", "xlsx", "zip"}


@click.command()
@click.argument("fasta", type=click.Path(exists=True, dir_okay=False, allow_dash=True))
@options.model
@click.option(
    "--format",
    "format_name",
    type=click.Choice(_FORMATS),
    help="fas holds the states; jsonl adds pairs, sheets and probabilities.  "
    "[default: by the ending of --output, or else fas]",
)
@options.output
@options.no_pairs
@options.jobs
@options.embedder
def predict(
    fasta: str, model: str, format_name: str | None, output: str, no_pairs: bool, **settings: Any
) -> None:
    """Predict every protein of a FASTA file.

    The file may be compressed, and '-' reads standard input. A bad record is named and skipped,
    and the exit status is then 1.
    """
    from sklearn_ssp.io import format_fas, format_jsonl
    from sklearn_ssp.models import load_model, predict_stream
    from sklearn_ssp.progress import progress_bar

    render = {"fas": format_fas, "jsonl": format_jsonl}[format_name or _format_by_ending(output)]
    skipped, n_written = Skipped("record(s)"), 0
    with writing(output, [fasta, model]) as stream:
        predictor = load_model(model, pairs=not no_pairs, **settings)
        results = predict_stream(predictor, _records(fasta, skipped))
        for annotation in progress_bar(None, "Predicting", iterable=results, unit=" proteins"):
            stream.write(render(annotation))
            n_written += 1
        if not n_written:
            raise InputError(f"{fasta} holds no protein that can be predicted")
    skipped.fail_if_any()


def _format_by_ending(output: str) -> str:
    for suffix in reversed(Path(output).suffixes[-2:]):
        if (ending := suffix[1:].lower()) in _FORMATS:
            return ending
        if ending in _OTHER_ENDINGS:
            raise click.UsageError(f"cannot write {suffix}: use .fas or .jsonl, or give --format")
    return "fas"


def _records(fasta: str, skipped: Skipped) -> Iterator[tuple[str, str]]:
    from sklearn_ssp.io import read_fasta

    told_of_gaps = False
    for name, sequence, had_gaps in read_fasta(fasta, on_error=skipped):
        if had_gaps and not told_of_gaps:
            say(f"Note: removing gaps ('-' and '.'), first from {name!r:.62}")
            told_of_gaps = True
        yield name, sequence
