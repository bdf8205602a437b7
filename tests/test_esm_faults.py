"""What can go wrong around the language model: its weights, its runtime and its cache."""

import os
import pickle
import platform
import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from needs import unavailable

from sklearn_ssp import ESMEmbedder, Features, InputError, Notice
from sklearn_ssp.esm.cache import FeatureCache

PROTEIN_G = "MTYKLILNGKTLKGETTTEAVDAATAEKVFKQYANDNGVDGEWTYDDATKTFTVTE"


def run_python(code, *prefix, **options):
    command = [*prefix, sys.executable, "-c", code]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.parametrize("precision", ["int8", "float32"])
@pytest.mark.parametrize(("start", "stop", "byte"), [(0.5, 1, 0), (0.3, 0.31, 0), (0.7, 0.71, 255)])
def test_damaged_weights_are_refused(esm, tmp_path, precision, start, stop, byte):
    shutil.copyfile(esm.path.with_name("config.json"), tmp_path / "config.json")
    content = np.fromfile(esm.path, dtype=np.uint8)
    content[int(start * len(content)) : int(stop * len(content))] = byte
    content.tofile(tmp_path / "model.safetensors")
    embedder = ESMEmbedder("esm2-8m", weights=tmp_path, precision=precision, cache=tmp_path / "c")
    with pytest.raises(InputError, match=r"damaged.*model\.safetensors"):
        embedder.transform([PROTEIN_G])
    assert not (tmp_path / "c").exists()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only these products can overflow")
@pytest.mark.skipif(not os.environ.get("SSP_EMULATE"), reason="slow: SSP_EMULATE=1 runs it")
@pytest.mark.parametrize("allow_int7", [False, True])
def test_int8_is_right_on_a_processor_without_vnni(esm, allow_int7):
    if not shutil.which("valgrind"):
        unavailable("valgrind, which stands in for that processor, is not installed")
    code = f"""
import numpy as np
from sklearn_ssp.esm import encoder
from sklearn_ssp.esm.checkpoints import Checkpoint
model = Checkpoint("esm2-8m", {str(esm.path)!r}, "", *{esm[3:]})
rough, exact = (
    encoder.Encoder(model, quantised, "CPUExecutionProvider", allow_int7={allow_int7})(
        {PROTEIN_G!r}, np.arange(0)
    )[0]
    for quantised in (True, False)
)
print(encoder._products_overflow(), np.linalg.norm(rough - exact) / np.linalg.norm(exact))
"""
    overflows, error = run_python(code, "valgrind", "--tool=none")
    assert overflows == "True"
    assert float(error) < 0.15


@pytest.mark.parametrize(("chosen", "expected"), [(None, "1"), ("0", "0")])
def test_telemetry_is_off_before_the_runtime_loads_unless_the_user_chose(chosen, expected):
    code = """
import os, sys
def report(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), flush=True)
        os._exit(0)
sys.addaudithook(report)
import sklearn_ssp.esm.encoder
"""
    environment = {key: value for key, value in os.environ.items() if "TELEMETRY" not in key}
    environment |= {"ORT_DISABLE_TELEMETRY": chosen} if chosen else {}
    assert run_python(code, env=environment) == [expected]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not fork safely")
def test_a_child_that_is_forked_during_a_load_can_embed(esm):
    code = """
import os, signal, threading, time
from sklearn_ssp import ESMEmbedder
from sklearn_ssp.esm.encoder import Encoder

loading, load = threading.Event(), Encoder.__init__
def slowly(*arguments, **options):
    loading.set()
    time.sleep(0.5)
    load(*arguments, **options)
Encoder.__init__ = slowly
embed = ESMEmbedder("esm2-8m", pairs=False).transform
threading.Thread(target=embed, args=[["MKVL"]]).start()
loading.wait()
if not os.fork():
    signal.alarm(60)
    print(len(embed(["MKV"])[0, 0]), flush=True)
    os._exit(0)
print(os.wait()[1])
"""
    assert run_python(code) == ["3", "0"]


@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255))
def test_no_damaged_byte_in_the_cache_raises_or_changes_features(tmp_path, place, flipped):
    values = np.arange(6000, dtype=np.float32).reshape(4, -1)
    protein = Features("MKVL", values, [[0, 3]], [[1.0]], from_sequence=True)
    cache = FeatureCache(tmp_path, "x", ())
    cache.write(protein)
    [path] = tmp_path.rglob("*.npz")
    content = bytearray(path.read_bytes())
    content[int(place * 900) - 700] ^= flipped  # The headers, at both ends of the file.
    path.write_bytes(content)
    if (found := cache.read("MKVL")) is not None:
        np.testing.assert_equal(vars(found), vars(protein))


def test_a_cache_that_cannot_be_written_is_named_once_and_costs_no_result(esm, tmp_path):
    (tmp_path / "file").touch()
    embedder = ESMEmbedder("esm2-8m", cache=tmp_path / "file" / "kept")
    with pytest.warns(Notice, match="cache .*kept") as notices:
        found = embedder.transform([PROTEIN_G, "MKVL"])
    assert (len(notices), list(map(len, found[:, 0]))) == (1, [56, 4])


def test_a_saved_embedder_keeps_to_the_cache_that_it_had(esm, tmp_path, monkeypatch):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path)
    embedder = ESMEmbedder("esm2-8m", cache="features")
    saved = pickle.dumps(embedder)
    monkeypatch.chdir(elsewhere)
    pickle.loads(saved).transform(["MKVL"])
    assert (embedder.cache, list(elsewhere.iterdir())) == ("features", [])
    assert len(list(tmp_path.glob("features/*/*/*.npz"))) == 1
