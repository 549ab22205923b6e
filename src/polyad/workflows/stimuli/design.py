"""The experimental design: each stimulus's condition and item, and the properties that are usually controlled."""

import re
import unicodedata
from collections.abc import Sequence

import polars as pl

from polyad.errors import InputError
from polyad.grammar.lexicon import Lexicon
from polyad.utils.table_reader import normalize_header, parse_number
from polyad.workflows.stimuli.materials import Materials
from polyad.workflows.stimuli.parsed_words import KEY_WORD_FILTERS, build_word_table, get_first_per_phrase
from polyad.workflows.stimuli.rows import Rows, find_columns
from polyad.workflows.stimuli.stimulus_parsing import Stimuli

VERSION = "version"  # the pseudo-column that compares the versions within each row
_VERSION_ALIASES = (VERSION, "versions", "side-by-side")  # for tables that have a column "version"
LEVEL_SEPARATOR = " / "  # joins the levels of crossed factors into a condition name
_MAX_CONDITIONS = 32
_MAX_CODE_LENGTH = 3
_INVISIBLE_CHARACTERS = re.compile(r"[\u00ad\u200b-\u200f\u2060\ufeff]")
PROPERTIES = {
    "frequency": "the mean log10 frequency of the content words",
    "length": "the number of characters",
    "words": "the number of words",
    **{f"{role}_frequency": f"the log10 frequency of the {role}" for role in KEY_WORD_FILTERS},
    "target_length": "the number of characters in the target",
}


def build_design(
    rows: Rows, conditions: Sequence[str], item: str | None, versions: list[str]
) -> pl.DataFrame:
    """Return the columns row, item, levels (one per factor) and condition, concatenated over `versions`.

    `versions` names those that are compared as conditions. The condition is null if a factor's cell is empty.
    """
    by_version = len(versions) > 1
    factors = [name for name in dict.fromkeys(conditions) if not (by_version and is_by_version(rows, [name]))]
    levels = {f"level{index}": _read_labels(rows, name, "--condition") for index, name in enumerate(factors)}
    if item is not None:
        items = _read_labels(rows, item, "--item")
    else:  # the versions in a row form one item
        items = pl.Series(
            [str(row + 1) if by_version else None for row in range(rows.row_count)], dtype=pl.String
        )
    design = pl.DataFrame({"item": items, **levels}).with_row_index("row")
    if by_version:
        design = pl.concat(design.with_columns(version_level=pl.lit(name)) for name in versions)
    level_columns = pl.exclude("row", "item")
    condition = pl.concat_str(level_columns, separator=LEVEL_SEPARATOR)
    design = design.select("row", "item", levels=pl.concat_list(level_columns), condition=condition)
    count = design["condition"].drop_nulls().n_unique()
    if not 2 <= count <= _MAX_CONDITIONS:
        raise InputError(
            f"--condition {' and '.join(conditions)} gives {count:,} {'condition' if count == 1 else 'conditions'}. "
            f"Name a column that has from 2 to {_MAX_CONDITIONS} distinct values."
        )
    return design


def is_by_version(rows: Rows, conditions: Sequence[str]) -> bool:
    """Return whether `conditions` includes VERSION or an alias. An actual column of that name takes precedence."""
    keys = set(map(normalize_header, _VERSION_ALIASES))
    return any(normalize_header(name) in keys and not rows.find_columns(name) for name in conditions)


def get_version_condition(header: Sequence[str]) -> str:
    """Return the condition that compares the versions within each row, and names no column of `header`."""
    return next((name for name in _VERSION_ALIASES if not find_columns(header, name)), _VERSION_ALIASES[-1])


def get_factor_names(rows: Rows, conditions: Sequence[str]) -> list[str]:
    """Return the name of each factor, in the order of the `levels` of `build_design`."""
    names = [
        rows.header[rows.require_column(name, "--condition")].strip()
        for name in dict.fromkeys(conditions)
        if not is_by_version(rows, [name])
    ]
    return [*names, get_version_condition(rows.header)] if is_by_version(rows, conditions) else names


def order_levels(design: pl.DataFrame) -> list[list[str]]:
    """Return the levels of each factor of `design`: ascending if numeric, and otherwise by first occurrence."""
    cells = design.drop_nulls("condition").unique("condition", keep="first", maintain_order=True)["levels"]
    factors = []
    for labels in zip(*cells.to_list(), strict=True):
        numbers = {label: number for label in labels if (number := parse_number(label)) is not None}
        levels = list(dict.fromkeys(labels))
        factors.append(sorted(levels, key=numbers.__getitem__) if len(numbers) == len(levels) else levels)
    return factors


def order_conditions(design: pl.DataFrame) -> dict[str, list[str]]:
    """Map each condition of `design` to its levels. Sorted by `order_levels`, with the first factor outermost."""
    factors = order_levels(design)
    cells = design.drop_nulls("condition").unique("condition").select("condition", "levels").rows()
    return dict(sorted(cells, key=lambda cell: list(map(list.index, factors, cell[1]))))


def _read_labels(rows: Rows, header: str, option: str) -> pl.Series:
    """Read a column of labels, merging case and Unicode variants. Short codes, such as a and A, stay distinct."""
    label_by_key: dict[str, str] = {}
    labels = []
    for cell in rows.get_column(rows.require_column(header, option)):
        label = " ".join(unicodedata.normalize("NFC", cell).split())
        key = _INVISIBLE_CHARACTERS.sub("", label)
        key = key if len(key) <= _MAX_CODE_LENGTH else unicodedata.normalize("NFKC", key).lower()
        labels.append(label_by_key.setdefault(key, label) or None)
    return pl.Series(labels, dtype=pl.String)


def split_versions(columns: list[pl.Series], row_count: int) -> list[pl.Series]:
    """Split `columns`, concatenated over versions, into one per non-null version, such as length_1 and length_2."""
    slices = []
    for column in columns:
        has_later_versions = column.slice(row_count).count() > 0
        for version, start in enumerate(range(0, len(column), row_count), 1):
            name = f"{column.name}_{version}" if has_later_versions else column.name
            slices.append(column.slice(start, row_count).alias(name))
    return [column for column in slices if column.count()]


def compute_properties(materials: Materials) -> pl.DataFrame:
    """Return PROPERTIES, concatenated over versions. Frequencies are null for a stimulus that failed to parse."""
    lexicon = materials.model.lexicon
    return pl.concat(_compute_version_properties(stimuli, lexicon) for stimuli in materials.versions.values())


def _compute_version_properties(stimuli: Stimuli, lexicon: Lexicon) -> pl.DataFrame:
    row_count = len(stimuli.texts)
    texts = pl.Series(stimuli.texts, dtype=pl.String).replace("", None)
    targets = pl.Series([stimuli.targets.get(row) for row in range(row_count)], dtype=pl.String)
    words = (
        build_word_table(stimuli.parsed_batch.forest, lexicon)
        .filter(~pl.col("pos").is_in(["negation", "preposition"]))
        .with_columns(pl.col("frequency").cast(pl.Float64).clip(lower_bound=1).log10())
    )
    means = words.group_by("phrase").agg(pl.col("frequency").mean())
    columns = {
        "frequency": get_first_per_phrase(means, "frequency", row_count),
        "length": texts.str.len_chars(),
        "words": texts.str.count_matches(r"\S*\w\S*"),
        "target_length": targets.str.len_chars(),
    }
    for name, predicate in KEY_WORD_FILTERS.items():
        columns[f"{name}_frequency"] = get_first_per_phrase(words.filter(predicate), "frequency", row_count)
    return pl.DataFrame(columns).cast(pl.Float64)
