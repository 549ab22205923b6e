"""The xlsx backend of `table_writer`, which imports it on demand because openpyxl is slow to import."""

import logging
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook, load_workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.datetime import to_excel
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.worksheet.table import TableColumn

from polyad.utils.table_reader import Table

_logger = logging.getLogger(__name__)
# A formula cell as openpyxl writes it: address, style, formula and an empty value.
_FORMULA_CELL = re.compile(
    rb'<c r="(?P<address>[A-Z]+\d+)"(?P<style>(?: s="\d+")?)>'
    rb"(?P<formula><f[^<>]*/>|<f[^<>]*>[^<]*</f>)<v ?(?:/>|></v>)</c>"
)
# The xlsx result type for each openpyxl data type. All others are numeric.
_RESULT_TYPES = {"s": b"str", "e": b"e", "b": b"b"}
_MAX_EXACT_INTEGER = 10**15 - 1  # a spreadsheet keeps 15 significant digits


def write_workbook(rows: Iterable[Iterable[Any]], path: Path) -> None:
    """Stream `rows` to a new workbook of one sheet."""
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()

    def create_cell(value: Any) -> Any:
        if isinstance(value, str) or _is_long_integer(value):
            return _disable_formula(WriteOnlyCell(sheet, str(value))) if value else None
        return value

    for row in rows:
        sheet.append(list(map(create_cell, row)))
    workbook.save(path)


def extend_workbook(table: Table, added_cells: Mapping[int, Sequence[Any]], path: Path) -> None:
    """Copy the workbook of `table`, with all sheets, styles and formulas, and append `added_cells` by row index."""
    with warnings.catch_warnings(action="ignore"):  # openpyxl warns about styles and extensions
        workbook = load_workbook(table.path, rich_text=True)
        sheet = workbook[table.sheet]
        merged_ends = [
            merged.max_col for merged in sheet.merged_cells.ranges if merged.max_row > table.header_index
        ]
        start_column = max([table.column_count, *merged_ends]) + 1  # openpyxl's indexes are 1-based
        for row, values in enumerate(table.values or [], 1):
            for column, value in enumerate(values, 1):
                if _is_long_integer(value) and sheet.cell(row, column).value == value:
                    sheet.cell(row, column, str(value))  # openpyxl would round it
        _extend_filters(sheet, table.header_index + 1, start_column, added_cells[table.header_index])
        for row, cells in added_cells.items():
            for column, value in enumerate(cells, start_column):
                if value is not None and value != "":
                    _disable_formula(sheet.cell(row + 1, column, value))
        workbook.save(path)
        member_names = {worksheet.title: worksheet.path.lstrip("/") for worksheet in workbook.worksheets}
        _restore_cached_results(table.path, path, member_names)
    with ZipFile(table.path) as archive:
        if any(name.startswith("xl/drawings/drawing") for name in archive.namelist()):
            _logger.warning("The scored copy may lack some charts or drawings of %s.", table.path)


def _is_long_integer(value: Any) -> bool:
    return isinstance(value, int) and abs(value) > _MAX_EXACT_INTEGER


def _extend_filters(sheet: Any, header_row: int, start_column: int, names: Sequence[str]) -> None:
    """Extend the filter and the Excel table at `header_row` over the new columns, so that sorting moves them too."""

    def extend_range(owner: Any) -> None:
        cell_range = CellRange(owner.ref)
        cell_range.max_col = max(cell_range.max_col, start_column + len(names) - 1)
        owner.ref = cell_range.coord

    if sheet.auto_filter.ref and range_boundaries(sheet.auto_filter.ref)[1] is not None:
        extend_range(sheet.auto_filter)
    for excel_table in sheet.tables.values():
        _, top, right, _ = range_boundaries(excel_table.ref)
        if (top, right) != (header_row, start_column - 1):  # each column of an Excel table needs a header
            continue
        extend_range(excel_table)
        if excel_table.autoFilter:
            extend_range(excel_table.autoFilter)
        first_id = max(column.id for column in excel_table.tableColumns) + 1
        excel_table.tableColumns.extend(
            TableColumn(index, name=name) for index, name in enumerate(names, first_id)
        )


def _disable_formula(cell: Any) -> Any:
    """Type a string `cell` as text, and return it. openpyxl would store "=1+1" as a formula."""
    if isinstance(cell.value, str):
        cell.data_type = "s"
    return cell


def _restore_cached_results(source: Path, output: Path, member_names: dict[str, str]) -> None:
    """Copy the cached results of the formulas in `source` into the XML of `output`.

    openpyxl writes a formula without its result. A spreadsheet recomputes it, but R and pandas would read an
    empty cell. `member_names` maps each sheet title to its archive member in `output`.
    """
    with ZipFile(output) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    formula_sheets = {
        title: name for title, name in member_names.items() if _FORMULA_CELL.search(members[name])
    }
    if not formula_sheets:
        return
    results = load_workbook(source, data_only=True)
    for title, name in formula_sheets.items():
        members[name] = _FORMULA_CELL.sub(partial(_insert_cached_result, results[title]), members[name])
    with ZipFile(output, "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def _insert_cached_result(result_sheet: Any, match: re.Match[bytes]) -> bytes:
    """Return the XML of the formula cell in `match`, with its value from `result_sheet`."""
    address, style, formula = match.groups()
    cell = result_sheet[address.decode()]
    if cell.value is None:
        is_empty_string = cell.data_type == "str"
        return b'<c r="%b"%b t="str">%b<v></v></c>' % match.groups() if is_empty_string else match[0]
    value = to_excel(cell.value, result_sheet.parent.epoch) if cell.is_date else cell.value
    text = escape(str(int(value) if isinstance(value, bool) else value)).encode()
    result_type = _RESULT_TYPES.get(cell.data_type, b"n")
    return b'<c r="%b"%b t="%b">%b<v>%b</v></c>' % (address, style, result_type, formula, text)
