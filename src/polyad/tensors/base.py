"""The interface and argument validation that dense and CP tensors share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from polyad.arrays import Floats
from polyad.errors import InputError

DENSE_LIMIT = 2**27  # entries: 512 MB of float32


def as_floats(values: ArrayLike, name: str) -> Floats:
    """Convert `values` to float32 or float64, copying only if they are neither. `name` is for error messages."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} must be a rectangular array of numbers.") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, not {array.dtype}.")
    return array if array.dtype in (np.float32, np.float64) else array.astype(np.float64)


def multiply_all(arrays: Sequence[Floats]) -> Floats:
    """Return the elementwise product of one or more arrays."""
    return reduce(np.multiply, arrays)


def multiply_all_except(arrays: Sequence[Floats], index: int) -> Floats:
    """Return the elementwise product of two or more arrays, excluding arrays[index]."""
    return multiply_all([*arrays[:index], *arrays[index + 1 :]])


def compute_row_kronecker(arguments: Sequence[Floats]) -> Floats:
    """Return the row-wise Kronecker product: (n, d1), ..., (n, dk) -> (n, d1 * ... * dk)."""
    rows = arguments[0]
    for argument in arguments[1:]:
        outer = rows[..., :, None] * argument[..., None, :]
        rows = outer.reshape(*outer.shape[:-2], rows.shape[-1] * argument.shape[-1])
    return rows


class Tensor(ABC):
    """A multilinear function. Its axes are the result, then the arguments in reading order."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]: ...

    @property
    @abstractmethod
    def rank(self) -> int:
        """The number of components in `factored()`."""

    @property
    @abstractmethod
    def arrays(self) -> tuple[Floats, ...]:
        """The arrays that hold the parameters."""

    @property
    def order(self) -> int:
        return len(self.shape)

    @property
    def parameter_count(self) -> int:
        return sum(array.size for array in self.arrays)

    @abstractmethod
    def apply(self, *arguments: ArrayLike) -> Floats:
        """Map a (d_k,) vector or an (n, d_k) batch for each argument to (d_0,) or (n, d_0). Vectors are broadcast."""

    @abstractmethod
    def partial(self, axis: int, vector: ArrayLike) -> "Tensor":
        """Contract `axis` with `vector`, and return the tensor of one order lower."""

    @abstractmethod
    def dense(self, limit: int = DENSE_LIMIT) -> Floats:
        """Return all entries as an array of this shape. Raise UnsupportedError rather than build more than `limit`."""

    @abstractmethod
    def factored(self) -> "Tensor":
        """Return the same function as a CPTensor, whose `arrays` are its factors."""

    def __repr__(self) -> str:
        return f"{type(self).__name__}(shape={self.shape}, rank={self.rank})"

    def _validate_arguments(self, arguments: Sequence[ArrayLike]) -> list[Floats]:
        sizes = self.shape[1:]
        if len(arguments) != len(sizes):
            raise InputError(f"{self} takes {len(sizes)} arguments, not {len(arguments)}.")
        arrays = [as_floats(argument, "An argument") for argument in arguments]
        for i, (array, size) in enumerate(zip(arrays, sizes, strict=True), 1):
            if array.ndim not in (1, 2) or array.shape[-1] != size:
                raise InputError(f"Argument {i} must have shape ({size},) or (n, {size}), not {array.shape}.")
        row_counts = [len(array) for array in arrays if array.ndim == 2]
        if len(set(row_counts)) > 1:
            raise InputError(f"The batches must have the same number of rows, not {row_counts}.")
        return arrays

    def _validate_vector(self, axis: int, vector: ArrayLike) -> Floats:
        if self.order == 1:
            raise InputError(f"{self} has only one axis, which cannot be contracted.")
        if not 0 <= axis < self.order:
            raise InputError(f"axis must be from 0 to {self.order - 1}, not {axis}.")
        array = as_floats(vector, "The vector")
        if array.shape != (self.shape[axis],):
            raise InputError(f"Axis {axis} takes a vector of shape ({self.shape[axis]},), not {array.shape}.")
        return array
