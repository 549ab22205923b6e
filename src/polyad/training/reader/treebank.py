"""Parsed sentences as a token table, with one row per token.

The columns are `form`, `tag` (Penn), `label`, `head` (the offset to the head, 0 for a root) and `first`
(whether the token begins a sentence).
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from xopen import xopen

from polyad.arrays import Array, Ints
from polyad.reading.parser.labels import LABELS, TAGS

SCHEMA = {"form": pl.String, "tag": pl.String, "label": pl.String, "head": pl.Int32, "first": pl.Boolean}


class Token(NamedTuple):
    """`head` is the index of the head in the sentence. A root is its own head."""

    form: str
    tag: str
    label: str
    head: int


def read_token_table(path: Path) -> pl.DataFrame:
    """Read a CoNLL-U file, without multiword ranges and empty nodes."""
    with xopen(path, "rb", threads=0) as file:
        names = ["id", "form", "lemma", "upos", "tag", "features", "head", "label", "graph", "other"]
        table = pl.read_csv(
            file.read(),
            separator="\t",
            has_header=False,
            quote_char=None,
            comment_prefix="#",
            schema=dict.fromkeys(names, pl.String),
        )
    token_id, head = pl.col("id").cast(pl.Int32, strict=False), pl.col("head").cast(pl.Int32)
    return table.filter(token_id.is_not_null()).select(
        "form",
        "tag",
        pl.col("label").replace("ROOT", "root"),
        head=pl.when(head == 0).then(0).otherwise(head - token_id).cast(pl.Int32),
        first=token_id == 1,
    )


def build_table(sentences: Iterable[Sequence[Token]]) -> pl.DataFrame:
    rows = [
        (form, tag, label, head - index, index == 0)
        for sentence in sentences
        for index, (form, tag, label, head) in enumerate(sentence)
    ]
    return pl.DataFrame(rows, SCHEMA, orient="row")


def split_sentences(table: pl.DataFrame) -> list[list[Token]]:
    sentences: list[list[Token]] = []
    for form, tag, label, head, is_first in table.select(*SCHEMA).iter_rows():
        if is_first:
            sentences.append([])
        sentences[-1].append(Token(form, tag, label, len(sentences[-1]) + head))
    return sentences


def get_sentence_ids(table: pl.DataFrame) -> Ints:
    """Return (tokens,): the index of each token's sentence."""
    sentence_ids: Ints = np.cumsum(table["first"].to_numpy()) - 1
    return sentence_ids


def encode_forms(table: pl.DataFrame) -> tuple[list[str], Ints]:
    """Return the distinct forms, and (tokens,): each token's index into them."""
    forms = table["form"].unique().sort()
    return forms.to_list(), table["form"].cast(pl.Enum(forms)).to_physical().to_numpy()


def encode_tags(table: pl.DataFrame) -> Ints:
    return _encode_column(table["tag"], TAGS, default="XX")


def encode_labels(table: pl.DataFrame) -> Ints:
    return _encode_column(table["label"], LABELS, default="dep")


def _encode_column(column: pl.Series, names: tuple[str, ...], default: str) -> Ints:
    ids = {name: index for index, name in enumerate(names)}
    return column.replace_strict(ids, default=ids[default], return_dtype=pl.Int64).to_numpy()


def count_tokens(table: pl.DataFrame) -> Ints:
    """Return (sentences,): the length of each sentence."""
    return np.bincount(get_sentence_ids(table))


def filter_sentences(table: pl.DataFrame, keep_mask: Array) -> pl.DataFrame:
    """Keep the sentences where the boolean `keep_mask`, (sentences,), is true."""
    return table.filter(keep_mask[get_sentence_ids(table)])


def sample_sentences(
    table: pl.DataFrame, probability: float, length_range: range, rng: np.random.Generator
) -> pl.DataFrame:
    """Keep each sentence whose length is in `length_range` with `probability`."""
    lengths = count_tokens(table)
    is_eligible = (lengths >= length_range.start) & (lengths < length_range.stop)
    return filter_sentences(table, is_eligible & (rng.random(len(lengths)) < probability))


def get_head_rows(table: pl.DataFrame) -> Ints:
    """Return (tokens,): the row of each token's head."""
    rows: Ints = np.arange(len(table)) + table["head"].to_numpy()
    return rows


def filter_tokens(table: pl.DataFrame, keep_mask: Array) -> pl.DataFrame:
    """Keep the tokens where the boolean `keep_mask`, (tokens,), is true. It must include their heads."""
    heads, rows = get_head_rows(table), np.cumsum(keep_mask) - 1
    is_first = np.diff(get_sentence_ids(table)[keep_mask], prepend=-1) > 0
    offsets = (rows[heads] - rows)[keep_mask].astype(np.int32)
    return table.filter(keep_mask).with_columns(head=offsets, first=is_first)
