"""Parallel conversion of parsed files to shards."""

import json
import shutil
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from polyad.corpus.fingerprints import Snapshot
from polyad.corpus.formats.blocks import Block, read_blocks
from polyad.corpus.formats.candc import read_candc
from polyad.corpus.formats.conllu import read_conllu
from polyad.corpus.formats.parsed_block import ParsedBlock
from polyad.corpus.formats.sources import Format, Source
from polyad.corpus.shard import Shard, build_shard
from polyad.corpus.store import STORE_FORMAT, Corpus, ReadOptions, Report, merge_reports, serialize_parquet
from polyad.errors import InputError
from polyad.reading.roles.scheme import detect_scheme, load_built_in_schemes
from polyad.utils.atomic_io import link_or_copy, open_checkpoint_directory, write_atomically
from polyad.utils.parallel import Workers
from polyad.utils.spacy_pipelines import require_spacy

_ID_TABLES = ["sentences", "documents"]  # tables that depend on the preceding shards
_SMALL_BLOCK_TOKENS = 50  # a block this small may have no noun or verb by chance


def read_shards(sources: list[Source], options: ReadOptions, workers: Workers) -> Iterator[Shard]:
    """Yield the shards of `sources` in order."""
    assigner, token_count = _IdAssigner(), 0
    read_block = partial(_read_block, skip_bad=options.skip_bad)
    for shard in workers.map(read_block, _iter_blocks(sources, options, workers)):
        shard.tables |= assigner.assign_ids(shard.tables)
        token_count += len(shard.tables["tokens"])
        yield shard
    _require_tokens(token_count, sources)


def write_store(
    snapshot: Snapshot, directory: Path, options: ReadOptions, workers: Workers, pipeline: str | None = None
) -> Corpus:
    """Index `snapshot.sources` into a store, resuming from the shards of an interrupted run.

    If a file is malformed or changes during the run, the checkpoints are discarded.
    """
    with open_checkpoint_directory(directory) as checkpoint_root:
        run_directory = checkpoint_root / snapshot.fingerprint
        for stale in set(checkpoint_root.iterdir()) - {run_directory}:
            shutil.rmtree(stale)
        try:
            reports = _write_shards(snapshot, run_directory, options, workers)
            _require_tokens(sum(report["read"]["tokens"] for report in reports), snapshot.sources)
        except InputError:
            shutil.rmtree(run_directory, ignore_errors=True)
            raise
        shards = [run_directory / _format_shard_name(index) for index in range(len(reports))]
        return join_shards(shards, directory, snapshot.fingerprint, merge_reports(reports), pipeline)


def join_shards(
    shards: list[Path], directory: Path, fingerprint: str, report: Report, pipeline: str | None
) -> Corpus:
    with STORE_FORMAT.create(directory) as (staging_directory, manifest):
        names = [_format_shard_name(index) for index in range(len(shards))]
        for shard, name in zip(shards, names, strict=True):
            shutil.copytree(shard, staging_directory / name, copy_function=link_or_copy)
        manifest.update(fingerprint=fingerprint, shards=names, report=report, pipeline=pipeline)
    return Corpus.open(directory)


def _format_shard_name(index: int) -> str:
    return f"shard-{index:05}"


def _write_shards(
    snapshot: Snapshot, directory: Path, options: ReadOptions, workers: Workers
) -> list[Report]:
    """Write the shards and return their reports. A shard's JSON checkpoint marks it as complete."""
    checkpoints = [json.loads(path.read_bytes()) for path in sorted(directory.glob("shard-*.json"))]
    assigner = _IdAssigner(**checkpoints[-1]["numbering"]) if checkpoints else _IdAssigner()
    remaining = islice(_iter_blocks(snapshot.sources, options, workers), len(checkpoints), None)
    for shard, tables, paths in workers.map(partial(_pack_block, skip_bad=options.skip_bad), remaining):
        snapshot.check_unchanged(paths)
        numbered_tables = assigner.assign_ids(shard.tables)
        tables |= {name: serialize_parquet(table) for name, table in numbered_tables.items()}
        target = directory / _format_shard_name(len(checkpoints))
        target.mkdir(parents=True, exist_ok=True)
        for name, content in tables.items():
            (target / f"{name}.parquet").write_bytes(content)
        checkpoints.append({"report": shard.report, "numbering": asdict(assigner)})
        with write_atomically(target.with_suffix(".json")) as path:
            path.write_text(json.dumps(checkpoints[-1]))
    return [checkpoint["report"] for checkpoint in checkpoints]


def _iter_blocks(sources: list[Source], options: ReadOptions, workers: Workers) -> Iterator[Block]:
    with workers.show_progress("Reading", sum(source.path.stat().st_size for source in sources)) as advance:
        yield from read_blocks(sources, options.load_scheme(), advance)


def _require_tokens(token_count: int, sources: list[Source]) -> None:
    if not token_count:
        suffix = f" and {len(sources) - 1} more" if len(sources) > 1 else ""
        raise InputError(f"No sentence could be read from {sources[0].path}{suffix}.")


def _pack_block(block: Block, skip_bad: bool) -> tuple[Shard, dict[str, bytes], set[Path]]:
    """Return the tables that still need ids, the other tables as Parquet, and the source paths of `block`."""
    shard = _read_block(block, skip_bad)
    encoded = {name: serialize_parquet(shard.tables[name]) for name in shard.tables if name not in _ID_TABLES}
    unnumbered = replace(shard, tables={name: shard.tables[name] for name in _ID_TABLES})
    return unnumbered, encoded, {segment.source.path for segment in block.segments}


def _read_block(block: Block, skip_bad: bool) -> Shard:
    parsed, path, scheme = read_parses(block, skip_bad), block.segments[0].source.path, block.scheme
    if scheme is None or block.format is Format.DOCBIN:
        counts = np.bincount(parsed.tokens["relation"].to_numpy()).tolist()
        labels = Counter(dict(zip(parsed.relations, counts, strict=True)))
        scheme = detect_scheme(labels, [scheme] if scheme else load_built_in_schemes(), str(path))
    shard = build_shard(parsed, scheme)
    if parsed.mentions is not None:
        shard.tables["mentions"] = parsed.mentions
    has_no_known_pos = shard.tables["terms"]["kind"].is_in(["other", "punctuation"]).all()
    if len(parsed.tokens) > _SMALL_BLOCK_TOKENS and has_no_known_pos:
        tags = ", ".join(parsed.words["pos"].unique(maintain_order=True).head(12))
        raise InputError(
            f"{path}: the {scheme.name} scheme knows none of its parts of "
            f"speech ({tags}). List them under [kinds] in a scheme file, and name it with --scheme."
        )
    return shard


def read_parses(block: Block, skip_bad: bool) -> ParsedBlock:
    if block.format is Format.DOCBIN:
        require_spacy(f"Reading {block.segments[0].source.path}")
        from polyad.corpus.formats.docbin import read_docbin

        return read_docbin(block, skip_bad)
    return (read_candc if block.format is Format.CANDC else read_conllu)(block, skip_bad)


@dataclass
class _IdAssigner:
    """Assigns document and sentence ids. The state carries over from one shard to the next."""

    document: str | None = None
    sentence_count: int = 0

    def assign_ids(self, tables: dict[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
        """Return the shard's `sentences` and `documents` tables in their stored form."""
        sentences = tables["sentences"]
        return _drop_skipped(sentences, self._fill_ids(sentences), tables["documents"])

    def _fill_ids(self, sentences: pl.DataFrame) -> pl.DataFrame:
        """Default a document's id to its file name, and a sentence's id to its 1-based index in the file."""
        row, starts_file = pl.int_range(pl.len()), pl.col("opens_source")
        source_start = pl.when(starts_file).then(row).forward_fill().fill_null(-self.sentence_count)
        result = sentences.with_columns(number=row - source_start + 1).with_columns(
            document=pl.when(pl.col("document") == "")
            .then(pl.format("{}#{}", "source", "number"))
            .otherwise(pl.coalesce("document", pl.when(starts_file).then("source")))
            .forward_fill()
            .fill_null(pl.lit(self.document, pl.String)),
            id=pl.coalesce("id", pl.col("number").cast(pl.String)),
        )
        if len(result):
            self.document, self.sentence_count = result["document"][-1], result["number"][-1]
        return result


def _drop_skipped(
    sentences: pl.DataFrame, with_ids: pl.DataFrame, fields: pl.DataFrame
) -> dict[str, pl.DataFrame]:
    """Drop skipped sentences, moving the start of a document and its fields to the next valid sentence.

    In a document's first sentence, the column `fields` is the document's row count in `documents`.
    """
    keep_mask = ~with_ids["skipped"]
    is_document_start = sentences["document"].is_not_null() | sentences["opens_source"]
    document_indexes = is_document_start.cum_sum()  # 0 for a document continued from an earlier shard
    valid_indexes = document_indexes.filter(keep_mask)
    fields = fields.with_columns(number=document_indexes.gather(fields["sentence"]))
    fields = fields.filter(pl.col("number").is_in(valid_indexes.implode()))
    field_counts = np.bincount(fields["number"].to_numpy(), minlength=len(sentences) + 1)
    is_first = valid_indexes != valid_indexes.shift(fill_value=0)
    row_counts = pl.when(is_first).then(pl.Series(field_counts[valid_indexes.to_numpy()]))
    return {
        "sentences": with_ids.filter(keep_mask).select("length", "document", "id", "text", fields=row_counts),
        "documents": fields.select(with_ids["document"].gather(fields["sentence"]), "key", "value"),
    }
