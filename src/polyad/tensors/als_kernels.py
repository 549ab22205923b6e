"""The compiled steps of alternating least squares, over C-contiguous float32 matrices."""

import math

import numpy as np

from polyad.arrays import Floats
from polyad.utils.jit import compile_kernel

DAMPING = 3.0  # of the preconditioner, in mean eigenvalues of X^T X
_DEPENDENCE_THRESHOLD = 1e-8  # a row is linearly dependent if less of its squared norm remains
_MIN_SQUARED_WEIGHT = 1e-14


@compile_kernel
def orthonormalize(rows: Floats) -> None:
    """Apply Gram-Schmidt in place. A row that is linearly dependent on earlier rows keeps its direction."""
    for i in range(len(rows)):
        row, original = rows[i], rows[i].copy()
        for j in range(i):
            overlap = np.float32(0)
            for k in range(len(row)):
                overlap += row[k] * rows[j, k]
            for k in range(len(row)):
                row[k] -= overlap * rows[j, k]
        if _compute_dot(row, row) < _DEPENDENCE_THRESHOLD * _compute_dot(original, original):
            row[:] = original
        row *= np.float32(1 / math.sqrt(_compute_dot(row, row) + 1e-30))


@compile_kernel
def _sum_column_squares(matrix: Floats) -> Floats:
    sums = np.zeros(matrix.shape[1], np.float32)
    for i in range(matrix.shape[0]):
        for r in range(matrix.shape[1]):
            sums[r] += matrix[i, r] * matrix[i, r]
    return sums


@compile_kernel
def _scale_columns(matrix: Floats, scales: Floats) -> None:
    for i in range(matrix.shape[0]):
        for r in range(matrix.shape[1]):
            matrix[i, r] *= scales[r]


@compile_kernel
def balance_factors(factors: tuple[Floats, ...], projections: tuple[Floats, ...]) -> None:
    """Equalize the column norms of each component, which preserves the tensor and minimizes the penalty."""
    order, rank = len(factors), factors[0].shape[1]
    squares = np.empty((order, rank), np.float32)
    for axis in range(order):
        squares[axis] = _sum_column_squares(factors[axis])
    scales = np.zeros((order, rank), np.float32)
    for r in range(rank):
        squared_weight = 1.0
        for axis in range(order):
            squared_weight *= squares[axis, r]
        # Zero a vanishing component before its subnormal values slow every product.
        if squared_weight > _MIN_SQUARED_WEIGHT:
            for axis in range(order):
                scales[axis, r] = math.sqrt(squared_weight ** (1 / order) / squares[axis, r])
    for axis in range(order):
        _scale_columns(factors[axis], scales[axis])
        if axis:
            _scale_columns(projections[axis - 1], scales[axis])


@compile_kernel
def _compute_dot(a: Floats, b: Floats) -> np.float32:
    total = np.float32(0)
    flat_a, flat_b = a.ravel(), b.ravel()
    for i in range(a.size):
        total += flat_a[i] * flat_b[i]
    return total


@compile_kernel
def _add_scaled(a: Floats, a_weight: np.float32, b: Floats, b_weight: np.float32) -> None:
    """Set a = a_weight * a + b_weight * b."""
    flat_a, flat_b = a.ravel(), b.ravel()
    for i in range(a.size):
        flat_a[i] = a_weight * flat_a[i] + b_weight * flat_b[i]


@compile_kernel
def _multiply(out: Floats, a: Floats, b: Floats) -> Floats:
    """Set out = a * b, and return `out`."""
    flat_out, flat_a, flat_b = out.ravel(), a.ravel(), b.ravel()
    for i in range(a.size):
        flat_out[i] = flat_a[i] * flat_b[i]
    return out


@compile_kernel
def update_factor(
    factor: Floats,
    projection: Floats,
    rows: Floats,
    others: Floats,
    gram: Floats,
    projected_targets: Floats,
    whitener: Floats,
    penalty: np.float32,
    steps: int,
) -> None:
    """Update F (d, rank) and X F (n, rank) in place, towards X^T [((X F * Z) G) * Z] + l2 F = X^T (B * Z).

    X is `rows` (n, d); Z is `others` (n, rank), the product of the other projections; G = F0^T F0 is `gram`;
    B = Y F0 is `projected_targets`. This takes `steps` of conjugate gradients. Their preconditioner treats the
    system as X^T X, which `whitener` inverts, times one scalar for each component.
    """
    one, epsilon = np.float32(1), np.float32(1e-30)
    scales = _sum_column_squares(others)
    for r in range(len(scales)):
        scales[r] = len(rows) / (scales[r] * gram[r, r] + penalty * len(factor) / DAMPING + 1e-12)
    scratch = np.empty_like(others)
    residuals = _multiply(scratch, projection, others) @ gram
    _add_scaled(residuals, -one, projected_targets, one)  # B - (X F * Z) G
    direction, previous_norm = np.zeros_like(factor), one
    for _ in range(steps):
        descent = rows.T @ _multiply(scratch, residuals, others)
        _add_scaled(descent, one, factor, -penalty)
        preconditioned = whitener @ descent
        _scale_columns(preconditioned, scales)
        squared_norm = _compute_dot(descent, preconditioned)
        if squared_norm < epsilon:
            break
        _add_scaled(direction, squared_norm / previous_norm, preconditioned, one)
        projected = rows @ direction
        change = _multiply(scratch, projected, others) @ gram
        curvature = _compute_dot(scratch, change) + penalty * _compute_dot(direction, direction)
        if curvature < epsilon:
            break
        step_size, previous_norm = _compute_dot(descent, direction) / curvature, squared_norm
        _add_scaled(factor, one, direction, step_size)
        _add_scaled(projection, one, projected, step_size)
        _add_scaled(residuals, one, change, -step_size)
