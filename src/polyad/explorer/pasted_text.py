"""Conversion of pasted text, which is either a table or one stimulus per line, to a file."""

import csv
import io
import re

from polyad.utils.column_headers import match_stimulus_field
from polyad.workflows.stimuli.rows import SAMPLE_ROWS, is_majority

_NEWLINE = re.compile(r"\r\n?|\n")
# In prose, a space follows a comma or a semicolon, or a digit does, as in 1,500.
_CELL_BOUNDARY = re.compile(r'\t|[,;]"?[^\W\d_]|^[^\s,;]*[^\s\d,;][,;]\d|[.!?]"?[,;]\d')
_HEADER_SEPARATOR = re.compile(r"[\t,;|]")
_MAX_HEADER_WORDS = 2


def convert_paste(text: str) -> tuple[str, bytes]:
    """Return a filename and the content for `text`. Plain lines become a quoted column, so none is split or lost.

    >>> convert_paste("Yesterday, Ann left\\nYesterday, Bo left.")
    ('pasted.csv', b'sentence\\n"Yesterday, Ann left"\\n"Yesterday, Bo left."\\n')
    """
    lines = [line.strip() for line in _NEWLINE.split(text) if line.strip()]
    if _is_table(lines[:SAMPLE_ROWS]):
        return "pasted.txt", text.encode()
    field = match_stimulus_field(lines[0])
    has_header = field is not None and field.part == "sentence" and len(lines) > 1
    content = io.StringIO()
    # A spreadsheet quotes the copied cells that contain a quotation mark.
    cells = [
        line[1:-1].replace('""', '"') if re.fullmatch(r'"(?:[^"]|"")+"', line) else line for line in lines
    ]
    csv.writer(content, lineterminator="\n").writerows([cell] for cell in ["sentence", *cells[has_header:]])
    return "pasted.csv", content.getvalue().encode()


def _is_table(lines: list[str]) -> bool:
    """Return whether `lines` start with a header of several columns, or mostly contain a cell boundary."""
    names = _HEADER_SEPARATOR.split(lines[0])
    is_header = all(len(name.split()) <= _MAX_HEADER_WORDS for name in names) and any(
        map(match_stimulus_field, names)
    )
    return (len(names) > 1 and is_header) or is_majority(map(_CELL_BOUNDARY.search, lines))
