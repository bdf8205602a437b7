"""How a network learns one track: as classes, a probability, a number or an angle.

Targets and a network's *estimates* are tables of one shape, with a row for each residue, so one
network's estimates can be another's targets. A target's row is NaN where it is unknown.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.special import expit

from sklearn_ssp.alphabet import decode_states
from sklearn_ssp.errors import InputError
from sklearn_ssp.nn import membrane
from sklearn_ssp.nn.kernels import softmax
from sklearn_ssp.nn.losses import Loss, cross_entropy, distance_loss, logistic_loss, squared_loss
from sklearn_ssp.tracks import NO_CLASS, UNKNOWN_CLASS, Track, as_numbers

MOST_CLASSES = 256


class Task(Protocol):
    @property
    def n_outputs(self) -> int: ...

    def encode(self, track: Any) -> np.ndarray:
        """Targets from labels."""

    def loss(self, outputs: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Loss:
        """For rows whose targets are known, each with a weight."""

    def estimate(self, outputs: np.ndarray) -> np.ndarray: ...

    def decode(self, estimates: np.ndarray) -> Track:
        """Labels from estimates, or from their mean over several networks."""


class Classes(NamedTuple):
    letters: str

    @property
    def n_outputs(self) -> int:
        return len(self.letters)

    def encode(self, track: Any) -> np.ndarray:
        if not isinstance(track, str):
            raise InputError("it holds numbers, but is learned as classes")
        if new := set(track) - {*self.letters, UNKNOWN_CLASS}:
            raise InputError(f"{min(new)!r} is not among the model's classes {self.letters!r}")
        letters = np.array(list(track))[:, None]
        is_own = letters == np.array(list(self.letters))
        return np.where(letters == UNKNOWN_CLASS, np.float32("nan"), is_own)

    def loss(self, outputs: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Loss:
        return cross_entropy(outputs, targets, weights)

    def estimate(self, outputs: np.ndarray) -> np.ndarray:
        return softmax(outputs)

    def decode(self, estimates: np.ndarray) -> str:
        return "".join(map(self.letters.__getitem__, estimates.argmax(axis=1).tolist()))

    def probability_of(self, track: str, estimates: np.ndarray) -> np.ndarray:
        """That of each residue's class in the track."""
        columns = track.translate({ord(letter): k for k, letter in enumerate(self.letters)})
        return estimates[np.arange(len(track)), np.frombuffer(columns.encode("latin-1"), np.uint8)]


class Membrane(Classes):
    """Classes that are decoded into segments."""

    def decode(self, estimates: np.ndarray) -> str:
        probabilities = np.zeros((len(estimates), len(membrane.LETTERS)))
        probabilities[:, list(map(membrane.LETTERS.index, self.letters))] = estimates
        return decode_states(membrane.best_segments(probabilities), membrane.LETTERS)


class Probability(NamedTuple):
    @property
    def n_outputs(self) -> int:
        return 1

    def encode(self, track: Any) -> np.ndarray:
        targets = _column(track)
        if ((targets < 0) | (targets > 1)).any():
            raise InputError("it is learned as a probability, but holds numbers outside 0 to 1")
        return targets

    def loss(self, outputs: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Loss:
        return logistic_loss(outputs, targets, weights[:, None])

    def estimate(self, outputs: np.ndarray) -> np.ndarray:
        return expit(outputs)

    def decode(self, estimates: np.ndarray) -> np.ndarray:
        return estimates[:, 0]


class Number(NamedTuple):
    """The output is standardised. A prediction stays within the range of the labels."""

    mean: float
    deviation: float
    low: float
    high: float

    @property
    def n_outputs(self) -> int:
        return 1

    def encode(self, track: Any) -> np.ndarray:
        return _column(track)

    def loss(self, outputs: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Loss:
        return squared_loss(outputs, (targets - self.mean) / self.deviation, weights[:, None])

    def estimate(self, outputs: np.ndarray) -> np.ndarray:
        return outputs * self.deviation + self.mean

    def decode(self, estimates: np.ndarray) -> np.ndarray:
        return estimates[:, 0].clip(self.low, self.high)


class Angle(NamedTuple):
    """Degrees, as a point on the circle, on which -179 lies next to 179."""

    @property
    def n_outputs(self) -> int:
        return 2

    def encode(self, track: Any) -> np.ndarray:
        radians = np.radians(_column(track))
        return np.hstack([np.cos(radians), np.sin(radians)])

    def loss(self, outputs: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Loss:
        # A backbone angle has two or three likely values, and their mean is none of them.
        return distance_loss(outputs, targets, weights)

    def estimate(self, outputs: np.ndarray) -> np.ndarray:
        return outputs

    def decode(self, estimates: np.ndarray) -> np.ndarray:
        return np.degrees(np.arctan2(estimates[:, 1], estimates[:, 0]))


_TASKS: dict[str, Any] = {
    "classes": Classes,
    "probability": Probability,
    "number": Number,
    "angle": Angle,
}


def _column(track: Any) -> np.ndarray:
    return as_numbers(track).astype(np.float32)[:, None]


def describe_task(kind: str, tracks: Sequence[Track], earlier: dict | None = None) -> dict:
    """A task for these labels, as plain values that can be stored.

    An `earlier` one stays as its network learned it, but for a wider range.
    """
    settings: dict[str, Any] = {}
    if kind == "classes":
        letters = {letter for track in tracks if isinstance(track, str) for letter in track}
        if len(letters) > MOST_CLASSES:
            raise InputError(f"it has {len(letters):,} classes, and the limit is {MOST_CLASSES}")
        settings = {"letters": "".join(sorted(letters - {UNKNOWN_CLASS}))}
    elif kind == "number":
        values = np.concatenate(list(map(as_numbers, tracks)))
        values = values[~np.isnan(values)]
        if earlier and not earlier["low"] <= (median := np.median(values)) <= earlier["high"]:
            raise InputError(
                f"its median is {median:.3g}, but the model's values run from "
                f"{earlier['low']:.3g} to {earlier['high']:.3g}: give the labels in the same unit"
            )
        ends = [values.min(), values.max(), *([earlier["low"], earlier["high"]] if earlier else [])]
        limits = {"low": float(min(ends)), "high": float(max(ends))}
        scale = {"mean": float(values.mean()), "deviation": float(values.std()) or 1.0}
        settings, earlier = scale | limits, earlier and earlier | limits
    return earlier or {"kind": kind, **settings}


def are_alike(task: Task, other: Task | None) -> bool:
    """Whether one's estimates can be the other's targets."""
    return type(task) is type(other) and (not isinstance(task, Classes) or task == other)


def make_task(name: str, description: dict) -> Task:
    settings, letters = dict(description), set(description.get("letters", ""))
    if name == "membrane" and {NO_CLASS} <= letters <= set(membrane.LETTERS):
        return Membrane(settings["letters"])
    return _TASKS[settings.pop("kind")](**settings)
