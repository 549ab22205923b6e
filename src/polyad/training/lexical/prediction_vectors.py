"""Vectors for words and phrases together, by skip-gram with PV-DBOW."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from polyad.arrays import Floats, Ints
from polyad.training.cache import get_checkpoint
from polyad.training.embeddings.encoded_text import EncodedText
from polyad.training.embeddings.skipgram import SkipGram, train_skipgram
from polyad.training.lexical.phrase_tables import find_phrases
from polyad.training.vocabulary import EncodedCorpus, EncodedShard


def predict_vectors(
    corpus: EncodedCorpus, pairs: Ints, triples: Ints, settings: SkipGram, seed: int
) -> tuple[Floats, Floats, Floats]:
    """Return the embeddings of the corpus's words, of `pairs` and of `triples`."""

    def read_epoch(epoch: int) -> Iterator[EncodedText]:
        build_text = partial(build_labelled_text, tables=[pairs, triples], seed=(seed, epoch))
        return corpus.map_shuffled(build_text, seed, epoch)

    token_count = sum(len(text.words) for text in read_epoch(0))
    labels = len(pairs) + len(triples)
    checkpoint = get_checkpoint(predict_vectors, corpus, pairs, triples, settings, seed)
    vectors, _ = train_skipgram(
        read_epoch, corpus.counts, labels, token_count, settings, seed, corpus.workers, checkpoint
    )
    words, pair_vectors, triple_vectors = np.split(vectors, np.cumsum([len(corpus.words), len(pairs)]))
    return words, pair_vectors, triple_vectors


def build_labelled_text(shard: EncodedShard, tables: list[Ints], seed: tuple[int, ...]) -> EncodedText:
    """Copy each sentence once unlabelled, and once per phrase in it without the phrase's head.

    A label is the phrase's row in the concatenated `tables`. The order is random, so that a sentence's
    copies do not follow each other.
    """
    text = shard.read_text()
    missing = np.full(len(text.labels), -1)
    copies = [np.column_stack([np.arange(len(missing)), missing, missing])]  # sentence, label, excluded token
    first_label = 0
    for phrases in tables:
        rows, positions = find_phrases(shard, phrases)
        heads = positions[:, 0]
        copies.append(np.column_stack([text.find_sentences(heads), first_label + rows, heads]))
        first_label += len(phrases)
    sentences, labels, heads = np.random.default_rng(seed).permutation(np.concatenate(copies)).T
    return text.copy_sentences(sentences, labels, heads[:, None])
