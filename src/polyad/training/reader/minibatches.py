"""Conversion of token tables to training batches."""

from collections.abc import Iterator

import numpy as np
import polars as pl
import torch

from polyad.arrays import Array, Ints, split_into_slices
from polyad.reading.parser.decoder import FIRST_LABEL_HINT, FIRST_POS_HINT, IS_CORE
from polyad.reading.parser.features import FEATURE_OFFSETS, FEATURE_SIZES, WordTable
from polyad.reading.parser.labels import HINTS, ROOT, map_tags_to_pos
from polyad.training.reader.network import Batch
from polyad.training.reader.treebank import (
    count_tokens,
    encode_forms,
    encode_labels,
    encode_tags,
    get_sentence_ids,
)

BATCH_TOKENS = 1_024
_HINT_PROBABILITY = 0.06  # per sentence and type of hint
_WORD, _CLUSTER = map(list(FEATURE_SIZES).index, ("word", "cluster"))  # columns of a token's features


def iter_batches(table: pl.DataFrame, words: WordTable, rng: np.random.Generator) -> Iterator[Batch]:
    """Yield batches of equal-length sentences in random order. `table` also has the column `is_noisy`."""
    forms, form_ids = encode_forms(table)
    features = words.extract_features(forms)[form_ids]
    _drop_words(features, rng)
    tags, labels = encode_tags(table), encode_labels(table)
    hints = _draw_hints(tags, labels, get_sentence_ids(table), rng)
    offsets, is_noisy = table["head"].to_numpy(), table["is_noisy"].to_numpy()

    lengths = count_tokens(table)
    starts = np.cumsum(lengths) - lengths
    groups = []  # for each batch, its sentences' length and their first tokens
    for length in np.unique(lengths).tolist():
        shuffled = rng.permutation(starts[lengths == length])
        chunks = split_into_slices(len(shuffled), max(BATCH_TOKENS // length, 1))
        groups += [(length, shuffled[chunk]) for chunk in chunks]
    for group in rng.permutation(len(groups)):
        length, batch_starts = groups[group]
        positions = np.arange(length)[:, None]
        rows = batch_starts + positions  # (length, sentences)
        inputs: list[Array] = [features[rows], hints[rows], is_noisy[batch_starts]]
        yield Batch(*map(torch.from_numpy, [*inputs, tags[rows], labels[rows], offsets[rows] + positions]))


def _drop_words(features: Ints, rng: np.random.Generator) -> None:
    """Apply word dropout in place, and in a fifth of the cases drop the cluster too, to train for unknown words.

    The probability is 1% for the 100 most frequent words, 10% at rank 1,000 and 30% at rank 20,000.
    """
    rank = np.where(features[:, _WORD] > 0, features[:, _WORD], FEATURE_SIZES["word"])
    probability = np.interp(np.log10(rank), [2, 3, 4.3], [0.01, 0.1, 0.3])
    draws = rng.random(len(features))
    features[draws < probability, _WORD] = FEATURE_OFFSETS[_WORD]
    features[draws < 0.2 * probability, _CLUSTER] = FEATURE_OFFSETS[_CLUSTER]


def _draw_hints(tags: Ints, labels: Ints, sentence_ids: Ints, rng: np.random.Generator) -> Ints:
    """Return (tokens,): correct hints for a few sentences, like those from a user's `expect` and targets.

    A hint is the POS of the sentence's root, or the POS or label of one token.
    """
    pos_ids = map_tags_to_pos()[tags]
    sentence_count = sentence_ids[-1] + 1
    root_pos = np.full(sentence_count, -1)
    root_pos[sentence_ids[labels == ROOT]] = pos_ids[labels == ROOT]
    is_noun_or_verb = np.isin(root_pos, [0, 1])  # in the order of "noun head" and "verb head"
    has_hint = (rng.random(sentence_count) < _HINT_PROBABILITY) & is_noun_or_verb
    hints = np.where(has_hint, HINTS.index("noun head") + root_pos, 0)[sentence_ids]

    def sample_tokens(is_eligible: Array) -> Array:
        """Select on average _HINT_PROBABILITY of one eligible token per sentence."""
        eligible_count = np.bincount(sentence_ids, is_eligible)[sentence_ids]
        is_selected: Array = is_eligible & (rng.random(len(tags)) * eligible_count < _HINT_PROBABILITY)
        return is_selected

    hints = np.where(sample_tokens(pos_ids >= 0), FIRST_POS_HINT + pos_ids, hints)
    has_label_hint = sample_tokens(IS_CORE[labels]) | sample_tokens(pos_ids >= 0)
    return np.where(has_label_hint, FIRST_LABEL_HINT + labels, hints)
