"""Identification of a corpus's documents, and their metadata."""

from collections import Counter

import numpy as np
import polars as pl

from polyad.arrays import Ints

_FIELD_SCHEMA = {"index": pl.Int64, "key": pl.String, "value": pl.String}
# Format 1 stores do not mark document starts, but their sentence ids restart there.
_FIRST_SENTENCE = r"^(\d+-1-)?1$"


class DocumentRegistry:
    """Assigns consecutive indexes to the documents of shards, which must be added in order.

    Two files may use one id for different documents, so a repeated id is renamed "a1 (2)", "a1 (3)".
    """

    def __init__(self) -> None:
        self._names: list[str] = []
        self._id_counts: Counter[str] = Counter()
        self._last_id: str | None = None
        self._keys: dict[str, None] = {}  # field names, in order of appearance
        # Per shard: the cumulative document count, and its fields with _FIELD_SCHEMA.
        self._fields: list[tuple[int, pl.DataFrame]] = []

    def add(self, sentences: pl.DataFrame, fields: pl.DataFrame) -> Ints:
        """Register a shard's `sentences` and `documents` (`fields`) tables. Return each sentence's document index."""
        ids = sentences["document"]
        is_start = ids.ne_missing(ids.shift(fill_value=self._last_id))
        if "fields" in sentences.columns:
            # A document's first sentence holds the number of its fields.
            is_start |= sentences["fields"].is_not_null()
            sentence_rows = np.repeat(np.arange(len(ids)), sentences["fields"].fill_null(0).to_numpy())
            # The remaining fields come first, and belong to the document continued from the previous shard.
            continued_count = len(fields) - len(sentence_rows)
            fields = fields.with_columns(sentence=np.pad(sentence_rows, (continued_count, 0)))
        else:
            is_start |= sentences["id"].str.contains(_FIRST_SENTENCE)
            fields = _align_fields_by_id(fields, sentences.with_row_index("sentence").filter(is_start))
        indexes = is_start.cum_sum().cast(pl.Int64) + (len(self._names) - 1)
        for name in ids.filter(is_start):
            self._id_counts[name] += 1
            self._names.append(name if (count := self._id_counts[name]) == 1 else f"{name} ({count})")
        self._keys |= dict.fromkeys(fields["key"].unique(maintain_order=True))
        rows = fields.select(indexes.gather(fields["sentence"]).alias("index"), "key", "value")
        self._fields.append((len(self._names), rows))
        if len(ids):
            self._last_id = ids[-1]
        return indexes.to_numpy()

    def to_table(self, first_index: int = 0) -> pl.DataFrame:
        """Return the documents from `first_index` on: `document`, then a column meta_KEY per field seen so far."""
        table = pl.DataFrame({"document": self._names[first_index:]}, schema={"document": pl.String})
        table = table.with_columns(index=pl.int_range(first_index, first_index + len(table)))
        shard_fields = (rows for end, rows in self._fields if end > first_index)
        fields = pl.concat([pl.DataFrame(schema=_FIELD_SCHEMA), *shard_fields])
        for key in self._keys:
            values = pl.col("value").unique(maintain_order=True).str.join("; ").alias(f"meta_{key}")
            column = fields.filter(key=key).group_by("index").agg(values)
            table = table.join(column, "index", "left", maintain_order="left")
        return table.drop("index")


def _align_fields_by_id(fields: pl.DataFrame, first_sentences: pl.DataFrame) -> pl.DataFrame:
    """Add to the `fields` of a format 1 store the first `sentence` of each document, from `first_sentences`.

    The nth value of a key under an id belongs to the nth document with that id.
    """
    rank = pl.int_range(pl.len())
    starts = first_sentences.select("sentence", "document", rank=rank.over("document")).sort("rank")
    fields = fields.with_columns(rank=rank.over("document", "key")).sort("rank", maintain_order=True)
    return fields.join_asof(starts, on="rank", by="document", check_sortedness=False).drop_nulls("sentence")
