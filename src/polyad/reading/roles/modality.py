"""Normalization of multiword modals, and of negative words that do not negate their clause.

Afterwards the lexical verb heads its clause, and each remaining negator or modal has its literal meaning.
"""

from polyad.reading.roles.token_records import (
    ALL_ROLES,
    ARGUMENTS,
    NEGATIONS,
    SUBJECTS,
    Tree,
    find_child,
    find_child_in_class,
    has_child,
    has_class,
    has_marking,
    is_nominal,
    move_token,
    promote_dependent,
    set_role,
    update_masks,
)
from polyad.reading.roles.vocabulary import NONE, Implication, Pos, Role, WordClass, make_mask
from polyad.utils.jitable import mark_jitable

_EXCEPTION_ROLES = make_mask(Role.OBLIQUE, Role.CONJUNCT, Role.COORDINATOR)
_CANCELLED_CLASSES = NEGATIONS | WordClass.SCARCE | WordClass.MODAL
_AUXILIARY_CLASSES = WordClass.TENTATIVE | WordClass.FINITE | WordClass.PAST


@mark_jitable
def normalize_modality(tree: Tree, token: int) -> None:
    """Rewrite the construction that `token` heads or marks, if there is one."""
    node = tree[token]
    if node.classes & WordClass.EXCEPTIVE and node.head != NONE:
        _normalize_exception(tree, token)
    elif node.classes & NEGATIONS and has_class(tree, token + 1, WordClass.INDEFINITE):
        if has_class(tree, token + 2, WordClass.SCARCE):
            _cancel_word(tree, token)  # "not a few"
    if node.pos != Pos.VERB:
        return
    if node.classes & WordClass.RESTRAINT and _is_unable(tree, token):
        gerund = find_child_in_class(tree, token, Role.OPEN_COMPLEMENT, WordClass.PRESENT_PARTICIPLE)
        if gerund != NONE and not has_child(tree, token, Role.OBJECT):  # "could not help laughing"
            _cancel_dependents(tree, token)
            _demote_to_auxiliary(tree, token, gerund, 0)
    elif node.classes & WordClass.SEMI_MODAL and node.role == Role.AUXILIARY:
        is_advice = has_class(tree, token + 1, WordClass.TENTATIVE) and tree[token + 1].role == Role.ADVERB
        if is_advice and tree[node.head].classes & WordClass.BASE_FORM:  # "had better pay"
            node.classes |= WordClass.MODAL
    elif node.classes & WordClass.SEMI_MODAL:
        _normalize_semi_modal(tree, token)


@mark_jitable
def _is_unable(tree: Tree, verb: int) -> bool:
    """Match "could not" and "can hardly" on `verb`."""
    classes = tree[verb].child_classes
    return bool(classes & WordClass.ABILITY and classes & (WordClass.NEGATOR.value | WordClass.SCARCE.value))


@mark_jitable
def _cancel_word(tree: Tree, token: int) -> None:
    """Make `token` a function word that is neither a negation nor a modal."""
    tree[token].classes &= ~_CANCELLED_CLASSES
    set_role(tree, token, Role.DETERMINER.value if tree[token].role == Role.NEGATION else tree[token].role)


@mark_jitable
def _cancel_dependents(tree: Tree, head: int) -> None:
    """Cancel the negations and modals that depend on `head`."""
    child = tree[head].first_child
    while child != NONE:
        if tree[child].classes & _CANCELLED_CLASSES and not ARGUMENTS >> tree[child].role & 1:
            _cancel_word(tree, child)
        child = tree[child].next_sibling


@mark_jitable
def _demote_to_auxiliary(tree: Tree, verb: int, main_verb: int, extra_classes: int) -> None:
    node = tree[verb]
    node.classes = node.classes & _AUXILIARY_CLASSES | extra_classes
    promote_dependent(tree, verb, main_verb, Role.AUXILIARY, ALL_ROLES)
    tree[main_verb].cc_classes = node.cc_classes
    update_masks(tree, main_verb)


@mark_jitable
def _normalize_semi_modal(tree: Tree, verb: int) -> None:
    """Demote `verb` to an auxiliary in "has to", "is going to", "has got to" and "used to"."""
    main_verb, node = find_child(tree, verb, Role.OPEN_COMPLEMENT), tree[verb]
    if not has_class(tree, verb + 1, WordClass.INFINITIVE_MARKER) or has_child(tree, verb, Role.OBJECT):
        return
    if main_verb == NONE or tree[verb + 1].head != main_verb or has_child(tree, verb, Role.PASSIVE_AUXILIARY):
        return
    modal_classes = WordClass.MODAL.value
    if node.open_implication == Implication.ENTAILED:  # "have got to" and "gotta", but not "got to see it"
        is_perfect = find_child_in_class(tree, verb, Role.AUXILIARY, WordClass.SEMI_MODAL) != NONE
        is_match = is_perfect or has_class(tree, verb + 1, WordClass.TENTATIVE)
        modal_classes |= WordClass.TENTATIVE.value
    elif node.open_implication == Implication.CAUSED:
        is_match, modal_classes = node.child_roles & SUBJECTS != 0 or node.classes & WordClass.FINITE != 0, 0
    else:
        is_match = node.classes & (WordClass.TENTATIVE.value | WordClass.PRESENT_PARTICIPLE.value) != 0
    if is_match:
        tree[verb + 1].classes = 0  # "to" no longer marks an infinitive
        _demote_to_auxiliary(tree, verb, main_verb, modal_classes)


@mark_jitable
def _normalize_exception(tree: Tree, marker: int) -> None:
    """Cancel the negation before `marker`, which is a word such as "but" or "than"."""
    head = tree[marker].head
    is_comparison = has_class(tree, marker - 1, WordClass.QUANTITY) and not is_nominal(tree, marker - 1)
    if is_comparison and has_class(tree, marker - 2, NEGATIONS):  # "no fewer than ten"
        _cancel_word(tree, marker - 2)
        _cancel_word(tree, marker - 1)
    elif has_class(tree, marker - 1, WordClass.NEGATIVE) and has_class(tree, marker + 1, WordClass.BASE_FORM):
        verb = marker - 2  # "did nothing but complain"
        is_object = tree[marker - 1].role == Role.OBJECT and tree[marker - 1].head == verb
        if is_object and verb <= tree[marker + 1].head < marker:
            _cancel_word(tree, marker - 1)
            set_role(tree, marker - 1, Role.EXPLETIVE)
            set_role(tree, marker, Role.EXPLETIVE)
            _demote_to_auxiliary(tree, verb, marker + 1, 0)
    elif tree[head].pos == Pos.VERB:
        if marker < head and tree[head].classes & WordClass.BASE_FORM:
            _normalize_verbal_exception(tree, marker, head)
    elif _EXCEPTION_ROLES >> tree[head].role & 1 and marker < head:
        _normalize_nominal_exception(tree, marker, head)


@mark_jitable
def _normalize_verbal_exception(tree: Tree, marker: int, verb: int) -> None:
    """Rewrite "could not but laugh" and "could not help but laugh" as "laughed"."""
    matrix_verb = tree[verb].head
    if _is_unable(tree, verb) and tree[marker - 1].head == verb and has_class(tree, marker - 1, NEGATIONS):
        _cancel_dependents(tree, verb)
    elif matrix_verb == marker - 1 and has_class(tree, matrix_verb, WordClass.RESTRAINT):
        if _is_unable(tree, matrix_verb):
            _cancel_dependents(tree, matrix_verb)
            set_role(tree, marker, Role.EXPLETIVE)
            _demote_to_auxiliary(tree, matrix_verb, verb, 0)


@mark_jitable
def _normalize_nominal_exception(tree: Tree, marker: int, exception: int) -> None:
    """Rewrite "nobody but Clara saw it" and "nobody saw it but Clara" as "Clara saw it"."""
    noun = tree[exception].head
    if tree[noun].role == Role.OBJECT and not has_marking(tree, noun, NEGATIONS):
        noun = tree[noun].head
    if tree[noun].pos == Pos.VERB:
        noun = tree[noun].first_child
        while noun != NONE and not (ARGUMENTS >> tree[noun].role & 1 and has_marking(tree, noun, NEGATIONS)):
            noun = tree[noun].next_sibling
    if (
        noun == NONE
        or noun > marker
        or tree[noun].pos == Pos.ADJECTIVE
        or not has_marking(tree, noun, NEGATIONS)
    ):
        return
    is_pronoun = tree[noun].classes & (WordClass.NEGATIVE.value | WordClass.QUANTITY.value)
    if not (is_pronoun or (tree[marker].role == Role.CASE and tree[exception].role != Role.CONJUNCT)):
        return  # "no money but much hope" is a contrast
    set_role(tree, marker, Role.COORDINATOR)
    _cancel_dependents(tree, noun)
    _cancel_word(tree, noun)
    move_token(tree, exception, noun, Role.OTHER)
    promote_dependent(tree, noun, exception, Role.DETERMINER, ALL_ROLES)
