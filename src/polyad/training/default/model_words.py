"""The words that a default model learns, numbered kind after kind."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from polyad.arrays import Array, Floats, Ints
from polyad.grammar.forest import NounType
from polyad.grammar.lexicon import Lexicon
from polyad.grammar.relation_types import RELATION_TYPES
from polyad.models.default.layout import consecutive
from polyad.models.default.meanings import HALF_CONTEXT_WEIGHT
from polyad.training.cache import run_cached
from polyad.training.default.corpus_links import count_links
from polyad.training.run import TrainingRun
from polyad.training.vocabulary import NAME_PROPORTION, EncodedCorpus

_OPEN_KINDS = ("noun", "verb", "adjective")
_MIN_CONTEXT_FREQUENCY = (
    10  # times the mean frequency; in a tiny vocabulary every word would count as too common
)


@dataclass(frozen=True)
class ModelWords:
    """`selected` has the corpus's numbers for each of KINDS. Arrays have a row for each of them, in that order."""

    corpus: EncodedCorpus
    selected: dict[str, Ints]

    @cached_property
    def sizes(self) -> dict[str, int]:
        return {kind: len(numbers) for kind, numbers in self.selected.items()}

    @cached_property
    def blocks(self) -> dict[str, slice]:
        return consecutive(self.sizes)

    @cached_property
    def numbers(self) -> Ints:
        return np.concatenate(list(self.selected.values()))

    @cached_property
    def counts(self) -> Ints:
        return self.corpus.counts[self.numbers]

    @cached_property
    def frequencies(self) -> Floats:
        return self.counts / self.corpus.corpus.token_count

    @cached_property
    def namings(self) -> Ints:
        """What each word mostly is: a common word, a name or a pronoun."""
        names, pronouns = (self.corpus.words[use].to_numpy()[self.numbers] for use in ("name", "pronoun"))
        naming = np.where(names + pronouns > NAME_PROPORTION * self.counts, NounType.NAME, NounType.COMMON)
        return np.where(2 * pronouns > self.counts, NounType.PRONOUN, naming)

    @cached_property
    def pronouns(self) -> Ints:
        """Their numbers, which are the same among the nouns as among all words, since nouns come first."""
        return np.flatnonzero(self.namings == NounType.PRONOUN)

    @cached_property
    def is_content(self) -> Array:
        """False for prepositions and pronouns."""
        has_meaning = np.arange(len(self.numbers)) < self.blocks["preposition"].start
        return np.where(self.namings == NounType.PRONOUN, False, has_meaning)

    @cached_property
    def context_weights(self) -> Floats:
        """How much each word tells of its neighbours, from 0 to 1. The commoner it is, the less."""
        half_at = max(HALF_CONTEXT_WEIGHT, _MIN_CONTEXT_FREQUENCY / len(self.numbers))
        return (self.is_content / (1 + self.frequencies / half_at)).astype(np.float32)

    def by_kind(self, values: Array) -> dict[str, Array]:
        return {kind: values[block] for kind, block in self.blocks.items()}

    def in_text(self, lexicon: Lexicon, form: str) -> int:
        """The commonest noun, verb or adjective that a form can be, or -1."""
        if form in self._function_words:
            return -1
        numbers = {kind: lexicon.find(kind, form, form) for kind in _OPEN_KINDS}
        found = [self.blocks[kind].start + number for kind, number in numbers.items() if number >= 0]
        return max(found, key=self.counts.__getitem__, default=-1)

    @cached_property
    def _function_words(self) -> frozenset[str]:
        """Such as "a" and "in", which are rare nouns too."""
        commonest = self.corpus.words.unique("lemma", keep="first")
        return frozenset(commonest.filter(~pl.col("kind").is_in(_OPEN_KINDS))["lemma"])


def link_counts(run: TrainingRun, words: ModelWords) -> Ints:
    """(LINKS, 3, words): how often each word fills each place of each link. Pronouns are left out."""
    counts = run_cached(
        count_links, words.corpus, list(words.selected.values()), words.numbers[words.pronouns]
    )
    totals = {
        name: int(functions.sum()) for name, (functions, _, _) in zip(RELATION_TYPES, counts, strict=True)
    }
    run.require(totals["clause"], "verb with a noun as its subject or object")
    run.report |= {f"{name} links": total for name, total in totals.items()}
    unused = run.corpus.report["events"]["in all"] - totals["clause"]
    run.report["skipped: events with no known noun as subject or object, or a rare verb"] = unused
    return counts
