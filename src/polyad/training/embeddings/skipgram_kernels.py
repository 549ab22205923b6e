"""Skip-gram kernels: training on a chunk of text, and merging the replicas."""

from typing import NamedTuple

import numpy as np

from polyad.arrays import Array, Floats, Ints
from polyad.training.embeddings.encoded_text import EncodedText
from polyad.training.embeddings.sampling import draw_integer
from polyad.utils.jit import compile_kernel, register_inner_function
from polyad.utils.row_products import BLOCK, add_block, copy_row, get_block, score_block

_SIGMOID_LIMIT, _SIGMOID_SIZE = 8.0, 1024  # of the lookup table
_SIGMOID = (1 / (1 + np.exp(-np.linspace(-_SIGMOID_LIMIT, _SIGMOID_LIMIT, _SIGMOID_SIZE)))).astype(np.float32)
_CONVERGENCE_RATE = 0.1  # fraction of the distance to its optimum that a row covers, per update and unit rate
# Fetching the negatives' rows from memory takes a third of the time. So consecutive sentences draw the same
# sequence of negatives, which stays in the CPU cache. The words of one sentence still get different ones.
_SENTENCES_PER_NOISE_SEED = 4


class Targets(NamedTuple):
    """Word w is predicted through the output rows nodes[starts[w] : starts[w + 1]], whose labels are `bits`."""

    starts: Ints
    nodes: Ints
    bits: Floats
    noise: Ints  # see `build_noise_table`
    keep_thresholds: Ints  # see `compute_keep_thresholds`
    negative_count: int
    max_count: int  # the longest path plus the negatives


class Replica(NamedTuple):
    """One thread's copy of the weights, and how often it has updated each row since the last merge."""

    inputs: Floats
    outputs: Floats
    input_updates: Ints
    output_updates: Ints
    old_inputs: Floats  # (2 * window + 1, d) scratch buffer


@compile_kernel
def train_on_chunk(
    replica: Replica, text: EncodedText, targets: Targets, window: int, rate: np.float32, state: Array
) -> None:
    """Take one gradient step for each center word of `text` that survives subsampling.

    With I the input rows of its sources and O the output rows of its targets, steps = rate * (bits -
    sigmoid(I O^T)). Then I += steps O and O += steps^T I, both from the old values.
    """
    max_sources, max_targets = 2 * window + 1, targets.max_count  # the sources include the label
    sampled, noise_state = np.empty(len(text.words), np.int32), np.empty(1, np.uint64)
    sources, copy_rows = np.empty(max_sources, np.int32), np.arange(max_sources)
    rows, bits = np.empty(max_targets, np.int32), np.empty(max_targets, np.float32)
    steps = np.empty((max_sources, max_targets), np.float32)
    steps_by_target = np.empty((max_targets, max_sources), np.float32)
    inputs, outputs, old_inputs = replica.inputs, replica.outputs, replica.old_inputs
    for sentence in range(len(text.labels)):
        all_words = text.words[text.starts[sentence] : text.starts[sentence + 1]]
        words = sampled[: _sample_words(all_words, targets.keep_thresholds, state, sampled)]
        if sentence % _SENTENCES_PER_NOISE_SEED == 0:
            noise_seed = draw_integer(state, 1 << 30)
        noise_state[0] = noise_seed
        label = text.labels[sentence]
        for center in range(len(words)):
            source_count = _select_sources(words, center, 1 + draw_integer(state, window), sources)
            if label >= 0:
                sources[source_count] = len(outputs) + label  # the labels' input rows follow the words'
                source_count += 1
            target_count = _select_targets(words[center], targets, noise_state, rows, bits)
            for i in range(source_count):
                copy_row(old_inputs[i], inputs[sources[i]])
            _compute_scores(steps, old_inputs[:source_count], outputs, rows[:target_count])
            for i in range(source_count):
                for j in range(target_count):
                    steps[i, j] = steps_by_target[j, i] = rate * (bits[j] - _lookup_sigmoid(steps[i, j]))
            _add_steps(inputs, sources[:source_count], steps, outputs, rows[:target_count])
            _add_steps(outputs, rows[:target_count], steps_by_target, old_inputs, copy_rows[:source_count])
            for i in range(source_count):
                replica.input_updates[sources[i]] += 1
            for j in range(target_count):
                replica.output_updates[rows[j]] += source_count


@register_inner_function
def _sample_words(words: Ints, keep_thresholds: Ints, state: Array, sampled: Ints) -> int:
    """Copy the words that survive subsampling to `sampled`, and return their count."""
    length = 0
    for i in range(len(words)):
        if draw_integer(state, 1 << 30) < keep_thresholds[words[i]]:
            sampled[length] = words[i]
            length += 1
    return length


@register_inner_function
def _select_sources(words: Ints, center: int, radius: int, sources: Ints) -> int:
    """Copy the words within `radius` of `center` to `sources`, and return their count."""
    source_count = 0
    for i in range(max(0, center - radius), min(len(words), center + radius + 1)):
        if i != center:
            sources[source_count] = words[i]
            source_count += 1
    return source_count


@register_inner_function
def _select_targets(word: int, targets: Targets, state: Array, rows: Ints, bits: Floats) -> int:
    """Fill `rows` and `bits` with the targets of `word`, then its negatives, and return their count."""
    target_count = 0
    for i in range(targets.starts[word], targets.starts[word + 1]):
        rows[target_count], bits[target_count] = targets.nodes[i], targets.bits[i]
        target_count += 1
    for _ in range(targets.negative_count):
        negative = targets.noise[draw_integer(state, len(targets.noise))]
        if negative != word:
            rows[target_count], bits[target_count] = negative, 0
            target_count += 1
    return target_count


@register_inner_function
def _compute_scores(scores: Floats, vectors: Floats, table: Floats, rows: Ints) -> None:
    """Set scores = vectors @ table[rows]^T."""
    for start in range(0, len(rows), BLOCK):
        block = get_block(table, rows, start)
        for i in range(len(vectors)):
            score_block(scores[i], vectors[i], block, start, len(rows))


@register_inner_function
def _add_steps(weights: Floats, weight_rows: Ints, steps: Floats, table: Floats, rows: Ints) -> None:
    """Add steps @ table[rows] to weights[weight_rows]."""
    for start in range(0, len(rows), BLOCK):
        block = get_block(table, rows, start)
        for i in range(len(weight_rows)):
            add_block(weights[weight_rows[i]], steps[i], block, start, len(rows))


@register_inner_function
def _lookup_sigmoid(score: np.float32) -> np.float32:
    entry = int(score * np.float32(_SIGMOID_SIZE / (2 * _SIGMOID_LIMIT)) + np.float32(_SIGMOID_SIZE / 2))
    return np.float32(_SIGMOID[min(max(entry, 0), _SIGMOID_SIZE - 1)])


@compile_kernel
def merge(merged: Floats, replicas: Floats, updates: Ints, start: int, stop: int, rate: float) -> None:
    """Merge the replicas' updates to rows start:stop, scaled to approximate sequential training on all their text.

    `merged` is (rows, d), `replicas` (replicas, rows, d) and `updates` (replicas, rows). After n updates a row has
    covered 1 - exp(-_CONVERGENCE_RATE * rate * n) of the distance to its optimum. So the updates of a rare word
    are summed, and those of a frequent word, which converged in each replica, are averaged.
    """
    for row in range(start, stop):
        update_count, separate_progress = 0, 0.0
        for replica in range(len(replicas)):
            update_count += updates[replica, row]
            separate_progress -= np.expm1(-_CONVERGENCE_RATE * rate * updates[replica, row])
            updates[replica, row] = 0
        if update_count == 0:
            continue
        scale = np.float32(-np.expm1(-_CONVERGENCE_RATE * rate * update_count) / separate_progress)
        # merged += scale * the sum of (replica - merged)
        vector, merged_weight = merged[row], np.float32(1 - scale * len(replicas))
        for k in range(len(vector)):
            vector[k] *= merged_weight
        for replica in range(len(replicas)):
            replica_row = replicas[replica, row]
            for k in range(len(vector)):
                vector[k] += scale * replica_row[k]
        for replica in range(len(replicas)):
            copy_row(replicas[replica, row], vector)
