"""Views that upload and score a table of stimuli."""

import io
from contextlib import suppress
from functools import partial
from urllib.parse import urlencode

from flask import Blueprint, Response, redirect, request, url_for
from flask.typing import ResponseReturnValue

from polyad.errors import InputError
from polyad.explorer.commands import format_command
from polyad.explorer.pages import common
from polyad.explorer.pages.common import get_parameter, get_state, render_page, send_download, update_context
from polyad.explorer.pages.stimuli_form import parse_score_options
from polyad.explorer.pasted_text import convert_paste
from polyad.explorer.uploads import Upload
from polyad.utils.table_writer import save_tables, write_extended
from polyad.workflows.stimuli.methods_paragraph import format_scoring_paragraph
from polyad.workflows.views.stimuli_report import ScoreOptions, StimuliReport, report_stimuli
from polyad.workflows.views.stimulus_columns import TableSource, read_sheet_names

blueprint = Blueprint("stimuli", __name__)
_ROWS_PER_PAGE = 40
_PASTED_NAME_LENGTH = 40
_SUMMARY_TABLES = "any(means, effects, differences, wrong_way, confounds)"


def _prepare_page() -> None:
    update_context("stimuli.html", uploads=get_state().uploads.list_uploads("stimuli"))


@blueprint.get("/stimuli")
def index() -> str:
    _prepare_page()
    return render_page()


@blueprint.post("/stimuli")
def create() -> ResponseReturnValue:
    _prepare_page()
    with common.stage_upload("stimuli") as upload:
        file, pasted_text = request.files.get("table"), request.form.get("pasted", "")
        if file and file.filename:
            upload.add_file(file.filename, file.stream)
            upload.metadata["name"] = upload.list_files()[0].name
        elif pasted_text.strip():
            update_context(pasted_text=pasted_text)  # an error page restores it
            filename, content = convert_paste(pasted_text)
            upload.add_file(filename, io.BytesIO(content))
            preview = " ".join(pasted_text.split(maxsplit=_PASTED_NAME_LENGTH))[:_PASTED_NAME_LENGTH]
            upload.metadata["name"] = f"Pasted: {preview}"
        else:
            raise InputError("Choose a file, or paste some sentences.")
        _validate_upload(upload)
        get_state().uploads.commit(upload)
    return redirect(url_for(".scores", upload_id=upload.id), 303)


def _validate_upload(upload: Upload) -> None:
    """Reject an unreadable file, unless selecting another sheet on the next page could fix the error."""
    (path,) = upload.list_files()
    if len(read_sheet_names(path)) < 2:
        try:
            TableSource(path).read({})
        except InputError as error:
            raise InputError(upload.strip_directories(str(error))) from error


@blueprint.post("/stimuli/<upload_id>/delete")
def delete(upload_id: str) -> ResponseReturnValue:
    _prepare_page()
    state = get_state()
    state.jobs.discard(upload_id)
    state.uploads.delete(state.uploads.get("stimuli", upload_id))
    return redirect(url_for(".index"), 303)


@blueprint.post("/stimuli/<upload_id>")
def corrections(upload_id: str) -> ResponseReturnValue:
    """Redirect to the page with the submitted form as its query, and save that query if it is valid."""
    _prepare_page()
    uploads = get_state().uploads
    upload = uploads.get("stimuli", upload_id)
    parameters = {name: value for name, value in request.form.items() if value}
    with suppress(InputError):  # the next page shows the error
        parse_score_options(upload, parameters, blocking=True)
        upload.metadata["corrections"] = parameters
        upload.save_metadata()
    return _redirect_to_scores(upload, parameters)


def _redirect_to_scores(upload: Upload, parameters: dict[str, str]) -> ResponseReturnValue:
    query = f"?{urlencode(parameters)}" if parameters else ""
    return redirect(url_for(".scores", upload_id=upload.id) + query, 303)


@blueprint.get("/stimuli/<upload_id>")
def scores(upload_id: str) -> ResponseReturnValue:
    _prepare_page()
    upload = get_state().uploads.get("stimuli", upload_id)
    # The corrections are in the URL of the page and of its downloads, so these agree even with several tabs open.
    if not request.args and (parameters := upload.metadata.get("corrections")):
        return _redirect_to_scores(upload, parameters)
    options, report = _score_upload(upload_id, blocking=False)
    pagination = common.Pagination.from_request(len(report.row_order), _ROWS_PER_PAGE)
    rows = report.get_rows(report.row_order[pagination.rows])
    update_context(format_command=partial(_format_score_command, options), methods=_format_methods(report))
    return render_page(report=report, pagination=pagination, rows=rows)


@blueprint.get(f"/stimuli/<upload_id>/<any(scored, words):unit>.<{common.TABLE_FORMATS}:suffix>")
def scored_file(upload_id: str, unit: str, suffix: str) -> Response:
    options, report = _score_upload(upload_id)
    scored = report.scored if unit == "scored" else report.require_word_scores()
    filename = f"{options.source.path.stem}-{unit}.{suffix}"
    return send_download(
        filename, lambda path: write_extended(report.table, scored.columns, path, scored.word_rows)
    )


@blueprint.get(f"/stimuli/<upload_id>/<{_SUMMARY_TABLES}:table_name>.<{common.TABLE_FORMATS}:suffix>")
def summary_table(upload_id: str, table_name: str, suffix: str) -> Response:
    options, report = _score_upload(upload_id)
    table = getattr(report.require_summary(), table_name)
    return send_download(f"{options.source.path.stem}-{table_name}.{suffix}", partial(save_tables, [table]))


@blueprint.get(f"/stimuli/<upload_id>/conditions.<{common.FIGURE_FORMATS}:suffix>")
def plot(upload_id: str, suffix: str) -> Response:
    options, report = _score_upload(upload_id)
    return common.send_figure(
        f"{options.source.path.stem}-conditions.{suffix}", report.require_summary().plot
    )


@blueprint.get("/stimuli/<upload_id>/methods.txt")
def methods(upload_id: str) -> Response:
    _, report = _score_upload(upload_id)
    text = _format_methods(report, by_word=bool(get_parameter("by_word")))
    return send_download("methods.txt", lambda path: path.write_text(f"{text}\n", encoding="utf-8"))


def _format_methods(report: StimuliReport, by_word: bool = False) -> str:
    if by_word:
        return format_scoring_paragraph(report.require_word_scores(), None)
    return format_scoring_paragraph(report.scored, report.summary)


def _format_score_command(options: ScoreOptions, output_filename: str, by_word: bool = False) -> str:
    return format_command(
        "score",
        options.source.path,
        sheet=options.source.sheet,
        header_row=None if options.source.header_row is None else str(options.source.header_row),
        separator=options.source.separator,
        column=[f"{field}={'+'.join(headers)}" for field, headers in options.headers_by_field.items()],
        condition=[] if by_word else options.conditions,
        item=options.item if options.conditions and not by_word else None,
        by_word=by_word,
        model=get_state().model_path,
        methods=True,
        o=output_filename,
    )


def _score_upload(upload_id: str, blocking: bool = True) -> tuple[ScoreOptions, StimuliReport]:
    _prepare_page()
    upload = get_state().uploads.get("stimuli", upload_id)
    try:
        options = parse_score_options(upload, request.args, blocking)
        compute_report = partial(report_stimuli, get_state().model, options)
        return options, common.run_job((upload.id, repr(options)), compute_report, blocking)
    except InputError as error:
        raise InputError(upload.strip_directories(str(error))) from error
