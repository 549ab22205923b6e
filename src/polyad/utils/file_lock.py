"""An exclusive write lock on a file or directory.

The lock is a hidden sibling file of the target. Unlike that of the `filelock` library, it is removed on release,
so it does not clutter output directories.
"""

import logging
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from polyad.errors import OutputError

_WAITING_MESSAGE = "Waiting for another run, which is writing %s."
_RETRY_SECONDS = 0.2
_MAX_DENIED_RETRIES = 10
_log = logging.getLogger(__name__)
_held_locks: set[tuple[int, Path]] = set()  # (thread, target)


def get_hidden_sibling(target: Path, suffix: str) -> Path:
    return target.with_name(f".{target.name}.polyad-{suffix}")


@contextmanager
def translate_os_errors(target: Path) -> Iterator[None]:
    """Convert an OSError, such as a full disk, to an OutputError that names `target`."""
    try:
        yield
    except BrokenPipeError:
        raise  # the reader of a pipe may stop early, as `head` does
    except OSError as error:
        raise OutputError(
            f"Cannot write {target}: {error.strerror or error}. Fix that and run the same command again."
        ) from error


@contextmanager
def lock_for_writing(target: Path) -> Iterator[None]:
    """Block until this is the only writer of `target`. Reentrant. The OS releases the lock of a killed process."""
    absolute = target.parent.resolve() / target.name
    key = threading.get_ident(), absolute
    if key in _held_locks:
        yield
        return
    _held_locks.add(key)
    try:
        with translate_os_errors(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            with _lock(absolute):
                yield
    finally:
        _held_locks.discard(key)


if sys.platform == "win32":

    @contextmanager
    def _lock(target: Path) -> Iterator[None]:
        """Lock by exclusive file creation. O_TEMPORARY deletes the file when it is closed or its process ends."""
        path = get_hidden_sibling(target, "lock")
        has_waited, denied_count = False, 0
        while True:
            try:
                descriptor = os.open(path, os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
                break
            except PermissionError:  # also raised while the previous holder's file is being deleted
                if (denied_count := denied_count + 1) > _MAX_DENIED_RETRIES:
                    raise
                time.sleep(_RETRY_SECONDS)
            except FileExistsError:
                if not has_waited:
                    _log.warning(f"{_WAITING_MESSAGE} If there is none, delete %s.", target, path)
                has_waited = True
                time.sleep(_RETRY_SECONDS)
        with os.fdopen(descriptor):
            yield

else:
    import fcntl

    @contextmanager
    def _lock(target: Path) -> Iterator[None]:
        path = get_hidden_sibling(target, "lock")
        while True:
            with path.open("a") as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    _log.warning(_WAITING_MESSAGE, target)
                    fcntl.flock(file, fcntl.LOCK_EX)
                if _is_linked(path, file.fileno()):
                    try:
                        yield
                    finally:
                        path.unlink(missing_ok=True)
                    return

    def _is_linked(path: Path, descriptor: int) -> bool:
        """Return whether `path` still names the open file. The previous holder unlinks it, which voids a lock on it."""
        try:
            return os.path.samestat(path.stat(), os.fstat(descriptor))
        except FileNotFoundError:
            return False
