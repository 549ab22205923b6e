"""`polyad.sentences`: parsed sentences from any parser, as values that models can encode."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from polyad.errors import InputError
from polyad.grammar.sentence import Sentence
from polyad.reading.inputs.from_parses import ParsedTexts
from polyad.reading.inputs.from_spacy import convert_spans
from polyad.reading.roles.scheme import load_scheme
from polyad.utils.paths import as_path


def sentences(source: str | os.PathLike[str] | Any, *, scheme: str | Path | None = None) -> list[Sentence]:
    """Load parsed sentences, which are accepted wherever a string is.

    Args:
        source: a parsed file or a directory of them, an .auto file, or one or more spaCy Docs or Spans.
        scheme: the label scheme, by name or as a TOML file. It is detected if not given.

    Returns:
        A list with an entry for each sentence, in order.

    Raises:
        InputError: if the source cannot be read, or holds no parse.

    Example:
        model.encode(polyad.sentences(nlp("The dog bit the man.")))
    """
    if isinstance(source, str | os.PathLike):
        return _read_sentences(as_path(source), scheme)
    is_collection = isinstance(source, Iterable) and not _is_doc_or_span(source)
    documents: Iterable[Any] = source if is_collection else [source]
    spans = [span for document in documents for span in _split_sentences(document)]
    return convert_spans(spans, None if scheme is None else load_scheme(scheme)).to_sentences()


def _is_doc_or_span(value: object) -> bool:
    """Check the type without importing spaCy. Use the class, since `sents` raises on an unparsed Doc."""
    return hasattr(type(value), "sents")


def _split_sentences(document: Any) -> list[Any]:
    if not _is_doc_or_span(document):
        type_name = type(document).__name__
        raise InputError(f"polyad.sentences takes a path, or spaCy Docs or Spans, not a {type_name}.")
    if hasattr(document, "start"):  # a Span is one sentence, whatever it covers
        return [document]
    if not len(document):
        return []
    # `convert_spans` raises the error for an unparsed Doc.
    return list(document.sents) if document.has_annotation("DEP") else [document[:]]


def _read_sentences(path: Path, scheme: str | Path | None) -> list[Sentence]:
    # Imported here, since spaCy forks its workers and Polars does not survive a fork.
    from polyad.corpus.formats.sources import PARSED_FORMATS, find_sources
    from polyad.corpus.indexing import read_shards
    from polyad.corpus.shard import build_parse
    from polyad.corpus.store import ReadOptions
    from polyad.reading.inputs.from_ccg_auto import read_auto
    from polyad.utils.parallel import Workers
    from polyad.utils.table_reader import read_text

    if path.suffix.lower() == ".auto":
        return read_auto(read_text(path), str(path))
    sources = find_sources(path, PARSED_FORMATS)
    if sources[0].format not in PARSED_FORMATS:
        raise InputError(f"{path} is not parsed. Run `polyad parse` on it, or name CCG parser output *.auto.")
    results = []
    for shard in read_shards(sources, ReadOptions(scheme), Workers()):
        forms, lemmas = (shard.tables["words"][name].to_list() for name in ("form", "lemma"))
        results += ParsedTexts(build_parse(shard.tables), forms, lemmas).to_sentences()
    return results
