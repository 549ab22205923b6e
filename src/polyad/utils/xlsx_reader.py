"""The xlsx backend of `table_reader`, which imports it on demand because openpyxl is slow to import."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook
from openpyxl.worksheet.cell_range import CellRange

from polyad.errors import InputError

MAX_MERGED_CELLS = 500_000  # to copy a workbook, openpyxl creates an object for each merged or linked cell

_CELL_RANGE = re.compile(rb"""<(?:\w+:)?(mergeCell|hyperlink)\s[^<>]*?\bref=["']([^"'<>]+)""")


class WorkbookReader:
    """An xlsx file, loaded twice because openpyxl returns either the formulas or their cached results."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._content = path.read_bytes()  # openpyxl would keep the file open
        self._results = load_workbook(io.BytesIO(self._content), read_only=True, data_only=True)
        self._formulas = load_workbook(io.BytesIO(self._content), read_only=True)
        self.merged_ranges = self._read_merged_ranges()
        self.uncached_cells: dict[
            str, list[str]
        ] = {}  # per sheet, the addresses of formulas without a result

    @property
    def sheet_names(self) -> list[str]:
        return [worksheet.title for worksheet in self._results.worksheets]

    def iter_rows(self, sheet: str) -> Iterator[list[Any]]:
        """Yield each row's values, without trailing empty cells. A formula gives its cached result, or None."""
        results, formulas = self._results[sheet], self._formulas[sheet]
        # Some programs store dimensions that are too small.
        results.reset_dimensions()
        formulas.reset_dimensions()
        uncached_cells = self.uncached_cells[sheet] = []
        for result_cells, formula_cells in zip(results.rows, formulas.rows, strict=True):
            # A cached empty string has no value either, but has the type "str".
            uncached_cells.extend(
                formula.coordinate
                for result, formula in zip(result_cells, formula_cells, strict=True)
                if formula.data_type == "f" and result.value is None and result.data_type != "str"
            )
            row = [cell.value for cell in result_cells]
            while row and formula_cells[len(row) - 1].value in (None, ""):
                row.pop()
            yield row

    def _read_merged_ranges(self) -> dict[str, list[CellRange]]:
        """Return each sheet's merged ranges, which openpyxl's read-only mode omits."""
        ranges: dict[str, list[CellRange]] = {sheet: [] for sheet in self.sheet_names}
        cell_count = 0
        with ZipFile(io.BytesIO(self._content)) as archive:
            for sheet in ranges:
                for match in _CELL_RANGE.finditer(archive.read(self._results[sheet]._worksheet_path)):
                    cell_range = CellRange(match[2].decode())
                    cell_count += cell_range.size["rows"] * cell_range.size["columns"]
                    if cell_count > MAX_MERGED_CELLS:
                        raise InputError(
                            f"{self._path} exceeds the limit of {MAX_MERGED_CELLS:,} merged or linked cells at "
                            f"{sheet}!{cell_range.coord}. Unmerge the range, or remove its link."
                        )
                    if match[1] == b"mergeCell":
                        ranges[sheet].append(cell_range)
        return ranges


def fill_merged_ranges(values: list[list[Any]], ranges: list[CellRange], body_start: int) -> None:
    """Copy the value of each of `ranges` to its other cells in the rectangular `values`, in place.

    Titles and headers, which precede the row `body_start`, and full-width section headings are only copied downwards.
    """
    for merged in ranges:
        top, left = merged.min_row - 1, merged.min_col - 1
        if top >= len(values) or left >= len(values[top]):
            continue
        right = min(merged.max_col, len(values[top]))
        if top < body_start or right - left == len(values[top]):
            right = left + 1
        for row in values[top : merged.max_row]:
            row[left:right] = [values[top][left]] * (right - left)
