"""Lookup of the token positions of an event, a description or a term in one sentence of an indexed corpus."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np
import polars as pl

from polyad.corpus.store import StoredShard
from polyad.grammar.lexicon import normalize_form
from polyad.search.index import DESCRIPTION_TYPES, EventIndex
from polyad.search.scope import NAMED_ROLES
from polyad.search.shard_index import collect_descriptions
from polyad.search.word_matching import match_word
from polyad.workflows.views.spans import TextRun, find_spans, split_into_runs

RoleByPosition = dict[int, str]  # positions are rows of the shard's table of tokens
_COMPLETE_TABLES = ("tokens", "words", "terms", "relations", "arguments", "pairs", "descriptions")
_COUNTED = "counted"  # the role of a token outside an event's named roles


class SentenceTokens:
    def __init__(self, index: EventIndex, sentence_id: int) -> None:
        shard_offsets = index.manifest["starts"]["sentences"]
        shard_index = bisect_right(shard_offsets, sentence_id) - 1
        corpus = index.open_corpus()
        self._index = index
        self._first_event_id = int(index.shard_starts[shard_index])
        self._tables = tables = _load_tables(corpus.shards[shard_index], corpus.fingerprint)
        start, length = tables["sentences"].row(sentence_id - shard_offsets[shard_index])
        self._positions = range(start, start + length)
        tokens = tables["tokens"].slice(start, length)
        self._forms: list[str] = tables["words"]["form"].gather(tokens["word"]).to_list()
        self._term_ids = tokens["term"]

    def split_text(self, text: str, roles: RoleByPosition) -> list[TextRun]:
        """Split the sentence's `text` into runs, with `roles` on their tokens."""
        start = self._positions.start
        local_roles = {
            position - start: role for position, role in roles.items() if position in self._positions
        }
        return split_into_runs(text, find_spans(text, self._forms), local_roles)

    def find_event_roles(self, event_id: int, words_by_role: Mapping[str, Sequence[str]]) -> RoleByPosition:
        """Return the tokens of an event in the roles of `words_by_role`. The words select a preposition's nouns."""
        event = self._tables["events"].row(event_id - self._first_event_id, named=True)
        roles = {event[role]: role for role in words_by_role if role in NAMED_ROLES}
        if "verb" in words_by_role:
            roles[event["particle"]] = "verb"
        for name in words_by_role.keys() - NAMED_ROLES:
            arguments = self._tables["arguments"].filter(verb=event["verb"])
            arguments = arguments.filter(pl.col("preposition").is_in(self._find_words([name], "preposition")))
            arguments = _prefer_rows(arguments, pl.col("noun").is_in(self._find_words(words_by_role[name])))
            roles |= dict.fromkeys([*arguments["preposition"], *arguments["noun"]], _COUNTED)
        return roles

    def find_descriptions(
        self, nouns: Sequence[str], word: str, types: Sequence[str], status_codes: Sequence[int]
    ) -> RoleByPosition:
        """Return the tokens of the descriptions of `nouns` as `word` that have one of `types` and `status_codes`."""
        descriptions = self._tables["descriptions"].filter(
            pl.col("word").is_between(self._positions[0], self._positions[-1]),
            pl.col("link").is_in([DESCRIPTION_TYPES.index(name) for name in types]),
            pl.col("status").is_in(status_codes),
        )
        appositions = descriptions.filter(link=DESCRIPTION_TYPES.index("apposition"))  # these are symmetric
        pairs = pl.concat([descriptions.select("noun", "word"), appositions.select(noun="word", word="noun")])
        pairs = pairs.filter(pl.col("word").is_in(self._find_words([word])))
        pairs = _prefer_rows(pairs, pl.col("noun").is_in(self._find_words(nouns)))
        return dict.fromkeys([*pairs["noun"], *pairs["word"]], _COUNTED)

    def find_term(self, lemma: str, pos: str) -> RoleByPosition:
        """Return the tokens that are a form of `lemma` with the part of speech `pos`."""
        terms = self._tables["terms"]
        is_match = (
            (terms["kind"] == pos).gather(self._term_ids.set(self._term_ids < 0, None)).fill_null(False)
        )
        positions = self._find_words([lemma], pos)
        return {position: _COUNTED for position in positions if is_match[position - self._positions.start]}

    def _find_words(self, words: Iterable[str], pos: str = "noun") -> list[int]:
        """Return the positions of the tokens that are a form of one of `words`, or of a part of one."""
        index = self._index
        lemmas = {
            lemma for word in words for lemma in (normalize_form(word), *match_word(index, word, pos).lemmas)
        }
        lemmas |= {part for lemma in lemmas for part in lemma.split()}
        lemma_ids = np.flatnonzero(index.lemmas["lemma"].is_in(lemmas).to_numpy()).tolist()
        forms = {*lemmas, *index.words.filter(pl.col("lemma").is_in(lemma_ids))["form"]}
        tokens = zip(self._positions, self._forms, strict=True)
        return [position for position, form in tokens if normalize_form(form) in forms]


def _prefer_rows(table: pl.DataFrame, predicate: pl.Expr) -> pl.DataFrame:
    """Filter `table` by `predicate` unless no row passes, as when a noun matched through an alias or a pronoun."""
    matches = table.filter(predicate)
    return table if matches.is_empty() else matches


@lru_cache(maxsize=16)
def _load_tables(shard: StoredShard, fingerprint: str) -> dict[str, pl.DataFrame]:
    """Load the tables of `shard`. `fingerprint` is in the cache key, so a rewritten store is loaded again."""
    length = pl.col("length").cast(pl.Int64)
    tables = {
        "sentences": shard.read("sentences", "length").select(start=length.cum_sum() - length, length=length),
        "events": shard.read("events", *NAMED_ROLES, "particle"),
        **{name: shard.read(name) for name in _COMPLETE_TABLES},
    }
    return tables | {"descriptions": collect_descriptions(tables)}
