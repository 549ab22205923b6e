"""Detection of direct speech: the tokens between quotation marks, across sentences and paragraphs.

Each span is decided from consecutive marks of one family, with no stack, so a missing mark affects only its own span.
"""

from typing import NamedTuple

import numpy as np

from polyad.arrays import Array, Ints
from polyad.reading.roles.parse_columns import Parse
from polyad.reading.roles.vocabulary import Pos, Role

MAX_QUOTATION_TOKENS = 1_500  # between two marks in different paragraphs
# A mark pairs only with marks of its family. Which of them opens depends on the language.
_SINGLE_MARKS = ("'", "‘", "’", "‚", "`")
_FAMILIES = (
    _SINGLE_MARKS,
    ('"', "“", "”", "„", "``", "''"),
    ("«", "»"),
    ("‹", "›"),
    ("「", "」"),
    ("『", "』"),
)
MARK_FAMILIES = {mark: index for index, marks in enumerate(_FAMILIES, 1) for mark in marks}
_OPENING, _CLOSING = 1, -1
_MIN_VOTE_MARGIN = 0.7  # the proportion by which one direction of a form must outnumber the other
MARK_DIRECTIONS = dict.fromkeys(("„", "‚", "``", "`", "「", "『"), _OPENING)
MARK_DIRECTIONS |= dict.fromkeys(("”", "’", "''", "」", "』"), _CLOSING)


class TextLayout(NamedTuple):
    """The typography of a Parse whose texts are consecutive sentences."""

    families: Ints  # (words,) the value in MARK_FAMILIES, or 0
    directions: Ints  # (words,) the value in MARK_DIRECTIONS, or 0
    is_capitalized: Array  # (words,)
    is_joined: Array  # (tokens,) no space follows
    document_starts: Array  # (sentences,) whether the sentence starts a document
    paragraph_starts: Array  # (sentences,) whether it starts a paragraph; True if unknown


class _Marks(NamedTuple):
    """Quotation marks in text order. Each array is (marks,)."""

    positions: Ints
    sentence_ids: Ints
    is_after_word: Array  # in the same sentence
    is_before_word: Array


def find_quoted_tokens(parse: Parse, layout: TextLayout) -> Array:
    """Return a (tokens,) mask of the tokens in direct speech, excluding the outermost marks."""
    changes = np.zeros(len(parse.heads) + 1, np.int8)
    positions = np.flatnonzero((layout.families > 0).take(parse.word_ids))
    families = layout.families[parse.word_ids[positions]]
    for family in np.unique(families)[::-1].tolist():  # single marks last
        is_single, family_positions = _FAMILIES[family - 1] is _SINGLE_MARKS, positions[families == family]
        if is_single:  # inside another quotation they add nothing, and may be apostrophes
            family_positions = family_positions[np.cumsum(changes, dtype=np.int8)[family_positions] == 0]
        marks = _describe_marks(parse, family_positions)
        is_opening = _find_directions(parse, layout, marks) == _OPENING
        if is_single:
            for find_apostrophes in (_find_prefix_apostrophes, _find_suffix_apostrophes):
                keep_mask = ~find_apostrophes(parse, layout, marks, is_opening)
                marks, is_opening = _Marks._make(column[keep_mask] for column in marks), is_opening[keep_mask]
        starts, stops = _find_spans(parse, layout, marks, is_opening, is_single)
        changes[starts] += 1
        changes[stops] -= 1
    is_quoted: Array = np.cumsum(changes[:-1], dtype=np.int8) > 0
    return is_quoted


def _get_word_ids(parse: Parse, positions: Ints) -> Ints:
    return parse.word_ids.take(positions, mode="clip")


def _describe_marks(parse: Parse, positions: Ints) -> _Marks:
    sentence_ids = np.searchsorted(parse.starts, positions, "right") - 1
    is_word = parse.traits.pos_ids != Pos.PUNCTUATION
    is_after_word = is_word[_get_word_ids(parse, positions - 1)] & (positions > parse.starts[sentence_ids])
    is_before_word = is_word[_get_word_ids(parse, positions + 1)]
    is_before_word &= positions + 1 < parse.starts[sentence_ids + 1]
    return _Marks(positions, sentence_ids, is_after_word, is_before_word)


def _find_directions(parse: Parse, layout: TextLayout, marks: _Marks) -> Ints:
    """Return _OPENING or _CLOSING for each mark, from the spacing, else its form, else its context."""
    positions = marks.positions
    is_joined_left = layout.is_joined[positions - 1] & (positions > 0)
    is_joined_right = layout.is_joined[positions]
    form_directions = layout.directions[parse.word_ids[positions]]
    spacing_directions = is_joined_right.astype(np.int64) - is_joined_left
    # A document that nearly always opens with one form also does so where the spacing is irregular.
    document_ids = np.cumsum(layout.document_starts)[marks.sentence_ids]
    keys = document_ids * len(layout.families) + parse.word_ids[positions]
    group_ids = np.unique(keys, return_inverse=True)[1]
    votes = np.bincount(group_ids, spacing_directions)[group_ids]
    vote_counts = np.bincount(group_ids, spacing_directions != 0)[group_ids]
    rules: list[tuple[Array, Ints | int]] = [
        (np.abs(votes) > _MIN_VOTE_MARGIN * (vote_counts + 1), np.sign(votes).astype(np.int64)),
        (spacing_directions != 0, spacing_directions),
        (form_directions != 0, form_directions),
        (positions + 1 == parse.starts[marks.sentence_ids + 1], _CLOSING),
        (positions == parse.starts[marks.sentence_ids], _OPENING),
        (is_joined_left, np.where(marks.is_before_word, _OPENING, _CLOSING)),
    ]
    directions: Ints = np.append(
        _CLOSING, np.select([mask for mask, _ in rules], [value for _, value in rules], 0)
    )
    # The remaining marks alternate, starting from the last one whose direction is known.
    indices = np.arange(len(directions))
    last_known = np.maximum.accumulate(np.where(directions != 0, indices, 0))
    return np.where((indices - last_known) % 2, -directions[last_known], directions[last_known])[1:]


def _find_prefix_apostrophes(parse: Parse, layout: TextLayout, marks: _Marks, is_opening: Array) -> Array:
    """Match the single mark of "told 'em", and with it the opening of most single scare quotes."""
    has_closing_form = layout.directions[parse.word_ids[marks.positions]] == _CLOSING
    is_before_capital = layout.is_capitalized[_get_word_ids(parse, marks.positions + 1)]
    is_apostrophe: Array = is_opening & (has_closing_form | (marks.is_after_word & ~is_before_capital))
    return is_apostrophe


def _find_suffix_apostrophes(parse: Parse, layout: TextLayout, marks: _Marks, is_opening: Array) -> Array:
    """Match the single mark of "the boys' dog"."""
    # In "'I saw it' he said", the previous mark opens the sentence and no later mark of the paragraph closes it.
    paragraph_stops = _find_next_start(parse, layout.paragraph_starts, marks.sentence_ids)
    is_closed_later = ~np.roll(is_opening, -1) & (
        np.append(marks.positions, len(parse.heads))[1:] < paragraph_stops
    )
    is_only_closing = np.roll(is_opening, 1) & ~is_closed_later
    is_only_closing &= np.roll(marks.sentence_ids, 1) == marks.sentence_ids
    is_apostrophe: Array = ~is_opening & marks.is_after_word & marks.is_before_word & ~is_only_closing
    return is_apostrophe


def _find_next_start(parse: Parse, is_start: Array, sentence_ids: Ints) -> Ints:
    """Return the position of the first sentence after each of `sentence_ids` for which `is_start` is True."""
    start_ids = np.flatnonzero(np.append(is_start, True))
    return parse.starts[start_ids[np.searchsorted(start_ids, sentence_ids, "right")]]


def _find_spans(
    parse: Parse, layout: TextLayout, marks: _Marks, is_opening: Array, is_single: bool
) -> tuple[Ints, Ints]:
    """Return the start and stop positions of the disjoint quoted spans. Each starts after one of `marks`."""
    positions, sentence_ids = marks.positions, marks.sentence_ids
    next_positions = np.append(positions, len(parse.heads))[1:]
    paragraph_stops = _find_next_start(parse, layout.paragraph_starts | layout.document_starts, sentence_ids)
    has_next = next_positions < _find_next_start(parse, layout.document_starts, sentence_ids)
    has_next &= (next_positions < paragraph_stops) | (next_positions - positions <= MAX_QUOTATION_TOKENS)
    is_next_closing = has_next & ~np.roll(is_opening, -1)
    if is_single:
        is_next_closing &= (next_positions < paragraph_stops) | ~np.roll(marks.is_after_word, -1)
    is_pair = is_opening & is_next_closing
    # The text after the inner pair in “He said “no” and left.”
    is_outer_rest = is_next_closing & np.roll(is_pair, 1) & np.roll(is_opening, 2) & ~is_opening
    is_outer_rest &= next_positions < paragraph_stops
    # A quotation that continues in the next paragraph has no closing mark. A lone single mark may be an apostrophe.
    is_unclosed = is_opening & ~is_next_closing
    if is_single:
        is_unclosed &= has_next & (next_positions <= paragraph_stops) & ~marks.is_after_word
    stops = np.where(is_unclosed, np.minimum(next_positions, paragraph_stops), next_positions)

    is_inline = is_pair & (np.roll(sentence_ids, -1) == sentence_ids)
    is_delimited = ~marks.is_after_word & ~np.roll(marks.is_after_word & marks.is_before_word, -1)
    phrases = np.flatnonzero(is_inline & ~is_delimited)
    is_pair[phrases] = _contains_clause(
        parse, positions[phrases], next_positions[phrases]
    )  # else scare quotes
    is_span = (is_pair | is_outer_rest | is_unclosed) & (stops > positions + 1)
    return positions[is_span] + 1, stops[is_span]


def _contains_clause(parse: Parse, starts: Ints, stops: Ints) -> Array:
    """Return whether each span, of a sorted and disjoint list, contains a subject together with its head."""
    subjects = np.flatnonzero(
        (parse.roles == Role.SUBJECT.value) | (parse.roles == Role.PASSIVE_SUBJECT.value)
    )
    bounds = np.column_stack([starts, stops]).ravel()
    bound_ids = np.searchsorted(bounds, subjects)
    is_inside = (bound_ids % 2 == 1) & (
        bound_ids == np.searchsorted(bounds, subjects + parse.heads[subjects])
    )
    return np.bincount(bound_ids[is_inside] // 2, minlength=len(starts)) > 0
