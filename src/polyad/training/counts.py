"""Counting stages: word co-occurrences in windows, and subject-verb-object triples."""

import numpy as np
import polars as pl
from pydantic import Field
from scipy.sparse import coo_array, csr_array

from polyad.arrays import Ints
from polyad.training.cache import run_cached
from polyad.training.embeddings.counting import count_window_cooccurrences, sum_counts
from polyad.training.embeddings.weighting import compute_positive_pmi
from polyad.training.precomputed_counts import ROLE_POS, CountedCorpus
from polyad.training.settings import Section
from polyad.training.stop_words import IS_CONTENT_WORD, get_stop_words
from polyad.training.vocabulary import EncodedCorpus, EncodedShard, sum_tables


class Window(Section):
    contexts: int = Field(2_000, ge=1)
    size: int = Field(5, ge=1, le=100)
    stop_words: str = "auto"


def compute_window_associations(corpus: EncodedCorpus, words: Ints, settings: Window) -> csr_array:
    """Return (words, contexts) positive PMI with the most frequent content words outside the stop list."""
    stop_list = get_stop_words(settings.stop_words, corpus.words)
    if isinstance(corpus.corpus, CountedCorpus):
        precomputed = corpus.corpus.contexts.filter(~pl.col("context").is_in(stop_list))
        return compute_positive_pmi(_select_contexts(corpus, words, precomputed, settings.contexts))
    is_stop_word = pl.col("lemma").is_in(stop_list)
    contexts = corpus.find_word_ids(IS_CONTENT_WORD & ~is_stop_word)[: settings.contexts]
    return compute_positive_pmi(run_cached(count_windows, corpus, words, contexts, settings.size))


def _select_contexts(corpus: EncodedCorpus, words: Ints, cells: pl.DataFrame, max_count: int) -> csr_array:
    """Return (words, contexts) precomputed counts for the `max_count` most frequent contexts."""
    context = ["context", "context_kind"]
    totals = cells.group_by(context).agg(pl.col("count").sum())
    totals = totals.sort(["count", *context], descending=[True, False, False])
    columns = totals.select(context).head(max_count)
    cells = cells.join(columns.with_row_index("column"), on=context, maintain_order="left")
    rows = corpus.build_index_map(words)[corpus.lookup_word_ids(cells)]
    cells = cells.with_columns(row=rows).filter(pl.col("row") >= 0)
    count, row, column = (cells[name].to_numpy() for name in ("count", "row", "column"))
    return coo_array((count, (row, column)), shape=(len(words), len(columns))).tocsr()


def count_windows(corpus: EncodedCorpus, words: Ints, contexts: Ints, size: int) -> csr_array:
    """Return (words, contexts) co-occurrence counts within `size` words."""
    row_ids, column_ids = corpus.build_index_map(words), corpus.build_index_map(contexts)
    shape = len(words), len(contexts)

    def count_shard(shard: EncodedShard) -> csr_array:
        return count_window_cooccurrences(
            shard.read_text(punctuation=False), row_ids, column_ids, shape, size
        )

    return sum_counts(corpus.map(count_shard, "Counting contexts"))


def count_triples(corpus: EncodedCorpus) -> pl.DataFrame:
    """Return the sorted columns verb, subject and object, as word ids, and count."""
    roles = list(ROLE_POS)
    if not isinstance(corpus.corpus, CountedCorpus):
        return count_rows(corpus, "events", roles, "Counting triples")
    precomputed = corpus.corpus.triples
    word_ids = {
        role: corpus.lookup_word_ids(precomputed.select(lemma=role, kind=pl.lit(pos)))
        for role, pos in ROLE_POS.items()
    }
    return precomputed.with_columns(**word_ids).filter(pl.col(role) >= 0 for role in roles).sort(roles)


def count_rows(corpus: EncodedCorpus, table: str, roles: list[str], label: str) -> pl.DataFrame:
    """Count the distinct rows of the store's `table` in which all `roles` have a known word."""

    def count_shard(shard: EncodedShard) -> pl.DataFrame:
        words = shard.get_word_ids(shard.read_positions(table, *roles))
        rows = pl.DataFrame(words[(words >= 0).all(axis=1)], schema=roles, orient="row")
        return rows.with_columns(count=np.ones(len(rows), np.int64))

    return sum_tables(corpus.map(count_shard, label), roles)
