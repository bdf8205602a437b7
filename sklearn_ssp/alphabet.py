"""Amino acids and secondary structure states, as letters and as integer codes."""

import re

import numpy as np

from sklearn_ssp.errors import InputError

AMINO_ACIDS = "ARNDCQEGHILKMFPSTWYV"
UNKNOWN = len(AMINO_ACIDS)
MAX_LENGTH = 100_000
# The accessible area of which `rsa` is a share, in square angstroms: the theoretical maxima of
# Tien et al. (2013).
LARGEST_AREA: dict[str, float] = {
    "A": 129.0, "R": 274.0, "N": 195.0, "D": 193.0, "C": 167.0,
    "Q": 225.0, "E": 223.0, "G": 104.0, "H": 224.0, "I": 197.0,
    "L": 201.0, "K": 236.0, "M": 224.0, "F": 240.0, "P": 159.0,
    "S": 155.0, "T": 172.0, "W": 285.0, "Y": 263.0, "V": 174.0,
}  # fmt: skip

STATES = "HEC"
HELIX, STRAND, COIL = range(3)
STATES8 = "GHIEBSTC"
_REDUCED = "HHHEECCC"
DIRECTIONS = ("antiparallel", "parallel")

# Letters outside the twenty are read as their nearest standard residue.
_NEAREST = {"B": "D", "Z": "E", "J": "L", "U": "C", "O": "K"}
_NOT_A_LETTER = re.compile("[^A-Za-z]")
_PROTEIN_ONLY = re.compile("[EFIJLOPQZ]")
_NOT_A_BASE = re.compile("[^ACGTUN]")
_SHORTEST_NUCLEOTIDE = 30
# A few unknown residues can be told from their neighbours. In more, a network invents a helix.
_UNKNOWN_STRETCH = re.compile("X{5,}")


def _code_table(letters: str, missing: int) -> np.ndarray:
    table = np.full(128, missing, dtype=np.int8)
    table[[ord(letter) for letter in letters]] = range(len(letters))
    return table


_RESIDUE_CODES = _code_table(AMINO_ACIDS, UNKNOWN)
for _letter, _standard in _NEAREST.items():
    _RESIDUE_CODES[ord(_letter)] = AMINO_ACIDS.index(_standard)
_STATE_CODES = {letters: _code_table(letters, -1) for letters in (STATES, STATES8)}

STATE_OF_STATE8 = np.array([STATES.index(state) for state in _REDUCED])


def _bytes(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("ascii"), dtype=np.uint8)


def encode_sequence(sequence: str) -> np.ndarray:
    """Positions in `AMINO_ACIDS` of a checked sequence, with `UNKNOWN` for X."""
    return _RESIDUE_CODES[_bytes(sequence)]


def encode_states(states: str, letters: str = STATES) -> np.ndarray:
    return _STATE_CODES[letters][_bytes(states)]


def decode_states(codes: np.ndarray, letters: str = STATES) -> str:
    return _bytes(letters)[codes].tobytes().decode("ascii")


def reduce_states(states8: str) -> str:
    """DSSP's eight states as three: G, H, I give H; E, B give E; the rest give C."""
    return states8.translate(str.maketrans(STATES8, _REDUCED))


def unknown_stretches(sequence: str) -> np.ndarray:
    """A mask of the residues in runs of X that are too long to predict."""
    unknown = np.zeros(len(sequence), dtype=bool)
    for stretch in _UNKNOWN_STRETCH.finditer(sequence):
        unknown[slice(*stretch.span())] = True
    return unknown


def is_letters(text: str) -> bool:
    """Whether there is something, and nothing but A to Z in either case."""
    return text.isascii() and text.encode().isalpha()  # Several times faster than on a string.


def check_length(length: int) -> None:
    if length >= MAX_LENGTH:
        raise InputError(f"the sequence is too long: the limit is {MAX_LENGTH - 1:,} residues")


def check_sequence(sequence: str) -> str:
    """Return the sequence in upper case, or say why it is not a protein."""
    if not sequence:
        raise InputError("the sequence is empty")
    if not is_letters(sequence) and (found := _NOT_A_LETTER.search(sequence)):
        raise InputError(f"{found[0]!r} at position {found.end()} is not an amino acid")
    sequence = sequence.upper()
    if _is_nucleotide(sequence[:MAX_LENGTH]):  # Before the length: a genome is no long protein.
        raise InputError("this is a nucleotide sequence (DNA or RNA): translate it first")
    check_length(len(sequence))
    return sequence


def _is_nucleotide(sequence: str) -> bool:
    if len(sequence) < _SHORTEST_NUCLEOTIDE or _PROTEIN_ONLY.search(sequence):
        return False
    # Reads may hold a few ambiguity codes. Poly-alanine and Gly-Ala repeats are still proteins.
    few_others = len(_NOT_A_BASE.findall(sequence)) <= 0.05 * len(sequence)
    return few_others and len(set(sequence) & set("ACGTU")) >= 3
