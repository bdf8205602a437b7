"""The time and memory of a whole process. Needs Linux."""

import subprocess
import sys

# A child's peak memory starts at its parent's, so a small process launches the timed one.
LAUNCHER = (
    "import resource, subprocess, sys, time; start = time.perf_counter(); "
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL); "
    "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def run_python(*arguments):
    """Seconds and megabytes."""
    command = [sys.executable, "-c", LAUNCHER, sys.executable, *arguments]
    seconds, kilobytes = map(float, subprocess.check_output(command, text=True).split())
    return seconds, kilobytes / 1024


def run_command(*arguments):
    return run_python("-m", "sklearn_ssp", *arguments)
