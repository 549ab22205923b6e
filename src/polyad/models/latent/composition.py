"""Latent factor interactions (Van de Cruys, Poibeau and Korhonen 2013).

A verb is a matrix G over pairs of noun factors, and a clause is Z = G * (w_s w_o^T), element-wise.
A missing argument is a vector of ones, so a verb by itself is its own matrix.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.linalg import norm

from polyad.arrays import Floats, Ints, find_top_k
from polyad.grammar.lexicon import Lexicon
from polyad.grammar.structure import Node
from polyad.models.composition import (
    Composition,
    Records,
    Space,
    axes,
    compute_cosines,
    get_argument_vectors,
    is_simple_clause,
    make_unsupported_error,
)
from polyad.models.latent.verbs import ProjectedVerbs, StoredVerbs

_MIN_RELATIVE_WEIGHT = 1e-3  # relative to a factor's maximum; smaller weights have merely not decayed to zero
_WORDS_PER_FACTOR = 5


@dataclass(frozen=True, eq=False)
class Latent(Composition):
    """The verbs are in the fields of `ProjectedVerbs`, with their `lengths`, or in those of `StoredVerbs`."""

    nouns: Floats = axes("noun", "factor")
    core: Floats | None = axes("slice", "factor", "factor", optional=True)
    mixtures: Floats | None = axes("verb", "slice", optional=True)
    starts: Ints | None = axes("verb and end", optional=True)
    subjects: Ints | None = axes("cell", optional=True)
    objects: Ints | None = axes("cell", optional=True)
    weights: Floats | None = axes("cell", optional=True)
    lengths: Floats | None = axes("verb", optional=True)

    def __post_init__(self) -> None:
        if isinstance(verbs := self.verbs, ProjectedVerbs):
            verbs.validate(len(self._norms))

    @cached_property
    def verbs(self) -> ProjectedVerbs | StoredVerbs:
        if self.core is not None:
            return StoredVerbs(self.core, self.mixtures)
        if self.starts is None or self.subjects is None or self.objects is None or self.weights is None:
            raise ValueError("neither a core nor triples are present")
        return ProjectedVerbs(self.nouns, self.starts, self.subjects, self.objects, self.weights)

    def space(self, shape: Node) -> Space:
        if shape.kind == "noun" and not shape.dependents:
            return Space("noun", self.nouns.shape[1])
        if is_simple_clause(shape):
            return Space("sentence", self.nouns.shape[1] ** 2)
        raise make_unsupported_error(shape, "only a verb with a bare subject and object")

    def compose(self, shape: Node, words: Ints) -> Floats:
        if shape.kind == "noun":
            return self.nouns[words[:, 0]]
        subjects, objects = get_argument_vectors(shape, words, self._scaled_nouns)
        clauses = self.verbs.matrices(words[:, shape.word])
        clauses *= subjects[:, :, None]
        clauses *= objects[:, None, :]
        return clauses.reshape(len(words), -1)

    def score_slot_substitutes(self, shape: Node, words: Ints, slot: Node, candidates: Ints) -> Floats:
        """Score a verb by the paper's cos(Z, G_l), and a noun by the cosine of the two clauses."""
        if shape.kind == "noun":
            return super().score_slot_substitutes(shape, words, slot, candidates)
        with np.errstate(invalid="ignore", divide="ignore"):
            if slot.kind == "verb":
                clause = self.compose(shape, words).reshape(self.nouns.shape[1], -1)
                scores: Floats = self.verbs.compute_overlaps(clause / norm(clause)) / self._norms
                return scores[candidates]
            # The other noun and the verb only weight this noun's factors: cos(weights * w, weights * w').
            (verb,) = self.verbs.matrices(words[:, shape.word])
            subjects, objects = get_argument_vectors(shape, words, self._scaled_nouns)
            weights = verb * objects if slot == shape.get("subject") else verb.T * subjects
            weighted = self.nouns * norm(weights, axis=1)
            return compute_cosines(weighted[words[0, slot.word]], weighted[candidates])

    def list_factor_words(self, lexicon: Lexicon, k: int) -> list[list[str]]:
        return [self._get_top_words(factor, lexicon, k) for factor in range(self.nouns.shape[1])]

    def explain(self, shape: Node, words: Ints, lexicon: Lexicon, k: int) -> Mapping[str, Records]:
        """List the `k` cells with the largest proportions of the vector's squared norm."""
        proportions = self.compose(shape, words)[0].astype(np.float64) ** 2
        proportions /= proportions.sum()
        rows = []
        for cell in find_top_k(proportions, k).tolist():
            row: dict[str, object] = {"share": float(proportions[cell])}
            if shape.kind == "verb":
                subject, object_ = divmod(cell, self.nouns.shape[1])
                factors = {"subject ": subject, "object ": object_}
            else:
                factors = {"": cell}
            for prefix, factor in factors.items():
                row[f"{prefix}factor"] = factor
                row[f"{prefix}words"] = self._get_top_words(factor, lexicon, _WORDS_PER_FACTOR)
            rows.append(row)
        return {"factor pairs" if shape.kind == "verb" else "factors": rows}

    def _get_top_words(self, factor: int, lexicon: Lexicon, k: int) -> list[str]:
        weights = self.nouns[:, factor]
        min_weight = _MIN_RELATIVE_WEIGHT * weights.max()
        return [lexicon.words["noun"][noun] for noun in find_top_k(weights, k) if weights[noun] > min_weight]

    @cached_property
    def _scaled_nouns(self) -> Floats:
        """Rows scaled to a maximum of 1. Cosines ignore scale, and unscaled products would underflow float32."""
        maxima: Floats = np.maximum(self.nouns.max(axis=1, keepdims=True), np.float32(1e-30))
        return self.nouns / maxima

    @cached_property
    def _norms(self) -> Floats:
        if isinstance(self.verbs, StoredVerbs):
            return self.verbs.compute_norms()
        if self.lengths is None:
            raise ValueError("the array lengths is missing")
        return self.lengths
