"""Tensors that hold every entry."""

import math

import numpy as np
from numpy.typing import ArrayLike

from polyad.arrays import Floats
from polyad.errors import InputError
from polyad.tensors.base import DENSE_LIMIT, Tensor, as_floats, compute_row_kronecker
from polyad.tensors.cp import CPTensor


class DenseTensor(Tensor):
    """T[i, j, ...] = entries[i, j, ...].

    Args:
        entries: an array whose axes are the result, then the arguments.

    Raises:
        InputError: if it is empty, or does not hold numbers.

    >>> DenseTensor([[0, 1], [1, 0]]).apply([3, 4])
    array([4., 3.])
    """

    def __init__(self, entries: ArrayLike) -> None:
        self.entries = as_floats(entries, "A tensor")
        if self.entries.ndim == 0 or self.entries.size == 0:
            raise InputError(f"A tensor needs at least one axis and one entry, not shape {self.shape}.")

    @property
    def shape(self) -> tuple[int, ...]:
        return self.entries.shape

    @property
    def rank(self) -> int:
        return math.prod(self.shape[1:])

    @property
    def arrays(self) -> tuple[Floats, ...]:
        return (self.entries,)

    def apply(self, *arguments: ArrayLike) -> Floats:
        """Return T (x1 kron x2 kron ...), with T as a (d_0, d_1 d_2 ...) matrix."""
        arrays = self._validate_arguments(arguments)
        return compute_row_kronecker(arrays) @ self._matrix.T if arrays else self.entries

    def partial(self, axis: int, vector: ArrayLike) -> "DenseTensor":
        return DenseTensor(np.tensordot(self.entries, self._validate_vector(axis, vector), (axis, 0)))

    def dense(self, limit: int = DENSE_LIMIT) -> Floats:
        return self.entries

    def factored(self) -> CPTensor:
        """Convert to CP form, with one component for each combination of argument coordinates."""
        sizes, dtype = self.shape[1:], self.entries.dtype
        coordinates = np.indices(sizes).reshape(len(sizes), self.rank)
        selectors = [np.eye(size, dtype=dtype)[:, coordinates[i]] for i, size in enumerate(sizes)]
        return CPTensor([self._matrix, *selectors])

    @property
    def _matrix(self) -> Floats:
        return self.entries.reshape(self.shape[0], -1)
