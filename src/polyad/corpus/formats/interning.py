"""Interning of byte spans: equal spans get the same id, so only unique spans are decoded."""

from typing import NamedTuple

import numpy as np

from polyad.arrays import Array, Ints
from polyad.corpus.formats.raw_bytes import get_byte
from polyad.utils.jit import register_inner_function

_INITIAL_SLOTS, _GROWTH_FACTOR = 1 << 12, 4
_HASH_MULTIPLIER = 0x2545F4914F6CDD1D  # odd and bit-dense, so that the product depends on every byte
_SPANS, _SLOTS = range(2)


class Interner(NamedTuple):
    """An open-addressing hash table. The active prefix of `slots` grows with the load."""

    spans: Ints  # (capacity, 2) first occurrence of each unique span
    slots: Ints  # 1 + a row of `spans`, or 0 if free
    sizes: Ints  # (2,) number of spans and of active slots

    def get_unique_spans(self) -> Ints:
        return self.spans[: self.sizes[_SPANS]]


def create_interner(capacity: int) -> Interner:
    slots = np.zeros(2 * _GROWTH_FACTOR * capacity + _INITIAL_SLOTS, np.int32)
    return Interner(np.empty((capacity, 2), np.int32), slots, np.array([0, _INITIAL_SLOTS]))


@register_inner_function
def intern(interner: Interner, data: Array, start: int, end: int) -> int:
    """Return the id of data[start:end]. Ids are assigned consecutively from 0."""
    spans, slots, sizes = interner
    slot = _hash_span(data, start, end, sizes[_SLOTS])
    while slots[slot]:
        row = slots[slot] - 1
        row_start, length = spans[row, 0], end - start
        if spans[row, 1] - row_start == length and _is_equal(data, start, row_start, length):
            return int(row)
        slot = (slot + 1) & (sizes[_SLOTS] - 1)
    row = sizes[_SPANS]
    spans[row, 0], spans[row, 1], slots[slot] = start, end, row + 1
    sizes[_SPANS] += 1
    if 2 * sizes[_SPANS] > sizes[_SLOTS]:
        _expand_table(interner, data)
    return int(row)


@register_inner_function
def _expand_table(interner: Interner, data: Array) -> None:
    spans, slots, sizes = interner
    for slot in range(sizes[_SLOTS]):
        slots[slot] = 0
    sizes[_SLOTS] *= _GROWTH_FACTOR
    for row in range(sizes[_SPANS]):
        slot = _hash_span(data, np.int64(spans[row, 0]), np.int64(spans[row, 1]), sizes[_SLOTS])
        while slots[slot]:
            slot = (slot + 1) & (sizes[_SLOTS] - 1)
        slots[slot] = row + 1


@register_inner_function
def _hash_span(data: Array, start: int | np.int64, end: int | np.int64, slot_count: int) -> int:
    """Hash data[start:end] into range(slot_count). `slot_count` must be a power of 2."""
    hash_value = 0
    for offset in range(start, end):
        hash_value = 257 * hash_value + get_byte(data, offset)
    return ((hash_value ^ hash_value >> 32) * _HASH_MULTIPLIER >> 32) & (slot_count - 1)


@register_inner_function
def _is_equal(data: Array, left: int, right: int, length: int) -> bool:
    offset = 0
    while offset < length and get_byte(data, left + offset) == get_byte(data, right + offset):
        offset += 1
    return offset == length
