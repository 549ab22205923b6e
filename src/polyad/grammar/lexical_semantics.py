"""Lexical entries of a CCG derivation, and their semantics as functions on trees."""

from typing import NamedTuple

from polyad.errors import PhraseError
from polyad.grammar.derivation import Semantics, saturate
from polyad.grammar.structure import PARTS_OF_SPEECH, ROLES, Node


class LexicalEntry(NamedTuple):
    """A word with a `pos` that takes arguments in `argument_roles`, in order, and then modifies in `role`.

    A function word has no `pos`. It returns its argument, or converts it to a modifier in `role`.

    >>> str(LexicalEntry("preposition", ("object",), "preposition"))
    'preposition taking object as preposition'
    """

    pos: str | None = None
    argument_roles: tuple[str, ...] = ()
    role: str | None = None

    def __str__(self) -> str:
        arguments = f" taking {', '.join(self.argument_roles)}" if self.argument_roles else ""
        role = f" as {self.role}" if self.role else ""
        return f"{self.pos or 'function word'}{arguments}{role}"

    @classmethod
    def from_name(cls, name: str) -> "LexicalEntry":
        """Parse the output of `str`."""
        rest, _, role = name.partition(" as ")
        pos, _, arguments = rest.partition(" taking ")
        roles = tuple(filter(None, arguments.split(", ")))
        entry = cls(None if pos == "function word" else pos, roles, role or None)
        if entry.pos not in (None, "negation", *PARTS_OF_SPEECH) or {*roles, entry.role} - {None, *ROLES}:
            raise PhraseError(f"{name!r} is not a lexical entry. Pass the `rule` of a derivation's leaf.")
        return entry

    def build_semantics(self, word: int) -> Semantics:
        if self.pos is not None:
            return self._curry(Node(self.pos, word), self.argument_roles)
        if role := self.role:
            return lambda argument: make_modifier(role, saturate(argument))
        return lambda argument: argument

    def _curry(self, node: Node, roles: tuple[str, ...]) -> Semantics:
        """Return a curried function that adds one argument to `node` for each of `roles`."""
        if roles:
            return lambda argument: self._curry(node.add_dependent(roles[0], saturate(argument)), roles[1:])
        return make_modifier(self.role, node) if self.role else node


def make_modifier(role: str, dependent: Node | None) -> Semantics:
    """Return the semantics of a modifier of any category, which adds `dependent` to its target's head."""

    def apply_modifier(target: Semantics) -> Semantics:
        if callable(target):
            return lambda x: apply_modifier(target(x))
        return dependent if target is None else target.add_dependent(role, dependent)

    return apply_modifier
