"""Choosing a rank for each of many functions within one parameter budget."""

import heapq
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from polyad.arrays import find_top_k
from polyad.errors import InputError, SettingsError
from polyad.tensors.als import AlternatingSolver
from polyad.tensors.base import multiply_all
from polyad.tensors.cp import CPTensor
from polyad.tensors.examples import Examples
from polyad.tensors.fit_settings import FitSettings

_PRIOR_COUNT = 300  # with this many examples, a function's losses weigh as much as the mean


class _RankIncrease(NamedTuple):
    """A candidate increase of one function's rank. The best sorts first."""

    change: float  # in the weighted loss, for each parameter spent
    function: int
    rank: int
    cost: int


def rank_losses(
    arguments: Sequence[ArrayLike],
    targets: ArrayLike,
    ranks: Sequence[int],
    settings: FitSettings | None = None,
    seed: int = 0,
) -> dict[int, float]:
    """Compute one function's held-out loss at each of `ranks`, by alternating least squares on one split.

    Only the largest rank is fitted from scratch. Each smaller one keeps the strongest components of the one
    above and takes a sweep.

    Args:
        arguments, targets, settings, seed: as in `fit`.
        ranks: the ranks to evaluate.

    Returns:
        Each rank's relative loss. With too few examples to hold any out, every rank gets 1.

    Raises:
        InputError: if the arrays do not match in shape.
        SettingsError: if `ranks` is empty, or one is below 1.

    >>> rank_losses([np.eye(3)], np.eye(3), [1, 2])
    {1: 1.0, 2: 1.0}
    """
    if len(ranks) == 0 or min(ranks) < 1:
        raise SettingsError(f"ranks must be one or more positive numbers, not {list(ranks)}.")
    settings = settings or FitSettings()
    rng = np.random.default_rng(seed)
    training, held_out = Examples.from_arrays(arguments, targets).split(settings.held_out, rng)
    losses = dict.fromkeys(sorted(ranks), 1.0)
    if held_out is None:
        return losses
    solver = AlternatingSolver(training, settings)
    best = solver.fit_tuned(solver.initialize(max(ranks), rng), held_out)
    tensor = best.tensor
    for rank in reversed(losses):
        if rank < tensor.rank:
            pruned = _prune_components(tensor, rank, training)
            tensor = solver.fit_with_penalty(pruned, best.l2, sweeps=1, held_out=held_out).tensor
        losses[rank] = held_out.compute_loss(tensor)
    return losses


def _prune_components(tensor: CPTensor, rank: int, examples: Examples) -> CPTensor:
    """Keep the `rank` components whose outputs on `examples` have the largest norms."""
    result, *factors = tensor.factors
    hidden = multiply_all([rows @ factor for rows, factor in zip(examples.arguments, factors, strict=True)])
    top = find_top_k(np.linalg.norm(hidden, axis=0) * np.linalg.norm(result, axis=0), rank)
    return CPTensor(factor[:, top] for factor in tensor.factors)


def smooth_losses(losses: Sequence[Mapping[int, float]], counts: Sequence[int]) -> list[dict[int, float]]:
    """Shrink each function's losses towards the mean over functions, more strongly the fewer examples it has.

    A loss measured on a few held-out examples is mostly noise, and would give its function too low a rank.

    Args:
        losses: for each function, the result of `rank_losses`.
        counts: each function's number of examples.

    Returns:
        The losses, in the same form.

    Raises:
        InputError: if the functions have losses at different ranks, or a count is below 1.

    >>> smooth_losses([{1: 0.0}, {1: 1.0}], [300, 300])
    [{1: 0.25}, {1: 0.75}]
    """
    if len(losses) != len(counts) or len({frozenset(table) for table in losses}) != 1 or min(counts) < 1:
        raise InputError("Each function needs a positive count of examples, and losses at the same ranks.")
    mean = {rank: float(np.average([table[rank] for table in losses], weights=counts)) for rank in losses[0]}
    return [
        {rank: (count * table[rank] + _PRIOR_COUNT * mean[rank]) / (count + _PRIOR_COUNT) for rank in mean}
        for table, count in zip(losses, counts, strict=True)
    ]


def allocate_ranks(
    losses: Sequence[Mapping[int, float]],
    costs: int | Sequence[int],
    budget: int,
    weights: Sequence[float] | None = None,
) -> list[int]:
    """Choose a rank for each function that keeps sum(cost * rank) within `budget` and sum(weight * loss) low.

    Every function starts at its lowest rank. The increase with the largest gain per parameter is then applied
    greedily, until no increase with a gain fits the budget.

    Args:
        losses: for each function, the result of `rank_losses` or `smooth_losses`.
        costs: the parameters of one component, which is the sum of the tensor's shape; for all, or for each.
        budget: the maximum total parameter count.
        weights: how much each function's loss counts; by default, 1.

    Returns:
        The ranks, in the order of the functions.

    Raises:
        InputError: if the lists differ in length, or a loss is not finite.
        SettingsError: if even the lowest ranks exceed the budget.

    >>> allocate_ranks([{1: 0.9, 2: 0.8}, {1: 0.9, 2: 0.5}], costs=10, budget=30)
    [1, 2]
    """
    unit_costs = [costs] * len(losses) if isinstance(costs, int) else costs
    loss_weights = [1.0] * len(losses) if weights is None else weights
    if not len(losses) == len(unit_costs) == len(loss_weights) or any(cost < 1 for cost in unit_costs):
        raise InputError("Each function needs one table of losses, one positive cost and one weight.")
    if not all(table and np.isfinite(list(table.values())).all() for table in losses):
        raise InputError("Each function needs a finite loss for at least one rank.")
    ranks = [min(table) for table in losses]
    remaining = budget - sum(cost * rank for cost, rank in zip(unit_costs, ranks, strict=True))
    if remaining < 0:
        raise SettingsError(f"Minimum ranks need {budget - remaining:,} parameters, but budget={budget:,}.")
    heap: list[_RankIncrease] = []  # at most one entry per function

    def push_best_increase(function: int) -> None:
        table, current = losses[function], ranks[function]
        increases = []
        for rank, loss in table.items():
            cost = unit_costs[function] * (rank - current)
            if 0 < cost <= remaining:
                change = loss_weights[function] * (loss - table[current]) / cost
                increases.append(_RankIncrease(change, function, rank, cost))
        if increases and min(increases).change < 0:
            heapq.heappush(heap, min(increases))

    for function in range(len(losses)):
        push_best_increase(function)
    while heap:
        increase = heapq.heappop(heap)
        if increase.cost <= remaining:  # other increases may have used up the budget since it was pushed
            ranks[increase.function] = increase.rank
            remaining -= increase.cost
        push_best_increase(increase.function)
    return ranks
