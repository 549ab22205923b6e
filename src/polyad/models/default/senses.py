"""A word's senses, and how a context weighs them.

A word has a mean meaning x, and sense k lies at an offset d_k from it. The offsets average to zero under the
senses' shares p_k. In a context c, which is a weighted sum of the other words' meanings,

    w = softmax(log p_k + d_k . c)        and the word means  x + strength * sum_k w_k d_k.

So each neighbour n multiplies the weight of sense k by exp(d_k . n): the word is a tensor with one component a sense.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from polyad.arrays import Floats, Ints, softmax, unit_rows
from polyad.models.default.quantization import Unpacked


class Senses(NamedTuple):
    """The word in row i of the meanings has the senses from starts[i] up to starts[i + 1].

    An unambiguous word has none there: its mean meaning is its only sense.
    """

    starts: Ints  # (words + 1,)
    offsets: Unpacked  # (senses, d)
    shares: Floats  # (senses,)

    def of(self, word: int) -> Ints:
        return np.arange(self.starts[word], self.starts[word + 1])

    def weights(self, words: Ints, contexts: Floats) -> Floats:
        """(n,), (n, d) -> (n, most senses): each word's w, padded with zeros."""
        counts = self.starts[words + 1] - self.starts[words]
        table = np.zeros((len(words), counts.max(initial=1)), np.float32)
        table[:, 0] = 1  # for the unambiguous words
        for rows, senses in self._by_count(words):
            table[rows, : senses.shape[1]] = self._softmax(senses, self.offsets.take(senses), contexts[rows])
        return table

    def shifted(self, words: Ints, meanings: Floats, contexts: Floats, strength: Floats | float) -> Floats:
        """(n,), (n, d), (n, d) -> (n, d): x + strength * sum_k w_k d_k, scaled to length 1.

        `strength` is one number, or one for each word.
        """
        strengths = np.full(len(words), strength, np.float32)
        shifted = meanings.copy()
        for rows, senses in self._by_count(words):
            offsets = self.offsets.take(senses)
            weights = strengths[rows, None] * self._softmax(senses, offsets, contexts[rows])
            shifted[rows] += (weights[:, None, :] @ offsets).squeeze(axis=1)
        return unit_rows(shifted)

    def linear_shifts(self, words: Ints, first: Floats, second: Floats) -> Floats:
        """(n,), (n, d), (n, d) -> (n, d): sum_k p_k (1 + d_k . first) (1 + d_k . second) d_k, with no softmax."""
        shifts = np.zeros_like(first)
        for rows, senses in self._by_count(words):
            offsets = self.offsets.take(senses)
            gains = (1 + offsets @ first[rows, :, None]) * (1 + offsets @ second[rows, :, None])
            shifts[rows] = (self.shares[senses][..., None] * gains * offsets).sum(axis=1)
        return shifts

    def _softmax(self, senses: Ints, offsets: Floats, contexts: Floats) -> Floats:
        """(n, k), (n, k, d), (n, d) -> (n, k): w, for words that have k senses each."""
        dots = (offsets @ contexts[:, :, None]).squeeze(axis=2)
        return softmax(dots + np.log(self.shares[senses]))

    def _by_count(self, words: Ints) -> Iterator[tuple[Ints, Ints]]:
        """For each number of senses k: which of the words have that many, and their (words, k) senses."""
        firsts = self.starts[words]
        counts = self.starts[words + 1] - firsts
        for count in set(counts.tolist()) - {0}:
            rows = np.flatnonzero(counts == count)
            yield rows, firsts[rows, None] + np.arange(count)
