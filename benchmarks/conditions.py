"""Measure the false-positive rate of `summarise` on stimuli that were assigned to conditions at random.

Usage: python benchmarks/conditions.py
"""

from itertools import product

import numpy as np
import polars as pl

import polyad

RUN_COUNT = 400
STIMULUS_COUNT = 24
PARTICIPANT_COUNT = 10
SUBJECTS = "chef dog teacher farmer storm child doctor machine soldier artist".split()
VERBS = "cooked chased praised planted destroyed opened examined lifted guarded painted".split()
OBJECTS = "pasta cat pupil tree village door patient box bridge portrait".split()


def main() -> None:
    model = polyad.load()
    sentences = ["The {} {} the {}.".format(*words) for words in product(SUBJECTS, VERBS, OBJECTS)]
    rng = np.random.default_rng(0)
    counts = {1: 0, PARTICIPANT_COUNT: 0}
    for _ in range(RUN_COUNT):
        sample = rng.choice(sentences, STIMULUS_COUNT, replace=False)
        table = pl.DataFrame({"condition": ["a", "b"] * (STIMULUS_COUNT // 2), "sentence": sample})
        for repetitions in counts:
            trials = pl.concat([table] * repetitions)
            summary = polyad.summarise(trials, "condition", model=model, measures=["plausibility"])
            counts[repetitions] += summary.differences["p"][0] < 0.05
    for repetitions, count in counts.items():
        print(f"{repetitions} rows per stimulus: p < .05 in {count} of {RUN_COUNT} runs")


if __name__ == "__main__":
    main()
