"""Names of structure files, and the formats that are refused."""

import re
from pathlib import Path

from sklearn_ssp.errors import InputError
from sklearn_ssp.io.files import COMPRESSIONS, PathLike

_USE_MMCIF = "which is not read: use the entry's mmCIF file (.cif)"
_UNREAD = {
    "bcif": f"a BinaryCIF file, {_USE_MMCIF}",
    "mmtf": f"an MMTF file, {_USE_MMCIF}",
    "gro": "a GRO file, which is not read: convert it with 'gmx editconf -f x.gro -o x.pdb'",
}
_COMPRESSED = "|".join(map(re.escape, COMPRESSIONS))
ENDING = re.compile(
    rf"\.(pdb\d*|ent|pqr|cif|mmcif|dssp|{'|'.join(_UNREAD)})({_COMPRESSED})?$", re.IGNORECASE
)
_PREDICT = "which 'ssp predict' reads"
# How files without atoms begin. The first match counts.
_SIGNATURES = {
    r"(?s)\ufffd.*mmtfVersion": _UNREAD["mmtf"],
    r"(?s)\ufffd.*dataBlocks": _UNREAD["bcif"],
    r"(?s).*\x00": "not plain text in UTF-8: save it as that, or unpack it if it is an archive",
    r".*\n *\d+ *\n[ \d]{5}.{10}[ \d]{5} *-?\d+\.\d": _UNREAD["gro"],
    r"\s*(?:[#;].*\n\s*)*>": f"a FASTA file of sequences, {_PREDICT}",
    r"\s*(?:LOCUS |ID   |CLUSTAL|# STOCKHOLM|.* alignment)": f"a sequence file, {_PREDICT}",
    r"\s*[A-Z]{10}[A-Z\s*]*$": f"a bare sequence, {_PREDICT}",
    r"(?i)(?:.*\n){0,3}(?=.*[,;\t]).*\bseq(?:uence)?\b": f"a table of sequences, {_PREDICT}",
    r"\s*<": "a web page or XML: download the PDB or mmCIF file itself",
    r'\s*\{\s*"': "JSON, which is not read",
}
_SIGNATURE_LENGTH = 4096


def check_format(path: PathLike) -> None:
    """Refuse a file whose name declares a format that is not read."""
    if kind := _UNREAD.get(_ending(path)):
        raise InputError(f"it is {kind}")


def names_assembly(path: PathLike) -> bool:
    """The Protein Data Bank numbers an entry's biological assemblies .pdb1, .pdb2 and so on."""
    return _ending(path)[-1:].isdigit()


def _ending(path: PathLike) -> str:
    return found[1].lower() if (found := ENDING.search(Path(path).name)) else ""


def explain_no_atoms(text: str) -> str:
    # Binary files may list their keys in any order.
    ends = text[:_SIGNATURE_LENGTH] + text[_SIGNATURE_LENGTH:][-_SIGNATURE_LENGTH:]
    kinds = (f". It is {kind}" for start, kind in _SIGNATURES.items() if re.match(start, ends))
    return f"it holds no atoms in PDB or mmCIF format{next(kinds, '')}"
