"""The stage that learns a skip-gram vector for each word."""

from collections.abc import Iterator

import numpy as np

from polyad.arrays import Floats, Ints
from polyad.training.cache import get_checkpoint
from polyad.training.embeddings.encoded_text import EncodedText
from polyad.training.embeddings.skipgram import SkipGram, train_skipgram
from polyad.training.vocabulary import EncodedCorpus


def learn_word_vectors(corpus: EncodedCorpus, words: Ints, settings: SkipGram, seed: int) -> Floats:
    """(2, words, dimensions): input and context vectors. Windows reach over all other words."""
    index, counts = corpus.build_index_map(words)[:-1], corpus.counts[words]

    def read(number: int) -> Iterator[EncodedText]:
        return corpus.map_shuffled(lambda shard: shard.read_text().map_word_ids(index), seed, number)

    tokens, checkpoint = int(counts.sum()), get_checkpoint(learn_word_vectors, corpus, words, settings, seed)
    inputs, outputs = train_skipgram(read, counts, 0, tokens, settings, seed, corpus.workers, checkpoint)
    return np.stack([inputs, outputs])
