"""The default recipe: meanings, senses, frames and word functions, learned from every occurrence in the corpus."""

from dataclasses import fields
from functools import partial, reduce
from typing import Any

import numpy as np
import polars as pl
from pydantic import Field, create_model

from polyad.arrays import Floats, Ints, unit_rows
from polyad.grammar.forest import NounType
from polyad.grammar.lexicon import Lexicon
from polyad.grammar.relation_types import RELATION_TYPES
from polyad.grammar.structure import PARTS_OF_SPEECH
from polyad.models.default.composition import Default
from polyad.models.default.layout import function_blocks
from polyad.models.default.routes import MARKED
from polyad.models.default.tables import SAMPLED
from polyad.models.default.weights import Weights
from polyad.training.cache import run_cached
from polyad.training.default import assembly, role_statistics
from polyad.training.default.adaptation import Adapting, adapt
from polyad.training.default.calibration import calibrated, sample_sentences
from polyad.training.default.corpus_links import gather_clauses
from polyad.training.default.frames import FrameSettings, learn_frames
from polyad.training.default.meanings import Shaping, shaped, with_selection
from polyad.training.default.model_words import ModelWords, link_counts
from polyad.training.default.occurrences import ContextSample, sample_occurrences
from polyad.training.default.selection import (
    Selection,
    fit_member,
    starting_vectors,
)
from polyad.training.default.sense_graph import SenseGraph
from polyad.training.default.senses import SenseSeeds, SenseSettings, learn_senses, target_occurrences
from polyad.training.default.word_vectors import learn_word_vectors
from polyad.training.embeddings.regression import apply_back_off, fit_ridge_matrix
from polyad.training.embeddings.skipgram import SkipGram
from polyad.training.run import TrainingResult, TrainingRun, select_words
from polyad.training.settings import Section, Vocabulary
from polyad.training.vocabulary import EncodedCorpus
from polyad.training.word_forms import build_lexicon

_MOST_EXTRA_PASSES = 6  # times the recipe's
_ARGUMENTS = slice(1, 3)  # the subject and object among the columns of `gather_clauses`
_MOST_TRUSTED_COUNT = 10_000  # in the regression from meanings to selection vectors
_FRAME_TABLES = ("frame_axes", "frame_keys", "frame_normalisers", "frame_shares", "frame_meanings")
# The recipe's two tables of weights are checked against the fields of `Weights`.
_WEIGHTS: dict[str, Any] = {each.name: (float, ...) for each in fields(Weights)}
Mix = create_model("Mix", __base__=Section, **_WEIGHTS)
_OWN_WITH_WORDNET = (
    "near far sense noun_sense marked_sense frame fit_subject fit_object fit_both fit_offset".split()
)
MixWithWordnet = create_model(
    "MixWithWordnet", __base__=Section, **{name: _WEIGHTS[name] for name in _OWN_WITH_WORDNET}
)


class Sizes(Vocabulary):
    adverbs: int = Field(ge=0)
    prepositions: int = Field(ge=0)
    name_weight: float = Field(ge=0, le=1)


class Settings(Section):
    enough_tokens: int = Field(ge=0)
    own_at: float = Field(gt=0)
    vocabulary: Sizes
    meanings: SkipGram
    selection: Selection
    shaping: Shaping
    senses: SenseSettings
    frames: FrameSettings
    adapting: Adapting
    weights: Mix
    weights_with_wordnet: MixWithWordnet

    def mix(self, has_wordnet: bool) -> dict[str, float]:
        return dict(self.weights) | (dict(self.weights_with_wordnet) if has_wordnet else {})


def train(run: TrainingRun, settings: Settings) -> TrainingResult:
    if run.base_model is not None:
        assert isinstance(run.base_model.composition, Default)
        return adapt(
            run, run.base_model.lexicon, run.base_model.composition, settings.adapting, settings.selection
        )
    corpus = run.encode_corpus(settings.vocabulary.least_count)
    words = ModelWords(corpus, choose(corpus, settings.vocabulary))
    sizes = words.sizes
    run.require(sizes["noun"] * sizes["verb"], f"noun and verb seen {settings.vocabulary.least_count} times")
    counts = link_counts(run, words)
    lexicon = build_lexicon(corpus, words.selected, has_compounds=True)
    clauses = run_cached(gather_clauses, corpus, list(words.selected.values()))

    vectors, table = _learn(run, words, counts, settings)
    run.report |= _back_off(table, vectors, counts, words, settings.own_at)
    table[words.pronouns] = role_statistics.pronoun_vectors(clauses, table[: sizes["noun"]], words.pronouns)
    arguments = clauses[:, _ARGUMENTS]
    arguments[np.isin(arguments, words.pronouns)] = -1  # from here on, a pronoun counts as absent

    graph = _graph(run, words, lexicon)
    meanings = with_selection(vectors, table, sizes, settings.shaping.selection_share)
    meanings = shaped(meanings, words.frequencies * words.context_weights, graph, settings.shaping, run.seed)
    by_kind, nouns = words.by_kind(meanings), table[: sizes["noun"]]
    marks, patterns, negation = assembly.random_signs(len(MARKED), meanings.shape[1], run.seed)
    intransitivity = role_statistics.intransitivity(clauses, sizes["verb"])
    totals = words.by_kind(words.counts)
    is_name = words.namings[: len(nouns)] == NounType.NAME
    opposites = assembly.stored_rows(sizes)[graph.opposite_pairs()].astype(np.int32) if graph else None
    trust = np.sqrt(np.minimum(totals["noun"], _MOST_TRUSTED_COUNT))
    model = Default(
        sizes=sizes,
        mix=settings.mix(graph is not None),
        is_multilinear=False,
        stand_ins=role_statistics.stand_ins(counts, totals["noun"], nouns, is_name),
        **assembly.word_tables(sizes, meanings, words.frequencies, words.namings, intransitivity, negation),
        **assembly.selection_tables(sizes, table, role_statistics.role_shares(counts, totals, by_kind)),
        **_senses(run, words, meanings, graph, settings.senses),
        **_frames(run, words, meanings, clauses, settings.frames),
        opposites=opposites,
        marks=marks,
        patterns=patterns,
        relatives=role_statistics.gap_predictions(clauses, by_kind["noun"], by_kind["verb"]),
        selection_meanings=fit_ridge_matrix(by_kind["noun"], nouns, trust),
        samples=np.zeros((len(SAMPLED), 1), np.float32),  # until it is calibrated
        word_samples=None,
    )
    numbers = {kind: corpus.build_index_map(selected) for kind, selected in words.selected.items()}
    return TrainingResult(lexicon, calibrated(model, sample_sentences(corpus, numbers)))


def choose(corpus: EncodedCorpus, settings: Sizes) -> dict[str, Ints]:
    """The commonest words of each kind, with uses as a name counting less."""
    limits = settings.nouns, settings.verbs, settings.adjectives, settings.adverbs, settings.prepositions
    weights = corpus.counts - (1 - settings.name_weight) * corpus.words["name"].to_numpy()
    # A parser takes "4-2" for a noun.
    weights *= corpus.words["lemma"].str.contains(r"\p{Alphabetic}").to_numpy()
    return {
        kind: select_words(corpus, kind, n, settings, weights)
        for kind, n in zip(PARTS_OF_SPEECH, limits, strict=True)
    }


def _learn(run: TrainingRun, words: ModelWords, counts: Ints, settings: Settings) -> tuple[Floats, Floats]:
    """The words' skip-gram vectors, and the members' mean selection table."""
    corpus = words.corpus
    # A small corpus is read more often, so that its words get about as far.
    extra = float(np.clip(settings.enough_tokens / run.corpus.token_count, 1, _MOST_EXTRA_PASSES))
    skipgram = settings.meanings.model_copy(update={"passes": round(settings.meanings.passes * extra)})
    selection = settings.selection.model_copy(
        update={"passes": round(settings.selection.passes * extra**0.5)}
    )
    # Skip-gram also reads some words that the model will not keep, as contexts of those that it will.
    known = np.union1d(
        words.numbers, corpus.find_word_ids(pl.col("kind").is_in(PARTS_OF_SPEECH))[: 2 * len(words.numbers)]
    )
    run.require_memory(4 * len(known) * skipgram.dimensions * (1 + skipgram.replicas), "meanings.dimensions")
    rows = np.searchsorted(known, words.numbers)
    as_word, as_context = run_cached(learn_word_vectors, corpus, known, skipgram, run.seed)[:, rows]
    vectors = as_word + np.float32(settings.shaping.context_share) * as_context
    vectors = unit_rows(vectors - vectors.mean(axis=0))

    start = starting_vectors(vectors, words.sizes["noun"], selection.dimensions, run.seed)
    selected, pronouns = list(words.selected.values()), words.numbers[words.pronouns]

    def member(number: int) -> Floats:
        return run_cached(
            fit_member, corpus, selected, pronouns, start, counts, selection, (run.seed, number)
        )

    members = run.workers.map(member, range(selection.members), "Fitting word functions")
    return vectors, reduce(np.add, members) / np.float32(selection.members)


def _back_off(
    table: Floats, vectors: Floats, counts: Ints, words: ModelWords, own_at: float
) -> dict[str, int]:
    """Complete the rows of rare functions from what their category shares, in place, and say how many."""
    blocks, report = function_blocks(words.sizes), {}
    for (name, link), indexes in zip(RELATION_TYPES.items(), counts, strict=True):
        seen = indexes[0, : words.sizes[link.function]]
        if seen.any() and link.function != "preposition":
            for part in "pqg" if link.first else "q":
                block = blocks[f"{name}.{part}"]
                table[block] = apply_back_off(
                    table[block], vectors[words.blocks[link.function]], seen, own_at
                )
            report[f"{link.function}s that mostly back off in {name} links"] = int((seen < own_at).sum())
    return report


def _graph(run: TrainingRun, words: ModelWords, lexicon: Lexicon) -> SenseGraph | None:
    if run.wordnet is None:
        return None
    entries = words.corpus.words.select("lemma", "kind")[words.numbers].iter_rows()
    numbers = {entry: number for number, entry in enumerate(entries) if words.is_content[number]}
    graph = SenseGraph(run.wordnet, numbers, partial(words.in_text, lexicon), words.context_weights)
    run.report["words in the wordnet"] = found = int(np.count_nonzero(np.diff(graph.starts)))
    run.require(found, "word that the wordnet has")
    return graph


def _senses(
    run: TrainingRun, words: ModelWords, meanings: Floats, graph: SenseGraph | None, settings: SenseSettings
) -> dict[str, Any]:
    seeds = SenseSeeds(np.zeros(len(meanings) + 1, np.int64), meanings[:0], np.zeros(0))
    if graph:
        seeds = SenseSeeds(graph.starts, graph.sense_meanings(meanings), graph.shares)
    is_common = words.is_content & (words.namings == NounType.COMMON)
    expected = target_occurrences(seeds, words.counts, is_common, settings)
    sample = ContextSample(
        *run_cached(sample_occurrences, words.corpus, words.numbers, words.is_content, expected, run.seed)
    )
    senses = learn_senses(sample, meanings, words.context_weights, seeds, settings, run.seed, run.workers)
    run.report["words with several senses"] = int(np.count_nonzero(np.diff(senses.starts)))
    run.report["their senses"] = len(senses.shares)
    synonyms = None
    if graph:
        synonyms = np.where(senses.seeds[:, None] >= 0, graph.synonyms(senses.seeds, words.frequencies), -1)
    return assembly.sense_tables(words.sizes, senses, synonyms)


def _frames(
    run: TrainingRun, words: ModelWords, meanings: Floats, clauses: Ints, settings: FrameSettings
) -> dict[str, Any]:
    verbs, subjects, objects, _ = clauses[(clauses[:, _ARGUMENTS] >= 0).any(axis=1)].T
    rows = np.column_stack([subjects, words.blocks["verb"].start + verbs, objects])
    # In the order that a saved model has them, which decides how their products round.
    tables = map(np.ascontiguousarray, run_cached(learn_frames, rows, meanings, settings, run.seed))
    return dict(zip(_FRAME_TABLES, tables, strict=True))
