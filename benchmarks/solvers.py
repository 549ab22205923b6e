"""Time the tensor solvers beside PyTorch, TensorLy and AdaDelta, on one core.

python benchmarks/solvers.py [--examples FILE.npz] [--verbs N] [--every N]

The file holds `subjects`, `objects` and `targets`, one row an example, and `starts`, each verb's first row.
"""

import argparse
import itertools
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from tensorly.regression import CPRegressor
from threadpoolctl import threadpool_limits

from polyad.arrays import unit_rows
from polyad.tensors import CPTensor, FitSettings, Tensor, fit
from polyad.tensors.examples import Examples

RANK, EXAMPLES, DIMENSIONS = 50, 500, 100
REPEATS = 5
ADAM_STEPS = 100
ADAM_STARTS = 0.01, 0.05
ADAM_RATES = 0.003, 0.006, 0.012, 0.025
PENALTIES = 0.1, 0.2, 0.4, 0.6, 0.8, 1.6
RIDGE_PENALTIES = 0.3, 1.0, 3.0, 10.0
# Adam stops once it is this close to the best loss that it ever reaches.
ADAM_TOLERANCES = 0.002, 0.01


@dataclass(frozen=True)
class Verb:
    training: Examples
    test: Examples


@dataclass(frozen=True)
class Measurement:
    seconds: float
    loss: float


def generate_verb(rng: np.random.Generator) -> Verb:
    """Generate nouns with a common direction and a decaying spectrum, drawn by Zipf's law; targets mostly noise."""
    count, spectrum = 2 * EXAMPLES, np.arange(1, DIMENSIONS + 1) ** -0.5

    def sample_vectors(rows: int, common: float) -> np.ndarray:
        points = unit_rows(rng.standard_normal((rows, DIMENSIONS)) * np.roll(spectrum, 1))
        points[:, 0] += common
        return unit_rows(points)

    nouns, frequency = sample_vectors(2000, 0.7), 1 / np.arange(5, 2005)
    subjects, objects = (
        rng.permutation(nouns)[rng.choice(len(nouns), count, p=frequency / frequency.sum())] for _ in range(2)
    )
    planted = CPTensor([sample_vectors(200, 0.0).T, sample_vectors(200, 0.3).T, sample_vectors(200, 0.3).T])
    signal = planted.apply(subjects, objects)
    targets = unit_rows(0.5 * signal / np.sqrt((signal**2).sum(1).mean()) + sample_vectors(count, 0.0))
    # Corpus vectors come in no special basis, and coordinate-wise optimisers would profit from one.
    rotation = np.linalg.qr(rng.standard_normal((DIMENSIONS, DIMENSIONS)))[0]
    *arguments, targets = ((rows @ rotation).astype(np.float32) for rows in (subjects, objects, targets))
    examples = Examples.from_arrays(arguments, targets)
    return Verb(examples[np.arange(EXAMPLES)], examples[np.arange(EXAMPLES, count)])


def load_verbs(path: Path, count: int, stride: int, rng: np.random.Generator) -> list[Verb]:
    """Load the verbs with most examples, as unit rows. Each trains on at most EXAMPLES and tests on the rest."""
    with np.load(path) as file:
        *arguments, targets = (
            unit_rows(file[name].astype(np.float32)) for name in ("subjects", "objects", "targets")
        )
        bounds = np.unique([*file["starts"], len(targets)])
    examples = Examples.from_arrays(arguments, targets)
    longest_first = sorted(itertools.pairwise(bounds), key=lambda span: span[1] - span[0], reverse=True)
    verbs = []
    for start, stop in longest_first[::stride][:count]:
        rows = start + rng.permutation(stop - start)
        cut = min(EXAMPLES, len(rows) * 5 // 6)
        verbs.append(Verb(examples[rows[:cut]], examples[rows[cut:]]))
    return verbs


def measure(solve: Callable[[Examples], Tensor], verbs: list[Verb], repeats: int = 1) -> Measurement:
    """Return the mean over `verbs` of the minimum CPU time and of the relative test loss."""
    results = []
    for verb in verbs:
        times = []
        for _ in range(repeats):
            start = time.process_time()
            tensor = solve(verb.training)
            times.append(time.process_time() - start)
        results.append((min(times), verb.test.compute_loss(tensor)))
    return Measurement(*np.mean(results, axis=0))


def build_solver(**options: object) -> Callable[[Examples], Tensor]:
    settings = FitSettings(**options)
    return lambda examples: fit(examples.arguments, examples.targets, settings).tensor


def iter_adam_steps(examples: Examples, rate: float, l2: float, start: float) -> Iterator[list[torch.Tensor]]:
    """Yield the factors after each full-batch step of fused Adam, on the objective that Polyad minimises."""
    generator = torch.Generator().manual_seed(0)
    factors = [
        (start * torch.randn(size, RANK, generator=generator)).requires_grad_() for size in examples.shape
    ]
    subjects, objects, targets = map(torch.from_numpy, (*examples.arguments, examples.targets))
    optimizer = torch.optim.Adam(factors, lr=rate, weight_decay=2 * l2, fused=True)
    while True:
        optimizer.zero_grad()
        results = ((subjects @ factors[1]) * (objects @ factors[2])) @ factors[0].T
        torch.nn.functional.mse_loss(results, targets, reduction="sum").backward()
        optimizer.step()
        yield factors


def from_torch(factors: list[torch.Tensor]) -> CPTensor:
    return CPTensor(factor.detach().numpy() for factor in factors)


def iter_tuned_adams(verbs: list[Verb]) -> Iterator[tuple[str, Callable[[Examples], Tensor]]]:
    """Yield, per tolerance, the settings that come that close to Adam's best test loss in the fewest steps."""

    def compute_loss_curve(verb: Verb, hyperparameters: tuple[float, ...]) -> list[float]:
        steps = itertools.islice(iter_adam_steps(verb.training, *hyperparameters), ADAM_STEPS)
        return [verb.test.compute_loss(from_torch(factors)) for factors in steps]

    def build_truncated_solver(last: int, hyperparameters: tuple[float, ...]) -> Callable[[Examples], Tensor]:
        return lambda examples: from_torch(
            next(itertools.islice(iter_adam_steps(examples, *hyperparameters), last, None))
        )

    grid = itertools.product(ADAM_RATES, PENALTIES, ADAM_STARTS)
    curves = {
        hyperparameters: np.mean([compute_loss_curve(verb, hyperparameters) for verb in verbs], axis=0)
        for hyperparameters in grid
    }
    for tolerance in ADAM_TOLERANCES:
        target_loss = min(losses.min() for losses in curves.values()) + tolerance
        last, hyperparameters = min(
            (int(np.argmax(losses <= target_loss)), hyperparameters)
            for hyperparameters, losses in curves.items()
            if losses.min() <= target_loss
        )
        rate, l2, start = hyperparameters
        yield (
            f"PyTorch, {last + 1} Adam steps, rate {rate}, l2 {l2}, start {start}",
            build_truncated_solver(last, hyperparameters),
        )


def find_als_settings(verbs: list[Verb], loss: float) -> tuple[str, Callable[[Examples], Tensor]]:
    """Find the cheapest ALS settings that reach `loss`, or else the most expensive that were tried."""
    for sweeps, steps in (0, 1), (1, 1), (1, 2), (2, 1), (3, 1), (3, 2), (6, 2):
        solvers = {
            l2: build_solver(rank=RANK, l2=l2, held_out=0, sweeps=sweeps, inner_steps=steps)
            for l2 in PENALTIES
        }
        reached, l2 = min((measure(solve, verbs).loss, l2) for l2, solve in solvers.items())
        if reached <= loss:
            break
    return f"Polyad, sweeps {sweeps}, inner_steps {steps}, l2 {l2}", solvers[l2]


def build_tensorly_solver(rank: int, l2: float) -> Callable[[Examples], Tensor]:
    def solve(examples: Examples) -> Tensor:
        regressor = CPRegressor(rank, reg_W=l2, n_iter_max=1, random_state=0, verbose=0)
        regressor.fit(np.einsum("ns,no->nso", *examples.arguments), examples.targets)
        subjects, objects, results = regressor.cp_weight_[1]
        return CPTensor([results, subjects, objects])

    return solve


def report(name: str, result: Measurement, peer: Measurement | None = None) -> Measurement:
    ratio = f"{peer.seconds / result.seconds:9,.1f}x" if peer else ""
    if peer and result.loss > peer.loss:
        ratio += ", but at a higher loss"
    print(f"{name:62}{1000 * result.seconds:10,.2f} ms   loss {result.loss:.4f}{ratio}", flush=True)
    return result


def compare_with_adam(verbs: list[Verb]) -> None:
    defaults = measure(build_solver(rank=RANK), verbs, REPEATS)
    for name, solve in iter_tuned_adams(verbs):
        peer = report(name, measure(solve, verbs, REPEATS))
        our_name, our_solve = find_als_settings(verbs, peer.loss)
        report(our_name, measure(our_solve, verbs, REPEATS), peer)
        report("Polyad, defaults, choosing its penalty", defaults, peer)


def compare_with_tensorly(verb: Verb, rank: int) -> None:
    peer = report(
        f"TensorLy, one sweep at rank {rank}, first verb", measure(build_tensorly_solver(rank, 0.2), [verb])
    )
    name, solve = find_als_settings([verb], peer.loss)
    report(name, measure(solve, [verb], REPEATS), peer)
    report(
        f"Polyad, rank {RANK}, defaults, choosing its penalty",
        measure(build_solver(rank=RANK), [verb], REPEATS),
        peer,
    )


def compare_with_adadelta(verbs: list[Verb]) -> None:
    peer = report(
        "Full tensor, AdaDelta as published",
        measure(build_solver(rank="full", solver="gradient"), verbs, repeats=2),
    )
    results = {
        l2: measure(build_solver(rank="full", l2=l2, held_out=0), verbs, REPEATS) for l2 in RIDGE_PENALTIES
    }
    l2 = min(results, key=lambda l2: results[l2].loss)
    report(f"Full tensor, exact, l2 {l2}", results[l2], peer)
    report(
        "Full tensor, exact, choosing its penalty", measure(build_solver(rank="full"), verbs, REPEATS), peer
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--examples", type=Path, help="real verbs; synthetic ones otherwise")
    parser.add_argument("--verbs", type=int, default=3)
    parser.add_argument("--every", type=int, default=1, help="take one real verb in this many")
    parser.add_argument("--tensorly-rank", type=int, default=10, help="0 skips TensorLy")
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    if options.examples:
        verbs = load_verbs(options.examples, options.verbs, options.every, rng)
    else:
        verbs = [generate_verb(rng) for _ in range(options.verbs)]
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # or Adam slows down as unused components decay
    with threadpool_limits(1):
        compare_with_adam(verbs)
        compare_with_adadelta(verbs)
        if options.tensorly_rank:
            compare_with_tensorly(verbs[0], options.tensorly_rank)


if __name__ == "__main__":
    main()
