"""From residues as people type and paste them to a sequence, or to the reason why not."""

import re
from dataclasses import dataclass, field

from sklearn_ssp.alphabet import check_length, check_sequence
from sklearn_ssp.errors import InputError

_NARROWEST_WRAP = 50
# Web pages add soft hyphens and zero-width spaces, so that long sequences wrap.
_LAYOUT = re.compile(r"[\s0-9\xad\u200b]+")
_GAPS = re.compile(r"[-.]+")
_SYMBOL = re.compile(r"[^A-Za-z]")
_UNDECODED = re.compile("[\udc80-\udcff]")
_NAME_LIKE = re.compile(r"^[A-Za-z]{1,9}[0-9]|[a-z][^A-Za-z]*[A-Z]|[A-Z][^A-Za-z]*[a-z]")
_IDENTIFIER = re.compile(r"(?=.*[0-9])[\w.-]{2,15}|nan|NaN|None")
_PIR_HEADER = re.compile("[PF]1;")
# Prose, an accession number alone, the start of a GenPept sequence, and a file's name.
_TEXT = re.compile(
    r"[A-Z][a-z]{3,}\s+[A-Za-z]+\b|[A-Z]{1,3}[0-9][A-Z0-9]{3}[0-9]+(\.[0-9])?$|ORIGIN$"
    r"|[\w-]{1,40}\.(fa|faa|fas|fasta|txt|pdb|cif)(\.gz)?$"
)
_NAME_THEN_RESIDUES = re.compile(r"[A-Za-z][a-z]*[ou][a-z]+\s+[A-Z]{15}")
_NUMBERED_NAME = re.compile(r"[A-Za-z]{1,9}-?([0-9]{1,4})[A-Za-z]?")
_END_GROUP = re.compile(
    r"^(NH2|H2N|Ac|Biotin|pGlu|His[0-9]+|[0-9]+x[A-Za-z]+)-(?!-)"
    r"|(?<!-)-(NH2|CONH2|COOH|OH|amide|[Bb]iotin|His[0-9]+|[0-9]+x[A-Za-z]+)$"
    r"|(?<=[A-Z -])Stop$|(?<=[A-Z]) +[0-9]+ ?aa$"
)
_WORDS = re.compile(r".?[^A-Z]*")
_RARE_IN_PROTEINS = re.compile("[ou]")
_LONGEST_NAME = 15
_LINE_IN_HEADER = re.compile(r"\s([A-Z]{60}|[A-Z]{70}|[A-Z]{80})$")
# As HH-suite and the PDB write them, beside the sequences.
_STATES_HEADER = re.compile(r"(ss|sa)_(dssp|pred|conf)\b|.*:(secstr|disorder)$")
_STATES = re.compile("[HEC]{10,}|[GHIEBSTC]{30,}")
_CODE = (
    "(?:Ala|Arg|Asn|Asp|Cys|Gln|Glu|Gly|His|Ile|Leu|Lys|Met|Phe|Pro|Ser|Thr|Trp|Tyr|Val"
    "|Asx|Glx|Mse|Pyl|Sec|Ter|Unk|Xaa)"
)
_ONLY_CODES = re.compile(f"{_CODE.upper()}{{5,}}")
_SPELLED_CODES = re.compile(rf"{_CODE}[- ]*{_CODE}|^{_CODE.upper()}(-{_CODE.upper()})+$")
_THREE_LETTERS = "the residues are in three-letter code: use one letter for each"
_NOT_UTF8 = "this is not UTF-8 text: save the file as plain text in UTF-8"
_TABLE_HINT = " (a table's first row must name a column 'sequence')"


@dataclass
class Draft:
    """A record being read. It keeps its first fault and ignores the lines after it."""

    line: int
    header: str | None
    fault: str | None = None  # Found at `line`.
    had_gaps: bool = False
    _parts: dict[int, str] = field(default_factory=dict)
    _widths: list[int] = field(default_factory=list)
    _length: int = 0
    _end: tuple[int, str] | None = None  # What would be a fault if more residues followed.

    def refuse(self, line: int, fault: str) -> None:
        if not self.fault:
            self.line, self.fault = line, fault

    def add(self, line: int, text: str) -> None:
        """Take a stripped line."""
        if self.fault:
            return
        if text.startswith(";"):
            if self._parts:  # The oldest FASTA files start each record this way.
                self._end = self._end or (line, "a ';' comment stands inside the sequence")
            return
        try:
            letters = self._letters(text)
            self._length += len(letters)
            check_length(self._length)
        except InputError as error:
            return self.refuse(line, str(error))
        if letters and self._end:
            return self.refuse(*self._end)
        if letters:
            self._parts[line] = letters
        if text.rstrip("-. \t0123456789").endswith("*"):
            self._end = (line, "'*' stands inside the sequence")

    def _letters(self, text: str) -> str:
        is_plain = text.isalpha() and text.isupper() and text != "ORIGIN"
        if is_plain and text.isascii():  # Nearly every line.
            self._widths.append(len(text))
            return text
        if _UNDECODED.search(text):
            raise InputError(_NOT_UTF8)
        if not is_plain:
            self._check_for_text(text)
        columns = _LAYOUT.sub("", text)
        self._widths += [len(columns)] if columns.strip("*") else []
        letters, n_gaps = _GAPS.subn("", columns)
        self.had_gaps |= n_gaps > 0
        letters = letters.rstrip("*")
        if symbol := _SYMBOL.search(letters):
            is_table = symbol[0] == "," and self.header is None
            raise InputError(f"{symbol[0]!r} stands inside the sequence{_TABLE_HINT * is_table}")
        return letters

    def _check_for_text(self, text: str) -> None:
        if _SPELLED_CODES.search(text):
            raise InputError(_THREE_LETTERS)
        if group := _END_GROUP.search(text):
            raise InputError(f"{group[0]!r} is an end group or a tag: leave only the residues")
        numbered = _NUMBERED_NAME.fullmatch(text)
        if (
            _TEXT.match(text)
            or _NAME_THEN_RESIDUES.match(text)
            or (numbered and int(numbered[1]) != self._length + numbered.start(1))
            or (self.header is None and _NAME_LIKE.search(text))
        ):
            raise InputError(_looks_like_text(text))

    def sequence(self) -> str:
        """The clean sequence. After an `InputError`, `line` says where the fault lies."""
        self._check_header(self.header or "")
        self._look_for_words()
        if self.fault:
            raise InputError(self.fault)
        parts = list(self._parts.values())
        sequence = check_sequence("".join(parts))
        upper, lower = "".join(parts[: len(parts) // 2]), "".join(parts[len(parts) // 2 :])
        if len(upper) == len(lower) and _STATES.fullmatch(lower) and not _STATES.fullmatch(upper):
            raise InputError("the second half holds states, not residues: remove it")
        if self.header is None and not _is_wrapped(self._widths):
            raise InputError("these lines may be several sequences: give each a '>name' line")
        if _ONLY_CODES.fullmatch(sequence):
            raise InputError(_THREE_LETTERS)
        return sequence

    def _check_header(self, header: str) -> None:
        if _UNDECODED.search(header):
            raise InputError(_NOT_UTF8)
        if _PIR_HEADER.match(header):
            raise InputError("this is PIR format, whose title line would be read as residues")
        if _STATES_HEADER.match(header):
            raise InputError("this record holds states, not residues: remove it")
        ending, first = _LINE_IN_HEADER.search(header), next(iter(self._parts.values()), "")
        if (ending and not first.startswith(ending[1])) or (
            not first and not self.fault and re.search("[A-Z]{20}", header)
        ):
            raise InputError("the sequence must start on the line after the name")

    def _look_for_words(self) -> None:
        """A wrapped header, or one without its '>': the only line that is not in capitals."""
        lines, parts = list(self._parts), list(self._parts.values())
        others = [k for k, part in enumerate(parts) if not part.isupper()]
        if len(others) == 1 < len(parts) and _WORDS.fullmatch(part := parts[others[0]]):
            [k], is_last = others, others[0] == len(parts) - 1
            is_prose = (k == 0 or is_last) and _RARE_IN_PROTEINS.search(part)
            is_name = not is_last and 3 < len(part) <= _LONGEST_NAME < len(parts[k + 1])
            if is_prose or is_name:
                self.refuse(lines[k], _looks_like_text(part))


def _looks_like_text(text: str) -> str:
    return f"{text[:30]!r} looks like a name or a note, not like residues"


def _is_wrapped(widths: list[int]) -> bool:
    """Whether lines are evidently one sequence: of one width, but for a shorter last one."""
    *full, last = widths
    if not full:
        return True
    if len(set(full)) > 1 or last > full[0]:
        return False
    if last == full[0] and (last < _NARROWEST_WRAP or last % 10):  # Peptides, or variants.
        return False
    return len(full) > 1 or full[0] % 10 == 0


def draft_of(text: str, line: int = 1, header: str = "") -> Draft:
    """A record whose residues come as one string, such as a table's cell."""
    draft, text = Draft(line, header), text.strip().lstrip("\ufeff")
    if text.startswith(">"):
        draft.refuse(line, "this is FASTA text: read its file with sklearn_ssp.io.read_fasta")
    for offset, part in enumerate(text.splitlines()):
        draft.add(line + offset, part.strip())
    if _IDENTIFIER.fullmatch(text):
        draft.refuse(line, _looks_like_text(text))
    return draft
