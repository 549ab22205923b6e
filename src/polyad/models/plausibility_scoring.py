"""Batch plausibility scoring: of phrases, of their words, and of candidates for a target word."""

from dataclasses import dataclass

import numpy as np

from polyad.arrays import Floats, factorize, find_top_k
from polyad.errors import PolyadError, UnsupportedError
from polyad.grammar.forest import Forest
from polyad.grammar.lexicon import Lexicon
from polyad.grammar.parsed_batch import ParsedBatch
from polyad.models import score_warnings
from polyad.models.batches import Scores, run_in_chunks
from polyad.models.composition import NO_PLAUSIBILITY_MESSAGE, NO_RELATION_MESSAGE, Composition
from polyad.models.protocols import PlausibilityModel, PlausibilityScores

_NO_SAMPLE_MESSAGE = (
    "This model has no sample of its corpus's phrases of this construction to compare the phrase with."
)
_UNRELATED_TARGET_MESSAGE = "The marked word is linked to no other that this model can judge it by."
_TIE_TOLERANCE = 1e-4
# Ranks are among a fixed number of the most frequent words, so that they are comparable across vocabularies.
RANKED_WORDS = 10_000


@dataclass(frozen=True)
class WordFits:
    """One value for each row of `readings.forest`; NaN for a word that has no scorable relation.

    Attributes:
        fit: the word's plausibility given all other words, averaged over its relations.
        fit_so_far: the same, given only the preceding words.
        percentile: of `fit`, among the training corpus's words in the same roles.
    """

    readings: ParsedBatch
    fit: Floats
    fit_so_far: Floats
    percentile: Floats


@dataclass(frozen=True)
class Completions:
    """One entry for each phrase. A phrase without a scorable target word gets NaN and no words.

    Attributes:
        ranks: the target word's rank, from 1, among the candidates for its position, by filler score.
        words: the top candidates.
    """

    ranks: Floats
    words: list[list[str]]


def score_phrases(model: Composition, lexicon: Lexicon, batch: ParsedBatch, as_percentiles: bool) -> Scores:
    """Score each phrase, or its target word if it has one."""
    values = np.full(batch.size, np.nan)
    if not isinstance(model, PlausibilityModel):
        unsupported = dict.fromkeys(range(batch.size), UnsupportedError(NO_PLAUSIBILITY_MESSAGE))
        return Scores(values, {**unsupported, **batch.errors})
    forest = batch.forest
    has_relation = np.zeros(batch.size, bool)

    def score_chunk(phrases: slice) -> None:
        chunk = forest.slice_phrases(phrases)
        scores = model.score_words(chunk)
        has_target = chunk.target_rows >= 0
        target_rows = chunk.target_rows[has_target]
        chunk_values = scores.get_phrase_scores()
        if len(target_rows):
            chunk_values[has_target] = scores.get_word_scores()[target_rows]
        has_relation[phrases] = ~np.isnan(chunk_values)
        if as_percentiles:
            chunk_values = _compute_phrase_percentiles(model, scores, chunk_values)
            if len(target_rows):
                chunk_values[has_target] = scores.get_word_percentiles()[target_rows]
        values[phrases] = chunk_values

    run_in_chunks(score_chunk, forest)
    errors: dict[int, PolyadError] = {}
    for row in np.flatnonzero(np.isnan(values)).tolist():
        message = _UNRELATED_TARGET_MESSAGE if forest.target_rows[row] >= 0 else NO_RELATION_MESSAGE
        message = _NO_SAMPLE_MESSAGE if has_relation[row] else message
        errors[row] = batch.errors.get(row) or UnsupportedError(message)
    word_fallback = score_warnings.AVERAGE_FALLBACK
    name_fallback = score_warnings.NAME_FALLBACK if model.has_name_fallback else word_fallback
    warnings = score_warnings.warn_on_unknown_words(forest, lexicon, word_fallback, name_fallback)
    warnings = score_warnings.merge_warnings(warnings, score_warnings.warn_on_negation(forest))
    return Scores(values, errors, batch.low_confidence_warnings, warnings)


def compute_percentiles(sorted_sample: Floats, scores: Floats) -> Floats:
    """Return the percentage of `sorted_sample` below each score. The tolerance stops rounding from breaking ties."""
    return 100 * np.searchsorted(sorted_sample, scores - _TIE_TOLERANCE) / len(sorted_sample)


def _compute_phrase_percentiles(
    model: PlausibilityModel, scores: PlausibilityScores, values: Floats
) -> Floats:
    """Return (phrases,) percentiles of `values`, with NaN where a construction has no reference sample."""
    percentiles = np.full(len(values), np.nan)
    constructions, construction_ids = factorize(scores.get_constructions())
    for construction_id, construction in enumerate(constructions):
        if len(sample := model.get_reference_scores(construction)):
            mask = construction_ids == construction_id
            percentiles[mask] = compute_percentiles(sample, values[mask])
    return percentiles


def compute_word_fits(model: PlausibilityModel, batch: ParsedBatch) -> WordFits:
    forest = batch.forest
    result = WordFits(batch, *np.full((3, len(forest.heads)), np.nan))

    def score_chunk(phrases: slice) -> None:
        scores = model.score_words(forest.slice_phrases(phrases))
        rows = slice(forest.starts[phrases.start], forest.starts[phrases.stop])
        result.fit[rows] = scores.get_word_scores()
        result.fit_so_far[rows] = scores.get_incremental_scores()
        result.percentile[rows] = scores.get_word_percentiles()

    run_in_chunks(score_chunk, forest)
    return result


def rank_completions(model: PlausibilityModel, lexicon: Lexicon, forest: Forest, k: int) -> Completions:
    result = Completions(np.full(len(forest), np.nan), [[] for _ in range(len(forest))])
    for index in np.flatnonzero(forest.target_rows >= 0).tolist():
        phrase = forest.slice_phrases(slice(index, index + 1))
        row = int(phrase.target_rows[0])
        if (pos := phrase.get_pos(row)) not in lexicon.words:
            continue
        # Exclude the phrase's other words, which would score highly by being similar to themselves.
        is_other = phrase.has_pos(pos) & (np.arange(len(phrase.word_ids)) != row)
        candidates = lexicon.get_candidates(pos)[:RANKED_WORDS]
        candidates = candidates[~np.isin(candidates, phrase.word_ids[is_other])]
        target_score, scores = model.score_candidates(phrase, row, candidates)
        if not np.isnan(target_score):
            is_better = (scores > target_score) & (candidates != phrase.word_ids[row])
            result.ranks[index] = 1 + np.count_nonzero(is_better)
            result.words[index] = [lexicon.words[pos][word] for word in candidates[find_top_k(scores, k)]]
    return result
