"""Learning each word's senses from the contexts of its occurrences.

A sense has a key of length 1 and a share. An occurrence with context c belongs to sense k with a weight in
proportion to share_k * exp(sharpness * key_k . c), and each key moves toward the contexts that belong to it.
The keys start from a wordnet's description of each sense or, for a word that it lacks, from random occurrences.
"""

from itertools import chain
from typing import NamedTuple

import numpy as np
from pydantic import Field

from polyad.arrays import Array, Floats, Ints, find_top_k, softmax, split_into_slices, unit_rows
from polyad.training.default.occurrences import ContextSample
from polyad.training.settings import Section
from polyad.utils.parallel import Workers

SHARPNESS = 5.0  # for contexts as they are summed
_CLUSTER_SHARPNESS = 20.0  # for contexts of length 1
_ROUNDS_WITH_SEEDS, _ROUNDS_WITHOUT = 2, 8
_SEED_COUNTS = 20  # a seed counts as this many occurrences
_WORDS_A_JOB = 100
_CONTEXTS_FOR_MEAN = 100_000
_BESIDE_A_WORDNET = 10  # times the least count, for a word that the wordnet lacks


class SenseSettings(Section):
    occurrences: int = Field(ge=10)
    least_count: int = Field(ge=2)
    most: int = Field(ge=1, le=100)
    most_unseeded: int = Field(ge=1, le=100)
    least_share: float = Field(ge=0, le=0.5)
    same_at: float = Field(gt=0, le=1)
    corpus_weight: float = Field(ge=0)


class SenseSeeds(NamedTuple):
    """The senses that a wordnet gives. Word w has those from starts[w] up to starts[w + 1]."""

    starts: Ints
    keys: Floats
    shares: Floats


class LearnedSenses(NamedTuple):
    """The senses of the words that have several, the commonest first."""

    starts: Ints  # (words + 1,)
    offsets: Floats  # (senses, d): each key, less the mean of its word's
    shares: Floats
    seeds: Ints  # the seed that each grew from, or -1


def learn_senses(
    occurrences: ContextSample,
    meanings: Floats,
    context_weights: Floats,
    seeds: SenseSeeds,
    settings: SenseSettings,
    seed: int,
    workers: Workers,
) -> LearnedSenses:
    """`meanings` is (words, d), and `context_weights` says how much each word counts in a context."""
    some = slice(None, None, 1 + len(occurrences.around) // _CONTEXTS_FOR_MEAN)
    usual = occurrences.contexts(some, meanings, context_weights).sum(axis=0) / max(
        1, len(occurrences.around[some])
    )

    def learn(words: slice) -> list[tuple[Floats, Floats, Ints]]:
        by_word = enumerate(occurrences.contexts_by_word(words, meanings, context_weights), words.start)
        return [_senses_of(word, contexts - usual, seeds, settings, seed) for word, contexts in by_word]

    jobs = workers.map(learn, split_into_slices(len(meanings), _WORDS_A_JOB), "Learning senses")
    offsets, shares, origins = zip(*chain.from_iterable(jobs), strict=True)
    starts = np.cumsum([0, *map(len, shares)])
    return LearnedSenses(starts, np.concatenate(offsets), np.concatenate(shares), np.concatenate(origins))


def _senses_of(
    word: int, contexts: Floats, seeds: SenseSeeds, settings: SenseSettings, seed: int
) -> tuple[Floats, Floats, Ints]:
    """One word's rows of `LearnedSenses`: offsets, shares and seeds."""
    origins = np.arange(seeds.starts[word], seeds.starts[word + 1])
    if len(origins) > 1:
        keys, shares = expanded(contexts, seeds.keys[origins], seeds.shares[origins], settings.corpus_weight)
    elif not len(origins) and len(contexts) >= settings.least_count:
        count = min(settings.most_unseeded, 2 * len(contexts) // settings.least_count)
        keys, shares = clustered(contexts, count, np.random.default_rng([seed, word]))
        origins = np.full(count, -1)
    else:
        keys, shares = seeds.keys[:0], np.zeros(0)
    kept, shares = distinct(keys, shares, settings)
    return keys[kept] - shares @ keys[kept], shares, origins[kept]


def expanded(contexts: Floats, seeds: Floats, shares: Floats, corpus_weight: float) -> tuple[Floats, Floats]:
    """(n, d), (k, d), (k,) -> keys and shares: a word's seeds, moved toward the contexts that belong to each."""
    if not len(contexts):
        return seeds, shares
    apart = _half_centred(contexts)
    keys = seeds
    for _ in range(_ROUNDS_WITH_SEEDS):
        weights = softmax(SHARPNESS * contexts @ keys.T + np.log(shares, dtype=np.float32))
        counts = weights.sum(axis=0)
        keys = unit_rows(seeds + corpus_weight * weights.T @ apart / (counts + _SEED_COUNTS)[:, None])
    return keys, blended_shares(shares, weights, _SEED_COUNTS)


def blended_shares(earlier: Floats, weights: Floats, smoothing: int) -> Floats:
    """(k,), (n, k) -> (k,): halfway between a word's earlier shares and the corpus's.

    `weights` says how far each occurrence belongs to each sense. The corpus's shares are smoothed with `smoothing`
    occurrences that follow the earlier ones.
    """
    in_corpus: Floats = (weights.sum(axis=0) + smoothing * earlier) / (len(weights) + smoothing)
    return (earlier + in_corpus) / 2


def _half_centred(contexts: Floats) -> Floats:
    """What all of a word's contexts share does not tell its senses apart, but it is part of each. So half stays."""
    centred: Floats = contexts - contexts.mean(axis=0) / 2
    return centred


def clustered(contexts: Floats, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """(n, d) -> `count` keys and their shares, by soft k-means on the sphere."""
    contexts = unit_rows(contexts)
    apart = _half_centred(contexts)
    keys = contexts[rng.choice(len(contexts), count, replace=False)]
    for _ in range(_ROUNDS_WITHOUT):
        weights = softmax(_CLUSTER_SHARPNESS * contexts @ keys.T)
        keys = unit_rows(weights.T @ apart)
    return keys, weights.mean(axis=0)


def distinct(keys: Floats, shares: Floats, settings: SenseSettings) -> tuple[Ints, Floats]:
    """The senses worth keeping, with their shares; none if only one is. A sense absorbs rarer ones that are like it."""
    cosines = keys @ keys.T
    totals: dict[int, float] = {}
    for sense in find_top_k(shares, len(shares)).tolist():
        twin = next((other for other in totals if cosines[sense, other] >= settings.same_at), sense)
        totals[twin] = totals.get(twin, 0.0) + float(shares[sense])
    senses = np.array(list(totals), np.int64)
    merged = np.array(list(totals.values()), np.float32)
    best = find_top_k(merged, settings.most)
    best = best[merged[best] >= settings.least_share]
    best = best if len(best) > 1 else best[:0]
    return senses[best], merged[best] / merged[best].sum()


def target_occurrences(seeds: SenseSeeds, counts: Ints, may_split: Array, settings: SenseSettings) -> Ints:
    """(words,) how many occurrences to sample. Beside a wordnet, a word that it lacks must be much commoner."""
    seed_counts = np.diff(seeds.starts)
    least = settings.least_count * (_BESIDE_A_WORDNET if len(seeds.keys) else 1)
    is_clustered = (seed_counts == 0) & may_split & (counts >= least)
    return np.where((seed_counts > 1) | is_clustered, settings.occurrences, 0)
