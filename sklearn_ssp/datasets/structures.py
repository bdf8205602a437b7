"""Datasets from structure files."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.datasets.files import as_dataset
from sklearn_ssp.datasets.relatives import group_relatives
from sklearn_ssp.errors import InputError, OnError, report
from sklearn_ssp.io.files import COMPRESSIONS, PathLike
from sklearn_ssp.progress import progress_bar
from sklearn_ssp.structure.chains import Outcome, annotate_file, report_totals
from sklearn_ssp.structure.formats import ENDING
from sklearn_ssp.structure.options import MIN_PLDDT, Options

# Below this many bytes of files, starting processes takes longer than they save.
_WORTH_PROCESSES = 30_000_000


def load_structures(
    paths: PathLike | Iterable[PathLike],
    *,
    disorder: bool = False,
    min_plddt: float = MIN_PLDDT,
    predicted: bool = False,
    on_error: OnError = None,
    n_jobs: int | None = -1,
    verbose: bool | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Annotate the protein chains in PDB, PQR, mmCIF or DSSP files, and cluster the related ones.

    Parameters
    ----------
    paths : path, or several
        Files, compressed or not, and folders, which are searched at every depth.
    disorder, min_plddt, predicted
        As for `sklearn_ssp.structure.annotate_structure`: whether to add the unresolved residues,
        the pLDDT under which a predicted model's residues are masked, and whether files that do
        not say what they are hold predicted models.
    on_error : callable, optional
        Called with the `InputError` of each bad file or chain, after which reading goes on.
        Without it the first one is raised.
    n_jobs : int, default=-1
        Processes for large jobs, one on each core by default.
    verbose : bool, optional
        Whether to show progress. By default long jobs do, on a terminal.

    Returns
    -------
    X : object array of str
    y : object array of Annotation
        With eight states, pairs, C-alpha coordinates, clusters, and the tracks ``rsa``, ``phi``
        and ``psi``.
    """
    options = Options(disorder, min_plddt, predicted)
    files = find_structures(paths, on_error)
    outcomes = list(annotate_files(files, options, on_error, n_jobs, verbose))
    report_totals(outcomes, options)
    return clustered([chain for outcome in outcomes for chain in outcome.chains])


def find_structures(paths: PathLike | Iterable[PathLike], on_error: OnError) -> list[Path]:
    """Each file once: in the order given, and by name within a folder."""
    files: dict[str, Path] = {}

    def unreadable(error: OSError) -> None:
        report(InputError(f"{error.filename}: {error.strerror}"), on_error)

    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        found = sorted(_walk(path, unreadable)) if path.is_dir() else [path]
        if not found:
            report(InputError(f"{path} holds no .pdb, .ent, .pqr, .cif or .dssp file"), on_error)
        for file in found:
            files.setdefault(os.path.realpath(file), file)
    return list(files.values())


def _walk(folder: Path, unreadable: Callable[[OSError], None]) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder, onerror=unreadable):
        # Hidden ones are editors' copies and the forks that macOS adds to archives.
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (Path(parent, name) for name in names if name[0] != "." and ENDING.search(name))


def annotate_files(
    files: Sequence[Path],
    options: Options,
    on_error: OnError,
    n_jobs: int | None,
    verbose: bool | None,
) -> Iterator[Outcome]:
    """What each file gives in turn, once its errors and notice are reported."""
    # Compressed files hold about four times their size.
    size = sum(
        file.stat().st_size * (4 if file.suffix in COMPRESSIONS else 1)
        for file in files
        if file.is_file()
    )
    n_jobs = n_jobs if size >= _WORTH_PROCESSES and len(files) > 1 else 1
    jobs = (delayed(_annotate_file)(file, options) for file in files)
    results = Parallel(n_jobs, return_as="generator")(jobs)
    with progress_bar(verbose, "Annotating", total=len(files), unit=" files") as bar:
        for outcome in results:
            outcome.report(on_error)
            bar.update()
            yield outcome


def _annotate_file(file: Path, options: Options) -> Outcome:
    try:
        return annotate_file(file, options)
    except OSError as error:
        return Outcome([], [InputError(f"{file}: {error.strerror or error}")])


def clustered(chains: Sequence[Annotation]) -> tuple[np.ndarray, np.ndarray]:
    """A dataset in which each cluster bears the name of its first chain."""
    if not chains:
        raise InputError("there is no chain that can be annotated")
    firsts = group_relatives([str(chain.sequence) for chain in chains])
    # Files of one name in several folders may hold unrelated proteins.
    names = {first: f"{chains[first].name}#{first + 1}" for first in firsts.tolist()}
    return as_dataset(
        replace(chain, cluster=names[first]) for chain, first in zip(chains, firsts, strict=True)
    )
