"""`distil`: a model that needs only the sequence, taught by larger ones."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from os import PathLike
from tempfile import TemporaryFile
from typing import Any

from sklearn.base import clone
from sklearn.utils import check_scalar

from sklearn_ssp.errors import InputError
from sklearn_ssp.estimators.annealing import EnergyAnnealingPredictor
from sklearn_ssp.estimators.base import POSITIVE_COUNT, new_rng
from sklearn_ssp.estimators.local import LocalSSClassifier
from sklearn_ssp.estimators.parts import is_fitted, parts_of
from sklearn_ssp.estimators.results import has_pairs, require_pairs
from sklearn_ssp.estimators.training_set import read_training_set
from sklearn_ssp.features import as_features, proteins_of
from sklearn_ssp.model_selection import held_out_folds
from sklearn_ssp.models.teachers import Teachers
from sklearn_ssp.progress import progress_bar
from sklearn_ssp.runtime.lazy import Spool, mapped

# Soft targets and variants limit overfitting, so this stage needs less other regularisation.
_SETTINGS = {"learning_rate": 0.004, "weight_decay": 0.05, "dropout": 0.0}
_LOCAL_VARIATION, _SHEET_VARIATION = 0.15, 0.4  # Pair networks overfit far more easily.
_PROTEINS_AT_ONCE = 200
_FEWEST_TO_RECALIBRATE = 100


def distil(
    student: EnergyAnnealingPredictor,
    teachers: Sequence[Any],
    X: Any,
    y: Any,
    *,
    unlabelled: Iterable[Any] = (),
    shares: Any = None,
    n_epochs: int = 24,
) -> EnergyAnnealingPredictor:
    """Fit a copy of an annealer, whose networks then go on learning from the teachers' estimates.

    The result holds nothing of the teachers, and is as fast as the plain `student`.

    Parameters
    ----------
    student : EnergyAnnealingPredictor
        Its local network needs ``second_stage=False``, and `n_states` 8 or "auto", as in the
        recipe "default". Its `cv` gives the share of the clusters that are held out, to calibrate
        the result. With `warm_start`, a fitted one goes on from its weights, and keeps its
        calibration of pairs unless a hundred chains are held out.
    teachers : list of fitted models
        Annealers with eight states, alone or in pipelines. They also teach those of the student's
        tracks that they predict. If the last one reads an `ESMEmbedder`'s features alone, the
        student also sees variants of each protein, with residues that the language model proposes.
    X, y
        As for `fit`. The teachers get the same `X`.
    unlabelled : iterable, optional
        More sequences, or the records of `read_fasta`, for the teachers alone to label. It is read
        once, and the targets wait in a temporary file: up to 200 bytes a residue.
    shares : list of float, optional
        How much each teacher counts beside the others. By default they count alike.
    n_epochs : int, default=24
        Passes over the teachers' targets, after the student's own `n_epochs` over the labels.
    """
    check_scalar(n_epochs, "n_epochs", **POSITIVE_COUNT)
    _check_student(student)
    if isinstance(unlabelled, str | PathLike):
        raise InputError("unlabelled takes sequences: for a file, pass read_fasta(path)")
    teaching, start, student = Teachers(teachers, shares), student, clone(student)
    if start.warm_start and is_fitted(start):
        student.start_from(start)
    given = list(proteins_of(X))
    data = read_training_set(given, y, None)
    require_pairs(data.labels)
    rng = new_rng(student.random_state)
    held = data.take(held_out_folds(data.clusters(), student.cv, rng)[0])
    members = data.without(held.positions)
    is_new = not (student.warm_start and student.starting_point())
    members.fit(student).set_params(warm_start=False)

    # The teachers' feature steps get what the user gave, which may be strings.
    examples = chain(
        zip((given[k] for k in members.positions), members.labels, strict=True),
        ((one[1] if isinstance(one, tuple) else one, None) for one in proteins_of(unlabelled)),
    )
    with TemporaryFile() as file:
        spool = Spool(file, _with_targets(examples, teaching, student))
        proteins, targets = (mapped(itemgetter(k), spool) for k in (0, 1))
        for network, rate in (
            (student.local_, _LOCAL_VARIATION),
            (student.sheet_, _SHEET_VARIATION),
        ):
            variation = {} if targets[0].profile is None else {"mutation_rate": rate}
            network.fit_targets(proteins, targets, n_epochs=n_epochs, **_SETTINGS, **variation)

    # Variants and soft targets leave the networks underconfident.
    student.local_.calibrate(held.proteins, held.labels)
    if is_new or len(held.labels) >= _FEWEST_TO_RECALIBRATE:
        judges = held if any(map(has_pairs, held.labels)) else members
        student.sheet_.calibrate(judges.proteins, judges.labels)
        student.calibrate(held.proteins, held.labels)
    student.held_out_ = held.positions
    return student


def _with_targets(examples: Iterator[tuple], teachers: Teachers, student: Any) -> Iterator[tuple]:
    with progress_bar(student.verbose, "Teachers", unit=" proteins") as bar:
        while chunk := list(islice(examples, _PROTEINS_AT_ONCE)):
            rows, labels = zip(*chunk, strict=True)
            proteins = as_features(rows)
            if proteins[0].per_residue.shape[1] != student.n_residue_features_:
                raise InputError("the unlabelled proteins need the same features as X")
            targets = teachers.targets(rows, labels, student.local_.tasks)
            yield from zip(proteins, targets, strict=True)
            bar.update(len(chunk))


def _check_student(student: Any) -> None:
    local = student.local if isinstance(student, EnergyAnnealingPredictor) else None
    if not (isinstance(local, LocalSSClassifier) and local.n_states != 3) or local.second_stage:
        raise InputError(
            "the student must be an EnergyAnnealingPredictor whose local network has n_states=8 "
            "or 'auto', and second_stage=False"
        )
    for part in parts_of(student):  # Now, and not after the teachers' long work.
        part.check_parameters()
