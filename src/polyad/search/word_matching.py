"""Match a query word against a corpus's verbs, nouns and names."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from polyad.arrays import Array, Ints
from polyad.grammar.lexicon import normalize_form
from polyad.grammar.morphology import list_regular_plurals
from polyad.search.bundled_model import load_english_lemmatizer
from polyad.search.dictionary_lemmas import load_dictionary_lemmatizer
from polyad.search.index import EventIndex
from polyad.search.names import build_match_key

_ARTICLES = {"the", "a", "an", "der", "die", "das", "den", "dem", "ein", "eine", "einen", "einem"}
_MIN_LEMMA_PROPORTION = 0.1  # a form matches each lemma that has this proportion of its occurrences
_MAX_SUGGESTIONS = 3
_MAX_SPELLING_CANDIDATES = 50_000  # the most frequent lemmas are compared with a misspelled word
_MIN_SPELLING_SIMILARITY = 0.6


@dataclass(frozen=True)
class WordMatch:
    lemmas: list[str]  # the lemmas searched for
    fillers: Array  # a mask over filler ids


def match_word(index: EventIndex, query: str, pos: str) -> WordMatch:
    """Match a verb, preposition or noun in any of its forms. A noun also matches the end of a name or compound."""
    words = normalize_form(query).split()
    form = " ".join(words)
    if pos != "noun":
        lemma_ids = _lemmatize_form(index, form, [pos])
        return WordMatch(index.decode_lemmas(lemma_ids).to_list() or [form], has_lemma(index, lemma_ids))
    if index.aliases and (name := index.aliases.name_by_alias.get(form)):
        return WordMatch([name], has_lemma(index, find_lemma_ids(index, [name], ["noun"])))
    if len(words) > 1 and words[0] in _ARTICLES:
        without_article = match_word(index, query.split(maxsplit=1)[1], pos)
        return WordMatch(without_article.lemmas, without_article.fillers | _match_name(index, words).fillers)
    if len(words) > 1 or not form.isalnum():
        return _match_name(index, words)
    # "US" must not match "us".
    is_acronym = query.isupper() and len(query) > 1 and len(_find_word_rows(index, form, ["noun"])) > 0
    return _match_noun(index, form, ["noun", "number"] if is_acronym else ["noun", "number", "pronoun"])


def has_lemma(index: EventIndex, lemma_ids: Ints) -> Array:
    """Return a mask of the fillers whose lemma is in `lemma_ids`."""
    lemma_mask = np.zeros(len(index.lemmas) + 1, bool)
    lemma_mask[lemma_ids] = True
    filler_mask: Array = lemma_mask[index.filler_lemma_ids]
    return filler_mask


def find_lemma_ids(index: EventIndex, lemmas: list[str], pos_tags: list[str]) -> Ints:
    """Return the rows of `index.lemmas` whose text is in `lemmas` and whose part of speech is in `pos_tags`."""
    mask = index.lemmas["lemma"].is_in(lemmas) & index.lemmas["kind"].is_in(pos_tags)
    return np.flatnonzero(mask.to_numpy())


def map_forms_to_lemmas(index: EventIndex, queries: list[str], pos: str) -> dict[str, str]:
    """Map each of `queries` to its lemma in the corpus, if any. For a long list, this is faster than `match_word`."""
    lemmas = index.lemmas.with_row_index("row").filter(kind=pos)
    corpus_lemmas = set(lemmas["lemma"])
    words = index.words.join(lemmas.select(lemma=pl.col("row").cast(pl.Int32), text="lemma"), "lemma")
    top_lemma_by_form = dict(words.sort("count", "text").select("form", "text").iter_rows())

    lemma_by_query = {}
    for query in queries:
        form = normalize_form(query)
        head, space, particle = form.partition(" ")
        stems = _list_query_lemmas(index, pos, head)
        candidates = [form, top_lemma_by_form.get(form, form), *(stem + space + particle for stem in stems)]
        if matches := [lemma for lemma in candidates if lemma in corpus_lemmas]:
            lemma_by_query[query] = matches[0]
    return lemma_by_query


def list_suggestions(index: EventIndex, query: str, pos: str) -> list[str]:
    """List corpus lemmas to suggest for an unmatched `query`, such as "was arrested", "arest" or "arrest*"."""
    from rapidfuzz import process
    from rapidfuzz.distance import OSA

    text = normalize_form(query).strip()
    lemmas = index.lemmas.filter(kind=pos).sort("count", descending=True, maintain_order=True)["lemma"]
    suggestions: list[str] = []
    for word in reversed(re.findall(r"\w+", text)):  # the last word is the main verb or the head
        suggestions += index.decode_lemmas(_lemmatize_form(index, word, [pos])).to_list()
    if text.endswith("*"):
        suggestions += (
            lemmas.filter(lemmas.str.starts_with(text.rstrip("*"))).head(_MAX_SUGGESTIONS).to_list()
        )
    if not suggestions:
        candidates, scorer = lemmas.head(_MAX_SPELLING_CANDIDATES).to_list(), OSA.normalized_similarity
        matches = process.extract(text, candidates, scorer=scorer, score_cutoff=_MIN_SPELLING_SIMILARITY)
        suggestions = [word for word, *_ in matches]
    return list(dict.fromkeys(suggestions))[:_MAX_SUGGESTIONS]


def _match_noun(index: EventIndex, form: str, pos_tags: list[str]) -> WordMatch:
    """Match the single word `form` against each filler's representative word and syntactic head."""
    lemma_ids = _lemmatize_form(index, form, pos_tags)
    word_mask = index.words["lemma"].is_in(lemma_ids.tolist()).to_numpy(writable=True)
    word_mask[_find_word_rows(index, form, pos_tags)["word"].to_numpy()] = True
    if index.is_english:
        word_mask[_find_plural_word_ids(index, form)] = True
    has_word = word_mask[index.read_column("filler_word")] | word_mask[index.read_column("filler_head")]
    lemmas = index.decode_lemmas(lemma_ids).unique(maintain_order=True).to_list()
    return WordMatch(lemmas or [form], has_lemma(index, lemma_ids) | np.append(has_word, False))


def _find_plural_word_ids(index: EventIndex, noun: str) -> Ints:
    """Return the ids of the English plurals of `noun`. "Williams", which is its own lemma, is not a plural."""
    words = index.words.with_row_index("word").filter(pl.col("form").is_in(list_regular_plurals(noun)))
    is_inflected = words["form"] != index.lemmas["lemma"].gather(words["lemma"])
    return words["word"].filter(is_inflected | words["form"].str.ends_with("men")).to_numpy()


def _match_name(index: EventIndex, words: list[str]) -> WordMatch:
    """Match a multiword name whose last word may be inflected: "police officers", "Bank of Leeds", "Jean-Luc"."""
    query = " ".join(words)
    filler_mask = has_lemma(index, find_lemma_ids(index, [query], ["noun", "number"]))
    # Otherwise "arrest*" would match as "arrest", and the count would look like a wildcard's.
    if re.search(r"[*?%]", query):
        return WordMatch([query], filler_mask)

    *modifiers, head = words
    lemma_ids = _lemmatize_form(index, head, ["noun"])
    head_forms = {head, *index.words.filter(pl.col("lemma").is_in(lemma_ids.tolist()))["form"]}
    variants = pl.Series([" ".join([*modifiers, form]) for form in sorted(head_forms)])
    name, tail = pl.col("name"), pl.col("tail")
    is_match = pl.repeat(False, pl.len())
    for key in filter(None, pl.select(build_match_key(pl.lit(variants))).to_series()):
        # "Ada King" matches "Dr Ada King", but "Leeds" must not match "Bank of Leeds" by its tail alone.
        is_longer_than_tail = (tail != "") & (tail.str.len_bytes() < len(key.encode()))
        is_match |= name.str.ends_with(key) | (is_longer_than_tail & (name + tail).str.ends_with(key))
    has_name = index.scan_table("names").select(is_match).collect(engine="streaming").to_series().to_numpy()
    return WordMatch([query], filler_mask | np.append(has_name, False))


def _find_word_rows(index: EventIndex, form: str, pos_tags: list[str]) -> pl.DataFrame:
    """Return the rows of `index.words` with `form` and one of `pos_tags`, with their ids in the column `word`."""
    words = index.words.with_row_index("word").filter(form=form)
    return words.filter(index.lemmas["kind"].gather(words["lemma"]).is_in(pos_tags))


def _lemmatize_form(index: EventIndex, form: str, pos_tags: list[str]) -> Ints:
    """Return the lemma ids of `form`. If the corpus has the form, it supplies them, in any language."""
    words = _find_word_rows(index, form, pos_tags)
    min_count = _MIN_LEMMA_PROPORTION * int(words["count"].sum())
    exact_ids = find_lemma_ids(index, [form], pos_tags)
    if pos_tags == ["verb"] and int(index.lemmas["count"].gather(exact_ids).sum()) > min_count:
        return exact_ids  # "found" is itself a verb lemma, so it does not match "find"
    frequent_ids = words.filter(pl.col("count") >= min_count)["lemma"]
    lemma_ids = np.array(sorted({*frequent_ids, *exact_ids.tolist()}), np.int64)
    if len(lemma_ids) or pos_tags[0] not in ("noun", "verb"):
        return lemma_ids

    # The form is not in the corpus, which may have "give up" for "gave up", or another form of the word.
    head, space, particle = form.partition(" ")
    stems = index.decode_lemmas(_find_word_rows(index, head, pos_tags)["lemma"].to_numpy()).to_list()
    for stem in stems + _list_query_lemmas(index, pos_tags[0], head):
        if len(stem_ids := find_lemma_ids(index, [stem + space + particle], pos_tags)):
            return stem_ids
    return lemma_ids


def _list_query_lemmas(index: EventIndex, pos: str, form: str) -> list[str]:
    """List the lemmas to try for a `form` that the corpus lacks."""
    if index.is_english:
        return load_english_lemmatizer().list_query_lemmas(pos, form)
    return load_dictionary_lemmatizer(index.language).list_query_lemmas(pos, form) if index.language else []
