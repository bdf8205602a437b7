"""The ``ssp`` command: arguments in, files out."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

import click

from sklearn_ssp.errors import InputError

_FORMATS = ("fas", "jsonl")
_OTHER_ENDINGS = {"csv", "horiz", "html", "json", "rr", "ss2", "tsv", "xlsx", "zip"}


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sklearn-ssp")
def main() -> None:
    """Predict protein secondary structure and beta-sheet pairs from sequence alone."""
    # A scheduler's kill unwinds like Ctrl-C, which removes any partial file.
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@main.command()
@click.argument("fasta", type=click.Path(exists=True, dir_okay=False, allow_dash=True))
@click.option(
    "--model",
    default="default",
    show_default=True,
    metavar="NAME_OR_FILE",
    help="A shipped model, or a joblib file from someone you trust.",
)
@click.option(
    "--format",
    "format_name",
    type=click.Choice(_FORMATS),
    help="fas holds the states; jsonl adds pairs, sheets and probabilities.  "
    "[default: by the ending of --output, or else fas]",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, writable=True, allow_dash=True),
    default="-",
    help="Write to this file instead of standard output.",
)
@click.option("--no-pairs", is_flag=True, help="Run the local network alone, which is faster.")
@click.option("--jobs", type=click.IntRange(min=1), help="Threads to use.  [default: all cores]")
def predict(
    fasta: str, model: str, format_name: str | None, output: str, no_pairs: bool, jobs: int | None
) -> None:
    """Predict every protein of a FASTA file, compressed or not. '-' reads standard input.

    A bad record is named and skipped, and the exit status is then 1.
    """
    format_name = format_name or _format_by_ending(output)
    if output.endswith(("/", os.sep)):
        raise click.UsageError(f"-o takes the name of a file, not of a folder: {output}")
    if output != "-" and os.path.exists(output):
        if fasta != "-" and os.path.samefile(output, fasta):
            raise click.UsageError("the output would overwrite the input")
        if os.path.samestat(os.stat(output), os.fstat(1)):
            output = "-"  # Such as /dev/stdout: replacing what it points to would undo a `>>`.
    try:
        n_skipped = _predict(fasta, model, format_name, output, no_pairs, jobs or -1)
    except InputError as error:
        raise click.ClickException(str(error)) from None
    except BrokenPipeError:
        raise  # Click ends quietly.
    except OSError as error:
        place = "standard output" if output == "-" else output
        place = fasta if error.filename == fasta else place
        raise click.ClickException(f"{place}: {error.strerror or error}") from None
    if n_skipped:
        raise click.ClickException(f"skipped {n_skipped} bad record(s) and wrote the rest")


def _format_by_ending(output: str) -> str:
    for suffix in reversed(Path(output).suffixes[-2:]):
        if (ending := suffix[1:].lower()) in _FORMATS:
            return ending
        if ending in _OTHER_ENDINGS:
            raise click.UsageError(f"cannot write {suffix}: use .fas or .jsonl, or give --format")
    return "fas"


def _predict(
    fasta: str, model_name: str, format_name: str, output: str, no_pairs: bool, n_jobs: int
) -> int:
    """Returns the number of records skipped."""
    from sklearn_ssp.core.compiled import on_first_compilation
    from sklearn_ssp.io import format_fas, format_jsonl, read_fasta
    from sklearn_ssp.io.files import write_atomically
    from sklearn_ssp.models import load_model, predict_stream
    from sklearn_ssp.progress import progress_bar

    model = load_model(model_name, pairs=not no_pairs, n_jobs=n_jobs)
    render = {"fas": format_fas, "jsonl": format_jsonl}[format_name]
    bar = progress_bar(None, "Predicting", unit=" proteins")
    n_skipped = n_written = 0

    def say(message: str) -> None:
        bar.write(message, file=sys.stderr)

    def skip(error: InputError) -> None:
        nonlocal n_skipped
        n_skipped += 1
        say(f"Error: {error}")

    def records() -> Iterator[tuple[str, str]]:
        told_of_gaps = False
        for name, sequence, had_gaps in read_fasta(fasta, on_error=skip):
            if had_gaps and not told_of_gaps:
                say(f"Note: removing gaps ('-' and '.'), first from {name!r:.62}")
                told_of_gaps = True
            yield name, sequence

    notice = "Compiling for this machine. Only the first run needs this."
    destination = nullcontext(sys.stdout.buffer) if output == "-" else write_atomically(output)
    with bar, on_first_compilation(lambda: say(notice)), destination as stream:
        for annotation in predict_stream(model, records()):
            stream.write(render(annotation))
            n_written += 1
            bar.update()
        stream.flush()
        if not n_written:
            raise InputError(f"{fasta} holds no protein that can be predicted")
    return n_skipped
