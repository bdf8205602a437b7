"""Time and score the offline model's disorder beside metapredict's. Needs that package."""

from importlib.metadata import version
from time import perf_counter

import metapredict
from common import data_sets, print_table

from sklearn_ssp import load_model
from sklearn_ssp.alphabet import AMINO_ACIDS
from sklearn_ssp.io import read_fasta
from sklearn_ssp.metrics import track_score


def by_metapredict(sequences):
    found = metapredict.predict_disorder(dict(enumerate(sequences)), device="cpu")
    return [found[k][1] for k in range(len(sequences))]


def is_standard(sequence):
    """metapredict refuses other letters."""
    return not sequence.strip(AMINO_ACIDS)


def main():
    data, model = data_sets(__doc__), load_model(pairs=False)
    proteome = list(filter(is_standard, (one.sequence for one in read_fasta(data.proteome()))))
    labels = [label for label in data.load("caid3")[1] if is_standard(label.sequence)]
    predictors = {
        "`default`, with states and all tracks": lambda X: [
            result.tracks["disorder"] for result in model.predict(X)
        ],
        f"metapredict {version('metapredict')}": by_metapredict,
    }
    rows = []
    for name, predict in predictors.items():
        found = predict([label.sequence for label in labels])  # This also warms it up.
        auc = track_score([label.tracks["disorder"] for label in labels], found, measure="auc")
        start = perf_counter()
        predict(proteome)
        rows.append((name, len(labels), f"{auc:.3f}", f"{perf_counter() - start:.1f}"))
    print_table(["disorder", "CAID3 chains", "CAID3 AUC", "seconds for the proteome"], rows)


if __name__ == "__main__":
    main()
