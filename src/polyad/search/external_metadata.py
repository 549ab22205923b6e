"""Join an external metadata table to a corpus's documents."""

import logging
import os
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TypeAlias
from unicodedata import normalize

import polars as pl

from polyad.errors import InputError
from polyad.search.index import EventIndex
from polyad.utils.paths import as_path
from polyad.utils.table_reader import Table, is_workbook, normalize_header, read_table

Metadata: TypeAlias = str | os.PathLike[str] | None

_ID_HEADERS = ("document", "file", "filename", "id", "documentid", "docid", "path")
_log = logging.getLogger(__name__)


def attach_metadata(index: EventIndex, path: Metadata) -> EventIndex:
    """Return `index` with the columns of the table at `path` as fields, replacing any of the same name."""
    if path is None:
        return index
    return replace(index, extended_documents=join_metadata(index.documents, path))


def read_metadata_table(path: str | os.PathLike[str]) -> Table:
    """Read a table that has a column of document ids, and no repeated header."""
    table = read_table(
        as_path(path),
        lambda row: len(row) > 1 and any(normalize_header(cell) in _ID_HEADERS for cell in row),
        "a column id, document or file, and one for each field",
    )
    header = [cell.strip() for cell in table.rows[table.header_index]]
    if duplicates := [name for name in header if name and header.count(name) > 1]:
        location = table.format_location(table.header_index)
        raise InputError(f"{location}: two columns are named {duplicates[0]!r}. Rename one.")
    for row_index, row in enumerate(table.rows[table.header_index + 1 :], table.header_index + 1):
        if not is_workbook(table.path) and "".join(row[len(header) :]).strip():
            raise InputError(
                f"{table.format_location(row_index)}: the row has {len(row)} cells, but the header has "
                f"{len(header)}. Quote values that contain the separator, or name every column."
            )
    return table


def join_metadata(documents: pl.DataFrame, path: str | os.PathLike[str]) -> pl.DataFrame:
    """Add a column meta_KEY for each field of the table at `path` to `documents`, matching on `document`."""
    table = read_metadata_table(path)
    header = [cell.strip() for cell in table.rows[table.header_index]]
    document_ids = documents["document"].to_list()
    id_columns = [column for column, name in enumerate(header) if normalize_header(name) in _ID_HEADERS]
    rows_by_column = {column: _match_rows(document_ids, table, column) for column in id_columns}
    # A table may have both `id` and `file`, of which only one identifies the documents.
    id_column = max(id_columns, key=lambda column: len(rows_by_column[column]))
    if not (rows := rows_by_column[id_column]):
        raise InputError(f"{table.path} matches none of the corpus's documents, such as {document_ids[0]!r}.")
    if missing_ids := [document_id for document_id in document_ids if document_id not in rows]:
        _log.warning(
            f"{table.path} has no row for {len(missing_ids):,} of the documents, such as {missing_ids[0]!r}."
        )
    padding = [""] * len(header)
    padded_rows = [rows.get(document_id, []) + padding for document_id in document_ids]
    has_row = pl.Series([document_id in rows for document_id in document_ids])
    existing_columns = {name.casefold(): name for name in documents.columns}
    fields = {}
    for column, name in enumerate(header):
        if name and column != id_column:
            values = pl.Series([row[column].strip() or None for row in padded_rows], dtype=pl.String)
            # "Year" replaces the corpus's "year", but only in the documents that have a row.
            existing = existing_columns.pop(f"meta_{name}".casefold(), None)
            fields[existing or f"meta_{name}"] = (
                values.zip_with(has_row, documents[existing]) if existing else values
            )
    return documents.with_columns(**fields)


def _match_rows(document_ids: list[str], table: Table, column: int) -> dict[str, list[str]]:
    """Map document ids to rows by `column`. A cell may add a file extension, or omit an unambiguous directory."""
    ids_by_key: dict[str, list[str]] = {}
    ids_by_loose_key: dict[str, list[str]] = {}
    for document_id in document_ids:
        path = _normalize_path(document_id)
        for key in {path, _strip_directory(path)}:
            ids_by_key.setdefault(key, []).append(document_id)
            ids_by_loose_key.setdefault(_build_loose_key(key), []).append(document_id)
    rows: dict[str, list[str]] = {}
    loose_rows: dict[str, list[str]] = {}
    for row_index, row in enumerate(table.rows[table.header_index + 1 :], table.header_index + 1):
        path = _normalize_path(row[column]) if column < len(row) else ""
        stem = path.removesuffix(PurePosixPath(path).suffix)
        keys = path, stem, _strip_directory(path), _strip_directory(stem)
        matches = next((ids_by_key[key] for key in keys if key in ids_by_key), [])
        matches = [match for match in matches if _normalize_path(match) in (path, stem)] or matches
        location = table.format_location(row_index)
        if not matches:
            loose_matches = next(
                filter(None, (ids_by_loose_key.get(_build_loose_key(key)) for key in keys)), []
            )
            if len(loose_matches) == 1:
                loose_rows.setdefault(loose_matches[0], row)
        if len(matches) > 1:
            raise InputError(
                f"{location}: {row[column]!r} could be {matches[0]!r} or {matches[1]!r}. Give the full id."
            )
        if matches and rows.setdefault(matches[0], row) != row:
            raise InputError(f"{location}: {matches[0]!r} already has a different row. Keep one.")
    return loose_rows | rows


def _build_loose_key(path: str) -> str:
    """Remove the differences that Windows and spreadsheets introduce: case, and the leading zeros of a number."""
    return (path.lstrip("0") or "0") if path.isdigit() else path.casefold()


def _normalize_path(path: str) -> str:
    return normalize("NFC", path).strip().replace("\\", "/")


def _strip_directory(path: str) -> str:
    return path.rpartition("/")[2]
