"""The user-facing event table of a shard: lemmas, and the source sentence of each event."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from polyad.arrays import Ints
from polyad.reading.roles.events import EVENT_FLAGS
from polyad.reading.roles.vocabulary import NONE, Status

EVENT_SOURCE_TABLES = ["tokens", "words", "terms", "sentences", "events", "arguments"]
STATUS_NAMES = pl.Series([status.name.lower() for status in Status])


def build_event_table(tables: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """Return one row per event. `factual` is true if the status is "asserted"."""
    events, arguments, sentences = tables["events"], tables["arguments"], tables["sentences"]

    def get_lemmas(positions: pl.Series) -> pl.Series:
        terms = tables["tokens"]["term"].gather(positions.replace(NONE, None))
        return tables["terms"]["lemma"].gather(terms).alias(positions.name)

    phrases = (
        pl.DataFrame([arguments["verb"], get_lemmas(arguments["preposition"]), get_lemmas(arguments["noun"])])
        .group_by("verb")
        .agg(prepositions=pl.struct("preposition", "noun"))
    )
    prepositions = events.select("verb").join(phrases, on="verb", how="left", maintain_order="left")
    sentence_rows = find_event_sentences(tables)
    columns = [
        *(get_lemmas(events[role]) for role in ("subject", "verb", "object", "recipient", "particle")),
        prepositions["prepositions"].fill_null([]),
        *(events[flag] for flag in EVENT_FLAGS),
        *(get_lemmas(events[role]) for role in ("modal", "governor")),
    ]
    return pl.DataFrame(columns).with_columns(
        status=STATUS_NAMES.gather(events["status"]),
        factual=events["status"] == Status.ASSERTED.value,
        document=sentences["document"].gather(sentence_rows),
        sentence_id=sentences["id"].gather(sentence_rows),
        text=get_sentence_texts(tables).gather(sentence_rows),
    )


def find_event_sentences(tables: Mapping[str, pl.DataFrame]) -> Ints:
    """Return the (events,) row index of each event in `sentences`."""
    ends = tables["sentences"]["length"].cum_sum().to_numpy()
    return np.searchsorted(ends, tables["events"]["verb"].to_numpy(), "right")


def get_sentence_texts(tables: Mapping[str, pl.DataFrame]) -> pl.Series:
    """Return each sentence's `# text` comment, or its concatenated forms if it has none."""
    texts, tokens = tables["sentences"]["text"], tables["tokens"]
    if not texts.has_nulls():
        return texts
    forms = tables["words"]["form"]
    # Each form has three variants: followed by a space, joined to the next, and sentence-final.
    variants = pl.concat([forms + " ", forms, forms + "\n"])
    variant_ids = tokens["joined"].to_numpy().astype(np.int64)
    variant_ids[tables["sentences"]["length"].cum_sum().to_numpy() - 1] = 2
    token_texts = variants.gather(variant_ids * len(forms) + tokens["word"].to_numpy())
    return texts.fill_null(token_texts.str.join("").str.split("\n")[0].head(len(texts)))
