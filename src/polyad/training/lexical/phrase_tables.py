"""The phrases from which adjectives and verbs are learned, and where they occur.

A table of phrases has a sorted row of word ids for each: (adjective, noun) or (verb, subject, object).
The first of those is the phrase's *head*, the word that is fitted.
"""

import logging
from typing import NamedTuple

import numpy as np
import polars as pl
from pydantic import Field

from polyad.arrays import Ints
from polyad.training.cache import run_cached
from polyad.training.counts import count_rows, count_triples
from polyad.training.run import TrainingRun, select_words
from polyad.training.settings import Section, Vocabulary
from polyad.training.vocabulary import EncodedCorpus, EncodedShard

# The store table and columns for each phrase type.
_PAIRS = "pairs", ["modifier", "noun"]
_TRIPLES = "events", ["verb", "subject", "object"]
_MIN_PHRASES_PER_VERB = 5  # on average; fewer get a warning


class PhraseSettings(Section):
    least_count: int = Field(2, ge=1)
    least_noun_count: int = Field(100, ge=1)
    most: int = Field(600, ge=1)
    enough_examples: int = Field(0, ge=0)
    pronouns: bool = False


class SelectedPhrases(NamedTuple):
    """The training words by POS, and for adjectives and verbs their phrases and phrase counts."""

    words: dict[str, Ints]
    phrases: dict[str, Ints]
    counts: dict[str, Ints]


def select_phrases(
    run: TrainingRun, corpus: EncodedCorpus, nouns: Ints, vocabulary: Vocabulary, settings: PhraseSettings
) -> SelectedPhrases:
    """Select the adjectives and verbs that are frequent or have enough examples, and their top phrases."""
    argument_counts = corpus.counts - corpus.words["name"].to_numpy()
    if not settings.pronouns:
        argument_counts = argument_counts - corpus.words["pronoun"].to_numpy()
    is_argument = corpus.build_index_map(nouns[argument_counts[nouns] >= settings.least_noun_count]) >= 0
    selected = SelectedPhrases({"noun": nouns}, {}, {})
    for pos, limit, count_phrases in (
        ("adjective", vocabulary.adjectives, count_pairs),
        ("verb", vocabulary.verbs, count_triples),
    ):
        table = run_cached(count_phrases, corpus).to_numpy()
        phrases, counts = table[:, :-1], table[:, -1]
        heads, arguments = phrases[:, 0], phrases[:, 1:]
        has_nouns = is_argument[arguments].all(axis=1)
        is_frequent = counts >= settings.least_count
        head_counts = np.bincount(heads[has_nouns], counts[has_nouns], len(corpus.words))
        words = select_words(corpus, pos, limit, vocabulary, head_counts)
        if settings.enough_examples:
            example_counts = np.bincount(heads[has_nouns & is_frequent], minlength=len(corpus.words))
            word_ids = corpus.find_word_ids(pl.col("kind") == pos)
            words = np.union1d(words, word_ids[example_counts[word_ids] >= settings.enough_examples])

        is_selected = corpus.build_index_map(words)[heads] >= 0
        candidates = np.flatnonzero(is_selected & has_nouns & is_frequent)
        selected_rows = candidates[
            _select_most_frequent(heads[candidates], counts[candidates], settings.most, run.seed)
        ]
        selected.words[pos] = words if len(selected_rows) else words[:0]
        selected.phrases[pos], selected.counts[pos] = phrases[selected_rows], counts[selected_rows]
        for reason, skipped_count in (
            ("with a pronoun, a name or a rare noun", (is_selected & ~has_nouns).sum()),
            ("seen too seldom", (is_selected & has_nouns & ~is_frequent).sum()),
            ("beyond a word's most frequent", len(candidates) - len(selected_rows)),
        ):
            run.report[f"skipped: {pos} phrases {reason}"] = int(skipped_count)
    run.require(len(selected.phrases["verb"]), "verb whose subject and object are frequent enough")
    verb_count, phrase_count = len(selected.words["verb"]), len(selected.phrases["verb"])
    if phrase_count < _MIN_PHRASES_PER_VERB * verb_count:
        logging.getLogger("polyad").warning(
            f"The corpus gives only {phrase_count:,} phrases for {verb_count:,} verbs, too few to learn them. Lower "
            f"phrases.least_noun_count (now {settings.least_noun_count}), add text, or use `--from english`."
        )
    return selected


def count_pairs(corpus: EncodedCorpus) -> pl.DataFrame:
    """Return the columns modifier, noun and count, sorted, in word ids."""
    return count_rows(corpus, *_PAIRS, "Counting pairs")


def is_pair_table(phrases: Ints) -> bool:
    return bool(phrases.shape[1] == 2)


def find_phrases(shard: EncodedShard, phrases: Ints) -> tuple[Ints, Ints]:
    """Return the row in `phrases` and the token positions of each occurrence in `shard`."""
    table, roles = _PAIRS if is_pair_table(phrases) else _TRIPLES
    positions = shard.read_positions(table, *roles)
    occurrences = pl.DataFrame(shard.get_word_ids(positions).astype(np.int32), schema=roles, orient="row")
    phrase_table = pl.DataFrame(phrases.astype(np.int32), schema=roles, orient="row")
    matches = occurrences.with_row_index("occurrence").join(
        phrase_table.with_row_index("phrase"), roles, maintain_order="left"
    )
    return matches["phrase"].to_numpy().astype(np.int32), positions[matches["occurrence"].to_numpy()]


def _select_most_frequent(heads: Ints, counts: Ints, max_per_head: int, seed: int) -> Ints:
    """Return the sorted rows of each head's top counts. `heads` is sorted; ties are broken at random."""
    order = np.lexsort((np.random.default_rng(seed).random(len(heads)), -counts, heads))
    ranks = np.arange(len(heads)) - np.searchsorted(heads, heads)  # within each head
    return np.sort(order[ranks < max_per_head])
