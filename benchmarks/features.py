"""Time every feature through the command line and through Python, beside a peer, and print a table.

python benchmarks/features.py WORK [--only REGEX] [--data JUDGEMENTS]

WORK is from feature_inputs.py. With `--data`, the standard benchmarks are timed too. It needs an idle machine.
"""

import argparse
import json
import os
import re
import statistics
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from feature_inputs import Inputs
from feature_jobs import Job, iter_jobs
from timing import Cost, run, run_polyad

REPEAT_SECONDS = 3.0  # a job is repeated until it has taken this long,
MAX_COMMAND_RUNS, MAX_CALLS = 5, 51  # or has run this often
LONG_SECONDS = 20.0  # a command that takes longer is not timed again as a call


class Timing(NamedTuple):
    process: float  # of a process's imports, loading and first result
    call: float  # in a process that is warm
    megabytes: float


def time_in_process(setup, inputs: Inputs, result: Path) -> None:
    """`setup` returns what is timed. Each call gets an empty directory, which is Polyad's cache too."""
    start = time.perf_counter()
    call, seconds = setup(inputs), []
    loading = time.perf_counter() - start
    while sum(seconds) < REPEAT_SECONDS and len(seconds) < MAX_CALLS:
        with TemporaryDirectory() as directory:
            os.environ["POLYAD_CACHE"] = directory
            start = time.perf_counter()
            call(Path(directory))
            seconds.append(time.perf_counter() - start)
    first, *later = seconds
    result.write_text(json.dumps([loading + first, statistics.median(later or seconds)]))


def time_in_subprocess(job: Job, step: int | str) -> Timing:
    """Time one of the peer's steps, or Polyad's "call", in a new process."""
    with TemporaryDirectory() as directory:
        result = Path(directory, "result")
        cost = run(sys.executable, __file__, *sys.argv[1:], "--child", job.name, step, result)
        return Timing(*json.loads(result.read_text()), cost.megabytes)


def time_command(job: Job) -> Cost:
    costs = []
    while sum(cost.wall for cost in costs) < REPEAT_SECONDS and len(costs) < MAX_COMMAND_RUNS:
        with TemporaryDirectory() as directory:
            arguments = (str(item).replace("OUT", directory) for item in job.command)
            costs.append(run_polyad(*arguments, cache=str(job.cache or directory)))
    return sorted(costs)[len(costs) // 2]


def time_peer(job: Job, timing_cache: dict) -> Timing:
    """Sum the peer's steps. A step that runs on a sample is scaled up, except for its start-up."""
    total = Timing(0, 0, 0)
    for number, (setup, scale) in enumerate(job.steps):
        if (setup, job.inputs) not in timing_cache:
            timing_cache[setup, job.inputs] = time_in_subprocess(job, number)
        process, call, megabytes = timing_cache[setup, job.inputs]
        total = Timing(
            total.process + process + (scale - 1) * call,
            total.call + scale * call,
            max(total.megabytes, megabytes),
        )
    return total


def format_number(number: float) -> str:
    """Format with two significant digits, or all digits before the decimal point."""
    return f"{number:,.0f}" if number >= 9.95 else f"{number:#.2g}"


def format_duration(seconds: float) -> str:
    return f"{format_number(seconds)} s" if seconds >= 1 else f"{format_number(1_000 * seconds)} ms"


def format_comparison(polyad_seconds: float, peer_seconds: float, with_ratio: bool) -> str:
    return format_duration(peer_seconds) + (
        f", **{format_number(peer_seconds / polyad_seconds)}x**" if with_ratio else ""
    )


def build_row(job: Job, timing_cache: dict) -> list[str]:
    command = time_command(job) if job.command else None
    is_long = command and command.wall > LONG_SECONDS
    call = time_in_subprocess(job, "call") if job.call and not is_long else None
    peer = time_peer(job, timing_cache) if job.steps else None
    return [
        job.name,
        format_duration(command.wall) if command else "",
        format_duration(call.call) if call else "",
        f"{(command or call).megabytes:,.0f}",
        job.peer,
        format_comparison(command.wall, peer.process, job.has_ratio) if command and peer else "",
        format_comparison(call.call, peer.call, job.has_ratio) if call and peer else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", default="")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--child", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    jobs_by_name = {job.name: job for job in iter_jobs(options.work.absolute(), options.data)}
    if options.child:
        name, step, result = options.child
        job = jobs_by_name[name]
        setup = job.call if step == "call" else job.steps[int(step)].setup
        return time_in_process(setup, job.inputs, Path(result))
    print("| Job | Command | Call | MB | Peer | Its process | Its call |\n|---|--:|--:|--:|---|--:|--:|")
    timing_cache = {}
    for name, job in jobs_by_name.items():
        if re.search(options.only, name):
            print(f"| {' | '.join(build_row(job, timing_cache))} |", flush=True)


if __name__ == "__main__":
    main()
