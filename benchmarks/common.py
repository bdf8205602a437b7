"""Arguments and tables for the benchmark scripts."""

import argparse
from pathlib import Path


def data_folder(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    return parser.parse_args().data


def print_table(header, rows):
    print()
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)


def percent(fraction):
    return f"{100 * fraction:.1f}"
