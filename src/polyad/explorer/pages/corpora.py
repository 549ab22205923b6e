"""Views that upload a corpus, show its indexing progress, and delete it."""

import time

from flask import Blueprint, redirect, request, url_for
from flask.typing import ResponseReturnValue

from polyad.errors import InputError
from polyad.explorer.commands import format_command
from polyad.explorer.indexing_monitor import IndexingJob
from polyad.explorer.pages.common import get_state, render_page, stage_upload, update_context
from polyad.explorer.uploads import SUBDIRECTORIES

blueprint = Blueprint("corpora", __name__)
_READ_OPTIONS = ("text_column", "id_column", "spacy_model", "scheme")


def _prepare_page() -> None:
    state = get_state()
    update_context("corpora.html", state=state, format_command=format_command)
    running_jobs = [job for job in state.indexing_jobs.values() if job.is_running]
    failed_jobs = state.list_failed_jobs()
    for job in failed_jobs:
        job.is_error_seen = True
    update_context(uploads=state.uploads.list_uploads("corpus"), running_jobs=running_jobs)
    update_context(failed_jobs=failed_jobs)


@blueprint.get("/corpora")
def index() -> str:
    _prepare_page()
    return render_page()


@blueprint.post("/corpora")
def create() -> ResponseReturnValue:
    _prepare_page()
    state = get_state()
    with stage_upload("corpus") as upload:
        for subdirectory in SUBDIRECTORIES:
            for file in request.files.getlist(subdirectory):
                if file.filename:
                    upload.add_file(file.filename, file.stream, subdirectory)
        if not (paths := upload.list_files()):
            raise InputError("Choose some text files, or a table with a column of texts.")
        name_suffix = f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
        options = {name: request.form.get(name, "").strip() or None for name in _READ_OPTIONS}
        upload.metadata["name"] = upload.metadata["name"] or f"{paths[0].stem}{name_suffix}"
        upload.metadata["options"] = options | {"skip_bad": "skip_bad" in request.form}
        state.indexing_jobs[upload.id] = IndexingJob(state.uploads, upload, state.workers.thread_count)
    return redirect(url_for(".progress", upload_id=upload.id), 303)


@blueprint.get("/corpora/<upload_id>")
def progress(upload_id: str) -> ResponseReturnValue:
    job = get_state().indexing_jobs.get(upload_id)
    if job and job.is_running:
        return render_page("indexing.html", job=job, elapsed_seconds=time.monotonic() - job.start_time), 202
    if job and job.error:
        _prepare_page()
        return render_page(options=job.upload.metadata["options"])
    return redirect(url_for("search.events", corpus=upload_id), 303)


@blueprint.post("/corpora/<upload_id>/cancel")
def cancel(upload_id: str) -> ResponseReturnValue:
    if job := get_state().indexing_jobs.get(upload_id):
        job.cancel()
    return redirect(url_for(".progress", upload_id=upload_id), 303)


@blueprint.post("/corpora/<upload_id>/retry")
def retry(upload_id: str) -> ResponseReturnValue:
    """Index the staged upload again, with the text column that the user selected."""
    state = get_state()
    job = state.indexing_jobs.get(upload_id)
    if job and not job.is_running and (text_column := request.form.get("text_column")) in job.columns:
        job.upload.metadata["options"]["text_column"] = text_column
        state.indexing_jobs[upload_id] = IndexingJob(state.uploads, job.upload, state.workers.thread_count)
    return redirect(url_for(".progress", upload_id=upload_id), 303)


@blueprint.post("/corpora/<upload_id>/dismiss")
def dismiss(upload_id: str) -> ResponseReturnValue:
    if job := get_state().indexing_jobs.pop(upload_id, None):
        job.discard()
    return redirect(url_for(".index"), 303)


@blueprint.post("/corpora/<upload_id>/delete")
def delete(upload_id: str) -> ResponseReturnValue:
    _prepare_page()
    state = get_state()
    upload = state.uploads.get("corpus", upload_id)
    state.jobs.discard(upload_id)
    state.indexes.pop(upload_id, None)
    state.uploads.delete(upload)
    return redirect(url_for(".index"), 303)
