"""Time parsing and indexing with two workers against one, by the clock. It needs two idle cores.

python benchmarks/two_workers.py TEXT PARSED...

Each run is the whole command; start-up is the time that it takes for one sentence. On Linux a run is confined
to as many cores as it has workers.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory


def time_command(command: str, inputs: list[Path], workers: int) -> float:
    def set_affinity() -> None:
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:workers])

    confine = set_affinity if sys.platform == "linux" else None

    with TemporaryDirectory() as directory:
        arguments = [command, *inputs, "-o", Path(directory, "out"), "--workers", str(workers)]
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "polyad", *arguments], check=True, capture_output=True, preexec_fn=confine
        )
        return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("parsed", type=Path, nargs="+")
    options = parser.parse_args()
    with TemporaryDirectory() as directory:
        text, parsed = Path(directory, "a.txt"), Path(directory, "a.conllu")
        text.write_text("The dog bit the man.\n")
        parsed.write_text("1\tRain\train\tNOUN\t_\t_\t0\troot\t_\t_\n")
        time_command("index", [text], 1)  # compiles what both commands need
        for command, inputs, tiny in ("parse", [options.text], text), ("index", options.parsed, parsed):
            one, two = (time_command(command, inputs, workers) for workers in (1, 2))
            start_one, start_two = (time_command(command, [tiny], workers) for workers in (1, 2))
            print(
                f"{command}: one worker {one:.1f} s, two {two:.1f} s, {one / two:.2f}x. Less start-up of "
                f"{start_one:.1f} s and {start_two:.1f} s, {(one - start_one) / (two - start_two):.2f}x",
                flush=True,
            )


if __name__ == "__main__":
    main()
