"""Batch encoding and comparison. An error in one row does not stop the others.

An EmbeddingModel processes a batch as one forest, in chunks. Other compositions process it template by template.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from polyad.arrays import Array, Floats, Ints, row_dots
from polyad.errors import PolyadError, UnsupportedError
from polyad.grammar.forest import NODE_POS, Forest
from polyad.grammar.parsed_batch import LowConfidenceWarning, ParsedBatch, align
from polyad.grammar.structure import Node, describe_template
from polyad.models.composition import ZERO_VECTOR_MESSAGE, Composition, Space, compute_cosines
from polyad.models.protocols import EmbeddingModel
from polyad.models.score_warnings import Warnings

MAX_ENCODED_BYTES = 8 << 30
_WORDS_PER_CHUNK = 6_000  # their embeddings fit in the CPU cache
_NOUN_TEMPLATE = Node("noun", 0)


@dataclass(frozen=True)
class Scores:
    """The result of a batch method of `Model`: a value or a vector for each phrase, and its status.

    Attributes:
        values: an array with a row for each phrase. A row that could not be scored is NaN.
        statuses: a string for each row: its error, its warnings, or "ok".
        problems: by row, the error that querying that row alone would raise.
        doubts: by row, the warning for a low-confidence parse.
        notes: by row, other warnings, such as for an unknown word.

    >>> import polyad
    >>> polyad.load().plausibilities(["chef cooks pasta", ""]).statuses
    ['ok', 'The phrase is empty.']
    """

    values: Floats
    problems: dict[int, PolyadError] = field(default_factory=dict)
    doubts: dict[int, LowConfidenceWarning] = field(default_factory=dict)
    notes: Warnings = field(default_factory=dict)

    @property
    def statuses(self) -> list[str]:
        """Each row's error, its warnings, or "ok"."""
        statuses = ["ok"] * len(self.values)
        for row in self.problems.keys() | self.notes.keys() | self.doubts.keys():
            messages = [self.problems[row]] if row in self.problems else self.get_warnings(row)
            statuses[row] = " ".join(map(str, messages)) or "ok"
        return statuses

    def get_warnings(self, row: int) -> list[object]:
        """Return the entries of `notes` and `doubts` for `row`. `str` of each is its message."""
        return [*self.notes.get(row, ()), *([self.doubts[row]] if row in self.doubts else [])]

    def get_values_or_raise(self) -> Floats:
        """Return `values`, or raise the first error. Log the first warning, since no status will show it."""
        if self.problems:
            raise self.problems[min(self.problems)]
        if self.notes:
            message = " ".join(map(str, self.notes[min(self.notes)]))
            suffix = f" {len(self.notes) - 1:,} more phrases have notes in their statuses."
            logging.getLogger("polyad").warning("%s%s", message, suffix if len(self.notes) > 1 else "")
        return self.values

    def set_error(self, rows: Ints, error: PolyadError) -> None:
        """Record `error` for those of `rows` that have no error yet."""
        for row in rows.tolist():
            self.problems.setdefault(row, error)


def encode(composition: Composition, batch: ParsedBatch) -> Scores:
    """Return (phrases, width) float32 unit vectors."""
    if isinstance(composition, EmbeddingModel):
        values = _allocate_vectors(batch.size, composition.space(_NOUN_TEMPLATE))

        def encode_chunk(rows: slice) -> None:
            _normalize(composition.encode_phrases(batch.forest.slice_phrases(rows)), out=values[rows])

        run_in_chunks(encode_chunk, batch.forest)
        scores = Scores(values, dict(batch.errors), batch.low_confidence_warnings)
    else:
        scores = _encode_by_template(composition, _isolate_targets(batch))
    return _flag_zero_vectors(scores, np.isnan(scores.values[:, 0]))


def compare(composition: Composition, batch_a: ParsedBatch, batch_b: ParsedBatch) -> Scores:
    """Return the cosine of each phrase of `batch_a` with the same row of `batch_b`."""
    warnings = batch_b.low_confidence_warnings | batch_a.low_confidence_warnings
    scores = Scores(np.full(batch_a.size, np.nan), batch_b.errors | batch_a.errors, warnings)
    if isinstance(composition, EmbeddingModel):
        forests = batch_a.forest, batch_b.forest

        def compare_chunk(rows: slice) -> None:
            vectors = (composition.encode_phrases(forest.slice_phrases(rows)) for forest in forests)
            scores.values[rows] = compute_cosines(*vectors)

        run_in_chunks(compare_chunk, *forests)
    else:
        for rows, (template_a, template_b), (a, b) in align(
            [_isolate_targets(batch_a), _isolate_targets(batch_b)]
        ):
            if template_a is None or template_b is None:
                continue
            try:
                _get_shared_space(composition, template_a, template_b)
            except UnsupportedError as error:
                scores.set_error(rows, error)
            else:
                scores.values[rows] = composition.compute_similarities(template_a, a, template_b, b)
    return _flag_zero_vectors(scores, np.isnan(scores.values))


def compare_with_query(composition: Composition, query: ParsedBatch, batch: ParsedBatch) -> Scores:
    """Return the cosine of each phrase of `batch` with `query`, a single phrase that parsed without error."""
    if not isinstance(composition, EmbeddingModel):
        return compare(composition, query.take(np.zeros(batch.size, np.int64)), batch)
    scores = Scores(np.full(batch.size, np.nan), dict(batch.errors), batch.low_confidence_warnings)
    query_vector = composition.encode_phrases(query.forest)

    def compare_chunk(rows: slice) -> None:
        vectors = composition.encode_phrases(batch.forest.slice_phrases(rows))
        scores.values[rows] = compute_cosines(query_vector, vectors)

    run_in_chunks(compare_chunk, batch.forest)
    return _flag_zero_vectors(scores, np.isnan(scores.values))


def run_in_chunks(function: Callable[[slice], None], *forests: Forest) -> None:
    """Call `function` on slices of consecutive phrases of `forests`, in parallel if there are several."""
    word_offsets = np.sum([forest.starts for forest in forests], axis=0)
    boundaries = np.searchsorted(word_offsets, np.arange(0, word_offsets[-1], _WORDS_PER_CHUNK)).tolist()
    chunks = [slice(start, stop) for start, stop in pairwise(sorted({0, *boundaries, len(forests[0])}))]
    if len(chunks) == 1:
        function(chunks[0])
    elif chunks:
        from threadpoolctl import threadpool_limits

        from polyad.utils.parallel import Workers

        with threadpool_limits(1, "blas"):  # avoid oversubscription
            Workers().run(function, chunks)


def _encode_by_template(composition: Composition, batch: ParsedBatch) -> Scores:
    groups, errors = [], dict(batch.errors)
    for template, rows, words in batch.iter_groups():
        try:
            composition.space(template)
        except UnsupportedError as error:
            errors.update(dict.fromkeys(rows.tolist(), error))
        else:
            groups.append((template, rows, words))
    space = _get_shared_space(composition, *(template for template, _, _ in groups))
    values = _allocate_vectors(batch.size, space)
    values[list(errors)] = np.nan
    for template, rows, words in groups:
        for chunk in space.split_batches(len(rows)):
            vectors = composition.compose(template, words[chunk])
            _normalize(vectors, out=vectors)
            values[rows[chunk]] = vectors
    return Scores(values, errors, batch.low_confidence_warnings)


def _normalize(vectors: Floats, out: Floats) -> None:
    """Scale rows to unit length. A zero vector becomes NaN."""
    with np.errstate(divide="ignore", invalid="ignore"):
        np.multiply(vectors, 1 / np.sqrt(row_dots(vectors, vectors))[:, None], out=out)


def _flag_zero_vectors(scores: Scores, is_missing: Array) -> Scores:
    """Record the zero-vector error for each missing row that has no other error."""
    scores.set_error(np.flatnonzero(is_missing), UnsupportedError(ZERO_VECTOR_MESSAGE))
    return scores


def _allocate_vectors(row_count: int, space: Space) -> Floats:
    if row_count * space.width * np.float32().itemsize > MAX_ENCODED_BYTES:
        raise UnsupportedError(
            f"{row_count:,} vectors of {space.width:,} dimensions take more than "
            f"{MAX_ENCODED_BYTES >> 30} GB. Encode fewer at a time, or use similarities()."
        )
    return np.empty((row_count, space.width), np.float32)


def _isolate_targets(batch: ParsedBatch) -> ParsedBatch:
    """Replace each phrase that has a target word with that word, for compositions that ignore context."""
    forest = batch.forest
    if not len(phrases := np.flatnonzero(forest.target_rows >= 0)):
        return batch
    rows = forest.target_rows[phrases]
    pos_ids, word_ids = forest.pos_ids[rows], forest.word_ids[rows]
    parts = [(np.arange(len(forest)), forest)]  # later parts override their phrases in this one
    for pos_id in np.unique(pos_ids).tolist():
        targets = Forest.from_template(Node(NODE_POS[pos_id], 0), word_ids[pos_ids == pos_id, None])
        parts.append((phrases[pos_ids == pos_id], targets))
    return ParsedBatch(Forest.merge(len(forest), parts), batch.errors, batch.low_confidence_warnings)


def _get_shared_space(composition: Composition, *templates: Node) -> Space:
    """Return the space of all `templates`. Raises UnsupportedError if they differ."""
    reference, *others = templates or [_NOUN_TEMPLATE]
    space = composition.space(reference)
    for template in others:
        if (other := composition.space(template)) != space:
            raise UnsupportedError(
                f"This model puts ({describe_template(reference)}) in its {space.name} space and "
                f"({describe_template(template)}) in its {other.name} space, so the two cannot be compared."
            )
    return space
