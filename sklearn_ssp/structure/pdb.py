"""The PDB format, and PQR with its fields separated by spaces.

gemmi's reader goes by residue numbers and three-letter names, so it merges or splits the residues
of files from simulations. Here a residue's fields stay text.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import pairwise

from sklearn_ssp.errors import InputError
from sklearn_ssp.structure.atoms import (
    HEAVY_INITIALS,
    WATERS,
    Atom,
    Entry,
    Model,
    Position,
    ResidueId,
    Sequences,
    read_cell,
)
from sklearn_ssp.structure.confidence import names_prediction

# Searching for "\n" is several times faster than for "^". END may run into a joined file's first
# line, and docking programs have other records that start with it.
_BOUNDARY = re.compile(r"\n(?:MODEL\b|ENDMDL|END(?!ROOT|BRANCH|_))")
_ATOM_RECORD, _TER = r"(?=ATOM[ \t\d]|HETATM)", "TER(?![A-Z])"
_ATOM = re.compile(rf"^{_ATOM_RECORD}.*", re.MULTILINE)
_ATOM_OR_TER = re.compile(rf"\n({_ATOM_RECORD}.*|{_TER})")
# Atoms whose decimal points are not in the usual columns.
_UNUSUAL = re.compile(rf"\n{_ATOM_RECORD}(?!.{{34}}\..{{7}}\..{{7}}\.)(.*)")
# An atom's name may stand anywhere in columns 13 to 16.
_HEAVY = rf".{{12}}(?= {{0,3}}+[{HEAVY_INITIALS}]).{{5}}(?!{'|'.join(WATERS)})"
_HEAVY_OR_TER = re.compile(rf"\n({_ATOM_RECORD}{_HEAVY}.*|{_TER})")
_CELL = re.compile(r"CRYST1(.{9})(.{9})(.{9})(.{7})(.{7})(.{7})(.{0,12})")
_METHOD = re.compile(r"\nEXPDTA(.*)")
_SEQRES = re.compile(r"SEQRES(.{4}) (.).{7}(.{0,51})")
_TITLE = re.compile("TITLE .*")
_PLDDT_REMARK = re.compile(r"REMARK(?i:(?=.*pLDDT).*\bB[- _]?factor)")
_DECIMAL = r"(-?\d*\.\d+(?:[eE][-+]?\d+)?)"
_SPACED = re.compile(
    r"(ATOM|HETATM)\s*\S+\s+(\S+)\s+(\S+)\s+(\w+\s+|[A-Za-z])??(-?\d+)([A-Za-z]?)\s+"
    + r"(?:\s+|(?=-))".join([_DECIMAL] * 3)
    + r"(?![\d.])(?:\s+\S+\s+(\S+))?"
)
_LAST_COORDINATE, _LAST_SEGMENT = 54, 76  # Columns.
# These have no charged forms, so no force field adds a fourth letter to a run of them.
_UNCHARGED = frozenset({"ALA", "GLY", "ILE", "LEU", "MET", "PHE", "PRO", "SER", "THR", "VAL"})


def read_pdb(text: str) -> Entry:
    text = re.sub(r"\n[ \t]+", "\n", f"\n{text}")
    _check_last_line(text)
    edges = [0, *(found.end() for found in _BOUNDARY.finditer(text)), len(text)]
    models, cell, seqres, declares_plddt = [], None, "", False
    for start, stop in pairwise(edges):
        if found := _CELL.search(text, start, stop):
            cell = read_cell(found.groups()[:-1], found[7].strip())
        header, has_atoms = _header(text, start, stop)
        seqres = header if "SEQRES" in header else seqres
        if text.endswith("END", 0, start):  # What follows may be another file.
            declares_plddt = False
        declares_plddt |= _declares_plddt(header)
        if has_atoms:
            is_numbered = text.endswith("MODEL", 0, start) or text.endswith("ENDMDL", 0, stop)
            readers = partial(_read_atoms, text, start, stop), partial(_read_sequences, seqres)
            models.append(Model(*readers, cell, is_numbered, declares_plddt))
    return Entry(models, found[1].strip() if (found := _METHOD.search(text)) else "")


def _header(text: str, start: int, stop: int) -> tuple[str, bool]:
    """What precedes the first atom, and whether there is one."""
    if _ATOM.match(text[start : start + 6]):
        return "", True
    first = _ATOM.search(text, start, stop)
    return text[start : first.start() if first else stop], bool(first)


def _declares_plddt(header: str) -> bool:
    return names_prediction(" ".join(_TITLE.findall(header))) or bool(_PLDDT_REMARK.search(header))


def _read_sequences(header: str) -> Sequences:
    sequences: Sequences = defaultdict(list)
    for serial, chain, names in _SEQRES.findall(header):
        if serial.strip() == "1":
            sequences[chain.strip()] = []
        sequences[chain.strip()] += names.split()
    return sequences


def _check_last_line(text: str) -> None:
    *_, before, last = ["", *text[-1000:].split("\n")]
    if not (_ATOM.match(last) and last[:4] == before[:4]):
        return
    if _is_in_columns(before):
        is_cut = len(last) < min(len(before.rstrip()), _LAST_SEGMENT)
    else:
        is_cut = len(last.split()) < len(before.split())
    if is_cut:
        raise InputError("the last atom's line is cut short")


def _read_atoms(text: str, start: int, stop: int) -> list[Atom]:
    block = f"\n{text[start:stop]}"

    def first_wrong(is_right: Callable[[str], object], cause: str) -> InputError:
        found = next(found for found in _ATOM.finditer(block) if not is_right(found[0]))
        number = text.count("\n", 0, start + found.start() - 1)
        return InputError(f"line {number} {cause}: {found[0].rstrip()!r:.90}")

    if not (block.isascii() or all(map(_is_ascii, _ATOM.findall(block)))):
        raise first_wrong(_is_ascii, "has a character that is not ASCII")
    if all(map(_is_in_columns, _UNUSUAL.findall(block))):
        with suppress(ValueError):
            return list(_by_columns(_HEAVY_OR_TER.findall(block)))
    lines = _ATOM.findall(block)
    if all(map(_SPACED.match, lines)):
        return list(_by_spaces(_ATOM_OR_TER.findall(block)))
    is_right = _is_in_columns if _is_in_columns(lines[0]) else _SPACED.match
    raise first_wrong(is_right, "cannot be read as an atom with three coordinates")


def _is_ascii(line: str) -> bool:
    return line[:_LAST_SEGMENT].isascii()


def _position(line: str) -> Position:
    if len(line) < _LAST_COORDINATE:
        raise ValueError
    return float(line[30:38]), float(line[38:46]), float(line[46:54])


def _is_in_columns(line: str) -> bool:
    try:
        _position(line)
    except ValueError:
        return False
    return True


def _by_columns(lines: list[str]) -> Iterator[Atom]:
    chain_start = 20 if _has_long_chain_names(lines) else 21
    part, fields = 0, ""
    for line in lines:
        if line == "TER":
            part, fields = part + 1, ""
            continue
        position = _position(line)
        if fields != (fields := line[17:27] + line[72:_LAST_SEGMENT]):
            # PQR and PDBQT have a charge or a radius where the segment would be.
            segment = line[72:_LAST_SEGMENT].strip() if line[71:72] == " " else ""
            number_stop = 27 if line[26].isdigit() else 26
            residue = ResidueId(
                part,
                line[chain_start:22].strip(),
                segment,
                line[22:number_stop].strip(),
                line[number_stop:27].strip(),
                line[17:chain_start].strip(),
                line[0] == "H",
            )
        yield residue, line[12:16].strip(), line[16].strip(), position, line[60:66]


def _has_long_chain_names(lines: list[str]) -> bool:
    """Column 21 is unused by the format: it ends a residue's name, or else begins a chain's."""
    residues = dict.fromkeys(line[17:27] for line in lines if line[20:21] > " ")
    return any(
        one[:3] in _UNCHARGED and one[3:5] == other[3:5] for one, other in pairwise(residues)
    )


def _by_spaces(lines: list[str]) -> Iterator[Atom]:
    part = 0
    for found in map(_SPACED.match, lines):
        if found is None:
            part += 1
        elif found[2][0] in HEAVY_INITIALS:
            record, name, kind, chain, number, insertion, x, y, z, b_factor = found.groups("")
            residue = ResidueId(part, chain.strip(), "", number, insertion, kind, record != "ATOM")
            yield residue, name, "", (float(x), float(y), float(z)), b_factor
