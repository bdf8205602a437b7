"""An annotation's helices, strands, ladders, barrels and regions, each with a score."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from sklearn_ssp.alphabet import STATES
from sklearn_ssp.annotation import Annotation
from sklearn_ssp.barrels import contacts, count_strands, find_barrels, strand_names, whole_strands
from sklearn_ssp.topology import Ladder, Strand, find_ladders, find_sheets
from sklearn_ssp.tracks import MEMBRANE_SEGMENTS, UNKNOWN_CLASS

SUMMARY_COLUMNS = (
    *("length", "helix", "strand", "coil", "disorder", "n_helices", "n_strands", "n_sheets"),
    *("barrel_strands", "membrane_helices", "membrane_strands", "signal_peptide", "confidence"),
)
_DISORDERED = 0.5
_DISORDERED_REGION = re.compile(b"\x01{5,}")
_MEMBRANE_SEGMENT = re.compile("S+|H+|B+")


class Segment(NamedTuple):
    kind: str
    name: str  # Such as "helix 2".
    spans: list[tuple[int, int]]  # Start and stop. A ladder has two.
    score: float | None  # A probability, if the annotation has any.


def find_segments(annotation: Annotation) -> list[Segment]:
    """In chain order."""
    strands, confidence = annotation.strands, annotation.confidence
    ladders = find_ladders(annotation.pairs or (), strands)
    names = strand_names(strands, ladders)
    found = [*_numbered("helix", annotation.helices, confidence), *_regions(annotation)]
    for name, span in zip(names, strands, strict=True):
        kind = "strand" if name else "bridge"
        found.append(Segment(kind, f"{kind} {name}".strip(), [span], _mean(confidence, span)))
    found += [_ladder(ladder, names) for ladder in ladders]
    found += [_barrel(ring, strands, ladders, names) for ring in find_barrels(strands, ladders)]
    return sorted(found, key=lambda segment: segment.spans[0][0])


def _mean(values: np.ndarray | None, span: tuple[int, int]) -> float | None:
    # On a few values, a list's sum takes a tenth of the time of NumPy's mean.
    return None if values is None else sum(values[slice(*span)].tolist()) / (span[1] - span[0])


def _numbered(kind: str, spans: Any, scores: np.ndarray | None) -> Iterator[Segment]:
    for number, span in enumerate(spans, start=1):
        yield Segment(kind, f"{kind} {number}", [span], _mean(scores, span))


def _disorder(annotation: Annotation) -> np.ndarray | None:
    track = annotation.tracks.get("disorder")
    return track if isinstance(track, np.ndarray) and not np.isnan(track).all() else None


def _membrane(annotation: Annotation) -> str | None:
    track = annotation.tracks.get("membrane")
    is_ours = isinstance(track, str) and set(track) <= {*MEMBRANE_SEGMENTS, "-", UNKNOWN_CLASS}
    return str(track) if is_ours else None


def _regions(annotation: Annotation) -> Iterator[Segment]:
    if (disorder := _disorder(annotation)) is not None:
        runs = _DISORDERED_REGION.finditer((disorder > _DISORDERED).tobytes())
        yield from _numbered("disordered region", [run.span() for run in runs], disorder)
    scores = (annotation.track_probabilities or {}).get("membrane")
    crossings = list(_MEMBRANE_SEGMENT.finditer(_membrane(annotation) or ""))
    for letter, kind in MEMBRANE_SEGMENTS.items():
        for one in _numbered(kind, [run.span() for run in crossings if letter in run[0]], scores):
            yield one._replace(name=kind) if letter == "S" else one


def ladder_name(ladder: Ladder, names: list[str]) -> str:
    return " with ".join(f"strand {names[k]}" if names[k] else "a bridge" for k in ladder.strands)


def _ladder(ladder: Ladder, names: list[str]) -> Segment:
    first, last = ladder.pairs[0], ladder.pairs[-1]
    spans = [(first.i, last.i + 1), (min(first.j, last.j), max(first.j, last.j) + 1)]
    kind = f"{ladder.direction or 'unoriented'} ladder"
    return Segment(kind, ladder_name(ladder, names), spans, ladder.probability)


def _barrel(
    ring: tuple[int, ...],
    strands: tuple[Strand, ...],
    ladders: tuple[Ladder, ...],
    names: list[str],
) -> Segment:
    """A ring is as sure as its weakest link, and a link as its likeliest pair."""
    firsts = whole_strands(strands, ladders)
    between = contacts(firsts, ladders)
    links = [between[min(two), max(two)] for two in zip(ring, [*ring[1:], ring[0]], strict=True)]
    score = min(max(pair.probability or 0.0 for pair in pairs) for pairs in links)
    order = ", ".join(names[k].removesuffix("a") for k in ring)
    last = max(k for k, first in enumerate(firsts) if first in ring)
    spans = [(strands[ring[0]].start, strands[last].stop)]
    return Segment("barrel", f"barrel of {len(ring)} strands: {order}", spans, score or None)


def summarise(annotation: Annotation) -> dict[str, float | None]:
    """The value of each of `SUMMARY_COLUMNS`. None is unknown."""
    length, row = len(annotation), dict[str, float | None].fromkeys(SUMMARY_COLUMNS)
    row["length"] = length
    if (states := annotation.states) is not None:
        for title, state in zip(("helix", "strand", "coil"), STATES, strict=True):
            row[title] = states.count(state) / max(length, 1)
        strands = annotation.strands
        ladders = find_ladders(annotation.pairs or (), strands)
        names = strand_names(strands, ladders)
        row["n_helices"] = len(annotation.helices)
        row["n_strands"] = count_strands(names)
        if annotation.pairs is not None:
            sheets = ([names[k] for k in sheet] for sheet in find_sheets(ladders))
            row["n_sheets"] = sum(count_strands(sheet) > 1 for sheet in sheets)
            row["barrel_strands"] = max(map(len, find_barrels(strands, ladders)), default=0)
    if (disorder := _disorder(annotation)) is not None:
        row["disorder"] = float((disorder > _DISORDERED).sum() / (~np.isnan(disorder)).sum())
    if (membrane := _membrane(annotation)) is not None:
        counts = Counter(run[0] for run in _MEMBRANE_SEGMENT.findall(membrane))
        row["membrane_helices"], row["membrane_strands"] = counts["H"], counts["B"]
        row["signal_peptide"] = membrane.count("S")
    if (confidence := annotation.confidence) is not None and length:
        row["confidence"] = float(confidence.mean())
    return {title: value and round(value, 4) for title, value in row.items()}
