"""Telling a sequence file's format from its first lines."""

from collections.abc import Iterator
from itertools import chain, pairwise, takewhile
from typing import Literal

from sklearn_ssp.errors import InputError
from sklearn_ssp.io.clustal import is_clustal_title, parse_clustal
from sklearn_ssp.io.entries import COMMENT_MARKS, NOT_UTF8, Entry, Lines, trim
from sklearn_ssp.io.fasta import parse_fasta
from sklearn_ssp.io.files import PathLike
from sklearn_ssp.io.flat_files import parse_flat_file
from sklearn_ssp.io.tables import find_title_row, parse_table

_HEAD_LINES = 30
_PREDICTION_TITLES = {"seq", "n", "q3"}
_STRUCTURE_STARTS = ("header  ", "remark ", "cryst1 ", "model  ", "atom  ", "hetatm ", "data_")
_HEADER_STARTS = (
    *("HEADER ", "TITLE ", "COMPND ", "SOURCE ", "KEYWDS ", "EXPDTA ", "AUTHOR ", "REVDAT "),
    *("JRNL ", "REMARK ", "HELIX ", "MODEL ", "data_", "DATA_"),
)
_STRUCTURE_LINES = ("ATOM  ", "HETATM ", "SEQRES ", "CRYST1 ", "==== Secondary Structure Def")
_AS_FASTA = "save the sequences as FASTA"
_DOCUMENT = "a document, spreadsheet or archive: save the sequences as plain text"
_NUCLEOTIDES = "EMBL or FASTQ, which hold nucleotides: translate them first"
_PSSM = f"a PSSM profile: {_AS_FASTA}"
_MSF = f"in GCG or MSF format: {_AS_FASTA}"
# By how the first line starts, in lower case.
_REFUSED_STARTS = {
    _STRUCTURE_STARTS: "a structure: 'ssp predict' and read_proteins take its chains",
    ("@",): _NUCLEOTIDES,
    ("{\\rtf", "pk\x03\x04", "%pdf", "\udcd0\udccf\x11"): _DOCUMENT,
    ("# psipred ", "pfrmat ", "jalview_annotation"): f"a prediction: {_AS_FASTA}",
    ("<!doctype", "<html", "<?xml"): "a web page or XML: download the FASTA file itself",
    ("{", "["): "JSON: 'ssp predict' takes it with one whole object on each line",
    ("hhsearch ",): f"an HH-suite profile (HHM): {_AS_FASTA}",
    ("hmmer2", "hmmer3"): f"a HMMER profile (HMM): {_AS_FASTA}",
    ("last position-specific", "pssmwithparameters"): _PSSM,
    ("!!aa_", "!!na_"): _MSF,
    ("#nexus", "#mega"): f"a NEXUS or MEGA alignment: {_AS_FASTA}",
}
# By what the first lines hold, with single spaces.
_REFUSED_MARKS = {
    ("\0ustar",): _DOCUMENT,
    ("\udcaadataBlocks",): f"a BinaryCIF structure: {_AS_FASTA}",
    ("\udcabmmtfVersion", "\udca9groupList", "\udcaaxCoordList"): f"an MMTF structure: {_AS_FASTA}",
    (" MSF: ",): _MSF,
    ("A R N D C Q E G H I L K M F P S T W Y V A R N D",): _PSSM,
}


def tell_kind(
    rest: Lines, column: str | None = None
) -> tuple[Literal["structure", "jsonl", "sequences"], Lines]:
    """What a file holds, and all its lines again, since standard input can be read only once."""
    start = _read_start(rest)
    lines, head = chain(start, rest), [one for one in start if trim(one[1])]
    content = [text for _, line in head if not (text := trim(line)).startswith(COMMENT_MARKS)]
    if not content or any(text.startswith(">") for text in content):
        return "sequences", lines
    # The first line may be a bad one.
    if content[0] != "[" and any(text[0] + text[-1] == "{}" for text in content[:2]):
        return "jsonl", lines
    is_structure = any(text.startswith(_STRUCTURE_LINES) for text in content)
    if content[0].startswith(_HEADER_STARTS):
        # A table's heading may start like that too, but its rows do not.
        is_structure |= not find_title_row(head, column) or content[-1].startswith(_HEADER_STARTS)
    return "structure" if is_structure else "sequences", lines


def parse_entries(path: PathLike, rest: Lines, column: str | None = None) -> Iterator[Entry]:
    """The entries of a sequence file, from its format's parser."""
    start = _read_start(rest)
    lines, head = chain(start, rest), [one for one in start if trim(one[1])]
    above = list(takewhile(lambda one: not trim(one[1]).startswith(">"), head))
    texts = [trim(text) for _, text in above]
    first = next((text for text in texts if not text.startswith(COMMENT_MARKS)), "")
    if len(above) < len(head) and not first:
        return parse_fasta(lines)
    if format_name := _flat_format(texts, first):
        n_comments = 0 if format_name == "stockholm" else texts.index(first)
        return parse_flat_file(chain(head[n_comments:], rest), format_name)
    title_row = find_title_row(above, column)
    if title_row and _PREDICTION_TITLES.issubset(title_row.titles):
        raise InputError(f"{path} is a table of predictions, with a row for each residue")
    # A table's titles and cells may say anything.
    if cause := _refusal([trim(text) for n, text in above if not title_row or n < title_row.line]):
        raise InputError(f"{path} is {cause}")
    if "\0" in first:
        raise InputError(f"{path}: {NOT_UTF8}")
    if title_row:
        return parse_table(path, lines, title_row, column)
    if len(above) == len(head) and is_clustal_title(first):
        return parse_clustal(lines)
    if column is not None and len(above) == len(head) and any(mark in first for mark in "\t,;"):
        raise InputError(f"{path} has no column {column!r}: its first row is {first!r:.100}")
    return parse_fasta(lines)


def _read_start(lines: Lines) -> list[tuple[int, str]]:
    """The first lines. Blank ones and comments do not count."""
    start, count = [], 0
    for line, text in lines:
        start.append((line, text))
        count += trim(text)[:1] not in ("", *COMMENT_MARKS)
        if count == _HEAD_LINES:
            break
    return start


def _flat_format(texts: list[str], first: str) -> str | None:
    """Biopython's name for the format."""
    if texts and texts[0].startswith("# STOCKHOLM"):
        return "stockholm"
    if first.startswith("LOCUS ") and {"aa", "bp"}.intersection(first.split()):
        return "genbank"
    if first.startswith("ID ") and first.endswith(" AA."):
        return "swiss"
    return None


def _refusal(texts: list[str]) -> str | None:
    """What a file is that cannot be read, and what to do."""
    content = [text for text in texts if not text.startswith(COMMENT_MARKS)]
    for starts, cause in _REFUSED_STARTS.items():
        if any(text.lower().startswith(starts) for text in texts[:1] + content[:1]):
            return cause
    whole = " ".join(["", *" ".join(content).split()])
    for marks, cause in _REFUSED_MARKS.items():
        if any(mark in whole for mark in marks):
            return cause
    words = content[0].split() if content else []
    if words[:1] == ["ID"] and words[-1] == "BP.":
        return _NUCLEOTIDES
    counts = list(takewhile(str.isdigit, words))
    is_ruler = counts == ["10", "20"]  # As UniProt prints above a sequence.
    if len(counts) == 2 and not is_ruler and all(len(word) == 1 for word in words[2:]):
        return f"a PHYLIP alignment: {_AS_FASTA}"
    if any(count.isdigit() and atom.count(".") >= 3 for count, atom in pairwise(content[:3])):
        return f"a GROMACS structure (GRO): {_AS_FASTA}"
    return None
