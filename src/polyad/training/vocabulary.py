"""A corpus's vocabulary, and the corpus encoded as word ids.

A word is a lemma with its POS, such as ("run", "verb"). Its id is its frequency rank, from 0.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

import numpy as np
import polars as pl

from polyad.arrays import Array, Ints
from polyad.corpus.store import Corpus, StoredShard
from polyad.reading.roles.vocabulary import Role
from polyad.training.embeddings.encoded_text import EncodedText
from polyad.utils.parallel import Workers

Result = TypeVar("Result")

WORD_KEY = ["lemma", "kind"]
# Models treat names and pronouns as nouns.
MERGED_POS = pl.col("kind").replace({"name": "noun", "pronoun": "noun"})
NAME_PROPORTION = 0.75  # a noun is a name above this proportion of uses as a name or a pronoun
_BUFFER_ROWS = 500_000  # buffered before the tables are summed
_NAME_USES_PER_NOUN = 20  # against a plural, this many uses as a name count as one as a common noun


def sum_tables(tables: Iterable[pl.DataFrame], keys: list[str]) -> pl.DataFrame:
    """Sum the other columns by `keys`, and sort by them. Peak memory is little more than the result."""
    pending: list[pl.DataFrame] = []
    for table in tables:
        pending.append(table)
        if sum(map(len, pending)) > 2 * len(pending[0]) + _BUFFER_ROWS:
            pending = [pl.concat(pending).group_by(keys).sum()]
    return pl.concat(pending).group_by(keys).sum().sort(keys)


def count_words(corpus: Corpus, workers: Workers) -> pl.DataFrame:
    """Return the columns lemma, kind, count, name and pronoun (the counts as each), most frequent word first."""

    def count_terms(shard: StoredShard) -> pl.DataFrame:
        is_word = ~pl.col("kind").is_in(["punctuation", "number"])
        table = shard.read("terms").filter(is_word, pl.col("count") > 0)
        pos_counts = {pos: pl.col("count") * (pl.col("kind") == pos) for pos in ("name", "pronoun")}
        return table.with_columns(MERGED_POS, **pos_counts)

    def count_plurals(shard: StoredShard) -> pl.DataFrame:
        nouns = shard.read("words", "form", "lemma", "kind", "count").filter(kind="noun")
        inflected = nouns.filter(pl.col("form").str.to_lowercase() != pl.col("lemma"))
        return inflected.select(lemma=pl.col("form").str.to_lowercase(), kind="kind", as_plural="count")

    words = sum_tables(workers.map(count_terms, corpus.shards, "Counting words"), WORD_KEY)
    plurals = sum_tables(workers.map(count_plurals, corpus.shards), WORD_KEY)
    words = words.join(plurals, on=WORD_KEY, how="left")
    # "Games" is a name with a lemma of its own, but "games" in a query means the plural of "game".
    common_count = pl.col("count") - pl.col("name")
    is_shadowed = pl.col("as_plural").fill_null(0) > common_count + pl.col("name") / _NAME_USES_PER_NOUN
    words = words.filter(~is_shadowed, pl.col("lemma") != "").drop("as_plural")
    return words.sort(["count", *WORD_KEY], descending=[True, False, False])


def _hash_words(words: pl.DataFrame) -> Array:
    return (words["lemma"].hash(0) ^ words["kind"].hash(1)).to_numpy()


@dataclass
class EncodedShard:
    """A shard whose tokens are word ids, or -1 for a word outside the vocabulary."""

    shard: StoredShard
    words: Ints

    def read_text(self, punctuation: bool = True) -> EncodedText:
        """Return the sentences. With `punctuation`, positions match those of the shard's other tables."""
        lengths = self.shard.read("sentences", "length")["length"].to_numpy()
        text = EncodedText.from_lengths(self.words, lengths)
        if punctuation:
            return text
        is_word = (self.shard.read("terms", "kind")["kind"] != "punctuation").to_numpy()
        return text.filter_tokens(is_word[self.shard.read("tokens", "term")["term"].to_numpy()])

    def read_arcs(self) -> tuple[Ints, Ints]:
        """Return each token's Role and the position of its head. A root is its own head."""
        tokens = self.shard.read("tokens", "relation", "head")
        roles = np.array([Role[name.upper()] for name in self.shard.read("relations")["role"]], np.int8)
        heads = np.arange(len(tokens), dtype=np.int32) + tokens["head"].to_numpy()  # stored as distances
        return roles[tokens["relation"].to_numpy()], heads

    def read_positions(self, table: str, *columns: str) -> Ints:
        """Return (rows, columns) token positions, with -1 where a row has no such token."""
        return self.shard.read(table, *columns).to_numpy(order="c")

    def get_word_ids(self, positions: Ints) -> Ints:
        """Return the word ids at token `read_positions`. -1 maps to -1."""
        return np.where(positions >= 0, self.words[positions], -1)


@dataclass
class EncodedCorpus:
    """A corpus and its vocabulary. A word's id is its row in `words`."""

    corpus: Corpus
    words: pl.DataFrame
    workers: Workers
    _term_word_ids: dict[StoredShard, Ints] = field(default_factory=dict)  # each term's word id

    @property
    def counts(self) -> Ints:
        return self.words["count"].to_numpy()

    def get_lemmas(self, word_ids: Ints) -> list[str]:
        return self.words["lemma"].gather(word_ids).to_list()

    def find_word_ids(self, condition: pl.Expr) -> Array:
        """Return the ids of the words that meet `condition`, most frequent first."""
        return np.flatnonzero(self.words.select(condition).to_series().to_numpy())

    def build_index_map(self, word_ids: Ints) -> Ints:
        """Return an array that maps a word id to its index in `word_ids`, and any other id, or -1, to -1."""
        index = np.full(len(self.words) + 1, -1, np.int32)
        index[word_ids] = np.arange(len(word_ids))
        return index

    def lookup_word_ids(self, words: pl.DataFrame) -> Ints:
        """Return the id for each row's lemma and kind, or -1."""
        # Binary search on sorted hashes: the cost of a join per shard would grow with the vocabulary.
        hashes, order = self._hash_index
        query_hashes = _hash_words(words)
        word_ids = np.full(len(words), -1, np.int32)
        rows = np.argsort(query_hashes)  # the unmatched rows
        indexes = np.searchsorted(hashes, query_hashes[rows])  # each row's candidate
        while len(rows):  # repeats only on a hash collision
            has_hash = indexes < len(hashes)
            has_hash[has_hash] = hashes[indexes[has_hash]] == query_hashes[rows[has_hash]]
            rows, indexes = rows[has_hash], indexes[has_hash]
            is_equal = words.select(WORD_KEY)[rows] == self.words.select(WORD_KEY)[order[indexes]]
            is_match = (is_equal["lemma"] & is_equal["kind"]).to_numpy()
            word_ids[rows[is_match]] = order[indexes[is_match]]
            rows, indexes = rows[~is_match], indexes[~is_match] + 1
        return word_ids

    @cached_property
    def _hash_index(self) -> tuple[Array, Ints]:
        """The sorted hashes of the words, and the word id of each."""
        hashes = _hash_words(self.words)
        order = np.argsort(hashes)
        return hashes[order], order

    def __getstate__(self) -> dict[str, object]:
        """Omit the hashes, which may differ on a worker's machine."""
        return {name: value for name, value in vars(self).items() if name != "_hash_index"}

    def read(self, shard: StoredShard) -> EncodedShard:
        if shard not in self._term_word_ids:
            terms = shard.read("terms", *WORD_KEY).with_columns(MERGED_POS)
            self._term_word_ids[shard] = self.lookup_word_ids(terms)
        term_ids = shard.read("tokens", "term")["term"].to_numpy()
        return EncodedShard(shard, self._term_word_ids[shard][term_ids])

    def map(self, function: Callable[[EncodedShard], Result], label: str | None = None) -> Iterator[Result]:
        """Yield the result of `function` for each shard, in order."""
        return self.workers.map(lambda shard: function(self.read(shard)), self.corpus.shards, label)

    def map_shuffled(self, function: Callable[[EncodedShard], Result], *seed: int) -> Iterator[Result]:
        """Like `map`, with the shards in a random order, so that no shard is always last."""
        order = np.random.default_rng(seed).permutation(len(self.corpus.shards))
        return self.workers.map(lambda i: function(self.read(self.corpus.shards[i])), order.tolist())
