"""Categories of Combinatory Categorial Grammar, and the rules that combine them."""

from __future__ import annotations

import re
from collections import deque
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from polyad.errors import PhraseError

MAX_CHARACTERS = 200
FORWARD, BACKWARD = "/", "\\"  # the argument is on the right, or on the left


class Atom(NamedTuple):
    """A basic category, such as NP, or S[dcl] with the feature "dcl"."""

    name: str
    feature: str = ""

    def __str__(self) -> str:
        return f"{self.name}[{self.feature}]" if self.feature else self.name


class Function(NamedTuple):
    r"""A category that yields `result` from an `argument` on its right (/) or left (\)."""

    result: Category
    slash: str
    argument: Category

    def __str__(self) -> str:
        return f"{_format_operand(self.result)}{self.slash}{_format_operand(self.argument)}"


Category: TypeAlias = Atom | Function

# An atom with its feature, or any other character.
_TOKEN = re.compile(r"(?P<name>[^\s()\[\]/\\]+)(?:\[(?P<feature>\w+)\])?|\S")


def _format_operand(category: Category) -> str:
    return f"({category})" if isinstance(category, Function) else str(category)


@lru_cache(maxsize=4096)
def parse_category(text: str) -> Category:
    r"""Parse a CCG category in standard notation.

    Args:
        text: atoms, slashes and brackets, as in (S[dcl]\NP)/NP. Slashes group to the left.

    Returns:
        An `Atom`, or a `Function` with its `result`, `slash` and `argument`.

    Raises:
        PhraseError: if the text is malformed, or has more than 200 characters.

    Example:
        >>> print(parse_category(r"S[dcl]\NP/NP"))
        (S[dcl]\NP)/NP
    """
    error = PhraseError(f"'{text[:MAX_CHARACTERS]}' is not a CCG category such as N/N or (S\\NP)/NP.")
    if len(text) > MAX_CHARACTERS:
        raise error
    tokens = deque(_TOKEN.finditer(text))

    def skip_bracket(bracket: str) -> None:
        if not tokens or tokens.popleft().group() != bracket:
            raise error

    def parse_operand() -> Category:
        if tokens and tokens[0]["name"]:
            return Atom(*tokens.popleft().groups(default=""))
        skip_bracket("(")
        inner_category = parse_chain()
        skip_bracket(")")
        return inner_category

    def parse_chain() -> Category:
        category = parse_operand()
        while tokens and tokens[0].group() in (FORWARD, BACKWARD):
            slash = tokens.popleft().group()
            category = Function(category, slash, parse_operand())
        return category

    category = parse_chain()
    if tokens:
        raise error
    return category


def reverse_slash(slash: str) -> str:
    return BACKWARD if slash == FORWARD else FORWARD


def is_compatible(left: Category, right: Category) -> bool:
    """Return whether `left` and `right` are equal, except for features that one of them omits."""
    if isinstance(left, Function) and isinstance(right, Function):
        is_same_result = left.slash == right.slash and is_compatible(left.result, right.result)
        return is_same_result and is_compatible(left.argument, right.argument)
    if isinstance(left, Atom) and isinstance(right, Atom):
        return left.name == right.name and (left.feature in ("", right.feature) or not right.feature)
    return False


def compose(function: Category, slash: str, operand: Category, degree: int = 0) -> Category | None:
    """Apply X/Y Y => X at `degree` 0, X/Y Y/Z => X/Z at `degree` 1, and so on; Z may have either slash.

    A modifier, X/X, keeps its argument's features. The result is None if the two do not combine.
    """
    if degree and isinstance(operand, Function):
        result = compose(function, slash, operand.result, degree - 1)
        return Function(result, operand.slash, operand.argument) if result else None
    if degree or not isinstance(function, Function):
        return None
    if function.slash == slash and is_compatible(function.argument, operand):
        return operand if function.result == function.argument else function.result
    return None
