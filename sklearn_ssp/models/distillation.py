"""`distil`: a model that needs only the sequence, taught by larger ones."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_scalar

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.errors import InputError
from sklearn_ssp.esm.checkpoints import find_checkpoint
from sklearn_ssp.esm.profiles import ProfileHead
from sklearn_ssp.estimators.annealing import EnergyAnnealingPredictor
from sklearn_ssp.estimators.base import POSITIVE_COUNT
from sklearn_ssp.estimators.local import LocalSSClassifier
from sklearn_ssp.estimators.parts import embedders_of, last_step, parts_of
from sklearn_ssp.estimators.results import has_pairs, require_pairs
from sklearn_ssp.estimators.targets import (
    Lesson,
    blended_pairs,
    blended_states,
    guess_pairs,
)
from sklearn_ssp.features import Features
from sklearn_ssp.models.streaming import pieces_of
from sklearn_ssp.nn.mutation import cumulative
from sklearn_ssp.pairing.scorer import PairScorer
from sklearn_ssp.progress import progress_bar

_LABELS_SHARE = 0.1  # Of each target. The teachers have the rest.
_PAIR_FLOOR = 0.002
# Soft targets and variants hold overfitting back, so the second stage needs less of the rest.
_SCHEDULE = {"learning_rate": 0.004, "weight_decay": 0.05, "dropout": 0.0}
_LOCAL_VARIATION, _SHEET_VARIATION = 0.15, 0.4  # Pairs are far easier to learn by heart.


def distil(
    student: EnergyAnnealingPredictor,
    teachers: Sequence[Any],
    X: Any,
    y: Any,
    *,
    shares: Any = None,
    n_epochs: int = 24,
) -> EnergyAnnealingPredictor:
    """Fit a copy of a stack, whose networks then go on learning from the teachers' probabilities.

    The result holds nothing of the teachers, and is as fast as the plain `student`.

    Parameters
    ----------
    student : EnergyAnnealingPredictor
        Its local network needs ``second_stage=False``, and `n_states` 8 or "auto", as in the
        recipe "default".
    teachers : list of fitted models
        Stacks with eight states, alone or in pipelines. If the last one reads an `ESMEmbedder`'s
        features alone, the student also sees variants of each protein, with residues that the
        language model proposes.
    X, y
        As for `fit`. The teachers get the same `X`.
    shares : list of float, optional
        How much each teacher counts beside the others. By default they count alike.
    n_epochs : int, default=24
        Passes over the teachers' targets, after the student's own `n_epochs` over the labels.
    """
    check_scalar(n_epochs, "n_epochs", **POSITIVE_COUNT)
    _check_student(student)
    _check_teachers(teachers)
    shares = np.ones(len(teachers)) if shares is None else np.asarray(shares, dtype=float)
    if shares.shape != (len(teachers),) or not np.all((shares > 0) & np.isfinite(shares)):
        raise InputError("shares must hold a positive number for each teacher")
    student, X = clone(student), list(X) if isinstance(X, Iterator) else X
    proteins, labels = student._begin_fit(X, y)
    require_pairs(labels)
    profile_heads = [None] * (len(teachers) - 1) + [_profile_head(teachers[-1])]
    opinions = map(partial(_consult, X=X, verbose=student.verbose), teachers, profile_heads)
    shares = (1 - _LABELS_SHARE) * shares / shares.sum()
    lessons = [_lesson(shares, *one) for one in zip(labels, *opinions, strict=True)]

    def subset(indices: np.ndarray) -> tuple[list[Features], list[Annotation]]:
        return [proteins[k] for k in indices], [labels[k] for k in indices]

    def refine(local: Any, sheet: Any, members: np.ndarray) -> None:
        seen, own = ([items[k] for k in members] for items in (proteins, lessons))
        for network, variation in ((local, _LOCAL_VARIATION), (sheet, _SHEET_VARIATION)):
            schedule = network._schedule()._replace(n_epochs=n_epochs, **_SCHEDULE)
            if lessons[0].profile is not None:
                schedule = schedule._replace(mutation_rate=variation)
            network._study(seen, own, schedule, network._new_rng().spawn(1)[0])
        # Variants and teachers leave the networks too modest. Held-out labels say by how much.
        held = np.setdiff1d(np.arange(len(labels)), members)
        if len(held):
            local._sharpen(*subset(held))
        judges = held if any(has_pairs(labels[k]) for k in held) else members
        sheet.threshold_ = sheet._calibrate(*subset(judges), sheet._new_rng(), biased=True)

    return student._fit(proteins, labels, refine)


def _check_student(student: Any) -> None:
    local = student.local if isinstance(student, EnergyAnnealingPredictor) else None
    if not (isinstance(local, LocalSSClassifier) and local.n_states != 3) or local.second_stage:
        raise InputError(
            "the student must be an EnergyAnnealingPredictor whose local network has n_states=8 "
            "or 'auto', and second_stage=False"
        )
    for part in parts_of(student):  # Now, and not after the teachers' long work.
        part._check_parameters()


def _check_teachers(teachers: Any) -> None:
    if not isinstance(teachers, list | tuple) or not teachers:
        raise InputError("teachers must be a list of one model or more")
    for position, teacher in enumerate(teachers):
        local = getattr(last_step(teacher)[0], "local_", None)
        if getattr(local, "head_", {}).get("n_states") != 8:
            raise InputError(
                f"teachers[{position}] must be a fitted stack that predicts eight states and "
                "pairs, such as load_model('esm2-8m')"
            )


def _profile_head(teacher: Any) -> ProfileHead | None:
    for embedder in embedders_of(teacher):
        checkpoint = find_checkpoint(embedder.model, embedder.weights)
        if checkpoint.width == last_step(teacher)[0].n_residue_features_:
            return ProfileHead(checkpoint)
    return None


def _consult(
    teacher: Any, profile_head: ProfileHead | None, X: Any, verbose: bool | None
) -> list[tuple]:
    """For each protein, the teacher's eight states, its pairs, and any profile."""

    def opinion(scorer: PairScorer, protein: Features, local: Annotation) -> tuple:
        profile = cumulative(profile_head(protein)) if profile_head else None
        return local.probabilities8, guess_pairs(scorer, _PAIR_FLOOR), profile

    opinions = []
    with progress_bar(verbose, "Teacher", total=len(X), unit=" proteins") as bar:
        for piece in pieces_of(X, teacher):
            stack, features = last_step(teacher, piece)
            opinions += stack._map_networks(opinion, stack._begin_predict(features))
            bar.update(len(piece))
    return opinions


def _lesson(shares: np.ndarray, label: Annotation, *opinions: tuple) -> Lesson:
    of_states, of_pairs, profiles = zip(*opinions, strict=True)
    states, pairs = blended_states(label, of_states, shares), blended_pairs(label, of_pairs, shares)
    return Lesson(states, pairs, profiles[-1])
