"""The cache of compiled code, on a package of two small kernels."""

import importlib
import pkgutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from numba.extending import is_jitted

import sklearn_ssp
from sklearn_ssp.runtime.kernel_cache import add_checks

SOURCES = {
    "constants": "FACTOR = 2",
    "inner": "from toy.constants import FACTOR\n@step\ndef scale(x): return FACTOR * x",
    "outer": "from toy.inner import scale\n@kernel\ndef f(x): return scale(x) + 1",
}
DAMAGES = {
    "empty": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "zeros": lambda data: bytes(len(data)),
    "garbage": lambda data: data[::-1],
    "object code": lambda data: data[:150] + b"\xff" * 600 + data[750:],
    "one bit": lambda data: data[:1000] + bytes([data[1000] ^ 1]) + data[1001:],
}


@pytest.fixture(autouse=True)
def package(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    Path("toy").mkdir()
    for name, source in SOURCES.items():
        Path(f"toy/{name}.py").write_text(
            f"from sklearn_ssp.runtime.compiled import kernel, step\n{source}\n"
        )


def run(x=10):
    """The result from a fresh import, and whether it came from the cache."""
    for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
        del sys.modules[name]
    f = importlib.import_module("toy.outer").f
    return f(x), bool(f.stats.cache_hits)


def run_in_new_process(first=""):
    code = f"{first}\nfrom toy.outer import f\nprint(f(10), bool(f.stats.cache_hits))"
    return subprocess.run([sys.executable, "-Bc", code], capture_output=True, text=True, check=True)


def cache_files():
    return list(Path("toy").rglob("*.nb?"))


def test_each_signature_is_compiled_once():
    assert [run(), run(0.25), run(), run(0.25)] == [
        *((21, False), (1.5, False)),
        *((21, True), (1.5, True)),
    ]


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_cache_is_rebuilt(damage):
    run()
    for path in cache_files():
        path.write_bytes(DAMAGES[damage](path.read_bytes()))
    assert [run(), run()] == [(21, False), (21, True)]


def test_an_edit_to_an_imported_file_is_noticed():
    assert run() == (21, False)
    assert run_in_new_process().stdout == "21 True\n"
    Path("toy/constants.py").write_text("FACTOR = 3\n")
    assert run_in_new_process().stdout == "31 False\n"


@pytest.mark.skipif(sys.platform == "win32", reason="there is no limit on a file's size")
def test_a_full_disk_gives_the_result_and_one_warning():
    done = run_in_new_process("import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (500, 500))")
    assert (done.stdout, cache_files()) == ("21 False\n", [])
    assert done.stderr.count("cannot keep compiled code") == 1


def test_another_design_of_numbas_cache_is_left_as_it_is():
    dispatcher = SimpleNamespace(py_func=run, _cache=SimpleNamespace(cache_path="."))
    add_checks(dispatcher)
    assert vars(dispatcher._cache) == {"cache_path": "."}


def test_every_kernel_of_the_package_is_checked():
    names = [one.name for one in pkgutil.walk_packages(sklearn_ssp.__path__, "sklearn_ssp.")]
    modules = [importlib.import_module(name) for name in names if "__main__" not in name]
    kernels = [one for module in modules for one in vars(module).values() if is_jitted(one)]
    assert {type(one._cache._cache_file).__name__ for one in kernels} == {"_CheckedFiles"}
