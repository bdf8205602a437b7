"""From a structure file to an annotation for each of its chains."""

import warnings
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sklearn_ssp.alphabet import DIRECTIONS, check_sequence, reduce_states
from sklearn_ssp.annotation import Annotation
from sklearn_ssp.errors import InputError, Notice, OnError, report
from sklearn_ssp.io.files import PathLike, open_text
from sklearn_ssp.potentials.units import check_angstroms
from sklearn_ssp.structure.assignment import Assignment
from sklearn_ssp.structure.backbone import read_backbone
from sklearn_ssp.structure.classic import TABLE_HEADER, read_classic
from sklearn_ssp.structure.formats import ENDING, check_format, names_assembly
from sklearn_ssp.structure.states import assign
from sklearn_ssp.topology import Pair


def annotate_structure(path: PathLike, on_error: OnError = None) -> list[Annotation]:
    """Annotate each protein chain of a PDB, PQR, mmCIF or DSSP file, compressed or not.

    Parameters
    ----------
    path : str or path
    on_error : callable, optional
        Called with the `InputError` of a bad file or chain, and the other chains are returned.
        Without it the error is raised.

    Returns
    -------
    list of Annotation
        Named by the file and the author's chain, such as ``1abc_A``.

    Warns
    -----
    sklearn_ssp.errors.Notice
        Once, if models, frames or amino acids of the file are left out.
    """
    return annotate_file(path).report(on_error)


class Outcome(NamedTuple):
    """All that a file gives, in a form that a worker process can send back."""

    chains: list[Annotation]
    errors: list[InputError]
    notice: Notice | None = None

    def report(self, on_error: OnError) -> list[Annotation]:
        """Warn of what was left out, hand on the errors, and return the chains."""
        if self.notice:
            warnings.warn(self.notice, stacklevel=3)
        for error in self.errors:
            report(error, on_error)
        return self.chains


def annotate_file(path: PathLike) -> Outcome:
    try:
        assignment = _read(path)
    except InputError as error:
        return Outcome([], [error])
    stem = ENDING.sub("", Path(path).name).encode(errors="replace").decode()
    chains, errors, seen = [], [], Counter[str]()
    for chain, label in enumerate(assignment.residues.chain_names):
        seen[label] += 1
        parts = stem, label, str(seen[label]) if seen[label] > 1 else ""
        try:
            chains.append(_annotate(assignment, chain, "_".join(filter(None, parts))))
        except InputError as error:
            errors.append(InputError(f"{path}, chain {label!r}: {error}"))
    left_out = assignment.residues.left_out
    return Outcome(chains, errors, Notice(f"{path}: left out {left_out}") if left_out else None)


def _read(path: PathLike) -> Assignment:
    # Remarks come in any encoding, and nothing here depends on them.
    with open_text(path, errors="replace") as stream:
        # Pasting from a web page leaves the first, and joining files the second.
        text = stream.read().replace("\xa0", " ").replace("\ufeff", "")
    try:
        check_format(path)
        if TABLE_HEADER in text:
            return read_classic(text)
        return assign(*read_backbone(text, names_assembly(path)))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _annotate(assignment: Assignment, chain: int, name: str) -> Annotation:
    residues, states8, bridges = assignment
    start, stop = residues.bounds[chain : chain + 2].tolist()
    own = slice(start, stop)
    complete = residues.complete[own]
    _check_backbone(residues.alpha_carbons[own], complete)
    is_own = (bridges[:, :2] >= start) & (bridges[:, :2] < stop)
    within = is_own.all(axis=1)
    return Annotation(
        reduce_states(states8[own]),
        tuple(Pair(i - start, j - start, DIRECTIONS[d]) for i, j, d in bridges[within].tolist()),
        sequence=check_sequence(residues.sequence[own]),
        name=name,
        states8=states8[own],
        mask=None if complete.all() else complete,
        coordinates=residues.alpha_carbons[own],
        interchain=tuple(np.unique(bridges[:, :2][is_own & ~within[:, None]] - start)),
        breaks=tuple(np.flatnonzero(np.diff(residues.segments[own]))),
    )


def _check_backbone(alpha_carbons: np.ndarray, complete: np.ndarray) -> None:
    if complete.mean() < 0.5:
        raise InputError("it has only C-alpha atoms, and hydrogen bonds need N and C too")
    check_angstroms(alpha_carbons, "and in the columns that the format gives them")
