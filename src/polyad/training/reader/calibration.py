"""Calibration of the parser's confidence against its accuracy on held-out sentences."""

import numpy as np
import polars as pl
from scipy.optimize import minimize

from polyad.arrays import Array, Floats, Ints
from polyad.reading.parser.decoder import IS_CORE
from polyad.reading.parser.inference import InferenceResult, run_inference
from polyad.reading.parser.labels import ROOT, map_tags_to_pos
from polyad.reading.parser.network import MAX_EARLY_EXIT_TOKENS, Network
from polyad.training.reader.treebank import (
    count_tokens,
    encode_forms,
    encode_labels,
    encode_tags,
    filter_sentences,
    get_sentence_ids,
)

# Thresholds at which a short phrase always, or never, exits after the first layer.
_CONFIDENCE_THRESHOLDS = {"early": 0.0, "final": 2.0}
_L2_PENALTY = 0.01


def parse_table(network: Network, table: pl.DataFrame, scorer: str) -> InferenceResult:
    """Parse the tokens of `table`. `scorer` is "early" or "final", and applies to short phrases."""
    forms, form_ids = encode_forms(table)
    starts = np.append(0, np.cumsum(count_tokens(table)))
    hints = np.zeros(len(table), np.int64)
    threshold = _CONFIDENCE_THRESHOLDS[scorer]
    return run_inference(network, forms, form_ids, starts, hints, workers=1, confidence_threshold=threshold)


def compare_main_clauses(table: pl.DataFrame, result: InferenceResult) -> Array:
    """Return (sentences,): whether the root, its POS and its core dependents in `result` match `table`."""
    expected = _encode_main_clause(encode_tags(table), encode_labels(table), table["head"].to_numpy())
    is_different = expected != _encode_main_clause(result.tag, result.label, result.head)
    is_correct: Array = np.bincount(get_sentence_ids(table), is_different) == 0
    return is_correct


def _encode_main_clause(tags: Ints, labels: Ints, offsets: Ints) -> Ints:
    """Return (tokens,): the label for a core dependent of a root, a negative POS code for a root, and else 0."""
    is_on_root = offsets[np.arange(len(offsets)) + offsets] == 0
    core_labels = np.where(is_on_root & IS_CORE[labels], labels, 0)
    return np.where(labels == ROOT, -2 - map_tags_to_pos()[tags], core_labels)  # POS ids start at -1


def fit_calibrations(network: Network, held_out: pl.DataFrame) -> dict[str, Floats]:
    """Return the logistic regression weights of each scorer, by their keys in the weights file."""
    short_phrases = filter_sentences(held_out, count_tokens(held_out) <= MAX_EARLY_EXIT_TOKENS)
    weights = {}
    for scorer, table in (("early", short_phrases), ("final", held_out)):
        result = parse_table(network, table, scorer)
        is_correct = compare_main_clauses(table, result)
        weights[f"{scorer}.calibration"] = _fit_logistic_regression(result.evidence, is_correct)
    return weights


def _fit_logistic_regression(evidence: Floats, is_correct: Array) -> Floats:
    """Return the w that minimizes sum_i log(1 + exp(-y_i x_i . w)) + _L2_PENALTY |w|^2.

    x is `evidence`, (n, features), and y is 1 where `is_correct`, (n,), and else -1.
    """
    signed_rows = evidence * np.where(is_correct, 1, -1)[:, None]
    w0 = np.zeros(evidence.shape[1])
    solution = minimize(lambda w: np.logaddexp(0, -signed_rows @ w).sum() + _L2_PENALTY * w @ w, w0)
    return np.asarray(solution.x, np.float32)
