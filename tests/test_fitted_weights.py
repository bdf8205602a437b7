"""A model refuses a language model's weights unless it was fitted to them."""

import json
import os
import pickle
from pathlib import Path

import joblib
import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from toy_checkpoints import toy_tensors, write_checkpoint
from toys import small_local

from sklearn_ssp import ESMEmbedder, InputError, cli, load_model

X = ["MTYKLILNGKTLKGETTTEAVDAATAEKVFKQYANDNGVDGEWTYDDATKTFTVTE"]
OTHER_WEIGHTS = "not those that this model was fitted to"


def features(embedder):
    return embedder.transform(X)[0, 0].per_residue


def test_a_shipped_model_refuses_any_other_model(esm, tmp_path):
    model = load_model("esm2-8m")
    [expected] = model.predict(X)
    for other in ("esm2-35m", "lab/tuned", write_checkpoint(tmp_path), esm.path.parent):
        switched = model.set_params(embedder__model=other)
        for copy in (switched, pickle.loads(pickle.dumps(switched))):
            with pytest.raises(InputError, match="fitted to esm2-8m, and cannot use"):
                copy.predict(X)
    assert model.set_params(embedder__model="facebook/esm2_t6_8M_UR50D").predict(X)[0] == expected


def test_tuned_weights_under_a_published_name_are_refused_with_the_remedy(esm, tmp_path):
    tensors = esm.read("")
    config, cache = json.loads(esm.path.with_name("config.json").read_text()), tmp_path / "features"
    saved_anew = ESMEmbedder("esm2-8m", weights=write_checkpoint(tmp_path, tensors, **config))
    np.testing.assert_array_equal(features(saved_anew), features(ESMEmbedder("esm2-8m")))
    tensors["encoder.emb_layer_norm_after.weight"] *= 1.02  # Less than int8's own error.
    write_checkpoint(tmp_path, tensors, **config)
    features(ESMEmbedder(tmp_path, cache=cache, precision="int8"))
    with pytest.raises(InputError, match=r"not the published ones.*model=folder"):
        load_model("esm2-8m", weights=tmp_path, cache=cache, pairs=False).predict(X)


@pytest.mark.filterwarnings("ignore:Trying to unpickle")
def test_an_embedder_of_an_earlier_format_refuses_another_model(tmp_path):
    embedder, _ = joblib.load(Path(__file__).parent / "stored/format2/embedder_and_stack.joblib")
    with pytest.raises(InputError, match="fitted to esm2-8m"):
        features(embedder.set_params(model=write_checkpoint(tmp_path)))


def test_a_saved_pipeline_finds_its_folder_from_anywhere_and_follows_a_move(
    tmp_path, monkeypatch, train
):
    monkeypatch.chdir(tmp_path)
    folder = write_checkpoint(tmp_path / "tuned")
    model = make_pipeline(ESMEmbedder("tuned"), small_local()).fit(*train)
    [expected] = model.predict(X)
    joblib.dump(model, saved := tmp_path / "mine.joblib")
    assert model[0].model == "tuned"
    monkeypatch.chdir(tmp_path.parent)
    assert load_model(saved).predict(X)[0] == expected
    moved = folder.rename(tmp_path / "moved")
    with pytest.raises(InputError, match=r"no folder .*tuned.*--weights"):
        load_model(saved).predict(X)
    assert load_model(saved, weights=moved).predict(X)[0] == expected
    arguments = ["predict", "-", "--model", str(saved), "--weights", str(moved)]
    assert str(expected) in CliRunner().invoke(cli.main, arguments, f">g\n{X[0]}\n").output
    with pytest.raises(InputError, match=OTHER_WEIGHTS):
        load_model(saved, weights=write_checkpoint(folder, toy_tensors(1))).predict(X)


@pytest.mark.parametrize("precision", ["auto", "int8"])
def test_a_slightly_retrained_folder_is_refused_and_gets_its_own_cache(tmp_path, precision):
    folder, tensors = write_checkpoint(tmp_path / "tuned"), toy_tensors()
    settings = {"precision": precision, "cache": tmp_path / "features"}
    fitted = ESMEmbedder(folder, **settings).fit()
    before, status = features(fitted), (folder / "model.safetensors").stat()
    tensors["encoder.layer.1.output.dense.weight"] *= 1.02
    write_checkpoint(folder, tensors)
    os.utime(folder / "model.safetensors", ns=(status.st_atime_ns, status.st_mtime_ns))
    after = features(ESMEmbedder(folder, **settings))
    assert 0 < np.linalg.norm(after - before) / np.linalg.norm(before) < 0.03
    with pytest.raises(InputError, match=OTHER_WEIGHTS):
        features(fitted)
    np.testing.assert_array_equal(features(fitted.fit()), after)


def test_changed_settings_and_a_published_model_are_other_weights_too(tmp_path):
    fitted = ESMEmbedder(write_checkpoint(tmp_path)).fit()
    write_checkpoint(tmp_path, token_dropout=False)
    with pytest.raises(InputError, match=OTHER_WEIGHTS):
        features(fitted)
    with pytest.raises(InputError, match="cannot use esm2-8m"):
        features(fitted.set_params(model="esm2-8m"))


def test_other_processes_refuse_too(tmp_path):
    fitted = ESMEmbedder(write_checkpoint(tmp_path), n_jobs=2).fit()
    write_checkpoint(tmp_path, toy_tensors(1))
    with joblib.parallel_config(backend="loky"), pytest.raises(InputError, match=OTHER_WEIGHTS):
        fitted.transform([*X, "MKVL"])


def test_a_search_and_an_unfitted_embedder_take_whatever_is_named(esm, tmp_path, train):
    models = [write_checkpoint(tmp_path), "esm2-8m"]
    pipeline = make_pipeline(ESMEmbedder(models[0]), small_local()).fit(*train)
    search = GridSearchCV(pipeline, {"esmembedder__model": models}, cv=2, error_score="raise")
    assert search.fit(*train).best_estimator_[0].model_ == str(search.best_estimator_[0].model)
    unfitted = pickle.loads(pickle.dumps(ESMEmbedder()))
    assert [features(unfitted.set_params(model=one)).shape[1] for one in models] == [32, 320]
