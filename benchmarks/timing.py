"""Measuring the time and memory of a command or a call."""

import os
import subprocess
import sys
import time
from tempfile import TemporaryFile
from typing import NamedTuple


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.wall:.1f} s, {self.cpu:.1f} s of processor time, {self.megabytes:,.0f} MB at peak"


def run(*command: object, **environment: str) -> Cost:
    """Measure one process. Its output goes to a file, since grep stops early when writing to /dev/null."""
    with TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), env=os.environ | environment, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        if status:
            log.seek(0)
            sys.exit(f"{' '.join(map(str, command))} failed:\n{log.read().decode()}")
    return Cost(
        wall,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
    )


def run_polyad(*arguments: object, cache: str, **environment: str) -> Cost:
    """Measure a Polyad command with the cache directory `cache`."""
    return run(sys.executable, "-m", "polyad", *arguments, POLYAD_CACHE=cache, **environment)


def measure_cpu_seconds(call, repeats: int = 1) -> float:
    """Return the minimum CPU time of `repeats` calls."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        call()
        seconds.append(time.process_time() - start)
    return min(seconds)
