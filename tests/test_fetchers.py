"""The downloaders, against a loopback server of made-up files in the published layouts."""

import gzip
import io
import os
import tarfile
import threading
import zipfile
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace

import pooch
import pytest
from toy_structures import as_mmcif, atom_lines, helix, toy_fold

from sklearn_ssp import Annotation, InputError, datasets
from sklearn_ssp.datasets.public import SOURCES
from sklearn_ssp.errors import Notice

TABLE = b"input, dssp3, dssp8, disorder, cb513_mask\nM K X,C H E,T G B,0.0 1.0 1.0,1.0 1.0 0.0\n"
ENTRY = gzip.compress(as_mmcif(toy_fold(0) + atom_lines(helix(9) - 50, chain="b")).encode())


def zipped():
    members = {
        "sequences": ">1abc-A\nMKV\n>2abc-B\nGG\n",
        "mask": ">1abc-A\n011\n>2abc-B\n11\n",
        "sampled": ">1abc-A SET=train VALIDATION=True\nCHH\n>2abc-B SET=test\nEC\n",
    }
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(f"splits/{name}.fasta", text)
    return stream.getvalue()


def tarred():
    rows = [
        "1ABCA",
        "7",
        "V I B G Y T K",
        "E E B . E E B",
        "6 5 0 0 2 1 3",
        "0 0 7 0 0 0 0",
        "1 " * 7,
    ]
    text = "\n".join(["# A title", "", *rows, ""]).replace(" ", "\t").encode()
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo("RDb2C_Train/BetaSheet916.dat")
        member.size = len(text)
        archive.addfile(member, io.BytesIO(text))
    return stream.getvalue()


def from_table(name, **tracks):
    label = Annotation("CHE", None, "MKX", f"{name}_001", "TGB", mask=[0, 1, 0], tracks=tracks)
    return TABLE, label


def from_fasta(text, name, sequence, **tracks):
    return text.encode(), Annotation(sequence=sequence, name=name, tracks=tracks)


PAIRS = [(0, 5, "antiparallel"), (1, 4, "antiparallel"), (2, 6)]
CASES = {
    "cb513": from_table("cb513"),
    "ts115": from_table("ts115", disorder=[1, 0, 0]),
    "caid3": from_fasta(">DP1\nMKUV\n-110\n", "DP1", "MKUV", disorder=[None, 1, 1, 0]),
    "tmbed": from_fasta(
        ">a|P1\nMK\n11\n>a|P11\nMKVLAGIW\nS2Hh1BbU\n", "a|P11", "MKVLAGIW", membrane="S-HH-BB?"
    ),
    "netsurfp": (zipped(), Annotation("CHH", None, "MKV", "1abc_A", mask=[0, 1, 1])),
    "new364": (zipped(), Annotation("EC", None, "GG", "2abc_B", mask=[1, 1])),
    "rs126": (b"MKV\nCHH\n\n", Annotation("CHH", None, "MKV", "rs126_001")),
    "betasheet916": (tarred(), Annotation("EEECEEE", PAIRS, "VIBGYTK", "1abc_A", "EEBCEEB")),
}
MORE_FILES = {"blacklist.txt": b">b|P2\n>a|P1\n"}


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Serves `content` at any address, less its last `n_lost` bytes. `faults` come first."""
    site = SimpleNamespace(content=b"", status=200, n_lost=0, faults=[], requests=[], pauses=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.requests.append(self.path)
            reply = SimpleNamespace(**vars(site) | (site.faults.pop(0) if site.faults else {}))
            if reply.status is None:
                return
            self.send_response(reply.status)
            content = MORE_FILES.get(self.path[1:], site.content)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[: len(content) - reply.n_lost])

    def publish(name):
        site.content = CASES[name][0]
        more = [
            (url, sha256(MORE_FILES[Path(url).name]).hexdigest())
            for url, _ in SOURCES[name].more_files
        ]
        source = SOURCES[name]._replace(sha256=sha256(site.content).hexdigest(), more_files=more)
        monkeypatch.setitem(SOURCES, name, source)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(datasets.downloads, "sleep", site.pauses.append)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        site.options = {"data_home": tmp_path, "mirror": f"http://127.0.0.1:{server.server_port}"}
        site.publish = publish
        site.cached = lambda: [path for path in tmp_path.rglob("*") if path.is_file()]
        yield site
        server.shutdown()


@pytest.mark.parametrize("name", SOURCES)
def test_each_set_is_read_and_downloaded_once(site, name):
    site.publish(name)
    for _ in range(2):
        X, y = getattr(datasets, f"fetch_{name}")(**site.options)
        assert (X.tolist(), y.tolist()) == ([CASES[name][1].sequence], [CASES[name][1]])
    assert len(site.requests) == (2 if name == "tmbed" else 1)


def test_a_sets_second_file_is_checked_too(site, monkeypatch):
    site.publish("tmbed")
    monkeypatch.setitem(MORE_FILES, "blacklist.txt", b"")
    with pytest.raises(OSError, match=r"blacklist\.txt .* wrong checksum"):
        datasets.fetch_tmbed(**site.options)


@pytest.mark.parametrize("fault", [{"status": 404}, {"n_lost": 5}, {"content": b"<html>Log in"}])
@pytest.mark.parametrize("kind", ["set", "entry"])
def test_a_failed_download_says_so_and_leaves_nothing(site, fault, kind):
    site.publish("cb513")
    fetch = datasets.fetch_cb513
    if kind == "entry":
        site.content, fetch = ENTRY, lambda **options: datasets.fetch_pdb("1abc", **options)
    vars(site).update(fault)
    with pytest.raises(OSError, match=r"cannot be downloaded|was not kept"):
        fetch(**site.options)
    assert site.cached() == []


@pytest.mark.parametrize(
    "fault", [{"status": 503}, {"status": 429}, {"status": None}, {"n_lost": 5}]
)
def test_a_passing_fault_is_tried_again(site, fault):
    site.publish("rs126")
    site.faults = [fault] * 3
    assert datasets.fetch_rs126(**site.options)[0].tolist() == ["MKV"]
    assert (site.pauses, len(site.cached())) == ([0.5, 1, 2], 1)


@pytest.mark.parametrize(("status", "n_tries"), [(404, 1), (403, 1), (500, 4)])
def test_a_lasting_fault_is_given_up(site, status, n_tries):
    site.status = status
    with pytest.raises(OSError, match=str(status)):
        datasets.fetch_pdb("1abc", **site.options)
    assert len(site.requests) == n_tries


@pytest.mark.parametrize("verbose", [None, False, True])
def test_files_are_named_only_on_request(site, verbose, capfd, caplog, monkeypatch):
    monkeypatch.setattr(pooch.get_logger(), "handlers", [caplog.handler])
    site.publish("rs126")
    datasets.fetch_rs126(**site.options, verbose=verbose)
    site.content = ENTRY
    datasets.fetch_pdb("1abc", **site.options, verbose=verbose)
    out, err = capfd.readouterr()
    assert (out, caplog.text, err.count("Downloading")) == ("", "", 2 if verbose else 0)


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o007, 0o660)])
def test_the_umask_sets_a_files_mode(site, umask, mode):
    site.publish("rs126")
    before = os.umask(umask)
    try:
        datasets.fetch_rs126(**site.options)
    finally:
        os.umask(before)
    assert [path.stat().st_mode & 0o777 for path in site.cached()] == [mode]


def test_an_entrys_other_models_are_mentioned(site):
    lines = [line for k in "12" for line in (f"MODEL        {k}", *toy_fold(0), "ENDMDL")]
    site.content = gzip.compress(as_mmcif(lines).encode())
    with pytest.warns(Notice, match="1abc.cif.gz: left out the last 1 of 2 models"):
        assert len(datasets.fetch_pdb("1abc", **site.options)[1]) == 1


def test_a_damaged_copy_is_replaced_if_that_is_allowed(site):
    site.publish("rs126")
    datasets.fetch_rs126(**site.options)
    site.cached()[0].write_text("MKV\nEEE\n")
    with pytest.raises(OSError, match="download_if_missing"):
        datasets.fetch_rs126(**site.options, download_if_missing=False)
    assert datasets.fetch_rs126(**site.options)[1][0].states == "CHH"


def test_entries_and_their_chains(site):
    def names(ids, **options):
        return [chain.name for chain in datasets.fetch_pdb(ids, **site.options, **options)[1]]

    site.content, errors = ENTRY, []
    assert names("1ABC") == ["1abc_A", "1abc_b"]
    assert names(["1abc_b", "1abc_B", "1abcA"], on_error=errors.append) == ["1abc_b", "1abc_A"]
    assert list(map(str, errors)) == ["1abc has no usable protein chain 'B', only 1abc_A, 1abc_b"]
    with pytest.raises(InputError, match="not a PDB code"):
        names(["2abc", "../1abc"])
    assert site.requests == ["/1abc.cif.gz"]


def test_an_entrys_unresolved_residues(site):
    listed = "".join(f"A {k} {'GLY' if k < 3 else 'ALA'}\n" for k in range(1, 8))
    text = as_mmcif(atom_lines(helix(5))).replace(" ALA . ", " ALA A ")  # Names the molecule.
    scheme = "".join(f"_pdbx_poly_seq_scheme.{tag}\n" for tag in ("asym_id", "seq_id", "mon_id"))
    site.content = gzip.compress(f"{text}\nloop_\n{scheme}{listed}".encode())
    X, [chain] = datasets.fetch_pdb("1abc", disorder=True, **site.options)
    assert (X[0], chain.tracks["disorder"].tolist()) == ("GGAAAAA", [1, 1, 0, 0, 0, 0, 0])


def test_the_benchmarks_rebuild_a_set_from_its_list_of_chains(site, tmp_path, monkeypatch):
    site.content = ENTRY
    datasets.fetch_pdb("1abc", **site.options)
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    import sets

    monkeypatch.setattr(sets, "CHAINS", tmp_path)
    (tmp_path / "templates.tsv").write_text("chain\tcluster\n1abc_b\t7\n")
    [chain] = sets.Sets(None).load("templates")[1]
    assert (chain.name, chain.cluster, chain.states) == ("1abc_b", 7, "CHHHHHHHC")
    monkeypatch.setattr(datasets, "fetch_pdb", lambda ids: ([], [chain] * len(ids)))
    assert len(sets.Sets(None).load("figure3")[1]) == 2
