"""What a solver returns."""

from dataclasses import dataclass

from polyad.tensors.base import Tensor


@dataclass(frozen=True)
class Fit:
    """A fitted tensor and the L2 penalty that it was fitted with.

    `held_out_loss` is the squared error over the squared norm of the held-out targets, so predicting zero
    scores 1. It is None when nothing was held out.
    """

    tensor: Tensor
    held_out_loss: float | None
    l2: float
