"""A parsed sentence, from any parser."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from polyad.errors import PhraseError
from polyad.grammar.derivation import Derivation
from polyad.grammar.forest import Forest, NounType
from polyad.grammar.rendering import Drawing
from polyad.grammar.structure import Node, fill_template

MAX_DERIVED_TOKENS = 300


class Token(NamedTuple):
    form: str
    lemma: str
    noun_type: NounType = NounType.COMMON

    @classmethod
    def from_row(cls, forest: Forest, row: int) -> Token:
        return cls(forest.get_form(row), forest.get_lemma(row), NounType(int(forest.noun_types[row])))


@dataclass(frozen=True, eq=False, repr=False)
class Sentence:
    """A parsed sentence. Two are equal if their tokens, trees and targets are.

    Attributes:
        tokens: all tokens, including function words and punctuation.
        tree: its content words, each as the position of its token. None if it has no content word.
        target: the position of the target word, or None.
        source_derivation: the derivation from a CCG parser, or None.
        determiners, particles: the positions of those function words.
    """

    tokens: tuple[Token, ...]
    tree: Node | None
    target: int | None = None
    source_derivation: Derivation | None = None
    determiners: frozenset[int] = frozenset()
    particles: frozenset[int] = frozenset()

    @classmethod
    def from_forest(cls, forest: Forest) -> Sentence:
        """Build a sentence of lemmas from a `forest` of one phrase."""
        tree = forest.build_tree(0)
        if tree is None:
            return Sentence((), None)
        rows = [node.word for _, node in tree.walk()]
        lemmas = list(map(forest.get_lemma, rows))
        positions = [rows.index(row) if row in rows else -1 for row in range(len(forest.heads))]
        return Sentence(tuple(map(Token, lemmas, lemmas)), fill_template(tree, positions))

    def replace_target_lemma(self, lemma: str) -> Sentence:
        """Return a copy in which the target token has `lemma`."""
        tokens = list(self.tokens)
        if self.target is not None:
            tokens[self.target] = tokens[self.target]._replace(lemma=lemma)
        derivation = self.source_derivation
        return Sentence(tuple(tokens), self.tree, self.target, derivation, self.determiners, self.particles)

    @cached_property
    def derivation(self) -> Derivation | None:
        """`source_derivation`, or else the derivation that the tree implies, without punctuation."""
        from polyad.grammar.derivation_builder import build_derivation

        if self.source_derivation or self.tree is None:
            return self.source_derivation
        if len(self.tokens) > MAX_DERIVED_TOKENS:
            raise PhraseError(
                f"A derivation can have {MAX_DERIVED_TOKENS} tokens at most. Ask for one sentence's."
            )
        numbers = {node.word for role, node in self.tree.walk() if role == "number"}
        content_words = {node.word for _, node in self.tree.walk()} - numbers
        words = {index for index, token in enumerate(self.tokens) if not _is_punctuation(token.form)}
        return build_derivation(self.tree, words - content_words, self.determiners | numbers, self.particles)

    def draw(self) -> Drawing | None:
        if self.derivation is None:
            return None
        return Drawing(self.derivation, tuple(token.form for token in self.tokens))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sentence):
            return NotImplemented
        return (self.tokens, self.tree, self.target) == (other.tokens, other.tree, other.target)

    def __hash__(self) -> int:
        return hash((self.tokens, self.tree, self.target))

    def __reduce__(self) -> tuple[Any, ...]:
        """Copy and pickle a ForestSentence without its batch."""
        return Sentence, tuple(getattr(self, field.name) for field in fields(self))

    def __str__(self) -> str:
        return " ".join(token.form for token in self.tokens)

    def __repr__(self) -> str:
        return f"<Sentence {str(self)!r}>"


class SentenceBatch(Protocol):
    """Sentences that were parsed together, stored as columns."""

    @property
    def forest(self) -> Forest: ...

    def build_sentence(self, index: int, /) -> Sentence: ...


class ForestSentence(Sentence):
    """A view of one phrase in a batch's forest, which is all that a model needs.

    Building token and tree objects is much slower than encoding, so it is deferred until first access.
    """

    def __init__(self, batch: SentenceBatch, index: int) -> None:
        self.batch = batch
        self.index = index

    @cached_property
    def _sentence(self) -> Sentence:
        return self.batch.build_sentence(self.index)

    @property
    def tokens(self) -> tuple[Token, ...]:
        return self._sentence.tokens

    @property
    def tree(self) -> Node | None:
        return self._sentence.tree

    @property
    def target(self) -> int | None:
        return self._sentence.target

    @property
    def determiners(self) -> frozenset[int]:
        return self._sentence.determiners

    @property
    def particles(self) -> frozenset[int]:
        return self._sentence.particles


def _is_punctuation(form: str) -> bool:
    """Return whether `form` is punctuation. A single apostrophe is a word, as in "the boys' dog"."""
    return not any(map(str.isalnum, form)) and form != "'"
