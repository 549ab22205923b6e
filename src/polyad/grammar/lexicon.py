"""A model's vocabulary, and the surface forms of its words in the corpus.

A *word* is a lemma with a part of speech (POS), such as the verb "run", and has an id within that POS. A *form* is
a word as written, such as "ran". The lexicon maps forms to words, and suggests similar words for unknown forms.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, repeat
from typing import TypeVar
from unicodedata import normalize

import numpy as np

from polyad.arrays import Array, Floats, Ints
from polyad.errors import UnknownWordError
from polyad.grammar.morphology import learn_suffix_rules

# The tags that a form can have in a corpus, each with its POS.
TAGS = {
    "noun": "noun",
    "modifier": "noun",
    "verb": "verb",
    "participle": "verb",
    "adjective": "adjective",
    "adverb": "adverb",
    "preposition": "preposition",
    "determiner": None,
}
# Subcategorization frames: what the words of a POS take or attach to.
FRAMES = {
    "verb": ("intransitive", "transitive", "ditransitive", "clause", "infinitive", "predicate"),
    "preposition": ("after verb", "after noun"),
}
PRONOUNS = frozenset(
    "i you he she it we they me him her us them myself yourself himself herself itself ourselves themselves "
    "someone somebody something anyone anybody anything everyone everybody everything nobody nothing "
    "who whom what this that these those".split()
)
# No lexicon contains these, but they are valid spelling suggestions.
_ENGLISH_FUNCTION_WORDS = frozenset(
    "the and but not his her its our your their some could would should will which".split()
)
TAG_IDS = {tag: index for index, tag in enumerate(TAGS)}
_TAG_IDS_BY_POS = {pos: [TAG_IDS[tag] for tag in TAGS if TAGS[tag] == pos] for pos in TAGS.values()}

_SUFFIX_RULE_WORD_COUNT = 1_000  # rules are learned from the most frequent words
_Buckets = dict[tuple[str, str], list[tuple[str, int]]]
_MAX_SUGGESTIONS = 3
_CHARACTERS_PER_EDIT = 5  # a suggestion may differ by one edit, and by one more per this many characters
_MAX_QUOTED_LENGTH = 50  # characters of an unknown word
_ERROR_CACHE_SIZE = 100_000

Value = TypeVar("Value")


def normalize_form(text: str) -> str:
    """Convert `text` to lower case and NFC, with ASCII apostrophes."""
    return normalize("NFC", text).lower().replace("’", "'")


def normalize_user_input(text: str) -> str:
    """Apply `normalize_form` to `text`, and collapse and strip its whitespace."""
    return " ".join(normalize_form(text).split())


class _LazyDict(dict[str, Value]):
    """Computes the value for each POS on first access, because a single query needs few of them."""

    def __init__(self, compute: Callable[[str], Value]) -> None:
        self._compute = compute

    def __missing__(self, pos: str) -> Value:
        return self.setdefault(pos, self._compute(pos))


@dataclass(frozen=True, eq=False)
class Lexicon:
    """A word's id is its index in `words[pos]`, most frequent first. The id -1 means no word."""

    words: dict[str, list[str]]
    counts: dict[str, Ints]
    frames: dict[str, Ints]  # POS -> (words, FRAMES[pos]) counts
    names: Array  # (nouns,) whether a noun is mostly a name or a pronoun
    forms: list[str]  # lower case and sorted; every lemma is one
    entries: Ints  # (n, 4): form, tag, word, count; one for each form and tag at most
    # Verb lemmas that are far more often a form of another verb ("saw"), or are parser errors ("went").
    shadowed: tuple[str, ...] = ()
    pipeline: str | None = None  # the spaCy pipeline that replaces the bundled parser

    def __contains__(self, form: str) -> bool:
        return self._find_form(form) >= 0

    def get_lemma(self, pos: str, word_id: int) -> str:
        if pos == "negation":
            return "not"
        return self.words[pos][word_id] if word_id >= 0 else f"(unknown {pos})"

    def get_word_id(self, word: str, pos: str) -> int:
        """Return the id of the user's `word`, which may be inflected, or raise UnknownWordError."""
        form = normalize_user_input(word)
        if (word_id := self.find_exact(form, pos)) < 0:
            raise self.make_unknown_word_error(form, pos)
        return word_id

    def find(self, pos: str, form: str, lemma: str) -> int:
        """Return the id of a parsed token, or -1. A phrasal verb falls back to its verb without the particle."""
        if pos not in self.words:
            return -1
        if lemma in self._word_ids[pos]:
            return self._word_ids[pos][lemma]
        without_particle = lemma.partition(" ")[0]
        for candidate in dict.fromkeys([lemma, without_particle, form.lower()]):
            if (word_id := self.find_exact(candidate, pos)) >= 0:
                return word_id
        return -1

    def find_exact(self, form: str, pos: str) -> int:
        """Return the id of the lower-case `form` as a `pos`, or -1."""
        if form in self._word_ids[pos] and not (pos == "verb" and form in self.shadowed):
            return self._word_ids[pos][form]
        if pos != "verb":
            return self._find_inflected(form, pos)
        verb_form, _, particle = form.partition(" ")
        verb = self._find_inflected(verb_form, pos)
        if particle and verb >= 0:  # "gave up"
            return self._word_ids[pos].get(f"{self.words[pos][verb]} {particle}", -1)
        return verb

    def lookup_lemmas(self, forms: Sequence[str], pos: str) -> Ints:
        """Return the id of the word whose lemma is each of `forms`, or -1."""
        return np.fromiter(map(self._word_ids[pos].get, forms, repeat(-1)), np.int64, len(forms))

    def lookup_forms(self, forms: list[str]) -> tuple[Ints, Floats]:
        """Return two (forms, TAGS) arrays: each form's word id under each tag, or -1, and its count."""
        all_words, all_counts = self._entry_tables
        rows = np.array(list(map(self._find_form, forms)), np.int64)
        words, counts = all_words[rows], all_counts[rows]
        for index in np.flatnonzero(rows < 0).tolist():
            for pos in self.words:
                if (word := self.find_by_stem(forms[index], pos)) >= 0:
                    words[index, _TAG_IDS_BY_POS[pos]] = word
                    counts[index, TAG_IDS[pos]] = self.counts[pos][word]
        return words, counts

    def find_by_stem(self, form: str, pos: str) -> int:
        """Return the id of an unattested `form` by the suffix rules learned from this lexicon, or -1."""
        for ending, replacement in self._suffix_rules[pos]:
            if form.endswith(ending) and len(form) > len(ending) + 1:
                word_id = self._word_ids[pos].get(form.removesuffix(ending) + replacement, -1)
                if word_id >= 0 and not (pos == "noun" and self.names[word_id]):
                    return word_id
        return -1

    def get_attested_forms(self, lemma: str, pos: str) -> list[str]:
        """Return the corpus's forms of `lemma` as a `pos`, most frequent first."""
        form_counts: Counter[str] = Counter()
        is_word = self.entries[:, 2] == self.find_exact(lemma, pos)
        for form_id, tag_id, _, count in self.entries[is_word].tolist():
            if tag_id in _TAG_IDS_BY_POS.get(pos, ()):
                form_counts[self.forms[form_id]] += count
        return [form for form, _ in form_counts.most_common()]

    def get_candidates(self, pos: str, without: Iterable[int] = (), with_names: bool = False) -> Ints:
        """Return the ids that a ranking may offer, most frequent first. `with_names` also admits pronouns."""
        is_allowed = self._is_normalized[pos].copy()
        is_allowed[[word for word in without if word >= 0]] = False
        if pos == "noun" and not with_names:
            is_allowed &= ~self.names
            # In a small corpus, the parser may have tagged a pronoun mostly as a noun.
            if self.is_english:
                pronouns = self.lookup_lemmas(list(PRONOUNS), pos)
                is_allowed[pronouns[pronouns >= 0]] = False
        if pos == "verb":
            is_allowed[[self.find(pos, word, word) for word in self.shadowed]] = False
        return np.flatnonzero(is_allowed)

    def make_unknown_word_error(self, form: str, pos: str | None = None) -> UnknownWordError:
        """Create the error for a `form` that is unknown as `pos`, or as any POS, with spelling suggestions."""
        return UnknownWordError(self._cached_formatter(form, pos))

    @cached_property
    def is_english(self) -> bool:
        """Inferred from the most frequent verbs or from their suffixes. False if neither is conclusive."""
        if "verb" not in self.words:
            return False
        if {"be", "have"} <= set(self.words["verb"][:20]):
            return True
        return any((ending, "") in self._suffix_rules["verb"] for ending in ("s", "ed", "ing"))

    @cached_property
    def articles(self) -> frozenset[str]:
        forms, tags, _, _ = self.entries.T
        return frozenset(self.forms[form] for form in forms[tags == TAG_IDS["determiner"]])

    @cached_property
    def tags(self) -> frozenset[str]:
        """The TAGS that this lexicon has words for."""
        _, tags, _, _ = self.entries.T
        tag_counts = np.bincount(tags, minlength=len(TAGS))
        return frozenset(tag for tag, count in zip(TAGS, tag_counts, strict=True) if count)

    def _find_inflected(self, form: str, pos: str) -> int:
        """Return the id of the word attested as `form`, falling back to `find_by_stem`."""
        if pos not in self.words:
            return -1
        if (row := self._find_form(form)) < 0:
            return self.find_by_stem(form, pos)
        words, _ = self._entry_tables
        for tag in _TAG_IDS_BY_POS[pos]:
            if (word := int(words[row, tag])) >= 0:
                return word
        return -1

    def _find_form(self, form: str) -> int:
        """Return the index in `forms`, or -1. Building a dict would dominate the time of a single query."""
        row = bisect_left(self.forms, form)
        return row if row < len(self.forms) and self.forms[row] == form else -1

    @cached_property
    def _word_ids(self) -> dict[str, dict[str, int]]:
        """POS -> lemma -> id"""
        return _LazyDict(lambda pos: {word: word_id for word_id, word in enumerate(self.words.get(pos, ()))})

    @cached_property
    def _entry_tables(self) -> tuple[Ints, Floats]:
        """The entries' word ids and counts as (forms + 1, TAGS) arrays. The last row is for unknown forms."""
        words = np.full((len(self.forms) + 1, len(TAGS)), -1, np.int32)
        counts = np.zeros(words.shape, np.float32)
        form, tag, word, count = self.entries.T
        words[form, tag] = word
        counts[form, tag] = count
        return words, counts

    @cached_property
    def _suffix_rules(self) -> dict[str, list[tuple[str, str]]]:
        return _LazyDict(self._learn_suffix_rules)

    def _learn_suffix_rules(self, pos: str) -> list[tuple[str, str]]:
        forms, tags, words, _ = self.entries.T
        is_used = (tags == TAG_IDS[pos]) & (words < _SUFFIX_RULE_WORD_COUNT)
        pairs = zip(forms[is_used].tolist(), words[is_used].tolist(), strict=True)
        return learn_suffix_rules((self.forms[row], self.words[pos][word]) for row, word in pairs)

    @cached_property
    def _is_normalized(self) -> dict[str, Array]:
        """False for lemmas with a curly apostrophe, which no input matches. Most are parser errors."""
        return _LazyDict(lambda pos: np.array(["’" not in word for word in self.words.get(pos, ())], bool))

    @cached_property
    def _cached_formatter(self) -> Callable[[str, str | None], str]:
        return lru_cache(_ERROR_CACHE_SIZE)(self._format_unknown_word)

    def _format_unknown_word(self, form: str, pos: str | None) -> str:
        words = [*self._find_transpositions(form, pos), *self._find_similar_words(form, pos)]
        suggestions = list(dict.fromkeys(words))
        hint = f" Near words: {', '.join(suggestions[:_MAX_SUGGESTIONS])}." if suggestions else ""
        return f"The model does not know the {pos or 'word'} {form[:_MAX_QUOTED_LENGTH]!r}.{hint}"

    def _find_transpositions(self, form: str, pos: str | None) -> list[str]:
        """Return the known forms that differ from `form` by a swap of two adjacent letters."""
        offsets = range(min(len(form), _MAX_QUOTED_LENGTH) - 1)
        swaps = [form[:i] + form[i + 1] + form[i] + form[i + 2 :] for i in offsets]
        function_words = _ENGLISH_FUNCTION_WORDS if self.is_english else frozenset()
        matches = [swap for swap in swaps if swap != form and (swap in self or swap in function_words)]
        return [swap for swap in matches if pos is None or self.find_exact(swap, pos) >= 0]

    def _find_similar_words(self, form: str, pos: str | None) -> list[str]:
        """Return lemmas and inflected forms by edit distance, then by frequency of their lemma."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        keys, buckets = _get_bucket_keys(form), self._buckets[pos or "any"]
        ranks = dict(chain.from_iterable(buckets.get(key, ()) for key in keys))
        query = form[:_MAX_QUOTED_LENGTH]
        max_distance = 1 + len(query) // _CHARACTERS_PER_EDIT
        matches = process.extract(
            query, list(ranks), scorer=OSA.distance, limit=None, score_cutoff=max_distance
        )
        return [word for word, *_ in sorted(matches, key=lambda match: (match[1], ranks[match[0]]))]

    @cached_property
    def _buckets(self) -> dict[str, _Buckets]:
        """(form, word id) pairs indexed by prefix and suffix, so that a batch of misspellings needs no full scans."""

        def build_buckets(pos: str) -> _Buckets:
            names = [name for name in self.words if pos in (name, "any")]
            form_ids, tags, word_ids, _ = self.entries.T
            is_selected = np.isin(tags, [TAG_IDS[tag] for tag, name in TAGS.items() if name in names])
            forms = map(self.forms.__getitem__, form_ids[is_selected].tolist())
            pairs = chain(
                zip(word_ids[is_selected].tolist(), forms, strict=True),
                *(enumerate(self.words[name]) for name in names),
            )
            buckets: _Buckets = {}
            for form, word_id in {form: word_id for word_id, form in sorted(pairs, reverse=True)}.items():
                for key in _get_bucket_keys(form):
                    buckets.setdefault(key, []).append((form, word_id))
            return buckets

        return _LazyDict(build_buckets)


def _get_bucket_keys(word: str) -> list[tuple[str, str]]:
    """Return keys of which a misspelling usually shares one with its word."""
    return [("start", word[:2]), ("end", word[-4:]), ("outline", f"{word[:1]}{word[-1:]}{len(word)}")]
