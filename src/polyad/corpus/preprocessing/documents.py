"""Reading raw text as documents with ids and metadata.

A plain text file is one document. Most other formats are sequences of records, such as table rows, in which one field
is the text, one may be the id, and the rest are metadata.
"""

import html
import io
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from polyad.arrays import split_into_slices
from polyad.corpus.formats.sources import NOT_UTF8_MESSAGE, Format, Source
from polyad.corpus.formats.streams import open_source
from polyad.corpus.preprocessing.gutenberg import strip_gutenberg_licence
from polyad.corpus.preprocessing.paragraphs import Document
from polyad.corpus.preprocessing.tei.reader import read_tei
from polyad.corpus.store import ReadOptions
from polyad.errors import InputError
from polyad.utils.table_reader import NoHeaderError, normalize_header, read_table

MAX_LINE_LENGTH = 50_000_000
MAX_FIELD_LENGTH = 10_000
_PARQUET_BATCH_ROWS = 20_000
_SAMPLE_ROWS = 100
_MAX_LISTED_COLUMNS = 30

_Progress = Callable[[float], None]
_Record = tuple[str, Mapping[str, Any]]  # location, such as "line 3", and fields

_UNDECODED = re.compile("[\0\udc80-\udcff]")  # NUL, and invalid bytes under "surrogateescape"
_DOC_TAG = re.compile(r"<doc(\s.*)?>\s*")
# WikiExtractor leaves quotation marks in titles unescaped, so a value ends only where the next attribute begins.
_ATTRIBUTE = re.compile(r'\s(\w+)="(.*?)"(?=\s+\w+="|\s*$)')
_LINE_BREAK = re.compile(r"\r\n|\r|\n")


class MissingColumnError(InputError):
    """A table or record lacks the requested column. `columns` has its columns, the longest text first."""

    def __init__(self, message: str, columns: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.columns = list(columns)


def read_documents(
    source: Source,
    options: ReadOptions,
    advance: _Progress = lambda _: None,
    on_licence: Callable[[str], None] = lambda _: None,
) -> Iterator[Document]:
    """Yield the documents of `source` in order.

    Args:
        advance: called with the bytes consumed.
        on_licence: called with a document's id when a Project Gutenberg header or footer is removed from it.
    """
    for document in _read_format(source, options, advance):
        lines = strip_gutenberg_licence(document.lines, partial(on_licence, document.id))
        yield document._replace(lines=list(lines) if isinstance(document.lines, list) else lines)


def _read_format(source: Source, options: ReadOptions, advance: _Progress) -> Iterator[Document]:
    match source.format:
        case Format.TEXT:
            yield Document(source.name, {}, (line for _, line in _iter_lines(source, advance)))
        case Format.WIKI:
            yield from _convert_records(source, _iter_articles(source, advance), ReadOptions())
        case Format.TEI:
            yield from read_tei(source)
            advance(source.path.stat().st_size)
        case Format.JSON_LINES:
            yield from _convert_records(source, _iter_json_lines(source, advance), options)
        case Format.TABLE | Format.PARQUET:
            yield from _read_table_documents(source, options, advance)
        case _:
            raise InputError(
                f"{source.path} is {source.format.value}, not raw text. Give it to `polyad train`."
            )


def _read_table_documents(source: Source, options: ReadOptions, advance: _Progress) -> Iterator[Document]:
    is_parquet = source.format is Format.PARQUET
    rows = iter_parquet_rows(source) if is_parquet else _iter_text_rows(source, options.text_column or "text")
    # The table reader reports no file offset, so progress is estimated from the text length.
    remaining = source.path.stat().st_size
    for document in _convert_records(source, rows, options):
        yield document
        consumed = min(remaining, sum(map(len, document.lines)))
        advance(consumed)
        remaining -= consumed
    advance(remaining)


def _iter_text_rows(source: Source, column: str) -> Iterator[_Record]:
    """Yield the rows below the header that has `column`, or raise MissingColumnError."""

    def is_header(row: list[str]) -> bool:
        return normalize_header(column) in map(normalize_header, row)

    try:
        yield from iter_table_rows(source, is_header, f"a column {column!r}")
    except NoHeaderError as error:
        if not (lengths := _measure_columns(source.path)):
            raise
        raise _create_missing_column_error(str(source.path), column, lengths, "--text-column") from error


def _measure_columns(path: Path) -> dict[str, int]:
    """Map each header cell of the table `path` to the text length in its column's first rows."""
    # The header is the first row with two labels, since a title has one. Failing that, the table has one column.
    for min_count in (2, 1):
        with suppress(InputError):
            table = read_table(path, partial(_has_labels, min_count=min_count), "a header")
            rows = table.get_body_rows()[:_SAMPLE_ROWS]
            names = enumerate(map(str.strip, table.rows[table.header_index]))
            return {name: sum(map(len, table.get_column(index, rows))) for index, name in names if name}
    return {}


def _has_labels(row: list[str], min_count: int) -> bool:
    """Return whether `row` has `min_count` non-empty cells, and is not a sentence split at its commas."""
    cells = [cell.strip() for cell in row if cell.strip()]
    return len(cells) >= min_count and (min_count == 1 or not re.search(r"\w \w+[.!]$", cells[-1]))


def _create_missing_column_error(
    location: str, name: str, lengths: Mapping[str, int], option: str
) -> MissingColumnError:
    listed = ", ".join(key[:30] for key in list(lengths)[:_MAX_LISTED_COLUMNS])
    more = f" and {len(lengths) - _MAX_LISTED_COLUMNS:,} more" if len(lengths) > _MAX_LISTED_COLUMNS else ""
    message = f"{location} has no column {name!r}. Its columns are: {listed}{more}. Name one with {option}."
    return MissingColumnError(message, sorted(lengths, key=lambda key: -lengths[key]))


def _convert_records(source: Source, records: Iterable[_Record], options: ReadOptions) -> Iterator[Document]:
    for index, (position, record) in enumerate(records, 1):
        location = f"{source.path}, {position}"
        fields = dict(record)
        text = _pop_field(fields, options.text_column or "text", location, required_by="--text-column")
        if _is_missing(text):
            text = ""
        if not isinstance(text, str):
            raise InputError(f"{location}: text is a {type(text).__name__}. Name a --text-column of strings.")
        raw_id = _pop_field(fields, options.id_column or "id", location, options.id_column and "--id-column")
        name = "" if _is_missing(raw_id) else _format_value(raw_id).strip()
        metadata = {key: _format_value(value) for key, value in fields.items() if not _is_missing(value)}
        yield Document(name or f"{source.name}#{index}", metadata, _LINE_BREAK.split(text))


def _is_missing(value: object) -> bool:
    """Return whether `value` is None, empty or NaN, which pandas writes for missing values."""
    return value is None or value == "" or (isinstance(value, float) and math.isnan(value))


def _pop_field(fields: dict[str, Any], name: str, location: str, required_by: str | None = None) -> Any:
    """Remove and return the field `name`, or else one that differs only in case and punctuation.

    If there is none, raise MissingColumnError naming the option `required_by`, or return None if no option is given.
    """
    if name in fields:
        return fields.pop(name)
    for key in fields:
        if normalize_header(key) == normalize_header(name):
            return fields.pop(key)
    if required_by:
        lengths = {key: len(value) if isinstance(value, str) else 0 for key, value in fields.items()}
        raise _create_missing_column_error(location, name, lengths, required_by)
    return None


def _format_value(value: object) -> str:
    is_json = isinstance(value, list | dict | bool)
    text = json.dumps(value, ensure_ascii=False, default=str) if is_json else str(value)
    return text if len(text) <= MAX_FIELD_LENGTH else text[:MAX_FIELD_LENGTH] + "…"


def _iter_lines(source: Source, advance: _Progress) -> Iterator[tuple[int, str]]:
    """Yield (line number, line) for `source`."""
    line_number = consumed = 0
    # Invalid UTF-8 bytes are escaped, so that the error can name their line.
    with (
        open_source(source.path) as (content, raw_file),
        io.TextIOWrapper(content, "utf-8-sig", "surrogateescape") as file,
    ):
        while line := file.readline(MAX_LINE_LENGTH + 1):
            line_number += 1
            if _UNDECODED.search(line):
                message = f"it holds a zero byte, so {NOT_UTF8_MESSAGE}" if "\0" in line else NOT_UTF8_MESSAGE
                raise InputError(f"{source.path}, line {line_number}: {message}")
            if len(line) > MAX_LINE_LENGTH:
                message = f"has more than {MAX_LINE_LENGTH:,} characters. Split it."
                raise InputError(f"{source.path}, line {line_number} {message}")
            yield line_number, line
            if raw_file.tell() != consumed:
                advance(raw_file.tell() - consumed)
                consumed = raw_file.tell()


def _iter_articles(source: Source, advance: _Progress) -> Iterator[_Record]:
    """Yield the <doc> elements of WikiExtractor output, which is not well-formed XML and is read by line."""
    lines = _iter_lines(source, advance)
    for line_number, line in lines:
        if tag := _DOC_TAG.fullmatch(line):
            attributes = _ATTRIBUTE.findall((tag[1] or "")[:MAX_FIELD_LENGTH])
            fields = dict(attributes, text=_read_article_text(lines, f"{source.path}, line {line_number}"))
            yield f"line {line_number}", {key: html.unescape(value) for key, value in fields.items()}
        elif line.strip():
            raise InputError(f"{source.path}, line {line_number}: this is outside any <doc>. Put it in one.")


def _read_article_text(lines: Iterator[tuple[int, str]], location: str) -> str:
    """Consume `lines` up to the next </doc> and return their text."""
    text = io.StringIO()
    for _, line in lines:
        if _DOC_TAG.fullmatch(line) or text.tell() > MAX_LINE_LENGTH:
            break
        if line.strip() == "</doc>":
            return text.getvalue()
        text.write(line)
    raise InputError(
        f"{location}: this <doc> has no </doc> within {MAX_LINE_LENGTH:,} characters. "
        "If the file is cut short, extract it again."
    )


def _iter_json_lines(source: Source, advance: _Progress) -> Iterator[_Record]:
    for line_number, line in _iter_lines(source, advance):
        if not line.strip():
            continue
        try:
            record = json.loads(line.removeprefix("\ufeff"), strict=False)
            if not isinstance(record, dict):
                raise ValueError(f"it is a {type(record).__name__}")
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{source.path}, line {line_number} is not a JSON object ({getattr(error, 'msg', error)}). "
                "Write one complete object on each line."
            ) from error
        yield f"line {line_number}", record


def iter_table_rows(
    source: Source, is_header: Callable[[list[str]], bool], expected: str
) -> Iterator[_Record]:
    """Yield the rows below the header of a CSV file or workbook. `expected` describes the header in errors."""
    if not source.path.stat().st_size:
        return
    table = read_table(source.path, is_header, expected)
    header = [name.strip() for name in table.rows[table.header_index]]
    if duplicates := [name for name in header if name and header.count(name) > 1]:
        location = table.format_location(table.header_index)
        raise InputError(f"{location}: two columns are called {duplicates[0]!r}. Rename one.")
    body = table.get_body_rows()
    table.validate_row_lengths(body)
    for row in body:
        cells = zip(header, table.rows[row] + [""] * len(header), strict=False)
        yield f"line {table.line_numbers[row]}", {name: cell for name, cell in cells if name}


def iter_parquet_rows(source: Source) -> Iterator[_Record]:
    """Yield the rows of a Parquet file, reading _PARQUET_BATCH_ROWS at a time."""
    try:
        table = pl.scan_parquet(source.path, glob=False)
        for rows in split_into_slices(table.select(pl.len()).collect().item(), _PARQUET_BATCH_ROWS):
            records = table[rows].collect().iter_rows(named=True)
            yield from ((f"row {index}", row) for index, row in enumerate(records, rows.start + 1))
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{source.path} is cut short, damaged or not Parquet: {error}") from error
