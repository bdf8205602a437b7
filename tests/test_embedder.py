"""`ESMEmbedder`, with the 8M model. The first run downloads its 30 MB."""

import json
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from needs import module_or_unavailable
from scipy.linalg import block_diag
from scipy.special import erf, log_expit, softmax
from sklearn.pipeline import make_pipeline, make_union
from toys import small_sheet, small_stack

from sklearn_ssp import ESMEmbedder, Features, InputError, load_model
from sklearn_ssp.datasets import load_sample
from sklearn_ssp.esm import windows
from sklearn_ssp.esm.checkpoints import find_checkpoint
from sklearn_ssp.esm.encoder import Encoder
from sklearn_ssp.esm.screen import OFFSETS, load_screen
from sklearn_ssp.pairing.kernels import SEPARATION_BIN

pytestmark = pytest.mark.usefixtures("esm")
X, Y = load_sample()
UNUSUAL = X[0][:40] + "XBZUOJ" + X[0][40:]


def embed(sequences, **params):
    return ESMEmbedder("esm2-8m", **params).transform(sequences)[:, 0]


def same(first, second):
    fields = ("per_residue", "pairs", "per_pair")
    pairs = zip(first, second, strict=True)
    return all(np.array_equal(getattr(a, f), getattr(b, f)) for a, b in pairs for f in fields)


def plain_esm(checkpoint, sequence, n_layers=6):
    """The published architecture in double precision: embeddings, and all attention maps."""
    w = {name: array.astype(float) for name, array in checkpoint.read("").items()}
    vocabulary = "^_$?LAGVSERTIDPKQNFYMHWCXBUZO"
    tokens = [vocabulary.index(letter) for letter in f"^{sequence}$".replace("J", "?")]

    def dense(name, x):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    def norm(name, x):
        scaled = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return scaled * w[f"{name}.weight"] + w[f"{name}.bias"]

    x, maps = 0.88 * w["embeddings.word_embeddings.weight"][tokens], []
    for at in (f"encoder.layer.{layer}" for layer in range(n_layers)):
        seen = norm(f"{at}.attention.LayerNorm", x)
        q, k, v = (
            dense(f"{at}.attention.self.{part}", seen).reshape(-1, 20, 16).swapaxes(0, 1)
            for part in ("query", "key", "value")
        )
        angles = np.outer(range(len(x)), w[f"{at}.attention.self.rotary_embeddings.inv_freq"])
        q, k = ((one[..., :8] + 1j * one[..., 8:]) * np.exp(1j * angles) for one in (q, k))
        maps.append(softmax((q @ k.conj().mT).real / 4, axis=2))
        x = x + dense(f"{at}.attention.output.dense", np.hstack(maps[-1] @ v))
        wide = dense(f"{at}.intermediate.dense", norm(f"{at}.LayerNorm", x))
        x = x + dense(f"{at}.output.dense", wide * (1 + erf(wide / 2**0.5)) / 2)
    return norm("encoder.emb_layer_norm_after", x)[1:-1], np.concatenate(maps)


@pytest.mark.parametrize("sequence", ["M", UNUSUAL])
def test_float32_follows_the_architecture(esm, sequence):
    embeddings, maps = plain_esm(esm, sequence)
    found = Encoder(esm, False, "CPUExecutionProvider")(sequence, np.arange(0, 120, 7))
    np.testing.assert_allclose(found[0], embeddings, atol=1e-4)
    np.testing.assert_allclose(found[1], 255 * np.sqrt(maps[::7]), atol=0.55)


@pytest.mark.parametrize("sequence", ["M", UNUSUAL, "".join(X)[:1022]], ids=len)
def test_float32_matches_transformers(esm, sequence):
    transformers = module_or_unavailable("transformers")
    tokens = transformers.EsmTokenizer.from_pretrained("facebook/esm2_t6_8M_UR50D")
    model = transformers.EsmModel.from_pretrained(esm.path.parent, add_pooling_layer=False)
    expected = model(**tokens(sequence, return_tensors="pt")).last_hidden_state[0, 1:-1].detach()
    [found] = embed([sequence], precision="float32", pairs=False)
    np.testing.assert_allclose(found.per_residue, expected.numpy(), atol=2e-4)


def test_an_earlier_layer_follows_the_last_and_leaves_it_and_the_pairs_as_they_were(esm, tmp_path):
    settings = {"precision": "float32", "cache": tmp_path}
    [plain], [wide] = (embed([UNUSUAL], extra_layers=own, **settings) for own in ((), (5, 2)))
    last, *earlier = np.hsplit(wide.per_residue, 3)
    assert same([replace(wide, per_residue=last)], [plain])
    for found, n_layers in zip(earlier, (5, 2), strict=True):
        np.testing.assert_allclose(found, plain_esm(esm, UNUSUAL, n_layers)[0], atol=0.01)


@pytest.mark.parametrize("layers", [(0,), (6,), (-1,), 5, (1.5,), "5"])
def test_a_layer_that_is_not_an_earlier_one_is_refused(layers):
    with pytest.raises(ValueError, match="extra_layers must be"):
        embed(X[:1], extra_layers=layers)


def test_int8_stays_near_float32():
    rough, exact = (embed(X[:1], precision=name)[0].per_residue for name in ("int8", "float32"))
    assert 0 < np.linalg.norm(rough - exact) / np.linalg.norm(exact) < 0.15


def test_features_depend_on_neither_batch_nor_threads_nor_cache(tmp_path):
    alone = [embed([sequence], n_jobs=1)[0] for sequence in X[[2, 0, 2]]]
    for cache in (None, tmp_path, tmp_path):
        assert same(embed(X[[2, 0, 2]], n_jobs=2, cache=cache), alone)


def test_the_cache_saves_work_heals_and_keeps_settings_apart(tmp_path, monkeypatch):
    with ThreadPoolExecutor(3) as pool:
        expected, *_ = pool.map(lambda _: embed(X[:2], cache=tmp_path), range(3))
    first, _ = (path for path in tmp_path.rglob("*") if path.is_file())
    first.write_bytes(first.read_bytes()[:1000])
    assert same(embed(X[:2], cache=tmp_path), expected)
    assert not same(embed(X[:2], cache=tmp_path, precision="float32"), expected)
    assert not len(embed(X[:1], cache=tmp_path, pairs=False)[0].pairs)
    monkeypatch.delattr(Encoder, "__call__")
    assert same(embed(X[:2], cache=tmp_path), expected)


@given(st.integers(1, 40_000))
def test_windows_cover_a_chain_and_each_residue_comes_from_a_middle(length):
    pieces = windows.split(length)
    assert max(piece.stop - piece.start for piece in pieces) <= 1022
    parts = []
    for piece in pieces:
        places = np.arange(length)[piece]
        margins = np.minimum(places - piece.start, piece.stop - 1 - places)
        pairs = np.arange(max(0, len(places) - 250))[:, None] + [0, 250]
        parts.append((np.column_stack([places, margins]), pairs, places[pairs]))
    joined = windows.join("L" * length, parts)
    places, margins = joined.per_residue.T
    assert places.tolist() == list(range(length))
    assert (margins >= np.minimum(np.minimum(places, places[::-1]), 127)).all()
    assert (
        joined.pairs.tolist()
        == joined.per_pair.tolist()
        == [[i, i + 250] for i in range(length - 250)]
    )


def test_the_screen_follows_its_formula():
    screen, rng = load_screen("esm2-8m"), np.random.default_rng(0)
    embeddings = rng.normal(size=(12, 320)).astype(np.float32)
    maps = rng.integers(256, size=(len(screen.heads), 14, 14), dtype=np.uint8)
    both, found = maps + maps.mT.astype(float), screen.log_odds(embeddings, maps)
    paired = log_expit(embeddings @ screen.probe[:-1] + screen.probe[-1])
    for i, j in zip(*np.triu_indices(12, 3), strict=True):
        expected = screen.separation[SEPARATION_BIN[j - i]] + screen.paired * paired[[i, j]].sum()
        for weights, offset in zip(screen.attention.swapaxes(0, 1), OFFSETS, strict=True):
            for a, b in {offset, offset[::-1]}:
                expected += both[:, i + 1 + a, j + 1 + b] @ weights
        np.testing.assert_allclose(found[:, i, j], expected, atol=1e-3)


def test_a_stack_behind_it_learns_pairs_and_is_saved_without_the_weights():
    step = make_union(ESMEmbedder("esm2-8m"))
    model = make_pipeline(step, small_stack()).fit(X[:25], Y[:25])
    without = small_sheet().fit(X[:25], Y[:25]).score(X[25:], Y[25:])
    assert model[-1].sheet_.score(step.transform(X[25:]), Y[25:]) > max(0.1, 3 * without)
    assert len(saved := pickle.dumps(model)) < 1_000_000
    odd = ["M", "GG", "A" * 50, "".join(X)[:1500]]
    assert pickle.loads(saved).predict(odd).tolist() == model.predict(odd).tolist()


def test_the_features_of_an_earlier_step_are_kept():
    given = Features(X[0], np.ones((len(X[0]), 2)), [[0, 1]], [[7.0]])
    [own], [both] = embed(X[:1]), embed([given])
    np.testing.assert_array_equal(both.per_residue, np.hstack([given.per_residue, own.per_residue]))
    np.testing.assert_array_equal(both.per_pair, block_diag(given.per_pair, own.per_pair))
    shipped = load_model("esm2-8m")
    assert shipped.predict([given])[0] == shipped.predict(X[:1])[0]
    expected = embed([given], extra_layers=shipped[0].extra_layers)
    assert same(shipped[0].fit_transform([given])[:, 0], expected)


def test_weights_from_a_folder(esm, tmp_path):
    with pytest.raises(InputError, match=r"must hold config\.json"):
        embed(X[:1], weights=tmp_path)
    for name in ("config.json", "model.safetensors"):
        shutil.copyfile(esm.path.with_name(name), tmp_path / name)
    assert same(embed(X[:1], weights=tmp_path), embed(X[:1]))
    with pytest.raises(InputError, match="another size than esm2-35m"):
        ESMEmbedder("esm2-35m", weights=tmp_path).transform(X[:1])
    (tmp_path / "model.safetensors").write_text("version https://git-lfs")
    with pytest.raises(InputError, match="cannot be read"):
        embed(X[:1], weights=tmp_path)
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "bert"}))
    with pytest.raises(InputError, match="not describe an ESM-2 model"):
        embed(X[:1], weights=tmp_path)


def test_what_is_missing_is_named_with_its_remedy(monkeypatch):
    def offline(*_, **__):
        raise OSError("no route")

    with pytest.raises(InputError, match="onnxruntime-gpu"):
        embed(X[:1], provider="ImaginaryProvider")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    assert embed(["MKV"])[0].sequence == "MKV"  # Weights that are here need no network.
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_, **__: None)
    with pytest.raises(InputError, match="--weights"):
        find_checkpoint("esm2-150m", None)
    monkeypatch.setattr("sklearn_ssp.esm.checkpoints.find_spec", lambda _: None)
    with pytest.raises(InputError, match=r'pip install "\.\[esm\]"'):
        embed(X[:1])
