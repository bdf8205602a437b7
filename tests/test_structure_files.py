"""Structure files as people have them, and datasets from folders of them."""

import gzip
import re
import warnings
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import gemmi
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy_structures import as_mmcif, atom_lines, helix, put, read, sheet, toy_fold, write_folds

from sklearn_ssp import InputError
from sklearn_ssp.alphabet import AMINO_ACIDS
from sklearn_ssp.datasets import load_sample, load_structures
from sklearn_ssp.datasets.files import SAMPLE
from sklearn_ssp.datasets.relatives import group_relatives
from sklearn_ssp.errors import Notice

LINES = toy_fold(0)
ELSEWHERE = atom_lines(helix(30) - 60)
FIFTH = slice(16, 20)  # The lines of a residue inside the helix.


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def with_fifth(lines):
    return [*LINES[: FIFTH.start], *lines, *LINES[FIFTH.stop :]]


def only_atom_site(text):
    return text[text.index("loop_\n_atom_site.") :]


def without_column(text, tag):
    block = gemmi.cif.read_string(text)[0]
    block.find_mmcif_category("_atom_site.").loop.remove_column(f"_atom_site.{tag}")
    return block.as_string()


def spaced(lines):
    return [" ".join([*line[:54].split(), "-0.25", "1.7"]) for line in lines]


def renumbered(lines, numbers):
    return [
        line[:22] + numbers[k // 4].rjust(4).ljust(5) + line[27:] for k, line in enumerate(lines)
    ]


def hetero(lines):
    return put(lines, 0, "HETATM")


LIGANDS = [
    *put(atom_lines(helix(2) - 30, "EG", first=201), 0, "HETATM"),
    *put(put(ELSEWHERE[1:2], 0, "HETATM    1 CA    CA"), 22, " 300"),
    *put(put(ELSEWHERE[3:4], 17, "HOH"), 22, " 400"),
    *put(put(ELSEWHERE[:1], 12, " P    DA B"), 22, "   1"),
]
SAME = {
    "windows": "\ufeff" + "\r\n".join(LINES),
    "gzip": gzip.compress("\n".join(LINES).encode()),
    "latin-1 remark": "\n".join(["REMARK 1.8 \xc5", *LINES]).encode("latin-1"),
    "short lines": [line[:54] for line in LINES],
    "line numbers": [f"{line[:72]}1ABC{k:4}" for k, line in enumerate(LINES)],
    "pasted": [line.replace(" ", "\xa0") for line in LINES],
    "mmcif": as_mmcif(LINES),
    "atom_site alone": only_atom_site(as_mmcif(LINES)),
    "models": ["MODEL        1", *LINES, "ENDMDL", "MODEL        2", *ELSEWHERE, "ENDMDL"],
    "conformers": with_fifth(
        put(LINES[FIFTH], 16, "A") + put(ELSEWHERE[FIFTH], 16, "B" + LINES[16][17:20])
    ),
    "two kinds of residue": with_fifth(
        put(LINES[FIFTH], 16, "A") + put(ELSEWHERE[FIFTH], 16, "BTRP")
    ),
    "insertion code": with_fifth(put(LINES[FIFTH], 22, "   4A")),
    "no last O": LINES[:-1],
    "no O at all": [line for line in LINES if line[13] != "O"],
    "ligands, water and DNA": LINES + LIGANDS,
    "ligands in mmCIF": as_mmcif([*LINES, "TER", *LIGANDS]),
    "TER at a gap": [*LINES[:-28], "TER", *renumbered(LINES[-28:], list(map(str, range(60, 67))))],
    "TER at a peptide bond": [*LINES[:16], "TER", *LINES[16:]],
    "all HETATM": put(LINES, 0, "HETATM"),
    "HETATM after TER": [*with_fifth([]), "TER", *hetero(LINES[FIFTH])],
    "HETATM without TER": [*with_fifth([]), *hetero(LINES[FIFTH])],
    "HETATM first": [*hetero(LINES[FIFTH]), *with_fifth([])],
    "HETATM without chain": [*with_fifth([]), *put(hetero(LINES[FIFTH]), 21, "  900")],
    "HETATM at both ends": [*LINES[8:-4], "TER", *hetero(LINES[-4:] + LINES[4:8] + LINES[:4])],
    "HETATM in mmCIF": as_mmcif([*with_fifth([]), "TER", *hetero(LINES[FIFTH])]),
    "ATOM out of turn": [*with_fifth([]), "TER", *LINES[FIFTH]],
    "atoms sorted by name": sorted(LINES, key=lambda line: line[13:16]),
    "every line twice": [line for line in LINES for _ in range(2)],
    "unmarked second kind": with_fifth(LINES[FIFTH] + put(LINES[FIFTH], 17, "TRP")),
    "scores": [*LINES, "TER", "label total", "model 3", "atom_pair 0.1", "MODEL 3", "data_set x"],
    "indented": [f"  {line}" for line in LINES],
    "MODEL without number": ["MODEL", *LINES, "ENDMDL", "END"],
    "spaced": spaced(LINES),
    "tabs": [line.replace(" ", "\t") for line in spaced(LINES)],
    "spaced from the middle": LINES[:9] + spaced(LINES[9:]),
    "charges where segments are": [f"{line[:70]}{k / 999:6.3f}" for k, line in enumerate(LINES)],
    **{
        f"no {tag}": without_column(as_mmcif(LINES), tag)
        for tag in ("group_PDB", "id", "label_alt_id", "auth_seq_id", "pdbx_PDB_model_num")
    },
    **{
        f"numbers {kind}": renumbered(LINES, [write(k) for k in range(9995, 10_050)])
        for kind, write in {
            "in hexadecimal": lambda k: f"{k:x}" if k > 9999 else str(k),
            "in hybrid-36": lambda k: (
                np.base_repr(k - 10_000 + 10 * 36**3, 36) if k > 9999 else str(k)
            ),
            "that wrap": lambda k: str(k % 10_000),
            "that stop rising": lambda k: str(min(k, 9999)),
            "as stars": lambda k: "****" if k > 9999 else str(k),
            "of five digits": str,
        }.items()
    },
}
FREE = r"2 amino acid\(s\) not bonded to a chain \(GLU A 201, GLY A 202\)"
LEFT_OUT = {
    "models": "the last 1 of 2 models or frames",
    "ligands, water and DNA": FREE,
    "ligands in mmCIF": FREE,
}
pytestmark = pytest.mark.filterwarnings("error::sklearn_ssp.errors.Notice")


@pytest.mark.parametrize("case", SAME)
def test_files_that_read_like_the_clean_one(case):
    [clean] = read(LINES)
    assert (clean.name, len(clean.pairs), len(clean.breaks)) == ("x_A", 10, 3)
    note = pytest.warns(Notice, match=f"^x.pdb: left out {LEFT_OUT.get(case)}$")
    with note if case in LEFT_OUT else nullcontext():
        assert read(SAME[case]) == [clean]


@pytest.mark.parametrize(
    ("name", "letter"),
    [
        *zip(["LYSH", "HISE", "CYS2", "ASPP", "NALA", "CALA", "NHID"], "KHCDAAH", strict=True),
        # The first three letters of these name other amino acids.
        *zip(["CSER", "NLEU", "CMET", "CASP"], "SLMD", strict=True),
    ],
)
@pytest.mark.parametrize("chain", "A ")
def test_residue_names_of_four_letters(name, letter, chain):
    lines = put(LINES, 21, chain)
    [clean], [found] = read(lines), read(put(lines[:4], 17, name) + lines[4:])
    assert found == replace(clean, sequence=letter + clean.sequence[1:])


def test_chain_names_of_two_letters():
    chains = read(LINES + put(ELSEWHERE, 20, "BA"))
    assert [(chain.name, len(chain)) for chain in chains] == [("x_A", len(LINES) / 4), ("x_BA", 30)]


def test_a_chain_whose_numbers_all_come_twice():
    atoms = np.concatenate([helix(20) + 30 * np.array(place) for place in np.ndindex(8, 8, 8)])
    numbers = [str(k % 10_000) for k in range(1, len(atoms) + 1)]
    lines = [line for k in range(0, len(atoms), 20) for line in atom_lines(atoms[k : k + 20])]
    [found] = read(renumbered(lines, numbers))
    assert (found.states8, len(found.breaks)) == (f"C{'H' * 18}C" * 512, 511)


def test_numbers_may_fall_within_a_chain():
    numbers = [str(k + 1000 * (k < 5 or 12 < k < 20)) for k in range(50)]
    assert read(renumbered(LINES, numbers)) == read(LINES)


def test_one_notice_lists_all_that_is_left_out():
    model = ["MODEL", *with_fifth([LINES[16], *LINES[18:20]]), *LIGANDS, "ENDMDL"]
    with pytest.warns(Notice) as notes:
        [found] = read(model * 3)
    assert (len(found), found.breaks[0]) == (len(LINES) / 4 - 1, 3)
    assert [str(note.message) for note in notes] == [
        "x.pdb: left out the last 2 of 3 models or frames; 2 amino acid(s) not bonded to a chain "
        f"(GLU A 201, GLY A 202); 1 amino acid(s) without a C-alpha atom ({LINES[16][17:20]} A 5)"
    ]


@pytest.mark.parametrize(
    ("record", "name", "letter"),
    [("HETATM", "MSE", "M"), ("ATOM  ", "HIE", "H"), ("HETATM", "Q9Z", "X")],
)
def test_no_modified_residue_is_lost(record, name, letter):
    [clean], [found] = read(LINES), read(with_fifth(put(put(LINES[FIFTH], 17, name), 0, record)))
    assert found == replace(clean, sequence=clean.sequence[:4] + letter + clean.sequence[5:])


def test_a_residue_with_only_its_alpha_carbon_is_kept_but_not_scored():
    [clean], [found] = read(LINES), read(with_fifth(LINES[17:18]))
    assert (found.sequence, found.breaks) == (clean.sequence, clean.breaks)
    assert np.flatnonzero(~found.mask).tolist() == [4]


@pytest.mark.parametrize(
    ("labels", "between", "names"),
    [
        ("BA", [], ["x_B", "x_A"]),
        ("  ", ["TER"], ["x", "x_2"]),
        ("AA", ["TER"], ["x_A", "x_A_2"]),
        ("  ", [], ["x", "x_2"]),
        ("AB", ["END"], ["x_A", "x_B"]),
    ],
)
def test_partners_in_other_chains(labels, between, names):
    first, second = (atom_lines(atoms, chain=c) for atoms, c in zip(sheet(), labels, strict=False))
    chains = read(first + between + second)
    assert [chain.name for chain in chains] == names
    assert {(c.states, c.pairs, c.interchain) for c in chains} == {("CEEEEEC", (), (1, 2, 3, 4, 5))}


@pytest.mark.parametrize(
    ("next_number", "distance", "expected"),
    [
        (11, 30, [("x_A", 10, ()), ("x_A_2", 8, ())]),
        (12, 30, [("x_A", 10, ()), ("x_A_2", 8, ())]),
        (12, 7, [("x_A", 18, (9,))]),
        (20, 30, [("x_A", 18, (9,))]),
    ],
)
def test_ter_ends_a_chain_unless_missing_residues_span_the_gap(next_number, distance, expected):
    first, second = helix(10), helix(8)
    second += first[-1, 1] - second[0, 1] + [0, 0, distance]
    chains = read([*atom_lines(first), "TER", *atom_lines(second, first=next_number)])
    assert [(chain.name, len(chain), chain.breaks) for chain in chains] == expected


def test_a_bound_peptide_that_is_numbered_on_from_its_chain_is_left_out():
    peptide = hetero(atom_lines(helix(3) - 30, first=len(LINES) // 4 + 1))
    with pytest.warns(Notice, match="3 amino acid.* not bonded to a chain"):
        assert read([*LINES, "TER", *peptide]) == read(LINES)


def test_chains_have_the_authors_names():
    text = re.sub(r" A 1$", " heavy 1", as_mmcif(LINES), flags=re.MULTILINE)
    assert [chain.name for chain in read(text)] == ["x_heavy"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no atoms"),
        ("<html>Not found</html>", "no atoms"),
        ("data_x\n_cell.length_a 1\n", "no atoms"),
        (LIGANDS, "no protein chain"),
        (LINES[1::4], "chain 'A': it has only C-alpha"),
        (atom_lines(helix(9) / 10), "angstroms"),
        (atom_lines(helix(9) * 0), "angstroms"),
        (LINES + LINES, "occurs twice"),
        (as_mmcif(LINES)[:-20], "cannot be read"),
        (SAME["gzip"][:-40], "cut short"),
        (put(LINES, 18, "é"), "not ASCII"),
        ([*LINES[:-1], LINES[-1][:58]], "cut short"),
        ([*spaced(LINES[:-1]), spaced(LINES)[-1][:-12]], "cut short"),
        ([*LINES, "TER", *LINES], "occurs twice"),
        (["REMARK", *with_fifth(put(LINES[FIFTH], 30, "*" * 8))], "line 18 cannot be read"),
        (without_column(as_mmcif(LINES), "Cartn_y"), "lacks the column _atom_site.Cartn_y"),
        (as_mmcif(LINES).replace("_atom_site.occupancy", "_other.tag"), "cannot be read"),
        ("\n".join(LINES).encode("utf-16"), "not plain text in UTF-8"),
        (b"\x83\xa7version\xa50.3.0\xaadataBlocks\x91\x00", "BinaryCIF"),
        (b"\xde\x00\x27\xabmmtfVersion\xa31.0", "MMTF"),
        ("toy\n    1\n    1ALA      N    1   0.100   0.200   0.300\n 5 5 5\n", "GRO"),
        (">toy\nMKVLAAGIVGLL\n", "FASTA.*ssp predict"),
        ("MKVLAAGIVGLL\n", "sequence.*ssp predict"),
        ("name,sequence\ntoy,MKV\n", "sequences.*ssp predict"),
        ("LOCUS       TOY 3 aa\n", "sequence.*ssp predict"),
    ],
    ids=range(25),
)
def test_bad_files_are_named(content, cause):
    with pytest.raises(InputError, match=f"x.pdb.*{cause}"):
        read(content)


def test_a_bad_chain_does_not_lose_the_others():
    errors = []
    assert read(put(ELSEWHERE[1::4], 21, "B") + LINES, on_error=errors.append) == read(LINES)
    assert ["chain 'B'" in str(error) for error in errors] == [True]


def classic_lines():
    """Two chains, the first of them broken, with a bridge inside it and one to the other."""
    rows = ["AM", "AaEA 5", "AG", "!", "AVEA 2 b 8", "AKP", "!", "BTB b 5"]
    lines = ["==== Secondary Structure Definition ====", "  #  RESIDUE AA STRUCTURE BP1 BP2"]
    for number, row in enumerate(rows, start=1):
        chain, letter, state = (" " + row if row == "!" else row).ljust(3)[:3]
        (first, a), (second, b) = [*re.findall(r"(\w) (\d)", row[3:]), (" ", 0), (" ", 0)][:2]
        start = f"{number:5}{number:5} {chain} {letter}  {state}      {first}{second}{a:>4}{b:>4}"
        lines.append(f"{start:115}{3.8 * number:7.1f}{0:7.1f}{1:7.1f}")
    return lines


def test_classic_dssp_files():
    first, second = read(classic_lines())
    assert (first.name, first.sequence, first.states8) == ("x_A", "MCGVK", "CECEC")
    assert (first.pairs, first.interchain) == (((1, 3, "antiparallel", None),), (3,))
    assert (first.breaks, first.coordinates[3].tolist()) == ((2,), [19, 0, 1])
    assert (second.states8, second.interchain) == ("B", (0,))
    with pytest.raises(InputError, match="cut short"):
        read("\n".join(classic_lines())[:-3])


def test_classic_dssp_files_that_are_damaged_or_joined():
    title, header, *rows = classic_lines()
    total = "    7  2  0  0  0 TOTAL NUMBER OF RESIDUES, NUMBER OF CHAINS"
    for lines, cause in [
        ([title, total, header, *rows], "6 of 7 residues"),
        ([title, header, *rows[:2], rows[2], *rows[2:]], "damaged"),
        ([title, header, *put(rows[:1], 115, "    nan"), *rows[1:]], "damaged"),
        (classic_lines() * 2, "several DSSP tables"),
    ]:
        with pytest.raises(InputError, match=cause):
            read(lines)


def test_classic_dssp_chains_of_one_name():
    *lines, end, last = classic_lines()
    chains = read([*lines, *put([end], 14, "*"), *put([last], 11, "A")])
    assert [(chain.name, len(chain)) for chain in chains] == [("x_A", 5), ("x_A_2", 1)]


@given(
    st.sampled_from(["pdb", "cif", "dssp"]),
    st.floats(0, 1),
    st.integers(0, 40),
    st.text(max_size=4),
)
def test_damage_gives_chains_or_the_packages_own_error(kind, place, n_removed, inserted):
    text = {"pdb": "\n".join(LINES), "cif": SAME["mmcif"], "dssp": "\n".join(classic_lines())}[kind]
    start, errors = int(place * len(text)), []
    with warnings.catch_warnings(action="ignore", category=Notice):
        chains = read(text[:start] + inserted + text[start + n_removed :], on_error=errors.append)
    assert chains or errors
    assert all(np.isfinite(chain.coordinates).all() for chain in chains)


def test_folders_give_each_file_once_and_cluster_copies(monkeypatch):
    write_folds(Path("all"), 3)
    Path("all/deeper").mkdir()
    Path("all/deeper/COPY.CIF.gz").write_bytes(gzip.compress(SAME["mmcif"].encode()))
    for ignored in ("notes.txt", "._fold0.pdb"):
        Path("all", ignored).write_text("junk")
    _, y = load_structures(["all", "all/fold1.pdb"])
    assert [chain.name for chain in y] == ["COPY_A", "fold0_A", "fold1_A", "fold2_A"]
    assert y[0].cluster == y[1].cluster != y[2].cluster
    monkeypatch.setattr("sklearn_ssp.datasets.structures._WORTH_PROCESSES", 0)
    assert load_structures(Path("all").resolve(), n_jobs=2)[1].tolist() == y.tolist()


def test_folders_name_the_formats_that_are_not_read():
    write_folds(Path("all"), 1)
    Path("all/b.pqr").write_text("\n".join(SAME["spaced"]))
    for name in ("c.bcif.gz", "d.gro", "e.MMTF"):
        Path("all", name).write_bytes(gzip.compress(b"x"))
    errors = []
    _, y = load_structures("all", on_error=errors.append)
    assert [chain.name for chain in y] == ["b_A", "fold0_A"]
    assert re.findall(r"is an? (\w+) file", str(errors)) == ["BinaryCIF", "GRO", "MMTF"]


def test_notices_come_back_from_worker_processes(monkeypatch, tmp_path):
    for name in "ab":
        Path(f"{name}.pdb").write_text("\n".join(SAME["models"]))
    monkeypatch.setattr("sklearn_ssp.datasets.structures._WORTH_PROCESSES", 0)
    with pytest.warns(Notice) as notes:
        load_structures(tmp_path, n_jobs=2)
    assert [str(note.message) for note in notes] == [
        f"{tmp_path / name}.pdb: left out {LEFT_OUT['models']}" for name in "ab"
    ]


@given(st.integers(0, 2**32 - 1))
def test_relatives_are_grouped_but_not_by_a_shared_tag(seed):
    rng = np.random.default_rng(seed)
    first, second, other = rng.choice(list(AMINO_ACIDS), (3, 200))
    half_changed = np.where(rng.random(200) < 0.5, other, first)
    parts = first, second, half_changed[30:], second[100:150], "MK", "MK"
    sequences = ["".join(part) for part in parts]
    sequences[:2] = [
        "MGSSHHHHHHSSGLVPRGSH" + one for one in ("D" * 9 + sequences[0], "W" * 9 + sequences[1])
    ]
    assert group_relatives(sequences).tolist() == [0, 1, 0, 1, 4, 4]


def test_the_sample_is_small_unrelated_and_complete():
    X, y = load_sample()
    assert (len(X) >= 50, SAMPLE.stat().st_size < 500_000) == (True, True)
    assert group_relatives(X).tolist() == list(range(len(X)))
    gaps = [np.linalg.norm(c.coordinates[p.i] - c.coordinates[p.j]) for c in y for p in c.pairs]
    assert (len(gaps) > 1000, max(gaps) < 8) == (True, True)
