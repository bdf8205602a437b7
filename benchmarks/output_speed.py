"""Time each writer against the prediction that it writes, and a full report in a browser."""

import tempfile
import tracemalloc
from dataclasses import replace
from itertools import chain, islice, repeat
from pathlib import Path
from statistics import median
from time import perf_counter

import numpy as np
from browsers import open_browser
from common import data_sets, print_table

from sklearn_ssp import load_model
from sklearn_ssp.io import read_fasta, write_predictions
from sklearn_ssp.io.predictions import FORMATS
from sklearn_ssp.models import predict_stream
from sklearn_ssp.plot.report import MOST_PROTEINS, MOST_RESIDUES, render_report

N_WRITTEN, N_DISTINCT, N_CHANGES = 400, 50, 30
# It calls back once the named protein is on the screen.
WAIT_FOR = """
const [name, link, done] = arguments, start = link === null ? 0 : performance.now();
if (link !== null) document.querySelectorAll("#list a")[link].click();
const check = () => document.getElementById("name").textContent === name
  ? requestAnimationFrame(() => setTimeout(() => done((performance.now() - start) / 1000)))
  : setTimeout(check);
check();
"""


def timed(function, *arguments):
    start = perf_counter()
    return function(*arguments), perf_counter() - start


def added_megabytes(results, repeats, path, name):
    tracemalloc.start()
    write_predictions(chain.from_iterable(repeat(results, repeats)), path, name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / 1e6:.1f}"


def writers(records, folder):
    model = load_model()
    model.predict([records[0].sequence])  # Loads the compiled code.
    results, predicting = timed(list, predict_stream(model, records))
    for name in FORMATS:
        writing = min(
            timed(write_predictions, results, folder / f"{name}{k}", name)[1] for k in range(3)
        )
        memory = (added_megabytes(results[:100], n, folder / f"{name}x{n}", name) for n in (1, 10))
        yield f"`{name}`", f"{writing / predicting:.1%}", *memory


def report(records, folder):
    """At both limits, with all tracks. The proteins repeat, which saves the page nothing."""
    usual = (
        one for one in records if abs(len(one.sequence) - MOST_RESIDUES / MOST_PROTEINS + 10) < 60
    )
    distinct = list(
        predict_stream(load_model("esm2-8m", min_probability=0.1), islice(usual, N_DISTINCT))
    )
    results = [
        replace(distinct[k % len(distinct)], name=f"protein{k}") for k in range(MOST_PROTEINS)
    ]
    html, making = timed(render_report, results)
    (path := folder / "report.html").write_bytes(html)
    with open_browser() as browser:
        browser.get(path.as_uri())
        opening = browser.execute_async_script(WAIT_FOR, results[0].name, None)
        places = np.random.default_rng(0).permutation(range(1, len(results)))[:N_CHANGES].tolist()
        changes = [browser.execute_async_script(WAIT_FOR, results[k].name, k) for k in places]
    seconds = (f"{one:.2f}" for one in (making, opening, median(changes), max(changes)))
    return f"{sum(map(len, results)):,}", f"{len(html) / 1e6:.0f}", *seconds


def main():
    records = list(read_fasta(data_sets(__doc__).proteome()))
    records = [records[k] for k in np.random.default_rng(0).permutation(len(records))]
    with tempfile.TemporaryDirectory() as name:
        titles = ["format", "share of the time", "MB for 100 proteins", "MB for 1,000"]
        print_table(titles, writers(records[:N_WRITTEN], Path(name)))
        titles = ["to make", "to open", "to change protein, median", "slowest"]
        print_table(["residues", "MB", *titles], [report(records, Path(name))])


if __name__ == "__main__":
    main()
