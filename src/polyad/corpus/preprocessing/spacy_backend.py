"""Parsing paragraphs to CoNLL-U with a spaCy pipeline."""

from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from polyad.corpus.fast_spacy.columns import WORD_ATTRIBUTES, factorize_columns, find_sentence_starts
from polyad.corpus.fast_spacy.parser import annotate, get_thread_pipeline
from polyad.corpus.preprocessing.conllu_writer import ParsedTokens, format_conllu
from polyad.corpus.preprocessing.paragraphs import Paragraph


def parse_with_pipeline(paragraphs: Sequence[Paragraph], pipeline: str) -> str:
    nlp = get_thread_pipeline(pipeline)
    with threadpool_limits(1, "blas"):
        columns = annotate(nlp, [paragraph.text for paragraph in paragraphs])

    def format_attributes(attributes: list[str]) -> list[str]:
        """Return each token's `attributes` joined by tabs, formatting each unique combination once."""
        first_rows, ids = factorize_columns([columns[name] for name in attributes])
        rows = np.column_stack([columns[name][first_rows] for name in attributes]).tolist()
        texts = ["\t".join([nlp.vocab.strings[key] or "_" for key in row]) for row in rows]
        return [texts[index] for index in ids.tolist()]

    head = columns["HEAD"].view(np.int64)
    is_paragraph_start = columns["IDX"] == 0
    is_paragraph_end = np.append(is_paragraph_start[1:], True)
    space_after = columns["SPACY"].astype(bool) | is_paragraph_end
    words, relations = format_attributes(WORD_ATTRIBUTES), format_attributes(["DEP"])
    tokens = ParsedTokens(words, relations, head, columns["IDX"], space_after)
    starts = find_sentence_starts(head)
    return format_conllu(paragraphs, tokens, starts, np.cumsum(is_paragraph_start[starts]) - 1)
