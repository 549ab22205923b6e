"""Detect English antonyms, to exclude them from query expansion and narratives.

Antonyms share their contexts, so a distributional model rates "rise" as similar to "fall". Whichever model proposes
a pair of words, it is checked against the bundled model's dictionary antonyms.
"""

import tomllib
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from polyad.arrays import Floats
from polyad.models.protocols import EmbeddingModel
from polyad.search.bundled_model import load_bundled_model

_NEGATING_PREFIXES = ("un", "dis", "de", "non", "in", "im", "mis", "anti", "counter")
_ANTONYM_COSINE_THRESHOLD = 0.35  # above this, a word may be a synonym of an antonym
_MIN_SYNONYM_COSINE = 0.3
_CACHE_SIZE = 20_000


class _Entry(NamedTuple):
    antonyms: frozenset[str]
    embedding: Floats | None  # (d,), or None for an unknown word
    antonym_embeddings: Floats  # (antonyms in the lexicon, d)


def is_possible_antonym(words: Iterable[str], candidate: str, pos: str) -> bool:
    """Return whether the noun or verb `candidate` may be an antonym of any of `words`."""
    return any(_is_antonym(word, candidate, pos) or _is_antonym(candidate, word, pos) for word in words)


def is_dissimilar(words: Iterable[str], candidate: str, pos: str) -> bool:
    """Return whether the bundled model has all these words, and rates none of `words` similar to `candidate`."""
    if (target := _lookup_entry(candidate, pos).embedding) is None:
        return False
    embeddings = (_lookup_entry(word, pos).embedding for word in words)
    return all(embedding is not None and embedding @ target < _MIN_SYNONYM_COSINE for embedding in embeddings)


def _is_antonym(word: str, candidate: str, pos: str) -> bool:
    """Test for a listed antonym of `word`, or for a word closer to one than to `word` ("reduce" for "increase")."""
    entry = _lookup_entry(word, pos)
    if candidate in entry.antonyms:
        return True
    target = _lookup_entry(candidate, pos).embedding
    if entry.embedding is None or target is None or not len(entry.antonym_embeddings):
        return False
    antonym_cosine = (entry.antonym_embeddings @ target).max()
    return bool(antonym_cosine > _ANTONYM_COSINE_THRESHOLD and antonym_cosine > entry.embedding @ target)


@cache
def _load_counterparts() -> dict[tuple[str, str], list[str]]:
    """Map each (pos, word) to the words that counterparts.toml pairs it with."""
    pairs_by_pos = tomllib.loads(Path(__file__).with_name("counterparts.toml").read_text("utf-8"))
    counterparts = defaultdict(list)
    for pos, pairs in pairs_by_pos.items():
        for pair in pairs:
            left, right = pair.split("/")
            counterparts[pos, left].append(right)
            counterparts[pos, right].append(left)
    return dict(counterparts)


@lru_cache(_CACHE_SIZE)
def _lookup_entry(word: str, pos: str) -> _Entry:
    model = load_bundled_model()
    composition = model.composition
    assert isinstance(composition, EmbeddingModel)

    def get_embeddings(forms: list[str]) -> Floats:
        word_ids = np.array([model.lexicon.find_exact(form, pos) for form in forms], np.int64)
        return composition.get_word_embeddings(pos, word_ids[word_ids >= 0])

    antonyms = [*model.opposites(word, pos), *_load_counterparts().get((pos, word), [])]
    negated_forms = [prefix + word for prefix in _NEGATING_PREFIXES]
    embedding = next(iter(get_embeddings([word])), None)
    return _Entry(frozenset(antonyms + negated_forms), embedding, get_embeddings(antonyms))
