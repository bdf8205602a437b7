"""Scale-out, on a cluster of two worker processes."""

import operator
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import joblib
import pytest
from click.testing import CliRunner
from distributed import Client, LocalCluster
from sklearn.model_selection import GridSearchCV
from toys import small_local, small_stack

from sklearn_ssp import ESMEmbedder, InputError, load_model
from sklearn_ssp.cli import main
from sklearn_ssp.models import predict_stream
from sklearn_ssp.runtime.dask import connect
from sklearn_ssp.runtime.parallel import count_threads, parallel_map, uses_other_processes

EXAMPLE = Path(__file__).parents[1] / "examples" / "proteins.fasta"


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as connection:
        yield connection


def predict(*arguments):
    return CliRunner(catch_exceptions=False).invoke(main, ["predict", str(EXAMPLE), *arguments])


def holds_a_model(client):
    scheduler = client.cluster.scheduler
    on_workers = client.run(lambda dask_worker: list(dask_worker.plugins))
    return "sklearn_ssp" in str([*scheduler.plugins, *scheduler.worker_plugins, on_workers])


def test_the_command_gives_the_serial_output(client):
    result = predict("--format", "jsonl", "--scheduler", client.scheduler.address)
    assert (result.exit_code, result.stdout) == (0, predict("--format", "jsonl").stdout)


def test_a_bad_address_gets_a_message():
    result = predict("--scheduler", "nonsense://127.0.0.1")
    assert (result.exit_code, "no Dask scheduler" in result.stderr) == (1, True)


def test_losing_the_scheduler_gets_a_message(monkeypatch):
    monkeypatch.setattr("sklearn_ssp.runtime.dask._CONNECT_SECONDS", 2)

    def records():
        yield from [(None, "MKVL" * 3000)] * 2
        cluster.close()
        yield from [(None, "MKVL" * 3000)] * 8

    options = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(**options) as cluster,
        connect(cluster.scheduler_address) as own,
        pytest.raises(InputError, match="scheduler was lost"),
    ):
        list(predict_stream(load_model(pairs=False), records(), client=own))


def test_joblib_runs_searches_and_prediction_there(client, train, unseen):
    def run():
        search = GridSearchCV(small_local(), {"window": [3, 7]}, cv=2, n_jobs=-1).fit(*train)
        return search.cv_results_["mean_test_score"].tolist(), stack.predict(unseen[0]).tolist()

    stack = small_stack().fit(*train)
    with joblib.parallel_config(backend="sequential"):
        expected = run()
    count_tasks = {"function": lambda dask_worker: dask_worker.state.executed_count}
    with joblib.parallel_config(backend="dask"):
        assert run() == expected
        before = sum(client.run(**count_tasks).values())
        stack.predict(unseen[0])
        assert sum(client.run(**count_tasks).values()) > before
        assert joblib.Parallel()(joblib.delayed(count_threads)(-1) for _ in range(2)) == [1, 1]


def test_a_task_starts_no_threads_or_tasks_of_its_own(client):
    def look():
        return count_threads(-1), uses_other_processes()

    assert client.submit(look).result() == (1, False)
    with joblib.parallel_config(backend="dask"):
        assert joblib.Parallel()(joblib.delayed(look)() for _ in range(2)) == [(1, False)] * 2


def test_joblib_does_not_pickle_the_model_for_every_task(client):
    pickles = []

    class Counted:
        def __reduce__(self):
            pickles.append(None)
            return operator.itemgetter, (0,)

    def count_pickles(n_items):
        pickles.clear()
        with joblib.parallel_config(backend="dask"):
            assert parallel_map(Counted(), ["MKV"] * n_items, -1) == ["M"] * n_items
        return len(pickles)

    assert count_pickles(32) == count_pickles(2)


def test_joblib_embeds_there(client, esm, unseen):
    step = ESMEmbedder("esm2-8m")
    with joblib.parallel_config(backend="dask"):
        found = step.transform(unseen[0][:3])[:, 0]
    for one, expected in zip(found, step.transform(unseen[0][:3])[:, 0], strict=True):
        assert (one.per_residue == expected.per_residue).all()
    assert any(client.run(lambda: "onnxruntime" in sys.modules).values())


def test_each_worker_gets_the_model_once_and_gives_it_up(client, tmp_path):
    class Counted:
        def __reduce__(self):
            return arrive, ()

        def predict(self, X):
            return load_model(pairs=False).predict(X)

    def arrive():
        with open(tmp_path / str(os.getpid()), "a") as tally:
            tally.write("x")
        return Counted()

    records = [(None, "MKVL" * 3000)] * 12
    assert len(list(predict_stream(Counted(), records, client=client))) == 12
    assert [(tmp_path / str(pid)).read_text() for pid in client.run(os.getpid).values()] == [
        "x"
    ] * 2
    assert not holds_a_model(client)


@pytest.mark.skipif(sys.platform == "win32", reason="it needs Unix's signals")
@pytest.mark.parametrize("name", ["SIGHUP", "SIGKILL"])
def test_a_killed_command_leaves_no_model_behind(client, name, tmp_path):
    (tmp_path / "in.fa").write_text(EXAMPLE.read_text() * 20_000)
    command = [sys.executable, "-m", "sklearn_ssp", "predict", tmp_path / "in.fa", "--no-pairs"]
    command += ["--scheduler", client.scheduler.address]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert holds_a_model(client)
        process.send_signal(getattr(signal, name))
        process.stdout.read()
    for _ in range(600):
        if not holds_a_model(client):
            break
        time.sleep(0.05)
    assert not holds_a_model(client)


def test_a_worker_killed_halfway_changes_nothing(client, unseen):
    model = load_model()
    records = [(str(k), unseen[0][k % 12] * (3 + k % 5)) for k in range(480)]
    victim, found = next(iter(client.run(os.getpid).values())), []
    for result in predict_stream(model, records, client=client):
        found.append(result)
        if len(found) == len(records) // 2:
            os.kill(victim, getattr(signal, "SIGKILL", signal.SIGTERM))
    assert found == list(predict_stream(model, records))
    assert victim not in client.run(os.getpid).values()
