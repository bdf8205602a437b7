"""Fetching a file once, into scikit-learn's data folder."""

from pathlib import Path

from sklearn_ssp.errors import DownloadError
from sklearn_ssp.io.files import PathLike


def download(
    url: str,
    sha256: str | None,
    data_home: PathLike | None,
    download_if_missing: bool,
    mirror: str | None,
    subfolder: str = "",
) -> Path:
    """The cached copy of `url`. It appears only once it is whole, and matches any checksum."""
    # Both take long to import, and annotating needs neither.
    import pooch
    from sklearn.datasets import get_data_home

    name = url.rpartition("/")[2]
    url = url if mirror is None else f"{mirror.rstrip('/')}/{name}"
    path = Path(get_data_home(data_home), "sklearn_ssp", subfolder, name)
    if path.is_file() and sha256 in (None, sha256 and pooch.file_hash(path)):
        return path
    if not download_if_missing:
        raise DownloadError(f"{path} is missing or damaged, and download_if_missing is False")
    try:
        return Path(pooch.Pooch(path.parent, "", {name: sha256}, {name: url}).fetch(name))
    except ValueError as error:
        cause = "what arrived has the wrong checksum" if "SHA256" in str(error) else str(error)
    except OSError as error:
        cause = str(error)
    raise DownloadError(
        f"{url} cannot be downloaded ({cause:.200}). Try again, or put the file at {path}"
    )
