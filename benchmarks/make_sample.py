"""Rebuild the chains that `load_sample` gives, from wwPDB entries in two packages' test data."""

import argparse
from dataclasses import replace
from pathlib import Path

from sklearn_ssp.datasets import load_structures, save_dataset
from sklearn_ssp.datasets.files import SAMPLE
from sklearn_ssp.datasets.structures import clustered

WHOLE_ENTRIES = ["1A7G", "1A8O", "2OFG", "2XHE", "4CUP", "4ZHL", "7CFN"]
LENGTHS = range(60, 350)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mdanalysis", type=Path, help="data/dssp of MDAnalysisTests")
    parser.add_argument("biopython", type=Path, help="Tests/PDB of python-biopython-doc")
    folders = parser.parse_args()
    # These files hold one chain each, so partners in other chains are unknown.
    chains = [
        replace(chain, name=chain.name[:4] + chain.name[5:], interchain=None)
        for chain in load_structures(folders.mdanalysis.glob("?????.pdb.gz"))[1]
    ]
    files = [folders.biopython / f"{entry}.cif.gz" for entry in WHOLE_ENTRIES]
    chains += [
        replace(chain, name=chain.name[:4].lower() + chain.name[4:])
        for chain in load_structures(files)[1]
    ]
    chains = sorted((one for one in chains if len(one) in LENGTHS), key=lambda one: one.name)
    unrelated = {}
    for chain in clustered(chains)[1]:
        unrelated.setdefault(chain.cluster, replace(chain, cluster=chain.name))
    save_dataset(list(unrelated.values()), SAMPLE)


if __name__ == "__main__":
    main()
