"""Co-occurrence counts: within a window, within a sentence, or with a sentence's label."""

from collections.abc import Iterable

import numpy as np
from scipy.sparse import coo_array, csr_array

from polyad.arrays import Ints
from polyad.training.embeddings.encoded_text import EncodedText
from polyad.utils.jit import compile_kernel


def count_window_cooccurrences(
    text: EncodedText, word_rows: Ints, word_columns: Ints, shape: tuple[int, int], window: int
) -> csr_array:
    """Count co-occurrences within `window` tokens in the same sentence.

    `word_rows` and `word_columns` map a word id to its row and column in the result, or to -1.
    """
    pairs = _list_window_pairs(word_rows[text.words], word_columns[text.words], text.starts, window)
    return count_pairs(*pairs, shape)


def count_sentence_cooccurrences(
    text: EncodedText, word_rows: Ints, word_columns: Ints, shape: tuple[int, int]
) -> csr_array:
    """Count co-occurrences within a sentence. A token is not its own context."""
    sentences = np.repeat(np.arange(len(text.labels), dtype=np.int32), np.diff(text.starts))
    rows, columns = word_rows[text.words], word_columns[text.words]
    rows_by_sentence = _count_valid_pairs(rows, sentences, (shape[0], len(text.labels)))
    sentences_by_column = _count_valid_pairs(sentences, columns, (len(text.labels), shape[1]))
    counts = rows_by_sentence @ sentences_by_column
    counts.sort_indices()
    return counts - _count_valid_pairs(rows, columns, shape)


def count_label_cooccurrences(text: EncodedText, word_columns: Ints, shape: tuple[int, int]) -> csr_array:
    """Count the occurrences of each word (column) in the sentences with each label (row)."""
    return _count_valid_pairs(np.repeat(text.labels, np.diff(text.starts)), word_columns[text.words], shape)


def count_pairs(rows: Ints, columns: Ints, shape: tuple[int, int]) -> csr_array:
    """Count the occurrences of each (row, column) pair."""
    return coo_array((np.ones(len(rows), np.int64), (rows, columns)), shape=shape).tocsr()


def sum_counts(counts: Iterable[csr_array]) -> csr_array:
    """Sum one or more matrices. Those of similar size are added first, so a large total is seldom copied."""
    stack: list[csr_array] = []
    for matrix in counts:
        while stack and stack[-1].nnz <= 2 * matrix.nnz:
            matrix = stack.pop() + matrix
        stack.append(matrix)
    return sum(reversed(stack[:-1]), start=stack[-1])


def _count_valid_pairs(rows: Ints, columns: Ints, shape: tuple[int, int]) -> csr_array:
    """Count the pairs that hold no -1. The counts are int32, since sentences give far more pairs than windows."""
    is_valid = (rows >= 0) & (columns >= 0)
    return count_pairs(rows[is_valid], columns[is_valid], shape).astype(np.int32)


@compile_kernel
def _list_window_pairs(rows: Ints, columns: Ints, starts: Ints, window: int) -> tuple[Ints, Ints]:
    """Return the row and column of each pair of tokens within `window`, given those of each token."""
    capacity = (rows >= 0).sum() * 2 * min(window, np.diff(starts).max()) + 1 if len(rows) else 0
    pair_rows, pair_columns = np.empty(capacity, np.int32), np.empty(capacity, np.int32)
    size = 0
    for sentence in range(len(starts) - 1):
        start, end = starts[sentence], starts[sentence + 1]
        for center in range(start, end):
            if rows[center] >= 0:
                for context in range(max(start, center - window), min(end, center + window + 1)):
                    # Branchless: every pair is written, and an invalid one is overwritten by the next.
                    pair_rows[size], pair_columns[size] = rows[center], columns[context]
                    size += (columns[context] >= 0) & (context != center)
    return pair_rows[:size], pair_columns[:size]
