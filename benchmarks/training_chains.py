"""The chains from which the shipped ESM-2 heads learn, and the labels that each source gives."""

from dataclasses import replace

import numpy as np

from sklearn_ssp.annotation import object_array

HELD_OUT_SHARE, HELD_OUT_TRACKS_SHARE = 0.05, 0.1


def with_names(label, **names):
    return replace(label, tracks={names.get(k, k): one for k, one in label.tracks.items()})


def structures(data):
    """One chain of each cluster. Pairs count most, and then a surface measured on the lone chain."""
    sources = [[], [], []]
    for label, record in data.with_records("train_pairs"):
        is_alone = record.get("rsa_alone", True)
        sources[not is_alone].append(label if is_alone else with_names(label, rsa="rsa_in_complex"))
    sources[2] = [with_names(one, rsa="rsa_promod") for one in data.load("train_promod")[1]]
    sources.append([with_names(one, disorder="unresolved") for one in data.load("train_labels")[1]])
    chosen, rng = {}, np.random.default_rng(0)
    for labels in sources:
        for k in rng.permutation(len(labels)):
            chosen.setdefault(labels[k].cluster, labels[k])
    return list(chosen.values())


def disordered(data):
    for label, record in data.with_records("train_disorder"):
        if "zscore" in record:
            tracks = {"zscore": record["zscore"], "nmr_disorder": label.tracks["disorder"]}
            label = replace(label, tracks=tracks)
        yield label


def training_chains(data):
    return object_array([*structures(data), *disordered(data), *data.load("train_membrane")[1]])
