"""What the readers of PDB and mmCIF files hand on."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

import gemmi
import numpy as np

N, CA, C, OXYGEN = range(4)
# Simulation programs rename the O of a chain's last residue.
OXYGEN_NAMES = ("O", "OT1", "OC1", "O1")
BACKBONE_NAMES = frozenset({"N", "CA", "C", *OXYGEN_NAMES})
TERMINAL_OXYGEN_NAMES = frozenset({"OXT", "OT", "OT2", "OC2", "O2"})
# How the names of an amino acid's heavy atoms begin. Hydrogens and virtual sites begin otherwise.
HEAVY_INITIALS = "CNOSPFBI"
WATERS = ("HOH", "WAT", "SOL", "TIP3")  # Passed over early, for speed.
FARTHEST = 1e7  # A larger coordinate is no position.
_NARROWEST_CELL = 12
_WRAPPING_DROP = 5000  # A number falls this far only where it has outgrown its four columns.


class ResidueId(NamedTuple):
    part: int  # Rises where the file ends a chain, as with TER.
    chain: str
    segment: str
    number: str  # Text, since programs write numbers over 9999 in several ways.
    insertion: str
    name: str
    hetero: bool
    place: str = ""  # In the full sequence, where the file says.

    def __str__(self) -> str:
        return " ".join(filter(None, [self.name, self.chain, self.number + self.insertion]))


def number_rise(before: ResidueId, after: ResidueId) -> int | None:
    """None where the numbers have outgrown their columns, and say nothing of the order."""
    try:
        rise = int(after.number) - int(before.number)
    except ValueError:
        return None
    return None if rise < -_WRAPPING_DROP or before.number == "9999" else rise


Position = tuple[float, float, float]
# The residue, the atom's name, its alternate location, its position, and its B-factor or pLDDT as
# text. A plain tuple is made several times faster than a named one.
Atom = tuple[ResidueId, str, str, Position, str]
Sequences = dict[str, list[str]]  # The names of each chain's residues, resolved or not.


def unit(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, np.nan)


class Cell(NamedTuple):
    vectors: np.ndarray  # A row for each edge.
    space_group: str


def read_cell(sizes: Iterable[str], space_group: str) -> Cell | None:
    """From three lengths and three angles. Many programs fill these with placeholders."""
    try:
        vectors = np.array(gemmi.UnitCell(*map(float, sizes)).orth.mat).T
    except RuntimeError, ValueError:
        return None
    heights = np.diag(vectors)
    is_real = (np.abs(vectors) < FARTHEST).all() and heights.min() >= _NARROWEST_CELL
    return Cell(vectors, space_group) if is_real else None


class Model(NamedTuple):
    """A model, a frame, or one of several files that were joined."""

    read_atoms: Callable[[], list[Atom]]  # Heavy ones only. Most frames are never read.
    read_sequences: Callable[[], Sequences]
    cell: Cell | None
    is_numbered: bool  # The file calls it a model. END alone may also stand between chains.
    declares_plddt: bool


class Entry(NamedTuple):
    models: list[Model]
    method: str  # The experiment that the file declares, or "".

    @property
    def is_experiment(self) -> bool:
        """Modelling programs declare a method too."""
        return bool(self.method) and not re.search("(?i)theoretical|predict", self.method)
