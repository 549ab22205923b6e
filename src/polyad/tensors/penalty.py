"""Line search for a penalty, with few trial fits."""

from collections.abc import Callable
from functools import cache

_MAX_STEPS = 12
_MIN_RELATIVE_GAIN = 1e-3  # a smaller gain is not worth another fit


def search_penalty(compute_loss: Callable[[float], float], initial: float, step: float) -> float:
    """Scale `initial` by powers of `step`, downwards or else upwards, while the loss decreases.

    An infinite loss marks a penalty so large that the fit collapsed, so the search continues down through it.
    """
    get_loss = cache(lambda power: compute_loss(initial * step**power))
    best = 0
    for direction in (-1, 1):
        while abs(best) < _MAX_STEPS and get_loss(best + direction) <= get_loss(best) * (
            1 - _MIN_RELATIVE_GAIN
        ):
            best += direction
        if best:
            break
    return initial * step**best
