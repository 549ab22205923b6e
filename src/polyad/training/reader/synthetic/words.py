"""The node type of synthetic trees, and the random choices that all generators share."""

import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from polyad.training.reader.synthetic.usage import WordSampler
from polyad.training.reader.treebank import Token

Option = TypeVar("Option")


@dataclass(eq=False)
class Word:
    """`left` and `right` are the dependents, in text order."""

    form: str
    tag: str
    label: str
    left: list["Word"] = field(default_factory=list)
    right: list["Word"] = field(default_factory=list)
    lemma: str = ""  # of a common noun or a verb
    gap_head: "Word | None" = None  # the true head of an extracted word, as in "who did she talk to"

    @property
    def is_plural(self) -> bool:
        """Whether its verb is "are" and not "is"."""
        is_coordinated = any(word.label == "conj" for word in self.right)
        return self.tag == "NNS" or is_coordinated or self.form in ("I", "you", "we", "they")

    def to_tokens(self) -> list[Token]:
        """Return the subtree of this word as a parsed sentence."""
        arcs = list(self._iter_arcs(self))
        indices = {word: index for index, (word, _) in enumerate(arcs)}
        return [Token(word.form, word.tag, word.label, indices[word.gap_head or head]) for word, head in arcs]

    def _iter_arcs(self, head: "Word") -> Iterator[tuple["Word", "Word"]]:
        for word in self.left:
            yield from word._iter_arcs(self)
        yield self, head
        for word in self.right:
            yield from word._iter_arcs(self)


def make_punct(form: str) -> Word:
    return Word(form, "." if form in ".?!" else ",", "punct")


class BaseGenerator:
    """The random choices that every construction uses."""

    is_plain = False  # whether the current sentence is to have few optional parts

    def __init__(self, words: WordSampler) -> None:
        self.words, self.random = words, words.random
        lists = tomllib.loads(Path(__file__).with_name("word_lists.toml").read_text(encoding="utf-8"))
        self._lists: dict[str, list[str]] = {
            name: [entry.strip() for entry in text.split(",")] for name, text in lists.items()
        }

    def draw_bool(self, probability: float) -> bool:
        return self.random.random() < probability

    def draw_optional(self, probability: float) -> bool:
        """Draw whether to add an optional constituent. Plain sentences, like most stimuli, have few."""
        return self.draw_bool(probability * (0.3 if self.is_plain else 1))

    def choose_weighted(self, weights: Mapping[Option, float]) -> Option:
        return self.random.choices(list(weights), list(weights.values()))[0]

    def choose_listed(self, *names: str) -> str:
        """Choose an entry from the lists `names` in word_lists.toml."""
        return self.random.choice([entry for name in names for entry in self._lists[name]])

    def choose(self, words: str) -> str:
        """Choose one of the space-separated `words`. A repeated word is more probable."""
        return self.random.choice(words.split())

    def build_noun_modifier(self, noun: str, attested_rate: float = 1) -> Word:
        return Word(self.words.draw_collocate("modifier", noun, attested_rate), "NN", "compound")

    def inflect(self, lemma: str, tag: str, label: str) -> Word:
        return Word(self.words.inflect(lemma, tag), tag, label, lemma=lemma)
