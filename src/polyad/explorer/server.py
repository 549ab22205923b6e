"""The explorer's HTTP server, bound to the loopback interface."""

import logging
import secrets
import socket
import webbrowser
from html import escape
from pathlib import Path

from werkzeug.serving import BaseWSGIServer, make_server

from polyad.errors import SettingsError
from polyad.explorer.app import create_app
from polyad.explorer.state import ExplorerState

HOST = "127.0.0.1"


def create_server(state: ExplorerState, port: int) -> tuple[BaseWSGIServer, str]:
    """Return a server bound to `port` (0 for any free port), and its URL.

    The URL contains a random access key, because other users of this machine can connect to the port.
    """
    access_key = secrets.token_urlsafe(16)
    logging.getLogger("werkzeug").setLevel(logging.WARNING)  # INFO logs every URL, including the key
    try:
        with socket.create_server((HOST, port)) as listener:  # Werkzeug would exit if it could not bind
            server = make_server(
                HOST, port, create_app(state, access_key), threaded=True, fd=listener.fileno()
            )
            return server, f"http://{HOST}:{listener.getsockname()[1]}/{access_key}/"
    except OSError as error:
        raise SettingsError(f"Cannot use port {port}: {error.strerror}. Change or omit --port.") from error


def open_browser(url: str, private_directory: Path) -> None:
    """Open `url` through a redirect file, because other users can read the browser's command line."""
    redirect_path = private_directory / "explorer.html"
    redirect_path.write_text(f'<meta http-equiv="refresh" content="0; url={escape(url)}">', encoding="utf-8")
    webbrowser.open(redirect_path.as_uri())
