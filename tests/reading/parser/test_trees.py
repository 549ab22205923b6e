from itertools import product

import numpy as np

from polyad.reading.parser.spanning_tree import find_spanning_trees


def is_tree(heads, root):
    ancestors = heads
    for _ in heads:
        ancestors = [heads[token] for token in ancestors]
    return set(ancestors) == {root}


def test_spanning_trees_are_nearly_optimal():
    rng, size = np.random.default_rng(0), 5
    arcs = rng.normal(size=(120, size, size)).astype(np.float32)
    lengths = rng.integers(1, size + 1, len(arcs))
    roots = rng.integers(lengths)
    actual = find_spanning_trees(arcs, roots, np.arange(size) < lengths[:, None])
    is_best, had_cycle = [], []
    for scores, heads, length, root in zip(arcs, actual.tolist(), lengths, roots, strict=True):
        assert is_tree(heads[:length], root)
        choices = [
            [root] if token == root else [head for head in range(length) if head != token]
            for token in range(length)
        ]
        ranked = sorted(product(*choices), key=lambda candidate: -scores[range(length), candidate].sum())
        is_best.append(
            list(next(candidate for candidate in ranked if is_tree(candidate, root))) == heads[:length]
        )
        had_cycle.append(not is_tree(ranked[0], root))
    assert sum(had_cycle) > 20
    assert np.mean(is_best) > 0.93
