"""Seeded random draws inside compiled loops."""

import numpy as np

from polyad.arrays import Array, Ints
from polyad.utils.jit import register_inner_function


def create_random_state(*seed: int) -> Array:
    """Create the state for `draw_integer` from any tuple of integers."""
    return np.random.SeedSequence(seed).generate_state(1, np.uint64)


@register_inner_function
def draw_integer(state: Array, limit: int) -> int:
    """Draw a uniform integer in range(limit), for limit < 2**31, with Knuth's 64-bit LCG."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return int(np.int64(state[0] >> np.uint64(32)) * limit >> 32)


def build_noise_table(counts: Array, power: float = 0.75) -> Ints:
    """Return word ids, each repeated in proportion to count ** power, for drawing negative samples."""
    weights = np.cumsum(counts.astype(np.float64) ** power)
    size = 32 * len(counts)
    table: Ints = np.searchsorted(weights, (np.arange(size) + 0.5) * weights[-1] / size).astype(np.int32)
    return table


def compute_keep_thresholds(counts: Array, threshold: float) -> Ints:
    """Return word2vec's subsampling thresholds: a token is kept if draw_integer(state, 2**30) is below its word's."""
    ratios = threshold / (np.maximum(counts, 1) / counts.sum())
    probabilities = np.sqrt(ratios) + ratios if threshold else np.ones(len(counts))
    thresholds: Ints = (np.minimum(probabilities, 1) * 2**30).astype(np.int32)
    return thresholds
