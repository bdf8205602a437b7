"""Rings of strands, the strands' names, and the topology diagram."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot
from toys import toy_barrel

from sklearn_ssp import Annotation, Helix, plot
from sklearn_ssp.barrels import strand_names
from sklearn_ssp.datasets import load_sample
from sklearn_ssp.energy.membrane_barrels import missing_pairs
from sklearn_ssp.plot.sheets import draw_sheets


def names_of(annotation):
    return strand_names(annotation.strands, annotation.ladders)


def without(annotation, *residues):
    states = "".join("C" if k in residues else one for k, one in enumerate(annotation.states))
    pairs = [pair for pair in annotation.pairs if not {*pair[:2]} & {*residues}]
    return replace(annotation, states=states, pairs=pairs)


def test_helices_end_at_breaks():
    assert Annotation("HHHHHHCHHH", breaks=[2]).helices == (Helix(0, 3), (3, 6), (7, 10))


@given(st.integers(2, 26), st.booleans())
def test_a_ring_of_five_or_more_is_a_barrel(count, is_closed):
    expected = (tuple(range(count)),) * (is_closed and count >= 5)
    assert toy_barrel(count, is_closed).barrels == expected


@given(st.permutations(range(1, 8)))
def test_the_order_goes_round_from_the_first_strand(rest):
    ring = [0, *rest]
    links = zip(ring, [*rest, 0], strict=True)
    pairs = [(10 * a + k, 10 * b + k, "parallel") for a, b in links for k in range(2, 8)]
    [found] = Annotation("CCEEEEEECC" * 8, pairs).barrels
    assert list(found) == min(ring, [0, *reversed(rest)])


def test_a_kinked_strand_counts_once():
    kinked = without(toy_barrel(8), 24, 25)
    assert (len(kinked.strands), kinked.barrels) == (9, ((0, 1, 2, 4, 5, 6, 7, 8),))
    assert names_of(kinked)[:5] == ["1", "2", "3a", "3b", "4"]


def test_two_sheets_that_share_long_strands_are_no_barrel():
    """Each long strand has its partners at different ends, so they lie on no two sides of it."""
    states = "E" * 16 + "CCCC" + "CCEEEEEECC" * 4 + "E" * 16
    starts = [(0, 22), (22, 32), (32, 60), (10, 42), (42, 52), (52, 70)]
    pairs = [(i + k, j + k, "parallel") for i, j in starts for k in range(6)]
    annotation = Annotation(states, pairs)
    assert (len(annotation.sheets[0]), annotation.barrels) == (6, ())


def test_a_stray_bridge_is_no_short_cut():
    barrel = toy_barrel(12)
    assert replace(barrel, pairs=[*barrel.pairs, (12, 82, "parallel")]).barrels == barrel.barrels


def test_bridges_have_no_number_and_a_large_barrel_takes_the_numbers():
    assert names_of(Annotation("CECEECCECEE")) == ["", "1", "", "2"]
    barrel = toy_barrel(8)
    longer = replace(barrel, states=f"{barrel}CECCEECEE", sequence=None)
    assert names_of(longer) == [*"12345678", "", "A", "B"]


def test_real_barrels_are_rings_in_space():
    barrels = [(label, ring) for label in load_sample()[1] for ring in label.barrels]
    assert barrels
    for label, ring in barrels:
        atoms = [label.coordinates[slice(*label.strands[k])] for k in ring]
        for own, following in zip(atoms, [*atoms[1:], atoms[0]], strict=True):
            assert np.linalg.norm(own[:, None] - following, axis=2).min() < 7


def test_a_barrel_is_unrolled_from_its_first_strand_and_closes_on_a_copy_of_it():
    drawing = draw_sheets(replace(toy_barrel(16), name="a/101-260"))
    inside = sorted((one.x, one.text) for one in drawing.texts if len(one.text) < 3)
    assert [text for _, text in inside if text.isdigit()] == [*map(str, range(1, 17)), "1"]
    assert {"N", "C", "103", "258", "a closed barrel of 16 strands"} < {
        t.text for t in drawing.texts
    }
    rungs = [one for one in drawing.shapes if one.kind == "antiparallel"]
    assert len(rungs) == 16 * 6
    assert max(np.ptp(one.points[:, 0]) for one in drawing.shapes if one.width) < 4


def test_every_mark_has_a_key_and_every_helix_is_drawn_or_counted():
    for label in load_sample()[1]:
        drawing = draw_sheets(label)
        assert {one.kind for one in drawing.shapes} == {entry.text for entry in drawing.key()}
        texts = [one.text for one in drawing.texts]
        assert (texts.count("N"), texts.count("C")) >= (1, 1)
        hidden = sum(int(text) for text in texts if text.startswith("+"))
        drawn = sum(one.kind == "helix" for one in drawing.shapes)
        assert drawn <= len(label.helices) <= drawn + hidden


@pytest.mark.parametrize("name", ["sp|P02931|OMPF_ECOLI Outer membrane porin F " * 3, "ABC_" * 50])
@pytest.mark.parametrize("count", [2, 22])
def test_a_long_title_and_the_key_fit_the_picture(name, count):
    figure = plot.TopologyDisplay.from_predictions(replace(toy_barrel(count), name=name)).figure_
    figure.canvas.draw()
    for part in (figure.axes[0].title, figure.axes[0].get_legend()):
        assert figure.bbox.contains(*part.get_window_extent().min)
        assert figure.bbox.contains(*part.get_window_extent().max)
    pyplot.close(figure)


def test_the_ruler_shows_the_names_numbers():
    ax = plot.TrackDisplay.from_predictions(replace(toy_barrel(8), name="p53/94-173")).ax_
    ticks = {label.get_text(): label.get_position()[0] for label in ax.get_xticklabels()}
    assert ticks["100"] == 7
    pyplot.close(ax.figure)


def closing_of(barrel, lacking=(), face=1):
    """What the membrane track adds. Each strand's middle lies one residue beyond the last one's."""
    count = len(barrel.strands)
    rows = [
        (2 + 10 * k + m, 17 + 10 * k - m - (-1) ** k, 0)
        for k in range(count - 1)
        if k not in lacking
        for m in range(1, 5)
    ]
    tracks = {"membrane": "--BBBBBB--" * count, "rsa": np.resize([0.5, 0.0], 10 * count)}
    tracks["rsa"][-10:] = np.roll(tracks["rsa"][-10:], face < 0)
    return missing_pairs(tracks, np.array(rows), np.full(len(rows), 0.9))


def test_a_membrane_barrel_is_closed_at_its_usual_shear():
    rows, probabilities = closing_of(toy_barrel(8))
    # Seven rises of one leave three of the shear of ten.
    assert sorted(rows.tolist()) == [[i, 82 - i, 0] for i in range(5, 8)]
    assert 0.6 < probabilities.min() < 0.9
    assert closing_of(toy_barrel(8), face=-1)[1].max() < 0.5


def test_no_barrel_is_made_up_from_the_track_alone():
    assert len(closing_of(toy_barrel(12), lacking=[3])[0]) > 6
    assert len(closing_of(toy_barrel(12), lacking=[1, 3, 5])[0]) == 0
    assert len(closing_of(toy_barrel(4))[0]) == 0
