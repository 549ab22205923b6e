"""Initial factors for alternating least squares. A good initialization saves most of its sweeps.

All rows are float32, of approximately unit norm.
"""

import math

import numpy as np

from polyad.arrays import Floats
from polyad.tensors.als_kernels import orthonormalize
from polyad.tensors.base import multiply_all_except
from polyad.tensors.cholesky import solve_ridge

_MIN_MEAN_NORM = 0.2  # rows whose mean has a smaller norm count as centered
_MAX_COLUMN_NORM = 1.5
_OFFSET = 3.0  # a component's constant, in standard deviations of its projection
_REGRESSION_PENALTY = 3.0
_SUBSPACE_ITERATIONS = 3
_POWER_COLUMN_NORM = 0.7
_POWER_ITERATIONS = 10
_EPSILON = 1e-20


def initialize_factors(
    arguments: list[Floats], targets: Floats, rank: int, rng: np.random.Generator
) -> list[Floats]:
    """Return a (d_k, rank) factor for the result and each argument, given (n, d_k) arguments and (n, d_0) targets."""
    means = [rows.mean(axis=0) for rows in arguments]
    if min(map(np.linalg.norm, means)) < _MIN_MEAN_NORM:
        return _run_power_iteration([targets, *arguments], rank, rng)
    return _initialize_additive(arguments, means, targets, rank, rng)


def _initialize_additive(
    arguments: list[Floats], means: list[Floats], targets: Floats, rank: int, rng: np.random.Generator
) -> list[Floats]:
    """Return argument factors that represent the best additive function of this rank, and a zero result factor.

    Word vectors are nearly constant along their mean, so a component can compute c + a_k . x_k from each argument,
    and the product of those is about a constant plus the sum of the a_k . x_k. Reduced-rank regression gives the
    a_k, and one more component carries the constant.
    """
    order = len(arguments) + 1
    centered = np.hstack(arguments) - np.concatenate(means)
    all_slopes, deviations = _fit_reduced_rank(centered, targets, rank - 1, rng)
    norms = _MAX_COLUMN_NORM * np.append(deviations / deviations.max(initial=_EPSILON), 1) ** (1 / order)
    # A single argument is multiplied by no other, so its components need no constant.
    offsets = _OFFSET * deviations if len(arguments) > 1 else np.zeros_like(deviations)
    ends = np.cumsum([len(mean) for mean in means])
    factors: list[Floats] = [np.zeros((targets.shape[1], rank))]
    for mean, slopes in zip(means, np.split(all_slopes, ends[:-1]), strict=True):
        constant = mean / (mean @ mean)  # x . constant is about 1 for any row x
        factor = np.column_stack([slopes + np.outer(constant, offsets - mean @ slopes), constant])
        factors.append(factor * (norms / (np.linalg.norm(factor, axis=0) + _EPSILON)))
    return factors


def _fit_reduced_rank(
    rows: Floats, targets: Floats, rank: int, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return W (d, rank) and the standard deviations of X W, for centered `rows` X (n, d) and `targets` (n, d_0).

    W holds the ridge weights for the `rank` directions along which the targets are best predicted.
    """
    cross = targets.T @ rows
    weights = solve_ridge(rows.T @ rows, _REGRESSION_PENALTY, cross)
    explained = weights @ cross.T
    directions = rng.random((rank, len(explained)), np.float32) - 0.5
    for _ in range(_SUBSPACE_ITERATIONS):
        directions = directions @ explained
        orthonormalize(directions)
    slopes = weights.T @ directions.T
    return slopes, np.linalg.norm(rows @ slopes, axis=0) / math.sqrt(len(rows))


def _run_power_iteration(matrices: list[Floats], rank: int, rng: np.random.Generator) -> list[Floats]:
    """Return the leading components of sum_i y_i o x1_i o x2_i ..., orthogonalized so that they differ."""
    directions = [rng.random((rank, rows.shape[1]), np.float32) - 0.5 for rows in matrices]
    projections = [rows @ basis.T for rows, basis in zip(matrices, directions, strict=True)]
    for _ in range(_POWER_ITERATIONS):
        for axis, rows in enumerate(matrices):
            directions[axis] = multiply_all_except(projections, axis).T @ rows
            orthonormalize(directions[axis])
            projections[axis] = rows @ directions[axis].T
    return [_POWER_COLUMN_NORM * basis.T for basis in directions]
