"""Assignment of a role and a head to each token, from a treebank's labels.

Some treebanks have one label for every modifier of a noun, or make an auxiliary the head of its verb. A
scheme's conditions distinguish the roles, and the verb is promoted to the auxiliary's position.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from polyad.arrays import Array, Ints
from polyad.reading.roles.scheme import Condition, Scheme, Tagging, Traits
from polyad.reading.roles.vocabulary import Role, WordClass
from polyad.utils.jitable import compile_if_worthwhile


class Arcs(NamedTuple):
    """Dependency arcs. Each array is (tokens,)."""

    heads: Ints  # the offset to the head; 0 for a root
    label_ids: Ints
    roles: Ints


class WordTypes(NamedTuple):
    """The distinct words of some parses."""

    traits: Traits
    taggings: Sequence[Tagging]
    tagging_ids: Ints


def assign_roles(
    heads: Ints, label_ids: Ints, labels: Sequence[str], word_ids: Ints, words: WordTypes, scheme: Scheme
) -> Arcs:
    """Give each token the role of the first matching rule for its label, or else the label's default role.

    Args:
        heads: (tokens,) offset to the head.
        label_ids, word_ids: (tokens,) indices into `labels` and `words`.
    """
    roles = np.array([scheme.get_default_role(label) or 0 for label in labels], np.int8)[label_ids]

    @cache
    def match_words(condition: Condition) -> Array:
        return condition.match_words(*words)

    for label_id, label in enumerate(labels):
        if rules := scheme.get_rules(label):
            tokens = np.flatnonzero(label_ids == label_id)
            dependents, head_words = word_ids[tokens], word_ids[tokens + heads[tokens]]
            for rule in reversed(rules):
                is_match = match_words(rule.dependent)[dependents] & match_words(rule.head)[head_words]
                roles[tokens[is_match]] = rule.role
    return _promote_verbs(Arcs(heads, label_ids, roles), word_ids, words.traits)


def _promote_verbs(arcs: Arcs, word_ids: Ints, traits: Traits) -> Arcs:
    if not (arcs.roles >= Role.MAIN_VERB).any():
        return arcs
    result = Arcs(*(np.array(column, np.int32) for column in arcs))
    tokens = np.arange(len(word_ids), dtype=np.int32)
    old_labels, old_roles, head_indices = result.label_ids.copy(), result.roles.copy(), tokens + result.heads
    arguments = *result, old_labels, old_roles, traits.classes[word_ids], head_indices, tokens, tokens.copy()
    loop = compile_if_worthwhile(_promote_verbs_in_place, len(tokens)) or _promote_verbs_in_place
    loop(*arguments)
    return result


def _promote_verbs_in_place(
    offsets: Ints,
    labels: Ints,
    roles: Ints,
    old_labels: Ints,
    old_roles: Ints,
    classes: Ints,
    heads: Ints,
    next_verbs: Ints,
    last_verbs: Ints,
) -> None:
    """Give the last verb of "may have been built" the position and the dependents of the others.

    `next_verbs` and `last_verbs` start as the identity, and receive the next and last verb of each token's chain.
    """
    for token in range(len(offsets)):
        if roles[token] == Role.MAIN_VERB or roles[token] == Role.MARKED_CLAUSE:
            if offsets[token] == 0 or next_verbs[heads[token]] != heads[token]:
                roles[token] = old_roles[token] = Role.CONJUNCT.value if offsets[token] else Role.OTHER.value
            else:
                next_verbs[heads[token]] = token
    for token in range(len(offsets)):
        while next_verbs[last_verbs[token]] != last_verbs[token]:
            last_verbs[token] = next_verbs[last_verbs[token]]

    for token in range(len(offsets)):
        next_verb, verb = next_verbs[token], last_verbs[token]
        if heads[token] == token or next_verbs[heads[token]] != token:  # the top of a chain, or not in one
            offsets[verb] = last_verbs[heads[token]] - verb
            labels[verb], roles[verb] = old_labels[token], old_roles[token]
        if next_verb != token:
            is_participle = classes[next_verb] & WordClass.PAST_PARTICIPLE.value
            is_passive = is_participle and classes[token] & WordClass.PASSIVISER.value
            auxiliary = Role.PASSIVE_AUXILIARY if is_passive else Role.AUXILIARY
            roles[token] = (auxiliary if old_roles[next_verb] == Role.MAIN_VERB else Role.MARKER).value
            offsets[token], labels[token] = verb - token, old_labels[next_verb]
