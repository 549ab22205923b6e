"""Ridge regressions that estimate the parameters of rare words from those of similar words."""

import numpy as np

from polyad.arrays import Array, Floats

_RELATIVE_PENALTY = 0.1  # as a fraction of the features' mean weighted square


def fit_ridge_matrix(rows: Floats, features: Floats, weights: Array) -> Floats:
    """Return the M (k, d) that minimizes sum_i weights[i] |rows[i] - features[i] M|^2 + penalty |M|^2.

    `rows` is (n, d), `features` (n, k) and `weights` (n,).
    """
    weighted = features * weights.astype(np.float32)[:, None]
    gram = (weighted.T @ features).astype(np.float64)
    gram += (_RELATIVE_PENALTY * np.trace(gram) / len(gram) + 1e-6) * np.eye(len(gram))
    matrix: Floats = np.linalg.solve(gram, weighted.T @ rows).astype(np.float32)
    return matrix


def predict_ridge(rows: Floats, features: Floats, weights: Array) -> Floats:
    """Return the (n, d) ridge predictions of `rows` from `features` and an intercept."""
    design = np.column_stack([features, np.ones(len(features), np.float32)])
    return design @ fit_ridge_matrix(rows, design, weights)


def apply_back_off(rows: Floats, features: Floats, counts: Array, half_count: float) -> Floats:
    """Add a ridge prediction to the undertrained rows of rare words: (n, d), (n, k), (n,) -> (n, d).

    A row starts at zero and grows with its word's count. At a count of `half_count` it has about half its final norm,
    so half of the prediction is added.
    """
    confidence = (counts / (counts + half_count)).astype(np.float32)
    return rows + (1 - confidence[:, None]) * predict_ridge(rows, features, confidence)
