"""Build a corpus's search index by concatenating the per-shard results of `shard_index.py`."""

import io
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from polyad.arrays import Array, Ints
from polyad.corpus.metadata import DocumentRegistry
from polyad.corpus.store import ENTITY_SCOPE_SEPARATOR, Corpus, describe_skipped_verbs, serialize_parquet
from polyad.search.dictionary_lemmas import detect_language, load_dictionary_lemmatizer
from polyad.search.index import ABSENT, INDEX_FORMAT
from polyad.search.lemma_normalization import EnglishLemmatizer, is_same_language, normalize_lemmas
from polyad.search.shard_index import REFERENCED_TABLES, IndexedShard, index_shard
from polyad.utils.deduplication import deduplicate_rows
from polyad.utils.parallel import Workers

_ROW_GROUP_SIZE = 4_096  # so that reading one sentence does not decompress its whole shard


def build_index(corpus: Corpus, directory: Path, workers: Workers, english: EnglishLemmatizer) -> None:
    """Write the index of `corpus` to `directory`. Its manifest stores the warnings that every search repeats."""
    label = "Preparing to search, once" if len(corpus.shards) > 1 else None
    with INDEX_FORMAT.create(directory) as (staging_directory, manifest):
        merger = _ShardMerger()
        for shard_id, shard in enumerate(workers.map(index_shard, corpus.shards, label)):
            for name, table in shard.display_tables.items():
                _write_table(table, staging_directory / f"{name}-{shard_id}.parquet", _ROW_GROUP_SIZE)
            merger.add_shard(shard)

        columns = merger.pop_columns()
        vocabulary = _build_vocabulary(pl.read_parquet(merger.words), merger.form_counts, english)
        filler_words = vocabulary.word_ids[columns["filler_word"]]
        referents = _resolve_referents(pl.concat(merger.mentions), filler_words)
        columns["filler_word"] = filler_words[referents]
        columns["filler_head"] = vocabulary.word_ids[columns["filler_head"]]
        columns["document"] = columns["sentence_document"][columns["sentence"]]
        columns["description_document"] = columns["sentence_document"][columns["description_sentence"]]

        for name, column in columns.items():
            _write_column(column, staging_directory / f"{name}.npy")
        _write_table(vocabulary.words, staging_directory / "words.parquet")
        _write_table(vocabulary.lemmas, staging_directory / "lemmas.parquet")
        _write_table(pl.read_parquet(merger.names)[referents], staging_directory / "names.parquet")
        _write_table(merger.documents.to_table(), staging_directory / "documents.parquet")
        warnings = describe_skipped_verbs(corpus.report)
        manifest.update(starts=merger.starts, language=vocabulary.language, notes=warnings)


class _ShardMerger:
    """Concatenates shards, offsetting each shard's row ids by the number of preceding rows."""

    def __init__(self) -> None:
        self.documents = DocumentRegistry()
        self.starts: dict[str, list[int]] = defaultdict(list)  # each shard's first event and first sentence
        self.mentions: list[pl.DataFrame] = []
        self.form_counts: Counter[str] = Counter()
        # Serialized, because a table's strings keep the string buffers of the whole shard alive.
        self.words: list[bytes] = []
        self.names: list[bytes] = []
        self._columns: dict[str, list[Array]] = defaultdict(list)
        self._row_counts: Counter[str] = Counter()

    def add_shard(self, shard: IndexedShard) -> None:
        for name, column in shard.columns.items():
            if name in REFERENCED_TABLES:
                offset = self._row_counts[REFERENCED_TABLES[name]]
                column = np.where(column == ABSENT, column, column + offset)
            self._columns[name].append(column)
        document_ids = self.documents.add(shard.sentences, shard.fields).astype(np.int32)
        self._columns["sentence_document"].append(document_ids)
        filler_ids = pl.col("filler") + self._row_counts["fillers"]
        mention_documents = document_ids[shard.mentions["sentence"].to_numpy()]
        self.mentions.append(shard.mentions.with_columns(filler_ids, document=mention_documents))
        self.form_counts.update(shard.form_counts)
        self.words.append(serialize_parquet(shard.words))
        self.names.append(serialize_parquet(shard.names))
        for name, table in shard.display_tables.items():
            self.starts[name].append(self._row_counts[name])
            self._row_counts[name] += len(table)
        self._row_counts.update(words=len(shard.words), fillers=len(shard.names))

    def pop_columns(self) -> dict[str, Array]:
        """Concatenate each column, releasing its chunks immediately to limit peak memory."""
        return {name: np.concatenate(self._columns.pop(name)) for name in list(self._columns)}


class _Vocabulary(NamedTuple):
    words: pl.DataFrame  # as in EventIndex
    lemmas: pl.DataFrame  # as in EventIndex
    word_ids: Ints  # for each word of each shard, its row of `words`
    language: str | None


def _build_vocabulary(
    shard_words: pl.DataFrame, form_counts: Counter[str], english: EnglishLemmatizer
) -> _Vocabulary:
    """Merge the words of all shards, and normalize their lemmas."""
    entries, entry_ids = deduplicate_rows(shard_words.drop("count"))
    counts = np.bincount(entry_ids, shard_words["count"].to_numpy()).astype(np.int64)
    entries = entries.with_columns(count=counts)
    is_english = is_same_language(english.lexicon, entries)
    language = "en" if is_english else detect_language(form_counts, entries)
    dictionary = load_dictionary_lemmatizer(language) if language and not is_english else None
    entries = entries.with_columns(
        lemma=normalize_lemmas(entries, english if is_english else None, dictionary)
    )

    lemma = pl.concat_str("prefix", "lemma", "suffix")
    lemmas, lemma_ids = deduplicate_rows(entries.select("kind", lemma=lemma))
    form = pl.concat_str("prefix", pl.col("form").str.to_lowercase(), "suffix")
    words, word_ids = deduplicate_rows(entries.select(form=form).with_columns(lemma=lemma_ids))
    words = words.with_columns(count=np.bincount(word_ids, counts).astype(np.int64))
    lemmas = lemmas.with_columns(count=np.bincount(lemma_ids, counts).astype(np.int64))
    return _Vocabulary(words, lemmas, word_ids[entry_ids], language)


def _resolve_referents(mentions: pl.DataFrame, filler_words: Ints) -> Ints:
    """Return the filler id that each filler resolves to: its own, unless the corpus annotates coreference.

    Every mention resolves to its entity's most frequent name. Without a name, only pronouns resolve, to its noun.
    """
    spans_documents = pl.col("entity").str.contains(ENTITY_SCOPE_SEPARATOR, literal=True)
    mentions = mentions.with_columns(document=pl.when(spans_documents).then(ABSENT).otherwise("document"))
    entity_key = ["document", "entity"]
    pos = pl.col("kind")
    mentions_with_words = mentions.with_columns(word=filler_words[mentions["filler"].to_numpy()])
    word_count = pl.len().over(*entity_key, "word")
    ranked = mentions_with_words.sort(pos == "name", word_count, "filler", descending=[True, True, False])
    representatives = ranked.filter(pos.is_in(["name", "noun"])).unique(entity_key, keep="first")
    is_replaced = (pos == "pronoun") | (pl.col("kind_referent") == "name")
    replaced = mentions.join(representatives, entity_key, suffix="_referent").filter(is_replaced)
    referents = np.arange(len(filler_words), dtype=np.int32)
    referents[replaced["filler"].to_numpy()] = replaced["filler_referent"].to_numpy()
    return referents


def _write_column(column: Array, path: Path) -> None:
    """Write a .npy file without np.save, whose error does not report a full disk."""
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(column))
        file.write(column.data)


def _write_table(table: pl.DataFrame, path: Path, row_group_size: int | None = None) -> None:
    """Write Parquet through a buffer, because Polars wraps a full disk and Ctrl-C in its own error types."""
    buffer = io.BytesIO()
    table.write_parquet(buffer, compression="lz4", statistics=False, row_group_size=row_group_size)
    path.write_bytes(buffer.getbuffer())
