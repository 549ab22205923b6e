"""Dimensionality reduction by truncated singular value decomposition."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import svds

from polyad.arrays import Floats


def reduce_rows(matrix: csr_array, dimensions: int, seed: int) -> Floats:
    """Return U_k S_k (n, dimensions) of `matrix` (n, m), by descending singular value, zero-padded if needed."""
    if 2 * dimensions < min(matrix.shape):  # the iterative solver needs a larger subspace than `dimensions`
        _, singular_values, vh = svds(
            matrix, dimensions, tol=1e-2, return_singular_vectors="vh", rng=np.random.default_rng(seed)
        )
    else:
        _, singular_values, vh = np.linalg.svd(matrix.toarray(), full_matrices=False)
    components = vh[np.argsort(-singular_values, kind="stable")[:dimensions]]
    # M V_k = U_k S_k, and in this form an empty row stays exactly zero.
    reduced: Floats = np.pad(matrix @ components.T, ((0, 0), (0, dimensions - len(components))))
    return reduced.astype(np.float32, copy=False)
