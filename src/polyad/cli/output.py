"""Output as text tables or JSON Lines. Results go to stdout and everything else to stderr."""

import json
import sys
from collections.abc import Iterable, Mapping
from typing import Any

Row = Mapping[str, Any]

# A corpus can hold control characters, which a terminal would interpret.
_CONTROL_CHARACTERS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " ")
_MAX_ITEMS_PER_CELL = 12


def strip_control_characters(text: str) -> str:
    return text.translate(_CONTROL_CHARACTERS)


def print_note(text: str) -> None:
    print(strip_control_characters(text), file=sys.stderr)


def print_rows(rows: Iterable[Row], as_json: bool, title: str | None = None) -> None:
    """Print `rows` as a text table under `title`, or as JSON Lines with `title` in the key `table`."""
    if as_json:
        for row in rows:
            print(json.dumps(row if title is None else {"table": title, **row}, ensure_ascii=False))
        return
    rows = list(rows)
    names = dict.fromkeys(name for row in rows for name in row)
    columns = [_format_column(name, [row.get(name) for row in rows]) for name in names]
    if title is not None:
        print(f"\n{title.capitalize()}")
    for cells in zip(*columns, strict=True):
        print("  ".join(cells).rstrip())


def _format_column(name: str, values: list[object]) -> list[str]:
    """Return the header and the cells, padded to one width. Numbers are right-aligned."""
    cells = [strip_control_characters(name).replace("_", " "), *map(_format_cell, values)]
    width = max(map(len, cells))
    has_numbers = any(type(value) in (int, float) for value in values)
    return [cell.rjust(width) if has_numbers else cell.ljust(width) for cell in cells]


def print_counts(counts: Row, title: str) -> None:
    print(title.capitalize())
    for name, value in counts.items():
        print(f"  {_format_cell(value):>13}  {strip_control_characters(name)}")


def _format_cell(value: object) -> str:
    match value:
        case None:
            return "-"
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.3f}"
        case [float(), float()]:  # an interval
            return " to ".join(map(_format_cell, value))
        case list() if len(value) > _MAX_ITEMS_PER_CELL:
            return (
                f"{_format_cell(value[:_MAX_ITEMS_PER_CELL])} and {len(value) - _MAX_ITEMS_PER_CELL:,} more"
            )
        case list():
            return ", ".join(map(_format_cell, value))
    return strip_control_characters(str(value))
