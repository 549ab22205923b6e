"""Sentence contexts, their weighting and selection, and the SVD, each against dense arithmetic."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from polyad.training.embeddings.context_selection import normalize_sparse_rows, select_contexts
from polyad.training.embeddings.counting import count_label_cooccurrences, count_sentence_cooccurrences
from polyad.training.embeddings.encoded_text import EncodedText
from polyad.training.embeddings.svd import reduce_rows

TEXT = EncodedText.from_lengths(np.array([0, 1, -1, 0, 2, 1, 2]), np.array([4, 0, 3]))
IDENTITY = np.array([0, 1, 2, -1])


def test_sentence_counts_exclude_own_token():
    counts = count_sentence_cooccurrences(TEXT, IDENTITY, IDENTITY, (3, 3))
    assert counts.toarray().tolist() == [[2, 2, 0], [2, 0, 2], [0, 2, 2]]
    assert counts.data.all()


def test_copy_sentences_drops_excluded_tokens():
    heads = np.array([6, 0, 1])
    copies = TEXT.copy_sentences(
        TEXT.find_sentences(heads), np.array([1, 0, 1]), np.column_stack([heads, [-1, 3, -1]])
    )
    assert [array.tolist() for array in copies] == [[2, 1, 1, 0, 0], [0, 2, 3, 5], [1, 0, 1]]
    assert count_label_cooccurrences(copies, IDENTITY, (2, 3)).toarray().tolist() == [[0, 1, 0], [2, 1, 1]]


@pytest.mark.parametrize("weighting", ["t-test", "pmi", "ppmi"])
@pytest.mark.parametrize("top_k", [3, 50])
def test_select_contexts_matches_formulas(weighting, top_k):
    counts = np.random.default_rng(0).poisson(0.8, (30, 12)) * np.random.default_rng(1).integers(
        1, 99, (30, 12)
    )
    counts[4] = 0
    joint = counts / counts.sum()
    independent = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    with np.errstate(all="ignore"):
        pmi = np.log(joint / independent)
        weights = {"t-test": (joint - independent) / np.sqrt(independent), "pmi": pmi, "ppmi": pmi.clip(0)}[
            weighting
        ]
    weights[counts == 0] = -np.inf
    ranks = np.argsort(np.argsort(-weights, axis=1), axis=1)
    expected = np.where((counts > 0) & (ranks < top_k), weights, 0)
    selected = select_contexts([csr_array(counts[:7]), csr_array(counts[7:])], weighting, top_k)
    assert selected.toarray() == pytest.approx(expected, abs=1e-6)
    assert np.linalg.norm(normalize_sparse_rows(selected).toarray(), axis=1) == pytest.approx(
        expected.any(axis=1) * 1.0
    )


def test_ties_keep_exactly_top_k():
    counts = csr_array(np.kron(np.eye(2, dtype=int), np.ones(5, int)))
    assert select_contexts([counts], "t-test", 2).indices.tolist() == [0, 1, 5, 6]


@pytest.mark.parametrize("dimensions", [5, 25, 60])
def test_reduce_rows_matches_dense_svd(dimensions):
    rng = np.random.default_rng(0)
    matrix = (rng.random((90, 40)) * (rng.random((90, 40)) < 0.3)).astype(np.float32)
    matrix[3] = 0
    u, s, _ = np.linalg.svd(matrix, full_matrices=False)
    expected, reduced = (u * s)[:, :dimensions], reduce_rows(csr_array(matrix), dimensions, 0)
    assert reduced.shape == (90, dimensions)
    assert np.abs(reduced[:, :40]) == pytest.approx(np.abs(expected), abs=2e-3)
    assert not reduced[3].any()
