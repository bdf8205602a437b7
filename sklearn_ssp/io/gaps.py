"""Telling an alignment's gaps from the hyphens of end groups and the dots of stop codons."""

from sklearn_ssp.alphabet import AMINO_ACIDS
from sklearn_ssp.io.entries import LineError
from sklearn_ssp.io.wrapping import Words, is_mostly_capitals, without_lower_case

_LONGEST_GROUP = 12
# In capitals, only their names tell these from residues. Most others hold a B, O, U, Z or digit.
_GROUPS = """H AC NH ACETYL AMIDE ACID MYR PAL PALM PAM STEARYL CAPRYL DANSYL DNS FAM FITC TAMRA TMR
    TRITC MCA DNP EDANS AMC AFC PNA FMK CMK NHS PEG KLH AHX AEEA NLE NVA PGLU PYR GST GFP EGFP FLAG
    MYC TAT""".split()  # noqa: SIM905


def alignment_widths(rows: list[str]) -> set[int]:
    """The widths of the rows that have plain gaps, or A2M's lower case for the others' dots."""
    has_dots = any("." in row.rstrip(".") and not row.islower() for row in rows)
    inserted = [row for row in rows if has_dots and row.isalpha() and not row.isupper()]
    return set().union(*map(widths_of, [*filter(_is_plainly_aligned, rows), *inserted]))


def widths_of(row: str) -> set[int]:
    """With and without its insertions, which A3M leaves out of the columns."""
    return {len(row)} if row.islower() else {len(row), len(without_lower_case(row))}


def check_gaps(words: Words, row: str) -> None:
    """Refuse a '-' or '.' that may be no gap. The row is judged by itself."""
    if _is_plainly_aligned(row):
        return
    if "." in row.strip(".") and not ("-" in row and is_mostly_capitals(row)):
        cause = "outside an alignment it is a stop, or part of a name"
        raise LineError(_line_of(".", words), f"'.' stands inside the sequence: {cause}")
    pieces = (row.upper() if row.islower() else row).split("-")
    for k, piece in enumerate(pieces if "-" in row else []):
        is_named = piece in _GROUPS and (k == 0 or len(piece) > 1)
        # Aligners put no insertion, in lower case, beside a gap: 'Ac-', '-Nle-'.
        is_word = piece[0].islower() or piece[-1].islower()
        is_word = is_word or bool(piece.upper().strip(AMINO_ACIDS + "X."))
        if is_named or (is_word and len(piece) <= _LONGEST_GROUP):
            text = f"-{piece}" if k else f"{piece}-"
            cause = "looks like an end group or a tag, and not like a gap: leave only the residues"
            raise LineError(_line_of(text, words), f"{text!r} {cause}")


def _line_of(text: str, words: Words) -> int:
    return next((line for line, own in words.items() if text in "".join(own)), min(words))


def _is_plainly_aligned(row: str) -> bool:
    """Bonds and stops come one or two at a time, between letters. A2M has dots and lower case."""
    is_a2m = ".." in row and ("-" in row or not (row.isupper() or row.islower()))
    return is_a2m or "--" in row or "..." in row or "-" in (row[:1], row[-1:])
