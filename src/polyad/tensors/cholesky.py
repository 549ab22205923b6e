"""A solver for regularized normal equations that releases the GIL.

NumPy has no Cholesky solver and widens float32, and SciPy's wrappers hold the GIL, so this calls SciPy's
LAPACK through ctypes.
"""

import ctypes
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address

from polyad.arrays import Floats

# A penalty below this multiple of epsilon * max(gram) is lost to rounding in the factorization.
_MIN_RELATIVE_PENALTY = 100


def _load_lapack_routine(name: str) -> Any:
    address = get_cython_function_address("scipy.linalg.cython_lapack", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 8)(address)


_POSV = {4: _load_lapack_routine("sposv"), 8: _load_lapack_routine("dposv")}


def solve_ridge(gram: Floats, penalty: float, rows: Floats) -> Floats:
    """Return rows (gram + penalty I)^-1, or the minimum-norm solution if singular: (m, m), (k, m) -> (k, m).

    Only the upper triangle of `gram` is read.
    """
    epsilon = float(np.finfo(gram.dtype).eps)
    if penalty > _MIN_RELATIVE_PENALTY * epsilon * gram.diagonal().max():
        solution = _solve_by_lapack(gram, penalty, rows)
        if solution is not None:
            return solution
    if not np.isfinite(gram).all():
        return np.full_like(rows, np.nan)
    eigenvalues, eigenvectors = np.linalg.eigh(gram, "U")
    is_nonzero = eigenvalues > epsilon * max(eigenvalues[-1], 0) * np.sqrt(len(gram))
    basis = eigenvectors[:, is_nonzero]
    minimum_norm: Floats = (rows @ basis / (eigenvalues[is_nonzero] + penalty)) @ basis.T
    return minimum_norm


def _solve_by_lapack(gram: Floats, penalty: float, rows: Floats) -> Floats | None:
    system, solution = np.array(gram, order="C"), np.array(rows, gram.dtype, order="C")
    system.flat[:: len(system) + 1] += penalty
    size, count, info = (ctypes.c_int(value) for value in (len(system), len(rows), 0))
    m, k, info_pointer = (ctypes.byref(value) for value in (size, count, info))
    _POSV[system.itemsize](b"L", m, k, system.ctypes.data, m, solution.ctypes.data, m, info_pointer)
    return None if info.value else solution
