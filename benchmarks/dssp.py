"""Compare `ssp annotate` with mkdssp: states, pairs, and speed on one core."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import gemmi
import numpy as np
from common import print_table

from sklearn_ssp.datasets import load_dataset, load_structures

# mkdssp refuses a file without these.
PREAMBLE = (
    "HEADER    PROTEIN                                 01-JAN-00   XXXX\n"
    "CRYST1    1.000    1.000    1.000  90.00  90.00  90.00 P 1           1\n"
)


def with_plain_residues(text):
    """Debian's mkdssp drops modified residues, such as selenomethionine, unless renamed."""
    for name in set(re.findall(r"HETATM.{6} CA .(...)", text)):
        if gemmi.find_tabulated_residue(name).is_amino_acid():
            text = re.sub(rf"HETATM(.{{11}}){name}", r"ATOM  \1ALA", text)
    return text


def run_mkdssp(files, folder, prepare):
    """Its chains, and the seconds that it took."""
    seconds = 0
    for file in files:
        (copy := folder / file.name).write_text(PREAMBLE + prepare(file.read_text()))
        seconds += time("mkdssp", "--output-format", "dssp", copy, copy.with_suffix(".dssp"))
    return load_structures(sorted(folder.glob("*.dssp")))[1], seconds


def run_ssp(source, output):
    seconds = time(
        sys.executable, "-m", "sklearn_ssp", "annotate", source, "-o", output, "--jobs=1"
    )
    return load_dataset(output)[1], seconds


def time(*command):
    start = perf_counter()
    subprocess.run(command, capture_output=True, check=True)
    return perf_counter() - start


def facts(chains, reference):
    """States, pairs and partners in other chains, with residues numbered as in `reference`."""
    states, pairs, interchain = set(), set(), set()
    for chain in chains:
        # The programs may keep different residues, so these are matched by where they lie.
        known = reference.get(chain.name, np.full((1, 3), np.inf))
        gaps = np.abs(chain.coordinates[:, None] - known).max(axis=2)
        places = np.where(gaps.min(axis=1) < 0.1, gaps.argmin(axis=1), -1 - np.arange(len(chain)))
        keys = [(chain.name, place) for place in places.tolist()]
        states |= set(zip(keys, chain.states8, strict=True))
        pairs |= {(keys[pair.i], keys[pair.j], pair.direction) for pair in chain.pairs}
        interchain |= {keys[i] for i in chain.interchain}
    return states, pairs, interchain


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("structures", type=Path, help="a folder of .pdb files without headers")
    source = parser.parse_args().structures
    files = sorted(source.rglob("*.pdb"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run_ssp(files[0], folder / "ours.jsonl")  # Compiles, if that is still to do.
        ours, our_seconds = run_ssp(source, folder / "ours.jsonl")
        rows = []
        for title, prepare in [
            ("as they are", str),
            ("modified ones renamed", with_plain_residues),
        ]:
            theirs, seconds = run_mkdssp(files, folder, prepare)
            reference = {chain.name: chain.coordinates for chain in theirs}
            (true, *true_sets), (found, *found_sets) = (facts(y, reference) for y in (theirs, ours))
            f1 = [
                2 * len(a & b) / (len(a) + len(b))
                for a, b in zip(true_sets, found_sets, strict=True)
            ]
            shares = (f"{100 * share:.2f}" for share in (len(true & found) / len(true), *f1))
            times = f"{seconds:.1f} / {our_seconds:.2f}", f"{seconds / our_seconds:.1f}x"
            rows.append((title, f"{len(true):,} / {len(found):,}", *shares, *times))
    both = "mkdssp / ours"
    scores = ["same state", "pair F1, with direction", "F1 of partners in other chains"]
    print_table(
        ["mkdssp's residues", f"residues, {both}", *scores, f"seconds, {both}", "speed"], rows
    )


if __name__ == "__main__":
    main()
