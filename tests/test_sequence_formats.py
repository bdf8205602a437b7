"""Each format's own grammar."""

import tracemalloc
import warnings
from pathlib import Path

import pytest
from click.testing import CliRunner

from sklearn_ssp import InputError, Notice
from sklearn_ssp.cli import main
from sklearn_ssp.io import read_fasta

ONE, TWO = "MDKVRELAQSYNPGFTWIKEHLDRSAVNQM", "GSPEFQNVLKRMYDTAWSIH"
BOTH = [("a", ONE), ("b", TWO)]

pytestmark = pytest.mark.filterwarnings("ignore::sklearn_ssp.errors.Notice")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(content):
    Path("in").write_bytes(content.encode() if isinstance(content, str) else content)
    return "in"


def read(content, on_error=None, **options):
    return [record[:2] for record in read_fasta(write(content), on_error, **options)]


def run(command, content, *more):
    arguments = [command, write(content), "--no-pairs", *more]
    return CliRunner(catch_exceptions=False).invoke(main, arguments)


@pytest.mark.parametrize(
    "content",
    [
        f"Our designs;\nid;sequence\na;{ONE}\nb;{TWO}\n",
        f"Protein sequences,\n\nid,sequence\na,{ONE}\nb,{TWO}\n",
        f"Sequences, March\nID,Sequence\na,{ONE}\nb,{TWO}\n",
        f"id,kind,sequence\na,peptide,{ONE.lower()}\nb,signal sequence,{TWO}\n",
        f"id,peptide,result\na,{ONE},NEGATIVE\nb,{TWO},NEGATIVE\n",
        f"Remark 1,sequence\na,{ONE}\nb,{TWO}\n",
        f"data_id,sequence\na,{ONE}\nb,{TWO}\n",
        f"id,seq,n,label\na,{ONE},30,1\nb,{TWO},20,0\n",
        f"id,sequence,note\na,{ONE},from MSF: 30\nb,{TWO},\n",
        f"id,peptide,gene\na,{ONE},KRAS\nb,{TWO},NRAS\n",
        f"sep=|\nid|sequence\na|{ONE}\nb|{TWO}\n",
        f"sep=;\nname;Sequence (N to C);\na;{ONE};\nb;{TWO};;\n",
        f"# exported today\n#id\tseq\na\t{ONE}\nb\t{TWO}\n",
        f"id,dna_sequence,aa_seq\na,ATGGAT,{ONE}\nb,GGATCC,{TWO}\n",
        f"id,Peptide,Amino-acid sequence\na,Defensin,{ONE}\nb,Hepcidin,{TWO}\n",
        f"id,Peptide,residues\na,Defensin,{ONE}\nb,Hepcidin,{TWO}\n",
        f"Sequences, March\nid,peptide\na,{ONE}\nb,{TWO}\n",
        f"id,peptide,sequence\na,KVRELAQSY,{ONE}\nb,EFQNVLKRM,{TWO}\n",
        f'id,host,sequence\na,",{ONE}\nb,",{TWO}\n',
        f'id\tsequence\tnote\na\t{ONE}\t"\nb\t{TWO}\t"\n',
        f'id\thost\tlab\tsequence\na\t"\t"\t{ONE}\nb\tyeast\t"\t{TWO}\n',
        f'id,note,sequence\na,"open,{ONE}\nb,closed",{TWO}\n',
        f'id,note,sequence\na,"open,{ONE}\nb,plain,{TWO}\n',
        f'id,note,sequence\na,"big" one,{ONE}\nb,5" gel,{TWO}\n',
        f'id,note,sequence\na,"red, hot\nand, ""dry""",{ONE}\nb, "x,y", "{TWO}"\n',
        f'id,sequence,note\na,"{ONE[:20]}\n{ONE[20:]}",x\nb,{TWO},"two\n\nlines"\n',
    ],
)
def test_tables_as_people_save_them(content):
    assert read(content) == BOTH


@pytest.mark.parametrize("peptide", ["KVRELAQSY", "Ac-KVRELAQSY-NH2", "DEFENSIN"])
@pytest.mark.parametrize("title", ["protein", "protein sequence"])
def test_a_column_of_peptides_does_not_give_way_unasked(peptide, title):
    with pytest.raises(InputError, match=f"'peptide' and '{title}' could each be meant"):
        read(f"peptide,{title}\n{peptide},{ONE}\n,{TWO}\n")


@pytest.mark.parametrize(
    "table",
    [
        "Peptide,Amino acids\nOXYTOCIN,CYIQNCPLG\nKENTSIN,TPRK\n",
        "Peptide,Amino acids\nENTEROSTATIN,VPDPR\n",
        "Peptide,gene\nKentsin,KRAS\n",
        f"Peptide,Primary structure\nDEFENSIN,{ONE}-NH2\n",
        f"Peptide,Primary structure\nDEFENSIN,{ONE.lower()}\n",
        f"Peptide,Primary structure\nDEFENSIN,{ONE[:10]} {ONE[10:20]}\n",
        "sequence,peptide\nAAAGTTCGTGAACTGGCT,KVRELA\n",
    ],
)
def test_neither_names_nor_codons_pass_for_the_peptides(table):
    first, second = table.splitlines()[0].split(",")
    with pytest.raises(InputError, match=f"'{first}' and '{second}' could each .*--column"):
        read(table)


def test_two_likely_columns_need_a_choice():
    table = f"id,heavy sequence,light sequence,other\na,{ONE},{TWO},MKV\n"
    result = run("predict", table)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "'heavy sequence' and 'light sequence'" in result.stderr
    assert "--column" in result.stderr
    assert run("predict", table, "--column", "Light sequence").stdout.startswith(f">a\n{TWO}\n")
    page = run("report", table, "--column", "light sequence").stdout
    assert (TWO in page, ONE in page) == (True, False)
    assert read(table, column="other") == [("a", "MKV")]
    assert read(f">a\n{ONE}\n", column="other") == BOTH[:1]
    with pytest.raises(InputError, match="no column 'middle'"):
        read(table, column="middle")


@pytest.mark.parametrize(
    "content",
    [
        "KVRELAQSYN\nEFQNVLKRMY\nPGFTWIKEHL\nDRSAVNQMK\n",
        f"{TWO}\n{TWO[::-1]}\n{TWO[:12]}\n",
        "KVRELAQSY EFQNVLKRM\n",
        "1 KVRELAQSY\n2 EFQNVLKRM\n",
        "KVRELAQSY\nPEPTIDE\nEFQNVLKRM\n",
        f"EGFP\t{ONE}\n",
        f"{TWO}{TWO}\n{TWO}{TWO[::-1]}\n",
        f"{ONE}{TWO[:12]}\n" * 2 + TWO * 2,
        f"{ONE}{ONE}\n\n{ONE}{TWO}\n",
        f"{ONE}{ONE}MKVL\n{TWO}\n",
    ],
)
def test_a_list_of_peptides_needs_names(content):
    with pytest.raises(InputError, match="give each sequence a '>name' line"):
        read(content)


@pytest.mark.parametrize(
    "content",
    [
        f"{ONE}{TWO}\n{ONE}",
        f"{ONE}{TWO} {ONE}",
        f"{ONE[:10]} {ONE[10:20]} {ONE[20:]}\n{TWO[:10]} {TWO[10:]} {ONE[:10]}\n{ONE[10:20]} "
        + ONE[20:],
        f"1 {ONE}\n31 {TWO}\n51 {ONE}",
    ],
)
def test_a_sequence_needs_no_header(content):
    assert read(content) == [("sequence_1", ONE + TWO + ONE)]


def test_three_lines_with_no_header_may_have_any_width_from_fifty():
    lines = [f"{ONE}{ONE}MKVL"] * 2 + [TWO]
    assert read("\n".join(lines)) == [("sequence_1", "".join(lines))]


def test_a_lost_mark_is_blamed_on_the_name():
    with pytest.raises(InputError, match=r"line 4, .*'GFP'"):
        read(f">a\n{ONE}{ONE}\n{TWO[:16]}\nGFP\n{ONE}{TWO}\n")


@pytest.mark.parametrize(
    "header",
    [f"a {ONE}", f"a|{ONE}", f"a,{ONE}", f"a kinase\t{ONE[:23]}", f"a {ONE[:10]} {ONE[10:20]}"],
)
def test_residues_on_the_header_line_are_not_lost(header):
    with pytest.raises(InputError, match=r"line 1, .*line after the name, or .* brackets"):
        read(f">{header}\n{TWO}\n")


@pytest.mark.parametrize(
    "header",
    [
        f"a {ONE[3:27]}",
        "a DIMETHYLALLYLTRANSFERASE",
        "a " + "GATTACA" * 3,
        f"a linker ({TWO})",
        "1ABC_1|Chain A|DNA (cytosine-5)-methyltransferase|",
        "a:disorder",
        "ss_predicted",
        "ligand|a protein that binds",
        "1abc_A mol:protein length:30  DNA LIGASE",
    ],
)
def test_a_header_may_say_much(header):
    assert read(f">{header}\n{ONE}\n") == [(header, ONE)]


@pytest.mark.parametrize(
    ("header", "text"),
    [
        ("B|dna|", "GGATCC"),
        ("B|rna", "GGAUCC" * 9),
        ("B|ccd", "SAH"),
        ("B|smiles", "N[C@@H](C)C(=O)O"),
        ("ligand|name=ethanol", "CCO"),
        ("glycan|sugar", "NAG(4-1 NAG)"),
        ("1abc_B mol:na length:6  DNA", "GGATCC"),
        ("1ABC_2|Chain B|DNA (6-MER)|synthetic construct (32630)", "GGATCC"),
        ("1ABC_2|Chains B, C|RNA (6-MER)|", "GGAUCC"),
        ("1ABC_2|Chain B|DNA (5'-D(*GP*GP*A)-3')|", "GGA"),
    ],
)
def test_other_molecules_are_named_and_skipped(header, text):
    result = run("predict", f">{header}\n{text}\n>A|protein\n{ONE}\n")
    assert (result.exit_code, result.stdout.split()[:-1]) == (0, [">A|protein", ONE])
    assert f"Note: in, line 1, record 1 ({header!r}): skipped" in result.stderr


@pytest.mark.parametrize("peptide", ["QKSILSFF", "XXXXXXXX"])
def test_a_short_piece_of_a_dna_polymerase_stays(peptide):
    header = "1ABC_2|Chain B|DNA polymerase delta|"
    assert read(f">{header}\n{peptide}\n") == [(header, peptide)]


def test_each_query_of_an_a3m_may_have_hits_with_lone_gaps():
    hits = [f"MD-{ONE[3:]}", f"{TWO[:-3]}-IH"]
    records = read(f">a\n{ONE}\n>x\n{hits[0]}\n\0>b\n{TWO}\n>y\n{hits[1]}\n\0")
    assert [sequence for _, sequence in records[1::2]] == [hit.replace("-", "") for hit in hits]


@pytest.mark.parametrize("joint", [":", "/", ":\n", "*:"])
def test_a_complex_gives_a_record_for_each_chain(joint):
    with pytest.warns(Notice, match="chains of a complex"):
        records = read(f">ab a dimer\n{ONE}{joint}{TWO}\n")
    assert records == [("ab_1 a dimer", ONE), ("ab_2 a dimer", TWO)]


@pytest.mark.parametrize("copies", ["1,1", "2,3"])
def test_colabfolds_first_line_splits_each_row(copies):
    rows = {
        "a\tb": ONE + TWO,
        "paired": f"M-{ONE[2:]}{TWO[:5]}gg{TWO[5:]}",
        "short": ONE,
        "alone": "-" * 30 + TWO,
    }
    content, errors = "".join(f">{name}\n{row}\n" for name, row in rows.items()), []
    assert read(f"#30,20\t{copies}\n{content}", errors.append) == [
        *BOTH,
        ("paired_1", f"M{ONE[2:]}"),
        ("paired_2", f"{TWO[:5]}GG{TWO[5:]}"),
        ("alone", TWO),
    ]
    [error] = errors
    assert "('short'): the row has 30 columns, but the '#' line gives 50" in str(error)


def test_colabfolds_copies_and_joined_files():
    assert read(f"#30\t2\n>a\n{ONE}\n\0#20\t1\n>b\n{TWO}\n\0") == BOTH
    assert read(f">a\n{ONE}\n\0>b\n{TWO}\n\0") == BOTH
    assert read(f"#20\t2\n>b\n{TWO}{TWO}\n") == [("b_1", TWO), ("b_2", TWO)]


def clustal(title, names="ab", between="   ** .\n\n"):
    rows = list(zip(names, [ONE, TWO + "-" * 10], strict=True))
    blocks = ["".join(f"{n}  {row[k : k + 15]} 15\n" for n, row in rows) for k in (0, 15)]
    return f"{title}\n\n" + between.join(blocks)


@pytest.mark.parametrize(
    "title",
    [
        "CLUSTAL O(1.2.4) multiple sequence alignment",
        "CLUSTAL FORMAT for T-COFFEE Version_13, CPU=0.00 sec, Nseq=2",
        "PROBCONS version 1.12 multiple sequence alignment",
        "MSAPROBS version 0.9.7 multiple sequence alignment",
        "Kalign (3.3) alignment in ClustalW format",
    ],
)
def test_clustal_from_any_aligner(title):
    assert read(clustal(title)) == BOTH
    assert read(clustal(title, between="") * 2) == BOTH * 2
    assert read(clustal(title, names="aa")) == [("a", ONE), ("a", TWO)]


@pytest.mark.parametrize("name", ["ss_pred", "!SS_a"])
def test_clustal_rows_of_states_are_passed_over(name):
    assert read(f"CLUSTAL W\n\n{name}  {'CHHHC' * 6}\na  {ONE}\n") == BOTH[:1]


def test_a_clustal_row_that_is_cut_short_is_named():
    errors = []
    assert read(clustal("CLUSTAL W")[:-16], errors.append) == BOTH[:1]
    assert "line 4, record 2 ('b'): this Clustal row has 18 columns" in str(errors[0])


def genbank(unit, sequence, *features):
    rows = (f"{k + 1:9d} {sequence[k : k + 60].lower()}" for k in range(0, len(sequence), 60))
    locus = f"LOCUS       a {len(sequence):>26} {unit}            linear   UNK 01-JAN-2000"
    table = ["FEATURES             Location/Qualifiers", *features]
    return "\n".join([locus, "ACCESSION   a", *table, "ORIGIN", *rows, "//\n"])


def test_odd_features_do_not_spoil_a_protein():
    features = ["     Bond            order(bond(3),bond(9))", "     Site            9..2"]
    with warnings.catch_warnings(action="error"):
        assert read(genbank("aa", ONE, *features)) == BOTH[:1]


def test_a_genome_gives_its_translations():
    def cds(**qualifiers):
        lines = (f'{"":21}/{key}="{value}"' for key, value in qualifiers.items())
        return "\n".join(["     CDS             1..90", *lines])

    regions = [cds(protein_id="p.1", product="kinase", translation=ONE), cds(note="broken")]
    with pytest.warns(Notice, match="1 CDS with no translation"):
        records = read(genbank("bp", "ACGT" * 26_000, *regions, cds(translation=TWO)))
    assert records == [("p.1 kinase", ONE), ("a_3", TWO)]
    with pytest.raises(InputError, match="nucleotide"):
        read(genbank("bp", "ACGTAC"))


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (f"HHsearch 1.6\nNAME  a\nSEQ\n>Consensus\nxxk\n>a\n{ONE}\n#\n", "HHM"),
        ("HMMER3/f [3.4 | Aug 2023]\nNAME  a\n", "HMMER"),
        ("\nLast position-specific scoring matrix computed\n", "PSSM"),
        (f"PileUp\n\n  MSF: 30  Type: P  Check: 0 ..\n Name: a\n//\na {ONE}\n", "MSF"),
        (f" 2 30\na         {ONE}\nb         {ONE}\n", "PHYLIP"),
        ("A peptide\n    1\n    1MET      N    1   0.100   0.200   0.300\n 1.0 1.0 1.0\n", "GRO"),
        (b"\x83\xa7version\xa50.3.0\xaadataBlocks\x91\x82", "BinaryCIF"),
        (b"\xde\x00\x26\xabmmtfVersion\xa31.0", "MMTF"),
        ("#NEXUS\nbegin data;\n", "NEXUS"),
        ("# PSIPRED VFORMAT\n\n   1 M C   0.9 0.1 0.0\n", "a prediction"),
    ],
)
def test_other_formats_are_refused_by_name(content, name):
    with pytest.raises(InputError, match=f"^in is .*{name}"):
        read(content)


@pytest.mark.parametrize("text", [f">a\n{ONE * 30}\n", "ACGT" * 225 + "\n"], ids=["many", "long"])
def test_memory_does_not_grow_with_the_file(text):
    path = write(">first\n" + text * 10_000)
    tracemalloc.start()
    try:
        for _ in read_fasta(path, lambda error: None):
            pass
        assert tracemalloc.get_traced_memory()[1] < Path(path).stat().st_size
    finally:
        tracemalloc.stop()
