"""Tensor networks: tensors joined by wires, contracted without ever leaving factored form.

A wire is any hashable label. Axes that have the same wire share one index, as they share a letter in `einsum`.
"""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from polyad.arrays import Floats
from polyad.errors import InputError, UnsupportedError
from polyad.tensors.base import DENSE_LIMIT, Tensor
from polyad.tensors.cp import CPTensor

_Operand = tuple[Floats, tuple[Hashable, ...]]  # an array, and the wire of each of its axes


@dataclass(frozen=True, eq=False, repr=False)
class ProductTensor:
    """The outer product of tensors that each have some of the axes: `parts` pairs each with its axes.

    A word such as an adverb changes one wire and passes another through. As one CP tensor its rank would be
    the product of the two ranks; this way it is their sum.
    """

    parts: tuple[tuple[Tensor, tuple[int, ...]], ...]

    @property
    def shape(self) -> tuple[int, ...]:
        sizes = {axis: size for part, axes in self.parts for axis, size in zip(axes, part.shape, strict=True)}
        return tuple(sizes[axis] for axis in range(len(sizes)))

    @property
    def order(self) -> int:
        return len(self.shape)

    @property
    def parameter_count(self) -> int:
        return sum(part.parameter_count for part, _ in self.parts)

    def dense(self, limit: int = DENSE_LIMIT) -> Floats:
        _check_size(math.prod(self.shape), limit, repr(self))
        outer: Floats = reduce(np.multiply.outer, (part.dense(limit) for part, _ in self.parts))
        return outer.transpose(np.argsort([axis for _, axes in self.parts for axis in axes]))

    def factored(self, limit: int = DENSE_LIMIT) -> CPTensor:
        """Convert to one CP tensor, with a component for each combination of the parts' components.

        Raises UnsupportedError if its factors would have more entries than `limit`.
        """
        parts = [(part.factored(), axes) for part, axes in self.parts]
        ranks = [part.rank for part, _ in parts]
        _check_size(sum(self.shape) * math.prod(ranks), limit, f"The CP form of {self}")
        combinations = np.indices(ranks).reshape(len(ranks), -1)  # (parts, components)
        factors: dict[int, Floats] = {}
        for (part, axes), components in zip(parts, combinations, strict=True):
            factors |= {axis: factor[:, components] for axis, factor in zip(axes, part.arrays, strict=True)}
        return CPTensor(factors[axis] for axis in range(self.order))

    def __repr__(self) -> str:
        return f"ProductTensor(shape={self.shape}, ranks={tuple(part.rank for part, _ in self.parts)})"


def contract(
    network: Iterable[tuple[Tensor | ProductTensor, Sequence[Hashable]]], outputs: Sequence[Hashable]
) -> Floats:
    """Sum over every wire that is not an output. Each tensor comes with a wire for each of its axes.

    A CP tensor is its factor matrices, joined by one more wire for its rank. Wires are summed out cheapest
    first, so in a tree each step is a matrix times a vector, and two ranks meet only if two wires join them.
    """
    operands = [operand for tensor, wires in network for operand in _list_operands(tensor, wires)]
    sizes = _get_wire_sizes(operands)

    def count_entries(wires: Sequence[Hashable]) -> int:
        return math.prod(sizes[wire] for wire in wires)

    pending = [wire for wire in sizes if wire not in set(outputs)]
    while pending:
        cheapest = min(pending, key=lambda wire: count_entries(_find_adjacent_wires(wire, operands)))
        pending.remove(cheapest)
        remaining = _find_adjacent_wires(cheapest, operands)
        _check_size(count_entries(remaining), DENSE_LIMIT, "A step of this contraction")
        joined = [(array, wires) for array, wires in operands if cheapest in wires]
        operands = [(array, wires) for array, wires in operands if cheapest not in wires]
        operands.append((_contract_operands(joined, remaining), remaining))
    _check_size(count_entries(outputs), DENSE_LIMIT, "The result")
    return _contract_operands(operands, outputs)


def _list_operands(tensor: Tensor | ProductTensor, wires: Sequence[Hashable]) -> list[_Operand]:
    """Return the factor matrices of `tensor`. Those of one CP tensor share a new wire, for its rank."""
    if len(wires) != tensor.order:
        raise InputError(f"{tensor} has {tensor.order} axes, but {len(wires)} wires.")
    if isinstance(tensor, ProductTensor):
        parts = (_list_operands(part, [wires[axis] for axis in axes]) for part, axes in tensor.parts)
        return [operand for part in parts for operand in part]
    rank_wire = object()
    return [(matrix, (wire, rank_wire)) for matrix, wire in zip(tensor.factored().arrays, wires, strict=True)]


def _get_wire_sizes(operands: list[_Operand]) -> dict[Hashable, int]:
    sizes: dict[Hashable, int] = {}
    for array, wires in operands:
        for wire, size in zip(wires, array.shape, strict=True):
            if sizes.setdefault(wire, size) != size:
                raise InputError(f"One wire joins axes of the sizes {sizes[wire]} and {size}.")
    return sizes


def _find_adjacent_wires(wire: Hashable, operands: list[_Operand]) -> tuple[Hashable, ...]:
    """Return the other wires of the operands that have `wire`: the axes that remain after summing over it."""
    adjacent = (other for _, wires in operands if wire in wires for other in wires)
    return tuple(other for other in dict.fromkeys(adjacent) if other != wire)


def _contract_operands(operands: list[_Operand], outputs: Sequence[Hashable]) -> Floats:
    subscripts: dict[Hashable, int] = {}  # einsum requires small integers
    arguments: list[Any] = []
    for array, wires in operands:
        arguments += [array, [subscripts.setdefault(wire, len(subscripts)) for wire in wires]]
    result: Floats = np.einsum(*arguments, [subscripts[wire] for wire in outputs], optimize=True)
    return result


def _check_size(entries: int, limit: int, name: str) -> None:
    if entries > limit:
        raise UnsupportedError(f"{name} has {entries:,} entries, over the limit {limit:,}. Keep it factored.")
