import os
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

LOOP = """
def count_positive(values):
    total = 0
    for value in values:
        total += value > 0
    return total
"""
SCRIPT = """
import sys, numpy, loop
from polyad.utils.jitable import compile_if_worthwhile
values = numpy.arange(5)
kernel = compile_if_worthwhile(loop.count_positive, int(sys.argv[1]))
print(kernel(values) if kernel else "plain", "numba" in sys.modules)
"""
# Low enough that the sample corpus is a medium-sized input.
COMMAND = "from polyad.utils import jitable; jitable.TOKENS_WORTH_LOADING = 0; import polyad.__main__"


def run_loop(directory, token_count):
    if not (directory / "loop.py").exists():  # Numba treats a newer file as changed
        (directory / "loop.py").write_text(LOOP)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(directory / "compiled")}
    command = [sys.executable, "-c", SCRIPT, str(token_count)]
    return subprocess.check_output(command, cwd=directory, env=environment, text=True).split()


def test_only_large_input_compiles_immediately(tmp_path):
    assert run_loop(tmp_path, 10) == ["plain", "False"]
    assert run_loop(tmp_path, 10**6) == ["4", "True"]
    assert run_loop(tmp_path, 100_000) == ["4", "True"]


def test_repeated_medium_runs_compile(tmp_path):
    assert [run_loop(tmp_path, 200_000)[0] for _ in range(3)] == ["plain", "plain", "4"]
    assert run_loop(tmp_path, 100_000) == ["4", "True"]


def test_damaged_token_counter_restarts(tmp_path):
    run_loop(tmp_path, 300_000)
    (counter_file,) = tmp_path.rglob("*.tokens")
    counter_file.write_bytes(b"\xff")
    assert [run_loop(tmp_path, 300_000)[0] for _ in range(2)] == ["plain", "4"]


def test_disabled_jit_returns_python_function(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    assert run_loop(tmp_path, 100_000) == ["4", "True"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no sessions")
@pytest.mark.parametrize("input_format", ["parses", "text"])
def test_no_process_outlives_first_use(input_format, sample_corpus, write_file, tmp_path):
    """The command leads a new session, whose id identifies its descendants even once they are orphaned."""
    text = "The dog bit the man, and it was in the news.\n" * 50
    source = sample_corpus if input_format == "parses" else write_file(text, "text.txt")
    command = [sys.executable, "-c", COMMAND, "index", source, "-o", tmp_path / "store", "--workers", "2"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "compiled")}
    process = subprocess.Popen(command, env=environment, start_new_session=True)
    assert process.wait() == 0
    assert list_session_processes(process.pid) == []
    assert list(tmp_path.glob("compiled/*/*.nbc"))


def list_session_processes(session_id):
    pids = []
    for pid in psutil.pids():
        with suppress(OSError):  # the process has exited, or belongs to another user
            if os.getsid(pid) == session_id:
                pids.append(pid)
    return pids
