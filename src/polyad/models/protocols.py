"""Optional capabilities of a composition. Callers test `isinstance(model.composition, SenseModel)`, never a class.

A `row` indexes the nodes of a Forest. A word id indexes `Lexicon.words[pos]`.
"""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from polyad.arrays import Floats, Ints
from polyad.grammar.forest import Forest
from polyad.grammar.lexicon import Lexicon
from polyad.grammar.structure import Node
from polyad.models.composition import Composition, Records

if TYPE_CHECKING:
    from polyad.tensors.base import Tensor


@runtime_checkable
class EmbeddingModel(Protocol):
    """Encodes phrases of any construction into one space, and has a context-free embedding for every word."""

    @property
    def embedding_dimension(self) -> int:
        """The dimension of a word embedding, which can differ from that of a phrase vector."""

    def encode_phrases(self, forest: Forest) -> Floats:
        """Return (phrases, dimension) unnormalized vectors. A phrase with a target word gets that word's."""

    def get_word_embeddings(self, pos: str, word_ids: Ints) -> Floats:
        """Return (len(word_ids), embedding_dimension) unit vectors. Every word must be in the lexicon."""


@runtime_checkable
class SenseModel(EmbeddingModel, Protocol):
    """Disambiguates words in context."""

    def get_senses(self, lexicon: Lexicon, pos: str, word_id: int) -> Records:
        """Return the records of `Model.senses` for one word, the most frequent sense first."""

    def predict_senses(self, forest: Forest, rows: Ints, contexts: Floats | None = None) -> Floats:
        """Return (len(rows), max senses) probabilities in the order of `get_senses`, padded with zeros.

        `contexts` is `encode_contexts(forest, rows)`. Pass it, if available, to avoid recomputing it.
        """

    def encode_contexts(self, forest: Forest, rows: Ints) -> Floats:
        """Return (len(rows), embedding_dimension) unnormalized context vectors, in the word embedding space."""

    def get_antonyms(self, pos: str, word_id: int) -> Ints:
        """Return the ids of the word's antonyms with the same `pos`, in ascending order."""


class PlausibilityScores(Protocol):
    """The scores of one forest, computed on demand. A word or phrase with no scorable relation gets NaN."""

    def get_phrase_scores(self) -> Floats:
        """Return (phrases,) scores, higher for a more plausible phrase."""

    def get_word_scores(self) -> Floats:
        """Return (rows,) scores of each word, given all other words of its phrase."""

    def get_incremental_scores(self) -> Floats:
        """Return (rows,) scores of each word, given only the preceding words."""

    def get_word_percentiles(self) -> Floats:
        """Return (rows,) percentiles of the word scores, among training words in the same roles."""

    def get_constructions(self) -> Sequence[Hashable]:
        """Return each phrase's opaque key for `PlausibilityModel.get_reference_scores`."""


@runtime_checkable
class PlausibilityModel(Protocol):
    """Scores how well the words of a phrase fit each other."""

    @property
    def has_name_fallback(self) -> bool:
        """Whether an unknown name is scored as a person or a place, rather than as an average word."""

    def score_words(self, forest: Forest) -> PlausibilityScores:
        """Score every word and phrase of `forest`."""

    def score_candidates(self, forest: Forest, row: int, word_ids: Ints) -> tuple[float, Floats]:
        """Return the filler scores of the word at `row` of a one-phrase forest, and of each of `word_ids` there."""

    def get_reference_scores(self, construction: Hashable) -> Floats:
        """Return the sorted scores of a sample of training phrases of `construction`. It may be empty."""


@runtime_checkable
class TensorModel(Protocol):
    """Represents words as tensors. `pos` is "verb" for a clause and "noun" for a noun phrase."""

    def get_word_tensor(self, pos: str, shape: Node | None, word_id: int, holes: list[Node]) -> "Tensor":
        """Return the multilinear map from the `holes` of `shape` to its value. Slot 0 of `shape` is the word.

        If `shape` is None, return the value of an omitted argument.
        """

    def get_readout_matrix(self, pos: str) -> Floats:
        """Return the (dimension, value size) map from a contraction's result to the vector of `compose`."""

    def to_multilinear(self, dimensions: int | None = None) -> Composition:
        """Return the composition whose vectors equal the contractions exactly, reduced to `dimensions` if given."""
