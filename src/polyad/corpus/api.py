"""`polyad.parse` and `polyad.index`: the public functions that prepare a corpus."""

import os
from pathlib import Path

from polyad.corpus.inputs import Inputs, index_corpus, parse_text
from polyad.corpus.store import ReadOptions, Report
from polyad.utils.parallel import Workers
from polyad.utils.paths import as_path


def parse(
    inputs: Inputs,
    output: str | os.PathLike[str],
    *,
    spacy_model: str | Path | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> dict[str, int]:
    """Write raw text as a directory of CoNLL-U.

    Args:
        inputs: files or directories of raw text; one, or a list.
        output: the directory. Only earlier parses are ever replaced.
        spacy_model: a spaCy pipeline, by name or directory. Defaults to the bundled English parser.
        text_column, id_column: the columns of a table or JSON Lines with each document's text and id.
        workers: the number of cores. Defaults to all.
        scheduler: the address of a Dask scheduler, to work on its cluster.
        progress: draw progress bars on stderr.

    Returns:
        The counts of `documents`, `paragraphs`, `characters` and `empty documents`.

    Raises:
        InputError: if an input cannot be read, or is not English and no pipeline is named.
        OutputError: if the directory holds other files, or cannot be written.
        SettingsError: if the pipeline is not installed.

    Example:
        parse("books/", "parses")
    """
    options = ReadOptions(spacy_model=spacy_model, text_column=text_column, id_column=id_column)
    return parse_text(inputs, as_path(output), options, Workers(workers, progress, scheduler))


def index(
    inputs: Inputs,
    output: str | os.PathLike[str],
    *,
    scheme: str | Path | None = None,
    skip_bad: bool = False,
    spacy_model: str | Path | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Report:
    """Write parsed files or raw text as a corpus store, which `train`, `search` and the studies take.

    Args:
        inputs: files, directories or corpus stores; one, or a list.
        output: the store's directory. Only an earlier store is ever replaced.
        scheme: the parses' label scheme, by name or as a TOML file. It is detected for each file if not given.
        skip_bad: skip and count malformed sentences instead of raising an error.
        spacy_model, text_column, id_column, workers, scheduler, progress: as in `parse`.

    Returns:
        The yield report: counts of what was `read` and `skipped`, and of the `events` and `pairs` found.

    Raises:
        InputError: if an input is missing or malformed.
        OutputError: if the directory holds other files, or cannot be written.
        SettingsError: if the scheme is unknown or mistyped, or the pipeline is not installed.

    Example:
        index("corpus/", "archive")["events"]["in all"]
    """
    options = ReadOptions(scheme, skip_bad, spacy_model, text_column, id_column)
    return index_corpus(inputs, as_path(output), options, Workers(workers, progress, scheduler)).report
