"""Correct a parser's lemmas, so that all forms of a word are matched and counted together.

Parsers lemmatize "taxes" as "taxis", and leave "Indians" unchanged. A form's candidate lemmas are those assigned to
it anywhere in the corpus and, in English, those of `grammar.morphology`. The most frequent uninflected one wins.
In other languages, a dictionary decides first.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from os.path import commonprefix

import numpy as np
import polars as pl

from polyad.grammar.lexicon import TAGS, Lexicon
from polyad.grammar.morphology import MISLEADING_FORMS, list_candidate_lemmas
from polyad.search.dictionary_lemmas import DictionaryLemmatizer

_MIN_VERB_COVERAGE = 0.15  # proportion of a corpus's verb tokens that a lexicon of its language has
_OVERRIDE_RATIO = 10  # how many times more frequent a lemma must be to override the parser's
_MIN_PLURAL_PROPORTION = 0.8  # a noun form tagged plural this often is treated as plural everywhere
# Suffix substitutions learned from a non-English corpus:
_MAX_SUBSTITUTIONS = 20
_MAX_UNCHANGED_PROPORTION = 0.3  # of the inflected forms with the suffix, those that are their own lemma
_MIN_STEM_LENGTH = 3

_FEATURES = pl.col("features")
_TAG = pl.col("tag")
# Whether a row of a shard's `words` is inflected, by its Penn tag or its UD features. Null if unspecified.
IS_INFLECTED = (
    pl.when(pl.col("kind") == "verb")
    .then(
        pl.when(_TAG.str.contains(r"^V[BV]P?$") | _FEATURES.str.contains("VerbForm=Inf"))
        .then(False)
        .when(_TAG.str.contains(r"^V[BV][DGNZ]$") | _FEATURES.str.contains("Tense=Past|VerbForm=Part"))
        .then(True)
    )
    .when(_FEATURES.str.contains("Number=Plur") | _TAG.is_in(["NNS", "NNPS", "NPS"]))
    .then(True)
    .when(_FEATURES.str.contains("Number=Sing") | _TAG.is_in(["NN", "NNP", "NP"]))
    .then(False)
)


def is_same_language(lexicon: Lexicon, lemmas: pl.DataFrame) -> bool:
    """Return whether `lexicon` covers the verbs of `lemmas` (kind, lemma, count). Languages share few verbs."""
    verbs = lemmas.filter(kind="verb")
    covered = verbs.filter(pl.col("lemma").is_in(lexicon.words.get("verb", [])))
    return int(covered["count"].sum()) >= _MIN_VERB_COVERAGE * max(1, int(verbs["count"].sum()))


@dataclass(frozen=True)
class EnglishLemmatizer:
    """Extends and ranks the candidate lemmas of `grammar.morphology` with the entries of an English lexicon."""

    lexicon: Lexicon

    def list_candidates(self, pos: str, form: str) -> list[str]:
        """List the possible lemmas of a noun or verb `form`, most likely first."""
        lemmas = list_candidate_lemmas(form, pos)
        lemma, _ = self._lookup_form(pos, form)
        is_candidate = lemma != form and len(lemma) > 1 and form not in MISLEADING_FORMS[pos]
        return [*lemmas, lemma] if is_candidate else lemmas

    def get_uninflected_count(self, pos: str, form: str) -> int:
        """Return how often `form` was its own lemma in the lexicon's training corpus."""
        lemma, count = self._lookup_form(pos, form)
        return count if lemma == form else 0

    def list_query_lemmas(self, pos: str, form: str) -> list[str]:
        """List the lemmas to try for a `form` missing from the corpus. "Indians" is a plural; "Williams" is not."""
        lemmas = self.list_candidates(pos, form)
        lemmas.sort(key=lambda lemma: -self.get_uninflected_count(pos, lemma))
        if not self._is_lemma(pos, form):
            return lemmas
        if pos == "verb" or not self._is_name(form):
            return []
        return [lemma for lemma in lemmas if self._is_lemma("adjective", lemma) or not self._is_name(lemma)]

    def is_mostly_adjective(self, form: str) -> bool:
        """Return whether `form` is an adjective more often than a noun."""
        return self._lookup_form("adjective", form)[1] > self._lookup_form("noun", form)[1]

    def is_common_noun(self, form: str) -> bool:
        return not self._is_name(form)

    def _is_lemma(self, pos: str, form: str) -> bool:
        return form in self._entry_rows[pos] and self._lookup_form(pos, form)[0] == form

    def _is_name(self, noun: str) -> bool:
        word_id = self.lexicon.find("noun", noun, noun)
        return word_id < 0 or bool(self.lexicon.names[word_id])

    def _lookup_form(self, pos: str, form: str) -> tuple[str, int]:
        """Return the lemma and count of `form`, or (form, 0) if it is unknown."""
        if (row := self._entry_rows[pos].get(form)) is None:
            return form, 0
        _, _, word_id, count = self.lexicon.entries[row].tolist()
        return self.lexicon.words[pos][word_id], count

    @cached_property
    def _entry_rows(self) -> dict[str, dict[str, int]]:
        """pos -> form -> row of `lexicon.entries`."""
        form_ids, tags, _, _ = self.lexicon.entries.T
        rows_by_pos = {}
        for pos in ("noun", "verb", "adjective"):
            rows = np.flatnonzero(tags == list(TAGS).index(pos))
            forms = [self.lexicon.forms[form_id] for form_id in form_ids[rows].tolist()]
            rows_by_pos[pos] = dict(zip(forms, rows.tolist(), strict=True))
        return rows_by_pos


def normalize_lemmas(
    words: pl.DataFrame, english: EnglishLemmatizer | None, dictionary: DictionaryLemmatizer | None = None
) -> pl.Series:
    """Return a lemma for each row of `words` (kind, form, lemma, is_name, is_inflected, count).

    `english` is None for a corpus in another language, and `dictionary` is that language's, if it has one.
    """
    proportion = (pl.col("count") * pl.col("is_inflected")).sum() / pl.col("count").sum()
    is_plural = (pl.col("kind") == "noun") & (proportion.over("kind", "form") >= _MIN_PLURAL_PROPORTION)
    words = words.with_row_index("row").with_columns(
        pl.col("form").str.to_lowercase(),
        is_inflected=pl.when(is_plural).then(True).otherwise("is_inflected"),
    )
    lemmas = _select_frequent_lemmas(words, english)
    if dictionary is None:
        return lemmas
    words = words.filter(pl.col("kind").is_in(["noun", "verb", "pronoun"]))
    rows = words.select("kind", "form", "lemma", "is_inflected", "is_name").rows()
    corrected = pl.Series([dictionary.correct_lemma(*row) for row in rows], dtype=pl.String)
    return lemmas.clone().scatter(words["row"].filter(corrected.is_not_null()), corrected.drop_nulls())


def _select_frequent_lemmas(words: pl.DataFrame, english: EnglishLemmatizer | None) -> pl.Series:
    nouns_and_verbs = words.filter(pl.col("kind").is_in(["noun", "verb"]))
    ambiguous = nouns_and_verbs.filter(pl.col("is_inflected").fill_null(True))
    if ambiguous.is_empty():
        return words["lemma"]
    selector = _LemmaSelector(nouns_and_verbs, english)
    rows = ambiguous.select("kind", "form", "lemma", "is_inflected").rows()
    return words["lemma"].clone().scatter(ambiguous["row"], [selector.select_lemma(*row) for row in rows])


class _LemmaSelector:
    """Selects among a form's candidate lemmas by statistics of all the corpus's nouns and verbs."""

    def __init__(self, words: pl.DataFrame, english: EnglishLemmatizer | None) -> None:
        self._english = english
        is_uninflected = (pl.col("form") == pl.col("lemma")) & ~pl.col("is_inflected").fill_null(False)
        totals = words.filter(is_uninflected).group_by("kind", "lemma").agg(pl.col("count").sum())
        self._uninflected_counts = Counter({(pos, lemma): count for pos, lemma, count in totals.rows()})

        changes = words.filter(pl.col("form") != pl.col("lemma")).select("kind", "form", "lemma").rows()
        self._parser_lemmas: dict[tuple[str, str], list[str]] = defaultdict(list)
        for pos, form, lemma in changes:
            self._parser_lemmas[pos, form].append(lemma)
        self._substitutions = {} if english else _learn_substitutions(changes, words.filter("is_inflected"))

    def select_lemma(self, pos: str, form: str, parser_lemma: str, is_inflected: bool | None) -> str:
        if self._english and form in MISLEADING_FORMS[pos]:
            return MISLEADING_FORMS[pos][form]
        candidates = self._list_candidates(pos, form, is_inflected)
        best = max(candidates, key=lambda lemma: self._count_uninflected(pos, lemma), default=parser_lemma)
        if best == parser_lemma:
            return best
        best_count, parser_count = (self._count_uninflected(pos, lemma) for lemma in (best, parser_lemma))
        if is_inflected and parser_lemma == form:
            # An inflected form is its own lemma only for words such as "put" and "Lehrer".
            is_english_plural = self._english is not None and pos == "noun"
            should_override = is_english_plural or best_count > parser_count or parser_count == 0
        else:
            should_override = best_count > _OVERRIDE_RATIO * parser_count
        return best if should_override else parser_lemma

    def _list_candidates(self, pos: str, form: str, is_inflected: bool | None) -> list[str]:
        candidates = list(self._parser_lemmas.get((pos, form), ()))
        if self._english:
            candidates += self._english.list_candidates(pos, form)
        elif is_inflected:
            substitutions = self._substitutions.get(pos, [])
            lemmas = [form.removesuffix(old) + new for old, new in substitutions if form.endswith(old)]
            candidates += [lemma for lemma in lemmas if self._count_uninflected(pos, lemma)]
        return candidates

    def _count_uninflected(self, pos: str, lemma: str) -> int:
        """Count the uninflected occurrences of `lemma` in the corpus and in the English lexicon."""
        lexicon_count = self._english.get_uninflected_count(pos, lemma) if self._english else 0
        return self._uninflected_counts[pos, lemma] + lexicon_count


def _learn_substitutions(
    changes: list[tuple[str, str, str]], inflected: pl.DataFrame
) -> dict[str, list[tuple[str, str]]]:
    """Return the most frequent (form suffix, lemma suffix) pairs in the parser's (pos, form, lemma) `changes`, by pos.

    A suffix that often belongs to the lemma is dropped: "Kinder" inflects "Kind", but "Arbeiter" not "Arbeit".
    """
    counts: Counter[tuple[str, str, str]] = Counter()
    for pos, form, lemma in changes:
        stem_length = len(commonprefix([form, lemma]))
        if _MIN_STEM_LENGTH <= stem_length < len(form):
            counts[pos, form[stem_length:], lemma[stem_length:]] += 1
    substitutions = defaultdict(list)
    for (pos, form_suffix, lemma_suffix), _ in counts.most_common(_MAX_SUBSTITUTIONS):
        words = inflected.filter(pl.col("form").str.ends_with(form_suffix), kind=pos)
        if (words["form"] == words["lemma"]).sum() <= _MAX_UNCHANGED_PROPORTION * len(words):
            substitutions[pos].append((form_suffix, lemma_suffix))
    return substitutions
