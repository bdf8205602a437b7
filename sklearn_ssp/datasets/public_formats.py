"""The layouts in which the public benchmarks are published. Their checksums vouch for them."""

import csv
import tarfile
from collections.abc import Iterator
from io import TextIOWrapper
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from sklearn_ssp.alphabet import reduce_states
from sklearn_ssp.annotation import Annotation
from sklearn_ssp.topology import Pair
from sklearn_ssp.tracks import NO_CLASS, UNKNOWN_CLASS

_BETASHEET_MEMBER = "RDb2C_Train/BetaSheet916.dat"
_CAID_LABELS = {"0": 0.0, "1": 1.0, "-": np.nan}
# Case gives a segment's direction, and 1 and 2 are the two sides of the membrane.
_TMBED_LABELS = str.maketrans(
    {"h": "H", "b": "B", "1": NO_CLASS, "2": NO_CLASS, "U": UNKNOWN_CLASS}
)


def read_netsurfp_table(path: Path, name: str, with_disorder: bool = False) -> Iterator[Annotation]:
    with open(path, encoding="utf-8", newline="") as file:
        for number, row in enumerate(csv.DictReader(file, skipinitialspace=True), start=1):
            # The column "disorder" is 1 where a residue is resolved.
            flags = np.array([row["disorder"].split(), row["cb513_mask"].split()], dtype=float)
            yield Annotation(
                row["dssp3"].replace(" ", ""),
                sequence=row["input"].replace(" ", ""),
                name=f"{name}_{number:03}",
                states8=row["dssp8"].replace(" ", ""),
                mask=flags.min(axis=0) > 0,
                tracks={"disorder": 1 - flags[0]} if with_disorder else {},
            )


def read_flip_split(path: Path, part: str) -> Iterator[Annotation]:
    from Bio.SeqIO.FastaIO import SimpleFastaParser  # Slow to import.

    with ZipFile(path) as archive:
        sequences, masks, labels = (
            dict(SimpleFastaParser(TextIOWrapper(archive.open(f"splits/{name}.fasta"), "utf-8")))
            for name in ("sequences", "mask", "sampled")
        )
    for title, states in labels.items():
        name, *tags = title.split()
        if f"SET={part}" in tags:
            mask = np.array(list(masks[name])) == "1"
            yield Annotation(
                states, sequence=sequences[name], name=name.replace("-", "_"), mask=mask
            )


def read_rs126(path: Path) -> Iterator[Annotation]:
    lines = path.read_text("utf-8").split()
    for number, (sequence, states) in enumerate(zip(lines[::2], lines[1::2], strict=True), 1):
        yield Annotation(states, sequence=sequence, name=f"rs126_{number:03}")


def _labelled_records(path: Path) -> Iterator[tuple[str, str, str]]:
    """FASTA with three lines a record: the name, the sequence and the labels."""
    lines = path.read_text("utf-8").split()
    names = (header.removeprefix(">") for header in lines[::3])
    return zip(names, lines[1::3], lines[2::3], strict=True)


def read_caid(path: Path) -> Iterator[Annotation]:
    for name, sequence, labels in _labelled_records(path):
        disorder = np.array([_CAID_LABELS[label] for label in labels])
        yield Annotation(sequence=sequence, name=name, tracks={"disorder": disorder})


def read_tmbed(fold: Path, blacklist: Path) -> Iterator[Annotation]:
    left_out = set(blacklist.read_text("utf-8").split())
    for name, sequence, labels in _labelled_records(fold):
        if f">{name}" not in left_out:
            membrane = labels.translate(_TMBED_LABELS)
            yield Annotation(sequence=sequence, name=name, tracks={"membrane": membrane})


def read_betasheet916(path: Path) -> Iterator[Annotation]:
    with tarfile.open(path) as archive:
        member = archive.extractfile(_BETASHEET_MEMBER)
        text = member.read().decode("latin-1") if member else ""
    rows = [line.split() for line in text.splitlines() if line.strip() and line[0] != "#"]
    for start in range(0, len(rows), 7):
        [name], _, letters, states, *partners, _ = rows[start : start + 7]
        states8 = "".join(states).replace(".", "C")
        positions = {
            (min(i, j), max(i, j))
            for row in partners
            for i, j in enumerate(int(partner) - 1 for partner in row)
            if j >= 0
        }
        yield Annotation(
            reduce_states(states8),
            tuple(Pair(i, j, _direction(i, j, positions)) for i, j in positions),
            sequence="".join(letters),
            name=f"{name[:4].lower()}_{name[4:]}",
            states8=states8,
        )


def _direction(i: int, j: int, pairs: set[tuple[int, int]]) -> str | None:
    """The file gives none, so it is read off the ladder. A lone bridge has none."""
    for direction, step in (("antiparallel", -1), ("parallel", 1)):
        if {(i + 1, j + step), (i - 1, j - step)} & pairs:
            return direction
    return None
