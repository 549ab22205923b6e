"""Conversion of query parameters to a corpus and to the library's keyword arguments, for search and studies."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from flask import request

from polyad.errors import SettingsError
from polyad.explorer.pages.common import get_list_parameter, get_parameter, get_state, run_job, update_context
from polyad.search.external_metadata import attach_metadata
from polyad.search.index import STATUSES, EventIndex
from polyad.search.index_cache import open_index
from polyad.search.metadata_fields import find_field, infer_column_type, list_field_names
from polyad.search.metadata_filter import split_conditions

STARTUP_CORPUS_ID = "startup"  # the corpus given on the command line
ROLE_PARAMETERS = ("subject", "verb", "object", "recipient", "preposition")
EVENT_FIELDS = ("subject", "verb", "object", "recipient", "voice")
_MAX_FILTER_FIELDS = 24
_MAX_SUGGESTED_VALUES = 200


@dataclass(frozen=True)
class SelectedCorpus:
    id: str
    index: EventIndex
    paths: list[Path]  # for the displayed command
    filters: dict[str, Any]  # keyword arguments that every search and study accepts
    group_by: str | None  # in the format of --by


def select_corpus(template: str, blocking: bool = False) -> SelectedCorpus | None:
    """Open the requested corpus, or else the startup corpus, or else the newest upload. Return None if none exists."""
    state = get_state()
    names = {}
    if state.index:
        names[STARTUP_CORPUS_ID] = ", ".join(path.name for path in state.corpus_paths) or "corpus"
    names |= {upload.id: upload.metadata["name"] for upload in state.uploads.list_uploads("corpus")}
    corpus_id = get_parameter("corpus") or next(iter(names), "")
    update_context(template, corpus_names=names, corpus_id=corpus_id, statuses=STATUSES)
    if not corpus_id:
        return None
    table_paths: dict[str, Path | None] = dict.fromkeys(["aliases", "metadata"])
    if corpus_id == STARTUP_CORPUS_ID and state.index:
        index, paths = state.index, state.corpus_paths
    else:
        upload = state.uploads.get("corpus", corpus_id)
        if corpus_id not in state.indexes:  # after an upgrade, this rebuilds the index
            load_index = partial(open_index, upload.store_path, state.workers)
            state.indexes[corpus_id] = run_job((corpus_id, "index"), load_index, blocking)
        index, paths = state.indexes[corpus_id], [upload.store_path]
        table_paths = {name: upload.find_file(name) for name in table_paths}
    documents = attach_metadata(index, table_paths["metadata"]).documents
    update_context(field_values=_list_field_values(documents), event_fields=EVENT_FIELDS)
    filters = {"where": _build_conditions(documents), **get_word_options("status"), **table_paths}
    return SelectedCorpus(corpus_id, index, paths, filters, _parse_group_by(documents))


def require_corpus(template: str, blocking: bool = True) -> SelectedCorpus:
    if (corpus := select_corpus(template, blocking)) is None:
        raise SettingsError("Add a corpus first.")
    return corpus


def get_word_options(*names: str) -> dict[str, Any]:
    """Map each query parameter in `names` to its comma-separated values, or to None if it is empty."""
    return {name: get_list_parameter(name) or None for name in names}


def _parse_group_by(documents: pl.DataFrame) -> str | None:
    """Return the grouping field in the format of --by: "party" or "year:10". A text field or a role has no bins."""
    field, bin_width = get_parameter("by"), get_parameter("bins")
    is_event_field = field in EVENT_FIELDS and request.blueprint == "search"
    column = find_field(documents, field) if field and not is_event_field else None
    is_ordered = column is not None and infer_column_type(column).type != "text"
    update_context(is_bin_width_ignored=bool(field and bin_width and not is_ordered))
    return f"{field}:{bin_width}" if bin_width and is_ordered else field or None


def _list_field_values(documents: pl.DataFrame) -> dict[str, list[str]]:
    """Map each metadata field to its first distinct values, for autocompletion."""
    id_field, *other_fields = list_field_names(documents)
    field_values = {}
    for field in [*other_fields, id_field][:_MAX_FILTER_FIELDS]:
        if (column := find_field(documents, field)) is not None:
            field_values[field] = column.drop_nulls().unique().sort().head(_MAX_SUGGESTED_VALUES).to_list()
    return field_values


def _build_conditions(documents: pl.DataFrame) -> list[str]:
    """Convert each parameter "where.FIELD", a comma-separated list of values, ranges or comparisons, to --where."""
    conditions = []
    for name in request.args:
        if name.startswith("where.") and (text := get_parameter(name)):
            conditions += split_conditions(documents, name.removeprefix("where."), text)
    return conditions
