"""The exact minimizer of |Y - T(X1, ...)|^2 + l2 |T|^2 over full tensors."""

import math
from functools import cache

import numpy as np

from polyad.arrays import Floats, row_dots, split_into_slices
from polyad.errors import TrainingError
from polyad.tensors.base import Tensor, compute_row_kronecker, multiply_all
from polyad.tensors.cholesky import solve_ridge
from polyad.tensors.cp import CPTensor
from polyad.tensors.dense import DenseTensor
from polyad.tensors.examples import Examples, compute_relative_loss
from polyad.tensors.fit_settings import FitSettings
from polyad.tensors.penalty import search_penalty
from polyad.tensors.result import Fit

_MAX_UNKNOWNS = 16_000  # 1 GB per copy of the system, in float32
_LEAVE_ONE_OUT_BELOW = 100  # examples: below this a held-out split is noisy, and eigenvectors are cheap
_LEAVE_ONE_OUT_POWERS = range(-16, 7)  # candidate penalties are the initial one times 2 ** power
_PENALTY_STEP = 3.0
_BLOCK_ROWS = 2048
_KERNEL_BAND_ROWS = 256


class _KernelSystem:
    """The dual system, with one unknown per example: T = sum_i a_i o x1_i o x2_i ..., with (K + l2 I) A = Y."""

    def __init__(self, examples: Examples, held_out_count: int) -> None:
        self.examples = examples
        self.split = len(examples) - held_out_count  # the first held-out row
        self.gram = _compute_kernel(examples)

    def compute_held_out_loss(self, l2: float) -> float:
        split, targets = self.split, self.examples.targets
        mixtures = solve_ridge(self.gram[:split, :split], l2, self.gram[:split, split:].T)
        return compute_relative_loss(targets[split:] - mixtures @ targets[:split], targets[split:])

    def solve(self, l2: float) -> Tensor:
        coefficients = solve_ridge(self.gram, l2, self.examples.targets.T)
        return CPTensor([coefficients, *(rows.copy().T for rows in self.examples.arguments)])


class _FeatureSystem:
    """The primal system, with one unknown per Kronecker feature: T (F^T F + l2 I) = Y^T F."""

    def __init__(self, examples: Examples, held_out_count: int) -> None:
        split = len(examples) - held_out_count
        self.held_out = examples[split:]
        self.gram, self.cross = _compute_moments(examples[:split])

    def compute_held_out_loss(self, l2: float) -> float:
        return self.held_out.compute_loss(self._solve_tensor(self.gram, l2, self.cross))

    def solve(self, l2: float) -> Tensor:
        gram, cross = _compute_moments(self.held_out)
        return self._solve_tensor(gram + self.gram, l2, cross + self.cross)

    def _solve_tensor(self, gram: Floats, l2: float, cross: Floats) -> Tensor:
        return DenseTensor(solve_ridge(gram, l2, cross).reshape(self.held_out.shape))


def _compute_moments(examples: Examples) -> tuple[Floats, Floats]:
    """Return F^T F and Y^T F, for the (n, d1 d2 ...) Kronecker features F."""
    size, dtype = math.prod(examples.shape[1:]), examples.targets.dtype
    gram, cross = np.zeros((size, size), dtype), np.zeros((examples.shape[0], size), dtype)
    for rows in split_into_slices(len(examples), _BLOCK_ROWS):
        features = compute_row_kronecker(examples[rows].arguments)
        gram += features.T @ features
        cross += examples.targets[rows].T @ features
    return gram, cross


def _compute_kernel(examples: Examples) -> Floats:
    """Return the upper triangle of the (n, n) kernel K = (X1 X1^T) * (X2 X2^T) * ..."""
    kernel = np.zeros((len(examples), len(examples)), examples.targets.dtype)
    for band in split_into_slices(len(examples), _KERNEL_BAND_ROWS):
        grams = [rows[band] @ rows[band.start :].T for rows in examples.arguments]
        kernel[band, band.start :] = multiply_all(grams)
    return kernel


def _build_system(examples: Examples, held_out_count: int = 0) -> _KernelSystem | _FeatureSystem:
    """Build the smaller of the primal and dual systems. The last `held_out_count` examples are its held-out set."""
    features = math.prod(examples.shape[1:])
    if min(len(examples), features) > _MAX_UNKNOWNS:
        raise TrainingError(
            f"A full tensor of shape {examples.shape} takes at most {_MAX_UNKNOWNS:,} examples, "
            f"not {len(examples):,}. Set rank, or use fewer examples."
        )
    if len(examples) <= features:
        return _KernelSystem(examples, held_out_count)
    return _FeatureSystem(examples, held_out_count)


def compute_leave_one_out_losses(examples: Examples, penalties: list[float]) -> list[float]:
    """Return the relative loss for each penalty. Example i's residual is (G Y)_i / G_ii, with G = (K + l2 I)^-1."""
    eigenvalues, eigenvectors = np.linalg.eigh(_compute_kernel(examples).astype(np.float64), "U")
    rotated, squares = eigenvectors.T @ examples.targets, eigenvectors**2
    losses = []
    for penalty in penalties:
        inverse = 1 / (np.maximum(eigenvalues, 0) + penalty)
        residuals = (eigenvectors * inverse) @ rotated / (squares @ inverse)[:, None]
        losses.append(compute_relative_loss(residuals, examples.targets))
    return losses


def fit_ridge(examples: Examples, settings: FitSettings, rng: np.random.Generator) -> Fit:
    """Tune the penalty unless `settings.l2` is set, then solve on all examples."""
    # The mean of the kernel's diagonal: the penalty that halves a single example's prediction.
    initial_l2 = float(multiply_all([row_dots(rows, rows) for rows in examples.arguments]).mean()) or 1.0
    if not math.isfinite(initial_l2):
        raise TrainingError("The arguments are too large to multiply. Scale them down.")
    l2 = initial_l2 if settings.l2 is None else settings.l2
    if settings.held_out and 1 < len(examples) < _LEAVE_ONE_OUT_BELOW and l2 > 0:
        penalties = [l2 * 2.0**power for power in _LEAVE_ONE_OUT_POWERS] if settings.l2 is None else [l2]
        loss, l2 = min(zip(compute_leave_one_out_losses(examples, penalties), penalties, strict=True))
        return Fit(_build_system(examples).solve(l2), loss, l2)
    held_out_count = examples.count_held_out(settings.held_out)
    if not held_out_count:
        return Fit(_build_system(examples).solve(l2), None, l2)
    system = _build_system(examples[rng.permutation(len(examples))], held_out_count)
    get_loss = cache(system.compute_held_out_loss)
    if settings.l2 is None:
        l2 = search_penalty(get_loss, initial_l2, _PENALTY_STEP)
    return Fit(system.solve(l2), get_loss(l2), l2)
