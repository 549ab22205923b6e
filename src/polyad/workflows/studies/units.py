"""Select the independent units of a study's test: documents, or the values of a field that is nested in the groups.

One author's documents resemble each other, so a test that treats them as independent finds differences between
arbitrary groups of authors. See docs/studies.md.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from polyad.arrays import Floats, Ints
from polyad.errors import SettingsError
from polyad.search.metadata_fields import NO_GROUP, Groups, group_documents, list_field_names
from polyad.utils.table_reader import normalize_header

DOCUMENT = "document"

_MIN_ADEQUATE_UNITS = 10
_MAX_LISTED_GROUPS = 5
_MIN_NESTING = 0.5
_MIN_NESTING_OF_FEW_VALUES = 0.75  # a field with few values may be a mere correlate of the groups
_MAX_NULL_PROBABILITY = 0.1
_PLACEHOLDERS = {"", "na", "n/a", "nan", "null", "none", "unknown", "anon", "anonymous", "various"}


@dataclass(frozen=True)
class Units:
    """A partition of the grouped documents. A value of `field` has one unit in each group where it has documents."""

    field: str
    document_unit_ids: Ints  # (documents,) -1 for a document without a group
    group_ids: Ints  # (units,)
    value_ids: Ints  # (units,) a document without a value has an id of its own

    @classmethod
    def from_values(cls, field: str, document_value_ids: Ints, document_group_ids: Ints) -> "Units":
        """Number the distinct (value, group) pairs by their first document. A missing value is -1."""
        documents = np.flatnonzero(document_group_ids != NO_GROUP)
        value_ids, group_ids = document_value_ids[documents].astype(np.int64), document_group_ids[documents]
        value_ids = np.where(value_ids < 0, value_ids.max(initial=0) + 1 + documents, value_ids)
        keys = value_ids * (group_ids.max(initial=0) + 1) + group_ids
        _, first_indexes, inverse = np.unique(keys, return_index=True, return_inverse=True)
        unit_ids = np.full(len(document_group_ids), -1, np.int32)
        unit_ids[documents] = np.argsort(np.argsort(first_indexes))[inverse]
        first_indexes.sort()
        return cls(field, unit_ids, group_ids[first_indexes], value_ids[first_indexes])

    @classmethod
    def from_documents(cls, document_group_ids: Ints) -> "Units":
        return cls.from_values(DOCUMENT, np.arange(len(document_group_ids)), document_group_ids)

    @property
    def value_count(self) -> int:
        return len(np.unique(self.value_ids))

    @property
    def plural_name(self) -> str:
        return "documents" if self.field == DOCUMENT else f"values of {self.field}"


def select_units(documents: pl.DataFrame, groups: Groups, unit: str | None, notes: list[str]) -> Units:
    """Return the units that the field `unit` defines or, if it is None, those of the coarsest nested field.

    `documents` is `EventIndex.documents`. The choice is explained in `notes`.
    """
    if unit is None:
        return _infer_units(documents, groups, notes)
    if not isinstance(unit, str):
        raise SettingsError(f"unit must be a field name such as 'author' or 'document', got {unit!r}.")
    field, value_ids = _read_value_ids(documents, unit)
    units = Units.from_values(field, value_ids, groups.document_group_ids)
    if field != DOCUMENT:
        notes.append(f"The unit of the test is {field}. {_describe_units(units, value_ids, groups)}")
    return units


def describe_small_groups(units: Units, documents: Ints, groups: Groups) -> list[str]:
    """Return a warning if `documents`, those with data, give a group or the whole test too few units."""
    unit_ids = np.unique(units.document_unit_ids[documents])
    sizes = np.bincount(units.group_ids[unit_ids], minlength=len(groups.names))
    if untested := [name for name, size in zip(groups.names, sizes, strict=True) if size < 2]:
        names = ", ".join(untested[:_MAX_LISTED_GROUPS])
        if len(untested) > _MAX_LISTED_GROUPS:
            names += f" and {len(untested) - _MAX_LISTED_GROUPS:,} more"
        return [f"A group needs two {units.plural_name} with data to be tested. These have fewer: {names}."]
    if len(unit_ids) < _MIN_ADEQUATE_UNITS:
        return [f"With only {len(unit_ids)} {units.plural_name} as its units, the test has little power."]
    return []


def _infer_units(documents: pl.DataFrame, groups: Groups, notes: list[str]) -> Units:
    labels = groups.document_group_ids
    if len(groups.names) < 2:
        return Units.from_documents(labels)
    candidates, confounded_fields = [], []
    for name in dict.fromkeys([*list_field_names(documents), "folder"]):
        if name == DOCUMENT or normalize_header(name) == normalize_header(groups.field):
            continue
        _, value_ids = _read_value_ids(documents, name)
        has_value = (value_ids >= 0) & (labels != NO_GROUP)
        _, dense_ids = np.unique(value_ids[has_value], return_inverse=True)
        value_count = dense_ids.max(initial=-1) + 1
        if value_count in (0, len(dense_ids)):
            continue
        is_nested = _is_nested(dense_ids, labels[has_value], labels[labels != NO_GROUP])
        if (is_nested and value_count > len(groups.names)) or _is_nested_in_trend(
            dense_ids, labels[has_value], groups.values
        ):
            candidates.append((Units.from_values(name, value_ids, labels), value_ids))
        elif is_nested and value_count == len(groups.names):
            confounded_fields.append(name)

    # A field that leaves fewer than two groups with two units allows no test, so it is the last choice.
    candidates.sort(key=lambda pair: ((np.bincount(pair[0].group_ids) > 1).sum() < 2, pair[0].value_count))
    if confounded_fields:
        notes.append(
            f"Each {groups.field} has its own {' and '.join(confounded_fields)}, so no test can tell them apart."
        )
    if not candidates:
        return Units.from_documents(labels)
    (units, value_ids), *others = candidates
    alternatives = " or ".join([*(other.field for other, _ in others), DOCUMENT])
    notes.append(
        f"The unit of the test is {units.field}, since each {units.field}'s documents cluster by {groups.field}. "
        f"{_describe_units(units, value_ids, groups)} Override it with --unit {alternatives}."
    )
    return units


def _read_value_ids(documents: pl.DataFrame, name: str) -> tuple[str, Ints]:
    """Return the name of a field, and each document's value id: -1 for no value, or one such as "unknown"."""
    values = group_documents(documents, name)
    if values.field.lower() == DOCUMENT:
        return DOCUMENT, np.arange(len(documents))
    is_missing = np.array([*(text.lower().strip("[]().?- ") in _PLACEHOLDERS for text in values.names), True])
    return values.field, np.where(is_missing[values.document_group_ids], -1, values.document_group_ids)


def _is_nested(value_ids: Ints, labels: Ints, all_labels: Ints) -> bool:
    """Return whether documents with the same value mostly have the same group, beyond chance (as in Cohen's kappa).

    Args:
        value_ids, labels: the value id and group id of each document that has both. Value ids are consecutive.
        all_labels: the group id of each document that has one.
    """
    _, cell_ids, cell_sizes = np.unique(
        value_ids * (labels.max() + 1) + labels, return_inverse=True, return_counts=True
    )
    value_sizes = np.bincount(value_ids)
    has_peer = value_sizes[value_ids] > 1
    observed = np.mean((cell_sizes[cell_ids[has_peer]] - 1) / (value_sizes[value_ids[has_peer]] - 1))
    expected = np.mean((np.bincount(all_labels)[labels[has_peer]] - 1) / (len(all_labels) - 1))
    kappa = (observed - expected) / (1 - expected)
    if kappa < (_MIN_NESTING if len(value_sizes) >= _MIN_ADEQUATE_UNITS else _MIN_NESTING_OF_FEW_VALUES):
        return False
    # One or two ties in a field such as the word count can fall within groups by chance.
    return bool(expected ** (kappa * (len(value_ids) - len(value_sizes))) <= _MAX_NULL_PROBABILITY)


def _is_nested_in_trend(value_ids: Ints, labels: Ints, group_values: Floats | None) -> bool:
    """Return whether each of many values spans a short range of a numeric field, as a president does of years."""
    value_sizes = np.bincount(value_ids)
    if group_values is None or len(group_values) < 3 or (value_sizes > 1).sum() < _MIN_ADEQUATE_UNITS:
        return False
    numbers = group_values[labels]
    residuals = numbers - (np.bincount(value_ids, numbers) / value_sizes)[value_ids]
    within_variance = (residuals**2).sum() / (len(numbers) - len(value_sizes))
    return bool(within_variance < (1 - _MIN_NESTING_OF_FEW_VALUES) * numbers.var())


def _describe_units(units: Units, document_value_ids: Ints, groups: Groups) -> str:
    has_group = groups.document_group_ids != NO_GROUP
    missing_count = int((has_group & (document_value_ids < 0)).sum())
    value_count = units.value_count - missing_count
    text = f"It has {value_count:,} value{'s' * (value_count != 1)}"
    if split_count := int((np.unique(units.value_ids, return_counts=True)[1] > 1).sum()):
        text += f", {split_count:,} of them in more than one group"
    if missing_count:
        text += f"; each document without one ({missing_count:,}) is a unit of its own"
    return text + "."
