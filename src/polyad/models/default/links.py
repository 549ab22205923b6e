"""Finding the links of a forest: the places where one word selects another. link_kinds.py lists their kinds."""

from typing import NamedTuple

import numpy as np

from polyad.arrays import Array, Ints, concatenate_ranges
from polyad.grammar.forest import POS_IDS, Forest
from polyad.grammar.relation_types import FIRST, FUNCTION, RELATION_TYPES, SECOND
from polyad.models.default.clauses import Arguments


class Linked(NamedTuple):
    """All the links of one kind, as rows of a forest. -1 is an absent word."""

    name: str  # in LINKS
    function: Ints
    first: Ints
    second: Ints

    @property
    def members(self) -> Ints:
        """(links, 3), with the columns FUNCTION, FIRST and SECOND."""
        return np.column_stack([self.function, self.first, self.second])

    def only(self, kept: Array) -> "Linked":
        """`kept` is a mask or a list of links."""
        return Linked(self.name, self.function[kept], self.first[kept], self.second[kept])


def dependent_indexes(name: str) -> tuple[int, ...]:
    """The places in this kind of link whose words depend on another in the tree."""
    if name == "clause":
        return FIRST, SECOND
    return (FUNCTION,) if name in ("adjective", "modifier", "adverb") else (SECOND,)


def find_links(forest: Forest, arguments: Arguments) -> list[Linked]:
    """The kinds that occur. Each conjunct has the links of the word that it is joined to."""
    conjuncts, firsts = conjoined(forest)
    found = []
    for name, (first, second) in _arguments_by_link(forest, arguments).items():
        if len(rows := np.flatnonzero(second >= 0)):
            members = np.column_stack([rows, first[rows], second[rows]])
            if len(conjuncts):
                copies = [
                    _for_conjuncts(members, slot_index, conjuncts, firsts)
                    for slot_index in dependent_indexes(name)
                ]
                members = np.vstack([members, *copies])
            found.append(Linked(name, *members.T))
    return found


def conjoined(forest: Forest) -> tuple[Ints, Ints]:
    """The rows of nouns and modifiers that follow an "and" or an "or", and the first word of each one's series."""
    is_like_head = forest.pos_ids == forest.pos_ids[forest.heads]
    follows = forest.has_role("conjunct") & is_like_head & ~forest.has_pos("verb")
    firsts = np.arange(len(follows))
    if follows.any():
        for level in forest.levels[1:]:
            rows = level[follows[level]]
            firsts[rows] = firsts[forest.heads[rows]]
    return np.flatnonzero(follows), firsts[follows]


def _arguments_by_link(forest: Forest, arguments: Arguments) -> dict[str, tuple[Ints, Ints]]:
    """For each kind of link, the first and the second argument of every row as its function.

    A row is the function of such a link if it has a second argument.
    """
    heads = forest.heads
    subjects, objects, recipients = arguments
    head_kinds = np.where(heads >= 0, forest.pos_ids[heads], -1)
    is_verb, is_preposition = forest.has_pos("verb"), forest.has_role("preposition")
    absent = np.full(len(heads), -1)

    def modified(role: str) -> Ints:
        link = RELATION_TYPES[role]
        modifies = (
            forest.has_role(role) & forest.has_pos(link.function) & (head_kinds == POS_IDS[link.second])
        )
        return np.where(modifies, heads, -1)

    described = np.where(forest.has_pos("adjective"), subjects, -1)  # "the mill is old"
    return {
        "clause": (subjects, np.where(is_verb, objects, -1)),
        # Intransitives have a function of their own: pasta cooks, but it cooks nothing.
        "subject": (absent, np.where(is_verb & (objects < 0), subjects, -1)),
        "recipient": (absent, np.where(is_verb, recipients, -1)),
        "oblique": (heads, np.where(is_preposition & (head_kinds == POS_IDS["verb"]), objects, -1)),
        "attribute": (heads, np.where(is_preposition & (head_kinds == POS_IDS["noun"]), objects, -1)),
        "adjective": (absent, np.maximum(described, modified("adjective"))),
        "modifier": (absent, modified("modifier")),
        "adverb": (absent, modified("adverb")),
    }


def _for_conjuncts(members: Ints, slot_index: int, conjuncts: Ints, firsts: Ints) -> Ints:
    """For each conjunct, a copy of every link that has the first word of its series in this place."""
    order = np.argsort(members[:, slot_index], kind="stable")
    in_place = members[order, slot_index]
    starts, stops = np.searchsorted(in_place, firsts, "left"), np.searchsorted(in_place, firsts, "right")
    copies = members[order[concatenate_ranges(starts, stops)]]
    copies[:, slot_index] = np.repeat(conjuncts, stops - starts)
    return copies
