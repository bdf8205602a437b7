"""Score the shipped models on whole families and on their queries alone, and time a deep one."""

import tempfile

from common import load_with_cache, model_parser, percent, print_table
from timing import run_command
from workloads import made_up_family, write_alignment

from sklearn_ssp import FamilyConsensus, metrics

DEPTHS, LENGTH = (100, 100_000), 300


def scores(y, results):
    measures = metrics.q3_score, metrics.pair_f1_score, metrics.calibration_error
    return [percent(measure(y, results)) for measure in measures]


def time_depth(query, depth):
    with tempfile.TemporaryDirectory() as folder:
        path = write_alignment(made_up_family(query, depth), "a3m", folder)
        seconds, megabytes = run_command(
            "predict", "--family", path, "-o", path.with_suffix(".csv")
        )
    return f"{depth:,}", f"{seconds:.1f}", f"{megabytes:.0f}"


def main():
    parser = model_parser(__doc__)
    parser.add_argument(
        "--set", choices=["families_tune", "families_test"], default="families_test"
    )
    arguments, rows = parser.parse_args(), []
    families, y = arguments.data.families(arguments.set)
    for name in arguments.models:
        model = load_with_cache(name, arguments.cache)
        alone = scores(y, model.predict([family.sequence for family in families]))
        together = scores(y, FamilyConsensus(model).predict(families))
        rows.append(
            (f"`{name}`", *(cell for two in zip(alone, together, strict=True) for cell in two))
        )
    titles = [
        f"{one}, {way}"
        for one in ("Q3", "pair F1", "calibration error")
        for way in ("alone", "family")
    ]
    print_table(["families", *titles], rows)
    query = "".join(family.sequence for family in families)[:LENGTH]
    print_table(["rows", "seconds", "peak MB"], (time_depth(query, depth) for depth in DEPTHS))


if __name__ == "__main__":
    main()
