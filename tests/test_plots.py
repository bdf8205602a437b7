from dataclasses import replace
from io import BytesIO
from itertools import combinations

import numpy as np
import pytest
from matplotlib import pyplot
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from toys import small_stack

from sklearn_ssp import Annotation, ELMPSOClassifier, InputError, PerResidue, make_features, plot
from sklearn_ssp.datasets import load_sample
from sklearn_ssp.plot.sheet_layout import place_strands
from sklearn_ssp.plot.sheets import draw_sheets
from sklearn_ssp.plot.track import draw_track

HAIRPIN = Annotation("CEECCEECHHHH", [(1, 6, "antiparallel"), (2, 5, "antiparallel")])


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def annealer(train):
    return make_pipeline(small_stack()).fit(*train)


def test_the_track_puts_each_part_over_its_residues():
    sure = replace(HAIRPIN, probabilities=np.tile([0.5, 0.25, 0.25], (12, 1)))
    shapes = draw_track(sure).shapes
    spans = [(one.kind, *np.sort(np.array(one.points)[:, 0])[[0, -1]]) for one in shapes]
    assert {
        ("strand", 1.5, 3.5),
        ("strand", 5.5, 7.5),
        ("helix", 8.5, 12.5),
        ("antiparallel", 2.5, 6.5),
    } <= set(spans)
    heights = next(one.points[:, 1] for one in shapes if one.kind == "faint")
    assert heights[-2] - heights[0] == pytest.approx(2 * (heights[1] - heights[0]))


def test_real_sheets_lie_flat_in_register_without_overlap():
    n_pairs = n_beside = 0
    for label in load_sample()[1]:
        for sheet in label.sheets:
            ladders = [ladder for ladder in label.ladders if ladder.strands[0] in sheet]
            places = place_strands(label.strands, ladders)
            assert sorted(places) == list(sheet)
            assert not any(a.collides(b) for a, b in combinations(places.values(), 2))
            for (a, b), direction, pairs in ladders:
                first, second = places[a], places[b]
                agrees = (first.sense == second.sense) == (direction == "parallel")
                level = abs(first.at(pairs[0].i)[1] - second.at(pairs[0].j)[1]) <= 1
                n_beside += len(pairs) * (
                    agrees and level and abs(first.column - second.column) == 1
                )
                n_pairs += len(pairs)
        drawing = draw_sheets(label)
        for x, y in (point for shape in drawing.shapes for point in shape.points):
            assert drawing.x_limits[0] <= x <= drawing.x_limits[1]
            assert drawing.y_limits[0] <= y <= drawing.y_limits[1]
    assert n_beside > 0.85 * n_pairs


def test_figure_three_has_truth_above_and_scores_below(annealer, unseen):
    sequence, truth = unseen[0][0], unseen[1][0]
    display = plot.PairMapDisplay.from_estimator(annealer, sequence, truth, calibrated=False)
    expected = annealer[-1].sheet_.score_pairs([sequence])[0].max(axis=0)
    np.testing.assert_array_equal(display.image_.get_array(), np.tril(expected))
    marks = {tuple(one.vertices[:4].mean(axis=0)) for one in display.ax_.collections[1].get_paths()}
    assert marks == {(pair.j + 1, pair.i + 1) for pair in truth.pairs}
    assert display.ax_.yaxis_inverted()


def test_a_lone_pair_survives_in_the_map_of_a_long_chain():
    scores = np.zeros((1001, 1001))
    scores[1000, 7] = 0.9
    assert plot.PairMapDisplay(scores).plot().image_.get_array().max() == 0.9
    with pytest.raises(InputError, match="one length"):
        plot.PairMapDisplay(scores, truth=HAIRPIN).plot()


@pytest.mark.parametrize("label", [Annotation("C", name=r"$\oops$"), HAIRPIN])
def test_any_annotation_is_drawn_on_the_users_axes(label):
    figure, axes = pyplot.subplots(3)
    displays = [
        plot.TrackDisplay.from_predictions(label, ax=axes[0]),
        plot.TopologyDisplay.from_predictions(label, ax=axes[1]),
        plot.PairMapDisplay.from_predictions(None, label, ax=axes[2]),
    ]
    figure.savefig(BytesIO())
    assert [one.ax_ for one in displays] == list(axes)
    assert pyplot.get_fignums() == [figure.number]


def test_heat_maps_sort_rows_by_state_and_scale_their_own_block():
    X = make_features(["MKV"], [np.arange(1.0, 10).reshape(3, 3)])
    image = plot.FeatureMapDisplay.from_features(X, ["CHE"], class_scaling=(5, 3, 8)).image_
    assert image.get_array().tolist() == [[20, 5, 6], [7, 24, 9], [1, 2, 24]]


def test_the_annealing_trace_cools_to_its_lowest_energy(annealer, unseen):
    display = plot.AnnealingDisplay.from_estimator(annealer, unseen[0][:3])
    assert (np.diff(display.temperatures) < 0).all()
    for line in display.lines_[:3]:
        assert line.get_ydata()[-1] == pytest.approx(line.get_ydata().min())
        assert line.get_ydata()[-1] < line.get_ydata()[0]


def test_the_swarm_trace_is_found_inside_a_model(annealer):
    X = make_features(["MKVL" * 5, "GGSP" * 5], np.random.default_rng(0).random((2, 20, 3)))
    model = PerResidue(ELMPSOClassifier(n_estimators=2, n_steps=3)).fit(X, ["HECC" * 5] * 2)
    [first, *_] = plot.SwarmDisplay.from_estimator(make_pipeline(model)).lines_
    assert first.get_ydata().tolist() == model.estimator_.cost_history_[0].tolist()
    with pytest.raises(InputError, match="no ELMPSOClassifier"):
        plot.SwarmDisplay.from_estimator(annealer)


def test_displays_refuse_estimators_of_another_kind(annealer, unseen):
    local, sheet = annealer[-1].local_, FrozenEstimator(annealer[-1].sheet_)
    assert plot.PairMapDisplay.from_estimator(sheet, unseen[0][0]).scores.any()
    with pytest.raises(InputError, match="LocalSSClassifier has no pair network"):
        plot.PairMapDisplay.from_estimator(local, unseen[0][0])
    with pytest.raises(InputError, match="TwoWindowSheetClassifier does not anneal"):
        plot.AnnealingDisplay.from_estimator(sheet, unseen[0][:1])
    with pytest.raises(InputError, match="without a swarm"):
        plot.SwarmDisplay.from_estimator(ELMPSOClassifier(n_steps=0).fit(np.eye(4), [0, 1] * 2))
