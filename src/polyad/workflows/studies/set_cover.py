"""Cluster events by their verb and one noun, with greedy set cover.

Every verb and noun that co-occur are a candidate center. An event's similarity to a center is

    cos(noun, center noun) * cos(verb, center verb) ** 0.7,

so the less similar one word is, the more similar the other must be. After a light verb, such as "have" or "make",
the noun carries the meaning, and its cosine is raised to the power 1.5.

Each step assigns to the center with the highest gain the unassigned events that it covers.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from polyad.arrays import Array, Floats, Ints, find_top_k
from polyad.workflows.studies.synonyms import SynonymSpace

UNASSIGNED = -1
_VERB_EXPONENT = 0.7
_LIGHT_VERB_NOUN_EXPONENT = 1.5
_MAX_CENTERS_PER_VERB = 500


@dataclass
class Center:
    """The events that one verb-noun pair covers."""

    events: Ints  # by descending similarity
    similarities: Floats
    # The words of the events assigned so far.
    verbs: list[int] = field(default_factory=list)
    nouns: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class SetCover:
    """A set cover problem. Each array has one value per distinct event."""

    verbs: Ints
    nouns: Ints  # the participant that must be similar
    other_nouns: Ints  # the unconstrained participant
    counts: Ints
    has_light_verb: Array
    verb_space: SynonymSpace
    noun_space: SynonymSpace

    def cluster_events(
        self, events: Ints, min_verb_cosine: float, thresholds: list[float], min_count: int
    ) -> Ints:
        """Return the cluster id of every distinct event, which is UNASSIGNED for all but some of `events`.

        Args:
            min_verb_cosine: the minimum cosine between an event's verb and its center's.
            thresholds: decreasing similarities, at each of which clusters are formed in turn.
            min_count: the minimum total of `counts` in a cluster.
        """
        centers = list(self._iter_centers(events, min_verb_cosine, min(thresholds), min_count))
        clusters = np.full(len(self.verbs), UNASSIGNED)
        for threshold in thresholds:
            self._assign_greedily(centers, clusters, threshold, min_count)
        self._assign_remaining(centers, clusters)
        return clusters

    def _iter_centers(
        self, events: Ints, min_verb_cosine: float, threshold: float, min_count: int
    ) -> Iterator[Center]:
        """Yield the centers that cover at least `min_count` occurrences of `events`."""
        events = events[np.argsort(self.verbs[events], kind="stable")]
        verbs, starts, sizes = np.unique(self.verbs[events], return_index=True, return_counts=True)
        events_by_verb = [events[start : start + size] for start, size in zip(starts, sizes, strict=True)]
        for verb, verb_events in zip(verbs, events_by_verb, strict=True):
            (verb_cosines,) = self.verb_space.compute_cosines(verb[None], verbs)
            similar_verbs = np.flatnonzero(verb_cosines >= min_verb_cosine)
            candidates = np.concatenate([events_by_verb[i] for i in similar_verbs])
            if self.counts[candidates].sum() >= min_count:
                cosines = np.repeat(verb_cosines[similar_verbs], sizes[similar_verbs])
                yield from self._iter_verb_centers(verb_events, candidates, cosines, threshold, min_count)

    def _iter_verb_centers(
        self, verb_events: Ints, candidates: Ints, verb_cosines: Floats, threshold: float, min_count: int
    ) -> Iterator[Center]:
        """Yield the centers among one verb's events. The verbs of `candidates` have `verb_cosines` with that verb."""
        nouns, inverse = np.unique(self.nouns[verb_events], return_inverse=True)
        nouns = nouns[find_top_k(np.bincount(inverse, self.counts[verb_events]), _MAX_CENTERS_PER_VERB)]
        candidate_nouns, inverse = np.unique(self.nouns[candidates], return_inverse=True)
        noun_cosines = self.noun_space.compute_cosines(nouns, candidate_nouns)[:, inverse]
        exponent = _LIGHT_VERB_NOUN_EXPONENT if self.has_light_verb[verb_events[0]] else 1
        similarities = np.maximum(noun_cosines, 0) ** exponent * verb_cosines**_VERB_EXPONENT
        is_covered = similarities >= threshold  # (nouns, candidates)

        for row in np.flatnonzero(is_covered @ self.counts[candidates] >= min_count):
            columns = np.flatnonzero(is_covered[row])
            events = candidates[columns]
            # Exclude reversed events: "cat chases dog" is not an instance of chasing cats.
            (other_noun_cosines,) = self.noun_space.compute_cosines(nouns[[row]], self.other_nouns[events])
            has_identical_nouns = self.nouns[events] == self.other_nouns[events]
            columns = columns[(noun_cosines[row, columns] >= other_noun_cosines) | has_identical_nouns]
            if self.counts[candidates[columns]].sum() >= min_count:
                columns = columns[np.argsort(-similarities[row, columns], kind="stable")]
                yield Center(candidates[columns], similarities[row, columns])

    def _assign_greedily(
        self, centers: list[Center], clusters: Ints, threshold: float, min_count: int
    ) -> None:
        """Assign unassigned events to `centers` by descending gain, in place. A cluster id indexes `centers`."""

        def is_available(center: Center) -> Array:
            mask: Array = (clusters[center.events] == UNASSIGNED) & (center.similarities >= threshold)
            return mask

        def compute_gain(center: Center) -> float:
            return float((self.counts[center.events] * center.similarities**2) @ is_available(center))

        heap = sorted((-compute_gain(center), center_id) for center_id, center in enumerate(centers))
        while heap:
            _, center_id = heapq.heappop(heap)
            center = centers[center_id]
            events = center.events[is_available(center)]
            if self.counts[events].sum() < min_count:
                continue
            # Lazy greedy: stale gains are upper bounds, so a center that stays first after an update is the best.
            if heap and (priority := -compute_gain(center)) > heap[0][0]:
                heapq.heappush(heap, (priority, center_id))
                continue
            members = [event for event in events.tolist() if self._add_if_compatible(center, event)]
            if self.counts[members].sum() >= min_count:
                clusters[members] = center_id
            else:
                center.verbs.clear()
                center.nouns.clear()

    def _assign_remaining(self, centers: list[Center], clusters: Ints) -> None:
        """Assign each unassigned event to the most similar center that already has a cluster, in place."""
        candidates = []
        for center_id in np.unique(clusters[clusters != UNASSIGNED]).tolist():
            center = centers[center_id]
            mask = clusters[center.events] == UNASSIGNED
            pairs = zip(center.events[mask].tolist(), center.similarities[mask].tolist(), strict=True)
            candidates += [(-similarity, event, center_id) for event, similarity in pairs]
        for _, event, center_id in sorted(candidates):
            if clusters[event] == UNASSIGNED and self._add_if_compatible(centers[center_id], event):
                clusters[event] = center_id

    def _add_if_compatible(self, center: Center, event: int) -> bool:
        """Add the words of `event` to `center` and return True, unless `center` has an antonym of either."""
        verb, noun = int(self.verbs[event]), int(self.nouns[event])
        is_new_verb, is_new_noun = verb not in center.verbs, noun not in center.nouns
        if is_new_verb and self.verb_space.has_antonym(center.verbs, verb):
            return False
        if is_new_noun and self.noun_space.has_antonym(center.nouns, noun):
            return False
        if is_new_verb:
            center.verbs.append(verb)
        if is_new_noun:
            center.nouns.append(noun)
        return True
