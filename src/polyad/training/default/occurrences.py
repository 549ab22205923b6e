"""A sample of each word's occurrences, with the words around each."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from polyad.arrays import Array, Floats, Ints
from polyad.training.vocabulary import EncodedCorpus, EncodedShard

_WINDOW = 5  # content words on each side
_OFFSETS = np.array([offset for offset in range(-_WINDOW, _WINDOW + 1) if offset])
_FAR = 0.55  # the weight of a word that is neither the head nor a dependent


class ContextSample(NamedTuple):
    """One row an occurrence. Word w has the rows from starts[w] up to starts[w + 1]."""

    starts: Ints  # (words + 1,)
    around: Ints  # (n, 2 * window) words; -1 is none
    is_near: Array  # (n, 2 * window) whether each is the word's head or a dependent

    def contexts(self, rows: slice, meanings: Floats, context_weights: Floats) -> Floats:
        """(occurrences, d): the sum of the meanings around each, weighed by their `context_weights`."""
        groups = np.arange(len(self.around[rows]) + 1)
        contexts: Floats = self._weights(rows, groups, context_weights) @ meanings
        return contexts

    def context_sums(self, meanings: Floats, context_weights: Floats) -> Floats:
        """(words, d): the sum of each word's contexts."""
        weights = self._weights(slice(None), self.starts, context_weights)
        weights.sum_duplicates()  # a word's contexts share most of their words
        sums: Floats = weights @ meanings
        return sums

    def contexts_by_word(self, words: slice, meanings: Floats, context_weights: Floats) -> list[Floats]:
        """The `contexts` of each of a range of words."""
        starts = self.starts[words.start : words.stop + 1]
        contexts = self.contexts(slice(starts[0], starts[-1]), meanings, context_weights)
        return np.split(contexts, starts[1:-1] - starts[0])

    def _weights(self, rows: slice, groups: Ints, context_weights: Floats) -> sparse.csr_array:
        """(groups, words): how much each word counts around the rows from groups[g] up to groups[g + 1]."""
        around = self.around[rows]
        weights = np.where(self.is_near[rows], 1, _FAR) * context_weights[around] * (around >= 0)
        cells = weights.astype(np.float32).ravel(), np.maximum(around, 0).ravel(), groups * around.shape[1]
        return sparse.csr_array(cells, shape=(len(groups) - 1, len(context_weights)))


def sample_occurrences(
    corpus: EncodedCorpus, words: Ints, is_content: Array, most: Ints, seed: int
) -> tuple[Ints, Ints, Array]:
    """The fields of `ContextSample`, with about `most[w]` rows for each of `words`, numbered in their order."""
    index = corpus.build_index_map(words)
    is_content = np.append(is_content, False)  # the last entry is for -1, any other word
    probabilities = np.append(most / corpus.counts[words], 0)
    shard_numbers = {shard: number for number, shard in enumerate(corpus.corpus.shards)}

    def sample(shard: EncodedShard) -> tuple[Ints, Ints, Array]:
        rng = np.random.default_rng([seed, shard_numbers[shard.shard]])
        word_at = index[shard.words]
        sentence_at = shard.read_text().find_sentences(np.arange(len(word_at)))
        _, heads = shard.read_arcs()
        heads = np.where(is_content[word_at[heads]], heads, heads[heads])  # reach over a preposition
        content = np.flatnonzero(is_content[word_at])
        kept = np.flatnonzero(rng.random(len(content)) < probabilities[word_at[content]])

        centres = content[kept, None]  # (kept, 1) token positions
        window = kept[:, None] + _OFFSETS  # (kept, 2 * window) places among the content words
        others = content[np.clip(window, 0, len(content) - 1)]
        is_context = (window >= 0) & (window < len(content))
        is_context &= (sentence_at[others] == sentence_at[centres]) & (word_at[others] != word_at[centres])
        is_near = (heads[others] == centres) | (heads[centres] == others)
        return word_at[content[kept]], np.where(is_context, word_at[others], -1), is_near

    samples = corpus.map(sample, "Sampling contexts")
    owners, around, is_near = (np.concatenate(parts) for parts in zip(*samples, strict=True))
    order = np.argsort(owners, kind="stable")
    return np.searchsorted(owners[order], np.arange(len(words) + 1)), around[order], is_near[order]
