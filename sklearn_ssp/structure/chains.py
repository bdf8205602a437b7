"""From a structure file to an annotation for each of its chains."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sklearn_ssp.alphabet import DIRECTIONS, check_sequence, reduce_states
from sklearn_ssp.annotation import Annotation
from sklearn_ssp.errors import InputError, Notice, OnError, report
from sklearn_ssp.io.files import PathLike, open_text
from sklearn_ssp.potentials.units import check_angstroms
from sklearn_ssp.structure.assignment import Assignment, StructureResidues
from sklearn_ssp.structure.backbone import list_first, read_backbone
from sklearn_ssp.structure.classic import TABLE_HEADER, read_classic
from sklearn_ssp.structure.formats import ENDING, check_format, names_assembly
from sklearn_ssp.structure.options import MIN_PLDDT, Options
from sklearn_ssp.structure.states import assign
from sklearn_ssp.structure.unresolved import with_unresolved
from sklearn_ssp.topology import Pair
from sklearn_ssp.tracks import has_labels


def annotate_structure(
    path: PathLike,
    on_error: OnError = None,
    *,
    disorder: bool = False,
    min_plddt: float = MIN_PLDDT,
    predicted: bool = False,
) -> list[Annotation]:
    """Annotate each protein chain of a PDB, PQR, mmCIF or DSSP file, compressed or not.

    Parameters
    ----------
    path : str or path
    on_error : callable, optional
        Called with the `InputError` of a bad file or chain, and the other chains are returned.
        Without it the error is raised.
    disorder : bool, default=False
        Give each chain its full sequence, and the track ``disorder``: 1 for the residues that the
        experiment left unresolved, which are masked.
    min_plddt : float, default=70
        Mask the residues of a predicted model whose pLDDT is lower. 0 masks none.
    predicted : bool, default=False
        Take a file that does not say what it is as a predicted model, with pLDDT in place of
        B-factors. A file that declares an experiment is never taken so.

    Returns
    -------
    list of Annotation
        Named by the file and the author's chain, such as ``1abc_A``. The tracks are ``rsa``,
        of the chain alone, ``phi`` and ``psi``, if any of their values is known.

    Warns
    -----
    sklearn_ssp.errors.Notice
        Once if models, frames or amino acids of the file are left out, once with the number of
        residues masked for their pLDDT, and once if `disorder` cannot be told for some chains.
    """
    options = Options(disorder, min_plddt, predicted)
    outcome = annotate_file(path, options)
    chains = outcome.report(on_error)
    report_totals([outcome], options)
    return chains


class Outcome(NamedTuple):
    """All that a file gives, in a form that a worker process can send back."""

    chains: list[Annotation]
    errors: list[InputError]
    notice: Notice | None = None
    n_unconfident: int = 0  # Residues of these chains.

    def report(self, on_error: OnError) -> list[Annotation]:
        """Warn of what was left out, hand on the errors, and return the chains."""
        if self.notice:
            warnings.warn(self.notice, stacklevel=3)
        for error in self.errors:
            report(error, on_error)
        return self.chains


def report_totals(outcomes: Sequence[Outcome], options: Options) -> None:
    """Warn once for all files, since a proteome of models would otherwise give a line for each."""
    if masked := [one for one in outcomes if one.n_unconfident]:
        chains = [chain for one in masked for chain in one.chains]
        message = (
            f"masked {sum(one.n_unconfident for one in masked):,} of "
            f"{sum(map(len, chains)):,} residues in {len(masked):,} predicted model(s), "
            f"for a pLDDT under {options.min_plddt:g}"
        )
        warnings.warn(Notice(message), stacklevel=3)
    names = [str(c.name) for one in outcomes for c in one.chains if "disorder" not in c.tracks]
    if options.disorder and names:
        message = (
            f"disorder is unknown for {len(names):,} chain(s) ({list_first(names)}): it needs a "
            "structure from diffraction or microscopy, with a full sequence that fits its atoms"
        )
        warnings.warn(Notice(message), stacklevel=3)


def annotate_file(path: PathLike, options: Options) -> Outcome:
    try:
        # Remarks come in any encoding, and nothing here depends on them.
        with open_text(path, errors="replace") as stream:
            text = stream.read()
        residues, assign_states = read_structure(path, text, options)
        with _naming(path):
            assignment = assign_states()
    except InputError as error:
        return Outcome([], [error])
    chains, errors, n_unconfident = [], [], 0
    for chain, name in enumerate(chain_names(path, residues)):
        try:
            chains.append(_annotate(assignment, chain, name))
            n_unconfident += int((~residues.confident[residues.span(chain)]).sum())
        except InputError as error:
            errors.append(InputError(f"{path}, chain {residues.chain_names[chain]!r}: {error}"))
    notice = Notice(f"{path}: left out {residues.left_out}") if residues.left_out else None
    return Outcome(chains, errors, notice, n_unconfident)


def chain_names(path: PathLike, residues: StructureResidues) -> Iterator[str]:
    """By the file and the author's chain, such as ``1abc_A``, and ``1abc_A_2`` for a copy."""
    stem = ENDING.sub("", Path(path).name).encode(errors="replace").decode()
    # Other tools know a name by its first word.
    stem, seen = "structure" if path == "-" else "_".join(stem.split()), Counter[str]()
    for label in residues.chain_names:
        seen[label] += 1
        parts = stem, label, str(seen[label]) if seen[label] > 1 else ""
        yield "_".join(filter(None, parts))


def read_structure(
    path: PathLike, text: str, options: Options
) -> tuple[StructureResidues, Callable[[], Assignment]]:
    """The residues in a file's text, and a function that assigns their states."""
    # Pasting from a web page leaves the first, and joining files the second.
    text = text.replace("\xa0", " ").replace("\ufeff", "")
    with _naming(path):
        check_format(path)
        if TABLE_HEADER in text:
            assignment = read_classic(text)
            return assignment.residues, lambda: assignment
        residues, atoms = read_backbone(text, names_assembly(path), options)
        return residues, partial(assign, residues, atoms)


@contextmanager
def _naming(path: PathLike) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _annotate(assignment: Assignment, chain: int, name: str) -> Annotation:
    residues, states8, bridges = assignment
    own = residues.span(chain)
    start, stop = own.start, own.stop
    _check_backbone(residues.alpha_carbons[own], residues.complete[own])
    mask = residues.complete[own] & residues.confident[own]
    bridges = bridges[residues.confident[bridges[:, :2]].all(axis=1)]
    is_own = (bridges[:, :2] >= start) & (bridges[:, :2] < stop)
    within = is_own.all(axis=1)
    annotation = Annotation(
        reduce_states(states8[own]),
        tuple(Pair(i - start, j - start, DIRECTIONS[d]) for i, j, d in bridges[within].tolist()),
        sequence=check_sequence(residues.sequence[own]),
        name=name,
        states8=states8[own],
        mask=None if mask.all() else mask,
        coordinates=residues.alpha_carbons[own],
        interchain=tuple(np.unique(bridges[:, :2][is_own & ~within[:, None]] - start)),
        breaks=tuple(np.flatnonzero(np.diff(residues.segments[own]))),
        tracks=_tracks(residues, chain),
        chain=residues.chain_names[chain],
        residue_numbers=tuple(residues.numbers[own]),
    )
    full = residues.full_sequences[chain]
    return with_unresolved(annotation, full) if full else annotation


def _tracks(residues: StructureResidues, chain: int) -> dict[str, np.ndarray]:
    own = residues.span(chain)
    tracks = {"rsa": residues.measure_rsa[chain]()} if residues.measure_rsa else {}
    tracks["phi"], tracks["psi"] = residues.angles[own].T
    masked = {name: np.where(residues.confident[own], one, np.nan) for name, one in tracks.items()}
    return {name: track for name, track in masked.items() if has_labels(track)}


def _check_backbone(alpha_carbons: np.ndarray, complete: np.ndarray) -> None:
    if complete.mean() < 0.5:
        raise InputError("it has only C-alpha atoms, and hydrogen bonds need N and C too")
    check_angstroms(alpha_carbons, "and in the columns that the format gives them")
