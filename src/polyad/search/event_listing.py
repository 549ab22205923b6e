"""`polyad.events`: list the events of a corpus, optionally filtered."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from polyad.corpus.inputs import Inputs, read_events
from polyad.corpus.store import ReadOptions
from polyad.search.aliases import Aliases
from polyad.search.external_metadata import Metadata
from polyad.search.hits import Hits
from polyad.search.index import EventIndex
from polyad.search.index_cache import open_index
from polyad.search.metadata_filter import Where
from polyad.search.scope import Prepositions, Scope, Words, parse_roles
from polyad.utils.parallel import Workers


def events(
    inputs: Inputs,
    *,
    subject: Words = None,
    verb: Words = None,
    object: Words = None,
    recipient: Words = None,
    preposition: Prepositions = None,
    where: Where = None,
    aliases: Aliases = None,
    metadata: Metadata = None,
    status: Words = None,
    scheme: str | Path | None = None,
    skip_bad: bool = False,
    spacy_model: str | Path | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    workers: int | None = None,
) -> pl.DataFrame:
    """List the events of a corpus: each verb with its subject, object and other arguments.

    Args:
        inputs: parsed files, raw text, directories or corpus stores.
        subject, verb, object, recipient, preposition, where, aliases, metadata, status: as in `search`. With any of
            these, lemmas are normalized and coreference annotations are applied, as in `search`.
        scheme, skip_bad, spacy_model, text_column, id_column, workers: as in `polyad.index`.

    Returns:
        A row for each event, with its sentence, its document, and a column meta_KEY for each metadata field.

    Raises:
        InputError: if an input cannot be read.

    Example:
        events("archive", where="year=1900..1950", status="asserted")
    """
    options = ReadOptions(scheme, skip_bad, spacy_model, text_column, id_column)
    pool = Workers(workers)
    filters: dict[str, Any] = {
        "subject": subject,
        "verb": verb,
        "object": object,
        "recipient": recipient,
        "preposition": preposition,
        "where": where,
        "aliases": aliases,
        "metadata": metadata,
        "status": status,
    }
    if all(value is None for value in filters.values()):
        return pl.concat((table for table, _ in read_events(inputs, options, pool)), how="diagonal")
    return pl.concat(iter_event_tables(select_events(open_index(inputs, pool, options), **filters)))


def select_events(
    index: EventIndex, where: Where, aliases: Aliases, metadata: Metadata, status: Words, **roles: Any
) -> Hits:
    """Run an exact search in which `roles` may all be None."""
    scope = Scope.from_corpus(index, where, aliases, status, metadata)
    queries = {role: scope.build_query(role, words) for role, words in parse_roles(**roles).items()}
    return Hits.from_queries(scope, queries)


def iter_event_tables(hits: Hits) -> Iterator[pl.DataFrame]:
    """Yield `hits` in chunks, with the columns of an unfiltered `polyad events`."""
    leading_columns = ["subject", "verb", "object", "recipient", "particle", "prepositions"]
    trailing_columns = ["status", "factual", "document", "sentence_id", "text", "^meta_.*$"]
    search_columns = ["exact", "score", "subject_name", "object_name"]
    other_columns = pl.exclude(leading_columns + trailing_columns + search_columns)
    for table in hits.iter_tables(is_flat=False):
        yield table.select(*leading_columns, other_columns, *trailing_columns)
