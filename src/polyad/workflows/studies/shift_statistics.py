"""Permutation tests of whether words' senses, or their contexts, differ between groups of documents.

Both tests permute the labels among the units of `units.py` or, above MAX_UNITS, among blocks of them.
"""

import math
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import xlogy

from polyad.arrays import Floats, Ints, split_into_slices
from polyad.workflows.studies.permutations import (
    SIGNIFICANCE_LEVEL,
    compute_p_values,
    iter_permuted_sums,
    shuffle_labels,
    sum_by_group,
)
from polyad.workflows.studies.units import Units
from polyad.workflows.studies.word_occurrences import WordOccurrences

MAX_UNITS = 300
_CHUNK_WORDS = 200
_HALF_SKEW_RANGE = 0.05, 2


class ShiftTest(NamedTuple):
    effect_size: Floats  # (words,) the statistic minus its mean under permutation
    p_value: Floats  # (words,) corrected for the number of words


def assign_blocks(labels: Ints) -> tuple[Ints, Ints]:
    """Return each unit's block id and each block's group id, given each unit's group id in `labels`."""
    block_size = math.ceil(len(labels) / MAX_UNITS)
    # Shuffle the units within each group, and cut them into consecutive blocks.
    order = np.lexsort((np.random.default_rng(0).random(len(labels)), labels))
    rank_in_group = np.empty(len(labels), np.int64)
    rank_in_group[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    blocks = Units.from_values("block", rank_in_group // block_size, labels)
    return blocks.document_unit_ids, blocks.group_ids


def measure_shifts(occurrences: WordOccurrences, word_rows: Ints, units: Ints, labels: Ints) -> pl.DataFrame:
    """Run both tests, and return a row for each word.

    Args:
        word_rows: the rows of the words to test, in ascending order.
        units: each sentence's unit id.
        labels: each unit's group id.
    """
    senses = compare_senses(*_count_senses(occurrences, word_rows, units, len(labels)), labels)
    contexts = compare_contexts(occurrences.contexts, occurrences.counts, word_rows, labels)
    # Bonferroni correction for two tests.
    sense_p_values, context_p_values = np.minimum(2 * senses.p_value, 1), np.minimum(2 * contexts.p_value, 1)
    return pl.DataFrame(
        {
            "shift": senses.effect_size.astype(float),
            "p_value": sense_p_values,
            "context_shift": contexts.effect_size.astype(float),
            "context_p_value": context_p_values,
            "significant": np.minimum(sense_p_values, context_p_values) <= SIGNIFICANCE_LEVEL,
        }
    )


def _count_senses(
    occurrences: WordOccurrences, word_rows: Ints, units: Ints, unit_count: int
) -> tuple[Floats, Ints]:
    """Return the `counts` and `offsets` of `compare_senses`."""
    table = occurrences.table.filter(pl.col("row").is_in(word_rows.tolist()))
    words = np.searchsorted(word_rows, table["row"].to_numpy())
    senses = table["sense"].to_numpy()
    senses_per_word = np.zeros(len(word_rows), np.int64)
    np.maximum.at(senses_per_word, words, senses + 1)
    offsets = np.append(0, np.cumsum(senses_per_word))
    counts = np.zeros((unit_count, senses_per_word.sum()), np.float32)
    np.add.at(counts, (units[table["sentence"].to_numpy()], offsets[words] + senses), np.float32(1))
    return counts, offsets


def compare_senses(counts: Floats, offsets: Ints, labels: Ints) -> ShiftTest:
    """Test the mutual information of group and sense, in bits.

    `counts` is (units, senses), and word i has the senses offsets[i]:offsets[i + 1]. `labels` is each unit's group.
    """

    def sum_by_word(sense_values: Floats) -> Floats:
        return np.add.reduceat(sense_values, offsets[:-1], axis=-1)

    def expand_to_senses(word_values: Floats) -> Floats:
        return np.repeat(word_values, np.diff(offsets), axis=-1)

    sense_totals = counts.sum(axis=0)
    word_totals = sum_by_word(sense_totals)
    sense_priors = sense_totals / expand_to_senses(word_totals)

    def compute_information(group_sums: Floats) -> Floats:
        """Map (labelings, groups, senses) counts to (labelings, words) mutual information."""
        expected = expand_to_senses(sum_by_word(group_sums)) * sense_priors
        terms = xlogy(group_sums, group_sums / np.maximum(expected, np.float32(1e-9))).sum(axis=1)
        bits: Floats = np.maximum(sum_by_word(terms), 0) / word_totals / np.log(2)
        return bits

    group_count = int(labels.max()) + 1
    (observed,) = compute_information(sum_by_group(counts, labels[None], group_count))
    permuted = np.vstack(list(map(compute_information, iter_permuted_sums(counts, labels, group_count))))
    return ShiftTest(observed - permuted.mean(axis=0), _compute_corrected_p_values(observed, permuted))


def compare_contexts(sums: Floats, counts: Floats, word_rows: Ints, labels: Ints) -> ShiftTest:
    """Test, for the words in `word_rows`, the excess similarity of contexts from two units of the same group.

    `sums` (words, units, d) sums unit-length contexts, and `counts` (words, units) counts them. With
    r = (sum - count * mean context) / sqrt(count) for each unit, the statistic is the sum of r . r' within groups.
    """
    left, right = np.triu_indices(len(labels), 1)  # all pairs of units
    labelings = np.vstack([labels, shuffle_labels(labels)])
    is_same_group = np.empty((len(labelings), len(left)), np.float32)
    for row, labeling in zip(is_same_group, labelings, strict=True):
        row[:] = labeling[left] == labeling[right]
    is_true_pair = labels[left] == labels[right]

    statistics, weights = [], []
    for chunk in split_into_slices(len(word_rows), _CHUNK_WORDS):
        chunk_sums, chunk_counts = sums[word_rows[chunk]], counts[word_rows[chunk], :, None]
        means = chunk_sums.sum(axis=1, keepdims=True) / chunk_counts.sum(axis=1, keepdims=True)
        residuals = (chunk_sums - chunk_counts * means) / np.maximum(np.sqrt(chunk_counts), 1)
        products = (residuals @ residuals.swapaxes(1, 2))[:, left, right]  # (words, pairs)
        statistics.append(is_same_group @ products.T)
        roots = np.sqrt(counts[word_rows[chunk]])
        weights.append((roots[:, left[is_true_pair]] * roots[:, right[is_true_pair]]).sum(axis=1))
    all_statistics = np.hstack(statistics)
    observed, permuted = all_statistics[0], all_statistics[1:]
    effect_size = (observed - permuted.mean(axis=0)) / np.maximum(np.concatenate(weights), 1)
    return ShiftTest(effect_size, _compute_corrected_p_values(observed, permuted))


def _compute_corrected_p_values(observed: Floats, permuted: Floats) -> Floats:
    """Return (words,) maximum-statistic p-values, from (words,) `observed` and (permutations, words) `permuted`.

    Skewness differs between words, so each statistic is normalized by the Wilson-Hilferty transform: the cube root
    of a gamma variable with the same skew. Each word's maximum is excluded from its moments, so that a true shift does
    not inflate them. The true labels must be treated like the permuted ones, or the test would not keep its level.
    """
    trimmed = np.sort(np.vstack([observed, permuted]), axis=0)[:-1]
    mean, scale = trimmed.mean(axis=0), trimmed.std(axis=0) + 1e-6
    half_skew = np.clip((((trimmed - mean) / scale) ** 3).mean(axis=0) / 2, *_HALF_SKEW_RANGE)

    def to_normal_scores(statistics: Floats) -> Floats:
        z_scores = (statistics - mean) / scale
        scores: Floats = 3 * (np.cbrt(1 + half_skew * z_scores) - 1) / half_skew + half_skew / 3
        return scores

    return compute_p_values(to_normal_scores(observed), to_normal_scores(permuted).max(axis=1))
