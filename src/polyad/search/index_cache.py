"""Open a corpus's search index, building and caching it on first use.

Importing the format readers takes longer than a search, so a store is opened without them.
"""

import logging
import os
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from polyad.corpus.store import STORE_FORMAT, Corpus, ReadOptions
from polyad.search.bundled_model import load_english_lemmatizer
from polyad.search.index import INDEX_FORMAT, EventIndex
from polyad.utils.cache_directory import get_cache_directory
from polyad.utils.fork_guard import reject_forked_process
from polyad.utils.parallel import Workers
from polyad.utils.paths import as_path
from polyad.version import compute_code_digest

if TYPE_CHECKING:
    from polyad.corpus.inputs import Inputs

_log = logging.getLogger(__name__)


def open_index(
    corpus: "Inputs | EventIndex", workers: Workers, options: ReadOptions | None = None
) -> EventIndex:
    """Return the index of a corpus store or of any input to `polyad.index`, building it if necessary."""
    reject_forked_process()
    if isinstance(corpus, EventIndex):
        return corpus
    return _ensure_index(corpus, options or ReadOptions(), workers, verify_all=False)


def _ensure_index(inputs: "Inputs", options: ReadOptions, workers: Workers, verify_all: bool) -> EventIndex:
    store = _open_single_store(inputs)

    @cache
    def read_inputs() -> Corpus:
        """Parse and index files, or migrate an old store. This logs the corpus's warnings."""
        from polyad.corpus.inputs import open_corpus

        return open_corpus(inputs, options, workers)

    def open_corpus() -> Corpus:
        return store if store and store.version == STORE_FORMAT.version else read_inputs()

    def build() -> None:
        from polyad.search.index_builder import build_index

        build_index(open_corpus(), directory, workers, load_english_lemmatizer())

    directory = _get_index_directory(store or read_inputs())
    INDEX_FORMAT.ensure(directory, build, verify_all)
    manifest = INDEX_FORMAT.open(directory)
    has_logged_warnings = read_inputs.cache_info().currsize > 0
    if not has_logged_warnings:
        for warning in manifest["notes"]:
            _log.warning(warning)
    rebuild = partial(_ensure_index, inputs, options, workers, verify_all=True)
    return EventIndex(directory, manifest, open_corpus, rebuild)


def _open_single_store(inputs: "Inputs") -> Corpus | None:
    """Open the store if `inputs` is exactly one store path, and return None otherwise."""
    path = inputs[0] if isinstance(inputs, list | tuple) and len(inputs) == 1 else inputs
    if isinstance(path, str | os.PathLike) and STORE_FORMAT.has_manifest(as_path(path)):
        return Corpus.open(as_path(path))
    return None


def _get_index_directory(corpus: Corpus) -> Path:
    """Return a cache path keyed by `corpus` and the indexing code, including the migration for an old store."""
    module = "polyad.search.index_builder" if corpus.version == STORE_FORMAT.version else __name__
    return get_cache_directory("search") / f"{corpus.fingerprint}-{compute_code_digest(module)}"
