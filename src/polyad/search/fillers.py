"""Convert a shard's tokens to fillers, which `index.py` defines, and to their words."""

import numpy as np
import polars as pl

from polyad.arrays import Ints
from polyad.search.index import ABSENT
from polyad.search.lemma_normalization import IS_INFLECTED
from polyad.search.names import ShardTables, extract_names
from polyad.utils.deduplication import deduplicate_rows


def build_noun_fillers(tables: ShardTables, positions: Ints) -> pl.DataFrame:
    """Return a row for each token in `positions`, with these columns.

    word, head     the positions of the representative word and of the token itself
    name, tail     as in `extract_names`
    display_name   the text for a hit. A proper name keeps its surface form
    lacks_lemma    whether `display_name` omits a final common noun, whose lemma is appended after normalization
    is_singular    whether it is a multiword name that is mostly tagged singular. Tags vary on "United States"
    """
    names = extract_names(tables, positions)
    words = tables["words"].select("kind", "form", is_inflected=IS_INFLECTED)
    last_word = words[tables["tokens"]["word"].gather(names["last"])]
    name = pl.col("name")
    lacks_lemma = (last_word["kind"] != "name") & name.str.ends_with(pl.lit(last_word["form"]))
    full_name = pl.concat_str(name, "tail", separator=" ").str.strip_chars()
    is_mostly_singular = pl.col("is_inflected").mean().over(name) < 0.5
    fillers = names.with_columns(last_word["is_inflected"]).select(
        kind=pl.lit("noun"),
        word="last",
        head=positions,
        name=name,
        tail="tail",
        display_name=pl.when(lacks_lemma).then(name.str.strip_suffix(last_word["form"])).otherwise(full_name),
        lacks_lemma=lacks_lemma,
        is_singular=~lacks_lemma & name.str.contains(" ") & is_mostly_singular,
    )
    return fillers.head(len(positions))  # for empty `positions`, the literal would still produce a row


def build_word_fillers(pos: str, positions: Ints) -> pl.DataFrame:
    """Return single-word fillers, with columns as in `build_noun_fillers`."""
    fillers = pl.DataFrame({"word": positions, "head": positions})
    return fillers.with_columns(kind=pl.lit(pos), name=pl.lit(""), tail=pl.lit(""))


def assign_word_ids(tables: ShardTables, fillers: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the distinct words, and `fillers` with ids of those words in place of positions in `word` and `head`.

    A word's role determines its part of speech, regardless of its tag. A verb's particle is its `prefix` or `suffix`.
    """
    tokens = tables["tokens"].select("word", "term")[pl.concat([fillers["word"], fillers["head"]])]
    roles = fillers.select("is_singular", role="kind")
    entries, entry_ids = deduplicate_rows(tokens.hstack(pl.concat([roles, roles])))
    word_ids, head_ids = np.split(entry_ids, 2)

    words = tables["words"].select("kind", "form", "lemma", is_inflected=IS_INFLECTED)[entries["word"]]
    terms = tables["terms"]["lemma"].gather(entries["term"])
    role, term, lemma = pl.col("role"), pl.col("term"), pl.col("lemma")
    is_verb = role == "verb"
    has_suffix = term.str.starts_with(lemma + " ")  # true for "give up", false for "anrufen"
    is_pos_retained = (role == "noun") & pl.col("kind").is_in(["pronoun", "number"])
    words = words.with_columns(entries["role"], entries["is_singular"], term=terms).select(
        "form",
        is_name=pl.col("kind") == "name",
        is_inflected=pl.when("is_singular").then(False).otherwise("is_inflected"),
        kind=pl.when(is_pos_retained).then("kind").otherwise(role),
        lemma=pl.when(role == "adjective").then(term).otherwise(lemma),
        prefix=pl.when(is_verb & ~has_suffix).then(term.str.strip_suffix(lemma)).otherwise(pl.lit("")),
        suffix=pl.when(is_verb & has_suffix).then(term.str.strip_prefix(lemma)).otherwise(pl.lit("")),
    )
    counts = np.bincount(word_ids, minlength=len(words))
    return words.with_columns(count=counts), fillers.with_columns(word=word_ids, head=head_ids)


def collect_positions(*columns: pl.Series) -> Ints:
    """Return the sorted distinct token positions in `columns`."""
    positions = np.concatenate([column.to_numpy() for column in columns])
    return np.flatnonzero(np.bincount(positions[positions != ABSENT]))
