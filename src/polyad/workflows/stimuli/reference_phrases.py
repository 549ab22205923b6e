"""Percentiles among random phrases, for the measures of which a model stores no corpus sample.

The phrases are the same for every table, so that percentiles are comparable across tables.
"""

from collections.abc import Callable, Hashable
from weakref import WeakKeyDictionary

import numpy as np

from polyad.arrays import Floats
from polyad.grammar.forest import Forest
from polyad.grammar.lexicon import Lexicon
from polyad.grammar.structure import Node
from polyad.models.model import Model

REFERENCE_SIZE = 5_000
_REFERENCE_CACHE: WeakKeyDictionary[Model, dict[Hashable, Floats]] = WeakKeyDictionary()


def sample_phrases(lexicon: Lexicon, template: Node, seed: int) -> Forest:
    """Sample REFERENCE_SIZE phrases of `template`, drawing each word in proportion to its corpus frequency."""
    rng = np.random.default_rng(seed)
    word_ids = {}
    for _, node in template.walk():
        counts = lexicon.counts[node.kind]
        word_ids[node.word] = rng.choice(len(counts), REFERENCE_SIZE, p=counts / counts.sum())
    return Forest.from_template(template, np.column_stack([word_ids[slot] for slot in sorted(word_ids)]))


def compute_percentiles(
    values: Floats, model: Model, key: Hashable, score_reference: Callable[[], Floats]
) -> Floats:
    """Return the percentage of `score_reference()`, cached by `model` and `key`, below each of `values`."""
    cache = _REFERENCE_CACHE.setdefault(model, {})
    if key not in cache:
        scores = score_reference()
        cache[key] = np.sort(scores[~np.isnan(scores)])
    if not len(cache[key]):
        return np.full(len(values), np.nan)
    return np.where(np.isnan(values), np.nan, 100 * np.searchsorted(cache[key], values) / len(cache[key]))
