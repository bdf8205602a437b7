"""Unfitted models by name: the shipped ones, and the papers' small ones."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from sklearn.pipeline import Pipeline, make_pipeline

from sklearn_ssp.errors import InputError
from sklearn_ssp.esm.checkpoints import PUBLISHED
from sklearn_ssp.estimators.annealing import EnergyAnnealingPredictor
from sklearn_ssp.estimators.elm import ELMPSOClassifier
from sklearn_ssp.estimators.embedder import ESMEmbedder
from sklearn_ssp.estimators.local import LocalSSClassifier
from sklearn_ssp.estimators.parts import adjust, with_last_step, without_pairs
from sklearn_ssp.estimators.per_residue import PerResidue
from sklearn_ssp.estimators.potentials import ThreadingPotentials
from sklearn_ssp.estimators.sheet import TwoWindowSheetClassifier
from sklearn_ssp.models.streaming import StreamingPipeline

WITH_TRACKS = ("default", "esm2-8m", "esm2-35m", "esm2-150m")
_FITTED_TO_INT7 = ("esm2-150m",)


class _HeadSizes(NamedTuple):
    n_local_networks: int
    n_blocks: int
    hidden_size: int
    pair_hidden_size: int


_HEAD_SIZES = {
    "esm2-8m": _HeadSizes(1, 6, 96, 32),
    "esm2-35m": _HeadSizes(2, 6, 192, 48),
    "esm2-150m": _HeadSizes(2, 6, 192, 64),
    "esm2-650m": _HeadSizes(3, 3, 96, 32),
}


def _default() -> EnergyAnnealingPredictor:
    trunk: dict[str, Any] = {"window": 11, "encoding_size": 20, "context": True}
    local = LocalSSClassifier(
        **trunk,
        n_blocks=12,
        width=96,
        hidden_size=128,
        n_states="auto",
        n_estimators=1,
        second_stage=False,
        n_epochs=14,
        batch_size=4096,
        learning_rate=0.006,
        weight_decay=0.15,
        dropout=0.03,
        mutation_rate=0.06,
        random_state=1,
    )
    pairing: dict[str, Any] = trunk | {
        "n_blocks": 9,
        "joint": True,
        "balanced": False,
        "n_negatives": 20,
        "batch_size": 4096,
        "learning_rate": 0.006,
        "weight_decay": 0.12,
        "dropout": 0.02,
    }
    teacher = TwoWindowSheetClassifier(
        **pairing, width=64, hidden_size=64, n_epochs=8, mutation_rate=0.05, random_state=2
    )
    sheet = TwoWindowSheetClassifier(
        **pairing,
        width=96,
        hidden_size=128,
        n_estimators=2,
        state_weight=0.15,
        teacher=teacher,
        n_epochs=16,
        mutation_rate=0.07,
        random_state=3,
    )
    return EnergyAnnealingPredictor(
        local, sheet, pair_weight=8.0, n_sweeps=25, n_steps=300, cv=0.04, random_state=0
    )


def _esm(name: str) -> StreamingPipeline:
    sizes = _HEAD_SIZES[name]
    local = LocalSSClassifier(
        window=1,
        encoding_size=128,
        n_blocks=sizes.n_blocks,
        n_estimators=sizes.n_local_networks,
        width=96,
        hidden_size=sizes.hidden_size,
        n_states="auto",
        second_stage=False,
        n_epochs=5,
        batch_size=4096,
        learning_rate=0.005,
        weight_decay=0.1,
        dropout=0.15,
        mutation_rate=0.0,
        warm_start_rate=0.1,
        random_state=1,
    )
    sheet = TwoWindowSheetClassifier(
        window=3,
        encoding_size=sizes.pair_hidden_size // 2,
        hidden_size=sizes.pair_hidden_size,
        n_pair_blocks=8,
        n_estimators=2,
        joint=True,
        n_epochs=5,
        batch_size=2048,
        learning_rate=0.008,
        dropout=0.0,
        mutation_rate=0.0,
        random_state=2,
    )
    annealer = EnergyAnnealingPredictor(
        local, sheet, pair_weight=2.0, n_sweeps=25, n_steps=200, cv=0.04, random_state=0
    )
    # Of the earlier layers, the last but one adds the most.
    layers = (PUBLISHED[name].n_layers - 1,) if name in WITH_TRACKS else ()
    embedder = ESMEmbedder(name, extra_layers=layers, allow_int7=name in _FITTED_TO_INT7)
    return StreamingPipeline([("embedder", embedder), ("predictor", annealer)])


def _krogh_riis_1995() -> EnergyAnnealingPredictor:
    local = LocalSSClassifier(context=False, mutation_rate=0.0, tracks=None)
    sheet = TwoWindowSheetClassifier(geometry=False, mutation_rate=0.0)
    return EnergyAnnealingPredictor(local, sheet, energy="paper", random_state=0)


def _elm_pso() -> Pipeline:
    potentials = ThreadingPotentials(random_state=0)
    return make_pipeline(potentials, PerResidue(ELMPSOClassifier(random_state=0)))


SHIPPED: dict[str, Callable[[], Any]] = {
    "default": _default,
    **{name: partial(_esm, name) for name in PUBLISHED},
}
RECIPES: dict[str, Callable[[], Any]] = {
    **SHIPPED,
    "krogh-riis": partial(EnergyAnnealingPredictor, random_state=0),
    "krogh-riis-1995": _krogh_riis_1995,
    "elm-pso": _elm_pso,
}


def make_recipe(
    name: str = "default", *, pairs: bool = True, n_jobs: int | None = None, **settings: Any
) -> Any:
    """An unfitted model.

    Parameters
    ----------
    name : str, default="default"
        A shipped model's name gives the estimator that, fitted to its training chains, is that
        model, or for "default" the student that `distil` takes. "krogh-riis-1995" and "elm-pso"
        are the two papers' models, and "krogh-riis" is the first with this package's additions.
    pairs : bool, default=True
        False gives the local network alone, which needs no pairs in the labels.
    n_jobs, **settings
        As for `load_model`.
    """
    if name not in RECIPES:
        raise InputError(f"there is no recipe {name!r}: choose from {', '.join(RECIPES)}")
    model = RECIPES[name]()
    return adjust(
        model if pairs else with_last_step(model, without_pairs), pairs, n_jobs, **settings
    )
