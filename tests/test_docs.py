"""The examples in the docs and docstrings, and the benchmark commands, on made-up proteins."""

import doctest
import importlib
import os
import pkgutil
import re
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import replace
from pathlib import Path

import pytest
from toy_structures import write_folds
from toys import small_stack, with_tracks

import sklearn_ssp
from sklearn_ssp import cli, plot
from sklearn_ssp.datasets import save_dataset

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    ROOT / "benchmarks" / "README.md",
    *sorted((ROOT / "docs").glob("*.md")),
]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.M)


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    shutil.copytree(ROOT / "examples", "examples")
    write_folds(Path("structures"), 15)
    write_folds(Path("other_structures"), 2)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "(python|sh)")], ids=lambda p: p.name
)
def test_a_pages_examples_in_order(page, request):
    if "esm2-" in "".join(blocks(page, "python") + blocks(page, "sh")):
        request.getfixturevalue("esm")
    namespace, shown = {}, "".join(blocks(page, "text"))
    for language, block in blocks(page, "(python|sh)"):
        block = re.sub(r"esm2-\d+m", "esm2-8m", block)  # The tests download the smallest alone.
        if language == "python":
            exec(block, namespace)
        for line in block.splitlines() * (language == "sh"):
            run_line(line.rpartition("&& ")[2], shown)  # What comes before makes an environment.


def run_line(line, shown):
    if re.search(r"(^|\| )ssp ", line):
        done = subprocess.run(line, shell=True, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        if line == "ssp predict examples/proteins.fasta" and shown:
            (*found, states), (*expected, promised) = (
                text.splitlines()[:3] for text in (done.stdout, shown)
            )
            assert found == expected
            # Processors round differently, which can tip a borderline residue.
            assert sum(a != b for a, b in zip(states, promised, strict=True)) <= 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]


@pytest.mark.parametrize("with_esm", [False, True])
def test_docstring_examples(with_esm, request):
    if with_esm:
        request.getfixturevalue("esm")
    names = [module.name for module in pkgutil.walk_packages(sklearn_ssp.__path__, "sklearn_ssp.")]
    names = [name for name in names if "__main__" not in name and ("embedder" in name) == with_esm]
    modules = map(importlib.import_module, names)
    failed, attempted = map(sum, zip(*map(doctest.testmod, modules), strict=True))
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads memory from /proc")
def test_the_benchmark_of_every_feature_runs_and_leaves_none_out(train, monkeypatch, capsys):
    save_dataset(train[1], "templates.jsonl.gz")
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    monkeypatch.setattr("timing.MOST_ROUNDS", 1)
    monkeypatch.setattr("sys.argv", ["", ".", "--only", "Potentials.transform|a table|help"])
    module = importlib.import_module("every_feature")
    module.main()
    assert capsys.readouterr().out.count("\n| `") == 3
    titles = " ".join(title for jobs in module.GROUPS.values() for title in jobs)
    estimators = [
        name for name in sklearn_ssp.__all__ if hasattr(getattr(sklearn_ssp, name), "fit")
    ]
    assert all(f"`{name}" in titles for name in [*estimators, *plot.__all__, *cli.main.commands])


def test_the_benchmarks_of_own_labels_and_of_tuning_run(esm, train, monkeypatch, capsys):
    for name in ("train_labels", "train_pairs"):
        save_dataset(with_tracks(train[1]), f"{name}.jsonl.gz")
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    own_labels, tuning = map(importlib.import_module, ["own_labels", "tuning"])
    for name, value in {"SEEDS": [0], "N_TRAINING": 12, "N_TEST": 3}.items():
        monkeypatch.setattr(own_labels, name, value)
    monkeypatch.setattr("sys.argv", ["", "."])
    own_labels.main()
    annealer = small_stack(cv=0.5).fit(*train)
    monkeypatch.setattr(tuning, "load_with_cache", lambda *_, **__: annealer)
    monkeypatch.setattr(tuning, "N_UNRELATED", 3)
    monkeypatch.setattr("sys.argv", ["", ".", "--models", "default"])
    tuning.main()
    assert capsys.readouterr().out.count("\n| ") == (2 + 3) + (2 + 2)


@pytest.mark.parametrize(
    ("script", "n_tables"),
    [("accuracy", 4), ("fit_speed", 1), ("krogh_riis", 3), ("saraswathi", 4)],
)
@pytest.mark.filterwarnings("ignore")
def test_benchmarks_run(script, n_tables, train, monkeypatch, capsys):
    for name in (
        "templates",
        "cb513_domains",
        "rs126",
        "rs126_pairs",
        "cb513",
        "ts115",
        "new364",
        "betasheet916",
    ):
        save_dataset([replace(one, cluster=None) for one in train[1][:7]], f"{name}.jsonl.gz")
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    monkeypatch.setattr(
        "sys.argv", [script, ".", *["--models", "default"] * (script == "accuracy")]
    )
    module = importlib.import_module(script)
    monkeypatch.setattr(module, "SEEDS", [0], raising=False)
    monkeypatch.setattr(module, "N_FOLDS", 2, raising=False)
    module.main()
    assert capsys.readouterr().out.count("\n| --- |") == n_tables
