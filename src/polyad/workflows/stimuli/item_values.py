"""The values that a summary compares: one per measure, condition and item, with repeated stimuli counted once."""

from dataclasses import replace

import numpy as np
import polars as pl

from polyad.arrays import Array
from polyad.workflows.stimuli.design import split_versions
from polyad.workflows.stimuli.materials import Materials
from polyad.workflows.stimuli.measures import MEASURES
from polyad.workflows.stimuli.scoring import ScoredTable, score_each_row

# The measures that score the marked word, if a stimulus has one.
_MARKED_WORD_DEFINITIONS = {
    "similarity": "the cosine of the two stimuli's vectors, with a marked word's vector in context for its stimulus",
    "plausibility": "the marked word's own fit to the words that it is linked to",
}
_SCORE_TOLERANCE = 1e-4


def _find_word_scores(materials: Materials, measure: str) -> Array:
    """Return a (versions * rows,) mask of the values of `measure` that belong to a marked word."""
    masks = [stimuli.plausibility_batch.forest.target_rows >= 0 for stimuli in materials.versions.values()]
    if measure.startswith("similarity"):
        masks[0] = np.any(masks[:2], axis=0)
    return np.concatenate(masks) & measure.startswith(tuple(_MARKED_WORD_DEFINITIONS))


def get_comparable_scores(scored: ScoredTable, name: str, is_included: pl.Series | None = None) -> pl.Series:
    """Return the column `name` of `scored`, concatenated over versions.

    If the rows in `is_included` mix scores of marked words with scores of whole stimuli, return the score of
    every whole stimulus instead, as "sentence_" + `name`.
    """
    column = scored.concatenate_versions(name)
    is_compared = column.is_not_null() if is_included is None else column.is_not_null() & is_included
    is_word_score = _find_word_scores(scored.materials, name)[is_compared.to_numpy()]
    if is_word_score.all() or not is_word_score.any():
        return column
    unmarked_versions = {
        suffix: replace(stimuli, has_inline_target=[False] * len(stimuli.texts))
        for suffix, stimuli in scored.materials.versions.items()
    }
    unmarked = replace(scored.materials, versions=unmarked_versions)
    rescored = score_each_row(unmarked, [name.removesuffix("_percentile")])
    return rescored.concatenate_versions(name).alias(f"sentence_{name}")


def define_marked_measures(scored: ScoredTable, is_compared: bool) -> dict[str, str]:
    """Return the definitions that marked words change. `is_compared` is whether conditions were compared."""
    definitions = {}
    for name in filter(_MARKED_WORD_DEFINITIONS.__contains__, scored.measures):
        has_value = scored.concatenate_versions(name).is_not_null().to_numpy()
        is_word_score = _find_word_scores(scored.materials, name)[has_value]
        if is_word_score.any():
            definitions[name] = _MARKED_WORD_DEFINITIONS[name]
        if is_word_score.any() and not is_word_score.all():
            definitions[name] += (
                f", for the {is_word_score.sum():,} of {len(is_word_score):,} scores with a marked word. For the "
                f"others it is sentence {name}: {MEASURES[name]}"
            )
            if is_compared:
                definitions[name] += f". Conditions were compared on the sentence {name} of every stimulus"
    return definitions


def compute_item_values(materials: Materials, units: pl.DataFrame, columns: list[pl.Series]) -> pl.DataFrame:
    """Return the columns measure, condition, item, value and `stimuli`, which identifies the averaged stimuli.

    An item whose stimuli are those of an earlier item, in the same conditions, is dropped.

    Args:
        units: the condition and item of each row or, if versions are compared, of each version of each row.
            The condition is null for an excluded stimulus.
        columns: the values of each measure, concatenated over versions.
    """
    row_count = materials.rows.row_count
    texts = _normalize_texts([text for stimuli in materials.versions.values() for text in stimuli.texts])
    targets = _normalize_texts(
        [stimuli.targets.get(row, "") for stimuli in materials.versions.values() for row in range(row_count)]
    )
    tables = []
    for column in columns:
        keys = pl.DataFrame({"text": texts, "target": targets})
        if "similarity" in column.name:  # stored in the first version's rows, and identified by both versions
            keys = keys.select(pl.all() + "\t" + pl.all().shift(-row_count))
        table = keys.with_columns(value=column.cast(pl.Float64))
        if len(units) == len(table):
            tables.append(units.hstack(table).with_columns(measure=pl.lit(column.name)))
            continue
        versions = [version for version in table.iter_slices(row_count) if version["value"].count()]
        for version, named_column in zip(versions, split_versions([column], row_count), strict=True):
            tables.append(units.hstack(version).with_columns(measure=pl.lit(named_column.name)))
    if not tables:
        schema = dict.fromkeys(["measure", "condition", "item", "stimuli"], pl.String)
        return pl.DataFrame(schema={**schema, "value": pl.Float64})

    # The target identifies a stimulus only for the measures that depend on it.
    value_range = (pl.col("value").max() - pl.col("value").min()).over("measure", "text")
    stimulus = pl.when(value_range > _SCORE_TOLERANCE).then(pl.col("text") + "\t" + pl.col("target"))
    cells = (
        pl.concat(tables)
        .drop_nulls(["condition", "value"])
        .with_columns(stimulus=stimulus.otherwise("text"))
        .unique(["measure", "condition", "item", "stimulus"], keep="first", maintain_order=True)
        .group_by("measure", "condition", "item", maintain_order=True)
        .agg(pl.col("value").mean(), stimuli=pl.col("stimulus").sort().str.join("\n"))
    )
    distinct_items = (
        cells.group_by("measure", "item", maintain_order=True)
        .agg(content=(pl.col("condition") + "\n" + pl.col("stimuli")).sort().str.join("\n"))
        .unique(["measure", "content"], keep="first")
    )
    return cells.join(distinct_items, on=["measure", "item"], how="semi", maintain_order="left")


def count_repetitions(materials: Materials, conditions: pl.Series) -> int:
    """Return the number of stimuli that repeat an earlier one in the same condition. See `compute_item_values`."""
    texts = [
        f"{stimuli.targets.get(row, '')} {text}"
        for stimuli in materials.versions.values()
        for row, text in enumerate(stimuli.texts)
    ]
    columns = pl.DataFrame({"text": _normalize_texts(texts)}).iter_slices(len(conditions))
    table = pl.DataFrame([column["text"].alias(str(index)) for index, column in enumerate(columns)])
    table = table.filter(conditions.is_not_null()).with_columns(conditions.drop_nulls())
    table = table.filter(pl.col("0") != "")
    return len(table) - table.n_unique()


def _normalize_texts(texts: list[str]) -> pl.Series:
    """Remove the differences in case, spacing, final punctuation and Unicode normalization."""
    normalized = pl.Series(texts, dtype=pl.String).str.normalize("NFKC").str.to_lowercase()
    return normalized.str.replace_all("’", "'").str.replace_all(r"\s+", " ").str.strip_chars(" .")
