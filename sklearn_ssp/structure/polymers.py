"""From a model's amino acids to its chains."""

from itertools import pairwise
from math import dist
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from sklearn_ssp.structure.amino_acids import Residue, letter_of
from sklearn_ssp.structure.atoms import CA, C, N, ResidueId, number_rise

_LONGEST_PEPTIDE_BOND, _LONGEST_ALPHA_STEP = 2.5, 4.3
_SHORTEST_HETERO_CHAIN = 3
_Run = list[int]  # Amino acids that are bonded in a row.


class Polymer(NamedTuple):
    name: str
    sequence: str
    atoms: np.ndarray
    run_lengths: list[int]  # Between breaks.
    residues: list[Residue]


def find_polymers(
    residues: list[Residue], atoms: np.ndarray
) -> tuple[list[Polymer], list[ResidueId]]:
    """The chains, and the amino acids that are part of none."""
    ids = [residue.id for residue in residues]
    polymers, free = [], []
    for runs in _chains(_join_runs(_runs(ids, atoms), ids, atoms), ids, atoms):
        count = _count_polymer_runs(runs, ids)
        free += [ids[k] for run in runs[count:] for k in run]
        if members := [k for run in runs[:count] for k in run]:
            first = _first_declared(members, ids)
            sequence = "".join([letter_of(ids[k].name) or "X" for k in members])
            lengths, own = list(map(len, runs[:count])), [residues[k] for k in members]
            polymers.append(
                Polymer(first.chain or first.segment, sequence, atoms[members], lengths, own)
            )
    return polymers, free


def _runs(ids: list[ResidueId], atoms: np.ndarray) -> list[_Run]:
    bonds = np.linalg.norm(atoms[1:, N] - atoms[:-1, C], axis=1)
    steps = np.linalg.norm(np.diff(atoms[:, CA], axis=0), axis=1)
    # Without N or C, neighbours are told by their alpha carbons, unless the file parts them.
    parts = np.array([residue.part for residue in ids])
    near = (steps <= _LONGEST_ALPHA_STEP) & (np.diff(parts) == 0)
    linked = np.where(np.isnan(bonds), near, bonds <= _LONGEST_PEPTIDE_BOND)
    linked &= np.array([_owner(a) == _owner(b) for a, b in pairwise(ids)], dtype=bool)
    edges = [0, *(np.flatnonzero(~linked) + 1).tolist(), len(ids)]
    return [list(range(start, stop)) for start, stop in pairwise(edges) if start < stop]


def _owner(residue: ResidueId) -> tuple[str, str]:
    return residue.chain, residue.segment


def _join_runs(runs: list[_Run], ids: list[ResidueId], atoms: np.ndarray) -> list[_Run]:
    """Put residues that are listed out of turn, as HETATM often are, where their bonds say."""
    if len(runs) < 2:
        return runs
    tails, heads = atoms[[run[-1] for run in runs], C], atoms[[run[0] for run in runs], N]
    has_tail, has_head = (np.flatnonzero(np.isfinite(ends[:, 0])) for ends in (tails, heads))
    gaps, nearest = KDTree(heads[has_head]).query(tails[has_tail])
    bonded = gaps <= _LONGEST_PEPTIDE_BOND
    preceding = {
        after: before
        for before, after in zip(has_tail[bonded], has_head[nearest[bonded]], strict=True)
        if _may_join(runs[before], runs[after], ids)
    }
    following = {before: after for after, before in preceding.items()}
    joined, unused = [], dict(enumerate(runs))
    # A ring has no first run, so it starts with the first that the file lists.
    for place in sorted(unused, key=preceding.__contains__):
        joined.append(run := list[int]())
        while place in unused:
            run += unused.pop(place)
            place = following.get(place, -1)
    return sorted(filter(None, joined), key=min)


def _may_join(before: _Run, after: _Run, ids: list[ResidueId]) -> bool:
    last, first = ids[before[-1]], ids[after[0]]
    for run, other in ((before, first), (after, last)):
        if not any(_is_declared(ids[k]) for k in run) and ids[run[0]].chain in (other.chain, ""):
            return True
    return _owner(last) == _owner(first) and number_rise(last, first) == 1


def _is_declared(residue: ResidueId) -> bool:
    """Whether the file itself calls it a polymer's amino acid."""
    return not residue.hetero and letter_of(residue.name) is not None


def _first_declared(run: _Run, ids: list[ResidueId]) -> ResidueId:
    return next((ids[k] for k in run if _is_declared(ids[k])), ids[run[0]])


def _chains(runs: list[_Run], ids: list[ResidueId], atoms: np.ndarray) -> list[list[_Run]]:
    chains: list[list[_Run]] = []
    latest: dict[tuple[str, str], tuple[list[_Run], set[tuple[str, str]]]] = {}
    previous = None
    for run in runs:
        first = _first_declared(run, ids)
        chain, used = latest.get(owner := _owner(first), ([], set()))
        numbers = {(ids[k].number, ids[k].insertion) for k in run}
        rise = number_rise(ids[chain[-1][-1]], ids[run[0]]) if chain else None
        falls = rise is not None and rise <= 0
        if previous == (owner, first.part):
            # Numbers may fall within a chain, as in a fusion protein, but none comes twice.
            goes_on = not falls or used.isdisjoint(numbers)
        elif not (chain and any(owner)) or falls:
            goes_on = False
        elif rise is None or not _is_declared(first):
            goes_on = True
        else:
            # The file has ended the chain. Some programs also do so where residues are missing,
            # and then the numbers skip enough residues to span the gap.
            gap = dist(atoms[chain[-1][-1], CA], atoms[run[0], CA])
            goes_on = rise > 1 and gap <= rise * _LONGEST_ALPHA_STEP
        if not goes_on:
            chain, used = latest[owner] = [], set()
            chains.append(chain)
        chain.append(run)
        used |= numbers
        previous = owner, _first_declared(run[::-1], ids).part
    return chains


def _count_polymer_runs(runs: list[_Run], ids: list[ResidueId]) -> int:
    """Bound amino acids and peptides follow their chain, with no bond to it."""
    kept = [k for k, run in enumerate(runs) if any(_is_declared(ids[member]) for member in run)]
    kept = kept or [k for k, run in enumerate(runs) if len(run) >= _SHORTEST_HETERO_CHAIN]
    return kept[-1] + 1 if kept else 0
