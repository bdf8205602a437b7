"""Arguments and tables for the benchmark scripts."""

import argparse
from pathlib import Path

from sets import Sets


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


def data_sets(description):
    return data_parser(description).parse_args().data


def print_table(header, rows):
    print()
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)


def percent(fraction):
    return f"{100 * fraction:.1f}"
