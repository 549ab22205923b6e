"""Weighted metrics, so that one call scores many bootstrap samples.

`weights` is (samples, rows): how many times each sample drew each row. Results are (samples,).
"""

import numpy as np

from polyad.arrays import Array, Floats, Ints


def compute_ranks(values: Array, weights: Array) -> Floats:
    """Return the 0-based rank of each row in each sample, (samples, rows). Ties get their mean rank."""
    order = np.argsort(values, kind="stable")
    _, group_starts, sorted_group_ids = np.unique(values[order], return_index=True, return_inverse=True)
    tie_counts = np.add.reduceat(weights[:, order], group_starts, axis=1)
    group_ranks: Floats = np.cumsum(tie_counts, axis=1) - (tie_counts + 1) / 2
    return group_ranks[:, sorted_group_ids[np.argsort(order)]]


def compute_spearman(x: Array, y: Array, weights: Array) -> Floats:
    """Return Spearman's rho with tie correction (Pearson's r of the ranks), or NaN if `x` or `y` is constant."""
    mean_rank = (weights.sum(axis=1, keepdims=True) - 1) / 2
    x_ranks = compute_ranks(x, weights) - mean_rank
    y_ranks = compute_ranks(y, weights) - mean_rank
    variance_product = (weights * x_ranks * x_ranks).sum(axis=1) * (weights * y_ranks * y_ranks).sum(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        rho: Floats = (weights * x_ranks * y_ranks).sum(axis=1) / np.sqrt(variance_product)
    return rho


def compute_rater_agreement(item_ids: Ints, ratings: Floats) -> float | None:
    """Return Spearman's rho over all pairs of ratings of the same item, or None without pairs or variance.

    With centered ranks r, the products over an item's pairs sum to (sum r)^2 - sum r^2, so no pair is enumerated.
    """
    pair_counts = np.bincount(item_ids)[item_ids] - 1.0  # a rating pairs with every other rating of its item
    (ranks,) = compute_ranks(ratings, pair_counts[None])
    centered = ranks - (pair_counts.sum() - 1) / 2
    if not (sum_of_squares := pair_counts @ centered**2):
        return None
    return float(((np.bincount(item_ids, centered) ** 2).sum() - centered @ centered) / sum_of_squares)


def compute_roc_auc(scores: Array, labels: Array, weights: Array) -> Floats:
    """Return the probability that a positive row scores above a negative row. A tie counts as 0.5."""
    positive_counts = weights[:, labels].sum(axis=1)
    negative_counts = weights[:, ~labels].sum(axis=1)
    rank_sums = (compute_ranks(scores, weights) * weights)[:, labels].sum(axis=1)
    mann_whitney_u = rank_sums - positive_counts * (positive_counts - 1) / 2
    with np.errstate(invalid="ignore", divide="ignore"):
        auc: Floats = mann_whitney_u / (positive_counts * negative_counts)
    return auc


def compute_mean(values: Array, weights: Array) -> Floats:
    means: Floats = weights @ values / weights.sum(axis=1)
    return means
