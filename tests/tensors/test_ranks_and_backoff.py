import numpy as np
import pytest
from numpy.testing import assert_allclose

from polyad.errors import InputError, SettingsError
from polyad.tensors import (
    FitSettings,
    allocate_ranks,
    fit,
    fit_shared,
    fit_with_backoff,
    rank_losses,
    smooth_losses,
)

SHAPE = 8, 9, 10


def compute_error(actual, planted):
    return ((actual.dense() - planted.dense()) ** 2).sum()


def test_allocated_ranks_beat_uniform_rank(make_planted_problem):
    functions = [make_planted_problem(SHAPE, rank, noise=0.1, seed=rank) for rank in (1, 2, 6)]
    losses = [rank_losses(arguments, targets, range(1, 9)) for _, arguments, targets in functions]
    ranks = allocate_ranks(losses, sum(SHAPE), budget=9 * sum(SHAPE))

    def compute_total_error(ranks):
        pairs = zip(functions, ranks, strict=True)
        return sum(
            compute_error(fit(x, y, FitSettings(rank=rank)).tensor, planted)
            for (planted, x, y), rank in pairs
        )

    assert ranks == [1, 2, 6]
    assert compute_total_error(ranks) < compute_total_error([3, 3, 3]) / 10


def test_no_held_out_gives_lowest_rank(make_planted_problem):
    losses = rank_losses(*make_planted_problem(SHAPE, 2, count=5)[1:], [5, 1])
    assert allocate_ranks([losses], 27, 1000) == [1]


def test_allocator_skips_plateaus_within_budget():
    losses = [{1: 1.0, 2: 1.0, 4: 0.1}, {1: 1.0, 2: 0.8, 4: 0.9}]
    assert allocate_ranks(losses, 10, 50) == [4, 1]
    assert allocate_ranks(losses, 10, 49) == [1, 2]
    assert allocate_ranks(losses, 10, 1000) == [4, 2]
    assert allocate_ranks(losses, 10, 50, weights=[1, 5]) == [1, 2]
    assert allocate_ranks(losses, [1, 10], 24) == [4, 2]
    with pytest.raises(SettingsError, match="need 20 parameters"):
        allocate_ranks(losses, 10, 19)
    with pytest.raises(InputError, match="one positive cost"):
        allocate_ranks(losses, [10], 50)


@pytest.mark.parametrize("rank", [10, "full"])
def test_backoff_beats_unshared_and_shared(make_planted_problem, rank):
    common = make_planted_problem(SHAPE, 4, seed=99)[0]
    settings, functions = FitSettings(rank=rank), []
    for seed in range(12):
        specific, arguments, targets = make_planted_problem(SHAPE, 1, count=30, seed=seed)
        functions.append((arguments, targets + common.apply(*arguments)))
    shared = fit_shared(functions[:-1], settings).tensor
    with_backoff = fit_with_backoff(*functions[-1], shared, settings).tensor
    unshared = fit(*functions[-1], settings).tensor
    assert compute_error(with_backoff, common + specific) < min(
        compute_error(unshared, common + specific), compute_error(shared, common + specific)
    )


@pytest.mark.parametrize("count", [0, 2])
def test_few_examples_use_shared_tensor(make_planted_problem, count):
    shared, arguments, targets = make_planted_problem(SHAPE, 2, count)
    result = fit_with_backoff(arguments, targets, shared, least_examples=3)
    assert result.correction is None
    assert result.tensor is shared


def test_pooling_weights_functions_equally():
    frequent, rare = (
        ([np.ones((count, 1))], np.full((count, 1), y)) for count, y in [(1000, 0.0), (10, 1.0)]
    )
    shared = fit_shared([frequent, rare], FitSettings(rank="full", l2=0), most_examples=20)
    assert_allclose(shared.tensor.dense(), [[0.5]])


def test_sharing_rejects_mismatched_shapes(make_planted_problem):
    matrix, verb = make_planted_problem((3, 4), 1), make_planted_problem(SHAPE, 1)
    with pytest.raises(InputError, match="one shape"):
        fit_shared([matrix[1:], verb[1:]])
    with pytest.raises(InputError, match="need a tensor of shape"):
        fit_with_backoff(*verb[1:], matrix[0])


def test_smoothing_shrinks_rare_functions():
    losses = smooth_losses([{1: 1.0, 5: 0.8}, {1: 1.0, 5: 1.1}], [500, 10])
    assert allocate_ranks(losses, 1, 10) == [5, 5]
    assert allocate_ranks(losses, 1, 6) == [5, 1]
    with pytest.raises(InputError, match="same ranks"):
        smooth_losses([{1: 1.0}, {2: 1.0}], [5, 5])
