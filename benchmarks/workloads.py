"""The inputs of `every_feature.py` in three sizes, and the limits that it compares with."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from timing import run_call

from sklearn_ssp import ThreadingPotentials, load_model
from sklearn_ssp.alphabet import AMINO_ACIDS
from sklearn_ssp.datasets import save_dataset
from sklearn_ssp.datasets.files import as_dataset
from sklearn_ssp.io import write_predictions

SIZES = ("short", "usual", "ten times")
USUAL_CHAINS, FEW_CHAINS, MANY_CHAINS, USUAL_ENTRIES, USUAL_LENGTH = 100, 20, 1000, 20, 300
SHORT_LENGTH, FEWEST_TO_FIT = 60, 4
SHALLOW_DEPTH, USUAL_DEPTH = 20, 10_000
ALIGNMENT_LAYOUTS = {
    "a3m": ("", ">row{}\n{}\n", ""),
    "sto": ("# STOCKHOLM 1.0\n", "row{:<7}{}\n", "//\n"),
    "aln": ("CLUSTAL W\n\n", "row{:<7}{}\n", ""),
}


class Job(NamedTuple):
    work: Callable | list  # A function, or arguments for a new Python process.
    rival: str = ""
    limit: Any = None  # The rival's work, or its seconds.


class Workload:
    """Random chains of the templates, which have every kind of label."""

    def __init__(self, data, size, seed, root):
        self.data, self.factor, self.seed = data, (0, 1, 10)[SIZES.index(size)], seed
        self.folder = root / size
        self.folder.mkdir()

    @cached_property
    def _pool(self):
        return np.random.default_rng(self.seed).permutation(self.data.load("templates")[1])

    def chains(self, usual=USUAL_CHAINS, fewest=1):
        """`X` and `y`. A job that is larger than the set repeats it."""
        if self.factor:
            return as_dataset(np.resize(self._pool, usual * self.factor))
        paired = (label for label in self._pool if label.pairs)
        return as_dataset(sorted(paired, key=lambda one: abs(len(one) - SHORT_LENGTH))[:fewest])

    @cached_property
    def training(self):
        return self.chains(fewest=FEWEST_TO_FIT)

    @cached_property
    def features(self):
        """The training chains with the potentials' features."""
        X, y = self.training
        return ThreadingPotentials(max_templates=20, random_state=0).fit_transform(X, y), y

    @cached_property
    def results(self):
        """True and predicted annotations of many chains."""
        X, y = self.chains(MANY_CHAINS)
        known = dict(zip(X[:MANY_CHAINS], default_model().predict(X[:MANY_CHAINS]), strict=True))
        y = np.resize(y[:MANY_CHAINS], len(y))
        return y, [replace(known[label.sequence], name=label.name) for label in y]

    @cached_property
    def one_chain(self):
        """A prediction for a single chain, whose length is what grows."""
        length = USUAL_LENGTH * self.factor or SHORT_LENGTH
        return default_model().predict(["".join(self.chains()[0])[:length]])[0]

    def fasta(self, usual):
        path = self.folder / f"{usual}.fasta"
        path.write_text("".join(f">{one.name}\n{one.sequence}\n" for one in self.chains(usual)[1]))
        return path

    def family(self):
        """The rows of one family, whose depth is what grows."""
        return made_up_family(self.chains()[0][0], USUAL_DEPTH * self.factor or SHALLOW_DEPTH)

    def alignment(self, kind):
        return write_alignment(self.family(), kind, self.folder)

    def saved_results(self):
        path = self.folder / "results.jsonl"
        write_predictions(self.results[1][: len(self.chains()[0])], path)
        return path

    def dataset(self, usual, fewest=1):
        save_dataset(self.chains(usual, fewest)[1], path := self.folder / f"{usual}.jsonl")
        return path

    @cached_property
    def structures(self):
        """A folder of PDB entries. The larger one holds each ten times."""
        (folder := self.folder / "structures").mkdir()
        entries = self.data.structures(USUAL_ENTRIES, self.seed)
        smallest = sorted(entries, key=lambda entry: len(entry[1]))[:1]
        for number, (name, content) in enumerate(entries * self.factor or smallest):
            (folder / f"{number}_{name}").write_bytes(content)
        return folder


def made_up_family(query, depth):
    """Rows in which half of the query's residues are drawn anew, and a few are gaps."""
    rng, shape = np.random.default_rng(0), (depth, len(query))
    others = rng.choice(np.frombuffer(f"{AMINO_ACIDS}--".encode(), np.uint8), shape)
    rows = np.where(
        rng.integers(2, size=shape, dtype=bool), np.frombuffer(query.encode(), np.uint8), others
    )
    return [query, *(row.tobytes().decode() for row in rows[1:])]


def write_alignment(rows, kind, folder):
    (start, line, end), path = ALIGNMENT_LAYOUTS[kind], Path(folder, f"family.{kind}")
    path.write_text(start + "".join(line.format(*row) for row in enumerate(rows)) + end)
    return path


default_model = cache(load_model)


@cache
def product_rate():
    """Multiplications a second in large single-precision products, on all cores."""
    square = np.ones((1500, 1500), dtype=np.float32)
    return len(square) ** 3 / run_call(lambda: square @ square)[0]


def against_products(work, n_multiplications):
    return Job(work, "matrix products", float(n_multiplications / product_rate()))
