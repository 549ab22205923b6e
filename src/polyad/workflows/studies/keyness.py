"""Keyness: test which items, such as verbs, differ in rate between groups of documents. See docs/studies.md.

Words are bursty: one speech on whaling has "harpoon" forty times. Every interval and test here therefore uses the
variance between units (see `units.py`), and never treats two occurrences of a word as independent.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import coo_array, csr_array
from scipy.special import expit, logit, stdtr, stdtrit

from polyad.arrays import Array, Floats, Ints, split_into_slices
from polyad.errors import SettingsError
from polyad.search.metadata_fields import Groups
from polyad.workflows.studies.permutations import (
    SIGNIFICANCE_LEVEL,
    compute_p_values,
    iter_permuted_sums,
    sum_by_group,
)
from polyad.workflows.studies.units import Units

RATE_SCALE = 1_000
MAX_PERMUTED_UNITS = 1_000  # above this, permutation is slow and the t distribution is accurate enough
_MAX_CELLS = 10_000_000
_CHUNK_EVENTS = 1_000_000
# The prior has min(_PRIOR_EVENTS, _PRIOR_PROPORTION * events) pseudo-events at the overall rate, plus a pseudocount.
_PRIOR_EVENTS = 1_000
_PRIOR_PROPORTION = 0.1
_PSEUDOCOUNT = 2
_NEWTON_STEPS = 12
_EPSILON = 1e-12
_TIE_BREAK = 1e-3


@dataclass(frozen=True)
class GroupSums:
    """Sums over the units of each group, where a unit has an item y times among its n events."""

    y: Floats  # (groups, items)
    yy: Floats  # (groups, items) of y * y
    yn: Floats  # (groups, items) of y * n
    n: Floats  # (groups, 1)
    nn: Floats  # (groups, 1) of n * n
    unit_counts: Floats  # (groups, 1)

    @classmethod
    def from_counts(cls, counts: csr_array, sizes: Floats, labels: Ints, group_count: int) -> "GroupSums":
        """Sum (units, items) `counts`. `sizes` and `labels` are each unit's event count and group id."""
        shape = group_count, len(labels)
        membership = csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))), shape)
        return cls(
            y=(membership @ counts).toarray(),
            yy=(membership @ counts.power(2)).toarray(),
            yn=((membership * sizes).tocsr() @ counts).toarray(),
            n=membership @ sizes[:, None],
            nn=membership @ sizes[:, None] ** 2,
            unit_counts=membership @ np.ones((len(sizes), 1)),
        )

    def compute_complement(self) -> "GroupSums":
        """Return, for each group, the sums over all other groups."""
        return GroupSums(*(sums.sum(axis=0) - sums for sums in vars(self).values()))

    def sum_squared_residuals(self, rates: Floats) -> Floats:
        """Return the sum of (y - n * rate)^2."""
        squares: Floats = np.maximum(self.yy - 2 * rates * self.yn + rates**2 * self.nn, 0)
        return squares

    def compute_variances(self) -> tuple[Floats, Floats]:
        """Return the variance of y estimated between units, and its binomial variance."""
        rates, counts = self.y / np.maximum(self.n, 1), self.unit_counts
        return self.sum_squared_residuals(rates) * counts / np.maximum(counts - 1, 1), self.y * (1 - rates)


class _Sample(NamedTuple):
    """The units that have events."""

    counts: csr_array  # (units, items)
    sizes: Ints  # (units,) event counts
    labels: Ints  # (units,) group ids

    def sum_groups(self, group_count: int) -> GroupSums:
        return GroupSums.from_counts(self.counts, self.sizes.astype(float), self.labels, group_count)


@dataclass(frozen=True)
class Estimates:
    """Arrays are (groups, items) for each group against the rest, and (1, items) for a trend."""

    effect: Floats
    margin: Floats  # half the 95% interval; NaN without two units on each side
    statistic: Floats  # approximately a z-score
    p_value: Floats  # uncorrected


class _CorrectedTest(NamedTuple):
    """A simultaneous test of all items, with the shapes of its `Estimates`."""

    strength: Floats  # the ranking key
    p_value: Floats  # corrected for the number of items and groups


class _BestComparison(NamedTuple):
    """Each item's strongest comparison in one test. Arrays are (items,)."""

    comparison: Ints
    effect: Floats
    margin: Floats
    strength: Floats
    p_value: Floats

    @property
    def is_significant(self) -> Array:
        is_significant: Array = (self.p_value <= SIGNIFICANCE_LEVEL) & (abs(self.effect) > self.margin)
        return is_significant

    def to_columns(self, name: str, prefix: str) -> dict[str, Array]:
        return {
            name: self.effect,
            f"{prefix}low": self.effect - self.margin,
            f"{prefix}high": self.effect + self.margin,
            f"{prefix}p_value": np.where(np.isnan(self.margin), np.nan, self.p_value),
        }


def compare_groups(
    documents: Ints,
    items: Ints,
    groups: Groups,
    min_count: int,
    units: Units | None = None,
    alpha_proportion: float = 1,
) -> pl.DataFrame:
    """Return a row for each item with at least `min_count` occurrences, the strongest difference first.

    Args:
        documents: the document id of each event.
        items: the item id of each event. An item of -1 counts only toward the totals.
        units: the independent units. Default: the documents.
        alpha_proportion: the proportion of the significance level allocated to this table.
    """
    units = units or Units.from_documents(groups.document_group_ids)
    event_units = units.document_unit_ids[documents]
    all_sizes = np.bincount(event_units, minlength=len(units.group_ids))
    unit_ids = np.flatnonzero(all_sizes)
    sizes, labels, group_count = all_sizes[unit_ids], units.group_ids[unit_ids], len(groups.names)
    if len(np.unique(labels)) < 2:
        raise SettingsError(f"A contrast needs matching events in at least two groups by {groups.field}.")
    item_ids, counts = _build_count_matrix(event_units, items, unit_ids, min_count)
    if group_count * len(item_ids) > _MAX_CELLS:
        raise SettingsError(
            f"{group_count:,} groups by {len(item_ids):,} words exceed the limit of {_MAX_CELLS:,} cells. "
            "Use bins, or raise --min-count."
        )

    sample = _Sample(counts, sizes, labels)
    sums = sample.sum_groups(group_count)
    tests = [_run_test(sample, sums, None)]
    if groups.values is not None and np.count_nonzero(sums.n) > 2:
        steps = (groups.values / (groups.bin_width or 1))[:, None]
        sample = _merge_split_units(sample, units.value_ids[unit_ids], groups.values)
        tests.append(_run_test(sample, sample.sum_groups(group_count), steps))
    best = [_select_best_comparison(*test, alpha_proportion / len(tests)) for test in tests]
    return _build_table(item_ids, sums, groups, *best)


def _run_test(sample: _Sample, sums: GroupSums, steps: Floats | None) -> tuple[Estimates, _CorrectedTest]:
    """Test each group against the rest or, given (groups, 1) `steps`, the trend."""
    estimates = estimate_log_odds(sums) if steps is None else estimate_trends(sums, steps)
    if len(sample.sizes) <= MAX_PERMUTED_UNITS:
        return estimates, _run_permutation_test(sample, sums, steps)
    return estimates, _apply_bonferroni(estimates, len(sums.n))


def _merge_split_units(sample: _Sample, value_ids: Ints, group_values: Floats) -> _Sample:
    """Merge the units that have the same value, such as one president, into the group nearest to their mean.

    Parts of one value in adjacent groups would count as independent support for a trend. If the values cross the
    groups, so that merging would remove most of the variance of `group_values`, `sample` is returned unchanged.
    """
    distinct_ids, rows = np.unique(value_ids, return_inverse=True)
    if len(distinct_ids) == len(rows):
        return sample
    membership = csr_array((np.ones(len(rows)), (rows, np.arange(len(rows)))))
    sizes, numbers = membership @ sample.sizes, group_values[sample.labels]
    means = membership @ (sample.sizes * numbers) / sizes
    labels = np.searchsorted((group_values[:-1] + group_values[1:]) / 2, means)
    if len(sizes) < 3 or group_values[labels][rows].var() < numbers.var() / 2:
        return sample
    return _Sample(membership @ sample.counts, sizes, labels)


def _select_best_comparison(
    estimates: Estimates, test: _CorrectedTest, alpha_proportion: float
) -> _BestComparison:
    """Select each item's group, preferring a significant one. Of two groups, which tie, the higher rate wins."""
    p_values = np.minimum(test.p_value / alpha_proportion, 1)
    significant_scores = test.strength + estimates.statistic.max(initial=0)
    scores = np.where(p_values <= SIGNIFICANCE_LEVEL, significant_scores, estimates.statistic)
    scores = np.where(estimates.effect > 0, scores + _TIE_BREAK * (1 + scores), scores)
    comparisons = scores.argmax(axis=0)
    cells = comparisons, np.arange(len(comparisons))
    effect, margin = estimates.effect[cells], estimates.margin[cells]
    return _BestComparison(comparisons, effect, margin, test.strength[cells], p_values[cells])


def _build_table(
    items: Ints,
    sums: GroupSums,
    groups: Groups,
    effect: _BestComparison,
    trend: _BestComparison | None = None,
) -> pl.DataFrame:
    """Return the result with significant rows first, ranked by `trend` if given and otherwise by `effect`."""
    columns: dict[str, Array] = {
        "item": items,
        "count": sums.y.sum(axis=0).astype(np.int64),
        "group": np.array(groups.names)[effect.comparison],
        "direction": np.where(effect.effect < 0, "rare", "frequent"),
        **effect.to_columns("effect", ""),
        **(trend.to_columns("trend", "trend_") if trend else {}),
    }
    primary = trend or effect
    columns["significant"] = effect.is_significant | primary.is_significant
    for name, item_counts, event_count in zip(groups.names, sums.y, sums.n, strict=True):
        columns[f"count_{name}"] = item_counts.astype(np.int64)
        columns[f"rate_{name}"] = RATE_SCALE * item_counts / (event_count or np.nan)
    order = np.lexsort((-primary.strength, ~primary.is_significant, ~columns["significant"]))
    return pl.DataFrame(columns, nan_to_null=True)[order]


def _build_count_matrix(
    event_units: Ints, items: Ints, row_ids: Ints, min_count: int
) -> tuple[Ints, csr_array]:
    """Return the items with at least `min_count` occurrences, and their counts in the units `row_ids`."""
    item_ids = np.flatnonzero(np.bincount(items[items >= 0]) >= min_count)
    column_by_item = np.full(items.max() + 2, -1, np.int32)  # the last element is for the item -1
    column_by_item[item_ids] = np.arange(len(item_ids))
    row_by_unit = np.zeros(row_ids.max() + 1, np.int32)
    row_by_unit[row_ids] = np.arange(len(row_ids))
    matrices = []
    for chunk in split_into_slices(len(items), _CHUNK_EVENTS):
        columns = column_by_item[items[chunk]]
        keep_mask = columns >= 0
        cells = row_by_unit[event_units[chunk][keep_mask]], columns[keep_mask]
        matrices.append(coo_array((np.ones(keep_mask.sum()), cells), (len(row_ids), len(item_ids))).tocsr())
    return item_ids, _sum_pairwise(matrices)


def _sum_pairwise(matrices: list[csr_array]) -> csr_array:
    """Sum `matrices` recursively, because a sequential sum would copy the growing result at every step."""
    middle = len(matrices) // 2
    return _sum_pairwise(matrices[:middle]) + _sum_pairwise(matrices[middle:]) if middle else matrices[0]


def _compute_prior(sums: GroupSums) -> tuple[Floats, Floats]:
    """Return the (items,) pseudocounts per observed event: a for the item, and b for all other items."""
    total = sums.n.sum()
    rates = sums.y.sum(axis=0) / total
    prior_size = min(_PRIOR_EVENTS, _PRIOR_PROPORTION * total)
    return (_PSEUDOCOUNT + prior_size * rates) / total, (_PSEUDOCOUNT + prior_size * (1 - rates)) / total


def estimate_log_odds(sums: GroupSums) -> Estimates:
    """Estimate log((y + a n) / (n - y + b n)) for each group, minus the same quantity for all other groups."""
    a, b = _compute_prior(sums)
    complement = sums.compute_complement()
    logits, logit_variances, observed_variances, binomial_variances = [], [], [], []
    for side in (sums, complement):
        successes = side.y + a * side.n + _EPSILON
        failures = side.n - side.y + b * side.n + _EPSILON
        logits.append(np.log(successes / failures))
        logit_variances.append(1 / successes + 1 / failures)  # assuming independent events
        observed, binomial = side.compute_variances()
        observed_variances.append(observed)
        binomial_variances.append(binomial + _EPSILON)
    effect = np.where(sums.n > 0, logits[0] - logits[1], 0)

    # The overdispersion factor: estimated for each side or pooled, whichever is larger.
    variance = np.sum(logit_variances, axis=0)
    unpooled = (
        np.sum(np.multiply(logit_variances, observed_variances) / binomial_variances, axis=0) / variance
    )
    pooled = np.sum(observed_variances, axis=0) / np.sum(binomial_variances, axis=0)
    dispersion = np.maximum(np.maximum(unpooled, pooled), 1)

    # The likelihood ratio keeps its distribution with small counts, unlike the Wald statistic.
    proportions = sums.n / sums.n.sum()
    deviance = _compute_deviance(sums.y, proportions) + _compute_deviance(sums.n - sums.y, proportions)
    dof = np.minimum(sums.unit_counts, complement.unit_counts) - 1
    return _build_estimates(effect, np.sqrt(dispersion * variance), np.sqrt(deviance / dispersion), dof)


def estimate_trends(sums: GroupSums, steps: Floats) -> Estimates:
    """Estimate the slope of logit(rate) = intercept + slope * step by Newton's method. `steps` is (groups, 1)."""
    a, b = _compute_prior(sums)
    successes = sums.y + a * sums.n
    trials = sums.n * (1 + a + b)
    centered = steps - (steps * sums.n).sum() / sums.n.sum()
    scale = np.sqrt((centered**2 * sums.n).sum() / sums.n.sum())
    x = centered / scale

    intercept = logit(successes.sum(axis=0) / trials.sum(axis=0))
    slope = np.zeros_like(intercept)
    for _ in range(_NEWTON_STEPS):
        rates = expit(intercept + slope * x)
        weights = trials * rates * (1 - rates) + _EPSILON
        residuals = successes - trials * rates
        # Centering x on its weighted mean decouples the updates of the slope and the intercept.
        mean_x = (weights * x).sum(axis=0) / weights.sum(axis=0)
        information = (weights * (x - mean_x) ** 2).sum(axis=0)
        update = np.clip((residuals * (x - mean_x)).sum(axis=0) / information, -1, 1)
        slope += update
        intercept += np.clip(residuals.sum(axis=0) / weights.sum(axis=0) - update * mean_x, -1, 1)

    # The overdispersion factor: weighted by leverage or pooled, whichever is larger.
    squares = sums.sum_squared_residuals(rates)
    leverage_weighted = (squares * (x - mean_x) ** 2).sum(axis=0) / information
    pooled = squares.sum(axis=0) / weights.sum(axis=0)
    dof = sums.unit_counts.sum() - 2
    dispersion = np.maximum(leverage_weighted, pooled) * sums.unit_counts.sum() / dof
    standard_error = np.sqrt(np.maximum(dispersion, 1) / information)[None]
    return _build_estimates(slope[None] / scale, standard_error / scale, abs(slope) / standard_error, dof)


def _build_estimates(effect: Floats, standard_error: Floats, statistic: Floats, dof: Array) -> Estimates:
    """Add the interval and p-value from Student's t distribution with `dof` degrees of freedom."""
    dof = np.where(dof > 0, dof, np.nan)
    p_value = np.nan_to_num(2 * stdtr(dof, -statistic), nan=1)
    return Estimates(effect, stdtrit(dof, 1 - SIGNIFICANCE_LEVEL / 2) * standard_error, statistic, p_value)


def _compute_deviance(counts: Floats, proportions: Floats) -> Floats:
    """Return 2 sum(observed log(observed / expected)) over a group and the rest. `counts` is (..., groups, items)."""
    total = counts.sum(axis=-2, keepdims=True)
    group_terms, rest_terms = (
        observed * np.log((observed + _EPSILON) / (total * np.maximum(proportion, 0) + _EPSILON))
        for observed, proportion in ((counts, proportions), (total - counts, 1 - proportions))
    )
    deviance: Floats = np.maximum(2 * (group_terms + rest_terms), 0)
    return deviance


def _apply_bonferroni(estimates: Estimates, group_count: int) -> _CorrectedTest:
    # With two groups, both comparisons of an item are the same test.
    test_count = estimates.p_value.size / (2 if group_count == 2 else 1)
    # P-values that underflow are ranked by effect size.
    strength = -np.log(np.maximum(estimates.p_value, 1e-300)) + _TIE_BREAK * abs(estimates.effect)
    return _CorrectedTest(strength, estimates.p_value * test_count)


def _run_permutation_test(sample: _Sample, sums: GroupSums, steps: Floats | None) -> _CorrectedTest:
    """Run a Westfall-Young maximum-statistic test: of each group against the rest or, given `steps`, of trends."""
    totals = sums.y.sum(axis=0)
    squares = sums.sum_squared_residuals(totals / sums.n.sum()).sum(axis=0)
    dispersion = (squares / totals + 1e-3).astype(np.float32)
    is_testable = sums.unit_counts > 1
    counts_and_sizes = np.column_stack([sample.counts.toarray(), sample.sizes]).astype(np.float32)

    def compute_statistics(group_sums: Floats) -> Floats:
        """Map (labelings, groups, items + 1) sums to (labelings, comparisons, items) statistics."""
        item_counts, event_counts = np.split(group_sums, [len(totals)], axis=-1)
        proportions = event_counts / np.float32(sample.sizes.sum())
        if steps is None:
            deviance: Floats = _compute_deviance(item_counts, proportions) / dispersion * is_testable
            return deviance
        x = steps - (steps * proportions).sum(axis=1, keepdims=True)
        variance = (x**2 * proportions).sum(axis=1, keepdims=True)
        cochran_armitage: Floats = (x.swapaxes(1, 2) @ item_counts) ** 2 / (variance * totals * dispersion)
        return cochran_armitage

    (observed,) = compute_statistics(sum_by_group(counts_and_sizes, sample.labels[None], len(sums.n)))
    permuted_sums = iter_permuted_sums(counts_and_sizes, sample.labels, len(sums.n))
    maxima = [compute_statistics(chunk).max(axis=(1, 2), initial=0) for chunk in permuted_sums]
    return _CorrectedTest(observed, compute_p_values(observed, np.concatenate(maxima)))
