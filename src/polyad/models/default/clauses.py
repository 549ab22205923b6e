"""Who takes part in each clause of a forest."""

from typing import NamedTuple

import numpy as np

from polyad.arrays import Ints
from polyad.grammar.forest import POS_IDS, ROLE_IDS, Forest


class Arguments(NamedTuple):
    """For each row of a forest, the row of the noun that is its argument in each role, or -1."""

    subject: Ints
    object: Ints
    recipient: Ints


def own_arguments(forest: Forest) -> Arguments:
    """The nouns that hang on each word itself. Of two in one role, the first counts."""
    arguments = Arguments(*np.full((len(Arguments._fields), len(forest.heads)), -1))
    is_noun = forest.has_pos("noun")
    for role, nouns in arguments._asdict().items():
        rows = np.flatnonzero(forest.has_role(role) & is_noun)[::-1]  # backwards, since the last write stays
        nouns[forest.heads[rows]] = rows
    return arguments


def understood_arguments(forest: Forest) -> Arguments:
    """Also the noun that a relative clause describes, and the subject that a verb shares with the one above."""
    arguments, heads = own_arguments(forest), forest.heads
    for role, nouns in arguments._asdict().items():
        gaps = np.flatnonzero(forest.has_role(f"{role} of") & (nouns < 0))
        gaps = gaps[forest.pos_ids[heads[gaps]] == POS_IDS["noun"]]
        nouns[gaps] = heads[gaps]

    subjects, objects, _ = arguments
    inherits = forest.has_role("conjunct", "complement") & (subjects < 0) & ~forest.has_pos("noun")
    if inherits.any():
        for level in forest.levels[1:]:
            rows = level[inherits[level]]
            above = heads[rows]
            # In "Ann asked Bo to cook", it is Bo who cooks.
            has_object_control = (forest.roles[rows] == ROLE_IDS["complement"]) & (objects[above] >= 0)
            subjects[rows] = np.where(has_object_control, objects[above], subjects[above])
    return arguments
