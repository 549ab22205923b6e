"""Parse strings with the bundled English parser or a spaCy pipeline."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from polyad.arrays import Floats
from polyad.errors import SettingsError
from polyad.reading.inputs.from_parses import ParsedTexts
from polyad.reading.inputs.from_spacy import convert_spans
from polyad.reading.inputs.targets import TargetSpan
from polyad.reading.parser.labels import LABELS, TAGS, UPOS
from polyad.reading.reader import read
from polyad.reading.roles.scheme import Tagging, load_scheme
from polyad.utils.spacy_pipelines import load_pipeline, resolve_pipeline


class ParserOutput(NamedTuple):
    texts: ParsedTexts
    confidence: Floats  # (texts,) the minimum over each text's sentences


def parse_english(
    texts: Sequence[str],
    expect: str | None,
    target_spans: Sequence[TargetSpan | None] | None,
    second_best: bool = False,
) -> ParserOutput:
    """Parse `texts` with the bundled parser. The parameters are those of `reader.read`."""
    parses = read(texts, expect=expect, marks=target_spans, runner_up=second_best)
    # A word is a distinct combination of these columns.
    columns = (parses.form, parses.lemma, parses.upos, parses.tag)
    form_count = max(1, len(parses.words))
    codes = np.ravel_multi_index(columns, (form_count, form_count, len(UPOS), len(TAGS)))
    _, first_tokens, word_ids = np.unique(codes, return_index=True, return_inverse=True)
    words = [
        (parses.words[form], parses.words[lemma], _make_tagging(upos, tag))
        for form, lemma, upos, tag in zip(*(column[first_tokens].tolist() for column in columns), strict=True)
    ]
    starts = parses.sentence_starts[parses.text_starts]
    labels, scheme = (LABELS, parses.label), load_scheme("spacy")
    parsed = ParsedTexts.from_labels(starts, parses.head, labels, (words, word_ids), scheme)
    confidence = np.ones(len(texts))
    text_ids = np.repeat(np.arange(len(texts)), np.diff(parses.text_starts))
    np.minimum.at(confidence, text_ids, parses.confidence)
    return ParserOutput(replace(parsed, target_tokens=parses.target_tokens), confidence)


@cache
def _make_tagging(upos: int, tag: int) -> Tagging:
    return Tagging(UPOS[upos], TAGS[tag], "")


def parse_with_spacy(
    texts: Sequence[str], pipeline: str, target_spans: Sequence[TargetSpan | None] | None
) -> ParserOutput:
    """Parse `texts` with `pipeline`. spaCy reports no confidence, so it is 1."""
    documents = list(_load_pipeline(pipeline).pipe(texts))
    parsed = convert_spans([document[:] for document in documents])
    target_tokens = np.full(len(texts), -1)
    for index, target in enumerate(target_spans or ()):
        if target and (span := documents[index].char_span(target.start, target.end, alignment_mode="expand")):
            target_tokens[index] = parsed.parse.starts[index] + span.root.i
    return ParserOutput(replace(parsed, target_tokens=target_tokens), np.ones(len(texts)))


@cache
def _load_pipeline(name: str) -> Any:
    try:
        resolve_pipeline(name)
    except SettingsError as error:
        raise SettingsError(
            f"This model reads sentences with {name}; bare lemmas need no parser. {error}"
        ) from error
    return load_pipeline(name)
