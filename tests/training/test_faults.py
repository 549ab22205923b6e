"""Runs that are interrupted, killed, short of disk or memory, or concurrent."""

import errno
import json
import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

import polyad
from polyad.corpus import indexing
from polyad.corpus.formats import blocks
from polyad.errors import InputError, ModelError, OutputError, SettingsError, WorkerError
from polyad.training.run import get_memory_limit
from polyad.utils import atomic_io
from polyad.utils.parallel import Workers

FAST_SETTINGS = {"nmf.factors": 4, "nmf.updates": 5}
TEST_FORMAT = atomic_io.DirectoryFormat("box", "box.json", 1, InputError)
requires_posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and limits on file size")


def write_directory(directory, text):
    with TEST_FORMAT.create(directory) as (staging_directory, _):
        for name in "ab":
            (staging_directory / name).write_text(text)


def read_files(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def run_python(code, *arguments):
    return subprocess.run([sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True)


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 200_000)


@pytest.fixture
def spy_on_blocks(monkeypatch):
    """Record the first line of each indexed block, and call `callback` with the count so far."""
    pack = indexing._pack_block

    def install(callback=lambda _: None):
        lines = []

        def record_block(block, skip_bad):
            lines.append(block.segments[0].line)
            callback(len(lines))
            return pack(block, skip_bad)

        monkeypatch.setattr(indexing, "_pack_block", record_block)
        return lines

    return install


def interrupt_fourth_block(block_count):
    if block_count == 4:
        raise KeyboardInterrupt


def test_indexing_resumes_from_finished_shards(sample_corpus, tmp_path, small_shards, spy_on_blocks):
    all_blocks = spy_on_blocks()
    polyad.index(sample_corpus, tmp_path / "whole", workers=1)
    spy_on_blocks(interrupt_fourth_block)
    with pytest.raises(KeyboardInterrupt):
        polyad.index(sample_corpus, tmp_path / "store", workers=1)
    remaining_blocks = spy_on_blocks()
    polyad.index(sample_corpus, tmp_path / "store", workers=1)
    assert remaining_blocks == all_blocks[3:]
    assert read_files(tmp_path / "store") == read_files(tmp_path / "whole")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["store", "whole"]


def test_changed_input_invalidates_finished_shards(
    sample_corpus, write_file, tmp_path, small_shards, spy_on_blocks
):
    spy_on_blocks(interrupt_fourth_block)
    with pytest.raises(KeyboardInterrupt):
        polyad.index(write_file(sample_corpus.read_text()), tmp_path / "store", workers=1)
    spy_on_blocks()
    polyad.index(write_file(sample_corpus.read_text().replace("pasta", "pizza")), tmp_path / "store")
    assert "pasta" not in polyad.events(tmp_path / "store")["object"]


def test_input_modified_during_read(sample_corpus, write_file, spy_on_blocks):
    path = write_file(sample_corpus.read_text() + "\n\n")
    spy_on_blocks(lambda _: write_file(sample_corpus.read_text()[:100]))
    with pytest.raises(InputError, match="changed while it was read"):
        polyad.train(path, "additive")


def test_full_disk_keeps_previous_model(sample_corpus, tmp_path, monkeypatch, latent_model):
    expected = polyad.train(sample_corpus, "van-de-cruys", settings=FAST_SETTINGS).about["fingerprint"]
    latent_model.save(tmp_path / "model")
    before, fsync = read_files(tmp_path / "model"), os.fsync
    monkeypatch.setenv("POLYAD_CACHE", str(tmp_path / "cache"))
    for allowed_writes in range(100):
        writes = count()

        def sync_or_fail(file, allowed_writes=allowed_writes, writes=writes):
            if next(writes) >= allowed_writes:
                raise OSError(errno.ENOSPC, "No space left on device")
            fsync(file)

        monkeypatch.setattr(os, "fsync", sync_or_fail)
        try:
            polyad.train(sample_corpus, "van-de-cruys", settings=FAST_SETTINGS).save(tmp_path / "model")
            break
        except OutputError as error:
            assert "No space left" in str(error)
            assert read_files(tmp_path / "model") == before
    assert allowed_writes > 5
    assert polyad.load(tmp_path / "model").about["fingerprint"] == expected


@requires_posix
def test_file_size_limit_is_reported(sample_corpus, tmp_path):
    polyad.events(sample_corpus)  # so that the compiled code is on disk already
    code = """
import resource, sys
sys.dont_write_bytecode = True  # Python would leave its .pyc files cut short, and every later import would fail
resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
import polyad.__main__
"""
    result = run_python(code, "index", sample_corpus, "-o", tmp_path / "store")
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert "File too large" in result.stderr
    assert not (tmp_path / "store").exists()
    polyad.index(sample_corpus, tmp_path / "store")
    assert polyad.events(tmp_path / "store").equals(polyad.events(sample_corpus))


KILL_AT_STEP_SCRIPT = """
import itertools, os, pathlib, signal, sys
from polyad.utils import atomic_io
from polyad.errors import InputError
steps, directory, kill_step = itertools.count(), pathlib.Path(sys.argv[1]), int(sys.argv[2])
if sys.argv[3] == "False":
    assert hasattr(atomic_io, "_exchange")
    atomic_io._exchange = lambda *_: False
def hook(event, _):
    if event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir") and next(steps) == kill_step:
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(hook)
with atomic_io.DirectoryFormat("box", "box.json", 1, InputError).create(directory) as (staging_directory, _):
    for name in "ab":
        (staging_directory / name).write_text("new")
"""


@requires_posix
@pytest.mark.parametrize("can_exchange", [False] + [True] * (sys.platform == "linux"))
def test_save_is_atomic_under_sigkill(tmp_path, can_exchange):
    directory, outcomes = tmp_path / "box", set()
    for step in count():
        write_directory(directory, "old")
        assert [path.name for path in tmp_path.iterdir()] == ["box"]
        if run_python(KILL_AT_STEP_SCRIPT, directory, step, can_exchange).returncode != -signal.SIGKILL:
            break
        surviving = directory if directory.exists() or can_exchange else tmp_path / ".box.polyad-previous"
        TEST_FORMAT.open(surviving)
        outcomes.add((surviving / "a").read_text() + (surviving / "b").read_text())
    assert outcomes == {"oldold", "newnew"}


@requires_posix
def test_concurrent_runs_leave_valid_model(sample_corpus, tmp_path, monkeypatch, small_shards):
    monkeypatch.setenv("POLYAD_CACHE", str(tmp_path / "cache"))

    def run(seed):
        model = polyad.train(sample_corpus, "van-de-cruys", settings=FAST_SETTINGS, seed=seed % 2)
        for _ in range(5):
            model.save(tmp_path / "model")
        return model.about["fingerprint"]

    with ThreadPoolExecutor(4) as threads:
        fingerprints = list(threads.map(run, range(4)))
    assert fingerprints[:2] == fingerprints[2:]
    assert polyad.load(tmp_path / "model").about["fingerprint"] in fingerprints
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cache", "model"]


def test_unwritable_output_is_rejected_early(write_file, tmp_path, run_cli):
    notes = write_file("mine", "out/notes.txt")
    for output, message in (notes.parent, "holds notes.txt"), (notes / "model", "not a writable directory"):
        result = run_cli("train", tmp_path / "absent.conllu", "-o", output)
        assert (result.exit_code, message in result.stderr) == (2, True)
    assert notes.read_text() == "mine"


def test_memory_check_precedes_fitting(sample_corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("POLYAD_CACHE", str(tmp_path))
    monkeypatch.setattr("polyad.training.run.get_memory_limit", lambda: 2**28)
    with pytest.raises(SettingsError, match=r"need about \d\.\d GB.*can have 0\.2 GB.*nmf\.factors"):
        polyad.train(sample_corpus, "van-de-cruys", settings={"nmf.factors": 2_000, "nmf.verb_factors": 20})
    assert not list(tmp_path.glob("stages/fit_nmf-*"))


def test_cgroup_limit_is_respected(write_file, tmp_path):
    write_file("0::/slurm/job/step\n", "proc/self/cgroup")
    write_file("max\n", "sys/fs/cgroup/slurm/job/step/memory.max")
    write_file("4096\n", "sys/fs/cgroup/slurm/job/memory.max")
    assert get_memory_limit(tmp_path) == 4096


def test_loading_never_executes_code(latent_model, tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    directory = tmp_path / "model"
    latent_model.save(directory)
    manifest = json.loads((directory / "model.json").read_text())
    manifest["files"]["weights.safetensors"] = (directory / "weights.safetensors").write_bytes(
        pickle.dumps(Payload())
    )
    (directory / "own.py").write_text(f"import os; os.mkdir({str(tmp_path / 'ran')!r})")
    for composition in manifest["composition"], "own", str(directory / "own"):
        (directory / "model.json").write_text(json.dumps(manifest | {"composition": composition}))
        with pytest.raises(ModelError):
            polyad.load(directory)
    assert not (tmp_path / "ran").exists()


def test_worker_process_results_errors_and_death():
    workers = Workers(2, processes=True)
    assert list(workers.map(abs, range(-9, 0))) == list(range(9, 0, -1))
    with pytest.raises(FileNotFoundError):
        list(workers.map(Path.read_text, [Path("absent")]))
    with pytest.raises(WorkerError, match="fewer --workers"):
        list(workers.map(os._exit, [1]))


def test_workers_accept_path_in_sys_path(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, tmp_path])
    assert list(Workers(2, processes=True).map(abs, [-1])) == [1]


@pytest.mark.parametrize("name", [".DS_Store", "desktop.ini"])
def test_replace_ignores_file_browser_metadata(name, tmp_path):
    write_directory(tmp_path / "box", "old")
    (tmp_path / "box" / name).touch()
    write_directory(tmp_path / "box", "new")
    assert (tmp_path / "box" / "a").read_text() == "new"
