"""The dependency trees of one text as token records, with the resolver's queries and edits.

A token is an index into the text, and NONE means no token. Every function is jitable: see `utils.jitable`.
Compiled code has no sets, so a set of roles or parts of speech is a bit mask: `SUBJECTS >> role & 1` tests one
role, and `node.child_roles & SUBJECTS` tests whether any dependent has a role in the set.
"""

from typing import Any, TypeAlias

from polyad.reading.roles.vocabulary import NONE, Pos, Role, WordClass, make_mask
from polyad.utils.jitable import mark_jitable

Tree: TypeAlias = Any  # one record with these FIELDS per token

FIELDS = (
    # From the parse. `classes` and the implications are as in `scheme.Traits`.
    "head",
    "role",
    "pos",
    "classes",
    "open_implication",
    "closed_implication",
    "is_quoted",  # in direct speech
    "first_child",
    "next_sibling",
    "child_roles",  # mask of the dependents' roles
    "child_classes",  # WordClass mask of the dependents that are function words
    "next_token",  # successor in an order with each head before its dependents
    # Coordination.
    "cc_classes",  # WordClass mask of the coordinating conjunction before a conjunct
    "next_conjunct",  # skips conjuncts that are clauses
    "conjunct_count",  # from this conjunct on, inclusive
    "is_negative",  # negatively quantified, as in "no drug"
    # Clauses.
    "is_clause",
    "subject",  # grammatical subject: in a passive, the patient
    "object",
    "agent",
    "patient",
    "recipient",
    "antecedent",  # the noun that the clause's relative pronoun or gap refers to
    "is_controlled",  # the subject comes from the matrix clause
    "is_passive",
    "is_negated",
    "is_hypothetical",  # a condition, question or imperative
    "modal",
    "governor",  # the word of which the clause is a complement or purpose, or the clause's hedge
    "context_status",  # Status before the clause's modal and negation apply; set for every token
    # Rows in the tree of content words.
    "anchor_row",  # where the token's dependents attach
    "parent_row",  # where its phrase attaches
    "conjunct_row",  # where its conjuncts attach
    "depth",
)
ALL_ROLES = make_mask(*Role)
SUBJECTS = make_mask(Role.SUBJECT, Role.PASSIVE_SUBJECT)
AUXILIARIES = make_mask(Role.AUXILIARY, Role.PASSIVE_AUXILIARY)
COMPLEMENTS = make_mask(Role.OPEN_COMPLEMENT, Role.CLOSED_COMPLEMENT)
ADNOMINALS = make_mask(Role.RELATIVE_CLAUSE, Role.NOUN_CLAUSE)
ARGUMENTS = SUBJECTS | make_mask(Role.OBJECT, Role.RECIPIENT, Role.AGENT, Role.OBLIQUE, Role.PREDICATE)
NEGATIONS = WordClass.NEGATOR | WordClass.NEGATIVE
_PARTICIPLES = WordClass.PRESENT_PARTICIPLE | WordClass.PAST_PARTICIPLE
_NOMINALS = make_mask(Pos.NOUN, Pos.NAME, Pos.PRONOUN)
_FUNCTION_ROLES = AUXILIARIES | make_mask(Role.COPULA, Role.NEGATION, Role.ADVERB, Role.DETERMINER)
_FUNCTION_ROLES |= make_mask(Role.MARKER, Role.CASE, Role.PUNCTUATION, Role.POSSESSOR)


@mark_jitable
def load_text(tree: Tree, columns: Any, start: int) -> None:
    """Fill `tree` from the `columns` of a Parse, for the text whose first token has the index `start`."""
    heads, roles, word_ids, is_quoted, pos_ids, classes, open_implications, closed_implications = columns
    for token in range(len(tree)):
        node, offset, word = tree[token], heads[start + token], word_ids[start + token]
        node.head = token + offset if offset else NONE
        node.role = roles[start + token] if offset else Role.OTHER.value
        node.pos, node.classes = pos_ids[word], classes[word]
        node.open_implication, node.closed_implication = open_implications[word], closed_implications[word]
        node.is_quoted = is_quoted[start + token]
        node.first_child = node.next_sibling = NONE
        node.child_roles = node.child_classes = 0
    for token in range(len(tree) - 1, -1, -1):
        node = tree[token]
        if node.role == Role.NUMBER and node.pos == Pos.NOUN:
            node.pos = Pos.NUMBER  # "hundred", "dozen"
        elif node.role == Role.NEGATION:
            node.classes |= WordClass.NEGATOR
        if node.classes & WordClass.NEGATOR and has_class(tree, token + 1, WordClass.FOCUS):
            node.classes ^= WordClass.NEGATOR  # "not only" does not negate
        if node.head != NONE:
            node.next_sibling, tree[node.head].first_child = tree[node.head].first_child, token
            _add_to_head_masks(tree, token)


@mark_jitable
def _add_to_head_masks(tree: Tree, token: int) -> None:
    node = tree[token]
    tree[node.head].child_roles |= 1 << node.role
    if _FUNCTION_ROLES >> node.role & 1:
        is_local = node.is_quoted == tree[node.head].is_quoted
        tree[node.head].child_classes |= node.classes if is_local else node.classes & WordClass.QUOTE


@mark_jitable
def crosses_quotation(tree: Tree, token: int) -> bool:
    """Return whether exactly one of `token` and its head is in direct speech."""
    return bool(tree[token].head != NONE and tree[token].is_quoted != tree[tree[token].head].is_quoted)


@mark_jitable
def update_masks(tree: Tree, token: int) -> None:
    """Recompute `child_roles` and `child_classes` of `token`, after a dependent has changed."""
    tree[token].child_roles = tree[token].child_classes = 0
    child = tree[token].first_child
    while child != NONE:
        _add_to_head_masks(tree, child)
        child = tree[child].next_sibling


@mark_jitable
def set_role(tree: Tree, token: int, role: int) -> None:
    tree[token].role = role
    if tree[token].head != NONE:
        update_masks(tree, tree[token].head)


@mark_jitable
def move_token(tree: Tree, token: int, new_head: int, role: int) -> None:
    """Attach `token` to `new_head` with `role`, keeping the dependents of `new_head` in text order."""
    node, old_head = tree[token], tree[token].head
    if old_head != NONE:
        previous = _find_child_before(tree, old_head, token)
        if previous == NONE:
            tree[old_head].first_child = node.next_sibling
        else:
            tree[previous].next_sibling = node.next_sibling
        update_masks(tree, old_head)
    node.head, node.role, node.next_sibling = new_head, role, NONE
    if new_head != NONE:
        previous = _find_child_before(tree, new_head, token)
        if previous == NONE:
            node.next_sibling, tree[new_head].first_child = tree[new_head].first_child, token
        else:
            node.next_sibling, tree[previous].next_sibling = tree[previous].next_sibling, token
        _add_to_head_masks(tree, token)


@mark_jitable
def _find_child_before(tree: Tree, head: int, position: int) -> int:
    previous, child = NONE, tree[head].first_child
    while child != NONE and child < position:
        previous, child = child, tree[child].next_sibling
    return previous


@mark_jitable
def promote_dependent(tree: Tree, old_head: int, new_head: int, demoted_role: int, role_mask: int) -> None:
    """Replace `old_head` with its descendant `new_head`, in place.

    Args:
        demoted_role: role of `old_head` under `new_head`.
        role_mask: bit mask of roles. Dependents of `old_head` with these roles move to `new_head`.
    """
    move_token(tree, new_head, tree[old_head].head, tree[old_head].role)
    move_token(tree, old_head, new_head, demoted_role)
    child = tree[old_head].first_child
    while child != NONE:
        next_child = tree[child].next_sibling
        if role_mask >> tree[child].role & 1:
            move_token(tree, child, new_head, tree[child].role)
        child = next_child


@mark_jitable
def sort_heads_first(tree: Tree) -> int:
    """Link `next_token` in breadth-first order, verbal roots before other roots, and return the first token."""
    first_token = tail = NONE
    for is_verb in (True, False):
        for root in range(len(tree)):
            if tree[root].head == NONE and (tree[root].pos == Pos.VERB) == is_verb:
                if tail == NONE:
                    first_token = root
                else:
                    tree[tail].next_token = root
                token = tail = root
                tree[tail].next_token = NONE
                while token != NONE:
                    child = tree[token].first_child
                    while child != NONE:
                        tree[tail].next_token, tree[child].next_token = child, NONE
                        tail, child = child, tree[child].next_sibling
                    token = tree[token].next_token
    return first_token


@mark_jitable
def has_child(tree: Tree, token: int, role: int) -> bool:
    return bool(tree[token].child_roles >> role & 1)


@mark_jitable
def find_sibling(tree: Tree, token: int, role: int) -> int:
    """Return the first of `token` and its later siblings that has `role`, or NONE."""
    while token != NONE and tree[token].role != role:
        token = tree[token].next_sibling
    return token


@mark_jitable
def find_child(tree: Tree, token: int, role: int) -> int:
    """Return the first dependent of `token` that has `role`, or NONE."""
    return find_sibling(tree, tree[token].first_child, role) if tree[token].child_roles >> role & 1 else NONE


@mark_jitable
def find_child_in_class(tree: Tree, token: int, role: int, word_class: int) -> int:
    """Return the first dependent of `token` that has `role` and is in `word_class`, or NONE."""
    child = find_child(tree, token, role)
    while child != NONE and not tree[child].classes & word_class:
        child = find_sibling(tree, tree[child].next_sibling, role)
    return child


@mark_jitable
def find_subject(tree: Tree, verb: int) -> int:
    passive_subject = find_child(tree, verb, Role.PASSIVE_SUBJECT)
    return passive_subject if passive_subject != NONE else find_child(tree, verb, Role.SUBJECT)


@mark_jitable
def find_matrix_verb(tree: Tree, verb: int) -> int:
    """Return the head of `verb` or, if that head is a predicate as in "is able to", the predicate's head."""
    head: int = tree[verb].head
    return int(tree[head].head) if tree[head].role == Role.PREDICATE else head


@mark_jitable
def has_class(tree: Tree, token: int, word_class: int) -> bool:
    """Return whether `token` is a valid index and is in `word_class`."""
    return bool(0 <= token < len(tree) and tree[token].classes & word_class)


@mark_jitable
def has_marking(tree: Tree, token: int, word_class: int) -> bool:
    """Return whether `token` or one of its function words is in `word_class`."""
    return bool((tree[token].classes | tree[token].child_classes) & word_class)


@mark_jitable
def is_nominal(tree: Tree, token: int) -> bool:
    return bool(_NOMINALS >> tree[token].pos & 1)


@mark_jitable
def is_finite(tree: Tree, verb: int) -> bool:
    """Return whether `verb` is finite. If its tags are inconclusive, it is finite when it has a subject."""
    if has_marking(tree, verb, WordClass.FINITE) or tree[verb].child_classes & WordClass.MODAL:
        return True
    is_bare_participle = tree[verb].classes & _PARTICIPLES and not tree[verb].child_roles & AUXILIARIES
    if has_marking(tree, verb, WordClass.INFINITIVE_MARKER) or is_bare_participle:
        return False
    return bool(tree[verb].child_roles & SUBJECTS)
