"""One function's training examples: validation, splitting and scoring."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from polyad.arrays import Floats, Ints
from polyad.errors import InputError
from polyad.tensors.base import Tensor, as_floats


def sum_squares(array: Floats) -> float:
    return float(np.vdot(array, array))


def compute_relative_loss(residuals: Floats, targets: Floats) -> float:
    """Return |residuals|^2 / |targets|^2."""
    return sum_squares(residuals) / (sum_squares(targets) or 1.0)


@dataclass(frozen=True)
class Examples:
    """An (n, d_k) matrix for each argument and (n, d_0) targets, C-contiguous and of one precision."""

    arguments: tuple[Floats, ...]
    targets: Floats

    @staticmethod
    def from_arrays(arguments: Sequence[ArrayLike], targets: ArrayLike) -> "Examples":
        if not isinstance(arguments, Sequence) or not arguments:
            raise InputError("arguments must be a list of matrices, such as [subjects, objects].")
        targets = _validate_matrix(targets, "The targets")
        matrices = [_validate_matrix(rows, f"Argument {i}") for i, rows in enumerate(arguments, 1)]
        for i, rows in enumerate(matrices, 1):
            if len(rows) != len(targets):
                raise InputError(f"Argument {i} has {len(rows)} rows, but the targets have {len(targets)}.")
        dtype = np.result_type(targets, *matrices)
        contiguous = tuple(np.ascontiguousarray(rows, dtype) for rows in matrices)
        return Examples(contiguous, np.ascontiguousarray(targets, dtype))

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, rows: Ints | slice) -> "Examples":
        return Examples(tuple(argument[rows] for argument in self.arguments), self.targets[rows])

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of a tensor that fits them."""
        return tuple(rows.shape[1] for rows in (self.targets, *self.arguments))

    def count_held_out(self, fraction: float) -> int:
        return int(fraction * len(self) + 1e-9)  # 0.29 * 100 is 28.999... in floating point

    def split(self, fraction: float, rng: np.random.Generator) -> "tuple[Examples, Examples | None]":
        """Return the training and held-out examples. The latter are None if `fraction` rounds down to no example."""
        held_out_count = self.count_held_out(fraction)
        if not held_out_count:
            return self, None
        order = rng.permutation(len(self))
        return self[order[held_out_count:]], self[order[:held_out_count]]

    def compute_residuals(self, tensor: Tensor) -> Floats:
        """Return y - T(x1, ...), of shape (n, d_0)."""
        return self.targets - tensor.apply(*self.arguments)

    def compute_loss(self, tensor: Tensor) -> float:
        return compute_relative_loss(self.compute_residuals(tensor), self.targets)


def _validate_matrix(values: ArrayLike, name: str) -> Floats:
    rows = as_floats(values, name)
    if rows.ndim != 2 or rows.size == 0:
        raise InputError(f"{name} must be a non-empty matrix, one row per example, not shape {rows.shape}.")
    if not np.isfinite(rows).all():
        row = int(np.argmin(np.isfinite(rows).all(axis=1)))
        raise InputError(f"{name} must be finite, but row {row} holds NaN or infinity.")
    return rows
