"""Views for the studies: profile, contrast, narratives and shift."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from flask import Blueprint, Response, g, request

from polyad.errors import SettingsError
from polyad.explorer.commands import format_command
from polyad.explorer.pages import common
from polyad.explorer.pages.common import Pagination, get_parameter, get_state, render_page, update_context
from polyad.explorer.pages.search import HITS_PER_PAGE
from polyad.explorer.pages.selected_corpus import (
    ROLE_PARAMETERS,
    get_word_options,
    require_corpus,
    select_corpus,
)
from polyad.search.scope import parse_roles
from polyad.utils.table_writer import save_tables
from polyad.workflows.studies.contrast import contrast
from polyad.workflows.studies.narratives import narratives
from polyad.workflows.studies.profile import profile
from polyad.workflows.studies.shift import shift
from polyad.workflows.studies.study import Study
from polyad.workflows.views.evidence import highlight_evidence, select_row_evidence

blueprint = Blueprint("studies", __name__)
_STUDIES: dict[str, Callable[..., Study]] = {
    function.__name__: function for function in (profile, contrast, narratives, shift)
}
_STUDY_ROUTE = f"/<any({', '.join(_STUDIES)}):name>"
_ROWS_PER_PAGE = 30
_WORDS_PER_RELATION = 12
_WORDS_PER_GROUP = 5
_POSITIVE_INTEGER = re.compile(r"0{0,3}[1-9][0-9]{0,8}")


@blueprint.get(_STUDY_ROUTE)
def results(name: str) -> str:
    # A tab's link keeps the filters but sets "form_only", so that it does not run the study.
    is_submitted = bool(request.args.keys() - {"corpus"}) and not get_parameter("form_only")
    if select_corpus("study.html") is None or not is_submitted:
        return render_page(study_name=name)
    study = _run_study(name, blocking=False)
    rows = study.rows.with_row_index("row")
    update_context(study=study)
    if name == "profile" and not get_parameter("relation"):
        return render_page(relations=_summarize_relations(rows))
    if name == "profile":
        rows = rows.filter(relation=get_parameter("relation"))
    if name == "contrast":
        rows = _filter_by_role(rows)
    pagination = Pagination.from_request(len(rows), _ROWS_PER_PAGE)
    groups = [column.removeprefix("rate_") for column in rows.columns if column.startswith("rate_")]
    return render_page(rows=rows[pagination.rows].to_dicts(), pagination=pagination, groups=groups)


@blueprint.get(f"{_STUDY_ROUTE}/sentences")
def sentences(name: str) -> str:
    study = _run_study(name, blocking=False)
    evidence = _select_evidence(study)
    pagination = Pagination.from_request(len(evidence), HITS_PER_PAGE)
    evidence = evidence[pagination.rows]
    sources = study.index.read_sources(evidence["sentence"].to_numpy())
    query = parse_roles(**get_word_options(*ROLE_PARAMETERS))
    if name == "profile":
        query = {"word": common.get_list_parameter("word")}
    statuses = common.get_list_parameter("status") or ["asserted"]
    runs = highlight_evidence(study.index, evidence, sources["text"], query, statuses)
    update_context("sentences.html", row=study.rows.row(_get_row_index(study), named=True))
    return render_page(rows=list(zip(sources.to_dicts(), runs, strict=True)), pagination=pagination)


@blueprint.get(f"{_STUDY_ROUTE}/<any(table, sentences):table_name>.<{common.TABLE_FORMATS}:suffix>")
def table_file(name: str, table_name: str, suffix: str) -> Response:
    study = _run_study(name)
    if table_name == "table":
        return common.send_download(f"{name}.{suffix}", study.save)
    save: Callable[[Path], object] = study.save_sentences
    if get_parameter("row"):
        save = partial(save_tables, [study.attach_examples(_select_evidence(study))])
    return common.send_download(f"{name}-sentences.{suffix}", save)


@blueprint.get(f"{_STUDY_ROUTE}/figure.<{common.FIGURE_FORMATS}:suffix>")
def chart(name: str, suffix: str) -> Response:
    return common.send_figure(f"{name}.{suffix}", _run_study(name).save_figure)


def _run_study(name: str, blocking: bool = True) -> Study:
    update_context("study.html", study_name=name)
    corpus = require_corpus("study.html", blocking)
    update_context(group_by=corpus.group_by)
    state = get_state()
    options = _parse_options(name, corpus.group_by) | corpus.filters
    # `word` and `model` are keywords of the function, but a positional argument and a path in the command.
    keywords = dict(options)
    words = []
    if name == "profile":
        words = keywords["word"] = common.get_list_parameter("word")
    elif name == "shift" and (word := get_parameter("word")):
        keywords["word"], words = word, [word]
    model_path = None
    if name in ("narratives", "shift"):
        keywords["model"], model_path = state.model, state.model_path
    command = partial(format_command, name, *corpus.paths, *words, **options, model=model_path)
    update_context(format_command=command)
    compute_study = partial(_STUDIES[name], corpus.index, **keywords)
    return common.run_job((corpus.id, name, repr((words, options))), compute_study, blocking)


def _parse_options(name: str, by: str | None) -> dict[str, Any]:
    """Return the options of the study `name` that have the same names in its function and in its command."""
    if name == "profile":
        return {"by": by, **get_word_options("preposition")}
    if by is None and name != "narratives":
        raise SettingsError("Choose the field whose groups of documents to compare.")
    options: dict[str, Any] = {"by": by, **get_word_options(*ROLE_PARAMETERS)}
    if by is not None:  # without groups, there is no test
        options["unit"] = get_parameter("unit") or None
    if min_count := get_parameter("min_count"):
        if not _POSITIVE_INTEGER.fullmatch(min_count):
            raise SettingsError(f"“At least” must be a positive integer, got {min_count!r}.")
        options["min_count"] = int(min_count)
    if name == "contrast":
        options |= get_word_options("role")
    elif name == "narratives":
        options["strict"] = bool(get_parameter("strict"))
    else:
        options["kind"] = get_parameter("kind") or None
    return options


def _filter_by_role(rows: pl.DataFrame) -> pl.DataFrame:
    """Filter a contrast by the parameter "row_role". Add the significant row count of each role to the context."""
    roles = rows.columns[1 : rows.columns.index("count")]
    rows_by_role = {role: rows.drop_nulls(role) for role in roles if rows[role].is_not_null().any()}
    update_context(
        significant_counts={role: table["significant"].sum() for role, table in rows_by_role.items()}
    )
    return rows_by_role.get(get_parameter("row_role"), rows)


def _summarize_relations(rows: pl.DataFrame) -> list[tuple[str, int, dict[str | None, list[dict[str, Any]]]]]:
    """Return (relation, row count, top rows by group) for each relation of a profile."""
    summaries = []
    for relation_rows in rows.partition_by("relation", maintain_order=True):
        if "group" in rows.columns:
            groups = relation_rows.partition_by("group", maintain_order=True)
            top_rows = {group["group"][0]: group.head(_WORDS_PER_GROUP).to_dicts() for group in groups}
        else:
            top_rows = {None: relation_rows.head(_WORDS_PER_RELATION).to_dicts()}
        summaries.append((relation_rows["relation"][0], len(relation_rows), top_rows))
    return summaries


def _get_row_index(study: Study) -> int:
    row_index = request.args.get("row", default=-1, type=int)
    if not 0 <= row_index < len(study):
        raise SettingsError("The parameter 'row' of this link is out of range. Run the study again.")
    return row_index


def _select_evidence(study: Study) -> pl.DataFrame:
    return select_row_evidence(study, _get_row_index(study), g.context["group_by"], request.args.get("group"))
