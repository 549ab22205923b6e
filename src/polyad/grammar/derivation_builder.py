"""Build the CCG derivation that a tree of content words implies.

A head takes its dependents nearest first, right before left. Its arguments are part of its category; any other
dependent modifies the head's current category. Function words attach to the constituent that follows them.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from polyad.grammar.category import BACKWARD, FORWARD, Atom, Category, Function
from polyad.grammar.derivation import Derivation, combine, raise_type, saturate
from polyad.grammar.lexical_semantics import LexicalEntry, make_modifier
from polyad.grammar.structure import Node

_ARGUMENT_ROLES = ("subject", "object", "recipient", "complement")
_N, _NP, _PP = Atom("N"), Atom("NP"), Atom("PP")
_S, _PASSIVE = Atom("S", "dcl"), Atom("S", "pss")


class _Argument(NamedTuple):
    role: str
    slash: str
    category: Category


class _Modifier(NamedTuple):
    r"""The category, X/X or X\X, and the role of a dependent that is not an argument."""

    category: Function
    role: str


def build_derivation(
    tree: Node, function_words: Iterable[int], determiners: Iterable[int], particles: Iterable[int]
) -> Derivation:
    """Build the derivation of `tree`. All words are token positions.

    Args:
        function_words: the words outside `tree`, including `determiners` and `particles`.
    """
    builder = _DerivationBuilder(tree, set(function_words), set(determiners), set(particles))
    constituent = builder.attach_preceding_words(builder.build_phrase(tree))
    return builder.attach_following_words(constituent, builder.pending_words)


@dataclass
class _DerivationBuilder:
    root: Node
    pending_words: set[int]  # function words that are not yet in a constituent
    determiners: set[int]
    particles: set[int]

    def build_phrase(self, node: Node, modifier: _Modifier | None = None) -> Derivation:
        """Derive `node` with all its dependents: as `modifier` if given, otherwise as an argument."""
        left, right = _split_dependents(node)
        is_lexical = modifier is not None and _is_lexical_modifier(node, modifier.role)
        gap = None if node is self.root else _find_gap(node, modifier)
        constituent = _build_head(node, gap, modifier if is_lexical else None)

        particles = self.particles if node.kind == "verb" else set()
        constituent = self.attach_following_words(constituent, particles)
        for role, dependent in right:
            constituent = self._attach_right(constituent, role, dependent)
            constituent = self.attach_following_words(constituent, particles)
        for role, dependent in left:
            if role != "possessor":  # its "'s" goes with the possessor
                constituent = self.attach_preceding_words(constituent)
            constituent = self._attach_left(constituent, role, dependent)
        if is_lexical:
            return constituent
        if node.kind == "noun":
            constituent = self._build_noun_phrase(constituent)
        return self._convert_to_modifier(constituent, modifier) if modifier else constituent

    def _attach_right(self, head: Derivation, role: str, dependent: Node) -> Derivation:
        if role in _ARGUMENT_ROLES:
            argument = self.attach_preceding_words(self.build_phrase(dependent))
            return combine(head, _make_declarative(argument), ">")
        modifier = _Modifier(Function(head.category, BACKWARD, head.category), role)
        return combine(head, self.attach_preceding_words(self.build_phrase(dependent, modifier)), "<")

    def _attach_left(self, head: Derivation, role: str, dependent: Node) -> Derivation:
        if role not in _ARGUMENT_ROLES:
            modifier = _Modifier(Function(head.category, FORWARD, head.category), role)
            return combine(self.build_phrase(dependent, modifier), head, ">")
        argument = _make_declarative(self.build_phrase(dependent))
        match head.category:
            case Function(Function(result=clause), slash="/"):
                # The verb still lacks its object, as in "that the vet fed", so the subject is raised and composed.
                return combine(raise_type(argument, clause), head, ">B")
        return combine(argument, head, "<")

    def _build_noun_phrase(self, noun: Derivation) -> Derivation:
        """Convert N to NP by its first determiner, or by a unary rule if it has none."""
        while (position := _get_first(noun) - 1) in self.pending_words and position in self.determiners:
            result = _N if position - 1 in self.determiners else _NP
            noun = combine(self._take_word(position, Function(result, FORWARD, _N)), noun)
            if result == _NP:
                return noun
        return Derivation(_NP, "bare noun", (noun,), semantics=lambda x: x)

    def _convert_to_modifier(self, constituent: Derivation, modifier: _Modifier) -> Derivation:
        """Convert `constituent` by its marker, such as "that", "and" or a following "'s", or by a unary rule."""
        category, role = modifier
        if role == "possessor" and (position := _get_last(constituent) + 1) in self.pending_words:
            clitic = self._take_word(position, Function(category, BACKWARD, constituent.category), role)
            return combine(constituent, clitic, "<")
        marker = _get_first(constituent)
        if role not in ("adjective", "modifier"):  # words before these belong to the noun
            while marker - 1 in self.pending_words:
                marker -= 1
        if marker == _get_first(constituent):
            return Derivation(
                category, role, (constituent,), semantics=lambda x: make_modifier(role, saturate(x))
            )
        self.pending_words.remove(marker)  # the words after it attach first
        constituent = self.attach_preceding_words(constituent)
        marker_leaf = self._take_word(marker, Function(category, FORWARD, constituent.category), role)
        return combine(marker_leaf, constituent, ">")

    def attach_preceding_words(self, constituent: Derivation) -> Derivation:
        while (position := _get_first(constituent) - 1) in self.pending_words:
            category = Function(_make_active(constituent.category), FORWARD, constituent.category)
            constituent = combine(self._take_word(position, category), constituent, ">")
        return constituent

    def attach_following_words(self, constituent: Derivation, allowed_positions: set[int]) -> Derivation:
        while (
            position := _get_last(constituent) + 1
        ) in self.pending_words and position in allowed_positions:
            category = Function(constituent.category, BACKWARD, constituent.category)
            constituent = combine(constituent, self._take_word(position, category), "<")
        return constituent

    def _take_word(self, position: int, category: Category, role: str | None = None) -> Derivation:
        self.pending_words.discard(position)
        return _make_leaf(category, LexicalEntry(role=role), position)


def _split_dependents(node: Node) -> tuple[list[tuple[str, Node]], list[tuple[str, Node]]]:
    """Return the left and the right dependents, nearest first. Numbers are derived as determiners instead."""
    dependents = [(role, dependent) for role, dependent in node.dependents if role != "number"]
    dependents.sort(key=lambda pair: abs(pair[1].word - node.word))
    left = [pair for pair in dependents if pair[1].word < node.word]
    return left, [pair for pair in dependents if pair[1].word > node.word]


def _is_lexical_modifier(node: Node, role: str) -> bool:
    """Return whether the word's own category can be a modifier's, as for "red" and "in"."""
    if node.kind == "verb" or (node.kind == "noun" and role != "modifier"):
        return False
    return all(name in _ARGUMENT_ROLES or name == "number" for name, _ in node.dependents)


def _build_head(node: Node, gap: _Argument | None, modifier: _Modifier | None) -> Derivation:
    """Build the leaf of a content word. Its category takes the arguments in the order in which they attach."""
    left, right = _split_dependents(node)
    arguments = [
        _Argument(role, slash, _get_argument_category(dependent))
        for slash, dependents in ((FORWARD, right), (BACKWARD, left))
        for role, dependent in dependents
        if role in _ARGUMENT_ROLES
    ]
    if gap:
        arguments = [gap, *arguments] if gap.slash == FORWARD else [*arguments, gap]

    category: Category
    if modifier:
        category = modifier.category
    elif node.kind == "verb" and [role for role, slash, _ in arguments if slash == BACKWARD] == ["object"]:
        category = _PASSIVE
    else:
        category = _N if node.kind == "noun" else _get_atom(node)
    for argument in reversed(arguments):
        category = Function(category, argument.slash, argument.category)
    roles = tuple(argument.role for argument in arguments)
    entry = LexicalEntry(node.kind, roles, modifier.role if modifier else None)
    return _make_leaf(category, entry, node.word)


def _find_gap(node: Node, modifier: _Modifier | None) -> _Argument | None:
    """Return the argument that a clause leaves open, if application and one composition can reach it."""
    if node.kind == "verb" and modifier and modifier.role == "object of":
        _, right = _split_dependents(node)
        if not _list_left_arguments(node):  # "the dog fed by the vet"
            return _Argument("object", BACKWARD, _NP)
        if _list_left_arguments(node) == ["subject"] and not right:  # "the dog that the vet fed"
            return _Argument("object", FORWARD, _NP)
    return _Argument("subject", BACKWARD, _NP) if _is_subjectless(node) else None


def _list_left_arguments(node: Node) -> list[str]:
    return [role for role, child in node.dependents if role in _ARGUMENT_ROLES and child.word < node.word]


def _is_subjectless(node: Node) -> bool:
    return node.kind == "verb" and not _list_left_arguments(node) and not node.get("subject")


def _get_argument_category(node: Node) -> Category:
    return Function(_S, BACKWARD, _NP) if _is_subjectless(node) else _get_atom(node)


def _get_atom(node: Node) -> Atom:
    """Return the category of the phrase that `node` heads."""
    if node.kind == "verb" or (node.kind == "adjective" and node.get("subject")):
        return _S
    return _PP if node.kind == "preposition" else _NP


def _make_active(category: Category) -> Category:
    """Return the category that an auxiliary yields from a passive `category`."""
    if isinstance(category, Function):
        return Function(_make_active(category.result), category.slash, category.argument)
    return _S if category == _PASSIVE else category


def _make_declarative(argument: Derivation) -> Derivation:
    """Convert S[pss], the category of a clause with only an object before its verb, to the S[dcl] its head takes.

    This unary rule is needed where no auxiliary does so, as in German "das Geld anzulegen".
    """
    if argument.category != _PASSIVE:
        return argument
    return Derivation(_S, "object first", (argument,), semantics=lambda x: x)


def _make_leaf(category: Category, entry: LexicalEntry, position: int) -> Derivation:
    return Derivation(category, str(entry), (), position, lambda: entry.build_semantics(position))


def _get_first(derivation: Derivation) -> int:
    while derivation.children:
        derivation = derivation.children[0]
    return derivation.position


def _get_last(derivation: Derivation) -> int:
    while derivation.children:
        derivation = derivation.children[-1]
    return derivation.position
