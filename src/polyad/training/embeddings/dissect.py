"""A reader for the matrices of the DISSECT toolkit.

A .sm file has a row, a column and a value on each line. A .dm file has a row and all its values. Files of the
same name that end in .rows and .cols, if there are any, select the rows and columns and give their order.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import coo_array, csr_array

from polyad.corpus.formats.sources import NOT_UTF8_MESSAGE, strip_compression_suffix
from polyad.corpus.formats.streams import open_source
from polyad.errors import InputError

_SEPARATOR_HINT = "separated by spaces or tabs"


class LabeledMatrix(NamedTuple):
    rows: list[str]
    columns: list[str]
    values: csr_array


def read_dissect(path: Path) -> LabeledMatrix:
    """Read a .sm or .dm matrix. Duplicate cells of a .sm file are summed."""
    lines = _read_fields(path)
    if lines.is_empty():
        raise InputError(f"{path} is empty.")
    base_path = strip_compression_suffix(path)
    rows, columns = _read_labels(base_path.with_suffix(".rows")), _read_labels(base_path.with_suffix(".cols"))
    if base_path.suffix.lower() == ".sm":
        cells = _parse_sparse_cells(path, lines)
    else:
        first_line = lines["fields"][0]
        columns = columns or [str(index) for index in range(max(len(first_line) - 1, 1))]
        cells = _parse_dense_cells(path, lines, columns)
    cells = cells.with_columns(pl.col("value").cast(pl.Float64, strict=False))
    is_finite = pl.col("value").is_finite().fill_null(False)
    _reject_lines(path, cells.filter(~is_finite), "expected finite numbers, with a point before any decimals")

    rows = rows or cells["row"].unique(maintain_order=True).to_list()
    columns = columns or cells["column"].unique(maintain_order=True).to_list()
    indexed = cells.select(
        pl.col("row").replace_strict(rows, range(len(rows)), default=None),
        pl.col("column").replace_strict(columns, range(len(columns)), default=None),
        "value",
    ).drop_nulls()
    row, column, value = (series.to_numpy() for series in indexed)
    matrix = coo_array((value, (row, column)), shape=(len(rows), len(columns)))
    return LabeledMatrix(rows, columns, matrix.tocsr())


def _parse_sparse_cells(path: Path, lines: pl.DataFrame) -> pl.DataFrame:
    """Return the columns line, row, column and value (as text), from lines that each hold one cell."""
    fields = pl.col("fields").list
    _reject_lines(
        path, lines.filter(fields.len() != 3), f"expected a row, a column and a number, {_SEPARATOR_HINT}"
    )
    return lines.select("line", row=fields.get(0), column=fields.get(1), value=fields.get(2))


def _parse_dense_cells(path: Path, lines: pl.DataFrame, columns: list[str]) -> pl.DataFrame:
    """Return the columns line, row, column and value (as text), from lines that each hold one row."""
    fields = pl.col("fields").list
    invalid_lines = lines.filter(fields.len() != 1 + len(columns))
    _reject_lines(path, invalid_lines, f"expected a row and {len(columns)} numbers, {_SEPARATOR_HINT}")
    cells = lines.select("line", row=fields.get(0), value=fields.slice(1)).explode("value")
    return cells.with_columns(column=pl.Series(columns).gather(np.tile(np.arange(len(columns)), len(lines))))


def _read_fields(path: Path) -> pl.DataFrame:
    """Return the line number and the fields of each non-blank line."""
    with open_source(path) as (content, _):
        data = content.read()
    try:
        text = data.decode().replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: {NOT_UTF8_MESSAGE}") from error
    fields: pl.Series = pl.Series([text]).str.split("\n")[0].str.extract_all(r"[^ \t]+")
    return fields.to_frame("fields").with_row_index("line", 1).filter(pl.col("fields").list.len() > 0)


def _read_labels(path: Path) -> list[str]:
    if not path.exists():
        return []
    lines = _read_fields(path).with_columns(label=pl.col("fields").list.first())
    _reject_lines(path, lines.filter(~pl.col("label").is_first_distinct()), "this label is listed twice")
    return lines["label"].to_list()


def _reject_lines(path: Path, invalid_lines: pl.DataFrame, message: str) -> None:
    """Raise InputError for the first of `invalid_lines`, if there is one."""
    if len(invalid_lines):
        raise InputError(f"{path}, line {invalid_lines['line'][0]}: {message}.")
