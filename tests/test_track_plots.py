"""The rows that `TrackDisplay` draws for tracks."""

from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from matplotlib import pyplot

from sklearn_ssp import Annotation, InputError
from sklearn_ssp.annotation import object_array
from sklearn_ssp.plot import TrackDisplay
from sklearn_ssp.plot.shapes import Label, Shape
from sklearn_ssp.plot.track_rows import Row, draw_row

TRACKS = {
    "psi": [-45] * 8,
    "rsa": [0.3] * 8,
    "membrane": "SS-HH-BB",
    "disorder": [0.2] * 8,
    "phi": [-60] * 8,
}
PROTEIN = Annotation("CCCHHCEE", sequence="MKVLAGIV", tracks=TRACKS)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def drawn(values, kind, name="a", inch=10):
    """The shapes and the scale of a row that reaches from 0 to 1."""
    track = Annotation(tracks={name: values}).tracks[name]
    parts = list(draw_row(Row(name, 0, 1, inch), track, kind))
    scale = [one.text for one in parts if isinstance(one, Label) and one.side == "right"]
    return [one for one in parts if isinstance(one, Shape)], scale


def span(shape):
    return tuple(np.sort(np.array(shape.points)[:, 0])[[0, -1]])


def beside(display, side):
    """The labels on one side, from top to bottom."""
    own = [one for one in display.ax_.texts if getattr(one, "xy", [None])[0] == (side == "right")]
    return [one.get_text() for one in sorted(own, key=lambda one: -one.xy[1])]


def key(display):
    return [one.get_text() for one in display.ax_.get_legend().get_texts()]


def test_classes_are_bands_over_their_residues():
    shapes, _ = drawn("SS-HHH??B", "classes", "membrane")
    assert {one.kind: span(one) for one in shapes} == {
        "signal peptide": (0.5, 2.5),
        "faint": (2.5, 3.5),
        "membrane helix": (3.5, 6.5),
        "unknown value": (6.5, 8.5),
        "membrane strand": (8.5, 9.5),
    }


@pytest.mark.parametrize("letters", ["aiq", "ACDEFGHIKLMNPQRSTVWY"])
def test_each_class_has_a_colour_of_its_own(letters):
    assert len({one.ink for one in drawn(letters, "classes")[0]}) == len(letters)


def test_a_class_keeps_its_colour_in_a_protein_that_lacks_another():
    assert drawn("ab", "classes")[0][1].ink == drawn("bb", "classes")[0][0].ink


@pytest.mark.parametrize(
    ("kind", "values", "scale", "heights"),
    [
        ("probability", [0.02, None, 0], ["0", "0.5", "1"], [0.02, 0, 0]),
        ("number", [0.2, 0.4], ["0", "1"], [0.2, 0.4]),
        ("number", [-10, None, 30], ["-10", "0", "30"], [0, 0.25, 1]),
        ("number", [1.1e-20, 1.9e-20], ["1e-20", "2e-20"], [0.1, 0.9]),
        ("number", [7, 7], ["0", "7"], [1, 1]),
        ("number", [None, None], ["0", "1"], [0, 0]),
    ],
)
def test_bars_stand_on_a_scale_that_suits_the_kind(kind, values, scale, heights):
    shapes, found = drawn(values, kind)
    [bars] = [one for one in shapes if one.colour]
    assert (found, bars.points[1:-1:2, 1].tolist()) == (scale, pytest.approx(heights, abs=1e-6))
    assert any(one.kind == "unknown value" for one in shapes) == (None in values)


def test_angles_are_marks_round_the_circle():
    shapes, scale = drawn([-90, None, 270, 180], "angle")
    [centres] = [one.points for one in shapes if one.dot]
    np.testing.assert_allclose(centres, [(1, 0.25), (3, 0.25), (4, 1)])
    assert scale == ["-180°", "0°", "180°"]


def test_a_long_chains_numbers_get_a_running_mean_of_the_known_ones():
    shapes, _ = drawn([0, 1] * 500 + [None] * 5 + [0.8] * 995, "number", inch=150)
    first, second = (one.points for one in shapes if one.kind == "mean of 19 residues")
    assert np.abs(first[:980, 1] - 0.5).max() < 0.05
    assert (second[0, 0], second[10:, 1]) == (1006, pytest.approx(0.8))


def test_all_tracks_are_drawn_by_kind_unless_some_are_chosen():
    display = TrackDisplay.from_predictions(PROTEIN)
    assert beside(display, "left") == ["membrane", "disorder", "rsa", "phi", "psi"]
    assert key(display)[2:] == ["membrane helix", "membrane strand", "signal peptide"]
    for choice in (["psi", "disorder"], {"rsa": "probability"}, [], None):
        chosen = TrackDisplay.from_predictions(PROTEIN, tracks=choice)
        assert beside(chosen, "left") == list(choice or ())


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        (["ras"], "no track 'ras', only 'psi', 'rsa'"),
        ("rsa", "tracks must be"),
        ({"rsa": "real"}, "must be one of"),
        ({"rsa": "classes"}, "holds numbers"),
        ({"membrane": "angle"}, "holds classes"),
        (None, "nothing to draw"),
    ],
)
def test_a_wrong_choice_is_explained_before_a_figure_is_made(choice, cause):
    with pytest.raises(ValueError, match=cause):
        TrackDisplay.from_predictions(replace(PROTEIN, states=None), tracks=choice)
    assert pyplot.get_fignums() == []


def test_tracks_without_states_go_on_the_users_axes_and_their_names_stay_text():
    figure, ax = pyplot.subplots()
    name = r"_$\oops$"
    display = TrackDisplay.from_predictions(Annotation(tracks={name: "$$-a"}), ax=ax)
    figure.savefig(BytesIO())
    assert (figure.axes, beside(display, "left")) == ([display.ax_], [name])
    assert key(display) == [f"{name}: $", f"{name}: a"]


def test_a_model_says_what_kind_its_plain_results_are():
    class Model:
        def __init__(self, kind):
            self.track_kinds_ = {"labels": kind}

        def predict(self, X):
            return object_array(np.linspace(0.01, 0.04, len(one)) for one in X)

    display = TrackDisplay.from_estimator(Model("probability"), "MKVL", name="mine")
    assert (display.ax_.get_title(), beside(display, "right")) == ("mine", ["1", "0.5", "0"])
    assert "1" not in beside(TrackDisplay.from_estimator(Model("number"), "MKVL"), "right")
    with pytest.raises(InputError, match="takes a sequence"):
        TrackDisplay.from_estimator(Model("number"), None)
