"""The first run of a command on a new machine, against a later run. It needs an idle machine.

python benchmarks/first_use.py WORK

WORK is from feature_inputs.py. A first run has no compiled code. Both start with an empty cache of stages.
"""

import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from timing import run_polyad

REPEATS = 3


def time_command(command: str, source: Path, jit_cache: str) -> float:
    with TemporaryDirectory() as directory:
        cost = run_polyad(
            command, source, "-o", Path(directory, "out"), cache=directory, NUMBA_CACHE_DIR=jit_cache
        )
    return cost.wall


def main(work: str) -> None:
    print("| Command | First use | Later | Ratio |\n|---|--:|--:|--:|")
    for command, name in ("train", "text.jsonl"), ("index", "text.jsonl"), ("index", "parses"):
        first_times, later_times = [], []
        for _ in range(REPEATS):
            with TemporaryDirectory() as jit_cache:
                first_times.append(time_command(command, Path(work, "small", name), jit_cache))
                later_times.append(time_command(command, Path(work, "small", name), jit_cache))
        first, later = median(first_times), median(later_times)
        print(f"| `{command} {name}` | {first:.1f} s | {later:.1f} s | {first / later:.1f}x |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
