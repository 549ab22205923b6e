"""What ten times the usual input costs each command, in processor time and in peak memory.

python benchmarks/scaling.py WORK [REGEX]

WORK is from feature_inputs.py. Each command runs once, with one worker where it takes that option.
"""

import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from feature_inputs import Inputs
from timing import Cost, run_polyad

# A word with a dot, and "parses" and "store", name inputs. OUT is a new directory.
COMMANDS = [
    "index text.jsonl -o OUT/store --workers 1",
    "train parses -o OUT/model --workers 1",
    "train parses --from english -o OUT/model --workers 1",
    "search store --verb say --by source",
    "profile store man --by source",
    "contrast store --by source",
    "narratives store --by source",
    "shift store run --by source",
    "shift store --by source",
    "neighbours trouble --among sentences.txt",
    "score items.csv -o OUT/scores.csv",
    "score items.csv --by-word -o OUT/scores.csv",
    "score items.csv --condition condition --item item -o OUT/scores.csv",
    "score targets.csv -o OUT/scores.csv",
    "match items.csv --condition condition --on frequency length plausibility -n 20 -o OUT/list.csv",
]


def measure_cost(command: str, inputs: Inputs) -> Cost:
    """A store's search index is built already; other commands start with an empty cache."""
    with TemporaryDirectory() as directory:
        words = command.replace("OUT", directory).split()
        arguments = [inputs / word if (inputs / word).exists() else word for word in words]
        return run_polyad(*arguments, cache=str(inputs / "cache") if "store" in words else directory)


def main(work: str, only: str = "") -> None:
    print("| Command | Usual | Ten times | Time | Memory |\n|---|--:|--:|--:|--:|")
    for command in filter(re.compile(only).search, COMMANDS):
        usual, large = (
            measure_cost(command, Inputs(Path(work, size).absolute())) for size in ("usual", "large")
        )
        cells = [f"{item.cpu:.1f} s, {item.megabytes:,.0f} MB" for item in (usual, large)]
        cells += [f"{large.cpu / usual.cpu:.1f}x", f"{large.megabytes / usual.megabytes:.1f}x"]
        print(f"| `{command.partition(' -o ')[0]}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
