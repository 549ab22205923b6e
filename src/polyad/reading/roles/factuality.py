"""The factuality of each clause: asserted, negated, hypothetical or reported."""

from polyad.reading.roles.token_records import (
    ADNOMINALS,
    AUXILIARIES,
    COMPLEMENTS,
    NEGATIONS,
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
)
from polyad.reading.roles.vocabulary import NONE, Implication, Pos, Role, Status, WordClass, make_mask
from polyad.utils.jitable import mark_jitable

_IRREALIS = WordClass.CONDITION | WordClass.QUESTION
_NEGATING = NEGATIONS | WordClass.SCARCE
_GOVERNED_ROLES = COMPLEMENTS | make_mask(Role.CLAUSAL_SUBJECT)
_FREQUENCY_ROLES = make_mask(Role.ADVERB, Role.NOMINAL_ADVERB, Role.ADVERBIAL_CLAUSE)
_INDEPENDENT_ROLES = make_mask(Role.OTHER, Role.CLOSED_COMPLEMENT, Role.PARATAXIS)
_INVERTIBLE_ROLES = _INDEPENDENT_ROLES | make_mask(Role.ADVERBIAL_CLAUSE)


@mark_jitable
def get_event_status(tree: Tree, verb: int, has_negative_argument: bool) -> int:
    """Return the Status of one event of `verb`. `has_negative_argument` is true for an argument like "no drug"."""
    clause, is_negated = tree[verb], tree[verb].is_negated or has_negative_argument
    if clause.context_status == Status.HYPOTHETICAL:
        return Status.HYPOTHETICAL.value  # "if he had not signed" does not entail that he did not
    if is_negated and not has_class(tree, clause.modal, WordClass.TENTATIVE):
        return Status.NEGATED.value
    is_modalized = clause.modal != NONE and not _has_actual_modal(tree, verb)
    return Status.HYPOTHETICAL.value if is_modalized else int(clause.context_status)


@mark_jitable
def _has_actual_modal(tree: Tree, verb: int) -> bool:
    """Match "could see" and "would often walk", which entail their event, but not "could have seen"."""
    clause, modal = tree[verb], tree[tree[verb].modal]
    if find_sibling(tree, modal.next_sibling, Role.AUXILIARY) != NONE:
        return False
    if modal.classes & WordClass.ABILITY:
        return bool(clause.classes & WordClass.PERCEPTION)
    child = tree[modal.head].first_child if modal.classes & WordClass.HABITUAL else NONE
    while child != NONE:
        if _FREQUENCY_ROLES >> tree[child].role & 1 and has_marking(tree, child, WordClass.HABITUAL):
            if not has_marking(tree, child, WordClass.MODAL):
                return True
        child = tree[child].next_sibling
    return False


@mark_jitable
def is_negative_argument(tree: Tree, verb: int, first_conjunct: int, noun: int) -> bool:
    """Return whether `noun`, in the list that starts at `first_conjunct`, negates its event of `verb`.

    The "no" of an antecedent or of a controlling subject has scope over the matrix clause instead.
    """
    is_controller = tree[verb].is_controlled and first_conjunct == tree[verb].subject
    is_inherited = is_controller or first_conjunct == tree[verb].antecedent
    return bool(noun != NONE and not is_inherited and tree[noun].is_negative)


@mark_jitable
def has_shared_auxiliaries(tree: Tree, conjunct: int) -> bool:
    """Match the second verb of "may be built and sold", but not that of "may swim and runs daily"."""
    is_bare = not tree[conjunct].child_roles & (SUBJECTS | AUXILIARIES)
    return is_bare and not has_marking(tree, conjunct, WordClass.FINITE)


@mark_jitable
def is_purpose_clause(tree: Tree, verb: int) -> bool:
    is_privative = tree[verb].child_classes & WordClass.PRIVATIVE
    return has_marking(tree, verb, WordClass.INFINITIVE_MARKER) and not is_privative


@mark_jitable
def assign_factuality(tree: Tree, verb: int) -> None:
    """Set the polarity, modality, governor and `context_status` of `verb`. Its ancestors must have theirs."""
    clause = tree[verb]
    _set_local_factuality(tree, verb)
    if crosses_quotation(tree, verb):  # speech and narration do not share a modal, a negation or a mood
        if clause.is_quoted and clause.governor == NONE and _GOVERNED_ROLES >> clause.role & 1:
            clause.governor = clause.head
    elif clause.role == Role.CONJUNCT:
        _copy_conjunct_factuality(tree, verb)
    elif _GOVERNED_ROLES >> clause.role & 1:
        _apply_governor(tree, verb)
    elif clause.role == Role.ADVERBIAL_CLAUSE:
        _resolve_adverbial(tree, verb)
    elif ADNOMINALS >> clause.role & 1 and clause.antecedent == NONE and tree[clause.head].pos != Pos.VERB:
        _apply_governor(tree, verb)  # "a plan to build", "the claim that she built"
    if clause.is_hypothetical or _is_consequent(tree, verb):
        clause.context_status = Status.HYPOTHETICAL
    elif clause.is_quoted:
        clause.context_status = max(clause.context_status, Status.REPORTED.value)


@mark_jitable
def _set_local_factuality(tree: Tree, verb: int) -> None:
    """Apply the negations, modals, hedges and word order of the clause itself, ignoring its ancestors."""
    clause = tree[verb]
    clause.governor = clause.modal = NONE
    has_negation = clause.classes & WordClass.NEGATOR or clause.child_classes & _NEGATING
    clause.is_negated = bool(has_negation or clause.cc_classes & WordClass.PRIVATIVE)
    is_irrealis = has_marking(tree, verb, _IRREALIS)
    clause.is_hypothetical = is_irrealis or _is_imperative(tree, verb) or _is_inverted(tree, verb)
    is_participle = clause.classes & WordClass.PAST_PARTICIPLE
    can_be_future = not is_participle or has_child(tree, verb, Role.PASSIVE_AUXILIARY)
    child = clause.first_child
    while child != NONE:
        node = tree[child]
        hedge = child if node.role == Role.ADVERB else find_child(tree, child, Role.CASE)
        if crosses_quotation(tree, child):
            pass
        elif has_class(tree, hedge, WordClass.HEDGE):  # "allegedly", "according to"
            is_supposed = tree[hedge].closed_implication == Implication.SUPPOSED
            hedge_status = Status.HYPOTHETICAL.value if is_supposed else Status.REPORTED.value
            clause.governor, clause.context_status = hedge, max(clause.context_status, hedge_status)
        elif AUXILIARIES >> node.role & 1:
            is_future = node.classes & WordClass.FUTURE and can_be_future and node.role == Role.AUXILIARY
            if (node.classes & WordClass.MODAL or is_future) and clause.modal == NONE:
                clause.modal = child
        elif node.role == Role.ADVERB:
            is_cessative = node.classes & WordClass.CONTINUATIVE and node.child_classes & _NEGATING
            is_partitive = has_class(tree, child + 1, WordClass.PARTITIVE)
            if (is_cessative and not is_partitive) or node.child_classes & WordClass.SCARCE:
                clause.is_negated = True  # "no longer", "hardly ever"
        elif node.role == Role.OBLIQUE:
            clause.is_negated = bool(
                clause.is_negated or (node.is_negative and _has_clause_scope(tree, child))
            )
        elif node.role == Role.MARKER:
            is_after_adverb = child > 0 and tree[child - 1].role == Role.ADVERB
            if (node.classes | (tree[child - 1].classes if is_after_adverb else 0)) & WordClass.PRIVATIVE:
                clause.is_negated = True  # "without", "instead of"
        elif node.role == Role.COORDINATOR and node.classes & NEGATIONS:
            clause.is_negated = True  # "neither ate nor drank"
        child = node.next_sibling
    if clause.is_negated and _is_negation_cancelled(tree, verb):
        clause.is_negated = False
    hedging_auxiliary = find_child_in_class(tree, verb, Role.AUXILIARY, WordClass.HEDGE)
    if clause.classes & WordClass.HEDGE or hedging_auxiliary != NONE:
        clause.context_status = max(clause.context_status, Status.REPORTED.value)  # the reportative mood


@mark_jitable
def _has_clause_scope(tree: Tree, phrase: int) -> bool:
    """Match "at no time did he", "he in no way" and "spoke to nobody", but not "in no time he" or "for nothing"."""
    verb = tree[phrase].head
    subject = find_subject(tree, verb)
    if phrase > verb:
        is_pronoun = tree[phrase].classes & (WordClass.NEGATIVE.value | WordClass.QUANTITY.value)
        is_adjunct = tree[phrase].child_classes & (
            WordClass.BENEFICIARY_MARKER.value | WordClass.CIRCUMSTANCE.value
        )
        return bool(is_pronoun and not is_adjunct)
    successor = tree[phrase].next_sibling
    is_inverted = successor != NONE and (
        successor == subject > verb or AUXILIARIES >> tree[successor].role & 1
    )
    return bool(subject < phrase or is_inverted)


@mark_jitable
def _is_without_phrase(tree: Tree, token: int) -> bool:
    """Match a phrase or clause with "without" after its head verb, but not one with "instead of"."""
    marker = find_child(tree, token, Role.CASE if tree[token].role == Role.OBLIQUE else Role.MARKER)
    is_without = has_class(tree, marker, WordClass.PRIVATIVE) and has_class(
        tree, marker, WordClass.CIRCUMSTANCE
    )
    return bool(
        is_without and token > tree[token].head and not has_class(tree, marker + 1, WordClass.PARTITIVE)
    )


@mark_jitable
def _is_negation_cancelled(tree: Tree, verb: int) -> bool:
    """Match both verbs of "never saw him without smiling", and the first of "had hardly left when it rained"."""
    clause = tree[verb]
    if clause.role == Role.ADVERBIAL_CLAUSE and _is_without_phrase(tree, verb):
        subject, marker = find_subject(tree, clause.head), find_child(tree, verb, Role.MARKER)
        if marker > 0 and tree[marker - 1].role == Role.NEGATION:
            return True  # "not without smiling"
        return bool(
            tree[clause.head].child_classes & _NEGATING or (subject != NONE and tree[subject].is_negative)
        )
    is_perfect = clause.classes & WordClass.PAST_PARTICIPLE and has_child(tree, verb, Role.AUXILIARY)
    child = clause.first_child if clause.child_classes & _NEGATING else NONE
    while child != NONE:
        node = tree[child]
        if (node.role == Role.ADVERBIAL_CLAUSE or node.role == Role.OBLIQUE) and _is_without_phrase(
            tree, child
        ):
            return True
        if (
            node.role == Role.ADVERBIAL_CLAUSE
            and child > verb
            and node.child_classes & WordClass.CIRCUMSTANCE
        ):
            if is_perfect and clause.child_classes & WordClass.SCARCE and is_finite(tree, child):
                return True
        child = node.next_sibling
    return False


@mark_jitable
def _is_imperative(tree: Tree, verb: int) -> bool:
    clause = tree[verb]
    is_bare = clause.classes & WordClass.BASE_FORM and not clause.child_roles & SUBJECTS
    if not (is_bare and (_INDEPENDENT_ROLES >> clause.role & 1 or crosses_quotation(tree, verb))):
        return False
    return bool(clause.head == NONE or not has_marking(tree, verb, WordClass.INFINITIVE_MARKER))


@mark_jitable
def _is_inverted(tree: Tree, verb: int) -> bool:
    """Detect subject-auxiliary inversion, as in "Had the king signed", which marks a condition or a question."""
    clause, subject = tree[verb], find_subject(tree, verb)
    if subject == NONE or not _INVERTIBLE_ROLES >> clause.role & 1:
        return False
    first_word = clause.first_child
    while tree[first_word].role == Role.PUNCTUATION:
        first_word = tree[first_word].next_sibling
    if first_word > verb:  # "were he here"
        is_finite_adverbial = clause.role == Role.ADVERBIAL_CLAUSE and clause.classes & WordClass.FINITE
        is_speech_tag = clause.closed_implication != Implication.UNLISTED or crosses_quotation(tree, verb)
        return bool(is_finite_adverbial and not is_speech_tag)
    is_auxiliary = AUXILIARIES >> tree[first_word].role & 1 and not crosses_quotation(tree, first_word)
    return bool(is_auxiliary and subject < verb)


@mark_jitable
def _is_consequent(tree: Tree, verb: int) -> bool:
    """Match "leaves" in "If Bo sings, Ann leaves". With "even if" or "as if", the main clause is asserted."""
    child = find_child(tree, verb, Role.ADVERBIAL_CLAUSE)
    while child != NONE:
        marker = find_child_in_class(tree, child, Role.MARKER, WordClass.CONDITION)
        is_condition = marker != NONE and not has_class(tree, marker - 1, WordClass.CONCESSIVE)
        if is_condition and not crosses_quotation(tree, child):
            return True
        child = find_sibling(tree, tree[child].next_sibling, Role.ADVERBIAL_CLAUSE)
    return False


@mark_jitable
def _copy_conjunct_factuality(tree: Tree, verb: int) -> None:
    clause, head = tree[verb], tree[tree[verb].head]
    if not head.is_clause:
        return
    if clause.child_roles & SUBJECTS and head.head == NONE and not head.child_classes & WordClass.QUESTION:
        clause.context_status = clause.context_status if clause.governor != NONE else Status.ASSERTED.value
        return
    clause.governor = head.governor if head.governor != NONE else clause.governor
    clause.is_hypothetical = clause.is_hypothetical or head.is_hypothetical
    clause.context_status = max(clause.context_status, head.context_status)
    if has_shared_auxiliaries(tree, verb):
        clause.modal = head.modal
    if not (clause.child_roles & (SUBJECTS | AUXILIARIES) or clause.cc_classes & WordClass.CONTRAST):
        if has_shared_auxiliaries(tree, verb) or clause.cc_classes & WordClass.DISJUNCTION:
            clause.is_negated = clause.is_negated or head.is_negated


@mark_jitable
def _get_clause_status(tree: Tree, verb: int) -> int:
    agent, patient = tree[verb].agent, tree[verb].patient
    is_negated = is_negative_argument(tree, verb, agent, agent)
    return get_event_status(tree, verb, is_negated or is_negative_argument(tree, verb, patient, patient))


@mark_jitable
def _resolve_adverbial(tree: Tree, verb: int) -> None:
    clause, marker = tree[verb], find_child(tree, verb, Role.MARKER)
    is_nonfinite = not is_finite(tree, verb)
    has_circumstance_marker = has_class(tree, marker, WordClass.CIRCUMSTANCE)
    is_circumstance = has_circumstance_marker or clause.child_classes & WordClass.CIRCUMSTANCE != 0
    if is_nonfinite and (is_purpose_clause(tree, verb) or (marker != NONE and not is_circumstance)):
        _apply_governor(tree, verb)  # "came to help", "kept him from leaving"
        return
    matrix_verb = find_matrix_verb(tree, verb)
    matrix = tree[matrix_verb]
    if matrix.is_clause and clause.governor == NONE:
        clause.governor = matrix_verb if clause.child_classes & WordClass.PRIVATIVE else matrix.governor
    # A circumstance inherits the uncertainty of its matrix clause. A reason or a concession is asserted separately.
    # So is a perfect participle, as in "having sold the farm, he may leave".
    is_perfect = clause.child_classes & WordClass.PRESENT_PARTICIPLE and has_child(tree, verb, Role.AUXILIARY)
    if matrix.is_clause and (is_circumstance or is_nonfinite) and not (is_nonfinite and is_perfect):
        clause.is_hypothetical = clause.is_hypothetical or matrix.is_hypothetical
        status = _get_clause_status(tree, matrix_verb)
        is_means = is_nonfinite and has_class(tree, marker, WordClass.AGENT_MARKER)
        if status == Status.HYPOTHETICAL or (status == Status.NEGATED and (is_means or matrix.modal != NONE)):
            clause.context_status = Status.HYPOTHETICAL


@mark_jitable
def _apply_governor(tree: Tree, verb: int) -> None:
    """Apply the Implication of the word that governs `verb`, given the status of that word's clause."""
    clause, governor, matrix_verb = tree[verb], tree[verb].head, find_matrix_verb(tree, verb)
    if tree[governor].classes & WordClass.COPULA and tree[governor].is_clause:
        predicate = find_child(tree, governor, Role.PREDICATE)
        if predicate != NONE:
            governor = predicate  # "it is clear that"
        elif tree[governor].subject != NONE:
            governor = tree[governor].subject  # "the plan is to"
    is_closed = is_finite(tree, verb) or clause.is_hypothetical
    implication = tree[governor].closed_implication if is_closed else tree[governor].open_implication
    is_purpose = clause.role == Role.ADVERBIAL_CLAUSE and has_marking(tree, verb, WordClass.INFINITIVE_MARKER)
    if is_purpose and implication != Implication.ENTAILED and implication != Implication.CAUSED:
        implication = Implication.SUPPOSED.value  # "stopped to rest"
    elif implication == Implication.UNLISTED:
        implication = _get_default_implication(tree, verb, matrix_verb, is_closed)
    if clause.governor == NONE:
        clause.governor = governor

    matrix = tree[matrix_verb]
    status = _get_clause_status(tree, matrix_verb) if matrix.is_clause else matrix.context_status
    if matrix.is_clause:
        clause.is_hypothetical = clause.is_hypothetical or (matrix.is_hypothetical and not is_closed)
    if (governor != matrix_verb or not matrix.is_clause) and tree[governor].is_negative:
        status = status if status == Status.HYPOTHETICAL else Status.NEGATED.value
    is_negated = status == Status.NEGATED
    if implication == Implication.ENTAILED_IN_PAST:
        is_past = has_marking(tree, matrix_verb, WordClass.PAST) or is_negated
        implication = Implication.ENTAILED.value if is_past else Implication.SUPPOSED.value

    if (
        implication == Implication.PREVENTED
        and is_negated
        and has_class(tree, matrix.modal, WordClass.ABILITY)
    ):
        if tree[governor].classes & WordClass.RESTRAINT:
            implication = Implication.FAILED.value  # "could not refrain from laughing"
    is_one_way = implication == Implication.CAUSED or implication == Implication.PREVENTED
    if implication == Implication.REPORTED:
        status = Status.REPORTED.value
    elif implication == Implication.PRESUPPOSED:
        status = clause.context_status
    elif implication == Implication.SUPPOSED or (is_negated and is_one_way):
        status = Status.HYPOTHETICAL.value
    else:
        status = matrix.context_status if is_negated else status
        if is_negated != (implication == Implication.FAILED or implication == Implication.PREVENTED):
            clause.is_negated = not clause.is_negated
    clause.context_status = max(clause.context_status, status)


@mark_jitable
def _get_default_implication(tree: Tree, verb: int, matrix_verb: int, is_closed: bool) -> int:
    """Return the Implication of a governor that the scheme does not list."""
    governor = tree[tree[verb].head]
    is_intransitive = governor.pos == Pos.VERB and governor.classes & WordClass.INTRANSITIVE
    if not is_closed:  # "went on living", "sat sewing"
        is_participle = tree[verb].classes & WordClass.PRESENT_PARTICIPLE and not has_child(
            tree, verb, Role.MARKER
        )
        return Implication.ENTAILED.value if is_intransitive and is_participle else Implication.SUPPOSED.value
    if is_intransitive or governor.pos == Pos.ADVERB or governor.pos == Pos.ADJECTIVE:
        return Implication.CAUSED.value  # a result, as in "ran so fast that he fell"
    # "It is sad that", "the trouble is that", and a free relative such as "took what he needed"
    is_factive = tree[verb].role == Role.CLAUSAL_SUBJECT or tree[matrix_verb].classes & WordClass.COPULA
    first_child = tree[verb].first_child
    is_free_relative = first_child != NONE and has_marking(tree, first_child, WordClass.INTERROGATIVE)
    return Implication.CAUSED.value if is_factive or is_free_relative else Implication.REPORTED.value
