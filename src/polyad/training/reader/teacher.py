"""Reparsing of sentences with a slower, more accurate spaCy pipeline."""

from collections.abc import Iterator

import polars as pl
import spacy
from spacy.tokens import Doc

from polyad.training.reader.treebank import Token, build_table, split_sentences

_BATCH_SIZE = 96


def parse_with_teacher(table: pl.DataFrame, pipeline: str) -> pl.DataFrame:
    """Return the tokens of `table` with the tags and arcs of `pipeline`, sorted by sentence length for padding."""
    nlp = spacy.load(pipeline, exclude=["ner", "lemmatizer", "attribute_ruler"])

    def iter_documents() -> Iterator[Doc]:
        for sentence in sorted(split_sentences(table), key=len):
            starts: list[bool | int | None] = [index == 0 for index in range(len(sentence))]
            yield Doc(nlp.vocab, [row.form for row in sentence], sent_starts=starts)

    return build_table(
        [Token(token.text, token.tag_, token.dep_.lower(), token.head.i) for token in document]
        for document in nlp.pipe(iter_documents(), batch_size=_BATCH_SIZE)
    )
