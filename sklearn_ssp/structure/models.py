"""Which of a file's models make up one structure, and which are alternatives to it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from sklearn_ssp.errors import InputError
from sklearn_ssp.structure.amino_acids import OVERLAP, find_amino_acids
from sklearn_ssp.structure.atoms import CA, Entry, Model, ResidueId
from sklearn_ssp.structure.periodic import CONTACT, check_whole, make_whole
from sklearn_ssp.structure.polymers import Polymer, find_polymers

_MOST_OVERLAP = 0.1  # The share of a model's residues: a ligand may lie on an axis of symmetry.
_EXACT_COPY = 0.05  # In angstroms: more than rounding explains, and less than thermal motion.
_Originals = defaultdict[str, list[Polymer]]  # The first models' chains, by name.


class Contents(NamedTuple):
    """Of one model."""

    polymers: list[Polymer]
    free: list[ResidueId]
    unplaced: list[ResidueId]
    source: Model


def choose_models(entry: Entry, is_assembly: bool) -> tuple[list[Contents], int]:
    """The models of the structure, and how many are left out.

    `is_assembly` says that the file's name declares a biological assembly.
    """
    without_chains: list[Contents] = []

    def with_chains() -> Iterator[Contents]:
        for contents in (_read(model, bool(entry.method)) for model in entry.models):
            if contents.polymers:
                yield contents
            else:
                without_chains.append(contents)

    models, chosen = with_chains(), list[Contents]()
    originals: _Originals = defaultdict(list)
    mates: list[Contents] = []
    # Testing each against the one before ends a trajectory early, and keeps the time linear.
    for model in models:
        is_numbered = model.source.is_numbered
        if any(_repeats(polymer, originals, is_numbered) for polymer in model.polymers):
            if "NMR" not in entry.method.upper():
                is_declared = is_assembly or bool(entry.method)
                mates = _symmetry_mates(chosen, originals, chain([model], models), is_declared)
            break
        if _overlap([one.polymers for one in (*chosen[-1:], model)]):
            break
        chosen.append(model)
        for polymer in model.polymers:
            originals[polymer.name].append(polymer)
    if not chosen:
        raise InputError("it holds no protein chain")
    chosen += mates
    if _overlap([model.polymers for model in chosen]):
        del chosen[1:]
    chosen += without_chains
    return chosen, len(entry.models) - len(chosen)


def _read(model: Model, is_experiment: bool) -> Contents:
    found = find_amino_acids(model.read_atoms())
    atoms = make_whole(found.atoms, model.cell, is_experiment)
    check_whole([residue.id for residue in found.residues], atoms)
    polymers, free = find_polymers(found.residues, atoms)
    _check_copies(polymers)
    return Contents(polymers, free, found.unplaced, model)


def _check_copies(polymers: list[Polymer]) -> None:
    copies = defaultdict(list)
    for polymer in polymers:
        copies[polymer.name, polymer.sequence].append([polymer])
    for (name, _), own in copies.items():
        if _overlap(own):
            raise InputError(
                f"chain {name!r} occurs twice in the same place: separate frames by MODEL lines"
            )


def _repeats(polymer: Polymer, originals: _Originals, is_numbered: bool) -> bool:
    """Models share their chains' names, but files that were joined may each have a chain A."""
    return any(is_numbered or one.sequence == polymer.sequence for one in originals[polymer.name])


def _symmetry_mates(
    first: list[Contents], originals: _Originals, others: Iterable[Contents], is_declared: bool
) -> list[Contents]:
    """All of `others` if they are exact copies that lie beside the first, or else none."""
    own = [polymer for model in first for polymer in model.polymers]
    mates, groups = [], [own]
    for model in others:
        are_copies = (
            any(_is_copy(polymer, one) for one in originals[polymer.name] or [polymer])
            for polymer in model.polymers
        )
        if not all(are_copies) or _overlap([groups[-1], model.polymers]):
            return []
        mates.append(model)
        groups.append(model.polymers)
    theirs = _alpha_carbons(chain.from_iterable(groups[1:]))
    gaps, _ = KDTree(_alpha_carbons(own)).query(theirs, distance_upper_bound=CONTACT)
    return mates if (is_declared or np.isfinite(gaps).any()) else []


def _alpha_carbons(polymers: Iterable[Polymer]) -> np.ndarray:
    return np.concatenate([polymer.atoms[:, CA] for polymer in polymers])


def _is_copy(one: Polymer, other: Polymer) -> bool:
    if one.sequence != other.sequence:
        return False
    # Distances to a few of its own residues fix a chain's shape, wherever it lies.
    anchors = np.linspace(0, len(one.sequence) - 1, 4, dtype=int)
    own, theirs = (
        np.linalg.norm(polymer.atoms[:, CA, None] - polymer.atoms[anchors, CA], axis=2)
        for polymer in (one, other)
    )
    return np.allclose(own, theirs, rtol=0, atol=_EXACT_COPY)


def _overlap(groups: list[list[Polymer]]) -> bool:
    """Whether one group of chains lies on top of others."""
    if len(groups) < 2:
        return False
    points = list(map(_alpha_carbons, groups))
    sizes = np.array(list(map(len, points)))
    owners, together = np.repeat(np.arange(len(sizes)), sizes), np.concatenate(points)
    _, near = KDTree(together).query(together, 2, distance_upper_bound=OVERLAP)
    clashes = (near < len(owners)) & (owners.take(near, mode="clip") != owners[:, None])
    return bool((np.bincount(owners, clashes.any(axis=1)) > _MOST_OVERLAP * sizes).any())
