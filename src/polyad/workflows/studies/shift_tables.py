"""Build the result tables of `shift`: one word's senses in each group, or the words that shift most.

Both use two inputs. `words` has a row per tested word: its `row`, word, kind, count and test results. `occurrences`
has a row per occurrence: its word's `row`, and its sense (from 1), sentence, document, group and example_score.
"""

import numpy as np
import polars as pl

from polyad.arrays import Floats, Ints, find_top_k
from polyad.grammar.lexicon import Lexicon
from polyad.models.model import Model
from polyad.models.protocols import EmbeddingModel
from polyad.models.word_statistics import get_frequent_word_ids
from polyad.search.metadata_fields import Groups
from polyad.workflows.studies.permutations import SIGNIFICANCE_LEVEL, sum_by_group

_MAX_LABELED_WORDS = 100  # labeling a word's senses takes much longer than testing it
_MAX_LABEL_WORDS = 3
_MAX_CONTEXT_WORDS = 5
_MIN_GROUP_OCCURRENCES = 10  # in a smaller group, a proportion is too noisy to report as an extreme
_MIN_SENSE_PROPORTION = 0.02  # rarer senses are mostly disambiguation errors, and are pooled
_POOLED_SENSE = 0


def build_sense_table(
    model: Model, words: pl.DataFrame, occurrences: pl.DataFrame, groups: Groups, contexts: list[str | None]
) -> pl.DataFrame:
    """Return a row per sense and group of one word, most frequent sense first. `contexts` describes each group."""
    sense = pl.col("sense")
    is_rare = pl.len().over(sense) < _MIN_SENSE_PROPORTION * len(occurrences)
    is_pooled = is_rare & (sense.filter(is_rare).n_unique() > 1)
    occurrences = occurrences.with_columns(sense=pl.when(is_pooled).then(_POOLED_SENSE).otherwise(sense))
    sort_keys = sense == _POOLED_SENSE, pl.col("count").sum().over(sense)
    rows = _compute_proportions(occurrences, groups)
    rows = rows.sort(sort_keys, descending=[False, True], maintain_order=True)
    sense_labels = _format_sense_labels(model, words["word"].item(), words["kind"].item())
    labels = pl.Series("meaning", ["other senses", *sense_labels]).gather(rows["sense"])
    context = pl.col("group").replace_strict(groups.names, contexts, return_dtype=pl.String)
    group_columns = "group", "count", "share", "documents", context.alias("group_context")
    test_columns = words.drop("row", "word", "kind", "count").columns
    rows = rows.join(words.drop("count"), "row", maintain_order="left")
    return rows.select("word", "kind", "sense", labels, *group_columns, *test_columns, "sentence")


def describe_contexts(
    lexicon: Lexicon, model: EmbeddingModel, context_sums: Floats, counts: Floats, labels: Ints
) -> list[str | None]:
    """Return, for each group, the nouns nearest to the deviation of a word's contexts there from their overall mean.

    `context_sums` is (units, d) and `counts` is (units,), as in `WordOccurrences`. `labels` is each unit's group.
    """
    group_counts = np.bincount(labels, counts)
    (sums,) = sum_by_group(context_sums[:, : model.embedding_dimension], labels[None], len(group_counts))
    deviations = sums - group_counts[:, None] * sums.sum(axis=0) / group_counts.sum()
    noun_ids = get_frequent_word_ids(lexicon, "noun")
    similarities = deviations @ model.get_word_embeddings("noun", noun_ids).T
    descriptions: list[str | None] = []
    for group_similarities, count in zip(similarities, group_counts, strict=True):
        nearest_ids = noun_ids[find_top_k(group_similarities, _MAX_CONTEXT_WORDS)]
        descriptions.append(", ".join(lexicon.words["noun"][i] for i in nearest_ids) if count else None)
    return descriptions


def build_change_table(
    model: Model, words: pl.DataFrame, occurrences: pl.DataFrame, groups: Groups
) -> pl.DataFrame:
    """Return a row per word, with the sense whose proportion changes most, by the word's better rank in two tests."""
    proportion, group_size = pl.col("share"), pl.col("group_size")
    # A group has a row for each sense. A word keeps its two largest groups, however small they are.
    second_largest_size = group_size.top_k(2 * pl.col("sense").n_unique()).min().over("row")
    is_large_enough = group_size >= second_largest_size.clip(1, _MIN_GROUP_OCCURRENCES)
    proportions = _compute_proportions(occurrences, groups).filter(is_large_enough)
    changes = proportions.group_by("row", "sense", maintain_order=True).agg(
        least_in=pl.col("group").get(proportion.arg_min()),
        least_share=proportion.min(),
        most_in=pl.col("group").get(proportion.arg_max()),
        most_share=proportion.max(),
        sentence=pl.col("sentence").get(proportion.arg_max()),
    )
    # Two senses change equally; keep the last, which is the rarer and more informative.
    change = (pl.col("most_share") - pl.col("least_share")).round(6)
    largest_changes = changes.sort(change, maintain_order=True).unique("row", keep="last")

    def rank_by(measure: str, p_value: str) -> pl.Expr:
        return pl.struct(pl.col(p_value) <= SIGNIFICANCE_LEVEL, measure).rank(descending=True)

    rank = pl.min_horizontal(rank_by("shift", "p_value"), rank_by("context_shift", "context_p_value"))
    rows = words.with_columns(rank=rank).join(largest_changes, "row")
    rows = rows.sort(~pl.col("significant"), "rank", "row").drop("row", "rank")
    top_rows = rows.head(_MAX_LABELED_WORDS).select("word", "kind", "sense").rows()
    labels = [_format_sense_labels(model, word, pos)[sense - 1] for word, pos, sense in top_rows]
    padded_labels = pl.Series("meaning", labels).extend_constant(None, len(rows) - len(labels))
    return rows.insert_column(rows.columns.index("sense") + 1, padded_labels)


def _format_sense_labels(model: Model, word: str, pos: str) -> list[str]:
    """Label each sense of `word` with its synonyms and typical arguments: "force, might (military, naval)"."""
    labels = []
    for sense in model.senses(word, pos):
        synonyms = ", ".join(sense["synonyms"][:_MAX_LABEL_WORDS])
        arguments = ", ".join(sense["arguments"][:_MAX_LABEL_WORDS])
        labels.append(f"{synonyms} ({arguments})" if arguments else synonyms)
    return labels


def _compute_proportions(occurrences: pl.DataFrame, groups: Groups) -> pl.DataFrame:
    """Return a row per word, sense and group, with its `count`, `share` and best example `sentence`."""
    best_example = pl.col("sentence").get(pl.col("example_score").arg_max())
    cells = occurrences.group_by("row", "sense", "group").agg(
        count=pl.len(), documents=pl.col("document").n_unique(), sentence=best_example
    )
    all_groups = pl.DataFrame({"group": np.arange(len(groups.names), dtype=np.int32)})
    grid = cells.select("row", "sense").unique().join(all_groups, how="cross")
    rows = grid.join(cells, grid.columns, "left").sort(grid.columns)
    rows = rows.with_columns(pl.col("count", "documents").fill_null(0))
    group_size = pl.col("count").sum().over("row", "group")
    names = pl.Series("group", groups.names).gather(rows["group"])
    return rows.with_columns(
        names, share=(pl.col("count") / group_size).fill_nan(None), group_size=group_size
    )
