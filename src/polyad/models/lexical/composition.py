"""Lexical functions (Fried, Polajnar and Clark 2015): adjectives are matrices, transitive verbs are tensors."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from polyad.arrays import Array, Floats, Ints, find_top_k
from polyad.errors import ModelError, UnsupportedError
from polyad.grammar.lexicon import Lexicon
from polyad.grammar.structure import ROLES, Node
from polyad.models.composition import Composition, Records, Space, axes, make_unsupported_error
from polyad.tensors import CPTensor, DenseTensor, Tensor

DENSE = -1  # the stored rank of a dense tensor; 0 means no tensor
_WORDS_PER_COMPONENT = 5
_SUPPORTED = "only nouns with their adjectives, and verbs with both a subject and an object"


def pack(tensors: Sequence[Tensor | None]) -> tuple[Floats, Ints]:
    """Return the concatenated parameters of `tensors`, which have the same shape, and their ranks."""
    ranks = list(map(_get_stored_rank, tensors))
    parts = [array.ravel() for tensor in tensors if tensor is not None for array in tensor.arrays]
    return np.concatenate([np.zeros(0, np.float32), *parts], dtype=np.float32), np.array(ranks, np.int32)


def _get_stored_rank(tensor: Tensor | None) -> int:
    if tensor is None:
        return 0
    return DENSE if isinstance(tensor, DenseTensor) else tensor.rank


def unpack(parameters: Floats, ranks: Ints, shape: tuple[int, ...]) -> list[Tensor | None]:
    """Invert `pack`. The tensors are views of `parameters`."""
    sizes = np.where(ranks == DENSE, math.prod(shape), ranks.astype(np.int64) * sum(shape))
    if ranks.dtype.kind != "i" or (sizes < 0).any() or sizes.sum() != len(parameters):
        raise ModelError("The model's ranks do not fit its parameters. Copy or train it again.")

    def make_view(values: Floats, rank: int) -> Tensor | None:
        if rank == DENSE:
            return DenseTensor(values.reshape(shape))
        return CPTensor(np.split(values.reshape(-1, rank), np.cumsum(shape)[:-1])) if rank else None

    return list(map(make_view, np.split(parameters, np.cumsum(sizes)[:-1]), ranks.tolist()))


@dataclass(frozen=True, eq=False)
class Lexical(Composition):
    """An adjective-noun phrase is A n, in the nouns' space, and a clause is V(s, o), in a space of its own.

    The tensors of each POS are packed in word id order, followed by the shared back-off tensor. The function of a
    word that backs off is the sum of the shared tensor and its own, if it has one.
    """

    sentence_dimension: int
    nouns: Floats = axes("noun", "dimension")
    adjectives: Floats = axes("adjective parameter")
    adjective_ranks: Ints = axes("adjective tensor")
    adjective_backoffs: Array = axes("adjective")
    verbs: Floats = axes("verb parameter")
    verb_ranks: Ints = axes("verb tensor")
    verb_backoffs: Array = axes("verb")

    def __post_init__(self) -> None:
        for pos, backoffs in self._backoffs.items():
            words = range(len(backoffs))
            has_shared = len(self._tensors[pos]) == len(words) + 1
            if not has_shared or not all(self.get_terms(pos, word_id) for word_id in words):
                raise ModelError(f"The model lacks a tensor for some {pos}. Copy or train it again.")

    def get_terms(self, pos: str, word_id: int) -> list[Tensor]:
        """Return the tensors whose sum is an adjective's or a verb's function."""
        terms = [self._tensors[pos][word_id]]
        if self._backoffs[pos][word_id]:
            terms.append(self._tensors[pos][-1])
        return [term for term in terms if term is not None]

    def space(self, shape: Node) -> Space:
        if _is_noun_phrase(shape):
            return Space("noun", self.nouns.shape[1])
        roles = [role for role, node in shape.dependents if _is_noun_phrase(node)]
        if shape.kind == "verb" and roles == ["subject", "object"] and len(shape.dependents) == 2:
            return Space("sentence", self.sentence_dimension)
        raise make_unsupported_error(shape, _SUPPORTED)

    def compose(self, shape: Node, words: Ints) -> Floats:
        if shape.kind == "verb":
            arguments = self._compose_arguments(shape, words)
            return self._apply("verb", words[:, shape.word], arguments, self.sentence_dimension)
        vectors = self.nouns[words[:, shape.word]]
        for _, adjective in reversed(shape.dependents):  # the nearest first
            vectors = self._apply("adjective", words[:, adjective.word], [vectors], vectors.shape[1])
        return vectors

    def get_word_tensor(self, pos: str, shape: Node | None, word_id: int, holes: list[Node]) -> Tensor:
        if shape is None:
            raise UnsupportedError(f"This model composes {_SUPPORTED}, so no argument can be left out.")
        if [shape] == holes:  # a word such as "the" passes its argument on
            return DenseTensor(self.get_readout_matrix(pos))  # the identity
        dependents = sorted(shape.dependents, key=lambda dependent: ROLES.index(dependent[0]))
        shape = shape._replace(dependents=tuple(dependents))
        self.space(shape)
        if not holes:
            return DenseTensor(self.nouns[word_id])
        if pos == "noun" and len(holes) == len(shape.dependents) == 1 and shape.word:
            return self._get_function("adjective", word_id)
        if pos == "verb" and [node for _, node in shape.dependents] == holes:
            return self._get_function("verb", word_id)
        if pos == "verb" and [node for _, node in shape.dependents] == holes[::-1]:  # a passive
            outputs, subjects, objects = self._get_function("verb", word_id).factored().arrays
            return CPTensor([outputs, objects, subjects])
        raise make_unsupported_error(shape, _SUPPORTED)

    def get_readout_matrix(self, pos: str) -> Floats:
        return np.eye(self.sentence_dimension if pos == "verb" else self.nouns.shape[1], dtype=np.float32)

    def to_multilinear(self, dimensions: int | None = None) -> Composition:
        raise UnsupportedError("This model is already multilinear. Only the default recipe's can be reduced.")

    def explain(self, shape: Node, words: Ints, lexicon: Lexicon, k: int) -> Mapping[str, Records]:
        """List each function's size, and the verb's `k` components that contribute most to the clause."""
        functions: Records = []
        for _, node in shape.walk():
            if node.kind != "noun":
                word_id = int(words[0, node.word])
                size = sum(term.parameter_count for term in self.get_terms(node.kind, word_id))
                lemma, backs_off = lexicon.words[node.kind][word_id], bool(self._backoffs[node.kind][word_id])
                functions.append({"word": lemma, "parameters": size, "backed_off": backs_off})
        tables: dict[str, Records] = {"functions": functions} if functions else {}
        if shape.kind == "verb":
            tables["components"] = self._rank_components(shape, words, lexicon, k)
        return tables

    def _rank_components(self, shape: Node, words: Ints, lexicon: Lexicon, k: int) -> Records:
        """Rank the components by `share`, the projection on the clause vector. All shares sum to 1."""
        outputs, *factors = self._get_function("verb", int(words[0, shape.word])).factored().arrays
        arguments = self._compose_arguments(shape, words)
        activations = [rows[0] @ factor for rows, factor in zip(arguments, factors, strict=True)]
        clause = self.compose(shape, words)[0]
        proportions = activations[0] * activations[1] * (clause @ outputs) / (clause @ clause)
        table = []
        for component in find_top_k(proportions, k).tolist():
            row: dict[str, object] = {"component": component, "share": float(proportions[component])}
            for role, factor, activation in zip(("subjects", "objects"), factors, activations, strict=True):
                scores = self.nouns @ factor[:, component] * np.sign(activation[component])
                row[role] = [lexicon.words["noun"][noun] for noun in find_top_k(scores, _WORDS_PER_COMPONENT)]
            table.append(row)
        return table

    def _get_function(self, pos: str, word_id: int) -> Tensor:
        leading_term, *others = self.get_terms(pos, word_id)
        return CPTensor(leading_term.factored().arrays) + others[0] if others else leading_term

    def _compose_arguments(self, clause: Node, words: Ints) -> list[Floats]:
        return [self.compose(node, words) for _, node in clause.dependents]

    def _apply(self, pos: str, heads: Ints, arguments: list[Floats], dimension: int) -> Floats:
        """Return (phrases, dimension): each head's function applied to its arguments, batched by head."""
        outputs = np.zeros((len(heads), dimension), np.float32)
        order = np.argsort(heads, kind="stable")
        unique_heads, starts = np.unique(heads[order], return_index=True)
        for head, rows in zip(unique_heads.tolist(), np.split(order, starts[1:]), strict=False):
            for term in self.get_terms(pos, head):
                outputs[rows] += term.apply(*(argument[rows] for argument in arguments))
        return outputs

    @cached_property
    def _tensors(self) -> dict[str, list[Tensor | None]]:
        dimension = self.nouns.shape[1]
        return {
            "adjective": unpack(self.adjectives, self.adjective_ranks, (dimension, dimension)),
            "verb": unpack(self.verbs, self.verb_ranks, (self.sentence_dimension, dimension, dimension)),
        }

    @property
    def _backoffs(self) -> dict[str, Array]:
        return {"adjective": self.adjective_backoffs, "verb": self.verb_backoffs}


def _is_noun_phrase(shape: Node) -> bool:
    has_only_adjectives = all(role == "adjective" and not node.dependents for role, node in shape.dependents)
    return shape.kind == "noun" and has_only_adjectives
