"""Warnings that accompany a score."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from polyad.grammar.forest import NODE_POS, Forest, NounType
from polyad.grammar.lexicon import Lexicon, normalize_form

# How an unknown word is handled.
SPELLING_FALLBACK = "It counts by its spelling."
AVERAGE_FALLBACK = "It counts as an average word."
NAME_FALLBACK = "It is judged as a person or a place."

NEGATION_WARNING = "Negated: the score is that of the event itself."
_MAX_EXPLAINED_WORDS = 5  # per phrase; the rest are only listed
_MAX_QUOTED_LENGTH = 50

Warnings = dict[int, list[object]]  # by phrase index; `str` of each is its message


class _UnknownWord(NamedTuple):
    form: str
    pos: str
    is_name: bool


@dataclass(frozen=True)
class UnknownWordsWarning:
    """The warning for one phrase's unknown words. Spelling suggestions are computed lazily, in `__str__`."""

    lexicon: Lexicon
    words: list[_UnknownWord]
    word_fallback: str
    name_fallback: str

    def __str__(self) -> str:
        sentences = list(dict.fromkeys(map(self._explain_word, self.words[:_MAX_EXPLAINED_WORDS])))
        if forms := [word.form[:_MAX_QUOTED_LENGTH] for word in self.words[_MAX_EXPLAINED_WORDS:]]:
            sentences.append(f"Also unknown: {', '.join(forms)}.")
        return " ".join(sentences)

    def _explain_word(self, word: _UnknownWord) -> str:
        if word.is_name:
            name = word.form[:_MAX_QUOTED_LENGTH]
            return f"The model does not know the name {name!r}. {self.name_fallback}"
        form = normalize_form(word.form)
        error = self.lexicon.make_unknown_word_error(form, word.pos if form in self.lexicon else None)
        return f"{error} {self.word_fallback}"

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        """Pickle as the message, without the lexicon."""
        return str, (str(self),)


def warn_on_unknown_words(
    forest: Forest, lexicon: Lexicon, word_fallback: str, name_fallback: str
) -> Warnings:
    """Return a warning for each phrase that has unknown words other than numbers."""
    is_word = (forest.noun_types != NounType.NUMBER) & (forest.surface_form_ids >= 0)
    rows = np.flatnonzero(forest.is_unknown() & is_word)
    rows = rows[np.argsort(forest.positions[rows], kind="stable")]
    forms = [forest.forms[form_id] for form_id in forest.surface_form_ids[rows].tolist()]
    pos_tags = [NODE_POS[pos_id] for pos_id in forest.pos_ids[rows].tolist()]
    words = map(_UnknownWord, forms, pos_tags, (forest.noun_types[rows] == NounType.NAME).tolist())
    by_phrase: dict[int, list[_UnknownWord]] = {}
    for phrase, word in zip(forest.phrase_ids[rows].tolist(), words, strict=True):
        by_phrase.setdefault(phrase, []).append(word)
    fallbacks = word_fallback, name_fallback
    return {phrase: [UnknownWordsWarning(lexicon, words, *fallbacks)] for phrase, words in by_phrase.items()}


def warn_on_negation(forest: Forest) -> Warnings:
    return {phrase: [NEGATION_WARNING] for phrase in forest.phrase_ids[forest.has_pos("negation")].tolist()}


def merge_warnings(a: Warnings, b: Warnings) -> Warnings:
    return {row: [*a.get(row, ()), *b.get(row, ())] for row in a | b}
