"""Cluster events into narratives.

Events are clustered by their verb and one noun (`set_cover.py`), and each cluster is then split by the other noun.
If that noun is too varied to split by, its role is left open.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from polyad.arrays import Array, Ints
from polyad.errors import UnsupportedError
from polyad.models.model import Model
from polyad.search.index import ROLES, EventIndex
from polyad.search.lemma_normalization import is_same_language
from polyad.workflows.studies.set_cover import UNASSIGNED, SetCover
from polyad.workflows.studies.synonyms import SynonymSpace, cluster_words

# A role is left open only in a narrative with this many events, and this many noun clusters in that role.
MIN_OPEN_ROLE_EVENTS = 10
_MIN_OPEN_ROLE_CLUSTERS = 5
NO_OPEN_ROLE = -1

# Similarity thresholds, as the typical cosine between a frequent word and its neighbor of this rank.
_VERB_RANK = 6
_TIGHT_NOUN_RANK = 4
_LOOSE_NOUN_RANK = 26
_THIRD_ROLE_RANK = 6

# The object of a light verb carries the meaning, so it is never left open.
_LIGHT_VERBS = "have make give take get do put haben machen geben nehmen tun".split()


def cluster_events(
    index: EventIndex, events: pl.DataFrame, model: Model, is_strict: bool, notes: list[str]
) -> pl.DataFrame:
    """Return each event's `narrative`, numbered from 1 by descending size, and its `open_role`, an index into ROLES.

    Args:
        events: the lemma ids `subject`, `verb` and `object`, and the `status` code.
        is_strict: if True, no role is left open.
        notes: receives a warning if `model` cannot compare the corpus's words.
    """
    event_keys = events.select("subject", "verb", "object", "status").to_numpy()
    distinct, inverse, counts = np.unique(event_keys, axis=0, return_inverse=True, return_counts=True)
    inverse = inverse.ravel()  # NumPy 2.0.0 adds an axis
    subject_lemmas, verb_lemmas, object_lemmas, statuses = distinct.T
    distinct_nouns, nouns = np.unique(np.append(subject_lemmas, object_lemmas), return_inverse=True)
    subjects, objects = np.split(nouns, 2)
    distinct_verbs, verbs = np.unique(verb_lemmas, return_inverse=True)
    verb_space, noun_space = _build_spaces(index, distinct_verbs, distinct_nouns, model, notes)
    has_light_verb = np.isin(verb_space.lemmas, _LIGHT_VERBS)[verbs]
    object_cover = SetCover(verbs, objects, subjects, counts, has_light_verb, verb_space, noun_space)
    clusters, is_by_subject = _cluster_by_two_roles(object_cover, statuses, is_strict)

    # From here on, arrays have a value for every event, including duplicates.
    third_nouns = np.where(is_by_subject, objects, subjects)[inverse]
    third_roles = np.where(is_by_subject, ROLES.index("object"), ROLES.index("subject"))[inverse]
    clusters = clusters[inverse]
    subclusters = _split_clusters(clusters, third_nouns, noun_space)
    is_open = np.zeros(len(events), bool) if is_strict else _has_open_role(clusters, subclusters)
    narrative_ids = _factorize_pairs(clusters, np.where(is_open, -1, subclusters))
    ranks = np.argsort(np.argsort(-np.bincount(narrative_ids), kind="stable"))
    open_roles = np.where(is_open, third_roles, NO_OPEN_ROLE)
    return pl.DataFrame({"narrative": ranks[narrative_ids] + 1, "open_role": open_roles})


def _build_spaces(
    index: EventIndex, verb_ids: Ints, noun_ids: Ints, model: Model, notes: list[str]
) -> tuple[SynonymSpace, SynonymSpace]:
    """Return the verb and noun spaces. Where `model` is unreliable, each word is similar only to itself."""
    verb_model: Model | None = model
    noun_model: Model | None = model
    if not is_same_language(model.lexicon, index.lemmas):
        notes.append(
            "Only identical words are grouped: the model is not of this language. Name one with --model."
        )
        verb_model = noun_model = None
    elif not index.is_english:
        notes.append("Different verbs are not grouped: Polyad can exclude antonyms only in English.")
        verb_model = None
    verbs, nouns = index.decode_lemmas(verb_ids).to_list(), index.decode_lemmas(noun_ids).to_list()
    try:
        verb_space = SynonymSpace.from_lemmas(verbs, "verb", verb_model, index.is_english)
        return verb_space, SynonymSpace.from_lemmas(nouns, "noun", noun_model, index.is_english)
    except UnsupportedError as error:
        message = "This model cannot compare single words. Use one of the default recipe."
        raise UnsupportedError(message) from error


def _cluster_by_two_roles(object_cover: SetCover, statuses: Ints, is_strict: bool) -> tuple[Ints, Array]:
    """Return each distinct event's cluster, and whether that is based on its subject instead of its object."""
    subject_cover = replace(object_cover, nouns=object_cover.other_nouns, other_nouns=object_cover.nouns)
    min_verb_cosine = object_cover.verb_space.get_threshold(_VERB_RANK)
    tight, loose = map(object_cover.noun_space.get_threshold, (_TIGHT_NOUN_RANK, _LOOSE_NOUN_RANK))
    clusters = np.full(len(statuses), UNASSIGNED)
    is_by_subject = np.zeros(len(statuses), bool)

    def add_clusters(cover: SetCover, is_eligible: Array, thresholds: list[float], min_count: int) -> None:
        events = np.flatnonzero(is_eligible & (clusters == UNASSIGNED))
        new_clusters = cover.cluster_events(events, min_verb_cosine, thresholds, min_count)
        is_assigned = new_clusters != UNASSIGNED
        clusters[is_assigned] = clusters.max(initial=0) + 1 + new_clusters[is_assigned]
        is_by_subject[is_assigned] = cover is subject_cover

    for status in np.unique(statuses):
        has_status = statuses == status
        if not is_strict:
            # Tight clusters form first, so that a loose cluster never absorbs one that is large enough alone.
            add_clusters(object_cover, has_status, [tight, loose], MIN_OPEN_ROLE_EVENTS)
            has_content_verb = has_status & ~object_cover.has_light_verb
            add_clusters(subject_cover, has_content_verb, [tight, loose], MIN_OPEN_ROLE_EVENTS)
        add_clusters(object_cover, has_status, [tight], min_count=2)
    # Unassigned events are clustered by identical verb, object and status.
    exact_ids = _factorize_pairs(_factorize_pairs(object_cover.verbs, object_cover.nouns), statuses)
    return _factorize_pairs(clusters, np.where(clusters == UNASSIGNED, exact_ids, -1)), is_by_subject


def _split_clusters(clusters: Ints, nouns: Ints, space: SynonymSpace) -> Ints:
    """Split every cluster by the similarity of `nouns`, and return each event's subcluster."""
    min_cosine = space.get_threshold(_THIRD_ROLE_RANK)
    pair_ids = _factorize_pairs(clusters, nouns)
    _, first_events, counts = np.unique(pair_ids, return_index=True, return_counts=True)
    pair_clusters, pair_nouns = clusters[first_events], nouns[first_events]
    leaders = np.arange(len(counts))
    for pairs in np.split(np.arange(len(counts)), np.flatnonzero(np.diff(pair_clusters)) + 1):
        if len(pairs) > 1:
            leaders[pairs] = pairs[cluster_words(pair_nouns[pairs], counts[pairs], space, min_cosine)]
    _, subclusters = np.unique(leaders, return_inverse=True)
    return subclusters[pair_ids]


def _has_open_role(clusters: Ints, subclusters: Ints) -> Array:
    """Mask the events in small subclusters, within clusters that have enough such subclusters and events."""
    _, first_events, sizes = np.unique(subclusters, return_index=True, return_counts=True)
    parents = clusters[first_events]
    is_small = sizes < MIN_OPEN_ROLE_EVENTS
    subcluster_counts = np.bincount(parents[is_small], minlength=len(parents))
    event_counts = np.bincount(parents[is_small], sizes[is_small], minlength=len(parents))
    is_varied = (subcluster_counts >= _MIN_OPEN_ROLE_CLUSTERS) & (event_counts >= MIN_OPEN_ROLE_EVENTS)
    is_open: Array = (is_small & is_varied[parents])[subclusters]
    return is_open


def _factorize_pairs(major: Ints, minor: Ints) -> Ints:
    """Return a dense id for each (major, minor) pair, in lexicographic order. Values may be -1."""
    codes = major.astype(np.int64) * (int(minor.max(initial=0)) + 2) + minor
    _, pair_ids = np.unique(codes, return_inverse=True)
    return pair_ids
