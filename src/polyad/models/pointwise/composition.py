"""Baselines that embed all words in one space and combine them element-wise."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from polyad.arrays import Floats, Ints, split_into_slices, unit_rows
from polyad.errors import ModelError
from polyad.grammar.structure import Node
from polyad.models.composition import (
    Composition,
    Space,
    axes,
    compute_cosines,
    get_argument_vectors,
    is_simple_clause,
    make_unsupported_error,
)

Operation = Literal["add", "multiply", "kronecker", "verb"]
_BATCH_SIZE = 256


@dataclass(frozen=True, eq=False)
class Pointwise(Composition):
    """add: s + v + o. multiply: s * v * o. kronecker: (v v^T) * (s o^T). verb: the head word alone."""

    operation: Operation
    nouns: Floats = axes("noun", "dimension")
    verbs: Floats = axes("verb", "dimension")
    adjectives: Floats = axes("adjective", "dimension")

    def __post_init__(self) -> None:
        if self.operation not in get_args(Operation):
            raise ModelError(f"operation must be add, multiply, kronecker or verb, got {self.operation!r}.")

    def space(self, shape: Node) -> Space:
        dimension = self.nouns.shape[1]
        if self.operation == "kronecker" and (shape.kind == "verb" or shape.dependents):
            if not is_simple_clause(shape):
                raise make_unsupported_error(shape, "only a verb with a bare subject and object")
            return Space("sentence", dimension * dimension)
        if any(node.kind not in ("noun", "verb", "adjective") for _, node in shape.walk()):
            raise make_unsupported_error(shape, "only nouns, verbs and adjectives")
        return Space("word", dimension)

    def compose(self, shape: Node, words: Ints) -> Floats:
        if self.space(shape).name == "sentence":
            rows, columns = self._compute_kronecker_factors(shape, words)
            return (rows[:, :, None] * columns[:, None, :]).reshape(len(words), -1)
        tables = {"noun": self.nouns, "verb": self.verbs, "adjective": self.adjectives}
        nodes = [shape] if self.operation == "verb" else [node for _, node in shape.walk()]
        total, *others = (unit_rows(tables[node.kind][words[:, node.word]]) for node in nodes)
        for vectors in others:
            total = total + vectors if self.operation == "add" else unit_rows(total * vectors)
        return total

    def compute_similarities(self, shape_a: Node, a: Ints, shape_b: Node, b: Ints) -> Floats:
        """Compute the cosine of two outer products as the product of their factors' cosines."""
        if self.space(shape_a).name != "sentence":
            return super().compute_similarities(shape_a, a, shape_b, b)
        chunks = []
        for rows in split_into_slices(len(b), _BATCH_SIZE):
            subjects_a, objects_a = self._compute_kronecker_factors(shape_a, a if len(a) == 1 else a[rows])
            subjects_b, objects_b = self._compute_kronecker_factors(shape_b, b[rows])
            chunks.append(compute_cosines(subjects_a, subjects_b) * compute_cosines(objects_a, objects_b))
        return np.concatenate(chunks)

    def _compute_kronecker_factors(self, shape: Node, words: Ints) -> list[Floats]:
        """Return the unit factors of (v v^T) * (s o^T) = (v * s) (v * o)^T."""
        verbs = self.verbs[words[:, shape.word]]
        return [unit_rows(verbs * nouns) for nouns in get_argument_vectors(shape, words, self.nouns)]
