"""The default model: words take their senses from their neighbours, and keep their roles.

A phrase's vector is (content, roles, fit). For a verb with a subject and an object, whose meanings in this
context are v, s and o:

    content = v + s + o + the meaning of the clause's frames
    roles   = s - o
    fit     = p_v . s' + q_v . o' + g_v . (s' * o')

where s' and o' are selection vectors, and each term has a weight from the recipe.

Where to read on:

    tables.py, layout.py, quantization.py   what is stored
    senses.py, meanings.py                  what a word means in its phrase
    routes.py, vectors.py                   how the words add up to a vector
    links.py, plausibility.py, fits.py      plausibility
    multilinear.py, factoring.py            words as tensors
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from polyad.arrays import Floats, Ints
from polyad.errors import UnsupportedError
from polyad.grammar.forest import Forest
from polyad.grammar.lexicon import Lexicon
from polyad.grammar.structure import Node
from polyad.models.composition import NO_RELATION_MESSAGE, Composition, Records, Space
from polyad.models.default.fits import Fits
from polyad.models.default.layout import meaning_rows
from polyad.models.default.meanings import WordMeanings
from polyad.models.default.multilinear import multilinear
from polyad.models.default.quantization import products
from polyad.models.default.substitutes import log_ranks, substitute_scores
from polyad.models.default.tables import Tables
from polyad.models.default.vectors import Encoding
from polyad.reading.inputs.lookup import UnknownWordPolicy

if TYPE_CHECKING:
    from polyad.tensors.cp import CPTensor


@dataclass(frozen=True, eq=False)
class Default(Tables, Composition):
    """Implements every protocol of protocols.py, on forests. `compose` is for callers with a matrix of word ids."""

    @property
    def unknown_word_policy(self) -> UnknownWordPolicy:
        return UnknownWordPolicy.BACK_OFF if self.patterns is None else UnknownWordPolicy.KEEP

    def space(self, shape: Node) -> Space:
        return Space("phrase", 2 * self.meanings.width + 1)

    def compose(self, shape: Node, words: Ints) -> Floats:
        return self.encode_phrases(Forest.from_template(shape, words))

    @property
    def embedding_dimension(self) -> int:
        return self.meanings.width

    def encode_phrases(self, forest: Forest) -> Floats:
        return Encoding(self, forest).vectors()

    def get_word_embeddings(self, pos: str, word_ids: Ints) -> Floats:
        return self.directions.take(self.blocks[pos].start + word_ids)

    def compute_similarities(self, shape_a: Node, a: Ints, shape_b: Node, b: Ints) -> Floats:
        """Words by themselves are compared by their meanings alone."""
        if shape_a.dependents or shape_b.dependents:
            return super().compute_similarities(shape_a, a, shape_b, b)
        rows_a = np.broadcast_to(self.blocks[shape_a.kind].start + a[:, 0], len(b))
        rows_b = self.blocks[shape_b.kind].start + b[:, 0]
        return np.clip(products((self.directions, rows_a), (self.directions, rows_b)), -1, 1)

    def score_substitutes(self, forest: Forest, row: int, candidates: Ints, k: int) -> Floats:
        return substitute_scores(self, forest, row, candidates, k)

    def get_senses(self, lexicon: Lexicon, pos: str, word_id: int) -> Records:
        from polyad.models.default.describing import senses_of

        return senses_of(self, lexicon, pos, word_id)

    def predict_senses(self, forest: Forest, rows: Ints, contexts: Floats | None = None) -> Floats:
        if contexts is None or self.senses is None:
            return WordMeanings(self, forest).sense_weights(rows)
        return self.senses.weights(meaning_rows(forest, self.blocks)[rows], contexts)

    def encode_contexts(self, forest: Forest, rows: Ints) -> Floats:
        return WordMeanings(self, forest).contexts[rows]

    def get_antonyms(self, pos: str, word_id: int) -> Ints:
        offset = self.blocks[pos].start
        word_ids: Ints = self.opposites_of(offset + word_id) - offset
        return word_ids[(word_ids >= 0) & (word_ids < self.sizes[pos])]

    @property
    def has_name_fallback(self) -> bool:
        return bool(self.stand_ins)

    def score_words(self, forest: Forest) -> Fits:
        return Fits(self, forest)

    def score_candidates(self, forest: Forest, row: int, word_ids: Ints) -> tuple[float, Floats]:
        fits = Fits(self, forest, self.weights.for_fillers())
        return fits.get_word_scores()[row], fits.of_candidates(row, word_ids)

    def get_reference_scores(self, construction: Hashable) -> Floats:
        """Sum one independent draw from the training scores for each relation of `construction`."""
        assert isinstance(construction, bytes)
        if not construction or not self.samples[list(construction)].any(axis=1).all():
            return np.zeros(0)
        # The samples are in random order, so rolling one gives an independent draw.
        draws = [np.roll(self.samples[relation], shift) for shift, relation in enumerate(construction)]
        return np.sort(np.sum(draws, axis=0, dtype=float))

    def score_plausibility(self, shape: Node, words: Ints) -> Floats:
        return _linked(Fits(self, Forest.from_template(shape, words)).get_phrase_scores())

    def score_fillers(self, shape: Node, words: Ints, slot: Node) -> Floats:
        fits = Fits(self, Forest.from_template(shape, words), self.weights.for_fillers())
        scores = _linked(fits.get_phrase_scores())
        if slot.kind == "verb":  # plausibility counts the frequency of dependents only
            scores -= log_ranks(words[:, slot.word])
        return scores

    def get_word_tensor(self, pos: str, shape: Node | None, word_id: int, holes: list[Node]) -> "CPTensor":
        """Of the multilinear form."""
        from polyad.models.default.factoring import factored

        return factored(self._multilinear, pos, shape, word_id, holes)

    def get_readout_matrix(self, pos: str) -> Floats:
        """Drops the constant, and a noun's selection vector."""
        from polyad.models.default.factoring import value_sizes

        matrix = np.eye(self.space(Node(pos, 0)).width, value_sizes(self)[pos], dtype=np.float32)
        if pos != "verb":  # a noun phrase has content, but no roles and no fit
            matrix[self.meanings.width :] = 0
        return matrix

    def to_multilinear(self, dimensions: int | None = None) -> "Default":
        return multilinear(self, dimensions)

    def explain_phrase(self, forest: Forest, lexicon: Lexicon, k: int) -> Mapping[str, Records]:
        from polyad.models.default.explanation import explain

        return explain(self, self, lexicon, forest)

    @cached_property
    def _multilinear(self) -> "Default":
        return self if self.is_multilinear else multilinear(self)


def _linked(scores: Floats) -> Floats:
    if np.isnan(scores).any():
        raise UnsupportedError(NO_RELATION_MESSAGE)
    return scores
