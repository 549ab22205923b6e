"""Convert any mix of strings, Phrases and Sentences to a forest of a model's word ids."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

from polyad.arrays import factorize
from polyad.grammar.forest import Forest
from polyad.grammar.lexicon import Lexicon
from polyad.grammar.parsed_batch import ParsedBatch
from polyad.grammar.phrase import Phrase
from polyad.grammar.sentence import Sentence
from polyad.grammar.structure import Node, fill_template
from polyad.reading.inputs.from_phrase import convert_phrases
from polyad.reading.inputs.from_sentence import convert_sentences
from polyad.reading.inputs.from_text import parse_strings
from polyad.reading.inputs.lookup import UnknownWordPolicy, reject_unknown_words

PhraseLike: TypeAlias = str | Phrase | Sentence


def parse_phrases(
    phrases: Sequence[PhraseLike],
    lexicon: Lexicon,
    expect: str | None = None,
    unknown_word_policy: UnknownWordPolicy = UnknownWordPolicy.REJECT,
) -> ParsedBatch:
    """Parse `phrases`, recording an error for each row that fails.

    Args:
        expect: the POS that the head of a string must have, "noun" or "verb", if known.
    """
    types, type_ids = factorize(list(map(type, phrases)))
    chunks = []
    for type_id, phrase_type in enumerate(types):
        rows = np.flatnonzero(type_ids == type_id)
        inputs: Any = phrases if len(types) == 1 else [phrases[row] for row in rows.tolist()]
        source: type
        if issubclass(phrase_type, str):
            source, batch = str, parse_strings(inputs, lexicon, expect)
        elif issubclass(phrase_type, Sentence):
            source, batch = Sentence, convert_sentences(inputs, lexicon)
        else:  # convert_phrases reports any other type as an error
            source, batch = Phrase, convert_phrases(inputs, lexicon)
        batch = reject_unknown_words(batch, lexicon, unknown_word_policy, source)
        if len(types) == 1:
            return batch
        chunks.append((rows, batch))
    return ParsedBatch.merge(len(phrases), chunks)


def parse_phrase(
    phrase: PhraseLike,
    lexicon: Lexicon,
    expect: str | None = None,
    unknown_word_policy: UnknownWordPolicy = UnknownWordPolicy.REJECT,
) -> Node:
    """Return the tree of word ids of one `phrase`, or raise its error."""
    if isinstance(phrase, str):
        return _parse_string(phrase, lexicon, expect, unknown_word_policy)
    return _get_single_tree(parse_phrases([phrase], lexicon, expect, unknown_word_policy))


@lru_cache(maxsize=16)  # consecutive queries often use the same phrase
def _parse_string(text: str, lexicon: Lexicon, expect: str | None, policy: UnknownWordPolicy) -> Node:
    return _get_single_tree(parse_phrases([text], lexicon, expect, policy))


def _get_single_tree(batch: ParsedBatch) -> Node:
    batch.raise_first()
    template, _, (words,) = next(batch.iter_groups())
    return fill_template(template, words.tolist())


def list_roles_and_lemmas(forest: Forest, lexicon: Lexicon) -> list[tuple[str, str]]:
    """List (role, lemma) for a `forest` of one phrase, in surface order. The head's role is its POS."""
    template, _, (rows,) = next(forest.group_by_template())
    return [
        (node.kind if role == "head" else role, get_row_lemma(forest, lexicon, rows[node.word]))
        for role, node in template.walk()
    ]


def get_row_lemma(forest: Forest, lexicon: Lexicon, row: int) -> str:
    """Return the lexicon's lemma for a known word, and the parser's for an unknown one."""
    if forest.word_ids[row] < 0 and forest.surface_form_ids[row] >= 0:
        return forest.get_lemma(row)
    return lexicon.get_lemma(forest.get_pos(row), forest.word_ids[row])
