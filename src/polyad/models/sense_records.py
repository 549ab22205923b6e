"""The records that `Model.senses` returns."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from polyad.arrays import find_top_k
from polyad.grammar.forest import Forest
from polyad.grammar.lexicon import Lexicon
from polyad.models.composition import Records
from polyad.models.protocols import SenseModel


def list_senses(model: SenseModel, lexicon: Lexicon, form: str, pos_tags: Sequence[str]) -> Records:
    """Return the senses of `form` under each of `pos_tags`, the most frequent word first."""
    word_ids = {pos: word_id for pos in pos_tags if (word_id := lexicon.find_exact(form, pos)) >= 0}
    by_frequency = sorted(word_ids, key=lambda pos: -lexicon.counts[pos][word_ids[pos]])
    return [sense for pos in by_frequency for sense in model.get_senses(lexicon, pos, word_ids[pos])]


def rank_senses(model: SenseModel, lexicon: Lexicon, forest: Forest, rows: Sequence[int]) -> list[Records]:
    """Return the senses of the word at each of `rows`, sorted by descending `weight` in its phrase."""
    get_senses = cache(partial(model.get_senses, lexicon))
    tables = []
    for row, weights in zip(rows, model.predict_senses(forest, np.array(rows, np.int64)), strict=True):
        senses = get_senses(forest.get_pos(row), int(forest.word_ids[row]))
        table = []
        for index in find_top_k(weights, len(senses)):
            leading_columns = {column: senses[index][column] for column in ("word", "kind", "sense")}
            table.append(leading_columns | {"weight": float(weights[index])} | senses[index])
        tables.append(table)
    return tables
