"""From an entry's lines to protein chains, or to the reason why not. `X` is read here too."""

import re
from itertools import compress
from typing import NamedTuple

from Bio.Data.IUPACData import protein_letters_3to1_extended

from sklearn_ssp.alphabet import MAX_LENGTH, check_length, check_sequence, is_letters
from sklearn_ssp.errors import GapNotice, InputError, Notice
from sklearn_ssp.io import wrapping
from sklearn_ssp.io.entries import COMMENT_MARKS, NOT_UTF8, Entry, LineError, is_undecoded
from sklearn_ssp.io.gaps import check_gaps, widths_of
from sklearn_ssp.io.state_lines import check_for_states, is_fas, may_hold_states
from sklearn_ssp.io.wrapping import Words, not_residues

_SYMBOL = re.compile(r"[^A-Za-z0-9\s.*-]")
_NUMBER = re.compile("([0-9]+)")
# Web pages add soft hyphens and zero-width spaces, so that long sequences wrap.
_NO_INVISIBLES = str.maketrans("", "", "\xad\u200b")
_NO_MARKS = str.maketrans("", "", "-.*")
_CODES = {code.upper() for code in protein_letters_3to1_extended} | {"MSE", "SEC", "TER", "UNK"}
_FEWEST_JOINED = 15  # Letters of codes with nothing between them.
_SHORTEST_CHAIN = 3  # In a complex. 'N/A' and 'A:' are no chains.
_SHORTEST_NUMBERED = 10  # 'IL2' and '1ubq' are names.
_THREE_LETTERS = "the residues are in three-letter code: use one letter for each"
_TABLE_HINT = " (a table needs a row of titles with a column 'sequence', or --column)"

GAPS = (
    "removing gaps ('-' and '.') and predicting each row alone (--family uses them together)",
    GapNotice,
)
_STATES = "leaving out the lines of states under the sequences", Notice
_TAG = "reading a line of ten H as a His tag, and not as states", Notice
_COMPLEX = "reading the chains of a complex apart, at ':' or '/'", Notice


class Chains(NamedTuple):
    """An entry's sequences in upper case, and the warnings that are due."""

    sequences: list[str]
    notices: tuple[tuple[str, type[Notice]], ...] = ()


def read_chains(entry: Entry, aligned_widths: set[int] | None = None) -> Chains:
    """Check and clean an entry. A row with one of `aligned_widths` belongs to an alignment."""
    if is_undecoded(entry.header or ""):
        raise InputError(NOT_UTF8)
    if entry.fault:
        raise InputError(entry.fault)
    chains = _read_plain(entry) or _read_any(entry, aligned_widths)
    if entry.is_cut:
        check_length(MAX_LENGTH)
    return chains


def _read_plain(entry: Entry) -> Chains | None:
    """Nearly every entry: evenly wrapped letters of one case, to which no other rule applies."""
    lines = "\n".join(entry.lines.values()).removesuffix("*").rstrip().split("\n")
    is_even = len(lines) == 1 or (entry.header is not None and wrapping.is_even([*map(len, lines)]))
    if not is_even or may_hold_states(lines):
        return None
    text = "".join(lines)
    if is_letters(text) and (text == text.upper() or text == text.lower()):
        return Chains([_check_protein(text, entry.line)])
    return None


def _read_any(entry: Entry, aligned_widths: set[int] | None) -> Chains:
    lines = _without_comments(entry.lines)
    is_pair = entry.header is not None and is_fas(list(lines.values()))
    has_tag = is_pair and lines[max(lines)] == "H" * 10  # A tagged peptide, wrapped at ten.
    had_states = is_pair and not has_tag
    if had_states:
        del lines[max(lines)]
    sequences, had_gaps = [], False
    is_row = bool(aligned_widths and aligned_widths & widths_of(entry.text))
    for own in _split_chains(lines):
        words, is_numbered = _split_words(own, is_bare=entry.header is None)
        row = "".join(map("".join, words.values()))
        letters = row.translate(_NO_MARKS)
        _check_for_codes(words, letters)
        sequences.append(_check_protein(letters, entry.line))
        has_marks = len(letters) < len(row)
        if entry.header is None:
            wrapping.check_is_one_sequence(words, is_numbered)
        if not entry.is_aligned:
            check_for_states(words)
        if not (entry.is_aligned or (has_marks and is_row)):
            if has_marks:
                check_gaps(words, row)
            wrapping.check_words(words)
        had_gaps |= len(letters) < len(row.removesuffix("."))  # A last dot is a stop.
    are_due = had_gaps, had_states, has_tag, len(sequences) > 1
    return Chains(sequences, tuple(compress((GAPS, _STATES, _TAG, _COMPLEX), are_due)))


def _without_comments(lines: dict[int, str]) -> dict[int, str]:
    kept = {line: text for line, text in lines.items() if not text.startswith(COMMENT_MARKS)}
    first, last = min(kept, default=0), max(kept, default=0)
    for line, text in lines.items():
        if first < line < last and line not in kept:  # The oldest files start a record this way.
            raise LineError(line, f"a {text[0]!r} comment stands inside the sequence")
    return kept


def _split_chains(lines: dict[int, str]) -> list[dict[int, str]]:
    """ColabFold and ESMFold join the chains of a complex with ':', and ProteinMPNN with '/'."""
    chains: list[dict[int, str]] = [{}]
    for line, text in lines.items():
        first, *others = text.replace("/", ":").split(":")
        chains[-1][line] = first
        chains += [{line: other} for other in others]
    if len(chains) > 1:
        is_lower = "".join(lines.values()).islower()
        for chain in chains:
            letters = "".join(filter(str.isalpha, "".join(chain.values())))
            is_label = len(letters) <= wrapping.LONGEST_WORD and not (is_lower or letters.isupper())
            if is_label or len(letters) < _SHORTEST_CHAIN:
                cause = f"stands inside the sequence, next to {letters!r}, which is no chain"
                raise LineError(min(chain), f"':' or '/' {cause}")
    return chains


def _split_words(lines: dict[int, str], is_bare: bool) -> tuple[Words, bool]:
    """The lines without their numbers and final '*', and whether the numbers count residues."""
    words: Words = {}
    n_residues, stop = 0, None
    offsets, joined = [], []  # From each number to the residues before it; numbers like names.
    for line, text in lines.items():
        text = text if text.isascii() else text.translate(_NO_INVISIBLES)
        if symbol := _SYMBOL.search(text):
            hint = _TABLE_HINT * (is_bare and symbol[0] in ",;")
            cause = f"{symbol[0]!r} stands inside the sequence{hint}"
            raise LineError(line, NOT_UTF8 if is_undecoded(text) else cause)
        for word in text.split():
            for part in [word] if word.isalpha() else filter(None, _NUMBER.split(word)):
                if part.isdigit():
                    offsets.append(int(part[:9]) - n_residues)
                    joined += [(line, word, n_residues, offsets[-1])] * (
                        part != word or part == text
                    )
                    continue
                before, star, after = part.partition("*")
                n_letters = len(before.translate(_NO_MARKS))
                if (stop and n_letters) or after.strip("-.*"):
                    raise LineError(stop or line, "'*' stands inside the sequence")
                stop = stop or (line if star else None)
                n_residues += n_letters
                if part := part.replace("*", ""):
                    words.setdefault(line, []).append(part)
    is_numbered = len(offsets) > 1 and max(offsets) - min(offsets) <= 1
    for line, word, n_before, offset in joined:
        is_position = is_numbered or offset in (0, 1)
        is_name = (n_before or n_residues) < _SHORTEST_NUMBERED or not is_position
        if word.isdigit():  # Alone on its line. UniProt's ruler ends the ten residues below it.
            is_name = 0 < n_before < n_residues and not (is_position or offset == 10)
        if is_name:
            raise not_residues(line, word)
    return words, is_numbered


def _check_for_codes(words: Words, letters: str) -> None:
    """Refuse three-letter codes that are set apart, or that each start with a capital."""
    pieces = " ".join(map(" ".join, words.values())).upper().replace("-", " ").split()
    n_codes = sum(piece in _CODES for piece in pieces)
    is_capitalised = letters[::3].isupper() and (letters[1::3] + letters[2::3]).islower()
    if n_codes > max(1, len(pieces) / 2) or (is_capitalised and len(letters) > 3):
        raise InputError(_THREE_LETTERS)


def _check_protein(letters: str, line: int) -> str:
    sequence = check_sequence(letters)
    # The word above GenPept's residues, and what pandas makes of an empty cell.
    if sequence == "ORIGIN" or letters in ("nan", "NaN"):
        raise not_residues(line, letters)
    triples = (sequence[k : k + 3] for k in range(0, len(sequence), 3))
    if sequence[:3] in _CODES and len(sequence) >= _FEWEST_JOINED and _CODES.issuperset(triples):
        raise InputError(_THREE_LETTERS)
    return sequence
