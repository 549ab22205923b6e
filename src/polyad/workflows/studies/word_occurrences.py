"""Collect the occurrences of words in a corpus, with the sense and context vector that a model assigns to each.

A context vector has length 1, and concatenates the other words' embeddings with hashed dependency arcs. Contexts
are summed by *unit*, which is a set of documents of one group.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from polyad.arrays import Floats, Ints, split_into_slices, unit_rows
from polyad.grammar.forest import NODE_POS, Forest, NounType
from polyad.models.protocols import SenseModel
from polyad.workflows.studies.word_lookup import LexiconWord

_BATCH_SENTENCES = 1_000
_MAX_UNPROJECTED_WORDS = 100  # the contexts of more words are projected, to limit memory use
_PROJECTED_DIMENSION = 192
_ARC_DIMENSION = 128
_ARC_BUCKET_COUNT = 32_749  # prime, so that arcs hash evenly to the random vectors
_MAX_RELATIONS = 1_000
_IDEAL_EXAMPLE_LENGTH = 12  # words: long enough to show the sense, and short enough to read
_LENGTH_PENALTY = 0.25
_SCHEMA = pl.Schema({"row": pl.Int32, "sense": pl.Int32, "sentence": pl.Int32, "example_score": pl.Float32})


@dataclass(frozen=True)
class WordOccurrences:
    """The occurrences of a list of words. A word's `row` is its index in that list."""

    table: pl.DataFrame  # per occurrence: `row`, `sense` (from 0), `sentence` and `example_score`
    contexts: Floats  # (words, units, d) sums
    counts: Floats  # (words, units)


def read_occurrences(
    shards: Iterable[Forest], model: SenseModel, words: list[LexiconWord], units: Ints, unit_count: int
) -> WordOccurrences:
    """Disambiguate every occurrence of `words`. `units` is each sentence's unit id, or -1 to skip the sentence."""
    # The last column is for unknown words (-1), and for all ids above those of `words`.
    last_column = max((word.word_id for word in words), default=0) + 1
    row_by_word = np.full((len(NODE_POS), last_column + 1), -1)
    for row, (pos, word_id) in enumerate(words):
        row_by_word[NODE_POS.index(pos), word_id] = row

    def get_word_rows(forest: Forest) -> Ints:
        """Return each node's index in `words`, or -1."""
        is_word = (forest.noun_types != NounType.PRONOUN) & (forest.noun_types != NounType.NUMBER)
        return np.where(is_word, row_by_word[forest.pos_ids, np.minimum(forest.word_ids, last_column)], -1)

    dimension = model.embedding_dimension + _ARC_DIMENSION
    projection = _create_projection(dimension) if len(words) > _MAX_UNPROJECTED_WORDS else None
    output_dimension = dimension if projection is None else projection.shape[1]
    sums = np.zeros((len(words) * unit_count, output_dimension), np.float32)
    counts = np.zeros(len(sums), np.float32)
    tables = [pl.DataFrame(schema=_SCHEMA)]
    for forest, sentence_ids in _iter_batches(shards, get_word_rows, units):
        rows = get_word_rows(forest)
        nodes = np.flatnonzero(rows >= 0)
        sentences = sentence_ids[forest.phrase_ids[nodes]]
        contexts = model.encode_contexts(forest, nodes)
        probabilities = model.predict_senses(forest, nodes, contexts)
        lengths = np.diff(forest.starts)[forest.phrase_ids[nodes]]
        scores = probabilities.max(axis=1) - _LENGTH_PENALTY * abs(np.log(lengths / _IDEAL_EXAMPLE_LENGTH))
        senses = probabilities.argmax(axis=1)
        columns = {"row": rows[nodes], "sense": senses, "sentence": sentences, "example_score": scores}
        tables.append(pl.DataFrame(columns).cast(_SCHEMA))

        contexts = np.hstack([unit_rows(contexts), _encode_arcs(forest, nodes)])
        contexts = unit_rows(contexts if projection is None else contexts @ projection)
        cells, inverse = np.unique(rows[nodes] * unit_count + units[sentences], return_inverse=True)
        sums[cells] += _sum_rows(contexts, np.arange(len(nodes)), inverse, len(cells))
        counts[cells] += np.bincount(inverse)
    shape = len(words), unit_count
    return WordOccurrences(pl.concat(tables), sums.reshape(*shape, -1), counts.reshape(shape))


def _iter_batches(
    shards: Iterable[Forest], get_word_rows: Callable[[Forest], Ints], units: Ints
) -> Iterator[tuple[Forest, Ints]]:
    """Yield batches of the sentences that have a target word and a unit, with their corpus-wide sentence ids."""
    offset = 0
    for shard in shards:
        sentences = np.unique(shard.phrase_ids[get_word_rows(shard) >= 0])
        sentences = sentences[units[offset + sentences] >= 0]
        for batch in split_into_slices(len(sentences), _BATCH_SENTENCES):
            yield shard.take(sentences[batch]), offset + sentences[batch]
        offset += len(shard)


def _encode_arcs(forest: Forest, nodes: Ints) -> Floats:
    """Return (len(nodes), _ARC_DIMENSION) sums of random vectors for each node's lexicalized and unlexicalized arcs.

    Arcs capture what embeddings miss, such as whether a noun follows "in" or "by", or a verb has an object.
    """
    dependents = np.flatnonzero(forest.heads >= 0)
    heads = forest.heads[dependents]
    # Each arc appears twice: from its dependent, and from its head.
    sources, targets = np.append(dependents, heads), np.append(heads, dependents)
    is_from_head = np.repeat([0, 1], len(dependents))
    roles = np.tile(forest.roles[dependents], 2)
    relations = (2 * roles + is_from_head) * len(NODE_POS) + forest.pos_ids[targets]
    target_words = forest.word_ids[targets] + 2  # above 0, since an unknown word is -1

    row_by_node = np.full(len(forest.heads), -1)
    row_by_node[nodes] = np.arange(len(nodes))
    rows = row_by_node[sources]
    keep_mask = rows >= 0

    def sum_arc_vectors(codes: Ints) -> Floats:
        buckets = codes[keep_mask] % _ARC_BUCKET_COUNT
        return unit_rows(_sum_rows(_get_arc_vectors(), buckets, rows[keep_mask], len(nodes)))

    return sum_arc_vectors(relations + _MAX_RELATIONS * target_words) + sum_arc_vectors(relations) / 2


def _sum_rows(table: Floats, rows: Ints, groups: Ints, group_count: int) -> Floats:
    """Return (group_count, d), where result[g] is the sum of table[rows[i]] over the i with groups[i] == g."""
    membership = csr_array((np.ones(len(rows), np.float32), (groups, rows)), (group_count, len(table)))
    sums: Floats = membership @ table
    return sums


def _create_projection(dimension: int) -> Floats:
    """Return a random (dimension, at most _PROJECTED_DIMENSION) matrix with orthonormal columns."""
    gaussian = np.random.default_rng(0).standard_normal((dimension, _PROJECTED_DIMENSION), np.float32)
    return np.linalg.qr(gaussian).Q


@cache
def _get_arc_vectors() -> Floats:
    return np.random.default_rng(0).standard_normal((_ARC_BUCKET_COUNT, _ARC_DIMENSION), np.float32)
