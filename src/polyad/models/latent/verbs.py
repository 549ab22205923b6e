"""The verbs' matrices G_v, each (factors, factors), in their two storage forms."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

import numpy as np

from polyad.arrays import Floats, Ints, row_dots, split_into_slices, sum_weighted_rows

_BLOCK_SIZE = 1024  # triples whose noun rows fit in the CPU cache
# Building every verb's matrix costs as much as this many rankings from the cells, so it is deferred until then.
# It pays off only if verbs have many cells on average.
_CALLS_BEFORE_CACHING = 8
_MIN_CELLS_PER_VERB = 100
_MAX_CACHE_BYTES = 1 << 30


@dataclass(frozen=True, eq=False)
class ProjectedVerbs:
    """G_v = W^T X_v W, stored as its factors: the nouns W and the non-zero cells of X.

    The cells of verb v are starts[v] : starts[v + 1], sorted by subject. Matrices are built lazily.
    """

    nouns: Floats  # (nouns, factors)
    starts: Ints  # (verbs + 1,)
    subjects: Ints  # (cells,)
    objects: Ints  # (cells,)
    weights: Floats  # (cells,)
    _matrix_cache: dict[int, Floats] = field(default_factory=dict)  # matrices, by verb
    _call_counter: Iterator[int] = field(default_factory=count)  # counts `compute_overlaps` calls

    def validate(self, verb_count: int) -> None:
        """Raise ValueError unless the cells are consistent with `verb_count` and `nouns`."""
        starts, nouns = self.starts, np.concatenate([self.subjects, self.objects])
        if starts.dtype.kind != "i" or nouns.dtype.kind != "i":
            raise ValueError("the triples' indexes are not integers")
        sizes = np.diff(starts)
        if len(sizes) != verb_count or starts[0] != 0 or (sizes < 0).any() or starts[-1] != len(self.weights):
            raise ValueError("the triples' offsets do not match the verbs")
        if ((nouns < 0) | (nouns >= len(self.nouns))).any():
            raise ValueError("a triple's noun id is out of range")

    def matrices(self, verbs: Ints) -> Floats:
        """Return the (n, factors, factors) matrices of (n,) verb ids."""
        return np.stack([self._get_matrix(verb) for verb in verbs.tolist()])

    def project(self, verb: int) -> Floats:
        """Return (factors, factors): the sum over the verb's subjects s of w_s (X_v W)[s]."""
        cells = slice(self.starts[verb], self.starts[verb + 1])
        subjects, rows = np.unique(self.subjects[cells], return_inverse=True)
        objects = sum_weighted_rows(self.nouns, self.objects[cells], self.weights[cells], rows, len(subjects))
        return self.nouns[subjects].T @ objects

    def compute_overlaps(self, clause: Floats) -> Floats:
        """Return the (verbs,) inner products <G_v, Z> with the (factors, factors) `clause` Z."""
        verb_count = len(self.starts) - 1
        is_frequent = next(self._call_counter) >= _CALLS_BEFORE_CACHING
        is_dense = len(self.weights) > _MIN_CELLS_PER_VERB * verb_count
        if is_frequent and is_dense and verb_count * clause.nbytes <= _MAX_CACHE_BYTES:
            matrices = map(self._get_matrix, range(verb_count))
            return np.array([np.vdot(matrix, clause) for matrix in matrices], np.float32)
        return self._compute_sparse_overlaps(clause)

    def _get_matrix(self, verb: int) -> Floats:
        if verb in self._matrix_cache:
            return self._matrix_cache[verb]
        matrix = self.project(verb)
        if len(self._matrix_cache) * matrix.nbytes < _MAX_CACHE_BYTES:
            self._matrix_cache[verb] = matrix
        return matrix

    def _compute_sparse_overlaps(self, clause: Floats) -> Floats:
        """Compute <G_v, Z> as the sum over the verb's cells of X[v, s, o] w_s^T Z w_o."""
        left, right = self.nouns, self.nouns @ clause.T
        terms = np.empty(len(self.weights), np.float32)
        for cells in split_into_slices(len(terms), _BLOCK_SIZE):
            terms[cells] = row_dots(left.take(self.subjects[cells], 0), right.take(self.objects[cells], 0))
        sums = np.bincount(self._cell_verb_ids, terms * self.weights, len(self.starts) - 1)
        return sums.astype(np.float32)

    @cached_property
    def _cell_verb_ids(self) -> Ints:
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))


@dataclass(frozen=True, eq=False)
class StoredVerbs:
    """G_v = sum_k mixtures[v, k] core[k] or, without mixtures, core[v]."""

    core: Floats  # (slices, factors, factors)
    mixtures: Floats | None  # (verbs, slices)

    def matrices(self, verbs: Ints) -> Floats:
        """Return the (n, factors, factors) matrices of (n,) verb ids."""
        if self.mixtures is None:
            return self.core[verbs]
        return np.tensordot(self.mixtures[verbs], self.core, 1)

    def compute_overlaps(self, clause: Floats) -> Floats:
        """Return the (verbs,) inner products <G_v, Z> with the (factors, factors) `clause` Z."""
        slice_overlaps = self._flat_core @ clause.ravel()
        return slice_overlaps if self.mixtures is None else self.mixtures @ slice_overlaps

    def compute_norms(self) -> Floats:
        """Return the (verbs,) Frobenius norms of the matrices."""
        if self.mixtures is None:
            return np.sqrt(row_dots(self._flat_core, self._flat_core))
        return np.sqrt(row_dots(self.mixtures @ (self._flat_core @ self._flat_core.T), self.mixtures))

    @property
    def _flat_core(self) -> Floats:
        return self.core.reshape(len(self.core), -1)
