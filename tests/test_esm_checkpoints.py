"""Checkpoints other than the published ones: their files, their settings and their repositories."""

import json
import os
import pickle
import tracemalloc
from zipfile import ZipFile

import ml_dtypes
import numpy as np
import pytest
from needs import module_or_unavailable
from scipy.special import softmax
from toy_checkpoints import CONFIG, toy_tensors, write_checkpoint

from sklearn_ssp import ESMEmbedder, InputError
from sklearn_ssp.alphabet import AMINO_ACIDS
from sklearn_ssp.esm.checkpoints import find_checkpoint
from sklearn_ssp.esm.config import TOKENS
from sklearn_ssp.esm.profiles import ProfileHead

SEQUENCE = "MTYKLILNGKTLKGETTTEAVDAATAEKVFKQYANDNGVDGEWTYDDATKTFTVTEXBUZO"
VOCABULARY = ["<cls>", "<pad>", "<eos>", "<unk>", *TOKENS, ".", "-", "<null_1>", "<mask>"]
SAFETENSORS, BIN = "model.safetensors", "pytorch_model.bin"
QUERY = "encoder.layer.1.attention.self.query"


def embed(model, **params):
    return ESMEmbedder(model, **params).transform([SEQUENCE])[0, 0].per_residue


def random_model(kind, **settings):
    torch, transformers = map(module_or_unavailable, ("torch", "transformers"))
    torch.manual_seed(0)
    config = {key: value for key, value in CONFIG.items() if key != "model_type"} | settings
    config = transformers.EsmConfig(pad_token_id=1, mask_token_id=32, **config)
    model = getattr(transformers, kind)(config).eval().requires_grad_(False)
    for parameter in model.parameters():
        parameter.normal_(std=0.3)
    return torch, model, torch.tensor([[0, *map(VOCABULARY.index, SEQUENCE), 2]])


@pytest.mark.parametrize("files", ["whole", "shards", "bin"])
@pytest.mark.parametrize(
    ("kind", "dtype", "settings"),
    [
        ("EsmModel", "float32", {"token_dropout": False}),
        ("EsmForMaskedLM", "float16", {"layer_norm_eps": 0.1}),
        ("EsmForTokenClassification", "bfloat16", {"rope_theta": 50.0}),
    ],
)
def test_what_transformers_saves_gives_its_embeddings(tmp_path, kind, dtype, settings, files):
    torch, model, tokens = random_model(kind, **settings)
    model.to(getattr(torch, dtype))
    if files == "bin":
        model.config.save_pretrained(tmp_path)
        torch.save(model.state_dict(), tmp_path / BIN)
    else:
        model.save_pretrained(tmp_path, max_shard_size="10KB" if files == "shards" else "1GB")
    assert any(tmp_path.glob("*.index.json")) == (files == "shards")
    expected = model.float().base_model(tokens, torch.ones_like(tokens)).last_hidden_state[0, 1:-1]
    np.testing.assert_allclose(embed(tmp_path), expected.numpy(), atol=1e-5)


def test_profiles_follow_the_checkpoints_own_output_layers(tmp_path):
    torch, model, tokens = random_model(
        "EsmForMaskedLM", layer_norm_eps=0.1, tie_word_embeddings=False
    )
    model.save_pretrained(tmp_path)
    logits = model(tokens, torch.ones_like(tokens)).logits[0, 1:-1].numpy()
    logits = logits[:, [TOKENS[letter] for letter in AMINO_ACIDS]]
    seen = np.array(list(SEQUENCE))[:, None] == list(AMINO_ACIDS)
    [[protein]] = ESMEmbedder(tmp_path).transform([SEQUENCE])
    found = ProfileHead(find_checkpoint(tmp_path, None))(protein)
    np.testing.assert_allclose(found[:-5], softmax(logits - seen * np.log(21), 1)[:-5], atol=1e-5)


@pytest.mark.parametrize("sharded", [False, True])
@pytest.mark.parametrize("name", [SAFETENSORS, BIN])
@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16])
def test_every_kind_of_file_gives_the_same_features(tmp_path, dtype, name, sharded):
    tensors = {
        f"esm.{key}".replace("Norm.weight", "Norm.gamma"): array.astype(dtype)
        for key, array in toy_tensors().items()
    }
    found = embed(write_checkpoint(tmp_path / "other", tensors, name, sharded))
    np.testing.assert_array_equal(found, embed(write_checkpoint(tmp_path / "plain")))


def test_a_copy_of_a_published_model_gives_its_exact_features_and_no_pairs(esm):
    [[found]] = ESMEmbedder(esm.path.parent).transform([SEQUENCE])
    np.testing.assert_array_equal(found.per_residue, embed("esm2-8m", precision="float32"))
    assert found.pairs.shape == (0, 2)


def test_a_published_repository_is_its_short_name(esm, tmp_path):
    long, short = (
        ESMEmbedder(name, cache=tmp_path / name).transform([SEQUENCE])[0, 0]
        for name in ("facebook/esm2_t6_8M_UR50D", "esm2-8m")
    )
    np.testing.assert_equal(vars(long), vars(short))
    assert len(long.pairs)
    assert len({path.name for path in tmp_path.rglob("esm2-8m-*")}) == 1


@pytest.mark.parametrize("model", ["esm2-8M", "esm2_t6_8M_UR50D", "./absent", "a/b/c", "", None, 8])
def test_a_mistyped_name_is_refused_without_the_network(model, monkeypatch):
    monkeypatch.delattr("sklearn_ssp.esm.checkpoints.fetch")
    for method in (ESMEmbedder(model).fit, ESMEmbedder(model).transform):
        with pytest.raises(InputError, match="must be one of esm2-8m, esm2-35m"):
            method([SEQUENCE])


def test_a_mistyped_name_does_not_let_other_weights_in(tmp_path):
    with pytest.raises(InputError, match="must be one of"):
        embed("esm2-8M", weights=write_checkpoint(tmp_path))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model_type": "bert"}, "model_type is 'bert'"),
        ({"position_embedding_type": "absolute"}, "ESM-1b"),
        ({"emb_layer_norm_before": True}, "emb_layer_norm_before"),
        ({"is_folding_model": True}, "ESMFold"),
        ({"is_decoder": True}, "one direction"),
        ({"auto_map": {"AutoModel": "mine.Model"}}, "code of its own"),
        ({"quantization_config": {"bits": 4}}, "quantised"),
        ({"vocab_size": 446}, "446 tokens"),
        ({"vocab_list": VOCABULARY[::-1]}, "vocabulary"),
        ({"num_attention_heads": 5}, "heads of an even size"),
        ({"num_hidden_layers": 3}, r"lacks ESM-2's tensor encoder\.layer\.2"),
        ({"hidden_size": 64}, "a row of 64"),
        ({"intermediate_size": 64}, r"intermediate\.dense\.weight of shape \(64, 32\)"),
    ],
)
def test_other_architectures_are_refused_by_name(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        embed(write_checkpoint(tmp_path, **settings))


def test_tokens_may_be_added_but_not_moved(tmp_path):
    expected = embed(write_checkpoint(tmp_path))
    write_checkpoint(tmp_path, vocab_size=34)
    (tmp_path / "vocab.txt").write_text("\n".join([*VOCABULARY, "<phospho>"]))
    np.testing.assert_array_equal(embed(tmp_path), expected)
    (tmp_path / "vocab.txt").write_text("\n".join(["<phospho>", *VOCABULARY]))
    with pytest.raises(InputError, match="vocabulary"):
        embed(tmp_path)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        (f"{QUERY}.lora_A.default.weight", "LoRA.*merge_and_unload"),
        (f"{QUERY}.gate", "gate, which is no part of ESM-2"),
        (f"{QUERY}.bias", "damaged"),
        ("rotary_emb.inv_freq", "other attention heads"),
    ],
)
def test_a_strange_tensor_is_refused(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        embed(write_checkpoint(tmp_path, toy_tensors() | {name: np.full(32, np.nan, "f4")}))


def test_missing_and_broken_files_are_named(tmp_path):
    def refused(message):
        with pytest.raises(InputError, match=message):
            embed(tmp_path / "model")

    refused("there is no folder")
    (folder := tmp_path / "model").mkdir()
    (folder / "adapter_config.json").touch()
    refused("LoRA.*merge_and_unload")
    (folder / "adapter_config.json").unlink()
    shard = write_checkpoint(folder, name=BIN, sharded=True) / f"1-{BIN}"
    shard.write_bytes(shard.read_bytes()[:-100])
    refused(f"1-{BIN} cannot be read.*incomplete")
    shard.unlink()
    refused(f"lacks 1-{BIN}")
    (folder / f"{BIN}.index.json").write_text(json.dumps({"weight_map": {"a": f"../{BIN}"}}))
    refused("cannot be read as an index")


def test_a_bin_file_runs_no_code(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with ZipFile(write_checkpoint(tmp_path, name=BIN) / BIN, "w") as archive:
        archive.writestr("model/data.pkl", pickle.dumps({"weight": MakesAFolder()}))
    with pytest.raises(InputError, match="mkdir, and only plain tensors"):
        embed(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_a_tensor_cannot_reach_outside_its_bytes(tmp_path):
    with ZipFile(path := write_checkpoint(tmp_path, name=BIN) / BIN) as archive:
        layouts = archive.read("model/data.pkl")
    with ZipFile(path, "w") as archive:
        archive.writestr("model/data.pkl", layouts)
        archive.writestr("model/data/0", bytes(100))
    with pytest.raises(InputError, match="cannot be read"):
        embed(tmp_path)


@pytest.mark.parametrize("name", [SAFETENSORS, BIN])
def test_reading_a_layer_leaves_the_rest_on_disk(tmp_path, name):
    tensors = toy_tensors() | {"classifier.weight": np.zeros(2_000_000, "f4")}
    checkpoint = find_checkpoint(write_checkpoint(tmp_path, tensors, name), None)
    tracemalloc.start()
    found = checkpoint.read(f"{QUERY}.")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(found["weight"], tensors[f"{QUERY}.weight"])
    assert peak < 1_000_000


def test_int8_is_used_only_on_request_and_refused_where_it_is_wrong(tmp_path):
    tensors = toy_tensors()
    exact = embed(write_checkpoint(tmp_path / "plain", tensors))
    rough = embed(tmp_path / "plain", precision="int8")
    assert 0 < np.linalg.norm(rough - exact) / np.linalg.norm(exact) < 0.05
    # The same function, with one channel far larger than the others.
    for part in ("weight", "bias"):
        tensors[f"encoder.layer.1.LayerNorm.{part}"][0] *= 4096
    tensors["encoder.layer.1.intermediate.dense.weight"][:, 0] /= 4096
    outlier = write_checkpoint(tmp_path / "outlier", tensors)
    np.testing.assert_allclose(embed(outlier), exact, atol=1e-5)
    with pytest.raises(InputError, match=r"int8 is too coarse.*float32"):
        embed(outlier, precision="int8")


class Hub:
    """Stands in for Hugging Face's client, with one repository."""

    def __init__(self, root):
        self.root, self.main, self.known_main, self.downloads = root, "first", "", []

    def list_repo_files(self, repository):
        return os.listdir(self.root / repository / self.main)

    def hf_hub_download(self, repository, name, revision=None):
        if revision is None:
            revision = self.known_main = self.main
        (path := self.root / "cache" / revision / name).parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.write_bytes((self.root / repository / revision / name).read_bytes())
            self.downloads.append(name)
        return str(path)

    def try_to_load_from_cache(self, repository, name, revision=None):
        path = self.root / "cache" / self.known_main / name
        return str(path) if path.exists() else None


@pytest.fixture
def hub(tmp_path, monkeypatch):
    hub = Hub(tmp_path)
    for name in ("list_repo_files", "hf_hub_download", "try_to_load_from_cache"):
        monkeypatch.setattr(f"huggingface_hub.{name}", getattr(hub, name))
    return hub


def test_a_repository_is_downloaded_once_and_a_broken_download_is_resumed(hub, monkeypatch):
    source = write_checkpoint(hub.root / "lab/tuned/first", name=BIN, sharded=True)
    needed = sorted(os.listdir(source))
    (source / "optimizer.pt").touch()
    np.testing.assert_array_equal(embed("lab/tuned"), embed(source))
    assert sorted(hub.downloads) == needed
    (hub.root / "cache/first" / f"2-{BIN}").unlink()
    np.testing.assert_array_equal(embed("lab/tuned"), embed(source))
    for name in ("list_repo_files", "hf_hub_download"):
        monkeypatch.setattr(f"huggingface_hub.{name}", None)
    np.testing.assert_array_equal(embed("lab/tuned"), embed(source))


def test_a_wrong_repository_is_refused_before_its_weights_arrive(hub):
    with pytest.raises(InputError, match="lab/absent is no folder here, and cannot be downloaded"):
        embed("lab/absent")
    write_checkpoint(hub.root / "lab/esm1b/first", position_embedding_type="absolute")
    with pytest.raises(InputError, match="ESM-1b"):
        embed("lab/esm1b")
    assert hub.downloads == ["config.json"]


def test_a_branch_that_moved_gets_new_features_and_a_fitted_model_refuses_it(hub):
    write_checkpoint(hub.root / "lab/tuned/first")
    newer = write_checkpoint(hub.root / "lab/tuned/second", toy_tensors(1))
    fitted = ESMEmbedder("lab/tuned", cache=(cache := hub.root / "features")).fit()
    fitted.transform([SEQUENCE])
    hub.main = "second"
    hub.hf_hub_download("lab/tuned", "config.json")
    np.testing.assert_array_equal(embed("lab/tuned", cache=cache), embed(newer).astype("f2"))
    with pytest.raises(InputError, match="not those that this model was fitted to"):
        fitted.transform([SEQUENCE])
    assert [path.name[:6] for path in cache.iterdir()] == ["other-"] * 2
