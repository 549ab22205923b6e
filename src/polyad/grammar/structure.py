"""Trees of content words, the common representation of all inputs.

A tree has no function words or word order, so an active sentence and its passive have the same tree. Phrases
that differ only in their words have the same *template*, and models compose them together as arrays.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

# The parts of speech that a model can embed.
PARTS_OF_SPEECH = ("noun", "verb", "adjective", "adverb", "preposition")

# All roles, in their surface order around the head.
_PRE_HEAD_ROLES = ("subject", "possessor", "negation", "adverb", "number", "adjective", "modifier")
_POST_HEAD_ROLES = (
    "particle",
    "recipient",
    "object",
    "complement",
    "preposition",
    "time",
    "subject of",
    "object of",
    "recipient of",
    "relative",  # any other relative clause: "the day I left", "the man whose dog barked"
    "conjunct",
)
ROLES = _PRE_HEAD_ROLES + _POST_HEAD_ROLES


class Node(NamedTuple):
    """A head word and its dependents. In a template, `word` is a slot: a column of a matrix of word ids."""

    kind: str
    word: int
    dependents: tuple[tuple[str, Node], ...] = ()

    def add_dependent(self, role: str, dependent: Node | None) -> Node:
        """Return a copy with `dependent` appended, unless it is None."""
        if dependent is None:
            return self
        return Node(self.kind, self.word, (*self.dependents, (role, dependent)))

    def drop_role(self, role: str) -> Node:
        return Node(self.kind, self.word, tuple(pair for pair in self.dependents if pair[0] != role))

    def get(self, role: str) -> Node | None:
        """Return the first dependent with `role`."""
        return next((node for dependent_role, node in self.dependents if dependent_role == role), None)

    def walk(self, role: str = "head") -> Iterator[tuple[str, Node]]:
        """Yield (role, node) for this node and its descendants, in surface order."""
        for dependent_role, node in self.dependents:
            if dependent_role in _PRE_HEAD_ROLES:
                yield from node.walk(dependent_role)
        yield role, self
        for dependent_role, node in self.dependents:
            if dependent_role not in _PRE_HEAD_ROLES:
                yield from node.walk(dependent_role)

    def find_slot(self, role: str) -> Node | None:
        """Return the node nearest the head whose role, or else whose POS, is `role`."""
        queue = [("head", self)]
        for _, node in queue:  # breadth-first: the list grows during iteration
            queue += node.dependents
        role_matches = [node for dependent_role, node in queue if dependent_role == role]
        pos_matches = [node for _, node in queue if node.kind == role]
        return next(iter(role_matches or pos_matches), None)


# The template whose slots are verb, subject and object.
TRANSITIVE = Node("verb", 0, (("subject", Node("noun", 1)), ("object", Node("noun", 2))))


def split_template(tree: Node) -> tuple[Node, list[int]]:
    """Return the template of `tree`, with dependents sorted by role, and the word in each slot."""
    words: list[int] = []

    def build_template(node: Node) -> Node:
        slot = len(words)
        words.append(node.word)
        dependents = node.dependents
        if len(dependents) > 1:
            dependents = tuple(sorted(dependents, key=lambda pair: ROLES.index(pair[0])))
        return Node(node.kind, slot, tuple([(role, build_template(child)) for role, child in dependents]))

    return build_template(tree), words


def fill_template(template: Node, words: Sequence[int]) -> Node:
    """Put `words` into the slots of `template`; the inverse of `split_template`."""
    dependents = tuple((role, fill_template(child, words)) for role, child in template.dependents)
    return Node(template.kind, words[template.word], dependents)


def describe_template(template: Node) -> str:
    """Format the roles of `template`, as in "subject, verb, adjective, object"."""
    return ", ".join(node.kind if role == "head" else role for role, node in template.walk())
