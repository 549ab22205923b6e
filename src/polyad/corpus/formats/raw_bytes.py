"""Byte-level primitives for compiled scanners, which create no strings.

`data` always ends in a newline, so a search that stops at one cannot overrun the buffer.
"""

import numpy as np

from polyad.arrays import Array, Ints
from polyad.utils.jit import compile_kernel, register_inner_function

NEWLINE, SPACE, _ZERO = b"\n 0"
_MAX_DIGITS = 9


def to_byte_array(text: bytes) -> Array:
    """Convert `text` to an array, which compiled code can use as a constant."""
    return np.frombuffer(text, np.uint8)


BOM = to_byte_array(b"\xef\xbb\xbf")


@register_inner_function
def get_byte(data: Array, offset: int) -> int:
    """Return data[offset]. The unsigned index avoids Numba's negative-index check in hot loops."""
    return data[np.uint64(offset)]  # type: ignore[no-any-return]


@register_inner_function
def find_byte(data: Array, offset: int, end: int, byte: int) -> int:
    """Return the first offset of `byte` in data[offset:end], or `end` if it is absent."""
    while offset < end and get_byte(data, offset) != byte:
        offset += 1
    return min(offset, end)


@register_inner_function
def has_prefix(data: Array, offset: int, prefix: Array) -> bool:
    """Return whether `prefix`, which must not contain a newline, occurs at `offset`."""
    length = 0
    while length < len(prefix) and data[offset + length] == prefix[length]:
        length += 1
    return length == len(prefix)


@register_inner_function
def skip_spaces(data: Array, offset: int, end: int) -> int:
    while offset < end and data[offset] <= SPACE:
        offset += 1
    return offset


@register_inner_function
def parse_integer(data: Array, start: int) -> tuple[int, int]:
    """Return the integer at `start` (-1 if there is none) and its end offset."""
    value, end = 0, start
    while _ZERO <= get_byte(data, end) <= _ZERO + 9 and end - start < _MAX_DIGITS:
        value = 10 * value + get_byte(data, end) - _ZERO
        end += 1
    return value if end > start else -1, end


@compile_kernel
def count_lines(data: Array) -> int:
    line_count = 0
    for offset in range(len(data)):
        line_count += data[offset] == NEWLINE
    return line_count


def join_spans(data: Array, spans: Ints) -> bytes:
    """Concatenate the (n, 2) `spans` of `data`, each followed by a newline."""
    starts, ends = spans.T
    lines = np.full((ends - starts + 1).sum(), NEWLINE, np.uint8)
    _copy_spans(data, np.ascontiguousarray(spans), lines)
    return lines.tobytes()


@compile_kernel
def _copy_spans(data: Array, spans: Ints, lines: Array) -> None:
    offset = 0
    for row in range(len(spans)):
        span, line = data[spans[row, 0] : spans[row, 1]], lines[offset:]
        for k in range(len(span)):
            line[k] = span[k]
        offset += len(span) + 1
