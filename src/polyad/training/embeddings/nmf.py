"""Non-negative matrix factorization under the Kullback-Leibler divergence (Lee and Seung 2001)."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

from polyad.arrays import Floats, Ints, split_into_slices
from polyad.utils.jit import compile_kernel
from polyad.utils.parallel import Workers
from polyad.utils.row_products import add_combination, allocate_padded, compute_row_dots, pad_rows

_FLOOR = np.float32(1e-12)  # avoids subnormal products, which are slow
_CACHE_BYTES = 1 << 19
_BLOCK_ROWS = 256
_CELL_BATCH_SIZE = 16


def fit_nmf(
    matrix: csr_array, factors: int, updates: int, seed: int, workers: Workers, step: float = 1.0
) -> tuple[Floats, Floats]:
    """Factorize `matrix` V (m, n) into W (m, k) and H (k, n), with k = `factors`. Each column of W sums to 1.

    One update is W *= ((V / WH) H^T / sum(H)) ** step, and the same for H. V / WH is only needed where V is
    not zero. A step of 1 is the published rule; up to about 1.8 it converges in fewer updates.
    """
    rng = np.random.default_rng(seed)
    scale = np.sqrt(matrix.mean() / factors)
    w, h = (pad_rows(scale * np.abs(rng.standard_normal((n, factors), np.float32))) for n in matrix.shape)
    by_row = csr_array(matrix, dtype=np.float32).sorted_indices()
    sides = (by_row, w, h), (by_row.T.tocsr(), h, w)
    with workers.show_progress("Factorising", updates) as advance:
        for _ in range(updates):
            for v, updated, fixed in sides:
                sums = np.maximum(fixed.sum(axis=0, dtype=np.float64), _FLOOR).astype(np.float32)[:factors]
                blocks = split_into_slices(len(updated), _BLOCK_ROWS)
                workers.run(partial(_update_rows, v, updated, fixed, sums, step), blocks)
            advance(1)
    sums = np.maximum(w[:, :factors].sum(axis=0), _FLOOR)
    return w[:, :factors] / sums, (h[:, :factors] * sums).T


def compute_kl_divergence(matrix: csr_array, w: Floats, h: Floats) -> float:
    """Return sum(V log(V / WH) - V + WH)."""
    cells = matrix.tocoo()
    predicted = np.maximum((w @ h)[cells.row, cells.col], _FLOOR).astype(np.float64)
    return float(
        cells.data @ (np.log(cells.data / predicted) - 1) + w.sum(axis=0, dtype=float) @ h.sum(axis=1)
    )


def _update_rows(
    v: csr_array, updated: Floats, fixed: Floats, sums: Floats, step: float, rows: slice
) -> None:
    """Set updated[rows] *= ((V / (updated fixed^T)) fixed / sums) ** step, for W and H^T in either order."""
    block = updated[rows]
    numerators, ratios = allocate_padded(*block.shape), np.empty(_CELL_BATCH_SIZE, np.float32)
    next_cells, ends = v.indptr[rows].copy(), v.indptr[1:][rows]
    # Cache blocking: all rows use one tile of `fixed` before the next tile is loaded.
    for columns in split_into_slices(len(fixed), max(1, _CACHE_BYTES // fixed[0].nbytes)):
        _accumulate_cells(numerators, next_cells, ends, columns.stop, v.indices, v.data, block, fixed, ratios)
    block = block[:, : len(sums)]  # the other columns are padding
    multipliers = numerators[:, : len(sums)] / sums
    block *= multipliers if step == 1 else multipliers ** np.float32(step)
    np.maximum(block, _FLOOR, out=block)


@compile_kernel
def _accumulate_cells(
    numerators: Floats,
    next_cells: Ints,
    ends: Ints,
    limit: int,
    columns: Ints,
    values: Floats,
    updated: Floats,
    fixed: Floats,
    ratios: Floats,
) -> None:
    """Add V[i, j] / (updated[i] . fixed[j]) * fixed[j] to numerators[i], for row i's next cells with j < limit."""
    for row in range(len(next_cells)):
        start = next_cells[row]
        while start < ends[row] and columns[start] < limit:
            end = start + 1
            while end < min(ends[row], start + len(ratios)) and columns[end] < limit:
                end += 1
            compute_row_dots(ratios, updated[row], fixed, columns[start:end])
            for cell in range(start, end):
                ratios[cell - start] = values[cell] / max(ratios[cell - start], _FLOOR)
            add_combination(numerators[row], ratios, fixed, columns[start:end])
            start = end
        next_cells[row] = start
