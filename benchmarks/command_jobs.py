"""Whole runs of `ssp`, for `every_feature.py`."""

from functools import partial

from workloads import FEW_CHAINS, FEWEST_TO_FIT, USUAL_CHAINS, Job

IMPORTS = "import sklearn.base, numba"


def command(workload, *arguments):
    output = workload.folder / "output"
    return Job(["-m", "sklearn_ssp", *arguments, "-o", output], "the imports", ["-c", IMPORTS])


def on_sequences(name, n_chains, options, workload):
    return command(workload, name, workload.fasta(n_chains), *options)


def on_dataset(name, fewest, options, workload):
    return command(workload, name, workload.dataset(USUAL_CHAINS, fewest), *options)


COMMANDS = {
    "`--help`": lambda _: Job(["-m", "sklearn_ssp", "--help"]),
    "`predict`": partial(on_sequences, "predict", USUAL_CHAINS, []),
    "`predict --no-pairs`": partial(on_sequences, "predict", USUAL_CHAINS, ["--no-pairs"]),
    "`predict --model esm2-8m`": partial(on_sequences, "predict", FEW_CHAINS, ["--model=esm2-8m"]),
    "`predict --family`": lambda one: command(one, "predict", "--family", one.alignment("a3m")),
    "`predict`, on structures": lambda one: command(one, "predict", *one.structures.iterdir()),
    "`report`": partial(on_sequences, "report", USUAL_CHAINS, []),
    "`report`, on saved results": lambda one: command(one, "report", one.saved_results()),
    "`annotate`": lambda workload: command(workload, "annotate", workload.structures),
    "`evaluate`": partial(on_dataset, "evaluate", 1, []),
    **{
        f"`train --recipe {name}`": partial(on_dataset, "train", FEWEST_TO_FIT, ["--recipe", name])
        for name in ("krogh-riis", "elm-pso")
    },
    "`train --from default`": lambda one: command(
        one, "train", one.dataset(FEW_CHAINS), "--from=default"
    ),
}
