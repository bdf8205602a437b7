"""`Annotation`: what is known or predicted about one chain."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from numbers import Real
from operator import index
from typing import Any

import numpy as np

from sklearn_ssp.alphabet import DIRECTIONS, STATES, STATES8, reduce_states
from sklearn_ssp.errors import InputError
from sklearn_ssp.topology import Ladder, Pair, Strand, find_ladders, find_sheets, find_strands

_ARRAY_FIELDS = {
    "probabilities": (np.float32, (len(STATES),)),
    "probabilities8": (np.float32, (len(STATES8),)),
    "mask": (np.bool_, ()),
    "coordinates": (np.float32, (3,)),
}
_MOST_PROBABLE = 1.00001  # A sum of probabilities can round to just over 1.


@dataclass(frozen=True, eq=False, repr=False)
class Annotation:
    """The secondary structure of one chain. Positions count from 0, and `None` is unknown.

    Parameters
    ----------
    states : str
        H, E or C for each residue. ``str(annotation)`` gives it too.
    pairs : sequence of Pair or of (i, j, direction), optional
        Beta pairs inside the chain, stored sorted. An empty tuple means that there are none.
    sequence, name : str, optional
    states8 : str, optional
        DSSP's states, from ``GHIEBSTC``.
    probabilities, probabilities8 : array of shape (length, 3) and (length, 8), optional
        From 0 to 1, with columns in the order ``HEC`` and ``GHIEBSTC``.
    cluster : int or str, optional
        Related chains share a cluster, which keeps them on one side of every split.
    mask : bool array of shape (length,), optional
        The residues that count in fitting and scoring.
    coordinates : array of shape (length, 3), optional
        C-alpha positions in angstroms, and NaN where they are missing.
    interchain, breaks : sequence of int, optional
        Residues with a partner in another chain; residues after which the chain is broken.

    Examples
    --------
    >>> hairpin = Annotation("CEECCEEC", [(1, 6, "antiparallel"), (2, 5, "antiparallel")])
    >>> hairpin.strands
    (Strand(start=1, stop=3), Strand(start=5, stop=7))
    >>> hairpin.sheets
    ((0, 1),)
    """

    states: str
    pairs: tuple[Pair, ...] | None = None
    sequence: str | None = None
    name: str | None = None
    states8: str | None = None
    probabilities: np.ndarray | None = None
    probabilities8: np.ndarray | None = None
    cluster: int | str | None = None
    mask: np.ndarray | None = None
    coordinates: np.ndarray | None = None
    interchain: tuple[int, ...] | None = None
    breaks: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        _check_letters(self.states, STATES)
        if self.states8 is not None:
            _check_letters(self.states8, STATES8)
        for field in ("sequence", "states8"):
            if (text := getattr(self, field)) is not None and len(text) != len(self):
                raise InputError(f"{field} has {len(text)} letters for {len(self)} states")
        for field, (dtype, columns) in _ARRAY_FIELDS.items():
            if (values := getattr(self, field)) is not None:
                array: np.ndarray = np.array(values, dtype=dtype)
                if array.shape != (shape := (len(self), *columns)):
                    raise InputError(f"{field} has shape {array.shape}, not {shape}")
                if field.startswith("probabilities"):
                    check_probabilities(array, field)
                array.flags.writeable = False
                object.__setattr__(self, field, array)
        for field in ("interchain", "breaks"):
            if (positions := getattr(self, field)) is not None:
                object.__setattr__(self, field, tuple(map(self._position, positions)))
        if isinstance(self.cluster, Real):
            # A pandas column with gaps holds floats, and NaN where the cluster is unknown.
            number = float(self.cluster)
            cluster = int(self.cluster) if number.is_integer() else str(self.cluster)
            object.__setattr__(self, "cluster", None if np.isnan(number) else cluster)
        if self.pairs is not None:
            pairs = {self._pair(*pair) for pair in self.pairs}
            known = [pair.probability for pair in pairs if pair.probability is not None]
            check_probabilities(np.array(known), "the pairs' probabilities")
            ordered = sorted(pairs, key=lambda pair: (pair.i, pair.j, pair.direction or ""))
            object.__setattr__(self, "pairs", tuple(ordered))

    def _position(self, position: int) -> int:
        if not 0 <= index(position) < len(self):
            raise InputError(f"a position lies outside the chain of {len(self)} residues")
        return index(position)

    def _pair(
        self, i: int, j: int, direction: str | None = None, probability: float | None = None
    ) -> Pair:
        if i == j:
            raise InputError("a residue is paired with itself")
        if direction is not None and direction not in DIRECTIONS:
            raise InputError(f"a pair's direction is one of {DIRECTIONS}, not {direction!r}")
        probability = None if probability is None else float(probability)
        return Pair(self._position(min(i, j)), self._position(max(i, j)), direction, probability)

    @property
    def strands(self) -> tuple[Strand, ...]:
        """The unbroken runs of E, in chain order."""
        return find_strands(self.states, self.breaks or ())

    @property
    def ladders(self) -> tuple[Ladder, ...]:
        """The runs of consecutive pairs."""
        return find_ladders(self.pairs or (), self.strands)

    @property
    def sheets(self) -> tuple[tuple[int, ...], ...]:
        """For each sheet, the indices in `strands` of its strands."""
        return find_sheets(self.ladders)

    @property
    def scored(self) -> np.ndarray:
        """The mask, or all true where there is none."""
        return np.ones(len(self), dtype=bool) if self.mask is None else self.mask

    def is_for(self, sequence: str | None) -> bool:
        """False if its sequence is plainly another protein. Variants and X are no conflict."""
        if self.sequence is None or sequence is None or self.sequence == sequence:
            return True
        columns = zip(self.sequence.upper(), sequence.upper(), strict=False)
        return 2 * sum(a != b and "X" not in (a, b) for a, b in columns) <= len(self)

    def __len__(self) -> int:
        return len(self.states)

    def __str__(self) -> str:
        return self.states

    def __repr__(self) -> str:
        states = self.states if len(self) <= 40 else self.states[:37] + "..."
        name = "" if self.name is None else f" {self.name}"
        pairs = "" if self.pairs is None else f", {len(self.pairs)} pairs"
        return f"<Annotation{name}: {states}{pairs}>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Annotation):
            return NotImplemented
        return all(_same(getattr(self, f.name), getattr(other, f.name)) for f in fields(self))

    def __hash__(self) -> int:
        return hash((self.states, self.pairs, self.sequence, self.name))


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return np.array_equal(first, second, equal_nan=True)
    return (first is None) == (second is None) and first == second


def _check_letters(states: str, letters: str) -> None:
    if not isinstance(states, str):
        raise InputError(f"states must be a string, not {type(states).__name__}")
    if unknown := set(states) - set(letters):
        raise InputError(f"the state {min(unknown)!r} is not one of {letters}")


def check_probabilities(values: np.ndarray, name: str) -> None:
    """Refuse NaN, and numbers outside 0 to 1."""
    if (wrong := values[~((values >= 0) & (values <= _MOST_PROBABLE))]).size:
        raise InputError(f"{name} must be numbers from 0 to 1, not {wrong[0]:g}")


def object_array(items: Iterable[Any]) -> np.ndarray:
    """A 1-D object array, whatever the items' own lengths."""
    return np.fromiter(items, dtype=object)


def as_annotations(y: Any) -> list[Annotation]:
    """Read labels given as annotations, or as strings of three or eight states."""
    if y is None or isinstance(y, str | Annotation) or getattr(y, "ndim", 1) != 1:
        raise InputError(
            "labels must be a list or 1-D array with an Annotation or a string of states for "
            f"each protein, not {type(y).__name__}"
        )
    labels = list(y)
    # A short chain may use H, E and C alone, so the whole set decides between three and eight.
    eight = any(isinstance(label, str) and set(label) - set(STATES) for label in labels)
    for position, label in enumerate(labels):
        try:
            if isinstance(label, str) and eight:
                _check_letters(label, STATES8)
                labels[position] = Annotation(reduce_states(label), states8=str(label))
            elif not isinstance(label, Annotation):
                labels[position] = Annotation(str(label) if isinstance(label, str) else label)
        except InputError as error:
            raise InputError(f"y[{position}]: {error}") from None
    return labels
