"""Convert the parses of spaCy Docs and Spans, without importing spaCy."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from polyad.arrays import factorize
from polyad.errors import InputError
from polyad.reading.inputs.from_parses import ParsedTexts
from polyad.reading.roles.scheme import Scheme, Tagging, detect_scheme, load_built_in_schemes

_ATTRIBUTES = ["ORTH", "LEMMA", "POS", "TAG", "MORPH", "DEP", "HEAD"]  # of the word, then of its arc


def convert_spans(spans: Sequence[Any], scheme: Scheme | None = None) -> ParsedTexts:
    """Convert each of `spans` to one text. A token whose head is outside its Span becomes a root."""
    arrays: dict[int, Any] = {}  # of each Doc, by its id
    words: list[tuple[str, str, Tagging]] = []
    labels: list[str] = []
    heads = [np.zeros(0, np.int64)]
    word_cache: dict[tuple[int, ...], tuple[str, str, Tagging]] = {}
    for span in spans:
        document, strings = span.doc, span.doc.vocab.strings
        if id(document) not in arrays:
            if len(document) and not document.has_annotation("DEP"):
                raise InputError("The spaCy Doc has no dependency parse. Use a pipeline with a parser.")
            arrays[id(document)] = document.to_array(_ATTRIBUTES).reshape(-1, len(_ATTRIBUTES))
        rows = arrays[id(document)][span.start : span.end]
        for *word, label, _ in rows.tolist():
            if (key := tuple(word)) not in word_cache:
                form, lemma, pos, tag, features = (strings[code] if code else "" for code in word)
                word_cache[key] = form, lemma, Tagging(pos, tag, features)
            words.append(word_cache[key])
            labels.append(strings[label] if label else "dep")
        offsets = rows[:, _ATTRIBUTES.index("HEAD")].astype(np.int64)
        targets = np.arange(len(rows)) + offsets
        heads.append(np.where((targets >= 0) & (targets < len(rows)), offsets, 0))
    scheme = detect_scheme(Counter(labels), [scheme] if scheme else load_built_in_schemes(), "The spaCy Doc")
    starts = np.cumsum([0, *map(len, spans)])
    return ParsedTexts.from_labels(starts, np.concatenate(heads), factorize(labels), factorize(words), scheme)
