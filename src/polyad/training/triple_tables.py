"""Reading a table of subjects, verbs and objects, with or without their counts."""

import re
from collections.abc import Iterator
from itertools import islice

import polars as pl

from polyad.corpus.formats.sources import Format, Source, read_head
from polyad.corpus.preprocessing.documents import iter_parquet_rows, iter_table_rows
from polyad.errors import InputError
from polyad.utils.column_headers import match_stimulus_field
from polyad.utils.table_reader import SEPARATORS, normalize_header, parse_number

ROLES = ["verb", "subject", "object"]
_COUNT_COLUMNS = ["count", "counts", "frequency", "freq", "n"]
_MAX_COUNT = 10**12
_COUNT_PATTERN = re.compile(r"(?!\d+[.,]\d{3}$)[\d.,eE+]+")  # not 1.000, which may be one or a thousand


def has_triples(source: Source) -> bool:
    if source.format is Format.PARQUET:
        return any(_is_header(list(record)) for _, record in islice(iter_parquet_rows(source), 1))
    if source.format is not Format.TABLE:
        return False
    lines = read_head(source.path).decode(errors="replace").splitlines()
    return any(_is_header(re.split(f"[{SEPARATORS}]", line)) for line in lines)


def read_triples(source: Source) -> pl.DataFrame:
    """Return the columns verb, subject, object and count. An empty role is ""."""
    schema = pl.Schema({**dict.fromkeys(ROLES, pl.String), "count": pl.Int64})
    return pl.DataFrame(list(_iter_rows(source)), schema, orient="row")


def _get_column_key(header: str) -> str:
    """Map `header` to its role, such as "Agent" to "subject", or else normalize it."""
    match match_stimulus_field(header):
        case 0, role if role in ROLES:
            return role
    return normalize_header(header)


def _is_header(cells: list[str]) -> bool:
    return set(ROLES) <= set(map(_get_column_key, cells))


def _iter_rows(source: Source) -> Iterator[tuple[str | int, ...]]:
    if source.format is Format.PARQUET:
        records = iter_parquet_rows(source)
    else:
        records = iter_table_rows(source, _is_header, "subject, verb and object")
    headers: dict[str, str] = {}  # the original spellings, by key
    for location, record in records:
        if not headers:
            headers = {_get_column_key(header): header for header in record}
            count_header = _find_count_header(source, headers)
        location = f"{source.path}, {location}"
        count = 1 if count_header is None else _parse_count(record[count_header], location)
        yield *(_normalize_lemma(record[headers[role]]) for role in ROLES), count


def _find_count_header(source: Source, headers: dict[str, str]) -> str | None:
    """Return the count column's header, or None if there are only roles, so that each row is one occurrence."""
    for key in _COUNT_COLUMNS:
        if key in headers:
            return headers[key]
    if extra_headers := [header for key, header in headers.items() if key not in ROLES]:
        raise InputError(
            f"{source.path} has the column {extra_headers[0]!r} and none called count. Name the counts "
            "count or, if each row is one occurrence, keep only subject, verb and object."
        )
    return None


def _parse_count(cell: object, location: str) -> int:
    text = str(cell).strip()
    count = parse_number(text) if _COUNT_PATTERN.fullmatch(text) else None
    if count is None or count % 1 or count > _MAX_COUNT:
        raise InputError(
            f"{location}: the count is {text[:30]!r}. "
            f"Write an integer, in digits only, up to {_MAX_COUNT:.0e}."
        )
    return int(count)


def _normalize_lemma(cell: object) -> str:
    return "" if cell is None else " ".join(str(cell).lower().split())
