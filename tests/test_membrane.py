"""Decoding the membrane track into segments that can exist."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_ssp.nn.membrane import LETTERS
from sklearn_ssp.nn.tasks import make_task

SIGNAL, LOOP = "S" * 22, "-" * 8


def decode(probabilities, letters=LETTERS):
    return make_task("membrane", {"kind": "classes", "letters": letters}).decode(probabilities)


def sure_of(track, sureness=0.97):
    is_own = np.array(list(track))[:, None] == np.array(list(LETTERS))
    return np.where(is_own, sureness, (1 - sureness) / 3)


def barrel(n_strands):
    return LOOP + ("B" * 9 + LOOP) * n_strands


def can_exist(track):
    n_strands = len(re.findall("B+", track))
    is_barrel = n_strands in (0, 4, 19) or (n_strands >= 8 and n_strands % 2 == 0)
    segments = r"(S{12,70}(?![BH]))?(-|(?<![HB])H{12,45}(?![HB])|(?<![HB])B{6,20}(?![HB]))*"
    return bool(re.fullmatch(segments, track)) and is_barrel and not {"B", "H"} <= set(track)


@given(
    st.lists(st.tuples(st.sampled_from("--BBBHS"), st.integers(1, 60)), min_size=1, max_size=40),
    st.floats(0.3, 0.9999),
)
def test_any_probabilities_give_segments_that_can_exist(runs, sureness):
    wished = "".join(letter * length for letter, length in runs)
    track = decode(sure_of(wished, sureness))
    assert (len(track), can_exist(track)) == (len(wished), True)


@pytest.mark.parametrize(
    "track",
    ["-", LOOP, SIGNAL + LOOP, SIGNAL + (LOOP + "H" * 20) * 7, "H" * 21 + LOOP]
    + [SIGNAL + barrel(count) for count in (4, 8, 16, 19, 22, 26, 36)],
)
def test_a_sure_and_possible_track_is_kept(track):
    assert decode(sure_of(track)) == track


@pytest.mark.parametrize(
    "track", [LOOP * 9 + SIGNAL + LOOP, LOOP + "HHH" + LOOP, barrel(1), barrel(2), "SSS" + LOOP * 3]
)
def test_an_impossible_segment_is_dropped(track):
    assert set(decode(sure_of(track))) == {"-"}


def test_a_barrel_gets_back_the_strand_that_was_nearly_seen():
    probabilities = sure_of(barrel(8))
    probabilities[8:17] = [0.6, 0.38, 0.01, 0.01]
    track = decode(probabilities)
    assert (track[8:17].strip("-"), track[17:]) == ("B" * 6, barrel(8)[17:])


def test_a_strand_is_not_split_to_make_room_for_a_doubtful_one():
    track = LOOP + "B" * 14 + barrel(7) + LOOP * 4
    probabilities = sure_of(track)
    probabilities[14:16] = [0.2, 0.78, 0.01, 0.01]
    probabilities[-20:-14] = [0.37, 0.61, 0.01, 0.01]
    assert decode(probabilities) == track


def test_a_users_model_may_know_only_some_kinds_of_segment():
    track = LOOP + "H" * 20 + LOOP
    assert decode(sure_of(track)[:, [0, 2]], "-H") == track
