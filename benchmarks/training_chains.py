"""The chains from which the shipped models learn, and the labels that each source gives."""

from dataclasses import replace

import numpy as np

from sklearn_ssp.annotation import object_array
from sklearn_ssp.datasets import load_sample

# Few chains have labels of disorder, so more of them are needed to calibrate it.
HELD_OUT_SHARE, HELD_OUT_DISORDER_SHARE = 0.04, 0.12
DISORDER_SETS = {"disorder", "nmr_disorder"}
# It makes them two thirds of that set, which is about their share of a proteome.
PLAIN_WEIGHT = 4.0


def with_names(label, **names):
    return replace(label, tracks={names.get(k, k): one for k, one in label.tracks.items()})


def structure_sources(data):
    """Pairs count most, and then the surface of the lone chain."""
    sources = [[], [], []]
    for label, record in data.with_records("train_pairs"):
        is_alone = record.get("rsa_alone", True)
        sources[not is_alone].append(label if is_alone else with_names(label, rsa="rsa_in_complex"))
    sources[2] = [with_names(one, rsa="rsa_promod") for one in data.load("train_promod")[1]]
    sources.append([with_names(one, disorder="unresolved") for one in data.load("train_labels")[1]])
    return sources


def one_of_each_cluster(sources):
    chosen, rng = {}, np.random.default_rng(0)
    for labels in sources:
        for k in rng.permutation(len(labels)):
            chosen.setdefault(labels[k].cluster, labels[k])
    # The tests score the models on the sample, so the largest source must not add to what they saw.
    sample = {label.name[:4].upper() for label in load_sample()[1]}
    return [
        label
        for label in chosen.values()
        if not ("rsa_promod" in label.tracks and label.name[:4] in sample)
    ]


def disordered(data):
    for label, record in data.with_records("train_disorder"):
        if "zscore" in record:
            tracks = {"zscore": record["zscore"], "nmr_disorder": label.tracks["disorder"]}
            label = replace(label, tracks=tracks)
        yield label


def training_chains(data):
    """Those of the ESM-2 models."""
    others = [*disordered(data), *data.load("train_membrane")[1]]
    return object_array([*one_of_each_cluster(structure_sources(data)), *others])


def default_chains(data):
    """They lose their tracks, which that model does not predict."""
    labels = data.load("train_labels", "train_pairs")[1]
    return object_array(replace(label, tracks={}) for label in labels)


def offline_chains(data, held_out):
    """Those of `default`'s last stage, and its held-out ones. `held_out` are of the first stage."""
    alone, in_complex, _, unresolved = sources = structure_sources(data)
    promod = [one for one in one_of_each_cluster(sources) if "rsa_promod" in one.tracks]
    others = object_array([*disordered(data), *data.load("train_membrane")[1]])
    held = {
        label.cluster for label in (*default_chains(data)[held_out], *others[is_held_out(others)])
    }
    labels = object_array([*alone, *in_complex, *promod, *unresolved, *others])
    is_held = np.array([label.cluster in held for label in labels])
    return labels[~is_held], labels[is_held]


def sample_weights(labels):
    """The membrane set holds few plain proteins, so each stands for several."""
    is_plain = [set(label.tracks.get("membrane", "?")) - {"?"} == {"-"} for label in labels]
    return np.where(is_plain, PLAIN_WEIGHT, 1.0)


def is_held_out(labels):
    """Which chains the networks never see, so that they can calibrate the model."""
    clusters = sorted({label.cluster for label in labels})
    draws = dict(zip(clusters, np.random.default_rng(0).random(len(clusters)), strict=True))
    held = {
        label.cluster
        for label in labels
        if draws[label.cluster]
        < (HELD_OUT_DISORDER_SHARE if label.tracks.keys() & DISORDER_SETS else HELD_OUT_SHARE)
    }
    return np.array([label.cluster in held for label in labels])
