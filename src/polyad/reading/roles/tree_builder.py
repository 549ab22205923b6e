"""Construction of each text's tree of content words, as a Forest. Its roles match those of the events."""

from typing import Any, NamedTuple

import numpy as np

from polyad.arrays import Ints
from polyad.grammar.forest import NODE_POS, NODE_ROLES, Forest, NounType
from polyad.reading.roles.argument_structure import find_referent, resolve_clauses
from polyad.reading.roles.parse_columns import Parse
from polyad.reading.roles.token_records import (
    ADNOMINALS,
    ARGUMENTS,
    AUXILIARIES,
    COMPLEMENTS,
    NEGATIONS,
    Tree,
    find_child,
    find_sibling,
    has_child,
    is_finite,
    load_text,
)
from polyad.reading.roles.vocabulary import NONE, Pos, Role, WordClass, make_mask
from polyad.utils.jitable import mark_jitable

MAX_DEPTH = 50  # deeper words, as in a chain of hundreds of phrases, become siblings

# Compiled code cannot look up names, so each has a constant. In NODE_POS, ids below _PREPOSITION are content
# words, and ids from _NEGATION on are leaves.
_NOUN, _VERB, _ADJECTIVE, _PREPOSITION, _NEGATION, _NUMBER = map(
    NODE_POS.index, ("noun", "verb", "adjective", "preposition", "negation", "number")
)
_HEAD, _SUBJECT, _OBJECT, _RECIPIENT, _COMPLEMENT, _CONJUNCT, _POSSESSOR = map(
    NODE_ROLES.index, ("head", "subject", "object", "recipient", "complement", "conjunct", "possessor")
)
_SUBJECT_RELATIVE, _OBJECT_RELATIVE, _RECIPIENT_RELATIVE, _OTHER_RELATIVE, _TIME = map(
    NODE_ROLES.index, ("subject of", "object of", "recipient of", "relative", "time")
)
# For each of NODE_POS, the node's role if its relation gives no other.
_DEFAULT_ROLES = tuple(
    NODE_ROLES.index({"noun": "modifier", "verb": "conjunct"}.get(pos, pos)) for pos in NODE_POS
)
# For each Pos, the index in NODE_POS or NONE, and the NounType.
_POS_NAMES = ["noun" if pos in (Pos.NAME, Pos.PRONOUN, Pos.NUMBER) else pos.name.lower() for pos in Pos]
_NODE_POS_IDS = tuple(NODE_POS.index(name) if name in NODE_POS else NONE for name in _POS_NAMES)
_NOUN_TYPES = np.full(len(Pos), NounType.COMMON.value)
_NOUN_TYPES[[Pos.PRONOUN, Pos.OTHER, Pos.INTERJECTION]] = NounType.PRONOUN
_NOUN_TYPES[Pos.NAME], _NOUN_TYPES[Pos.NUMBER] = NounType.NAME, NounType.NUMBER

_FUNCTION_ROLES = AUXILIARIES | make_mask(Role.COPULA, Role.CASE, Role.PARTICLE, Role.DETERMINER, Role.MARKER)
_FUNCTION_ROLES |= make_mask(Role.COORDINATOR, Role.PUNCTUATION, Role.EXPLETIVE, Role.NEGATION)
_NEGATOR_ROLES = AUXILIARIES | make_mask(Role.NEGATION, Role.ADVERB, Role.DETERMINER, Role.COORDINATOR)
_NUMERAL_ROLES = make_mask(Role.NUMBER, Role.COMPOUND, Role.ADJECTIVE, Role.DETERMINER)
_QUANTITY_MODIFIERS = make_mask(Pos.ADJECTIVE, Pos.ADVERB, Pos.NUMBER, Pos.PREPOSITION)


class _Nodes(NamedTuple):
    """Node columns, with each head before its dependents. `tokens` are relative to the start of their text."""

    starts: Ints
    tokens: Ints
    heads: Ints
    roles: Ints
    pos_ids: Ints


def build_trees(parse: Parse) -> Forest:
    """Return one tree per text. `positions` has each node's token; `surface_form_ids` and `word_ids` are -1."""
    nodes = _Nodes(np.zeros(len(parse.starts), np.int64), *np.empty((4, len(parse.heads)), np.int64))
    parse.run_loop(_build_nodes, nodes)
    starts, node_count = nodes.starts, int(nodes.starts[-1])
    tokens = nodes.tokens[:node_count] + np.repeat(parse.starts[:-1], np.diff(starts))
    pos_ids, noun_types = (
        nodes.pos_ids[:node_count],
        _NOUN_TYPES[parse.traits.pos_ids[parse.word_ids[tokens]]],
    )
    other_types = np.where(pos_ids == _NUMBER, NounType.NUMBER, NounType.COMMON)
    return Forest(
        starts=starts,
        heads=nodes.heads[:node_count],
        roles=nodes.roles[:node_count],
        pos_ids=pos_ids,
        word_ids=np.full(node_count, -1),
        noun_types=np.where(pos_ids == _NOUN, noun_types, other_types),
        positions=tokens,
        surface_form_ids=np.full(node_count, -1),
        lemmas=(),
        target_rows=np.full(len(starts) - 1, -1),
    )


def _build_nodes(starts: Ints, columns: Any, scratch: Tree, has_agent_labels: bool, nodes: _Nodes) -> None:
    for text in range(len(nodes.starts) - 1):
        tree = scratch[: starts[text + 1] - starts[text]]
        load_text(tree, columns, starts[text])
        nodes.starts[text + 1] = nodes.starts[text]
        for token in range(len(tree)):
            tree[token].anchor_row = NONE
        first_token = token = resolve_clauses(tree, has_agent_labels)
        while token != NONE:
            _visit_token(tree, token, nodes, text)
            token = tree[token].next_token
        if nodes.starts[text + 1] == nodes.starts[text]:
            _add_interjection(tree, first_token, nodes, text)


@mark_jitable
def _add_interjection(tree: Tree, token: int, nodes: _Nodes, text: int) -> None:
    """Give a text with no content word, such as "Oh, good.", a node for its highest interjection.

    `token` is the first in `next_token` order.
    """
    while token != NONE and tree[token].pos != Pos.INTERJECTION:
        token = tree[token].next_token
    if token != NONE:
        _append_node(nodes, text, token, NONE, _HEAD, _ADJECTIVE)


@mark_jitable
def _append_node(nodes: _Nodes, text: int, token: int, head: int, role: int, pos: int) -> int:
    """Append a node and return its row. The first node of `text` is the root, and the default for `head`."""
    root, row = nodes.starts[text], nodes.starts[text + 1]
    if head == NONE and row == root:
        role = _HEAD
    elif head == NONE:
        head = root
        role = _CONJUNCT if pos < _PREPOSITION else role
    nodes.tokens[row], nodes.heads[row], nodes.roles[row], nodes.pos_ids[row] = token, head, role, pos
    nodes.starts[text + 1] += 1
    return int(row)


@mark_jitable
def _visit_token(tree: Tree, token: int, nodes: _Nodes, text: int) -> None:
    """Append the node of `token`, if it has one, and set the rows where its dependents attach."""
    node, head = tree[token], tree[token].head
    parent_row = NONE if head == NONE else tree[head].anchor_row
    node.depth = 0 if head == NONE else tree[head].depth + 1
    if node.anchor_row != NONE:  # it replaced its head
        node.conjunct_row, node.parent_row = node.anchor_row, tree[head].parent_row
        return
    pos = _get_node_pos(tree, token)
    node.anchor_row = node.conjunct_row = node.parent_row = parent_row
    if pos == NONE or (pos >= _NEGATION and parent_row == NONE):
        return
    role = _get_node_role(tree, token, pos)
    has_head_node = head != NONE and tree[head].anchor_row != tree[head].parent_row
    if not has_head_node or node.depth > MAX_DEPTH:
        role = _DEFAULT_ROLES[pos]
    elif node.role == Role.CONJUNCT:
        parent_row = node.parent_row = tree[head].conjunct_row

    case = find_child(tree, token, Role.CASE)
    if case != NONE and _is_preposition(tree, case) and _should_keep_preposition(tree, token, role):
        if node.role == Role.CONJUNCT and tree[head].role == Role.OBLIQUE:
            parent_row = node.parent_row = tree[head].parent_row  # "in Leeds and near York"
        parent_row = _append_node(nodes, text, case, parent_row, _DEFAULT_ROLES[_PREPOSITION], _PREPOSITION)
        role = _OBJECT
    word = _find_lexical_head(tree, token)
    word_pos = pos if word == token else _get_node_pos(tree, word)
    row = _append_node(nodes, text, word, parent_row, role, word_pos)
    if pos < _NEGATION and node.depth <= MAX_DEPTH:  # a negation and a number are leaves
        node.anchor_row = tree[word].anchor_row = row
        node.conjunct_row = parent_row if role == _CONJUNCT and node.role == Role.CONJUNCT else row
        if word != token and tree[word].role == Role.NAME_PART:
            _append_node(nodes, text, token, row, _DEFAULT_ROLES[_NOUN], _NOUN)
    elif word != token:
        tree[word].anchor_row = parent_row


@mark_jitable
def _find_lexical_head(tree: Tree, token: int) -> int:
    """Return the adjective for "is" in "the mill is old", the surname for "Ada Thornbury", or else `token`."""
    node = tree[token]
    if node.classes & WordClass.COPULA and node.pos == Pos.VERB:
        predicate = find_child(tree, token, Role.PREDICATE)
        return predicate if predicate != NONE and tree[predicate].pos == Pos.ADJECTIVE else token
    surname, name_part = token, find_child(tree, token, Role.NAME_PART) if node.pos == Pos.NAME else NONE
    while name_part != NONE:
        if name_part > surname and tree[name_part].pos == Pos.NAME:
            surname = name_part
        name_part = find_sibling(tree, tree[name_part].next_sibling, Role.NAME_PART)
    return surname


@mark_jitable
def _is_preposition(tree: Tree, case: int) -> bool:
    """Return whether the case marker `case` acts as a preposition: true for "including", false for "'s"."""
    return bool(tree[case].pos != Pos.PUNCTUATION and (tree[case].pos != Pos.OTHER or case < tree[case].head))


@mark_jitable
def _should_keep_preposition(tree: Tree, noun: int, role: int) -> bool:
    """Return False for core arguments, so that both voices and both datives give the same tree."""
    if tree[noun].role == Role.CONJUNCT:
        return bool(tree[tree[noun].head].role == Role.OBLIQUE)
    return role != _SUBJECT and role != _OBJECT and role != _RECIPIENT and role != _POSSESSOR


@mark_jitable
def _is_quantity(tree: Tree, token: int) -> bool:
    node = tree[token]
    return bool(node.role == Role.DETERMINER or (node.pos == Pos.NUMBER and _NUMERAL_ROLES >> node.role & 1))


@mark_jitable
def _get_node_pos(tree: Tree, token: int) -> int:
    """Return the index in NODE_POS for `token`, or NONE for a function word."""
    node, head = tree[token], tree[token].head
    if _NEGATOR_ROLES >> node.role & 1 and node.classes & NEGATIONS:
        return _NEGATION
    if node.role == Role.MARKER and node.classes & WordClass.PRIVATIVE:
        return _NEGATION
    if head != NONE and _QUANTITY_MODIFIERS >> node.pos & 1 and _is_quantity(tree, head):
        return NONE  # "a large number of", "about twelve"
    if node.pos == Pos.NUMBER and _NUMERAL_ROLES >> node.role & 1:  # only the last word of "two hundred"
        is_before_numeral = token + 1 < len(tree) and tree[token + 1].pos == Pos.NUMBER
        return NONE if is_before_numeral and tree[token + 1].head != token else _NUMBER
    is_relative_adverb = node.classes & WordClass.RELATIVE_ADVERB and not ARGUMENTS >> node.role & 1
    is_possessive = node.role == Role.POSSESSOR and (node.pos == Pos.PRONOUN or node.pos == Pos.OTHER)
    if _FUNCTION_ROLES >> node.role & 1 or is_relative_adverb or is_possessive:
        return NONE
    if head != NONE and tree[head].is_clause and find_referent(tree, head, token) != token:
        is_argument = token == tree[head].agent or token == tree[head].recipient
        return _PREPOSITION if node.pos == Pos.PREPOSITION and not is_argument else NONE
    if (node.pos == Pos.OTHER or node.pos == Pos.INTERJECTION) and ARGUMENTS >> node.role & 1:
        return _NOUN  # "this", "some"
    if node.pos == Pos.VERB and node.role == Role.ADJECTIVE:
        return _ADJECTIVE
    return int(_NODE_POS_IDS[node.pos])


@mark_jitable
def _get_node_role(tree: Tree, token: int, pos: int) -> int:
    """Return the index in NODE_ROLES for `token`, whose index in NODE_POS is `pos`."""
    node = tree[token]
    if node.head == NONE or pos >= _PREPOSITION:
        return _DEFAULT_ROLES[pos]
    head = tree[node.head]
    if head.is_clause:
        if token == head.agent:
            return _SUBJECT
        if token == head.patient:
            return _OBJECT
        if token == head.recipient:
            return _RECIPIENT
        if pos == _NOUN and node.role == Role.NOMINAL_ADVERB and node.classes & WordClass.TIME:
            return _TIME
    if node.role == Role.PREDICATE:
        return _OBJECT if pos == _NOUN and head.is_clause and head.patient == NONE else _COMPLEMENT
    if ADNOMINALS >> node.role & 1:
        return _get_adnominal_role(tree, token) if node.is_clause else _DEFAULT_ROLES[pos]
    if COMPLEMENTS >> node.role & 1 or node.role == Role.CLAUSAL_SUBJECT:
        return _COMPLEMENT
    is_open = node.role == Role.ADVERBIAL_CLAUSE and pos == _VERB and not is_finite(tree, token)
    if is_open and (has_child(tree, token, Role.MARKER) or node.child_classes & WordClass.INFINITIVE_MARKER):
        return _COMPLEMENT
    if node.role == Role.CONJUNCT or node.role == Role.PARATAXIS or node.role == Role.ADVERBIAL_CLAUSE:
        return _CONJUNCT
    return _POSSESSOR if node.role == Role.POSSESSOR else _DEFAULT_ROLES[pos]


@mark_jitable
def _get_adnominal_role(tree: Tree, verb: int) -> int:
    clause, noun = tree[verb], tree[verb].antecedent
    if noun == NONE:
        return _CONJUNCT if tree[clause.head].pos == Pos.VERB else _COMPLEMENT
    if find_referent(tree, verb, clause.agent) == noun:
        return _SUBJECT_RELATIVE
    if find_referent(tree, verb, clause.patient) == noun:
        return _OBJECT_RELATIVE
    return _RECIPIENT_RELATIVE if find_referent(tree, verb, clause.recipient) == noun else _OTHER_RELATIVE
