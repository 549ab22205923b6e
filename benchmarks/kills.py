"""Kill `polyad train` at random moments, rerun it, and compare the model's bytes.

python benchmarks/kills.py INPUT... [OPTIONS OF TRAIN]

Each trial starts with an empty cache, and with a model of another seed at the output. One in four is stopped
as by Ctrl-C and the others with SIGKILL. A moment that turns out to be after the run's end is drawn again.
It needs POSIX signals.
"""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

TRIALS = 20


def start_training(directory: Path, *options: str) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "polyad", "train", *sys.argv[1:], "-o", directory / "model", *options]
    environment = os.environ | {"POLYAD_CACHE": str(directory / "cache")}
    return subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def read_model_files(directory: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in directory.glob("model/*")}


def main() -> None:
    rng, outcomes = random.Random(0), []
    with TemporaryDirectory() as name:
        old, complete, trial = (Path(name, item) for item in ("old", "whole", "trial"))
        start_training(old, "--seed", "1").wait()
        start_time = time.perf_counter()
        if start_training(complete).wait():
            sys.exit("Training fails even when it is left alone.")
        duration = time.perf_counter() - start_time
        while len(outcomes) < TRIALS:
            shutil.rmtree(trial, ignore_errors=True)
            shutil.copytree(old / "model", trial / "model")
            process, delay = start_training(trial), rng.uniform(0, duration)
            with suppress(subprocess.TimeoutExpired):
                process.wait(delay)
                continue  # the run ended first
            stop_signal = signal.SIGKILL if len(outcomes) % 4 else signal.SIGINT
            process.send_signal(stop_signal)
            process.wait()
            is_intact = read_model_files(trial) in (read_model_files(old), read_model_files(complete))
            stage_count = len(list(trial.glob("cache/*/[!.]*")))
            is_same = start_training(trial).wait() == 0 and read_model_files(trial) == read_model_files(
                complete
            )
            outcomes.append(is_intact and is_same)
            print(
                f"{stop_signal.name} at {delay:.1f} s, {stage_count} cached: intact {is_intact}, same {is_same}",
                flush=True,
            )
    print(f"{sum(outcomes)} of {TRIALS} resumed to the identical model")


if __name__ == "__main__":
    main()
