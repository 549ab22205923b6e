"""t tests with effect sizes, and the correction of their p-values for multiple comparisons."""

import warnings
from typing import NamedTuple

import numpy as np

from polyad.arrays import Floats

_RELATIVE_TOLERANCE = 1e-6  # scores are sums of float32 values


class MeanDifference(NamedTuple):
    """A difference with its 95% interval, Cohen's d and two-sided p-value. An undefined statistic is NaN."""

    n: int
    difference: float
    low: float
    high: float
    d: float
    p: float


def compute_std(values: Floats) -> float:
    """Return the sample standard deviation, or NaN for a single value."""
    return float(values.std(ddof=1)) if len(values) > 1 else np.nan


def compute_tolerance(*samples: Floats) -> float:
    """Return the largest difference between values of `samples` that counts as rounding error."""
    return _RELATIVE_TOLERANCE * max(float(np.abs(sample).max()) for sample in samples)


def are_constant(*samples: Floats, tolerance: float) -> bool:
    """Return whether each of `samples` has at least 2 values, and a standard deviation within `tolerance`."""
    return all(compute_std(sample) <= tolerance for sample in samples)


def estimate_difference(*samples: Floats, tolerance: float = 0) -> MeanDifference:
    """Return the mean of one sample, or the difference of the means of two, and d = that / sqrt(mean variance).

    The interval and p-value are set only if the samples are constant and the difference is zero.
    """
    size = sum(map(len, samples))
    difference = float(samples[0].mean() - sum(sample.mean() for sample in samples[1:]))
    tolerance = tolerance or compute_tolerance(*samples)
    if not are_constant(*samples, tolerance=tolerance):
        d = difference / np.sqrt(np.square([compute_std(sample) for sample in samples]).mean())
        return MeanDifference(size, difference, low=np.nan, high=np.nan, d=d, p=np.nan)
    if abs(difference) <= tolerance:  # as for the lengths of reversed sentences
        return MeanDifference(size, 0.0, low=0.0, high=0.0, d=0.0, p=1.0)
    return MeanDifference(size, difference, low=np.nan, high=np.nan, d=np.nan, p=np.nan)


def run_t_test(*samples: Floats, tolerance: float = 0) -> MeanDifference:
    """Run SciPy's t test of one sample's mean against 0, or its Welch's test of two samples.

    The test is undefined for constant samples. `tolerance` defaults to `compute_tolerance` of `samples`.
    """
    from scipy.stats import ttest_1samp, ttest_ind  # slow to import, and scoring alone does not need it

    estimate = estimate_difference(*samples, tolerance=tolerance)
    if np.isnan(estimate.d) or not np.isnan(estimate.p):
        return estimate
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # if one sample is constant
        result = ttest_1samp(*samples, 0) if len(samples) == 1 else ttest_ind(*samples, equal_var=False)
    low, high = result.confidence_interval()
    return estimate._replace(low=float(low), high=float(high), p=float(result.pvalue))


def correct_holm(p_values: Floats) -> Floats:
    """Return (tests,) `p_values` after Holm's step-down correction. NaN entries are not counted as tests."""
    order = np.argsort(p_values)  # NaN is sorted last
    remaining_counts = np.count_nonzero(~np.isnan(p_values)) - np.arange(len(order))
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(p_values[order] * remaining_counts)
    return np.minimum(corrected, 1)
