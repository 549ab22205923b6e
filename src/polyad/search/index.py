"""The search index: a corpus's events as integer columns, with the tables that decode them.

A *filler* fills a role: a verb, a preposition, an adjective, or a noun with the name or compound that it heads.
Each filler refers to a row of `words`, and each word to a row of `lemmas`. The columns are:

    per event         subject, verb, object, recipient (filler ids); status, passive, sentence, document
    per argument      argument_event; argument_preposition, argument_noun (filler ids)
    per description   description_noun, description_word (filler ids); description_link, description_status,
                      description_sentence, description_document
    per filler        filler_word (its representative word), filler_head (its syntactic head)
    per sentence      sentence_document

An empty role holds ABSENT (-1). Arrays indexed by filler or lemma id end with a sentinel element for ABSENT, so
a column can index them directly.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from polyad.arrays import Array, Ints
from polyad.corpus.store import Corpus
from polyad.errors import InputError, PolyadError
from polyad.utils.atomic_io import DirectoryFormat

INDEX_FORMAT = DirectoryFormat("search index", "index.json", 1, InputError, is_read_lazily=True)
ROLES = ("subject", "verb", "object")
PARTICIPANTS = ("subject", "object", "recipient")
STATUSES = ("asserted", "negated", "hypothetical", "reported")
# The values of description_link: the store's types in order, then an attributive adjective.
DESCRIPTION_TYPES = ("predicate", "apposition", "possession", "adjective")
ABSENT = -1


@dataclass(frozen=True)
class AliasOverlay:
    lemmas: pl.DataFrame  # the index's lemmas, followed by the canonical names
    filler_lemma_ids: Ints
    name_by_alias: dict[str, str]


@dataclass(frozen=True)
class EventIndex:
    """An index on disk. Each file is read, and its checksum verified, on first use."""

    directory: Path
    manifest: dict[str, Any]
    open_corpus: Callable[[], Corpus]
    rebuild: Callable[[], "EventIndex"]
    aliases: AliasOverlay | None = None
    extended_documents: pl.DataFrame | None = None  # the documents, joined with external metadata
    _verified_files: set[str] = field(default_factory=set)

    @property
    def shard_starts(self) -> Ints:
        """The id of each shard's first event."""
        return np.array(self.manifest["starts"]["events"])

    @property
    def language(self) -> str | None:
        """The detected language: "en", a key of languages.toml, or None."""
        language: str | None = self.manifest["language"]
        return language

    @property
    def is_english(self) -> bool:
        return self.language == "en"

    @cached_property
    def words(self) -> pl.DataFrame:
        """Each lower-case `form`, with its `lemma` id and `count`."""
        return self.scan_table("words").collect()

    @cached_property
    def lemmas(self) -> pl.DataFrame:
        """`kind` (verb, noun, pronoun, adjective, preposition or number), `lemma` and `count`."""
        return self.aliases.lemmas if self.aliases else self.scan_table("lemmas").collect()

    @cached_property
    def filler_lemma_ids(self) -> Ints:
        """The lemma id of each filler. ABSENT maps to ABSENT."""
        if self.aliases:
            return self.aliases.filler_lemma_ids
        return np.append(self.words["lemma"].to_numpy()[self.read_column("filler_word")], np.int32(ABSENT))

    @cached_property
    def is_pronoun(self) -> Array:
        """A mask over lemma ids."""
        return np.append((self.lemmas["kind"] == "pronoun").to_numpy(), False)

    @cached_property
    def documents(self) -> pl.DataFrame:
        """`document`, then a column meta_KEY for each metadata field."""
        if self.extended_documents is not None:
            return self.extended_documents
        return self.scan_table("documents").collect()

    def read_column(self, name: str) -> Array:
        """Memory-map one of the columns that the module docstring lists."""
        return np.asarray(np.load(self._ensure_file(f"{name}.npy"), mmap_mode="r"))

    def get_lemma_ids(self, role: str, events: Ints) -> Ints:
        """Return the lemma id in `role` of each of `events`, or ABSENT."""
        return self.filler_lemma_ids[self.read_column(role)[events]]

    def decode_lemmas(self, lemma_ids: Ints) -> pl.Series:
        """Return the text of each of `lemma_ids`, or null for ABSENT."""
        return self.lemmas["lemma"].gather(pl.Series(lemma_ids).replace(ABSENT, None))

    def decode_role(self, role: str, events: Ints) -> pl.Series:
        """Return the lemma in `role` of each of `events`, as a series named `role`."""
        return self.decode_lemmas(self.get_lemma_ids(role, events)).alias(role)

    def decode_heads(self, filler_ids: Ints) -> pl.Series:
        """Return the lemma of each filler's syntactic head, ignoring aliases and coreference."""
        word_ids = np.where(filler_ids == ABSENT, ABSENT, self.read_column("filler_head")[filler_ids])
        return self.decode_lemmas(np.append(self.words["lemma"].to_numpy(), ABSENT)[word_ids])

    def read_rows(self, table: str, row_ids: Ints) -> pl.DataFrame:
        """Read `row_ids`, in the given order, from the display `table` "events" or "sentences"."""
        if not len(row_ids):
            return self.scan_table(f"{table}-0").head(0).collect()
        order = np.argsort(row_ids)
        starts = self.manifest["starts"][table]
        ids_by_shard = np.split(row_ids[order], np.searchsorted(row_ids[order], starts[1:]))
        chunks = []
        for shard, shard_row_ids in enumerate(ids_by_shard):
            if len(shard_row_ids):
                min_id, max_id = int(shard_row_ids[0]), int(shard_row_ids[-1])
                span = self.scan_table(f"{table}-{shard}").slice(min_id - starts[shard], max_id - min_id + 1)
                chunks.append(span.collect()[shard_row_ids - min_id])
        return pl.concat(chunks)[np.argsort(order)]

    def read_sources(self, sentences: Ints) -> pl.DataFrame:
        """Read the `document`, `sentence_id`, `text` and document metadata of each of `sentences`."""
        documents = self.documents[self.read_column("sentence_document")[sentences]]
        return documents.select("document", *self.read_rows("sentences", sentences), pl.exclude("document"))

    def scan_table(self, name: str) -> pl.LazyFrame:
        return pl.scan_parquet(self._ensure_file(f"{name}.parquet"), glob=False, hive_partitioning=False)

    def _ensure_file(self, name: str) -> Path:
        """Return the file's path, rebuilding the index if it is missing or corrupt. A rebuild preserves all ids."""
        path = self.directory / name
        if name not in self._verified_files or not path.exists():
            try:
                INDEX_FORMAT.check_file(self.directory, self.manifest, name)
            except PolyadError:
                if (rebuilt := self.rebuild()).directory != self.directory:
                    raise InputError("The corpus has changed since it was opened. Open it again.") from None
                self.manifest.update(rebuilt.manifest)
            self._verified_files.add(name)
        return path
