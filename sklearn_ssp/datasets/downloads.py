"""Fetching a file once, into scikit-learn's data folder."""

import sys
from http import HTTPStatus
from pathlib import Path
from time import sleep

from tqdm import tqdm

from sklearn_ssp.errors import DownloadError
from sklearn_ssp.io.files import PathLike, partial_name

_PAUSES = (0.5, 1, 2)  # Seconds before each further try.
_BUSY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


def download(
    url: str,
    sha256: str | None,
    data_home: PathLike | None,
    download_if_missing: bool,
    mirror: str | None,
    subfolder: str = "",
    verbose: bool | None = None,
) -> Path:
    """The cached copy of `url`. It appears only once it is whole, and matches any checksum."""
    # Both take long to import, and annotating needs neither.
    import pooch
    from sklearn.datasets import get_data_home

    def is_intact(file: Path) -> bool:
        return sha256 is None or sha256 == pooch.file_hash(file)

    name = url.rpartition("/")[2]
    url = url if mirror is None else f"{mirror.rstrip('/')}/{name}"
    path = Path(get_data_home(data_home), "sklearn_ssp", subfolder, name)
    if path.is_file() and is_intact(path):
        return path
    if not download_if_missing:
        raise DownloadError(f"{path} is missing or damaged, and download_if_missing is False")
    if verbose:
        tqdm.write(f"Downloading {url} to {path}", file=sys.stderr)
    partial = path.with_name(partial_name())
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _transfer(url, partial)
        if is_intact(partial):
            return partial.replace(path)
        cause = "what arrived has the wrong checksum"
    except (OSError, ValueError) as error:
        cause = str(error)
    finally:
        if partial.exists():
            partial.unlink()
    raise DownloadError(
        f"{url} cannot be downloaded ({cause:.200}). Try again, or put the file at {path}"
    )


def _transfer(url: str, target: Path) -> None:
    # Pooch.fetch would log a line, retry a 404, and leave a file that only its owner can read.
    from pooch.downloaders import choose_downloader

    downloader = choose_downloader(url)
    for pause in _PAUSES:
        try:
            return downloader(url, target, None)
        except OSError as error:
            if not _is_transient(error):
                raise
        sleep(pause)
    downloader(url, target, None)


def _is_transient(error: OSError) -> bool:
    if (response := getattr(error, "response", None)) is not None:
        status = response.status_code
        return status in _BUSY or status >= HTTPStatus.INTERNAL_SERVER_ERROR
    # The disk's errors have a number, and a malformed address is also a ValueError.
    return error.errno is None and not isinstance(error, ValueError)
