"""Tracks: a name, and a class or a number for each residue."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from sklearn_ssp.errors import InputError

Track = str | np.ndarray
KINDS = ("classes", "probability", "number", "angle")
UNKNOWN_CLASS, NO_CLASS = "?", "-"
_UNKNOWN_WORDS = (UNKNOWN_CLASS, "", "nan")  # NumPy makes the last of NaN among words.
_ANGLES = ("phi", "psi", "omega")
# Far finer than any prediction is right. Other tracks may have any scale, so they stay whole.
_DECIMALS = {"rsa": 3, "phi": 1, "psi": 1, "disorder": 4}
MEMBRANE_SEGMENTS = {"S": "signal peptide", "H": "membrane helix", "B": "membrane strand"}
_LARGEST = float(np.finfo(np.float32).max)


def as_track(name: Any, values: Any) -> Track:
    """A string of classes, or a read-only array of numbers with NaN for the unknown."""
    if not (isinstance(name, str) and name.strip() and name.isprintable()):
        raise InputError(f"a track's name must be a word or a phrase, not {name!r:.40}")
    if isinstance(values, str):
        if not values.isprintable():
            raise InputError(f"the track {name!r} holds a character that cannot be printed")
        return str(values)
    try:
        track = as_numbers(values).astype(np.float32)
    except InputError as error:
        hint = "a track is a list of numbers, or a string with a letter for each residue"
        raise InputError(f"the track {name!r}: {error}; {hint}") from None
    track.flags.writeable = False
    return track


def rounded(name: str, track: Track) -> Track:
    """With as many decimals as a file gives to a track whose unit is known."""
    if isinstance(track, str) or name not in _DECIMALS:
        return track
    return track.astype(np.float64).round(_DECIMALS[name]) + 0.0  # The sum turns -0.0 into 0.0.


def has_labels(track: Track) -> bool:
    return bool(track.strip(UNKNOWN_CLASS)) if isinstance(track, str) else not np.isnan(track).all()


def kind_of(name: str, tracks: Iterable[Track]) -> str:
    """How a track is learned and scored, going by its name and all its values."""
    tracks = list(tracks)
    if any(isinstance(track, str) for track in tracks):
        return "classes"
    if name in _ANGLES:
        return "angle"
    is_binary = all(((track == 0) | (track == 1) | np.isnan(track)).all() for track in tracks)
    return "probability" if is_binary or name == "disorder" else "number"


def check_kinds(kinds: Mapping[str, str]) -> None:
    for name, kind in kinds.items():
        if kind not in KINDS:
            raise InputError(f"the kind of the track {name!r} must be one of {KINDS}, not {kind!r}")


def split_unknown(labels: Any) -> tuple[np.ndarray, np.ndarray]:
    """One protein's known labels, and a mask of the residues that have them.

    Unknown ones are ``?``, empty, None, NaN or masked.
    """
    if isinstance(labels, str):
        values = np.array(list(labels), dtype=str)
    elif isinstance(labels, np.ndarray) and not np.ma.is_masked(labels):
        values = np.asarray(labels)
    elif isinstance(labels, Iterable) and not isinstance(labels, Mapping | set | bytes):
        values = np.fromiter(labels, dtype=object)
    else:
        raise InputError(f"expected a value for each residue, not {type(labels).__name__}")
    if values.ndim != 1:
        raise InputError(f"expected one value for each residue, not the shape {values.shape}")
    if values.dtype != object:
        known = ~np.isin(values, _UNKNOWN_WORDS) if values.dtype.kind == "U" else values == values
        return values[known], known
    known = np.fromiter(map(_is_known, values), dtype=bool)
    if len({isinstance(value, str) for value in values[known]}) > 1:
        raise InputError("it mixes words and numbers")
    return np.array(values[known].tolist()), known


def _is_known(value: Any) -> bool:
    if isinstance(value, str):
        return value not in _UNKNOWN_WORDS
    if value is None or value is np.ma.masked:
        return False
    if np.ndim(value):
        raise InputError("expected one value for each residue, not several")
    is_itself = value == value  # Neither NaN nor pandas' NA is.
    return isinstance(is_itself, bool | np.bool_) and bool(is_itself)


def as_numbers(labels: Any) -> np.ndarray:
    """One protein's numbers, with NaN for the unknown."""
    values, known = split_unknown(labels)
    if len(values) and values.dtype.kind not in "biuf":
        hint = ": give a list such as [0, 1, 1], and not a string" * isinstance(labels, str)
        raise InputError(f"expected numbers, not {values.tolist()[0]!r:.40}{hint}")
    numbers = np.full(len(known), np.nan)
    numbers[known] = values
    if (np.abs(numbers) > _LARGEST).any():
        raise InputError("the numbers must be finite, with NaN for those that are unknown")
    return numbers


def list_labels(y: Any) -> list[Any]:
    """The labels of each protein."""
    is_table = hasattr(y, "columns")
    if not isinstance(y, Iterable) or isinstance(y, str | Mapping | set) or is_table:
        raise InputError(
            f"labels must be a list or array with an item for each protein, not {type(y).__name__}"
        )
    return list(y)
