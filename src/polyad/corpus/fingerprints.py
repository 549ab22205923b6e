"""Content hashes of input files, used as cache keys."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from polyad.corpus.formats.sources import Source
from polyad.errors import InputError
from polyad.utils.parallel import Workers


def compute_digest(values: Iterable[str]) -> str:
    """Return a hash of `values` that is short enough for a file name."""
    return hashlib.sha256("\n".join(values).encode(errors="replace")).hexdigest()[:32]


class Snapshot:
    """The state of files and settings at the start of a run."""

    def __init__(self, sources: list[Source], settings: object, workers: Workers) -> None:
        self.sources = sources
        paths = [path for source in sources for path in (source.path, *source.included_paths)]
        self._states = {path: _get_file_state(path) for path in paths}
        self.fingerprint = compute_digest([repr(settings), *workers.local.map(_hash_source, sources)])

    def check_unchanged(self, paths: Iterable[Path] | None = None) -> None:
        """Raise InputError if any of `paths` (default: all sources) changed since the snapshot."""
        for path in self._states if paths is None else paths:
            if _get_file_state(path) != self._states[path]:
                raise InputError(f"{path} changed while it was read. Run again when it is finished.")


def _get_file_state(path: Path) -> tuple[int, ...] | None:
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_ino, stat.st_size, stat.st_mtime_ns


def _hash_source(source: Source) -> str:
    return " ".join(
        [source.name, source.format.value, *map(_hash_file, (source.path, *source.included_paths))]
    )


def _hash_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
