"""Does `train --from` beat both the model that it starts from and one trained from scratch?

    python benchmarks/adaptation.py TEXTS.csv [--model DIRECTORY] [--set KEY=VALUE]...

Every tenth document of the table is held out. Each of its events with two nouns competes with copies in which the
subject or the object is that of another held-out event. A model wins if the real one is the more plausible.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import polyad
from polyad.grammar.lexicon import PRONOUNS
from polyad.training.recipe import parse_override

CORRUPTION_COUNT = 5  # for each of an event's two nouns


def compute_wins(model, events):
    """Return (events, corruptions) scores: 1 for a win, 0.5 for a tie. NaN where the model lacks a word."""

    def score_events(table):
        phrases = [polyad.Phrase(subject=s, verb=v, object=o) for s, v, o in table.iter_rows()]
        return model.plausibilities(phrases).values

    real = score_events(events)
    roles = ["subject", "object"] * CORRUPTION_COUNT
    corruptions = (events.with_columns(pl.col(role).shuffle(seed)) for seed, role in enumerate(roles))
    return np.column_stack([(1 + np.sign(real - score_events(corrupted))) / 2 for corrupted in corruptions])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("texts", type=Path)
    parser.add_argument("--model", default="english")
    parser.add_argument("--set", action="append", default=[], dest="overrides")
    options = parser.parse_args()
    table = pl.read_csv(options.texts).with_row_index("number")
    settings = dict(map(parse_override, options.overrides))
    seconds = {}
    with tempfile.TemporaryDirectory() as directory:
        for name, is_held_out in (("seen", False), ("held", True)):
            table.filter((pl.col("number") % 10 == 5) == is_held_out).write_csv(f"{directory}/{name}.csv")
        events = polyad.events(f"{directory}/held.csv").select("subject", "verb", "object").drop_nulls()
        models = {"the first model": polyad.load(None if options.model == "english" else options.model)}
        polyad.events(f"{directory}/seen.csv")  # so that neither time includes parsing
        for name, start in (("adapted", options.model), ("from scratch", None)):
            start_time = time.perf_counter()
            models[name] = polyad.train(f"{directory}/seen.csv", from_model=start, settings=settings)
            seconds[name] = time.perf_counter() - start_time
    events = events.filter(~pl.col("subject").is_in(PRONOUNS), ~pl.col("object").is_in(PRONOUNS))
    results = {name: compute_wins(model, events) for name, model in models.items()}
    is_shared = ~np.isnan(sum(results.values()))
    print(f"{len(events):,} held-out events; {models['adapted'].about['report']}")
    print(f"{'':16}  scored  won, of all  won, of those that all score  seconds")
    for name, wins in results.items():
        scored, won = 1 - np.isnan(wins).mean(), np.nan_to_num(wins, nan=0.5).mean()
        print(
            f"{name:16} {scored:7.1%} {won:12.1%} {wins[is_shared].mean():29.1%} {seconds.get(name, 0):8.0f}"
        )


if __name__ == "__main__":
    main()
