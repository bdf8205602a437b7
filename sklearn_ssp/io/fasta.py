"""FASTA, with what HH-suite, ColabFold, Boltz, Chai and the PDB add to it."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise, takewhile

from sklearn_ssp.alphabet import AMINO_ACIDS, MAX_LENGTH
from sklearn_ssp.io.entries import COMMENT_MARKS, Entry, Lines, chain_name, trim
from sklearn_ssp.io.state_lines import STATE_SYMBOLS, is_fas, names_states

_MOST_CHARACTERS = 10 * MAX_LENGTH  # No more of a chromosome is kept.
# The length of each distinct chain, and how many copies of each the complex has.
_COLABFOLD_LINE = re.compile(r"#(\d{1,6}(?:,\d{1,6})*)\s+(\d{1,3}(?:,\d{1,3})*)")
_PDB_STATES = (":secstr", ":disorder")
_OTHER_MOLECULES = {"dna", "rna", "ligand", "glycan", "ccd", "smiles"}
_MOST_ELEMENTS = 10  # More kinds of letter than this, and nothing else, make a protein.
_FEWEST_IN_HEADER = 20


def parse_fasta(lines: Lines) -> Iterator[Entry]:
    """The entries of a FASTA, A2M or A3M file. A file with no '>' is one entry with no header."""
    for entry, complex_line in _split_entries(lines):
        header = entry.header or ""
        if names_states(header):
            continue
        if _is_other_molecule(header, entry):
            entry.skipped = "skipped, as its header says that it is not a protein"
        else:
            entry.fault = entry.fault or _header_fault(header, entry)
        if complex_line and not (entry.fault or entry.skipped):
            yield from _split_complex(entry, complex_line)
        else:
            yield entry


def _split_entries(lines: Lines) -> Iterator[tuple[Entry, re.Match[str] | None]]:
    """Each entry, with the last of ColabFold's lines above it."""
    entry, size = None, 0
    in_force = latest = None
    for line, text in lines:
        if not (text := text.strip()).isalpha():
            # MMseqs2 ends each query's alignment with a null byte.
            if (text := trim(text))[:2] in ("\0", "\0>", "\0#"):
                text = text[1:]
            if text.startswith(">"):
                if entry and entry.header is None:
                    yield Entry(entry.line, None, fault="text stands before the first '>'"), None
                elif entry:
                    yield entry, in_force
                entry, size, in_force = Entry(line, text[1:].strip()), 0, latest
                continue
            if text.startswith("#"):
                latest = _COLABFOLD_LINE.fullmatch(text) or latest
            if not text or (entry is None and text.startswith(COMMENT_MARKS)):
                continue
        if entry is None:
            entry = Entry(line, None)
        if size < _MOST_CHARACTERS:
            entry.lines[line] = text
            size += len(text)
        else:
            entry.is_cut = True
    if entry:
        yield entry, in_force


def _is_other_molecule(header: str, entry: Entry) -> bool:
    """Chai names the kind before the first '|', Boltz after it, and the PDB in its description."""
    is_pdb = " mol:na " in f"{header} " or "5'-D(" in header or "5'-R(" in header
    kinds = header.lower().split("|", 2)[:2] if "|" in header else []
    if is_pdb or (kinds and _OTHER_MOLECULES.intersection(map(str.strip, kinds))):
        return not (entry.text.isalpha() and len(set(entry.text)) > _MOST_ELEMENTS)
    is_described = "|Chain" in header and ("DNA" in header or "RNA" in header)
    return is_described and not entry.text.strip("ACGTUINX") and bool(entry.text.strip("X"))


def _header_fault(header: str, entry: Entry) -> str | None:
    if header.startswith(("P1;", "F1;")):
        return "this is PIR format, whose title line would be read as residues"
    if header.endswith(_PDB_STATES) and not entry.text.strip(STATE_SYMBOLS + "X "):
        return "this record holds states, not residues: remove it"
    if _ends_in_residues(header, entry):
        return "the header ends in residues: put them on the line after the name, or in brackets"
    return None


def _ends_in_residues(header: str, entry: Entry) -> bool:
    words = header.replace("|", " ").replace(",", " ").split()[1 if entry.lines else 0 :]
    if not words or (len(words[-1]) < _FEWEST_IN_HEADER and len(words[-1]) != 10):
        return False
    blocks = list(takewhile(lambda word: len(word) == 10, reversed(words)))
    ending = "".join(reversed(blocks)) or words[-1].rstrip("*")
    if not entry.lines:
        return ending[-_FEWEST_IN_HEADER:].isalpha() and len(ending) >= _FEWEST_IN_HEADER
    letters = "".join(filter(str.isalpha, entry.text)).upper()
    ending = ending.upper() if entry.text.islower() else ending
    return (
        len(ending) >= _FEWEST_IN_HEADER
        and not ending.strip(AMINO_ACIDS + "X")
        and bool(ending.strip("ACGTN"))  # Not a barcode,
        and not ending.endswith(("ASE", "ASES"))  # an enzyme,
        and ending not in letters  # or a peptide that names its record.
        and not is_fas(list(entry.lines.values()))
    )


def _split_complex(entry: Entry, complex_line: re.Match[str]) -> Iterator[Entry]:
    """ColabFold puts a complex's chains side by side in each row, with gaps for those it lacks."""
    lengths, copies = ([int(n) for n in group.split(",")] for group in complex_line.groups())
    kept = {line: text for line, text in entry.lines.items() if not text.startswith(COMMENT_MARKS)}
    row = "".join("".join(kept.values()).split())
    columns = [k for k, symbol in enumerate(row) if symbol.isupper() or symbol == "-"]
    if len(columns) == sum(length * n for length, n in zip(lengths, copies, strict=False)):
        lengths = [length for length, n in zip(lengths, copies, strict=False) for _ in range(n)]
    entry.is_aligned = len(columns) == sum(lengths)
    if len(lengths) > 1 and not (entry.is_aligned and all(lengths)):
        entry.fault = f"the row has {len(columns)} columns, but the '#' line gives {sum(lengths)}"
    if len(lengths) == 1 or entry.fault or not row.strip("-"):
        yield entry
        return
    cuts = [0, *(columns[start] for start in accumulate(lengths[:-1])), len(row)]
    chains = {k: row[a:b] for k, (a, b) in enumerate(pairwise(cuts)) if row[a:b].strip("-")}
    header, line = entry.header or "", min(kept)
    names = header.split("\t")
    if len(chains) == 1:
        names = [header] * len(lengths)
    elif not len(set(names)) == len(names) == len(lengths):
        names = [chain_name(header, k + 1) for k in range(len(lengths))]
    for k, text in chains.items():
        yield Entry(entry.line, names[k], {line: text}, is_aligned=True, is_of_complex=True)
