"""Weighted sums of the rows of a matrix, which is most of the arithmetic of encoding."""

import numpy as np

from polyad.arrays import Array, Floats, Ints, sum_weighted_rows


def add_rows(sums: Floats, targets: Ints, weights: Floats, table: Array, rows: Ints) -> None:
    """sums[targets[i]] += weights[i] * table[rows[i]] for each i, in place. A target may come several times."""
    if len(rows):
        order = np.argsort(targets, kind="stable")
        floats = table.astype(np.float32, copy=False)
        sums += sum_weighted_rows(floats, rows[order], weights[order], targets[order], len(sums))


def sum_by_group(table: Array, weights: Floats, groups: Ints, size: int) -> Floats:
    """(n, d), (n,), (n,) -> (size, d) float32: the weighted sum of the rows in each group."""
    sums = np.zeros((size, table.shape[1]), np.float32)
    add_rows(sums, groups, weights, table, np.arange(len(table)))
    return sums
