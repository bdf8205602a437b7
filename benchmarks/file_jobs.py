"""Scores, files and pictures, for `every_feature.py`."""

import io
import json
import shutil
from functools import partial

import gemmi
import numpy as np
from Bio import AlignIO, SeqIO
from estimator_jobs import ELM, STACK, fitted, table
from matplotlib import pyplot
from sklearn import metrics as flat_metrics
from sklearn.base import clone
from workloads import FEW_CHAINS, MANY_CHAINS, Job, default_model

from sklearn_ssp import Annotation, datasets, metrics, plot
from sklearn_ssp.alphabet import encode_states
from sklearn_ssp.io import read_alignment, read_fasta, write_predictions
from sklearn_ssp.io.predictions import FORMATS

PEERS = {
    "q3_score": flat_metrics.accuracy_score,
    "q8_score": flat_metrics.accuracy_score,
    "confusion_matrix": flat_metrics.confusion_matrix,
    "class_accuracy": partial(flat_metrics.recall_score, average=None, zero_division=0),
    "mcc_score": flat_metrics.matthews_corrcoef,
    "f_measure": partial(flat_metrics.f1_score, average="macro"),
}
ALIGNMENT_PEERS = {"a3m": "fasta", "sto": "stockholm", "aln": "clustal"}


def score(name, workload):
    work = partial(getattr(metrics, name), *workload.results)
    true, predicted = (encode_states("".join(map(str, side))) for side in workload.results)
    peer = PEERS.get(name)
    if name == "auc_score":
        predicted = np.vstack([result.probabilities for result in workload.results[1]])
        peer = partial(flat_metrics.roc_auc_score, multi_class="ovr")
    return (
        Job(work, "scikit-learn, on flat arrays", partial(peer, true, predicted))
        if peer
        else Job(work)
    )


def score_track(workload):
    y, results = workload.results
    true = [label.state_codes == 0 for label in y]
    found = [result.probabilities[:, 0] for result in results]
    peer = partial(flat_metrics.roc_auc_score, np.concatenate(true), np.concatenate(found))
    work = partial(metrics.track_score, true, found, measure="auc")
    return Job(work, "scikit-learn, on flat arrays", peer)


def read_sequences(workload):
    path = workload.fasta(MANY_CHAINS)
    return Job(
        lambda: list(read_fasta(path)), "`Bio.SeqIO`", lambda: list(SeqIO.parse(path, "fasta"))
    )


def read_table(workload):
    path, (_, y) = workload.folder / "table.csv", workload.chains(MANY_CHAINS)
    path.write_text("id,sequence\n" + "".join(f"{one.name},{one.sequence}\n" for one in y))
    return Job(lambda: list(read_fasta(path)))


def read_family(kind, workload):
    path, name = workload.alignment(kind), ALIGNMENT_PEERS[kind]
    return Job(partial(read_alignment, path), "`Bio.AlignIO`", partial(AlignIO.read, path, name))


def ask_results(question, workload):
    _, results = workload.results
    return Job(lambda: list(map(question, results)))


def dataset_job(saving, workload):
    path, (_, y) = workload.dataset(MANY_CHAINS), workload.chains(MANY_CHAINS)

    def parse():
        return list(map(json.loads, path.read_bytes().splitlines()))

    if saving:
        return against_dumps(partial(datasets.save_dataset, y, path), path)
    return Job(partial(datasets.load_dataset, path), "`json.loads`", parse)


def against_dumps(work, path):
    records = list(map(json.loads, path.read_bytes().splitlines()))
    return Job(work, "`json.dumps`", lambda: path.write_text("\n".join(map(json.dumps, records))))


def read_structures(workload):
    def parse():
        return [gemmi.read_structure(str(path)) for path in workload.structures.iterdir()]

    return Job(partial(datasets.load_structures, workload.structures), "gemmi's parser", parse)


def write(name, workload):
    (_, results), path = workload.results, workload.folder / name

    def work():
        shutil.rmtree(path, ignore_errors=True)
        write_predictions(results, path, name)

    work()
    if name == "jsonl":
        return against_dumps(work, path)
    if FORMATS[name].split:
        contents = {file: file.read_bytes() for file in path.iterdir()}

        def copy():
            shutil.rmtree(path)
            path.mkdir()
            for file, content in contents.items():
                file.write_bytes(content)

        return Job(work, "making the files", copy)
    if name == "csv":
        import pandas

        frame = pandas.read_csv(path, nrows=200_000, low_memory=False)
        return Job(work, "pandas", partial(frame.to_csv, path))
    return Job(work)


def picture(draw):
    def save(figure):
        figure.savefig(io.BytesIO(), format="png")
        pyplot.close(figure)

    def empty():
        save(pyplot.subplots(layout="constrained")[0])

    return Job(lambda: save(draw().figure_), "empty axes", empty)


def draw_result(display, workload):
    return picture(partial(display.from_predictions, workload.one_chain))


def draw_pair_map(workload):
    result = workload.one_chain
    return picture(
        partial(plot.PairMapDisplay.from_estimator, default_model(), result.sequence, result)
    )


def draw_features(workload):
    return picture(partial(plot.FeatureMapDisplay.from_features, *workload.features))


def draw_annealing(workload):
    X, _ = workload.chains(FEW_CHAINS)
    return picture(partial(plot.AnnealingDisplay.from_estimator, fitted(STACK), X))


def draw_swarm(workload):
    model = clone(ELM).set_params(
        n_estimators=10 * workload.factor or 1, max_samples=50, n_hidden=5
    )
    return picture(partial(plot.SwarmDisplay.from_estimator, model.fit(*table(workload))))


def render(workload):
    results = workload.results[1][: len(workload.chains()[0])]
    return Job(partial(plot.render_report, results))


SCORES = {
    f"`{name}`": partial(score, name)
    for name in metrics.__all__
    if name.islower() and not name.startswith("track_")
} | {"`track_score`, the AUC": score_track}
FILES = {
    "`read_fasta`": read_sequences,
    "`read_fasta`, a table": read_table,
    **{f"`read_alignment`, `{kind}`": partial(read_family, kind) for kind in ALIGNMENT_PEERS},
    "`load_dataset`": partial(dataset_job, False),
    "`save_dataset`": partial(dataset_job, True),
    "`load_structures`": read_structures,
    **{f"`write_predictions`, `{name}`": partial(write, name) for name in FORMATS},
    "`Annotation.to_frame`": partial(ask_results, Annotation.to_frame),
    "`Annotation.barrels`": partial(ask_results, Annotation.barrels.fget),
}
PICTURES = {
    "`TrackDisplay`": partial(draw_result, plot.TrackDisplay),
    "`TopologyDisplay`": partial(draw_result, plot.TopologyDisplay),
    "`PairMapDisplay`": draw_pair_map,
    "`FeatureMapDisplay`": draw_features,
    "`AnnealingDisplay`": draw_annealing,
    "`SwarmDisplay`": draw_swarm,
    "`render_report`": render,
}
