"""`distil`: a model that needs only the sequence, taught by larger ones."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.core.mutation import cumulative
from sklearn_ssp.core.pair_network import PairScorer
from sklearn_ssp.errors import InputError
from sklearn_ssp.esm.checkpoints import find_checkpoint
from sklearn_ssp.esm.profiles import Profiler
from sklearn_ssp.estimators.annealing import EnergyAnnealingPredictor
from sklearn_ssp.estimators.embedder import ESMEmbedder
from sklearn_ssp.estimators.local import LocalSSClassifier
from sklearn_ssp.estimators.parts import last_step, parts_of
from sklearn_ssp.estimators.targets import (
    Lesson,
    PairGuesses,
    blended_pairs,
    blended_states,
    guess_pairs,
)
from sklearn_ssp.features import Features, as_features
from sklearn_ssp.models.streaming import columns_of
from sklearn_ssp.progress import progress_bar

_TEACHERS_SHARE = 0.9
_PAIR_FLOOR = 0.002
# Soft targets and variants hold overfitting back, so the second stage needs less of the rest.
_SCHEDULE = {"learning_rate": 0.004, "weight_decay": 0.05, "dropout": 0.0}
_LOCAL_VARIATION, _SHEET_VARIATION = 0.15, 0.4  # Pairs are far easier to learn by heart.

_Opinion = tuple[np.ndarray, PairGuesses, np.ndarray | None]


def distil(
    student: EnergyAnnealingPredictor,
    teachers: Sequence[Any],
    X: Any,
    y: Any,
    *,
    weights: Any = None,
    n_epochs: int = 24,
) -> EnergyAnnealingPredictor:
    """Fit a copy of a stack, whose networks then go on learning from the teachers' probabilities.

    The result holds nothing of the teachers, and is as fast as the plain `student`.

    Parameters
    ----------
    student : EnergyAnnealingPredictor
        Its local network needs ``n_states=8`` and ``second_stage=False``, as in the recipe
        "default".
    teachers : list of fitted models
        Stacks with eight states, alone or in pipelines. If the last one has an `ESMEmbedder`, the
        student also sees variants of each protein, with residues that the language model proposes.
    X, y
        As for `fit`.
    weights : list of float, optional
        How much each teacher counts. By default they count alike.
    n_epochs : int, default=24
        Passes over the teachers' targets, after the student's own `n_epochs` over the labels.
    """
    if not (isinstance(student, EnergyAnnealingPredictor) and _can_learn(student.local)):
        raise InputError(
            "the student must be an EnergyAnnealingPredictor whose local network has n_states=8 "
            "and second_stage=False"
        )
    if not isinstance(teachers, list | tuple) or not teachers or n_epochs < 1:
        raise InputError("distil needs a list of one teacher or more, and one epoch or more")
    weights = np.ones(len(teachers)) if weights is None else np.asarray(weights, dtype=float)
    if weights.shape != (len(teachers),) or not np.all((weights > 0) & np.isfinite(weights)):
        raise InputError("weights must hold a positive number for each teacher")
    student = clone(student)
    proteins, labels = student._begin_fit(X, y)
    lessons = _make_lessons(teachers, weights, proteins, labels, student.verbose)

    def refine(local: Any, sheet: Any, members: np.ndarray) -> None:
        seen, truths, own = ([items[k] for k in members] for items in (proteins, labels, lessons))
        for network, variation in ((local, _LOCAL_VARIATION), (sheet, _SHEET_VARIATION)):
            schedule = network._schedule()._replace(n_epochs=n_epochs, **_SCHEDULE)
            if lessons[0].profile is not None:
                schedule = schedule._replace(mutation_rate=variation)
            network._study(seen, own, schedule, network._new_rng().spawn(1)[0])
        sheet._calibrate(seen, truths, sheet._new_rng())

    return student._fit(proteins, labels, refine)


def _can_learn(local: Any) -> bool:
    return isinstance(local, LocalSSClassifier) and local.n_states == 8 and not local.second_stage


def _make_lessons(
    teachers: Sequence[Any],
    weights: np.ndarray,
    proteins: list[Features],
    labels: list[Annotation],
    verbose: bool | None,
) -> list[Lesson]:
    opinions = [
        list(_consult(teacher, proteins, k == len(teachers) - 1, verbose))
        for k, teacher in enumerate(teachers)
    ]
    lessons, shares = [], _TEACHERS_SHARE * weights / weights.sum()
    for label, *own in zip(labels, *opinions, strict=True):
        of_states, of_pairs, profiles = zip(*own, strict=True)
        states = blended_states(label, of_states, shares)
        lessons.append(Lesson(states, blended_pairs(label, of_pairs, shares), profiles[-1]))
    return lessons


def _consult(
    teacher: Any, proteins: list[Features], with_profiles: bool, verbose: bool | None
) -> Iterator[_Opinion]:
    stack, profiler = last_step(teacher)[0], None
    if getattr(getattr(stack, "local_", None), "n_states", 0) != 8:
        raise InputError("a teacher must be a fitted stack that predicts eight states and pairs")
    embedders = [part for part in parts_of(teacher) if isinstance(part, ESMEmbedder)]
    if embedders and with_profiles:
        profiler = Profiler(find_checkpoint(embedders[0].model, embedders[0].weights))

    def opinion(scorer: PairScorer, protein: Features, local: Annotation) -> tuple:
        profile = cumulative(profiler(protein)) if profiler else None
        return local.probabilities8, guess_pairs(scorer, _PAIR_FLOOR), profile

    with progress_bar(verbose, "Teacher", total=len(proteins), unit=" proteins") as bar:
        for column in columns_of(proteins, teacher):
            yield from stack._map_networks(opinion, as_features(last_step(teacher, column)[1]))
            bar.update(len(column))
