"""The columns that a user assigns to the parts of a stimulus, as in --column sentence=A+B."""

import re
from collections.abc import Mapping, Sequence

from polyad.errors import InputError, SettingsError
from polyad.utils.column_headers import STIMULUS_FIELDS, StimulusField, match_stimulus_field
from polyad.workflows.stimuli.rows import as_names, format_ambiguous_name, resolve_column_name

# Maps a part to a header, to several joined by "+", or to a range such as "Word1..Word7". "" omits the part.
# A 1-based position, such as "#3", may replace a header.
NamedColumns = Mapping[str, str | Sequence[str]]
FieldColumns = dict[StimulusField, list[int]]

_POSITION = re.compile(r"(?:^|[+,.])\s*#\d+\s*(?:$|[+,.])")


def has_positions(spec: str | Sequence[str]) -> bool:
    """Return whether a value of NamedColumns refers to any column by position."""
    return any(map(_POSITION.search, as_names(spec)))


def resolve_named_columns(header: Sequence[str], named_columns: NamedColumns) -> FieldColumns | None:
    """Return the column indexes of each field in `named_columns`, or None if `header` lacks one."""
    if not isinstance(named_columns, Mapping):
        raise SettingsError(
            f'columns must be a dict such as {{"sentence": "Item text"}}, got {named_columns!r}.'
        )
    fields = {}
    for part, names in named_columns.items():
        if (field := match_stimulus_field(part)) is None:
            choices = f"{', '.join(STIMULUS_FIELDS)}, with the suffix 2 for a second version"
            raise SettingsError(f"The part of a column must be one of {choices}; got {part!r}.")
        columns = (
            _parse_column_spec(header, names) if isinstance(names, str) else _lookup_names(header, names)
        )
        if columns is None:
            return None
        if len(columns) > 1 and field.part != "sentence":
            raise SettingsError(f"Only a sentence can span several columns, got {part}={names!r}.")
        fields[field] = columns
    return fields


def _parse_column_spec(header: Sequence[str], spec: str) -> list[int] | None:
    if not spec:
        return []
    is_literal = spec.strip() in map(str.strip, header)  # a header may itself contain "+" or ".."
    if is_literal or (not has_positions(spec) and resolve_column_name(header, spec)):
        return _lookup_names(header, [spec])
    if ".." not in spec:
        return _lookup_names(header, re.split("[+,]", spec))
    bounds = _lookup_names(header, spec.split("..", 1))
    return list(range(bounds[0], bounds[1] + 1)) if bounds and bounds[0] <= bounds[1] else None


def _lookup_names(header: Sequence[str], names: Sequence[str]) -> list[int] | None:
    """Return the column of each of `names`. A repeated header must be named once per column, as in NP+V+NP."""
    matches = [resolve_column_name(header, name) for name in names]
    if not all(matches):
        return None
    for name, columns in zip(names, matches, strict=True):
        if len(columns) > 1 and matches.count(columns) != len(columns):
            raise InputError(format_ambiguous_name(name, columns))
    return [columns[matches[:index].count(columns) % len(columns)] for index, columns in enumerate(matches)]
