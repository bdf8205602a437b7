"""The unfitted form of each shipped model."""

from collections.abc import Callable
from typing import Any

from sklearn_ssp.errors import InputError
from sklearn_ssp.estimators.annealing import EnergyAnnealingPredictor
from sklearn_ssp.estimators.local import LocalSSClassifier
from sklearn_ssp.estimators.sheet import TwoWindowSheetClassifier


def _default() -> EnergyAnnealingPredictor:
    trunk: dict[str, Any] = {"window": 11, "encoding_size": 20, "context": True, "n_blocks": 9}
    local = LocalSSClassifier(
        **trunk,
        width=64,
        hidden_size=64,
        n_states=8,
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


RECIPES: dict[str, Callable[[], Any]] = {"default": _default}


def make_recipe(name: str = "default") -> Any:
    """The estimator that, fitted to the training sets, is the shipped model of that name."""
    if name not in RECIPES:
        raise InputError(f"there is no recipe {name!r}: choose from {', '.join(RECIPES)}")
    return RECIPES[name]()
