"""Opening input files, which may be compressed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from xopen import xopen

from polyad.errors import InputError, PolyadError


@contextmanager
def open_source(path: Path) -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """Open `path`, and yield the decompressed stream and the raw file."""
    try:
        with path.open("rb") as raw_file, xopen(raw_file, "rb", threads=0) as content:
            yield content, raw_file
    except PolyadError:
        raise
    except Exception as error:  # each decompressor has its own exception classes
        raise InputError(f"{path} is cut short, damaged or unreadable: {error}") from error
