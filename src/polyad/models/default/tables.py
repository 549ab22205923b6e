"""What a default model has learned, as it is stored, and the views of it that queries use."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from polyad.arrays import Array, Floats, Ints, unit_rows
from polyad.grammar.relation_types import RELATION_TYPES
from polyad.models.composition import axes
from polyad.models.default.frames import FRAME_ROLES, Frames
from polyad.models.default.layout import meaning_blocks, selection_blocks
from polyad.models.default.plausibility import PRIORS, pair_codes
from polyad.models.default.quantization import QuantizedMatrix, Unpacked
from polyad.models.default.routes import MARKED, RELATIVE
from polyad.models.default.senses import Senses
from polyad.models.default.weights import Weights

# The constructions that have a sample of the scores of the corpus's own links.
SAMPLED = [*RELATION_TYPES, "object only"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Tables:
    """A *word* here is a row of the meanings, as layout.py numbers them. `axes` names each array's axes.

    Codes and scales are the two halves of a Quantised matrix. A model of format 1 has none of the optional arrays.
    """

    sizes: dict[str, int]  # how many words there are of each kind
    mix: dict[str, float]  # the fields of Weights
    is_multilinear: bool  # whether contracting the words' tensors gives a phrase's vector exactly
    stand_ins: list[int]  # the nouns that are most typical of people's names and of places'

    meaning_codes: Array = axes("word", "meaning code")
    meaning_scales: Floats = axes("word")
    frequencies: Floats | None = axes("word")  # its share of the corpus
    namings: Ints | None = axes("word")  # a Naming; an unknown word counts as a NUMBER
    intransitivity: Floats | None = axes("word")  # how far a verb is used with a subject alone
    opposites: Ints | None = axes("pair", 2)  # words, from a wordnet; sorted
    marks: Array = axes("mark", "meaning")  # random signs, for each of routes.MARKED
    patterns: Array | None = axes("pattern", "meaning")  # random signs, for spellings
    relatives: Floats = axes(len(RELATIVE), "meaning", "meaning")  # from a clause's words to its gap's noun

    # See senses.py.
    sense_starts: Ints | None = axes("word and end")
    sense_codes: Array | None = axes("sense", "meaning code")
    sense_scales: Floats | None = axes("sense")
    sense_shares: Floats | None = axes("sense")
    sense_synonyms: Ints | None = axes("sense", "synonym")  # words, from a wordnet; -1 pads

    # See frames.py.
    frame_axes: Floats | None = axes("meaning", "frame code")
    frame_keys: Floats | None = axes(len(FRAME_ROLES), "frame code", "frame")
    frame_normalisers: Floats | None = axes(len(FRAME_ROLES), "frame")
    frame_shares: Floats | None = axes("frame")
    frame_meanings: Floats | None = axes("frame", "meaning")

    # See plausibility.py.
    selection_codes: Array = axes("row", "selection code")
    selection_scales: Floats = axes("row")
    # From a noun's selection vector to its meaning.
    selection_meanings: Floats | None = axes("selection", "meaning")
    # The log share of a word's uses that are in each place, by the word's number within its kind.
    priors: Floats = axes(len(PRIORS), "widest")
    # The scores of the corpus's own links, in random order, and those of the words in their three places, sorted.
    samples: Floats = axes(len(SAMPLED), "sample")
    word_samples: Floats | None = axes(len(SAMPLED), 3, "quantile")

    def __post_init__(self) -> None:
        if not all(isinstance(value, int | float) for value in vars(self.weights).values()):
            raise ValueError("a weight is not a number")
        for table, blocks in (
            (self.meaning_codes, self.blocks),
            (self.selection_codes, selection_blocks(self.sizes)),
        ):
            if len(table) != max(block.stop for block in blocks.values()):
                raise ValueError("the tables do not fit the number of words")
        if self.sense_starts is not None and self.sense_codes is not None:
            is_whole = (self.sense_starts[0], self.sense_starts[-1]) == (0, len(self.sense_codes))
            if not is_whole or len(self.sense_starts) != len(self.meaning_codes) + 1:
                raise ValueError("the senses do not fit the words")

    @property
    def is_format_1(self) -> bool:
        return self.frequencies is None

    @cached_property
    def weights(self) -> Weights:
        return Weights(**self.mix)

    @cached_property
    def blocks(self) -> dict[str, slice]:
        return meaning_blocks(self.sizes)

    @cached_property
    def meanings(self) -> QuantizedMatrix:
        return QuantizedMatrix(self.meaning_codes, self.meaning_scales)

    @cached_property
    def unpacked(self) -> Unpacked:
        return Unpacked(self.meanings)

    @cached_property
    def directions(self) -> QuantizedMatrix:
        """The meanings with length 1. Format 1 has a word's weight in its length."""
        return self.meanings.unit() if self.is_format_1 else self.meanings

    @cached_property
    def selection(self) -> dict[str, QuantizedMatrix]:
        return QuantizedMatrix(self.selection_codes, self.selection_scales).parts(
            selection_blocks(self.sizes)
        )

    @cached_property
    def senses(self) -> Senses | None:
        if self.sense_starts is None or self.sense_codes is None:
            return None
        assert self.sense_scales is not None and self.sense_shares is not None
        return Senses(
            self.sense_starts,
            Unpacked(QuantizedMatrix(self.sense_codes, self.sense_scales)),
            self.sense_shares,
        )

    @cached_property
    def frames(self) -> Frames | None:
        if self.frame_axes is None or self.frame_keys is None:
            return None
        assert self.frame_normalisers is not None and self.frame_shares is not None
        return Frames(self.frame_axes, self.frame_keys, self.frame_normalisers, self.frame_shares)

    @cached_property
    def opposite_codes(self) -> Ints:
        return np.zeros(0, np.int64) if self.opposites is None else pair_codes(*self.opposites.T)

    @cached_property
    def relative_matrices(self) -> Floats:
        """They pass a relative clause's words on, and add the noun that those lead one to expect."""
        identity = np.eye(self.meanings.width, dtype=np.float32)
        return self.weights.relative * identity + self.weights.relative_prediction * self.relatives

    @cached_property
    def mark_products(self) -> Floats:
        """(2 ** marks, d): the product of each set of marks, whose members are the bits of its row's number."""
        sets = np.arange(2 ** len(MARKED))
        products = np.ones((len(sets), self.marks.shape[1]), np.float32)
        for bit, mark in enumerate(self.marks):
            products[sets & (1 << bit) > 0] *= mark
        return products

    @cached_property
    def build_context_matrix(self) -> Floats:
        """(selection, d): from a noun's selection vector to what it tells of a sense, in the multilinear form."""
        assert self.selection_meanings is not None
        return self.weights.linear_sense * self.selection_meanings

    def rarities(self, words: Ints, half_at: Floats | float) -> Floats:
        """a / (a + frequency): 1 for a rare word, and a half for one whose frequency is a = `half_at`."""
        if self.frequencies is None:
            return np.ones(len(words), np.float32)
        # In a small vocabulary every word is frequent, so `half_at` is at least ten times the mean frequency.
        half_at = np.maximum(half_at, 10 / len(self.frequencies), dtype=np.float32)
        return 1 / (1 + self.frequencies[words] / half_at)

    def event_meanings(self, posteriors: Floats) -> Floats:
        """(clauses, frames) -> (clauses, d) of length 1."""
        assert self.frame_meanings is not None
        return unit_rows(posteriors @ self.frame_meanings)

    def opposites_of(self, word: int) -> Ints:
        if self.opposites is None:
            return np.zeros(0, np.int64)
        start, stop = np.searchsorted(self.opposites[:, 0], [word, word + 1])
        return self.opposites[start:stop, 1]
