"""Weighting of a count matrix, and selection of each row's strongest contexts (Polajnar and Clark 2014)."""

from typing import Literal

import numpy as np
from scipy.sparse import csr_array, vstack

from polyad.arrays import Array, Floats, Ints, split_into_slices
from polyad.utils.jit import compile_kernel

Weighting = Literal["t-test", "pmi", "ppmi"]
_BLOCK_ROWS = 2_000


def select_contexts(matrices: list[csr_array], weighting: Weighting, top_k: int) -> csr_array:
    """Stack `matrices` vertically, weight them as one table, and keep the `top_k` largest values of each row.

    t-test is (p(w,c) - p(w) p(c)) / sqrt(p(w) p(c)), pmi is log p(w,c) / (p(w) p(c)), and ppmi is its positive
    part. A pair that was never seen stays 0. Only a block of rows is weighted at a time, to save memory.
    """
    partial_sums = [matrix.T @ np.ones(matrix.shape[0], matrix.dtype) for matrix in matrices]
    column_sums = np.sum(partial_sums, axis=0, dtype=float)
    total = column_sums.sum() or 1.0
    blocks = []
    chunks = (matrix[rows] for matrix in matrices for rows in split_into_slices(matrix.shape[0], _BLOCK_ROWS))
    for counts in chunks:
        row_sums = np.repeat(counts.sum(axis=1), np.diff(counts.indptr))  # for each cell
        expected = row_sums * column_sums[counts.indices]
        values = _compute_weights(counts.data / total, expected / total**2, weighting).astype(np.float32)
        _truncate_rows(values, counts.indptr, top_k)
        block = csr_array((values, counts.indices, counts.indptr), shape=counts.shape)
        block.eliminate_zeros()
        blocks.append(block)
    return vstack(blocks, format="csr")


def normalize_sparse_rows(matrix: csr_array) -> csr_array:
    """Divide each row by its L2 norm."""
    norms = np.repeat(np.sqrt(matrix.power(2).sum(axis=1)), np.diff(matrix.indptr))
    return csr_array((matrix.data / norms, matrix.indices, matrix.indptr), shape=matrix.shape)


def _compute_weights(observed: Floats, expected: Floats, weighting: Weighting) -> Array:
    if weighting == "t-test":
        return (observed - expected) / np.sqrt(expected)
    pmi: Floats = np.log(observed / expected)
    return np.maximum(pmi, 0) if weighting == "ppmi" else pmi


@compile_kernel
def _truncate_rows(values: Floats, starts: Ints, top_k: int) -> None:
    """Zero all but the `top_k` largest values in each row of a CSR matrix, in place. Ties go to earlier columns."""
    for row in range(len(starts) - 1):
        row_values = values[starts[row] : starts[row + 1]]
        if len(row_values) > top_k:
            threshold = np.partition(row_values, len(row_values) - top_k)[len(row_values) - top_k]
            tie_count = top_k - (row_values > threshold).sum()
            for i in range(len(row_values)):
                if row_values[i] == threshold and tie_count > 0:
                    tie_count -= 1
                elif row_values[i] <= threshold:
                    row_values[i] = 0
