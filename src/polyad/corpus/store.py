"""The corpus store: a directory of shards, each a set of Parquet tables. See docs/corpus-store.md."""

import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from polyad.errors import InputError
from polyad.reading.roles.scheme import Scheme, load_scheme
from polyad.reading.roles.vocabulary import MAX_EVENTS_PER_VERB
from polyad.utils.atomic_io import DirectoryFormat, compute_checksum

STORE_FORMAT = DirectoryFormat("corpus store", "corpus.json", 2, InputError, is_read_lazily=True)

# An entity of the form SCOPE + separator + ID spans documents. Any other is local to its document.
ENTITY_SCOPE_SEPARATOR = "\t"
MENTIONS_SCHEMA = {"position": pl.Int32, "entity": pl.String}

Report = dict[str, dict[str, int]]  # the yield report: counts by section and name
TOO_MANY_CONJUNCTS = "verbs with too many conjuncts"  # a key of the section "skipped"


@dataclass(frozen=True)
class ReadOptions:
    """Options for reading the files of a corpus."""

    scheme: str | Path | None = None  # None detects it per file
    skip_bad: bool = False  # skip and count malformed sentences
    # For raw text: the spaCy pipeline, and the column names in a table or JSON Lines.
    spacy_model: str | Path | None = None
    text_column: str | None = None
    id_column: str | None = None

    def load_scheme(self) -> Scheme | None:
        return None if self.scheme is None else load_scheme(self.scheme)


@dataclass(frozen=True)
class StoredShard:
    directory: Path
    checksums: dict[str, int] = field(default_factory=dict, compare=False)  # by file name

    def verify_checksum(self, name: str) -> None:
        if name in self.checksums and compute_checksum(self.directory / name) != self.checksums[name]:
            path = self.directory / name
            raise InputError(f"{path} is damaged: its checksum has changed. Index the corpus again.")

    def read(self, table: str, *columns: str) -> pl.DataFrame:
        """Read `columns` (default: all) of `table`."""
        path = self.directory / f"{table}.parquet"
        try:
            self.verify_checksum(path.name)
            return pl.read_parquet(path, columns=list(columns) or None, glob=False)
        except FileNotFoundError as error:
            raise InputError(
                f"{path} is missing. Index the corpus again. On a cluster, keep the store and POLYAD_CACHE "
                "where every worker sees them under the same path."
            ) from error
        except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise InputError(f"{path} is damaged ({error}). Index the corpus again.") from error

    def read_mentions(self) -> pl.DataFrame:
        """Read the mentions table, which is empty unless the input had coreference annotation."""
        has_mentions = (self.directory / "mentions.parquet").exists()
        return self.read("mentions") if has_mentions else pl.DataFrame(schema=MENTIONS_SCHEMA)


@dataclass(frozen=True)
class Corpus:
    """The shards of one or more stores."""

    shards: list[StoredShard]
    fingerprint: str
    report: Report
    version: int = field(default=STORE_FORMAT.version, kw_only=True)
    pipeline: str | None = field(default=None, kw_only=True)  # the spaCy pipeline that parsed it, if known

    @classmethod
    def open(cls, directory: Path) -> "Corpus":
        manifest = STORE_FORMAT.open(directory)
        checksums = defaultdict[str, dict[str, int]](dict)
        for file, value in manifest.get("checksums", {}).items():
            shard, _, name = file.partition("/")
            checksums[shard][name] = value
        match manifest:
            case {
                "shards": [_, *_] as names,
                "fingerprint": str(fingerprint),
                "report": {"read": {"tokens": int()}, "events": dict(), "skipped": dict()} as report,
            } if all(re.fullmatch(r"shard-\d+", str(name)) for name in names):
                root = directory.absolute()
                shards = [StoredShard(root / name, checksums[name]) for name in map(str, names)]
                version, pipeline = manifest["version"], manifest.get("pipeline")
                return cls(shards, fingerprint, dict(report), version=version, pipeline=pipeline)
        raise InputError(f"{directory / STORE_FORMAT.manifest} is damaged. Index the corpus again.")

    @property
    def token_count(self) -> int:
        return self.report["read"]["tokens"]


def serialize_parquet(table: pl.DataFrame) -> bytes:
    """Serialize `table` in memory, so that any worker can do it and a full disk raises OSError on write."""
    file = io.BytesIO()
    table.write_parquet(file, compression="lz4", statistics=False)
    return file.getvalue()


def merge_reports(reports: Iterable[Mapping[str, Mapping[str, int]]]) -> Report:
    totals: dict[str, Counter[str]] = {}
    for report in reports:
        for section, counts in report.items():
            totals.setdefault(section, Counter()).update(counts)
    return {section: dict(counts) for section, counts in totals.items()}


def describe_skipped_verbs(report: Report) -> list[str]:
    """Return the warnings about skipped verbs that every use of a corpus emits."""
    if not (count := report["skipped"].get(TOO_MANY_CONJUNCTS)):
        return []
    noun, suffix = ("verb", "") if count == 1 else ("verbs", " each")
    limit = f"{MAX_EVENTS_PER_VERB:,} events{suffix}"
    return [f"Left out: {count:,} {noun} whose conjuncts would give more than {limit}."]
