"""Values as cells of a CSV file, in which text stays text."""

from typing import Any

from sklearn_ssp.numbering import NUMBER
from sklearn_ssp.tracks import NO_CLASS

_FORMULA_STARTS = ("=", "+", "-", "@")


def text_cell(text: str) -> str:
    # The apostrophe keeps a spreadsheet from running it. The quotes do where it splits at ';'.
    safe = f"'{text}" if text.startswith(_FORMULA_STARTS) else text
    return '"{}"'.format(safe.replace('"', '""'))


def cell(value: Any) -> str:
    """Empty for None, and quoted only where that is needed."""
    if not isinstance(value, str):
        return "" if value is None else str(value)
    is_plain = value.isalnum() or value == NO_CLASS or value.replace("_", "").isalnum()
    return value if is_plain or NUMBER.fullmatch(value) else text_cell(value)


def with_tabs(rows: bytes) -> bytes:
    """Whole rows of CSV, with tabs between their cells. Commas inside quotes are text."""
    pieces = rows.split(b'"')
    pieces[::2] = [piece.replace(b",", b"\t") for piece in pieces[::2]]
    return b'"'.join(pieces)
