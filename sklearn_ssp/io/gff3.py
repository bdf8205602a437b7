"""Predictions as GFF3, with the Sequence Ontology's types."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from urllib.parse import quote

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.io.folders import UniqueNames
from sklearn_ssp.io.layouts import MAKER, as_file, full_name, identifier, with_heading
from sklearn_ssp.numbering import numbers_from_name, split_range
from sklearn_ssp.segments import find_segments

_TYPES = {
    "helix": "peptide_helix",
    "strand": "beta_strand",
    "bridge": "beta_strand",
    "antiparallel ladder": "antiparallel_beta_strand",
    "parallel ladder": "parallel_beta_strand",
    "unoriented ladder": "polypeptide_structural_motif",
    "barrel": "polypeptide_structural_motif",
    "disordered region": "intrinsically_unstructured_polypeptide_region",
    "membrane helix": "transmembrane_helix",
    "membrane strand": "transmembrane_polypeptide_region",
    "signal peptide": "signal_peptide",
}
_PLAIN_IN_SEQID = ".:^*$@!+_?-|"
_ESCAPES = {code: f"%{code:02X}" for code in [*range(32), 127, *b"%;=&,"]}


def format_gff3(annotations: Iterable[Annotation]) -> Iterator[bytes]:
    names = UniqueNames()
    proteins = (_features(one, k, names) for k, one in enumerate(annotations, start=1))
    return with_heading("##gff-version 3", proteins)


def _seqid(annotation: Annotation, names: UniqueNames) -> str:
    """A range counts along the protein that it is named after. No two records share a name."""
    whole, found = identifier(annotation), split_range(annotation.name)
    is_range = found and len(found[1]) == len(annotation) and found[0] not in names
    name = names.claim(found[0] if found and is_range else whole)
    return quote(name, safe=_PLAIN_IN_SEQID).replace("~", "%7E")


def _positions(annotation: Annotation) -> Sequence[int] | None:
    """The residues' numbers, if they are whole, rising and from 1 up, as the format requires."""
    if annotation.residue_numbers is None:
        return numbers_from_name(annotation.name, len(annotation))
    numbers = [int(one) if one.isdecimal() else 0 for one in annotation.numbering]
    return numbers if all(a < b for a, b in pairwise([0, *numbers])) else None


def _features(annotation: Annotation, number: int, names: UniqueNames) -> bytes:
    seqid, own = _seqid(annotation, names), _positions(annotation)
    positions = own or range(1, len(annotation) + 1)
    labels = None if own else annotation.numbering

    def line(kind: str, start: int, stop: int, score: float | None, attributes: str) -> str:
        if labels:
            attributes += ";residues=" + f"{labels[start]}..{labels[stop - 1]}".translate(_ESCAPES)
        place = f"{positions[start]}\t{positions[stop - 1]}"
        value = "." if score is None else f"{score:.3f}"
        return f"{seqid}\t{MAKER}\t{kind}\t{place}\t{value}\t.\t.\t{attributes}"

    confidence = annotation.confidence
    score = None if confidence is None else float(confidence.mean())
    name = (full_name(annotation) or identifier(annotation)).translate(_ESCAPES)
    lines = [
        f"##sequence-region {seqid} {positions[0]} {positions[-1]}",
        line("polypeptide", 0, len(annotation), score, f"ID=protein{number};Name={name}"),
    ]
    for k, (kind, name, spans, score) in enumerate(find_segments(annotation), start=1):
        # The lines of one feature share its ID.
        is_short = len(spans) == 1 and kind != "barrel"
        words = f"Name={name}" if is_short else f"Name={kind};Note={name.translate(_ESCAPES)}"
        lines += [
            line(_TYPES[kind], *span, score, f"ID=protein{number}.{k};{words}") for span in spans
        ]
    return as_file(*lines, "###")
