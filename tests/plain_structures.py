"""What makes a structure possible, stated plainly."""

import re
from itertools import combinations


def cross(first, second):
    """Rows (i, j, direction) between the same two strands that are not rungs of one ladder."""
    (i, j, direction), (k, m, other) = sorted([first, second])
    in_order = direction == other and i < k and (j < m if direction else j > m)
    return abs(i - k) <= 4 and abs(j - m) <= 4 and not in_order


def faults(states, pairs=()):
    found = {"short helix"} if re.search("(?<!H)HH?(?!H)", states) else set()
    if any(states[i] + states[j] != "EE" for i, j, _ in pairs):
        found.add("pair outside a strand")
    if any(set(states[i : j + 1]) == {"E"} for i, j, _ in pairs):
        found.add("strand paired with itself")
    if any(cross(*two) for two in combinations(pairs, 2)):
        found.add("crossed ladder")
    return found


def faults_of(result):
    rows = [(pair.i, pair.j, int(pair.direction == "parallel")) for pair in result.pairs or ()]
    return faults(result.states, rows)
