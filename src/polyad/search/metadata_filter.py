"""Filter documents by conditions on their metadata, as in `--where year=1900..1950`."""

import logging
import operator
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeAlias
from unicodedata import normalize

import numpy as np
import polars as pl

from polyad.arrays import Array
from polyad.errors import SettingsError
from polyad.search.metadata_fields import (
    describe_ambiguous_date,
    infer_column_type,
    require_field,
    require_ordered_type,
    warn_excluded,
)
from polyad.search.metadata_types import Key, TypedField

Where: TypeAlias = str | Iterable[str] | Mapping[str, Any] | None

_CONDITION = re.compile(r"(?P<field>.+?)\s*(?P<comparator>>=|<=|!=|==?|<|>)\s*(?P<operand>.*)", re.DOTALL)
# Two bounds separated by "..", or two integers separated by a dash or a colon. Either bound may be omitted.
_RANGE_PATTERNS = re.compile(r"(.*?)\s*\.\.\s*(.*)"), re.compile(r"(\d*)\s*[-–:]\s*(\d*)")
_COMPARATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
_LIST_ITEM = re.compile(r"\s*(>=|<=|!=|<|>|=?)\s*(.*?)\s*", re.DOTALL)
_MAX_COMMAS_IN_VALUE = 20
_MAX_LISTED_VALUES = 12
_log = logging.getLogger(__name__)


def filter_documents(documents: pl.DataFrame, where: Where) -> Array:
    """Return a mask of the `documents` that satisfy `where`. Several `=` conditions on one field are ORed."""
    columns: dict[str, pl.Series] = {}
    conditions: dict[str, list[tuple[str, str]]] = {}
    for name, comparator, operand in _parse_conditions(where):
        column = require_field(documents, name)
        columns[column.name] = column
        conditions.setdefault(column.name, []).append((comparator, _normalize_text(operand)))
    keep_mask = np.ones(len(documents), bool)
    for name, column in columns.items():
        keep_mask &= _filter_column(column, conditions[name])
    return keep_mask


def split_conditions(documents: pl.DataFrame, name: str, text: str) -> list[str]:
    """Convert a comma-separated list of values, ranges and comparisons on the field `name` to `where` conditions.

    A comma inside one of the field's values does not separate: "!=Adams, John, !=Polk" is two conditions.
    """
    field = infer_column_type(require_field(documents, name))
    value_by_key = {value.casefold().replace(", ", ","): value for value in field.values}

    def parse_item(item: str) -> str | None:
        """Return `item` as a condition, unless it has a comma and is not one operand."""
        match = _LIST_ITEM.fullmatch(item)
        assert match is not None
        comparator, operand = match[1] or "=", _normalize_text(match[2])
        if "," in operand:
            value = value_by_key.get(operand.casefold().replace(", ", ","))
            is_comparison = comparator not in ("=", "!=") or ".." in operand
            bounds = filter(None, map(str.strip, operand.split("..")))
            is_list = re.search(r"\d,(?!\d{3}(?!\d))\d", operand) and field.decimal_mark != ","
            if value is None and (is_list or not is_comparison or not all(map(field.parse_operand, bounds))):
                return None
            operand = value or operand
        return f"{name}{comparator}{operand}"

    conditions, chunks, start = [], [chunk for chunk in text.split(",") if chunk.strip()], 0
    while start < len(chunks):
        for end in range(min(len(chunks), start + _MAX_COMMAS_IN_VALUE), start, -1):
            if condition := parse_item(",".join(chunks[start:end])):
                conditions.append(condition)
                break
        start = end
    return conditions


def _normalize_text(text: str) -> str:
    return " ".join(normalize("NFKC", text).split())


def _filter_column(column: pl.Series, conditions: list[tuple[str, str]]) -> Array:
    """Return a mask of the documents that satisfy the (comparator, operand) `conditions` on one field."""
    field = infer_column_type(column)
    matcher = _ValueMatcher(field)
    alternatives = [operand for comparator, operand in conditions if comparator in ("=", "==")]
    matches = (
        set().union(*map(matcher.match_value_or_range, alternatives)) if alternatives else {*field.values}
    )
    for comparator, operand in conditions:
        if comparator == "!=":
            matches -= matcher.match_value_or_range(operand)
        elif comparator not in ("=", "=="):
            matches &= matcher.match_bounds({comparator: operand})
    if matcher.has_compared_keys:
        for warning in field.warnings:
            _log.warning(warning)
        untyped = [value for value in field.untyped_values if value not in matches]
        warn_excluded(field, column, untyped, f"is not a {field.type}")
        warn_excluded(
            field, column, sorted(matcher.imprecise - matches), "is less precise than the condition"
        )
    if (matcher.has_compared_keys or not alternatives) and (missing_count := column.null_count()):
        _log.warning(f"Left out {missing_count:,} document{'s' * (missing_count > 1)} with no {field.name}.")
    return column.is_in(list(matches)).fill_null(False).to_numpy()


def _parse_conditions(where: Where) -> Iterator[tuple[str, str, str]]:
    """Yield (field, comparator, operand) for each condition."""
    if isinstance(where, Mapping):
        for field, operands in where.items():
            if isinstance(operands, range):
                operands = f"{operands.start}..{operands.stop - 1}"
            for operand in _to_list(operands):
                yield str(field), "=", str(operand)
    elif where is not None:
        for text in _to_list(where):
            if not (match := _CONDITION.fullmatch(str(text).strip())):
                raise SettingsError(f"Invalid condition {text!r}. Write party=Whig, or year=1900..1950.")
            yield match["field"], match["comparator"], match["operand"]


def _to_list(values: object) -> list[object]:
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


class _ValueMatcher:
    """Matches a field's distinct values against operands, and records the values that it cannot compare."""

    def __init__(self, field: TypedField) -> None:
        self.field = field
        self.has_compared_keys = False
        self.imprecise: set[str] = set()  # such as the date "1914" against the operand "1914-07"

    def match_value_or_range(self, operand: str) -> set[str]:
        """Return the values equal to `operand` or, failing that, in its range: "1914-1918" may be either."""
        field = self.field
        matches = {operand} & {*field.values} or {
            v for v in field.values if v.casefold() == operand.casefold()
        }
        key = field.parse_operand(operand)
        if matches and (key is None or field.is_identifier or field.type == "dotted number"):
            return matches
        if key is not None:
            if (matches := self._match_keys({"=": key})) or self.imprecise:
                return matches
        else:
            for pattern in _RANGE_PATTERNS:
                if (match := pattern.fullmatch(operand)) and any(match.groups()):
                    bounds = zip((">=", "<="), match.groups(), strict=True)
                    return self.match_bounds({comparator: bound for comparator, bound in bounds if bound})
        if not field.values:
            raise SettingsError(f"The field {field.name} is empty in every document.")
        listing = ", ".join(field.values[:_MAX_LISTED_VALUES])
        listing += ", ..." if len(field.values) > _MAX_LISTED_VALUES else ""
        raise SettingsError(f"No document has {field.name} = {operand!r}. The values are: {listing}.")

    def match_bounds(self, bound_by_comparator: dict[str, str]) -> set[str]:
        """Return the values that satisfy `value comparator bound` for every item of `bound_by_comparator`."""
        field = self.field
        require_ordered_type(field)
        keys = {}
        for comparator, bound in bound_by_comparator.items():
            if (key := field.parse_operand(bound)) is None:
                example = ", written as 1914-07-28" if field.type == "date" else ""
                raise SettingsError(
                    f"A bound on {field.name} must be a {field.type}{example}, got {bound!r}."
                )
            keys[comparator] = key
        if len(keys) == 2 and keys[">="][: len(keys["<="])] > keys["<="]:
            start, end = bound_by_comparator.values()
            raise SettingsError(
                f"A range of {field.name} must not end before it starts, got {start} to {end}."
            )
        return self._match_keys(keys)

    def _match_keys(self, bounds: dict[str, Key]) -> set[str]:
        self.has_compared_keys = True
        matches = set()
        for value, keys in self.field.keys.items():
            result, *alternatives = {self._compare_key(key, bounds) for key in keys}
            if alternatives:
                raise SettingsError(describe_ambiguous_date(self.field, value))
            if result is None:
                self.imprecise.add(value)
            elif result:
                matches.add(value)
        return matches

    def _compare_key(self, key: Key, bounds: dict[str, Key]) -> bool | None:
        """Return whether `key` satisfies all `bounds`, or None if it is a date that is too imprecise to decide."""
        results: set[bool | None] = set()
        for comparator, bound in bounds.items():
            # The key is truncated to the bound's length, so that all of July is <= 1914-07.
            is_imprecise = self.field.type == "date" and len(key) < len(bound) and key == bound[: len(key)]
            results.add(None if is_imprecise else _COMPARATORS[comparator](key[: len(bound)], bound))
        return False if False in results else None if None in results else True
