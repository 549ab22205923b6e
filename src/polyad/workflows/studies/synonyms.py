"""Measure the similarity of a corpus's words under a model, and cluster near-synonyms."""

from dataclasses import dataclass, field

import numpy as np

from polyad.arrays import Floats, Ints, split_into_slices
from polyad.grammar.phrase import Phrase
from polyad.models.model import Model
from polyad.search.antonyms import is_possible_antonym

# A model's cosine scale is calibrated on its most frequent words, from the neighbors of about _PROBE_COUNT of them.
_CALIBRATION_WORD_COUNT = 2_000
_PROBE_COUNT = 200
_MIN_THRESHOLD = 0.1
_MAX_COSINE = 0.999  # between two different words
_CHUNK_WORDS = 1_000


@dataclass(frozen=True)
class SynonymSpace:
    """Embeddings of `lemmas`, which word ids index. A word with a zero vector is similar only to itself."""

    lemmas: list[str]
    pos: str
    vectors: Floats  # (words, dimension), with norm 1 or 0
    is_english: bool
    neighbor_cosines: Floats  # by rank, the median cosine between a frequent word and its neighbor
    _antonym_cache: dict[tuple[int, int], bool] = field(default_factory=dict)

    @classmethod
    def from_lemmas(
        cls, lemmas: list[str], pos: str, model: Model | None, is_english: bool
    ) -> "SynonymSpace":
        """Embed `lemmas`. Names and unknown words get a zero vector, as do all words if `model` is None."""
        if model is None:
            return cls(lemmas, pos, np.zeros((len(lemmas), 1), np.float32), is_english, np.ones(2))
        words = model.lexicon.words[pos]
        if pos == "noun":
            words = [word for word, is_name in zip(words, model.lexicon.names, strict=True) if not is_name]
        calibration_vectors = _encode_lemmas(model, words[:_CALIBRATION_WORD_COUNT], pos)
        probes = calibration_vectors[:: len(calibration_vectors) // _PROBE_COUNT + 1]
        sorted_cosines = np.sort(probes @ calibration_vectors.T, axis=1)[:, ::-1]

        is_active = calibration_vectors.any(axis=0)  # a single word uses only some phrase dimensions
        vectors = np.zeros((len(lemmas), is_active.sum()), np.float32)
        vocabulary = set(words)
        if rows := [row for row, lemma in enumerate(lemmas) if lemma in vocabulary]:
            vectors[rows] = _encode_lemmas(model, [lemmas[row] for row in rows], pos)[:, is_active]
        return cls(lemmas, pos, vectors, is_english, np.median(sorted_cosines, axis=0))

    def get_threshold(self, neighbor_rank: int) -> float:
        """Return the typical cosine at `neighbor_rank`. Ranks are comparable between models; cosines are not."""
        max_index = len(self.neighbor_cosines) - 1
        index = min(max_index, max(1, round(neighbor_rank / _CALIBRATION_WORD_COUNT * max_index)))
        return float(np.clip(self.neighbor_cosines[index], _MIN_THRESHOLD, _MAX_COSINE))

    def compute_cosines(self, row_ids: Ints, column_ids: Ints) -> Floats:
        """Return (len(row_ids), len(column_ids)) cosines, which are 1 only for identical words."""
        cosines = np.minimum(self.vectors[row_ids] @ self.vectors[column_ids].T, _MAX_COSINE)
        return np.where(row_ids[:, None] == column_ids, np.float32(1), cosines)

    def has_antonym(self, word_ids: list[int], candidate: int) -> bool:
        """Return whether `word_ids` has a possible antonym of `candidate`. Antonyms are known only in English."""
        return self.is_english and any(self._is_antonym(word_id, candidate) for word_id in word_ids)

    def _is_antonym(self, word_id: int, candidate: int) -> bool:
        if (key := (word_id, candidate)) not in self._antonym_cache:
            self._antonym_cache[key] = is_possible_antonym(
                [self.lemmas[word_id]], self.lemmas[candidate], self.pos
            )
        return self._antonym_cache[key]


def _encode_lemmas(model: Model, lemmas: list[str], pos: str) -> Floats:
    phrases = [Phrase(verb=lemma) if pos == "verb" else Phrase(noun=lemma) for lemma in lemmas]
    return np.nan_to_num(model.encodings(phrases).values)


def cluster_words(word_ids: Ints, counts: Ints, space: SynonymSpace, min_cosine: float) -> Ints:
    """Run leader clustering on the distinct `word_ids`, and return each word's leader as an index into them.

    In descending order of `counts`, a word joins the most similar leader whose cosine is at least `min_cosine` and
    whose cluster has no antonym of it. If there is none, it becomes a leader.
    """
    leaders = np.arange(len(word_ids))
    order = np.argsort(-counts, kind="stable")
    order = order[space.vectors[word_ids[order]].any(axis=1)]  # words without a vector stay singletons
    vectors = space.vectors[word_ids[order]]
    # `is_leader` and `members` are indexed by rank in `order`.
    is_leader = np.zeros(len(order), bool)
    members: dict[int, list[int]] = {}
    for chunk in split_into_slices(len(order), _CHUNK_WORDS):
        for rank, cosines in enumerate(vectors[chunk] @ vectors[: chunk.stop].T, chunk.start):
            word_id = int(word_ids[order[rank]])
            candidates = np.flatnonzero((cosines >= min_cosine) & is_leader[: chunk.stop])
            ranked = candidates[np.argsort(-cosines[candidates], kind="stable")].tolist()
            leader = next((i for i in ranked if not space.has_antonym(members[i], word_id)), rank)
            members.setdefault(leader, []).append(word_id)
            is_leader[leader] = True
            leaders[order[rank]] = order[leader]
    return leaders
