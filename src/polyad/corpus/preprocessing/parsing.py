"""Conversion of raw text to a directory of CoNLL-U.

Paragraphs are grouped into chunks, which are parsed in parallel. Each parsed chunk is checkpointed under a hash of its
text and parser, so an interrupted run resumes.
"""

import gzip
import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from polyad.corpus.fingerprints import compute_digest
from polyad.corpus.formats.sources import Source
from polyad.corpus.preprocessing.documents import read_documents
from polyad.corpus.preprocessing.language_detection import require_english
from polyad.corpus.preprocessing.paragraphs import Paragraph, split_paragraphs
from polyad.corpus.preprocessing.parser_selection import BUNDLED_PARSER_NAME, find_pipeline
from polyad.corpus.preprocessing.worker import parse_chunk
from polyad.corpus.store import ReadOptions
from polyad.errors import InputError
from polyad.utils.atomic_io import DirectoryFormat, open_checkpoint_directory, write_atomically
from polyad.utils.parallel import Workers
from polyad.version import compute_code_digest

PARSES_FORMAT = DirectoryFormat("folder of parses", "parses.json", 1, InputError)
CHUNK_CHARACTERS = 100_000
FILE_BYTES = 50 << 20
# The bundled parser holds the GIL part of the time. Below this size, that costs less than starting processes.
_MIN_MULTIPROCESS_BYTES = 2 << 20
_log = logging.getLogger(__name__)


def write_parses(
    sources: list[Source],
    directory: Path,
    options: ReadOptions,
    workers: Workers,
    validate: Callable[[], None] = lambda: None,
) -> dict[str, int]:
    """Parse `sources` into `directory` and return the counts. Checkpointed chunks are not parsed again.

    `validate` is called before the output is committed, and may raise to reject it.
    """
    PARSES_FORMAT.check_target(directory)
    pipeline, pipeline_hash = find_pipeline(options.spacy_model)
    if options.spacy_model is None:
        require_english(sources, options)
    report = dict.fromkeys(["documents", "paragraphs", "characters", "empty documents"], 0)
    licensed_ids: set[str] = set()
    chunks: list[tuple[Path, bool]] = []  # checkpoint path, and whether the chunk starts a document

    def iter_pending(checkpoints: Path) -> Iterator[tuple[str, list[Paragraph]]]:
        for chunk in _iter_chunks(_iter_paragraphs(sources, options, workers, report, licensed_ids)):
            name = compute_digest([compute_code_digest(__name__), pipeline_hash, ascii(chunk)])
            chunks.append((checkpoints / name, chunk[0].is_document_start))
            if not (checkpoints / name).exists():
                yield name, chunk

    is_small = sum(source.path.stat().st_size for source in sources) < _MIN_MULTIPROCESS_BYTES
    pool = replace(workers, processes=pipeline != BUNDLED_PARSER_NAME or not is_small)
    with open_checkpoint_directory(directory) as checkpoints, threadpool_limits(1, "blas"):
        for name, parsed in pool.map(partial(parse_chunk, pipeline), iter_pending(checkpoints)):
            with write_atomically(checkpoints / name) as path:
                path.write_bytes(parsed)
        validate()
        with PARSES_FORMAT.create(directory) as (staging_directory, manifest):
            _concatenate_chunks(chunks, staging_directory)
            pipeline_name = None if pipeline == BUNDLED_PARSER_NAME else Path(pipeline).name
            manifest.update(pipeline=pipeline_name, report=report, gutenberg_documents=len(licensed_ids))
    return report


def warn_on_removed_licences(directory: Path) -> None:
    """Log how many documents of the parses in `directory` had Project Gutenberg's header or footer."""
    if count := PARSES_FORMAT.open(directory).get("gutenberg_documents"):
        documents = "1 document" if count == 1 else f"{count:,} documents"
        _log.warning("Project Gutenberg's licence header and footer were left out of %s.", documents)


def _iter_paragraphs(
    sources: list[Source],
    options: ReadOptions,
    workers: Workers,
    report: dict[str, int],
    licensed_ids: set[str],
) -> Iterator[Paragraph]:
    """Yield the paragraphs of all `sources`, updating the counts in `report`, and `licensed_ids`."""
    with workers.show_progress("Parsing", sum(source.path.stat().st_size for source in sources)) as advance:
        for source in sources:
            for document in read_documents(source, options, advance, licensed_ids.add):
                previous_count = report["paragraphs"]
                for paragraph in split_paragraphs(document, report["documents"] + 1):
                    report["paragraphs"] += 1
                    report["characters"] += len(paragraph.text)
                    yield paragraph
                report["documents" if report["paragraphs"] > previous_count else "empty documents"] += 1


def _iter_chunks(paragraphs: Iterable[Paragraph]) -> Iterator[list[Paragraph]]:
    """Group `paragraphs` into chunks, splitting at document boundaries unless a document is too long."""
    chunk, size = list[Paragraph](), 0
    for paragraph in paragraphs:
        limit = CHUNK_CHARACTERS if paragraph.is_document_start else 1.5 * CHUNK_CHARACTERS
        if size >= limit:
            yield chunk
            chunk, size = [], 0
        chunk.append(paragraph)
        size += len(paragraph.text)
    if chunk:
        yield chunk


def _concatenate_chunks(chunks: list[tuple[Path, bool]], directory: Path) -> None:
    """Concatenate the gzip `chunks` into files of about FILE_BYTES, split at document boundaries."""
    index, path = 0, directory / "part-00000.conllu.gz"
    path.write_bytes(b"" if chunks else gzip.compress(b"", mtime=0))
    for chunk_path, is_document_start in chunks:
        if is_document_start and path.stat().st_size >= FILE_BYTES:
            index += 1
            path = directory / f"part-{index:05}.conllu.gz"
        with path.open("ab") as file:
            file.write(chunk_path.read_bytes())
