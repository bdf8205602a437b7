"""The energy of a chain's states and pairs, and the moves that change it.

A configuration is an array of sites (residues) and an array of links (candidate pairs). The energy
is ``weights @ terms(configuration)``. Every move returns its own change of energy, keeps every
constraint, and is written to a journal from which it can be undone.
"""

from typing import NamedTuple

import numpy as np

from sklearn_ssp.alphabet import COIL, STRAND
from sklearn_ssp.pairing.rows import NONE, find_rows
from sklearn_ssp.runtime.compiled import inline_step, kernel, step

# Where each group of weights starts. The paper's energy ends before PAIR_BIAS.
LOCAL, PAIR, NEIGHBOUR, PAIR_BIAS, STACK, UNPAIRED, SECOND_PARTNER, N_TERMS = (
    0, 3, 5, 14, 16, 18, 19, 20
)  # fmt: skip
LONGEST_MOVE = 8
LADDER_REACH = 4  # Two pairs whose ends lie this close join the same two strands.

SITE = np.dtype(
    [("score", "f8", 3), ("links", "i4", 2), ("state", "i4"), ("degree", "i4")], align=True
)
LINK = np.dtype(
    [
        ("score", "f8"),
        ("i", "i4"),
        ("j", "i4"),
        ("direction", "i4"),
        ("on", "i4"),
        ("previous", "i4"),  # The neighbouring rungs of the same ladder, or NONE.
        ("next", "i4"),
    ],
    align=True,
)


class Rules(NamedTuple):
    """The constraints in which the paper's energy, the extended one and the decoding differ."""

    strands_must_pair: bool
    partner_gap: int  # The least distance between the two partners of one residue.
    possible_sheets: bool = False  # No pair crosses a ladder, and each has room for a turn.


PAPER_RULES = Rules(strands_must_pair=True, partner_gap=1)
EXTENDED_RULES = Rules(strands_must_pair=False, partner_gap=5)


class Configuration(NamedTuple):
    sites: np.ndarray
    links: np.ndarray


def make_configuration(
    state_scores: np.ndarray, pairs: np.ndarray, pair_scores: np.ndarray
) -> Configuration:
    """An all-coil chain. `pairs` has distinct rows (i, j, direction) with j >= i + 3."""
    sites = np.zeros(len(state_scores), dtype=SITE)
    sites["score"], sites["state"], sites["links"] = state_scores, COIL, NONE
    links = np.zeros(len(pairs), dtype=LINK)
    links["score"] = pair_scores
    links["i"], links["j"], links["direction"] = pairs.T
    links["previous"] = find_rows(pairs, shift_along_ladder(pairs, -1))
    links["next"] = find_rows(pairs, shift_along_ladder(pairs, 1))
    return Configuration(sites, links)


def shift_along_ladder(pairs: np.ndarray, rungs: int) -> np.ndarray:
    shifted = pairs.copy()
    shifted[:, 0] += rungs
    shifted[:, 1] += rungs * (2 * pairs[:, 2] - 1)
    return shifted


def terms(configuration: Configuration) -> np.ndarray:
    """What each weight multiplies, and so the gradient of the energy."""
    sites, links = configuration
    states, pairs = sites["state"], links[links["on"] == 1]
    stacked = (pairs["next"] != NONE) & (links["on"][pairs["next"]] == 1)
    return np.concatenate(
        [
            -np.bincount(states, sites["score"][np.arange(len(sites)), states], 3),
            -np.bincount(pairs["direction"], pairs["score"], 2),
            np.bincount(3 * states[:-1] + states[1:], minlength=9),
            -np.bincount(pairs["direction"], minlength=2),
            -np.bincount(pairs["direction"], stacked, 2),
            [np.sum((states == STRAND) & (sites["degree"] == 0)), np.sum(sites["degree"] == 2)],
        ]
    )


@kernel
def new_journal() -> np.ndarray:
    """Row 0 holds the number of entries. An entry is (site, old state) or (link, NONE)."""
    # One rung evicts the links of the sites near one end, and each takes up to three entries.
    per_rung = 3 * (2 * (2 * LADDER_REACH + 1) + 3)
    return np.zeros((per_rung * LONGEST_MOVE + 1, 2), dtype=np.int64)


@inline_step
def _record(journal: np.ndarray, index: int, old_state: int) -> None:
    journal[0, 0] += 1
    journal[journal[0, 0], 0] = index
    journal[journal[0, 0], 1] = old_state


@inline_step
def keep(journal: np.ndarray) -> None:
    journal[0, 0] = 0


@inline_step
def undo(sites: np.ndarray, links: np.ndarray, journal: np.ndarray) -> None:
    for entry in range(journal[0, 0], 0, -1):
        if journal[entry, 1] == NONE:
            _switch(sites, links, journal[entry, 0])
        else:
            sites[journal[entry, 0]]["state"] = journal[entry, 1]
    keep(journal)


@inline_step
def partner(links: np.ndarray, link: int, i: int) -> int:
    return links[link]["i"] + links[link]["j"] - i


@inline_step
def _switch(sites: np.ndarray, links: np.ndarray, link: int) -> None:
    links[link]["on"] ^= 1
    for i in (links[link]["i"], links[link]["j"]):
        site = sites[i]
        if links[link]["on"]:
            site["links"][site["degree"]] = link
            site["degree"] += 1
        else:
            if site["links"][0] == link:
                site["links"][0] = site["links"][1]
            site["links"][1] = NONE
            site["degree"] -= 1


@inline_step
def _state_energy(sites: np.ndarray, weights: np.ndarray, i: int, state: int) -> float:
    energy = -weights[LOCAL + state] * sites[i]["score"][state]
    if i > 0:
        energy += weights[NEIGHBOUR + 3 * sites[i - 1]["state"] + state]
    if i + 1 < len(sites):
        energy += weights[NEIGHBOUR + 3 * state + sites[i + 1]["state"]]
    return energy + (weights[UNPAIRED] if state == STRAND else 0.0)


@inline_step
def _set_state(
    sites: np.ndarray, weights: np.ndarray, journal: np.ndarray, i: int, state: int
) -> float:
    """Change the state of a site that has no partner."""
    old = np.int64(sites[i]["state"])
    if old == state:
        return 0.0
    _record(journal, i, old)
    sites[i]["state"] = state
    return _state_energy(sites, weights, i, state) - _state_energy(sites, weights, i, old)


@inline_step
def _toggle(
    sites: np.ndarray, links: np.ndarray, weights: np.ndarray, journal: np.ndarray, link: int
) -> float:
    """Switch a link between two strand sites on or off."""
    pair = links[link]
    direction, was_on = pair["direction"], pair["on"]
    energy = -weights[PAIR + direction] * pair["score"] - weights[PAIR_BIAS + direction]
    for rung in (pair["previous"], pair["next"]):
        if rung != NONE and links[rung]["on"]:
            energy -= weights[STACK + direction]
    for i in (pair["i"], pair["j"]):
        energy += weights[SECOND_PARTNER] if sites[i]["degree"] > was_on else -weights[UNPAIRED]
    _record(journal, link, np.int64(NONE))
    _switch(sites, links, link)
    return -energy if was_on else energy


@step
def unpair(
    sites: np.ndarray,
    links: np.ndarray,
    weights: np.ndarray,
    rules: Rules,
    journal: np.ndarray,
    link: int,
    melt: bool,
) -> float:
    """Remove a pair. With `melt`, or if the rules demand it, unpaired ends turn to coil."""
    change = _toggle(sites, links, weights, journal, link)
    if melt or rules.strands_must_pair:
        for i in (links[link]["i"], links[link]["j"]):
            if sites[i]["degree"] == 0:
                change += _set_state(sites, weights, journal, np.int64(i), np.int64(COIL))
    return change


@inline_step
def _clashes(links: np.ndarray, rules: Rules, held: int, link: int, i: int) -> bool:
    return abs(partner(links, held, i) - partner(links, link, i)) < rules.partner_gap


@step
def _crosses(links: np.ndarray, held: int, link: int) -> bool:
    """Whether the two pairs join the same strands, but cannot be rungs of one ladder."""
    down, across = links[held]["i"] - links[link]["i"], links[held]["j"] - links[link]["j"]
    direction = links[link]["direction"]
    in_order = links[held]["direction"] == direction and down * across * (2 * direction - 1) > 0
    return max(abs(down), abs(across)) <= LADDER_REACH and not in_order


@step
def around(sites: np.ndarray, centre: int, reach: int) -> range:
    return range(max(centre - reach, 0), min(centre + reach + 1, len(sites)))


@step
def paired_run(sites: np.ndarray, i: int, j: int) -> tuple[int, int]:
    """The first and last site of the run of paired sites around i, if i and j count as paired."""
    first = last = i
    while first > 0 and (sites[first - 1]["degree"] or first - 1 == j):
        first -= 1
    while last + 1 < len(sites) and (sites[last + 1]["degree"] or last + 1 == j):
        last += 1
    return first, last


@step
def _closes_a_turn(sites: np.ndarray, links: np.ndarray, link: int) -> bool:
    """Whether the link would leave some pair with no unpaired site between its ends."""
    for i in (np.int64(links[link]["i"]), np.int64(links[link]["j"])):
        j = partner(links, link, i)
        first, last = paired_run(sites, i, j)
        if first <= j <= last:
            return True
        for site in range(first, last + 1):
            for slot in range(sites[site]["degree"]):
                if first <= partner(links, np.int64(sites[site]["links"][slot]), site) <= last:
                    return True
    return False


@step
def _evict_crossing(
    sites: np.ndarray,
    links: np.ndarray,
    weights: np.ndarray,
    rules: Rules,
    journal: np.ndarray,
    link: int,
) -> float:
    change = 0.0
    for near in around(sites, np.int64(links[link]["i"]), LADDER_REACH):
        for slot in range(1, -1, -1):
            held = np.int64(sites[near]["links"][slot])
            if held != NONE and _crosses(links, held, link):
                change += unpair(sites, links, weights, rules, journal, held, np.bool_(False))
    return change


@step
def pair_up(
    sites: np.ndarray,
    links: np.ndarray,
    weights: np.ndarray,
    rules: Rules,
    journal: np.ndarray,
    link: int,
) -> float:
    """Add a pair, evicting those that clash with it. Does nothing if there is no room."""
    ends = (np.int64(links[link]["i"]), np.int64(links[link]["j"]))
    if rules.possible_sheets and _closes_a_turn(sites, links, link):
        return 0.0
    for i in ends:
        first, second = np.int64(sites[i]["links"][0]), np.int64(sites[i]["links"][1])
        if second != NONE and not (
            _clashes(links, rules, first, link, i) or _clashes(links, rules, second, link, i)
        ):
            return 0.0
    change = 0.0
    for i in ends:
        for slot in range(1, -1, -1):
            held = np.int64(sites[i]["links"][slot])
            if held != NONE and _clashes(links, rules, held, link, i):
                change += unpair(sites, links, weights, rules, journal, held, np.bool_(False))
    if rules.possible_sheets:
        change += _evict_crossing(sites, links, weights, rules, journal, link)
    for i in ends:
        change += _set_state(sites, weights, journal, i, np.int64(STRAND))
    return change + _toggle(sites, links, weights, journal, link)


@inline_step
def relabel(
    sites: np.ndarray,
    links: np.ndarray,
    weights: np.ndarray,
    rules: Rules,
    journal: np.ndarray,
    i: int,
    state: int,
) -> float:
    """Give a site a state, dropping its pairs if it leaves the strand."""
    if state == sites[i]["state"] or (state == STRAND and rules.strands_must_pair):
        return 0.0
    change = 0.0
    while sites[i]["degree"]:
        held = np.int64(sites[i]["links"][0])
        change += unpair(sites, links, weights, rules, journal, held, np.bool_(False))
    return change + _set_state(sites, weights, journal, i, state)


@kernel
def impose(
    sites: np.ndarray, links: np.ndarray, rules: Rules, states: np.ndarray, chosen: np.ndarray
) -> None:
    """Put an all-coil chain in the valid state nearest to `states` and the links `chosen`."""
    weights, journal = np.zeros(N_TERMS), new_journal()
    for i in range(len(sites)):
        relabel(sites, links, weights, rules, journal, i, np.int64(states[i]))
        keep(journal)
    for link in chosen:
        if states[links[link]["i"]] == STRAND and states[links[link]["j"]] == STRAND:
            pair_up(sites, links, weights, rules, journal, link)
            keep(journal)
