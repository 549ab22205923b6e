"""The source of a stimulus table, and the conversion between the fields of its columns and --column options."""

import re
import zlib
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import ParseError, fromstring
from zipfile import BadZipFile, ZipFile

from polyad.errors import InputError, SettingsError
from polyad.utils.column_headers import StimulusField, match_stimulus_field
from polyad.utils.table_reader import Table
from polyad.workflows.stimuli.column_detection import detect_layout
from polyad.workflows.stimuli.input_files import open_stimuli
from polyad.workflows.stimuli.named_columns import NamedColumns
from polyad.workflows.stimuli.rows import Rows

ColumnFields = list[list[str]]  # per column, its field names as in --column: "sentence", "verb2"
_MAX_WORKBOOK_XML_BYTES = 1 << 20  # read from the workbook entry that lists the sheets
_VALID_SELECTIONS = (
    "A stimulus is a sentence, or a verb with other roles, or an adjective and a noun. "
    "It may have a target and a second version."
)


class TableSource(NamedTuple):
    """A file, and the arguments of `open_stimuli` that override detection."""

    path: Path
    sheet: str | None = None
    header_row: int | None = None
    separator: str | None = None

    def read(self, named_columns: NamedColumns) -> tuple[Table, Rows]:
        return open_stimuli(self.path, named_columns, self.sheet, self.header_row, self.separator)


def read_sheet_names(path: Path) -> list[str]:
    """Return the sheet names, or [] if `path` is not a valid workbook. The table reader reports that error."""
    try:
        with ZipFile(path) as archive, archive.open("xl/workbook.xml") as file:
            workbook = fromstring(file.read(_MAX_WORKBOOK_XML_BYTES))
        return [sheet.attrib["name"] for sheet in workbook.iterfind(".//{*}sheet")]
    except (BadZipFile, KeyError, ParseError, zlib.error):
        return []


def detect_column_fields(rows: Rows, named_columns: NamedColumns | None = None) -> ColumnFields:
    """Return the fields that layout detection assigns to each column. All are empty if detection fails."""
    column_fields: ColumnFields = [[] for _ in rows.header]
    try:
        versions = detect_layout(rows, named_columns or {}).versions
    except (InputError, SettingsError):
        return column_fields
    for version_index, version in enumerate(versions):
        for field, columns in version.items():
            if version_index == 0 or columns != versions[0].get(field):
                for column_index in columns:
                    column_fields[column_index].append(StimulusField(version_index, field).name)
    return column_fields


def resolve_column_fields(rows: Rows, column_fields: ColumnFields) -> NamedColumns:
    """Return the --column options that assign exactly `column_fields` to the columns of `rows`.

    Raises:
        InputError: if scoring with those options would ignore a selected column, or use another.
    """
    names_by_field: dict[str, list[str]] = {}
    for column_index, field_names in enumerate(column_fields):
        for field_name in field_names:
            names_by_field.setdefault(field_name, []).append(rows.get_column_name(column_index))
    if not names_by_field:
        raise InputError("No column is selected as the stimulus. Select one under “Columns”.")
    selection = "; ".join(
        f"{field_name}: {', '.join(map(repr, names))}" for field_name, names in names_by_field.items()
    )
    for field_name, names in names_by_field.items():
        if len(names) > 1 and not field_name.startswith("sentence"):
            raise InputError(
                f"Only one column can be the {field_name}, got {' and '.join(map(repr, names))}."
            )
        if len(names) > 1 and re.search(r"[+,]|\.\.", " ".join(names)):
            # In a command, these characters would be taken for separators of headers.
            names[:] = [f"#{index + 1}" for index, fields in enumerate(column_fields) if field_name in fields]
    # An unassigned field is excluded explicitly, or its conventional header would still be detected.
    for field in filter(None, map(match_stimulus_field, rows.header)):
        names_by_field.setdefault(field.name, [])
    for selected, actual in zip(column_fields, detect_column_fields(rows, names_by_field), strict=True):
        # A target that completes its sentence is also a part of that sentence.
        if bool(selected) != bool(actual) or not set(selected) <= set(actual):
            raise InputError(f"These columns cannot be scored together ({selection}). {_VALID_SELECTIONS}")
    return names_by_field
