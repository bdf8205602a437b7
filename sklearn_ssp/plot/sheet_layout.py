"""Where the strands of a sheet lie when it is laid flat: side by side, and in register."""

from collections.abc import Sequence
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from sklearn_ssp.topology import Ladder, Strand

COLUMN = 3.6  # Lengths are in residues along a strand.
REPEATED = -1  # The key of a barrel's first strand, where it is shown again after the last.
_CLEARANCE = 3.0  # For the numbers at the ends.


class Place(NamedTuple):
    """Residue i of a strand lies at the height ``offset + sense * i``."""

    strand: Strand
    column: int
    sense: int
    offset: float

    def at(self, residue: float) -> np.ndarray:
        return np.array([COLUMN * self.column, self.offset + self.sense * residue])

    def ends(self) -> tuple[np.ndarray, np.ndarray]:
        return self.at(self.strand.start - 0.5), self.at(self.strand.stop - 0.5)

    def collides(self, other: Place) -> bool:
        if self.column != other.column:
            return False
        (low, high), (floor, ceiling) = (sorted(y for _, y in one.ends()) for one in (self, other))
        return max(low - ceiling, floor - high) < _CLEARANCE

    def beside(self, ladder: Ladder, strand: Strand, column: int) -> Place:
        """The place of the ladder's other strand."""
        facing, own, *_ = ladder.pairs[len(ladder.pairs) // 2]
        if strand < self.strand:
            facing, own = own, facing
        sense = self.sense * (1 if ladder.direction == "parallel" else -1)
        return Place(strand, column, sense, self.at(facing)[1] - sense * own)


def place_strands(
    strands: Sequence[Strand], ladders: Sequence[Ladder], ring: Sequence[int] = ()
) -> dict[int, Place]:
    """Unroll any ring from its first strand, and grow the sheet along its longest ladders."""
    ladders = sorted(ladders, key=lambda ladder: -len(ladder.pairs))
    first = ring[0] if ring else ladders[0].strands[0]
    places = {first: Place(strands[first], 0, 1, 0)}
    for column, (old, new) in enumerate(pairwise([*ring, *ring[:1]]), start=1):
        ladder = next(one for one in ladders if {*one.strands} == {old, new})
        places[REPEATED if new == first else new] = places[old].beside(ladder, strands[new], column)
    while edge := [one for one in ladders if sum(k in places for k in one.strands) == 1]:
        old, new = sorted(edge[0].strands, key=lambda k: k not in places)
        columns = (places[old].column + side * step for step in count(1) for side in (1, -1))
        options = (places[old].beside(edge[0], strands[new], column) for column in columns)
        places[new] = next(one for one in options if not any(map(one.collides, places.values())))
    if not ring and places[min(places)].column > places[max(places)].column:
        return {k: one._replace(column=-one.column) for k, one in places.items()}
    return places
