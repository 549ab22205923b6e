"""A real `dask scheduler` with two `dask worker` processes, all on the loopback address."""

import json
import os
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

import polyad
from polyad.corpus.api import parse
from polyad.corpus.formats import blocks
from polyad.corpus.preprocessing import parsing
from polyad.errors import InputError, SettingsError, WorkerError
from polyad.utils import cluster as dask_cluster
from polyad.utils.parallel import Workers

pytest.importorskip("distributed", reason="a cluster needs the cluster extra")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    directory = tmp_path_factory.mktemp("cluster")
    scheduler_file = directory / "scheduler.json"

    def start(*arguments):
        common_options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            *common_options,
            "--scheduler-file",
            scheduler_file,
        ]
        return subprocess.Popen(command, cwd=directory, stderr=subprocess.DEVNULL)

    processes = [start("scheduler", "--port", "0")]
    processes += [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        while not (scheduler_file.exists() and scheduler_file.read_text().endswith("}")):
            assert processes[0].poll() is None
            time.sleep(0.05)
        address = json.loads(scheduler_file.read_text())["address"]
        with dask_cluster.connect(address) as client:
            client.wait_for_workers(2, timeout=120)
            yield SimpleNamespace(address=address, workers=processes[1:])
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_map_is_remote_and_run_is_local(cluster):
    workers, completed = Workers(scheduler=cluster.address), []
    results = list(workers.map(lambda index: (index, os.getpid()), range(20)))
    assert [index for index, _ in results] == list(range(20))
    assert {pid for _, pid in results} <= {worker.pid for worker in cluster.workers}
    workers.run(completed.append, range(3))
    assert sorted(completed) == [0, 1, 2]


def test_input_error_propagates_from_worker(cluster, sample_corpus, write_file, tmp_path):
    with pytest.raises(InputError, match="line 2: the ID"):
        polyad.index(
            write_file(sample_corpus.read_text().replace("1\t", "7\t", 1)),
            tmp_path / "s",
            scheduler=cluster.address,
        )


def test_remote_parse_matches_local(cluster, write_file, tmp_path, monkeypatch):
    monkeypatch.setattr(parsing, "CHUNK_CHARACTERS", 300)
    path = write_file("The dog bit the man who fed it.\n" * 60, "a.txt")
    parse(path, tmp_path / "local", workers=1)
    parse(path, tmp_path / "remote", scheduler=cluster.address)
    assert polyad.events(tmp_path / "remote").equals(polyad.events(tmp_path / "local"))


@pytest.mark.parametrize(
    ("recipe", "kill"), [("fried-count", False), ("van-de-cruys", False), ("default", True)]
)
def test_remote_model_matches_local(
    recipe, kill, cluster, sample_corpus, small_settings, tmp_path, monkeypatch
):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 150_000)
    monkeypatch.setenv("POLYAD_CACHE", str(tmp_path / "local"))
    expected = polyad.train(sample_corpus, recipe, settings=small_settings(recipe)).about["fingerprint"]

    pack, tasks = dask_cluster._serialize, []

    def record_task(task):
        tasks.append(type(task))
        if kill and tasks.count(blocks.Block) == 6:
            cluster.workers[0].kill()  # with shards in flight on both
        return pack(task)

    monkeypatch.setattr(dask_cluster, "_serialize", record_task)
    monkeypatch.setenv("POLYAD_CACHE", str(tmp_path / "remote"))
    model = polyad.train(sample_corpus, recipe, settings=small_settings(recipe), scheduler=cluster.address)
    assert model.about["fingerprint"] == expected
    assert len(tasks) > 3 * tasks.count(blocks.Block) > 18
    assert (cluster.workers[0].poll() is not None) == kill


def test_invalid_scheduler_address():
    with pytest.raises(SettingsError, match="No Dask scheduler answers at nonsense://"):
        dask_cluster.connect("nonsense://127.0.0.1")


def test_worker_version_mismatch_is_rejected(cluster, monkeypatch):
    monkeypatch.setattr(dask_cluster, "compute_package_digest", lambda: "another commit")
    with pytest.raises(WorkerError, match="another Polyad"):
        list(Workers(scheduler=cluster.address).map(abs, [1]))
