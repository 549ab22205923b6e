"""Vectorized splitting and joining of the phrases of a forest, which is far faster than parsing new phrases."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from polyad.arrays import Array, Ints, factorize
from polyad.grammar.forest import NODE_ROLES, Forest

_ROLES_BEFORE_HEAD = ("subject", "adjective")


def find_roots(forest: Forest) -> Ints:
    """Return (phrases,) the row of each phrase's root, or -1."""
    rows = np.flatnonzero(forest.heads < 0)
    roots = np.full(len(forest), -1)
    roots[forest.phrase_ids[rows]] = rows
    return roots


def add_conjuncts(forest: Forest, mask: Array) -> Array:
    """Return the (rows,) `mask` extended to all conjuncts of its words, as from "tea" to "tea and milk"."""
    is_conjunct = forest.roles == NODE_ROLES.index("conjunct")
    while (is_new := is_conjunct & mask[forest.heads] & ~mask).any():
        mask = mask | is_new
    return mask


def deduplicate_target_phrases(forest: Forest) -> tuple[Ints, Ints]:
    """Group the phrases that are identical to a model. All phrases without a target form one group.

    Return the first phrase of each group, and (phrases,) the group ids.
    """
    first_rows = forest.starts[forest.phrase_ids]
    heads = np.where(forest.heads < 0, -1, forest.heads - first_rows)
    positions = forest.positions - forest.positions[first_rows]  # a parser's positions span its batch
    is_target = forest.target_rows[forest.phrase_ids] == np.arange(len(heads))
    features = np.column_stack(
        [heads, is_target, forest.roles, forest.pos_ids, forest.word_ids, forest.noun_types, positions]
    )
    spans = zip(pairwise(forest.starts.tolist()), forest.target_rows.tolist(), strict=True)
    keys = [features[start:end].tobytes() if target_row >= 0 else b"" for (start, end), target_row in spans]
    _, group_ids = factorize(keys)
    _, first_phrases = np.unique(group_ids, return_index=True)
    return first_phrases, group_ids


def split_words(forest: Forest) -> Forest:
    """Return a forest with each row of `forest` as a one-word phrase."""
    row_count = len(forest.heads)
    no_rows = np.full(row_count, -1)
    roles = np.full(row_count, NODE_ROLES.index("head"))
    return replace(forest, starts=np.arange(row_count + 1), heads=no_rows, roles=roles, target_rows=no_rows)


def attach_dependents(heads: Forest, role: str, dependents: Forest) -> Forest:
    """Attach each phrase of `dependents`, in `role`, to the same phrase of `heads`, where both have a tree."""
    phrase_count = len(heads)
    phrase_ids = np.arange(phrase_count)
    dependents = dependents.take(np.where(np.diff(heads.starts) > 0, phrase_ids, -1))
    # Heads and dependents alternate, so dropping every other start joins each pair.
    interleaved = Forest.merge(2 * phrase_count, [(2 * phrase_ids, heads), (2 * phrase_ids + 1, dependents)])
    head_rows, dependent_rows = find_roots(interleaved).reshape(phrase_count, 2).T
    has_dependent = dependent_rows >= 0
    new_heads, new_roles = interleaved.heads.copy(), interleaved.roles.copy()
    new_heads[dependent_rows[has_dependent]] = head_rows[has_dependent]
    new_roles[dependent_rows[has_dependent]] = NODE_ROLES.index(role)
    return replace(
        interleaved,
        starts=interleaved.starts[::2],
        heads=new_heads,
        roles=new_roles,
        positions=_merge_positions(interleaved, head_rows, role in _ROLES_BEFORE_HEAD),
        target_rows=interleaved.target_rows.reshape(phrase_count, 2).max(axis=1, initial=-1),
    )


def _merge_positions(interleaved: Forest, head_rows: Ints, is_before_head: bool) -> Ints:
    """Return (rows,) positions that put each dependent before its head's phrase, or directly after the head."""
    pair_ids, is_dependent = np.divmod(interleaved.phrase_ids, 2)
    stride = int(interleaved.positions.max(initial=0)) + 2
    head_positions = (interleaved.positions + 1) * stride
    offsets = 0 if is_before_head else head_positions[head_rows[pair_ids]] + 1
    return np.where(is_dependent, offsets + interleaved.positions, head_positions)
