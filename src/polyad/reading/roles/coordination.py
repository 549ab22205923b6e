"""Linked lists of the conjuncts that fill one role, and their negative quantification."""

from polyad.reading.roles.token_records import (
    NEGATIONS,
    SUBJECTS,
    Tree,
    find_child,
    find_sibling,
    has_child,
    has_marking,
)
from polyad.reading.roles.vocabulary import NONE, Pos, Role, WordClass, make_mask
from polyad.utils.jitable import mark_jitable

_QUANTIFIER_ROLES = make_mask(Role.DETERMINER, Role.ADJECTIVE, Role.NUMBER)


@mark_jitable
def link_conjuncts(tree: Tree) -> None:
    """Set `next_conjunct`, `conjunct_count` and `is_negative`, so that each use of a list takes linear time."""
    for token in range(len(tree)):
        node = tree[token]
        node.next_conjunct, node.conjunct_count = NONE, 1
        node.is_negative = node.pos != Pos.VERB and _is_negatively_quantified(tree, token)
    for head in range(len(tree)):
        if not has_child(tree, head, Role.CONJUNCT) or tree[head].role == Role.CONJUNCT:
            continue
        tail, token = head, _find_next_conjunct(tree, head, head)
        has_negation = tree[head].child_classes & NEGATIONS
        while token != NONE:
            node = tree[token]
            if node.pos != Pos.VERB and not node.child_roles & SUBJECTS:
                tree[tail].next_conjunct, tail = token, token
                tree[head].conjunct_count += 1
                is_in_scope = has_negation and not has_child(tree, token, Role.DETERMINER)  # "no dog or cat"
                if is_in_scope or node.cc_classes & WordClass.NEGATOR:  # "Ann nor Bo"
                    node.is_negative = bool(node.is_negative or not node.cc_classes & WordClass.CONTRAST)
            token = _find_next_conjunct(tree, head, token)


@mark_jitable
def _find_next_conjunct(tree: Tree, first_conjunct: int, current: int) -> int:
    """Return the successor of `current` in "a, b and c", whether c depends on a (UD) or on b (spaCy)."""
    is_clause = current != first_conjunct and tree[current].pos == Pos.VERB
    successor = NONE if is_clause else find_child(tree, current, Role.CONJUNCT)
    while successor == NONE and current != first_conjunct:
        successor = find_sibling(tree, tree[current].next_sibling, Role.CONJUNCT)
        current = tree[current].head
    return successor


@mark_jitable
def _is_negatively_quantified(tree: Tree, noun: int) -> bool:
    """Match "no drug", "nobody", "not many people", "few people" and "hardly anyone", but not "a few people"."""
    if has_marking(tree, noun, NEGATIONS):
        return True
    is_indefinite = tree[noun].child_classes & WordClass.INDEFINITE != 0
    has_determiner = is_indefinite or has_child(tree, noun, Role.POSSESSOR)
    child = tree[noun].first_child if tree[noun].child_roles & _QUANTIFIER_ROLES else NONE
    while child != NONE:
        node = tree[child]
        if _QUANTIFIER_ROLES >> node.role & 1:
            is_quantity = node.classes & WordClass.QUANTITY or node.role != Role.ADJECTIVE
            is_negated = node.child_classes & NEGATIONS and not node.classes & WordClass.CONTINUATIVE
            if is_quantity and (node.child_classes & WordClass.SCARCE or is_negated):
                return True
            if node.classes & WordClass.SCARCE:
                return not (has_determiner or node.child_classes & WordClass.INDEFINITE)
            has_determiner = True
        child = node.next_sibling
    return has_marking(tree, noun, WordClass.SCARCE) and not has_determiner
