"""Extract the search index's columns and tables from one shard of a corpus store."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from polyad.arrays import Array, Ints
from polyad.corpus.event_table import EVENT_SOURCE_TABLES, STATUS_NAMES, build_event_table, get_sentence_texts
from polyad.corpus.store import StoredShard
from polyad.search.attributes import find_name_attributes
from polyad.search.fillers import assign_word_ids, build_noun_fillers, build_word_fillers, collect_positions
from polyad.search.index import ABSENT, DESCRIPTION_TYPES, PARTICIPANTS, STATUSES
from polyad.search.names import ShardTables, build_match_key
from polyad.utils.deduplication import deduplicate_rows

# The table that each foreign-key column refers to.
REFERENCED_TABLES = {
    **dict.fromkeys(["verb", *PARTICIPANTS, "argument_preposition", "argument_noun"], "fillers"),
    **dict.fromkeys(["description_noun", "description_word"], "fillers"),
    **dict.fromkeys(["filler_word", "filler_head"], "words"),
    **dict.fromkeys(["sentence", "description_sentence"], "sentences"),
    "argument_event": "events",
}
_NOMINAL_POS = ["noun", "name", "pronoun", "number"]
_FREQUENT_FORM_COUNT = 200


@dataclass(frozen=True)
class IndexedShard:
    """One shard's contribution to the index. All row ids are local to the shard."""

    columns: dict[str, Array]  # those that `index.py` lists, except for document ids
    words: pl.DataFrame  # kind, form, lemma, is_name, is_inflected, prefix, suffix, count
    form_counts: dict[str, int]  # the most frequent lower-case forms, which identify the language
    names: pl.DataFrame  # per filler: the match keys of its name and tail
    mentions: pl.DataFrame  # filler, sentence, entity, and the `kind` of its word
    display_tables: dict[str, pl.DataFrame]  # events and sentences, as hits show them
    sentences: pl.DataFrame  # the store's table, without the text
    fields: pl.DataFrame  # document metadata


def index_shard(shard: StoredShard) -> IndexedShard:
    tables = {name: shard.read(name) for name in [*EVENT_SOURCE_TABLES, "relations", "pairs", "descriptions"]}
    events = tables["events"]
    descriptions = collect_descriptions(tables)
    event_ids = events.select("verb").with_row_index("event")
    arguments = event_ids.join(tables["arguments"], "verb", maintain_order="left")
    positions = {
        **events.select(*PARTICIPANTS, "verb").to_dict(),
        "argument_noun": arguments["noun"],
        "argument_preposition": arguments["preposition"],
        "description_noun": descriptions["noun"],
        "description_word": descriptions["word"],
    }
    attributes = descriptions.filter(link=DESCRIPTION_TYPES.index("adjective"))["word"].to_numpy()
    tokens, token_rows = _collect_filler_tokens(tables, positions, shard.read_mentions(), attributes)
    words, encoded_tokens = assign_word_ids(tables, tokens)
    filler_keys = encoded_tokens.select("word", "head", "name", "tail", "entity", "sentence")
    fillers, filler_ids = deduplicate_rows(filler_keys)

    event_table = build_event_table(tables)
    padded_filler_ids = np.append(filler_ids, np.int32(ABSENT))
    columns = {
        **{name: padded_filler_ids[rows] for name, rows in token_rows.items()},
        "status": _convert_statuses(events["status"]).to_numpy(),
        "passive": event_table["passive"].to_numpy(),
        "sentence": _find_sentences(tables, events["verb"]),
        "argument_event": arguments["event"].to_numpy().astype(np.int32),
        "description_link": descriptions["link"].to_numpy(),
        "description_status": descriptions["status"].to_numpy(),
        "description_sentence": _find_sentences(tables, descriptions["word"]),
        "filler_word": fillers["word"].to_numpy(),
        "filler_head": fillers["head"].to_numpy(),
    }
    mentions = tokens.with_columns(filler=filler_ids).drop_nulls("entity")
    mention_pos = _get_pos(tables, mentions["word"].to_numpy())
    texts = pl.DataFrame({"sentence_id": tables["sentences"]["id"], "text": get_sentence_texts(tables)})
    return IndexedShard(
        columns=columns,
        words=words,
        form_counts=_count_frequent_forms(tables),
        names=fillers.select(name=build_match_key(pl.col("name")), tail=build_match_key(pl.col("tail"))),
        mentions=mentions.select("filler", "sentence", "entity", kind=mention_pos),
        display_tables={"events": _build_display_events(event_table, tokens, token_rows), "sentences": texts},
        sentences=tables["sentences"].drop("text"),
        fields=shard.read("documents"),
    )


def _collect_filler_tokens(
    tables: ShardTables, positions: dict[str, pl.Series], mentions: pl.DataFrame, attributes: Ints
) -> tuple[pl.DataFrame, dict[str, Ints]]:
    """Return the tokens at `positions`, as in `build_noun_fillers`, and each column of `positions` as their row ids.

    A token has one row for each of its functions: noun, verb, preposition or description. The tokens at
    the positions `attributes` are adjectives, whatever their tags.
    """
    mentions = mentions.select("entity", head=pl.col("position").cast(pl.Int64))
    mentions = mentions.with_columns(sentence=_find_sentences(tables, mentions["head"]))
    noun_columns = [*PARTICIPANTS, "argument_noun", "description_noun"]
    nouns = collect_positions(*(positions[name] for name in noun_columns), mentions["head"])
    descriptors = collect_positions(positions["description_word"])
    is_noun = _get_pos(tables, descriptors).is_in(_NOMINAL_POS).to_numpy() & ~np.isin(descriptors, attributes)
    noun_fillers = build_noun_fillers(tables, np.append(nouns, descriptors[is_noun]))
    # A description is not a mention: "Watson is a doctor" must not resolve to "Watson is Watson".
    mentioned_nouns = noun_fillers[: len(nouns)].join(mentions, "head", "left", maintain_order="left")
    adjectives = build_word_fillers("adjective", descriptors[~is_noun])
    prepositions = build_word_fillers("preposition", collect_positions(positions["argument_preposition"]))
    token_groups = [
        (noun_columns, mentioned_nouns),
        (["verb"], build_word_fillers("verb", collect_positions(positions["verb"]))),
        (["argument_preposition"], prepositions),
        (["description_word"], pl.concat([noun_fillers[len(nouns) :], adjectives], how="diagonal")),
    ]

    token_rows = {}
    offset = 0
    for column_names, tokens in token_groups:
        row_by_position = np.full(len(tables["tokens"]) + 1, ABSENT)
        row_by_position[tokens["head"].to_numpy()] = offset + np.arange(len(tokens))
        for name in column_names:
            token_rows[name] = row_by_position[positions[name].to_numpy()]
        offset += len(tokens)
    return pl.concat([tokens for _, tokens in token_groups], how="diagonal"), token_rows


def _build_display_events(
    event_table: pl.DataFrame, tokens: pl.DataFrame, token_rows: dict[str, Ints]
) -> pl.DataFrame:
    """Return the columns of a hit that are in neither the index's integer columns nor its sentence table."""
    names = {}
    for role in ("subject", "object"):
        rows = pl.Series(token_rows[role]).replace(ABSENT, None)
        names[f"{role}_name"] = tokens["display_name"].gather(rows)
        names[f"{role}_lacks_lemma"] = tokens["lacks_lemma"].gather(rows)
    redundant_columns = ["verb", *PARTICIPANTS, "status", "document", "sentence_id", "text"]
    return pl.DataFrame(names).hstack(event_table.drop(redundant_columns))


def _count_frequent_forms(tables: ShardTables) -> dict[str, int]:
    counts = np.bincount(tables["tokens"]["word"].to_numpy(), minlength=len(tables["words"]))
    forms = tables["words"].select(pl.col("form").str.to_lowercase(), count=counts).group_by("form").sum()
    return dict(forms.top_k(_FREQUENT_FORM_COUNT, by=["count", "form"]).iter_rows())


def _find_sentences(tables: ShardTables, positions: pl.Series) -> Ints:
    ends = tables["sentences"]["length"].cum_sum().to_numpy()
    return np.searchsorted(ends, positions.to_numpy(), "right").astype(np.int32)


def _convert_statuses(stored_codes: pl.Series) -> pl.Series:
    """Convert the store's status codes to indexes into STATUSES."""
    return pl.Series([STATUSES.index(name) for name in STATUS_NAMES], dtype=pl.Int8).gather(stored_codes)


def collect_descriptions(tables: ShardTables) -> pl.DataFrame:
    """Return (noun, word, link, status) for the store's descriptions and for attributive adjectives."""
    pairs, descriptions = tables["pairs"], tables["descriptions"]
    pairs = pairs.filter(~_get_pos(tables, pairs["modifier"].to_numpy()).is_in(_NOMINAL_POS))
    adjectives = pl.concat([pairs, find_name_attributes(tables)]).select(
        "noun",
        word="modifier",
        link=pl.lit(DESCRIPTION_TYPES.index("adjective"), pl.Int8),
        status=pl.lit(STATUSES.index("asserted"), pl.Int8),
    )
    stored = descriptions.select("noun", "word", "link", status=_convert_statuses(descriptions["status"]))
    return pl.concat([stored, adjectives], how="vertical_relaxed")


def _get_pos(tables: ShardTables, positions: Ints) -> pl.Series:
    return tables["words"]["kind"].gather(tables["tokens"]["word"].gather(positions))
