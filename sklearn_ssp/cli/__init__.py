"""The ``ssp`` command: arguments in, files out.

Each subcommand imports the numerical libraries only when it runs, which keeps ``--help`` quick.
"""

import atexit
import gc
import os

import click

from sklearn_ssp import __version__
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
@click.version_option(__version__)
def main() -> None:
    """Predict a protein's structure along its chain, from the sequence alone.

    It gives helices, strands, beta-sheet pairs, disorder, accessibility, backbone angles,
    membrane segments and signal peptides. To get them all as a table:

    ssp predict proteins.fasta -o proteins.csv
    """
    interrupt_on_stop_signals()
    # Searching the libraries for garbage, on the way in and out, would be a third of a short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # OpenBLAS starts threads on import, which would spin idly while the other imports wait.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
