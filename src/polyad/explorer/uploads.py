"""Storage of uploaded files. Each upload is a directory with owner-only permissions."""

import json
import os
import re
import secrets
import shutil
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO, Any

import psutil
from platformdirs import user_data_path

from polyad.corpus.store import STORE_FORMAT, Corpus
from polyad.errors import InputError, OutputError, PolyadError
from polyad.utils.atomic_io import write_atomically
from polyad.utils.cache_directory import create_private_directory, get_cache_directory

MAX_UPLOAD_MEGABYTES = {"stimuli": 20, "corpus": 500}  # by upload type
MAX_FILE_COUNT = 10_000
SUBDIRECTORIES = ("files", "aliases", "metadata")  # of an upload, named after the form's file inputs
_ID_BYTES = 4
_MAX_FILES_IN_COMMAND = 20
_MAX_NAME_LENGTH = 200
_MAX_STEM_BYTES = 180  # file systems allow 255 bytes, including the suffix and a duplicate's counter
_MAX_SUFFIX_LENGTH = 12
_METADATA_FILENAME = "upload.json"
_UNSAFE_CHARACTERS = re.compile(r'[\x00-\x1f\x7f<>:"|?*]|^[.\s]+')


@dataclass(frozen=True)
class Upload:
    """`metadata` has the keys "kind", "name" and "added".

    A corpus also has the options and results of indexing, and a table of stimuli the user's "corrections".
    """

    directory: Path
    metadata: dict[str, Any]

    @property
    def id(self) -> str:
        return self.directory.name.rpartition("-")[2]

    @property
    def store_path(self) -> Path:
        return self.directory / "store"

    @property
    def input_paths(self) -> list[Path]:
        """The files, or their directory if there are too many to list in a command."""
        paths = self.list_files()
        return paths if len(paths) <= _MAX_FILES_IN_COMMAND else [self.directory / "files"]

    def list_files(self, subdirectory: str = "files") -> list[Path]:
        return sorted((self.directory / subdirectory).glob("*"))

    def find_file(self, subdirectory: str) -> Path | None:
        return next(iter(self.list_files(subdirectory)), None)

    def add_file(self, filename: str, content: IO[bytes], subdirectory: str = "files") -> None:
        """Save `content` under `filename`, sanitized and made unique. The name becomes the document's id."""
        *_, basename = re.split(r"[/\\]", filename)
        safe_name = Path(_UNSAFE_CHARACTERS.sub("_", basename) or "file")
        stem = safe_name.stem.encode(errors="replace")[:_MAX_STEM_BYTES].decode(errors="ignore")
        suffix = safe_name.suffix[:_MAX_SUFFIX_LENGTH]
        path = create_private_directory(self.directory / subdirectory) / f"{stem}{suffix}"
        copy_count = 1
        while path.exists():
            copy_count += 1
            path = path.with_name(f"{stem} ({copy_count}){suffix}")
        with open(path, "xb", opener=partial(os.open, mode=0o600)) as file:
            shutil.copyfileobj(content, file)

    def save_metadata(self) -> None:
        with write_atomically(self.directory / _METADATA_FILENAME) as path:
            path.write_text(json.dumps(self.metadata), encoding="utf-8")

    def strip_directories(self, message: str) -> str:
        """Shorten the paths of this upload's files in `message` to their filenames."""
        for subdirectory in SUBDIRECTORIES:
            message = message.replace(f"{self.directory / subdirectory}{os.sep}", "")
        return message


class UploadStore:
    """The uploads under `root`. Each is staged in the directory draft-PID-ID, which `commit` renames to ID."""

    def __init__(self, root: Path | None = None) -> None:
        self.root = root or _get_data_directory() / "uploads"
        for staging_directory in self.root.glob("draft-*-*"):
            _, pid, _ = staging_directory.name.split("-", 2)
            if not psutil.pid_exists(int(pid)):  # orphaned by a killed explorer
                self.delete(Upload(staging_directory, {}))

    def stage(self, upload_type: str, name: str) -> Upload:
        directory = self.root / f"draft-{os.getpid()}-{secrets.token_hex(_ID_BYTES)}"
        try:
            self.root.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            create_private_directory(self.root)
            create_private_directory(directory)
        except OSError as error:
            raise OutputError(
                f"Cannot save files in {self.root}: {error.strerror}. "
                "Start the explorer with POLYAD_DATA set to a directory that you own."
            ) from error
        timestamp = datetime.now().isoformat(" ")
        return Upload(directory, {"kind": upload_type, "name": name[:_MAX_NAME_LENGTH], "added": timestamp})

    def commit(self, upload: Upload) -> Upload:
        upload.save_metadata()
        return Upload(upload.directory.rename(self.root / upload.id), upload.metadata)

    def list_uploads(self, upload_type: str) -> list[Upload]:
        """Return the committed uploads of `upload_type`, newest first."""
        committed = [_load_upload(path) for path in self.root.glob("*") if not path.name.startswith("draft-")]
        uploads = [upload for upload in committed if upload and upload.metadata["kind"] == upload_type]
        return sorted(uploads, key=lambda upload: upload.metadata["added"], reverse=True)

    def get(self, upload_type: str, upload_id: str) -> Upload:
        for upload in self.list_uploads(upload_type):
            if upload.id == upload_id:
                return upload
        raise InputError("That upload has been deleted. Choose another, or add it again.")

    def delete(self, upload: Upload) -> None:
        """Delete `upload` and its cached search index, which also contains its sentences."""
        fingerprints = {upload.metadata.get("fingerprint")}
        with suppress(PolyadError):  # a corrupt store must not prevent deletion
            if STORE_FORMAT.has_manifest(upload.store_path):
                fingerprints.add(Corpus.open(upload.store_path).fingerprint)
        for fingerprint in filter(None, fingerprints):
            for index_directory in get_cache_directory("search").glob(f"*{fingerprint}-*"):
                shutil.rmtree(index_directory, ignore_errors=True)
        shutil.rmtree(upload.directory)


def _get_data_directory() -> Path:
    override = os.environ.get("POLYAD_DATA")
    return Path(override).expanduser().absolute() if override else user_data_path("polyad")


def _load_upload(directory: Path) -> Upload | None:
    try:
        return Upload(directory, json.loads((directory / _METADATA_FILENAME).read_text(encoding="utf-8")))
    except (OSError, ValueError):
        return None
