"""The eligible candidates of a pool, and the constraints on their selection."""

import numpy as np
import polars as pl
from scipy import sparse

from polyad.arrays import Array, Floats, Ints
from polyad.errors import InputError
from polyad.workflows.stimuli.balancing import select_candidates, select_units
from polyad.workflows.stimuli.materials import Materials
from polyad.workflows.stimuli.parsed_words import build_word_table, get_first_per_phrase


def filter_candidates(design: pl.DataFrame, by_item: bool, n: int) -> pl.DataFrame:
    """Return the rows of `design` that are `usable`, and if `by_item`, whose item has one in every condition."""
    design = design.drop_nulls("condition")
    conditions = design["condition"].unique(maintain_order=True)
    pool = design.filter(pl.col("usable").all().over("row"))
    if by_item:
        pool = pool.drop_nulls("item").filter(pl.col("condition").n_unique().over("item") == len(conditions))
        if (count := pool["item"].n_unique()) < n:
            raise _build_shortage_error(f"{count:,} items have every value in every condition", n)
    for condition in conditions:
        if (count := int((pool["condition"] == condition).sum())) < n:
            raise _build_shortage_error(f"{count:,} rows of {condition!r} have every value", n)
    return pool


def _build_shortage_error(available: str, n: int) -> InputError:
    return InputError(f"Only {available}, but n is {n:,}. Lower -n, or add candidates.")


def has_alternatives(design: pl.DataFrame) -> bool:
    """Return whether an item of `design` has several rows in one condition."""
    return bool(design.select("item", "condition").drop_nulls().is_duplicated().any())


def select_stimuli(pool: pl.DataFrame, values: Floats, by_item: bool, n: int, seed: int) -> Array:
    """Return a (stimuli,) mask of `n` whole items of `pool` if `by_item`, and otherwise `n` rows per condition."""
    conditions, units = _encode(pool["condition"]), _encode(pool["item" if by_item else "stimulus"])
    strata = np.zeros(units.max() + 1, int)  # items form a single stratum
    if not by_item:
        strata[units] = conditions
    return np.asarray(select_units(values, conditions, units, strata, n, seed)[units])


def identify_targets(materials: Materials) -> pl.DataFrame:
    """Return the `form` and `lemma` of each target, or else the stimulus's `text`, concatenated over versions."""
    tables = []
    for stimuli in materials.versions.values():
        words = build_word_table(stimuli.parsed_batch.forest, materials.model.lexicon).filter("is_target")
        forms = pl.Series([stimuli.targets.get(row) for row in range(len(stimuli.texts))], dtype=pl.String)
        lemmas = get_first_per_phrase(words, "lemma", len(forms)).cast(pl.String)
        tables.append(pl.DataFrame({"form": forms, "lemma": lemmas, "text": stimuli.texts}))
    return pl.concat(tables).with_columns(text=pl.when(pl.col("form").is_null()).then("text"))


def select_within_items(
    pool: pl.DataFrame, values: Floats, targets: pl.DataFrame, n: int, seed: int
) -> Array:
    """Return a (stimuli,) mask of one row per condition for each of `n` items of `pool`.

    Args:
        values: (stimuli, measures).
        targets: columns that identify each stimulus's target. No value of a column is selected twice.
    """
    # A row with side-by-side versions is one candidate for all of their conditions.
    candidates = pool.unique("row", keep="first").sort("row")
    units = _encode(pool["row"])
    stimuli = pool.select("item", unit=pl.Series(units), is_required=pl.len().over("item", "condition") == 1)
    conflicts = [_build_conflicts(stimuli, column, len(candidates)) for column in targets]
    is_selected = select_candidates(
        values,
        _encode(pool["condition"]),
        units,
        np.column_stack([_encode(candidates["item"]), _encode(candidates["condition"])]),
        sparse.vstack([sparse.csr_array((0, len(candidates))), *conflicts], format="csr"),
        n,
        seed,
    )
    if is_selected is None:
        raise InputError(
            f"Found no {n:,} items with a row in every condition and no target used twice. "
            "Lower -n, or add candidates with other targets."
        )
    return np.asarray(is_selected[units])


def _build_conflicts(stimuli: pl.DataFrame, targets: pl.Series, unit_count: int) -> sparse.csr_array:
    """Return a (repeated targets, units) indicator matrix.

    A target that is the only candidate in several conditions of one item is shared by design, and counts once.
    """
    keys = targets.str.normalize("NFKC").str.to_lowercase().str.strip_chars().replace("", None)
    uses = (
        stimuli.with_columns(key=keys)
        .drop_nulls("key")
        .filter(~pl.col("is_required") | pl.struct("item", "key", "is_required").is_first_distinct())
        .unique(["unit", "key"], maintain_order=True)
        .filter(pl.col("key").is_duplicated())
    )
    entries = np.ones(len(uses)), (_encode(uses["key"]), uses["unit"].to_numpy())
    return sparse.csr_array(entries, (uses["key"].n_unique(), unit_count))


def _encode(labels: pl.Series) -> Ints:
    """Return the index of each of `labels` among the sorted distinct labels."""
    return np.asarray(labels.rank("dense") - 1, int)
