"""The subprocess that indexes an uploaded corpus. It exits when the explorer does.

It writes JSON Lines to stdout for `indexing_monitor.py`: a `stage` with its `progress` in [0, 1], a `warning`, the
store's `fingerprint`, and finally either the corpus's `sizes` or an `error`. If a table has no text column, the error
comes with its `columns`.
"""

import json
import logging
import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import polars as pl
import psutil

from polyad.corpus.formats.sources import PARSED_FORMATS, RAW_FORMATS, Source, find_sources
from polyad.corpus.inputs import index_corpus, parse_text
from polyad.corpus.preprocessing.documents import MissingColumnError, read_documents
from polyad.corpus.store import ReadOptions
from polyad.errors import InputError, PolyadError
from polyad.explorer.uploads import Upload
from polyad.search.aliases import read_aliases
from polyad.search.external_metadata import join_metadata, read_metadata_table
from polyad.search.index_cache import open_index
from polyad.search.scope import Scope
from polyad.utils import jit
from polyad.utils.parallel import Workers

_POLL_INTERVAL_SECONDS = 0.2


def _send_message(**message: Any) -> None:
    sys.stdout.write(json.dumps(message) + "\n")
    sys.stdout.flush()


class _ReportingWorkers(Workers):
    """Sends progress to the explorer instead of drawing it on a terminal."""

    @contextmanager
    def show_progress(self, label: str | None, total: float | None) -> Iterator[Callable[[float], None]]:
        completed = 0.0

        def advance(amount: float) -> None:
            nonlocal completed
            completed += amount
            if label:
                _send_message(stage=label, progress=min(completed / total, 1) if total else None)

        advance(0)
        yield advance


class _WarningHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.name == jit.__name__:
            _send_message(stage=record.getMessage(), progress=None)
        else:
            _send_message(warning=record.getMessage())


def _validate_documents(sources: list[Source], options: ReadOptions, metadata_path: Path | None) -> None:
    """Raise the errors that need no parse: in the records of a table, and in the metadata for the documents."""
    if metadata_path:
        read_metadata_table(metadata_path)
    raw_sources = [source for source in sources if source.format not in PARSED_FORMATS]
    with _disable_warnings():  # indexing repeats them, with final counts
        ids = [document.id for source in raw_sources for document in read_documents(source, options)]
        if (
            metadata_path and ids and raw_sources == sources
        ):  # the ids of a parsed file are known after indexing
            join_metadata(pl.DataFrame({"document": list(dict.fromkeys(ids))}), metadata_path)


@contextmanager
def _disable_warnings() -> Iterator[None]:
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


def index_upload(upload: Upload, options: ReadOptions, workers: Workers) -> None:
    """Index like `polyad index`, but without caching parses, which deleting the upload would not remove."""
    _send_message(stage="Checking the files", progress=None)
    sources = [find_sources(path, PARSED_FORMATS, RAW_FORMATS)[0] for path in upload.list_files()]
    aliases, metadata = upload.find_file("aliases"), upload.find_file("metadata")
    read_aliases(aliases)
    _validate_documents(sources, options, metadata)
    raw_paths = [source.path for source in sources if source.format not in PARSED_FORMATS]
    parsed_paths = [source.path for source in sources if source.format in PARSED_FORMATS]
    parse_directory = upload.directory / "parses"
    if raw_paths:
        if not parse_text(raw_paths, parse_directory, options, workers)["documents"]:
            raise InputError(f"No sentence could be read from {raw_paths[0].name}: it contains no text.")
        parsed_paths.append(parse_directory)
    corpus = index_corpus(parsed_paths, upload.store_path, options, workers)
    shutil.rmtree(parse_directory, ignore_errors=True)
    _send_message(stage="Preparing the search", progress=None, fingerprint=corpus.fingerprint)
    index = open_index(upload.store_path, workers)
    Scope.from_corpus(index, None, aliases, None, metadata)  # matches both tables to the final index
    event_count = len(index.read_column("verb"))
    _send_message(
        sizes={"documents": len(index.documents), "words": corpus.token_count, "events": event_count}
    )


def _exit_with_parent(parent_pid: int) -> None:
    """Exit when `parent_pid` does. This polls, because on Windows a thread blocked on stdin can block imports."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_POLL_INTERVAL_SECONDS)
    os._exit(1)


def main(directory: str, options_json: str, worker_count: str, parent_pid: str) -> None:
    threading.Thread(target=_exit_with_parent, args=[int(parent_pid)], daemon=True).start()
    logging.getLogger("polyad").addHandler(_WarningHandler(logging.WARNING))
    try:
        options = ReadOptions(**json.loads(options_json))
        index_upload(Upload(Path(directory), {}), options, _ReportingWorkers(int(worker_count)))
    except MissingColumnError as error:
        _send_message(error=str(error), columns=error.columns if "--text-column" in str(error) else [])
    except PolyadError as error:
        _send_message(error=str(error))
    except OSError as error:
        _send_message(error=f"{error.strerror or error}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
