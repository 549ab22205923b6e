"""One row per word of each stimulus, with the word's fit given the preceding words and given all words."""

import re
from collections.abc import Iterator, Mapping
from functools import cache

import numpy as np
import polars as pl

from polyad.arrays import Ints
from polyad.errors import InputError
from polyad.grammar.forest import NODE_POS, Forest
from polyad.grammar.lexicon import normalize_form
from polyad.models.model import Model
from polyad.models.score_warnings import NEGATION_WARNING, warn_on_negation
from polyad.workflows.stimuli.materials import Materials
from polyad.workflows.stimuli.measures import NO_RELATION_STATUS
from polyad.workflows.stimuli.parsed_words import build_word_table
from polyad.workflows.stimuli.status_column import OK
from polyad.workflows.stimuli.stimulus_parsing import Stimuli

FUNCTION_WORD_STATUS = "function word"
_MAX_WORDS = 2_000
_UNKNOWN_WORD_STATUS = "The model does not know this word, so any fit is that of a stand-in."
_LOW_CONFIDENCE_STATUS = "Doubtful reading. Check the roles of this sentence's words."
_OUTER_PUNCTUATION = r"^\W+|\W+$"
_TOKEN = re.compile(r"n't|\w+?(?=n't)|\w+")  # splits "didn't" in two, as the parser does


def score_words(materials: Materials) -> pl.DataFrame:
    """Return one row per whitespace-delimited word, with the input row in `phrase` and with `status` last."""
    frames = [_score_version(stimuli, materials.model) for stimuli in materials.versions.values()]
    if len(frames) == 1:
        return frames[0]
    frames = [
        frame.select(pl.lit(name).alias("version"), pl.all())
        for name, frame in zip(materials.version_names, frames, strict=True)
    ]
    table = pl.concat(frames, how="diagonal").sort("phrase", maintain_order=True)
    return table.select(pl.exclude("status"), "status")


def _score_version(stimuli: Stimuli, model: Model) -> pl.DataFrame:
    sentences = [text.split() or [""] for text in stimuli.texts]
    words = _build_position_table(sentences)
    scores = _score_content_words(stimuli, model)
    scores = pl.concat([scores, scores.clear(1)])  # a function word's index, -1, selects this null row
    scores = scores[_find_forest_rows(sentences, stimuli.parsed_batch.forest)]
    if stimuli.regions:
        regions = _iter_region_names(sentences, stimuli.regions)
        words = words.with_columns(region=pl.Series(regions, dtype=pl.String))
    if stimuli.targets:
        words = words.with_columns(scores["is_target"].fill_null(False))
    length = pl.col("word").str.replace_all(_OUTER_PUNCTUATION, "").str.len_chars()
    return words.hstack(scores.drop("is_target")).with_columns(length=length, status=_build_status(stimuli))


def _build_position_table(sentences: list[list[str]]) -> pl.DataFrame:
    """Return the columns phrase, position (1-based) and word."""
    for row, words in enumerate(sentences):
        if len(words) > _MAX_WORDS:
            raise InputError(
                f"Stimulus {row + 1} has {len(words):,} words, and each word's row would repeat it. "
                f"Split it into rows of at most {_MAX_WORDS:,} words."
            )
    lengths = np.array([len(words) for words in sentences], int)
    phrase_ids = np.repeat(np.arange(len(lengths)), lengths)
    positions = np.arange(len(phrase_ids)) - (np.cumsum(lengths) - lengths)[phrase_ids] + 1
    forms = pl.Series([word or None for words in sentences for word in words], dtype=pl.String)
    return pl.DataFrame({"phrase": phrase_ids, "position": positions, "word": forms})


def _score_content_words(stimuli: Stimuli, model: Model) -> pl.DataFrame:
    """Return the lemma, role (such as "after with"), fits and frequency of each forest row."""
    forest = stimuli.parsed_batch.forest
    fits = model.word_fits(stimuli.parsed_batch)
    words = build_word_table(forest, model.lexicon)
    heads = words.select("pos", "lemma")[forest.heads]
    is_after_preposition = (heads["pos"] == "preposition") & (words["role"] == "object")
    return pl.DataFrame(
        {
            "lemma": words["lemma"],
            "role": ("after " + heads["lemma"]).zip_with(is_after_preposition, words["role"]),
            "fit": pl.Series(fits.fit, nan_to_null=True),
            "fit_percentile": pl.Series(fits.percentile, nan_to_null=True),
            "fit_so_far": pl.Series(fits.fit_so_far, nan_to_null=True),
            "frequency": words["frequency"],
            "is_target": words["is_target"],
        }
    )


def _build_status(stimuli: Stimuli) -> pl.Expr:
    """Return the first that exists of: the stimulus's error, the word's status, the stimulus's warning, OK."""

    def lookup_by_phrase(messages: Mapping[int, object]) -> pl.Expr:
        texts = {row: str(message) for row, message in messages.items()}
        return pl.col("phrase").replace_strict(texts, default=None, return_dtype=pl.String)

    batch = stimuli.parsed_batch
    confidence_warnings = dict.fromkeys(batch.low_confidence_warnings, _LOW_CONFIDENCE_STATUS)
    negation_warnings = dict.fromkeys(warn_on_negation(batch.forest), NEGATION_WARNING)
    word_status = (
        pl.when(pl.col("lemma").is_null() | pl.col("role").is_in(["negation", "number"]))
        .then(pl.lit(FUNCTION_WORD_STATUS))
        .when(pl.col("frequency").is_null())
        .then(pl.lit(_UNKNOWN_WORD_STATUS))
        .when(pl.col("fit").is_null())
        .then(pl.lit(NO_RELATION_STATUS))
    )
    warning = lookup_by_phrase(confidence_warnings | negation_warnings | stimuli.warnings)
    return pl.coalesce(lookup_by_phrase(batch.errors), word_status, warning, pl.lit(OK))


def _find_forest_rows(sentences: list[list[str]], forest: Forest) -> Ints:
    """Return the forest row of each word, or -1. A word such as "ice-cream" maps to its last parsed token."""
    tokenize = cache(lambda word: _TOKEN.findall(normalize_form(word)))
    first_tokens = [next(iter(tokenize(form)), "") for form in forest.forms]
    rows = np.lexsort([forest.positions, forest.phrase_ids])
    has_surface_form = (forest.pos_ids != NODE_POS.index("negation")) & (forest.surface_form_ids >= 0)
    rows = rows[has_surface_form[rows]]
    nodes_by_phrase: list[list[tuple[int, str]]] = [[] for _ in sentences]
    columns = rows, forest.phrase_ids[rows], forest.surface_form_ids[rows]
    for row, phrase_id, form_id in zip(*(column.tolist() for column in columns), strict=True):
        nodes_by_phrase[phrase_id].append((row, first_tokens[form_id]))

    aligned_rows = []
    for words, nodes in zip(sentences, nodes_by_phrase, strict=True):
        aligned_rows += _align_words([tokenize(word) for word in words], nodes)
    return np.array(aligned_rows, int)


def _align_words(word_tokens: list[list[str]], nodes: list[tuple[int, str]]) -> list[int]:
    """Return each word's forest row, or -1. `nodes` has the (row, token) of each content word in text order."""
    tokens = [token for word in word_tokens for token in word]
    word_indexes = [index for index, word in enumerate(word_tokens) for _ in word]
    rows = [-1] * len(word_tokens)
    start = 0
    for row, token in nodes:
        if token in tokens[start:]:
            token_index = tokens.index(token, start)
            rows[word_indexes[token_index]] = row
            start = token_index + 1
    return rows


def _iter_region_names(sentences: list[list[str]], regions: Mapping[str, list[str]]) -> Iterator[str]:
    """Yield the header of each word's region, aligning by letter offsets, which text cleaning preserves."""

    def accumulate_letters(texts: list[str]) -> Ints:
        return np.cumsum([sum(map(str.isalpha, text)) for text in texts])

    names = list(regions)
    for words, *cells in zip(sentences, *regions.values(), strict=True):
        region_indexes = np.searchsorted(accumulate_letters(cells), accumulate_letters(words))
        yield from (names[index] for index in region_indexes.clip(max=len(names) - 1))
