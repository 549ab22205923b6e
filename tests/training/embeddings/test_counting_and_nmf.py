from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.decomposition import non_negative_factorization

from polyad.training.embeddings.counting import count_window_cooccurrences, sum_counts
from polyad.training.embeddings.encoded_text import EncodedText
from polyad.training.embeddings.nmf import compute_kl_divergence, fit_nmf
from polyad.training.embeddings.weighting import compute_pmi, compute_positive_pmi
from polyad.utils.parallel import Workers


@given(st.lists(st.lists(st.integers(-1, 4), max_size=9), min_size=1, max_size=5), st.integers(1, 4))
def test_window_counts_match_python_loops(sentences, window):
    text = EncodedText.from_lengths(
        np.array([w for s in sentences for w in s], int), np.array([len(s) for s in sentences])
    )
    index = np.array([0, 1, 2, 3, 4, -1], np.int32)
    expected = Counter(
        (a, b)
        for s in sentences
        for i, a in enumerate(s)
        for j, b in enumerate(s)
        if 0 < abs(i - j) <= window and min(a, b) >= 0
    )
    assert dict(count_window_cooccurrences(text, index, index, (5, 5), window).todok().items()) == expected


def test_sum_counts_matches_dense_sum():
    matrices = np.random.default_rng(0).poisson(0.2, (11, 6, 7))
    assert (sum_counts(map(csr_array, matrices)).toarray() == matrices.sum(axis=0)).all()


@pytest.mark.parametrize("shape", [(4, 6), (3, 5, 4)])
def test_pmi_matches_dense_formula(shape):
    counts = np.random.default_rng(0).poisson(1.5, shape)
    p, cells = counts / counts.sum(), np.nonzero(counts)
    independent = np.ones(shape)
    for axis in range(len(shape)):
        independent = independent * p.sum(axis=tuple(set(range(len(shape))) - {axis}), keepdims=True)
    assert np.allclose(
        compute_pmi(list(cells), counts[cells]), np.log(p[cells] / independent[cells]), atol=1e-6
    )
    if len(shape) == 2:
        assert np.allclose(
            compute_positive_pmi(csr_array(counts)).toarray(),
            np.log(np.maximum(p / independent, 1)),
            atol=1e-6,
        )


def make_planted_matrix():
    rng = np.random.default_rng(0)
    w, h = (rng.random((size, 4)) * (rng.random((size, 4)) < 0.4) for size in (600, 90))
    return w, csr_array(w @ h.T)


@pytest.mark.parametrize("step", [1.0, 1.8])
def test_nmf_recovers_planted_factors(step):
    expected_w, v = make_planted_matrix()
    w, h = fit_nmf(v, 4, 200, 0, Workers(), step)
    assert np.allclose(w.sum(axis=0), 1, atol=1e-4)
    assert compute_kl_divergence(v, w, h) < 1e-3 * v.sum()
    assert (np.corrcoef(expected_w.T, w.T)[:4, 4:].max(axis=1) > 0.99).all()


@pytest.mark.filterwarnings("ignore:Maximum number of iterations")
def test_nmf_updates_match_scikit_learn():
    _, v = make_planted_matrix()
    w, h = fit_nmf(v, 3, 1, 0, Workers())
    w, h, _ = non_negative_factorization(
        v.toarray(),
        w.astype(float),
        h.astype(float),
        3,
        init="custom",
        solver="mu",
        beta_loss=1,
        max_iter=9,
        tol=0,
    )
    actual = fit_nmf(v, 3, 10, 0, Workers())
    assert np.allclose(actual[0] @ actual[1], w @ h, atol=1e-4)
