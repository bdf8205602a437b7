from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from toys import charges, with_tracks

from sklearn_ssp import (
    Annotation,
    EnergyAnnealingPredictor,
    ESMEmbedder,
    InputError,
    load_model,
    metrics,
)
from sklearn_ssp.datasets import load_dataset
from sklearn_ssp.io import read_fasta
from sklearn_ssp.models import StreamingPipeline, make_recipe, predict_stream
from sklearn_ssp.models.archive import read_archive, write_archive
from sklearn_ssp.models.loading import archive_path
from sklearn_ssp.models.recipes import SHIPPED

STORED = Path(__file__).with_name("stored")
UBIQUITIN, *_ = read_fasta(Path(__file__).parents[1] / "examples" / "proteins.fasta")


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_model_is_small_and_made_by_its_recipe(name):
    def settings(model):
        return {key: repr(value) for key, value in model.get_params().items()}

    assert archive_path(name).stat().st_size <= 10_000_000
    assert settings(load_model(name)) == settings(make_recipe(name))


@pytest.mark.parametrize("name", ["default", "esm2-8m"])
def test_shipped_models_find_the_helix_and_first_hairpin_of_ubiquitin(name, request):
    if name != "default":
        request.getfixturevalue("esm")
    rungs = [(i, 16 - i, "antiparallel") for i in range(1, 6)]
    for cut, least in ((None, 4), (0.2, 5)):
        [result] = load_model(name, min_probability=cut).predict([UBIQUITIN.sequence])
        assert (result.states[2:6], result.states[24:30]) == ("EEEE", "HHHHHH")
        assert [pair[:3] for pair in result.pairs if pair.j < 20] in (rungs, rungs[:least])


@pytest.mark.parametrize("name", ["default", "esm2-8m"])
def test_a_result_is_the_same_to_the_last_bit_in_any_company(name, request):
    if name != "default":
        request.getfixturevalue("esm")
    model = load_model(name, n_jobs=1)
    X = [(UBIQUITIN.sequence * 3)[:length] for length in (1, 2, 76, 3, 17, 200, 5, 1, 33, 129, 64)]
    assert model.predict(X).tolist() == [model.predict([one])[0] for one in X]


def test_an_archive_holds_the_whole_model(fitted, unseen, tmp_path):
    write_archive(fitted, tmp_path / "model.npz")
    restored = read_archive(tmp_path / "model.npz")
    assert restored.predict(unseen[0]).tolist() == fitted.predict(unseen[0]).tolist()


def test_streaming_reads_only_a_chunk_ahead():
    records = ((str(number), UBIQUITIN.sequence * 10) for number in range(10_000))
    results = predict_stream(load_model(pairs=False), records)
    assert [next(results).name for _ in range(200)] == list(map(str, range(200)))
    assert int(next(records)[0]) < 400
    with pytest.raises(InputError, match="bare strings"):
        list(predict_stream(load_model(), ["MKVL"]))


def test_a_streaming_pipeline_answers_as_a_plain_one(estimator, train, unseen, monkeypatch):
    monkeypatch.setattr("sklearn_ssp.models.streaming._CHUNK_RESIDUES", 200)
    plain = make_pipeline(FunctionTransformer(charges), estimator).fit(*train)
    streaming, (X, y) = StreamingPipeline(plain.steps), unseen
    assert streaming.predict(X).tolist() == plain.predict(X).tolist()
    assert streaming.score(X, y) == plain.score(X, y)
    np.testing.assert_equal(list(streaming.predict_proba(X)), list(plain.predict_proba(X)))


def test_an_esm_model_embeds_a_chunk_at_a_time(esm, monkeypatch):
    def transform(self, X):
        sizes.append(len(X))
        return original(self, X)

    model, sizes, original = load_model("esm2-8m", pairs=False, n_jobs=1), [], ESMEmbedder.transform
    [expected] = model.predict([UBIQUITIN.sequence])
    monkeypatch.setattr(ESMEmbedder, "transform", transform)
    assert set(model.predict([UBIQUITIN.sequence] * 300)) == {expected}
    assert (expected.pairs, sum(sizes), max(sizes) < 150) == (None, 300, True)


def test_a_stored_model_behind_an_embedder_still_predicts_the_same(esm):
    X, expected = load_dataset(STORED / "format2" / "esm_predictions.jsonl")
    embedder, stack = joblib.load(STORED / "format2" / "embedder_and_stack.joblib")
    results = stack.predict(embedder.transform(X))
    assert metrics.q3_score(expected, results) > 0.97
    assert metrics.pair_f1_score(expected, results) > 0.9


@pytest.mark.filterwarnings("ignore:Trying to unpickle")
def test_a_stored_streaming_pipeline_predicts_the_same_and_litters_nothing(
    esm, tmp_path, monkeypatch
):
    """It was saved with ``cache="features"``, and ignored any features in `X`."""
    monkeypatch.chdir(tmp_path)
    X, expected = load_dataset(STORED / "release0.3.0" / "predictions.jsonl")
    model = load_model(STORED / "release0.3.0" / "streaming_pipeline.joblib")
    results = model.predict(charges(X))
    assert isinstance(model, StreamingPipeline)
    assert metrics.q3_score(expected, results) > 0.97
    assert metrics.pair_f1_score(expected, results) > 0.9
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["default", "esm2-8m"])
@pytest.mark.parametrize("pairs", [True, False])
def test_the_recipes_take_three_state_labels(name, pairs, train, request):
    if name != "default":
        request.getfixturevalue("esm")
    model = make_recipe(name, pairs=pairs)
    model.set_params(**{key: 1 for key in model.get_params() if key.endswith("n_epochs")})
    y = [replace(label, states8=None) if pairs else label.states for label in train[1]]
    [result] = model.fit(train[0], y).predict(train[0][:1])
    assert (result.states8, result.probabilities.shape) == (None, (len(y[0]), 3))


@pytest.mark.filterwarnings("ignore:Trying to unpickle")
@pytest.mark.parametrize("with_esm", [False, True])
def test_every_stored_estimator_and_pipeline_predicts_the_same(with_esm, request):
    if with_esm:
        request.getfixturevalue("esm")
    stored = joblib.load(STORED / "format3" / "estimators.joblib")
    chosen = [name for name in stored if ("esm2" in name) == with_esm]
    assert len(chosen) == (1 if with_esm else 5)
    for model, X, expected in map(stored.get, chosen):
        results = model.predict(X)
        if not isinstance(expected[0], Annotation):
            measure = "accuracy" if isinstance(expected[0], str) else "r2"
            assert metrics.track_score(expected, results, measure=measure) > 0.98
            continue
        assert metrics.q3_score(expected, results) > 0.97
        assert metrics.pair_f1_score(expected, results) > 0.9
        assert results[0].tracks.keys() == expected[0].tracks.keys()
        for name in expected[0].tracks.keys() - {"membrane"}:
            np.testing.assert_allclose(results[0].tracks[name], expected[0].tracks[name], atol=0.05)


def test_stored_tracks_still_read():
    both, alone = load_dataset(STORED / "format3" / "tracks.jsonl")[1]
    assert (len(both.tracks), len(both.pairs) > 0) == (4, True)
    assert alone == Annotation(sequence="MKV", tracks={"rsa": [0.5, None, 1], "membrane": "-?B"})


@pytest.mark.parametrize("version", [1, 2])
def test_an_old_model_has_todays_parameters_and_can_be_tuned(version, train):
    annealer = joblib.load(STORED / f"format{version}" / "stack.joblib")
    assert annealer.get_params().keys() == EnergyAnnealingPredictor().get_params().keys()
    assert (annealer.min_probability_, annealer.track_kinds_) == (annealer.threshold_, {})
    tuned = annealer.set_params(warm_start=True).fit(train[0], with_tracks(train[1]))
    assert (len(tuned.track_kinds_), tuned.score(*train) > 0.85) == (4, True)


@pytest.mark.parametrize("folder", sorted(STORED.glob("format*")), ids=lambda path: path.name)
def test_what_users_stored_still_opens_and_predicts_the_same(folder):
    """These files are never rewritten: a new format gets a new folder."""
    stack = joblib.load(folder / "stack.joblib")
    X, expected = load_dataset(folder / "predictions.jsonl")
    results = stack.predict(X)
    # Rounding differs between processors, and may send the annealer another way.
    assert metrics.q3_score(expected, results) > 0.97
    assert metrics.pair_f1_score(expected, results) > 0.9
    assert metrics.pair_f1_score(expected, stack.sheet_.predict(X)) > 0.7
    potentials, elm = joblib.load(folder / "potentials_and_elm.joblib")
    found = {"local": stack.local_.predict(X), "elm": elm.predict(potentials.transform(X))}
    for name, results in found.items():
        _, expected = load_dataset(folder / f"{name}_predictions.jsonl")
        for stored, result in zip(expected, results, strict=True):
            np.testing.assert_allclose(result.probabilities, stored.probabilities, atol=1e-3)
