"""Selecting matched lists of stimuli from a pool of candidates."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from polyad.arrays import Array, Floats
from polyad.errors import InputError, SettingsError
from polyad.models.model import Model, as_model
from polyad.utils.column_headers import match_stimulus_field
from polyad.utils.paths import PathLike, as_path
from polyad.utils.table_reader import normalize_header, parse_number
from polyad.utils.table_writer import check_output, write_extended
from polyad.workflows.stimuli.candidates import (
    filter_candidates,
    has_alternatives,
    identify_targets,
    select_stimuli,
    select_within_items,
)
from polyad.workflows.stimuli.column_detection import is_stimulus_header
from polyad.workflows.stimuli.design import (
    PROPERTIES,
    build_design,
    compute_properties,
    is_by_version,
    order_conditions,
    split_versions,
)
from polyad.workflows.stimuli.input_files import open_table
from polyad.workflows.stimuli.item_values import define_marked_measures, get_comparable_scores
from polyad.workflows.stimuli.materials import Materials
from polyad.workflows.stimuli.measures import MEASURES
from polyad.workflows.stimuli.named_columns import NamedColumns
from polyad.workflows.stimuli.rows import Rows, as_frame, as_names, extend_frame, find_columns, is_majority
from polyad.workflows.stimuli.scoring import score_each_row
from polyad.workflows.stimuli.significance import compute_std, estimate_difference, run_t_test
from polyad.workflows.stimuli.status_column import OK

MAX_BALANCED_DIFFERENCE = 0.25  # the maximum acceptable difference of means, in standard deviations
_MAX_CANDIDATES = 200_000
_MAX_CATEGORIES = 12
_THOUSANDS_PATTERN = re.compile(r"[1-9]\d{0,2}(,\d{3})+")
_MISSING_VALUES = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "."}
_COMPUTABLE_BY_KEY = {
    normalize_header(name): name
    for name in [*PROPERTIES, *MEASURES, *(f"{name}_percentile" for name in MEASURES)]
}


@dataclass(frozen=True)
class MatchResult:
    """`table` has the selected rows in input order, with the measures that were computed for them.

    `balance` has a row per measure and condition: n, mean and sd, and for the two most different conditions,
    their standardized difference `d`, the same for the pool in `d_in_pool`, and Welch's `p`.
    """

    table: Any
    balance: pl.DataFrame
    rows: list[int]  # 0-based indexes of the selected rows
    candidate_count: int  # the count of eligible rows
    excluded_count: int  # rows that lack a value or a condition, or whose item is incomplete
    computed_measures: list[str]  # the measures that are not input columns
    definitions: dict[str, str]  # of the computed measures that marked words change
    is_within_items: bool  # whether an item had several candidates for a condition
    has_distinct_targets: bool  # whether repeated targets were excluded


def match(
    frame: Any,
    condition: str | Sequence[str],
    on: str | Sequence[str],
    n: int,
    *,
    item: str | None = None,
    model: Model | PathLike | None = None,
    columns: NamedColumns | None = None,
    seed: int = 0,
) -> MatchResult:
    """Select `n` rows per condition of a pandas or Polars frame, matched in the mean and variance of `on`.

    Args:
        frame, model, columns: as in `score`.
        condition: the column of each row's condition, or several that are crossed.
        on: input columns, measures of `score`, or properties such as "frequency" and "length".
        n: the number of rows to select per condition.
        item: a column. If given, `n` complete items are selected, each with one row in every condition. Where
            an item has several candidates for a condition, no target is selected twice.
        seed: the random seed. A different seed selects a different list.

    Returns:
        The selected rows as a `table`, their indexes as `rows`, and their `balance` on each measure.

    Raises:
        InputError: if a column is missing, or a condition has too few usable rows or distinct targets.
        SettingsError: if a name in `on` is unknown, or `n` is not a positive integer.

    >>> pool = {"group": ["a", "a", "b", "b"], "rating": [1, 5, 5, 9]}
    >>> match(pool, "group", "rating", 1).rows
    [1, 2]
    """
    table = as_frame(frame)
    rows = Rows.from_frame(table)
    result = _match_rows(rows, as_names(condition), as_names(on), n, item, model, columns or {}, seed)
    return replace(result, table=extend_frame(table, result.table, result.rows))


def match_file(
    source: PathLike,
    output: PathLike,
    condition: str | Sequence[str],
    on: str | Sequence[str],
    n: int,
    *,
    item: str | None = None,
    model: Model | PathLike | None = None,
    columns: NamedColumns | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    separator: str | None = None,
    seed: int = 0,
) -> MatchResult:
    """Apply `match` to the file `source`, and write `output`. The result's `table` has only the added columns."""
    conditions, named_columns = as_names(condition), columns or {}
    check_output(as_path(source), as_path(output))

    def is_pool_header(row: list[str]) -> bool:
        return is_stimulus_header(row, named_columns) or all(find_columns(row, name) for name in conditions)

    table = open_table(as_path(source), is_pool_header, sheet, header_row, separator)
    result = _match_rows(
        Rows.from_table(table), conditions, as_names(on), n, item, model, named_columns, seed
    )
    write_extended(table, result.table, as_path(output), result.rows)
    return result


def _match_rows(
    rows: Rows,
    conditions: list[str],
    on: list[str],
    n: int,
    item: str | None,
    model: Model | PathLike | None,
    named_columns: NamedColumns,
    seed: int,
) -> MatchResult:
    _validate_arguments(rows, conditions, on, n, seed)
    input_names = [name for name in dict.fromkeys(on) if rows.find_columns(name)]
    computed_keys = dict.fromkeys(normalize_header(name) for name in on if name not in input_names)
    computed_names = [_COMPUTABLE_BY_KEY[key] for key in computed_keys]
    by_version = is_by_version(rows, conditions)

    # Each of `measures` has one value per row, concatenated over versions if `by_version`.
    measures: list[pl.Series] = []
    versions = [""]
    added = pl.DataFrame()
    materials = None
    definitions: dict[str, str] = {}
    if computed_names or by_version:
        materials = Materials.from_rows(rows, as_model(model), named_columns)
        concatenated, definitions = _compute_measures(materials, computed_names)
        columns = split_versions(concatenated, rows.row_count)
        added = pl.DataFrame(columns).rename(lambda name: name.replace("frequency", "log_frequency"))
        added = added.select(pl.all().name.prefix(rows.find_unused_prefix(added.columns)))
        measures, versions = (concatenated, materials.version_names) if by_version else (columns, versions)
    for name in input_names:
        measures += [pl.concat([column] * len(versions)) for column in _encode_input_column(rows, name)]

    design = build_design(rows, conditions, item, versions).with_row_index("stimulus")
    values = np.column_stack([column.to_numpy() for column in measures]).astype(float)
    is_usable = np.isfinite(values).all(axis=1) & ~np.isin(design["row"].to_numpy(), list(rows.errors))
    by_item = item is not None or by_version
    pool = filter_candidates(design.with_columns(usable=is_usable), by_item, n)
    stimuli = pool["stimulus"].to_numpy()
    values = values[stimuli]
    targets = pl.DataFrame()
    if is_within_items := has_alternatives(design):
        targets = _read_targets(rows, materials, model, named_columns).select(pl.all().gather(stimuli))
        is_selected = select_within_items(pool, values, targets, n, seed)
    else:
        is_selected = select_stimuli(pool, values, by_item, n, seed)

    selected_rows = pool["row"].filter(is_selected).unique().sort().to_list()
    candidate_count = pool["row"].n_unique()
    added = added[selected_rows] if added.width else added
    masks = {name: (pool["condition"] == name).to_numpy() for name in order_conditions(design)}
    return MatchResult(
        table=added,
        balance=_compute_balance([column.name for column in measures], values, masks, is_selected),
        rows=selected_rows,
        candidate_count=candidate_count,
        excluded_count=rows.row_count - candidate_count,
        computed_measures=computed_names,
        definitions=definitions,
        is_within_items=is_within_items,
        has_distinct_targets=any(column.count() for column in targets.select(pl.exclude("text"))),
    )


def _read_targets(
    rows: Rows, materials: Materials | None, model: Model | PathLike | None, named_columns: NamedColumns
) -> pl.DataFrame:
    """Return the columns of `identify_targets` or, for a pool without stimuli, its target columns as they are."""
    try:
        return identify_targets(materials or Materials.from_rows(rows, as_model(model), named_columns))
    except InputError:
        if set(named_columns) - {"target"}:
            raise
    if named_columns:
        columns = [rows.require_column(name, "--column") for name in as_names(named_columns["target"])]
    else:
        fields = enumerate(map(match_stimulus_field, rows.header))
        columns = [index for index, field in fields if field and field.name == "target"]
    return pl.DataFrame({str(column): rows.get_column(column) for column in columns})


def _validate_arguments(rows: Rows, conditions: list[str], on: list[str], n: int, seed: int) -> None:
    for name, value, minimum in (("n", n, 1), ("seed", seed, 0)):
        if not isinstance(value, int | np.integer) or value < minimum:
            raise SettingsError(f"{name} must be an integer of at least {minimum}, got {value!r}.")
    if not on or not conditions:
        raise SettingsError(
            "`condition` and `on` must not be empty. Match on frequency and length, for example."
        )
    for name in on:
        if not rows.find_columns(name) and normalize_header(name) not in _COMPUTABLE_BY_KEY:
            raise SettingsError(
                f"Cannot match on {name!r}. Name one of the table's columns ({', '.join(rows.header)}) "
                f"or one of: {', '.join([*PROPERTIES, *MEASURES])}."
            )
    if rows.row_count > _MAX_CANDIDATES:
        raise InputError(
            f"The pool has {rows.row_count:,} rows. Take a sample of at most {_MAX_CANDIDATES:,}."
        )


def _compute_measures(materials: Materials, names: list[str]) -> tuple[list[pl.Series], dict[str, str]]:
    """Return each property or measure in `names`, concatenated over versions, and `MatchResult.definitions`."""
    properties = compute_properties(materials)
    measures = [name.removesuffix("_percentile") for name in names if name not in PROPERTIES]
    scored = score_each_row(materials, measures) if measures else None
    columns = [
        properties[name] if name in PROPERTIES or scored is None else get_comparable_scores(scored, name)
        for name in names
    ]
    for column in columns:
        if column.is_null().all():
            statuses = (scored or score_each_row(materials, ["plausibility"])).statuses
            reason = next((status for status in statuses if status != OK), "")
            raise InputError(f"No row has a value for {column.name}. {reason}".strip())
    return columns, define_marked_measures(scored, is_compared=True) if scored else {}


def _encode_input_column(rows: Rows, header: str) -> list[pl.Series]:
    """Parse the column `header` if it is numeric, and otherwise one-hot encode its labels."""
    column = rows.require_column(header, "--on")
    name = rows.header[column].strip()
    cells = [cell.strip() for cell in rows.get_column(column)]
    present_cells = {row: cell for row, cell in enumerate(cells) if cell.lower() not in _MISSING_VALUES}
    if is_majority(parse_number(cell) is not None for cell in present_cells.values()):
        values = _parse_numbers(name, present_cells)
        return [pl.Series(name, [values.get(row) for row in range(rows.row_count)], pl.Float64)]
    labels = pl.Series([cell.lower() or None for cell in cells], dtype=pl.String)
    categories = labels.drop_nulls().unique(maintain_order=True)
    if not 1 <= len(categories) <= _MAX_CATEGORIES:
        expected = f"numbers, or 1 to {_MAX_CATEGORIES} distinct labels"
        raise InputError(f"The column {name!r} must contain {expected}, got {len(categories):,} labels.")
    return [(labels == label).cast(pl.Float64).alias(f"{name}={label}") for label in categories]


def _parse_numbers(name: str, cells: dict[int, str]) -> dict[int, float]:
    """Parse `cells`. Reject the ambiguous "1,250", unless a cell such as "1,5" shows that commas are decimal."""
    is_comma_ambiguous = all(_THOUSANDS_PATTERN.fullmatch(cell) for cell in cells.values() if "," in cell)
    values = {}
    for row, cell in cells.items():
        value = parse_number(cell)
        if value is None or (is_comma_ambiguous and "," in cell):
            raise InputError(
                f"The column {name!r} has {cell!r} in row {row + 1} below the header. "
                "Write plain numbers, with a decimal point and no thousands separator."
            )
        values[row] = value
    return values


def _compute_balance(
    names: list[str], values: Floats, masks: dict[str, Array], is_selected: Array
) -> pl.DataFrame:
    """Return `MatchResult.balance`, given each condition's (stimuli,) mask."""
    rows = []
    for name, column in zip(names, values.T, strict=True):
        samples = [column[mask & is_selected] for mask in masks.values()]
        pool_difference = estimate_difference(*_find_extreme_pair([column[mask] for mask in masks.values()]))
        result = run_t_test(*_find_extreme_pair(samples))
        comparison = {"d": abs(result.d), "d_in_pool": abs(pool_difference.d), "p": result.p}
        for condition, sample in zip(masks, samples, strict=True):
            statistics = {"n": len(sample), "mean": float(sample.mean()), "sd": compute_std(sample)}
            rows.append({"measure": name, "condition": condition, **statistics, **comparison})
    return pl.DataFrame(rows).fill_nan(None)


def _find_extreme_pair(samples: list[Floats]) -> tuple[Floats, Floats]:
    """Return the two `samples` with the largest |d|. NaN, as for two different constants, counts as infinite."""
    pairs = list(combinations(samples, 2))
    return pairs[np.argmax([abs(estimate_difference(*pair).d) for pair in pairs])]  # argmax prefers NaN
