"""Selecting a table's header row and separator together, by how well each row describes the rows below it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from enum import Enum, auto
from functools import cache, cached_property
from statistics import median_low
from typing import NamedTuple

HEADER_SEARCH_ROWS = 50
LOOKAHEAD_ROWS = 20  # the non-empty rows below a candidate header that it is compared with

HeaderPredicate = Callable[[list[str]], bool]

_MAX_CELL_PREFIX = 500  # the characters of a cell that determine its type
_MAX_COLUMNS = 100  # that are compared
_LETTERS = re.compile(r"[^\W\d_]+")
_SENTENCE_END = re.compile(r"""[.!?]["'”’*]*$""")
_MISSING_VALUES = {"na", "n/a", "#n/a", "nan", "null", "none"}


class _CellType(Enum):
    MISSING = auto()
    NUMBER = auto()  # also dates, times and percentages
    LABEL = auto()
    SENTENCE = auto()


class Header(NamedTuple):
    """The best header of a table. `is_recognized` is False if the caller's predicate rejects it."""

    row_index: int
    is_recognized: bool


def find_header(rows: list[list[str]], is_header: HeaderPredicate | None) -> Header | None:
    """Return the header among the leading `rows`, or None if no row is a candidate.

    The search starts at the first row that satisfies `is_header` or, if that is None, at the first full row. A later
    row replaces it if it precedes the data and labels the columns better, since a title can satisfy `is_header` too.
    """
    sample = _Sample(rows, is_header)
    if (best := sample.find_start()) is None:
        return None
    for index in sample.candidates[sample.candidates.index(best) + 1 :]:
        if sample.is_data_start(index):
            break
        if sample.is_better_header(index, best):
            best = index
    return Header(best, is_header is None or (sample.is_accepted(best) and not sample.is_title(best)))


def select_separator(
    rows_by_separator: Mapping[str, list[list[str]]], header_indexes: Mapping[str, int]
) -> str:
    """Return the key of `header_indexes` that gives the most rows the cell count of a multi-column header.

    Ties go to the earliest header, and then to the first key, so that a decimal comma is not a separator.
    """

    def compute_rank(separator: str) -> tuple[int, int]:
        index = header_indexes[separator]
        lengths = [len(row) for row in rows_by_separator[separator][index:]]
        return lengths.count(lengths[0]) if lengths[0] > 1 else 0, -index

    return max(header_indexes, key=compute_rank)


def compute_contrast(rows: list[list[str]], index: int) -> int:
    """Return a positive number if the non-empty `rows[index]` looks like a header, and a negative one for data."""
    return _Sample(rows, None).compute_contrast(index)


def _classify_cell(cell: str) -> _CellType:
    words = _LETTERS.findall(cell)
    if not words:
        return _CellType.NUMBER if any(map(str.isdigit, cell)) else _CellType.MISSING
    if cell.lower() in _MISSING_VALUES:
        return _CellType.MISSING
    min_word_count = 2 if _SENTENCE_END.search(cell) else 3
    return _CellType.SENTENCE if min(len(words), len(cell.split())) >= min_word_count else _CellType.LABEL


class _Sample:
    """The leading rows of a table, under one separator."""

    def __init__(self, rows: list[list[str]], is_header: HeaderPredicate | None) -> None:
        self.rows = rows
        self.is_header = is_header
        self.is_accepted = cache(lambda index: is_header is not None and is_header(rows[index]))
        self.get_rows_below = cache(self._find_rows_below)
        self.classify_cell = cache(_classify_cell)

    @cached_property
    def cells(self) -> dict[int, dict[int, str]]:
        """The non-empty cells of each non-empty row, by row and column index."""
        rows = (
            {
                column: cell.strip()[:_MAX_CELL_PREFIX]
                for column, cell in enumerate(row[:_MAX_COLUMNS])
                if cell.strip()
            }
            for row in self.rows
        )
        return {index: cells for index, cells in enumerate(rows) if "".join(self.rows[index]).strip()}

    @cached_property
    def candidates(self) -> list[int]:
        return [index for index in self.cells if index < HEADER_SEARCH_ROWS]

    @cached_property
    def typical_width(self) -> int:
        return median_low(map(len, self.cells.values()))

    def find_start(self) -> int | None:
        if self.is_header is None:
            return next(
                (index for index in self.candidates if len(self.cells[index]) > self.typical_width / 2), None
            )
        return next(filter(self.is_accepted, self.candidates), None)

    def _find_rows_below(self, index: int) -> list[int]:
        """Return the non-empty rows below `index`, excluding its repetitions."""
        return [row for row, cells in self.cells.items() if row > index and cells != self.cells[index]][
            :LOOKAHEAD_ROWS
        ]

    def get_column_below(self, index: int, column: int) -> list[str]:
        return [self.cells[row][column] for row in self.get_rows_below(index) if column in self.cells[row]]

    def compute_contrast(self, index: int) -> int:
        """Count the cells that label a column of another type, less those that resemble the cells below them."""
        contrast = 0
        for column, cell in self.cells[index].items():
            below, cell_type = self.get_column_below(index, column), self.classify_cell(cell)
            column_type = _find_modal_type(map(self.classify_cell, below))
            if _CellType.MISSING in (cell_type, column_type):
                continue
            if cell in below or cell_type == column_type != _CellType.LABEL:
                contrast -= 1
            elif cell_type != _CellType.NUMBER and column_type != _CellType.LABEL:
                contrast += 1
        return contrast

    def is_distinct(self, index: int) -> bool:
        """Return False if `is_header` accepts most rows below `index`, as it does where a header is optional."""
        below = self.get_rows_below(index)
        return sum(map(self.is_accepted, below)) < len(below) / 2

    def is_data_start(self, index: int) -> bool:
        """Return whether the row and the next are full rows of data. One alone may be a comment."""
        rows = [index, *self.get_rows_below(index)[:1]]
        return all(
            len(self.cells[row]) >= self.typical_width and self.compute_contrast(row) < 0 for row in rows
        )

    def is_better_header(self, index: int, best: int) -> bool:
        """Return whether two of these hold for the row: it is wider, it contrasts with the data, it is accepted."""
        cells, best_cells = self.cells[index], self.cells[best]
        if len(cells) < len(best_cells) or cells == best_cells:
            return False
        # An unquoted separator widens only its own row, so the rows below must be wider too.
        widths = [len(self.cells[row]) for row in self.get_rows_below(index)]
        is_wider = min(len(cells), median_low(widths or [0])) > len(best_cells)
        contrast = self.compute_contrast(index)
        if contrast < 0 or not (is_wider or contrast > 0):
            return False
        if self.is_accepted(index):
            return self.is_distinct(index)
        # A second header row subdivides some columns, and leaves the others without a label.
        is_subheader = any(
            self.get_column_below(index, column) for column in best_cells.keys() - cells.keys()
        )
        return is_wider and contrast > 0 and not is_subheader and self.is_distinct(index)

    def is_title(self, index: int) -> bool:
        """Return whether the row is a single cell above the numbers or the empty column of a wider table."""
        if len(self.cells[index]) != 1 or self.typical_width < 2:
            return False
        (column,) = self.cells[index]
        column_type = _find_modal_type(map(self.classify_cell, self.get_column_below(index, column)))
        return column_type in (_CellType.NUMBER, _CellType.MISSING)


def _find_modal_type(cell_types: Iterable[_CellType]) -> _CellType:
    counts = Counter(cell_type for cell_type in cell_types if cell_type != _CellType.MISSING)
    return max(counts, key=counts.__getitem__, default=_CellType.MISSING)
