"""Time every public feature on a short protein, a usual job and ten times that. Needs Linux."""

import re
import tempfile
from pathlib import Path

from command_jobs import COMMANDS
from common import data_parser, print_table
from estimator_jobs import ESTIMATORS
from file_jobs import FILES, PICTURES, SCORES
from timing import run_call, run_python
from workloads import SIZES, Workload

GROUPS = {
    "estimator": ESTIMATORS,
    "score": SCORES,
    "file": FILES,
    "picture": PICTURES,
    "command": COMMANDS,
}
HEADER = [*SIZES, "growth", "MB, usual", "MB, ten times", "limit or peer", "time against it"]
QUICK_SECONDS = 1.8  # A process that ends sooner runs three times.


def duration(seconds):
    return f"{seconds:.1f} s" if seconds >= 1 else f"{float(f'{1000 * seconds:.2g}'):g} ms"


def cost(work):
    """Seconds and megabytes of a function, of Python's arguments, or of a limit that is known."""
    if callable(work):
        return run_call(work)
    if isinstance(work, float):
        return work, 0
    first = run_python(*work)
    return min([first, *(run_python(*work) for _ in range(2 * (first[0] < QUICK_SECONDS)))])


def measure(title, prepare, workloads, compared):
    jobs = [prepare(workload) for workload in workloads]
    cost(jobs[0].work)  # Compiles and downloads, if that is still to do.
    seconds, megabytes = zip(*(cost(job.work) for job in jobs), strict=True)
    _, rival, limit = jobs[compared]
    gap = f"{seconds[compared] / cost(limit)[0]:.1f}" if rival else ""
    growth, memory = seconds[2] / seconds[1], [f"{size:,.0f}" for size in megabytes[1:]]
    return title, *map(duration, seconds), f"{growth:.1f}", *memory, rival, gap


def main():
    parser = data_parser(__doc__)
    parser.add_argument("--only", default="", help="a pattern for the rows or tables to run")
    parser.add_argument("--seed", type=int, default=0, help="draws other chains")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        workloads = [Workload(arguments.data, size, arguments.seed, Path(name)) for size in SIZES]
        for group, jobs in GROUPS.items():
            if chosen := [one for one in jobs if re.search(arguments.only, f"{group} {one}")]:
                compared = SIZES.index("short" if group == "command" else "usual")
                rows = (measure(one, jobs[one], workloads, compared) for one in chosen)
                print_table([group, *HEADER], rows)


if __name__ == "__main__":
    main()
