"""Dense and CP tensors of any order, and the solvers that fit them to arrays.

The solvers load on first use, so that applying a tensor needs only NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from polyad.tensors.base import Tensor
from polyad.tensors.cp import CPTensor
from polyad.tensors.dense import DenseTensor

if TYPE_CHECKING:
    from polyad.tensors.backoff import Backoff, fit_shared, fit_with_backoff
    from polyad.tensors.fit_settings import FitSettings
    from polyad.tensors.fitting import fit
    from polyad.tensors.ranks import allocate_ranks, rank_losses, smooth_losses
    from polyad.tensors.result import Fit

_LAZY_MODULES = "result", "fit_settings", "fitting", "ranks", "backoff"  # cheapest import first
__all__ = [
    "Backoff",
    "CPTensor",
    "DenseTensor",
    "Fit",
    "FitSettings",
    "Tensor",
    "allocate_ranks",
    "fit",
    "fit_shared",
    "fit_with_backoff",
    "rank_losses",
    "smooth_losses",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    modules = (import_module(f"{__name__}.{module}") for module in _LAZY_MODULES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))
