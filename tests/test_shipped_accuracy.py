"""Each shipped model keeps its accuracy on the sample's chains that it was not trained on.

The larger models are a large download, so they run only up to the one in SSP_LARGEST_MODEL.
"""

import os
import re
from pathlib import Path

import pytest
from plain_structures import faults_of

from sklearn_ssp import load_model, metrics
from sklearn_ssp.datasets import load_sample
from sklearn_ssp.models.recipes import SHIPPED, WITH_TRACKS

# Q3 and pair F1: about one and two points under the measured ones, for other processors' rounding.
FLOORS = {
    "default": (0.755, 0.29),
    "esm2-8m": (0.792, 0.385),
    "esm2-35m": (0.832, 0.585),
    "esm2-150m": (0.855, 0.755),
    "esm2-650m": (0.866, 0.81),
}
CHAINS = Path(__file__).parents[1] / "benchmarks" / "chains"
OMPX = (
    "MKKIACLSALAAVLAFTAGTSVAATSTVTGGYAQSDAQGQMNKMGGFNLKYRYEEDNSPLGVIGSFTYTEKSRTASSGDYNKNQYYGITA"
    "GPAYRINDWASIYGVVGVGYGKFQTTEYPTYKHDTSDYGFSYGAGLQFNPMENVALDFSYEQSRIRSVDVGTWIAGVGYRF"
)
ATP_SYNTHASE_C = "MENLNMDLLYMAAAVMMGLAAIGAAIGIGILGGKFLEGAARQPDLIPLLRTQFFIVMGLVDAIPMIAVGLGLYVMFAVA"
P53_START = (
    "MEEPQSDPSVEPPLSQETFSDLWKLLPENNVLSPLPSQAMDDLMLSPDDIEQWFTEDPGPDEAPRMPEAAPPVAPAPAAPTPAAPAPAPS"
)
UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"


@pytest.fixture(scope="module")
def untrained():
    lists = [path.read_text("utf-8").splitlines() for path in CHAINS.glob("train_*.tsv")]
    entries = {line[:4].lower() for lines in lists for line in lines}
    X, y = load_sample()
    kept = [label.name[:4] not in entries for label in y]
    assert sum(kept) == 31
    return X[kept], y[kept]


def shipped(name, request, **settings):
    largest = os.environ.get("SSP_LARGEST_MODEL", "esm2-8m")
    if list(SHIPPED).index(name) > list(SHIPPED).index(largest):
        pytest.skip(f"SSP_LARGEST_MODEL={name} downloads and tests it")
    if name != "default":
        request.getfixturevalue("esm")
    return load_model(name, **settings)


@pytest.mark.parametrize("name", SHIPPED)
def test_floors(name, untrained, request):
    X, y = untrained
    results = shipped(name, request).predict(X)
    precision, _, f1 = metrics.pair_precision_recall_f1(y, results)
    assert metrics.q3_score(y, results) >= FLOORS[name][0]
    assert f1 >= FLOORS[name][1]
    assert precision >= 0.58
    assert not any(map(faults_of, results))


@pytest.mark.parametrize("name", ["esm2-35m", "esm2-150m"])
def test_a_membrane_barrel_is_closed(name, request):
    [result] = shipped(name, request).predict([OMPX])
    assert (list(map(len, result.barrels)), bool(faults_of(result))) == ([8], False)


@pytest.mark.parametrize("name", WITH_TRACKS)
@pytest.mark.parametrize("pairs", [True, False])
def test_the_tracks_of_well_known_proteins(name, pairs, request):
    X = [OMPX, ATP_SYNTHASE_C, P53_START, UBIQUITIN]
    results = shipped(name, request, pairs=pairs).predict(X)
    barrel, helical, disordered, globular = (result.tracks for result in results)
    assert list(globular) == ["disorder", "rsa", "phi", "psi", "membrane"]
    assert re.fullmatch("S{21,25}(-+B+){8}-*", barrel["membrane"])
    assert re.fullmatch("(-+H+){2}-*", helical["membrane"])
    assert set(disordered["membrane"] + globular["membrane"]) == {"-"}
    assert disordered["disorder"].mean() > 0.6
    assert globular["disorder"][:70].mean() < 0.15
    core, surface = [2, 4, 25, 29, 42, 66], [15, 17, 23, 31, 50, 62]
    room = (0.25, 0.25) if name == "default" else (0.2, 0.35)  # Around the usual cut.
    assert globular["rsa"][core].max() < room[0] <= room[1] < globular["rsa"][surface].min()
    assert globular["phi"][24:32] == pytest.approx(-63, abs=15)
    assert globular["psi"][24:32] == pytest.approx(-42, abs=15)
    assert globular["psi"][2:6] == pytest.approx(135, abs=30)
