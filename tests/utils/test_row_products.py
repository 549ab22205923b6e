import numpy as np
import pytest
from numba import njit

from polyad.utils.row_products import add_combination, add_product, compute_row_dots, pad_rows


@njit
def compute_products(out, vector, weights, table, rows):
    compute_row_dots(out, vector, table, rows)
    add_combination(vector, weights, table, rows)


@pytest.mark.parametrize("count", range(10))
@pytest.mark.parametrize("dimension", [1, 7, 100])
def test_scattered_row_products_match_numpy(count, dimension):
    rng = np.random.default_rng(count)
    table, initial = (
        rng.standard_normal((6, dimension), np.float32),
        rng.standard_normal(dimension, np.float32),
    )
    rows, vector = rng.integers(6, size=count), initial.copy()
    out, weights = np.full((2, 12), np.nan, np.float32)
    weights[:count] = rng.standard_normal(count)
    compute_products(out, vector, weights, table, rows)
    assert np.allclose(out[:count], table[rows] @ initial, atol=1e-4)
    assert np.isnan(out[count:]).all()
    assert np.allclose(vector, initial + weights[:count] @ table[rows], atol=1e-4)


def test_add_product_matches_numpy():
    rng = np.random.default_rng(0)
    initial, left, right = (rng.standard_normal(shape, np.float32) for shape in [(8, 37), (8, 20), (12, 37)])
    out = initial.copy()
    njit(lambda *matrices: add_product(*matrices))(out, left, right)
    assert np.allclose(out, initial + left[:, :12] @ right, atol=1e-4)


def test_padded_rows_are_cache_aligned():
    copy = pad_rows(np.ones((3, 20)))
    assert copy.shape == (3, 32) and copy.ctypes.data % 64 == 0 and copy.sum() == 60
