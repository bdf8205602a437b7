"""Barrels, which are closed rings of strands, and the names that pictures give to strands."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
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


def contacts(firsts: Sequence[int], ladders: Sequence[Ladder]) -> dict[tuple[int, int], list[Pair]]:
    """The pairs between each two whole strands."""
    found: dict[tuple[int, int], list[Pair]] = defaultdict(list)
    for (first, second), _, pairs in ladders:
        if firsts[first] != firsts[second]:
            found[firsts[first], firsts[second]] += pairs
    return found


def neighbours(between: dict[tuple[int, int], list[Pair]]) -> dict[int, list[int]]:
    """Each strand's neighbour on either side, by the longest ladders.

    Two partners lie on opposite sides if they face the same stretch of the strand.
    """
    faced: dict[int, dict[int, tuple[int, int]]] = defaultdict(dict)

    def has_room(strand: int, low: int, high: int) -> bool:
        gaps = [max(low - last, first - high) for first, last in faced[strand].values()]
        return len(gaps) < 2 and max(gaps, default=0) <= _FARTHEST_SIDES

    for (first, second), pairs in sorted(between.items(), key=lambda item: -len(item[1])):
        own, other = ((min(side), max(side)) for side in zip(*(p[:2] for p in pairs), strict=True))
        if has_room(first, *own) and has_room(second, *other):
            faced[first][second], faced[second][first] = own, other
    return {strand: sorted(sides) for strand, sides in sorted(faced.items()) if sides}


def rows_of_strands(beside: dict[int, list[int]]) -> Iterator[tuple[list[int], bool]]:
    """The strands that lie side by side, in their order, and whether they close a ring."""
    seen: set[int] = set()
    for start in sorted(beside, key=lambda strand: len(beside[strand])):  # The open ends first.
        if start not in seen:
            row, ahead = [], [start]
            while ahead:
                row.append(ahead[0])
                seen.add(ahead[0])
                ahead = [strand for strand in beside[ahead[0]] if strand not in seen]
            yield row, len(beside[start]) == 2


def find_barrels(
    strands: Sequence[Strand], ladders: Sequence[Ladder]
) -> tuple[tuple[int, ...], ...]:
    """The rings, as indices of strands. A strand in several pieces counts once, as its first."""
    if len(ladders) < FEWEST_IN_BARREL:
        return ()
    rows = rows_of_strands(neighbours(contacts(whole_strands(strands, ladders), ladders)))
    return tuple(tuple(row) for row, is_ring in rows if is_ring and len(row) >= FEWEST_IN_BARREL)


def strand_names(strands: Sequence[Strand], ladders: Sequence[Ladder]) -> list[str]:
    """Numbers in chain order, such as ``5``, or ``5a`` and ``5b`` for the pieces of one strand.

    A lone bridge, of one residue, has an empty name unless a barrel needs it. As is the custom for
    porins and TIM barrels, a large barrel takes the numbers, and leaves capitals to the rest.
    """
    pieces = defaultdict(list)
    for index, first in enumerate(whole_strands(strands, ladders)):
        pieces[first].append(index)
    barrels = find_barrels(strands, ladders)
    in_barrels = {k for ring in barrels for k in ring}
    numbered = {k for ring in barrels if len(ring) >= _FEWEST_IN_LARGE_BARREL for k in ring}
    numbers = map(str, count(1))
    letters = ("".join(one) for n in count(1) for one in product(ascii_uppercase, repeat=n))
    names = [""] * len(strands)
    for first, own in pieces.items():
        if strands[own[-1]].stop - strands[first].start > 1 or first in in_barrels:
            name = next(numbers if first in numbered or not numbered else letters)
            for index, letter in zip(own, cycle(ascii_lowercase)):
                names[index] = name + letter * (len(own) > 1)
    return names


def count_strands(names: Iterable[str]) -> int:
    """Of these `strand_names`."""
    return len({name.rstrip(ascii_lowercase) for name in names} - {""})
