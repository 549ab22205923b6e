"""The stage that learns the default model's word functions from every occurrence in the corpus."""

from collections.abc import Mapping

import numpy as np
from pydantic import Field

from polyad.arrays import Array, Floats, Ints, unit_rows
from polyad.grammar.relation_types import RELATION_TYPES
from polyad.grammar.structure import PARTS_OF_SPEECH
from polyad.models.default.layout import function_blocks
from polyad.training.default.corpus_links import LinkFinder
from polyad.training.default.selection_steps import Learner, LinkRows, Occurrences, descend
from polyad.training.embeddings.encoded_text import EncodedText
from polyad.training.embeddings.sampling import (
    build_noise_table,
    compute_keep_thresholds,
    create_random_state,
)
from polyad.training.settings import Section
from polyad.training.vocabulary import EncodedCorpus, EncodedShard
from polyad.utils.row_products import allocate_padded

_NOISE_WORDS = 1 << 18  # the length of each table that negatives are drawn from
_ARGUMENT_LENGTH = 4.0  # of an argument's vector at the start
_ROUNDS = {"recipient": 3, "oblique": 2}  # in each pass; a verb has few of these links
_CONTEXT_SUBSAMPLE = 1e-4


class Selection(Section):
    dimensions: int = Field(128, ge=1, le=1_024)
    members: int = Field(2, ge=1, le=64)
    passes: int = Field(2, ge=1, le=100)
    rate: float = Field(0.05, gt=0, le=1)
    damping: float = Field(0.1, gt=0)  # of a row's first steps, which AdaGrad would make full size
    context_weight: float = Field(0.5, ge=0)
    swap_weight: float = Field(1.0, ge=0)
    subsample: float = Field(2e-3, gt=0, le=1)


def fit_member(
    corpus: EncodedCorpus,
    selected: list[Ints],
    silent: Ints,
    start: Floats,
    counts: Ints,
    settings: Selection,
    seed: tuple[int, int],
    earlier: Floats | None = None,
) -> Floats:
    """The table of `function_blocks`, learned afresh or going on from an `earlier` one.

    `start` is (words, dimensions), in the order of `selected`, and `counts` the table of `count_links`.
    """
    finder, sizes = (
        LinkFinder(corpus, selected, silent),
        dict(zip(PARTS_OF_SPEECH, map(len, selected), strict=True)),
    )
    blocks, words = function_blocks(sizes), np.concatenate(selected)
    learned, dimensions = max(block.stop for block in blocks.values()), start.shape[1]
    table = _starting_table(blocks, learned, start, earlier)
    squares = np.full(len(table), settings.damping, np.float32)
    learner = Learner(table, squares, np.float32(settings.rate), create_random_state(*seed))

    is_content = np.arange(len(words)) < len(words) - sizes["preposition"]
    frequencies = corpus.counts[words]
    context_probabilities = compute_keep_thresholds(frequencies, _CONTEXT_SUBSAMPLE) / 2**30
    context_probabilities[~is_content | np.isin(words, silent)] = 0
    layouts, function_probabilities = {}, {}
    for name, (functions, firsts, seconds) in zip(RELATION_TYPES, counts, strict=True):
        if functions.any():
            function_probabilities[name] = probabilities = _compute_keep_probabilities(
                name, functions, settings.subsample
            )
            noise = [functions * probabilities, firsts, seconds, frequencies * context_probabilities]
            layouts[name] = _layout(name, blocks, learned, noise, settings)

    rng, context_numbers = np.random.default_rng(seed), corpus.build_index_map(words)
    context_probabilities = np.append(context_probabilities, 0).astype(
        np.float32
    )  # the last is for -1, which is no word
    for _ in range(settings.passes):
        for number in rng.permutation(len(corpus.corpus.shards)):
            shard = corpus.read(corpus.corpus.shards[number])
            contexts = _Contexts(shard, context_numbers, context_probabilities, rng)
            for name, (links, positions) in finder.find(shard).items():
                if not len(links):
                    continue
                for _ in range(_ROUNDS.get(name, 1)):
                    is_kept = rng.random(len(links)) < function_probabilities[name][links[:, 0]]
                    order = rng.permutation(np.flatnonzero(is_kept))
                    descend(learner, contexts.around(links[order], positions[order]), layouts[name])
    return table[:learned, :dimensions]


def _starting_table(
    blocks: Mapping[str, slice], learned: int, start: Floats, earlier: Floats | None
) -> Floats:
    """The `learned` rows, then a row for each word as a context. Functions start at zero."""
    table = allocate_padded(learned + len(start), start.shape[1])
    rows, arguments = table[:, : start.shape[1]], slice(blocks["verb"].stop)
    if earlier is None:
        rows[arguments] = _ARGUMENT_LENGTH * start[arguments]
    else:
        rows[:learned] = earlier
    rows[learned:] = start
    return table


def _compute_keep_probabilities(link: str, counts: Ints, subsample: float) -> Floats:
    """The chance that an occurrence is used. Frequent functions are thinned, as frequent words are in skip-gram."""
    if link == "oblique":  # but one preposition has to learn the ways of every verb
        return np.ones(len(counts))
    probabilities: Floats = np.minimum(1, np.sqrt(subsample * counts.sum() / np.maximum(counts, 1)))
    return probabilities


def _layout(
    name: str, blocks: Mapping[str, slice], contexts: int, noise: list[Array], settings: Selection
) -> LinkRows:
    link, own = RELATION_TYPES[name], blocks[f"{name}.q"]
    p, q, g = (blocks.get(f"{name}.{part}", own).start for part in "pqg")  # with one argument, only q is used
    is_clause = name == "clause"
    return LinkRows(
        functions=(p, q, g),
        arguments=(blocks[link.first or "noun"].start, blocks[link.second].start),
        contexts=contexts,
        noise=np.array([_noise(counts) for counts in noise]),
        context_weight=settings.context_weight if is_clause else 0.0,
        swap_weight=settings.swap_weight if is_clause else 0.0,
    )


class _Contexts:
    """A shard's sentences as the words that a clause is to predict, thinned at random."""

    def __init__(
        self, shard: EncodedShard, numbers: Ints, probabilities: Floats, rng: np.random.Generator
    ) -> None:
        sentences = shard.read_text()
        self.of_tokens = numbers[shard.words]
        is_kept = rng.random(len(self.of_tokens), np.float32) < probabilities[self.of_tokens]
        self.text: EncodedText = sentences._replace(words=self.of_tokens).filter_tokens(is_kept)
        self.sentence_of = np.repeat(
            np.arange(len(sentences.labels), dtype=np.int32), np.diff(sentences.starts)
        )

    def around(self, links: Ints, positions: Ints) -> Occurrences:
        """Both are (n, 3), as `LinkFinder.find` gives them."""
        function_tokens, *_ = positions.T
        sentences = self.sentence_of[function_tokens]
        spans = np.column_stack([self.text.starts[sentences], self.text.starts[sentences + 1]])
        own = np.where(positions >= 0, self.of_tokens[positions], -1)
        return Occurrences(links.astype(np.int32), spans, own, self.text.words)


def _noise(counts: Array) -> Ints:
    table = build_noise_table(counts)
    return table[np.arange(_NOISE_WORDS) * len(table) // _NOISE_WORDS]


def starting_vectors(vectors: Floats, nouns: int, dimensions: int, seed: int) -> Floats:
    """(words, d) -> (words, dimensions): the nouns' principal components, turned so that all weigh alike."""
    centred = vectors - vectors[:nouns].mean(axis=0)
    _, axes = np.linalg.eigh((centred[:nouns].T @ centred[:nouns]).astype(np.float64))
    leading = axes[:, ::-1][:, :dimensions]
    turn, _ = np.linalg.qr(np.random.default_rng(seed).standard_normal((dimensions, dimensions)))
    return unit_rows(centred @ (leading @ turn[: leading.shape[1]]).astype(np.float32))
