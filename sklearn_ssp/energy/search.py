"""Lowering a chain's energy: steepest descent and simulated annealing."""

from typing import NamedTuple

import numpy as np

from sklearn_ssp.energy.terms import (
    LADDER_REACH,
    LONGEST_MOVE,
    N_TERMS,
    Configuration,
    Rules,
    around,
    keep,
    new_journal,
    pair_up,
    paired_run,
    partner,
    relabel,
    terms,
    undo,
    unpair,
)
from sklearn_ssp.pairing.rows import NONE
from sklearn_ssp.runtime.compiled import kernel, step
from sklearn_ssp.runtime.streams import below, new_stream, uniform

# A site has a move for each state. A link has two: off with its ends melted or kept, or else on.
_SITE_MOVES, _LINK_MOVES = 3, 2
_ROUNDING = 1e-9
_HOPELESS = 12.0  # In units of the temperature: such a move passes once in 160,000 tries.


@step
def count_moves(sites: np.ndarray, links: np.ndarray) -> int:
    return _SITE_MOVES * len(sites) + _LINK_MOVES * len(links)


@step
def make_move(
    sites: np.ndarray,
    links: np.ndarray,
    weights: np.ndarray,
    rules: Rules,
    journal: np.ndarray,
    move: int,
    span: int,
) -> float:
    """Apply a numbered move to `span` sites or rungs in a row. Returns the change of energy."""
    change = 0.0
    if move < _SITE_MOVES * len(sites):
        first, state = move // _SITE_MOVES, move % _SITE_MOVES
        for i in range(first, min(first + span, len(sites))):
            change += relabel(sites, links, weights, rules, journal, i, state)
        return change
    move -= _SITE_MOVES * len(sites)
    link, melt = move // _LINK_MOVES, move % _LINK_MOVES == 0
    was_on = links[link]["on"]
    for _ in range(span):
        if links[link]["on"] == was_on:
            if was_on:
                change += unpair(sites, links, weights, rules, journal, link, melt)
            else:
                change += pair_up(sites, links, weights, rules, journal, link)
        link = links[link]["next"]
        if link == NONE:
            break
    return change


@step
def _mark_stale(
    sites: np.ndarray, links: np.ndarray, rules: Rules, changed: int, stale: np.ndarray
) -> None:
    """A move reads its sites, their partners, and the neighbours of both.

    To keep sheets possible, it also reads the runs of paired sites and the pairs nearby.
    """
    first, last, reach = changed, changed, 0
    if rules.possible_sheets:
        (first, last), reach = paired_run(sites, changed, changed), LADDER_REACH
    for i in range(max(first - 1, 0), min(last + 2, len(sites))):
        for slot in range(-1, sites[i]["degree"]):
            centre = i if slot < 0 else partner(links, np.int64(sites[i]["links"][slot]), i)
            for near in around(sites, centre, reach):
                stale[near] = True


@kernel
def descend(sites: np.ndarray, links: np.ndarray, weights: np.ndarray, rules: Rules) -> float:
    """Make the single change that lowers the energy most, until none does. Returns the total."""
    journal = new_journal()
    changes = np.zeros(count_moves(sites, links))
    stale = np.ones(len(sites), dtype=np.bool_)
    total, one = 0.0, np.int64(1)
    while True:
        best = 0
        for move in range(len(changes)):
            link = (move - _SITE_MOVES * len(sites)) // _LINK_MOVES
            if (
                stale[move // _SITE_MOVES]
                if link < 0
                else stale[links[link]["i"]] or stale[links[link]["j"]]
            ):
                changes[move] = make_move(sites, links, weights, rules, journal, move, one)
                undo(sites, links, journal)
            if changes[move] < changes[best]:
                best = move
        if not changes[best] < -_ROUNDING:
            return total
        total += make_move(sites, links, weights, rules, journal, best, one)
        stale.fill(False)
        for entry in range(1, journal[0, 0] + 1):
            index = journal[entry, 0]
            if journal[entry, 1] == NONE:
                _mark_stale(sites, links, rules, np.int64(links[index]["i"]), stale)
                _mark_stale(sites, links, rules, np.int64(links[index]["j"]), stale)
            else:
                _mark_stale(sites, links, rules, index, stale)
        keep(journal)


@kernel
def sweep(
    sites: np.ndarray,
    links: np.ndarray,
    weights: np.ndarray,
    rules: Rules,
    temperatures: np.ndarray,
    stream: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """At each temperature, put one Metropolis move to every site and link.

    Returns how often each site ended a sweep in each state and each link ended it on, and the
    change of energy up to the end of each sweep. The chain is left in the lowest of those states.
    """
    state_visits, link_visits = np.zeros((len(sites), 3)), np.zeros(len(links))
    trace, journal = np.zeros(len(temperatures)), new_journal()
    best_sites, best_links = sites.copy(), links.copy()
    energy, lowest = 0.0, np.inf
    for index, temperature in enumerate(temperatures):
        for item in range(len(sites) + len(links)):
            if item < len(sites):
                move = _SITE_MOVES * item + (sites[item]["state"] + 1 + below(stream, 2)) % 3
            else:
                move = len(sites) + _LINK_MOVES * item + below(stream, _LINK_MOVES)
            # Half of all moves are single changes, and longer ones grow rarer.
            span = 1 + int(LONGEST_MOVE * uniform(stream) ** 3)
            change = make_move(sites, links, weights, rules, journal, move, span)
            barrier = change / temperature
            if barrier <= 0 or (barrier < _HOPELESS and uniform(stream) < np.exp(-barrier)):
                energy += change
                keep(journal)
            else:
                undo(sites, links, journal)
        trace[index] = energy
        for i in range(len(sites)):
            state_visits[i, sites[i]["state"]] += 1
        for link in range(len(links)):
            link_visits[link] += links[link]["on"]
        if energy < lowest:
            lowest = energy
            _copy(sites, best_sites)
            _copy(links, best_links)
    _copy(best_sites, sites)
    _copy(best_links, links)
    return state_visits, link_visits, trace


@step
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for index in range(len(source)):
        target[index] = source[index]


class Annealing(NamedTuple):
    state_frequencies: np.ndarray
    link_frequencies: np.ndarray
    trace: np.ndarray  # The energy after each sweep, and then after any final descent.


def cool(
    configuration: Configuration,
    weights: np.ndarray,
    rules: Rules,
    temperatures: np.ndarray,
    seed: int,
) -> Annealing:
    """Take an all-coil chain to a random valid state, and cool it from there."""
    stream = new_stream(seed)
    sweep(*configuration, np.zeros(N_TERMS), rules, np.ones(1), stream)
    start = weights @ terms(configuration)
    state_visits, link_visits, trace = sweep(*configuration, weights, rules, temperatures, stream)
    n_sweeps = len(temperatures)
    return Annealing(state_visits / n_sweeps, link_visits / n_sweeps, start + trace)


def anneal(
    configuration: Configuration,
    weights: np.ndarray,
    rules: Rules,
    temperatures: np.ndarray,
    seed: int,
) -> Annealing:
    """Cool the chain, and then descend to a minimum."""
    run = cool(configuration, weights, rules, temperatures, seed)
    lowest = run.trace.min() + descend(*configuration, weights, rules)
    return run._replace(trace=np.append(run.trace, lowest))
