"""What both the assigner and a DSSP file say of a whole structure."""

from typing import NamedTuple

import numpy as np


class StructureResidues(NamedTuple):
    """The protein residues of all chains, end to end."""

    sequence: str
    chain_names: list[str]
    bounds: np.ndarray  # Where each chain starts, and where the last one ends.
    segments: np.ndarray  # A number for each residue, which rises at each break or new chain.
    alpha_carbons: np.ndarray
    complete: np.ndarray  # Whether the residue has the atoms that its state depends on.
    left_out: str = ""  # The file's other models and amino acids, in words.


class Assignment(NamedTuple):
    residues: StructureResidues
    states8: str
    bridges: np.ndarray  # Rows (i, j, index of the direction), with i < j.
