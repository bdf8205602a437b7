"""GenPept, GenBank, UniProt text and Stockholm: entries that end in '//', parsed by Biopython."""

import io
import warnings
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from sklearn_ssp.io.entries import Entry, Lines, trim


def parse_flat_file(lines: Lines, format_name: str) -> Iterator[Entry]:
    """Each entry is parsed alone, so that a bad one does not lose the rest."""
    kept: list[str] = []
    start = 0
    for line, text in lines:
        if not trim(text):
            continue
        start = start if kept else line
        kept.append(text.lstrip("\ufeff").rstrip() + "\n")
        if trim(text) == "//":
            yield from _parse(kept, start, format_name)
            kept = []
    if kept:
        yield Entry(start, "", fault="the entry is cut short: it has no closing '//'")


def _parse(kept: list[str], line: int, format_name: str) -> Iterator[Entry]:
    from Bio import BiopythonParserWarning, SeqIO

    # A database entry's first line gives its length, and the unit.
    sizes = {unit.rstrip(".").lower(): n for n, unit in pairwise(kept[0].split()) if n.isdecimal()}
    invalid = f"this is not valid {format_name} format"
    try:
        # Its warnings are about features and spacing. The length shows whether residues are lost.
        with warnings.catch_warnings(action="ignore", category=BiopythonParserWarning):
            records = list(SeqIO.parse(io.StringIO("".join(kept)), format_name))
        entries = [
            entry
            for record in records
            for entry in (_translations(record, line) if "bp" in sizes else [_whole(record, line)])
        ]
    except Exception as error:  # Its parsers also fail by assertion, and by index.
        entries = [Entry(line, "", fault=f"{invalid} ({' '.join(str(error).split()):.100})")]
    for entry in entries or [Entry(line, "", fault=invalid)]:
        if format_name == "stockholm":
            entry.is_aligned, entry.alignment_line = True, line
        if not entry.fault and sizes.get("aa", found := str(len(entry.text))) != found:
            entry.fault = f"{invalid} (it has {found} residues, but says {sizes['aa']})"
        yield entry


def _whole(record: Any, line: int) -> Entry:
    is_described = record.description not in (record.id, "<unknown description>")
    name = f"{record.id} {record.description}" if is_described else record.id
    return Entry.from_text(str(record.seq), line, name.strip())


def _translations(record: Any, line: int) -> Iterator[Entry]:
    """The proteins that a nucleotide entry gives for its coding regions."""
    regions = [feature.qualifiers for feature in record.features if feature.type == "CDS"]
    n_untranslated = sum("translation" not in region for region in regions)
    if n_untranslated == len(regions):
        fault = "this is a nucleotide entry with no CDS translation: translate it first"
        yield Entry(line, record.id, fault=fault)
    elif n_untranslated:
        yield Entry(line, record.id, skipped=f"skipped {n_untranslated} CDS with no translation")
    for number, region in enumerate(regions, start=1):
        if "translation" in region:
            names = region.get("protein_id") or region.get("locus_tag") or [f"{record.id}_{number}"]
            name = " ".join([names[0], *region.get("product", [])])
            yield Entry.from_text(region["translation"][0], line, name)
