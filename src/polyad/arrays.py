"""Array types, and the row operations that every layer needs."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Value = TypeVar("Value")


def row_dots(a: Floats, b: Floats) -> Floats:
    """Return the dot product of each row of `a` with the same row of `b`: (n, d), (n, d) -> (n,)."""
    dots: Floats = np.einsum("...d,...d->...", a, b)
    return dots


def unit_rows(rows: Floats) -> Floats:
    """Divide each row by its L2 norm: (n, d) -> (n, d). Zero rows stay zero."""
    norms = np.sqrt(row_dots(rows, rows))[..., None]
    return rows / np.where(norms > 0, norms, 1)


def find_top_k(values: Array, k: int) -> Ints:
    """Return the indices of the `k` largest values, in descending order. Ties go to the lower index; NaN is last."""
    negated = -values  # NumPy sorts in ascending order
    candidates = np.arange(len(values))
    if 0 < k < len(values):
        kth = np.partition(negated, k - 1)[k - 1]
        candidates = candidates[~(negated > kth)]  # not <=, which would keep nothing if the kth is NaN
    return candidates[np.argsort(negated[candidates], kind="stable")[:k]]


def split_into_slices(length: int, size: int) -> list[slice]:
    """Return consecutive slices of at most `size` items that cover range(length)."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def concatenate_ranges(starts: Ints, stops: Ints) -> Ints:
    """Concatenate range(starts[i], stops[i]) for all i into one array."""
    lengths = stops - starts
    result: Ints = np.arange(lengths.sum()) + np.repeat(stops - np.cumsum(lengths), lengths)
    return result


def factorize(values: Sequence[Value]) -> tuple[list[Value], Ints]:
    """Return the distinct values in order of appearance, and each value's index among them."""
    indices: dict[Value, int] = defaultdict(count().__next__)  # a new value gets the next index
    result = np.fromiter(map(indices.__getitem__, values), np.int64, len(values))
    return list(indices), result


def softmax(scores: Floats) -> Floats:
    """Return exp(scores) / sum(exp(scores)), along the last axis."""
    weights: Floats = np.exp(scores - scores.max(axis=-1, keepdims=True))
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


def sum_weighted_rows(table: Floats, rows: Ints, weights: Floats, groups: Ints, size: int) -> Floats:
    """Return (size, d) sums: row g is the sum of weights[i] * table[rows[i]] over the i with groups[i] == g.

    `groups` is sorted. Groups of one length are summed in one stacked matrix product.
    """
    sums = np.zeros((size, table.shape[1]), table.dtype)
    weights = weights.astype(table.dtype, copy=False)
    lengths = np.bincount(groups, minlength=size)
    starts = np.cumsum(lengths) - lengths
    for length in np.flatnonzero(np.bincount(lengths[lengths > 0])):
        batch = np.flatnonzero(lengths == length)
        terms = starts[batch, None] + np.arange(length)  # (batch, length)
        products = weights[terms][:, None, :] @ table.take(rows[terms], axis=0)  # (batch, 1, d)
        sums[batch] = products.squeeze(axis=1)
    return sums
