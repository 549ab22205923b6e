"""Reading a stimulus file: a table with or without a header, a plain list of sentences, or JSON."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mode
from typing import Any

from polyad.errors import InputError, SettingsError
from polyad.utils.fork_guard import reject_forked_process
from polyad.utils.header_detection import HeaderPredicate, compute_contrast
from polyad.utils.table_reader import (
    ABSENT,
    JSON_SUFFIXES,
    MAX_CELLS,
    SEPARATORS,
    NoHeaderError,
    Table,
    read_table,
    read_text,
)
from polyad.workflows.stimuli.column_detection import has_sentence_keyword, is_stimulus_header
from polyad.workflows.stimuli.named_columns import NamedColumns
from polyad.workflows.stimuli.rows import SAMPLE_ROWS, Rows, has_final_punctuation, has_sentences, is_majority

_NEWLINE = re.compile(r"\r\n?|\n")
_MIN_UNIFORM_PROPORTION = 0.7  # of the rows of a table, which must have the same cell count
_SEPARATOR_BY_NAME = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "bar": "|", "space": " "}
_SENTENCE_START = re.compile(r"\s*(The|An?) ")


def open_stimuli(
    path: Path,
    named_columns: NamedColumns,
    sheet: str | None,
    header_row: int | None = None,
    separator: str | None = None,
) -> tuple[Table, Rows]:
    reject_forked_process()
    is_header = partial(is_stimulus_header, named_columns=named_columns)
    table = open_table(path, is_header, sheet, header_row, separator)
    return table, Rows.from_table(table)


def open_table(
    path: Path,
    is_header: HeaderPredicate,
    sheet: str | None,
    header_row: int | None = None,
    separator: str | None = None,
) -> Table:
    """Read `path`. If its header does not satisfy `is_header`, use it anyway. If it has none, generate one.

    Args:
        header_row: the 1-based row of the header, or 0 for no header. Detected if None.
        separator: of a text file, as a character or a name such as "tab". Detected if None.
    """
    if header_row is not None and (not isinstance(header_row, int) or header_row < 0):
        raise SettingsError(f"header_row must be a row number, or 0 for no header, got {header_row!r}.")
    if path.suffix.lower() in JSON_SUFFIXES:
        return _read_json(path)
    separators = SEPARATORS if separator is None else _parse_separator(separator)
    header_index = header_row - 1 if header_row else None
    read = partial(read_table, path, separators=separators, header_index=header_index)
    if header_row != 0:
        with suppress(NoHeaderError):
            table = read(is_header, "", sheet)
            if header_row or not _is_header_a_stimulus(table):
                return table
            sheet = table.sheet
    table = read(None, "stimuli, and it is empty", sheet)
    if table.sheet is None and separator is None:
        if header_row is None and (space_delimited := _read_space_delimited(path, is_header)):
            return space_delimited
        if not _has_columns(table):
            table = _read_lines(path, header_index)
    if header_row:
        return table
    if header_row == 0:
        table = replace(table, header_index=_find_first_row(table.rows))
    sample = table.select_rows(table.get_body_rows()[:SAMPLE_ROWS] or [table.header_index])
    sentence_columns = _find_sentence_columns(sample)
    is_headerless = sentence_columns and not _has_header(sample, sentence_columns)
    return _insert_header(table, sentence_columns) if is_headerless or header_row == 0 else table


def _parse_separator(separator: str) -> str:
    character = _SEPARATOR_BY_NAME.get(separator.lower(), separator)
    if character not in {*_SEPARATOR_BY_NAME.values(), ":"}:
        raise SettingsError(f"separator must be ',', ';', '|', ':', 'tab' or 'space', got {separator!r}.")
    return character


def _is_header_a_stimulus(table: Table) -> bool:
    """Return whether the header is a data row that was recognized by a cell such as "phrase" in a type column."""
    rows = table.rows[table.header_index :][:SAMPLE_ROWS]
    has_sentence = any(has_sentences([cell]) and has_final_punctuation([cell]) for cell in rows[0])
    return has_sentence and compute_contrast(rows, 0) < 0


def _find_first_row(rows: list[list[str]]) -> int:
    return next((index for index, row in enumerate(rows) if "".join(row).strip()), 0)


def _has_columns(table: Table) -> bool:
    """Return False for a plain list of sentences, whose commas vary in count or are followed by a space."""
    rows = [row for row in table.rows[table.header_index :][:SAMPLE_ROWS] if "".join(row).strip()]
    lengths = [len(row) for row in rows]
    modal_length = mode(lengths)
    if modal_length == 1:
        return max(lengths) == 1
    if table.separator in "\t|":  # without a recognized header, "|" delimits regions
        return table.separator == "\t"
    return lengths.count(modal_length) >= _MIN_UNIFORM_PROPORTION * len(rows) and not is_majority(
        map(_is_prose, rows)
    )


def _is_prose(row: list[str]) -> bool:
    """Return whether `row` is one sentence split at its punctuation, as opposed to an id or label and a sentence."""
    if len(row) < 2 or not row[-1].startswith(" "):
        return False
    is_opening_word = row[0].strip().istitle() and not any(map(str.isdigit, row[0]))
    return len(row[0].split()) > 1 or (is_opening_word and not any(map(_SENTENCE_START.match, row[1:])))


def _read_space_delimited(path: Path, is_header: HeaderPredicate) -> Table | None:
    """Read the format of R's write.table. Only a header and equal row lengths distinguish it from a list."""
    try:
        table = read_table(path, is_header, "", separators=" ")
    except InputError:
        return None
    lengths = {len(table.rows[row]) for row in [table.header_index, *table.get_body_rows()]}
    if table.header_index == 0 and len(lengths) == 1 and len(table.rows) > 2:
        return replace(table, separator="\t")
    return None


def _read_lines(path: Path, header_index: int | None) -> Table:
    lines = _NEWLINE.split(read_text(path).rstrip("\r\n"))
    # A spreadsheet quotes only the lines that contain a comma.
    rows = [[line[1:-1] if re.fullmatch(r'"[^"]*"', line) else line] for line in lines]
    header_index = _find_first_row(rows) if header_index is None else header_index
    return Table(path, rows, list(range(1, len(rows) + 1)), separator="\t", header_index=header_index)


def _find_sentence_columns(sample: Table) -> list[int]:
    """Return the only non-empty column of `sample`, or else its columns of sentences."""
    columns = [sample.get_column(column, range(len(sample.rows))) for column in range(len(sample.rows[0]))]
    nonempty = [column for column, cells in enumerate(columns) if "".join(cells).strip()]
    return (
        nonempty
        if len(nonempty) == 1
        else [column for column in nonempty if has_sentences(columns[column][1:])]
    )


def _has_header(sample: Table, sentence_columns: list[int]) -> bool:
    """Return whether the first row of `sample` labels any of `sentence_columns`, rather than being a stimulus."""
    header = sample.rows[0]
    is_multi_column = sum(bool(cell.strip()) for cell in header) > 1
    labels_other_columns = is_multi_column and compute_contrast(sample.rows, 0) >= 0

    def is_label(column: int) -> bool:
        name, cells = header[column], sample.get_column(column, range(1, len(sample.rows)))
        is_single_word = len(name.split()) == 1 and is_majority(len(cell.split()) > 1 for cell in cells)
        is_short = not has_sentences([name])
        lacks_punctuation = has_final_punctuation(cells) and not has_final_punctuation([name])
        # A missing full stop alone may be a typo.
        has_other_evidence = is_short or labels_other_columns or has_sentence_keyword(name)
        return is_single_word or (is_short and is_multi_column) or (lacks_punctuation and has_other_evidence)

    return any(map(is_label, sentence_columns))


def _insert_header(table: Table, sentence_columns: list[int]) -> Table:
    header = [f"column{index + 1}" for index in range(len(table.rows[table.header_index]))]
    if len(sentence_columns) == 1:
        header[sentence_columns[0]] = "sentence"

    def insert_item(items: list[Any], item: Any) -> list[Any]:
        return [*items[: table.header_index], item, *items[table.header_index :]]

    return replace(
        table,
        rows=insert_item(table.rows, header),
        line_numbers=insert_item(table.line_numbers, table.line_numbers[table.header_index]),
        values=table.values and insert_item(table.values, header),
        na_cells=tuple((row + (row >= table.header_index), column) for row, column in table.na_cells),
        is_modified=True,
    )


def _iter_json_records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield (line number, record) from JSON Lines or from one array. A string item is a sentence."""
    text = read_text(path)
    is_array = text.lstrip().startswith("[")
    for line_number, document in enumerate([text] if is_array else _NEWLINE.split(text), 1):
        if not document.strip():
            continue
        try:
            value = json.loads(document, strict=False)
        except (ValueError, RecursionError) as error:
            location = f"{path}, line {line_number + getattr(error, 'lineno', 1) - 1}"
            raise InputError(f"{location} is not JSON. Write one complete object on each line.") from error
        for item in value if is_array else [value]:
            if not isinstance(item, dict | str):
                message = f"a stimulus must be an object or a string, got {type(item).__name__}"
                raise InputError(f"{path}, line {line_number}: {message}.")
            yield line_number, item if isinstance(item, dict) else {"sentence": item}


def _read_json(path: Path) -> Table:
    records = list(_iter_json_records(path))
    header = list(dict.fromkeys(key for _, record in records for key in record))
    if len(header) * len(records) > MAX_CELLS:
        raise InputError(
            f"{path} has {len(records):,} stimuli with {len(header):,} distinct keys, which exceeds the limit of "
            f"{MAX_CELLS:,} cells. Split it, or give each stimulus the same keys."
        )
    values = [header, *([record.get(key, ABSENT) for key in header] for _, record in records)]
    rows = [list(map(_format_json_value, row)) for row in values]
    line_numbers = [1, *(line_number for line_number, _ in records)]
    return Table(path, rows, line_numbers, separator=",", header_index=0, values=values)


def _format_json_value(value: Any) -> str:
    is_nan = isinstance(value, float) and math.isnan(value)  # pandas writes a missing value as NaN
    if value is ABSENT or value is None or is_nan:
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="replace").decode()  # JSON allows unpaired surrogates
