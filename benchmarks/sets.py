"""The data sets by name: from a folder, or else from their publishers and the lists of chains."""

import csv
import gzip
import sys
import tarfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import orjson

from sklearn_ssp import Annotation, datasets
from sklearn_ssp.datasets.downloads import download
from sklearn_ssp.datasets.files import as_dataset
from sklearn_ssp.datasets.public import PDB_URL
from sklearn_ssp.io import read_alignment

CHAINS = Path(__file__).with_name("chains")
FOLDER_ONLY = {
    *("train_promod", "train_disorder", "train_membrane"),
    *("geometry_test", "chezod117", "membrane_test", "families_tune", "families_test"),
}
PROTEOME = (
    "https://ftp.uniprot.org/pub/databases/uniprot/current_release/knowledgebase/"
    "reference_proteomes/Bacteria/UP000000625/UP000000625_83333.fasta.gz"
)


class Sets(NamedTuple):
    folder: Path | None

    def load(self, *names):
        """`X` and `y` of these sets, end to end."""
        if self.folder:
            return datasets.load_dataset(*(self.folder / f"{name}.jsonl.gz" for name in names))
        return as_dataset(label for name in names for label in fetch(name))

    def with_records(self, name):
        """Each chain of a set, and its JSON record, which may say more than an annotation holds."""
        labels = self.load(name)[1]
        if not self.folder:
            return [(label, {}) for label in labels]
        with gzip.open(self.folder / f"{name}.jsonl.gz") as lines:
            return list(zip(labels, map(orjson.loads, lines), strict=True))

    def families(self, name):
        """The alignments of a set, and their queries' labels. They need the folder."""
        labels = self.load(name)[1]
        with (
            tarfile.open(self.folder / f"{name}.tar.xz") as archive,
            TemporaryDirectory() as folder,
        ):
            archive.extractall(folder)
            paths = {path.stem: path for path in Path(folder).rglob("*.a3m")}
            return [read_alignment(paths[label.name]) for label in labels], labels

    def proteome(self):
        """The path of E. coli's FASTA file."""
        if self.folder:
            return self.folder / "ecoli_k12.fasta.gz"
        return download(PROTEOME, None, None, True, None)

    def structures(self, count, seed):
        """The names and contents of random PDB entries."""
        rng = np.random.default_rng(seed)
        if self.folder:
            with tarfile.open(self.folder / "structures.tar.xz") as archive:
                found = [
                    (Path(one.name).name, archive.extractfile(one).read())
                    for one in archive
                    if one.isfile()
                ]
            return [found[k] for k in rng.permutation(len(found))[:count]]
        chains = rng.choice(list(listed_clusters("templates")), count)
        paths = [download(PDB_URL.format(one[:4]), None, None, True, None, "pdb") for one in chains]
        return [(path.name, path.read_bytes()) for path in paths]


def listed_clusters(name):
    with open(CHAINS / f"{name}.tsv", newline="") as file:
        return {row["chain"]: row["cluster"] for row in csv.DictReader(file, delimiter="\t")}


def fetch(name):
    if name == "cb513_domains":
        return map(scored_part, datasets.fetch_cb513()[1])
    if name == "figure3":  # 5NLL is the flavodoxin of the paper's 4FXN.
        return datasets.fetch_pdb(["1acx_A", "5nll_A"])[1]
    if name in FOLDER_ONLY:
        raise SystemExit(f"{name} cannot be downloaded: name a folder that holds {name}.jsonl.gz")
    if not (CHAINS / f"{name}.tsv").exists():
        return getattr(datasets, f"fetch_{name}")()[1]
    clusters = listed_clusters(name)
    if name == "train_labels":
        labels = datasets.fetch_netsurfp()[1]
    else:  # The PDB withdraws an entry now and then.
        labels = datasets.fetch_pdb(clusters, on_error=partial(print, file=sys.stderr))[1]
    found = {label.name: label for label in labels}
    return [
        replace(found[chain], cluster=int(cluster) if cluster else None)
        for chain, cluster in clusters.items()
        if chain in found
    ]


def scored_part(label):
    sequence, states = (np.array(list(text))[label.mask] for text in (label.sequence, label.states))
    return Annotation("".join(states), sequence="".join(sequence), name=label.name)
