"""Benchmark task types, independent of any file format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from polyad.arrays import Array, Floats, factorize
from polyad.evaluation.statistics import (
    compute_mean,
    compute_rater_agreement,
    compute_roc_auc,
    compute_spearman,
)
from polyad.models.batches import Scores
from polyad.models.model import Model
from polyad.reading.inputs.dispatch import PhraseLike

MetricFunction = Callable[[Floats, Array], Floats]  # (predictions, (samples, items) weights) -> (samples,)
Phrases = Sequence[PhraseLike]
Pairs = Sequence[tuple[PhraseLike, PhraseLike]]

_TIE_TOLERANCE = 1e-6  # a smaller margin is rounding error


@dataclass(frozen=True)
class Task:
    """A loaded benchmark: a function that predicts a value per item, and a metric over those predictions."""

    name: str
    metric: str
    predict: Callable[[Model], Floats]  # (items,), with NaN where the model has no prediction
    measure: MetricFunction
    measure_averaged: MetricFunction | None = None  # the metric against each item's mean rating
    fill_value: float | None = None  # replaces NaN predictions; their median if None
    phrases: Phrases = ()  # of the items, if available
    rater_agreement: float | None = None  # if per-rater ratings are published
    predict_scores: Callable[[Model], Scores] | None = None  # `predict`, with its notes on unknown words


def predict_similarities(model: Model, pairs: Pairs, marks: bool = False) -> Floats:
    return _compare_pairs(model, pairs, marks).values


def _compare_pairs(model: Model, pairs: Pairs, marks: bool) -> Scores:
    return model.similarities([left for left, _ in pairs], [right for _, right in pairs], marks=marks)


def build_rated_pairs_task(
    name: str, rows: Sequence[tuple[PhraseLike, PhraseLike, float]], marks: bool = False
) -> Task:
    """Correlate similarity with ratings. `rows` with the same two phrases are different raters of one item."""
    pairs, item_ids = factorize([(left, right) for left, right, _ in rows])
    ratings = np.array([rating for _, _, rating in rows])
    mean_ratings = np.round(np.bincount(item_ids, ratings) / np.bincount(item_ids), 10)  # so equal means tie
    # Duplicate (item, rating) rows are merged into one, weighted by their count.
    unique_rows, rater_counts = np.unique(np.column_stack([item_ids, ratings]), axis=0, return_counts=True)
    row_items, row_ratings = unique_rows[:, 0].astype(np.int64), unique_rows[:, 1]

    def measure_per_rater(predictions: Floats, weights: Array) -> Floats:
        return compute_spearman(predictions[row_items], row_ratings, weights[:, row_items] * rater_counts)

    return Task(
        name,
        "spearman",
        predict=lambda model: predict_similarities(model, pairs, marks),
        predict_scores=lambda model: _compare_pairs(model, pairs, marks),
        measure=measure_per_rater,
        measure_averaged=lambda predictions, weights: compute_spearman(predictions, mean_ratings, weights),
        phrases=[phrase for pair in pairs for phrase in pair],
        rater_agreement=compute_rater_agreement(item_ids, ratings),
    )


def build_rated_phrases_task(
    name: str, phrases: Phrases, ratings: Sequence[float], marks: bool = False
) -> Task:
    """Correlate the plausibility of `phrases`, or with `marks` of their targets, with their mean `ratings`."""
    return Task(
        name,
        "spearman",
        lambda model: model.plausibilities(phrases, marks=marks).values,
        lambda predictions, weights: compute_spearman(predictions, np.array(ratings), weights),
        phrases=phrases,
    )


def build_labeled_phrases_task(name: str, plausible: Phrases, implausible: Phrases) -> Task:
    """Measure how well plausibility separates the two classes, by ROC AUC."""
    phrases = [*plausible, *implausible]
    labels = np.arange(len(phrases)) < len(plausible)
    return Task(
        name,
        "auc",
        lambda model: model.plausibilities(phrases).values,
        lambda predictions, weights: compute_roc_auc(predictions, labels, weights),
        phrases=phrases,
    )


def build_accuracy_task(name: str, predict_margins: Callable[[Model], Floats]) -> Task:
    """Count an item as correct if its margin is positive. A tie or a missing prediction is incorrect."""

    def measure_accuracy(margins: Floats, weights: Array) -> Floats:
        return compute_mean(margins > _TIE_TOLERANCE, weights)

    return Task(name, "accuracy", predict_margins, measure_accuracy, fill_value=0.0)


def build_similarity_ranking_task(name: str, positives: Pairs, negatives: Pairs) -> Task:
    """Count item i as correct if the pair `positives[i]` is more similar than the pair `negatives[i]`."""
    return build_accuracy_task(
        name, lambda model: predict_similarities(model, positives) - predict_similarities(model, negatives)
    )
