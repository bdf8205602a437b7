"""File formats."""

from sklearn_ssp.io.fasta import FastaRecord, format_fas, read_fasta
from sklearn_ssp.io.jsonl import format_jsonl, read_jsonl

__all__ = ["FastaRecord", "format_fas", "format_jsonl", "read_fasta", "read_jsonl"]
