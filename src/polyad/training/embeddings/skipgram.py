"""Skip-gram with PV-DBOW (Mikolov et al. 2013; Le and Mikolov 2014), reproducible on any number of cores.

The words in a window, and the sentence's label if it has one, each predict the center word. They all share
that word's targets (its path in the Huffman tree, or itself and some negatives), so one step is a small
matrix product on rows that are already in the CPU cache.

Threads never share weights. A fixed number of replicas each train on a chunk of text, and are then merged.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from operator import call
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from polyad.arrays import Floats, Ints, split_into_slices
from polyad.training.embeddings import sampling
from polyad.training.embeddings.checkpoints import Checkpoint
from polyad.training.embeddings.encoded_text import EncodedText
from polyad.training.embeddings.skipgram_kernels import Replica, Targets, merge, train_on_chunk
from polyad.utils.parallel import Workers
from polyad.utils.row_products import allocate_padded, pad_rows

# Between merges a replica trains on 1% of the text, within these bounds.
_CHUNKS_PER_EPOCH, _MIN_CHUNK_TOKENS, _MAX_CHUNK_TOKENS = 100, 2_000, 500_000
_MIN_RATE_FRACTION = 0.004  # the learning rate decays linearly to this fraction
_MERGE_BLOCK_ROWS = 1 << 15


class SkipGram(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    dimensions: int = Field(100, ge=1, le=2_000)
    window: int = Field(5, ge=1, le=100)
    negatives: int = Field(0, ge=0, le=100)  # 0 means hierarchical softmax
    passes: int = Field(5, ge=1, le=1_000)
    rate: float = Field(0.025, gt=0, le=1)
    subsample: float = Field(1e-3, ge=0, le=1)
    replicas: int = Field(2, ge=1, le=64)


class SkipGramWeights(NamedTuple):
    inputs: Floats  # (words + labels, dimensions)
    outputs: Floats  # (words, dimensions): context vectors, or the inner nodes of the Huffman tree


class _ReplicatedMatrix:
    """A weight matrix as last merged, with each replica's copy and per-row update counts."""

    def __init__(self, initial: Floats, replicas: int) -> None:
        self.merged = pad_rows(initial)
        rows, dimension = self.merged.shape
        self.copies = allocate_padded(replicas * rows, dimension).reshape(replicas, rows, dimension)
        self.copies[:] = self.merged
        self.updates = np.zeros((replicas, rows), np.int32)

    def merge_rows(self, rows: slice, rate: float) -> None:
        merge(self.merged, self.copies, self.updates, rows.start, rows.stop, rate)


class _Chunk(NamedTuple):
    text: EncodedText
    epoch: int
    position: int  # within its epoch


class _Progress(NamedTuple):
    steps: int = 0
    words: int = 0
    epoch: int = 0
    chunks: int = 0  # completed in that epoch


def train_skipgram(
    read_epoch: Callable[[int], Iterable[EncodedText]],
    counts: Ints,
    label_count: int,
    token_count: int,
    settings: SkipGram,
    seed: int,
    workers: Workers,
    checkpoint: Checkpoint | None = None,
) -> SkipGramWeights:
    """Train word and label embeddings.

    Args:
        read_epoch: maps an epoch number to the text, of about `token_count` tokens.
        counts: the frequency of each word id.
        checkpoint: saved at the start of each epoch. A run that resumes from it ends in the same weights.
    """
    initial = _initialize_weights(len(counts), label_count, settings.dimensions, seed)
    progress = _Progress()
    if checkpoint and (saved := checkpoint.load()):
        *matrices, counters = saved
        initial, progress = SkipGramWeights(*matrices), _Progress(*counters.tolist())
    inputs, outputs = (_ReplicatedMatrix(weights, settings.replicas) for weights in initial)
    del initial
    paths = _build_identity_paths(len(counts)) if settings.negatives else _build_huffman_paths(counts)
    thresholds = sampling.compute_keep_thresholds(counts, settings.subsample)
    max_count = int(np.diff(paths[0]).max()) + settings.negatives
    targets = Targets(*paths, sampling.build_noise_table(counts), thresholds, settings.negatives, max_count)

    def train_replica(job: tuple[int, _Chunk], rate: float, step: int) -> None:
        i, chunk = job
        scratch = allocate_padded(2 * settings.window + 1, settings.dimensions)
        replica = Replica(inputs.copies[i], outputs.copies[i], inputs.updates[i], outputs.updates[i], scratch)
        state = sampling.create_random_state(seed, step, i)
        train_on_chunk(replica, chunk.text, targets, settings.window, np.float32(rate), state)

    chunk_size = int(np.clip(token_count // _CHUNKS_PER_EPOCH, _MIN_CHUNK_TOKENS, _MAX_CHUNK_TOKENS))
    remaining = _iter_remaining_chunks(progress, read_epoch, settings.passes, chunk_size)
    total = token_count * settings.passes
    merges = [
        partial(matrix.merge_rows, rows)
        for matrix in (inputs, outputs)
        for rows in split_into_slices(len(matrix.merged), _MERGE_BLOCK_ROWS)
    ]
    with workers.show_progress("Skip-gram", total) as advance, workers.open_thread_pool() as run:
        advance(progress.words)
        while chunks := list(islice(remaining, settings.replicas)):
            rate = settings.rate * max(1 - progress.words / total, _MIN_RATE_FRACTION)
            run(partial(train_replica, rate=rate, step=progress.steps), enumerate(chunks))
            run(call, [partial(merge_block, rate) for merge_block in merges])
            words, last = sum(len(chunk.text.words) for chunk in chunks), chunks[-1]
            is_new_epoch = last.epoch > progress.epoch
            progress = _Progress(progress.steps + 1, progress.words + words, last.epoch, last.position + 1)
            if checkpoint and is_new_epoch:  # after a merge, every replica equals `merged`
                checkpoint.save(inputs.merged, outputs.merged, np.array(progress))
            advance(words)
    if checkpoint:
        checkpoint.discard()
    return SkipGramWeights(inputs.merged[:, : settings.dimensions], outputs.merged[:, : settings.dimensions])


def _initialize_weights(word_count: int, label_count: int, dimensions: int, seed: int) -> SkipGramWeights:
    """Return input weights uniform in [-1 / dimensions, 1 / dimensions), and zero output weights."""
    uniform = np.random.default_rng(seed).random((word_count + label_count, dimensions), np.float32)
    inputs = (uniform - 0.5) * np.float32(2 / dimensions)
    return SkipGramWeights(inputs, np.zeros((word_count, dimensions), np.float32))


def _iter_remaining_chunks(
    progress: _Progress, read_epoch: Callable[[int], Iterable[EncodedText]], epochs: int, chunk_size: int
) -> Iterator[_Chunk]:
    """Yield the chunks that follow `progress`."""
    for epoch in range(progress.epoch, epochs):
        chunks = enumerate(chunk for text in read_epoch(epoch) for chunk in _split_text(text, chunk_size))
        skip_count = progress.chunks if epoch == progress.epoch else 0
        yield from (_Chunk(text, epoch, index) for index, text in islice(chunks, skip_count, None))


def _split_text(text: EncodedText, chunk_size: int) -> Iterator[EncodedText]:
    """Split `text` into chunks of nearly equal length, so that replicas finish together."""
    chunk_count = max(1, round(len(text.words) / chunk_size))
    for sentences in split_into_slices(len(text.labels), max(1, -(-len(text.labels) // chunk_count))):
        yield text.slice_sentences(sentences)


def _build_identity_paths(word_count: int) -> tuple[Ints, Ints, Floats]:
    """Return the first three fields of `Targets` for negative sampling: a word's target is its own output row."""
    return np.arange(word_count + 1), np.arange(word_count, dtype=np.int32), np.ones(word_count, np.float32)


def _build_huffman_paths(counts: Ints) -> tuple[Ints, Ints, Floats]:
    """Return the first three fields of `Targets` for hierarchical softmax: a word's ancestors and branch bits."""
    word_count = len(counts)
    heap = [(count, node) for node, count in enumerate(counts.tolist())]
    heapq.heapify(heap)
    parent, branch = np.full(2 * word_count - 1, -1), np.zeros(2 * word_count - 1, np.float32)
    for node in range(word_count, 2 * word_count - 1):
        (left_count, left), (right_count, right) = heapq.heappop(heap), heapq.heappop(heap)
        parent[left], parent[right], branch[right] = node, node, 1
        heapq.heappush(heap, (left_count + right_count, node))
    levels = [np.arange(word_count)]
    while (levels[-1] >= 0).any():
        levels.append(np.where(levels[-1] >= 0, parent[levels[-1]], -1))
    ancestors = np.stack(levels, axis=1)  # (words, levels): a word, its ancestors, then -1
    on_path = ancestors[:, 1:] >= 0
    starts = np.concatenate([[0], np.cumsum(on_path.sum(axis=1))])
    nodes = (ancestors[:, 1:][on_path] - word_count).astype(np.int32)
    return starts, nodes, branch[ancestors[:, :-1][on_path]]
