"""Gradient descent, AdaGrad and AdaDelta, each updating one array in place."""

import math
from collections.abc import Callable

import numpy as np

from polyad.arrays import Floats
from polyad.tensors.fit_settings import FitSettings
from polyad.utils.jit import compile_kernel


def create_optimizer(parameters: Floats, settings: FitSettings) -> Callable[[Floats], None]:
    """Return a function that takes a gradient and updates the C-contiguous `parameters` by one step."""
    flat = parameters.reshape(-1)
    scalar = parameters.dtype.type  # so that float32 stays float32
    rate, rho, epsilon = scalar(settings.learning_rate), scalar(settings.rho), scalar(settings.epsilon)
    if settings.optimiser == "sgd":
        return lambda gradient: _apply_sgd(flat, gradient.ravel(), rate)
    squares = np.zeros_like(flat)
    if settings.optimiser == "adagrad":
        return lambda gradient: _apply_adagrad(flat, gradient.ravel(), squares, rate, epsilon)
    step_squares = np.zeros_like(flat)
    return lambda gradient: _apply_adadelta(flat, gradient.ravel(), squares, step_squares, 1 - rho, epsilon)


@compile_kernel
def _apply_sgd(parameters: Floats, gradient: Floats, rate: np.floating) -> None:
    for i in range(len(parameters)):
        parameters[i] -= rate * gradient[i]


@compile_kernel
def _apply_adagrad(
    parameters: Floats, gradient: Floats, squares: Floats, rate: np.floating, epsilon: np.floating
) -> None:
    """Take one step. `squares` accumulates the squared gradients."""
    for i in range(len(parameters)):
        squares[i] += gradient[i] * gradient[i]
        parameters[i] -= rate * gradient[i] / math.sqrt(squares[i] + epsilon)


@compile_kernel
def _apply_adadelta(
    parameters: Floats,
    gradient: Floats,
    squares: Floats,
    step_squares: Floats,
    decay: np.floating,
    epsilon: np.floating,
) -> None:
    """Take one step. `squares` and `step_squares` are running means of squared gradients and steps; decay = 1 - rho."""
    for i in range(len(parameters)):
        squares[i] += decay * (gradient[i] * gradient[i] - squares[i])
        step = gradient[i] * math.sqrt((step_squares[i] + epsilon) / (squares[i] + epsilon))
        step_squares[i] += decay * (step * step - step_squares[i])
        parameters[i] -= step
