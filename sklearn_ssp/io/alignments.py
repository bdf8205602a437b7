"""Reading a file as one family."""

from sklearn_ssp.alignment import Alignment
from sklearn_ssp.alphabet import MAX_LENGTH
from sklearn_ssp.errors import InputError
from sklearn_ssp.io.detection import parse_entries, tell_kind
from sklearn_ssp.io.entries import COMMENT_MARKS, NOT_UTF8, is_undecoded
from sklearn_ssp.io.files import PathLike
from sklearn_ssp.io.sequences import place_of, read_leniently
from sklearn_ssp.numbering import split_range


def read_alignment(path: PathLike, query: str | None = None) -> Alignment:
    """Read one family from an A3M, A2M, aligned FASTA, Stockholm or Clustal file.

    Parameters
    ----------
    path : str or path
        The file, compressed or not. ``-`` is standard input.
    query : str, optional
        The name of the row to predict, or its first word, with or without a range such as
        ``/5-90``. By default, the first row.
    """
    names: list[str] = []
    rows: list[str] = []
    kind, content = tell_kind(read_leniently(path))
    if kind != "sequences":
        raise InputError(f"{path} is a {kind} file, and no alignment: leave out --family")
    for number, entry in enumerate(parse_entries(path, content), start=1):
        if entry.is_of_complex:
            raise InputError(f"{path} aligns a complex: give each chain's own alignment")
        if number == 1:
            start = entry.alignment_line
        elif entry.alignment_line != start and not entry.fault:
            raise InputError(
                f"{path} holds a second alignment, from line {entry.alignment_line}: give each "
                "family a file of its own"
            )
        name = entry.header or f"sequence_{number}"
        fault = entry.fault or entry.skipped or NOT_UTF8 * is_undecoded(name)
        if fault or entry.is_cut:
            cause = fault or f"the row is too long: the limit is {MAX_LENGTH - 1:,} residues"
            place = place_of(path, entry.line, number, name)
            raise InputError(f"{place if entry.header else f'{path}, line {entry.line}'}: {cause}")
        lines = (text for text in entry.lines.values() if not text.startswith(COMMENT_MARKS))
        names.append(name)
        rows.append("".join("".join(lines).split()))
    if not rows:
        raise InputError(f"{path} holds no sequence")
    try:
        return Alignment(rows, names, 0 if query is None else _find_row(query, names, rows))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _find_row(query: str, names: list[str], rows: list[str]) -> int:
    for shortened in (
        str,
        lambda name: name.split()[0],
        lambda name: (split_range(name) or [0])[0],
    ):
        if found := [k for k, name in enumerate(names) if shortened(name) == query]:
            break
    else:
        like = next((name for name in names if query.casefold() in name.casefold()), None)
        hint = f"did you mean {like!r:.62}?" if like else f"the first is {names[0]!r:.62}"
        raise InputError(f"no row is named {query!r:.62}: {hint}")
    if len({rows[k] for k in found}) > 1:
        raise InputError(f"{len(found):,} different rows are named {query!r:.62}")
    return found[0]
