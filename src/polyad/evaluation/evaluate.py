"""Benchmark scores with bootstrap intervals, and paired comparison of two models."""

import os
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from polyad.arrays import Floats, split_into_slices
from polyad.errors import InputError, SettingsError
from polyad.evaluation.benchmarks import AVERAGED_GROUPS, BENCHMARKS, DEFAULT_BENCHMARKS, GROUPS
from polyad.evaluation.files import BenchmarkFiles
from polyad.evaluation.ratings import read_ratings
from polyad.evaluation.tasks import Task
from polyad.models.model import Model, as_model
from polyad.utils.paths import as_path

StrPath = str | os.PathLike[str]
Benchmarks = StrPath | Iterable[StrPath]
Row = dict[str, Any]

_BOOTSTRAP_SAMPLE_COUNT = 1_000
_MAX_WEIGHTS_PER_BATCH = 200_000


class TaskResult(NamedTuple):
    name: str
    metric: str
    score: float
    bootstrap_scores: Floats  # one per resample of the items; every model gets the same resamples
    coverage: float
    item_count: int
    averaged_score: float | None = None
    rater_agreement: float | None = None

    def to_row(self) -> Row:
        row: Row = {"benchmark": self.name, "metric": self.metric, "score": _to_optional(self.score)}
        row["interval"] = _compute_interval(self.bootstrap_scores)
        if self.averaged_score is not None:
            row["score_averaged"] = _to_optional(self.averaged_score)
        if self.rater_agreement is not None:
            row["raters"] = self.rater_agreement
        return row | {"coverage": self.coverage, "items": self.item_count}


def evaluate(model: Model | StrPath, benchmarks: Benchmarks = (), data: StrPath | None = None) -> list[Row]:
    """Score a model against human judgements.

    Args:
        model: a Model or its directory.
        benchmarks: benchmark names, or paths of ratings files. Defaults to all standard benchmarks.
        data: a directory with the benchmark files. If None, they are downloaded once and cached.

    Returns:
        A dict for each benchmark: its `metric`, the `score` with its 95% `interval`, and the `coverage` of its
        `items`.

    Raises:
        InputError: if a file is missing, malformed or cannot be downloaded.
        SettingsError: if a name is neither a benchmark nor a file.

    Example:
        evaluate("my-model", ["gs11", "ks14"])[0]["score"]
    """
    return [result.to_row() for result in _score_model(as_model(model), load_tasks(benchmarks, data))]


def compare(
    model: Model | StrPath, other: Model | StrPath, benchmarks: Benchmarks = (), data: StrPath | None = None
) -> list[Row]:
    """Score two models on the same bootstrap resamples of each benchmark.

    Args:
        model, benchmarks, data: as in `evaluate`.
        other: the baseline Model, or its directory.

    Returns:
        The rows of `evaluate`, with `other_score`, `other_coverage`, the paired `difference`, its
        `difference_interval` and a two-sided `p_value`.

    Raises:
        InputError, SettingsError: as `evaluate` does.

    Example:
        compare("my-model", "latent", "gs11")[0]["p_value"]
    """
    tasks = load_tasks(benchmarks, data)
    pairs = zip(_score_model(as_model(model), tasks), _score_model(as_model(other), tasks), strict=True)
    return [result.to_row() | _compare_results(result, baseline) for result, baseline in pairs]


def _compare_results(result: TaskResult, baseline: TaskResult) -> Row:
    differences = result.bootstrap_scores - baseline.bootstrap_scores
    differences = differences[~np.isnan(differences)]
    tail_count = int(min((differences <= 0).sum(), (differences >= 0).sum()))
    return {
        "other_score": _to_optional(baseline.score),
        "other_coverage": baseline.coverage,
        "difference": _to_optional(result.score - baseline.score),
        "difference_interval": _compute_interval(differences),
        "p_value": min(1.0, 2 * (tail_count + 1) / (len(differences) + 1)) if len(differences) else None,
    }


def load_tasks(benchmarks: Benchmarks, data: StrPath | None) -> list[tuple[str, list[Task]]]:
    """Return (name, one task per subset) for each of `benchmarks`. A ratings file has the name "" and one task."""
    names = [benchmarks] if isinstance(benchmarks, str | os.PathLike) else list(benchmarks)
    files = BenchmarkFiles(None if data is None else as_path(data))
    task_groups = []
    for name in names or DEFAULT_BENCHMARKS:
        key = str(name).lower()
        if key in BENCHMARKS or key in GROUPS:
            try:
                task_groups.append((key, [BENCHMARKS[subset](files) for subset in GROUPS.get(key, [key])]))
            except (ValueError, LookupError, TypeError) as error:
                raise InputError(f"The {key} files in {data} lack the published format ({error}).") from error
        elif as_path(name).is_file():
            task_groups.append(("", [read_ratings(as_path(name))]))
        else:
            valid_names = ", ".join(sorted([*BENCHMARKS, *GROUPS]))
            raise SettingsError(f"{name} is neither a ratings file nor one of the benchmarks: {valid_names}.")
    return task_groups


def score_task(task: Task, predictions: Floats) -> TaskResult:
    """Score `predictions`, which has one value per item of `task`, and NaN for an item without a prediction."""
    is_scored, item_count = ~np.isnan(predictions), len(predictions)
    if is_scored.any():
        fill_value = np.median(predictions[is_scored]) if task.fill_value is None else task.fill_value
        filled = np.where(is_scored, predictions, fill_value)
        unit_weights = np.ones((1, item_count))
        score, coverage = task.measure(filled, unit_weights).item(), float(is_scored.mean())
        batches = _iter_bootstrap_weights(task.name, item_count)
        bootstrap_scores = np.concatenate([task.measure(filled, weights) for weights in batches])
        averaged_score = task.measure_averaged(filled, unit_weights).item() if task.measure_averaged else None
    else:
        score, coverage = np.nan, 0.0
        bootstrap_scores = np.full(_BOOTSTRAP_SAMPLE_COUNT, np.nan)
        averaged_score = np.nan if task.measure_averaged else None
    result = TaskResult(task.name, task.metric, score, bootstrap_scores, coverage, item_count)
    return result._replace(averaged_score=averaged_score, rater_agreement=task.rater_agreement)


def _iter_bootstrap_weights(task_name: str, item_count: int) -> Iterator[Floats]:
    """Yield (samples, items) batches of how often each sample draws each item, seeded by `task_name`."""
    rng = np.random.default_rng(zlib.crc32(task_name.encode(errors="replace")))
    probabilities = np.full(item_count, 1 / item_count)
    for batch in split_into_slices(_BOOTSTRAP_SAMPLE_COUNT, max(1, _MAX_WEIGHTS_PER_BATCH // item_count)):
        yield rng.multinomial(item_count, probabilities, batch.stop - batch.start).astype(float)


def _run_task(task: Task, model: Model) -> TaskResult:
    """Score `task`. An item with an unknown word keeps the prediction from its spelling, but is not covered."""
    if task.predict_scores is None:
        return score_task(task, task.predict(model))
    scores = task.predict_scores(model)
    is_covered = ~np.isnan(scores.values)
    is_covered[list(scores.notes)] = False
    return score_task(task, scores.values)._replace(coverage=float(is_covered.mean()))


def _score_model(model: Model, task_groups: list[tuple[str, list[Task]]]) -> Iterator[TaskResult]:
    for name, tasks in task_groups:
        results = [_run_task(task, model) for task in tasks]
        yield from results
        if name in AVERAGED_GROUPS:
            yield _average_results(name, results)


def _average_results(name: str, results: list[TaskResult]) -> TaskResult:
    return TaskResult(
        name,
        results[0].metric,
        score=float(np.mean([result.score for result in results])),
        bootstrap_scores=np.mean([result.bootstrap_scores for result in results], axis=0),
        coverage=float(np.mean([result.coverage for result in results])),
        item_count=sum(result.item_count for result in results),
    )


def _to_optional(value: float) -> float | None:
    return None if np.isnan(value) else value


def _compute_interval(samples: Floats) -> list[float] | None:
    """Return the 95% percentile interval of `samples`, ignoring NaN."""
    samples = samples[~np.isnan(samples)]
    return np.quantile(samples, [0.025, 0.975]).tolist() if len(samples) else None
