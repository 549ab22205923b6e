"""Data augmentation: sentences without capitals or punctuation, contracted, archaic, in dialect, or as headlines."""

import numpy as np
import polars as pl

from polyad.arrays import Array
from polyad.grammar.morphology import INVARIANT_PAST_VERBS, lemmatize
from polyad.training.reader.treebank import (
    SCHEMA,
    count_tokens,
    filter_tokens,
    get_head_rows,
    get_sentence_ids,
)

# The probability of each change per sentence, at strength 1.
_PROBABILITIES = {
    "no stop": 0.25,
    "contractions": 0.25,
    "archaic": 0.015,
    "dialect": 0.02,
    "abbreviation": 0.05,
    "no commas": 0.06,
    "no articles": 0.04,
    "headline": 0.03,
    "lemmas": 0.015,
    "lower case": 0.12,
    "capitals": 0.015,
    "title case": 0.015,
}
_FRAGMENT_PROBABILITY = 0.015  # per object, of replacing its sentence
_CONTRACTIONS = {"is": "'s", "has": "'s", "are": "'re", "have": "'ve"}
_CONTRACTIONS |= {"had": "'d", "would": "'d", "will": "'ll"}
_ARCHAIC_FORMS = {"has": "hath", "does": "doth", "says": "saith", "is": "is", "'s": "'s", "’s": "’s"}
# Abbreviations that end a sentence after a common noun, a name or a number, with their tags.
_FINAL_ABBREVIATIONS = {
    "NN": [(f"{letter}.", "NN") for letter in "ABCDEKX"] + [("etc.", "FW")],
    "NNP": [(form, "NNP") for form in "Inc. Ltd. Co. Corp. Jr. St. Ave. D.C. B. K.".split()],
    "CD": [("a.m.", "RB"), ("p.m.", "RB"), ("B.C.", "NNP"), ("ft.", "NNS")],
}
_COUNTRY_ABBREVIATIONS = ["U.S.", "U.S.", "U.K.", "U.N.", "U.S.A.", "E.U."]
_TITLE_STOP_WORDS = "a an and as at by for in of on or the to with".split()
_UNLEMMATIZED_FORMS = ["is", "was", "were", "has", "had", "did", "'s"]
_BASE_TAGS = {"NNS": "NN", "VBZ": "VBP", "VBD": "VBP"}
_MAX_TERSE_LENGTH = 16  # longer sentences keep their articles

_FORM, _TAG, _LABEL = pl.col("form"), pl.col("tag"), pl.col("label")
_WORD = _FORM.str.to_lowercase()
_VARIANT = pl.col("variant")  # true for half the sentences; selects between two variants of a change


def augment_sentences(table: pl.DataFrame, strength: float, rng: np.random.Generator) -> pl.DataFrame:
    """Apply each change to each sentence with `strength` times its probability. Remaining arcs are preserved."""
    table = _extract_noun_phrases(table, rng)
    table = _draw_changes(table, strength, rng)
    table = _join_after_abbreviations(table, rng)
    for change in (_drop_tokens, _apply_contractions, _lemmatize_tokens, _respell_verbs, _convert_case):
        table = change(table)
    return table.select(*SCHEMA)


def _draw_changes(table: pl.DataFrame, strength: float, rng: np.random.Generator) -> pl.DataFrame:
    """Add a boolean column for each change in _PROBABILITIES, true where the token's sentence gets the change."""
    sentence_ids, lengths = get_sentence_ids(table), count_tokens(table)

    def draw(probability: float) -> pl.Series:
        is_selected: Array = rng.random(len(lengths)) < probability
        return pl.Series(is_selected[sentence_ids])

    # Without its articles a double object looks like a compound, which is much more frequent.
    is_recipient = ((table["label"] == "dative") & table["tag"].str.starts_with("NN")).to_numpy()
    can_shorten = (lengths <= _MAX_TERSE_LENGTH) & (np.bincount(sentence_ids, is_recipient) == 0)
    changes = {name: draw(strength * probability) for name, probability in _PROBABILITIES.items()}
    table = table.with_columns(**changes, variant=draw(0.5), can_shorten=can_shorten[sentence_ids])
    return table.with_columns(pl.col("headline", "lemmas") & pl.col("can_shorten"))


def _drop_tokens(table: pl.DataFrame) -> pl.DataFrame:
    is_article = _WORD.is_in(["a", "an", "the"]) & (_LABEL == "det")
    is_final_period = (_FORM == ".") & pl.col("first").shift(-1, fill_value=True)
    is_on_participle = _TAG.gather(get_head_rows(table)) == "VBN"
    is_passive_be = (_LABEL == "auxpass") & _WORD.is_in(["is", "are", "was", "were"]) & is_on_participle
    is_terse = pl.col("headline") | pl.col("lemmas")
    is_dropped = table.select(
        (is_final_period & (pl.col("no stop") | is_terse))
        | ((_FORM == ",") & pl.col("no commas"))
        | (is_article & ((pl.col("no articles") & pl.col("can_shorten")) | is_terse))
        | (is_passive_be & pl.col("headline") & _VARIANT)
    )
    keep_mask = ~is_dropped.to_series().to_numpy()
    keep_mask[get_head_rows(table)] = True  # or its dependents would have no head
    return filter_tokens(table, keep_mask)


def _apply_contractions(table: pl.DataFrame) -> pl.DataFrame:
    follows_subject = _LABEL.shift().is_in(["nsubj", "nsubjpass"]) & ((_TAG.shift() == "PRP") | _VARIANT)
    is_auxiliary = _LABEL.is_in(["aux", "auxpass"]) | (_WORD == "is")
    # Readers take "he's given it" and "he'd hit it" for perfects, so those keep their full auxiliary.
    heads = get_head_rows(table)
    has_object = pl.Series(np.bincount(heads, (table["label"] == "dobj").to_numpy(), len(table))[heads] > 0)
    is_ambiguous = ((_LABEL == "auxpass") & (_WORD == "is") & has_object) | (
        (_WORD == "would") & _WORD.gather(heads).is_in(list(INVARIANT_PAST_VERBS))
    )
    is_contracted = pl.col("contractions") & follows_subject & is_auxiliary & ~is_ambiguous
    return table.with_columns(form=pl.when(is_contracted).then(_FORM.replace(_CONTRACTIONS)).otherwise(_FORM))


def _lemmatize_tokens(table: pl.DataFrame) -> pl.DataFrame:
    is_inflected = _TAG.is_in(list(_BASE_TAGS)) & ~_WORD.is_in(_UNLEMMATIZED_FORMS)
    is_selected = table.select(pl.col("lemmas") & is_inflected).to_series()
    if not is_selected.any():
        return table
    lemmas = [lemmatize(form, tag) for form, tag in table.filter(is_selected).select("form", "tag").rows()]
    return table.with_columns(
        form=table["form"].scatter(is_selected.arg_true(), lemmas),
        tag=pl.when(is_selected).then(_TAG.replace(_BASE_TAGS)).otherwise(_TAG),
    )


def _respell_verbs(table: pl.DataFrame) -> pl.DataFrame:
    """Turn "feeds" into "feedeth", and "selling" into "sellin" followed by an apostrophe."""
    is_clipped = pl.col("dialect") & (_TAG == "VBG") & _FORM.str.ends_with("ing")
    archaic_form = _FORM.replace_strict(_ARCHAIC_FORMS, default=_FORM.str.replace("e?s$", "eth"))
    form = pl.when(is_clipped).then(_FORM.str.head(-1)).when(pl.col("archaic") & (_TAG == "VBZ"))
    table = table.with_columns(form=form.then(archaic_form).otherwise(_FORM), is_clipped=is_clipped)
    rows = np.repeat(np.arange(len(table)), 1 + table["is_clipped"].to_numpy())
    is_added = np.diff(rows, prepend=-1) == 0
    heads = np.flatnonzero(~is_added)[get_head_rows(table)[rows]] - np.arange(len(rows))
    apostrophe = {"form": "'", "tag": "''", "label": "punct", "first": False}
    return table[rows].with_columns(
        *(
            pl.when(pl.Series(is_added)).then(pl.lit(value)).otherwise(name).alias(name)
            for name, value in apostrophe.items()
        ),
        head=np.where(is_added, -1, heads).astype(np.int32),
    )


def _join_after_abbreviations(table: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """End some sentences with an abbreviation, and attach the next as their "parataxis".

    The tokenizer cannot tell whether "vitamin C." ends a sentence, so the parser learns to.
    """
    sentence_ids, heads = get_sentence_ids(table), get_head_rows(table)
    is_last = pl.col("first").shift(-1, fill_value=False)
    is_stop = (
        pl.col("abbreviation") & is_last & (_FORM == ".") & _TAG.shift().is_in(list(_FINAL_ABBREVIATIONS))
    )
    stops = table.select(is_stop.fill_null(False)).to_series().arg_true().to_numpy().astype(np.int64)
    roots = np.flatnonzero(heads == np.arange(len(table)))
    is_clause = table["tag"].gather(roots).str.starts_with("VB").to_numpy()
    stops = stops[is_clause[sentence_ids[stops]] & is_clause[sentence_ids[stops] + 1]]
    stops = stops[np.diff(sentence_ids[stops], prepend=-2) > 1]  # a chain would be too long
    if not len(stops):
        return table
    options = [_FINAL_ABBREVIATIONS[tag] for tag in table["tag"].gather(stops - 1)]
    forms, tags = zip(*(choices[rng.integers(len(choices))] for choices in options), strict=True)
    second_roots = roots[sentence_ids[stops] + 1]
    heads[stops], heads[second_roots] = stops - 1, roots[sentence_ids[stops]]
    table = table.with_columns(
        form=table["form"].scatter(stops, forms),
        tag=table["tag"].scatter(stops, tags),
        label=table["label"].scatter(stops, "nummod").scatter(second_roots, "parataxis"),
        first=table["first"].scatter(stops + 1, False),
    )
    # A one-word name may itself become the abbreviation: "in Leeds." gives "in the U.K.".
    is_name = (table["tag"].gather(stops - 1) == "NNP").to_numpy() & (np.bincount(heads)[stops - 1] == 1)
    if len(stops := stops[is_name & (rng.random(len(stops)) < 0.6)]):
        heads[stops], heads[stops - 1] = heads[stops - 1], stops
        countries = rng.choice(_COUNTRY_ABBREVIATIONS, len(stops))
        table = table.with_columns(
            form=table["form"].scatter(stops, countries).scatter(stops - 1, "the"),
            tag=table["tag"].scatter(stops - 1, "DT"),
            label=table["label"].scatter(stops, table["label"].gather(stops - 1)).scatter(stops - 1, "det"),
        )
    return table.with_columns(head=(heads - np.arange(len(table))).astype(np.int32))


def _convert_case(table: pl.DataFrame) -> pl.DataFrame:
    is_in_title = (pl.col("title case") | pl.col("headline")) & ~(_WORD.is_in(_TITLE_STOP_WORDS) & _VARIANT)
    has_become_first = pl.col("first") & pl.col("no articles") & _VARIANT
    return table.with_columns(
        form=pl.when("capitals")
        .then(_FORM.str.to_uppercase())
        .when(pl.col("lower case") | pl.col("lemmas"))
        .then(_WORD)
        .when(is_in_title | has_become_first)
        .then(_FORM.str.head(1).str.to_uppercase() + _FORM.str.slice(1))
        .otherwise(_FORM)
    )


def _extract_noun_phrases(table: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """Replace a few sentences with the subtree of one of their objects."""
    rows, heads, sentence_ids = np.arange(len(table)), get_head_rows(table), get_sentence_ids(table)
    is_object = table["label"].is_in(["dobj", "pobj", "attr"]) & table["tag"].str.starts_with("NN")
    is_drawn = is_object.to_numpy() & (rng.random(len(table)) < _FRAGMENT_PROBABILITY)
    is_drawn[heads[(table["label"] == "acl").to_numpy()]] = False  # alone, "the thief caught" is a clause
    candidates = np.flatnonzero(is_drawn)
    _, first_in_sentence = np.unique(sentence_ids[candidates], return_index=True)
    roots = candidates[first_in_sentence]
    heads[roots] = roots
    ancestors = heads
    for _ in range(6):  # pointer doubling, up to 64 arcs
        ancestors = ancestors[ancestors]
    is_outside = np.isin(sentence_ids, sentence_ids[roots]) & ~np.isin(ancestors, roots)
    label = pl.when(pl.Series(heads == rows)).then(pl.lit("root")).otherwise("label")
    table = table.with_columns(label=label, head=(heads - rows).astype(np.int32))
    return filter_tokens(table, ~is_outside)
