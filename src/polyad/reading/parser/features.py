"""Word features: row indexes into one embedding table, whose rows the network sums."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from zlib import crc32

import numpy as np

from polyad.arrays import Ints
from polyad.grammar.morphology import WORD_CACHE_SIZE, normalize_characters

# The features, with the number of rows that each has. Row 0 of the first two is for unknown words.
FEATURE_SIZES = {
    "word": 24_000,
    "cluster": 1_024,
    "three last letters": 2_048,
    "two last letters": 512,
    "shape": 8,
}
FEATURE_OFFSETS = np.cumsum([0, *FEATURE_SIZES.values()])[:-1]
_LOWER, _TITLE, _UPPER, _MIXED, _NUMBER, _ALPHANUMERIC, _SYMBOL, _CASELESS = range(8)
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True, eq=False)
class WordTable:
    """Known words, sorted by `hash_word`. Frequent ones have an embedding row; all have a distributional cluster."""

    hashes: Ints
    rows: Ints
    clusters: Ints

    def extract_features(self, forms: Sequence[str]) -> Ints:
        """Return the (forms, features) rows of the embedding table."""
        features = np.array(list(map(_hash_features, forms)), np.uint32).reshape(-1, 4)
        hashes, form_features = features[:, 0], features[:, 1:]
        indexes = np.searchsorted(self.hashes, hashes).clip(max=len(self.hashes) - 1)
        is_known = self.hashes[indexes] == hashes
        columns = [self.rows[indexes] * is_known, self.clusters[indexes] * is_known, form_features]
        rows: Ints = np.column_stack(columns) + FEATURE_OFFSETS
        return rows


def normalize_word_key(form: str) -> str:
    """Fold case and digits, and drop a hyphenated prefix: "re-elected" becomes "elected"."""
    key = normalize_characters(form).lower()
    if key.isalpha():
        return key
    return _DIGIT.sub("0", key.rpartition("-")[2] or key)


def hash_word(key: str) -> int:
    return crc32(key.encode(errors="replace"))


@lru_cache(WORD_CACHE_SIZE)
def _hash_features(form: str) -> tuple[int, int, int, int]:
    """Return the hash of `form`, its two suffix features and its word shape."""
    key = normalize_word_key(form).encode(errors="replace")
    suffix_rows = (
        crc32(key[-3:]) % FEATURE_SIZES["three last letters"],
        crc32(key[-2:]) % FEATURE_SIZES["two last letters"],
    )
    return crc32(key), *suffix_rows, _get_word_shape(form)


def _get_word_shape(form: str) -> int:
    if form[0].isdigit():
        return _ALPHANUMERIC if form[-1].isalpha() else _NUMBER
    if form.islower():
        return _LOWER
    if form.istitle():
        return _TITLE
    if form.isupper():
        return _UPPER
    if form.lower() != form:
        return _MIXED
    return _CASELESS if form[0].isalpha() else _SYMBOL
