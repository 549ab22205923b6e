"""Random vectors that stand for an identity or a spelling, where a meaning is unknown or is not what matters.

They are made from the model's `patterns`, a (patterns, d) table of random signs. Two different ones are nearly
orthogonal.
"""

from collections.abc import Sequence
from itertools import chain
from zlib import crc32

import numpy as np

from polyad.arrays import Array, Floats, Ints, unit_rows
from polyad.models.default.sums import sum_by_group

_LONGEST = 40  # letters that count
_WHOLE_WORD_PIECES = 3  # the whole word counts as much as this many trigrams


def identity_signs(numbers: Ints, patterns: Array) -> Array:
    """(numbers, d) signs for each number: a product of two patterns, so that few patterns tell many numbers apart."""
    high, low = np.divmod(numbers, len(patterns))
    # Without the roll, a pattern times itself would be all ones.
    rolled = np.roll(patterns.take(high % len(patterns), axis=0), 1, axis=1)
    rolled *= patterns.take(low, axis=0)
    return rolled


def spelled(lemmas: Sequence[str], patterns: Array) -> Floats:
    """(lemmas, d) of length 1: the sum of the signs for each trigram of letters, and for the whole word.

    So a misspelled name stays near the name. A number has no trigrams: 1945 is not half the same as 1946.
    """
    hashes = list(map(_hashed_pieces, lemmas))
    owners = np.repeat(np.arange(len(lemmas)), list(map(len, hashes)))
    signs = identity_signs(np.fromiter(chain.from_iterable(hashes), np.int64), patterns)
    return unit_rows(sum_by_group(signs, np.ones(len(signs), np.float32), owners, len(lemmas)))


def _hashed_pieces(lemma: str) -> list[int]:
    pieces = [f"{copy}:{lemma}" for copy in range(_WHOLE_WORD_PIECES)]
    if not any(map(str.isdigit, lemma)):
        padded = f"<{lemma[:_LONGEST]}>"
        pieces += [padded[at : at + 3] for at in range(len(padded) - 2)]
    return [crc32(piece.encode("utf-8", "replace")) for piece in pieces]
