"""Migration of format 1 stores. They contain the full parse, so events are derived again into the cache."""

import logging
import re
from collections import Counter
from functools import partial
from pathlib import Path

import polars as pl

from polyad.corpus.fingerprints import compute_digest
from polyad.corpus.shard import ROLE_NAMES, Shard, add_trait_columns, classify_words, resolve_shard
from polyad.corpus.store import STORE_FORMAT, Corpus, StoredShard, merge_reports, serialize_parquet
from polyad.errors import InputError
from polyad.reading.roles.scheme import (
    BUILT_IN_SCHEMES,
    Scheme,
    detect_scheme,
    load_built_in_schemes,
    load_scheme,
)
from polyad.reading.roles.vocabulary import NONE, Status
from polyad.utils.cache_directory import get_cache_directory
from polyad.utils.parallel import Workers
from polyad.version import compute_code_digest

_log = logging.getLogger(__name__)


def migrate_corpus(old: Corpus) -> Corpus:
    """Return `old` in the current format. The old store is not modified."""
    version = compute_code_digest(__name__), repr(load_built_in_schemes())
    fingerprint = compute_digest([old.fingerprint, *version])
    directory = get_cache_directory("corpora") / fingerprint
    STORE_FORMAT.ensure(directory, lambda: _write_migrated(old, directory, fingerprint), check_all=True)
    return Corpus.open(directory)


def _write_migrated(old: Corpus, directory: Path, fingerprint: str) -> None:
    _log.warning("This store is from an earlier Polyad. Its events are derived again, once, into the cache.")
    # The old report is the only record of the schemes that the store was indexed with.
    matches = (re.fullmatch("tokens under the (.*) scheme", key) for key in old.report["read"])
    schemes = [load_scheme(match[1]) for match in matches if match and match[1] in BUILT_IN_SCHEMES]
    names = [stored.directory.name for stored in old.shards]
    with STORE_FORMAT.create(directory) as (staging_directory, manifest):
        reports, shards = [], Workers().map(partial(_derive_shard, schemes), old.shards)
        for name, shard in zip(names, shards, strict=True):
            (staging_directory / name).mkdir()
            for table, rows in shard.tables.items():
                (staging_directory / name / f"{table}.parquet").write_bytes(serialize_parquet(rows))
            reports.append(shard.report)
        derived = merge_reports(reports)
        report = {section: old.report.get(section, {}) | counts for section, counts in derived.items()}
        manifest.update(fingerprint=fingerprint, shards=names, report=report)


def _derive_shard(schemes: list[Scheme], stored: StoredShard) -> Shard:
    tables = {name: stored.read(name) for name in ("tokens", "words", "relations", "sentences", "documents")}
    words, relations = tables["words"], tables["relations"]
    scheme = _find_scheme(relations, tables["tokens"]["relation"], schemes)
    traits = classify_words(words, scheme or load_scheme("ud")).traits
    tables["words"] = add_trait_columns(words, traits)
    if scheme is None:
        tables["words"] = tables["words"].with_columns(words["kind"])
        return _restore_events(resolve_shard(tables), stored)
    # With conditional rules a label has several roles, so keep the stored roles. Only "other" is looked
    # up again, since the scheme may now define that label.
    roles = [
        role if scheme.rules and role != "other" else ROLE_NAMES[scheme.get_default_role(label) or 0]
        for label, role in relations.rows()
    ]
    tables["relations"] = relations.with_columns(role=pl.Series(roles, dtype=pl.String))
    return resolve_shard(tables)


def _find_scheme(relations: pl.DataFrame, relation_ids: pl.Series, schemes: list[Scheme]) -> Scheme | None:
    """Return the one of `schemes` that matches the labels, or None for a custom scheme, which is not stored."""
    labels = Counter(dict(relations["label"].gather(relation_ids).value_counts().rows()))
    try:
        return detect_scheme(labels, schemes, "") if schemes else None
    except InputError:
        return None


def _restore_events(shard: Shard, stored: StoredShard) -> Shard:
    """Replace the derived events of `shard` with the stored ones, which used the custom word classes."""
    status = (
        pl.when("hypothetical")
        .then(Status.HYPOTHETICAL.value)
        .when("negated")
        .then(Status.NEGATED.value)
        .when(pl.col("modal") != NONE)
        .then(Status.HYPOTHETICAL.value)
        .when(pl.col("governor") != NONE)
        .then(Status.REPORTED.value)
        .otherwise(Status.ASSERTED.value)
    )
    tables = {name: stored.read(name) for name in ("tokens", "terms", "events", "arguments", "pairs")}
    tables["events"] = tables["events"].with_columns(status=status.cast(pl.Int8))
    return Shard(shard.tables | tables, shard.report)
