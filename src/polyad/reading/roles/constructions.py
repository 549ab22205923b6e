"""Normalization of constructions that parsers label inconsistently or often wrongly.

These are quotations, parataxis, clefts, raised subjects, double objects, temporal nouns and shared objects.
"""

from polyad.reading.roles.modality import normalize_modality
from polyad.reading.roles.token_records import (
    ALL_ROLES,
    AUXILIARIES,
    COMPLEMENTS,
    NEGATIONS,
    SUBJECTS,
    Tree,
    crosses_quotation,
    find_child,
    find_child_in_class,
    find_sibling,
    find_subject,
    has_child,
    has_class,
    has_marking,
    is_finite,
    is_nominal,
    move_token,
    promote_dependent,
    set_role,
)
from polyad.reading.roles.vocabulary import NONE, Implication, Pos, Role, WordClass, make_mask
from polyad.utils.jitable import mark_jitable

_QUOTATION_ROLES = make_mask(Role.ADVERBIAL_CLAUSE, Role.OTHER, Role.PARATAXIS, Role.OPEN_COMPLEMENT)
_CLEFT_ROLES = make_mask(Role.CLOSED_COMPLEMENT, Role.ADVERBIAL_CLAUSE, Role.RELATIVE_CLAUSE)
_CLEFT_ROLES |= make_mask(Role.CLAUSAL_SUBJECT, Role.NOUN_CLAUSE)
_SATURATING_ROLES = make_mask(Role.OBJECT, Role.PREDICATE, Role.OPEN_COMPLEMENT, Role.PASSIVE_AUXILIARY)
_SEPARATOR_ROLES = make_mask(Role.COORDINATOR, Role.PUNCTUATION)
_FRONTED_ROLES = make_mask(Role.ADVERB, Role.OBLIQUE)
_FREE_RELATIVE_ROLES = SUBJECTS | make_mask(Role.OBJECT, Role.PREDICATE)
_OPEN_CLAUSE_ROLES = make_mask(Role.OPEN_COMPLEMENT, Role.ADVERBIAL_CLAUSE)
_ASYNDETIC_ROLES = make_mask(Role.OTHER, Role.PARATAXIS, Role.ADVERBIAL_CLAUSE)
_PARENTHETICAL_ROLES = make_mask(
    Role.RELATIVE_CLAUSE, Role.NOUN_CLAUSE, Role.APPOSITION, Role.ADVERBIAL_CLAUSE
)
_TAG_DEPENDENTS = SUBJECTS | AUXILIARIES | make_mask(Role.PUNCTUATION, Role.ADVERB, Role.NOMINAL_ADVERB)
_MODALITY_CLASSES = NEGATIONS | WordClass.EXCEPTIVE | WordClass.RESTRAINT | WordClass.SEMI_MODAL
_DITRANSITIVE = WordClass.GIVING | WordClass.MAKING | WordClass.ADDRESSING
_OBJECTLESS = WordClass.INTRANSITIVE | WordClass.COPULA
_VERB_FORMS = (
    WordClass.FINITE | WordClass.BASE_FORM | WordClass.PAST_PARTICIPLE | WordClass.PRESENT_PARTICIPLE
)
_ADVERSATIVE = WordClass.CONTRAST | WordClass.PRIVATIVE


@mark_jitable
def normalize_constructions(tree: Tree) -> None:
    for token in range(1, len(tree)):
        if (
            tree[token].classes & WordClass.QUESTION
            and tree[token].is_quoted
            and crosses_quotation(tree, token)
        ):
            _attach_question_mark(tree, token)
    for token in range(len(tree) - 1, -1, -1):
        node = tree[token]
        node.cc_classes = _get_coordinator_classes(tree, token) if node.role == Role.CONJUNCT else 0
        if node.classes & WordClass.INTERROGATIVE and _FREE_RELATIVE_ROLES >> node.role & 1:
            _normalize_free_relative(tree, token)
        if node.classes & _MODALITY_CLASSES:
            normalize_modality(tree, token)
        if node.pos != Pos.VERB or node.first_child == NONE or node.role == Role.AUXILIARY:
            continue
        if _ASYNDETIC_ROLES >> node.role & 1 and _is_asyndetic(tree, token):
            set_role(tree, token, Role.CONJUNCT)
        if node.role == Role.CONJUNCT and has_marking(tree, token, WordClass.FINITE):
            _raise_finite_conjunct(tree, token)
        if node.classes & WordClass.COPULA:
            _normalize_copula(tree, token)
        if node.closed_implication == Implication.REPORTED:
            _normalize_quotation(tree, token)
        if node.child_roles & COMPLEMENTS:
            _normalize_complements(tree, token)
        _normalize_objects(tree, token)
        if node.cc_classes & WordClass.PAIRING and node.role == Role.CONJUNCT:
            _move_shared_object(tree, token)


@mark_jitable
def _attach_question_mark(tree: Tree, mark: int) -> None:
    """Move a quoted question `mark` from the speech tag to the head of the quoted words before it."""
    head = mark - 1
    if not tree[head].is_quoted or tree[mark].first_child != NONE:
        return
    while tree[head].head != NONE and not crosses_quotation(tree, head):
        head = tree[head].head
    move_token(tree, mark, head, Role.PUNCTUATION)


@mark_jitable
def _is_asyndetic(tree: Tree, verb: int) -> bool:
    """Match the second verb of "she ran in, shrieked, fell", a conjunct with no coordinator."""
    node = tree[verb]
    if not 0 <= node.head < verb or tree[node.head].pos != Pos.VERB or crosses_quotation(tree, verb):
        return False
    has_own_clause = node.child_roles & SUBJECTS or has_child(tree, verb, Role.MARKER)
    return bool(has_marking(tree, verb, WordClass.FINITE) and not has_own_clause)


@mark_jitable
def _raise_finite_conjunct(tree: Tree, verb: int) -> None:
    """Attach "fell" to "tried" in "tried to climb, and fell": a finite `verb` is no conjunct of an infinitive."""
    head = tree[verb].head
    if (
        _OPEN_CLAUSE_ROLES >> tree[head].role & 1
        and tree[head].head < head < verb
        and not is_finite(tree, head)
    ):
        is_open = has_marking(
            tree, head, WordClass.INFINITIVE_MARKER.value | WordClass.PRESENT_PARTICIPLE.value
        )
        if (
            is_open
            and not tree[head].classes & WordClass.PAST_PARTICIPLE
            and tree[tree[head].head].pos == Pos.VERB
        ):
            move_token(tree, verb, tree[head].head, Role.CONJUNCT)


@mark_jitable
def _is_parenthetical(tree: Tree, verb: int) -> bool:
    """Match "the rebels claim" between two commas: a subject and a verb of saying, with nothing said."""
    node, start = tree[verb], verb
    if node.child_roles & ~_TAG_DEPENDENTS or not node.child_roles & SUBJECTS or not is_finite(tree, verb):
        return False
    if node.child_classes & WordClass.INTERROGATIVE or has_class(
        tree, find_subject(tree, verb), WordClass.RELATIVE
    ):
        return False
    while NONE < tree[start].first_child < start:
        start = tree[start].first_child
    is_opened = tree[start].pos == Pos.PUNCTUATION or (start > 0 and tree[start - 1].pos == Pos.PUNCTUATION)
    return bool(is_opened and verb + 1 < len(tree) and tree[verb + 1].pos == Pos.PUNCTUATION)


@mark_jitable
def _get_coordinator_classes(tree: Tree, conjunct: int) -> int:
    """Return `cc_classes` for `conjunct`. In "a, b or c", b inherits it from c, which must already have it."""
    coordinator = find_child(tree, conjunct, Role.COORDINATOR)
    if coordinator != NONE:
        is_after_adverb = coordinator > 0 and tree[coordinator - 1].role == Role.ADVERB  # "rather than"
        adverb_classes = tree[coordinator - 1].classes & WordClass.PRIVATIVE if is_after_adverb else 0
        return int(tree[coordinator].classes | adverb_classes)
    successor = find_child(tree, conjunct, Role.CONJUNCT)
    if successor == NONE:
        successor = find_sibling(tree, tree[conjunct].next_sibling, Role.CONJUNCT)
    return int(tree[successor].cc_classes & ~_ADVERSATIVE) if successor > conjunct else 0


@mark_jitable
def _normalize_free_relative(tree: Tree, pronoun: int) -> None:
    """Make "what" an argument of the clause in "what he said", where UD has it as the clause's head."""
    verb = find_child(tree, pronoun, Role.RELATIVE_CLAUSE)
    if verb == NONE or tree[verb].pos != Pos.VERB or tree[verb].child_roles & COMPLEMENTS:
        return
    has_subject = tree[verb].child_roles & SUBJECTS != 0
    if not (has_subject and has_child(tree, verb, Role.OBJECT)):
        clause_role = Role.CLAUSAL_SUBJECT if SUBJECTS >> tree[pronoun].role & 1 else Role.CLOSED_COMPLEMENT
        set_role(tree, pronoun, clause_role)
        promote_dependent(tree, pronoun, verb, Role.OBJECT if has_subject else Role.SUBJECT, 0)


@mark_jitable
def _normalize_copula(tree: Tree, copula: int) -> None:
    """Label the logical subject of `copula`, if it is postverbal or an expletive "it" or "there" replaces it."""
    predicate, subject = find_child(tree, copula, Role.PREDICATE), find_subject(tree, copula)
    if predicate == NONE:
        return
    node, expletive = tree[copula], subject if subject != NONE else find_child(tree, copula, Role.EXPLETIVE)
    if expletive == NONE:
        is_fronted = _FRONTED_ROLES >> tree[node.first_child].role & 1
        is_inverted = is_fronted and node.first_child < copula < predicate and is_nominal(tree, predicate)
        if is_inverted and node.head == NONE and node.classes & WordClass.FINITE:
            set_role(tree, predicate, Role.SUBJECT)  # "here is an example"
        return
    if not has_class(tree, expletive, WordClass.DUMMY):
        if subject == NONE and tree[predicate].pos != Pos.ADJECTIVE:
            set_role(tree, predicate, Role.SUBJECT)  # "there are dogs"
        return
    verb = find_child(tree, predicate, Role.RELATIVE_CLAUSE)
    if verb == NONE:
        verb = node.first_child
        while verb != NONE and not (verb > predicate and _CLEFT_ROLES >> tree[verb].role & 1):
            verb = tree[verb].next_sibling
    is_impersonal = tree[predicate].classes & WordClass.IMPERSONAL
    if verb != NONE and is_nominal(tree, predicate) and _normalize_cleft(tree, copula, predicate, verb):
        set_role(tree, expletive, Role.EXPLETIVE)
    elif node.child_roles & COMPLEMENTS or (is_impersonal and tree[predicate].child_roles & COMPLEMENTS):
        set_role(tree, expletive, Role.EXPLETIVE)  # "it is necessary to act"


@mark_jitable
def _normalize_cleft(tree: Tree, copula: int, focus: int, verb: int) -> bool:
    """Rewrite "it was the dog that bit him" as "the dog bit him", and return whether the pattern matched."""
    pronoun = NONE
    for pronoun_role in (Role.SUBJECT, Role.PASSIVE_SUBJECT, Role.OBJECT, Role.RECIPIENT):
        if pronoun == NONE:
            pronoun = find_child_in_class(tree, verb, pronoun_role, WordClass.RELATIVE)
    if pronoun == NONE or tree[verb].pos != Pos.VERB:
        return False
    role = tree[pronoun].role
    set_role(tree, pronoun, Role.MARKER)
    promote_dependent(tree, copula, verb, Role.EXPLETIVE, ALL_ROLES)
    move_token(tree, focus, verb, role)
    tree[verb].cc_classes = tree[copula].cc_classes
    return True


@mark_jitable
def _normalize_quotation(tree: Tree, verb: int) -> None:
    """Make reported speech a complement of the reporting `verb`, in any word order."""
    node = tree[verb]
    if _PARENTHETICAL_ROLES >> node.role & 1 and _is_parenthetical(tree, verb):
        main_verb = node.head if tree[node.head].pos == Pos.VERB else tree[node.head].head
        if main_verb != NONE and tree[main_verb].pos == Pos.VERB:
            move_token(tree, verb, main_verb, Role.PARATAXIS)
    if not node.child_roles & COMPLEMENTS and node.role == Role.PARATAXIS and tree[node.head].head == NONE:
        if not _has_theme(tree, verb) and not tree[node.head].child_classes & WordClass.SEMICOLON:
            promote_dependent(tree, node.head, verb, Role.CLOSED_COMPLEMENT, 0)  # "It rained, she said"
    has_quotes = node.child_classes & WordClass.QUOTE != 0
    if has_quotes and not has_child(tree, verb, Role.CLOSED_COMPLEMENT):
        child = node.first_child
        while child != NONE and child < verb:
            is_candidate = _QUOTATION_ROLES >> tree[child].role & 1 and tree[child].pos == Pos.VERB
            if is_candidate and _has_quote_between(tree, child, verb):
                set_role(tree, child, Role.CLOSED_COMPLEMENT)
            child = tree[child].next_sibling
    quotation = find_child(tree, verb, Role.CLOSED_COMPLEMENT)
    if quotation == NONE:
        return
    question_mark = find_child_in_class(tree, verb, Role.PUNCTUATION, WordClass.QUESTION)
    is_quoted = has_quotes and has_class(tree, question_mark + 1, WordClass.QUOTE)
    if question_mark != NONE and (quotation < question_mark < verb or is_quoted):
        move_token(tree, question_mark, quotation, Role.PUNCTUATION)
    speaker = find_child(tree, verb, Role.OBJECT)
    if quotation < verb < speaker and not node.child_roles & SUBJECTS and node.role != Role.CONJUNCT:
        set_role(tree, speaker, Role.SUBJECT)  # "..., asked the sheriff"


@mark_jitable
def _has_theme(tree: Tree, verb: int) -> bool:
    """Return whether `verb` has both a subject and an object that is not an addressee."""
    is_transitive = has_child(tree, verb, Role.OBJECT) and tree[verb].child_roles & SUBJECTS
    return bool(is_transitive and not tree[verb].classes & WordClass.ADDRESSING)


@mark_jitable
def _has_quote_between(tree: Tree, start: int, stop: int) -> bool:
    for token in range(start, stop):  # noqa: SIM110, as Numba has no generators
        if tree[token].classes & WordClass.QUOTE:
            return True
    return False


@mark_jitable
def _normalize_complements(tree: Tree, verb: int) -> None:
    """Relabel the complements of `verb` that are paratactic clauses or predicates, or have a raised subject."""
    child, first_clause = tree[verb].first_child, NONE
    while child != NONE:
        node, next_child = tree[child], tree[child].next_sibling
        if node.role == Role.CLOSED_COMPLEMENT and _is_paratactic(tree, child, verb):
            set_role(tree, child, Role.PARATAXIS)
            first_clause = child if first_clause == NONE else first_clause
        elif node.role == Role.CLOSED_COMPLEMENT and child > verb and _has_raised_subject(tree, child, verb):
            move_token(tree, find_subject(tree, child), verb, Role.OBJECT)
            set_role(tree, child, Role.OPEN_COMPLEMENT)
        elif node.role == Role.CLOSED_COMPLEMENT and node.child_classes & WordClass.INFINITIVE_MARKER:
            if not (node.child_roles & SUBJECTS or is_finite(tree, child)):
                set_role(tree, child, Role.OPEN_COMPLEMENT)
        elif node.role == Role.OPEN_COMPLEMENT and is_causative_infinitive(tree, child):
            _raise_causee(tree, child, verb)
        if node.role == Role.OPEN_COMPLEMENT and (node.pos == Pos.ADJECTIVE or is_nominal(tree, child)):
            set_role(tree, child, Role.PREDICATE)  # "became king"
        child = next_child
    subject = find_subject(tree, verb)
    if has_class(tree, subject, WordClass.DUMMY) and tree[verb].child_roles & COMPLEMENTS:
        is_passive = tree[subject].role == Role.PASSIVE_SUBJECT
        is_impersonal = is_passive or tree[verb].classes & WordClass.IMPERSONAL
        is_extraposed = is_impersonal and find_child(tree, verb, Role.CLOSED_COMPLEMENT) > verb
        if is_extraposed or find_child_in_class(tree, verb, Role.PREDICATE, WordClass.IMPERSONAL) != NONE:
            set_role(tree, subject, Role.EXPLETIVE)  # "it is said that", "it became necessary to"
    if first_clause != NONE and first_clause < verb and tree[verb].head == NONE:
        promote_dependent(tree, verb, first_clause, Role.PARATAXIS, 0)


@mark_jitable
def is_causative_infinitive(tree: Tree, verb: int) -> bool:
    """Match "holen" in "ließ es holen": a bare infinitive, in a language whose causee is an optional accusative."""
    is_bare = not has_marking(tree, verb, _VERB_FORMS | WordClass.INFINITIVE_MARKER.value)
    is_caused = tree[tree[verb].head].open_implication == Implication.CAUSED
    return bool(is_bare and is_caused and tree[verb].pos == Pos.VERB)


@mark_jitable
def _raise_causee(tree: Tree, infinitive: int, verb: int) -> None:
    """Make "Knecht" the object of `verb` in "ließ den Knecht das Pferd holen" and "hörte den Knecht singen"."""
    causee = find_child(tree, infinitive, Role.OBJECT)
    if not NONE < causee < infinitive or has_child(tree, verb, Role.OBJECT):
        return
    has_second_object = find_sibling(tree, tree[causee].next_sibling, Role.OBJECT) != NONE
    is_intransitive = tree[infinitive].classes & WordClass.INTRANSITIVE
    if has_second_object or is_intransitive or tree[verb].classes & WordClass.PERCEPTION:
        move_token(tree, causee, verb, Role.OBJECT)


@mark_jitable
def _is_paratactic(tree: Tree, clause: int, verb: int) -> bool:
    """Detect a false complement, such as the first clause of "They burned it; we were afraid" in spaCy's parses."""
    node, is_unlisted = tree[verb], tree[verb].closed_implication == Implication.UNLISTED
    if has_child(tree, clause, Role.MARKER) or tree[clause].pos != Pos.VERB:
        return False
    if node.child_classes & WordClass.SEMICOLON:
        semicolon = find_child_in_class(tree, verb, Role.PUNCTUATION, WordClass.SEMICOLON)
        if min(clause, verb) < semicolon < max(clause, verb):
            return True
    if node.child_classes & WordClass.QUOTE or not is_finite(tree, clause):
        return False
    if clause > verb:  # "Sie lachte, er schwieg"
        is_separated = verb < find_sibling(tree, node.first_child, Role.PUNCTUATION) < clause
        first_child = tree[clause].first_child
        is_statement = first_child != NONE and not has_marking(tree, first_child, WordClass.INTERROGATIVE)
        return is_separated and is_statement and is_unlisted and not node.classes & WordClass.COPULA
    next_complement = find_sibling(tree, tree[clause].next_sibling, Role.CLOSED_COMPLEMENT)
    is_saturated = node.child_roles & _SATURATING_ROLES or node.classes & _OBJECTLESS
    return bool(next_complement > verb or _has_theme(tree, verb) or (is_saturated and is_unlisted))


@mark_jitable
def _has_raised_subject(tree: Tree, clause: int, verb: int) -> bool:
    """Match "wanted him to leave" and "made him happy", where UD makes "him" the object of `verb`."""
    node, matrix = tree[clause], tree[verb]
    is_saturated = has_child(tree, verb, Role.OBJECT) or matrix.classes & WordClass.COPULA
    if is_saturated or not node.child_roles & SUBJECTS:
        return False
    marker = find_child(tree, clause, Role.MARKER)
    has_complementizer = marker != NONE and not tree[marker].classes & WordClass.INFINITIVE_MARKER
    if has_complementizer or has_marking(tree, clause, WordClass.FINITE):
        return False
    if node.child_classes & WordClass.INFINITIVE_MARKER:
        return not node.child_classes & WordClass.MODAL
    if node.child_roles & AUXILIARIES or matrix.open_implication == Implication.UNLISTED:
        return False
    is_reporting = matrix.closed_implication == Implication.REPORTED
    return bool(node.pos != Pos.VERB or (node.classes & _VERB_FORMS and not is_reporting))


@mark_jitable
def _normalize_objects(tree: Tree, verb: int) -> None:
    """Distinguish the direct object of `verb` from a recipient, a temporal noun and an object predicate."""
    first_object, child, is_after_marker = NONE, tree[verb].first_child, False
    while child != NONE:
        node = tree[child]
        if is_after_marker and is_nominal(tree, child):
            set_role(tree, child, Role.OBJECT)
        is_after_marker = node.classes & WordClass.OBJECT_MARKER != 0
        if node.role == Role.OBLIQUE and is_nominal(tree, child) and not has_child(tree, child, Role.CASE):
            is_dative = has_marking(tree, child, WordClass.DATIVE) and not node.classes & WordClass.TIME
            set_role(tree, child, Role.RECIPIENT if is_dative else Role.NOMINAL_ADVERB)
        elif node.role == Role.OBJECT and _is_temporal(tree, child):
            set_role(tree, child, Role.NOMINAL_ADVERB)
        elif node.role == Role.OBJECT and first_object == NONE:
            first_object = child
        elif node.role == Role.OBJECT and not has_child(tree, verb, Role.RECIPIENT):
            is_name_or_pronoun = first_object == verb + 1 and tree[first_object].pos != Pos.NOUN
            if has_child(tree, child, Role.CASE):  # Spanish "dio un libro a Pablo"
                set_role(tree, child, Role.RECIPIENT)
            elif tree[verb].classes & WordClass.NAMING:
                set_role(tree, child, Role.PREDICATE)
            elif tree[verb].classes & _DITRANSITIVE or is_name_or_pronoun:  # "gave Sam a pie"
                recipient = child if first_object < verb < child else first_object  # "what he gave Sam"
                set_role(tree, recipient, Role.RECIPIENT)
        child = node.next_sibling


@mark_jitable
def _is_temporal(tree: Tree, noun: int) -> bool:
    """Match "yesterday", "last week" and "waited an hour", whatever their label."""
    if not tree[noun].classes & WordClass.TIME or has_child(tree, noun, Role.OBLIQUE):
        return False
    if tree[noun].classes & WordClass.DEICTIC or tree[tree[noun].head].classes & WordClass.INTRANSITIVE:
        return True
    return has_class(tree, noun - 1, WordClass.DEICTIC) and not has_child(tree, noun, Role.POSSESSOR)


@mark_jitable
def _move_shared_object(tree: Tree, verb: int) -> None:
    """Move the object in "bought and sold shares" to the first verb, as in UD. The others then inherit it."""
    first_verb, noun = tree[verb].head, find_child(tree, verb, Role.OBJECT)
    node = tree[first_verb]
    if not first_verb < verb < noun or node.pos != Pos.VERB or node.child_roles & _SATURATING_ROLES:
        return
    if node.classes & _OBJECTLESS or (node.classes ^ tree[verb].classes) & _VERB_FORMS:
        return
    for token in range(first_verb + 1, verb):
        if not _SEPARATOR_ROLES >> tree[token].role & 1:
            return
    move_token(tree, noun, first_verb, Role.OBJECT)
