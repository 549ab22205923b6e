"""Tensors as sums of outer products, in the CP (canonical polyadic) form."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from polyad.arrays import Floats, split_into_slices
from polyad.errors import InputError, UnsupportedError
from polyad.tensors.base import DENSE_LIMIT, Tensor, as_floats, compute_row_kronecker, multiply_all


class CPTensor(Tensor):
    """T[i, j, ...] = sum_r F0[i, r] F1[j, r] ...

    Args:
        factors: a (size, rank) matrix for each axis: the result's, then each argument's.

    Raises:
        InputError: if they are not matrices of numbers with one rank.

    >>> verb = CPTensor([np.ones((2, 5)), np.ones((3, 5)), np.ones((4, 5))])
    >>> verb
    CPTensor(shape=(2, 3, 4), rank=5)
    >>> verb.apply(np.ones(3), np.ones(4))
    array([60., 60.])
    """

    def __init__(self, factors: Iterable[ArrayLike]) -> None:
        self.factors = tuple(as_floats(factor, "A factor") for factor in factors)
        shapes = [factor.shape for factor in self.factors]
        if not shapes or any(len(shape) != 2 or 0 in shape or shape[1] != shapes[0][1] for shape in shapes):
            raise InputError(f"Factors must be non-empty (size, rank) matrices of one rank, not {shapes}.")

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(factor) for factor in self.factors)

    @property
    def rank(self) -> int:
        return int(self.factors[0].shape[1])

    @property
    def arrays(self) -> tuple[Floats, ...]:
        return self.factors

    @property
    def weights(self) -> Floats:
        """(rank,): the Frobenius norm of each component."""
        return multiply_all([np.linalg.norm(factor, axis=0) for factor in self.factors])

    def apply(self, *arguments: ArrayLike) -> Floats:
        """Return F0 [(F1^T x1) * (F2^T x2) * ...], for (d_k,) vectors or (n, d_k) batches."""
        result, *factors = self.factors
        arrays = self._validate_arguments(arguments)
        projections = [array @ factor for array, factor in zip(arrays, factors, strict=True)]
        return multiply_all(projections or [np.ones(self.rank, result.dtype)]) @ result.T

    def partial(self, axis: int, vector: ArrayLike) -> "CPTensor":
        scales = self._validate_vector(axis, vector) @ self.factors[axis]
        first, *rest = self.factors[:axis] + self.factors[axis + 1 :]
        return CPTensor([first * scales, *rest])

    def dense(self, limit: int = DENSE_LIMIT) -> Floats:
        entry_count = math.prod(self.shape)
        if entry_count > limit:
            raise UnsupportedError(
                f"{self} has {entry_count:,} entries, over the limit of {limit:,}. "
                "Use apply(), which needs no dense form, or raise the limit."
            )
        result, *factors = self.factors
        if not factors:
            return self.apply()
        matrix = np.zeros((len(result), entry_count // len(result)), np.result_type(*self.factors))
        # In blocks of components, so that no intermediate is larger than the result.
        for block in split_into_slices(self.rank, len(result)):
            matrix += result[:, block] @ compute_row_kronecker([factor[:, block].T for factor in factors])
        return matrix.reshape(self.shape)

    def factored(self) -> "CPTensor":
        return self

    def __add__(self, other: Tensor) -> "CPTensor":
        """Return the sum, whose rank is the sum of the ranks."""
        if self.shape != other.shape:
            raise InputError(f"Cannot add tensors of shapes {self.shape} and {other.shape}.")
        return CPTensor(np.hstack(pair) for pair in zip(self.factors, other.factored().arrays, strict=True))
