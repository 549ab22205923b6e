"""Identify the language of a non-English corpus, and correct its parser's lemmas with simplemma's dictionary."""

import tomllib
from collections.abc import Mapping
from functools import cache, cached_property
from importlib.resources import files

import polars as pl

_MAX_CANDIDATE_LANGUAGES = 3  # each dictionary takes about a second to load
_MIN_VERB_COVERAGE = 0.5  # proportion of a corpus's verb tokens that its language's dictionary has
_MIN_SIMPLE_VERB_LENGTH = 4


class DictionaryLemmatizer:
    """Looks up lower-case forms in a dictionary that has one lemma for each form, and no parts of speech."""

    def __init__(self, language: str) -> None:
        from simplemma.strategies import DefaultDictionaryFactory

        self.language = language
        self._dictionary = DefaultDictionaryFactory().get_dictionary(language)
        self._pronouns = _load_languages()[language]["pronouns"].split()

    def find_lemma(self, pos: str, form: str) -> str | None:
        """Return the dictionary's lemma of `form`, or None."""
        lemma = self._dictionary.get(self._apply_case(pos, form))
        if lemma and "auss" in form:  # the German dictionary spells "aussehen" as "außehen"
            lemma = lemma.replace("auß", "auss")
        return None if lemma is None else lemma.lower()

    def list_query_lemmas(self, pos: str, form: str) -> list[str]:
        """List the lemmas to try for a `form` missing from the corpus. A query for a noun may be a pronoun."""
        lemmas = [self.find_lemma(pos, form), self._find_pronoun_lemma(form) if pos == "noun" else None]
        return [lemma for lemma in lemmas if lemma]

    def correct_lemma(
        self, pos: str, form: str, parser_lemma: str, is_inflected: bool | None, is_name: bool
    ) -> str | None:
        """Return the lemma of `form`, or None if the dictionary cannot decide.

        The parser saw the context, so its lemma is replaced only if the dictionary does not have it as a lemma.
        """
        if pos == "pronoun":
            return self._find_pronoun_lemma(form)
        lemma = self.find_lemma(pos, form)
        if is_name:
            return form if lemma == form and not is_inflected else None
        is_valid = self._apply_case(pos, parser_lemma) in self._lemmas
        if parser_lemma == form:
            # The form may be the lemma of another word: "weiß" is an adjective, but also inflects "wissen".
            is_valid = is_inflected is False and (is_valid or pos == "noun")
        if is_valid:
            return parser_lemma
        if pos == "verb" and lemma == form and is_inflected:  # a participle that is listed as an adjective
            lemma = None
        if pos == "verb":
            return lemma or self.find_lemma(pos, parser_lemma) or self._find_prefixed_verb(form)
        return lemma

    def _find_pronoun_lemma(self, form: str) -> str | None:
        lemma = self.find_lemma("pronoun", form)
        return lemma if lemma in self._pronouns and form not in self._pronouns else None

    def _find_prefixed_verb(self, form: str) -> str | None:
        """Lemmatize a German verb with a particle that the dictionary lacks: "umherrannte" is "umherrennen"."""
        if self.language == "de":
            for length in range(2, len(form) - _MIN_SIMPLE_VERB_LENGTH + 1):
                prefix, lemma = form[:length], self.find_lemma("verb", form[length:])
                if lemma and lemma.endswith("n") and prefix in self._lemmas:
                    return prefix + lemma
        return None

    def _apply_case(self, pos: str, form: str) -> str:
        return form.capitalize() if pos == "noun" and self.language == "de" else form

    @cached_property
    def _lemmas(self) -> set[str]:
        return set(self._dictionary.values())


@cache
def load_dictionary_lemmatizer(language: str) -> DictionaryLemmatizer:
    return DictionaryLemmatizer(language)


def detect_language(form_counts: Mapping[str, int], words: pl.DataFrame) -> str | None:
    """Return the language whose function words are frequent and whose dictionary has the verbs, or None.

    Args:
        form_counts: the counts of the corpus's most frequent lower-case forms.
        words: the corpus's words (kind, form, count).
    """
    scores = {
        language: sum(form_counts.get(word, 0) for word in set(" ".join(word_lists.values()).split()))
        for language, word_lists in _load_languages().items()
    }
    verbs = words.filter(kind="verb").select(pl.col("form").str.to_lowercase(), "count").rows()
    min_count = _MIN_VERB_COVERAGE * max(1, sum(count for _, count in verbs))
    for language in sorted(scores, key=lambda language: -scores[language])[:_MAX_CANDIDATE_LANGUAGES]:
        lemmatizer = load_dictionary_lemmatizer(language)
        if sum(count for form, count in verbs if lemmatizer.find_lemma("verb", form)) >= min_count:
            return language
    return None


@cache
def _load_languages() -> dict[str, dict[str, str]]:
    return tomllib.loads(files("polyad.search").joinpath("languages.toml").read_text("utf-8"))
