"""Soft targets from larger models."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from sklearn_ssp.alphabet import STATES8, decode_states
from sklearn_ssp.annotation import Annotation
from sklearn_ssp.errors import InputError
from sklearn_ssp.esm.checkpoints import find_checkpoint
from sklearn_ssp.esm.profiles import ProfileHead
from sklearn_ssp.estimators.annealing import EnergyAnnealingPredictor
from sklearn_ssp.estimators.local import LocalSSClassifier
from sklearn_ssp.estimators.parts import embedders_of, is_fitted, last_step, unwrapped
from sklearn_ssp.estimators.results import in_three_states
from sklearn_ssp.estimators.targets import (
    LikelyPairs,
    Targets,
    blended_pairs,
    blended_tables,
    true_tables,
)
from sklearn_ssp.features import as_features
from sklearn_ssp.models.streaming import pieces_of
from sklearn_ssp.nn.local import STATES_TASK, Tables
from sklearn_ssp.nn.mutation import cumulative
from sklearn_ssp.nn.tasks import Classes, Task, are_alike

_TEACHERS_SHARE = 0.9  # Of each target. The labels have the rest.
# Targets have eight states whatever the student predicts, as the pair networks' side task does.
_EIGHT: dict[str, Task] = {STATES_TASK: Classes(STATES8)}


class _Estimates(NamedTuple):
    """What one teacher makes of one protein."""

    tables: Tables
    pairs: LikelyPairs
    profile: np.ndarray | None


class Teachers:
    def __init__(self, models: Any, shares: Any) -> None:
        if not isinstance(models, list | tuple) or not models:
            raise InputError("teachers must be a list of one model or more")
        for position, model in enumerate(models):
            if not _can_teach(last_step(model)[0]):
                raise InputError(
                    f"teachers[{position}] must be a fitted annealer that predicts eight states "
                    "and pairs, such as load_model('esm2-8m')"
                )
        shares = np.ones(len(models)) if shares is None else np.asarray(shares, dtype=float)
        if shares.shape != (len(models),) or not np.all((shares > 0) & np.isfinite(shares)):
            raise InputError("shares must hold a positive number for each teacher")
        self._models, self._shares = models, shares / shares.sum()
        self._profile_heads = [*[None] * (len(models) - 1), _profile_head(models[-1])]

    def targets(
        self, X: Sequence[Any], labels: Sequence[Annotation | None], tasks: dict[str, Task]
    ) -> list[Targets]:
        """For a student's tasks. A protein with no label gets the teachers' estimates alone."""
        columns = [
            list(_estimates(model, head, X, tasks))
            for model, head in zip(self._models, self._profile_heads, strict=True)
        ]
        return [
            self._blend(label, own, tasks) for label, *own in zip(labels, *columns, strict=True)
        ]

    def _blend(
        self, label: Annotation | None, estimates: Sequence[_Estimates], tasks: dict[str, Task]
    ) -> Targets:
        means = {}
        for name in tasks:
            if able := [k for k, one in enumerate(estimates) if name in one.tables]:
                own = [estimates[k].tables[name] for k in able]
                means[name] = np.average(own, axis=0, weights=self._shares[able]).astype("f4")
        if label is None:
            tables = means
            # The likeliest states say only how often to draw each kind of unpaired example.
            label = Annotation(decode_states(in_three_states(means[STATES_TASK]).argmax(axis=1)))
        else:
            tables = blended_tables(true_tables(label, tasks | _EIGHT), means, _TEACHERS_SHARE)
            tables[STATES_TASK] *= label.scored[:, None]
        shares = _TEACHERS_SHARE * self._shares
        pairs = blended_pairs(label, [one.pairs for one in estimates], shares)
        return Targets(tables, pairs, profile=estimates[-1].profile)


def _can_teach(model: Any) -> bool:
    if not (isinstance(model, EnergyAnnealingPredictor) and is_fitted(model)):
        return False
    local = unwrapped(model.local_)
    return isinstance(local, LocalSSClassifier) and local.tasks.items() >= _EIGHT.items()


def _profile_head(teacher: Any) -> ProfileHead | None:
    for embedder in embedders_of(teacher):
        checkpoint = find_checkpoint(embedder.model, embedder.weights)
        width = checkpoint.width * (1 + len(embedder.extra_layers))
        is_alone = width == last_step(teacher)[0].n_residue_features_
        if is_alone and checkpoint.read("lm_head."):
            return ProfileHead(checkpoint)
    return None


def _estimates(
    teacher: Any, head: ProfileHead | None, X: Sequence[Any], tasks: dict[str, Task]
) -> Iterator[_Estimates]:
    for piece in pieces_of(X, teacher):
        annealer, features = last_step(teacher, piece)
        own, proteins = annealer.local_.tasks, as_features(features)
        shared = [name for name in own if are_alike(own[name], (tasks | _EIGHT).get(name))]
        results = (
            annealer.local_.predict_estimates(proteins),
            annealer.sheet_.likely_pairs(proteins),
        )
        for protein, tables, pairs in zip(proteins, *results, strict=True):
            profile = cumulative(head(protein)).astype(np.float32) if head else None
            yield _Estimates({name: tables[name] for name in shared}, pairs, profile)
