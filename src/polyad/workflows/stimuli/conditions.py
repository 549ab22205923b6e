"""Summarizing scores by condition: means, differences, items with the opposite effect, and confounds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from operator import ne
from typing import Any

import numpy as np
import polars as pl

from polyad.arrays import Floats
from polyad.models.model import Model, as_model
from polyad.utils.paths import PathLike, as_path
from polyad.utils.table_reader import normalize_header
from polyad.workflows.stimuli.anova import compute_effects
from polyad.workflows.stimuli.design import (
    VERSION,
    build_design,
    compute_properties,
    get_factor_names,
    get_version_condition,
    is_by_version,
    order_conditions,
    order_levels,
)
from polyad.workflows.stimuli.item_values import compute_item_values, count_repetitions, get_comparable_scores
from polyad.workflows.stimuli.materials import Materials
from polyad.workflows.stimuli.measures import MEASURES
from polyad.workflows.stimuli.named_columns import NamedColumns
from polyad.workflows.stimuli.rows import Rows, as_frame, as_names
from polyad.workflows.stimuli.scoring import ScoredTable, resolve_measures, score_each_row
from polyad.workflows.stimuli.significance import are_constant, compute_tolerance, correct_holm, run_t_test

_CONFOUNDS = ("frequency", "length", "target_frequency", "target_length")
_DEFAULT_MEASURES = ("similarity", "plausibility", "target_fit")
_SIGNIFICANCE_LEVEL = 0.05

_INTERVAL_SCHEMA = dict.fromkeys(["low", "high"], pl.Float64)
_MEANS_SCHEMA = pl.Schema(
    {"measure": pl.String, "condition": pl.String, "n": pl.Int64, "mean": pl.Float64, **_INTERVAL_SCHEMA}
)
_COMPARISON_SCHEMA = dict.fromkeys(["measure", "first", "second"], pl.String)
_STATISTICS_SCHEMA = dict.fromkeys(["difference", "low", "high", "d", "p"], pl.Float64)
_TESTS_SCHEMA = pl.Schema(
    {**_COMPARISON_SCHEMA, "paired": pl.Boolean, "n": pl.Int64, **_STATISTICS_SCHEMA, "differs": pl.Boolean}
)
_WRONG_WAY_SCHEMA = pl.Schema({**_COMPARISON_SCHEMA, "item": pl.String, "difference": pl.Float64})


@dataclass(frozen=True)
class Summary:
    """Scores by condition. Intervals are 95% t intervals, and a difference is `first` minus `second`.

    - `means`: measure, condition, n, mean, low, high.
    - `differences`: measure, first, second, paired, n, difference, low, high, d, p, and p_holm, which is
      corrected for the measure's number of comparisons.
    - `effects`: measure, effect, n, df, df_error, F, p, partial_eta_squared; by-item ANOVA of crossed factors.
    - `wrong_way`: measure, first, second, item, difference; each item that ties or opposes the mean's sign.
    - `confounds`: the uncorrected `differences` of frequency and length, and whether each `differs`.
    - `values`: measure, condition, item, value; an item's distinct stimuli in one condition are averaged.
    """

    means: pl.DataFrame
    differences: pl.DataFrame
    wrong_way: pl.DataFrame
    confounds: pl.DataFrame
    values: pl.DataFrame
    excluded_count: int  # stimuli with an empty condition, or with an empty cell in the item column
    effects: pl.DataFrame
    factors: list[tuple[str, list[str]]]  # each factor's name and ordered levels
    levels: dict[str, list[str]]  # each condition's level of each factor
    warnings: list[str]

    @property
    def confounded(self) -> list[str]:
        """The display names of the properties that differ significantly between conditions."""
        names = self.confounds.filter("differs")["measure"].unique(maintain_order=True)
        return [name.replace("_", " ") for name in names]

    def plot(self, path: PathLike) -> None:
        """Save a figure of the means, their intervals and the items to `path`, as .png, .pdf or .svg."""
        from polyad.workflows.stimuli.plot import plot_conditions

        plot_conditions(self, as_path(path))


def summarise(
    frame: Any,
    condition: str | Sequence[str],
    item: str | None = None,
    *,
    model: Model | PathLike | None = None,
    measures: Iterable[str] = (),
    columns: NamedColumns | None = None,
) -> Summary:
    """Score a table of stimuli as `polyad.score` does, and compare its conditions.

    Args:
        frame, model, measures, columns: as in `score`.
        condition: a column, or several that are crossed, or "version" to compare the versions within each row.
        item: the column by which differences are paired.

    Returns:
        Polars frames of the `means`, their `differences`, the `effects` of crossed factors, the items that go the
        `wrong_way`, and `confounds`. Identical stimuli count once.

    Raises:
        InputError: if a column is missing, or gives fewer than 2 conditions or more than 32.
        SettingsError: if a measure or a part is unknown.

    >>> stimuli = {"order": ["usual", "reversed"], "sentence": ["dog bites man", "man bites dog"]}
    >>> summarise(stimuli, "order", measures=["plausibility"]).means["n"].to_list()
    [1, 1]
    """
    requested = resolve_measures(measures)
    materials = Materials.from_rows(Rows.from_frame(as_frame(frame)), as_model(model), columns or {})
    return summarize_scored(score_for_summary(materials, requested), as_names(condition), item)


def score_for_summary(materials: Materials, requested: Sequence[str] = ()) -> ScoredTable:
    """Score `materials`, computing target_rank, by far the slowest measure, only if it is `requested`."""
    return score_each_row(materials, requested, defaults=[name for name in MEASURES if name != "target_rank"])


def summarize_scored(scored: ScoredTable, conditions: Sequence[str], item: str | None) -> Summary:
    materials, rows = scored.materials, scored.materials.rows
    versions = materials.version_names if is_by_version(rows, conditions) else []
    design = build_design(rows, conditions, item, versions)
    is_included = design["condition"].is_not_null()
    if design["item"].is_not_null().any():
        is_included &= design["item"].is_not_null()
    # Without an item column, each stimulus is a separate item.
    units = design.select(
        pl.when(is_included).then("condition"),
        pl.col("item").fill_null(pl.int_range(pl.len()).cast(pl.String)),
    )
    levels = order_conditions(design)
    factors = get_factor_names(rows, conditions)

    defaults = [name for name in scored.measures if name in _DEFAULT_MEASURES]
    measures = defaults if defaults and not scored.has_explicit_measures else scored.measures
    stimulus_mask = is_included if versions else pl.concat([is_included] * len(materials.versions))
    columns = [get_comparable_scores(scored, name, stimulus_mask) for name in measures]
    values = _sort_cells(compute_item_values(materials, units, columns), levels)
    confound_columns = compute_properties(materials).select(_CONFOUNDS).get_columns()
    properties = compute_item_values(materials, units, confound_columns)

    pairs = _find_condition_pairs(levels, set(units["condition"]))
    differences, wrong_way = _compare_conditions(values, pairs)
    p_holm = [correct_holm(tests["p"].to_numpy()) for tests in differences.partition_by("measure")]
    differences = differences.drop("differs").with_columns(
        p_holm=pl.Series(np.concatenate([[], *p_holm]), nan_to_null=True)
    )
    effects, warnings = compute_effects(values, factors, levels)
    if repetition_count := count_repetitions(materials, units["condition"]):
        warnings.append(f"Identical stimuli count once in the summary: {repetition_count:,} are repetitions.")
    warnings += [
        f"Only some stimuli have a marked word, so the summary has {column.name}, the score of each whole "
        f"stimulus, in place of {name}."
        for name, column in zip(measures, columns, strict=True)
        if column.name != name
    ]
    if len(materials.versions) > 1 and not versions and VERSION in map(normalize_header, conditions):
        warnings.append(
            f"The table's own column {VERSION!r} was compared. To compare the versions within each row, "
            f"use --condition {get_version_condition(rows.header)}."
        )
    return Summary(
        means=_compute_means(values),
        differences=differences,
        wrong_way=wrong_way,
        confounds=_compare_conditions(properties, pairs)[0],
        values=values.drop("stimuli"),
        excluded_count=int((~is_included).sum()),
        effects=effects,
        factors=list(zip(factors, order_levels(design), strict=True)),
        levels=levels,
        warnings=warnings,
    )


def _sort_cells(values: pl.DataFrame, conditions: Iterable[str]) -> pl.DataFrame:
    """Sort `values` by measure, in order of first occurrence, and then in the order of `conditions`."""
    measures = pl.Enum(values["measure"].unique(maintain_order=True))
    keys = pl.col("measure").cast(measures), pl.col("condition").cast(pl.Enum(list(conditions)))
    return values.sort(keys, maintain_order=True)


def _get_distinct_values(cells: pl.DataFrame) -> Floats:
    return cells.unique("stimuli", keep="first", maintain_order=True)["value"].to_numpy()


def _compute_means(values: pl.DataFrame) -> pl.DataFrame:
    rows = []
    for (measure, condition), cells in values.group_by("measure", "condition", maintain_order=True):
        result = run_t_test(_get_distinct_values(cells))
        rows.append((measure, condition, result.n, result.difference, result.low, result.high))
    return pl.DataFrame(rows, _MEANS_SCHEMA, orient="row").fill_nan(None)


def _find_condition_pairs(levels: dict[str, list[str]], included: set[str]) -> list[tuple[str, str]]:
    """Return the pairs of `included` conditions that differ in the fewest factors, usually one."""
    pairs = combinations([name for name in levels if name in included], 2)
    distances = {pair: sum(map(ne, levels[pair[0]], levels[pair[1]])) for pair in pairs}
    min_distance = min(distances.values(), default=0)
    return [pair for pair, distance in distances.items() if distance == min_distance]


def _compare_conditions(
    values: pl.DataFrame, pairs: list[tuple[str, str]]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the tests of each measure and each of `pairs`, and the items that go the wrong way.

    The test is paired if the conditions share most of the smaller one's items, and otherwise Welch's.
    """
    groups = values.partition_by("measure", "condition", as_dict=True)
    tests, wrong_way = [], []
    for measure, (first, second) in product(values["measure"].unique(maintain_order=True), pairs):
        if (measure, first) not in groups or (measure, second) not in groups:
            continue
        left, right = groups[measure, first], groups[measure, second]
        tolerance = compute_tolerance(left["value"].to_numpy(), right["value"].to_numpy())
        shared = left.join(right, on="item", maintain_order="left")
        is_paired = len(shared) > min(len(left), len(right)) / 2
        if is_paired:
            shared = shared.unique(["stimuli", "stimuli_right"], keep="first", maintain_order=True)
            differences = (shared["value"] - shared["value_right"]).to_numpy()
            samples = [differences]
            for row in _find_opposing_items(differences, tolerance):
                wrong_way.append((measure, first, second, shared["item"][row], differences[row]))
        else:
            samples = [_get_distinct_values(left), _get_distinct_values(right)]
        result = run_t_test(*samples, tolerance=tolerance)
        has_constant_offset = are_constant(*samples, tolerance=tolerance) and result.difference != 0
        differs = result.p < _SIGNIFICANCE_LEVEL or has_constant_offset
        tests.append((measure, first, second, is_paired, *result, differs))
    return (
        pl.DataFrame(tests, _TESTS_SCHEMA, orient="row").fill_nan(None),
        pl.DataFrame(wrong_way, _WRONG_WAY_SCHEMA, orient="row"),
    )


def _find_opposing_items(differences: Floats, tolerance: float) -> list[int]:
    """Return the indexes of `differences` that are zero or opposite in sign to their mean, unless that is zero."""
    if abs(differences.mean()) <= tolerance:
        return []
    return np.flatnonzero(differences * np.sign(differences.mean()) <= tolerance).tolist()
