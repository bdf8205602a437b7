"""Files that are not FASTA, told by their first line: those that can be read, and the rest."""

import csv
import io
import re
import warnings
from collections.abc import Iterator
from itertools import chain

from sklearn_ssp.errors import InputError
from sklearn_ssp.io.cleaning import Draft, draft_of

Lines = Iterator[tuple[int, str]]

_BIOPYTHON_FORMATS = {
    "genbank": r"LOCUS +\S+ +\d+ ",
    "swiss": r"ID   .* AA\.$",
    "stockholm": "# STOCKHOLM",
    "clustal": r"CLUSTAL( |$)|MUSCLE .*alignment",
}
_REFUSED = {
    r"(HEADER|REMARK|CRYST1|MODEL|ATOM)  +\S|REMARK \d|data_": "a structure: 'ssp annotate' gives "
    "its true states",
    r"ID   .* BP\.$|@\S": "EMBL or FASTQ, which hold nucleotides: translate them first",
    r"\{\\rtf|PK\x03\x04|%PDF|\udcd0\udccf\x11|.*\x00ustar": "a document, spreadsheet or archive: "
    "save the sequences as plain text",
    r"id, ?seq, ?n,": "a table of predictions, with a row for each residue",
    r"(?i)<(!doctype|html|\?xml)": "a web page or XML: download the FASTA file itself",
    r'\{"': "JSON: 'ssp evaluate' reads dataset files",
}
_SEQUENCE_COLUMN = re.compile(r"(?i)((protein|peptide|aa)[ _]?)?seq(uence)?|peptide")
_PLACEHOLDER = re.compile(r"(?i)na|nan|none|null|tbd|unknown|missing|true|false|not .*|[-.]+")
_NAME_COLUMN = re.compile(r"(?i)(.*[ _])?(id|name|entry|accession)")


def other_drafts(path: object, first: tuple[int, str], rest: Lines) -> Iterator[Draft] | None:
    """The file's records, or None if it may be FASTA or a bare sequence."""
    text, lines = first[1].strip(), chain([first], rest)
    if text.startswith(">"):
        return None
    for name, signature in _BIOPYTHON_FORMATS.items():
        if re.match(signature, text):
            return _entries(lines, name)
    for signature, cause in _REFUSED.items():
        if re.match(signature, text):
            raise InputError(f"{path} is {cause}")
    for delimiter in "\t,;":
        if any(_SEQUENCE_COLUMN.fullmatch(cell.strip(' "')) for cell in text.split(delimiter)):
            return _rows(path, lines, delimiter, first[0])
    return None


def _entries(lines: Lines, format_name: str) -> Iterator[Draft]:
    """Each entry is parsed alone, so that a bad one does not lose the rest."""
    entry: list[str] = []
    for line, text in lines:
        entry += [text] if entry or text.strip() else []
        if text.strip() == "//":
            yield from _parse(entry, line + 1 - len(entry), format_name)
            entry = []
    if entry and format_name == "clustal":
        # Editors trim the lines that mark conserved columns, which Biopython then rejects.
        rows = [text for text in entry if text.strip(" *:.\n") or text == "\n"]
        yield from _parse(rows, line + 1 - len(entry), format_name)
    elif entry:
        yield Draft(line + 1 - len(entry), "", "the entry is cut short: it has no closing '//'")


def _parse(entry: list[str], line: int, format_name: str) -> list[Draft]:
    from Bio import BiopythonParserWarning, SeqIO

    drafts = []
    try:
        with warnings.catch_warnings(action="error", category=BiopythonParserWarning):
            for record in SeqIO.parse(io.StringIO("".join(entry)), format_name):
                described = record.description not in (record.id, "<unknown description>")
                name = f"{record.id} {record.description}" if described else record.id
                drafts.append(draft_of(str(record.seq), line, name.strip()))
    except Exception as error:  # Its parsers also fail by assertion, and by index.
        return [Draft(line, "", f"this is not valid {format_name} format ({error!s:.100})")]
    return drafts or [Draft(line, "", f"this is not valid {format_name} format")]


def _rows(path: object, lines: Lines, delimiter: str, first_line: int) -> Iterator[Draft]:
    rows = csv.reader((text for _, text in lines), delimiter=delimiter, strict=True)
    try:
        titles = [title.strip() for title in next(rows)]
        found = [k for k, title in enumerate(titles) if _SEQUENCE_COLUMN.fullmatch(title)]
        found = [k for k in found if titles[k].lower() == "sequence"] or found
        if len(found) != 1:
            raise InputError(f"{path} must have exactly one column 'sequence', not {titles!s:.80}")
        others = [k for k, title in enumerate(titles) if title and k != found[0]]
        named = [k for k in others if _NAME_COLUMN.fullmatch(titles[k])] or others
        for row in rows:
            line = first_line + rows.line_num - 1
            cells = [cell.strip().lstrip("\ufeff") for cell in row]
            if not any(cells) or cells == titles:  # Joined files repeat their first row.
                continue
            if len(row) != len(titles):
                yield Draft(line, "", f"the row has {len(row)} cells, not {len(titles)}")
                continue
            draft = draft_of(cells[found[0]], line, cells[named[0]] if named else "")
            if _PLACEHOLDER.fullmatch(cells[found[0]]):
                draft.refuse(line, f"{cells[found[0]]!r} stands for a missing sequence")
            yield draft
    except csv.Error as error:
        raise InputError(f"{path}, line {first_line + rows.line_num - 1}: {error}") from None
