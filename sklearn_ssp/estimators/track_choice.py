"""Which of the labels' tracks a network learns, and as what kind."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from sklearn_ssp.annotation import Annotation
from sklearn_ssp.errors import InputError, Notice
from sklearn_ssp.nn.tasks import describe_task
from sklearn_ssp.tracks import Track, check_kinds, has_labels, kind_of, split_unknown


def check_choice(choice: Any) -> None:
    if isinstance(choice, Mapping):
        check_kinds({name: kind for name, kind in choice.items() if kind != "auto"})
    elif not (isinstance(choice, list | tuple) or choice in (None, "auto")):
        raise ValueError(f'tracks must be "auto", a list of names, a dict or None, not {choice!r}')


def _is_uniform(tracks: Sequence[Track]) -> bool:
    values: set[Any] = set()
    for track in tracks:
        values.update(split_unknown(track)[0].tolist())
        if len(values) > 1:
            break
    return len(values) == 1


def describe_tasks(choice: Any, labels: Sequence[Annotation], earlier: dict) -> dict[str, dict]:
    """The `earlier` tasks, and then one for each other chosen track that has labels."""
    found: dict[str, list[Track]] = {}
    for label in labels:
        for name, track in label.tracks.items():
            if has_labels(track):
                found.setdefault(name, []).append(track)
    names = sorted(found) if choice == "auto" else choice or ()
    # A network would give that one value to every residue.
    uniform = [name for name in names if name not in earlier and _is_uniform(found.get(name, []))]
    for name in uniform:
        cause = f"all known labels of the track {name!r} are the same"
        if choice != "auto":
            raise InputError(f"{cause}: also label residues that have another value")
        warnings.warn(f"{cause}, so it is not learned", Notice, stacklevel=2)
    names = [name for name in names if name not in uniform]
    kinds = choice if isinstance(choice, Mapping) else dict.fromkeys(names, "auto")
    if missing := kinds.keys() - found.keys() - earlier.keys():
        raise InputError(f"no training protein has labels for the track {min(missing)!r}")
    tasks = dict(earlier)
    for name in filter(found.__contains__, kinds):
        kind = kinds[name]
        if name in earlier and kind not in ("auto", learned := earlier[name]["kind"]):
            raise InputError(f"a warm start keeps the kind of {name!r} at {learned}, not {kind}")
        if kind == "auto":
            kind = earlier[name]["kind"] if name in earlier else kind_of(name, found[name])
        try:
            tasks[name] = describe_task(kind, found[name], earlier.get(name))
        except InputError as error:
            raise InputError(f"the track {name!r}: {error}") from None
    return tasks
