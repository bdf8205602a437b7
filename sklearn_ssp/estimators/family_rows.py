"""Choosing a few varied relatives from an alignment of any depth."""

from typing import NamedTuple

import numpy as np

from sklearn_ssp.alignment import GAP, NO_COLUMN, Alignment
from sklearn_ssp.alphabet import check_sequence
from sklearn_ssp.errors import InputError

_MOST_COMPARED = 1000
_ROWS_AT_ONCE = 4096
_DOMAIN_LENGTH = 200  # The relatives of a longer query often share just one of its domains.
_LONGEST = 3  # Times the query's length. A row with more is mostly insertions, and costs time.
# Unrelated rows agree in this share of the columns. Five deviations above it, chance is ruled out.
_CHANCE, _CHANCE_DEVIATIONS = 0.06, 5 * 0.24


class Member(NamedTuple):
    """A sequence to predict."""

    sequence: str
    places: np.ndarray  # For each of its residues, the query's in that column, or -1.


def _identity_and_overlap(rows: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    counts = []
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part = rows[start : start + _ROWS_AT_ONCE]
        shared = (part != GAP) & (other != GAP)
        counts.append([np.count_nonzero(one, axis=1) for one in (shared & (part == other), shared)])
    same, overlap = np.hstack(counts)
    return same / np.maximum(overlap, 1), overlap


def choose_members(
    family: Alignment, count: int, identities: tuple[float, float], min_coverage: float
) -> list[Member]:
    """The query, and then up to `count` relatives, each the least like those before it."""
    letters = family.under_query()
    letters[letters == ord("X")] = GAP  # It neither agrees with a residue nor differs from one.
    identity, overlap = _identity_and_overlap(letters, letters[family.query])
    lowest = np.maximum(
        identities[0], _CHANCE + _CHANCE_DEVIATIONS / np.sqrt(np.maximum(overlap, 1))
    )
    is_fit = (identity >= lowest) & (identity <= identities[1])
    is_fit &= overlap >= min_coverage * min(overlap[family.query], _DOMAIN_LENGTH)
    is_fit[family.query] = False
    rows = np.flatnonzero(is_fit)
    rows = rows[:: max(1, -(-len(rows) // _MOST_COMPARED))]
    members = [Member(family.sequence, family.places(family.query))]
    letters, nearest = letters[rows], identity[rows]
    while len(members) <= count and nearest.min(initial=np.inf) <= identities[1]:
        chosen = int(nearest.argmin())
        if member := _member(family, int(rows[chosen])):
            members.append(member)
            nearest = np.maximum(nearest, _identity_and_overlap(letters, letters[chosen])[0])
        nearest[chosen] = np.inf
    return members


def _member(family: Alignment, row: int) -> Member | None:
    """The row with the query's own ends where it stops short, since a false end looks like coil."""
    places, query = family.places(row), family.sequence
    first, last = np.flatnonzero(places != NO_COLUMN)[[0, -1]]
    before, after = query[: places[first]], query[places[last] + 1 :]
    sequence = before + family.residues(row)[first : last + 1] + after
    try:
        check_sequence(sequence)
    except InputError:
        return None
    places = np.pad(places[first : last + 1], (len(before), len(after)), constant_values=NO_COLUMN)
    return Member(sequence, places) if len(sequence) <= _LONGEST * len(query) else None
