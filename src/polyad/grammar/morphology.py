"""English morphology: lemmatization, candidate lemmas and inflection, from one table of suffix rules.

`lemmas.txt` lists the forms that the rules lemmatize incorrectly. `learn_suffix_rules` works in any language.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import cache, lru_cache
from os.path import commonprefix
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

EXCEPTIONS_PATH = Path(__file__).with_name("lemmas.txt")
WORD_CACHE_SIZE = 1 << 16  # the batches of a corpus share most of their words
_MAX_LEARNED_RULES = 12


class Inflection(Enum):
    BASE = auto()
    PLURAL = auto()
    THIRD_PERSON = auto()
    GERUND = auto()
    PAST = auto()
    PARTICIPLE = auto()
    COMPARATIVE = auto()
    SUPERLATIVE = auto()


class SuffixRule(NamedTuple):
    """form = stem + `form_suffix`, and lemma = stem + `lemma_suffix`.

    Each operation has a pattern that the end of the stem must match; None disables the rule for that operation.
    """

    form_suffix: str
    lemma_suffix: str
    lemmatize_after: str | None = None  # the first match wins; lemmas.txt must be rebuilt if these change
    propose_after: str | None = None  # every match is a candidate lemma
    inflect_after: str | None = None  # the first match wins
    is_doubled: bool = False  # the lemma has one copy of the stem's final double consonant

    def make_lemma(self, form: str, stem_pattern: str | None) -> str | None:
        """Return the lemma of `form` under this rule, or None if its suffix or stem does not match."""
        if (stem := _match_stem(form, self.form_suffix, stem_pattern)) is None:
            return None
        return stem[:-1] if self.is_doubled else stem + self.lemma_suffix


_CONSONANT, _SIBILANT = "[^aeiou]", "ss|sh|ch|x|zz"
# Stems whose lemma has a silent e, as in "danc-ed", "mov-ing" and "hop-ed".
_SILENT_E = (
    "(?:[cuvz]|[^s]s|[^aeilorw]l|[^n]g|[^aeo]at|[^aeiou][aiou][bdfkmr]|[^aeiou][iu]n"
    "|^[^aeiou]*[aiouy][^aeiouwxy])(?<=..)"
)
# A short monosyllable would have doubled its consonant: "stared" is not a form of "star".
_NOT_SHORT_SYLLABLE = "^(?![^aeiouy]*[aeiou][^aeiouwxy]$).{2,}"
_IES = SuffixRule("ies", "y", "..", _CONSONANT, _CONSONANT)
_ES = SuffixRule("es", "", _SIBILANT, _SIBILANT, "[sxz]|sh|ch")
_S = SuffixRule("s", "", ".[^s']", "(?<!s)", "")


def _make_vowel_suffix_rules(suffix: str, drop_e_after: str = "") -> list[SuffixRule]:
    return [
        SuffixRule(suffix, "", r"([bdgkmnprtv])\1", r"([^aeiouls])\1", is_doubled=True),
        SuffixRule(suffix, "e", _SILENT_E, "", drop_e_after),
        SuffixRule(suffix, "", "..", _NOT_SHORT_SYLLABLE, ""),
        SuffixRule(suffix, "", propose_after="ll", is_doubled=True),
    ]


SUFFIX_RULES = {
    Inflection.PLURAL: [
        _IES,
        _ES,
        _S,
        SuffixRule("es", "", None, "[os]"),
        SuffixRule("men", "man", None, ""),
    ],
    Inflection.THIRD_PERSON: [_IES, _ES, SuffixRule("es", "", None, "o"), _S],
    Inflection.PAST: [SuffixRule("ied", "y", ".", _CONSONANT, _CONSONANT), *_make_vowel_suffix_rules("ed")],
    Inflection.GERUND: [
        SuffixRule("ying", "ie", inflect_after=""),
        *_make_vowel_suffix_rules("ing", "[^aeioy]"),
        SuffixRule("ying", "ie", None, ""),
    ],
    Inflection.COMPARATIVE: [SuffixRule("ier", "y", "."), *_make_vowel_suffix_rules("er")],
    Inflection.SUPERLATIVE: [SuffixRule("iest", "y", "."), *_make_vowel_suffix_rules("est")],
}
RULES_BY_POS = {
    "noun": SUFFIX_RULES[Inflection.PLURAL],
    "verb": [
        *SUFFIX_RULES[Inflection.THIRD_PERSON],
        *SUFFIX_RULES[Inflection.PAST],
        *SUFFIX_RULES[Inflection.GERUND],
    ],
    "adjective": [*SUFFIX_RULES[Inflection.COMPARATIVE], *SUFFIX_RULES[Inflection.SUPERLATIVE]],
}
POS_BY_INFLECTED_TAG = {
    **dict.fromkeys(["NNS", "NNPS"], "noun"),
    **dict.fromkeys(["VBD", "VBG", "VBN", "VBZ"], "verb"),
    **dict.fromkeys(["JJR", "JJS"], "adjective"),
}
EXCEPTION_SECTIONS = {"noun": "plural", "verb": "verb", "adjective": "degree"}  # POS -> section of lemmas.txt


def _parse_pairs(text: str) -> dict[str, str]:
    words = text.split()
    return dict(zip(words[::2], words[1::2], strict=True))


# Forms that look like a regular inflection of a different lemma.
MISLEADING_FORMS = {
    "noun": _parse_pairs(
        """calves calf  halves half  hooves hoof  knives knife  leaves leaf  lives life  loaves loaf  means means
        series series  shelves shelf  species species  thieves thief  wharves wharf  wives wife  wolves wolf"""
    ),
    "verb": {"singing": "sing", "springing": "spring", "swinging": "swing"},
}
_CLOSED_CLASS_LEMMAS = {
    "PRP": _parse_pairs("i I  me I  him he  her she  us we  them they  's we  'em they"),
    "MD": {
        "ca": "can",
        "wo": "will",
        "'ll": "will",
        "'d": "would",
        "sha": "shall",
        "wilt": "will",
        "shalt": "shall",
        "canst": "can",
    },
    "RB": {"n't": "not", "nt": "not"},
    "RBR": {"better": "well", "earlier": "early", "longer": "long", "faster": "fast", "harder": "hard"},
    "RBS": {"best": "well"},
    "DT": {"an": "a"},
    "TO": {"na": "to", "ta": "to"},
}
_AUXILIARY_LEMMAS = {
    **dict.fromkeys("am are is was were been being 'm 're 's ai m re s".split(), "be"),
    **dict.fromkeys(["has", "had", "'ve", "ve", "'d"], "have"),
    **{"gon": "go", "wan": "want"},
    **_parse_pairs("art be  wast be  wert be  hath have  hast have  hadst have"),
    **_parse_pairs("doth do  dost do  didst do  saith say"),
}
# Archaic and dialect endings, as in "carrieth" and "sellin'", and the gerund's ending on the same stem.
_GERUND_RESPELLINGS = {
    "VBZ": [("ieth", "ying"), ("eeth", "eeing"), ("eth", "ing")],
    "VBG": [("in", "ing")],
}
INVARIANT_PAST_VERBS = frozenset(
    "bet broadcast burst cast cost cut hit hurt let put quit read set shed shut slit split spread thrust upset".split()
)
_INVARIANT_LEMMAS = {
    Inflection.PLURAL: {"people", "police", "cattle"},
    Inflection.PAST: {*INVARIANT_PAST_VERBS, "beat"},
    Inflection.PARTICIPLE: {*INVARIANT_PAST_VERBS, "become", "come", "overcome", "overrun", "run"},
}
_SUPPLETIVE_FORMS = {
    Inflection.THIRD_PERSON: {"be": "is", "have": "has"},
    Inflection.PAST: {"be": "was", "have": "had"},
    Inflection.PARTICIPLE: {"be": "been", "have": "had"},
    Inflection.COMPARATIVE: {"good": "better", "bad": "worse"},
    Inflection.SUPERLATIVE: {"good": "best", "bad": "worst"},
}
_REQUIRED_SUFFIXES = {
    Inflection.THIRD_PERSON: "s",
    Inflection.GERUND: "ing",
    Inflection.COMPARATIVE: "er",
    Inflection.SUPERLATIVE: "est",
}
_ASCII_PUNCTUATION = str.maketrans(
    {**dict.fromkeys("’‘ʼ`´", "'"), **dict.fromkeys("“”„«»", '"'), **dict.fromkeys("‐‑", "-"), "\xad": None}
)


def normalize_characters(form: str) -> str:
    """Return `form` with ASCII quotation marks, composed accents, and no ligatures or soft hyphens."""
    if form.isascii():
        return form.replace("`", "'")
    return normalize("NFKC", form.translate(_ASCII_PUNCTUATION)).replace(" ", "") or form


@lru_cache(WORD_CACHE_SIZE)
def lemmatize(form: str, tag: str) -> str:
    """Return the lemma of `form` under the Penn `tag`, in lower case except for proper nouns and "I".

    >>> lemmatize("leaves", "NNS"), lemmatize("leaves", "VBZ"), lemmatize("Indians", "NNPS")
    ('leaf', 'leave', 'Indian')
    """
    form = normalize_characters(form)
    if tag == "NNP":
        return form
    if tag == "NNPS" and form[-1] == "s" and form[:-1].isupper():  # MPs
        return form[:-1]
    word = form.lower()
    if tag in _CLOSED_CLASS_LEMMAS:
        return _CLOSED_CLASS_LEMMAS[tag].get(word, word)
    if tag.startswith("VB") and word in _AUXILIARY_LEMMAS:
        return _AUXILIARY_LEMMAS[word]
    if tag in ("VB", "VBP"):  # the tense may be mistagged, as in "the dog bit"
        return _load_exceptions()["only-past"].get(word, word)
    if (pos := POS_BY_INFLECTED_TAG.get(tag)) is None:
        return word
    for ending, gerund_ending in _GERUND_RESPELLINGS.get(tag, ()):
        if word.endswith(ending) and len(word) > len(ending):
            return lemmatize(word.removesuffix(ending) + gerund_ending, "VBG")
    prefix, hyphen, head = word.rpartition("-")
    exceptions = _load_exceptions()[EXCEPTION_SECTIONS[pos]]
    lemma = prefix + hyphen + (exceptions.get(head) or lemmatize_by_rules(head, pos))
    if tag != "NNPS":
        return lemma
    if word.startswith(lemma):
        return form[: len(lemma)]
    return lemma.upper() if form.isupper() else form[0] + lemma[1:]


def lemmatize_by_rules(form: str, pos: str) -> str:
    """Return the lemma of the lower-case `form` by the first matching rule of `pos`, ignoring exceptions."""
    lemmas = (rule.make_lemma(form, rule.lemmatize_after) for rule in RULES_BY_POS[pos])
    return next(filter(None, lemmas), form)


def list_candidate_lemmas(form: str, pos: str) -> list[str]:
    """List every lemma that the lower-case `form` could have, most likely first. Some may not be words.

    >>> list_candidate_lemmas("tried", "verb"), list_candidate_lemmas("wives", "noun")
    (['try', 'trie', 'tri'], ['wife'])
    """
    if form in MISLEADING_FORMS.get(pos, ()):
        return [MISLEADING_FORMS[pos][form]]
    return [lemma for lemma in _propose_lemmas(form, pos) if len(lemma) > 1]


def list_regular_plurals(noun: str) -> list[str]:
    """List the forms that the rules could reduce to `noun`. "bases" is one of "base", whatever else it may be."""
    rules = [rule for rule in RULES_BY_POS["noun"] if noun.endswith(rule.lemma_suffix)]
    forms = dict.fromkeys(noun.removesuffix(rule.lemma_suffix) + rule.form_suffix for rule in rules)
    plurals = [form for form in forms if noun in _propose_lemmas(form, "noun")]
    return [form for form in plurals if form not in MISLEADING_FORMS["noun"]]


def detect_inflection(form: str, lemma: str, pos: str, follows_auxiliary: bool = False) -> Inflection:
    """Return the inflection of `lemma` that `form` is. `follows_auxiliary` refers to "be", "have" or "get"."""
    if pos == "verb":
        if form != lemma and form.endswith("ing"):
            return Inflection.GERUND
        if follows_auxiliary:
            return Inflection.PARTICIPLE
        if form in (lemma, "am", "are"):
            return Inflection.BASE
        return Inflection.THIRD_PERSON if form.endswith("s") and form != "was" else Inflection.PAST
    if pos == "noun" and (form != lemma or form in _INVARIANT_LEMMAS[Inflection.PLURAL]):
        return Inflection.PLURAL
    if pos == "adjective" and form != lemma:
        return Inflection.SUPERLATIVE if form.endswith("st") else Inflection.COMPARATIVE
    return Inflection.BASE


def inflect(lemma: str, inflection: Inflection, attested_forms: Sequence[str] = ()) -> str:
    """Inflect the single word `lemma`, preferring an attested form to the regular one.

    Args:
        attested_forms: a corpus's forms of `lemma`, most frequent first, as from `Lexicon.get_attested_forms`.

    >>> inflect("try", Inflection.PAST), inflect("bite", Inflection.PARTICIPLE), inflect("apt", Inflection.SUPERLATIVE)
    ('tried', 'bitten', 'most apt')
    """
    if inflection is Inflection.BASE or lemma in _INVARIANT_LEMMAS.get(inflection, ()):
        return lemma
    if lemma in _SUPPLETIVE_FORMS.get(inflection, ()):
        return _SUPPLETIVE_FORMS[inflection][lemma]
    suffix = _REQUIRED_SUFFIXES.get(inflection, "")
    forms = [form for form in attested_forms if form != lemma and form.isalpha() and form.endswith(suffix)]
    if inflection in (Inflection.PAST, Inflection.PARTICIPLE):
        forms = _rank_past_forms(lemma, forms, inflection)
    if forms:
        return forms[0]
    if inflection in (Inflection.COMPARATIVE, Inflection.SUPERLATIVE):
        return f"{'more' if inflection is Inflection.COMPARATIVE else 'most'} {lemma}"
    return inflect_by_rules(lemma, inflection)


def inflect_by_rules(lemma: str, inflection: Inflection) -> str:
    """Return the regular form of `lemma`, ignoring exceptions. A final consonant is never doubled."""
    for rule in SUFFIX_RULES.get(Inflection.PAST if inflection is Inflection.PARTICIPLE else inflection, ()):
        if (stem := _match_stem(lemma, rule.lemma_suffix, rule.inflect_after)) is not None:
            return stem + rule.form_suffix
    return lemma


def choose_indefinite_article(word: str) -> str:
    """Return "a" or "an" by the initial sound of `word`.

    >>> [choose_indefinite_article(word) for word in ("owl", "hour", "union", "uncle")]
    ['an', 'an', 'a', 'an']
    """
    word = word.lower()
    has_glide = re.match(r"eu|ewe|once|one\b|u[bkrst][aeiou]|uni(?![mn]|de)", word)
    has_vowel = word[:1] in "aeiou" and not has_glide
    return "an" if has_vowel or word.startswith(("heir", "honest", "hono", "hour")) else "a"


def learn_suffix_rules(form_lemma_pairs: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Return the most frequent (form suffix, lemma suffix) pairs, such as ("ies", "y"), in any language."""
    rule_counts: Counter[tuple[str, str]] = Counter()
    for form, lemma in form_lemma_pairs:
        stem_length = len(commonprefix([form, lemma]))
        if 2 <= stem_length < len(form):
            rule_counts[form[stem_length:], lemma[stem_length:]] += 1
    min_count = max(2, rule_counts.total() // 100)
    return [rule for rule, count in rule_counts.most_common(_MAX_LEARNED_RULES) if count >= min_count]


def _match_stem(word: str, suffix: str, stem_pattern: str | None) -> str | None:
    if stem_pattern is None or not word.endswith(suffix):
        return None
    stem = word.removesuffix(suffix)
    return stem if re.search(f"(?:{stem_pattern})$", stem) else None


def _propose_lemmas(form: str, pos: str) -> Iterator[str]:
    return filter(None, (rule.make_lemma(form, rule.propose_after) for rule in RULES_BY_POS[pos]))


def _rank_past_forms(lemma: str, attested_forms: list[str], inflection: Inflection) -> list[str]:
    """Return the known past and participle of `lemma`, with the one for `inflection` first."""
    forms = [form for form in attested_forms if not form.endswith(("s", "ing"))]
    exceptions = _load_exceptions()["verb"].items()
    irregular_forms = [form for form, base in exceptions if base == lemma and not form.endswith(("s", "ing"))]
    if not forms or forms[0] in irregular_forms:
        # A corpus may lack a form of a strong verb, or have an incorrect one such as "goed".
        forms = list(dict.fromkeys([*(form for form in forms if form in irregular_forms), *irregular_forms]))
    # The suffix distinguishes "bitten" from "bit", and "sung" from "sang".
    suffixes = ("en", "wn", "orn", "ne", "ung", "unk", "um", "un")
    is_participle = inflection is Inflection.PARTICIPLE
    return sorted(forms[:2], key=lambda form: form.endswith(suffixes), reverse=is_participle)


@cache
def _load_exceptions() -> dict[str, dict[str, str]]:
    """Return section -> form -> lemma. Each line is a section name, then alternating forms and lemmas."""
    lines = [line for line in EXCEPTIONS_PATH.read_text(encoding="utf-8").splitlines() if line[0] != "#"]
    return {section: _parse_pairs(pairs) for section, _, pairs in (line.partition(" ") for line in lines)}
