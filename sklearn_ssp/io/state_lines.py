"""Lines of secondary structure states under a sequence. Their letters are amino acids too."""

from collections.abc import Iterator
from itertools import accumulate

from sklearn_ssp.alphabet import STATES, STATES8
from sklearn_ssp.io.entries import LineError
from sklearn_ssp.io.wrapping import HIS_TAG, Words, is_in_blocks

_COILS = "CL-."
_DSSP_LETTERS = STATES8.replace("C", "P")
STATE_SYMBOLS = _DSSP_LETTERS + _COILS
_SYMBOLS = STATE_SYMBOLS + "MOD"  # With membrane, outside or ordered, and disordered.
_HHSUITE_ROWS = ("ss_pred", "ss_conf", "ss_dssp", "sa_dssp", "aa_dssp", "aa_pred")
_SHORTEST_STATES, _SHORTEST_STATES8, _SHORTEST_UNMATCHED = 4, 8, 20
_HOLDS_STATES = "this line holds states, not residues: remove it"


def names_states(header: str) -> bool:
    """Whether a row is one of HH-suite's annotations, or one of Clustal's masks."""
    is_hhsuite = header.startswith(_HHSUITE_ROWS) and header.split()[0] in _HHSUITE_ROWS
    return is_hhsuite or header.startswith(("!SS_", "!GM_"))


def is_fas(lines: list[str]) -> bool:
    """Whether these are a sequence and its states, as the `fas` format has them."""
    is_pair = len(lines) == 2 and len(lines[0]) == len(lines[1])
    return is_pair and lines[0].isalpha() and not lines[1].strip(STATES)


def may_hold_states(lines: list[str]) -> bool:
    """A quick test. However states are laid out, they come last."""
    return len(lines) > 1 and not lines[-1].upper().strip(_SYMBOLS)


def check_for_states(words: Words) -> None:
    """Refuse other programs' lines of states, which are as long as the residues above them."""
    lines = ["".join(own).upper() for own in words.values()]
    if not may_hold_states(lines):
        return
    for start, residues, states in _equal_parts(lines):
        has_gaps = not (residues.isalpha() or states.isalpha())
        if _are_states(states) and not (has_gaps or _are_states(residues)):
            raise LineError(list(words)[start], _HOLDS_STATES)
    if _is_only_states(words[max(words)]):
        raise LineError(max(words), _HOLDS_STATES)


def _is_only_states(words: list[str]) -> bool:
    """Whether a line is states whatever its length: H, E and C, or DSSP's spaces for coil."""
    text = "".join(words).upper()
    if len(words) > 1 and not is_in_blocks(words):
        return len(text) >= _SHORTEST_STATES8 and not text.strip(_DSSP_LETTERS)
    is_three_states = not text.strip(STATES) and "C" in text and ("HHH" in text or "EEE" in text)
    return is_three_states and len(text) >= _SHORTEST_UNMATCHED


def _equal_parts(lines: list[str]) -> Iterator[tuple[int, str, str]]:
    """Where states could start, the residues, and the states: in turns, or after the residues."""
    if list(map(len, lines[::2])) == list(map(len, lines[1::2])):
        yield 1, "".join(lines[::2]), "".join(lines[1::2])
    whole, ends = "".join(lines), list(accumulate(map(len, lines)))
    for n_parts in (2, 3):  # Some programs give both three and eight states.
        length, remainder = divmod(len(whole), n_parts)
        if not remainder and length in ends and not whole[length:].strip(_SYMBOLS):
            yield ends.index(length) + 1, whole[:length], whole[length : 2 * length]


def _are_states(text: str) -> bool:
    # Topology, burial or disorder. O and B are nearly never residues, nor is a run of I and M.
    is_inside = "I" in text and not text.strip("IM")
    is_labels = text.count("O") + text.count("B") > 2 or is_inside
    if is_labels and len(text) >= _SHORTEST_STATES8 and not text.strip(_SYMBOLS):
        return True
    coil = max(_COILS, key=text.count)
    is_tag = text.endswith(HIS_TAG) and coil not in text.removeprefix("LE")  # As in pET vectors.
    if is_tag or text.strip(_DSSP_LETTERS + coil):
        return False
    is_enclosed = text[0] == coil == text[-1] and bool(text.strip(coil))  # As DSSP's always are.
    if not (coil.isalpha() or is_enclosed or "HH" in text or "EE" in text):
        return False  # These are an aligned row's last gaps.
    n_common = sum(map(text.count, "HE" + coil))
    if n_common == len(text):
        return len(text) >= _SHORTEST_STATES
    is_usual = 10 * text.count(coil) >= len(text) and 2 * n_common >= len(text)
    return len(text) >= _SHORTEST_STATES8 and (is_enclosed or is_usual)
