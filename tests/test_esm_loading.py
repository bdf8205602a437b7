"""What makes a small job quick: layers that are kept on disk, and threads for a single chain."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_ssp import ESMEmbedder
from sklearn_ssp.esm import encoder, loaded
from sklearn_ssp.esm.checkpoints import find_checkpoint
from sklearn_ssp.esm.graph_cache import GraphCache

CPU = "CPUExecutionProvider"
CHAIN = "MTYKLILNGKTLKGETTTEAVDAATAEKVFKQYANDNGVDGEWTYDDATKTFTVTE" * 5


@pytest.fixture
def assets(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", tmp_path / "assets")
    return tmp_path / "assets"


def embed(checkpoint, **options):
    return encoder.Encoder(checkpoint, True, CPU, **options)(CHAIN, np.arange(3))


def test_a_second_load_builds_no_layer_and_gives_the_same_numbers(esm, assets, monkeypatch):
    first = embed(esm)
    monkeypatch.delattr(encoder, "layer_graph")
    np.testing.assert_equal(embed(esm), first)


def test_a_cache_that_cannot_be_written_costs_no_result(esm, assets):
    expected = embed(esm)
    assets.rename(assets.with_name("moved"))
    assets.touch()
    np.testing.assert_equal(embed(esm), expected)


def test_nothing_is_kept_of_the_users_own_copy(esm, assets, tmp_path):
    for name in ("config.json", "model.safetensors"):
        (tmp_path / name).symlink_to(esm.path.with_name(name))
    embed(find_checkpoint("esm2-8m", tmp_path))
    assert not assets.exists()


@given(st.integers(0, 40), st.booleans())
def test_a_damaged_layer_is_built_again(esm, assets, place, is_cut):
    cache = GraphCache(esm, 127)
    cache.get(0, lambda _: b"graph")
    [path] = cache.folder.iterdir()
    content = bytearray(path.read_bytes())
    content[place] ^= 1
    path.write_bytes(content[:place] if is_cut else content)
    assert cache.get(0, lambda _: b"fresh") == b"fresh"
    assert cache.get(0, None) == b"fresh"


def test_new_weights_replace_the_layers_of_the_old(esm, assets, tmp_path):
    for content in (b"old", b"newer"):
        (tmp_path / "weights").write_bytes(content)
        cache = GraphCache(esm._replace(path=tmp_path / "weights"), 127)
        assert cache.get(0, lambda _, content=content: content) == content
    assert len(list(cache.folder.iterdir())) == 1


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_one_chain_is_shared_among_threads_and_gets_the_same_numbers(esm, monkeypatch, precision):
    monkeypatch.setattr(loaded, "_loaded", {})
    features, threads = [], []
    for n_jobs in (3, 1, 3):
        embedder = ESMEmbedder("esm2-8m", precision=precision, n_jobs=n_jobs)
        features.append(vars(embedder.transform([CHAIN])[0, 0]))
        threads += [one.n_threads for one in loaded._loaded.values()]
    assert threads == [3, 1, 1]
    np.testing.assert_equal(features[0], features[1])


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not fork safely")
def test_a_child_that_is_forked_after_threads_shared_a_chain_can_embed_and_end(esm):
    code = """
import os, signal, sys
from sklearn_ssp import ESMEmbedder

embed = ESMEmbedder("esm2-8m", pairs=False, n_jobs=2).transform
embed(["MKVL"])
if not os.fork():
    signal.alarm(60)
    embed(["MKV", "MKVLA"])
    sys.exit()
sys.exit(os.wait()[1] != 0)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == os.EX_OK
