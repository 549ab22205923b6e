"""Tables of the parsed words of each stimulus, with their roles and corpus frequencies."""

import numpy as np
import polars as pl

from polyad.arrays import Ints
from polyad.grammar.forest import NODE_POS, NODE_ROLES, Forest
from polyad.grammar.lexicon import Lexicon

# Filters on `build_word_table` for the words that have a separate frequency column.
KEY_WORD_FILTERS = {
    **{role: pl.col("is_main") & (pl.col("role") == role) for role in ("subject", "verb", "object")},
    "target": pl.col("is_target"),
}


def build_word_table(forest: Forest, lexicon: Lexicon) -> pl.DataFrame:
    """Return one row per forest row.

    `frequency` is null for a word outside `lexicon`. `is_main` is true for the main verb and its direct dependents.
    """
    row_count = len(forest.word_ids)
    lemmas = pl.Series([*forest.lemmas, ""], dtype=pl.String)[forest.surface_form_ids]  # -1 selects ""
    counts = np.full(row_count, -1)
    for pos, words in lexicon.words.items():
        rows = np.flatnonzero((forest.pos_ids == NODE_POS.index(pos)) & (forest.word_ids >= 0))
        if len(rows):
            lemmas = lemmas.scatter(rows, pl.Series(words, dtype=pl.String)[forest.word_ids[rows]])
            counts[rows] = lexicon.counts[pos][forest.word_ids[rows]]
    is_root = forest.heads < 0
    is_main_verb = is_root & (forest.pos_ids == NODE_POS.index("verb"))
    return pl.DataFrame(
        {
            "phrase": forest.phrase_ids,
            "position": forest.positions,
            "role": pl.Series(NODE_ROLES)[forest.roles],
            "pos": pl.Series(NODE_POS)[forest.pos_ids],
            "lemma": lemmas,
            "frequency": pl.Series(counts).replace(-1, None),
            "is_target": forest.target_rows[forest.phrase_ids] == np.arange(row_count),
            "is_main": is_main_verb | (~is_root & is_main_verb[forest.heads]),
        }
    ).with_columns(
        role=pl.when(pl.col("role") == "head").then("pos").otherwise("role"),
        lemma=pl.when(pl.col("pos") == "negation").then(pl.lit("not")).otherwise("lemma"),
    )


def build_lemma_columns(forest: Forest, lexicon: Lexicon) -> dict[str, pl.Series]:
    """Return `lemmas` ("subject=dog verb=bite"), `frequencies` ("dog=120 bite=7"), and the key words' frequencies."""
    words = build_word_table(forest, lexicon)[_compute_tree_order(forest)]
    counts = pl.format("{}={}", "lemma", pl.col("frequency").fill_null(0))
    joined = words.group_by("phrase").agg(
        lemmas=pl.format("{}={}", "role", "lemma").str.join(" "),
        frequencies=counts.filter(pl.col("pos") != "negation").str.join(" "),
    )
    columns = {name: get_first_per_phrase(joined, name, len(forest)) for name in ("lemmas", "frequencies")}
    for name, predicate in KEY_WORD_FILTERS.items():
        if len(matches := words.filter(predicate)):
            columns[f"{name}_frequency"] = get_first_per_phrase(matches, "frequency", len(forest))
            if name == "target":
                columns["target_lemma"] = get_first_per_phrase(matches, "lemma", len(forest))
    return columns


def get_first_per_phrase(table: pl.DataFrame, column: str, phrase_count: int) -> pl.Series:
    """Return (phrase_count,) the value of `column` in each phrase's first row of `table`, or null without a row."""
    phrases = pl.DataFrame({"phrase": np.arange(phrase_count)}).cast({"phrase": table["phrase"].dtype})
    first_rows = table.select("phrase", column).unique("phrase", keep="first")
    return phrases.join(first_rows, on="phrase", how="left", maintain_order="left")[column]


def _compute_tree_order(forest: Forest) -> Ints:
    """Return the rows in the order of `Node.walk`, so that an active and its passive list the same lemmas.

    A word's key orders it among its siblings: by role, then by position. Each row is sorted by the keys on its
    path from the root. A shorter path is padded with the key that sorts a head among its dependents.
    """
    row_count = len(forest.heads)
    keys_per_role = int(forest.positions.max(initial=0)) + 2
    keys = forest.roles.astype(np.int64) * keys_per_role + forest.positions + 1
    head_key = NODE_ROLES.index("particle") * keys_per_role  # the first role that follows its head

    ancestors = [np.arange(row_count)]  # ancestors[n][row] is the nth ancestor of the row, or -1
    while (ancestors[-1] >= 0).any():
        ancestors.append(np.where(ancestors[-1] < 0, -1, forest.heads[ancestors[-1]]))
    depths = (np.array(ancestors) >= 0).sum(axis=0) - 1
    paths = np.full((len(ancestors), row_count), head_key)  # (depths, rows)
    for distance, ancestor_rows in enumerate(ancestors):
        has_ancestor = ancestor_rows >= 0
        paths[depths[has_ancestor] - distance, has_ancestor] = keys[ancestor_rows[has_ancestor]]
    return np.lexsort([*paths[::-1], forest.phrase_ids])  # the last key is the primary one
