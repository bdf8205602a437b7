"""Tune shipped models on 50 chains of clusters that their networks have never seen."""

from copy import deepcopy

import numpy as np
from common import load_with_cache, model_parser, print_table
from training_chains import default_chains, training_chains

from sklearn_ssp.estimators.parts import last_step
from sklearn_ssp.models.recipes import WITH_TRACKS

N_CHAINS, N_UNRELATED = 50, 150


def choices(y, held_out):
    """For each way to choose chains: those to tune on, their relatives, and unrelated ones."""
    clusters = {label.cluster: {} for label in np.random.default_rng(0).permutation(held_out)}
    for label in y:
        clusters.get(label.cluster, {}).setdefault(label.sequence, label)
    families = [list(members.values()) for members in clusters.values() if members]
    unrelated = [members[0] for members in families[:N_UNRELATED]]
    singles = [members[0] for members in families[N_UNRELATED:]]
    families = [members for members in families[N_UNRELATED:] if len(members) > 1]
    own, relatives = zip(*(members[:2] for members in families[:N_CHAINS]), strict=True)
    yield "at random", own, relatives, unrelated
    helical = sorted(singles, key=lambda label: label.states.count("E") / len(label))
    yield "the most helical", helical[:N_CHAINS], (), unrelated


def main():
    # The other models' held_out_ counts in a list of chains that is no longer made.
    arguments, rows = model_parser(__doc__, WITH_TRACKS).parse_args(), []
    y = arguments.data.load("train_labels", "train_pairs")[1]
    for name in arguments.models:
        model = load_with_cache(name, arguments.cache)
        shipped = last_step(model)[0]
        chains = (default_chains if name == "default" else training_chains)(arguments.data)
        held_out = [label for label in chains[shipped.held_out_] if label.scored.any()]
        for title, *sets in choices(y, held_out):
            sets = [(last_step(model, [one.sequence for one in own])[1], own) for own in sets]
            tuned = deepcopy(shipped).set_params(warm_start=True).fit(*sets[0])
            gains = [
                f"{100 * (tuned.score(*own) - shipped.score(*own)):+.1f}" if own[1] else ""
                for own in sets
            ]
            rows.append((f"`{name}`", title, len(sets[0][1]), *gains))
    columns = ["change in Q3 on those chains", "on their relatives", "on unrelated chains"]
    print_table(["model", "chains chosen", "count", *columns], rows)


if __name__ == "__main__":
    main()
