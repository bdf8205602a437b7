"""The package as a whole: the direction of its imports, and running where it cannot write."""

import ast
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sklearn_ssp

PACKAGE = Path(sklearn_ssp.__file__).parent
ROOT = Path(__file__).parents[1]


def test_imports_point_down_the_map_of_the_code():
    table = (ROOT / "docs" / "contributing.md").read_text("utf-8").split("| part of")[1]
    rows = [row.split("|")[1] for row in table.split("\n\n")[0].splitlines()[2:]]
    rank = {name: k for k, row in enumerate(rows) for name in re.findall(r"`(\w+)`", row)}
    for path in set(PACKAGE.rglob("*.py")) - set(PACKAGE.glob("__*.py")):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        nodes = ast.walk(ast.parse(path.read_text("utf-8")))
        modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
        used = {name.split(".")[1] for name in modules if name.startswith("sklearn_ssp.")}
        assert not {part for part in used - {own} if rank[part] <= rank[own]}, path


def test_the_public_names_load_on_first_use():
    assert {"Annotation", "load_model"} < set(dir(sklearn_ssp))
    assert [getattr(sklearn_ssp, name).__name__ for name in dir(sklearn_ssp)] == sklearn_ssp.__all__
    script = "import sys, sklearn_ssp.cli; assert not {'numba', 'sklearn'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep the user's cache elsewhere")
def test_a_read_only_install_caches_at_home_or_else_compiles_each_time(tmp_path):
    copy = shutil.copytree(
        PACKAGE, tmp_path / "sklearn_ssp", ignore=shutil.ignore_patterns("__pycache__", "esm2-*")
    )
    # Permissions do not bind the administrator, but a file in the folder's place does.
    for folder in {path.parent for path in copy.rglob("*.py")}:
        (folder / "__pycache__").touch()
    (tmp_path / "blocked").touch()

    def predict(home):
        settings = {"HOME": str(tmp_path / home), "XDG_CACHE_HOME": str(tmp_path / home / "cache")}
        inherited = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
        command = [sys.executable, "-m", "sklearn_ssp", "predict", "-", "--no-pairs"]
        options = {"cwd": tmp_path, "env": inherited | settings, "capture_output": True}
        return subprocess.run(command, input="MKIVYWSGTG", text=True, check=True, **options)

    first, second, homeless = map(predict, ["home", "home", "blocked"])
    assert first.stdout == second.stdout == homeless.stdout != ""
    assert "Only the first run" in first.stderr
    assert second.stderr == ""
    assert "NUMBA_CACHE_DIR" in homeless.stderr
