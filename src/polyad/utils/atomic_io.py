"""Atomic writes of files and directories, so that an interrupted run corrupts nothing.

A result is staged beside its target, synced to disk, and then renamed. A directory, such as a model or a corpus
store, also gets a *manifest*: a JSON file with its format, its version, and the size and checksum of each file.
"""

import json
import os
import re
import shutil
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from polyad.errors import OutputError, PolyadError
from polyad.utils.file_lock import get_hidden_sibling, lock_for_writing, translate_os_errors

_MANIFESTS = ["model.json", "corpus.json", "parses.json", "reproduction.json"]
_MANIFEST_START = re.compile(rb'\s*\{\s*"format":\s*"polyad ([\w ]+)"')
_MANIFEST_START_BYTES = 100
_FILE_MANAGER_FILES = {".DS_Store", "desktop.ini", "Thumbs.db"}  # macOS and Windows create these
_BLOCK_BYTES = 1 << 18
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2  # from Linux's headers


@contextmanager
def _open_scratch_directory(target: Path) -> Iterator[Path]:
    """Yield an empty directory on the file system of `target`, so that moving out of it is atomic."""
    with lock_for_writing(target):
        scratch = get_hidden_sibling(target.parent.resolve() / target.name, "draft")
        shutil.rmtree(scratch, ignore_errors=True)  # left by a run that was killed
        scratch.mkdir(mode=0o700)
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def open_checkpoint_directory(target: Path) -> Iterator[Path]:
    """Yield a directory for finished chunks of `target`. It survives a failed run, so the next one can resume."""
    with lock_for_writing(target.resolve()):
        directory = get_hidden_sibling(target.resolve(), "unfinished")
        directory.mkdir(mode=0o700, exist_ok=True)
        try:
            yield directory
            shutil.rmtree(directory)
        finally:
            with suppress(OSError):
                directory.rmdir()  # if it is empty


@contextmanager
def write_atomically(target: Path) -> Iterator[Path]:
    """Yield a staging path, which replaces `target` only if the block exits without an error.

    The file keeps its permissions, a symlink is followed, and a pipe or device is written to.
    """
    if _is_stream(target):
        from tempfile import TemporaryDirectory

        with translate_os_errors(target), TemporaryDirectory() as directory:
            staging = Path(directory, target.name)
            yield staging
            with staging.open("rb") as content, target.open("ab") as stream:
                shutil.copyfileobj(content, stream)
        return
    check_file_target(target)
    resolved = Path(os.path.realpath(target))
    with _open_scratch_directory(resolved) as scratch:
        staging = scratch / target.name
        yield staging
        _flush_to_disk(staging)
        _copy_permissions(resolved, staging)
        staging.replace(resolved)


def check_file_target(target: Path, *inputs: Path) -> None:
    """Raise OutputError if `target` is one of `inputs`, read-only, or part of a model or store."""
    if not os.path.isfile(target):  # noqa: PTH113, since Path.is_file raises for an overlong name
        return
    if any(path.exists() and target.samefile(path) for path in inputs):
        raise OutputError(f"{target} is a file to be read. Name another output file.")
    if not os.access(target, os.W_OK):
        raise OutputError(f"{target} is read-only. Name another output file.")
    if format_name := _find_owning_format(target.resolve()):
        raise OutputError(f"{target} is part of a {format_name}. Name a file elsewhere.")


def _find_owning_format(file: Path) -> str | None:
    """Return the format name, such as "model", of the directory whose manifest is `file` or lists it."""
    for directory in file.parents[:2]:  # a store's files are in subdirectories
        entry = json.dumps(file.relative_to(directory).as_posix()).encode()
        for name in _MANIFESTS:
            manifest = directory / name
            format_name = read_manifest_type(manifest)
            if format_name and (file == manifest or entry in manifest.read_bytes()):
                return format_name
    return None


def read_manifest_type(path: Path) -> str | None:
    """Return the format name in the manifest at `path`, such as "model", or None if it is no Polyad manifest."""
    try:
        with path.open("rb") as file:
            match = _MANIFEST_START.match(file.read(_MANIFEST_START_BYTES))
    except OSError:
        return None
    return match[1].decode() if match else None


def compute_checksum(path: Path) -> int:
    """Return the CRC-32 of the file at `path`."""
    checksum = 0
    with path.open("rb", buffering=0) as file:
        while block := file.read(_BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _is_stream(target: Path) -> bool:
    """Return whether `target` is a pipe or device. A redirected /dev/stdout counts: the shell may be appending."""
    with translate_os_errors(target):
        is_special = target.exists() and not (target.is_file() or target.is_dir())
    return is_special or str(target).startswith(("/dev/std", "/dev/fd/"))


def _copy_permissions(old: Path, new: Path) -> None:
    if old.exists() and old.is_dir() == new.is_dir():
        if sys.platform != "win32":
            with suppress(PermissionError):
                os.chown(new, -1, old.stat().st_gid)
        shutil.copymode(old, new)


def link_or_copy(source: str | Path, target: str | Path) -> None:
    try:
        os.link(source, target)
    except OSError:  # not every file system has hard links
        shutil.copyfile(source, target)


@dataclass(frozen=True)
class DirectoryFormat:
    """A directory format. Its manifest lists every other file with its size and checksum.

    A format that `is_read_lazily` is too large to verify fully on every use. Its reader calls `check_file`.
    """

    name: str
    manifest: str
    version: int
    error: type[PolyadError]
    is_read_lazily: bool = False

    def has_manifest(self, directory: Path) -> bool:
        """Return whether `directory` has a manifest of this format, of any version."""
        try:
            self._read_manifest(directory)
        except PolyadError:
            return False
        return True

    def open(self, directory: Path) -> dict[str, Any]:
        """Verify that all files of `directory` are present and intact, and return its manifest."""
        manifest = self._read_manifest(directory)
        if manifest["version"] > self.version:
            raise self.error(
                f"{directory} has the newer format {manifest['version']}, and this Polyad reads up to "
                f"{self.version}. Upgrade Polyad."
            )
        for name, size in manifest["files"].items():
            path = directory / name
            if not path.is_file():
                raise self.error(f"{path} is missing. Copy or build the {self.name} again.")
            if path.stat().st_size != size:
                reason = f"cut short or changed: it has {path.stat().st_size} bytes, not {size}"
                raise self.error(f"{path} is {reason}. Copy or build the {self.name} again.")
            if not self.is_read_lazily:
                self.check_file(directory, manifest, name)
        return manifest

    def check_file(self, directory: Path, manifest: dict[str, Any], name: str) -> None:
        """Raise if the checksum of file `name` has changed. Directories from Polyad 0.1 have no checksums."""
        path, expected = directory / name, manifest.get("checksums", {}).get(name)
        try:
            is_intact = expected is None or compute_checksum(path) == expected
        except OSError as error:
            raise self.error(f"Cannot read {path}: {error.strerror}.") from error
        if not is_intact:
            raise self.error(f"{path} is damaged: wrong checksum. Copy or build the {self.name} again.")

    def check_target(self, directory: Path) -> None:
        """Raise OutputError if replacing `directory` would delete anything but an earlier output of this format."""
        if not directory.exists():
            ancestor = next(parent for parent in directory.resolve().parents if parent.exists())
            if not (ancestor.is_dir() and os.access(ancestor, os.W_OK)):
                raise OutputError(f"Cannot write {directory}: {ancestor} is not a writable directory.")
            return
        if not directory.is_dir():
            raise OutputError(f"{directory} is a file. Name a new directory for the {self.name}.")
        listed = (
            {self.manifest, *self._read_manifest(directory)["files"]}
            if self.has_manifest(directory)
            else set()
        )
        for path in directory.rglob("*"):
            name = path.relative_to(directory).as_posix()
            if not path.is_dir() and name not in listed and path.name not in _FILE_MANAGER_FILES:
                reason = f"holds {name}, which is not part of a {self.name}"
                raise OutputError(f"{directory} {reason}. Name a new directory.")

    @contextmanager
    def create(self, directory: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
        """Yield an empty staging directory and a manifest to fill, which replace `directory` on success."""
        directory = directory.resolve()
        with _open_scratch_directory(directory) as scratch:
            _finish_swap(directory)
            self.check_target(directory)
            staging = scratch / "new"
            staging.mkdir()
            manifest: dict[str, Any] = {"format": f"polyad {self.name}", "version": self.version}
            yield staging, manifest
            self._write_manifest(staging, manifest)
            self.check_target(directory)  # again, since a user may have put something there meanwhile
            for path in [*staging.rglob("*"), staging]:
                _copy_permissions(directory / path.relative_to(staging), path)
            if directory.exists() and (os.path.ismount(directory) or directory.samefile(".")):
                self._replace_contents(staging, directory)
            else:
                _swap_directory(staging, directory)

    def ensure(self, directory: Path, build: Callable[[], object], check_all: bool = False) -> None:
        """Call `build` unless the cached `directory` is intact. `check_all` verifies checksums even if it is lazy."""
        with lock_for_writing(directory.resolve()):
            try:
                manifest = self.open(directory)
                if check_all:
                    for name in manifest["files"]:
                        self.check_file(directory, manifest, name)
                return
            except PolyadError:
                shutil.rmtree(directory, ignore_errors=True)
            build()

    def _write_manifest(self, staging: Path, manifest: dict[str, Any]) -> None:
        """Record the size and checksum of each staged file in `manifest`, and sync everything to disk."""
        paths = sorted(path for path in staging.rglob("*") if path.is_file())
        files = {path.relative_to(staging).as_posix(): path for path in paths}
        manifest["files"] = {name: path.stat().st_size for name, path in files.items()}
        manifest["checksums"] = {name: compute_checksum(path) for name, path in files.items()}
        (staging / self.manifest).write_bytes(json.dumps(manifest, indent=1).encode() + b"\n")
        for path in [*paths, staging / self.manifest]:
            _flush_to_disk(path)

    def _replace_contents(self, staging: Path, directory: Path) -> None:
        """Replace the contents of a directory that cannot be renamed: a mount point, or the working directory.

        The new manifest is moved first, so after an interruption the directory is still recognized as ours.
        """
        for old in directory.iterdir():
            if old.is_dir():
                shutil.rmtree(old)
            elif old.name != self.manifest:
                old.unlink()
        for new in sorted(staging.iterdir(), key=lambda path: path.name != self.manifest):
            shutil.move(new, directory / new.name)

    def _read_manifest(self, directory: Path) -> dict[str, Any]:
        path = directory / self.manifest
        if not path.is_file():
            reason = f"{self.manifest} is missing" if directory.is_dir() else "there is no such directory"
            raise self.error(f"{directory} is not a {self.name}: {reason}.")
        try:
            manifest = json.loads(path.read_bytes())
        except (OSError, ValueError, RecursionError) as error:
            raise self.error(f"{path} is damaged or cut short ({error}).") from error
        match manifest:
            case {"format": name, "version": int(), "files": dict()} if name == f"polyad {self.name}":
                if isinstance(manifest.get("checksums", {}), dict):
                    return dict(manifest)
        raise self.error(f"{path} does not describe a Polyad {self.name}.")


def _flush_to_disk(path: Path) -> None:
    """Call fsync. Some file systems report a full disk only then, and a power cut must not leave an empty file."""
    with path.open("ab") as file:
        os.fsync(file.fileno())


def _swap_directory(new: Path, target: Path) -> None:
    """Move `new` to `target`. If the two cannot be exchanged atomically, the old directory is renamed first."""
    if target.exists():
        if _exchange(new, target):
            return
        target.rename(get_hidden_sibling(target, "previous"))
    try:
        new.rename(target)
    finally:
        _finish_swap(target)


def _finish_swap(target: Path) -> None:
    """Delete the old directory after a swap, or restore it after an interrupted one."""
    previous = get_hidden_sibling(target, "previous")
    if previous.exists() and not target.exists():
        previous.rename(target)
    shutil.rmtree(previous, ignore_errors=True)


def _exchange(source: Path, target: Path) -> bool:
    """Swap two absolute paths atomically, which only Linux supports. Return whether that succeeded."""
    import ctypes

    rename = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    if rename is None:
        return False
    status: int = rename(_AT_FDCWD, bytes(source), _AT_FDCWD, bytes(target), _RENAME_EXCHANGE)
    return status == 0
