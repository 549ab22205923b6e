"""Sentences of word ids, the input of the counting and skip-gram kernels."""

from typing import NamedTuple

import numpy as np

from polyad.arrays import Array, Ints


class EncodedText(NamedTuple):
    """Sentence i is words[starts[i] : starts[i + 1]]. Its label is a phrase id, or -1."""

    words: Ints
    starts: Ints
    labels: Ints

    @classmethod
    def from_lengths(cls, words: Ints, lengths: Ints) -> "EncodedText":
        starts = np.concatenate([[0], np.cumsum(lengths)])
        return cls(words.astype(np.int32, copy=False), starts, np.full(len(lengths), -1, np.int32))

    def map_word_ids(self, id_map: Ints) -> "EncodedText":
        """Replace each word id w with id_map[w]. Tokens whose old or new id is -1 are dropped."""
        words = np.append(id_map, -1).astype(np.int32)[self.words]
        return EncodedText(words, self.starts, self.labels).filter_tokens(words >= 0)

    def filter_tokens(self, keep_mask: Array) -> "EncodedText":
        """Drop the tokens where `keep_mask` is false."""
        positions = np.flatnonzero(keep_mask)
        return EncodedText(self.words[positions], np.searchsorted(positions, self.starts), self.labels)

    def slice_sentences(self, sentences: slice) -> "EncodedText":
        starts = self.starts[sentences.start : sentences.stop + 1]
        return EncodedText(self.words[starts[0] : starts[-1]], starts - starts[0], self.labels[sentences])

    def find_sentences(self, positions: Ints) -> Ints:
        """Return the index of the sentence that contains each token position."""
        return np.searchsorted(self.starts, positions, side="right") - 1

    def copy_sentences(self, sentences: Ints, labels: Ints, excluded: Ints) -> "EncodedText":
        """Copy `sentences` with new `labels`, dropping the tokens whose word id is -1.

        `excluded` is (copies, k): the positions of further tokens to drop from each copy, or -1.
        """
        lengths = np.diff(self.starts)[sentences]
        starts = np.concatenate([[0], np.cumsum(lengths)])
        shifts = self.starts[sentences] - starts[:-1]  # from a position in each copy to that in this text
        words = self.words[np.arange(starts[-1]) + np.repeat(shifts, lengths)]
        copy_positions = excluded - shifts[:, None]
        words[copy_positions[excluded >= 0]] = -1
        return EncodedText(words, starts, labels.astype(np.int32)).filter_tokens(words >= 0)
