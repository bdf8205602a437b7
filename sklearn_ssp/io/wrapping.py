"""Whether the lines of a sequence agree with one another, or some hold something else."""

from itertools import accumulate
from string import ascii_lowercase

from sklearn_ssp.errors import InputError
from sklearn_ssp.io.entries import LineError

Words = dict[int, list[str]]  # Each line's runs of letters and gaps, by the line's number.

_NO_LOWER_CASE = str.maketrans("", "", ascii_lowercase)
LONGEST_WORD = 20
_LONG_LINE = 25  # More than a tag takes.
_NARROWEST_WRAP = 50  # Narrower lines with no header are more often a list of peptides.
_MOST_PYRROLYSINES = 2
_BLOCK_WIDTHS = (1, 5, 10)
HIS_TAG = "HHHHHH"


def not_residues(line: int, text: str) -> LineError:
    cause = "looks like a name or a note, an end group or a tag: leave only the residues"
    return LineError(line, f"{text[:30]!r} {cause}")


def is_his_tag(word: str) -> bool:
    return len(word) <= _LONG_LINE and HIS_TAG in word.upper()


def without_lower_case(text: str) -> str:
    return text.translate(_NO_LOWER_CASE)


def is_mostly_capitals(text: str) -> bool:
    n_lower = len(text) - len(without_lower_case(text))
    return 2 * n_lower <= len(text) - text.count("-") - text.count(".")


def is_even(widths: list[int]) -> bool:
    """Of one width, but for a shorter last one."""
    return len(set(widths[:-1])) <= 1 and widths[-1] <= widths[0]


def is_in_blocks(words: list[str]) -> bool:
    return len(words[0]) in _BLOCK_WIDTHS and is_even(list(map(len, words)))


def check_words(words: Words) -> None:
    """Refuse a name or a note: a short word that breaks the layout and is unlike the rest."""
    words = {line: own for line, own in words.items() if not all(map(is_his_tag, own))}
    if not words:
        return
    widths = {line: sum(map(len, own)) for line, own in words.items()}
    whole = "".join(map("".join, words.values()))
    in_usual_case = str.upper if is_mostly_capitals(whole) else str.lower
    is_wrapped, last = is_even(list(widths.values())), max(words)
    for line, own in words.items():
        if (is_wrapped or line == last) and (len(own) == 1 or is_in_blocks(own)):
            continue
        for word in own:
            # O, pyrrolysine, is in a few dozen known proteins, and in most names.
            is_unlike = word != in_usual_case(word) or "O" in word.upper()
            if is_unlike and len(word) <= LONGEST_WORD and not is_his_tag(word):
                raise not_residues(line, " ".join(own))
    _check_lower_case(words, whole)
    _check_short_lines(words, widths)


def _check_lower_case(words: Words, whole: str) -> None:
    """Masked residues are in lower case too, but are neither capitalised, O, U nor 'amide'."""
    is_a_word = 0 < len(whole) - len(without_lower_case(whole)) <= LONGEST_WORD
    if whole.islower() or "-" in whole or not (is_a_word or whole.count("o") > _MOST_PYRROLYSINES):
        return
    for line, own in words.items():
        if whole[1:].islower() or {"o", "u"} & set("".join(own)) or own[-1].endswith("amide"):
            raise not_residues(line, " ".join(own)[-30:])


def _check_short_lines(words: Words, widths: dict[int, int]) -> None:
    widest_above = accumulate(widths.values(), max)
    widest_below = reversed(list(accumulate(reversed(widths.values()), max)))
    # From below, as a name follows the short last line of the sequence above it.
    for line, *around in reversed(list(zip(widths, widest_above, widest_below, strict=True))):
        is_short = max(map(len, words[line])) <= LONGEST_WORD
        if is_short and min(around) >= max(_LONG_LINE, 2 * widths[line]):
            cause = "is much shorter than the lines around it"
            remedy = "put a '>' before a name, or join residues to the line above"
            raise LineError(line, f"{' '.join(words[line])!r:.40} {cause}: {remedy}")


def check_is_one_sequence(words: Words, is_numbered: bool) -> None:
    """With no header, only even wrapping shows that lines are not a list of peptides."""
    pieces = [word for own in words.values() for word in own]
    widths = [sum(map(len, own)) for own in words.values()]
    is_unbroken = max(words) - min(words) < len(words)  # By blank lines.
    if is_numbered or len(pieces) == 1 or (is_unbroken and _is_wrapped(list(map(len, pieces)))):
        return
    has_blocks = len(words[min(words)]) > 1 and all(map(is_in_blocks, list(words.values())[:-1]))
    if not (is_even(widths) and is_in_blocks(pieces) and has_blocks):
        raise InputError(
            "this looks like a name and a sequence, or like several sequences: give each sequence "
            "a '>name' line"
        )


def _is_wrapped(widths: list[int]) -> bool:
    # Variants of one protein are of one length too, but seldom of a round one.
    is_repeated = len(widths) > 2 and widths[-1] < widths[0]
    return is_even(widths) and widths[0] >= _NARROWEST_WRAP and (is_repeated or not widths[0] % 10)
