"""Map a corpus's tokens and a query word to a model's lexicon, through the lemmas of the search index.

The index has corrected the parser's lemmas, so `shift` counts the same forms of a word as a search does.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from polyad.corpus.shard import build_forest
from polyad.corpus.store import StoredShard
from polyad.grammar.forest import NODE_POS, POS_IDS, ROLE_IDS, Forest, NounType
from polyad.grammar.lexicon import Lexicon, normalize_user_input
from polyad.reading.inputs.lookup import lookup_words
from polyad.search.index import EventIndex
from polyad.search.word_matching import match_word

SHIFT_POS = ("noun", "verb", "adjective")


class LexiconWord(NamedTuple):
    pos: str
    word_id: int


def lookup_query_word(
    index: EventIndex, lexicon: Lexicon, word: str, pos_tags: Sequence[str]
) -> list[LexiconWord]:
    """Return the entries of `word` for each of `pos_tags`. Raise UnknownWordError if there are none."""
    form = normalize_user_input(word)
    index = replace(index, aliases=None)  # an alias selects events, and has no senses
    entries = []
    for pos in pos_tags:
        match = match_word(index, word, pos)
        # The index lacks a word that is in no event or description, such as the first noun of a compound.
        lemmas = match.lemmas if match.fillers.any() else _list_parser_lemmas(index, form, pos) or [form]
        # `find` alone would take "united states" for "united".
        word_ids = [
            lexicon.find(pos, lemma, lemma) for lemma in lemmas if lexicon.find_exact(lemma, pos) >= 0
        ]
        entries += [LexiconWord(pos, word_id) for word_id in dict.fromkeys(word_ids)]
    if not entries:
        raise lexicon.make_unknown_word_error(form, pos_tags[0] if len(pos_tags) == 1 else None)
    return entries


def _list_parser_lemmas(index: EventIndex, form: str, pos: str) -> list[str]:
    has_form = (pl.col("form").str.to_lowercase() == form) & (pl.col("kind").replace("name", "noun") == pos)
    shards = index.open_corpus().shards
    return sorted({lemma for shard in shards for lemma in shard.read("words").filter(has_form)["lemma"]})


def find_frequent_words(
    index: EventIndex, lexicon: Lexicon, pos_tags: Sequence[str], min_count: int
) -> list[LexiconWord]:
    """Return the lexicon's words with `min_count` occurrences, most frequent first, except names and pronouns."""
    counts: Counter[LexiconWord] = Counter()
    for forest in iter_forests(index, lexicon):
        is_word = (forest.word_ids >= 0) & np.isin(forest.noun_types, [NounType.COMMON, NounType.NAME])
        for pos in pos_tags:
            word_counts = np.bincount(forest.word_ids[is_word & forest.has_pos(pos)])
            for word_id in np.flatnonzero(word_counts).tolist():
                if not (pos == "noun" and lexicon.names[word_id]):
                    counts[LexiconWord(pos, word_id)] += int(word_counts[word_id])
    return [word for word, count in counts.most_common() if count >= min_count]


def iter_forests(index: EventIndex, lexicon: Lexicon) -> Iterator[Forest]:
    """Yield the sentences of each shard, with the word ids of `lexicon`."""
    lemmas = index.lemmas.select("kind", "lemma")[index.words["lemma"]]
    indexed_words = index.words.select("form", "count").hstack(lemmas).sort("count", "lemma")
    for shard in index.open_corpus().shards:
        yield lookup_words(_build_normalized_forest(shard, indexed_words), lexicon)


def _build_normalized_forest(shard: StoredShard, indexed_words: pl.DataFrame) -> Forest:
    """Return the shard's forest with the lemmas of `indexed_words` (form, count, kind, lemma; by ascending count)."""
    forest = build_forest(shard)
    terms, forms = shard.read("terms", "lemma")["lemma"], shard.read("words", "form")["form"]
    form_ids = shard.read("tokens", "word")["word"].to_numpy()[forest.positions].astype(np.int64)

    # A tagger takes the "Federal" of "Federal Government" for a name.
    nominal_words = indexed_words.filter(pl.col("kind").is_in(["noun", "adjective"]))
    adjectives = nominal_words.unique("form", keep="last").filter(kind="adjective")["form"]
    has_adjective_form = forms.str.to_lowercase().is_in(adjectives.implode()).to_numpy()[form_ids]
    is_adjective = (
        has_adjective_form & (forest.noun_types == NounType.NAME) & forest.has_role("modifier", "adjective")
    )
    pos_ids, roles, noun_types = forest.pos_ids.copy(), forest.roles.copy(), forest.noun_types.copy()
    pos_ids[is_adjective], roles[is_adjective] = POS_IDS["adjective"], ROLE_IDS["adjective"]
    noun_types[is_adjective] = NounType.COMMON

    # Look up each distinct (form, term, part of speech) only once.
    shape = len(forms), len(terms), len(NODE_POS)
    keys, entry_ids = np.unique(
        np.ravel_multi_index((form_ids, forest.word_ids, pos_ids), shape), return_inverse=True
    )
    entry_forms, entry_terms, entry_pos = np.unravel_index(keys, shape)
    forms = forms.gather(entry_forms)
    entries = pl.DataFrame(
        {
            "form": forms.str.to_lowercase(),
            "kind": pl.Series(NODE_POS).gather(entry_pos),
            "term": terms.gather(entry_terms),
        }
    )
    candidates = indexed_words.group_by("form", "kind").agg(lemmas="lemma")
    term, lemmas = pl.col("term"), pl.col("lemmas")
    # A form keeps the parser's lemma if the index has it too ("saw"), and a verb keeps its particle.
    is_kept = (
        lemmas.is_null() | lemmas.list.contains(term) | (pl.col("kind") == "verb") & term.str.contains(" ")
    )
    entries = entries.join(candidates, ["form", "kind"], "left", maintain_order="left")
    normalized = entries.select(pl.when(is_kept).then(term).otherwise(lemmas.list.last())).to_series()
    return replace(
        forest,
        pos_ids=pos_ids,
        roles=roles,
        noun_types=noun_types,
        surface_form_ids=entry_ids,
        forms=forms.to_list(),
        lemmas=normalized.to_list(),
    )
