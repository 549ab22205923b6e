"""Helpers for all views: query parameters, URLs, templates, background jobs, uploads and downloads."""

import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlencode

from flask import Response, current_app, g, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import RequestEntityTooLarge

from polyad.errors import InputError
from polyad.explorer.background_tasks import JobKey
from polyad.explorer.messages import correct_spelling
from polyad.explorer.state import ExplorerState
from polyad.explorer.uploads import MAX_FILE_COUNT, MAX_UPLOAD_MEGABYTES, Upload

Result = TypeVar("Result")
TABLE_FORMATS = "any(xlsx, csv)"
FIGURE_FORMATS = "any(svg, pdf, png)"
_JOB_TIMEOUT_SECONDS = 0.4  # after this, a page shows a progress bar
_TEXT_PARAMETERS = ("q", "a", "b", "word", "subject", "verb", "object", "recipient", "preposition")
_FIGURE_CONTENT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_matplotlib_lock = threading.Lock()  # Matplotlib's settings are global


class JobPending(Exception):
    """Raised by a view whose job is still running, so that the response is a progress bar."""

    def __init__(self, elapsed_seconds: float) -> None:
        super().__init__()
        self.elapsed_seconds = elapsed_seconds


@dataclass(frozen=True)
class Pagination:
    row_count: int
    offset: int
    page_size: int

    @classmethod
    def from_request(cls, row_count: int, page_size: int, parameter: str = "offset") -> "Pagination":
        """Read the offset from the query `parameter`, clipped to the range from the first to the last page."""
        last_page_index = max(row_count - 1, 0) // page_size
        offset = request.args.get(parameter, default=0, type=int)
        return cls(row_count, min(max(offset, 0), last_page_index * page_size), page_size)

    @property
    def rows(self) -> slice:
        return slice(self.offset, min(self.offset + self.page_size, self.row_count))


def get_state() -> ExplorerState:
    state: ExplorerState = current_app.config["STATE"]
    return state


def get_parameter(name: str) -> str:
    """Return the stripped query parameter `name`, or "" if it is absent."""
    return request.args.get(name, "").strip()


def get_list_parameter(name: str) -> list[str]:
    """Return the comma-separated values of the query parameter `name`."""
    return [value.strip() for value in get_parameter(name).split(",") if value.strip()]


def build_url(endpoint: str | None = None, keep_query: bool = True, **overrides: Any) -> str:
    """Build a URL for `endpoint`, by default the current one. A None in `overrides` removes that parameter."""
    endpoint = endpoint or str(request.endpoint)
    parameters = request.args.to_dict(flat=False) if keep_query else {}
    rule = next(current_app.url_map.iter_rules(endpoint))
    path_values = {name: overrides.pop(name, (request.view_args or {}).get(name)) for name in rule.arguments}
    query = {name: value for name, value in (parameters | overrides).items() if value is not None}
    return url_for(endpoint, **path_values) + (f"?{urlencode(query, doseq=True)}" if query else "")


def build_correction_url(misspelling: str, correction: str) -> str:
    """Return the current URL with `misspelling` replaced by `correction` in every text parameter."""
    texts = {name: text for name in _TEXT_PARAMETERS if (text := get_parameter(name))}
    corrected = {name: correct_spelling(text, misspelling, correction) for name, text in texts.items()}
    return build_url(None, True, **corrected)


def update_context(template: str | None = None, **context: Any) -> None:
    """Set the request's `template` and add to its `context`. The error handlers render both too."""
    g.template = template or g.template
    g.setdefault("context", {}).update(context)


def render_page(template: str | None = None, **context: Any) -> str:
    update_context(template or g.get("template", "base.html"), **context)
    return render_template(g.template, **g.context)


def run_job(key: JobKey, function: Callable[[], Result], blocking: bool = False) -> Result:
    """Return the result of `function`, cached under `key`. Unless `blocking`, raise JobPending on timeout."""
    job = get_state().jobs.get_or_start(key, function)
    if not job.wait(None if blocking else _JOB_TIMEOUT_SECONDS):
        raise JobPending(time.monotonic() - job.start_time)
    update_context(warnings=job.warnings)
    return job.get_result()


def render_progress_page(pending: JobPending) -> ResponseReturnValue:
    return render_page(pending_seconds=pending.elapsed_seconds), 202


@contextmanager
def stage_upload(upload_type: str) -> Iterator[Upload]:
    """Yield a staged upload for the request's files, and delete it if the block raises."""
    max_megabytes = MAX_UPLOAD_MEGABYTES[upload_type]
    request.max_content_length = max_megabytes * 10**6
    try:
        name = request.form.get("name", "").strip()
    except RequestEntityTooLarge:
        limit = f"{max_megabytes} MB" + (f" in {MAX_FILE_COUNT:,} files" if upload_type == "corpus" else "")
        raise InputError(f"The upload is too large: the limit is {limit}. Nothing was saved.") from None
    upload = get_state().uploads.stage(upload_type, name)
    try:
        yield upload
    except BaseException:
        get_state().uploads.delete(upload)
        raise


def send_download(filename: str, write: Callable[[Path], object]) -> Response:
    """Send the file that `write` creates as an attachment. It stays on disk only until it is sent."""
    response_file = tempfile.TemporaryFile()  # noqa: SIM115  # the response closes it
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, f"result{Path(filename).suffix}")
        write(path)
        with path.open("rb") as file:
            shutil.copyfileobj(file, response_file)
    response_file.seek(0)
    return send_file(response_file, download_name=filename, as_attachment=True)


def send_figure(filename: str, draw: Callable[[Path], object]) -> Response:
    """Send the figure that `draw` saves, with a security policy that allows an SVG's inline styles and images."""
    with _matplotlib_lock:
        response = send_download(filename, draw)
    response.headers["Content-Security-Policy"] = _FIGURE_CONTENT_POLICY
    return response
