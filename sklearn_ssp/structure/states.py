"""The eight states, from hydrogen bonds, bridges and bends."""

import numpy as np

from sklearn_ssp.structure.assignment import Assignment, StructureResidues
from sklearn_ssp.structure.atoms import unit
from sklearn_ssp.structure.bonds import Bonds, find_bonds
from sklearn_ssp.structure.bridges import find_bridges, link_ladders

# In order: the turn's length, the state, and the states that it may replace. As in DSSP 4, a pi
# helix takes precedence over an alpha helix.
_HELICES = ((4, "H", "CEBH"), (3, "G", "CG"), (5, "I", "CHI"))
_BEND = np.cos(np.radians(70))


def assign(residues: StructureResidues, atoms: np.ndarray) -> Assignment:
    bonds, segments = find_bonds(residues, atoms), residues.segments
    bridges = find_bridges(bonds, segments)
    states = np.full(len(segments), "C")
    ladders = link_ladders(bridges, segments)
    for ladder in sorted(ladders, key=lambda one: one.first != one.last):
        for ends in zip(ladder.first, ladder.last, strict=True):
            states[min(ends) : max(ends) + 1] = "B" if ladder.first == ladder.last else "E"

    turns = {size: _turn_starts(bonds, segments, size) for size, _, _ in _HELICES}
    for size, state, replaced in _HELICES:
        spans = np.intersect1d(turns[size], turns[size] + 1)[:, None] + np.arange(size)
        states[spans[np.isin(states[spans], list(replaced)).all(axis=1)]] = state
    in_turns = [starts + offset for size, starts in turns.items() for offset in range(1, size)]
    for state, places in (("T", np.concatenate(in_turns)), ("S", _bends(residues))):
        states[places[states[places] == "C"]] = state
    return Assignment(residues, "".join(states.tolist()), bridges)


def _turn_starts(bonds: Bonds, segments: np.ndarray, size: int) -> np.ndarray:
    starts = np.flatnonzero(segments[:-size] == segments[size:])
    return starts[bonds.between(starts, starts + size)]


def _bends(residues: StructureResidues) -> np.ndarray:
    headings = unit(residues.alpha_carbons[2:] - residues.alpha_carbons[:-2])
    cosines = (headings[:-2] * headings[2:]).sum(axis=1)
    return 2 + np.flatnonzero((cosines < _BEND) & (residues.segments[:-4] == residues.segments[4:]))
