"""Find the attributive adjectives that the store's `pairs` omit because a word is tagged as a name.

Taggers take most capitalized words for names, as in "the hostile Indians" and "the Federal Government".
"""

from collections.abc import Callable

import numpy as np
import polars as pl

from polyad.arrays import Array, Ints
from polyad.search.bundled_model import load_english_lemmatizer
from polyad.search.names import ShardTables

_MAX_CONJUNCTS = 5


def find_name_attributes(tables: ShardTables) -> pl.DataFrame:
    """Return the token positions (`modifier`, `noun`) of adjectives that modify a name, or are tagged as one."""
    tokens, words = tables["tokens"], tables["words"]
    word_ids, relation_ids = tokens["word"].to_numpy(), tokens["relation"].to_numpy()
    heads = np.arange(len(tokens)) + tokens["head"].to_numpy()

    def match_pos(*pos_tags: str) -> Array:
        return words["kind"].is_in(pos_tags).to_numpy().take(word_ids)

    def match_roles(*roles: str) -> Array:
        return tables["relations"]["role"].is_in(roles).to_numpy().take(relation_ids)

    is_name = match_pos("name")
    is_attribute = match_roles("adjective") & match_pos("adjective", "verb") & is_name[heads]
    modifiers = np.flatnonzero(is_attribute)
    nouns = heads[modifiers]

    # "hostile and warlike Indians": a conjunct depends on the first adjective, or on the previous one.
    is_conjunct = match_roles("conjunct") & match_pos("adjective")
    conjuncts = ancestors = np.flatnonzero(is_conjunct)
    for _ in range(_MAX_CONJUNCTS):
        ancestors = np.where(is_conjunct[ancestors], heads[ancestors], ancestors)
    modifiers = np.append(modifiers, conjuncts[is_attribute[ancestors]])
    nouns = np.append(nouns, heads[ancestors[is_attribute[ancestors]]])

    is_before_noun = (heads > np.arange(len(tokens))) & match_pos("noun", "name")[heads]
    names = np.flatnonzero(is_name & match_roles("adjective", "compound") & is_before_noun)
    english = load_english_lemmatizer()
    forms = words["form"].str.to_lowercase()

    def match_forms(positions: Ints, predicate: Callable[[str], bool]) -> Array:
        distinct_ids, inverse = np.unique(word_ids[positions], return_inverse=True)
        return np.array([predicate(form) for form in forms.gather(distinct_ids)], bool)[inverse]

    names = names[match_forms(names, english.is_mostly_adjective)]
    names = names[match_forms(heads[names], english.is_common_noun)]  # not "Frank Churchill"
    pairs = pl.DataFrame({"modifier": np.append(modifiers, names), "noun": np.append(nouns, heads[names])})
    return pairs.cast(tables["pairs"].schema).join(
        tables["pairs"], pairs.columns, "anti", maintain_order="left"
    )
