"""From the scores of links to those of whole phrases and of single words, and to their percentiles."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from polyad.arrays import Floats, Ints
from polyad.grammar.forest import Forest, NounType
from polyad.models.default.clauses import understood_arguments
from polyad.models.default.layout import meaning_rows
from polyad.models.default.links import Linked, conjoined, find_links
from polyad.models.default.plausibility import LinkScorer, ScoredLinks, Term, WordColumns
from polyad.models.default.tables import SAMPLED, Tables
from polyad.models.default.weights import Weights
from polyad.models.plausibility_scoring import compute_percentiles
from polyad.utils.lazy import lazy

_USUAL_FREQUENCY = 1e-4  # a word's log count is 0 at this share of the corpus


class Candidates(NamedTuple):
    """Other words in the place of one word of a forest."""

    scorer: LinkScorer  # which has a further row for each candidate
    rows: Ints  # those rows
    links: list[Linked]  # for each link of the word: that link with every candidate in turn


class Fits:
    """Everything that is asked of one forest's plausibility. A phrase or a word that has no link gets NaN."""

    def __init__(self, tables: Tables, forest: Forest, weights: Weights | None = None) -> None:
        self.tables = tables
        self.forest = forest
        arguments = understood_arguments(forest)
        self.links = find_links(forest, arguments)

        is_noun = forest.has_pos("noun")
        rows = meaning_rows(forest, tables.blocks)
        conjuncts, firsts_of_series = conjoined(forest)
        firsts = np.full(len(rows), -1)
        firsts[conjuncts] = firsts_of_series
        words = WordColumns(
            numbers=forest.word_ids,
            meaning_rows=self._without_vague_words(rows),
            log_counts=self._log_counts(rows),
            is_noun=is_noun,
            subjects=arguments.subject,
            objects=arguments.object,
            firsts=firsts,
        )
        self.scorer = LinkScorer(
            words,
            tables.selection,
            tables.directions,
            tables.opposite_codes,
            tables.priors,
            weights or tables.weights,
        )
        if tables.stand_ins and len(names := np.flatnonzero(is_noun & (forest.noun_types == NounType.NAME))):
            self.scorer = replace(self.scorer, words=self._with_best_stand_ins(names))

    @lazy
    def scored(self) -> list[ScoredLinks]:
        return [self.scorer.score(links) for links in self.links]

    def get_phrase_scores(self) -> Floats:
        """(phrases,) the sum over each phrase's links."""
        totals, counts = np.zeros((2, len(self.forest)))
        for scored in self.scored:
            phrases = self.forest.phrase_ids[scored.links.function]
            totals += np.bincount(phrases, scored.scores, len(totals))
            counts += np.bincount(phrases, minlength=len(totals))
        return np.where(counts > 0, totals, np.nan)

    def get_word_scores(self) -> Floats:
        """(rows,) the mean, over a word's links, of the terms that it takes part in."""
        return self._mean_shares(self.scored)

    def get_incremental_scores(self) -> Floats:
        """(rows,) like `get_word_scores`, but only with the terms whose other words all come before."""
        positions = np.append(self.forest.positions, -1)  # the last is for the row -1, an absent word
        parts = []
        for scored in self.scored:
            terms = self._terms_as_read(scored, positions)
            values = np.array([term.values for term in terms])
            last_words = np.array([_last_words(term, positions) for term in terms])
            for rows in scored.links.members.T:
                completes = (last_words == rows) & (rows >= 0)  # (terms, links)
                has_any = completes.any(axis=0)
                parts.append((rows[has_any], (values * completes).sum(axis=0)[has_any]))
        return self._means(parts)

    def of_candidates(self, row: int, words: Ints) -> Floats:
        """(words,) what `get_word_scores` would give for each word in the place of this row's."""
        scorer, rows, links = self.with_candidates(row, words)
        shares = [scorer.score(link).share_of(rows) for link in links]
        return np.mean(shares, axis=0) if shares else np.full(len(words), np.nan)

    def with_candidates(self, row: int, words: Ints) -> Candidates:
        """These words, by their numbers in the lexicon, each in the place of this row's."""
        block = self.tables.blocks[self.forest.get_pos(row)]
        meanings = np.where(words >= 0, block.start + words, block.stop - 1)
        columns = self.scorer.words.with_copies(
            row,
            len(words),
            numbers=words,
            meaning_rows=self._without_vague_words(meanings),
            log_counts=self._log_counts(meanings),
        )
        rows = len(self.forest.heads) + np.arange(len(words))
        found = []
        for links in self.links:
            for members in links.members[(links.members == row).any(axis=1)].tolist():
                indexes = [rows if member == row else np.full(len(rows), member) for member in members]
                found.append(Linked(links.name, *indexes))
        return Candidates(replace(self.scorer, words=columns), rows, found)

    def shares(self) -> Iterator[tuple[int, int, Ints, Floats]]:
        """(construction in SAMPLED, place, the words there, their share of their links' scores)."""
        for scored in self.scored:
            constructions = _constructions(scored.links)
            for slot_index, rows in enumerate(scored.links.members.T):
                shares = scored.share_of(rows)
                for construction in _distinct(constructions[rows >= 0]):
                    is_selected = (constructions == construction) & (rows >= 0)
                    yield construction, slot_index, rows[is_selected], shares[is_selected]

    def link_scores(self) -> Iterator[tuple[int, Floats]]:
        """(construction in SAMPLED, the scores of its links)."""
        for scored in self.scored:
            constructions, scores = _constructions(scored.links), scored.scores
            for construction in _distinct(constructions):
                yield construction, scores[constructions == construction]

    def get_word_percentiles(self) -> Floats:
        """(rows,) the mean over a word's links, among the corpus's own words in the same places."""
        samples = self.tables.word_samples
        if samples is None:
            return np.full(len(self.forest.heads), np.nan)
        return self._means(
            (rows, compute_percentiles(samples[construction, slot_index], shares))
            for construction, slot_index, rows, shares in self.shares()
            if samples[construction, slot_index].any()
        )

    def get_constructions(self) -> list[bytes]:
        """For each phrase, a byte for the construction of each of its links."""
        if not self.links:
            return [b""] * len(self.forest)
        constructions = np.concatenate([_constructions(links) for links in self.links])
        rows = np.concatenate(
            [links.second if links.name == "recipient" else links.function for links in self.links]
        )
        phrases = self.forest.phrase_ids[rows]
        # The order decides how the samples are rolled. A model of format 1 keeps its percentiles, in the tree's.
        order = np.lexsort((rows if self.tables.is_format_1 else constructions, phrases))
        packed = constructions[order].astype(np.uint8).tobytes()
        ends = np.searchsorted(phrases[order], np.arange(len(self.forest) + 1)).tolist()
        return [packed[start:end] for start, end in pairwise(ends)]

    def _terms_as_read(self, scored: ScoredLinks, positions: Ints) -> list[Term]:
        """At a verb, a reader does not know yet that an object will follow. So its subject is scored as alone."""
        name, verbs, subjects, objects = scored.links
        if name != "clause" or (subjects < 0).all():
            return scored.terms
        object_term, subject_term, *others = scored.terms
        alone = self.scorer.subject_alone(verbs, subjects) * (subjects >= 0)
        values = np.where(positions[objects] > positions[verbs], alone, subject_term.values)
        return [object_term, Term(values, subject_term.rows), *others]

    def _without_vague_words(self, meanings: Ints) -> Ints:
        """Rows of the meanings, with -1 for a pronoun, a number or an unknown word, which relate to nothing."""
        if self.tables.namings is None:
            return meanings
        return np.where(self.tables.namings[meanings] >= NounType.PRONOUN, -1, meanings)

    def _log_counts(self, meanings: Ints) -> Floats:
        if self.tables.frequencies is None:
            return np.zeros(len(meanings), np.float32)
        log_counts: Floats = np.log(self.tables.frequencies[meanings] / _USUAL_FREQUENCY)
        return log_counts

    def _with_best_stand_ins(self, names: Ints) -> WordColumns:
        """Each of these names is scored as itself, as a person or as a place, whichever suits its links best."""
        as_written = self.scorer.words
        versions = [as_written]
        for stand_in in self.tables.stand_ins:
            words = WordColumns._make(column.copy() for column in as_written)
            words.numbers[names] = stand_in
            words.meaning_rows[names] = -1
            words.log_counts[names] = self._log_counts(np.array([stand_in]))
            versions.append(words)

        with_names = [
            links.only(np.flatnonzero(np.isin(links.members, names).any(axis=1))) for links in self.links
        ]
        fits = []
        for words in versions:
            scorer = replace(self.scorer, words=words)
            scored = [scorer.score(links) for links in with_names if len(links.function)]
            fits.append(self._mean_shares(scored))
        fits[0][as_written.numbers < 0] = -np.inf  # an unknown name cannot be itself
        best = np.zeros(len(as_written.numbers), np.int64)
        best[names] = np.nan_to_num(fits, nan=0, neginf=-np.inf).argmax(axis=0)[names]
        return WordColumns._make(np.choose(best, columns) for columns in zip(*versions, strict=True))

    def _mean_shares(self, all_scored: list[ScoredLinks]) -> Floats:
        parts = []
        for scored in all_scored:
            for rows in scored.links.members.T:
                parts.append((rows[rows >= 0], scored.share_of(rows)[rows >= 0]))
        return self._means(parts)

    def _means(self, parts: Iterable[tuple[Ints, Floats]]) -> Floats:
        """(rows,) the mean of the values that each row is given, in parts of (rows, their values)."""
        totals, counts = np.zeros((2, len(self.forest.heads)))
        for rows, values in parts:
            totals += np.bincount(rows, values, len(totals))
            counts += np.bincount(rows, minlength=len(totals))
        return totals / np.where(counts > 0, counts, np.nan)


def _last_words(term: Term, positions: Ints) -> Ints:
    """(links,) the row of the term's word that comes last, or -1 if it has fewer than two words."""
    last = term.rows[np.arange(len(term.rows)), positions[term.rows].argmax(axis=1)]
    return np.where((term.rows >= 0).sum(axis=1) > 1, last, -1)


def _constructions(links: Linked) -> Ints:
    """(links,) in SAMPLED."""
    lacks_subject = (links.first < 0) & (links.name == "clause")
    return np.where(lacks_subject, SAMPLED.index("object only"), SAMPLED.index(links.name))


def _distinct(constructions: Ints) -> list[int]:
    return list(map(int, np.flatnonzero(np.bincount(constructions))))
