"""Permutation tests that shuffle group labels among independent units."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from polyad.arrays import Floats, Ints, split_into_slices

PERMUTATION_COUNT = 999
SIGNIFICANCE_LEVEL = 0.05
_CHUNK_CELLS = 2_000_000
_MAX_DENSE_GROUPS = 12  # up to this many groups, a dense product is faster than a sparse one


def sum_by_group(values: Floats, labels: Ints, group_count: int) -> Floats:
    """Sum `values` over each group's units, under each labeling.

    (units, columns), (labelings, units) -> (labelings, group_count, columns)
    """
    labeling_count, unit_count = labels.shape
    rows = (labels + group_count * np.arange(labeling_count)[:, None]).ravel()
    columns = np.tile(np.arange(unit_count), labeling_count)
    shape = labeling_count * group_count, unit_count
    membership = csr_array((np.ones(len(rows), values.dtype), (rows, columns)), shape)
    sums: Floats = (membership.toarray() if group_count <= _MAX_DENSE_GROUPS else membership) @ values
    return sums.reshape(labeling_count, group_count, -1)


def shuffle_labels(labels: Ints) -> Ints:
    """Return (PERMUTATION_COUNT, units) permutations of `labels`, from a fixed seed."""
    return np.random.default_rng(0).permuted(np.tile(labels, (PERMUTATION_COUNT, 1)), axis=1)


def iter_permuted_sums(values: Floats, labels: Ints, group_count: int) -> Iterator[Floats]:
    """Yield `sum_by_group` under the permutations of `labels`, in chunks."""
    permutations = shuffle_labels(labels)
    chunks = split_into_slices(PERMUTATION_COUNT, max(1, _CHUNK_CELLS // (group_count * max(values.shape))))
    return (sum_by_group(values, permutations[chunk], group_count) for chunk in chunks)


def compute_p_values(observed: Floats, permuted: Floats) -> Floats:
    """Return the proportion of labelings, including the true one, whose statistic is at least each of `observed`.

    Two Monte Carlo standard errors are added, so that significance does not depend on the sampled permutations.
    """
    tolerance = 1e-3 * np.abs(observed) + 1e-4  # a labeling that only renames the groups must tie
    smaller_counts = np.searchsorted(np.sort(permuted), observed - tolerance)
    estimates = (len(permuted) - smaller_counts + 1) / (len(permuted) + 1)
    p_values: Floats = np.minimum(estimates + 2 * np.sqrt(estimates * (1 - estimates) / len(permuted)), 1)
    return p_values
