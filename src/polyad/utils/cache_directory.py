"""The cache directory. It holds users' text and compiled code, so only its owner has access."""

import os
import sys
from pathlib import Path

from polyad.errors import OutputError


def get_cache_directory(name: str) -> Path:
    """Return the private cache subdirectory `name`, such as "stages", creating it if needed.

    POLYAD_CACHE may name a directory that has other uses, so only its subdirectories are made private.
    """
    configured = os.environ.get("POLYAD_CACHE")
    try:
        root = Path(configured).expanduser() if configured else _get_default_root()
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        return create_private_directory(root / name)
    except OSError as error:
        raise OutputError(
            f"Cannot use the cache {error.filename}: {error.strerror}. Set POLYAD_CACHE to a directory that you own."
        ) from error


def _get_default_root() -> Path:
    """Return the user's cache directory or, in a container without a writable home, a temporary directory."""
    from tempfile import gettempdir

    from platformdirs import user_cache_path

    try:
        root = user_cache_path("polyad")
        if root.is_absolute():  # without a home directory, it begins with a literal "~"
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            if os.access(root, os.W_OK):
                return root
    except (OSError, RuntimeError):
        pass
    name = "polyad" if sys.platform == "win32" else f"polyad-{os.getuid()}"  # Windows' is already per user
    return create_private_directory(Path(gettempdir(), name))


def create_private_directory(directory: Path) -> Path:
    """Create `directory` if needed, restrict it to the current user, and return it."""
    directory.mkdir(mode=0o700, exist_ok=True)
    if sys.platform != "win32":
        owner_ids = {
            directory.stat().st_uid,
            directory.lstat().st_uid,
        }  # two, if it is another user's symlink
        if owner_ids != {os.getuid()}:
            raise PermissionError(0, "it belongs to another user", str(directory))
        if directory.stat().st_mode & 0o077:  # any group or other permission
            directory.chmod(0o700)
    return directory
