"""Where each word has its rows in the default model's tables."""

from collections.abc import Mapping

import numpy as np

from polyad.arrays import Ints
from polyad.grammar.forest import NODE_POS, Forest
from polyad.grammar.relation_types import RELATION_TYPES
from polyad.grammar.structure import PARTS_OF_SPEECH


def consecutive(lengths: Mapping[str, int]) -> dict[str, slice]:
    """Blocks of these lengths, one after the other."""
    ends = np.cumsum(list(lengths.values())).tolist()
    return {name: slice(end - length, end) for (name, length), end in zip(lengths.items(), ends, strict=True)}


def function_blocks(sizes: Mapping[str, int]) -> dict[str, slice]:
    """Nouns and verbs as arguments, then the rows p, q and g of each link's functions."""
    lengths = {kind: sizes[kind] for kind in ("noun", "verb")}
    for name, link in RELATION_TYPES.items():
        lengths |= {f"{name}.{part}": sizes[link.function] for part in ("pqg" if link.first else "q")}
    return consecutive(lengths)


def selection_blocks(sizes: Mapping[str, int]) -> dict[str, slice]:
    """As stored: each block ends in a row for unknown words, which is the word -1."""
    return function_blocks({kind: size + 1 for kind, size in sizes.items()})


def meaning_blocks(sizes: Mapping[str, int]) -> dict[str, slice]:
    """Each kind's words and then its unknown word; last, the one negation."""
    return consecutive({kind: sizes[kind] + 1 for kind in PARTS_OF_SPEECH} | {"negation": 1})


def meaning_rows(forest: Forest, blocks: dict[str, slice]) -> Ints:
    """Each word's row among the meanings. A number has the unknown noun's."""
    unknown_noun = slice(blocks["noun"].stop - 1, blocks["noun"].stop)
    of_kinds = [blocks.get(kind, unknown_noun) for kind in NODE_POS]
    starts, stops = np.array([(block.start, block.stop) for block in of_kinds]).T
    lasts = stops[forest.pos_ids] - 1
    rows: Ints = np.where(
        forest.word_ids >= 0, np.minimum(starts[forest.pos_ids] + forest.word_ids, lasts), lasts
    )
    return rows
