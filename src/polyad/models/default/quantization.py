"""Matrices kept in one byte or half a byte for each number, with a scale for each row."""

from typing import NamedTuple

import numpy as np

from polyad.arrays import Array, Floats, Ints, split_into_slices

_BATCH = 512  # rows that stay in the processor's cache
# From this many columns, half a byte is enough: rounding errors average out, and a cosine moves by about 0.01.
_PACKED_FROM = 128
_LEVELS = 16  # of half a byte
MIDDLE_LEVEL = np.float32((_LEVELS - 1) / 2)  # the level that would stand for 0
_STEP = 0.3352  # between the levels, in standard deviations; the best for normally distributed numbers
_TINY = 1e-20  # keeps a zero row from being divided by zero


class QuantizedMatrix(NamedTuple):
    """A (n, d) matrix whose row i is scales[i] times the numbers that its codes stand for.

    An int8 code is the number itself. A uint8 code packs the levels of columns j and j + d / 2 into its two halves.
    """

    codes: Array
    scales: Floats  # (n,)

    @classmethod
    def of(cls, rows: Floats) -> "QuantizedMatrix":
        """(n, d) rows. Packed ones keep their lengths exactly."""
        width = rows.shape[1]
        if width < _PACKED_FROM or width % 2:
            scales = (np.abs(rows).max(axis=1, initial=_TINY) / np.iinfo(np.int8).max).astype(np.float32)
            return cls(np.rint(rows / scales[:, None]).astype(np.int8), scales)
        lengths = np.linalg.norm(rows, axis=1)
        steps = np.maximum(_STEP * lengths / width**0.5, _TINY)
        levels = np.clip(np.floor(rows / steps[:, None]) + _LEVELS // 2, 0, _LEVELS - 1).astype(np.uint8)
        scales = lengths / np.linalg.norm(levels - MIDDLE_LEVEL, axis=1)
        return cls(levels[:, : width // 2] << 4 | levels[:, width // 2 :], scales.astype(np.float32))

    @property
    def is_packed(self) -> bool:
        return bool(self.codes.dtype == np.uint8)

    @property
    def width(self) -> int:
        return int(self.codes.shape[1]) * (2 if self.is_packed else 1)

    def parts(self, blocks: dict[str, slice]) -> dict[str, "QuantizedMatrix"]:
        return {name: QuantizedMatrix(self.codes[rows], self.scales[rows]) for name, rows in blocks.items()}

    def unscaled(self, rows: Ints) -> Floats:
        """(len(rows), d) float32, before each row is multiplied by its scale."""
        codes = self.codes.take(rows, axis=0)
        if not self.is_packed:
            return codes.astype(np.float32)
        values: Floats = np.hstack([codes >> 4, codes & 0b1111]).astype(np.float32)
        values -= MIDDLE_LEVEL
        return values

    def take(self, rows: Ints) -> Floats:
        """(len(rows), d) float32."""
        values = self.unscaled(rows)
        values *= self.scales[rows][:, None]
        return values

    def dots(self, rows: Ints, vectors: Floats) -> Floats:
        """(n,), (k, d) -> (k, n): the dot product of each vector with each of these rows."""
        dots = np.empty((len(vectors), len(rows)), np.float32)
        first, second = np.array_split(vectors, 2, axis=1)
        for part in split_into_slices(len(rows), _BATCH):
            codes = self.codes.take(rows[part], axis=0).T
            if self.is_packed:  # each half by itself, which saves two passes over the unpacked numbers
                dots[:, part] = first @ (codes >> 4).astype(np.float32)
                dots[:, part] += second @ (codes & 0b1111).astype(np.float32)
            else:
                dots[:, part] = vectors @ codes.astype(np.float32)
        if self.is_packed:
            dots -= MIDDLE_LEVEL * vectors.sum(axis=1, keepdims=True)
        dots *= self.scales[rows]
        return dots

    def whole(self) -> Floats:
        return self.take(np.arange(len(self.codes)))

    def unit(self) -> "QuantizedMatrix":
        """The same rows, of length 1. A zero row stays zero."""
        every_row = QuantizedMatrix(self.codes, np.ones_like(self.scales)), np.arange(len(self.codes))
        lengths = np.sqrt(products(every_row, every_row))
        return QuantizedMatrix(self.codes, np.sign(self.scales) / np.where(lengths, lengths, np.inf))


class Unpacked:
    """A quantised matrix as floats. A row is filled in when first asked for, and only then takes memory."""

    def __init__(self, table: QuantizedMatrix) -> None:
        self.table = table
        self._is_filled = np.zeros(len(table.codes), bool)
        self._rows = np.zeros((len(table.codes), table.width), np.float32)

    def take(self, rows: Ints) -> Floats:
        """(*rows.shape, d) float32."""
        if len(unfilled := rows[~self._is_filled[rows]]):
            missing = np.array(list(set(unfilled.tolist())))  # a frequent word comes many times
            self._rows[missing] = self.table.take(missing)
            self._is_filled[missing] = True
        return self._rows.take(rows, axis=0)


def products(*factors: tuple[QuantizedMatrix, Ints], times: Floats | None = None) -> Floats:
    """(n,): sum_d times[d] * a[rows_a[i], d] * b[rows_b[i], d] * ..., for the factors (a, rows_a), (b, rows_b), ...

    Where words are ranked for one place in a phrase, all factors but one repeat a row, which is read once.
    """
    first_table, first_rows = factors[0]
    size = len(first_rows)
    fixed = np.ones(first_table.width, np.float32) if times is None else times
    varying = []
    for table, rows in factors:
        if size and (rows == rows[0]).all():
            fixed = fixed * table.take(rows[:1]).ravel()
        else:
            varying.append((table, rows))
    if not varying:
        return np.full(size, fixed.sum(), np.float32)
    if len(varying) == 1:
        ((table, rows),) = varying
        return table.dots(rows, fixed[None]).ravel()
    sums = np.empty(size, np.float32)
    for part in split_into_slices(size, _BATCH):
        product, *others = (table.unscaled(rows[part]) for table, rows in varying)
        for other in others:
            product *= other
        sums[part] = product @ fixed
    for table, rows in varying:
        sums *= table.scales[rows]
    return sums
