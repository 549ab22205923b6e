"""Look up a forest's words in a lexicon, and handle unknown words."""

from dataclasses import replace
from enum import Enum, auto

import numpy as np

from polyad.arrays import Array, Ints
from polyad.errors import PolyadError
from polyad.grammar.forest import NODE_POS, POS_IDS, ROLE_IDS, Forest, NounType
from polyad.grammar.lexicon import Lexicon, normalize_form
from polyad.grammar.parsed_batch import ParsedBatch
from polyad.grammar.phrase import Phrase
from polyad.grammar.sentence import Sentence


class UnknownWordPolicy(Enum):
    """Which unknown words may remain in a phrase, with the id -1."""

    REJECT = auto()
    # Any word of a Sentence, and names and numbers anywhere. Other user input may be misspelled.
    BACK_OFF = auto()
    KEEP = auto()

    def limit_to_back_off(self) -> "UnknownWordPolicy":
        """Replace KEEP with BACK_OFF, for queries in which a surface form cannot substitute for an embedding."""
        return UnknownWordPolicy.BACK_OFF if self is UnknownWordPolicy.KEEP else self


def lookup_words(forest: Forest, lexicon: Lexicon) -> Forest:
    """Return `forest` with word ids. Where the parser's POS is unreliable, try an alternative POS."""
    word_ids = _lookup_word_ids(forest, lexicon)
    resolved = replace(forest, word_ids=word_ids, pos_ids=forest.pos_ids.copy(), roles=forest.roles.copy())

    # Parsers differ on whether a word before a noun is an adjective or a noun.
    is_attribute = resolved.has_role("modifier", "adjective") & (resolved.noun_types == NounType.COMMON)
    for row in np.flatnonzero(is_attribute & (resolved.word_ids < 0)).tolist():
        pos, role = ("adjective", "adjective") if resolved.get_pos(row) == "noun" else ("noun", "modifier")
        form = normalize_form(resolved.get_form(row))
        if (word := lexicon.find(pos, form, form)) >= 0:
            resolved.word_ids[row] = word
            resolved.pos_ids[row], resolved.roles[row] = POS_IDS[pos], ROLE_IDS[role]

    # In "the general opened the present", a parser may take an argument for an adjective.
    is_argument = resolved.has_role("subject", "object", "recipient")
    for row in np.flatnonzero(is_argument & resolved.has_pos("adjective")).tolist():
        if (word := lexicon.find_exact(normalize_form(resolved.get_form(row)), "noun")) >= 0:
            resolved.word_ids[row], resolved.pos_ids[row] = word, POS_IDS["noun"]
    return resolved


def _lookup_word_ids(forest: Forest, lexicon: Lexicon) -> Ints:
    """Return the (rows,) word ids, or -1. Each distinct surface form is looked up once per POS."""
    word_ids = np.where(forest.has_pos("negation"), 0, -1)
    for pos_id in np.flatnonzero(np.bincount(forest.pos_ids)).tolist():
        if (pos := NODE_POS[pos_id]) not in lexicon.words:
            continue
        rows = np.flatnonzero(forest.pos_ids == pos_id)
        form_ids, inverse = np.unique(forest.surface_form_ids[rows], return_inverse=True)
        lemmas = list(map(forest.lemmas.__getitem__, form_ids.tolist()))
        words = lexicon.lookup_lemmas(lemmas, pos)
        for index in np.flatnonzero(words < 0).tolist():
            words[index] = lexicon.find(pos, forest.forms[int(form_ids[index])], lemmas[index])
        word_ids[rows] = words[inverse]
    return word_ids


def reject_unknown_words(
    batch: ParsedBatch, lexicon: Lexicon, policy: UnknownWordPolicy, source: type
) -> ParsedBatch:
    """Add an error for each phrase with a word that `policy` disallows. `source` is str, Phrase or Sentence."""
    forest = batch.forest
    if policy is UnknownWordPolicy.KEEP or not (is_rejected := forest.is_unknown()).any():
        return batch
    if policy is UnknownWordPolicy.BACK_OFF:
        is_rejected &= ~_can_back_off(forest, lexicon, source)
    rows = np.flatnonzero(is_rejected)
    phrases, first_indexes = np.unique(forest.phrase_ids[rows], return_index=True)
    errors: dict[int, PolyadError] = {}
    for phrase, row in zip(phrases.tolist(), rows[first_indexes].tolist(), strict=True):
        form = normalize_form(forest.get_form(row))
        # A parser's POS for an unknown form is unreliable, so the error omits it.
        is_pos_reliable = source is Phrase or form in lexicon
        pos = forest.get_pos(row) if is_pos_reliable else None
        errors[phrase] = lexicon.make_unknown_word_error(form, pos)
    return batch.add_errors(errors)


def _can_back_off(forest: Forest, lexicon: Lexicon, source: type) -> Array:
    """Return a (rows,) mask of the words that may be unknown. It is false in a phrase with no known word."""
    is_allowed: Array = (forest.noun_types != NounType.COMMON) | (source is Sentence)
    if source is str:
        for row in np.flatnonzero(forest.is_unknown() & ~is_allowed).tolist():
            # A preposition, a symbol such as "%", or a word known under another POS is not a misspelling.
            form = normalize_form(forest.get_form(row))
            is_allowed[row] = (
                form in lexicon or not any(map(str.isalpha, form)) or forest.get_pos(row) == "preposition"
            )
    is_known = (forest.word_ids >= 0) & ~forest.has_pos("negation")
    has_known_word = np.bincount(forest.phrase_ids[is_known], minlength=len(forest)) > 0
    is_allowed &= has_known_word[forest.phrase_ids]
    return is_allowed
