"""Train a recipe from scratch, and print its time, peak memory and scores.

python benchmarks/recipe.py RECIPE FILE... [--data DIR] [--score BENCHMARK]... [--seeds N...] [--first N...]

Each run is the whole `polyad train` command, indexing included, with an empty cache. `--first` trains on that
many of the files, for a curve over corpus size. `--keep DIR` keeps the models.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import run_polyad

import polyad


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe")
    parser.add_argument("files", nargs="+")
    parser.add_argument("--data")
    parser.add_argument("--score", action="append", default=[])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--first", type=int, nargs="+", default=[None])
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    for first in options.first:
        for seed in options.seeds:
            files = options.files[:first]
            with TemporaryDirectory() as directory:
                output = Path(options.keep or directory, f"{options.recipe}-{len(files)}-files-seed-{seed}")
                cost = run_polyad(
                    "train", *files, "-o", output, "--recipe", options.recipe, "--seed", seed, cache=directory
                )
                model = polyad.load(output)
            print(f"{model.about['corpus']['tokens']:,} tokens, seed {seed}: {cost}")
            rows = polyad.evaluate(model, options.score, options.data)
            scores = (
                f"{row['benchmark']} {row['score']:.3f} ({row['coverage']:.0%})"
                for row in rows
                if row["score"] is not None
            )
            print(" ", ", ".join(scores), flush=True)


if __name__ == "__main__":
    main()
