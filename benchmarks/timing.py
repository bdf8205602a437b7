"""The time and memory of a call or of a whole process. Needs Linux."""

import ctypes
import gc
import re
import subprocess
import sys
from pathlib import Path
from time import perf_counter

ENOUGH_SECONDS, MOST_ROUNDS = 0.5, 7
# A child's peak memory starts at its parent's, so a small process launches the timed one.
LAUNCHER = (
    "import resource, subprocess, sys, time; start = time.perf_counter(); "
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
    "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def run_python(*arguments):
    """Seconds and megabytes."""
    command = [sys.executable, "-c", LAUNCHER, sys.executable, *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    seconds, kilobytes = map(float, done.stdout.split())
    return seconds, kilobytes / 1024


def run_call(function):
    """The seconds of the fastest of a few calls, and the megabytes that the first one adds."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, times = peak_megabytes(), []
    while sum(times) < ENOUGH_SECONDS and len(times) < MOST_ROUNDS:
        start = perf_counter()
        function()
        times.append(perf_counter() - start)
        if len(times) == 1:
            added = peak_megabytes() - before
    return min(times), max(added, 0)


def peak_megabytes():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def run_command(*arguments):
    return run_python("-m", "sklearn_ssp", *arguments)
