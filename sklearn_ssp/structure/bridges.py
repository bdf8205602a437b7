"""Bridges, and the ladders that they form across bulges."""

from dataclasses import dataclass

import numpy as np

from sklearn_ssp.structure.bonds import Bonds

_NEAREST_PARTNER = 3
# A bulge has at most four extra residues on one strand, and one on the other.
_LONG_STEP, _SHORT_STEP = 5, 2


@dataclass
class BridgeRun:
    """From the bridge `first` to the bridge `last`, each (i, j)."""

    parallel: bool
    first: tuple[int, int]
    last: tuple[int, int]

    def steps_to(self, i: int, j: int) -> tuple[int, int]:
        """How far along either strand a bridge lies past the last one."""
        return i - self.last[0], (j - self.last[1]) * (1 if self.parallel else -1)


def find_bridges(bonds: Bonds, segments: np.ndarray) -> np.ndarray:
    """Sorted rows (i, j, 1 if parallel)."""
    donors, slots = np.nonzero(bonds.acceptors >= 0)
    ends = np.column_stack([bonds.acceptors[donors, slots], donors])
    # Every pattern below holds a bond that is one of these shifts away from its bridge.
    shifted = np.sort(np.vstack([ends + shift for shift in ([0, 0], [1, -1], [1, 0])]))
    i, j = np.divmod(np.unique(shifted @ [len(segments) + 1, 1]), len(segments) + 1)
    inside = (i > 0) & (j - i >= _NEAREST_PARTNER) & (j < len(segments) - 1)
    i, j, bond = i[inside], j[inside], bonds.between
    parallel = (bond(i - 1, j) & bond(j, i + 1)) | (bond(j - 1, i) & bond(i, j + 1))
    antiparallel = (bond(i, j) & bond(j, i)) | (bond(i - 1, j + 1) & bond(j - 1, i + 1))
    unbroken = (segments[i - 1] == segments[i + 1]) & (segments[j - 1] == segments[j + 1])
    return np.column_stack([i, j, parallel])[unbroken & (parallel | antiparallel)]


def link_ladders(bridges: np.ndarray, segments: np.ndarray) -> list[BridgeRun]:
    straight: list[BridgeRun] = []
    awaiting: dict[tuple[int, int, int], BridgeRun] = {}
    for i, j, parallel in bridges.tolist():
        if (ladder := awaiting.pop((i, j, parallel), None)) is None:
            straight.append(ladder := BridgeRun(bool(parallel), (i, j), (i, j)))
        ladder.last = i, j
        awaiting[i + 1, j + 1 if parallel else j - 1, parallel] = ladder

    linked: list[BridgeRun] = []
    within_reach: list[BridgeRun] = []
    for ladder in straight:
        within_reach = [one for one in within_reach if one.steps_to(*ladder.first)[0] <= _LONG_STEP]
        for earlier in within_reach:
            if _bulges_into(earlier, ladder, segments):
                earlier.last = ladder.last
                break
        else:
            linked.append(ladder)
            within_reach.append(ladder)
    return linked


def _bulges_into(earlier: BridgeRun, later: BridgeRun, segments: np.ndarray) -> bool:
    along, across = steps = earlier.steps_to(*later.first)
    return (
        earlier.parallel == later.parallel
        and along > 0
        and across >= 0
        and min(steps) <= _SHORT_STEP
        and max(steps) <= _LONG_STEP
        and all(segments[a] == segments[b] for a, b in zip(earlier.last, later.first, strict=True))
    )
