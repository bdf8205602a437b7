"""Displays of one protein."""

from collections.abc import Mapping, Sized
from typing import Any, Self

import numpy as np
from matplotlib.colors import PowerNorm

from sklearn_ssp.annotation import Annotation, as_annotations
from sklearn_ssp.errors import InputError
from sklearn_ssp.estimators.annealing import EnergyAnnealingPredictor
from sklearn_ssp.estimators.parts import last_step, unwrapped
from sklearn_ssp.estimators.sheet import TwoWindowSheetClassifier
from sklearn_ssp.estimators.track_choice import check_choice
from sklearn_ssp.models import predict_stream
from sklearn_ssp.plot.canvas import paint
from sklearn_ssp.plot.display import Display
from sklearn_ssp.plot.pair_map import draw_pair_map
from sklearn_ssp.plot.sheets import draw_sheets
from sklearn_ssp.plot.track import draw_track
from sklearn_ssp.plot.track_rows import all_kinds

_MOST_CELLS_ACROSS = 250


def _one(annotation: Any) -> Annotation:
    if not isinstance(annotation, Annotation | str):
        raise InputError(f"a display takes one Annotation, not {type(annotation).__name__}")
    return as_annotations([annotation])[0]


def _alone(sequence: Any) -> list:
    if isinstance(sequence, list | tuple):
        raise InputError("a display takes one sequence, not a list")
    if not isinstance(sequence, Sized):
        raise InputError(f"a display takes a sequence, not {type(sequence).__name__}")
    return [sequence]


def _predict_one(estimator: Any, sequence: Any, name: str | None) -> Annotation:
    # The stream turns the results of a classifier or regressor of residues into a track.
    [annotation] = predict_stream(estimator, [(name, one) for one in _alone(sequence)])
    return annotation


def _chosen_kinds(annotation: Annotation, choice: Any) -> dict[str, str]:
    """The kind of each track to draw, from the top row to the bottom one."""
    check_choice(choice)
    tracks = annotation.tracks
    own = all_kinds(tracks)
    if choice == "auto":
        return own
    kinds = {}
    for name in choice or ():
        if not isinstance(name, str) or name not in tracks:
            others = f"only {', '.join(map(repr, tracks))}" if tracks else "nor any other"
            raise InputError(f"this annotation has no track {name!r:.40}, {others}")
        kind = choice[name] if isinstance(choice, Mapping) else "auto"
        kinds[name] = own[name] if kind == "auto" else kind
        if (kinds[name] == "classes") != isinstance(tracks[name], str):
            held = "classes" if own[name] == "classes" else "numbers"
            raise InputError(f"the track {name!r} holds {held}, so its kind cannot be {kind!r}")
    if annotation.states is None and not kinds:
        raise InputError("there is nothing to draw: it has no states, and no track was chosen")
    return kinds


class TrackDisplay(Display):
    """Helices and strands along the chain, with arcs between paired strands, and tracks below.

    An arc is paler where its pairs are less likely. Letters show in chains of up to 130 residues.

    Parameters
    ----------
    annotation : Annotation
    tracks : "auto", list, dict or None, default="auto"
        The tracks to draw: all, those named and in that order, or none. A dict also gives each
        one's kind: "classes", "probability", "number" or "angle".
    """

    def __init__(self, annotation: Annotation, *, tracks: Any = "auto") -> None:
        self.annotation, self.tracks = _one(annotation), tracks

    def plot(self, ax: Any = None) -> Self:
        """Draw on `ax`, or on a new figure of a size that suits the chain."""
        drawing = draw_track(self.annotation, _chosen_kinds(self.annotation, self.tracks))
        self.ax_ = paint(drawing, ax, self.annotation)
        return self

    @classmethod
    def from_predictions(
        cls, annotation: Annotation, *, tracks: Any = "auto", ax: Any = None
    ) -> Self:
        """Draw a predicted or a true annotation."""
        return cls(annotation, tracks=tracks).plot(ax)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        sequence: Any,
        *,
        name: str | None = None,
        tracks: Any = "auto",
        ax: Any = None,
    ) -> Self:
        """Predict one protein, and draw it."""
        annotation = _predict_one(estimator, sequence, name)
        # Predicted values do not show that a track is a probability, but the model knows.
        learned = getattr(last_step(estimator)[0], "track_kinds_", {})
        if not isinstance(tracks, Mapping):
            tracks = {
                one: kind if learned.get(one, "classes") == "classes" else learned[one]
                for one, kind in _chosen_kinds(annotation, tracks).items()
            }
        return cls(annotation, tracks=tracks).plot(ax)


class TopologyDisplay(Display):
    """Each sheet laid flat: arrows numbered in chain order, with a rung for each pair.

    A grey line follows the chain from N to C, through its helices. A barrel is unrolled from its
    first strand, which is shown again at the end. Lone bridges are left out.
    """

    def __init__(self, annotation: Annotation) -> None:
        self.annotation = _one(annotation)

    def plot(self, ax: Any = None) -> Self:
        """Draw on `ax`, or on a new figure of a size that suits the chain."""
        self.ax_ = paint(draw_sheets(self.annotation), ax, self.annotation)
        return self

    @classmethod
    def from_predictions(cls, annotation: Annotation, *, ax: Any = None) -> Self:
        """Draw a predicted or a true annotation."""
        return cls(annotation).plot(ax)

    @classmethod
    def from_estimator(
        cls, estimator: Any, sequence: Any, *, name: str | None = None, ax: Any = None
    ) -> Self:
        """Predict one protein, and draw it."""
        return cls(_predict_one(estimator, sequence, name)).plot(ax)


class PairMapDisplay(Display):
    """Krogh and Riis's figure 3: true pairs above the diagonal, scores below, helix along it.

    Parameters
    ----------
    scores : array of shape (length, length) or (2, length, length), optional
        From 0 to 1. Of two directions, the higher shows. Without it, the predicted pairs show.
    truth, prediction : Annotation, optional
        The helices are the prediction's. Without a truth, its pairs stand above the diagonal.
    """

    def __init__(
        self,
        scores: Any = None,
        *,
        truth: Annotation | None = None,
        prediction: Annotation | None = None,
    ) -> None:
        self.scores = None if scores is None else np.asarray(scores)
        self.truth, self.prediction = (one and _one(one) for one in (truth, prediction))

    def plot(self, ax: Any = None) -> Self:
        """Draw on `ax`, or on a new figure."""
        lengths = {len(one) for one in (self.truth, self.prediction) if one}
        lengths |= set(() if self.scores is None else self.scores.shape[-2:])
        if len(lengths) != 1:
            raise InputError(f"scores, truth and prediction need one length, not {sorted(lengths)}")
        [length], above = lengths, self.truth or self.prediction
        below = self.prediction if self.scores is None else None
        drawing = draw_pair_map(length, above, below, self.prediction or self.truth)
        self.ax_ = ax = paint(drawing, ax, above)
        if self.truth:
            ax.set_xlabel("residue (true pairs above, predicted below)")
        if self.scores is not None:
            self._shade(self.scores.reshape(-1, length, length).max(axis=0))
            ax.set(xlim=drawing.x_limits, ylim=drawing.y_limits)
        return self

    def _shade(self, scores: np.ndarray) -> None:
        # A cell takes its highest score, because shrinking an image would hide thin ladders.
        cell = -(-len(scores) // _MOST_CELLS_ACROSS)
        starts = np.arange(0, len(scores), cell)
        rows = np.maximum.reduceat(np.tril(scores, -1), starts, axis=0)
        cells, end = np.maximum.reduceat(rows, starts, axis=1), cell * len(starts) + 0.5
        extent = (0.5, end, end, 0.5)
        # Probabilities are nearly all small, so a square-root scale makes them visible.
        scale = PowerNorm(0.5 if scores.mean() < 0.05 else 1, 0, 1)
        self.image_ = self.ax_.imshow(cells, "Greys", scale, extent=extent, interpolation="nearest")
        bar = self.ax_.inset_axes([1.03, 0.25, 0.03, 0.5])
        self.figure_.colorbar(self.image_, cax=bar, label="score")

    @classmethod
    def from_predictions(
        cls, truth: Annotation | None, prediction: Annotation, *, scores: Any = None, ax: Any = None
    ) -> Self:
        """Compare a prediction, or any `scores`, with the truth."""
        return cls(scores, truth=truth, prediction=prediction).plot(ax)

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        sequence: Any,
        truth: Annotation | None = None,
        *,
        calibrated: bool = True,
        ax: Any = None,
    ) -> Self:
        """Show the map of a pair network, alone or inside an annealer, pipeline or search.

        `calibrated=False` shows the network's own outputs, as the paper does.
        """
        final, X = last_step(estimator, _alone(sequence))
        [prediction] = final.predict(X)
        sheet = final.sheet_ if isinstance(final, EnergyAnnealingPredictor) else final
        if not isinstance(sheet := unwrapped(sheet), TwoWindowSheetClassifier):
            raise InputError(f"this {type(final).__name__} has no pair network")
        [scores] = (sheet.predict_proba if calibrated else sheet.score_pairs)(X)
        return cls(scores, truth=truth, prediction=prediction).plot(ax)
