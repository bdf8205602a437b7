"""`Annotation`: what is known or predicted about one chain."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from operator import index
from typing import Any

import numpy as np

from sklearn_ssp.alphabet import COIL, DIRECTIONS, STATES, STATES8, encode_states, reduce_states
from sklearn_ssp.barrels import find_barrels
from sklearn_ssp.errors import InputError
from sklearn_ssp.numbering import numbers_from_name, with_gaps_filled
from sklearn_ssp.residue_columns import as_frame
from sklearn_ssp.topology import (
    Helix,
    Ladder,
    Pair,
    Strand,
    find_helices,
    find_ladders,
    find_sheets,
    find_strands,
)
from sklearn_ssp.tracks import Track, as_track, list_labels

_AS_COIL = str.maketrans("L-", "CC")
OTHER_LABELS = "for labels that are not states, use ResidueClassifier or ResidueRegressor"
_ARRAY_FIELDS = {
    "probabilities": (np.float32, (len(STATES),)),
    "probabilities8": (np.float32, (len(STATES8),)),
    "mask": (np.bool_, ()),
    "coordinates": (np.float32, (3,)),
}
_MOST_PROBABLE = 1.00001  # A sum of probabilities can round to just over 1.


@dataclass(frozen=True, eq=False, repr=False)
class Annotation:
    """What is known of one chain. Positions count from 0, and `None` is unknown.

    Parameters
    ----------
    states : str
        H, E or C for each residue, with L and ``-`` read as C. ``str(annotation)`` gives it too.
        It may be None if there are `tracks`.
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
        The residues whose states and pairs count in fitting and scoring.
    coordinates : array of shape (length, 3), optional
        C-alpha positions in angstroms, and NaN where they are missing.
    interchain, breaks : sequence of int, optional
        Residues with a partner in another chain; residues after which the chain is broken.
    tracks : dict, optional
        Anything else about each residue, by name: a string of classes in which ``?`` is unknown,
        or an array of numbers in which NaN is unknown.
    track_probabilities : dict, optional
        For a predicted track of classes, the probability of each residue's class.
    chain : str, optional
        The chain's name in the structure that it was read from.
    residue_numbers : sequence of str or None, optional
        Each residue's number in that structure, such as ``"52A"``. None where it has no atoms.
    alignment : Alignment, optional
        The family from which it was predicted. Files do not keep it.
    alignment_columns : sequence of int or None, optional
        Each residue's column in that alignment. None for an insertion between the columns.
    model : str, optional
        The name of the shipped model that predicted it.

    Notes
    -----
    Two annotations are equal whatever their `chain`, `residue_numbers`, `alignment` and `model`.

    Examples
    --------
    >>> hairpin = Annotation("CEECCEEC", [(1, 6, "antiparallel"), (2, 5, "antiparallel")])
    >>> hairpin.strands
    (Strand(start=1, stop=3), Strand(start=5, stop=7))
    >>> hairpin.sheets
    ((0, 1),)
    """

    states: str | None = None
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
    tracks: Mapping[str, Track] = field(default_factory=dict)
    track_probabilities: Mapping[str, np.ndarray] | None = None
    chain: str | None = field(default=None, compare=False)
    residue_numbers: tuple[str | None, ...] | None = field(default=None, compare=False)
    alignment: Any = field(default=None, compare=False)
    alignment_columns: tuple[int | None, ...] | None = None
    model: str | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if not isinstance(self.tracks or {}, Mapping):
            raise InputError("tracks must be a dict from each track's name to its values")
        tracks = {name: as_track(name, values) for name, values in (self.tracks or {}).items()}
        object.__setattr__(self, "tracks", tracks)
        if self.states is not None or not tracks or self.pairs or self.states8:
            object.__setattr__(self, "states", _read_states(self.states, STATES))
        if self.states8 is not None:
            object.__setattr__(self, "states8", _read_states(self.states8, STATES8))
        for name, track in tracks.items():
            if len(track) != (size := len(self.sequence or self)):
                raise InputError(f"the track {name!r} has {len(track)} values for {size} residues")
        for key in ("sequence", "states8"):
            if (text := getattr(self, key)) is not None and len(text) != len(self):
                raise InputError(f"{key} has {len(text)} letters for {len(self)} states")
        for key, (dtype, columns) in _ARRAY_FIELDS.items():
            if (values := getattr(self, key)) is not None:
                array: np.ndarray = np.array(values, dtype=dtype)
                if array.shape != (shape := (len(self), *columns)):
                    raise InputError(f"{key} has shape {array.shape}, not {shape}")
                if key.startswith("probabilities"):
                    check_probabilities(array, key)
                array.flags.writeable = False
                object.__setattr__(self, key, array)
        self._read_track_probabilities()
        for key, kind in (("residue_numbers", str), ("alignment_columns", index)):
            if (values := getattr(self, key)) is not None:
                if len(values) != len(self):
                    raise InputError(f"{key} has {len(values)} values for {len(self)} residues")
                object.__setattr__(
                    self, key, tuple(one if one is None else kind(one) for one in values)
                )
        for key in ("interchain", "breaks"):
            if (positions := getattr(self, key)) is not None:
                object.__setattr__(self, key, tuple(map(self._position, positions)))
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

    def _read_track_probabilities(self) -> None:
        arrays = {}
        for name, values in (self.track_probabilities or {}).items():
            if isinstance(self.tracks.get(name), str):  # They go when their track does.
                arrays[name] = array = np.array(values, dtype=np.float32)
                if array.shape != (len(self),):
                    raise InputError(f"the track {name!r} needs a probability for each residue")
                check_probabilities(array, f"the probabilities of the track {name!r}")
                array.flags.writeable = False
        object.__setattr__(self, "track_probabilities", arrays or None)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"tracks": {}} | state)  # Those stored without tracks have none.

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
    def helices(self) -> tuple[Helix, ...]:
        """The unbroken runs of H, in chain order."""
        return find_helices(str(self), self.breaks or ())

    @property
    def strands(self) -> tuple[Strand, ...]:
        """The unbroken runs of E, in chain order."""
        return find_strands(str(self), self.breaks or ())

    @property
    def ladders(self) -> tuple[Ladder, ...]:
        """The runs of consecutive pairs."""
        return find_ladders(self.pairs or (), self.strands)

    @property
    def sheets(self) -> tuple[tuple[int, ...], ...]:
        """For each sheet, the indices in `strands` of its strands."""
        return find_sheets(self.ladders)

    @property
    def barrels(self) -> tuple[tuple[int, ...], ...]:
        """For each closed ring of strands, their indices in `strands`, in order round the ring.

        A ring starts at its first strand in the chain, and its length is its count of strands.
        """
        return find_barrels(self.strands, self.ladders)

    @property
    def numbering(self) -> list[str]:
        """Each residue's number as a person knows it: the structure's, the name's, or from 1."""
        if self.residue_numbers is not None:
            return with_gaps_filled(self.residue_numbers)
        return list(map(str, numbers_from_name(self.name, len(self))))

    @property
    def confidence(self) -> np.ndarray | None:
        """The probability of each residue's reported state."""
        if self.probabilities is None or self.states is None:
            return None
        return self.probabilities[np.arange(len(self)), self.state_codes]

    def to_frame(self) -> Any:
        """A pandas DataFrame with a row for each residue, and the columns of the `csv` format."""
        return as_frame(self)

    @property
    def scored(self) -> np.ndarray:
        """The residues whose states are known: by the mask, if there is one."""
        if self.mask is None or self.states is None:
            return np.full(len(self), self.states is not None)
        return self.mask

    @property
    def state_codes(self) -> np.ndarray:
        """Each residue's state as its position in ``HEC``. An unknown state is coil."""
        return np.full(len(self), COIL) if self.states is None else encode_states(self.states)

    def is_for(self, sequence: str | None) -> bool:
        """False if its sequence is plainly another protein. Variants and X are no conflict."""
        if self.sequence is None or sequence is None or self.sequence == sequence:
            return True
        columns = zip(self.sequence.upper(), sequence.upper(), strict=False)
        return 2 * sum(a != b and "X" not in (a, b) for a, b in columns) <= len(self)

    def __len__(self) -> int:
        return len(next(iter(self.tracks.values())) if self.states is None else self.states)

    def __str__(self) -> str:
        return self.states or ""

    def __repr__(self) -> str:
        states = str(self) if len(str(self)) <= 40 else str(self)[:37] + "..."
        name = "" if self.name is None else f" {self.name}"
        pairs = "" if self.pairs is None else f"{len(self.pairs)} pairs"
        return f"<Annotation{name}: {', '.join(filter(None, [states, pairs, *self.tracks]))}>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Annotation):
            return NotImplemented
        names = [one.name for one in fields(self) if one.compare]
        return all(_same(getattr(self, name), getattr(other, name)) for name in names)

    def __hash__(self) -> int:
        return hash((self.states, self.pairs, self.sequence, self.name))


def _same(first: Any, second: Any) -> bool:
    if isinstance(first, dict) and isinstance(second, dict):
        return first.keys() == second.keys() and all(_same(first[k], second[k]) for k in first)
    if any(arrays := [isinstance(one, np.ndarray) for one in (first, second)]):
        return all(arrays) and np.array_equal(first, second, equal_nan=True)
    return first == second


def _read_states(states: Any, letters: str) -> str:
    if not isinstance(states, str):
        raise InputError(f"states must be a string, not {type(states).__name__}")
    if not set(states) <= set(letters):
        states = states.translate(_AS_COIL)
        if unknown := set(states) - set(letters):
            raise InputError(f"the state {min(unknown)!r} is not one of {letters}")
    return states


def check_probabilities(values: np.ndarray, name: str) -> None:
    """Refuse NaN, and numbers outside 0 to 1."""
    if values.size and not (values.min() >= 0 and values.max() <= _MOST_PROBABLE):
        wrong = values[~((values >= 0) & (values <= _MOST_PROBABLE))]
        raise InputError(f"{name} must be numbers from 0 to 1, not {wrong[0]:g}")


def object_array(items: Iterable[Any]) -> np.ndarray:
    """A 1-D object array, whatever the items' own lengths."""
    return np.fromiter(items, dtype=object)


def as_annotations(y: Any) -> list[Annotation]:
    """Read labels given as annotations, or as strings of three or eight states."""
    labels = list_labels(y)
    # A short chain may use H, E and C alone, so the whole set decides between three and eight.
    eight = any(isinstance(label, str) and set(label) - set(f"{STATES}L-") for label in labels)
    for position, label in enumerate(labels):
        try:
            if not isinstance(label, Annotation):
                states = str(_read_states(label, STATES8))
                labels[position] = Annotation(
                    reduce_states(states), states8=states if eight else None
                )
        except InputError as error:
            raise InputError(f"y[{position}]: {error}; {OTHER_LABELS}") from None
    return labels
