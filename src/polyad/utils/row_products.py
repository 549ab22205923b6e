"""Products of rows of float32 matrices, for compiled kernels.

They replace BLAS where the rows are scattered over a large table, or the matrices are small. Each loop
processes BLOCK rows at once, so that a value is loaded once and used several times. Numba vectorizes it.
"""

from typing import Any, TypeAlias

import numpy as np

from polyad.arrays import Floats, Ints
from polyad.utils.jit import register_inner_function

BLOCK = 4
Block: TypeAlias = tuple[Floats, Floats, Floats, Floats]
_CACHE_LINE_FLOATS = 16
# An unsigned index skips Numba's wraparound check, which can take a third of these loops' time.
_uint = np.uint64


def round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def allocate_padded(rows: int, columns: int) -> Floats:
    """Return zeros of shape (rows, at least `columns`). Rows fill whole cache lines, for fast vectorized loads."""
    stride = round_up(columns, _CACHE_LINE_FLOATS)
    buffer = np.zeros(rows * stride + _CACHE_LINE_FLOATS, np.float32)
    offset = -buffer.ctypes.data // buffer.itemsize % _CACHE_LINE_FLOATS
    return buffer[offset : offset + rows * stride].reshape(rows, stride)


def pad_rows(matrix: Floats) -> Floats:
    """Return a copy of `matrix` in the layout of `allocate_padded`."""
    copy = allocate_padded(*matrix.shape)
    copy[:, : matrix.shape[1]] = matrix
    return copy


@register_inner_function
def copy_row(target: Floats, source: Floats) -> None:
    """Set target[:len(source)] = source. Numba compiles the slice assignment slowly, and it may allocate."""
    for k in range(len(source)):
        target[k] = source[k]


@register_inner_function
def compute_row_dots(out: Floats, vector: Floats, table: Floats, rows: Ints) -> None:
    """Set out[j] = vector . table[rows[j]]."""
    for start in range(0, len(rows), BLOCK):
        score_block(out, vector, get_block(table, rows, start), start, len(rows))


@register_inner_function
def add_combination(vector: Floats, weights: Floats, table: Floats, rows: Ints) -> None:
    """Add sum_j weights[j] * table[rows[j]] to `vector`."""
    for start in range(0, len(rows), BLOCK):
        add_block(vector, weights, get_block(table, rows, start), start, len(rows))


@register_inner_function
def get_block(table: Floats, rows: Ints, start: int) -> Block:
    """Return table[rows[start : start + BLOCK]], padded by repeating the last of `rows`."""
    last = len(rows) - 1
    return (
        table[_uint(rows[_uint(start)])],
        table[_uint(rows[_uint(min(start + 1, last))])],
        table[_uint(rows[_uint(min(start + 2, last))])],
        table[_uint(rows[_uint(min(start + 3, last))])],
    )


@register_inner_function
def score_block(out: Floats, vector: Floats, block: Block, start: int, count: int) -> None:
    """Compute one block of `compute_row_dots`. `count` is the total row count."""
    row0, row1, row2, row3 = block
    sum0 = sum1 = sum2 = sum3 = np.float32(0)
    for k in range(len(vector)):
        sum0 += vector[k] * row0[k]
        sum1 += vector[k] * row1[k]
        sum2 += vector[k] * row2[k]
        sum3 += vector[k] * row3[k]
    out[start] = sum0
    out[min(start + 1, count - 1)] = sum1
    out[min(start + 2, count - 1)] = sum2
    out[min(start + 3, count - 1)] = sum3


@register_inner_function
def add_block(vector: Floats, weights: Floats, block: Block, start: int, count: int) -> None:
    """Compute one block of `add_combination`. `count` is the total row count."""
    row0, row1, row2, row3 = block
    w0 = weights[_uint(start)]
    w1 = weights[_uint(start + 1)] if start + 1 < count else np.float32(0)
    w2 = weights[_uint(start + 2)] if start + 2 < count else np.float32(0)
    w3 = weights[_uint(start + 3)] if start + 3 < count else np.float32(0)
    for k in range(len(vector)):
        vector[k] += w0 * row0[k] + w1 * row1[k] + w2 * row2[k] + w3 * row3[k]


@register_inner_function
def add_product(out: Floats, left: Floats, right: Floats) -> None:
    """Add left[:, :n] @ right to `out`, for `out` (m, d) and `right` (n, d). m and n are multiples of BLOCK."""
    for i in range(0, len(out), BLOCK):
        out_a, out_b, out_c, out_d = _take_four(out, i)
        left_a, left_b, left_c, left_d = _take_four(left, i)
        for j in range(0, len(right), BLOCK):
            row0, row1, row2, row3 = _take_four(right, j)
            a, b, c, d = (
                _take_four(left_a, j),
                _take_four(left_b, j),
                _take_four(left_c, j),
                _take_four(left_d, j),
            )
            for k in range(len(row0)):
                x0, x1, x2, x3 = row0[k], row1[k], row2[k], row3[k]
                out_a[k] += a[0] * x0 + a[1] * x1 + a[2] * x2 + a[3] * x3
                out_b[k] += b[0] * x0 + b[1] * x1 + b[2] * x2 + b[3] * x3
                out_c[k] += c[0] * x0 + c[1] * x1 + c[2] * x2 + c[3] * x3
                out_d[k] += d[0] * x0 + d[1] * x1 + d[2] * x2 + d[3] * x3


@register_inner_function
def _take_four(array: Floats, start: int) -> tuple[Any, Any, Any, Any]:
    """Return array[start : start + 4] as a tuple: rows of a matrix, or values of a row."""
    return array[_uint(start)], array[_uint(start + 1)], array[_uint(start + 2)], array[_uint(start + 3)]
