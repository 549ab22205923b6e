"""Access to benchmark files: in a given directory, or downloaded once and verified by hash."""

import csv
import os
import tomllib
from dataclasses import dataclass
from pathlib import Path

from polyad.errors import InputError
from polyad.utils.cache_directory import get_cache_directory

SOURCES_PATH = Path(__file__).with_name("sources.toml")
DEFAULT_HOST = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class BenchmarkFiles:
    """Reads files by their names in sources.toml. If `directory` is None, it downloads them to the cache."""

    directory: Path | None = None

    def read_lines(self, name: str, skip_header: bool = False) -> list[str]:
        """Return the non-empty lines. Invalid UTF-8, which one published file contains, is replaced."""
        path = _download(name) if self.directory is None else self.directory / name
        if not path.is_file():
            raise InputError(f"{path} is missing. Add the file, or omit --data to download it.")
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        lines = [line for line in text.split("\n") if line.strip()]
        return lines[1:] if skip_header else lines

    def read_rows(
        self, name: str, skip_header: bool = False, separator: str | None = None
    ) -> list[list[str]]:
        """Return the cells of each line, split at `separator`, which defaults to whitespace."""
        return [line.split(separator) for line in self.read_lines(name, skip_header)]

    def read_csv_rows(self, name: str, skip_header: bool = False) -> list[list[str]]:
        return list(csv.reader(self.read_lines(name, skip_header)))


def _download(name: str) -> Path:
    import pooch

    sources = tomllib.loads(SOURCES_PATH.read_text(encoding="utf-8"))["source"]
    source = next(source for source in sources if name in source["files"])
    entry = source["files"][name]
    host = os.environ.get("POLYAD_BENCHMARK_HOST", DEFAULT_HOST).rstrip("/")
    url = f"{host}/{source['repository']}/{source['commit']}/{entry['path']}"
    cache_path = get_cache_directory("benchmarks") / name
    try:
        return Path(pooch.retrieve(url, f"sha256:{entry['sha256']}", cache_path.name, cache_path.parent))
    except ValueError as error:
        raise InputError(f"Discarded {url}: its hash differs from that of the published {name}.") from error
    except OSError as error:
        raise InputError(
            f"Cannot download {name} from {url} ({type(error).__name__}). "
            "Check the connection, or set --data to a directory that contains the file."
        ) from error
