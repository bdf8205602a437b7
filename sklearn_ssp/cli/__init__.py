"""The ``ssp`` command: arguments in, files out.

Each subcommand imports the numerical libraries only when it runs, which keeps ``--help`` quick.
"""

import atexit
import gc

import click

from sklearn_ssp.cli.annotate import annotate
from sklearn_ssp.cli.evaluate import evaluate
from sklearn_ssp.cli.predict import predict
from sklearn_ssp.cli.report import report
from sklearn_ssp.cli.signals import interrupt_on_stop_signals
from sklearn_ssp.cli.train import train


@click.group(
    commands=[predict, report, annotate, train, evaluate],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="sklearn-ssp")
def main() -> None:
    """Predict protein secondary structure and beta-sheet pairs from sequence alone."""
    interrupt_on_stop_signals()
    # Searching the libraries for garbage, on the way in and out, would be a third of a short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
