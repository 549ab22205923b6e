"""Normalization of what treebanks annotate differently: prepositions, copulas, quantities and coordination.

Afterwards a noun heads its preposition and its quantity, a copula heads its predicate, and each coordinator
depends on the conjunct after it.
"""

from polyad.reading.roles.token_records import (
    ALL_ROLES,
    ARGUMENTS,
    AUXILIARIES,
    SUBJECTS,
    Tree,
    find_child,
    find_child_in_class,
    find_sibling,
    has_child,
    has_marking,
    is_nominal,
    move_token,
    promote_dependent,
    set_role,
)
from polyad.reading.roles.vocabulary import NONE, Pos, Role, WordClass, make_mask
from polyad.utils.jitable import mark_jitable

_PREPOSITION_COMPLEMENTS = make_mask(Role.PREPOSITION_OBJECT, Role.PREPOSITION_CLAUSE)
_CLAUSE_ROLES = SUBJECTS | AUXILIARIES | make_mask(Role.EXPLETIVE, Role.COPULA, Role.MARKER, Role.NEGATION)
_CLAUSE_ROLES |= make_mask(Role.CLAUSAL_SUBJECT, Role.ADVERBIAL_CLAUSE, Role.PARATAXIS, Role.PUNCTUATION)
_CLAUSE_ADVERBS = WordClass.NEGATOR | WordClass.HEDGE
_BEFORE_COPULA = make_mask(Role.ADVERB, Role.OBLIQUE, Role.PREPOSITION, Role.COORDINATOR, Role.NOMINAL_ADVERB)
_MODIFIERS = make_mask(
    Role.DETERMINER, Role.ADJECTIVE, Role.NUMBER, Role.ADVERB, Role.NEGATION, Role.COMPOUND
)
_QUANTIFIABLE = ARGUMENTS | make_mask(Role.CONJUNCT, Role.PREPOSITION_OBJECT, Role.APPOSITION)


@mark_jitable
def normalize_function_words(tree: Tree) -> None:
    # Right to left, so that the noun of "of" is promoted before "out" or "millions" is visited.
    for token in range(len(tree) - 1, -1, -1):
        node = tree[token]
        if node.child_roles & _PREPOSITION_COMPLEMENTS or node.role == Role.PREPOSITION:
            _attach_preposition(tree, token)
        elif node.role == Role.COORDINATOR:
            _attach_coordinator(tree, token)
        elif node.classes & WordClass.HALF_NEGATOR and node.head != NONE:
            _resolve_half_negator(tree, token)
        while (AUXILIARIES >> node.role & 1 or node.role == Role.COPULA) and node.first_child != NONE:
            move_token(tree, node.first_child, node.head, tree[node.first_child].role)  # such as "not"
    for token in range(len(tree)):
        if has_child(tree, token, Role.COPULA):
            _promote_copula(tree, token)
        node = tree[token]
        if node.first_child != NONE and (_QUANTIFIABLE >> node.role & 1 or node.head == NONE):
            _attach_quantity(tree, token)


@mark_jitable
def _attach_preposition(tree: Tree, preposition: int) -> None:
    """Convert spaCy's arc "in -> Leeds" to UD's "Leeds -> in"."""
    noun = find_child(tree, preposition, Role.PREPOSITION_OBJECT)
    node, is_clause = tree[preposition], False
    if node.pos == Pos.VERB and node.role != Role.PREPOSITION:
        if noun != NONE:
            set_role(tree, noun, Role.OBJECT)  # a true verb, unlike "including"
        return
    if noun == NONE:
        noun = find_child(tree, preposition, Role.PREPOSITION_CLAUSE)
        is_clause = noun != NONE and tree[noun].pos == Pos.VERB
    if noun == NONE:
        noun = find_child(tree, preposition, Role.OBLIQUE)  # "out of the room"
    if noun == NONE:
        noun = find_child(tree, preposition, Role.ADVERBIAL_CLAUSE)  # "prior to leaving"
        is_clause = noun != NONE
    if node.role == Role.PREPOSITION:  # a stranded one stays an oblique: "what I relied on"
        clause_role = Role.NOUN_CLAUSE if is_nominal(tree, node.head) else Role.ADVERBIAL_CLAUSE
        set_role(tree, preposition, clause_role if is_clause else Role.OBLIQUE)
    if noun != NONE:
        promote_dependent(tree, preposition, noun, Role.MARKER if is_clause else Role.CASE, ALL_ROLES)


@mark_jitable
def _attach_coordinator(tree: Tree, coordinator: int) -> None:
    conjunct = find_child(tree, coordinator, Role.CONJUNCT)
    if conjunct != NONE:
        set_role(tree, coordinator, Role.CONJUNCT)
        promote_dependent(tree, coordinator, conjunct, Role.COORDINATOR, ALL_ROLES)
    elif tree[coordinator].head < coordinator:
        conjunct = find_sibling(tree, tree[coordinator].next_sibling, Role.CONJUNCT)
        if conjunct != NONE:
            move_token(tree, coordinator, conjunct, Role.COORDINATOR)


@mark_jitable
def _resolve_half_negator(tree: Tree, token: int) -> None:
    """Make French "ne" a negation, except in "ne ... que" ("only") and beside "pas", where it is redundant."""
    verb, is_negation = tree[token].head, True
    child = tree[verb].first_child
    while child != NONE:
        node = tree[child]
        is_later_phrase = child > verb and node.pos != Pos.VERB and not node.child_roles & SUBJECTS
        classes = node.child_classes | (node.classes if node.role == Role.ADVERB else 0)
        is_restricted = is_later_phrase and classes & WordClass.RESTRICTIVE
        if child != token and (node.classes & WordClass.NEGATOR or is_restricted):
            is_negation = False
        child = node.next_sibling
    tree[token].classes = WordClass.NEGATOR.value if is_negation else 0
    set_role(tree, token, Role.NEGATION if is_negation else Role.MARKER)


@mark_jitable
def _promote_copula(tree: Tree, predicate: int) -> None:
    """Make the copula the head of `predicate` and of the clause's dependents. In UD, "old" heads "it is old"."""
    copula, is_verb = find_child(tree, predicate, Role.COPULA), tree[predicate].pos == Pos.VERB
    if is_verb:  # "the plan is to leave"
        is_open = has_marking(tree, predicate, WordClass.INFINITIVE_MARKER)
        role = Role.OPEN_COMPLEMENT if is_open else Role.CLOSED_COMPLEMENT
    else:
        role = Role.OBLIQUE if has_child(tree, predicate, Role.CASE) else Role.PREDICATE
    promote_dependent(tree, predicate, copula, role, 0)
    tree[copula].pos = Pos.VERB
    tree[copula].classes |= WordClass.COPULA
    child = tree[predicate].first_child
    while child != NONE:
        node, next_child = tree[child], tree[child].next_sibling
        if _BEFORE_COPULA >> node.role & 1 and child < copula:
            should_move = True
        elif is_verb:
            should_move = child < copula or node.role == Role.PUNCTUATION
        elif node.role == Role.CONJUNCT:
            is_predicate = has_child(tree, child, Role.COPULA) or has_child(tree, child, Role.SUBJECT)
            should_move = node.pos == Pos.VERB or is_predicate
        elif node.role == Role.ADVERB:
            should_move = node.classes & _CLAUSE_ADVERBS != 0
        else:
            should_move = _CLAUSE_ROLES >> node.role & 1 != 0
        if should_move:
            move_token(tree, child, copula, Role.AUXILIARY.value if node.role == Role.COPULA else node.role)
        child = next_child


@mark_jitable
def _attach_quantity(tree: Tree, token: int) -> None:
    """Make "immigrants" the head of "millions of immigrants", and the number the head of "$20"."""
    node = tree[token]
    if node.pos == Pos.PUNCTUATION and has_child(tree, token, Role.NUMBER):
        promote_dependent(tree, token, find_child(tree, token, Role.NUMBER), Role.PUNCTUATION, ALL_ROLES)
        return
    # "a number of", but not "the number of"
    is_measure = node.classes & WordClass.MEASURE and node.child_classes & WordClass.INDEFINITE
    if not (node.pos == Pos.NUMBER or node.classes & WordClass.QUANTITY or is_measure):
        return
    noun = find_child(tree, token, Role.OBLIQUE)
    partitive = NONE if noun == NONE else find_child_in_class(tree, noun, Role.CASE, WordClass.PARTITIVE)
    if partitive != NONE:
        set_role(tree, partitive, Role.DETERMINER)
        role = Role.NUMBER if node.pos == Pos.NUMBER else Role.DETERMINER
        promote_dependent(tree, token, noun, role, ALL_ROLES & ~_MODIFIERS)
