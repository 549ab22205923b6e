"""The trees of a whole batch of phrases, as columns with one row for each content word.

Real sentences rarely share a template, so a model that accepts any sentence operates on whole columns.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cache
from itertools import chain, pairwise

import numpy as np

from polyad.arrays import Array, Ints, factorize
from polyad.grammar.structure import PARTS_OF_SPEECH, ROLES, Node, split_template
from polyad.utils.lazy import lazy

# A "number" quantifies a noun, as in "twelve plates". Templates omit it.
NODE_POS = (*PARTS_OF_SPEECH, "negation", "number")
NODE_ROLES = (*ROLES, "head")
POS_IDS = {pos: code for code, pos in enumerate(NODE_POS)}
ROLE_IDS = {role: code for code, role in enumerate(NODE_ROLES)}
# Columns without row indexes, which need no adjustment when rows move.
_VALUE_COLUMNS = ("roles", "pos_ids", "word_ids", "noun_types", "positions", "surface_form_ids")


class NounType(IntEnum):
    COMMON = 0
    NAME = 1
    PRONOUN = 2
    NUMBER = 3


@dataclass(frozen=True, eq=False)
class Forest:
    """Phrase i has rows `starts[i]` to `starts[i + 1]`, which are one tree, or empty if it was not parsed."""

    starts: Ints  # (phrases + 1,)
    heads: Ints  # the row of the word's head; -1 for a root
    roles: Ints  # in NODE_ROLES; a root's is "head"
    pos_ids: Ints  # in NODE_POS
    word_ids: Ints  # in the lexicon; -1 if the word is unknown
    noun_types: Ints  # NounType values
    positions: Ints  # within the phrase; only their order matters
    surface_form_ids: Ints  # in `lemmas`; -1 is allowed for a known word
    lemmas: Sequence[str]  # lower case, with numbers in digits
    target_rows: Ints  # (phrases,) the row of the phrase's target word, or -1
    forms: Sequence[str] = ()  # the surface form of each of `lemmas`

    def __len__(self) -> int:
        return len(self.starts) - 1

    @lazy
    def phrase_ids(self) -> Ints:
        """(rows,) the phrase that each row belongs to."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    @lazy
    def levels(self) -> list[Ints]:
        """The rows at each depth: the roots, then their dependents, and so on."""
        depths = (self.heads >= 0).astype(np.int64)
        ancestors = self.heads.copy()
        # Pointer jumping: each iteration doubles the distance to the ancestors.
        while len(rows := np.flatnonzero(ancestors >= 0)):
            depths[rows] += depths[ancestors[rows]]
            ancestors[rows] = ancestors[ancestors[rows]]
        return np.split(np.argsort(depths, kind="stable"), np.cumsum(np.bincount(depths))[:-1])

    def has_role(self, *roles: str) -> Array:
        """Return a (rows,) mask of the words with one of `roles`."""
        return _build_mask(NODE_ROLES, roles)[self.roles]

    def has_pos(self, *pos_names: str) -> Array:
        """Return a (rows,) mask of the words with one of `pos_names`."""
        return _build_mask(NODE_POS, pos_names)[self.pos_ids]

    def is_unknown(self) -> Array:
        """Return a (rows,) mask of the words that the lexicon lacks, except numbers that quantify nouns."""
        return (self.word_ids < 0) & ~self.has_pos("number")

    def get_pos(self, row: int) -> str:
        return NODE_POS[int(self.pos_ids[row])]

    def get_form(self, row: int) -> str:
        return self.forms[int(self.surface_form_ids[row])]

    def get_lemma(self, row: int) -> str:
        return self.lemmas[int(self.surface_form_ids[row])]

    def take(self, phrases: Ints) -> "Forest":
        """Select `phrases`, in order. The index -1 yields a phrase with no tree."""
        is_taken = phrases >= 0
        sizes = np.where(is_taken, self.starts[phrases + 1] - self.starts[phrases], 0)
        starts = np.append(0, np.cumsum(sizes))
        shifts = starts[:-1] - self.starts[phrases]
        row_shifts = np.repeat(shifts, sizes)
        rows = np.arange(starts[-1]) - row_shifts
        targets = np.full(len(phrases), -1)
        targets[is_taken] = self.target_rows[phrases[is_taken]]
        return replace(
            self,
            starts=starts,
            heads=_shift(self.heads[rows], row_shifts),
            target_rows=_shift(targets, shifts),
            **{name: getattr(self, name)[rows] for name in _VALUE_COLUMNS},
        )

    def slice_phrases(self, phrases: slice) -> "Forest":
        """Select consecutive `phrases`. Most columns of the result are views."""
        starts = self.starts[phrases.start : phrases.stop + 1]
        rows = slice(starts[0], starts[-1])
        return replace(
            self,
            starts=starts - starts[0],
            heads=_shift(self.heads[rows], -starts[0]),
            target_rows=_shift(self.target_rows[phrases], -starts[0]),
            **{name: getattr(self, name)[rows] for name in _VALUE_COLUMNS},
        )

    def build_tree(self, phrase: int, with_numbers: bool = False) -> Node | None:
        """Build the tree of `phrase`, in which each word is its row. `with_numbers` includes quantifying numbers."""
        rows = range(self.starts[phrase], self.starts[phrase + 1])
        if not rows:
            return None
        dependents: dict[int, list[tuple[str, int]]] = {}  # (role, row), by the row of their head
        for row, head, role in zip(rows, self.heads[rows].tolist(), self.roles[rows].tolist(), strict=True):
            if with_numbers or role != ROLE_IDS["number"]:
                dependents.setdefault(head, []).append((NODE_ROLES[role], row))

        def build_node(row: int) -> Node:
            children = tuple((role, build_node(dependent)) for role, dependent in dependents.get(row, ()))
            return Node(self.get_pos(row), row, children)

        _, root = dependents[-1][0]
        return build_node(root)

    def group_by_template(self) -> Iterator[tuple[Node, Ints, Ints]]:
        """Yield (template, its phrases, their (phrases, slots) rows) for each distinct template."""
        phrase_groups: dict[Node, list[Ints]] = {}
        row_groups: dict[Node, list[Ints]] = {}
        # An active and its passive share a template but not a layout, because their row orders differ.
        for phrases in self._group_by_layout():
            if tree := self.build_tree(phrases[0]):
                template, first_rows = split_template(tree)
                shifts = self.starts[phrases] - self.starts[phrases[0]]
                phrase_groups.setdefault(template, []).append(phrases)
                row_groups.setdefault(template, []).append(shifts[:, None] + first_rows)
        for template in phrase_groups:
            yield template, np.concatenate(phrase_groups[template]), np.vstack(row_groups[template])

    def _group_by_layout(self) -> list[Ints]:
        """Group the phrases whose rows have identical heads, roles and POS."""
        if not len(self):
            return []
        offsets = np.where(self.heads < 0, 0, self.heads - np.arange(len(self.heads)))
        codes = ((offsets * len(NODE_ROLES) + self.roles) * len(NODE_POS) + self.pos_ids).astype(np.int32)
        packed = codes.tobytes()
        ends = (self.starts * codes.itemsize).tolist()
        _, layouts = factorize([packed[start:end] for start, end in pairwise(ends)])
        order = np.argsort(layouts, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(layouts[order])) + 1)

    @classmethod
    def merge(cls, size: int, chunks: Sequence[tuple[Ints, "Forest"]]) -> "Forest":
        """Build `size` phrases from (output indexes, forest) `chunks`. Later chunks override; gaps have no tree."""
        sources = np.full(size, -1)
        if not chunks:
            return cls.from_template(Node("noun", 0), np.zeros((0, 1), np.int64)).take(sources)
        merged = cls._concatenate([forest for _, forest in chunks])
        sources[np.concatenate([indexes for indexes, _ in chunks])] = np.arange(len(merged))
        return merged if np.array_equal(sources, np.arange(len(merged))) else merged.take(sources)

    @classmethod
    def _concatenate(cls, forests: Sequence["Forest"]) -> "Forest":
        first_rows = np.cumsum([0, *(len(forest.heads) for forest in forests)])
        first_lemmas = np.cumsum([0, *(len(forest.lemmas) for forest in forests)])
        shifts = {"heads": first_rows, "target_rows": first_rows, "surface_form_ids": first_lemmas}
        columns = {}
        for name in ("heads", "target_rows", *_VALUE_COLUMNS):
            arrays = [getattr(forest, name) for forest in forests]
            if name in shifts:
                arrays = list(map(_shift, arrays, shifts[name]))
            columns[name] = np.concatenate(arrays)
        return cls(
            starts=np.cumsum(np.concatenate([[0], *(np.diff(forest.starts) for forest in forests)])),
            lemmas=list(chain.from_iterable(forest.lemmas for forest in forests)),
            forms=list(chain.from_iterable(forest.forms or forest.lemmas for forest in forests)),
            **columns,
        )

    @classmethod
    def from_template(cls, template: Node, words: Ints) -> "Forest":
        """Build phrases from a `template` and (phrases, slots) `words`. A phrase's rows are its slots, in order."""
        phrase_count, slot_count = words.shape
        heads, roles, pos_ids, positions = np.full((4, slot_count), -1)
        for position, (role, node) in enumerate(template.walk()):
            roles[node.word] = ROLE_IDS[role]
            pos_ids[node.word] = POS_IDS[node.kind]
            positions[node.word] = position
            heads[[child.word for _, child in node.dependents]] = node.word
        starts = np.arange(phrase_count + 1) * slot_count
        return cls(
            starts=starts,
            heads=_shift(heads, starts[:-1, None]).ravel(),
            roles=np.tile(roles, phrase_count),
            pos_ids=np.tile(pos_ids, phrase_count),
            word_ids=words.ravel(),
            noun_types=np.full(words.size, NounType.COMMON),
            positions=np.tile(positions, phrase_count),
            surface_form_ids=np.full(words.size, -1),
            lemmas=(),
            target_rows=np.full(phrase_count, -1),
        )


def _shift(indexes: Ints, shift: Ints | int) -> Ints:
    """Add `shift` to `indexes`, preserving the sentinel -1."""
    return np.where(indexes < 0, -1, indexes + shift)


@cache
def _build_mask(names: tuple[str, ...], selected_names: tuple[str, ...]) -> Array:
    mask = np.zeros(len(names), bool)
    mask[[names.index(name) for name in selected_names]] = True
    return mask
