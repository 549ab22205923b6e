"""The one entry point to the solvers."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from polyad.errors import TrainingError
from polyad.tensors.als import fit_alternating
from polyad.tensors.examples import Examples
from polyad.tensors.fit_settings import FitSettings
from polyad.tensors.gradient_descent import fit_gradient_descent
from polyad.tensors.result import Fit
from polyad.tensors.ridge import fit_ridge


def fit(
    arguments: Sequence[ArrayLike], targets: ArrayLike, settings: FitSettings | None = None, seed: int = 0
) -> Fit:
    """Fit a tensor T so that y is close to T(x1, x2, ...).

    Args:
        arguments: one (n, d_k) matrix for each argument.
        targets: (n, d_0).
        settings: a `FitSettings`. A numeric rank gives a CPTensor of at most that rank.
        seed: seeds the initialization and the held-out split.

    Returns:
        The `tensor`, in the precision of the arrays, its `held_out_loss`, and the penalty `l2` that was used.

    Raises:
        InputError: if the arrays do not match in shape.
        TrainingError: if the fitted values are not finite.

    >>> fit([np.eye(3)], np.eye(3)[:, :2], FitSettings(rank="full")).tensor.shape
    (2, 3)
    """
    examples = Examples.from_arrays(arguments, targets)
    # Overflow is reported once, below.
    with np.errstate(all="ignore"):
        result = _solve(examples, settings or FitSettings(), np.random.default_rng(seed))
    is_finite = all(np.isfinite(array).all() for array in result.tensor.arrays)
    if not (is_finite and math.isfinite(result.held_out_loss or 0)):
        raise TrainingError("Fitted values are not finite. Scale the vectors down, or lower learning_rate.")
    return result


def _solve(examples: Examples, settings: FitSettings, rng: np.random.Generator) -> Fit:
    if settings.solver == "gradient":
        return fit_gradient_descent(examples, settings, rng)
    if settings.rank == "full":
        return fit_ridge(examples, settings, rng)
    if len(examples) <= settings.rank and settings.l2 is None:
        # The exact solution is within the rank, and leave-one-out tunes it better than a few held-out rows.
        exact = fit_ridge(examples, settings, rng)
        return replace(exact, tensor=exact.tensor.factored())
    return fit_alternating(examples, settings.rank, settings, rng)
