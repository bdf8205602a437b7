"""Displays of what goes on inside the estimators."""

from typing import Any, Self

import numpy as np
from matplotlib.ticker import MaxNLocator
from sklearn.utils.validation import check_is_fitted

from sklearn_ssp.alphabet import STATES, encode_states
from sklearn_ssp.annotation import as_annotations
from sklearn_ssp.colours import COLOURS, STATE_NAMES
from sklearn_ssp.elm.class_scaling import class_factors
from sklearn_ssp.errors import InputError
from sklearn_ssp.estimators.annealing import EnergyAnnealingPredictor
from sklearn_ssp.estimators.elm import ELMPSOClassifier
from sklearn_ssp.estimators.parts import last_step
from sklearn_ssp.estimators.per_residue import PerResidue
from sklearn_ssp.estimators.targets import scored_rows
from sklearn_ssp.features import as_features
from sklearn_ssp.plot.canvas import new_axes
from sklearn_ssp.plot.display import Display

_INCHES = (5.0, 3.4)
_MOST_ROWS = 1500


class FeatureMapDisplay(Display):
    """Saraswathi et al.'s heat maps: a row of features for each residue, sorted by true state.

    Parameters
    ----------
    features : array of shape (n_residues, n_features)
    states : str
        H, E or C for each row.
    class_scaling : three numbers, optional
        Multiply each row's own third of the features by its state's factor, as the paper's
        figure 2 does. The contrast between states then comes from the labels.
    """

    def __init__(self, features: Any, states: str, *, class_scaling: Any = None) -> None:
        self.features, self.states, self.class_scaling = features, states, class_scaling

    def plot(self, ax: Any = None) -> Self:
        """Draw on `ax`, or on a new figure. Of more than 1,500 rows, an even sample shows."""
        codes, features = encode_states(self.states), np.asarray(self.features)
        if features.ndim != 2 or len(features) != len(codes) or not features.size:
            raise InputError("the heat map needs a row of features for each state")
        order = np.argsort(codes, kind="stable")[:: -(-len(codes) // _MOST_ROWS)]
        rows, codes, width = features[order].astype(float), codes[order], features.shape[1]
        if self.class_scaling is not None:
            rows *= class_factors(self.class_scaling, STATES, width)[codes]
        self.ax_ = ax = ax or new_axes((5.0, 4.5))
        extent = (0.5, width + 0.5, len(rows), 0)
        self.image_ = ax.imshow(rows, "cividis", aspect="auto", extent=extent, interpolation="none")
        edges = np.searchsorted(codes, range(len(STATES) + 1))
        ax.hlines(edges[1:-1], *extent[:2], colors="white", lw=1.5)
        present = np.unique(codes)
        middles = (edges[present] + edges[present + 1]) / 2
        ax.set_yticks(middles, [STATE_NAMES[STATES[code]] for code in present])
        ax.set(xlabel="feature", ylabel="residues, by true state")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        self.figure_.colorbar(self.image_, ax=ax, label="value")
        return self

    @classmethod
    def from_features(cls, X: Any, y: Any, *, class_scaling: Any = None, ax: Any = None) -> Self:
        """Draw a feature step's output for the scored residues of labelled proteins."""
        proteins, labels = as_features(X), as_annotations(y)
        if not labels or list(map(len, proteins)) != list(map(len, labels)):
            raise InputError("X and y must hold the same proteins")
        features, states = scored_rows(proteins, labels)
        return cls(features, "".join(states), class_scaling=class_scaling).plot(ax)

    @classmethod
    def from_estimator(cls, step: Any, X: Any, y: Any, **options: Any) -> Self:
        """The same from a fitted feature step, such as `ThreadingPotentials`, and sequences."""
        return cls.from_features(step.transform(X), y, **options)


class AnnealingDisplay(Display):
    """Each protein's energy as it cools, from `EnergyAnnealingPredictor.trace`.

    Parameters
    ----------
    temperatures : array of shape (n_points,)
    energies : array of shape (n_proteins, n_points)
        For each residue.
    """

    def __init__(self, temperatures: Any, energies: Any) -> None:
        self.temperatures, self.energies = temperatures, energies

    def plot(self, ax: Any = None) -> Self:
        """Draw on `ax`, or on a new figure."""
        self.ax_ = ax = ax or new_axes(_INCHES)
        self.lines_ = _traces(ax, self.temperatures, self.energies)
        ax.set(xlabel="temperature (0 is the final descent)", ylabel="energy for each residue")
        ax.xaxis.set_inverted(True)
        return self

    @classmethod
    def from_estimator(cls, estimator: Any, X: Any, *, ax: Any = None) -> Self:
        """Anneal the proteins `X` with an `EnergyAnnealingPredictor`, or its pipeline or search."""
        final, X = last_step(estimator, X)
        if not isinstance(final, EnergyAnnealingPredictor):
            raise InputError(f"a {type(final).__name__} does not anneal")
        temperatures, energies = final.trace(X)
        return cls(temperatures, energies / np.c_[list(map(len, as_features(X)))]).plot(ax)


class SwarmDisplay(Display):
    """Each swarm's best validation error, step by step.

    Parameters
    ----------
    costs : array of shape (n_swarms, n_steps + 1)
    """

    def __init__(self, costs: Any) -> None:
        self.costs = costs

    def plot(self, ax: Any = None) -> Self:
        """Draw on `ax`, or on a new figure."""
        self.ax_ = ax = ax or new_axes(_INCHES)
        self.lines_ = _traces(ax, np.arange(np.shape(self.costs)[1]), self.costs)
        ax.set(xlabel="step of the swarm", ylabel="best mean squared error")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        return self

    @classmethod
    def from_estimator(cls, estimator: Any, *, ax: Any = None) -> Self:
        """Show a fitted `ELMPSOClassifier`, alone or inside `PerResidue`, pipelines or searches."""
        final, _ = last_step(estimator)
        if isinstance(final, PerResidue):
            check_is_fitted(final)
            final, _ = last_step(final.estimator_)
        if not isinstance(final, ELMPSOClassifier):
            raise InputError("the model holds no ELMPSOClassifier")
        check_is_fitted(final)
        if not final.cost_history_.size:
            raise InputError("the ELMPSOClassifier was fitted without a swarm: its n_steps is 0")
        return cls(final.cost_history_).plot(ax)


def _traces(ax: Any, x: Any, rows: Any) -> list:
    """A line for each row, and for several rows their mean too."""
    lines = ax.plot(x, np.transpose(rows), color=COLOURS["strand"], lw=1, alpha=len(rows) ** -0.4)
    if len(rows) > 1:
        lines += ax.plot(x, np.mean(rows, axis=0), color=COLOURS["helix"], lw=2, label="mean")
        ax.legend(frameon=False)
    return lines
