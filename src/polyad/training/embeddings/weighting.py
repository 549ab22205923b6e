"""Association weights from counts, by pointwise mutual information (PMI)."""

import numpy as np
from scipy.sparse import coo_array, csr_array

from polyad.arrays import Array, Floats, Ints


def compute_pmi(indices: list[Ints], counts: Array) -> Floats:
    """Return log p(a, b, ...) / (p(a) p(b) ...) for the non-zero cells of a table of any order.

    `indices` holds one array for each axis, as long as `counts`.
    """
    total = counts.sum()
    pmi: Floats = np.log(counts / total)
    for index in indices:
        pmi -= np.log(np.bincount(index, counts)[index] / total)
    return pmi.astype(np.float32)


def compute_positive_pmi(counts: csr_array) -> csr_array:
    """Return max(0, log p(w, c) / (p(w) p(c))) for each row w and column c."""
    cells = counts.tocoo()
    pmi = compute_pmi([cells.row, cells.col], cells.data)
    keep = pmi > 0
    return coo_array((pmi[keep], (cells.row[keep], cells.col[keep])), shape=counts.shape).tocsr()
