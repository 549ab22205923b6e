"""Validation of the path arguments of the Python API."""

import os
import sys
from pathlib import Path

from polyad.errors import InputError

PathLike = str | os.PathLike[str]

_MAX_PATH_LENGTH = 4_000
_MAX_NAME_LENGTH = 255


def as_path(value: object) -> Path:
    """Convert `value` to a Path, expanding "~". Raise InputError for a non-path, such as a text or a data frame."""
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"Expected a path, got {type(value).__name__}. Save it to a file and pass its path.")
    text = os.fsdecode(value)
    has_long_name = any(_measure_name(name) > _MAX_NAME_LENGTH for name in Path(text).parts)
    if has_long_name or len(text) > _MAX_PATH_LENGTH or "\0" in text:
        raise InputError(f"{text[:40]!r}... is not a path. If it is text, save it and pass the file's path.")
    return Path(os.path.expanduser(text))  # noqa: PTH111, since Path.expanduser raises for "~name"


def _measure_name(name: str) -> int:
    """Return the length that the OS limits: bytes on Linux, characters on macOS and Windows."""
    return len(name.encode(errors="replace")) if sys.platform == "linux" else len(name)
