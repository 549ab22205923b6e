"""Extraction of events, prepositional arguments, modifier pairs and descriptions, as rows of token positions."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from polyad.arrays import Ints
from polyad.reading.roles.argument_structure import find_referent, resolve_clauses
from polyad.reading.roles.factuality import get_event_status, is_negative_argument
from polyad.reading.roles.parse_columns import Parse
from polyad.reading.roles.token_records import Tree, find_child, find_sibling, is_nominal, load_text
from polyad.reading.roles.vocabulary import (
    MAX_EVENTS_PER_VERB,
    NONE,
    DescriptionType,
    Pos,
    Role,
    Status,
    WordClass,
)
from polyad.utils.jitable import mark_jitable

EVENT_FLAGS = ["passive", "negated", "hypothetical", "coordinated"]
_EVENT_TOKENS = ["verb", "subject", "object", "recipient", "particle", "modal", "governor"]
# For each table, the columns of token positions and the columns of other values.
TABLE_COLUMNS = {
    "events": (_EVENT_TOKENS, [*EVENT_FLAGS, "status"]),
    "arguments": (["verb", "preposition", "noun"], []),
    "pairs": (["modifier", "noun"], []),
    "descriptions": (["noun", "word", "verb"], ["link", "status"]),
}


class SkipReason(IntEnum):
    """The reason that a verb yields no event."""

    COPULA = 0
    NO_ARGUMENT = 1
    TOO_MANY_CONJUNCTS = 2


class _RowBuffer(NamedTuple):
    """Rows beyond the capacity of `rows` are counted but not stored."""

    rows: Ints
    row_count: Ints  # (1,)


class _Output(NamedTuple):
    events: _RowBuffer
    arguments: _RowBuffer
    pairs: _RowBuffer
    descriptions: _RowBuffer
    skip_counts: Ints  # by SkipReason
    offset: Ints  # (1,) position of the current text's first token


def extract_events(parse: Parse) -> tuple[dict[str, Ints], Ints]:
    """Return a (rows, columns) array for each table in COLUMNS, and a count for each SkipReason."""
    sizes = [len(parse.heads) // 2] * len(TABLE_COLUMNS)
    while True:  # coordination can overflow a buffer; the second pass then has the exact sizes
        buffers = [
            _RowBuffer(np.empty((size, len(tokens) + len(values)), np.int32), np.zeros(1, np.int64))
            for size, (tokens, values) in zip(sizes, TABLE_COLUMNS.values(), strict=True)
        ]
        output = _Output._make([*buffers, np.zeros(len(SkipReason), np.int64), np.zeros(1, np.int64)])
        parse.run_loop(_extract_rows, output)
        sizes = [int(buffer.row_count[0]) for buffer in buffers]
        if all(size <= len(buffer.rows) for size, buffer in zip(sizes, buffers, strict=True)):
            tables = [buffer.rows[:size] for size, buffer in zip(sizes, buffers, strict=True)]
            return dict(zip(TABLE_COLUMNS, tables, strict=True)), output.skip_counts


def _extract_rows(starts: Ints, columns: Any, scratch: Tree, has_agent_labels: bool, output: _Output) -> None:
    for text in range(len(starts) - 1):
        tree = scratch[: starts[text + 1] - starts[text]]
        load_text(tree, columns, starts[text])
        resolve_clauses(tree, has_agent_labels)
        output.offset[0] = starts[text]
        for token in range(len(tree)):
            node = tree[token]
            if node.role == Role.ADJECTIVE or node.role == Role.COMPOUND:
                _add_pairs(tree, token, output)
            elif node.role == Role.APPOSITION or node.role == Role.POSSESSOR:
                _add_attributions(tree, token, output)
            if not node.is_clause:
                continue
            _add_predicates(tree, token, output)
            if node.classes & WordClass.COPULA and node.pos == Pos.VERB:
                output.skip_counts[SkipReason.COPULA.value] += 1
            elif node.pos == Pos.VERB:
                _add_events(tree, token, _add_arguments(tree, token, output), output)


@mark_jitable
def _append_row(buffer: _RowBuffer, offset: Ints, tokens: Any, values: Any) -> None:
    """Append `tokens` plus `offset`, then `values`. Extra values are ignored: compiled code cannot index ()."""
    row = buffer.row_count[0]
    if row < len(buffer.rows):
        for column in range(len(tokens)):
            buffer.rows[row, column] = NONE if tokens[column] == NONE else offset[0] + tokens[column]
        for column in range(len(tokens), buffer.rows.shape[1]):
            buffer.rows[row, column] = values[column - len(tokens)]
    buffer.row_count[0] += 1


@mark_jitable
def _get_next_filler(tree: Tree, verb: int, first_filler: int, filler: int) -> int:
    """Return the conjunct after `filler`. The conjuncts of an antecedent are not arguments of `verb`."""
    is_last = filler == NONE or first_filler == tree[verb].antecedent
    return NONE if is_last else int(tree[filler].next_conjunct)


@mark_jitable
def _count_fillers(tree: Tree, verb: int, filler: int) -> int:
    """Return the number of events that one role yields: one per conjunct, or 1 if `filler` is NONE."""
    return 1 if filler == NONE or filler == tree[verb].antecedent else int(tree[filler].conjunct_count)


@mark_jitable
def _add_pairs(tree: Tree, first_modifier: int, output: _Output) -> None:
    """Add the modifier-noun pairs of "red and green doors" or "garden gate"."""
    noun, modifier = tree[first_modifier].head, first_modifier
    while modifier != NONE and tree[noun].pos == Pos.NOUN:
        pos = tree[modifier].pos
        is_adjective = pos == Pos.ADJECTIVE or (pos == Pos.VERB and modifier == first_modifier)
        if is_adjective if tree[first_modifier].role == Role.ADJECTIVE else pos == Pos.NOUN:
            _append_row(output.pairs, output.offset, (modifier, noun), (0,))
        modifier = tree[modifier].next_conjunct


@mark_jitable
def _add_arguments(tree: Tree, verb: int, output: _Output) -> bool:
    """Add the prepositional arguments of `verb`, and return whether it has any."""
    clause, initial_count = tree[verb], output.arguments.row_count[0]
    phrase = find_child(tree, verb, Role.OBLIQUE)
    while phrase != NONE:
        preposition = phrase if tree[phrase].pos == Pos.PREPOSITION else find_child(tree, phrase, Role.CASE)
        first_noun = noun = find_referent(tree, verb, phrase)
        while noun != NONE and preposition != NONE and phrase != clause.agent and phrase != clause.recipient:
            case = find_child(tree, noun, Role.CASE) if noun != first_noun else NONE
            if case != NONE and tree[case].pos == Pos.PREPOSITION:
                preposition = case  # "in Leeds and near York"
            _append_row(output.arguments, output.offset, (verb, preposition, noun), (0,))
            noun = _get_next_filler(tree, verb, first_noun, noun)
        phrase = find_sibling(tree, tree[phrase].next_sibling, Role.OBLIQUE)
    return bool(output.arguments.row_count[0] > initial_count)


@mark_jitable
def _add_events(tree: Tree, verb: int, has_arguments: bool, output: _Output) -> None:
    """Add one event for each combination of the conjuncts of the agent, the patient and the recipient."""
    clause = tree[verb]
    agents, patients = find_referent(tree, verb, clause.agent), find_referent(tree, verb, clause.patient)
    recipients = find_referent(tree, verb, clause.recipient)
    has_complement = patients != NONE or recipients != NONE or has_arguments
    if not has_complement and (
        agents == NONE or clause.classes & WordClass.MODAL
    ):  # a lone modal is an ellipsis
        output.skip_counts[SkipReason.NO_ARGUMENT.value] += 1
        return
    agent_count, patient_count = _count_fillers(tree, verb, agents), _count_fillers(tree, verb, patients)
    recipient_count = _count_fillers(tree, verb, recipients)
    event_count = agent_count * patient_count * recipient_count
    if event_count > MAX_EVENTS_PER_VERB:
        output.skip_counts[SkipReason.TOO_MANY_CONJUNCTS.value] += 1
        return
    particle, agent, is_coordinated = find_child(tree, verb, Role.PARTICLE), agents, int(event_count > 1)
    for _ in range(agent_count):
        patient = patients
        for _ in range(patient_count):
            recipient = recipients
            for _ in range(recipient_count):
                has_negative_argument = (
                    is_negative_argument(tree, verb, agents, agent)
                    or is_negative_argument(tree, verb, patients, patient)
                    or is_negative_argument(tree, verb, recipients, recipient)
                )
                tokens = (verb, agent, patient, recipient, particle, clause.modal, clause.governor)
                is_negated = 1 if clause.is_negated or has_negative_argument else 0
                status = get_event_status(tree, verb, has_negative_argument)
                values = (clause.is_passive, is_negated, clause.is_hypothetical, is_coordinated, status)
                _append_row(output.events, output.offset, tokens, values)
                recipient = _get_next_filler(tree, verb, recipients, recipient)
            patient = _get_next_filler(tree, verb, patients, patient)
        agent = _get_next_filler(tree, verb, agents, agent)


@mark_jitable
def _add_predicates(tree: Tree, verb: int, output: _Output) -> None:
    """Add the description in "immigrants are a burden", "she became queen" or "they called him a liar"."""
    clause = tree[verb]
    # In some languages a predicate needs no copula.
    predicates = find_child(tree, verb, Role.PREDICATE) if clause.pos == Pos.VERB else verb
    nouns = find_referent(tree, verb, clause.patient if clause.patient != NONE else clause.agent)
    if predicates == NONE or nouns == NONE or tree[predicates].classes & WordClass.RELATIVE:
        return
    if _count_fillers(tree, verb, nouns) * tree[predicates].conjunct_count > MAX_EVENTS_PER_VERB:
        output.skip_counts[SkipReason.TOO_MANY_CONJUNCTS.value] += 1
        return
    noun, linking_verb = nouns, verb if predicates != verb else NONE
    while noun != NONE:
        predicate, is_negative = predicates, is_negative_argument(tree, verb, nouns, noun)
        while predicate != NONE:
            node = tree[predicate]
            status = get_event_status(tree, verb, is_negative or node.is_negative != 0)
            is_contrasted = predicate != predicates and node.cc_classes & WordClass.CONTRAST
            if is_contrasted and not node.is_negative and status == Status.NEGATED:
                status = clause.context_status  # "not a burden but a gift"
            values = (DescriptionType.PREDICATE.value, status)
            _append_row(output.descriptions, output.offset, (noun, predicate, linking_verb), values)
            predicate = node.next_conjunct
        noun = _get_next_filler(tree, verb, nouns, noun)


@mark_jitable
def _add_attributions(tree: Tree, first_conjunct: int, output: _Output) -> None:
    """Add the description in "Ann, the mayor" or "Ann's dog"."""
    head, token = tree[first_conjunct].head, first_conjunct
    while token != NONE and is_nominal(tree, head):
        status = Status.NEGATED.value if tree[token].is_negative else tree[token].context_status
        if tree[first_conjunct].role == Role.POSSESSOR:
            possessor, verb = token, tree[head].head
            is_relative = tree[token].classes & (WordClass.RELATIVE_ADVERB.value | WordClass.RELATIVE.value)
            if is_relative and verb != NONE and tree[verb].is_clause and tree[verb].antecedent != NONE:
                possessor = tree[verb].antecedent  # "whose"
            values = (DescriptionType.POSSESSION.value, status)
            _append_row(output.descriptions, output.offset, (possessor, head, NONE), values)
        elif is_nominal(tree, token):
            values = (DescriptionType.APPOSITION.value, status)
            _append_row(output.descriptions, output.offset, (head, token, NONE), values)
        token = tree[token].next_conjunct
