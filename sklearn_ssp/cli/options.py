"""Options that several subcommands take."""

from collections.abc import Callable
from functools import reduce

import click
from click.core import ParameterSource


def _all_of(*options: Callable) -> Callable:
    return lambda command: reduce(lambda done, option: option(done), reversed(options), command)


def names_model() -> bool:
    """Whether the user gave --model."""
    return click.get_current_context().get_parameter_source("model") != ParameterSource.DEFAULT


datasets = click.argument(
    "datasets",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, dir_okay=False, allow_dash=True),
)
sequences = click.argument(
    "files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, allow_dash=True)
)
column = click.option(
    "--column",
    metavar="NAME",
    help="In a table, the title of the column that holds the sequences.  [default: sequence, or "
    "a title like it]",
)
family = _all_of(
    click.option(
        "--family",
        is_flag=True,
        help="Each file is an alignment of one family: predict its first row, with the help of "
        "the others.",
    ),
    click.option("--query", metavar="NAME", help="With --family: the row to predict instead."),
)
model = click.option(
    "--model",
    default="default",
    show_default=True,
    metavar="NAME_OR_FILE",
    help="default, esm2-8m, esm2-35m, esm2-150m, esm2-650m, or a joblib file from someone you "
    "trust.",
)
output = click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, writable=True, allow_dash=True),
    default="-",
    help="Write to this file instead of standard output.",
)
no_pairs = click.option(
    "--no-pairs", is_flag=True, help="Leave out the beta pairs, which is faster."
)
min_probability = click.option(
    "--min-probability",
    type=click.FloatRange(0, 1),
    metavar="P",
    help="Report only pairs above this probability. Lower it for more pairs, of which fewer are "
    "right.  [default: the model's own]",
)
jobs = click.option(
    "--jobs",
    "n_jobs",
    type=click.IntRange(min=1),
    callback=lambda _context, _option, count: count or -1,
    help="Cores to use.  [default: all]",
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Predict on this running Dask cluster."
)
# Named as the parameters of ESMEmbedder.
embedder = _all_of(
    click.option(
        "--weights",
        type=click.Path(exists=True, file_okay=False, resolve_path=True),
        help="ESM-2: a folder with the language model, instead of downloading it.",
    ),
    click.option(
        "--cache",
        type=click.Path(file_okay=False),
        help="ESM-2: a folder that keeps each sequence's features for later runs.",
    ),
    click.option(
        "--provider", metavar="NAME", help="ESM-2: where to compute, such as CUDAExecutionProvider."
    ),
    click.option(
        "--precision",
        type=click.Choice(["auto", "int8", "float32"]),
        help="ESM-2: auto is int8 on the CPU.",
    ),
)
