"""Reading xlsx and delimited text tables, with detection of the separator, title rows and empty rows."""

import csv
import datetime
import io
import logging
import math
import re
import unicodedata
import warnings
import zlib
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from polyad.errors import InputError
from polyad.utils.file_signatures import XLSX_TYPE, identify_file_type
from polyad.utils.header_detection import (
    HEADER_SEARCH_ROWS,
    LOOKAHEAD_ROWS,
    Header,
    HeaderPredicate,
    find_header,
    select_separator,
)

COMPRESSION_SUFFIXES = {".gz", ".bz2", ".xz", ".zst"}
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
SEPARATORS = "\t;,|"
MAX_BYTES = 256 << 20  # of a text file or workbook, after decompression
MAX_CELLS = 30_000_000  # in the table's bounding rectangle, so one distant cell can exceed it
MAX_CELL_CHARACTERS = 50_000_000
ABSENT: Any = object()  # in `Table.values`, the value of a key that a JSON record lacks

_NA_SENTINEL = "\0"  # replaces R's unquoted NA during parsing; `read_text` rejects it in the input
_EMPTY_ROW = re.compile(r"[-=`\s]*")  # includes a ruler of dashes and a closing code fence
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_UNSUPPORTED_SUFFIXES = (".xls", ".xlsb", ".xlsm", ".ods", ".numbers")
_logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Table:
    """All rows of a file, with each cell's text unchanged.

    Attributes:
        lines: the line number on which each row ends.
        header: the index of the header row.
        sheet: the sheet name, for a workbook.
        is_quoted: False for plain TSV, in which a quotation mark is literal text.
        na_cells: the (row, column) of each of R's unquoted NAs, which are read as "".
        values: the typed cell values, if the format has types.
        is_modified: whether rows were added or removed after reading.
    """

    path: Path
    rows: list[list[str]]
    line_numbers: list[int]
    separator: str
    header_index: int
    sheet: str | None = None
    is_quoted: bool = True
    na_cells: tuple[tuple[int, int], ...] = ()
    values: list[list[Any]] | None = None
    is_modified: bool = False

    def __post_init__(self) -> None:
        _check_cell_count(self.path, len(self.rows), self.column_count)

    @property
    def column_count(self) -> int:
        return max(map(len, self.rows))

    def format_location(self, row: int) -> str:
        return f"{self.path}, {'line' if self.sheet is None else 'row'} {self.line_numbers[row]}"

    def get_body_rows(self) -> list[int]:
        """Return the indexes of the rows below the header, excluding empty rows, rulers and repeated headers."""
        header = self.rows[self.header_index]
        indexed_rows = enumerate(self.rows[self.header_index :], self.header_index)
        return [
            index for index, row in indexed_rows if row != header and not _EMPTY_ROW.fullmatch("".join(row))
        ]

    def get_column(self, column: int, rows: Iterable[int]) -> list[str]:
        """Return the cells of `column` in `rows`, with "" for a row that is too short."""
        selected_rows = (self.rows[row] for row in rows)
        return [cells[column] if column < len(cells) else "" for cells in selected_rows]

    def select_rows(self, rows: list[int]) -> "Table":
        """Return a table of the header followed by `rows`, which may contain duplicates."""
        rows = [self.header_index, *rows]
        na_columns = defaultdict(list)
        for row, column in self.na_cells:
            na_columns[row].append(column)
        na_cells = [(index, column) for index, row in enumerate(rows) for column in na_columns.get(row, ())]
        return replace(
            self,
            rows=[self.rows[row] for row in rows],
            line_numbers=[self.line_numbers[row] for row in rows],
            header_index=0,
            na_cells=tuple(na_cells),
            values=self.values and [self.values[row] for row in rows],
            is_modified=True,
        )

    def find_overlong_rows(self, rows: list[int]) -> dict[int, str]:
        """Map each of `rows` with more cells than the header, due to an unquoted separator, to a message."""
        header_length = len(self.rows[self.header_index])
        remedy = f"Put quotation marks round cells that hold {self.separator!r}."
        overlong_rows = (row for row in rows if "".join(self.rows[row][header_length:]).strip())
        return dict.fromkeys(overlong_rows, f"has more cells than the header. {remedy}")

    def validate_row_lengths(self, rows: list[int]) -> None:
        for row, message in self.find_overlong_rows(rows).items():
            raise InputError(f"{self.format_location(row)} {message}")


class NoHeaderError(InputError):
    """None of the first HEADER_SEARCH_ROWS rows is the expected header."""


def read_bytes(path: Path) -> bytes:
    """Return the content of `path`, decompressed if its suffix is in COMPRESSIONS."""
    try:
        _check_byte_count(path, path.stat().st_size)
        return _decompress_file(path) if path.suffix.lower() in COMPRESSION_SUFFIXES else path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def read_text(path: Path) -> str:
    """Decode `read_bytes(path)` as UTF-8, removing any byte-order mark."""
    content = read_bytes(path)
    if file_type := identify_file_type(content):
        raise InputError(f"{path} is {file_type}, not plain text. Save its content as UTF-8 text or CSV.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from error
    if "\0" in text:
        raise InputError(f"{path} contains null bytes, so it is not UTF-8 text. Save it as CSV UTF-8.")
    return text


def _decompress_file(path: Path) -> bytes:
    from xopen import xopen

    with path.open("rb") as compressed_file:
        try:
            with xopen(compressed_file, "rb", threads=0) as file:
                content = file.read(MAX_BYTES + 1)
        except Exception as error:  # each decompressor raises different exception classes
            raise InputError(f"{path} is truncated or corrupt: {error}") from error
    _check_byte_count(path, len(content))
    return content


def read_table(
    path: Path,
    is_header: HeaderPredicate | None,
    expected: str,
    sheet: str | None = None,
    separators: str = SEPARATORS,
    header_index: int | None = None,
) -> Table:
    """Read the table whose header is the row that best labels the rows below it.

    Args:
        is_header: a condition on that row, or None for any header.
        expected: a description of that header, for the NoHeaderError.
        sheet: the sheet name. Required if several sheets of a workbook have such a header.
        separators: the candidate separators of a text file.
        header_index: the 0-based index of the header, to disable its detection.
    """
    _validate_file_type(path)
    search = _HeaderSearch(is_header, header_index)
    if is_workbook(path):
        table = _read_workbook(path, search, sheet)
    elif sheet is None:
        table = _read_delimited(path, search, separators)
    else:
        raise InputError(f"{path} is not an .xlsx workbook, so it has no sheet {sheet!r}.")
    if table is None:
        location = (
            f"its first {HEADER_SEARCH_ROWS} rows" if header_index is None else f"row {header_index + 1}"
        )
        raise NoHeaderError(f"{path} has no header in {location}. It needs {expected}.")
    return table


@dataclass(frozen=True)
class _HeaderSearch:
    """The `is_header` and `header_index` of `read_table`."""

    is_header: HeaderPredicate | None
    header_index: int | None

    @property
    def row_count(self) -> int:
        """The count of leading rows that `find_header` needs."""
        return min(self.header_index or HEADER_SEARCH_ROWS, MAX_CELLS) + LOOKAHEAD_ROWS

    def find_header(self, rows: list[list[str]]) -> Header | None:
        if self.header_index is None:
            return find_header(rows, self.is_header)
        row = rows[self.header_index] if self.header_index < len(rows) else []
        is_valid = "".join(row).strip() and (self.is_header is None or self.is_header(row))
        return Header(self.header_index, is_recognized=True) if is_valid else None


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def _validate_file_type(path: Path) -> None:
    """Raise InputError if the signature or suffix of `path` is that of a format other than text or xlsx."""
    remedy = "save it as .xlsx or as CSV UTF-8"
    with suppress(OSError):  # the reader reports it
        file_type = identify_file_type(path) if path.is_file() else None
        if file_type and not (file_type == XLSX_TYPE and is_workbook(path)):
            raise InputError(f"{path} is {file_type}. To read a table in it, {remedy}.")
    if path.suffix.lower() in _UNSUPPORTED_SUFFIXES:  # web exports named .xls are often HTML
        raise InputError(f"Cannot read {path}: {remedy}.")


def _read_delimited(path: Path, search: _HeaderSearch, separators: str) -> Table | None:
    text = read_text(path)
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    samples = {separator: _parse_leading_rows(text, separator, search.row_count) for separator in separators}
    headers = {
        separator: header for separator, rows in samples.items() if (header := search.find_header(rows))
    }
    if not headers:
        return None
    separator = select_separator(
        samples, {separator: header.row_index for separator, header in headers.items()}
    )
    header_index, is_recognized = headers[separator]
    if not is_recognized:
        return None
    if re.match(rf'"[^"\n]*"(?:[{separator}]"[^"\n]*")*\r?\n', text):  # R quotes every header cell
        return _parse_r_table(path, text, separator, header_index)
    if separator == "\t" and '"' in text:
        return _parse_tsv(path, text, header_index)
    return _parse_table(path, text, separator, header_index)


def _parse_leading_rows(text: str, separator: str, row_count: int) -> list[list[str]]:
    """Parse up to `row_count` rows. Stop at a syntax error, since `separator` is only a candidate."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator)
    rows = []
    with suppress(csv.Error):
        for row in islice(reader, row_count):
            rows.append(row)
    return rows


def _parse_table(path: Path, text: str, separator: str, header_index: int, is_quoted: bool = True) -> Table:
    file = io.StringIO(text, newline="")
    reader = csv.reader(
        file, delimiter=separator, quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE, strict=True
    )
    rows, line_numbers = [], []
    try:
        for row in reader:
            rows.append(row)
            line_numbers.append(reader.line_num)
    except csv.Error as error:
        if "field limit" in str(error):
            message = f"a cell has more than {MAX_CELL_CHARACTERS:,} characters. Split it over several rows"
        else:
            message = f"{error}. Check the quotation marks there"
        raise InputError(f"{path}, line {max(line_numbers, default=0) + 1}: {message}.") from error
    return Table(path, rows, line_numbers, separator, header_index, is_quoted=is_quoted)


def _parse_tsv(path: Path, text: str, header_index: int) -> Table:
    """Parse `text` as plain TSV or as the quoted TSV of spreadsheets and pandas, whichever is consistent."""
    unquoted = _parse_table(path, text, "\t", header_index, is_quoted=False)
    lengths = [len(row) for row in unquoted.rows[header_index:] if row]
    header_length = lengths[0]
    is_row_per_line = max(lengths) == header_length and lengths.count(header_length) > len(lengths) / 2
    try:
        quoted = _parse_table(path, text, "\t", header_index)
    except InputError:
        if is_row_per_line:
            return unquoted
        raise
    # Two literal quotation marks would merge all rows between them into one cell.
    multiline_cells = [cell for row in quoted.rows for cell in row if "\n" in cell or "\r" in cell]
    if header_length == 1:
        has_merged_rows = bool(multiline_cells) and path.suffix.lower() != ".csv"
    else:
        has_merged_rows = any(cell.count("\t") >= header_length - 1 for cell in multiline_cells)
    return unquoted if is_row_per_line and has_merged_rows else quoted


def _parse_r_table(path: Path, text: str, separator: str, header_index: int) -> Table:
    """Parse R's output, in which all text is quoted and an unquoted NA is a missing value."""
    cell_character = rf"[^{separator}\r\n]"
    quoted_cell = r'"[^"]*+(?:""[^"]*+)*+"'
    # Quoted cells are matched and kept, so that an NA inside one is skipped.
    quoted_or_na = re.compile(rf"(?<!{cell_character})(?:({quoted_cell})|NA(?!{cell_character}))")
    text = quoted_or_na.sub(lambda match: match[1] or _NA_SENTINEL, text)
    table = _parse_table(path, text, separator, header_index)
    rows = table.rows
    if header_index == 0 and {len(row) for row in rows[1:] if row} == {len(rows[0]) + 1}:
        rows[0].insert(0, "")  # write.table writes no header for the row names
    na_cells = tuple(
        (row, column)
        for row, cells in enumerate(rows)
        if _NA_SENTINEL in cells
        for column, cell in enumerate(cells)
        if cell == _NA_SENTINEL
    )
    for row, column in na_cells:
        rows[row][column] = ""
    return replace(table, na_cells=na_cells)


def _read_workbook(path: Path, search: _HeaderSearch, sheet: str | None) -> Table | None:
    try:
        with ZipFile(path) as archive:
            _check_byte_count(path, sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns about styles and extensions
            return _read_sheet(path, search, sheet)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (BadZipFile, LookupError, ValueError, TypeError, SyntaxError, EOFError, zlib.error) as error:
        raise InputError(
            f"{path} is not a valid .xlsx workbook, or has a password ({error}). Save it again, without one."
        ) from error


def _read_sheet(path: Path, search: _HeaderSearch, sheet: str | None) -> Table | None:
    """Read `sheet` or, if it is None, the only sheet that has a header."""
    from polyad.utils.xlsx_reader import WorkbookReader, fill_merged_ranges

    workbook = WorkbookReader(path)
    titles = workbook.sheet_names
    if sheet is not None and sheet not in titles:
        raise InputError(f"{path} has no sheet {sheet!r}. It has: {', '.join(titles)}.")
    headers = {}
    for title in titles if sheet is None else [sheet]:
        values = _collect_rectangle(path, islice(workbook.iter_rows(title), search.row_count))
        fill_merged_ranges(values, workbook.merged_ranges[title], body_start=len(values))
        if (header := search.find_header(_format_rows(values))) and header.is_recognized:
            headers[title] = header.row_index
    if len(headers) > 1:
        raise InputError(f"{path} has a table on several sheets: {', '.join(headers)}. Choose one.")
    if not headers:
        return None
    title, header_index = headers.popitem()
    values = _collect_rectangle(path, workbook.iter_rows(title))
    fill_merged_ranges(values, workbook.merged_ranges[title], body_start=header_index + 1)
    if addresses := workbook.uncached_cells[title]:
        _logger.warning(
            "%s: formulas without a saved result are read as empty (%d, the first in %s). "
            "Open the workbook in a spreadsheet and save it again.",
            path.name,
            len(addresses),
            addresses[0],
        )
    row_numbers = list(range(1, len(values) + 1))
    return Table(path, _format_rows(values), row_numbers, ",", header_index, title, values=values)


def _collect_rectangle(path: Path, source_rows: Iterable[list[Any]]) -> list[list[Any]]:
    """Return `source_rows` padded with None to equal length, without trailing empty rows."""
    rows, column_count = [], 0
    for row in source_rows:
        rows.append(row)
        column_count = max(column_count, len(row))
        _check_cell_count(path, len(rows), column_count)
    while rows and not rows[-1]:
        rows.pop()
    return [row + [None] * (column_count - len(row)) for row in rows]


def _format_rows(values: list[list[Any]]) -> list[list[str]]:
    return [list(map(_format_cell, row)) for row in values]


def _format_cell(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case datetime.datetime() if value.time() == datetime.time():
            return value.date().isoformat()
        case str() if "_x" in value:
            from openpyxl.utils.escape import unescape

            return re.sub(r"\r\n?", "\n", unescape(value))  # Excel writes a carriage return as _x000D_
    return str(value)


def _check_byte_count(path: Path, byte_count: int) -> None:
    if byte_count > MAX_BYTES:
        raise InputError(f"{path} exceeds the limit of {MAX_BYTES >> 20} MB. Split it into several files.")


def _check_cell_count(path: Path, row_count: int, column_count: int) -> None:
    if row_count * column_count > MAX_CELLS:
        raise InputError(
            f"{path} spans {row_count:,} rows of {column_count:,} columns, more than {MAX_CELLS:,} cells. "
            "Split it, or remove stray cells far from the table."
        )


def normalize_header(cell: str) -> str:
    """Lowercase `cell` and remove spaces and punctuation, so that "Phrase 1" equals "phrase_1"."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFC", cell).lower()))


def parse_number(cell: str) -> float | None:
    """Parse a finite number with a decimal point or a decimal comma. Return None for any other `cell`."""
    text = cell.strip().replace("\N{MINUS SIGN}", "-")
    value = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan
    return value if math.isfinite(value) else None
