"""Compare `ssp annotate` with mkdssp: states, pairs, tracks, and speed on one core."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import gemmi
import numpy as np
from Bio.Data.PDBData import protein_letters_1to3, residue_sasa_scales
from common import print_table

from sklearn_ssp.datasets import load_dataset, load_structures
from sklearn_ssp.structure import annotate_structure
from sklearn_ssp.structure.classic import TABLE_HEADER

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


def match(chain, reference):
    """Each residue's place in `reference`, or a negative number of its own."""
    # The programs may keep different residues, so these are matched by where they lie.
    known = reference.get(chain.name, np.full((1, 3), np.inf))
    gaps = np.abs(chain.coordinates[:, None] - known).max(axis=2)
    return np.where(gaps.min(axis=1) < 0.1, gaps.argmin(axis=1), -1 - np.arange(len(chain)))


def facts(chains, reference):
    """States, pairs and partners in other chains, with residues numbered as in `reference`."""
    states, pairs, interchain = set(), set(), set()
    for chain in chains:
        keys = [(chain.name, place) for place in match(chain, reference).tolist()]
        states |= set(zip(keys, chain.states8, strict=True))
        pairs |= {(keys[pair.i], keys[pair.j], pair.direction) for pair in chain.pairs}
        interchain |= {keys[i] for i in chain.interchain}
    return states, pairs, interchain


def lone_chain_areas(folder):
    """mkdssp's areas are those of the assembly, so only files of one chain compare with ours."""
    areas = {}
    for file in folder.glob("*.dssp"):
        if len(chains := annotate_structure(file)) == 1:
            rows = file.read_text().split(TABLE_HEADER)[1].splitlines()[1:]
            areas[chains[0].name] = np.array([int(row[34:38]) for row in rows if row[13] != "!"])
    return areas


def compare_tracks(ours, theirs, areas):
    """A row for each track, over the residues that mkdssp gives a value."""
    theirs = {chain.name: chain for chain in theirs}
    reference = {name: chain.coordinates for name, chain in theirs.items()}
    columns = {"rsa": [], "phi": [], "psi": []}
    for chain in (one for one in ours if one.name in theirs):
        places = match(chain, reference)
        true = {name: track[places.clip(0)] for name, track in theirs[chain.name].tracks.items()}
        if chain.name in areas:
            names = map(protein_letters_1to3.get, chain.sequence)
            largest = [residue_sasa_scales["Wilke"].get(name, np.nan) for name in names]
            true["rsa"] = np.minimum(areas[chain.name][places.clip(0)] / largest, 1)
        for name, track in true.items():
            found = chain.tracks.get(name, np.full(len(chain), np.nan))
            columns[name].append(np.array([track, found])[:, (places >= 0) & np.isfinite(track)])
    for name, parts in columns.items():
        if parts:
            true, found = np.hstack(parts)
            errors = np.abs((found - true + 180) % 360 - 180)[np.isfinite(found)]
            sizes = errors.mean(), np.quantile(errors, 0.99), errors.max()
            yield name, f"{len(true):,}", f"{len(errors):,}", *(f"{size:.3f}" for size in sizes)


def both(title):
    return f"{title}, mkdssp", f"{title}, ours"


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
            times = f"{seconds:.1f}", f"{our_seconds:.2f}", f"{seconds / our_seconds:.1f}x"
            rows.append((title, f"{len(true):,}", f"{len(found):,}", *shares, *times))
        track_rows = list(compare_tracks(ours, theirs, lone_chain_areas(folder)))
    scores = ["same state", "pair F1, with direction", "F1 of partners in other chains"]
    print_table(["mkdssp's residues", *both("residues"), *scores, *both("seconds"), "speed"], rows)
    differences = ["mean difference", "99th percentile", "largest"]
    print_table(["track", *both("residues with a value"), *differences], track_rows)


if __name__ == "__main__":
    main()
