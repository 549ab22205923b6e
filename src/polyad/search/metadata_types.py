"""Infer one type for a metadata field from all its values: number, date, dotted number (1.10) or text.

A value parses to a *key*, a tuple that sorts in the type's order: (1500,), (1914, 7, 28) or (1, 10).
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal, TypeAlias

from polyad.search.metadata_dates import (
    has_date_name,
    is_compact_date,
    is_serial_date,
    parse_date,
    resolve_day_order,
)

Key: TypeAlias = tuple[Decimal | int, ...]
FieldType: TypeAlias = Literal["number", "date", "dotted number", "text"]

_SAMPLE_SIZE = 2_000
_PLACEHOLDER = re.compile(r"\W*|n\W*[ad]\W*|nan|null|none|unknown|undated|missing|#n/a", re.IGNORECASE)
_DOTTED_NUMBER = re.compile(r"\d{1,9}(\.\d{1,9})*")
_DOTTED_FIELD_NAME = re.compile(r"section|chapter|version|verse|paragraph|article|clause", re.IGNORECASE)
_UNIT = re.compile(r"[$€£¥%] ?| [$€£¥%]")
_NUMBER_BY_DECIMAL_MARK = {
    mark: re.compile(
        rf"[-+]?(?=[.,]?\d)(\d{{0,40}}|[1-9]\d{{0,2}}([{separators}]\d{{2,3}})*[{separators}]\d{{3}})"
        rf"([{mark}]\d{{0,40}})?([eE][-+]?\d\d?)?"
    )
    for mark, separators in {".": ",\\s'’", ",": ".\\s'’"}.items()
}


@dataclass(frozen=True)
class TypedField:
    """The type of a field, and the keys of its distinct values."""

    name: str
    type: FieldType
    values: list[str]
    # Omits values that are not of `type`. A date whose day and month order is ambiguous has two keys.
    keys: dict[str, list[Key]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)  # the assumptions that parsing made
    decimal_mark: str = "."
    is_identifier: bool = False  # whether values with equal keys are still distinct, as "007" and "7" are

    @property
    def untyped_values(self) -> list[str]:
        return [value for value in self.values if value not in self.keys]

    def parse_operand(self, text: str) -> Key | None:
        """Return the key of a condition's operand, or None if it is ambiguous or not of the field's type."""
        if text in self.keys and len(self.keys[text]) == 1:
            return self.keys[text][0]
        if self.type == "number":
            return _parse_number(text, self.decimal_mark)
        if self.type == "dotted number":
            return _parse_dotted_number(text)
        if self.type == "text":
            return None
        if re.fullmatch(r"-?\d{1,4}", text):
            return (int(text),)
        dates = parse_date(text)
        if len(dates) > 1:
            dates = resolve_day_order({value: parse_date(value) for value in [*self.keys, text]})[text]
        return dates[0] if len(dates) == 1 else None


def infer_field_type(name: str, values: list[str]) -> TypedField:
    """Type the field `name` by its distinct `values`. It is text unless half of them, less placeholders, parse."""
    if len(values) > 2 * _SAMPLE_SIZE:  # so that a large text field is not parsed in full
        sample = values[:: len(values) // _SAMPLE_SIZE + 1]
        if infer_field_type(name, sample).type == "text":
            return TypedField(name, "text", values)
    candidates = [value for value in values if not _PLACEHOLDER.fullmatch(value)]
    typed = (
        _infer_dates(name, values, candidates)
        or _infer_dotted_numbers(name, values, candidates)
        or _infer_numbers(name, values, candidates)
    )
    is_chronological = has_date_name(name) or "year" in name.lower()
    if typed.keys and (is_chronological or 2 * len(typed.keys) >= len(candidates)):
        return typed
    return TypedField(name, "text", values)


def format_examples(values: list[str], limit: int = 5) -> str:
    """Quote the first `limit` of `values`, and count the rest."""
    remainder = f" and {len(values) - limit:,} more" if len(values) > limit else ""
    return ", ".join(map(repr, values[:limit])) + remainder


def _infer_dates(name: str, values: list[str], candidates: list[str]) -> TypedField | None:
    """Return a date field if some value can only be a date, or `name` or all the values imply dates."""
    dates = {value: keys for value in candidates if (keys := parse_date(value))}
    numeric = {value for value in candidates if _parse_number(value, ".")}
    if name != "document" and numeric and all(map(is_compact_date, numeric)):
        is_date = True
    elif has_date_name(name):
        is_date = any(len(keys[0]) > 1 for keys in dates.values())
    else:
        # One date among word counts is an error in that cell, but one date among years is a date.
        date_count = len(dates.keys() - numeric)
        non_year_count = sum(value not in dates or len(dates[value][0]) > 1 for value in numeric)
        is_date = date_count > 0 and date_count >= non_year_count
    if not is_date:
        return None
    warnings = []
    if serials := [value for value in dates if is_serial_date(value)]:
        example = "{:04}-{:02}-{:02}".format(*dates[serials[0]][0])
        warnings.append(f"Read {name} {format_examples(serials)} as serial dates: {serials[0]} is {example}.")
    keys_by_value: dict[str, list[Key]] = {value: [*keys] for value, keys in resolve_day_order(dates).items()}
    return TypedField(name, "date", values, keys_by_value, warnings)


def _infer_dotted_numbers(name: str, values: list[str], candidates: list[str]) -> TypedField | None:
    """Return a field of dotted numbers if `name`, a value such as 1.2.3, or 1.9 beside 1.10, implies one."""
    keys = {value: [key] for value in candidates if (key := _parse_dotted_number(value))}
    minors = {value.split(".")[1] for value in keys if "." in value}
    is_nested = any(value.count(".") > 1 and not _parse_number(value, ",") for value in keys)
    if is_nested or (minors - {"0"} and _DOTTED_FIELD_NAME.search(name)):
        return TypedField(name, "dotted number", values, keys)
    has_single_digit = any(len(minor) == 1 for minor in minors)
    if has_single_digit and minors & {"10", "20"} and not any(minor.startswith("0") for minor in minors):
        warning = f"Read {name} as dotted numbers, not decimals: 1.10 follows 1.9, and differs from 1.1."
        return TypedField(name, "dotted number", values, keys, [warning])
    return None


def _infer_numbers(name: str, values: list[str], candidates: list[str]) -> TypedField:
    """Return a number field. The whole column decides whether "1,500" and "1.500" have a decimal mark."""
    votes: Counter[str] = Counter()
    ambiguous, integers = [], []
    for value in candidates:
        point, comma = _parse_with_mark(value, "."), _parse_with_mark(value, ",")
        if (point is None) != (comma is None):
            votes["." if comma is None else ","] += 1
        elif point != comma:
            ambiguous.append(value)
        elif point is not None:
            integers.append(point)
    decimal_mark, is_decided = ("," if votes[","] > votes["."] else "."), len(votes) == 1
    separators = {"," if "," in value else "." for value in ambiguous}
    # A column that writes 900 without decimals would not write 12 as "12.000".
    is_grouped = any(value.endswith("0") for value in ambiguous) or max(integers, default=0) >= 100
    if not votes and len(separators) == 1 and integers and is_grouped:
        decimal_mark, is_decided = ("." if "," in separators else ","), True
    keys = {value: [key] for value in candidates if (key := _parse_number(value, decimal_mark))}
    warnings = []
    if ambiguous and not is_decided:
        warnings.append(
            f"Read {name} {ambiguous[0]!r} as {keys[ambiguous[0]][0][0]}, with {decimal_mark!r} as the decimal "
            "mark. If that is wrong, write the numbers without thousands separators and with a decimal point."
        )
    is_identifier = name == "document" or any(re.fullmatch(r"0\d{2,}", value) for value in keys)
    return TypedField(name, "number", values, keys, warnings, decimal_mark, is_identifier)


def _parse_number(text: str, decimal_mark: str) -> Key | None:
    """Parse `text` with `decimal_mark` or, if that is impossible, with the other mark."""
    for mark in (decimal_mark, "," if decimal_mark == "." else "."):
        if (number := _parse_with_mark(text, mark)) is not None:
            return (number,)
    return None


def _parse_with_mark(text: str, decimal_mark: str) -> Decimal | None:
    text = _UNIT.sub("", text).replace("\N{MINUS SIGN}", "-")
    if not _NUMBER_BY_DECIMAL_MARK[decimal_mark].fullmatch(text):
        return None
    return Decimal(re.sub(rf"[^-+\deE{decimal_mark}]", "", text).replace(",", "."))


def _parse_dotted_number(text: str) -> Key | None:
    return tuple(map(int, text.split("."))) if _DOTTED_NUMBER.fullmatch(text) else None
