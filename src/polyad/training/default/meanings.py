"""From skip-gram and selection vectors to the words' meanings.

A word's meaning here is one vector, the mean over its senses. `senses.py` adds how each sense differs from it.
"""

import numpy as np
from pydantic import Field

from polyad.arrays import Array, Floats, unit_rows
from polyad.models.default.layout import consecutive, function_blocks
from polyad.training.default.sense_graph import SenseGraph
from polyad.training.settings import Section

_WORDS_TO_WHITEN = 20  # for each dimension; with fewer, the weak directions are noise
_SELECTION_BLOCKS = {"noun": "noun", "verb": "clause.q", "adjective": "adjective.q", "adverb": "adverb.q"}
_ZIPF_OFFSET = 100  # the word of frequency rank r counts about 1 / (r + this)
_JOINT_WHITENING = 0.1
_COMMON_QUANTILE = 0.95  # in finding the principal axes, the words above it all count alike
_LEAST_VARIANCE = 1e-3  # of the largest, so that whitening does not blow up an empty direction


class Shaping(Section):
    context_share: float = Field(ge=0)
    selection_share: float = Field(ge=0)
    whitening: float = Field(ge=0, le=0.5)
    pull: float = Field(ge=0)
    push: float = Field(ge=0)
    opposite_most: float = Field(ge=-1, le=1)


def with_selection(vectors: Floats, table: Floats, sizes: dict[str, int], share: float) -> Floats:
    """Meanings that also reflect what a word is selected by or selects, in as many dimensions as before."""
    blocks = function_blocks(sizes)
    selecting = np.zeros((len(vectors), table.shape[1]), np.float32)
    for kind, name in _SELECTION_BLOCKS.items():
        block = table[blocks[name]]
        centre = weighted_mean(block, 1 / (_ZIPF_OFFSET + np.arange(len(block))))
        selecting[consecutive(sizes)[kind]] = unit_rows(block - centre)
    both = np.hstack([vectors, np.float32(share) * selecting])
    return unit_rows(both @ _principal_axes(both, _JOINT_WHITENING)[:, : vectors.shape[1]])


def shaped(meanings: Floats, usage: Floats, graph: SenseGraph | None, settings: Shaping, seed: int) -> Floats:
    """(words, d) of length 1: centred, drawn together by the wordnet, and with all directions more alike in weight.

    `usage` is how much each word counts in running text.
    """
    meanings = unit_rows(meanings - weighted_mean(meanings, usage))
    if graph:
        meanings = graph.drawn_together(meanings, settings.pull, settings.push)
        meanings = unit_rows(meanings - weighted_mean(meanings, usage))
    size = meanings.shape[1]
    whitening = settings.whitening * min(1, len(meanings) / (_WORDS_TO_WHITEN * size))
    commonness = np.minimum(usage / np.quantile(usage, _COMMON_QUANTILE), 1).astype(np.float32)
    axes = _principal_axes(commonness[:, None] ** 0.25 * meanings, whitening)
    # A random rotation gives every coordinate the same spread, which rounding to few levels needs.
    rotation, _ = np.linalg.qr(np.random.default_rng(seed).standard_normal((size, size)))
    meanings = unit_rows(meanings @ axes @ rotation.astype(np.float32))
    return graph.kept_apart(meanings, settings.opposite_most) if graph else meanings


def weighted_mean(rows: Floats, weights: Array) -> Floats:
    """(n, d), (n,) -> (d,). It is zero if all the weights are."""
    mean: Floats = weights @ rows / max(weights.sum(), 1e-9)
    return mean.astype(np.float32)


def _principal_axes(rows: Floats, whitening: float) -> Floats:
    """(d, d), the leading one first. Each is divided by its variance to the power `whitening`; 0.5 evens them out."""
    variances, axes = np.linalg.eigh((rows.T @ rows).astype(np.float64))
    scaled: Floats = axes * np.maximum(variances, _LEAST_VARIANCE * variances[-1]) ** -whitening
    return scaled[:, ::-1].astype(np.float32)
