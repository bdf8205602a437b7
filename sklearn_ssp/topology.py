"""Helices and beta pairs, and the strands, ladders and sheets that follow from them."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple


class Pair(NamedTuple):
    """Two residues that face each other in a sheet, with ``i < j`` counted from 0."""

    i: int
    j: int
    direction: str | None = None
    probability: float | None = None


class Strand(NamedTuple):
    """The run of E residues ``sequence[start:stop]``."""

    start: int
    stop: int


class Helix(NamedTuple):
    """The run of H residues ``sequence[start:stop]``."""

    start: int
    stop: int


class Ladder(NamedTuple):
    """Consecutive pairs of one direction. `strands` are indices into the chain's strands."""

    strands: tuple[int, int]
    direction: str | None
    pairs: tuple[Pair, ...]

    @property
    def probability(self) -> float | None:
        """The mean over its pairs."""
        known = [pair.probability for pair in self.pairs if pair.probability is not None]
        return sum(known) / len(known) if known else None


def _runs(pattern: str, states: str, breaks: Collection[int]) -> Iterator[tuple[int, int]]:
    for run in re.finditer(pattern, states):
        cuts = sorted(after + 1 for after in breaks if run.start() <= after < run.end() - 1)
        yield from zip([run.start(), *cuts], [*cuts, run.end()], strict=True)


def find_strands(states: str, breaks: Collection[int] = ()) -> tuple[Strand, ...]:
    return tuple(map(Strand._make, _runs("E+", states, breaks)))


def find_helices(states: str, breaks: Collection[int] = ()) -> tuple[Helix, ...]:
    return tuple(map(Helix._make, _runs("H+", states, breaks)))


def strand_indices(strands: Sequence[Strand]) -> dict[int, int]:
    """For each residue in a strand, the index of that strand."""
    return {i: index for index, strand in enumerate(strands) for i in range(*strand)}


def find_ladders(pairs: Sequence[Pair], strands: Sequence[Strand]) -> tuple[Ladder, ...]:
    """Chain sorted pairs into ladders. A pair with a residue outside any strand joins none."""
    strand_of = strand_indices(strands)
    runs: list[tuple[tuple[int, int], list[Pair]]] = []
    awaiting: dict[tuple, list[Pair]] = {}
    for pair in pairs:
        if pair.i not in strand_of or pair.j not in strand_of:
            continue
        joined = (strand_of[pair.i], strand_of[pair.j])
        run = awaiting.pop((joined, pair.direction, pair.i, pair.j), [])
        if not run:
            runs.append((joined, run))
        run.append(pair)
        if pair.direction is not None:
            step = 1 if pair.direction == "parallel" else -1
            awaiting[joined, pair.direction, pair.i + 1, pair.j + step] = run
    return tuple(Ladder(joined, run[0].direction, tuple(run)) for joined, run in runs)


def find_sheets(ladders: Sequence[Ladder]) -> tuple[tuple[int, ...], ...]:
    """Group the indices of strands that ladders connect."""
    from scipy.cluster.hierarchy import DisjointSet  # Slow to import, and few outputs need it.

    sheets = DisjointSet(sorted({strand for ladder in ladders for strand in ladder.strands}))
    for ladder in ladders:
        sheets.merge(*ladder.strands)
    return tuple(sorted(tuple(sorted(sheet)) for sheet in sheets.subsets()))
