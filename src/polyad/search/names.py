"""Extract the full name or compound that a noun heads, such as "Ada King" or "Bank of Leeds"."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import polars as pl

from polyad.arrays import Array, Ints

ShardTables: TypeAlias = Mapping[str, pl.DataFrame]

_MAX_NAME_TOKENS = 12  # a longer name is a parse error
_NAME_PREPOSITIONS = ["of", "for", "de", "von", "van"]  # not "in": "Ann in Leeds" is two names


class _Tokens:
    """A shard's tokens. Every array has one value per token."""

    def __init__(self, tables: ShardTables) -> None:
        self.tables = tables
        self.positions = np.arange(len(tables["tokens"]))
        self.heads = self.positions + tables["tokens"]["head"].to_numpy()
        self.word_ids = tables["tokens"]["word"].to_numpy()
        self.is_name = self.match_words(pl.col("kind") == "name")

    def match_words(self, condition: pl.Expr) -> Array:
        return self.tables["words"].select(condition).to_series().to_numpy().take(self.word_ids)

    def match_relations(self, condition: pl.Expr) -> Array:
        mask = self.tables["relations"].select(condition).to_series().to_numpy()
        return mask.take(self.tables["tokens"]["relation"].to_numpy())

    def has_role(self, *roles: str) -> Array:
        return self.match_relations(pl.col("role").is_in(roles))


def extract_names(tables: ShardTables, nouns: Ints) -> pl.DataFrame:
    """Return a row for each token position in `nouns`, with these columns.

    name    the surface text of the compound that it heads: "Ada King", "police officers", "Bank"
    tail    the rest of a name after the compound: "of Leeds", the "9" of "Apollo 9"
    last    the position of the representative word: the last word of a proper name, and otherwise the head
    """
    tokens = _Tokens(tables)
    starts, ends = _find_compound_spans(tokens.heads, _mask_compound_dependents(tokens))
    tail_ends = _find_tail_ends(tokens, starts, ends)[nouns]
    starts, ends = starts[nouns], ends[nouns]
    is_too_long = ends - starts >= _MAX_NAME_TOKENS
    representatives = np.where(tokens.is_name[ends] & ~is_too_long, ends, nouns)
    names = _join_spans(tokens, np.where(is_too_long, nouns, starts), np.where(is_too_long, nouns, ends))
    tails = _join_spans(tokens, ends + 1, tail_ends)
    return pl.DataFrame({"last": representatives, "name": names, "tail": tails})


def _mask_compound_dependents(tokens: _Tokens) -> Array:
    """Return a mask of the tokens that belong to their head's name or compound."""
    is_capitalized = tokens.match_words(pl.col("form").str.contains(r"^\p{Lu}"))
    is_name_adjective = tokens.has_role("adjective") & is_capitalized & tokens.is_name[tokens.heads]
    # TIGER has no dedicated label for the name in "Frau Berger".
    is_singular = ~pl.col("features").str.contains("Number=Plur")
    is_possible_title = tokens.match_words(pl.col("kind").is_in(["noun", "name"]) & is_singular)
    is_after_title = is_possible_title[tokens.heads] & (tokens.heads < tokens.positions)
    is_titled_name = tokens.match_relations(pl.col("label") == "nk") & tokens.is_name & is_after_title
    mask: Array = tokens.has_role("compound", "name_part") | is_name_adjective | is_titled_name
    return mask


def _find_compound_spans(heads: Ints, is_compound_dependent: Array) -> tuple[Ints, Ints]:
    """Return the inclusive start and end of each token's compound, including nested compounds."""
    starts = np.arange(len(heads))
    ends = starts.copy()
    dependents = np.flatnonzero(is_compound_dependent)
    ancestors: Ints = dependents
    for _ in range(_MAX_NAME_TOKENS):
        ancestors = heads[ancestors]
        np.minimum.at(starts, ancestors, dependents)
        np.maximum.at(ends, ancestors, dependents)
        is_nested = is_compound_dependent[ancestors]
        dependents, ancestors = dependents[is_nested], ancestors[is_nested]
    return starts, ends


def _find_tail_ends(tokens: _Tokens, starts: Ints, ends: Ints) -> Ints:
    """Return the last position of each token's tail, or of its compound (`starts`, `ends`) if it has no tail."""
    heads = tokens.heads
    tail_ends = ends.copy()

    # "Bank of (the) Leeds": a name, a preposition and a second name, all adjacent.
    is_oblique = tokens.has_role("preposition_object", "oblique")
    second_names = np.flatnonzero(tokens.is_name & is_oblique & (starts > 1))
    previous = starts[second_names] - 1
    prepositions = np.where(tokens.has_role("determiner")[previous], previous - 1, previous)
    # Some schemes attach the second name to the preposition, and others to the first name.
    first_names = np.where(heads[second_names] == prepositions, heads[prepositions], heads[second_names])
    is_name_preposition = tokens.match_words(pl.col("lemma").is_in(_NAME_PREPOSITIONS))[prepositions]
    is_joined = is_name_preposition & tokens.is_name[first_names] & (ends[first_names] == prepositions - 1)
    tail_ends[first_names[is_joined]] = ends[second_names[is_joined]]

    # "Apollo 9": a numeral directly after its name.
    is_after_name = (heads == tokens.positions - 1) & tokens.is_name[heads]
    numerals = np.flatnonzero(tokens.match_words(pl.col("kind") == "number") & is_after_name)
    tail_ends[heads[numerals]] = np.maximum(numerals, tail_ends[heads[numerals]])
    return tail_ends


def _join_spans(tokens: _Tokens, starts: Ints, ends: Ints) -> pl.Series:
    """Return the text of each inclusive span, or "" if it is empty or exceeds _MAX_NAME_TOKENS."""
    forms = tokens.tables["words"]["form"]
    lengths = np.where(ends - starts < _MAX_NAME_TOKENS, ends - starts + 1, 0)
    # Fast path: most spans are one word.
    first_words = pl.Series(tokens.word_ids[np.minimum(starts, ends)])
    texts = forms.gather(first_words.set(pl.Series(lengths != 1), None)).fill_null("")
    lengths[lengths == 1] = 0
    if not lengths.any():
        return texts

    span_ids = np.repeat(np.arange(len(starts)), lengths)
    offsets = np.arange(len(span_ids)) - (np.cumsum(lengths) - lengths)[span_ids]
    positions = starts[span_ids] + offsets
    separators = tokens.tables["tokens"]["joined"].gather(positions).replace_strict({True: "", False: " "})
    words = pl.DataFrame({"span": span_ids, "text": forms.gather(tokens.word_ids[positions]) + separators})
    joined = words.group_by("span").agg(pl.col("text").str.join("").str.strip_chars())
    return texts.scatter(joined["span"], joined["text"])


def build_match_key(text: pl.Expr) -> pl.Expr:
    """Normalize `text` to lower-case words with a space before each, so that "Jean-Luc" matches "jean luc"."""
    lower_case = " " + text.str.normalize("NFC").str.to_lowercase()
    return lower_case.str.replace_all(r"[^\w]+", " ").str.strip_chars_end()
