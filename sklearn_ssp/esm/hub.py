"""Checkpoints from Hugging Face. One that is already in its cache needs no network."""

from contextlib import suppress
from pathlib import Path

from sklearn_ssp.errors import InputError
from sklearn_ssp.esm.config import CONFIG, VOCABULARY, read_config
from sklearn_ssp.esm.weight_files import SAFETENSORS, choose_weights, find_weights, shards_of
from sklearn_ssp.runtime.forks import LOADING

_DAY_IN_SECONDS = 86_400


def fetch(repository: str, revision: str | None = None) -> Path:
    """The folder with a published model's pinned `revision`, or with any model's main branch."""
    with LOADING:
        from huggingface_hub import try_to_load_from_cache

    try:
        # Even for a file that it has, a download may call the network.
        if isinstance(kept := try_to_load_from_cache(repository, CONFIG, revision=revision), str):
            with suppress(InputError):  # The last download was cut short.
                return find_weights(Path(kept).parent).parent
        return _download(repository, revision)
    except InputError:
        raise
    except Exception as error:  # Each release of the client has its own HTTP library's errors.
        what = f"{CONFIG} and {SAFETENSORS}" if revision else "the files"
        raise InputError(
            f"{repository} {'' if revision else 'is no folder here, and '}cannot be downloaded "
            f"({error!s:.120}). Connect to the internet once, or copy {what} from "
            f"https://huggingface.co/{repository} into a folder, and name it with --weights (in "
            "Python, weights=)"
        ) from error


def _download(repository: str, revision: str | None) -> Path:
    from huggingface_hub import constants, hf_hub_download, list_repo_files

    # Some machines set this to decades, which overflows in the client. It overrules any argument.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _DAY_IN_SECONDS)
    names = [CONFIG, SAFETENSORS] if revision else list_repo_files(repository)
    weights = choose_weights(names, repository)
    folder = Path(hf_hub_download(repository, CONFIG, revision=revision)).parent

    def download(name: str) -> Path:
        # The folder is named after a commit, which stays the same if the branch moves meanwhile.
        return Path(hf_hub_download(repository, name, revision=folder.name))

    if VOCABULARY in names:
        download(VOCABULARY)
    read_config(folder)  # Another architecture is refused before its gigabytes arrive.
    for shard in shards_of(download(weights)):
        download(shard.name)
    return folder
