"""Classify English words by surface form alone: function words, numbers and names."""

import re

from polyad.grammar.forest import NounType
from polyad.grammar.lexicon import PRONOUNS

ARTICLES = frozenset(["a", "an", "the"])
DETERMINERS = ARTICLES.union(
    "my your his her its our their this that these those some any each every".split()
)
MODALS = frozenset("can could may might must shall should will would".split())
# A string with one of these is a sentence, not a lemma phrase, although a lexicon may contain them.
FUNCTION_WORDS = frozenset(
    "be am is are was were been being do does did has had let please not no never which who whom what whose "
    "all both one last next there yesterday today tomorrow tonight".split()
).union(DETERMINERS, MODALS)
_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_ADDENDS = dict(zip(_UNITS + _TENS, [*range(20), *range(20, 100, 10)], strict=True))
_MULTIPLIERS = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_DIGITS = re.compile(r"\d+(?:[.,:/]\d+)*")
_DECIMAL = re.compile(r"\d{1,3}(?:\.\d+)?")
_GROUPED_DIGITS = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_OUTER_PUNCTUATION = '.,!?;:"()[]{}“”„«»…*_-–—。！？ '


def strip_punctuation(text: str) -> str:
    return text.strip(_OUTER_PUNCTUATION)


def normalize_number(text: str) -> str:
    """Convert a number in `text` to digits without separators. Return any other text unchanged.

    >>> normalize_number("twenty-one"), normalize_number("two hundred thousand"), normalize_number("1,200")
    ('21', '200000', '1200')
    """
    if _GROUPED_DIGITS.fullmatch(text):
        return text.replace(",", "")
    words = text.replace("-", " ").split()
    total = group = 0.0  # group is the current part below 1,000
    for index, word in enumerate(words):
        if word in _ADDENDS:
            group += _ADDENDS[word]
        elif index == 0 and _DECIMAL.fullmatch(word) and len(words) == 2 and words[1] in _MULTIPLIERS:
            group = float(word)  # "1.5 million"
        elif word not in _MULTIPLIERS:
            return text
        elif _MULTIPLIERS[word] < 1_000:
            group = (group or 1) * _MULTIPLIERS[word]
        else:
            total, group = total + (group or 1) * _MULTIPLIERS[word], 0
    return f"{total + group:.0f}" if words else text


def is_number_part(word: str) -> bool:
    return word == "-" or word in _ADDENDS or word in _MULTIPLIERS or _DECIMAL.fullmatch(word) is not None


def infer_noun_type(lemma: str, is_name: bool) -> NounType:
    """Classify a noun that no parser has tagged."""
    if lemma in PRONOUNS:
        return NounType.PRONOUN
    if _DIGITS.fullmatch(normalize_number(lemma)):
        return NounType.NUMBER
    return NounType.NAME if is_name else NounType.COMMON
