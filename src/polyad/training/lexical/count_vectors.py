"""Vectors for words and phrases from the words that share their sentences."""

import numpy as np
import polars as pl
from pydantic import Field
from scipy.sparse import csr_array

from polyad.arrays import Floats, Ints
from polyad.errors import TrainingError
from polyad.training.cache import run_cached
from polyad.training.embeddings.context_selection import Weighting, normalize_sparse_rows, select_contexts
from polyad.training.embeddings.counting import (
    count_label_cooccurrences,
    count_pairs,
    count_sentence_cooccurrences,
    sum_counts,
)
from polyad.training.embeddings.svd import reduce_rows
from polyad.training.lexical.phrase_tables import find_phrases, is_pair_table
from polyad.training.settings import Section
from polyad.training.stop_words import get_stop_words
from polyad.training.vocabulary import EncodedCorpus, EncodedShard


class CountSettings(Section):
    contexts: int = Field(10_000, ge=1)
    stop_words: str = "auto"
    own_context: bool = False
    weighting: Weighting = "t-test"
    keep: int = Field(70, ge=1)
    normalise: bool = True
    dimensions: int = Field(100, ge=1, le=2_000)


def compute_count_vectors(
    corpus: EncodedCorpus, tables: list[Ints], settings: CountSettings, seed: int
) -> list[Floats]:
    """Embed the rows of all `tables` in one space. Each holds word ids (n,) or phrases (n, 2 or 3)."""
    stop_list = get_stop_words(settings.stop_words, corpus.words)
    contexts = corpus.find_word_ids(~pl.col("lemma").is_in(stop_list))[: settings.contexts]
    vectors = run_cached(_compute_embeddings, corpus, tables, contexts, settings, seed)
    return np.split(vectors, np.cumsum([len(table) for table in tables])[:-1])


def _compute_embeddings(
    corpus: EncodedCorpus, tables: list[Ints], contexts: Ints, settings: CountSettings, seed: int
) -> Floats:
    """Count, weight, prune and reduce the contexts of the concatenated `tables`."""

    def count_contexts(table: Ints) -> csr_array:
        if table.ndim == 2:  # phrases
            return run_cached(count_phrase_contexts, corpus, table, contexts)
        counts = run_cached(count_word_contexts, corpus, table, contexts)
        return counts + _count_self_contexts(corpus, table, contexts) if settings.own_context else counts

    weights = select_contexts(
        [count_contexts(table) for table in tables if len(table)], settings.weighting, settings.keep
    )
    if not weights.nnz:
        raise TrainingError(
            "No word has an informative context outside the stop list. Add text, or shorten count.stop_words."
        )
    return reduce_rows(
        normalize_sparse_rows(weights) if settings.normalise else weights, settings.dimensions, seed
    )


def count_word_contexts(corpus: EncodedCorpus, words: Ints, contexts: Ints) -> csr_array:
    """Return (words, contexts) sentence co-occurrence counts."""
    word_rows, context_columns = corpus.build_index_map(words), corpus.build_index_map(contexts)
    shape = len(words), len(contexts)
    return sum_counts(
        corpus.map(
            lambda shard: count_sentence_cooccurrences(shard.read_text(), word_rows, context_columns, shape),
            "Counting contexts",
        )
    )


def count_phrase_contexts(corpus: EncodedCorpus, phrases: Ints, contexts: Ints) -> csr_array:
    """Return (phrases, contexts) counts, excluding a triple's verb and both words of a pair."""
    context_columns = corpus.build_index_map(contexts)
    excluded_count = 2 if is_pair_table(phrases) else 1  # leading words of the phrase

    def count_shard(shard: EncodedShard) -> csr_array:
        text = shard.read_text()
        rows, positions = find_phrases(shard, phrases)
        copies = text.copy_sentences(
            text.find_sentences(positions[:, 0]), rows, positions[:, :excluded_count]
        )
        return count_label_cooccurrences(copies, context_columns, (len(phrases), len(contexts)))

    return sum_counts(corpus.map(count_shard, "Counting phrases' contexts"))


def _count_self_contexts(corpus: EncodedCorpus, words: Ints, contexts: Ints) -> csr_array:
    """Return the (words, contexts) counts that are added when each token is its own context."""
    _, rows, columns = np.intersect1d(words, contexts, return_indices=True)
    indicators = count_pairs(rows, columns, (len(words), len(contexts)))
    return (indicators * corpus.counts[contexts]).tocsr().astype(np.int32)
