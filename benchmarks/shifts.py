"""The false alarm rate of `shift`, and its power for shifts planted in a real corpus.

python benchmarks/shifts.py STORE [--runs N] [--shuffles N] [--model DIR] [--unit FIELD]

Each run splits the documents, or the values of --unit, into two halves at random. In one half, 20 nouns and verbs then
take the place of another word of their kind, chosen at random, until half of their uses there are that word's. A shift
is found if it is significant among all the words of the corpus, or else when its word is tested alone.
"""

import argparse
from dataclasses import replace

import numpy as np
import polars as pl

import polyad
from polyad.grammar.forest import NODE_POS, Forest
from polyad.search.index_cache import open_index
from polyad.search.metadata_fields import group_documents
from polyad.utils.parallel import Workers
from polyad.workflows.studies.permutations import SIGNIFICANCE_LEVEL
from polyad.workflows.studies.shift_statistics import measure_shifts
from polyad.workflows.studies.word_lookup import SHIFT_POS, find_frequent_words, iter_forests
from polyad.workflows.studies.word_occurrences import WordOccurrences, read_occurrences

PLANTED = 20
MIN_COUNT = 50
PLANTED_USES = [(100, 300), (300, 1_000)]


class Experiment:
    """A corpus whose units are the values of the field `unit`. A word goes by its row in `words`."""

    def __init__(self, store: str, model: polyad.Model, unit: str) -> None:
        self.model = model
        self.random = np.random.default_rng(1)
        self.index = open_index(store, Workers())
        values = group_documents(self.index.documents, unit)
        self.unit_count = len(values.names)
        self.units = values.document_group_ids[self.index.read_column("sentence_document")]
        self.shards = list(iter_forests(self.index, model.lexicon))
        self.words = find_frequent_words(self.index, model.lexicon, SHIFT_POS, MIN_COUNT)
        self.pos_ids = np.array([NODE_POS.index(word.pos) for word in self.words])
        self.uses = self.read(self.shards)
        self.totals = self.uses.counts.sum(axis=1)

    def read(self, shards: list[Forest]) -> WordOccurrences:
        return read_occurrences(shards, self.model.composition, self.words, self.units, self.unit_count)

    def split_units(self) -> np.ndarray:
        return self.random.permutation(self.unit_count) % 2

    def measure(self, uses: WordOccurrences, rows, labels: np.ndarray) -> pl.DataFrame:
        return measure_shifts(uses, np.array(rows), self.units, labels)

    def insert_shifts(self, rows: np.ndarray, labels: np.ndarray) -> list[Forest]:
        """Return shards in which, in one half, each of `rows` replaces some uses of a more frequent word."""
        shards = [replace(shard, word_ids=shard.word_ids.copy()) for shard in self.shards]
        for row in rows:
            donors = np.flatnonzero((self.pos_ids == self.pos_ids[row]) & (self.totals >= self.totals[row]))
            donor = self.random.choice(np.setdiff1d(donors, rows))
            proportion = self.totals[row] / self.totals[donor]
            for start, shard in zip(self.index.manifest["starts"]["sentences"], shards, strict=True):
                nodes = np.flatnonzero(
                    (shard.word_ids == self.words[donor].word_id) & (shard.pos_ids == self.pos_ids[row])
                )
                nodes = nodes[labels[self.units[start + shard.phrase_ids[nodes]]] == 1]
                shard.word_ids[nodes[self.random.random(len(nodes)) < proportion]] = self.words[row].word_id
        return shards


def count_false_alarms(experiment: Experiment, shuffles: int) -> None:
    def is_alarm(rows) -> bool:
        return experiment.measure(experiment.uses, rows, experiment.split_units())["significant"].any()

    tested = np.flatnonzero(experiment.totals >= MIN_COUNT)
    alarms = sum(is_alarm(tested) for _ in range(shuffles))
    print(f"All {len(tested):,} words: false alarms in {alarms} of {shuffles} shuffles")
    sampled_rows = experiment.random.choice(tested, 5 * shuffles)
    alarms = sum(is_alarm([row]) for row in sampled_rows)
    print(f"One word: false alarms in {alarms} of {len(sampled_rows)} shuffles", flush=True)


def count_planted_shifts(experiment: Experiment, min_count: int, max_count: int, runs: int) -> None:
    """Plant shifts in words with `min_count` to `max_count` uses, and print how many are detected."""
    is_adjective = experiment.pos_ids == NODE_POS.index("adjective")
    may_shift = np.flatnonzero(
        ~is_adjective & (experiment.totals >= min_count) & (experiment.totals < max_count)
    )
    among_all, alone = [], []
    for _ in range(runs):
        labels = experiment.split_units()
        planted = experiment.random.choice(may_shift, PLANTED, replace=False)
        uses = experiment.read(experiment.insert_shifts(planted, labels))
        tested = np.flatnonzero(uses.counts.sum(axis=1) >= MIN_COUNT)
        among_all.append(experiment.measure(uses, tested, labels)[np.searchsorted(tested, planted)])
        alone += [experiment.measure(uses, [row], labels) for row in planted]
    for name, tables in ("among all words", among_all), ("alone", alone):
        rows = pl.concat(tables)
        detected = rows["significant"].sum()
        by_senses = (rows["p_value"] <= SIGNIFICANCE_LEVEL).sum()
        print(
            f"{min_count} to {max_count} uses, {name}: {detected} of {len(rows)} found, {by_senses} by their senses",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("store")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--shuffles", type=int, default=100)
    parser.add_argument("--model")
    parser.add_argument("--unit", default="document")
    options = parser.parse_args()
    experiment = Experiment(options.store, polyad.load(options.model), options.unit)
    count_false_alarms(experiment, options.shuffles)
    for min_count, max_count in PLANTED_USES if options.runs else []:
        count_planted_shifts(experiment, min_count, max_count, options.runs)


if __name__ == "__main__":
    main()
