"""Fitting and predicting, for `every_feature.py`. Each function makes a `Job` of a `Workload`."""

from functools import cache, partial

import numpy as np
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB
from workloads import FEW_CHAINS, Job, against_products, default_model

import sklearn_ssp as ssp
from sklearn_ssp.datasets import load_sample
from sklearn_ssp.esm.checkpoints import PUBLISHED
from sklearn_ssp.estimators.targets import scored_rows

TRAINING_PASSES = 3  # Forwards, back to the inputs, and back to the weights.
LOCAL, SHEET = ssp.LocalSSClassifier(random_state=0), ssp.TwoWindowSheetClassifier(random_state=0)
STACK = ssp.EnergyAnnealingPredictor(random_state=0)
ELM, POTENTIALS = ssp.ELMPSOClassifier(random_state=0), ssp.ThreadingPotentials(random_state=0)
ESM = "esm2-8m"


@cache
def fitted(estimator):
    return clone(estimator).fit(*load_sample())


def n_products(model, X):
    """The multiplications in one pass of the proteins through a model's networks."""
    if hasattr(model, "sheet_"):
        return n_products(model.local_, X) + n_products(model.sheet_, X)
    layers = [layer for network in model.networks_ for layer in network.items()]
    return sum(map(len, X)) * sum(one.size for name, one in layers if name.endswith("matrix"))


def fit_network(estimator, workload):
    X, y = workload.training
    count = TRAINING_PASSES * estimator.n_epochs * n_products(fitted(estimator), X)
    return against_products(partial(clone(estimator).fit, X, y), count)


def fit_stack(workload):
    X, y = workload.training

    def networks():
        for part in (LOCAL, SHEET) * STACK.cv:  # The folds and the refit add up to this many.
            clone(part).fit(X, y)

    return Job(partial(clone(STACK).fit, X, y), "its networks' fits", networks)


def predict(load, method, workload):
    model, (X, _) = load(), workload.chains()
    return against_products(partial(getattr(model, method), X), n_products(model, X))


def table(workload):
    features, y = workload.features
    return scored_rows(features[:, 0], y)


def fit_elm(workload):
    rows, states = table(workload)
    size, n_rows = np.mean(ELM.n_hidden), min(len(rows), ELM.max_samples)
    fitting = (1 - ELM.validation_fraction) * size / 2  # The Gram matrix is symmetric.
    n_trials = ELM.n_estimators * ELM.n_particles * (ELM.n_steps + 1)
    count = n_trials * n_rows * size * (rows.shape[1] + fitting)
    return against_products(partial(clone(ELM).fit, rows, states), count)


def predict_elm(workload):
    rows, states = table(workload)
    model = clone(ELM).set_params(n_steps=1).fit(rows, states)
    count = 2 * rows.size * model.n_hidden_.sum()  # Double precision takes twice as long.
    return against_products(partial(model.predict, rows), count)


def per_residue(method, workload):
    (features, y), (rows, states) = workload.features, table(workload)
    model = ssp.PerResidue(GaussianNB()).fit(features, y)
    if method == "fit":
        work, alone = partial(model.fit, features, y), partial(GaussianNB().fit, rows, states)
    else:
        work, alone = partial(model.predict, features), lambda: model.estimator_.predict_proba(rows)
    return Job(work, "the bare classifier", alone)


def own_labels(kind, method, workload):
    X, y = workload.training
    labels = [label.state_codes for label in y]
    model = kind(random_state=0).fit(X, labels)
    count = n_products(model.estimator_, X)
    if method == "fit":
        work, count = partial(model.fit, X, labels), TRAINING_PASSES * model.n_epochs * count
    else:
        work = partial(model.predict, X)
    return against_products(work, count)


def tune(workload):
    (X, y), model = workload.chains(FEW_CHAINS), default_model()
    return Job(lambda: clone(model).start_from(model).fit(X, y))


def potentials(method, workload):
    return Job(partial(getattr(clone(POTENTIALS), method), *workload.training))


def thread(workload):
    (X, _), model = workload.chains(), fitted(POTENTIALS)
    # A product, a quotient and three sums, for each residue on each position of the templates.
    count = 5 * sum(map(len, X)) * model.library_["factors"].shape[1]
    return against_products(partial(model.transform, X), count)


def embed(load, method, workload):
    (X, _), (_, _, n_layers, width) = workload.chains(FEW_CHAINS), PUBLISHED[ESM]
    count = sum(n_layers * width * len(one) * (12 * width + 2 * len(one)) for one in X)
    return against_products(partial(getattr(load(ESM), method), X), count)


def consensus(workload):
    family = ssp.Alignment(workload.family())
    return Job(partial(ssp.FamilyConsensus(default_model()).predict, [family]))


def split(workload):
    return Job(lambda: list(ssp.ClusterKFold(3).split(*workload.training)))


ESTIMATORS = {
    "`LocalSSClassifier.fit`": partial(fit_network, LOCAL),
    "`LocalSSClassifier.predict`": partial(predict, partial(fitted, LOCAL), "predict"),
    "`TwoWindowSheetClassifier.fit`": partial(fit_network, SHEET),
    "`TwoWindowSheetClassifier.predict`": partial(predict, partial(fitted, SHEET), "predict"),
    "`TwoWindowSheetClassifier.predict_proba`": partial(
        predict, partial(fitted, SHEET), "predict_proba"
    ),
    "`EnergyAnnealingPredictor.fit`": fit_stack,
    "`EnergyAnnealingPredictor.predict`": partial(predict, partial(fitted, STACK), "predict"),
    "`EnergyAnnealingPredictor.trace`": partial(predict, partial(fitted, STACK), "trace"),
    "`ThreadingPotentials.fit`": partial(potentials, "fit"),
    "`ThreadingPotentials.fit_transform`": partial(potentials, "fit_transform"),
    "`ThreadingPotentials.transform`": thread,
    "`ELMPSOClassifier.fit`": fit_elm,
    "`ELMPSOClassifier.predict`": predict_elm,
    "`PerResidue.fit`": partial(per_residue, "fit"),
    "`PerResidue.predict`": partial(per_residue, "predict"),
    **{
        f"`{kind.__name__}.{method}`": partial(own_labels, kind, method)
        for kind in (ssp.ResidueClassifier, ssp.ResidueRegressor)
        for method in ("fit", "predict")
    },
    "`ESMEmbedder.transform`": partial(embed, ssp.ESMEmbedder, "transform"),
    "the same without pairs": partial(embed, partial(ssp.ESMEmbedder, pairs=False), "transform"),
    f"`{ESM}`": partial(embed, ssp.load_model, "predict"),
    "`default`": partial(predict, default_model, "predict"),
    "`default` without pairs": partial(predict, partial(default_model, pairs=False), "predict"),
    "`default`, a warm start": tune,
    "`FamilyConsensus.predict`": consensus,
    "`load_model`": lambda _: Job(ssp.load_model),
    "`ClusterKFold.split`": split,
}
