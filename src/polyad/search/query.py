"""`search`: find the events whose roles match a query."""

from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from polyad.errors import SettingsError
from polyad.search.aliases import Aliases
from polyad.search.external_metadata import Metadata
from polyad.search.hits import Hits, QueryExpansion
from polyad.search.index import EventIndex
from polyad.search.metadata_filter import Where
from polyad.search.scope import Prepositions, Scope, Words, get_role_pos, parse_roles, validate_words
from polyad.search.word_matching import find_lemma_ids, has_lemma

if TYPE_CHECKING:
    from polyad.corpus.inputs import Inputs
    from polyad.models.model import Model

DEFAULT_NEAR_WORD_COUNT = 10
DEFAULT_MIN_SIMILARITY = 0.5


def search(
    corpus: "Inputs | EventIndex",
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
    near: int = 0,
    least: float = DEFAULT_MIN_SIMILARITY,
    without: Words = None,
    exact: bool = False,
    model: "Model | str | None" = None,
) -> Hits:
    """Find the events with these words in these roles. A passive clause matches as its active form.

    Args:
        corpus: a corpus store, or any input that `polyad.index` accepts.
        subject, verb, object, recipient: a word in any of its forms, or a list of alternatives.
        preposition: "against" or "against the king", or a list of these.
        where: conditions on the documents, as in "year=1900..1950" or {"party": "Whig"}.
        aliases: a file of names with their aliases, or a dict of them.
        metadata: a table of additional fields, with a column of document ids or file names.
        status: which of asserted, negated, hypothetical and reported to match. Default: all.
        near: also match up to this many similar words for each query word; True means 10.
        least: the minimum cosine similarity of a near word.
        without: near words to exclude.
        exact: neither match nor suggest near words.
        model: the model, or its directory, that supplies near words. Default: the bundled model.

    Returns:
        The Hits, to list, count or save.

    Raises:
        SettingsError: if no role is given, or a word, field or option is invalid.
        InputError: if the corpus or the aliases cannot be read.

    Example:
        search("archive", subject="police", verb=["arrest", "detain"]).count_by("year:10")
    """
    words_by_role = parse_roles(preposition, subject=subject, verb=verb, object=object, recipient=recipient)
    if not words_by_role:
        raise SettingsError("Give a subject, a verb or an object to search for.")
    if not isinstance(near, int | np.integer) or near < 0:
        raise SettingsError(f"near must be an integer of at least 0, got {near!r}.")
    if not isinstance(least, int | float) or not 0 < least <= 1:
        raise SettingsError(f"least must be a number above 0 and at most 1, got {least!r}.")
    excluded_words = validate_words(without or None, "word to exclude")
    scope = Scope.from_corpus(corpus, where, aliases, status, metadata)
    queries = {role: scope.build_query(role, words) for role, words in words_by_role.items()}

    @cache
    def find_near_words() -> QueryExpansion:
        """Expand the query lazily, because that loads a model."""
        if exact:
            return QueryExpansion()
        from polyad.search.query_expansion import expand_query

        limit = DEFAULT_NEAR_WORD_COUNT if near is True or not near else near
        return expand_query(scope.index, queries, model, limit, least, excluded_words)

    hits = replace(Hits.from_queries(scope, queries), find_near_words=find_near_words)
    return _add_near_word_hits(hits) if near and not exact else hits


def _add_near_word_hits(hits: Hits) -> Hits:
    """Return the exact `hits`, followed by the hits of near words in descending order of score."""
    index = hits.index
    filler_masks = {role: query.fillers for role, query in hits.role_queries.items()}
    scores_by_role = {}
    for role, near_words in hits.find_near_words().words.items():
        similarities = np.zeros(len(index.filler_lemma_ids))
        for lemma, similarity in near_words.items():
            similarities[has_lemma(index, find_lemma_ids(index, [lemma], [get_role_pos(role)]))] = similarity
        scores_by_role[role] = np.where(filler_masks[role], 1, similarities)
        filler_masks[role] = scores_by_role[role] > 0
    events = hits.scope.find_events(filler_masks)
    scores = np.ones(len(events))
    for role, filler_scores in scores_by_role.items():
        scores *= filler_scores[index.read_column(role)[events]]
    order = np.argsort(-scores, kind="stable")
    return replace(hits, events=events[order], scores=scores[order], is_expanded=True)
