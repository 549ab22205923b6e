"""Monitor for the indexing of an uploaded corpus, which runs in a subprocess so that it can be cancelled."""

import json
import os
import subprocess
import sys
import threading
import time
from typing import Any

from polyad.explorer.uploads import Upload, UploadStore


def parse_message(line: bytes) -> dict[str, Any]:
    """Parse a line of the subprocess's stdout. Return {} for a library's output, or a line truncated by a kill."""
    try:
        message = json.loads(line)
    except ValueError:
        return {}
    return message if isinstance(message, dict) else {}


class IndexingJob:
    """Indexes the staged `upload` and commits it. On failure, sets `error` and deletes the upload.

    If a table has no text column, `columns` lists its columns, and the upload stays staged until `discard`.
    """

    def __init__(self, uploads: UploadStore, upload: Upload, worker_count: int) -> None:
        self.upload = upload
        self.start_time = time.monotonic()
        self.stage = "Starting"
        self.progress: float | None = None  # completed fraction of the stage, if known
        self.error: str | None = None
        self.columns: list[str] = []
        self.is_error_seen = False
        self._uploads = uploads
        self._is_cancelled = False
        arguments = [upload.directory, json.dumps(upload.metadata["options"]), worker_count, os.getpid()]
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "polyad.explorer.indexing_process", *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            # Only the explorer should receive Ctrl-C: start_new_session on POSIX, creationflags on Windows.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._monitor_thread = threading.Thread(target=self._read_messages, daemon=True)
        self._monitor_thread.start()

    @property
    def is_running(self) -> bool:
        return self._monitor_thread.is_alive()

    def cancel(self) -> None:
        """Kill the subprocess, and block until the upload's files are deleted."""
        self._is_cancelled = self.is_error_seen = True
        self._process.kill()
        self.wait()

    def discard(self) -> None:
        """Cancel the job if it is running, and delete the upload if it is still staged."""
        if self.is_running:
            self.cancel()
        if self.upload.directory.exists():
            self._uploads.delete(self.upload)

    def wait(self) -> None:
        self._monitor_thread.join()

    def _read_messages(self) -> None:
        error = "The indexing process exited unexpectedly. It may have run out of memory."
        with self._process as process:
            assert process.stdout is not None
            for message in map(parse_message, process.stdout):
                self._handle_message(message)
                error = message.get("error", error)
        if self._is_cancelled:
            error, self.columns = "You cancelled the indexing.", []
        elif "sizes" in self.upload.metadata:
            try:
                self._uploads.commit(self.upload)
                return
            except OSError as os_error:
                error = f"{os_error.strerror}."
        self.error = self.upload.strip_directories(error)
        if not self.columns:
            self._uploads.delete(self.upload)

    def _handle_message(self, message: dict[str, Any]) -> None:
        metadata = self.upload.metadata
        if "stage" in message:
            self.stage, self.progress = message["stage"], message["progress"]
        self.columns = message.get("columns", self.columns)
        if "warning" in message:
            warning = self.upload.strip_directories(message["warning"])
            if warning not in metadata.setdefault("notes", []):
                metadata["notes"].append(warning)
        metadata.update({key: message[key] for key in ("fingerprint", "sizes") if key in message})
