"""Made-up backbones of ideal geometry, as arrays of (residue, N CA C O, xyz), and their files."""

from pathlib import Path

import gemmi
import numpy as np
from toys import TYPICAL

from sklearn_ssp.structure import annotate_structure

ALPHA, THREE_TEN, PI = (-57, -47), (-49, -26), (-57, -70)
SPACING = 4.9
_SIDE_CHAINS = {
    "ALA": "CB",
    "ARG": "CB CG CD NE CZ NH1 NH2",
    "ASN": "CB CG OD1 ND2",
    "ASP": "CB CG OD1 OD2",
    "CYS": "CB SG",
    "GLN": "CB CG CD OE1 NE2",
    "GLU": "CB CG CD OE1 OE2",
    "GLY": "",
    "HIS": "CB CG ND1 CD2 CE1 NE2",
    "ILE": "CB CG1 CG2 CD1",
    "LEU": "CB CG CD1 CD2",
    "LYS": "CB CG CD CE NZ",
    "MET": "CB CG SD CE",
    "PHE": "CB CG CD1 CD2 CE1 CE2 CZ",
    "PRO": "CB CG CD",
    "SER": "CB OG",
    "THR": "CB OG1 CG2",
    "TRP": "CB CG CD1 CD2 NE1 CE2 CE3 CZ2 CZ3 CH2",
    "TYR": "CB CG CD1 CD2 CE1 CE2 CZ OH",
    "VAL": "CB CG1 CG2",
}


def helix(length, torsions=ALPHA):
    """`torsions` is one pair of phi and psi, or a pair for each residue."""

    def place(a, b, c, bond, angle, torsion):
        along = (c - b) / np.linalg.norm(c - b)
        normal = np.cross(b - a, along)
        normal /= np.linalg.norm(normal)
        angle, torsion = np.radians([angle, torsion])
        across = np.cos(torsion) * np.cross(normal, along) + np.sin(torsion) * normal
        return c + bond * (np.sin(angle) * across - np.cos(angle) * along)

    torsions, residues = np.broadcast_to(torsions, (length, 2)), []
    n, ca, c = np.array([[0, 0, 0], [1.46, 0, 0], [2.0, 1.42, 0]])
    for psi, phi in zip(torsions[:, 1], np.roll(torsions[:, 0], -1), strict=True):
        residues.append([n, ca, c, place(n, ca, c, 1.23, 120.5, psi + 180)])
        next_n = place(n, ca, c, 1.33, 116, psi)
        next_ca = place(ca, c, next_n, 1.46, 122, 180)
        n, ca, c = next_n, next_ca, place(c, next_n, next_ca, 1.52, 111, phi)
    return np.array(residues)


def strand(length):
    """Flat and along x, with the NH and CO of even residues towards +y."""
    even = np.array([[0, 0.4, 0], [1.2, -0.4, 0], [2.4, 0.4, 0], [2.4, 1.63, 0]])
    return np.array([even * [1, (-1) ** k, 1] + [3.6 * k, 0, 0] for k in range(length)])


def sheet(length=7):
    """A strand of odd length, one that is antiparallel to it, and one that is parallel."""
    first = strand(length)
    turned = first * [-1, -1, 1] + [first[-1, 2, 0], SPACING, 0]
    return [first, turned, first - [0, SPACING + 0.3, 0]]


def atom_lines(atoms, sequence=None, chain="A", first=1):
    lines = []
    for k, residue in enumerate(atoms):
        name = gemmi.expand_one_letter(sequence[k] if sequence else "A", gemmi.ResidueKind.AA)
        for atom, (x, y, z) in zip(["N", "CA", "C", "O"], residue, strict=True):
            lines.append(
                f"ATOM  {len(lines) + 1:5}  {atom:3} {name} {chain}{first + k:4}    "
                f"{x:8.3f}{y:8.3f}{z:8.3f}  1.00  0.00           {atom[0]}"
            )
    return lines


def with_side_chains(lines):
    """Gives the lines of `atom_lines` the right atoms, in a short row that points as CB does."""
    result = []
    for k in range(0, len(lines), 4):
        n, ca, c = map(position, lines[k : k + 3])
        away = (2 * ca - n - c) + np.cross(ca - n, c - ca)
        result += lines[k : k + 4]
        for rank, name in enumerate(_SIDE_CHAINS[lines[k][17:20]].split()):
            line = moved(lines[k + 1], ca + (1.5 + 0.4 * rank) * away / np.linalg.norm(away))
            result.append(f"{line[:13]}{name:3}{line[16:77]}{name[0]}")
    return [f"{line[:6]}{k:5}{line[11:]}" for k, line in enumerate(result, start=1)]


def position(line):
    return np.array([float(line[k : k + 8]) for k in (30, 38, 46)])


def moved(line, place):
    return line[:30] + "{:8.3f}{:8.3f}{:8.3f}".format(*place) + line[54:]


def cell_line(cell, space_group="P 1"):
    return "CRYST1{:9.3f}{:9.3f}{:9.3f}{:7.2f}{:7.2f}{:7.2f} ".format(*cell) + space_group


def toy_fold(seed):
    """The lines of a broken chain: a helix, and a sheet of three strands."""
    rng = np.random.default_rng(seed)
    pieces = [helix(rng.integers(8, 14)) + 40, *sheet()]
    kinds = "".join(
        "T" + kind * (len(piece) - 2) + "T" for kind, piece in zip("HEEE", pieces, strict=True)
    )
    return atom_lines(np.concatenate(pieces), [rng.choice(list(TYPICAL[kind])) for kind in kinds])


def as_mmcif(lines):
    return gemmi.read_pdb_string("\n".join(lines)).make_mmcif_document().as_string()


def put(lines, column, text):
    return [line[:column] + text + line[column + len(text) :] for line in lines]


def read(content, name="x.pdb", **options):
    """Annotate lines, text or bytes, as a file in the working folder."""
    content = "\n".join(content) if isinstance(content, list) else content
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return annotate_structure(name, **options)


def write_folds(folder, count):
    folder.mkdir()
    for seed in range(count):
        (folder / f"fold{seed}.pdb").write_text("\n".join(toy_fold(seed)) + "\n")
