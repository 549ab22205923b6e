"""Alternating least squares for |Y - [(X1 F1) * (X2 F2) * ...] F0^T|^2 + l2 sum_k |Fk|^2.

Y is the (n, d_0) targets, Xk the (n, d_k) arguments, and Fk the (d_k, rank) factors. Xk Fk is called a projection.
A sweep updates each factor in turn. The result factor F0 has a closed form. An argument factor couples all its
entries, so it takes a few steps of preconditioned conjugate gradients instead.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

import numpy as np

from polyad.arrays import Floats
from polyad.errors import TrainingError
from polyad.tensors.als_initialization import initialize_factors
from polyad.tensors.als_kernels import DAMPING, balance_factors, update_factor
from polyad.tensors.base import multiply_all, multiply_all_except
from polyad.tensors.cholesky import solve_ridge
from polyad.tensors.cp import CPTensor
from polyad.tensors.examples import Examples, sum_squares
from polyad.tensors.fit_settings import FitSettings
from polyad.tensors.penalty import search_penalty
from polyad.tensors.result import Fit

_INITIAL_PENALTY = 0.07  # for one example of unit length
_PENALTY_STEP = 2.0  # ratio between successive candidate penalties
_MAX_RESTART_SWEEPS = 2
_OVERFITTING_LOSS = 0.5  # above this loss an increase means overfitting; below it, it is often transient
_MIN_COMPONENT_WEIGHT = 1e-3  # for unit-norm rows: a tensor with no heavier component has collapsed to zero


@dataclass(frozen=True)
class Trial:
    """A tensor fitted to the training examples, with its held-out loss and hyperparameters."""

    tensor: CPTensor
    loss: float  # 0 if nothing is held out
    l2: float
    sweeps: int


class AlternatingSolver:
    """ALS on one set of examples, rescaled to float32 rows of approximately unit norm."""

    def __init__(self, examples: Examples, settings: FitSettings) -> None:
        self.settings = settings
        self.dtype = examples.targets.dtype
        matrices = examples.targets, *examples.arguments
        norms = [math.sqrt(sum_squares(rows) / len(rows)) or 1.0 for rows in matrices]
        if not math.isfinite(math.prod(norms)):
            raise TrainingError("The vectors are too large to multiply. Scale them down.")
        self.targets, *self.arguments = (
            (rows * (1 / norm)).astype(np.float32, copy=False)
            for rows, norm in zip(matrices, norms, strict=True)
        )
        # These convert a factor and a penalty of the rescaled problem back to the scale of the input.
        self.factor_scale: float = (norms[0] / math.prod(norms[1:])) ** (1 / len(matrices))
        self.penalty_scale: float = (norms[0] / self.factor_scale) ** 2
        self._whiteners: dict[int, Floats] = {}

    @property
    def initial_penalty(self) -> float:
        """The smallest penalty that suppresses a pure-noise component, which grows as n^(1 / order)."""
        growth: float = len(self.targets) ** (1 / (len(self.arguments) + 1))
        return _INITIAL_PENALTY * growth * self.penalty_scale

    def initialize(self, rank: int, rng: np.random.Generator) -> CPTensor:
        return self._to_input_scale(initialize_factors(self.arguments, self.targets, rank, rng))

    def fit_with_penalty(
        self, initial: CPTensor, l2: float, sweeps: int, held_out: Examples | None = None
    ) -> Trial:
        """Sweep until convergence or overfitting. Return the best trial on `held_out`, or else the last."""
        best = None
        for sweep_count, tensor in enumerate(islice(self._iter_sweeps(initial, l2), sweeps + 1)):
            trial = Trial(tensor, 0.0 if held_out is None else held_out.compute_loss(tensor), l2, sweep_count)
            if best is None or trial.loss <= best.loss:
                best = trial
            elif best.loss > _OVERFITTING_LOSS:
                break
        assert best is not None
        return best

    def fit_tuned(self, initial: CPTensor, held_out: Examples | None) -> Trial:
        """Fit with `settings.l2` or, if that is unset, with the penalty that minimizes the loss on `held_out`."""
        run_trial = cache(lambda l2: self.fit_with_penalty(initial, l2, self.settings.sweeps, held_out))

        def compute_loss(l2: float) -> float:
            # A collapsed tensor may have the lowest loss, but its outputs have no direction to compare.
            if run_trial(l2).tensor.weights.max() < _MIN_COMPONENT_WEIGHT * self.factor_scale**initial.order:
                return math.inf
            return 1.0 if held_out is None else run_trial(l2).loss

        if self.settings.l2 is not None:
            return run_trial(self.settings.l2)
        return run_trial(search_penalty(compute_loss, self.initial_penalty, _PENALTY_STEP))

    def _iter_sweeps(self, tensor: CPTensor, l2: float) -> Iterator[CPTensor]:
        """Yield the tensor after solving its result factor, then after each sweep over all factors."""
        penalty = l2 / self.penalty_scale
        factors = [np.ascontiguousarray(factor / self.factor_scale, np.float32) for factor in tensor.factors]
        projections = [rows @ factor for rows, factor in zip(self.arguments, factors[1:], strict=True)]
        objective = self._solve_result_factor(factors, projections, penalty)
        yield self._to_input_scale(factors)
        while True:
            balance_factors(tuple(factors), tuple(projections))
            self._update_argument_factors(factors, projections, penalty)
            previous, objective = objective, self._solve_result_factor(factors, projections, penalty)
            yield self._to_input_scale(factors)
            if previous - objective <= self.settings.tolerance * previous:
                return

    def _update_argument_factors(
        self, factors: list[Floats], projections: list[Floats], penalty: float
    ) -> None:
        """Update each argument's factor and projection in place."""
        result, *argument_factors = factors
        gram = result.T @ result
        projected_targets = self.targets @ result
        l2, steps = np.float32(penalty), self.settings.inner_steps
        for axis, rows in enumerate(self.arguments):
            factor, projection, whitener = argument_factors[axis], projections[axis], self._get_whitener(axis)
            others = multiply_all_except(projections, axis) if len(factors) > 2 else np.ones_like(projection)
            update_factor(factor, projection, rows, others, gram, projected_targets, whitener, l2, steps)

    def _solve_result_factor(self, factors: list[Floats], projections: list[Floats], penalty: float) -> float:
        """Set F0 = Y^T H (H^T H + l2 I)^-1, with H the product of the projections. Return the objective."""
        hidden = multiply_all(projections)
        cross = self.targets.T @ hidden
        factors[0] = np.ascontiguousarray(solve_ridge(hidden.T @ hidden, penalty, cross))
        explained = float(np.vdot(factors[0], cross))
        # |Y|^2 is n, since the rows were rescaled.
        return len(hidden) - explained + penalty * sum(map(sum_squares, factors[1:]))

    def _get_whitener(self, axis: int) -> Floats:
        """Return the (d, d) inverse of the damped X^T X."""
        if axis not in self._whiteners:
            rows = self.arguments[axis]
            identity = np.eye(rows.shape[1], dtype=np.float32)
            self._whiteners[axis] = solve_ridge(rows.T @ rows, DAMPING * len(rows) / len(identity), identity)
        return self._whiteners[axis]

    def _to_input_scale(self, factors: list[Floats]) -> CPTensor:
        return CPTensor(factor.astype(self.dtype, copy=False) * self.factor_scale for factor in factors)


def fit_alternating(examples: Examples, rank: int, settings: FitSettings, rng: np.random.Generator) -> Fit:
    """Tune the penalty and the sweep count on a held-out split, then fit all examples."""
    training, held_out = examples.split(settings.held_out, rng)
    solver = AlternatingSolver(training, settings)
    best = solver.fit_tuned(solver.initialize(rank, rng), held_out)
    if held_out is None:
        return Fit(best.tensor, None, best.l2)
    solver = AlternatingSolver(examples, settings)
    # Restart a fit that stopped early, because resuming it would overfit. Resume a long one.
    initial = solver.initialize(rank, rng) if best.sweeps <= _MAX_RESTART_SWEEPS else best.tensor
    return Fit(solver.fit_with_penalty(initial, best.l2, best.sweeps).tensor, best.loss, best.l2)
