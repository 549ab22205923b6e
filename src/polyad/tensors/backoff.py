"""Fitting a function with few examples as a correction to what its category shares."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from polyad.errors import InputError
from polyad.tensors.base import Tensor
from polyad.tensors.cp import CPTensor
from polyad.tensors.dense import DenseTensor
from polyad.tensors.examples import Examples
from polyad.tensors.fit_settings import FitSettings
from polyad.tensors.fitting import fit
from polyad.tensors.result import Fit


@dataclass(frozen=True)
class Backoff:
    """A shared tensor and one function's correction to it, which is None if there were too few examples.

    The correction's held-out loss is relative to the shared tensor's own, so below 1 it helps.
    """

    shared: Tensor
    correction: Fit | None

    @property
    def tensor(self) -> Tensor:
        """The sum of both tensors. It is in CP form if both are, with the sum of their ranks."""
        if self.correction is None:
            return self.shared
        correction = self.correction.tensor
        if isinstance(self.shared, CPTensor) and isinstance(correction, CPTensor):
            return self.shared + correction
        return DenseTensor(self.shared.dense() + correction.dense())


def fit_shared(
    functions: Sequence[tuple[Sequence[ArrayLike], ArrayLike]],
    settings: FitSettings | None = None,
    seed: int = 0,
    most_examples: int = 4000,
) -> Fit:
    """Fit one tensor to the pooled examples of many functions, such as all verbs.

    Args:
        functions: each one's (arguments, targets), as `fit` takes them.
        settings, seed: as in `fit`.
        most_examples: the maximum sample size. The sample is drawn as evenly as possible from all functions.

    Returns:
        The same as `fit`.

    Raises:
        InputError: if the functions differ in shape, or there are none.

    >>> doubling, tripling = ([np.eye(2)], 2 * np.eye(2)), ([np.eye(2)], 3 * np.eye(2))
    >>> fit_shared([doubling, tripling], FitSettings(rank="full", l2=0)).tensor.dense().diagonal()
    array([2.5, 2.5])
    """
    datasets = [Examples.from_arrays(*function) for function in functions]
    shapes = sorted({dataset.shape for dataset in datasets})
    if len(shapes) != 1:
        raise InputError(f"Pooling needs one or more functions of one shape, not the shapes {shapes}.")
    rng = np.random.default_rng(seed)
    # Sample round-robin over the functions.
    priorities = np.concatenate([np.arange(len(dataset)) + rng.random() for dataset in datasets])
    function_ids = np.repeat(np.arange(len(datasets)), [len(dataset) for dataset in datasets])
    counts = np.bincount(function_ids[np.argsort(priorities)[:most_examples]], minlength=len(datasets))
    samples = [dataset[rng.permutation(len(dataset))[: counts[i]]] for i, dataset in enumerate(datasets)]
    arguments = [np.vstack(rows) for rows in zip(*(sample.arguments for sample in samples), strict=True)]
    return fit(arguments, np.vstack([sample.targets for sample in samples]), settings, seed)


def fit_with_backoff(
    arguments: Sequence[ArrayLike],
    targets: ArrayLike,
    shared: Tensor,
    settings: FitSettings | None = None,
    seed: int = 0,
    least_examples: int = 1,
) -> Backoff:
    """Fit y - shared(x1, ...), so that the penalty shrinks the function towards the shared tensor instead of zero.

    Args:
        arguments, targets, settings, seed: as in `fit`. There may be no examples at all.
        shared: the tensor from `fit_shared`.
        least_examples: with fewer examples, the function gets no correction.

    Returns:
        `shared`, the `correction` or None, and their sum, `tensor`.

    Raises:
        InputError: if the arrays do not match each other or `shared` in shape.

    >>> shared = DenseTensor(np.eye(2))
    >>> fit_with_backoff([[[1, 0]]], [[3, 0]], shared, FitSettings(rank="full", l2=1)).tensor.dense().diagonal()
    array([2., 1.])
    """
    if np.shape(targets)[:1] == (0,):
        return Backoff(shared, None)
    examples = Examples.from_arrays(arguments, targets)
    if examples.shape != shared.shape:
        raise InputError(f"The examples need a tensor of shape {examples.shape}, but got {shared}.")
    if len(examples) < least_examples:
        return Backoff(shared, None)
    return Backoff(shared, fit(examples.arguments, examples.compute_residuals(shared), settings, seed))
