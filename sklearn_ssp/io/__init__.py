"""File formats."""

from sklearn_ssp.io.alignments import read_alignment
from sklearn_ssp.io.jsonl import format_jsonl, read_jsonl
from sklearn_ssp.io.layouts import format_fas
from sklearn_ssp.io.predictions import write_predictions
from sklearn_ssp.io.sequences import FastaRecord, read_fasta

__all__ = [
    "FastaRecord",
    "format_fas",
    "format_jsonl",
    "read_alignment",
    "read_fasta",
    "read_jsonl",
    "write_predictions",
]
