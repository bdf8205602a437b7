"""Where a chain's resolved residues lie in its full sequence, and so which are unresolved."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.structure.amino_acids import letter_of
from sklearn_ssp.structure.atoms import ResidueId, number_rise
from sklearn_ssp.structure.models import Contents
from sklearn_ssp.structure.polymers import Polymer

# What a placement pays for each thing that it contradicts. Numbers only settle ties, as in a tag
# of histidines, since authors number as they please.
_START_COST, _GAP_COST, _LETTER_COST, _BOND_COST = 1, 2, 8, 12
_MOST_MISMATCHES = 0.1


class FullSequence(NamedTuple):
    letters: str
    places: np.ndarray  # Of the resolved residues.

    def numbers(self, of_resolved: Iterable[str | None]) -> tuple[str | None, ...]:
        known = dict(zip(self.places.tolist(), of_resolved, strict=True))
        return tuple(map(known.get, range(len(self.letters))))


def find_full_sequences(model: Contents, is_experiment: bool) -> Iterator[FullSequence | None]:
    """For each chain. None where the file does not show which residues are unresolved."""
    declared = model.source.read_sequences()
    n_resolved = Counter[str]()
    for polymer in model.polymers:
        n_resolved[polymer.name] += len(polymer.sequence)
    for polymer in model.polymers:
        names = declared.get(polymer.name, [])
        # What one piece of a chain lacks may be resolved in another piece of that name.
        is_piece = len(polymer.sequence) < n_resolved[polymer.name] <= len(names)
        full = None if is_piece else _place(polymer, names)
        # Programs write out the sequence of whatever atoms they hold.
        is_echo = full is not None and len(full.letters) == len(full.places)
        yield None if is_echo and not is_experiment else full


def _place(polymer: Polymer, names: list[str]) -> FullSequence | None:
    if len(names) < len(polymer.sequence):
        return None
    letters = np.array([letter_of(name) or "X" for name in names])
    resolved = np.array(list(polymer.sequence))
    places = _align(polymer, letters)
    if np.mean(letters[places] != resolved) > _MOST_MISMATCHES:
        return None
    letters[places] = resolved
    # Caps and chromophores are listed too. They have no alpha carbon, but are not disordered.
    kept = np.array([letter_of(name) is not None for name in names])
    kept[places] = True
    return FullSequence("".join(letters[kept]), kept.cumsum()[places] - 1)


def _align(polymer: Polymer, letters: np.ndarray) -> np.ndarray:
    """The cheapest rising places. A state is the number of residues left out so far."""
    ids = [residue.id for residue in polymer.residues]
    n_states = len(letters) - len(ids) + 1
    skipped = np.arange(n_states)
    breaks = set(np.cumsum(polymer.run_lengths).tolist())
    steps = [
        (_n_between(*two), _GAP_COST) if k in breaks else (0, _BOND_COST)
        for k, two in enumerate(pairwise(ids), start=1)
    ]

    def letter_costs(k: int) -> np.ndarray:
        return _LETTER_COST * (letters[k : k + n_states] != polymer.sequence[k])

    costs = np.empty((len(ids), n_states), dtype=np.int32)
    first = ids[0].place or ids[0].number
    costs[0] = letter_costs(0) + _START_COST * ((skipped + 1).astype(str) != first)
    for k, (expected, cost) in enumerate(steps):
        best = np.minimum.accumulate(costs[k]) + cost
        if expected < n_states:
            best[expected:] = np.minimum(best[expected:], costs[k, : n_states - expected])
        costs[k + 1] = best + letter_costs(k + 1)

    states = [int(costs[-1].argmin())]
    for row, (expected, cost) in zip(costs[-2::-1], steps[::-1], strict=True):
        before = skipped[: states[-1] + 1]
        states.append(int(np.argmin(row[before] + cost * (states[-1] - before != expected))))
    return np.arange(len(ids)) + states[::-1]


def _n_between(before: ResidueId, after: ResidueId) -> int:
    """How many residues the file's numbers skip."""
    if before.place and after.place:
        before, after = before._replace(number=before.place), after._replace(number=after.place)
    return max((number_rise(before, after) or 1) - 1, 0)


def with_unresolved(chain: Annotation, full: FullSequence) -> Annotation:
    """The annotation along the full sequence, with the track ``disorder``."""
    length, places = len(full.letters), full.places

    def expanded(values: object, filler: object) -> np.ndarray:
        array = np.asarray(values)
        result = np.full((length, *array.shape[1:]), filler, dtype=array.dtype)
        result[places] = array
        return result

    tracks = {name: expanded(track, np.nan) for name, track in chain.tracks.items()}
    mask = expanded(chain.scored, False)
    return replace(
        chain,
        sequence=full.letters,
        states="".join(expanded(list(str(chain)), "C")),
        states8="".join(expanded(list(chain.states8 or ""), "C")),
        pairs=tuple(one._replace(i=places[one.i], j=places[one.j]) for one in chain.pairs or ()),
        mask=None if mask.all() else mask,
        coordinates=expanded(chain.coordinates, np.nan),
        interchain=tuple(places[list(chain.interchain or ())]),
        breaks=tuple(places[list(chain.breaks or ())]),
        residue_numbers=full.numbers(chain.residue_numbers or ()),
        tracks=tracks | {"disorder": expanded(np.zeros(len(chain)), 1)},
    )
