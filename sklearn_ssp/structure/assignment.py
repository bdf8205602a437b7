"""What both the assigner and a DSSP file say of a whole structure."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sklearn_ssp.structure.unresolved import FullSequence


class StructureResidues(NamedTuple):
    """The protein residues of all chains, end to end."""

    sequence: str
    numbers: list[str]  # The author's, with any insertion code.
    chain_names: list[str]
    bounds: np.ndarray  # Where each chain starts, and where the last one ends.
    segments: np.ndarray  # A number for each residue, which rises at each break or new chain.
    alpha_carbons: np.ndarray
    complete: np.ndarray  # Whether the residue has the atoms that its state depends on.
    angles: np.ndarray  # Rows of phi and psi.
    confident: np.ndarray  # False where a predicted model's pLDDT is too low.
    full_sequences: Sequence[FullSequence | None]  # For each chain.
    # For each chain, if the file has atoms. It is called once the chain has passed its checks.
    measure_rsa: Sequence[Callable[[], np.ndarray]] = ()
    left_out: str = ""  # The file's other models and amino acids, in words.

    def span(self, chain: int) -> slice:
        return slice(*self.bounds[chain : chain + 2].tolist())


class Assignment(NamedTuple):
    residues: StructureResidues
    states8: str
    bridges: np.ndarray  # Rows (i, j, index of the direction), with i < j.
