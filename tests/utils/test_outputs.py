"""Outputs and caches lose no data, stay private, and are not trusted once damaged."""

import os
import runpy
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import polyad
from polyad.corpus.inputs import open_corpus
from polyad.corpus.store import ReadOptions
from polyad.errors import InputError, OutputError
from polyad.interop.export import export
from polyad.training.cache import run_cached
from polyad.utils import file_lock
from polyad.utils.atomic_io import write_atomically
from polyad.utils.cache_directory import get_cache_directory
from polyad.utils.parallel import Workers
from polyad.utils.paths import as_path

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has other permissions and no pipes")


def save(target, text="new"):
    with write_atomically(target) as staging_path:
        staging_path.write_text(text)


def clear_half(path):
    content = path.read_bytes()
    quarter = len(content) // 4
    path.write_bytes(content[:quarter] + bytes(2 * quarter) + content[3 * quarter :])


def test_cache_subdirectories_are_private(tmp_path, monkeypatch):
    (tmp_path / "parses").mkdir()
    for directory in (tmp_path, tmp_path / "parses"):
        directory.chmod(0o755)
    monkeypatch.setenv("POLYAD_CACHE", str(tmp_path))
    assert [get_cache_directory(name).stat().st_mode & 0o777 for name in ("parses", "stages")] == [0o700] * 2
    assert tmp_path.stat().st_mode & 0o777 == 0o755


def test_write_keeps_mode_and_follows_symlink(write_file, tmp_path):
    target, link = write_file("old", "elsewhere/a.csv"), tmp_path / "link.csv"
    target.chmod(0o600)
    link.symlink_to(target)
    save(link)
    assert (link.is_symlink(), target.read_text(), target.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_directory_keeps_mode(latent_model, tmp_path):
    latent_model.save(tmp_path / "model")
    (tmp_path / "model").chmod(0o700)
    latent_model.save(tmp_path / "model")
    assert (tmp_path / "model").stat().st_mode & 0o777 == 0o700


def test_writes_to_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor(1) as thread:
        received = thread.submit(pipe.read_text)
        save(pipe)
    assert received.result() == "new"
    assert pipe.is_fifo()


def test_inputs_and_stores_are_not_overwritten(latent_model, sample_corpus, write_file, tmp_path):
    phrases = write_file("dog\n", "items.rows")
    with pytest.raises(OutputError, match="to be read"):
        export(latent_model, "dissect", tmp_path / "items", phrases=phrases)
    polyad.index(sample_corpus, tmp_path / "store")
    for name in ("corpus.json", "shard-00000/events.parquet"):
        with pytest.raises(OutputError, match="part of a corpus store"):
            export(latent_model, "numpy", tmp_path / "store" / name)
    assert phrases.read_text() == "dog\n"


def test_writes_store_to_working_directory(sample_corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        polyad.index(sample_corpus, ".")
        assert polyad.events(".").equals(polyad.events(sample_corpus))


def test_damaged_store_is_rejected_or_rebuilt(sample_corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("POLYAD_CACHE", str(tmp_path))
    directory = open_corpus(sample_corpus, ReadOptions(), Workers(1)).shards[0].directory
    original = (directory / "tokens.parquet").read_bytes()
    clear_half(directory / "tokens.parquet")
    with pytest.raises(InputError, match=r"tokens\.parquet is damaged"):
        polyad.events(directory.parent)
    open_corpus(sample_corpus, ReadOptions(), Workers(1))
    assert (directory / "tokens.parquet").read_bytes() == original


def test_damaged_stage_is_recomputed(tmp_path, monkeypatch):
    def make_range(size):
        return np.arange(size)

    monkeypatch.setenv("POLYAD_CACHE", str(tmp_path))
    run_cached(make_range, 1_000)
    clear_half(next(tmp_path.rglob("*.npy")))
    assert run_cached(make_range, 1_000).tolist() == list(range(1_000))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_full_disk_gives_one_line_error():
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "polyad", "info", "--json"]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "No space left" in result.stderr


@pytest.mark.parametrize("call", [polyad.events, polyad.load, polyad.train])
@pytest.mark.parametrize(
    "value", ["The dog bit the man. " * 50, "a\0b", 7, pl.DataFrame({"text": ["Dogs bite."]})], ids=type
)
def test_non_path_raises_input_error(call, value):
    with pytest.raises(InputError, match="path"):
        call(value)


def test_macos_limits_names_by_characters(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert as_path("語" * 100).name == "語" * 100


def test_windows_lock_blocks_second_writer(tmp_path, monkeypatch):
    """The first writer's lock file is deleted when that writer exits, which happens here during the second one's sleep."""
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(os, "O_TEMPORARY", 0, raising=False)
    lock_for_writing = runpy.run_path(file_lock.__file__)["lock_for_writing"]
    lock, sleeps = tmp_path / ".out.polyad-lock", []
    lock.touch()
    monkeypatch.setattr(time, "sleep", lambda _: sleeps.append(lock.unlink()))
    with lock_for_writing(tmp_path / "out"):
        assert (len(sleeps), lock.exists()) == (1, True)


def test_windows_lock_retries_pending_deletion(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(os, "O_TEMPORARY", 0, raising=False)
    lock_for_writing, open_file = runpy.run_path(file_lock.__file__)["lock_for_writing"], os.open

    def deny_once(*arguments):
        monkeypatch.setattr(os, "open", open_file)
        raise PermissionError

    monkeypatch.setattr(os, "open", deny_once)
    with lock_for_writing(tmp_path / "out"):
        assert (tmp_path / ".out.polyad-lock").exists()
