"""Decode arc scores into one tree per sentence."""

import numpy as np

from polyad.arrays import Array, Floats, Ints

MASKED_SCORE = -1e9


def find_spanning_trees(arcs: Floats, roots: Ints, is_token: Array) -> Ints:
    """Map (sentences, dependent, head) `arcs` to (sentences, dependent) heads, in trees with the given `roots`.

    Each token takes its best head. While a cycle remains, its token with the smallest score loss is attached to the
    root's tree. A root is its own head, and padding attaches to the root.
    """
    sentences, positions = np.arange(len(arcs)), np.arange(arcs.shape[1])
    arcs = np.where(is_token[:, None, :], arcs, np.float32(MASKED_SCORE))
    arcs[:, positions, positions] = MASKED_SCORE
    heads = np.where(is_token, arcs.argmax(axis=2), roots[:, None])
    heads[sentences, roots] = roots
    while True:
        ancestors = _find_terminal_ancestors(heads[sentences])
        is_connected = ancestors == roots[sentences, None]
        has_cycle = ~is_connected.all(axis=1)
        if not has_cycle.any():
            return heads
        sentences = sentences[has_cycle]
        ancestors, is_connected = ancestors[has_cycle], is_connected[has_cycle]
        is_in_cycle = np.zeros_like(is_connected)
        np.put_along_axis(is_in_cycle, ancestors, ~is_connected, axis=1)
        # (sentences, dependent, head): the gain from attaching a token of a cycle to the tree
        gains = arcs[sentences] - np.take_along_axis(arcs[sentences], heads[sentences, :, None], axis=2)
        gains[~(is_in_cycle[:, :, None] & is_connected[:, None, :])] = -np.inf
        dependent, head = np.divmod(gains.reshape(len(sentences), -1).argmax(axis=1), len(positions))
        heads[sentences, dependent] = head


def _find_terminal_ancestors(heads: Ints) -> Ints:
    """Follow `heads` for more steps than there are tokens, which ends at the root or in a cycle."""
    row_offsets = np.arange(0, heads.size, heads.shape[1])[:, None]
    ancestors = (heads + row_offsets).ravel()
    for _ in range(heads.shape[1].bit_length()):
        ancestors = ancestors[ancestors]  # doubles the distance
    positions: Ints = ancestors.reshape(heads.shape) - row_offsets
    return positions
