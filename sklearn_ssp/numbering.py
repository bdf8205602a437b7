"""The name and the numbers by which a person knows a chain and its residues."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

_NAME_AND_RANGE = re.compile(r"(.+)/([0-9]{1,9})-([0-9]{1,9})")
NUMBER = re.compile(r"(-?[0-9]{1,9})([A-Za-z]?)")  # With its insertion code.


def one_line(name: str | None) -> str:
    return " ".join((name or "").splitlines()).strip()


def shifted(columns: Iterable[int | None], step: int) -> list[int | None]:
    """Between counting from 0 and from 1."""
    return [None if column is None else column + step for column in columns]


def split_range(name: str | None) -> tuple[str, range] | None:
    """``p53/94-312 any words`` as ``p53`` and its numbers."""
    match = name and "/" in name and _NAME_AND_RANGE.fullmatch(name.split(maxsplit=1)[0])
    if match and 0 < int(match[2]) <= int(match[3]):
        return match[1], range(int(match[2]), int(match[3]) + 1)
    return None


def numbers_from_name(name: str | None, length: int) -> range:
    """A range that is not as long as the chain counts something else, such as bases or years."""
    found = split_range(name)
    return found[1] if found and len(found[1]) == length else range(1, length + 1)


def with_gaps_filled(numbers: Sequence[str | None]) -> list[str]:
    """Residues without a number count on from their neighbours, or as 52+1 where that is taken."""
    taken, filled = set(numbers), list[str]()
    for is_missing, group in groupby(numbers, lambda number: number is None):
        own = list(map(str, group))
        if is_missing:
            after = filled[-1] if filled else None
            neighbour = after or (numbers[len(own)] if len(own) < len(numbers) else None)
            steps = range(1, len(own) + 1) if after or not neighbour else range(-len(own), 0)
            match = NUMBER.fullmatch(neighbour or "0")
            own = [str(int(match[1]) + step) for step in steps] if match else []
            if not own or taken.intersection(own):
                own = [f"{neighbour}{step:+d}" for step in steps]
            taken.update(own)
        filled += own
    return filled
