"""The form that says how to read a stimulus table and what each column contains, and its conversion to options."""

from collections.abc import Mapping
from functools import partial
from itertools import chain

from polyad.errors import InputError
from polyad.explorer.pages.common import run_job, update_context
from polyad.explorer.uploads import Upload
from polyad.utils.column_headers import STIMULUS_FIELDS
from polyad.utils.table_reader import normalize_header
from polyad.workflows.stimuli.design import get_version_condition
from polyad.workflows.stimuli.rows import Rows
from polyad.workflows.views.stimuli_report import ScoreOptions
from polyad.workflows.views.stimulus_columns import (
    ColumnFields,
    TableSource,
    detect_column_fields,
    read_sheet_names,
    resolve_column_fields,
)

_MAX_FORM_COLUMNS = 200
_PREVIEW_CELL_COUNT = 3
# Design field -> the normalized headers that are detected as it.
_DESIGN_HEADERS = {
    "condition": ("condition", "cond"),
    "item": ("item", "itemid", "itemnum", "itemnumber", "itemno"),
}
# The options of a column's <select>. A space separates two fields of one column.
_SECOND_VERSION_FIELDS = ["sentence2", "target2", "subject2", "verb2", "object2"]
_FIELD_OPTIONS = [*_DESIGN_HEADERS, *STIMULUS_FIELDS, "sentence target", *_SECOND_VERSION_FIELDS]


def parse_score_options(upload: Upload, parameters: Mapping[str, str], blocking: bool) -> ScoreOptions:
    """Convert the form's `parameters`, and add the form to the template context.

    The result has --column options only if the user changed the detected fields.
    """
    (path,) = upload.list_files()
    update_context("scores.html", upload=upload, sheets=read_sheet_names(path))
    header_row = _parse_header_row(parameters.get("header_row", "").strip())
    source = TableSource(
        path, parameters.get("sheet") or None, header_row, parameters.get("separator") or None
    )
    _, rows = run_job((upload.id, "table", source), partial(source.read, {}), blocking)

    detected_fields = detect_column_fields(rows)
    column_fields = _add_design_fields(rows.header, detected_fields)
    if is_submitted := "submitted" in parameters:
        for column_index in range(min(len(column_fields), _MAX_FORM_COLUMNS)):
            column_fields[column_index] = parameters.get(f"column{column_index}", "").split()
    text_fields = [[field for field in fields if field not in _DESIGN_HEADERS] for fields in column_fields]
    has_versions = any(field[-1].isdigit() for field in chain(*text_fields))
    by_version = has_versions and ("versions" in parameters or not is_submitted)
    _prepare_form(rows, column_fields, detected_fields)
    update_context(has_versions=has_versions, by_version=by_version)

    conditions, items = (
        [rows.get_column_name(index) for index, fields in enumerate(column_fields) if field in fields]
        for field in ("condition", "item")
    )
    if len(items) > 1:
        raise InputError(f"Only one column can be the item, got {len(items)}.")
    if by_version:
        conditions.append(get_version_condition(rows.header))
    column_options = {} if text_fields == detected_fields else resolve_column_fields(rows, text_fields)
    return ScoreOptions(source, column_options, conditions, items[0] if items else None)


def _parse_header_row(text: str) -> int | None:
    if text and not (text.isdecimal() and len(text) < 10):
        raise InputError(f"The header row must be a row number, or 0 for no header, got {text[:20]!r}.")
    return int(text) if text else None


def _prepare_form(rows: Rows, column_fields: ColumnFields, detected_fields: ColumnFields) -> None:
    columns = [
        (header, " ".join(column_fields[column_index]), rows.sample_cells(column_index)[:_PREVIEW_CELL_COUNT])
        for column_index, header in enumerate(rows.header[:_MAX_FORM_COLUMNS])
    ]
    detected_options = [" ".join(fields) for fields in detected_fields if fields]
    update_context(columns=columns, field_options=list(dict.fromkeys([*_FIELD_OPTIONS, *detected_options])))


def _add_design_fields(headers: list[str], detected_fields: ColumnFields) -> ColumnFields:
    """Assign "condition" and "item" each to the first unassigned column with one of its _DESIGN_HEADERS."""
    column_fields = list(detected_fields)
    for field, design_headers in _DESIGN_HEADERS.items():
        for column_index, header in enumerate(headers):
            if normalize_header(header) in design_headers and not detected_fields[column_index]:
                column_fields[column_index] = [field]
                break
    return column_fields
