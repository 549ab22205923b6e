"""Look up the metadata fields of documents, and group documents by a field (`--by`)."""

import logging
from dataclasses import dataclass
from decimal import Decimal
from math import floor

import numpy as np
import polars as pl

from polyad.arrays import Floats, Ints
from polyad.errors import SettingsError
from polyad.search.metadata_types import Key, TypedField, format_examples, infer_field_type
from polyad.utils.table_reader import normalize_header, parse_number

NO_GROUP = -1
_MAX_CONSECUTIVE_BINS = 10_000  # a wider range has only the bins that contain a document
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Groups:
    """A partition of documents by `field`, with groups ordered by value."""

    field: str
    names: list[str]
    document_group_ids: Ints  # each document's index into `names`, or NO_GROUP
    values: Floats | None  # each group's value, if all are numbers or dates (in years)
    bin_width: float | None = None
    warnings: tuple[str, ...] = ()  # how values were interpreted, for the caller to report

    def get_labels(self, documents: Ints) -> pl.Series:
        """Return the group name of each of `documents`, or null."""
        return pl.Series(self.field, [*self.names, None], pl.String).gather(
            self.document_group_ids[documents]
        )


def list_field_names(documents: pl.DataFrame) -> list[str]:
    return [name.removeprefix("meta_") for name in documents.columns]


def find_field(documents: pl.DataFrame, name: str) -> pl.Series | None:
    """Return each document's value of the field `name`, or None if there is no such field.

    Case and punctuation in `name` matter only between fields that differ in nothing else. The field "folder"
    defaults to the prefix of the document id before its first slash.
    """
    key, columns = normalize_header(name), documents.columns
    matches = [column for column in columns if normalize_header(column.removeprefix("meta_")) == key]
    for column in [name, f"meta_{name}", *matches]:
        if column in columns:
            return documents[column] if column == "document" else _normalize_values(documents[column])
    if name == "folder":
        return documents["document"].str.extract("^(.*?)/").alias(name)
    return None


def require_field(documents: pl.DataFrame, name: str) -> pl.Series:
    if (values := find_field(documents, name)) is None:
        available = ", ".join(list_field_names(documents))
        raise SettingsError(f"There is no field {name!r}. This corpus has: {available}.")
    return values


def _normalize_values(values: pl.Series) -> pl.Series:
    """Replace variants in case, width or whitespace ("Whig", "WHIG ") with the most frequent one."""
    text = pl.col("value").str.normalize("NFKC")
    trimmed = text.str.replace_all(r"\s+", " ").str.strip_chars().replace("", None)
    counts = values.alias("value").value_counts().sort("count", "value", descending=[True, False])
    canonical = counts.select(trimmed.first().over(trimmed.str.to_lowercase())).to_series()
    return values.replace_strict(counts["value"], canonical, return_dtype=pl.String)


def infer_column_type(column: pl.Series) -> TypedField:
    """Return the type of a `column` from `find_field`, with the keys of its distinct values."""
    return infer_field_type(column.name.removeprefix("meta_"), column.drop_nulls().unique().sort().to_list())


def require_ordered_type(field: TypedField) -> None:
    if field.type == "text":
        raise SettingsError(
            f"Bins and ranges need numbers or dates, but {field.name} has values such as "
            f"{format_examples(field.values, 3)}. Write dates as 1914-07-28."
        )


def describe_ambiguous_date(field: TypedField, value: str) -> str:
    first, second = (format_date(key) for key in field.keys[value])
    return (
        f"{field.name} {value!r} could be {first} or {second}, and the other values do not decide the order of "
        "day and month. Write dates as 1914-07-28, in the corpus or in a --metadata table."
    )


def format_date(key: Key) -> str:
    return "-".join([str(key[0]), *(f"{part:02}" for part in key[1:3])])


def warn_excluded(field: TypedField, column: pl.Series, values: list[str], reason: str) -> None:
    """Log the number of documents in `column` that have one of `values`, and name the values."""
    if values:
        count = int(column.is_in(values).sum())
        documents = f"{count:,} document{'s' * (count > 1)}"
        _log.warning(f"Left out {documents} whose {field.name} {reason}: {format_examples(values)}.")


def group_documents(documents: pl.DataFrame, by: str) -> Groups:
    """Group by a field's values or, for `by` such as "year:10", by consecutive bins named after their lower bounds."""
    name, bin_width = parse_bins(documents, by)
    column = require_field(documents, name)
    field = infer_column_type(column)
    return (
        _group_by_bin(name, column, field, bin_width) if bin_width else _group_by_value(name, column, field)
    )


def _group_by_value(name: str, column: pl.Series, field: TypedField) -> Groups:
    """Create a group for each key, or day of a date, and then one for each ambiguous or untyped value."""
    labels: dict[tuple[Key, str], str] = {}
    label_by_value = {}
    ambiguous = [value for value, keys in field.keys.items() if len(keys) > 1]
    # The shortest variant is the label: "1914", not "1914.0".
    for value in sorted(field.keys.keys() - ambiguous, key=lambda value: (len(value), value)):
        (key,) = field.keys[value]
        key, label = (key[:3], format_date(key)) if field.type == "date" else (key, value)
        label_by_value[value] = labels.setdefault((key, value if field.is_identifier else ""), label)
    group_keys = sorted(labels)
    names = [*(labels[key] for key in group_keys), *ambiguous, *field.untyped_values]
    group_id_by_name = {label: group_id for group_id, label in enumerate(names)}
    group_ids = {value: group_id_by_name[label_by_value.get(value, value)] for value in field.values}
    numbers = None
    if field.type in ("number", "date") and len(names) == len(group_keys) and name != "document":
        numbers = np.array([_convert_to_float(key) for key, _ in group_keys])
    warnings = (*field.warnings, *(describe_ambiguous_date(field, value) for value in ambiguous[:1]))
    return Groups(name, names, _map_to_group_ids(column, group_ids), numbers, warnings=warnings)


def _convert_to_float(key: Key) -> float:
    """Return a number's value, or a date as a fractional year."""
    year, month, day = map(float, (*key, 1, 1)[:3])
    return year + (month - 1) / 12 + (day - 1) / 372


def _group_by_bin(name: str, column: pl.Series, field: TypedField, bin_width: float) -> Groups:
    """Bin by the first component of each key, which is the year of a date."""
    require_ordered_type(field)
    warn_excluded(field, column, field.untyped_values, f"is not a {field.type}")
    width = Decimal(str(bin_width))  # in binary floating point, 0.3 // 0.1 is 2
    bin_by_value = {value: floor(keys[0][0] / width) for value, keys in field.keys.items()}
    bins = sorted(set(bin_by_value.values()))
    if bins[-1] - bins[0] < _MAX_CONSECUTIVE_BINS:
        bins = list(range(bins[0], bins[-1] + 1))
    group_id_by_bin = {bin_index: group_id for group_id, bin_index in enumerate(bins)}
    group_ids = {value: group_id_by_bin[bin_index] for value, bin_index in bin_by_value.items()}
    starts = np.array([float(bin_index * width) for bin_index in bins])
    names = [f"{start:.15g}" for start in starts]
    return Groups(name, names, _map_to_group_ids(column, group_ids), starts, bin_width, (*field.warnings,))


def _map_to_group_ids(column: pl.Series, group_id_by_value: dict[str, int]) -> Ints:
    mapped = column.replace_strict(group_id_by_value, default=NO_GROUP, return_dtype=pl.Int32)
    return mapped.fill_null(NO_GROUP).to_numpy()


def parse_bins(documents: pl.DataFrame, by: str) -> tuple[str, float | None]:
    """Return the field name and bin width: ("year", 10) for "year:10", and ("party", None) for "party"."""
    if not isinstance(by, str):
        raise SettingsError(f"by must be a string such as 'year' or 'year:10', got {by!r}.")
    name, colon, width_text = by.rpartition(":")
    if not colon or by in list_field_names(documents):
        return by, None
    if (bin_width := parse_number(width_text)) is None or bin_width <= 0:
        raise SettingsError(f"The bin width must be a number above 0, as in year:10, got {by!r}.")
    return name, bin_width
