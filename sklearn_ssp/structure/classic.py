"""The fixed-column files that DSSP programs write.

Their areas are not read: they are those of the whole assembly, and hide missing side chains.
"""

import re

import numpy as np

from sklearn_ssp.alphabet import STATES8
from sklearn_ssp.errors import InputError
from sklearn_ssp.structure.assignment import Assignment, StructureResidues
from sklearn_ssp.structure.atoms import FARTHEST

TABLE_HEADER = "  #  RESIDUE AA"
_TOTAL = re.compile(r"^( *\d+)(?<=^.{5}).*TOTAL NUMBER OF RESIDUES", re.MULTILINE)
_NUMBER, _CHAIN, _LETTER, _STATE = slice(5, 11), 11, 13, 16
_PARTNERS = ((23, slice(25, 29)), (24, slice(29, 33)))  # The ladder's label, the partner's line.
_PARTNER_MODULUS = 10_000  # Four columns hold only the last digits.
_COORDINATES = (slice(115, 122), slice(122, 129), slice(129, 136))
_ANGLES, _NO_ANGLE = (slice(103, 109), slice(109, 115)), 360
_LONG_CHAIN = slice(153, 163)  # The author's name, where it takes more than a column.


def read_classic(text: str) -> Assignment:
    preamble, table, *others = text.split(TABLE_HEADER)
    if others:
        raise InputError("it holds several DSSP tables: keep each in a file of its own")
    lines = [line for line in table.split("\n")[1:] if line.strip()]
    try:
        assignment = _parse(lines)
    except IndexError, KeyError, ValueError:
        raise InputError("its DSSP table is damaged or cut short") from None
    total, count = _TOTAL.search(preamble), len(assignment.states8)
    if total and int(total[1]) > count:
        raise InputError(f"its DSSP table is cut short: it has {count} of {int(total[1])} residues")
    return assignment


def _parse(lines: list[str]) -> Assignment:
    if [int(line[:5]) for line in lines] != list(range(1, len(lines) + 1)):
        raise ValueError
    is_break = np.array([line[_LETTER] == "!" for line in lines], dtype=bool)
    numbers = np.flatnonzero(~is_break) + 1
    rows = [lines[number - 1] for number in numbers]
    names = [row[_LONG_CHAIN].strip() or row[_CHAIN].strip() for row in rows]
    # "!*" ends a chain, which tells apart neighbours of one name.
    after_end = {k + 2 for k, line in enumerate(lines) if line.startswith("!*", _LETTER)}
    starts = [
        k
        for k, name in enumerate(names)
        if not k or name != names[k - 1] or numbers[k] in after_end
    ]
    angles = np.array([[float(row[one].strip() or _NO_ANGLE) for one in _ANGLES] for row in rows])
    residues = StructureResidues(
        # Small letters are the cysteines of disulfide bonds.
        "".join("C" if row[_LETTER].islower() else row[_LETTER] for row in rows),
        [row[_NUMBER].strip() for row in rows],
        [names[start] for start in starts],
        np.array([*starts, len(rows)]),
        np.cumsum(is_break)[~is_break],
        np.array([[float(row[column]) for column in _COORDINATES] for row in rows]),
        complete=np.ones(len(rows), dtype=bool),
        angles=np.where(np.abs(angles) <= 180, angles, np.nan),
        confident=np.ones(len(rows), dtype=bool),
        full_sequences=[None] * len(starts),
    )
    has_positions = (np.abs(residues.alpha_carbons) < FARTHEST).all()
    if len(rows[-1]) < _COORDINATES[-1].stop or not has_positions:
        raise ValueError
    states = "".join(row[_STATE] if row[_STATE] in STATES8 else "C" for row in rows)
    return Assignment(residues, states, _bridges(rows, numbers, residues.alpha_carbons))


def _bridges(rows: list[str], numbers: np.ndarray, positions: np.ndarray) -> np.ndarray:
    places: dict[int, list[int]] = {}
    for place, number in enumerate(numbers.tolist()):
        places.setdefault(number % _PARTNER_MODULUS, []).append(place)
    bridges = set()
    for i, row in enumerate(rows):
        for label, partner in _PARTNERS:
            if row[label].isalpha():
                alike = places[int(row[partner])]
                j = alike[np.linalg.norm(positions[alike] - positions[i], axis=1).argmin()]
                bridges.add((min(i, j), max(i, j), row[label].islower()))
    return np.array(sorted(bridges), dtype=int).reshape(-1, 3)
