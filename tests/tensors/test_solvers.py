from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pydantic import ValidationError

from polyad.errors import InputError, TrainingError
from polyad.tensors import CPTensor, DenseTensor, FitSettings, fit
from polyad.tensors.cholesky import solve_ridge
from polyad.tensors.examples import Examples
from polyad.tensors.gradient_descent import compute_gradients
from polyad.tensors.optimizers import create_optimizer
from polyad.tensors.penalty import search_penalty
from polyad.tensors.ridge import compute_leave_one_out_losses

SHAPES = [(5, 7), (5, 6, 7)]
GRADIENT = {"solver": "gradient", "iterations": 150, "rounds": 15, "start_scale": 0.1}
SOLVERS = [{"rank": 3}, {"rank": "full"}, {"rank": 3, **GRADIENT}, {"rank": "full", **GRADIENT}]


def compute_distance(actual, planted):
    return np.linalg.norm(actual.dense() - planted.dense()) / np.linalg.norm(planted.dense())


@pytest.mark.parametrize("shape", [*SHAPES, (3, 4, 5, 6)])
@pytest.mark.parametrize("options", [{"rank": 2}, {"rank": 2, "l2": 0}, {"rank": "full"}], ids=str)
def test_least_squares_recovers_planted_tensor(make_planted_problem, shape, options):
    planted, arguments, targets = make_planted_problem(shape, 2)
    result = fit(arguments, targets, FitSettings(**options))
    assert compute_distance(result.tensor, planted) < 0.01
    assert result.held_out_loss < 1e-3


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("rank", "schedule"), [(2, "joint"), (2, "alternating"), ("full", "joint")])
@pytest.mark.parametrize(("name", "rate"), [("sgd", 0.001), ("adagrad", 0.2), ("adadelta", 1)])
def test_gradient_solver_recovers_planted_tensor(make_planted_problem, shape, rank, schedule, name, rate):
    planted, arguments, targets = make_planted_problem(shape, 2)
    options = {"rank": rank, "schedule": schedule, "optimiser": name, "learning_rate": rate}
    result = fit(arguments, targets, FitSettings(**options, **GRADIENT, stopping_rise=1))
    assert compute_distance(result.tensor, planted) < 0.05


@pytest.mark.parametrize("rank", [2, 3])
def test_l1_recovers_planted_rank(make_planted_problem, rank):
    _, arguments, targets = make_planted_problem((5, 6, 7), rank, noise=0.1)

    def count_components(l1):
        settings = FitSettings(
            rank=8, solver="gradient", schedule="joint", l1=l1, start_scale=0.3, held_out=0
        )
        return (fit(arguments, targets, settings).tensor.weights > 0.01).sum()

    assert count_components(10) == rank < count_components(0)


def test_early_stopping_returns_best_tensor(make_planted_problem):
    _, arguments, targets = make_planted_problem((5, 6, 7), 2, count=100, noise=1)
    options = {"rank": "full", "solver": "gradient"}
    stopped = fit(arguments, targets, FitSettings(**options))
    unstopped = fit(arguments, targets, FitSettings(**options, stopping_rise=1e9))
    _, held_out = Examples.from_arrays(arguments, targets).split(0.1, np.random.default_rng(0))
    assert held_out.compute_loss(stopped.tensor) == pytest.approx(stopped.held_out_loss)
    assert stopped.held_out_loss < unstopped.held_out_loss


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dense", [False, True])
def test_gradients_match_finite_differences(make_planted_problem, shape, dense):
    tensor, arguments, targets = make_planted_problem(shape, 2, count=9, noise=1, dtype=np.float64)
    tensor = DenseTensor(tensor.dense()) if dense else tensor
    examples = Examples.from_arrays(arguments, targets)

    def compute_objective():
        penalties = sum(0.3 * np.abs(array).sum() + 0.7 * (array**2).sum() for array in tensor.arrays)
        return (examples.compute_residuals(tensor) ** 2).sum() + penalties

    actual = compute_gradients(tensor, examples, range(len(tensor.arrays)), 0.3, 0.7)
    for array, gradient in zip(tensor.arrays, actual, strict=True):
        for index in np.ndindex(array.shape):
            before = compute_objective()
            array[index] += 1e-7
            assert (compute_objective() - before) / 1e-7 == pytest.approx(gradient[index], abs=1e-4)
            array[index] -= 1e-7


def test_als_converges_to_stationary_point(make_planted_problem):
    _, (subjects, objects), targets = make_planted_problem((5, 6, 7), 2, noise=0.3, dtype=np.float64)
    examples = Examples.from_arrays([3 * subjects, 0.5 * objects], 2 * targets)
    settings = FitSettings(rank=2, l2=40, held_out=0, tolerance=0)
    tensor = fit(examples.arguments, examples.targets, settings).tensor
    assert tensor.weights.min() > 0.5
    assert (
        max(np.abs(gradient).max() for gradient in compute_gradients(tensor, examples, range(3), 0, 40)) < 1
    )


def test_adadelta_matches_zeiler():
    parameters, expected, squares, step_squares = np.zeros(1), 0, 0, 0
    step = create_optimizer(parameters, FitSettings())
    for gradient in 3.0, -1.0, 0.5:
        step(np.array([gradient]))
        squares = 0.95 * squares + 0.05 * gradient**2
        update = -np.sqrt(step_squares + 1e-6) / np.sqrt(squares + 1e-6) * gradient
        step_squares, expected = 0.95 * step_squares + 0.05 * update**2, expected + update
        assert parameters[0] == pytest.approx(expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("count", [1, 30, 131, 300])
@pytest.mark.parametrize("l2", [0, 2.5])
def test_exact_ridge_matches_kronecker_features(make_planted_problem, count, l2, dtype):
    _, (subjects, objects), targets = make_planted_problem((5, 13, 17), 2, count, noise=1, dtype=dtype)
    features = np.array([np.kron(s, o) for s, o in zip(subjects, objects, strict=True)], np.float64)
    stacked = np.vstack([features, np.sqrt(l2) * np.eye(221)]), np.vstack([targets, np.zeros((221, 5))])
    expected = np.linalg.lstsq(*stacked)[0].T.reshape(5, 13, 17)
    tensor = fit([subjects, objects], targets, FitSettings(rank="full", l2=l2)).tensor
    assert isinstance(tensor, CPTensor if count <= 221 else DenseTensor)
    assert_allclose(tensor.dense(), expected, atol=1e-3)


@pytest.mark.parametrize("size", [1, 3, 32, 33, 97, 810])
@pytest.mark.parametrize("count", [1, 32, 50])
def test_cholesky_solve_matches_numpy(size, count):
    rng = np.random.default_rng(0)
    points, rows = (rng.standard_normal(shape, np.float32) for shape in [(size, 9), (count, size)])
    gram = points @ points.T
    expected = np.linalg.solve(gram + 2 * np.eye(size), rows.T).T
    assert_allclose(solve_ridge(np.triu(gram), 2, rows), expected, atol=1e-3)


def test_leave_one_out_matches_refitting(make_planted_problem):
    examples = Examples.from_arrays(*make_planted_problem((5, 6, 7), 2, count=12, noise=1)[1:])
    error = 0.0
    for i in range(12):
        remaining = examples[np.delete(np.arange(12), i)]
        tensor = fit(remaining.arguments, remaining.targets, FitSettings(rank="full", l2=4)).tensor
        error += (examples.compute_residuals(tensor)[i] ** 2).sum()
    assert compute_leave_one_out_losses(examples, [4]) == pytest.approx(
        [error / (examples.targets**2).sum()], 1e-4
    )


@pytest.mark.parametrize("best", [0.125, 1, 16])
def test_penalty_search_finds_minimum(best):
    assert search_penalty(lambda l2: 1 + np.log(l2 / best) ** 2, 1, 2) == best


def test_penalty_search_passes_collapsed_fits():
    assert search_penalty(lambda l2: np.inf if l2 > 0.2 else 1, 1, 2) == 0.125


@pytest.mark.parametrize("options", SOLVERS, ids=str)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("count", [1, 2, 5, 9])
def test_few_examples_beat_zero_prediction(make_planted_problem, options, shape, count):
    _, arguments, targets = make_planted_problem(shape, 2, count)
    tensor = fit(arguments, targets, FitSettings(**options)).tensor
    assert tensor.shape == shape
    assert Examples.from_arrays(arguments, targets).compute_loss(tensor) < 1


@pytest.mark.parametrize("options", SOLVERS[:2], ids=str)
@pytest.mark.parametrize("count", [1, 20, 200])
def test_zero_data_gives_zero_tensor(make_planted_problem, options, count):
    _, (subjects, objects), targets = make_planted_problem((5, 6, 7), 2, count)
    assert not fit([subjects, objects], 0 * targets, FitSettings(**options)).tensor.dense().any()
    assert not fit([subjects, 0 * objects], targets, FitSettings(**options)).tensor.dense().any()


@pytest.mark.parametrize("options", SOLVERS[:2], ids=str)
def test_least_squares_is_scale_invariant(make_planted_problem, options):
    _, (subjects, objects), targets = make_planted_problem((5, 6, 7), 2, noise=0.5)
    unscaled = fit([subjects, objects], targets, FitSettings(**options)).tensor
    scaled = fit([subjects / 1024, objects / 4], targets * 64, FitSettings(**options)).tensor
    assert_allclose(scaled.dense() / 2**18, unscaled.dense(), atol=1e-3)


@pytest.mark.parametrize("options", SOLVERS, ids=str)
def test_fit_is_thread_safe(make_planted_problem, options):
    _, arguments, targets = make_planted_problem((5, 6, 7), 2, count=120, noise=0.5)
    for array in *arguments, targets:
        array.setflags(write=False)

    def solve(seed):
        return fit(arguments, targets, FitSettings(**options), seed).tensor.dense()

    with ThreadPoolExecutor(3) as pool:
        assert_array_equal(list(pool.map(solve, range(3))), [solve(seed) for seed in range(3)])


@pytest.mark.parametrize("held_out", [0, 0.1])
def test_divergence_raises(make_planted_problem, held_out):
    settings = FitSettings(rank=2, optimiser="sgd", learning_rate=10, held_out=held_out, **GRADIENT)
    with pytest.raises(TrainingError, match="not finite"):
        fit(*make_planted_problem((5, 6, 7), 2)[1:], settings)


@pytest.mark.parametrize("options", SOLVERS[:2], ids=str)
def test_overflow_raises(make_planted_problem, options):
    _, (nouns,), targets = make_planted_problem((5, 6), 2)
    with pytest.raises(TrainingError, match="too large"):
        fit([nouns * 1e30], targets, FitSettings(**options))


@pytest.mark.parametrize(
    ("arguments", "targets", "message"),
    [
        ([], np.ones((3, 2)), "must be a list"),
        (np.ones((3, 2)), np.ones((3, 2)), "must be a list"),
        ([np.ones((4, 2))], np.ones((3, 2)), "has 4 rows, but the targets have 3"),
        ([np.ones((0, 2))], np.ones((0, 2)), "non-empty"),
        ([np.ones(3)], np.ones((3, 2)), "one row per example"),
        ([[[1.0], [np.nan]]], np.ones((2, 2)), "Argument 1 must be finite, but row 1"),
        ([[[1, 2], [3]]], np.ones((2, 2)), "rectangular"),
        ([[["dog"]]], np.ones((1, 2)), "real numbers"),
    ],
)
def test_invalid_arrays_raise(arguments, targets, message):
    with pytest.raises(InputError, match=message):
        fit(arguments, targets)


@pytest.mark.parametrize("options", [{"rank": 0}, {"rank": "all"}, {"l1": 1}, {"l2": np.nan}, {"rnak": 3}])
def test_invalid_settings_raise(options):
    with pytest.raises(ValidationError):
        FitSettings(**options)


@pytest.mark.parametrize("shape", [*SHAPES, (3, 4, 5, 6)])
@pytest.mark.parametrize("rank", [4, 12, 30])
def test_fits_uncentered_arguments(make_planted_problem, shape, rank):
    planted, arguments, _ = make_planted_problem(shape, 2)
    arguments = [rows + 1 for rows in arguments]
    settings = FitSettings(rank=rank, tolerance=1e-4, sweeps=100)
    assert fit(arguments, planted.apply(*arguments), settings).held_out_loss < 0.01


@pytest.mark.parametrize("seed", range(3))
def test_adadelta_stops_without_held_out(seed):
    rows = np.random.default_rng(seed).standard_normal((3, 3, 20)) + 2
    *arguments, targets = (rows / np.linalg.norm(rows, axis=2, keepdims=True)).astype(np.float32)
    result = fit(arguments, targets, FitSettings(solver="gradient"))
    assert result.held_out_loss is None
    assert ((result.tensor.apply(*arguments) - targets) ** 2).sum() < 1e-4


def test_initialization_represents_additive_function():
    """Each output direction depends on both arguments, so it needs one component, not two."""
    rng = np.random.default_rng(0)
    arguments = [np.column_stack([np.ones(2_000), 0.3 * rng.standard_normal((2_000, 9))]) for _ in range(2)]
    targets = (np.hstack(arguments) @ rng.standard_normal((20, 4))) @ rng.standard_normal((4, 12))
    tensor = fit(arguments, targets, FitSettings(rank=5, l2=1e-3, sweeps=0, held_out=0)).tensor
    assert ((tensor.apply(*arguments) - targets) ** 2).sum() < 0.05 * (
        (targets - targets.mean(axis=0)) ** 2
    ).sum()
