"""Derivations as tensor networks. Each atom of a word's category is one axis of its tensor.

Axes are the result, then the arguments in reading order. An argument that is itself a function has all its
own axes there, in the same order. Combinators only connect wires, so they cost nothing.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

from polyad.arrays import Floats
from polyad.errors import UnsupportedError
from polyad.grammar.category import FORWARD, Atom, Category, Function
from polyad.grammar.derivation import COMBINATORS, RAISING, Derivation, Semantics
from polyad.grammar.structure import Node
from polyad.tensors.base import Tensor
from polyad.tensors.contraction import ProductTensor, contract

AnyTensor = Tensor | ProductTensor


class _Arrow(NamedTuple):
    """The wires of a function category."""

    result: "_Wires"
    argument: "_Wires"


_Wires = Any  # a wire id for an atom, and an _Arrow for a function


def _allocate_wires(category: Category, wire_ids: Iterator[int]) -> _Wires:
    if isinstance(category, Atom):
        return next(wire_ids)
    return _Arrow(_allocate_wires(category.result, wire_ids), _allocate_wires(category.argument, wire_ids))


def _sort_wires(category: Category, wires: _Wires) -> list[int]:
    left: list[int] = []
    right: list[int] = []
    while isinstance(category, Function):  # the nearest arguments come first
        argument_wires = _sort_wires(category.argument, wires.argument)
        if category.slash == FORWARD:
            right = right + argument_wires
        else:
            left = argument_wires + left
        category, wires = category.result, wires.result
    return [wires, *left, *right]


def evaluate(
    derivation: Derivation,
    tensors: Sequence[AnyTensor],
    changes: Callable[[Derivation], AnyTensor] | None = None,
) -> Floats:
    r"""Contract the tensors of a sentence's words along a derivation.

    Args:
        derivation: as `word` and `combine` build it.
        tensors: one for each position, with an axis for each atom of the word's category.
        changes: returns the tensor of each type-changing rule, which acts as an empty word of category
            new/old. By default, such a rule is the identity.

    Returns:
        A dense array with the axes of the derivation's category.

    Raises:
        UnsupportedError: if a rule is not a contraction, or the result is too large to be dense.

    Example:
        evaluate(combine(word("NP", 0), word(r"S\NP", 1)), [dogs, bark])
    """
    network = _TensorNetwork(tensors, changes)
    outputs = _sort_wires(derivation.category, network.add(derivation))
    factors = [(tensor, list(map(network.find, wires))) for tensor, wires in network.factors]
    return contract(factors, list(map(network.find, outputs)))


class _TensorNetwork:
    """Tensors with a wire on each axis. Connected wires are merged by union-find."""

    def __init__(
        self, tensors: Sequence[AnyTensor], changes: Callable[[Derivation], AnyTensor] | None
    ) -> None:
        self.factors: list[tuple[AnyTensor, list[int]]] = []
        self._tensors = tensors
        self._get_rule_tensor = changes
        self._wire_ids = count()
        self._parents: dict[int, int] = {}

    def add(self, node: Derivation) -> _Wires:
        """Add the constituent `node`, and return the wires of its category."""
        children = [self.add(child) for child in node.children]
        wires = _allocate_wires(node.category, self._wire_ids)
        if not children:
            self.factors.append((self._tensors[node.position], _sort_wires(node.category, wires)))
        elif node.rule in COMBINATORS:
            slash, degree = COMBINATORS[node.rule]
            function, argument = children if slash == FORWARD else reversed(children)
            self._unify(wires, self._compose(function, argument, degree))
        elif node.rule in RAISING:
            self._unify(wires.argument, _Arrow(wires.result, children[0]))
        elif len(children) == 2:
            raise UnsupportedError(f"The rule {node.rule!r} is not a contraction of tensors.")
        elif self._get_rule_tensor is None:
            self._unify(wires, children[0])
        else:
            rule_category = Function(node.category, FORWARD, node.children[0].category)
            rule_wires = _sort_wires(rule_category, _Arrow(wires, children[0]))
            self.factors.append((self._get_rule_tensor(node), rule_wires))
        return wires

    def find(self, wire: int) -> int:
        """Return the representative of the wires connected to `wire`."""
        while wire in self._parents:
            wire = self._parents[wire]
        return wire

    def _unify(self, left: _Wires, right: _Wires) -> None:
        if isinstance(left, _Arrow) != isinstance(right, _Arrow):
            raise UnsupportedError("The derivation changes a category's order, which takes a tensor.")
        if isinstance(left, _Arrow):
            self._unify(left.result, right.result)
            self._unify(left.argument, right.argument)
        elif self.find(left) != self.find(right):
            self._parents[self.find(left)] = self.find(right)

    def _compose(self, function: _Wires, argument: _Wires, degree: int) -> _Wires:
        if degree:
            return _Arrow(self._compose(function, argument.result, degree - 1), argument.argument)
        self._unify(function.argument, argument)
        return function.result


class AxisOutput(NamedTuple):
    """A word's output on one axis: a tree with placeholders for other axes, or None.

    In the tree, slot 0 is the word itself and slot 1 + i is the placeholder for axis i.
    """

    axis: int
    pos: str
    tree: Node | None


def decompose_semantics(category: Category, semantics: Semantics) -> list[AxisOutput]:
    r"""Split `semantics` by output axis, by calling it with a placeholder for each argument.

    An adverb, (S\NP)\(S\NP), has two outputs: it passes the subject to the verb, and adds itself to the clause.
    """
    all_wires = _allocate_wires(category, count())
    axis_by_wire = {wire: axis for axis, wire in enumerate(_sort_wires(category, all_wires))}
    outputs: list[AxisOutput] = []

    def get_pos(atom: Atom) -> str:
        return "verb" if atom.name.startswith("S") else "noun"

    def make_placeholder(category: Category, wires: _Wires) -> Semantics:
        """Return a placeholder for an input. If it is a function, its arguments are emitted as outputs."""
        if isinstance(category, Atom):
            return Node(get_pos(category), 1 + axis_by_wire[wires])

        def apply_placeholder(argument: Semantics) -> Semantics:
            emit(category.argument, wires.argument, argument)
            return make_placeholder(category.result, wires.result)

        return apply_placeholder

    def emit(category: Category, wires: _Wires, value: Semantics) -> None:
        """Record `value` as an output. A function is first called with placeholders."""
        if isinstance(category, Atom):
            tree = value and value.drop_role("particle")
            outputs.append(AxisOutput(axis_by_wire[wires], get_pos(category), tree))
        else:
            emit(category.result, wires.result, value(make_placeholder(category.argument, wires.argument)))

    emit(category, all_wires, semantics)
    return outputs
