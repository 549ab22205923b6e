"""Selecting equally many stimuli per condition, so that the conditions have similar means and variances.

Let z be the standardized values. A *moment* is a column of z or of z^2, and m[c, j] is the mean of moment j over
the selected stimuli of condition c. The selection solves the integer program

    minimize    sum_j weight[j] * gap[j]
    subject to  |m[c, j] - center[j]| <= gap[j]     for every c and j

Its variables are a binary indicator per unit, then the centers, then the gaps. The linear relaxation leaves only a
few units fractional. Only those and the units with the lowest reduced costs stay free in the integer program, so
its run time is nearly independent of the pool size.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, linprog, milp

from polyad.arrays import Array, Floats, Ints

_VARIANCE_WEIGHT = 0.25
_GAP_TOLERANCE = 0.002  # in standard deviations; stops the solver from pursuing negligible gains
_TIE_BREAK_SCALE = 1e-3
_FREE_UNIT_COUNT = 60  # in addition to the fractional units
_MIN_FREE_UNITS = 4  # among the selected units of each stratum, and among the unselected
_FREE_ALTERNATIVES = 3  # per cell of an item that has a fractional unit
_MAX_EXACT_UNITS = 120  # up to this pool size, all units are free
_NODE_LIMIT = 300  # a time limit would make the result depend on the machine


def select_units(values: Floats, conditions: Ints, units: Ints, strata: Ints, n: int, seed: int) -> Array:
    """Return a (units,) mask of `n` units per stratum. A unit is a stimulus, or all stimuli of an item.

    Args:
        values: (stimuli, measures).
        conditions: (stimuli,) the condition index of each stimulus.
        units: (stimuli,) the unit index of each stimulus.
        strata: (units,) the stratum index of each unit.
    """
    memberships = _build_indicators(strata)

    def generate_free_units(indicators: Floats, reduced_costs: Floats) -> Iterator[Array]:
        yield _find_free_units(indicators, reduced_costs, strata)

    equalities = memberships, np.full(memberships.shape[0], n)
    exclusions = sparse.csr_array((0, len(strata)))
    selection = _solve_program(
        values, conditions, units, equalities, exclusions, generate_free_units, n, seed
    )
    assert selection is not None  # any rounding that keeps each stratum's count is feasible
    return selection


def select_candidates(
    values: Floats, conditions: Ints, units: Ints, cells: Ints, conflicts: sparse.csr_array, n: int, seed: int
) -> Array | None:
    """Return a (units,) mask of one unit per cell of `n` items, or None if no such selection was found.

    Args:
        values, conditions, units: as in `select_units`.
        cells: (units, 2) the item index and condition index of each unit. Every item has every condition.
        conflicts: (sets, units) indicators. At most one unit of each set is selected.
    """
    items, cell_count = cells[:, 0], cells[:, 1].max() + 1
    cell_ids = items * cell_count + cells[:, 1]
    memberships = _build_indicators(cell_ids)
    first_cells = memberships[::cell_count]  # their sums indicate the selected items
    same_counts = [memberships[index::cell_count] - first_cells for index in range(1, cell_count)]
    matrix = sparse.vstack([sparse.csr_array(first_cells.sum(axis=0)[None]), *same_counts], format="csr")
    totals = np.zeros(matrix.shape[0])
    totals[0] = n

    def generate_free_units(indicators: Floats, reduced_costs: Floats) -> Iterator[Array]:
        """Yield growing masks, since `conflicts` can make a small one infeasible."""
        is_candidate = np.isin(items, items[indicators > 0])
        is_undecided = np.isin(items, items[indicators % 1 > 0])
        ranks = _rank_within_groups(reduced_costs, is_candidate + (indicators > 0).astype(int))
        cell_ranks = _rank_within_groups(reduced_costs, 2 * cell_ids + (indicators > 0))
        for scale in (1, 8):
            is_alternative = is_undecided & (cell_ranks < scale * _FREE_ALTERNATIVES)
            yield (indicators > 0) | is_alternative | (is_candidate & (ranks < scale * _FREE_UNIT_COUNT))
        yield np.ones(len(items), bool)

    exclusions = sparse.vstack([first_cells, conflicts], format="csr")
    return _solve_program(
        values, conditions, units, (matrix, totals), exclusions, generate_free_units, n, seed
    )


def _build_indicators(groups: Ints) -> sparse.csr_array:
    """Return the (groups, units) membership matrix, given the (units,) group indexes."""
    return sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))


def _rank_within_groups(keys: Floats, groups: Ints) -> Ints:
    """Return (units,) the 0-based rank of each of `keys` in its group."""
    order = np.lexsort((keys, groups))
    ranks = np.empty(len(order), int)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks


def _solve_program(
    values: Floats,
    conditions: Ints,
    units: Ints,
    equalities: tuple[sparse.csr_array, Array],
    exclusions: sparse.csr_array,
    generate_free_units: Callable[[Floats, Floats], Iterator[Array]],
    n: int,
    seed: int,
) -> Array | None:
    """Return the (units,) mask x that minimizes the gaps, or None if no feasible x was found.

    Args:
        equalities: (A, b), for A x = b.
        exclusions: E, for E x <= 1.
        generate_free_units: given the relaxation's indicators and reduced costs, yields the (units,) masks of
            free units to try.
    """
    unit_count, measure_count = exclusions.shape[1], values.shape[1]
    moment_count = 2 * measure_count
    variable_count = unit_count + 2 * moment_count
    count_matrix, exclusion_matrix = (
        sparse.hstack([matrix, sparse.csr_array((matrix.shape[0], 2 * moment_count))], format="csr")
        for matrix in (equalities[0], exclusions)
    )
    counts = equalities[1]
    gap_matrix = _build_gap_constraints(values, conditions, units, unit_count, n)
    limit_matrix = sparse.vstack([gap_matrix, exclusion_matrix], format="csr")
    limits = np.repeat([0, 1], [gap_matrix.shape[0], exclusions.shape[0]])
    lower = np.repeat([0, -np.inf, _GAP_TOLERANCE], [unit_count, moment_count, moment_count])
    upper = np.repeat([1, np.inf, np.inf], [unit_count, moment_count, moment_count])
    costs = np.repeat([0, 0, 1, _VARIANCE_WEIGHT], [unit_count, moment_count, measure_count, measure_count])

    # Many selections are optimal. Small random costs avoid a bias toward the first rows of the table.
    tie_breaks = np.zeros(variable_count)
    tie_breaks[:unit_count] = np.random.default_rng(seed).random(unit_count) * _TIE_BREAK_SCALE / n
    relaxation = linprog(
        costs + tie_breaks,
        A_ub=limit_matrix,
        b_ub=limits,
        A_eq=count_matrix,
        b_eq=counts,
        bounds=np.column_stack([lower, upper]),
        method="highs-ds",
    )
    if relaxation.x is None:
        return None
    indicators = relaxation.x[:unit_count].round(6)
    reduced_costs = np.abs(relaxation.lower.marginals + relaxation.upper.marginals)[:unit_count]
    is_small = unit_count <= _MAX_EXACT_UNITS
    for is_free in (
        [np.ones(unit_count, bool)] if is_small else generate_free_units(indicators, reduced_costs)
    ):
        lower[:unit_count], upper[:unit_count] = np.where(is_free, [[0], [1]], indicators)
        solution = milp(
            costs,
            integrality=np.arange(variable_count) < unit_count,
            bounds=Bounds(lower, upper),
            constraints=[
                LinearConstraint(limit_matrix, ub=limits),
                LinearConstraint(count_matrix, counts, counts),
            ],
            options={"node_limit": _NODE_LIMIT},
        )
        if solution.x is not None:
            return np.asarray(solution.x[:unit_count] > 0.5)
    return None


def _build_gap_constraints(
    values: Floats, conditions: Ints, units: Ints, unit_count: int, n: int
) -> sparse.csr_array:
    """Return the (2 * conditions * moments, variables) rows m - center - gap <= 0, then center - m - gap <= 0."""
    std = values.std(axis=0)
    z = (values - values.mean(axis=0)) / np.where(std > 0, std, 1)
    contributions = np.hstack([z, z**2]) / n  # of each stimulus to the means of its condition
    moment_count, condition_count = contributions.shape[1], conditions.max() + 1
    stimuli, moments = np.nonzero(contributions)
    entries = contributions[stimuli, moments], (conditions[stimuli] * moment_count + moments, units[stimuli])
    means = sparse.csr_array(entries, (condition_count * moment_count, unit_count))
    identity = sparse.csr_array(np.tile(np.eye(moment_count), (condition_count, 1)))
    return sparse.csr_array(sparse.bmat([[means, -identity, -identity], [-means, identity, -identity]]))


def _find_free_units(indicators: Floats, reduced_costs: Floats, strata: Ints) -> Array:
    """Return a (units,) mask of the fractional `indicators`, and of those with the lowest `reduced_costs`."""
    is_free: Array = indicators % 1 > 0
    stratum_count = strata.max() + 1
    free_count = max(_FREE_UNIT_COUNT // (2 * stratum_count), _MIN_FREE_UNITS)
    for stratum in range(stratum_count):
        for indicator in (0, 1):
            members = np.flatnonzero((strata == stratum) & (indicators == indicator))
            is_free[members[np.argsort(reduced_costs[members], kind="stable")[:free_count]]] = True
    return is_free
