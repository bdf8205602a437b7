"""Time what a small job waits for: start-up, the first run, and a chain on its own. Needs Linux."""

import os
import tempfile
from pathlib import Path
from time import perf_counter
from unittest.mock import patch

from common import model_parser, print_table
from timing import run_command

from sklearn_ssp import load_model
from sklearn_ssp.io import read_fasta

ROUNDS = 3
LONE_CHAINS = [("default", 1_000), ("default", 35_000), ("esm2-8m", 35_000), ("esm2-150m", 1_000)]


def start_up(names, folder):
    """The models take turns, so that a busy minute slows them all alike."""
    (fasta := folder / "short").write_text("MKVLAWGGSE")

    def seconds(name):
        return run_command("predict", fasta, "--model", name, "-o", folder / "out")[0]

    rounds = [[seconds(name) for name in names] for _ in range(ROUNDS)]
    best = dict(zip(names, map(min, zip(*rounds, strict=True)), strict=True))
    rows = [(f"`{name}`", best[name]) for name in names]
    with patch.dict(os.environ, NUMBA_CACHE_DIR=str(folder / "compiled")):
        rows.append(("`default`, on its first run", seconds("default")))
    return [(title, f"{time:.1f}", f"{time / best['default']:.2f}") for title, time in rows]


def lone_chain(name, sequence):
    def seconds(n_jobs):
        model = load_model(name, n_jobs=n_jobs)
        model.predict([sequence[:100]])
        times = []
        while len(times) < ROUNDS and sum(times) < 10:
            start = perf_counter()
            model.predict([sequence])
            times.append(perf_counter() - start)
        return min(times)

    two, one = seconds(2), seconds(1)  # A loaded language model gains no threads.
    return f"`{name}`", f"{len(sequence):,}", f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}x"


def main():
    arguments = model_parser(__doc__).parse_args()
    names = list(dict.fromkeys(["default", *arguments.models]))
    with tempfile.TemporaryDirectory() as folder:
        print_table(["start-up", "seconds", "against `default`"], start_up(names, Path(folder)))
    joined = "".join(record.sequence for record in read_fasta(arguments.data.proteome()))
    rows = (lone_chain(name, joined[:length]) for name, length in LONE_CHAINS if name in names)
    print_table(["one chain", "residues", "seconds, one core", "seconds, two cores", "speed"], rows)


if __name__ == "__main__":
    main()
