"""Writing tables as CSV, TSV, xlsx, Parquet or JSON.

`save_tables` writes result frames, and `write_extended` copies a user's table with added columns. Both write
atomically, and neither lets a spreadsheet evaluate Polyad's text as a formula.
"""

import codecs
import csv
import datetime
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, cast

import numpy as np
import polars as pl

from polyad.errors import OutputError
from polyad.utils.atomic_io import check_file_target, write_atomically
from polyad.utils.table_reader import ABSENT, JSON_SUFFIXES, Table, is_workbook, read_bytes

MAX_SHEET_ROWS = 1_048_576
MAX_SHEET_COLUMNS = 16_384
MAX_SHEET_CELL_CHARACTERS = 32_767
_SHEET_VALUE_TYPES = (int, float, datetime.date, datetime.time)
_CONTROL_CHARACTER = r"[\x00-\x08\x0b\x0c\x0e-\x1f\uFFFE\uFFFF]"  # invalid in XML
# A spreadsheet evaluates a CSV cell that starts with = or @, or with a sign and then a name, bracket or operator.
_FORMULA = r"^\s*(?:[=@]|[-+].*[\p{L}(]|[-+][\d.,\s]+[-+*/^&])"
_DECIMAL_NUMBER = re.compile(r"\s*[-+]?\d+(?P<separator>[.,])\d+\s*")
_ADDED_COLUMN_DECIMALS = 4
_DIALECT_SAMPLE_BYTES = 1 << 16
_DIALECT_SAMPLE_ROWS = 1_000


class _Dialect(NamedTuple):
    separator: str
    has_bom: bool = True  # Excel needs a byte-order mark to decode UTF-8
    newline: str = "\n"
    is_quoted: bool = True
    has_decimal_comma: bool = False
    allows_exponents: bool = True


def _is_formula(text: pl.Expr) -> pl.Expr:
    """Return whether a spreadsheet would evaluate `text` in a CSV file. A number such as -1e5 is no formula."""
    is_number = text.str.replace(",", ".").cast(float, strict=False).is_not_null()
    return text.str.contains(_FORMULA) & ~is_number


def _escape_formula(text: pl.Expr) -> pl.Expr:
    """Prefix `text` with an apostrophe wherever a spreadsheet could evaluate it in a CSV file."""
    return text.str.replace(r"^(\s*[-+=@])", "'$1")


def check_table_suffix(path: Path) -> None:
    _check_suffix(path, (".csv", ".tsv", ".xlsx", ".parquet"))


def check_figure_suffix(path: Path) -> None:
    _check_suffix(path, (".pdf", ".svg", ".png"), "the figure ")


def _check_suffix(path: Path, suffixes: Sequence[str], label: str = "") -> None:
    if path.suffix.lower() not in suffixes:
        choices = f"{', '.join(suffixes[:-1])} or {suffixes[-1]}"
        raise OutputError(f"Cannot tell the format of {label}{path}. End its name with {choices}.")


def check_output(source: Path, output: Path) -> None:
    """Raise OutputError if `write_extended` could not write `output`, or would overwrite `source`."""
    is_stream = output.exists() and not output.is_file() and not output.is_dir()
    if not is_stream and output.suffix.lower() not in (".txt", *JSON_SUFFIXES):
        _check_suffix(output, (".csv", ".tsv", ".xlsx", ".jsonl"))
    if output.exists() and source.exists() and output.samefile(source):
        raise OutputError(f"{output} is the table to be read. Name another file for the result.")
    check_file_target(output)


def save_tables(tables: Iterable[pl.DataFrame], path: Path) -> None:
    """Write the concatenation of `tables`, which share a schema, in the format of the suffix of `path`."""
    check_table_suffix(path)
    with write_atomically(path) as staging_path:
        match path.suffix.lower():
            case ".xlsx":
                from polyad.utils.xlsx_writer import write_workbook

                write_workbook(_collect_sheet_rows(tables), staging_path)
            case ".parquet":
                _write_parquet(tables, staging_path)
            case suffix:
                dialect = _Dialect("\t" if suffix == ".tsv" else ",")
                chunks = (table.with_columns(_escape_formula(pl.col(pl.String))) for table in tables)
                first_chunk = next(chunks)
                header = pl.select(_escape_formula(pl.lit(pl.Series(first_chunk.columns)))).to_series()
                _write_delimited([header], chain([first_chunk], chunks), dialect, staging_path)


def write_extended(table: Table, added: pl.DataFrame, output: Path, rows: list[int] | None = None) -> None:
    """Write `table` to `output` with its cells unchanged, and with the columns of `added` on the right.

    Args:
        added: one row for each body row of `table`, or for each of `rows`.
        rows: indexes into the body rows. If given, only the header and these rows are written.
    """
    body_rows = table.get_body_rows()
    if rows is not None:
        table = table.select_rows([body_rows[row] for row in rows])
        body_rows = list(range(1, len(rows) + 1))
    added = _replace_control_characters(added).with_columns(pl.col(pl.Float64).round(_ADDED_COLUMN_DECIMALS))
    with write_atomically(output) as staging_path:
        if is_workbook(output):
            _extend_as_workbook(table, body_rows, added, staging_path)
        elif output.suffix.lower() in JSON_SUFFIXES:
            _write_json(_iter_records(table, body_rows, added), staging_path)
        else:
            _extend_as_delimited(table, body_rows, added, staging_path)


def _write_delimited(
    header_rows: Iterable[Iterable[str]], chunks: Iterable[pl.DataFrame], dialect: _Dialect, path: Path
) -> None:
    """Write `header_rows`, which may differ in length, and then the rows of `chunks`."""
    with path.open("w", encoding="utf-8-sig" if dialect.has_bom else "utf-8", newline="") as file:
        csv.writer(file, delimiter=dialect.separator, lineterminator=dialect.newline).writerows(header_rows)
        file.flush()
        for chunk in chunks:
            chunk.write_csv(
                cast(BinaryIO, file.buffer),
                include_header=False,
                separator=dialect.separator,
                line_terminator=dialect.newline,
                quote_style="necessary" if dialect.is_quoted else "never",
                float_scientific=None if dialect.allows_exponents else False,
                decimal_comma=dialect.has_decimal_comma,
            )


def _write_parquet(tables: Iterable[pl.DataFrame], path: Path) -> None:
    """Compress each of `tables` as it arrives, so that only one is uncompressed in memory at a time."""
    chunks = []
    for table in tables:
        buffer = io.BytesIO()
        table.write_parquet(buffer)
        chunks.append(buffer.getvalue())
    buffer = io.BytesIO()
    pl.scan_parquet(chunks).sink_parquet(buffer)
    path.write_bytes(buffer.getbuffer())


def _write_json(records: Iterable[dict[str, Any]], path: Path) -> None:
    """Write JSON Lines, or one array if the suffix of `path` is .json."""
    lines = [json.dumps(record, ensure_ascii=False, default=str) for record in records]
    text = "[\n" + ",\n".join(lines) + "\n]" if path.suffix.lower() == ".json" else "\n".join(lines)
    path.write_text(text + "\n", encoding="utf-8", errors="backslashreplace", newline="\n")


def _replace_control_characters(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(pl.col(pl.String).str.replace_all(_CONTROL_CHARACTER, " "))


def _collect_sheet_rows(tables: Iterable[pl.DataFrame]) -> Iterable[Iterable[Any]]:
    """Return the header and rows of `tables`. Raise OutputError if they exceed the limits of a sheet."""
    remedy = "Save as .csv or .parquet."
    chunks, row_count = [], 1  # the header
    for table in tables:
        chunks.append(_replace_control_characters(table).fill_nan(None))
        row_count += len(table)
        if row_count > MAX_SHEET_ROWS:
            raise OutputError(f"The table exceeds the limit of {MAX_SHEET_ROWS:,} rows per sheet. {remedy}")
    frame = pl.concat(chunks)
    header = pl.Series(frame.columns).str.replace_all(_CONTROL_CHARACTER, " ")
    for column in [header, *frame.select(pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String))]:
        for text in column.filter(column.str.len_chars() > MAX_SHEET_CELL_CHARACTERS):
            raise OutputError(f"The text {text[:40]!r} is too long for a cell. {remedy}")
    return chain([header], frame.iter_rows())


def _build_text_frame(table: Table) -> pl.DataFrame:
    """Return all rows of `table` as strings, with R's NAs restored."""
    columns = [table.get_column(column, range(len(table.rows))) for column in range(table.column_count)]
    for row, column in table.na_cells:
        columns[column][row] = "NA"
    return pl.DataFrame([pl.Series(str(index), cells, pl.String) for index, cells in enumerate(columns)])


def _validate_cells(table: Table, cells: pl.DataFrame, is_invalid: pl.Expr, message: str) -> None:
    """Raise OutputError, with `message` and the location in `table`, for the first invalid one of `cells`."""
    for row, column in np.argwhere(cells.select(is_invalid).to_numpy()):
        text = table.rows[row][column][:40]
        raise OutputError(f"{table.format_location(row)}: the cell {text!r} {message}.")


def _extend_as_delimited(table: Table, body_rows: list[int], added: pl.DataFrame, path: Path) -> None:
    cells = _build_text_frame(table)
    if table.values is not None:
        message = "would be run as a formula if a spreadsheet opened it as CSV. Write an .xlsx file instead"
        _validate_cells(table, cells, _is_formula(pl.all()), message)
    header_rows = [*table.rows[: table.header_index], [*cells.row(table.header_index), *added.columns]]
    body_start = table.header_index + 1
    body = cells[body_start:].select(pl.all().replace("", None))  # Polars would quote an empty string
    if added.width:
        added = added.with_columns(_escape_formula(pl.col(pl.String)))
        if len(added) < len(body):  # empty rows and repeated headers get an appended row of nulls
            source_rows = np.full(len(body), len(added))
            source_rows[np.subtract(body_rows, body_start)] = np.arange(len(added))
            added = pl.concat([added, added.clear(1)])[source_rows]
        body = body.hstack(added)
    _write_delimited(header_rows, [body], _detect_dialect(table, path), path)


def _detect_dialect(table: Table, output: Path) -> _Dialect:
    """Return the dialect of the source of `table`, changing the separator if the suffix of `output` requires it."""
    suffix, separator = output.suffix.lower(), table.separator
    if suffix == ".tsv":
        separator = "\t"
    elif suffix == ".csv" and separator == "\t":
        separator = ","
    prefix = b"" if table.sheet is not None else read_bytes(table.path)[:_DIALECT_SAMPLE_BYTES]
    return _Dialect(
        separator,
        has_bom=table.sheet is not None or prefix.startswith(codecs.BOM_UTF8),
        newline="\r\n" if b"\r\n" in prefix else "\n",
        is_quoted=table.is_quoted or separator != "\t",
        has_decimal_comma=separator != "," and _has_decimal_comma(table),
        allows_exponents=False,
    )


def _has_decimal_comma(table: Table) -> bool:
    """Decide by the numbers in `table`. Without any, follow Excel, which pairs decimal commas with semicolons."""
    cells = chain.from_iterable(
        islice(table.rows, table.header_index, table.header_index + _DIALECT_SAMPLE_ROWS)
    )
    separators = {match["separator"] for cell in cells if (match := _DECIMAL_NUMBER.fullmatch(cell))}
    return separators == {","} or (table.separator == ";" and separators != {"."})


def _iter_records(table: Table, body_rows: list[int], added: pl.DataFrame) -> Iterator[dict[str, Any]]:
    column_count = max(len(table.rows[row]) for row in [table.header_index, *body_rows])
    header = zip_longest(range(column_count), table.rows[table.header_index])
    keys = [name or f"column{index + 1}" for index, name in header]
    if len(set(keys)) < column_count:
        location = table.format_location(table.header_index)
        raise OutputError(f"{location}: two columns have the same name. Rename one, or write a .csv file.")
    values = table.values or table.rows
    na_cells = set(table.na_cells)
    for index, row in enumerate(body_rows):
        record = {
            keys[column]: None if (row, column) in na_cells else value
            for column, value in enumerate(values[row])
            if value is not ABSENT
        }
        yield record | added.row(index, named=True) if added.width else record


def _extend_as_workbook(table: Table, body_rows: list[int], added: pl.DataFrame, path: Path) -> None:
    from polyad.utils.xlsx_writer import extend_workbook, write_workbook

    column_count = table.column_count
    if len(table.rows) > MAX_SHEET_ROWS or column_count + added.width > MAX_SHEET_COLUMNS:
        raise OutputError(f"{table.path} exceeds the row or column limit of a sheet. Write a .csv file.")
    added_cells = {table.header_index: tuple(added.columns)} | dict(
        zip(body_rows, added.iter_rows(), strict=False)
    )
    if table.sheet is not None and not table.is_modified:
        extend_workbook(table, added_cells, path)
        return
    is_too_long = pl.all().str.len_chars() > MAX_SHEET_CELL_CHARACTERS
    message = "is too long for a workbook or contains a control character. Write a .csv file instead"
    is_invalid = is_too_long | pl.all().str.contains(_CONTROL_CHARACTER)
    _validate_cells(table, _build_text_frame(table), is_invalid, message)

    def build_row(row: int) -> list[Any]:
        # JSON arrays and objects have no cell type, so their text is written.
        pairs = zip((table.values or table.rows)[row], table.rows[row], strict=True)
        cells = [value if text and isinstance(value, _SHEET_VALUE_TYPES) else text for value, text in pairs]
        return [*cells, *[None] * (column_count - len(cells)), *added_cells.get(row, ())]

    write_workbook(map(build_row, range(len(table.rows))), path)
