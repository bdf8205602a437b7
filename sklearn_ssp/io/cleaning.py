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
_IDENTIFIER = re.compile(r"(?=.*[0-9])[\w.-]{2,15}")
_PIR_HEADER = re.compile("[PF]1;")
# Prose, an accession number alone, the start of a GenPept sequence, and a file's name.
_TEXT = re.compile(
    r"[A-Z][a-z]{3,}\s+[A-Za-z]+\b|[A-Z]{1,3}[0-9][A-Z0-9]{3}[0-9]+(\.[0-9])?$|ORIGIN$"
    r"|[\w-]{1,40}\.(fa|faa|fas|fasta|txt|pdb|cif)(\.gz)?$"
)
_END_GROUP = re.compile(r"^(NH2|H2N|Ac)-(?!-)|(?<!-)-(NH2|CONH2|COOH|OH)$")
_WORDS = re.compile(r".?[^A-Z]*")
_RARE_IN_PROTEINS = re.compile("[ou]")
_STATES = re.compile("[HEC]{10,}|[GHIEBSTC]{30,}")
_THREE_LETTER_CODES = re.compile(
    "(?:ALA|ARG|ASN|ASP|CYS|GLN|GLU|GLY|HIS|ILE|LEU|LYS|MET|PHE|PRO|SER|THR|TRP|TYR|VAL"
    "|ASX|GLX|MSE|PYL|SEC|TER|UNK|XAA){5,}"
)
_NOT_UTF8 = "this is not UTF-8 text: save the file as plain text in UTF-8"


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
        except InputError as error:
            return self.refuse(line, str(error))
        if letters and self._end:
            return self.refuse(*self._end)
        if letters:
            self._parts[line] = letters
        if text.rstrip("-. \t0123456789").endswith("*"):
            self._end = (line, "'*' stands inside the sequence")

    def _letters(self, text: str) -> str:
        if _UNDECODED.search(text):
            raise InputError(_NOT_UTF8)
        if _TEXT.match(text) or (self.header is None and _NAME_LIKE.search(text)):
            raise InputError(f"{text!r:.30} looks like a name or a note, not like residues")
        if "-" in text and (group := _END_GROUP.search(text)):
            raise InputError(f"{group[0]!r} is a chemical end group: leave only the residues")
        columns = _LAYOUT.sub("", text)
        self._widths += [len(columns)] if columns.strip("*") else []
        letters, n_gaps = _GAPS.subn("", columns)
        self.had_gaps |= n_gaps > 0
        letters = letters.rstrip("*")
        self._length += len(letters)
        check_length(self._length)
        if symbol := _SYMBOL.search(letters):
            raise InputError(f"{symbol[0]!r} stands inside the sequence")
        return letters

    def sequence(self) -> str:
        """The clean sequence. After an `InputError`, `line` says where the fault lies."""
        if _UNDECODED.search(self.header or ""):
            raise InputError(_NOT_UTF8)
        self._look_for_words()
        if self.fault:
            raise InputError(self.fault)
        parts = list(self._parts.values())
        if not parts and re.search("[A-Z]{20}", self.header or ""):
            raise InputError("the sequence is empty: it must start on the line after the name")
        if _PIR_HEADER.match(self.header or ""):
            raise InputError("this is PIR format, whose title line would be read as residues")
        sequence = check_sequence("".join(parts))
        upper, lower = "".join(parts[: len(parts) // 2]), "".join(parts[len(parts) // 2 :])
        if len(upper) == len(lower) and _STATES.fullmatch(lower) and not _STATES.fullmatch(upper):
            raise InputError("the second half holds states, not residues: remove it")
        if self.header is None and not _is_wrapped(self._widths):
            raise InputError("these lines may be several sequences: give each a '>name' line")
        if _THREE_LETTER_CODES.fullmatch(sequence):
            raise InputError("the residues are in three-letter code: use one letter for each")
        return sequence

    def _look_for_words(self) -> None:
        """A wrapped header, or a note: one lower-case line, with an o or u, beside capitals."""
        others = [(line, part) for line, part in self._parts.items() if not part.isupper()]
        if len(others) == 1 < len(self._parts) and not _PIR_HEADER.match(self.header or ""):
            [(line, part)] = others
            is_outer = line in (min(self._parts), max(self._parts))
            if is_outer and _WORDS.fullmatch(part) and _RARE_IN_PROTEINS.search(part):
                self.refuse(line, f"{part!r:.30} looks like a name or a note, not like residues")


def _is_wrapped(widths: list[int]) -> bool:
    """Whether lines are evidently one sequence: of one width, but for a shorter last one."""
    *full, last = widths
    if not full:
        return True
    if len(set(full)) > 1 or last > full[0]:
        return False
    if last == full[0] < _NARROWEST_WRAP:  # A list of peptides.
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
        draft.refuse(line, f"{text!r} looks like a name, not like residues")
    return draft
