"""The rows of a stimulus table as text, from either a file or a data frame."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, count
from typing import Any

import polars as pl

from polyad.errors import InputError
from polyad.utils.fork_guard import reject_forked_process
from polyad.utils.table_reader import Table, normalize_header

SAMPLE_ROWS = 200  # the rows from which a column's content is detected

_POSITION = re.compile(r"\s*#([1-9]\d{0,8})\s*")
_WORD = re.compile(r"[^\W\d_]+")
_FINAL_PUNCTUATION = re.compile(r"""[.!?]["'”’*\s]*$""")


@dataclass(frozen=True)
class Rows:
    """The rows below a header.

    Attributes:
        get_column: returns the cells of a column in Unicode form NFC, given its index.
        errors: the error of each malformed row, which must not be parsed.
        header_location: the file and line of the header, for error messages. None for a data frame.
    """

    header: list[str]
    row_count: int
    get_column: Callable[[int], list[str]]
    errors: Mapping[int, str] = field(default_factory=dict)
    header_location: str | None = None

    @classmethod
    def from_table(cls, table: Table) -> "Rows":
        body_rows = table.get_body_rows()
        location = table.format_location(table.header_index)
        if not body_rows:
            raise InputError(f"{location}: there are no rows below the header.")
        overlong = table.find_overlong_rows(body_rows)
        errors = {index: f"The row {overlong[row]}" for index, row in enumerate(body_rows) if row in overlong}
        get_column = cache(lambda column: _normalize_cells(table.get_column(column, body_rows)))
        return cls(table.rows[table.header_index], len(body_rows), get_column, errors, location)

    @classmethod
    def from_frame(cls, frame: Any) -> "Rows":
        get_column = cache(lambda column: _normalize_cells(_format_column(frame, column)))
        return cls([str(name) for name in frame.columns], len(frame), get_column)

    def find_columns(self, name: str) -> list[int]:
        return resolve_column_name(self.header, name)

    def get_column_name(self, column: int) -> str:
        return get_column_name(self.header, column)

    def format_column_label(self, column: int) -> str:
        """Return the header of `column` for display, with its position if the header does not identify it."""
        header, name = self.header[column].strip(), self.get_column_name(column)
        return f"{header} ({name})" if header and header != name else name

    def require_column(self, name: str, option: str) -> int:
        """Return the index of the only column `name`, or raise an InputError about `option`, such as "--item"."""
        columns = self.find_columns(name)
        if len(columns) > 1:
            raise InputError(f"{option}: {format_ambiguous_name(name, columns)}")
        if not columns:
            raise InputError(f"{option}: the table has no column {name!r}. It has: {', '.join(self.header)}.")
        return columns[0]

    def sample_cells(self, column: int) -> list[str]:
        """Return the non-empty cells in the first SAMPLE_ROWS rows of `get_column`."""
        return [cell for cell in self.get_column(column)[:SAMPLE_ROWS] if cell.strip()]

    def find_unused_prefix(self, names: Sequence[str]) -> str:
        """Return a prefix with which `names` collide with no header, such as a user's "plausibility" ratings."""
        keys = set(map(normalize_header, self.header))
        prefixes = chain(["", "polyad_"], (f"polyad{index}_" for index in count(2)))
        return next(
            prefix
            for prefix in prefixes
            if keys.isdisjoint(normalize_header(prefix + name) for name in names)
        )


def _normalize_cells(cells: list[str]) -> list[str]:
    return [unicodedata.normalize("NFC", cell) for cell in cells]


def _format_column(frame: Any, column: int) -> list[str]:
    if not isinstance(frame, pl.DataFrame):
        return list(frame.iloc[:, column].astype("string").fillna(""))
    cells = frame.to_series(column)
    if cells.dtype.is_nested() or cells.dtype == pl.Object:
        return list(map(str, cells))
    return cells.cast(pl.String).fill_null("").to_list()


def find_columns(header: Sequence[str], name: str) -> list[int]:
    """Return the columns that match `name` exactly or, failing that, after `normalize_header`."""
    exact_matches = [index for index, cell in enumerate(header) if cell.strip() == name.strip()]
    key = normalize_header(name)
    return exact_matches or [
        index for index, cell in enumerate(header) if key and normalize_header(cell) == key
    ]


def resolve_column_name(header: Sequence[str], name: str) -> list[int]:
    """Return the columns that `name` refers to: a header, or a 1-based position such as "#3"."""
    position = _POSITION.fullmatch(name)
    if position and name.strip() not in map(str.strip, header):
        return [int(position[1]) - 1] if int(position[1]) <= len(header) else []
    return find_columns(header, name)


def get_column_name(header: Sequence[str], column: int) -> str:
    """Return a name that refers to `column` alone: its header or, if that is empty or repeated, its position."""
    name = header[column].strip()
    return name if name and find_columns(header, name) == [column] else f"#{column + 1}"


def format_ambiguous_name(name: str, columns: list[int]) -> str:
    positions = " or ".join(f"'#{column + 1}'" for column in columns)
    return f"The table has several columns {name!r}. Select one by its position, {positions}."


def is_majority(values: Iterable[object]) -> bool:
    """Return whether more than half of `values` are truthy."""
    flags = list(map(bool, values))
    return sum(flags) > len(flags) / 2


def has_sentences(cells: list[str]) -> bool:
    """Return whether most `cells` have at least three words."""
    return is_majority(len(cell.split()) >= 3 and len(_WORD.findall(cell)) >= 3 for cell in cells)


def has_final_punctuation(cells: list[str]) -> bool:
    """Return whether most `cells` end with sentence-final punctuation."""
    return is_majority(map(_FINAL_PUNCTUATION.search, cells))


def as_names(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(map(str, names))


def as_frame(data: Any) -> Any:
    """Convert `data` to a data frame. An unnamed series or a list of strings becomes the column "sentence"."""
    reject_forked_process()
    is_pandas_frame = hasattr(data, "iloc") and hasattr(data, "columns")
    if isinstance(data, pl.DataFrame) or is_pandas_frame:
        return data
    if hasattr(data, "to_frame"):
        return data.to_frame(data.name or "sentence")
    if not isinstance(data, Iterable) or isinstance(data, str | bytes):
        raise InputError(
            "frame must be a pandas or Polars data frame, a series or a list of sentences, got "
            f"{type(data).__name__}. Read a file into a frame first, or use the command line."
        )
    items = data if isinstance(data, Mapping) else list(data)
    is_text = isinstance(items, list) and all(isinstance(item, str | None) for item in items)
    try:
        return pl.DataFrame({"sentence": pl.Series(items, dtype=pl.String)} if is_text else items)
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise InputError(f"Cannot convert this {type(data).__name__} to a data frame: {error}") from error


def extend_frame(frame: Any, added: pl.DataFrame, rows: list[int] | None = None) -> Any:
    """Return a pandas or Polars `frame`, or only its `rows`, with the columns of `added` appended."""
    if isinstance(frame, pl.DataFrame):
        return (frame if rows is None else frame[rows]).hstack(added.get_columns())
    frame = frame if rows is None else frame.iloc[rows]
    return frame.assign(**{column.name: column.to_numpy() for column in added})
