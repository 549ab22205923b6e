"""Where each word's meaning goes in the default model's vector. It depends on the trees, not on the words.

The vector has two blocks: `content`, what the phrase is about, and `roles`, who does what. A word's meaning
is added to the content with a weight. If the word is part of an argument, it is also added to the roles: with
plus for a subject, minus for an object, and times a fixed pattern of signs, a *mark*, for any other role.
"""

from typing import NamedTuple

import numpy as np

from polyad.arrays import Array, Floats, Ints
from polyad.grammar.forest import NODE_ROLES, ROLE_IDS, Forest
from polyad.models.default.clauses import Arguments
from polyad.models.default.weights import Weights

# The roles that have a mark.
MARKED = ("recipient", "preposition", "complement", "negation", "modifier")
# A matrix for each of these turns a relative clause into a description of the noun that it lacks.
RELATIVE = ("subject of", "object of")
# Marks multiply, and a mark times itself is 1. So a product of marks is a set of them, kept as one bit for each.
_MARK_BITS = np.array([1 << MARKED.index(role) if role in MARKED else 0 for role in NODE_ROLES])


class RoleTerms(NamedTuple):
    """What is added to the roles: weights[i] times the meaning of rows[i], times the set of marks[i]."""

    rows: Ints
    weights: Floats
    marks: Ints
    clauses: Ints  # the row of the verb whose role it is, or -1


class Routes(NamedTuple):
    """But for `terms`, each has a value for every row of the forest."""

    content: Floats  # the word's weight in the content
    terms: RoleTerms
    # For the head of a clause: the weight and the marks that its own roles have in those of the whole phrase.
    clause_weights: Floats
    clause_marks: Ints
    relatives: Ints  # the head of the innermost clause of RELATIVE that holds the word, or -1


def find_routes(
    forest: Forest, arguments: Arguments, weights: Weights, agentivity: Floats | None, length_factor: Floats
) -> Routes:
    """Pass the weights down each tree, from its root.

    Args:
        agentivity: (rows,) how far a lone subject of that word acts (1) or undergoes (-1).
        longness: (rows,) from 0 to 1, as the word's phrase grows long.
    """
    size = len(forest.heads)
    has_single_argument = (arguments.subject < 0) | ((arguments.object < 0) & (arguments.recipient < 0))
    shares = _shares(forest, has_single_argument, weights, length_factor)
    strengths = _role_strengths(forest, has_single_argument, weights, agentivity)
    is_verb = forest.has_pos("verb")
    is_predicate = forest.has_pos("verb", "adjective")
    is_relative = forest.has_role(*RELATIVE)
    may_be_argument = forest.has_role("subject", "object", "recipient", "preposition", "negation")
    may_continue_clause = forest.has_role("complement", "conjunct")

    # These start as what a root has.
    content = np.ones(size, np.float32)
    relatives = np.full(size, -1)
    own = RoleTerms(np.arange(size), np.zeros(size, np.float32), np.zeros(size, np.int64), np.full(size, -1))
    clause_weights = is_predicate.astype(np.float32)
    clause_marks = np.zeros(size, np.int64)
    for rows in forest.levels[1:]:
        heads, share = forest.heads[rows], shares[rows]
        content[rows] = content[heads] * share
        relatives[rows] = np.where(is_relative[rows], rows, relatives[heads])

        # An argument of a clause has a role of its own. Any other word is in the role of its head.
        outer = clause_weights[heads]
        marks = clause_marks[heads] ^ _MARK_BITS[forest.roles[rows]]
        is_argument = may_be_argument[rows] & (outer != 0)
        own.weights[rows] = np.where(is_argument, outer * strengths[rows], own.weights[heads] * share)
        own.marks[rows] = np.where(is_argument, marks, own.marks[heads])
        own.clauses[rows] = np.where(is_argument, heads, own.clauses[heads])

        # A complement or a conjunct continues its head's clause. Any other verb opens a nested one.
        continues = may_continue_clause[rows] & (outer != 0)
        nested = weights.nested_role * content[rows] * is_verb[rows]
        clause_weights[rows] = is_predicate[rows] * np.where(continues, outer * share, nested)
        clause_marks[rows] = np.where(continues, marks, 0)

    in_gaps = _gap_terms(forest, clause_weights * strengths)
    as_modifiers = _modifier_terms(forest, weights.modifier_role * content)
    terms = RoleTerms._make(map(np.concatenate, zip(own, in_gaps, as_modifiers, strict=True)))
    used = np.flatnonzero(terms.weights)
    terms = RoleTerms._make(column[used] for column in terms)
    return Routes(content, terms, clause_weights, clause_marks, relatives)


def _shares(forest: Forest, has_single_argument: Array, weights: Weights, length_factor: Floats) -> Floats:
    """(rows,) how much a word counts, with all that is under it, against its head."""
    by_role = {
        "subject": weights.subject,
        "adjective": weights.adjective,
        "modifier": weights.modifier,
        "adverb": weights.adverb,
        "number": weights.number,
        "preposition": weights.preposition,
        "time": weights.preposition,
        "complement": weights.complement,
        "negation": weights.negation,
    }
    shares = _of_each_row(forest, by_role, otherwise=1.0)
    is_subject = forest.has_role("subject")
    shares[is_subject & has_single_argument[forest.heads]] = weights.lone_subject
    shares[is_subject & forest.has_role("object of")[forest.heads]] = weights.relative_subject
    # In a long sentence the shares go toward 1: a subject's all the way. One that is 0 stays so.
    reach = np.where(is_subject, 1, weights.long_others * (shares > 0))
    shares += length_factor * (1 - shares) * reach
    return shares


def _role_strengths(
    forest: Forest, has_single_argument: Array, weights: Weights, agentivity: Floats | None
) -> Floats:
    """(rows,) the signed weight of an argument among its clause's roles. A relative clause has its gap's."""
    by_role = {
        "subject": weights.subject_role,
        "subject of": weights.subject_role,
        "object": -weights.object_role,
        "object of": -weights.object_role,
        "recipient": weights.recipient_role,
        "recipient of": weights.recipient_role,
        "preposition": weights.preposition_role,
        "negation": weights.negation_role,
    }
    strengths = _of_each_row(forest, by_role, otherwise=0.0)
    verbs = np.where(forest.has_role(*RELATIVE), np.arange(len(strengths)), forest.heads)
    is_intransitive = has_single_argument[verbs]
    strengths[forest.has_role("subject", "object") & is_intransitive] *= weights.lone_role
    if agentivity is not None:
        is_intransitive_subject = forest.has_role("subject", "subject of") & is_intransitive
        strengths[is_intransitive_subject] *= agentivity[verbs[is_intransitive_subject]]
    return strengths


def _gap_terms(forest: Forest, weights: Floats) -> RoleTerms:
    """A noun also has the role that its relative clause leaves open. `weights` has that role's at the verb's row."""
    verbs = np.flatnonzero(forest.has_role(*RELATIVE, "recipient of"))
    marks = np.where(forest.roles[verbs] == ROLE_IDS["recipient of"], _MARK_BITS[ROLE_IDS["recipient"]], 0)
    return RoleTerms(forest.heads[verbs], weights[verbs], marks, verbs)


def _modifier_terms(forest: Forest, weights: Floats) -> RoleTerms:
    """These tell "dog house" from "house dog". They belong to no verb."""
    rows = np.flatnonzero(forest.has_role("modifier", "possessor"))
    marks = np.full(len(rows), _MARK_BITS[ROLE_IDS["modifier"]])
    return RoleTerms(rows, weights[rows], marks, np.full(len(rows), -1))


def _of_each_row(forest: Forest, by_role: dict[str, float], otherwise: float) -> Floats:
    return np.array([by_role.get(role, otherwise) for role in NODE_ROLES], np.float32)[forest.roles]
