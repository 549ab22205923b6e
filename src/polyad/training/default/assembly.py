"""Putting the learned parts into the tables that a default model stores."""

from typing import Any

import numpy as np

from polyad.arrays import Array, Floats, Ints, split_into_slices
from polyad.grammar.forest import NounType
from polyad.models.default.layout import consecutive, function_blocks, meaning_blocks
from polyad.models.default.quantization import QuantizedMatrix
from polyad.training.default.senses import LearnedSenses

_PATTERNS = 512  # vectors of random signs, from which spellings get their vectors
_UNKNOWN_FREQUENCY = 1e-7
_BATCH = 2_000  # rows


def stored_rows(sizes: dict[str, int]) -> Ints:
    """(words + 1,): from a word's place among all the words, kind after kind, to its row in the model.

    The two differ because the model has a row for the unknown word after each kind. The last entry maps -1 to -1.
    """
    blocks = meaning_blocks(sizes)
    return np.concatenate([*(blocks[kind].start + np.arange(size) for kind, size in sizes.items()), [-1]])


def word_tables(
    sizes: dict[str, int],
    meanings: Floats,
    frequencies: Floats,
    namings: Ints,
    intransitivity: Floats,
    negation: Floats,
) -> dict[str, Any]:
    """The arrays with a row for each word. `intransitivity` is the verbs'; any other word's is 0."""
    rows = stored_rows(sizes)[:-1]

    def spread(values: Array, other: float, dtype: type) -> Array:
        """The values in the rows of the first words, and `other` in all the rest."""
        column = np.full(meaning_blocks(sizes)["negation"].stop, other, dtype)
        column[rows[: len(values)]] = values
        return column

    codes, scales = _quantised([*_with_unknown(meanings, consecutive(sizes)), negation])
    all_namings = spread(namings, NounType.NUMBER, np.int8)
    all_namings[-1] = NounType.COMMON  # negation
    return {
        "meaning_codes": codes,
        "meaning_scales": scales,
        "frequencies": spread(frequencies, _UNKNOWN_FREQUENCY, np.float32),
        "namings": all_namings,
        "intransitivity": spread(np.append(np.zeros(sizes["noun"]), intransitivity), 0, np.float16),
    }


def selection_tables(sizes: dict[str, int], table: Floats, priors: Floats) -> dict[str, Any]:
    """The word functions, and the priors. Both gain entries for unknown words."""
    codes, scales = _quantised(_with_unknown(table, function_blocks(sizes)))
    priors = np.column_stack([priors, np.zeros(len(priors))]).astype(np.float16)
    return {"selection_codes": codes, "selection_scales": scales, "priors": priors}


def sense_tables(sizes: dict[str, int], senses: LearnedSenses, synonyms: Ints | None) -> dict[str, Any]:
    """`synonyms` is (senses, any): words by their place among all the words, or -1."""
    codes, scales = QuantizedMatrix.of(senses.offsets)
    return {
        "sense_starts": stored_sense_starts(sizes, np.diff(senses.starts)),
        "sense_codes": codes,
        "sense_scales": scales,
        "sense_shares": senses.shares.astype(np.float32),
        "sense_synonyms": None if synonyms is None else stored_rows(sizes)[synonyms].astype(np.int32),
    }


def stored_sense_starts(sizes: dict[str, int], sense_counts: Ints) -> Ints:
    """From each word's number of senses to the first sense of each row of the model, and then the total."""
    counts = np.zeros(meaning_blocks(sizes)["negation"].stop + 1, np.int32)
    counts[stored_rows(sizes)[:-1] + 1] = sense_counts
    return np.cumsum(counts, dtype=np.int32)


def random_signs(marks: int, dimensions: int, seed: int) -> tuple[Array, Array, Floats]:
    """The marks of roles, the patterns for spellings, and the (1, d) direction of negation."""
    signs = np.random.default_rng(seed).choice(
        np.array([-1, 1], np.int8), (marks + _PATTERNS + 1, dimensions)
    )
    return signs[:marks], signs[marks:-1], signs[-1:] / np.float32(dimensions**0.5)


def _with_unknown(table: Floats, blocks: dict[str, slice]) -> list[Floats]:
    """Each block followed by its mean, which stands for an unknown word of its kind."""
    parts = []
    for block in blocks.values():
        rows = table[block]
        parts += [rows, rows.sum(axis=0, keepdims=True) / max(1, len(rows))]
    return parts


def _quantised(parts: list[Floats]) -> tuple[Array, Floats]:
    """The codes and scales of the parts' rows, end to end. Whole tables at once would need several copies of them."""
    batches = [
        QuantizedMatrix.of(part[rows]) for part in parts for rows in split_into_slices(len(part), _BATCH)
    ]
    return np.vstack([each.codes for each in batches]), np.concatenate([each.scales for each in batches])
