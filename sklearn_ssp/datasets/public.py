"""The public benchmarks, and entries of the Protein Data Bank."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.datasets import public_formats as formats
from sklearn_ssp.datasets.downloads import download
from sklearn_ssp.datasets.files import as_dataset
from sklearn_ssp.datasets.structures import clustered
from sklearn_ssp.errors import DownloadError, InputError, OnError, report
from sklearn_ssp.io.files import PathLike
from sklearn_ssp.progress import progress_bar
from sklearn_ssp.structure import annotate_structure


class Source(NamedTuple):
    url: str
    sha256: str
    read: Callable[..., Iterable[Annotation]]  # From the path of each file.
    more_files: tuple[tuple[str, str], ...] = ()  # The address and the SHA-256 of each.


_GITHUB = "https://raw.githubusercontent.com"
_PS4 = f"{_GITHUB}/omarperacha/ps4-dataset/e1820264e0762fb44d496f53e08cdcb7ddf92598/ps4_data/data"
_FLIP = (
    f"{_GITHUB}/J-SNACKKB/FLIP/62cace8735f5610e2743cf06ce0f944b37fffaa6/splits/"
    "secondary_structure/splits.zip",
    "2e9bbbfd18a055bcac7edd4e059a6bf4bb35ca3ad8f8fa4fc3106422652a4726",
)
_TMBED = f"{_GITHUB}/BernhoferM/TMbed/e87e5dd49738766ad3952fe043c25996827c056d/data"
SOURCES = {
    "cb513": Source(
        f"{_PS4}/cb513/CB513_HHblits.csv",
        "829e357259fd132e945af4ea4ffa4233f135e886b749a2fc5111b41102537afc",
        partial(formats.read_netsurfp_table, name="cb513"),
    ),
    "ts115": Source(
        f"{_PS4}/ts115/TS115_HHblits.csv",
        "4c1bc9ff1b83c4f26f1d7e3df9a5efaea3a450a5e1be34cc52b9c168774049b7",
        partial(formats.read_netsurfp_table, name="ts115", with_disorder=True),
    ),
    "new364": Source(*_FLIP, partial(formats.read_flip_split, part="test")),
    "netsurfp": Source(*_FLIP, partial(formats.read_flip_split, part="train")),
    "rs126": Source(
        f"{_GITHUB}/Pheox/ca-protein-predictor/e7a6de8ad991ac14e7ea01856520ad294feff060/data/"
        "datasets/rs_126.data",
        "c1aeb759254f1807a77617a66b960c660fd25a19d30c4cb8dc96045d1690faa8",
        formats.read_rs126,
    ),
    "betasheet916": Source(
        f"{_GITHUB}/wzmao/RDb2C/bd46200558835975ae40d3b9623b6e268afa898e/RDb2C_Train.tar.gz",
        "7804f83a353c3357be3f23ac0ee821dd655212ab31f0991a6c66169ba1005be2",
        formats.read_betasheet916,
    ),
    "caid3": Source(
        f"{_GITHUB}/BioComputingUP/CAID/ad0ef510fb1f7a3ba008509ccf3445511f401946/demo-data/"
        "references/disorder_pdb.fasta",
        "b65848395557c751a818dc38049c89d95534c05fbe6f14651e9f5bfd2bb60469",
        formats.read_caid,
    ),
    "tmbed": Source(
        f"{_TMBED}/cv/cv_00_a.fasta",
        "27e8f7dba85322846b028a2a8b14fa99a0dbb125e6b3b8cfac69f4deef10f0a2",
        formats.read_tmbed,
        (
            (
                f"{_TMBED}/predictions/blacklist.txt",
                "c95fd8f5c7ffaaa2b7fa052029b4c897902d2975256b978418cbc5c0d071252e",
            ),
        ),
    ),
}
PDB_URL = "https://files.rcsb.org/download/{}.cif.gz"
_PDB_ID = re.compile(r"(pdb_[0-9a-z]{8}|[0-9][0-9a-z]{3})(?:[_.:-]?([0-9a-z]+))?", re.I | re.A)
_SHARED_DOCS = """

    Parameters
    ----------
    data_home : path, optional
        scikit-learn's data folder: by default ``~/scikit_learn_data``, or the variable
        ``SCIKIT_LEARN_DATA``. Files are kept in its subfolder ``sklearn_ssp``.
    download_if_missing : bool, default=True
        If False, a file that is not cached raises an `OSError`.
    mirror : str, optional
        The address of a folder with the same files, to use instead of the publisher's.
    verbose : bool, default=False
        Whether to name the file on standard error when it is downloaded.

    Returns
    -------
    X : object array of str
    y : object array of Annotation
    """


def _fetcher(name: str, summary: str) -> Callable[..., tuple[np.ndarray, np.ndarray]]:
    def fetch(
        *,
        data_home: PathLike | None = None,
        download_if_missing: bool = True,
        mirror: str | None = None,
        verbose: bool = False,
    ) -> tuple[np.ndarray, np.ndarray]:
        source = SOURCES[name]
        paths = [
            download(url, sha256, data_home, download_if_missing, mirror, verbose=verbose)
            for url, sha256 in [(source.url, source.sha256), *source.more_files]
        ]
        return as_dataset(source.read(*paths))

    fetch.__name__ = fetch.__qualname__ = f"fetch_{name}"
    fetch.__doc__ = summary + _SHARED_DOCS
    return fetch


fetch_cb513 = _fetcher("cb513", "CB513 (Cuff and Barton): 511 whole chains, masked to a domain.")
fetch_ts115 = _fetcher("ts115", "TS115 (Yang et al.): 115 chains with eight states and disorder.")
fetch_new364 = _fetcher("new364", "NEW364 (Elnaggar et al.): 364 chains with three states.")
fetch_netsurfp = _fetcher(
    "netsurfp", "NetSurfP-2.0's training set (Klausen et al.): 10,792 chains with three states."
)
fetch_rs126 = _fetcher("rs126", "RS126 (Rost and Sander): 126 chains with three states.")
fetch_betasheet916 = _fetcher(
    "betasheet916", "BetaSheet916 (Cheng and Baldi): 916 chains with eight states and pairs."
)
fetch_caid3 = _fetcher("caid3", "CAID3's Disorder-PDB set: 319 proteins with the track `disorder`.")
fetch_tmbed = _fetcher(
    "tmbed", "TMbed's fold 0 (Bernhofer and Rost): 1,265 proteins with the track `membrane`."
)


def fetch_pdb(
    ids: str | Iterable[str],
    *,
    disorder: bool = False,
    data_home: PathLike | None = None,
    download_if_missing: bool = True,
    mirror: str | None = None,
    on_error: OnError = None,
    verbose: bool | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Download entries of the Protein Data Bank, and annotate them like `load_structures`.

    Parameters
    ----------
    ids : str, or several
        ``"1ubq"`` for every protein chain of an entry, or ``"1ubq_A"`` for the author's chain A.
    disorder : bool, default=False
        Give each chain its full sequence, and mark the unresolved residues in a track.
    data_home, download_if_missing, mirror
        As for `fetch_cb513`. A mirror holds files such as ``1ubq.cif.gz``.
    on_error : callable, optional
        Called with the `InputError` of each entry or chain that fails, after which fetching goes
        on. Without it the first one is raised.
    verbose : bool, optional
        Whether to show progress, and name each file that is downloaded. By default only long jobs
        show progress, on a terminal.
    """
    wanted = dict.fromkeys(map(_split_id, [ids] if isinstance(ids, str) else ids))
    chains: dict[str | None, Annotation] = {}
    with progress_bar(verbose, "Fetching", iterable=wanted, unit=" entries") as bar:
        for entry, chain in bar:
            try:
                url = PDB_URL.format(entry)
                path = download(url, None, data_home, download_if_missing, mirror, "pdb", verbose)
                found = _entry_chains(path, entry, chain, disorder, on_error)
                chains |= {one.name: one for one in found}
            except InputError as error:
                report(error, on_error)
    return clustered(list(chains.values()))


def _split_id(text: str) -> tuple[str, str | None]:
    if not (found := _PDB_ID.fullmatch(str(text).strip())):
        raise InputError(f"{text!r:.40} is not a PDB code such as '1ubq' or '1ubq_A'")
    return found[1].lower(), found[2]


def _entry_chains(
    path: Path, entry: str, chain: str | None, disorder: bool, on_error: OnError
) -> list[Annotation]:
    errors: list[InputError] = []
    chains = annotate_structure(path, errors.append, disorder=disorder)
    if not chains:
        # Entries have no checksum, so this may be half a file or a proxy's page.
        path.unlink()
        raise DownloadError(f"{errors[0]}. The download was not kept")
    if chain is None:
        for error in errors:
            report(error, on_error)
        return chains
    if named := [one for one in chains if one.name == f"{entry}_{chain}"]:
        return named
    usable = ", ".join(str(one.name) for one in chains)
    raise InputError(f"{entry} has no usable protein chain {chain!r}, only {usable:.200}")
