"""Runs that are killed, or short of disk, memory or a terminal."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import Mock

import pytest
from click.testing import CliRunner

from sklearn_ssp.cli import main

EXAMPLE = Path(__file__).parents[1] / "examples" / "proteins.fasta"
PREDICT = [sys.executable, "-m", "sklearn_ssp", "predict", "in.fa", "--no-pairs"]
unix = pytest.mark.skipif(sys.platform == "win32", reason="it needs Unix's signals and devices")


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.fa").write_text(EXAMPLE.read_text())


def wait_for_partial_output(process, size=0):
    while process.poll() is None and all(
        path.stat().st_size < size for path in Path().glob(".partial-*")
    ):
        time.sleep(0.01)


@unix
@pytest.mark.parametrize(
    ("names", "output"), [("SIGTERM", "a.ss2"), ("SIGHUP", "a.csv"), ("SIGHUP SIGTERM", "a.ss2")]
)
def test_a_killed_run_leaves_nothing(names, output):
    Path("in.fa").write_text(EXAMPLE.read_text() * 20_000)
    options = {
        "stderr": subprocess.PIPE,
        "preexec_fn": lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # Even under nohup.
    }
    with subprocess.Popen([*PREDICT, "-o", output], **options) as process:
        wait_for_partial_output(process, size=1)
        for name in names.split():
            process.send_signal(getattr(signal, name))
        assert b"Traceback" not in process.stderr.read()
    assert (process.returncode, os.listdir()) == (1, ["in.fa"])


@unix
def test_under_nohup_a_run_outlives_its_terminal():
    terminal, stderr = os.openpty()
    command = ["sh", "-c", 'trap "" HUP; exec "$@" -o a.fas', "sh", *PREDICT[:4], "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=stderr) as process:
        os.close(stderr)
        wait_for_partial_output(process)
        os.close(terminal)
        process.send_signal(signal.SIGHUP)
        process.communicate(b">a\nMK-VL\n>b\nMKVLL\n")  # The gap gives a note.
    assert (process.returncode, Path("a.fas").read_text().split()[1::3]) == (0, ["MKVL", "MKVLL"])


@pytest.mark.parametrize("command", ["predict", "report"])
@pytest.mark.parametrize(
    ("error", "message"),
    [
        (OSError(errno.ENOSPC, "No space left"), "Error: No space left\n"),
        (OSError(errno.ENOSPC, "No space left", "cache/a"), "Error: cache/a: No space left\n"),
        (MemoryError(), "Error: out of memory: try --jobs 1"),
    ],
)
def test_a_fault_in_the_work_is_not_blamed_on_the_output(command, error, message, monkeypatch):
    monkeypatch.setattr("joblib.load", Mock(side_effect=MemoryError))
    if not isinstance(error, MemoryError):
        monkeypatch.setattr("sklearn_ssp.models.load_model", Mock(side_effect=error))
    result = CliRunner().invoke(main, [command, "in.fa", "--model", "in.fa", "-o", "results"])
    assert (result.exit_code, result.stderr.count("\n"), os.listdir()) == (1, 1, ["in.fa"])
    assert result.stderr.startswith(message)


@unix
@pytest.mark.parametrize("copies", [1, 300], ids=["on closing", "on writing"])
@pytest.mark.parametrize("output", ["a.csv", "a.csv.gz", "a.ss2"])
def test_a_failed_write_names_the_output(output, copies):
    import resource

    Path("in.fa").write_text(EXAMPLE.read_text() * copies)
    arguments = [*PREDICT[3:], "-o", output]
    CliRunner().invoke(main, PREDICT[3:])  # Compiles, if that is still to do.
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        result = CliRunner().invoke(main, arguments)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (result.stderr, os.listdir()) == (f"Error: {output}: File too large\n", ["in.fa"])
