"""Arguments and tables for the benchmark scripts."""

import argparse
from itertools import chain
from pathlib import Path

from sets import Sets

from sklearn_ssp import load_model
from sklearn_ssp.models.recipes import SHIPPED


def data_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "data",
        nargs="?",
        type=lambda name: Sets(Path(name)),
        default=Sets(None),
        help="a folder that holds the data sets; without it they are downloaded",
    )
    return parser


def model_parser(description, names=SHIPPED):
    parser = data_parser(description)
    parser.add_argument("--models", nargs="+", choices=names, default=list(names))
    parser.add_argument("--cache", help="a folder for the language model's features")
    return parser


def load_with_cache(name, folder, **settings):
    """The offline model has no features to keep, and refuses a folder."""
    return load_model(name, cache=None if name == "default" else folder, **settings)


def data_sets(description):
    return data_parser(description).parse_args().data


def print_table(header, rows):
    print()
    for row in chain([header, ["---"] * len(header)], rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)


def percent(fraction):
    return f"{100 * fraction:.1f}"
