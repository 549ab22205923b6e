from typing import NamedTuple

import numpy as np
from numba import njit

from polyad.utils.jit import borrow_arrays


class Buffers(NamedTuple):
    matrix: np.ndarray
    vectors: tuple
    offset: int


def test_borrowed_views_share_memory():
    @njit
    def copy_values(buffers):
        views = borrow_arrays(buffers)
        views.matrix[1, 2] = views.vectors[0][1] + views.vectors[1][1] + views.offset

    buffers = Buffers(np.zeros((2, 3)), (np.arange(4), np.arange(9)[::3]), 10)
    copy_values(buffers)
    assert buffers.matrix.tolist() == [[0, 0, 0], [0, 0, 14]]


def test_borrowed_views_have_no_owner():
    """Numba boxes an array that it reference-counts as the original object."""
    array = np.arange(3)
    assert njit(lambda array: array)(array) is array
    view = njit(lambda array: borrow_arrays(array))(array)
    assert view is not array and np.shares_memory(view, array)
