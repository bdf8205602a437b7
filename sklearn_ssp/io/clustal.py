"""Clustal alignments. Biopython's parser takes only a few programs' titles and exact spacing."""

from collections import Counter
from collections.abc import Iterator

from sklearn_ssp.io.entries import COMMENT_MARKS, Entry, Lines, trim
from sklearn_ssp.io.state_lines import names_states

_PROGRAMS = ("CLUSTAL", "CLUSTALW", "T-COFFEE", "T-COFFEE,")

_Row = tuple[int, str, str]  # The line's number, the name and the columns.


def is_clustal_title(text: str) -> bool:
    """Each program words it differently, as in 'MUSCLE (3.8) multiple sequence alignment'."""
    first, *others = text.split() or [""]
    return first in _PROGRAMS or "alignment" in others


def parse_clustal(lines: Lines) -> Iterator[Entry]:
    """Under a title come blocks of rows: a name, some columns, and perhaps a count."""
    blocks: list[list[_Row]] = [[]]
    for line, text in lines:
        if not (text := trim(text)).strip("*:. \t"):  # Blank, or the marks of conserved columns.
            blocks.append([])
        elif is_clustal_title(text):
            yield from _join(blocks)
            blocks = [[]]
        elif not (text.startswith(COMMENT_MARKS) or names_states(text)):
            name, *columns = text.split(maxsplit=1)
            blocks[-1].append((line, name, "".join(columns).rstrip("0123456789").strip()))
    yield from _join(blocks)


def _join(blocks: list[list[_Row]]) -> Iterator[Entry]:
    entries: dict[tuple[str, int], Entry] = {}
    for block in filter(None, blocks):
        # Names may repeat, as Clustal cuts them short. If all do in turn, blank lines were lost.
        names, seen = [name for _, name, _ in block], Counter[str]()
        period = len(set(names))
        is_several = period > 1 and names[period:] == names[:-period] and len(names) >= 2 * period
        for line, name, columns in block:
            seen[name] += not is_several
            key = name, max(seen[name], 1)
            entries.setdefault(key, Entry(line, name, is_aligned=True)).lines[line] = columns
    widths = Counter(len(entry.text) for entry in entries.values())
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    start = min((entry.line for entry in entries.values()), default=0)
    for entry in entries.values():
        entry.alignment_line = start
        if len(entry.text) != usual:
            entry.fault = f"this Clustal row has {len(entry.text)} columns, and others {usual}"
        yield entry
