"""Each shipped model keeps its accuracy on the sample's chains that it was not trained on.

The larger models are a large download, so they run only up to the one in SSP_LARGEST_MODEL.
"""

import os
from pathlib import Path

import pytest
from plain_structures import faults_of

from sklearn_ssp import load_model, metrics
from sklearn_ssp.datasets import load_sample
from sklearn_ssp.models.recipes import SHIPPED

# Q3 and pair F1: about one and two points under the measured ones, for other processors' rounding.
FLOORS = {
    "default": (0.755, 0.29),
    "esm2-8m": (0.785, 0.37),
    "esm2-35m": (0.832, 0.565),
    "esm2-150m": (0.855, 0.755),
    "esm2-650m": (0.866, 0.81),
}
CHAINS = Path(__file__).parents[1] / "benchmarks" / "chains"


@pytest.fixture(scope="module")
def untrained():
    lists = [path.read_text("utf-8").splitlines() for path in CHAINS.glob("train_*.tsv")]
    entries = {line[:4].lower() for lines in lists for line in lines}
    X, y = load_sample()
    kept = [label.name[:4] not in entries for label in y]
    assert sum(kept) == 31
    return X[kept], y[kept]


@pytest.mark.parametrize("name", SHIPPED)
def test_floors(name, untrained, request):
    largest = os.environ.get("SSP_LARGEST_MODEL", "esm2-8m")
    if list(SHIPPED).index(name) > list(SHIPPED).index(largest):
        pytest.skip(f"SSP_LARGEST_MODEL={name} downloads and tests it")
    if name != "default":
        request.getfixturevalue("esm")
    X, y = untrained
    results = load_model(name).predict(X)
    precision, _, f1 = metrics.pair_precision_recall_f1(y, results)
    assert metrics.q3_score(y, results) >= FLOORS[name][0]
    assert f1 >= FLOORS[name][1]
    assert precision >= 0.58
    assert not any(map(faults_of, results))
