"""The explorer's Flask application: blueprints, access control and error handlers."""

import mimetypes

from flask import Flask, Response, abort, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from polyad.errors import PolyadError
from polyad.explorer.messages import adapt_message
from polyad.explorer.pages import common, corpora, phrases, search, stimuli, studies
from polyad.explorer.state import ExplorerState
from polyad.explorer.uploads import MAX_FILE_COUNT, MAX_UPLOAD_MEGABYTES
from polyad.search.hits import describe_hit_flags

_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src 'self'; script-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    # With "no-referrer", browsers would also hide the Origin of the explorer's own forms.
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # otherwise a deleted upload would remain in the browser's cache
}
# On Windows, Python reads MIME types from the registry, where .js is often text/plain. Browsers reject that.
_STATIC_MIME_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_MAX_NON_FILE_FIELDS = 20  # in an upload form
_HTTP_ERROR_MESSAGES = {
    403: "Only the explorer's own pages may add or delete files.",
    404: "Open the full URL that polyad explore printed.",
    500: "Internal error. The terminal that runs polyad explore shows the details.",
}


def create_app(state: ExplorerState, access_key: str = "") -> Flask:
    """Create the application. Every page's URL path starts with `access_key`."""
    for suffix, mime_type in _STATIC_MIME_TYPES.items():
        mimetypes.add_type(mime_type, suffix)
    app = Flask(__name__)
    app.config.update(
        STATE=state,
        TRUSTED_HOSTS=["127.0.0.1", "localhost"],  # prevents DNS rebinding
        MAX_CONTENT_LENGTH=1 << 20,  # the upload views raise it
        MAX_FORM_MEMORY_SIZE=MAX_UPLOAD_MEGABYTES["stimuli"] * 10**6,
        MAX_FORM_PARTS=MAX_FILE_COUNT + _MAX_NON_FILE_FIELDS,
    )
    for module in (phrases, stimuli, corpora, search, studies):
        app.register_blueprint(module.blueprint, url_prefix=f"/{access_key}")
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.globals.update(
        adapt_message=adapt_message,
        build_correction_url=common.build_correction_url,
        build_url=common.build_url,
        describe_hit_flags=describe_hit_flags,
        list_failed_jobs=state.list_failed_jobs,
        max_file_count=MAX_FILE_COUNT,
        max_upload_megabytes=MAX_UPLOAD_MEGABYTES,
        model_metadata=state.model.about,
        request=request,  # imported macros do not see the template context
    )
    app.before_request(_reject_cross_site_post)
    app.after_request(_add_security_headers)
    app.register_error_handler(PolyadError, _handle_user_error)
    app.register_error_handler(OSError, _handle_user_error)
    app.register_error_handler(common.JobPending, common.render_progress_page)
    for status_code in _HTTP_ERROR_MESSAGES:
        app.register_error_handler(status_code, _handle_http_error)
    return app


def _reject_cross_site_post() -> None:
    """Prevent cross-site request forgery even if the access key has leaked."""
    has_foreign_origin = request.headers.get("Origin") not in (None, request.host_url.rstrip("/"))
    is_cross_site = request.headers.get("Sec-Fetch-Site") not in (None, "same-origin")
    if request.method == "POST" and (has_foreign_origin or is_cross_site):
        abort(403)


def _add_security_headers(response: Response) -> Response:
    for name, value in _SECURITY_HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _handle_user_error(error: PolyadError | OSError) -> ResponseReturnValue:
    """Render the requested page with the error message and the submitted values."""
    message = f"{error.strerror or error}. Nothing was saved." if isinstance(error, OSError) else str(error)
    return common.render_page(error=message), 400


def _handle_http_error(error: HTTPException) -> ResponseReturnValue:
    """Respond in plain text, because a page's links would leak the access key."""
    return Response(_HTTP_ERROR_MESSAGES[error.code or 500], error.code, mimetype="text/plain")
