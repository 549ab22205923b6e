"""Separating the corpus files of a directory from documentation, system files and Polyad's own output."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from polyad.errors import InputError
from polyad.utils.atomic_io import read_manifest_type
from polyad.utils.table_reader import SEPARATORS, normalize_header

# System files, which are skipped without a warning.
_SYSTEM_FILES = re.compile(r"\.DS_Store|\._.*|\.git.*|\..*\.polyad-\w+|Thumbs\.db|desktop\.ini|__MACOSX")
# LICENSE-MIT is a licence, and "Licence to Kill.txt" is a book.
_DOCUMENTATION = re.compile(
    r"(?i:readme([-_.]\S*)?|(licen[cs]e|copying)(\.\w+)?|.*\.(rows|cols))|(LICEN[CS]E|COPYING)[-_.][^\s_]*"
)
_MANIFESTS = ["model.json", "corpus.json", "reproduction.json"]
# Hits and events quote the corpus's sentences in a column "text", and a scored table repeats its source.
_OUTPUT_COLUMNS = [{"subject", "verb", "object", "sentenceid"}, {"subject", "verb", "object", "status"}]
_SCORE_COLUMN = re.compile(r"(polyad)?verbfrequency\d?")
_WORD2VEC_START = re.compile(rb"\d+ \d+\n\S+( -?\d\S*){2}")  # word2vec's text format
_HEADER_LINES = 50


def walk_directory(directory: Path, ancestors: tuple[Path, ...] = ()) -> Iterator[tuple[Path, bool]]:
    """Yield (path, whether it may be corpus data) for each file under `directory`.

    An excluded directory is a single entry. `ancestors` holds the resolved directories being walked.
    """
    try:
        # Sort by name: Windows compares paths case-insensitively, and file order affects the model.
        paths = sorted(directory.iterdir(), key=lambda path: path.name)
    except OSError as error:
        raise InputError(f"Cannot read {directory}: {error.strerror}.") from error
    for path in paths:
        if _SYSTEM_FILES.fullmatch(path.name) or (path.name == "parses.json" and read_manifest_type(path)):
            continue
        if path.name.startswith(".") or (path.is_dir() and _is_polyad_directory(path)):
            yield path, False
        elif not path.is_dir():
            # A broken symlink is included, so that reading it raises an error.
            yield path, (path.is_file() or not path.exists()) and not _DOCUMENTATION.fullmatch(path.name)
        elif path.resolve() not in ancestors:  # symlinks can form a cycle
            yield from walk_directory(path, (*ancestors, directory.resolve()))


def parse_table_columns(head: bytes, text_column: str) -> set[str]:
    """Return the normalized cells of the first row of `head` that contains `text_column`, or an empty set."""
    for line in head.decode(errors="replace").split("\n")[:_HEADER_LINES]:
        keys = set(map(normalize_header, re.split(f"[{SEPARATORS}]", line)))
        if normalize_header(text_column) in keys:
            return keys
    return set()


def parse_record_columns(line: bytes) -> set[str]:
    """Return the normalized keys of a JSON Lines `line`, or an empty set if it is not a JSON object."""
    try:
        return set(map(normalize_header, json.loads(line, strict=False).keys()))
    except (ValueError, AttributeError, RecursionError):
        return set()


def is_polyad_table(keys: set[str]) -> bool:
    return any(columns <= keys for columns in _OUTPUT_COLUMNS) or any(map(_SCORE_COLUMN.fullmatch, keys))


def is_word2vec_text(head: bytes) -> bool:
    return _WORD2VEC_START.match(head) is not None


def _is_polyad_directory(directory: Path) -> bool:
    cache = os.environ.get("POLYAD_CACHE")
    if cache and directory.resolve() == Path(cache).expanduser().resolve():
        return True
    return any(read_manifest_type(directory / name) for name in _MANIFESTS)
