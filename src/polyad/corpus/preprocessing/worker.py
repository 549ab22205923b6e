"""The task of a parsing worker: one chunk of text to compressed CoNLL-U."""

import gzip

import numpy as np

from polyad.corpus.preprocessing.conllu_writer import ParsedTokens, format_conllu
from polyad.corpus.preprocessing.paragraphs import Paragraph
from polyad.corpus.preprocessing.parser_selection import BUNDLED_PARSER_NAME
from polyad.reading.parser.labels import LABELS, TAGS, UPOS
from polyad.reading.reader import read
from polyad.utils.spacy_pipelines import require_spacy


def parse_chunk(pipeline: str, chunk: tuple[str, list[Paragraph]]) -> tuple[str, bytes]:
    """Parse `chunk`, a (name, paragraphs) pair, and return its name and gzipped CoNLL-U."""
    name, paragraphs = chunk
    if pipeline == BUNDLED_PARSER_NAME:
        parsed = _parse_with_bundled_parser(paragraphs)
    else:
        require_spacy("A worker that parses")
        from polyad.corpus.preprocessing.spacy_backend import parse_with_pipeline  # spaCy is slow to import

        parsed = parse_with_pipeline(paragraphs, pipeline)
    return name, gzip.compress(parsed.encode(), compresslevel=1, mtime=0)


def _parse_with_bundled_parser(paragraphs: list[Paragraph]) -> str:
    parses = read([paragraph.text for paragraph in paragraphs], workers=1)
    columns = (parses.form, parses.lemma, parses.upos, parses.tag)
    words = [
        f"{parses.words[form]}\t{parses.words[lemma]}\t{UPOS[upos]}\t{TAGS[tag]}\t_"
        for form, lemma, upos, tag in zip(*(column.tolist() for column in columns), strict=True)
    ]
    relations = [LABELS[label] for label in parses.label.tolist()]
    tokens = ParsedTokens(words, relations, parses.head, parses.start, parses.space_after)
    paragraph_ids = np.repeat(np.arange(len(paragraphs)), np.diff(parses.text_starts))
    return format_conllu(paragraphs, tokens, parses.sentence_starts[:-1], paragraph_ids)
