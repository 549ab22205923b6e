"""Construction of the table of forms that the suffix rules lemmatize incorrectly."""

from collections import Counter
from pathlib import Path

import polars as pl

from polyad.grammar.morphology import EXCEPTION_SECTIONS, POS_BY_INFLECTED_TAG, lemmatize_by_rules
from polyad.training.reader.wordnet import WordNet

_HEADER = """# Words whose lemmas the rules in morphology.py get wrong. Written by `python -m polyad.training.reader`.
# Derived from WordNet 3.0, Copyright 2006 by Princeton University: see reading/parser/wordnet-licence.txt.
"""
_WORDNET_POS = {"noun": "noun", "verb": "verb", "adjective": "adj"}
_BASE_TAGS = {"noun": ("NN",), "verb": ("VB", "VBP"), "adjective": ("JJ",)}
# (form suffix, lemma suffix), to look up in WordNet. Independent of the rules whose errors the table corrects.
_S_SUFFIXES = [("s", ""), ("ses", "s"), ("xes", "x"), ("zes", "z"), ("hes", "h"), ("oes", "o"), ("ies", "y")]
_SUFFIXES = {
    "noun": [*_S_SUFFIXES, ("men", "man")],
    "verb": [*_S_SUFFIXES, ("ied", "y"), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e")],
    "adjective": [("er", ""), ("er", "e"), ("est", ""), ("est", "e")],
}
# Forms for which WordNet and frequency give the wrong lemma.
_OVERRIDES = {
    "noun": {"men": "man", **{word: word for word in "clothes data means media people thanks".split()}},
    "verb": {},
    "adjective": {
        "better": "good",
        "best": "good",
        **{word: word for word in "more most less least".split()},
    },
}
_IRREGULAR_WEIGHT = 5  # multiplies the count of a lemma that WordNet lists for the form
_PLURAL_LEMMA_RATIO = 50  # a plural this many times more frequent than its singular is its own lemma

_Counts = Counter[tuple[str, str]]  # by word and tag


def write_lemma_table(path: Path, table: pl.DataFrame, wordnet: WordNet) -> None:
    """Write one line per section: a name, then form-lemma pairs. `table` has the columns `key`, `tag` and `count`."""
    counts = Counter({(key, tag): count for key, tag, count in table.select("key", "tag", "count").rows()})
    sections = {name: _find_exceptions(pos, counts, wordnet) for pos, name in EXCEPTION_SECTIONS.items()}
    sections["only-past"] = _find_irregular_pasts(counts, wordnet)
    lines = [
        " ".join([name, *(f"{form} {lemma}" for form, lemma in sorted(lemmas.items()))]) + "\n"
        for name, lemmas in sections.items()
    ]
    path.write_text(_HEADER + "".join(lines), encoding="utf-8", newline="\n")


def _find_exceptions(pos: str, counts: _Counts, wordnet: WordNet) -> dict[str, str]:
    """Return form -> lemma for the inflected forms of `pos` that the rules lemmatize incorrectly."""
    forms = {key for key, tag in counts if POS_BY_INFLECTED_TAG.get(tag) == pos and counts[key, tag] > 1}
    forms |= wordnet.irregular[_WORDNET_POS[pos]].keys()
    if pos == "verb":
        forms |= {verb.removesuffix("e") + suffix for verb in wordnet.words[pos] for suffix in ("ed", "ing")}
    lemmas = {form: _choose_lemma(form, pos, counts, wordnet) for form in forms if form.isalpha()}
    lemmas |= _OVERRIDES[pos]
    return {form: lemma for form, lemma in lemmas.items() if lemma and lemma != lemmatize_by_rules(form, pos)}


def _find_irregular_pasts(counts: _Counts, wordnet: WordNet) -> dict[str, str]:
    """Return form -> lemma for pasts such as "ate", which are not base forms, and so apply under any verb tag."""
    return {
        form: lemmas[0]
        for form, lemmas in wordnet.irregular["verb"].items()
        if counts[form, "VBD"] and form not in wordnet.words["verb"] and not form.endswith(("ed", "ing", "s"))
    }


def _choose_lemma(form: str, pos: str, counts: _Counts, wordnet: WordNet) -> str | None:
    """Return the most frequent WordNet word that `form` could be an inflection of, or None."""
    words, irregular = wordnet.words[_WORDNET_POS[pos]], wordnet.irregular[_WORDNET_POS[pos]]

    def score_lemma(word: str) -> int:
        count = sum(counts[word, tag] for tag in _BASE_TAGS[pos])
        return _IRREGULAR_WEIGHT * count if word in irregular.get(form, ()) else count

    candidates = [word for word in irregular.get(form, ()) if word.isalpha()]
    if pos == "noun" or not candidates:
        for form_suffix, lemma_suffix in _SUFFIXES[pos]:
            word = form.removesuffix(form_suffix) + lemma_suffix
            # "hop" gives "hopped", so "hoped" is from "hope".
            would_double = word + word[-1:] + form_suffix in irregular and word + "e" in words
            if form.endswith(form_suffix) and word in words and not would_double:
                candidates.append(word)
    best_lemma = max(candidates, key=score_lemma, default=None)
    if best_lemma is None:
        return form if form in words else None  # as "put"
    is_plural_lemma = form in words and counts[form, "NNS"] > _PLURAL_LEMMA_RATIO * score_lemma(best_lemma)
    return form if pos == "noun" and is_plural_lemma else best_lemma  # as "species"
