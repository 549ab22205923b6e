"""CCG derivations. Each step combines categories and their semantics, which yields a tree of content words."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from polyad.errors import PhraseError
from polyad.grammar.category import (
    BACKWARD,
    FORWARD,
    Category,
    Function,
    compose,
    parse_category,
    reverse_slash,
)
from polyad.grammar.structure import Node

# Semantics is a Node, or a function from the semantics of a category's argument to that of its result.
# None is an omitted argument.
Semantics = Any

# Binary rule -> (side of the function's argument, degree of composition).
COMBINATORS = {
    ">": (FORWARD, 0),
    "<": (BACKWARD, 0),
    ">B": (FORWARD, 1),
    "<B": (BACKWARD, 1),
    ">B2": (FORWARD, 2),
    "<B2": (BACKWARD, 2),
}
RAISING = (">T", "<T")  # type raising, forward and backward


@dataclass(frozen=True)
class Derivation:
    """A constituent with its category and the rule that built it."""

    category: Category
    rule: str  # the combinator or, in a leaf, the lexical entry
    children: tuple[Derivation, ...] = ()  # empty in a leaf
    position: int = -1  # a leaf's token index
    # Computes this constituent's semantics from that of its parts.
    semantics: Callable[..., Semantics] = field(default=lambda: None, compare=False, repr=False)

    def leaves(self) -> Iterator[Derivation]:
        if not self.children:
            yield self
        for child in self.children:
            yield from child.leaves()

    def interpret(self) -> Semantics:
        return self.semantics(*[child.interpret() for child in self.children])

    def tree(self) -> Node | None:
        """Return the tree of content words, in which each word is its token's position."""
        return saturate(self.interpret())


def saturate(semantics: Semantics) -> Node | None:
    """Apply `semantics` with all its arguments omitted."""
    while callable(semantics):
        semantics = semantics(None)
    node: Node | None = semantics
    return node


def word(category: str, position: int) -> Derivation:
    r"""Create the derivation of one word, for use with `combine`.

    Args:
        category: its CCG category.
        position: its index in the sentence, and in the list of tensors that `evaluate` takes.

    Returns:
        A derivation with no parts.

    Raises:
        PhraseError: if the category is malformed.

    Example:
        word(r"(S\NP)/NP", 1)
    """
    return Derivation(parse_category(category), "word", (), position)


def apply_combinator(left: Category, rule: str, right: Category) -> Category | None:
    """Return the category that `rule`, a key of COMBINATORS, yields, or None if it does not apply."""
    slash, degree = COMBINATORS[rule]
    function, argument = (left, right) if slash == FORWARD else (right, left)
    return compose(function, slash, argument, degree)


def combine(left: Derivation, right: Derivation, rule: str | None = None) -> Derivation:
    r"""Combine two adjacent constituents.

    Args:
        left, right: the constituents.
        rule: application (> or <), or composition (>B, <B, >B2 or <B2). By default, the first that applies.

    Returns:
        The combined derivation.

    Raises:
        PhraseError: if the categories do not combine, or there is no such rule.

    Example:
        combine(word("NP", 0), word(r"S\NP", 1))
    """
    if rule and rule not in COMBINATORS:
        raise PhraseError(f"There is no rule {rule!r}. Name one of: {', '.join(COMBINATORS)}")
    for name in [rule] if rule else COMBINATORS:
        if category := apply_combinator(left.category, name, right.category):
            return Derivation(category, name, (left, right), semantics=partial(_combine_semantics, name))
    rule_suffix = f" by {rule}" if rule else ""
    raise PhraseError(f"{left.category} and {right.category} do not combine{rule_suffix}.")


def raise_type(part: Derivation, result: Category, slash: str = FORWARD) -> Derivation:
    r"""Type-raise `part` into a function over the functions that take it as an argument.

    Args:
        part: a constituent of any category X.
        result: the category T.
        slash: / for X => T/(T\X), or \ for X => T\(T/X).

    Returns:
        The raised constituent.

    Example:
        raise_type(word("NP", 0), parse_category("S"))
    """
    category = Function(result, slash, Function(result, reverse_slash(slash), part.category))
    rule = ">T" if slash == FORWARD else "<T"
    return Derivation(category, rule, (part,), semantics=lambda argument: lambda function: function(argument))


def _combine_semantics(rule: str, left: Semantics, right: Semantics) -> Semantics:
    slash, degree = COMBINATORS[rule]
    function, argument = (left, right) if slash == FORWARD else (right, left)
    return _compose_semantics(function, argument, degree)


def _compose_semantics(function: Semantics, argument: Semantics, degree: int) -> Semantics:
    """Return function(argument) at `degree` 0, x -> function(argument(x)) at `degree` 1, and so on."""
    if degree == 0:
        return function(argument)
    return lambda x: _compose_semantics(function, argument(x), degree - 1)
