"""The resolver's input: dependency parses as columns, in the terms of `vocabulary`."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from polyad.arrays import Array, Ints
from polyad.reading.roles.scheme import Traits
from polyad.reading.roles.token_records import FIELDS
from polyad.reading.roles.vocabulary import Pos, Role
from polyad.utils.jitable import compile_if_worthwhile, create_python_records, get_record_dtype


@dataclass(frozen=True, eq=False)
class Parse:
    """Text i has the tokens from `starts[i]` up to `starts[i + 1]`. It may have several roots."""

    starts: Ints  # (texts + 1,)
    heads: Ints  # (tokens,) the offset to the head; 0 for a root
    roles: Ints  # (tokens,) a Role
    word_ids: Ints  # (tokens,) an index into `traits`
    traits: Traits
    has_agent_labels: bool  # whether the labels distinguish a passive's agent from other "by" phrases
    is_quoted: Array | None = None  # (tokens,) whether the token is in direct speech

    def find_particles(self) -> tuple[Ints, Ints]:
        """Return the positions of the verbs that have a particle, and of the first particle of each."""
        particles = np.flatnonzero(self.roles == Role.PARTICLE)
        verbs, first_indices = np.unique(particles + self.heads[particles], return_index=True)
        is_verb = (self.traits.pos_ids[self.word_ids[verbs]] == Pos.VERB) & (
            verbs != particles[first_indices]
        )
        return verbs[is_verb], particles[first_indices][is_verb]

    def find_participles(self) -> Ints:
        """Return the positions of the verbs that are used as adjectives, as in "broken window"."""
        adjectives = np.flatnonzero(self.roles == Role.ADJECTIVE)
        return np.compress(self.traits.pos_ids[self.word_ids[adjectives]] == Pos.VERB, adjectives)

    def run_loop(self, loop: Callable[..., None], *outputs: Any) -> None:
        """Call `loop(starts, columns, scratch, has_agent_labels, *outputs)`. `scratch` has records for one text."""
        starts = np.array(self.starts, np.int32)
        token_columns = [np.array(column, np.int32) for column in (self.heads, self.roles, self.word_ids)]
        token_columns.append(np.zeros(len(self.heads), bool) if self.is_quoted is None else self.is_quoted)
        columns: tuple[Ints, ...] = (*token_columns, *(np.array(column, np.int64) for column in self.traits))
        max_length = int(np.diff(starts).max(initial=0))
        scratch = np.zeros(max_length, get_record_dtype(FIELDS))
        arguments = starts, columns, scratch, self.has_agent_labels, *outputs
        if kernel := compile_if_worthwhile(loop, len(self.heads)):
            kernel(*arguments)
        else:  # plain Python indexes lists faster than arrays
            lists = [column.tolist() for column in columns]
            records = create_python_records(FIELDS, max_length)
            loop(starts.tolist(), lists, records, self.has_agent_labels, *outputs)


def has_agent_labels(roles: Collection[int]) -> bool:
    """Return whether parses with `roles` label the agent of a passive, which is optional in UD."""
    return Role.AGENT in roles or Role.PREPOSITION in roles
