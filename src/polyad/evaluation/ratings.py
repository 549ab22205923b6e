"""Reader for a user's table of similarity ratings."""

import re
from pathlib import Path

from polyad.errors import InputError
from polyad.evaluation.tasks import Task, build_rated_pairs_task
from polyad.utils.column_headers import match_pair_side
from polyad.utils.table_reader import Table, normalize_header, parse_number, read_table

_RATING_HEADER = re.compile("(mean|average|human)?(rating|score|similarity|relatedness|judge?ment)s?")
_MIN_PAIR_COUNT = 3
_EXPECTED_COLUMNS = "the columns phrase1, phrase2 and rating"


def read_ratings(path: Path) -> Task:
    """Read a table with one rating per row, ignoring other columns. A phrase may mark a target word."""
    table = read_table(path, lambda row: all(_match_headers(row)) or _is_data_row(row), _EXPECTED_COLUMNS)
    columns, row_indexes = _detect_layout(table)
    table.validate_row_lengths(row_indexes)
    rows = []
    surface_forms: dict[str, str] = {}  # rows may differ in case, but a proper name needs its capital
    for row_index in row_indexes:
        row, location = table.rows[row_index], table.format_location(row_index)
        *phrases, cell = (" ".join(row[column].split()) if column < len(row) else "" for column in columns)
        if not all(phrases):
            raise InputError(f"{location}: a phrase is missing. Correct or remove the row.")
        if (rating := parse_number(cell)) is None:
            raise InputError(f"{location}: the rating {cell!r} is not a number. Correct or remove the row.")
        left, right = (surface_forms.setdefault(phrase.lower(), phrase) for phrase in phrases)
        rows.append((left, right, rating))
    if (pair_count := len({(left, right) for left, right, _ in rows})) < _MIN_PAIR_COUNT:
        raise InputError(
            f"A correlation needs at least {_MIN_PAIR_COUNT} pairs, but {path} has {pair_count}."
        )
    return build_rated_pairs_task(path.stem, rows, marks=True)


def _detect_layout(table: Table) -> tuple[list[int], list[int]]:
    """Return the column indexes of the two phrases and the rating, and the indexes of the data rows."""
    header = table.rows[table.header_index]
    if _is_data_row(header):  # there is no header, so this row and its duplicates are ratings too
        row_indexes = range(table.header_index, len(table.rows))
        return [0, 1, 2], [index for index in row_indexes if "".join(table.rows[index]).strip()]
    matches = _match_headers(header)
    for columns in matches:
        if len(columns) > 1:
            names = " and ".join(repr(header[column]) for column in columns)
            location = table.format_location(table.header_index)
            raise InputError(f"{location}: the headers {names} could be the same column. Rename one.")
    return [column for (column,) in matches], table.get_body_rows()


def _match_headers(row: list[str]) -> list[list[int]]:
    """Return the indexes of the cells that match a header of the left phrase, the right phrase and the rating."""
    keys = [normalize_header(cell) for cell in row]
    phrases = [[column for column, key in enumerate(keys) if match_pair_side(key) == side] for side in (0, 1)]
    return [*phrases, [column for column, key in enumerate(keys) if _RATING_HEADER.fullmatch(key)]]


def _is_data_row(row: list[str]) -> bool:
    """Return whether `row` is exactly (phrase, phrase, number). Such a file needs no header."""
    is_number = [parse_number(cell) is not None for cell in row]
    return is_number == [False, False, True] and all(cell.strip() for cell in row)
