"""spaCy's attribute ruler and lemmatizer, vectorized over columns with the same output."""

import re
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from spacy.pipeline import AttributeRuler, Lemmatizer
from spacy.vocab import Vocab

from polyad.arrays import Array
from polyad.corpus.fast_spacy.columns import WORD_ATTRIBUTES, Columns, build_doc, factorize_columns

ATTRIBUTES = [*WORD_ATTRIBUTES, "DEP", "LOWER", "IS_SPACE", "IDX", "SENT_START"]
# Supported attributes and operators. An attribute ruler that uses others runs in spaCy.
_TESTABLE = {"ORTH", "LOWER", "LEMMA", "POS", "TAG", "DEP", "IS_SPACE"}
_OPERATORS = {"IN", "NOT_IN", "REGEX"}
_SETTABLE = {"LEMMA", "POS", "TAG", "MORPH", "DEP"}
_LEMMA_INPUTS = [*WORD_ATTRIBUTES, "SENT_START"]  # the Spanish lemmatizer reads `is_sent_start`
# Per lemmatizer, the lemma of each _LEMMA_INPUTS tuple seen so far.
_lemma_caches: WeakKeyDictionary[Lemmatizer, dict[tuple[int, ...], int]] = WeakKeyDictionary()


def can_apply_to_columns(component: object) -> bool:
    """Return whether `apply_rules` supports `component`."""
    if type(component) is AttributeRuler:
        return all(map(_is_supported, component.patterns))
    # spaCy's lemmatizers read only _LEMMA_INPUTS, whereas a custom subclass may read any context.
    return isinstance(component, Lemmatizer) and type(component).__module__.startswith("spacy.")


def _is_supported(rule: Any) -> bool:
    tests = [test for pattern in rule["patterns"] for token in pattern for test in token.items()]
    return rule["attrs"].keys() <= _SETTABLE and all(
        name in _TESTABLE and _normalize_test(test).keys() <= _OPERATORS for name, test in tests
    )


def _normalize_test(test: Any) -> dict[str, Any]:
    """Convert an attribute `test`, either a value or a dict of operators, to the form {"IN": [...]}."""
    return test if isinstance(test, dict) else {"IN": [test]}


def index_lemmas_as_sets(component: object) -> None:
    """Convert a lemmatizer's index from lists of thousands of words to sets, for constant-time lookup."""
    if isinstance(component, Lemmatizer) and component.lookups.has_table("lemma_index"):
        index = component.lookups.get_table("lemma_index")
        for key, words in list(index.items()):
            index[key] = set(words) if isinstance(words, list) else words


def apply_rules(component: Any, columns: Columns) -> None:
    """Apply the lemmatizer or attribute ruler `component` to `columns` in place."""
    if isinstance(component, Lemmatizer):
        columns["LEMMA"] = _lemmatize_words(component, [columns[name] for name in _LEMMA_INPUTS])
        return
    vocab = component.vocab
    # All rules match the original tokens, and later rules overwrite earlier ones.
    for rule, tokens in _match_rules(component.patterns, columns, vocab):
        for name, value in rule["attrs"].items():
            store = vocab.morphology if name == "MORPH" else vocab.strings
            columns[name][tokens] = store.add(value)


def _lemmatize_words(lemmatizer: Any, attributes: list[Array]) -> Array:
    """Return the (tokens,) lemma hashes, calling `lemmatizer` once per unique word."""
    first_rows, word_ids = factorize_columns(attributes)
    words = list(zip(*(column[first_rows].tolist() for column in attributes), strict=True))
    lemma_cache = _lemma_caches.setdefault(lemmatizer, {})
    if new_words := [word for word in words if word not in lemma_cache]:
        columns = dict(zip(_LEMMA_INPUTS, np.array(new_words, np.uint64).T, strict=True))
        doc = build_doc(lemmatizer.vocab, columns)
        lemma_cache.update(zip(new_words, lemmatizer(doc).to_array("LEMMA").tolist(), strict=True))
    return np.array([lemma_cache[word] for word in words], np.uint64)[word_ids]


def _match_rules(rules: list[Any], columns: Columns, vocab: Vocab) -> list[tuple[Any, Array]]:
    """Return (rule, indexes of the tokens that it modifies) for each pattern of `rules`."""

    @cache
    def list_strings(name: str) -> list[str]:
        return [vocab.strings[key] for key in np.unique(columns[name]).tolist()]

    def evaluate_test(tokens: Array, name: str, operator: str, operand: Any) -> Array:
        values = filter(re.compile(operand).search, list_strings(name)) if operator == "REGEX" else operand
        keys = [vocab.strings[value] if isinstance(value, str) else value for value in values]
        is_member = np.isin(columns[name][tokens], np.array(keys, np.uint64), kind="sort")
        return ~is_member if operator == "NOT_IN" else is_member

    def match_pattern(pattern: list[dict[str, Any]]) -> Array:
        """Return the start tokens of the matches of `pattern`, which has one dict of tests per token."""
        starts = np.arange(len(columns["IDX"]) - len(pattern) + 1)
        for offset, tests in enumerate(pattern):
            if offset:
                starts = starts[columns["IDX"][starts + offset] > 0]  # a match stays in its document
            for name, test in tests.items():
                for operator, operand in _normalize_test(test).items():
                    starts = starts[evaluate_test(starts + offset, name, operator, operand)]
        return starts

    # A rule changes the token at its `index` in the match, which counts from the end if it is negative.
    patterns = [(rule, pattern) for rule in rules for pattern in rule["patterns"]]
    return [(rule, match_pattern(pattern) + rule["index"] % len(pattern)) for rule, pattern in patterns]
