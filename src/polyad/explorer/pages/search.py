"""Views that search for events, count them, and list the sentences of each count."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from flask import Blueprint, Response, request

from polyad.errors import SettingsError
from polyad.explorer.commands import format_command
from polyad.explorer.pages import common
from polyad.explorer.pages.common import Pagination, get_parameter, get_state, render_page, update_context
from polyad.explorer.pages.selected_corpus import (
    ROLE_PARAMETERS,
    SelectedCorpus,
    get_word_options,
    require_corpus,
    select_corpus,
)
from polyad.search.hits import Hits
from polyad.search.index import STATUSES
from polyad.search.query import search
from polyad.utils.table_writer import save_tables
from polyad.workflows.views.evidence import highlight_events

blueprint = Blueprint("search", __name__)
HITS_PER_PAGE = 25
_COUNTS_PER_PAGE = 50


@blueprint.get("/search")
def events() -> str:
    if (corpus := select_corpus("search.html")) is None:
        return render_page()
    if not any(map(get_parameter, ROLE_PARAMETERS)):
        return render_page(is_query_empty="verb" in request.args)
    hits, counts = _run_search(corpus, blocking=False)
    filtered_hits = _filter_hits(hits)
    pagination = Pagination.from_request(len(filtered_hits), HITS_PER_PAGE)
    table = filtered_hits.table(pagination.page_size, pagination.offset)
    sentences = highlight_events(hits.index, filtered_hits.events[pagination.rows], table["text"], hits.query)
    rows = list(zip(table.to_dicts(), sentences, strict=True))
    update_context(hits=hits, rows=rows, pagination=pagination, hit_filter=_get_hit_filter())
    if by := corpus.group_by:
        count_pagination = Pagination.from_request(len(counts), _COUNTS_PER_PAGE, "count_offset")
        update_context(by=by, counts=counts[count_pagination.rows].rows(), count_pagination=count_pagination)
        update_context(max_count=max([1, *counts.select(STATUSES).sum_horizontal()]))
    return render_page()


@blueprint.get(f"/search/<any(hits, counts):table_name>.<{common.TABLE_FORMATS}:suffix>")
def table_file(table_name: str, suffix: str) -> Response:
    corpus = require_corpus("search.html")
    hits, counts = _run_search(corpus, blocking=True)
    if table_name == "counts":
        return common.send_download(f"counts.{suffix}", partial(save_tables, [counts]))
    return common.send_download(f"hits.{suffix}", _filter_hits(hits).save)


@blueprint.get(f"/search/figure.<{common.FIGURE_FORMATS}:suffix>")
def chart(suffix: str) -> Response:
    from polyad.workflows.studies import figures  # deferred, because Matplotlib is slow to import

    corpus = require_corpus("search.html")
    _, counts = _run_search(corpus, blocking=True)

    def save_chart(path: Path) -> None:
        with figures.apply_paper_style():
            figures.save_figure(figures.plot_hit_counts(counts), path)

    return common.send_figure(f"counts.{suffix}", save_chart)


def _run_search(corpus: SelectedCorpus, blocking: bool) -> tuple[Hits, pl.DataFrame]:
    """Return the hits, and their counts by the selected field or else by verb."""
    state = get_state()
    options: dict[str, Any] = get_word_options(*ROLE_PARAMETERS) | corpus.filters
    options |= {"near": bool(get_parameter("near")), "without": common.get_list_parameter("without")}
    command = partial(format_command, "search", *corpus.paths, **options, model=state.model_path)
    update_context(format_command=command)

    def find_hits() -> tuple[Hits, pl.DataFrame]:
        hits = search(corpus.index, **options, model=state.model)
        # Both run in the job, so that the progress bar covers them and the page shows their warnings.
        hits.find_near_words()
        return hits, hits.count_by(corpus.group_by or "verb")

    return common.run_job((corpus.id, "search", repr((options, corpus.group_by))), find_hits, blocking)


def _get_hit_filter() -> dict[str, str | None]:
    """Return the field values of the count that the user clicked, from the JSON parameter "filter"."""
    try:
        hit_filter = json.loads(get_parameter("filter") or "{}")
    except ValueError:
        hit_filter = None
    if not isinstance(hit_filter, dict):
        raise SettingsError("The parameter 'filter' of this link is invalid. Search again.")
    return hit_filter


def _filter_hits(hits: Hits) -> Hits:
    for field, value in _get_hit_filter().items():
        hits = hits.filter_by_value(field, value)
    return hits
