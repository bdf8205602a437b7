"""Scripts for PyMOL and ChimeraX, which colour an open structure and draw the predicted pairs."""

import re
from collections.abc import Iterable, Iterator
from itertools import batched, compress

from sklearn_ssp.alphabet import DIRECTIONS
from sklearn_ssp.annotation import Annotation
from sklearn_ssp.colours import COLOURS, STATE_NAMES
from sklearn_ssp.errors import InputError
from sklearn_ssp.io.folders import safe_stem
from sklearn_ssp.io.layouts import MAKER, as_file, identifier, require
from sklearn_ssp.numbering import NUMBER

_RESIDUES_A_LINE = 100
_COLOURS = {name: COLOURS[name] for name in (*STATE_NAMES.values(), *DIRECTIONS)} | {
    "unoriented": COLOURS["faint"]
}


def by_structure(annotations: Iterable[Annotation]) -> Iterator[tuple[str, list[Annotation]]]:
    """Each structure's name, with its chains. They come together, and are named after it."""
    stem, chains = "", dict[str, Annotation]()
    for annotation in annotations:
        name = identifier(annotation)
        suffix = f"_{annotation.chain}" if annotation.chain else ""
        is_next = re.fullmatch(f"{re.escape(stem + suffix)}(_[0-9]{{1,4}})?", name)
        if chains and (annotation.chain is None or not is_next or name in chains):
            yield stem, _told_apart(list(chains.values()))
            chains = {}
        if annotation.chain is None:
            yield name, [annotation]
        else:
            stem = stem if chains else name.removesuffix(suffix)
            chains[name] = annotation
    if chains:
        yield stem, _told_apart(list(chains.values()))


def _told_apart(chains: list[Annotation]) -> list[Annotation]:
    """Copies of a chain may share its numbers, since they get the same colours."""
    seen: dict[tuple, str] = {}
    for one in chains:
        for number, state in zip(one.residue_numbers or (), str(one), strict=False):
            if number and seen.setdefault((one.chain, number), state) != state:
                raise InputError(
                    f"{identifier(one)!r:.62} has a residue {number!r:.20} like another: a script "
                    "needs a name for each chain, and a number for each of its residues"
                )
    return chains


def _numbers(annotation: Annotation) -> list[str | None]:
    """None for residues without atoms. Nothing else is let in, so no text becomes a command."""
    numbers: list[str | None] = list(annotation.residue_numbers or annotation.numbering)
    chain = annotation.chain or "A"
    if not (chain.isascii() and chain.isalnum()):
        raise InputError(f"a script cannot name the chain {chain!r:.40}: use letters and digits")
    if wrong := [
        one for one in annotation.residue_numbers or () if one and not NUMBER.fullmatch(one)
    ]:
        raise InputError(f"a script cannot name the residue {wrong[0]!r:.40}: number them anew")
    return numbers


def _coloured(annotation: Annotation, numbers: list, name: str) -> Iterator[tuple[str, tuple]]:
    """Each state's colour, with some of its residues."""
    states = require(annotation, name, "states")
    for state, colour in STATE_NAMES.items():
        own = filter(None, compress(numbers, map(state.__eq__, states)))
        yield from (
            (f"ssp_{colour}", part) for part in batched(own, _RESIDUES_A_LINE, strict=False)
        )


def _pairs(annotation: Annotation, numbers: list) -> Iterator[tuple[str, str, str]]:
    for i, j, direction, _ in annotation.pairs or ():
        if numbers[i] and numbers[j]:
            yield f"ssp_{direction or 'unoriented'}", numbers[i], numbers[j]


def _comment(annotation: Annotation) -> str:
    return f"# {safe_stem(identifier(annotation))}"


def format_pml(annotations: Iterable[Annotation]) -> Iterator[bytes]:
    lines = [f"# Written by {MAKER}. Open the structure in PyMOL, and then run this file."]
    for name, colour in _COLOURS.items():
        shares = [round(value / 255, 3) for value in bytes.fromhex(colour[1:])]
        lines.append(f"set_color ssp_{name}, {shares}")
    lines += [f"delete ssp_{name}_pairs" for name in (*DIRECTIONS, "unoriented")]
    drawn = set()
    for annotation in annotations:
        # A bare minus would make a range.
        numbers = [one and one.replace("-", "\\-") for one in _numbers(annotation)]
        # Files from simulations name a chain by its segment.
        own = f'(chain {annotation.chain} or (chain "" and segi {annotation.chain}))'
        chain = {None: "polymer.protein", "": 'chain ""'}.get(annotation.chain, own)
        lines.append(_comment(annotation))
        for colour, part in _coloured(annotation, numbers, "pml"):
            lines.append(f"color {colour}, {chain} and not solvent and resi {'+'.join(part)}")
        for colour, *ends in _pairs(annotation, numbers):
            atoms = (f"first ({chain} and resi {number} and name CA and elem C)" for number in ends)
            lines.append(f"distance {colour}_pairs, {', '.join(atoms)}, label=0")
            drawn.add(colour)
    lines += [f"set dash_color, {colour}, {colour}_pairs" for colour in sorted(drawn)]
    yield as_file(*lines)


def format_cxc(annotations: Iterable[Annotation]) -> Iterator[bytes]:
    lines = [f"# Written by {MAKER}. Open the structure in ChimeraX, and then open this file."]
    lines += [f"color name ssp_{name} {colour}" for name, colour in _COLOURS.items()]
    bonds = []  # They come last, since ChimeraX stops at a pair whose atoms it lacks.
    for annotation in annotations:
        numbers, chain = _numbers(annotation), f"/{annotation.chain}" if annotation.chain else ""
        lines.append(_comment(annotation))
        for colour, part in _coloured(annotation, numbers, "cxc"):
            lines.append(f"color {chain}:{','.join(part)} {colour}")
        for colour, *ends in _pairs(annotation, numbers):
            atoms = f"{chain}:{','.join(ends)}@CA"
            bonds.append(f"pbond {atoms} color {colour} name {colour}_pairs")
    yield as_file(*lines, *bonds)
