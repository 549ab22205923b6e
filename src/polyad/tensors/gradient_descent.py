"""The gradient solver: mini-batch descent from a small random initialization, with early stopping (Fried 2015)."""

import math
from collections.abc import Sequence
from copy import deepcopy

import numpy as np

from polyad.arrays import Floats, split_into_slices
from polyad.errors import TrainingError
from polyad.tensors.base import DENSE_LIMIT, Tensor, compute_row_kronecker, multiply_all, multiply_all_except
from polyad.tensors.cp import CPTensor
from polyad.tensors.dense import DenseTensor
from polyad.tensors.examples import Examples, compute_relative_loss, sum_squares
from polyad.tensors.fit_settings import FitSettings
from polyad.tensors.optimizers import create_optimizer
from polyad.tensors.result import Fit


def compute_gradients(
    tensor: Tensor, batch: Examples, indices: Sequence[int], l1: float, l2: float
) -> list[Floats]:
    """Return the gradient of |Y - T(X1, ...)|^2 + l1 sum |p| + l2 sum p^2 for `tensor.arrays[i]`, i in `indices`."""
    if isinstance(tensor, CPTensor):
        gradients = _compute_factor_gradients(tensor, batch, indices)
    else:
        features = compute_row_kronecker(batch.arguments)
        output_gradient = 2 * (features @ tensor.dense().reshape(tensor.shape[0], -1).T - batch.targets)
        gradients = [(output_gradient.T @ features).reshape(tensor.shape)]
    for index, gradient in zip(indices, gradients, strict=True):
        if l1:
            gradient += l1 * np.sign(tensor.arrays[index])
        if l2:
            gradient += 2 * l2 * tensor.arrays[index]
    return gradients


def _compute_factor_gradients(tensor: CPTensor, batch: Examples, axes: Sequence[int]) -> list[Floats]:
    result, *factors = tensor.factors
    projections = [rows @ factor for rows, factor in zip(batch.arguments, factors, strict=True)]
    output_gradient = 2 * (multiply_all(projections) @ result.T - batch.targets)
    # With the output gradient as one more argument, every axis has the same formula.
    inputs, projections = [output_gradient, *batch.arguments], [output_gradient @ result, *projections]
    return [inputs[axis].T @ multiply_all_except(projections, axis) for axis in axes]


def _initialize_tensor(examples: Examples, settings: FitSettings, rng: np.random.Generator) -> Tensor:
    def draw_normal(*shape: int) -> Floats:
        noise: Floats = rng.standard_normal(shape, np.float32).astype(examples.targets.dtype, copy=False)
        return settings.start_scale * noise

    if settings.rank != "full":
        return CPTensor(draw_normal(size, settings.rank) for size in examples.shape)
    if math.prod(examples.shape) > DENSE_LIMIT:
        raise TrainingError(f"A full tensor of shape {examples.shape} is too large for gradients. Set rank.")
    return DenseTensor(draw_normal(*examples.shape))


def _build_schedule(array_count: int, settings: FitSettings) -> tuple[int, list[list[int]]]:
    """Return the maximum round count and, for each iteration of a round, the indices of the arrays it updates.

    An iteration is one epoch. A joint round is one iteration on all arrays; an alternating round is several on
    each factor in turn.
    """
    if settings.schedule == "joint" or settings.rank == "full":
        return settings.iterations, [list(range(array_count))]
    return settings.rounds, [[i] for i in range(array_count) for _ in range(settings.factor_iterations)]


def fit_gradient_descent(examples: Examples, settings: FitSettings, rng: np.random.Generator) -> Fit:
    """Run rounds until the held-out error increases, and return the tensor from before the increase."""
    training, held_out = examples.split(settings.held_out, rng)
    tensor = _initialize_tensor(examples, settings, rng)
    l2 = settings.l2 or 0.0
    optimizers = [create_optimizer(array, settings) for array in tensor.arrays]
    rounds, iterations = _build_schedule(len(tensor.arrays), settings)

    def run_epoch(indices: list[int]) -> None:
        order = rng.permutation(len(training))
        for rows in split_into_slices(len(training), settings.batch_size):
            batch = training[order[rows]]
            fraction = len(batch) / len(training)  # so that an epoch applies the penalty once
            gradients = compute_gradients(tensor, batch, indices, fraction * settings.l1, fraction * l2)
            for index, gradient in zip(indices, gradients, strict=True):
                optimizers[index](gradient)

    # With too few examples to hold any out, monitor the training error: at a perfect fit, AdaDelta's steps
    # grow until it diverges.
    monitored = training if held_out is None and settings.held_out else held_out
    best, previous_error = Fit(tensor, None, l2), math.inf
    for _ in range(rounds):
        for indices in iterations:
            run_epoch(indices)
        if monitored is not None:
            residuals = monitored.compute_residuals(tensor)
            error = sum_squares(residuals)
            if not math.isfinite(error):
                return Fit(tensor, error, l2)  # `fit` reports it
            if error - previous_error >= settings.stopping_rise:
                break
            loss = None if held_out is None else compute_relative_loss(residuals, held_out.targets)
            best, previous_error = Fit(deepcopy(tensor), loss, l2), error
    return best
