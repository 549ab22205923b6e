"""Resolution of the INPUT argument: any mixture of parsed files, raw text, directories and corpus stores.

Raw text is parsed and parses are indexed as needed. Intermediate results are cached under a hash of the file contents.
"""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import groupby
from pathlib import Path

import polars as pl

from polyad.corpus import store
from polyad.corpus.event_table import EVENT_SOURCE_TABLES, build_event_table, find_event_sentences
from polyad.corpus.fingerprints import Snapshot, compute_digest
from polyad.corpus.formats.sources import (
    PARSED_FORMATS,
    RAW_FORMATS,
    Format,
    Source,
    drop_included_sources,
    find_sources,
)
from polyad.corpus.indexing import join_shards, read_shards, write_store
from polyad.corpus.metadata import DocumentRegistry
from polyad.corpus.migration import migrate_corpus
from polyad.corpus.preprocessing.parser_selection import BUNDLED_PARSER_NAME, find_pipeline
from polyad.corpus.preprocessing.parsing import PARSES_FORMAT, warn_on_removed_licences, write_parses
from polyad.corpus.shard import MALFORMED, NO_LEMMA
from polyad.corpus.store import STORE_FORMAT, Corpus, ReadOptions, Report, StoredShard, merge_reports
from polyad.errors import InputError
from polyad.reading.roles.scheme import load_built_in_schemes
from polyad.utils.cache_directory import get_cache_directory
from polyad.utils.fork_guard import reject_forked_process
from polyad.utils.parallel import Workers
from polyad.utils.paths import as_path
from polyad.utils.spacy_pipelines import find_pipeline_directory
from polyad.version import compute_code_digest

Inputs = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
InputGroup = Corpus | list[Source]  # a store, or consecutively listed files

_log = logging.getLogger(__name__)


def find_input_groups(
    inputs: Inputs, *formats: set[Format], text_column: str | None = None
) -> list[InputGroup]:
    """Return each store in `inputs`, and each run of files between stores. Duplicate paths are ignored.

    `formats` is passed to `find_sources`. By default a directory yields its parsed files, or else its raw text.
    """
    reject_forked_process()
    seen: set[Path] = set()

    def is_new(path: Path) -> bool:
        is_duplicate = path.resolve() in seen
        seen.add(path.resolve())
        return not is_duplicate

    def find_new_sources(path: Path) -> list[Source]:
        if PARSES_FORMAT.has_manifest(path):
            PARSES_FORMAT.open(path)  # validates the manifest, to reject an incomplete copy
        sources = find_sources(path, *(formats or [PARSED_FORMATS, RAW_FORMATS]), text_column=text_column)
        return [source for source in sources if is_new(source.path)]

    groups: list[InputGroup] = []
    for is_store, run in groupby(_normalize_paths(inputs), _is_store):
        if is_store:
            groups.extend(_open_store(path) for path in run if is_new(path))
        elif sources := [source for path in run for source in find_new_sources(path)]:
            groups.append(drop_included_sources(sources))
    return groups


def _normalize_paths(inputs: Inputs) -> list[Path]:
    # Iterating a data frame yields column names, so pass it to `as_path`, which rejects it.
    is_scalar = isinstance(inputs, str | bytes) or hasattr(inputs, "columns")
    if is_scalar or not isinstance(inputs, Iterable):
        return [as_path(inputs)]
    if paths := list(map(as_path, inputs)):
        return paths
    raise InputError("No input was given. Name text or parsed files, directories of them, or a corpus store.")


def parse_text(inputs: Inputs, directory: Path, options: ReadOptions, workers: Workers) -> dict[str, int]:
    """Parse the raw text `inputs` and write CoNLL-U to `directory`."""
    sources: list[Source] = []
    for group in find_input_groups(inputs, RAW_FORMATS, text_column=options.text_column):
        if isinstance(group, Corpus):
            raise InputError("A corpus store is parsed already. Give it to `polyad train`.")
        sources += group
    report = write_parses(sources, directory, options, workers)
    warn_on_removed_licences(directory)
    return report


def open_corpus(inputs: Inputs, options: ReadOptions, workers: Workers) -> Corpus:
    """Open `inputs` as one corpus. Files are parsed and indexed into the cache."""
    return join_input_groups(find_input_groups(inputs, text_column=options.text_column), options, workers)


def join_input_groups(groups: list[InputGroup], options: ReadOptions, workers: Workers) -> Corpus:
    """Return one corpus with the shards of all `groups`, without copying them."""
    index = partial(_index_sources, directory=None, options=options, workers=workers)
    corpora = [group if isinstance(group, Corpus) else index(group) for group in groups]
    if len(corpora) == 1:
        return corpora[0]
    return Corpus(
        [shard for corpus in corpora for shard in corpus.shards],
        compute_digest(corpus.fingerprint for corpus in corpora),
        merge_reports(corpus.report for corpus in corpora),
        pipeline=next((corpus.pipeline for corpus in corpora if corpus.pipeline), None),
    )


def index_corpus(inputs: Inputs, directory: Path, options: ReadOptions, workers: Workers) -> Corpus:
    """Write `inputs` as one store in `directory`."""
    STORE_FORMAT.check_target(directory)
    groups = find_input_groups(inputs, text_column=options.text_column)
    if len(groups) == 1 and not isinstance(groups[0], Corpus):
        return _index_sources(groups[0], directory, options, workers)
    corpus = join_input_groups(groups, options, workers)
    for shard in corpus.shards:
        for name in shard.checksums:
            shard.verify_checksum(name)  # otherwise the copy's new checksum would hide the corruption
    shard_directories = [shard.directory for shard in corpus.shards]
    return join_shards(shard_directories, directory, corpus.fingerprint, corpus.report, corpus.pipeline)


def read_events(inputs: Inputs, options: ReadOptions, workers: Workers) -> Iterator[tuple[pl.DataFrame, int]]:
    """Yield (events, malformed sentence count) for each shard of `inputs`, without writing a store."""
    threads, documents = workers.local, DocumentRegistry()

    def read_stored(shard: StoredShard) -> tuple[pl.DataFrame, Mapping[str, pl.DataFrame]]:
        tables = {name: shard.read(name) for name in [*EVENT_SOURCE_TABLES, "documents"]}
        return build_event_table(tables), tables

    def attach_metadata(table: pl.DataFrame, tables: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
        document_ids = documents.add(tables["sentences"], tables["documents"])
        first_id = int(document_ids[0]) if len(document_ids) else 0
        rows = document_ids[find_event_sentences(tables)] - first_id
        return table.with_columns(documents.to_table(first_id)[rows])

    for group in find_input_groups(inputs, text_column=options.text_column):
        if isinstance(group, Corpus):
            for table, tables in threads.map(read_stored, group.shards):
                yield attach_metadata(table, tables), 0
        else:
            reports = []
            shards = read_shards(_ensure_parsed(group, options, workers), options, workers)
            for table, shard in threads.map(lambda s: (build_event_table(s.tables), s), shards):
                reports.append(shard.report)
                yield attach_metadata(table, shard.tables), shard.report["skipped"][MALFORMED]
            _warn_on_missing_data(merge_reports(reports))


def _index_sources(
    sources: list[Source], directory: Path | None, options: ReadOptions, workers: Workers
) -> Corpus:
    """Index `sources` into `directory`, or into the cache if it is None."""
    schemes = options.load_scheme() or load_built_in_schemes()
    sources = _ensure_parsed(sources, options, workers)
    pipeline = _find_pipeline_name(sources, options)
    settings = compute_code_digest(write_store.__module__), options.skip_bad, schemes, pipeline
    snapshot = Snapshot(sources, settings, workers)
    target = directory or get_cache_directory("corpora") / snapshot.fingerprint
    write = partial(write_store, snapshot, target, options, workers, pipeline)
    if directory is None:
        STORE_FORMAT.ensure(target, write, check_all=True)
    else:
        write()
    corpus = Corpus.open(target)
    _warn_on_missing_data(corpus.report)
    return corpus


def _find_pipeline_name(sources: list[Source], options: ReadOptions) -> str | None:
    """Return the spaCy pipeline in `options` or in a parse manifest, or None for the bundled parser."""
    if options.spacy_model is not None:
        name = str(options.spacy_model)
        return None if name == BUNDLED_PARSER_NAME else str(find_pipeline_directory(name) or name)
    parents = filter(PARSES_FORMAT.has_manifest, dict.fromkeys(source.path.parent for source in sources))
    return next(filter(None, (PARSES_FORMAT.open(parent).get("pipeline") for parent in parents)), None)


def _ensure_parsed(sources: list[Source], options: ReadOptions, workers: Workers) -> list[Source]:
    """Return `sources` with each run of raw text files replaced by its cached parses."""
    for source in sources:
        if source.format is Format.DISSECT:
            raise InputError(f"{source.path} holds counts, not sentences. Give it to `polyad train`.")
    parsed: list[Source] = []
    for is_parsed, run in groupby(sources, lambda source: source.format in PARSED_FORMATS):
        files = list(run)
        parsed += files if is_parsed else _parse_into_cache(files, options, workers)
    return parsed


def _parse_into_cache(sources: list[Source], options: ReadOptions, workers: Workers) -> list[Source]:
    parser_version = compute_code_digest(write_parses.__module__), find_pipeline(options.spacy_model)[1]
    snapshot = Snapshot(sources, (parser_version, options.text_column, options.id_column), workers)
    directory = get_cache_directory("parses") / snapshot.fingerprint
    write = partial(write_parses, sources, directory, options, workers, snapshot.check_unchanged)
    PARSES_FORMAT.ensure(directory, write)
    if not PARSES_FORMAT.open(directory)["report"]["documents"]:
        raise InputError(f"No sentence could be read from {sources[0].path}: it holds no text.")
    warn_on_removed_licences(directory)
    return find_sources(directory, PARSED_FORMATS)


def _warn_on_missing_data(report: Report) -> None:
    if report["read"][NO_LEMMA] > report["read"]["tokens"] / 2:
        _log.warning("Most tokens of this corpus have no lemma, so their word forms stand in.")
    _warn_on_skipped_verbs(report)


def _warn_on_skipped_verbs(report: Report) -> None:
    for warning in store.describe_skipped_verbs(report):
        _log.warning(warning)


def _open_store(directory: Path) -> Corpus:
    corpus = Corpus.open(directory)
    if corpus.version < STORE_FORMAT.version:
        corpus = migrate_corpus(corpus)
    _warn_on_skipped_verbs(corpus.report)
    return corpus


def _is_store(path: Path) -> bool:
    return STORE_FORMAT.has_manifest(path) or (path / "shard-00000").is_dir()  # the latter if corrupt
