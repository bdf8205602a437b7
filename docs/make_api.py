"""Write api.md from the package's public names, signatures and docstrings."""

import inspect
from importlib import import_module
from pathlib import Path

from sklearn.pipeline import Pipeline

MODULES = ["", ".models", ".datasets", ".structure", ".io", ".metrics", ".plot"]
PAGE = Path(__file__).with_name("api.md")
OPENING = """# API

Every public name, with its signature and summary. `help()` on any of them adds its parameters and
fitted attributes. Names that are not listed here or in the other pages may change.
"""
# The methods through which estimators meet. Users have no need of them.
BETWEEN_ESTIMATORS = {
    *("check_tracks", "decode", "places", "relatives_as_a3m", "residues", "under_query"),
    *("check_parameters", "fit_targets", "likely_pairs", "map_scorers", "mark_as_start"),
    *("metric", "predict_estimates", "starting_point", "state_codes", "tasks"),
}
CONSTANTS = {"SCORERS": "The [metrics](python.md#scoring) in the form that `scoring=` takes."}


def signature(name, item):
    if inspect.isclass(item) and issubclass(item, Exception | Pipeline):  # Others' to define.
        return name
    found = inspect.signature(item)
    parameters = [one.replace(annotation=one.empty) for one in found.parameters.values()]
    shown = inspect.Signature([one for one in parameters if one.name != "self"])
    return f"{name}{shown}".replace("<factory>", "...")


def summary(item):
    return " ".join(inspect.getdoc(item).replace("``", "`").split("\n\n")[0].split())


def members(kind):
    """The methods and properties that this package defines, inherited ones too."""
    own = [base for base in kind.__mro__ if base.__module__.startswith("sklearn_ssp")]
    for name in dict.fromkeys(name for base in own for name in vars(base) if name[0] != "_"):
        if name in BETWEEN_ESTIMATORS:
            continue
        item = getattr(kind, name)
        if isinstance(item, property):
            yield f"- `{name}`: {summary(item)}"
        elif inspect.isroutine(item) and not name.endswith(("_request", "_params")):
            yield f"- `{signature(name, item)}`: {summary(item)}"


def render():
    parts, seen = [OPENING], set()
    for module in map(import_module, (f"sklearn_ssp{suffix}" for suffix in MODULES)):
        parts.append(f"## `{module.__name__}`\n")
        for name in [name for name in module.__all__ if name not in seen]:
            seen.add(name)
            item = getattr(module, name)
            if name in CONSTANTS:
                parts.append(f"**`{name}`**\\\n{CONSTANTS[name]}\n")
                continue
            arguments = signature(name, item).removeprefix(name)
            parts.append(f"**`{name}`**{f' `{arguments}`' * bool(arguments)}\\\n{summary(item)}\n")
            if inspect.isclass(item) and (lines := list(members(item))):
                parts.append("\n".join([*lines, ""]))
    return "\n".join(parts)


if __name__ == "__main__":
    PAGE.write_text(render(), "utf-8")
