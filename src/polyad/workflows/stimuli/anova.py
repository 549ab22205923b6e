"""Main effects and interactions of crossed factors, by an analysis of variance with items as the random factor.

Each factor varies within items or between them. For each subset of the within-item factors, an item's values are
projected on that subset's orthonormal contrasts, and the projections are regressed on the sum-coded between-item
factors. An F test of a term's coefficients is then the Type III test of a repeated-measures or mixed ANOVA.
"""

import math
from collections.abc import Iterator
from functools import reduce
from itertools import combinations

import numpy as np
import polars as pl

from polyad.arrays import Floats, Ints
from polyad.errors import InputError, format_install_command
from polyad.workflows.stimuli.significance import compute_tolerance

_EFFECTS_SCHEMA = pl.Schema(
    {"measure": pl.String, "effect": pl.String, "n": pl.Int64}
    | dict.fromkeys(["df", "df_error", "F", "p", "partial_eta_squared"], pl.Float64)
)
Term = tuple[int, ...]  # factor indexes
TermTest = tuple[float, float, float, float, float]  # df, df_error, F, p, partial_eta_squared


def compute_effects(
    values: pl.DataFrame, factors: list[str], levels: dict[str, list[str]]
) -> tuple[pl.DataFrame, list[str]]:
    """Return the `effects` table of a Summary, which is empty for one factor, and why any measure is missing.

    Args:
        values: the result of `compute_item_values`.
        factors: the name of each factor.
        levels: each condition's level of each factor.
    """
    rows, measures_by_error = [], dict[str, list[str]]()
    for (measure,), cells in values.group_by("measure", maintain_order=True):
        labels = np.array([levels[condition] for condition in cells["condition"]])
        codes = np.column_stack([np.unique(column, return_inverse=True)[1] for column in labels.T])
        varying_factors = np.flatnonzero(codes.max(axis=0))
        if len(varying_factors) < 2:
            continue
        try:
            item_count, tests = _run_anova(cells, codes[:, varying_factors])
        except InputError as error:
            measures_by_error.setdefault(str(error), []).append(measure)
            continue
        for term in sorted(tests, key=lambda term: (len(term), term)):
            effect = " × ".join(factors[varying_factors[index]] for index in term)
            rows.append((measure, effect, item_count, *tests[term]))
    warnings = [
        f"No main effects or interactions for {', '.join(measures)}: {error}"
        for error, measures in measures_by_error.items()
    ]
    return pl.DataFrame(rows, _EFFECTS_SCHEMA, orient="row").fill_nan(None), warnings


def _run_anova(cells: pl.DataFrame, codes: Ints) -> tuple[int, dict[Term, TermTest]]:
    """Return the count of complete items and each term's test, given the (cells, factors) level `codes`."""
    level_counts = codes.max(axis=0) + 1
    levels_per_item = pl.DataFrame(codes).group_by(cells["item"]).n_unique().drop("item").to_numpy()
    is_within = (levels_per_item > 1).mean(axis=0) > 0.5
    within, between = np.flatnonzero(is_within).tolist(), np.flatnonzero(~is_within).tolist()

    def compute_cell_indexes(factors: list[int]) -> Ints:
        return reduce(
            lambda index, factor: index * level_counts[factor] + codes[:, factor], factors, 0 * codes[:, 0]
        )

    cell_count, group_count = (math.prod(level_counts[factors]) for factors in (within, between))
    items = (
        cells.with_columns(cell=compute_cell_indexes(within), group=compute_cell_indexes(between))
        .group_by("item", "group", maintain_order=True)
        .agg(pl.col("value", "stimuli").sort_by("cell"))
        .filter(pl.col("value").list.len() == cell_count)
        .filter(pl.col("item").is_unique())  # an item in several between-item groups is not independent
        .unique(["group", "stimuli"], keep="first", maintain_order=True)
    )
    if items["group"].n_unique() < group_count or len(items) <= group_count:
        raise InputError("the factors are not fully crossed, or too few items have a score in every cell.")
    scores = np.array(items["value"].to_list())
    predictors = {
        term: _build_contrasts(term, between, level_counts)[items["group"].to_numpy()]
        for term in _generate_terms(between)
    }
    tests = {}
    for within_term in _generate_terms(within):
        projections = scores @ _build_contrasts(within_term, within, level_counts)
        for between_term, test in _test_terms(projections, predictors, compute_tolerance(scores)).items():
            if within_term or between_term:
                tests[tuple(sorted(within_term + between_term))] = test
    return len(items), tests


def _generate_terms(factors: list[int]) -> Iterator[Term]:
    """Yield every subset of `factors`. The empty one is the intercept."""
    for size in range(len(factors) + 1):
        yield from combinations(factors, size)


def _build_contrasts(term: Term, factors: list[int], level_counts: Ints) -> Floats:
    """Return (cells of `factors`, degrees of freedom of `term`) orthonormal contrasts."""
    from scipy.linalg import helmert

    contrasts = np.ones((1, 1))
    for factor in factors:
        basis = helmert(level_counts[factor], full=True).T
        contrasts = np.kron(contrasts, basis[:, 1:] if factor in term else basis[:, :1])
    return contrasts


def _test_terms(
    projections: Floats, predictors: dict[Term, Floats], tolerance: float
) -> dict[Term, TermTest]:
    """Test each term of `predictors` on the (items, contrasts) `projections`, with Greenhouse-Geisser's correction."""
    from scipy.stats import f

    try:
        from statsmodels.regression.linear_model import OLS
    except ImportError as error:
        raise InputError(f"they need statsmodels. Run {format_install_command('statistics')}.") from error

    contrast_count = projections.shape[1]
    design_matrix = np.kron(np.hstack(list(predictors.values())), np.eye(contrast_count))
    fit = OLS(projections.ravel(), design_matrix).fit()
    residuals = fit.resid.reshape(projections.shape)
    has_variance = residuals.std() > tolerance
    covariance = residuals.T @ residuals
    epsilon = np.trace(covariance) ** 2 / (contrast_count * np.sum(covariance**2)) if has_variance else 1
    dfs = [columns.shape[1] * contrast_count for columns in predictors.values()]
    restrictions = np.split(np.eye(sum(dfs)), np.cumsum(dfs)[:-1])
    tests = {}
    for term, df, restriction in zip(predictors, dfs, restrictions, strict=True):
        statistic = float(fit.f_test(restriction).fvalue) if has_variance else np.nan
        p = f.sf(statistic, epsilon * df, epsilon * fit.df_resid)
        eta_squared = statistic * df / (statistic * df + fit.df_resid)
        tests[term] = (epsilon * df, epsilon * fit.df_resid, statistic, p, eta_squared)
    return tests
