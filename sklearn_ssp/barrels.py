"""Barrels, which are closed rings of strands, and the names that pictures give to strands."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count, cycle, product
from string import ascii_lowercase, ascii_uppercase

from sklearn_ssp.topology import Ladder, Pair, Strand

FEWEST_IN_BARREL, _FEWEST_IN_LARGE_BARREL = 5, 8
_LONGEST_KINK = 3  # Residues between two pieces of one strand.
_FARTHEST_SIDES = 2  # Residues from a strand's rungs on one side to those on its other side.


def whole_strands(strands: Sequence[Strand], ladders: Sequence[Ladder]) -> list[int]:
    """For each run of E, the index of the first run of its strand.

    A kink can split a strand into runs. They lie close in the chain, and go on along one partner.
    """
    partners: list[set[tuple[int, str | None]]] = [set() for _ in strands]
    for (first, second), direction, _ in ladders:
        partners[first].add((second, direction))
        partners[second].add((first, direction))
    firsts = list(range(len(strands)))
    for k in range(1, len(strands)):
        is_near = strands[k].start - strands[k - 1].stop <= _LONGEST_KINK
        turns_back = any(firsts[other] == firsts[k - 1] for other, _ in partners[k])
        if is_near and not turns_back and partners[k] & partners[k - 1]:
            firsts[k] = firsts[k - 1]
    return firsts


def strand_pieces(strands: Sequence[Strand], ladders: Sequence[Ladder]) -> dict[int, list[int]]:
    """The indices of each whole strand's runs of E, under that of the first."""
    pieces = defaultdict(list)
    for index, first in enumerate(whole_strands(strands, ladders)):
        pieces[first].append(index)
    return pieces


def contacts(firsts: Sequence[int], ladders: Sequence[Ladder]) -> dict[tuple[int, int], list[Pair]]:
    """The pairs between each two whole strands."""
    found: dict[tuple[int, int], list[Pair]] = defaultdict(list)
    for (first, second), _, pairs in ladders:
        if firsts[first] != firsts[second]:
            found[firsts[first], firsts[second]] += pairs
    return found


def find_barrels(
    strands: Sequence[Strand], ladders: Sequence[Ladder]
) -> tuple[tuple[int, ...], ...]:
    """The rings, as indices of strands. A strand in several pieces counts once, as its first.

    Strands are joined from the longest contact down, so a stray bridge makes no short cut.
    """
    if len(ladders) < FEWEST_IN_BARREL:
        return ()
    between = contacts(whole_strands(strands, ladders), ladders)
    joined: dict[int, list[int]] = defaultdict(list)
    rings: list[tuple[int, ...]] = []
    for first, second in sorted(between, key=lambda two: -len(between[two])):
        if not (ring := _path(joined, first, second)):
            joined[first].append(second)
            joined[second].append(first)
        elif _is_barrel(ring, between) and all(set(ring).isdisjoint(other) for other in rings):
            start = ring.index(min(ring))
            rest = ring[start + 1 :] + ring[:start]
            rings.append((ring[start], *min(rest, rest[::-1])))
    return tuple(sorted(rings))


def _path(tree: dict[int, list[int]], start: int, goal: int) -> list[int]:
    """Empty if there is none."""
    paths = [[start]] if tree[goal] else []
    while paths:
        if (path := paths.pop())[-1] == goal:
            return path
        paths += [[*path, step] for step in tree[path[-1]] if step not in path[-2:]]
    return []


def _is_barrel(ring: list[int], between: dict[tuple[int, int], list[Pair]]) -> bool:
    """Two neighbours lie on opposite sides of a strand if they face the same stretch of it."""

    def faced(own: int, other: int) -> list[int]:
        return [
            pair.i if own < other else pair.j for pair in between[min(own, other), max(own, other)]
        ]

    sides = (
        (faced(ring[k - 1], ring[k - 2]), faced(ring[k - 1], ring[k])) for k in range(len(ring))
    )
    gaps = (max(min(a) - max(b), min(b) - max(a)) for a, b in sides)
    return len(ring) >= FEWEST_IN_BARREL and max(gaps) <= _FARTHEST_SIDES


def strand_names(strands: Sequence[Strand], ladders: Sequence[Ladder]) -> list[str]:
    """Numbers in chain order, such as ``5``, or ``5a`` and ``5b`` for the pieces of one strand.

    A lone bridge, of one residue, has an empty name unless a barrel needs it. As is the custom for
    porins and TIM barrels, a large barrel takes the numbers, and leaves capitals to the rest.
    """
    barrels = find_barrels(strands, ladders)
    in_barrels = {k for ring in barrels for k in ring}
    numbered = {k for ring in barrels if len(ring) >= _FEWEST_IN_LARGE_BARREL for k in ring}
    numbers = map(str, count(1))
    letters = ("".join(one) for n in count(1) for one in product(ascii_uppercase, repeat=n))
    names = [""] * len(strands)
    for first, own in strand_pieces(strands, ladders).items():
        if strands[own[-1]].stop - strands[first].start > 1 or first in in_barrels:
            name = next(numbers if first in numbered or not numbered else letters)
            for index, letter in zip(own, cycle(ascii_lowercase)):
                names[index] = name + letter * (len(own) > 1)
    return names


def count_strands(names: Iterable[str]) -> int:
    """Of these `strand_names`."""
    return len({name.rstrip(ascii_lowercase) for name in names} - {""})
