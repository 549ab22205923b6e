"""The base class of all compositions. It operates on tree templates and word ids, never on text."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from polyad.arrays import Floats, Ints, row_dots, split_into_slices
from polyad.errors import UnsupportedError
from polyad.grammar.forest import Forest
from polyad.grammar.lexicon import Lexicon
from polyad.grammar.structure import Node, describe_template
from polyad.reading.inputs.lookup import UnknownWordPolicy

Records = list[dict[str, Any]]
NO_PLAUSIBILITY_MESSAGE = "This model does not score plausibility. The default recipe's models do."
ZERO_VECTOR_MESSAGE = "The phrase composes to a zero vector: the corpus shows nothing that its words share."
NO_RELATION_MESSAGE = "This model judges how words fit each other, so the phrase needs two that are linked."
_BATCH_ELEMENTS = 1 << 18  # fits in the CPU cache


def axes(*names: str | int, optional: bool = False) -> Any:
    """Declare an array field. Axes of the same name have the same size; a POS name has the lexicon's."""
    return field(default=None, metadata={"axes": names}) if optional else field(metadata={"axes": names})


class Space(NamedTuple):
    """A vector space. Only vectors in the same space are comparable."""

    name: str
    width: int

    def split_batches(self, row_count: int) -> list[slice]:
        """Split `row_count` phrases into the batches that are composed together."""
        return split_into_slices(row_count, max(1, _BATCH_ELEMENTS // self.width))


@dataclass(frozen=True, eq=False)
class Composition(ABC):
    """A composition function. A subclass needs only `space` and `compose`; protocols.py has optional capabilities.

    Each field is an array declared with `axes`, or a JSON value, so serialization is automatic.
    `shape` is a tree template, and `words` the (phrases, slots) word ids that fill its slots.
    """

    @property
    def unknown_word_policy(self) -> UnknownWordPolicy:
        """Which unknown words are accepted, with the word id -1."""
        return UnknownWordPolicy.REJECT

    @abstractmethod
    def space(self, shape: Node) -> Space:
        """Return the space of phrases of `shape`. Raises UnsupportedError if they cannot be composed."""

    @abstractmethod
    def compose(self, shape: Node, words: Ints) -> Floats:
        """Return (phrases, width) unnormalized float32 vectors."""

    def compute_similarities(self, shape_a: Node, a: Ints, shape_b: Node, b: Ints) -> Floats:
        """Return (phrases,) cosines, with NaN for a zero vector. `a` may be a single row."""
        single_vector = self.compose(shape_a, a) if len(a) == 1 else None
        chunks = []
        for rows in self.space(shape_b).split_batches(len(b)):
            vectors_a = self.compose(shape_a, a[rows]) if single_vector is None else single_vector
            chunks.append(compute_cosines(vectors_a, self.compose(shape_b, b[rows])))
        return np.concatenate(chunks)

    def score_substitutes(self, forest: Forest, row: int, candidates: Ints, k: int) -> Floats:
        """Score `candidates` as substitutes at `row` of a one-phrase forest. All but the top `k` may be NaN."""
        shape, rows = self._get_composable_template(forest)
        if not len(candidates):
            return np.zeros(0)
        slot = next(node for _, node in shape.walk() if rows[0, node.word] == row)
        return self.score_slot_substitutes(shape, forest.word_ids[rows], slot, candidates)

    def score_slot_substitutes(self, shape: Node, words: Ints, slot: Node, candidates: Ints) -> Floats:
        """Score `candidates` as substitutes in `slot` of the one phrase in `words`."""
        return self.compute_similarities(shape, words, shape, fill_slot(words, slot, candidates))

    def score_plausibility(self, shape: Node, words: Ints) -> Floats:
        """Return (phrases,) scores, higher for more plausible phrases."""
        raise UnsupportedError(NO_PLAUSIBILITY_MESSAGE)

    def score_fillers(self, shape: Node, words: Ints, slot: Node) -> Floats:
        """Return (phrases,) scores of the word in `slot`, for phrases that differ only there."""
        return self.score_plausibility(shape, words)

    def list_factor_words(self, lexicon: Lexicon, k: int) -> list[list[str]]:
        """Return the top `k` words of each latent factor."""
        raise UnsupportedError("This model has no latent factors. The van-de-cruys recipe's models have.")

    def explain_phrase(self, forest: Forest, lexicon: Lexicon, k: int) -> Mapping[str, Records]:
        """Return the tables of `explain` for a one-phrase forest."""
        shape, rows = self._get_composable_template(forest)
        return self.explain(shape, forest.word_ids[rows], lexicon, k)

    def explain(self, shape: Node, words: Ints, lexicon: Lexicon, k: int) -> Mapping[str, Records]:
        """Return tables, by title, that decompose the vector of the one phrase in `words`."""
        return {}

    def _get_composable_template(self, forest: Forest) -> tuple[Node, Ints]:
        """Return a one-phrase forest's template and (1, slots) rows. Raises UnsupportedError if it has no vector."""
        shape, _, rows = next(forest.group_by_template())
        self.space(shape)
        if not self.compose(shape, forest.word_ids[rows]).any():
            raise UnsupportedError(ZERO_VECTOR_MESSAGE)
        return shape, rows


def compute_cosines(a: Floats, b: Floats) -> Floats:
    """Return the (n,) cosines of two (n, d) arrays, with NaN for a zero vector. Either may be a single vector."""
    with np.errstate(invalid="ignore", divide="ignore"):
        cosines: Floats = row_dots(a, b) / np.sqrt(row_dots(a, a)) / np.sqrt(row_dots(b, b))
    return np.clip(cosines, -1, 1)


def fill_slot(words: Ints, slot: Node, candidates: Ints) -> Ints:
    """Return (candidates, slots) copies of the (1, slots) phrase `words`, with each candidate in `slot`."""
    phrases = np.repeat(words, len(candidates), axis=0)
    phrases[:, slot.word] = candidates
    return phrases


def make_unsupported_error(shape: Node, supported: str) -> UnsupportedError:
    """Return the error for a `shape` outside the constructions that `supported` describes."""
    return UnsupportedError(
        f"This model composes {supported}, but the phrase is: {describe_template(shape)}."
    )


def is_simple_clause(shape: Node) -> bool:
    """Return whether `shape` is a verb with at most a subject and an object, each an unmodified noun."""
    roles = [role for role, node in shape.dependents if node.kind == "noun" and not node.dependents]
    has_simple_roles = roles in ([], ["subject"], ["object"], ["subject", "object"])
    return shape.kind == "verb" and has_simple_roles and len(roles) == len(shape.dependents)


def get_argument_vectors(shape: Node, words: Ints, nouns: Floats) -> list[Floats]:
    """Return the (phrases, d) rows of `nouns` for the subject and the object, with ones for a missing role."""
    ones = np.broadcast_to(np.float32(1), (len(words), nouns.shape[1]))
    nodes = shape.get("subject"), shape.get("object")
    return [ones if node is None else nouns[words[:, node.word]] for node in nodes]
