"""The argument structure of each clause. Only this module handles passives, datives, relatives and control.

A verb often inherits an argument from its matrix verb, so clauses are resolved from the root down.
"""

from polyad.reading.roles.constructions import is_causative_infinitive, normalize_constructions
from polyad.reading.roles.coordination import link_conjuncts
from polyad.reading.roles.factuality import assign_factuality, has_shared_auxiliaries, is_purpose_clause
from polyad.reading.roles.function_words import normalize_function_words
from polyad.reading.roles.token_records import (
    ADNOMINALS,
    AUXILIARIES,
    COMPLEMENTS,
    SUBJECTS,
    Tree,
    crosses_quotation,
    find_child,
    find_child_in_class,
    find_matrix_verb,
    find_sibling,
    find_subject,
    has_child,
    has_class,
    has_marking,
    is_finite,
    is_nominal,
    sort_heads_first,
)
from polyad.reading.roles.vocabulary import NONE, Implication, Pos, Role, Status, WordClass, make_mask
from polyad.utils.jitable import mark_jitable

_NON_CLAUSE_ROLES = AUXILIARIES | make_mask(Role.CASE, Role.MARKER, Role.COPULA, Role.ADJECTIVE)
_NON_CLAUSE_ROLES |= make_mask(Role.COMPOUND, Role.EXPLETIVE, Role.COORDINATOR)
_PASSIVE_ROLES = make_mask(Role.PASSIVE_SUBJECT, Role.AGENT, Role.PASSIVE_AUXILIARY)
_SUBJECT_OR_AUXILIARY = SUBJECTS | make_mask(Role.AUXILIARY)
_DELEGATING = WordClass.GIVING | WordClass.ADDRESSING | WordClass.NAMING
_NON_NOMINAL_SUBJECTS = make_mask(Role.EXPLETIVE, Role.CLAUSAL_SUBJECT)


@mark_jitable
def resolve_clauses(tree: Tree, has_agent_labels: bool) -> int:
    """Set the fields of every clause of a loaded text, and return the first token in `next_token` order."""
    normalize_function_words(tree)
    normalize_constructions(tree)
    link_conjuncts(tree)
    first_token = token = sort_heads_first(tree)
    while token != NONE:
        node = tree[token]
        is_reported = node.head != NONE and tree[node.head].context_status == Status.REPORTED
        is_reported = node.is_quoted or (is_reported and not crosses_quotation(tree, token))
        node.context_status = Status.REPORTED if is_reported else Status.ASSERTED
        is_predicate = node.pos == Pos.VERB or node.child_roles & SUBJECTS != 0
        node.is_clause = is_predicate and not _NON_CLAUSE_ROLES >> node.role & 1
        if node.is_clause:
            _set_overt_arguments(tree, token)
            if node.role == Role.CONJUNCT:
                _copy_conjunct_arguments(tree, token)
            elif ADNOMINALS >> node.role & 1:
                _resolve_adnominal(tree, token)
            elif node.role == Role.OPEN_COMPLEMENT or node.role == Role.ADVERBIAL_CLAUSE:
                _resolve_control(tree, token)
            elif node.role == Role.CLOSED_COMPLEMENT:
                _resolve_extracted_subject(tree, token)
            _assign_thematic_roles(tree, token, has_agent_labels)
            assign_factuality(tree, token)
        token = node.next_token
    return first_token


@mark_jitable
def find_referent(tree: Tree, verb: int, token: int) -> int:
    """Return the antecedent if `token` is a relative pronoun or a stranded preposition, and otherwise `token`."""
    if token == NONE or not (tree[token].classes & WordClass.RELATIVE or tree[token].pos == Pos.PREPOSITION):
        return token
    is_gap = tree[verb].role == Role.RELATIVE_CLAUSE or tree[token].pos == Pos.PREPOSITION
    return int(tree[verb].antecedent) if tree[verb].antecedent != NONE or is_gap else token


@mark_jitable
def _set_overt_arguments(tree: Tree, verb: int) -> None:
    clause = tree[verb]
    clause.subject, clause.object = find_subject(tree, verb), find_child(tree, verb, Role.OBJECT)
    clause.recipient = find_child(tree, verb, Role.RECIPIENT)
    clause.antecedent, clause.is_controlled = NONE, False
    if clause.classes & WordClass.BASE_FORM and not clause.child_classes & WordClass.INFINITIVE_MARKER:
        clause.subject = clause.subject if clause.subject != NONE else _find_addressee(tree, verb)
    # "the mill built in Leeds", but not "having built it"
    is_bare = not clause.child_roles & _SUBJECT_OR_AUXILIARY and clause.head != NONE
    # "the boy given a book"
    can_retain_object = ADNOMINALS >> clause.role & 1 and clause.classes & WordClass.GIVING
    is_reduced = is_bare and clause.role != Role.CONJUNCT and (clause.object == NONE or can_retain_object)
    is_passive = clause.child_roles & _PASSIVE_ROLES or clause.classes & WordClass.PASSIVE
    if not is_passive and clause.classes & WordClass.PAST_PARTICIPLE:
        is_passive = is_reduced or clause.child_classes & WordClass.PASSIVISER
    clause.is_passive = bool(is_passive and not clause.classes & WordClass.COPULA)


@mark_jitable
def _find_addressee(tree: Tree, verb: int) -> int:
    """Return the vocative of an imperative, as in "Go home, Mary", or NONE."""
    child = tree[verb].first_child
    while child != NONE:
        is_adjunct = tree[child].role == Role.NOMINAL_ADVERB or tree[child].role == Role.OTHER
        if is_adjunct and tree[child].pos == Pos.NAME and not tree[child].classes & WordClass.TIME:
            return int(child)
        child = tree[child].next_sibling
    return NONE


@mark_jitable
def _copy_conjunct_arguments(tree: Tree, verb: int) -> None:
    """Fill the missing arguments of the conjunct `verb` from its head."""
    clause, head = tree[verb], tree[tree[verb].head]
    if not head.is_clause or crosses_quotation(tree, verb):
        return
    clause.antecedent = head.antecedent
    if clause.subject != NONE or clause.child_roles & _NON_NOMINAL_SUBJECTS:
        return
    clause.subject, clause.is_controlled = head.subject, head.is_controlled
    if clause.object == NONE and head.object != NONE:
        is_gap = find_referent(tree, clause.head, head.object) == head.antecedent
        can_have_object = not (clause.classes & WordClass.INTRANSITIVE or clause.is_passive)
        if head.object > verb > clause.head or (is_gap and can_have_object):
            clause.object = head.object  # "bought and sold shares", "the dog that I fed and washed"
    if head.is_passive and clause.object == NONE and has_shared_auxiliaries(tree, verb):
        is_past_participle = clause.classes & WordClass.PAST_PARTICIPLE != 0
        clause.is_passive = is_past_participle or not clause.classes & WordClass.PRESENT_PARTICIPLE


@mark_jitable
def _resolve_adnominal(tree: Tree, verb: int) -> None:
    """Set the antecedent of a clause that modifies a noun, and fill the clause's gap with it."""
    clause, noun = tree[verb], tree[verb].head
    if tree[noun].pos == Pos.VERB:
        return  # "it rained, which upset us"
    is_infinitive = has_marking(tree, verb, WordClass.INFINITIVE_MARKER)
    is_gerund = clause.classes & WordClass.PRESENT_PARTICIPLE and has_child(tree, verb, Role.MARKER)
    if (is_infinitive or is_gerund) and clause.subject == NONE and not clause.is_passive:
        clause.subject, clause.is_controlled = _find_noun_controller(tree, noun), True
    if is_infinitive:
        return
    is_relative = clause.role == Role.RELATIVE_CLAUSE or clause.child_classes & WordClass.RELATIVISER
    if is_relative or _has_relative_pronoun(tree, verb):
        clause.antecedent = noun
        if clause.subject == NONE:
            clause.subject = noun
        elif not clause.child_roles & COMPLEMENTS and _has_object_gap(tree, verb, verb):
            clause.object = noun
        elif tree[noun].classes & WordClass.ADVERBIAL_NOUN and clause.classes & WordClass.INTRANSITIVE:
            if has_class(tree, clause.object, WordClass.RELATIVE):
                clause.object = NONE  # "the day that I left"
    elif not (has_child(tree, verb, Role.MARKER) or clause.child_classes & WordClass.MODAL):
        if clause.subject == NONE and (clause.is_passive or clause.classes & WordClass.PRESENT_PARTICIPLE):
            clause.subject = clause.antecedent = noun


@mark_jitable
def _resolve_extracted_subject(tree: Tree, verb: int) -> None:
    """Fill the subject of "create" in "a law that they said would create jobs"."""
    clause, matrix = tree[verb], tree[tree[verb].head]
    if not (matrix.is_clause and matrix.role == Role.RELATIVE_CLAUSE and matrix.antecedent != NONE):
        return
    is_fronted = clause.subject < clause.head and has_class(tree, clause.subject, WordClass.RELATIVE)
    if is_fronted or (clause.subject == NONE and is_finite(tree, verb)):
        clause.antecedent = matrix.antecedent
        clause.subject = clause.subject if is_fronted else matrix.antecedent


@mark_jitable
def _find_noun_controller(tree: Tree, noun: int) -> int:
    """Return who acts in "Ann's plan to build", "Ann had a plan to build" and "Ann came in order to build"."""
    node, possessor = tree[noun], find_child(tree, noun, Role.POSSESSOR)
    if possessor != NONE and tree[possessor].pos != Pos.PRONOUN:  # the lemma of "her" is not "she"
        return possessor
    if node.head == NONE or not tree[node.head].is_clause:
        return NONE
    is_infinitive = has_class(tree, noun + 1, WordClass.INFINITIVE_MARKER)
    purpose_marker = WordClass.CIRCUMSTANCE.value if is_infinitive else WordClass.BENEFICIARY_MARKER.value
    if node.role == Role.OBLIQUE:  # "in an effort to build", "for the sake of building"
        is_controlled = find_child_in_class(tree, noun, Role.CASE, purpose_marker) != NONE
    else:  # "had a plan to build", "announced her plan to build"
        is_possessed = possessor != NONE or tree[node.head].classes & WordClass.SEMI_MODAL != 0
        is_controlled = node.role == Role.OBJECT and is_possessed
    return find_referent(tree, node.head, tree[node.head].agent) if is_controlled else NONE


@mark_jitable
def _has_relative_pronoun(tree: Tree, verb: int) -> bool:
    child = tree[verb].first_child
    while child != NONE and (tree[child].role == Role.MARKER or not tree[child].classes & WordClass.RELATIVE):
        child = tree[child].next_sibling
    return bool(child != NONE)


@mark_jitable
def _has_object_gap(tree: Tree, verb: int, relative_verb: int) -> bool:
    """Return whether the antecedent of `relative_verb` is the object of `verb`: "dog I fed", not "day I left"."""
    clause, relative = tree[verb], tree[relative_verb]
    is_saturated = clause.object != NONE or (clause.is_passive and not clause.classes & WordClass.GIVING)
    has_relative_adverb = relative.child_classes & WordClass.RELATIVE_ADVERB
    if is_saturated or clause.classes & WordClass.COPULA or has_relative_adverb:
        return False
    has_pronoun = _has_relative_pronoun(tree, verb) or _has_relative_pronoun(tree, relative_verb)
    if has_pronoun or tree[relative.antecedent].classes & WordClass.ADVERBIAL_NOUN:
        return False
    child = clause.first_child
    while child != NONE:
        node, oblique = tree[child], find_child(tree, child, Role.OBLIQUE)
        if node.pos == Pos.PREPOSITION and (node.role == Role.OBLIQUE or node.role == Role.AGENT):
            return False  # "the tool I relied on"
        if node.child_classes & WordClass.RELATIVE_ADVERB or has_class(tree, oblique, WordClass.RELATIVE):
            return False  # "the man whose dog barked", "the house, the roof of which fell"
        child = node.next_sibling
    return True


@mark_jitable
def _resolve_control(tree: Tree, verb: int) -> None:
    """Fill a missing subject of `verb` from the matrix clause."""
    matrix_verb = find_matrix_verb(tree, verb)
    clause, matrix = tree[verb], tree[matrix_verb]
    if not matrix.is_clause or clause.subject != NONE or crosses_quotation(tree, verb):
        return
    clause.subject = _find_controller(tree, verb, matrix_verb)
    clause.antecedent, clause.is_controlled = matrix.antecedent, True
    is_innermost = clause.role == Role.OPEN_COMPLEMENT and not clause.child_roles & COMPLEMENTS
    is_in_relative = matrix.role == Role.RELATIVE_CLAUSE and matrix.antecedent != NONE
    if is_innermost and is_in_relative and matrix.subject != matrix.antecedent:
        if not clause.classes & WordClass.INTRANSITIVE and _has_object_gap(tree, verb, matrix_verb):
            clause.object = matrix.antecedent  # "the book I want to read"


@mark_jitable
def _find_controller(tree: Tree, verb: int, matrix_verb: int) -> int:
    """Return the argument of `matrix_verb` that is the implicit subject of `verb`, or NONE if it is ambiguous."""
    clause, matrix = tree[verb], tree[matrix_verb]
    subject: int = matrix.subject
    target: int = matrix.object if matrix.object != NONE else matrix.recipient
    if matrix.classes & WordClass.COPULA:
        predicate = find_child(tree, matrix_verb, Role.PREDICATE)
        if clause.role == Role.OPEN_COMPLEMENT and predicate == NONE:
            is_person = subject != NONE and tree[subject].pos != Pos.NOUN  # "we are to", not "the aim is to"
            is_person = (
                is_person or subject > matrix_verb or clause.is_passive
            )  # "were the king to", "is to be built"
            return subject if is_person and not has_class(tree, subject, WordClass.RELATIVE) else NONE
        # The subject is the object of "is easy to please", but acts in "was wrong to take it".
        is_saturated = (clause.object != NONE or clause.is_passive) and not has_class(
            tree, subject, WordClass.DUMMY
        )
        return NONE if has_class(tree, predicate, WordClass.IMPERSONAL) and not is_saturated else subject
    if has_class(tree, target, WordClass.REFLEXIVE):
        return subject
    is_subject_control = target == NONE or matrix.classes & WordClass.SUBJECT_CONTROL
    if clause.role == Role.OPEN_COMPLEMENT:  # Bo leaves in "asked Bo to leave", not in "promised Bo to leave"
        if target == NONE and not matrix.is_passive and is_causative_infinitive(tree, verb):
            return NONE  # "ließ das Pferd holen"
        return subject if is_subject_control or matrix.is_passive else target
    if is_purpose_clause(tree, verb):  # "sent troops to protect it" does not say who protects
        is_delegated = not is_subject_control and matrix.classes & _DELEGATING
        if (
            is_delegated
            and target == matrix.object
            and tree[target].pos == Pos.NAME
            and not matrix.is_passive
        ):
            return target  # "sent Bo to protect it"
        return NONE if is_delegated or matrix.is_passive else subject
    marker = find_child(tree, verb, Role.MARKER)
    if has_class(tree, marker, WordClass.CONCESSIVE):
        return NONE  # "as is shown", "as recommended"
    if marker == NONE or is_finite(tree, verb) or clause.is_passive:
        return subject
    if has_class(tree, marker, WordClass.CIRCUMSTANCE):
        # In a passive, the agent acts in "by burning" and "without asking", and the subject in "while reading".
        is_manner = has_class(tree, marker, WordClass.AGENT_MARKER.value | WordClass.PRIVATIVE.value)
        return int(matrix.agent) if is_manner else subject
    if matrix.open_implication != Implication.UNLISTED or matrix.classes & WordClass.ADDRESSING:
        return subject if target == NONE else target  # "accused him of stealing"
    return subject if target == NONE and not matrix.is_passive else NONE


@mark_jitable
def _assign_thematic_roles(tree: Tree, verb: int, has_agent_labels: bool) -> None:
    """Set `agent`, `patient` and `recipient` from the grammatical subject and objects."""
    clause = tree[verb]
    clause.agent, clause.patient = clause.subject, clause.object
    if clause.is_passive:
        clause.agent = _find_passive_agent(tree, verb, has_agent_labels)
        if clause.object == clause.agent or clause.object == NONE:
            clause.patient = clause.subject
        elif clause.recipient == NONE:
            clause.recipient = clause.subject  # "Bo was given a book"
    elif has_child(tree, verb, Role.AGENT):
        clause.agent = find_child(tree, verb, Role.AGENT)
    if clause.recipient == NONE:
        has_theme = clause.patient != NONE or has_child(tree, verb, Role.CLOSED_COMPLEMENT)
        if has_theme and not has_class(tree, clause.patient, WordClass.IDIOMATIC_OBJECT):
            clause.recipient = _find_prepositional_recipient(tree, verb)
    elif clause.patient == NONE and clause.classes & WordClass.ADDRESSING:
        if not has_child(tree, clause.recipient, Role.CASE):
            clause.patient, clause.recipient = clause.recipient, NONE  # "told Bo that it rained"


@mark_jitable
def _find_passive_agent(tree: Tree, verb: int, has_agent_labels: bool) -> int:
    agent = find_child(tree, verb, Role.AGENT)
    if agent == NONE and has_child(tree, verb, Role.PASSIVE_SUBJECT):
        agent = find_child(tree, verb, Role.SUBJECT)  # Chinese has both subjects
    # UD's obl:agent is optional. Without it, a passive's "by" phrase is the best evidence.
    child = tree[verb].first_child if agent == NONE and not has_agent_labels else NONE
    while child != NONE and agent == NONE:
        if (tree[child].role == Role.OBLIQUE or tree[child].role == Role.OBJECT) and is_nominal(tree, child):
            if find_child_in_class(tree, child, Role.CASE, WordClass.AGENT_MARKER) != NONE:
                agent = child
        child = tree[child].next_sibling
    head = tree[verb].head
    if agent == NONE and tree[verb].role == Role.CONJUNCT and tree[head].is_clause and tree[head].is_passive:
        return int(tree[head].agent) if tree[head].agent > verb else NONE  # "was built and sold by Ann"
    return agent


@mark_jitable
def _find_prepositional_recipient(tree: Tree, verb: int) -> int:
    """Return the recipient in "gave milk to the cow" or "baked a pie for Sam", or NONE."""
    is_transfer, is_creation = tree[verb].classes & WordClass.GIVING, tree[verb].classes & WordClass.MAKING
    noun = find_child(tree, verb, Role.OBLIQUE) if is_transfer or is_creation else NONE
    while noun != NONE:
        node = tree[noun]
        preposition = noun if node.pos == Pos.PREPOSITION else find_child(tree, noun, Role.CASE)
        is_person = node.pos == Pos.NAME or (node.pos == Pos.PRONOUN and not node.classes & WordClass.DUMMY)
        if node.pos != Pos.NUMBER and not node.classes & WordClass.TIME:
            if is_transfer and has_class(tree, preposition, WordClass.RECIPIENT_MARKER):
                return noun
            if is_creation and is_person and has_class(tree, preposition, WordClass.BENEFICIARY_MARKER):
                return noun
        noun = find_sibling(tree, node.next_sibling, Role.OBLIQUE)
    return NONE
