"""Redraw the pictures in docs/images. The overview takes its numbers from docs/benchmarks.md."""

from pathlib import Path

from common import data_sets
from matplotlib import pyplot
from matplotlib.ticker import StrMethodFormatter

from sklearn_ssp import EnergyAnnealingPredictor, TwoWindowSheetClassifier, load_model, plot
from sklearn_ssp.colours import COLOURS
from sklearn_ssp.datasets.relatives import group_relatives
from sklearn_ssp.esm.checkpoints import PUBLISHED

DOCS = Path(__file__).parents[1] / "docs"


def save(figure, name):
    (DOCS / "images").mkdir(exist_ok=True)
    figure.savefig(DOCS / "images" / name, dpi=90, pil_kwargs={"optimize": True})


def figure_three(data):
    X, y = data.load("figure3")
    sequences, labels = data.load("rs126_pairs")
    clusters = group_relatives([*X, *sequences])
    unrelated = [cluster not in clusters[: len(X)] for cluster in clusters[len(X) :]]
    paper = EnergyAnnealingPredictor(sheet=TwoWindowSheetClassifier(geometry=False), random_state=0)
    paper.fit(sequences[unrelated], labels[unrelated])
    models = {"the paper's network": paper, "esm2-150m": load_model("esm2-150m")}
    figure, rows = pyplot.subplots(2, 2, figsize=(10.5, 10), layout="constrained")
    for axes, sequence, truth in zip(rows, X, y, strict=True):
        for ax, (name, model) in zip(axes, models.items(), strict=True):
            display = plot.PairMapDisplay
            display.from_estimator(model, sequence, truth, calibrated=model is not paper, ax=ax)
            ax.set_title(f"{truth.name}, {name}", fontsize=10)
    save(figure, "figure3.png")

    figure, axes = pyplot.subplots(2, figsize=(12, 9), height_ratios=[5, 4], layout="constrained")
    track = plot.TrackDisplay.from_estimator(models["esm2-150m"], X[0], name=y[0].name, ax=axes[0])
    plot.TopologyDisplay.from_predictions(track.annotation, ax=axes[1]).ax_.set_title("")
    save(figure, "track-and-sheets.png")


def number(first_cells, column, header):
    """A cell of the table whose header starts with `header`."""
    page = (DOCS / "benchmarks.md").read_text("utf-8")
    table = page[page.index(f"| {header} |") :].split("\n\n")[0].splitlines()
    row = next(line for line in table if line.startswith(f"| {first_cells}"))
    cells = dict(zip(*(map(str.strip, one.split("|")) for one in (table[0], row)), strict=True))
    return float(cells[column].replace(",", ""))


def overview():
    def esm_speed(name, column):
        return number(f"`{name}`", column, "residues a second")

    def command_speed(job):
        return number(job, "residues a second", "job")

    names = ["default", *PUBLISHED]
    q3 = {name: number(f"CB513 | `{name}`", "Q3", "set") for name in names}
    f1 = {name: number(f"`{name}`", "F1", "at the cut of best F1") for name in names}
    speeds = [command_speed("proteome |"), *(esm_speed(name, "with pairs") for name in PUBLISHED)]
    peers = {
        "S4PRED": (command_speed("S4PRED"), 75.3),
        "NetSurfP-3.0": (esm_speed("esm2-650m", "float32"), 84.7),
        "ESM-2 650M\n+ ConvBERT": (esm_speed("esm2-650m", "float32"), 87.2),
    }
    figure, (states, pairs) = pyplot.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
    for ax, scores, title in ((states, q3, "CB513 Q3"), (pairs, f1, "BetaSheet916 best pair F1")):
        ax.plot(speeds, list(scores.values()), "o-", c=COLOURS["strand"], label="ssp predict")
        for name, speed in zip(names, speeds, strict=True):
            ax.annotate(name, (speed, scores[name]), (5, 4), textcoords="offset points", size=9)
        bare = [(esm_speed(name, "float32"), scores[name]) for name in PUBLISHED]
        label = "the embeddings alone, by transformers in float32"
        ax.plot(*zip(*bare, strict=True), "x:", c=COLOURS["coil"], label=label)
        ax.set(xscale="log", xlabel="residues a second on two cores", ylabel=f"{title} (%)")
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        ax.margins(0.18, 0.2)
    label = "published accuracy, at the speed of a network of that size"
    states.plot(*zip(*peers.values(), strict=True), "s", c=COLOURS["helix"], label=label)
    for name, place in peers.items():
        states.annotate(name, place, (0, 7), textcoords="offset points", size=9, ha="center")
    for name, score in (("RDb2C2", 72), ("RDb2C on RaptorX", 76)):
        pairs.axhline(score, c=COLOURS["helix"], lw=0.8, ls="--")
        place = {"xycoords": ("axes fraction", "data"), "ha": "right", "va": "top", "size": 8}
        pairs.annotate(f"{name}, with alignments", (0.99, score - 0.5), **place)
    figure.legend(
        *states.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False
    )
    save(figure, "accuracy-and-speed.png")


if __name__ == "__main__":
    figure_three(data_sets(__doc__))
    overview()
