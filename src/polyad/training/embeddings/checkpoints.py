"""Checkpoints, from which an interrupted computation can resume."""

import time
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from polyad.arrays import Array
from polyad.utils.atomic_io import write_atomically

_SAVE_INTERVAL_FACTOR = 20  # minimum interval between saves, as a multiple of the duration of a save


class Checkpoint:
    """Arrays in a file. `path` must be unique to the computation's input, settings and code."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._next_save_time = 0.0

    def load(self) -> list[Array] | None:
        """Return the last saved arrays, or None if the file is missing or corrupt."""
        try:
            with self.path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
                return list(saved.values())
        except (OSError, EOFError, ValueError, BadZipFile):
            return None

    def save(self, *arrays: Array) -> None:
        """Save `arrays`, unless the previous save was too recent."""
        start = time.monotonic()
        if start >= self._next_save_time:
            with write_atomically(self.path) as staging_path, staging_path.open("wb") as file:
                np.savez(file, *arrays)
            end = time.monotonic()
            self._next_save_time = end + _SAVE_INTERVAL_FACTOR * (end - start)

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)
