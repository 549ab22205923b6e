"""Serialization of parsed paragraphs to CoNLL-U, independent of the parser."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from polyad.arrays import Array, Ints
from polyad.corpus.preprocessing.paragraphs import Paragraph


class ParsedTokens(NamedTuple):
    """Token columns, each of shape (tokens,)."""

    words: list[str]  # form, lemma, UPOS, tag and features, joined by tabs
    relations: list[str]
    head: Ints  # offset to the head; 0 for a root
    start: Ints  # character offset in the paragraph
    space_after: Array


def format_conllu(
    paragraphs: Sequence[Paragraph], tokens: ParsedTokens, starts: Ints, paragraph_ids: Ints
) -> str:
    """Format `tokens` as CoNLL-U. `starts` and `paragraph_ids` give each sentence's first token and paragraph."""
    ends = np.append(starts, len(tokens.head))[1:]
    token_ids = np.arange(len(tokens.head)) - np.repeat(starts, ends - starts) + 1
    lines = _format_token_lines(tokens, token_ids)
    first_sentences = np.searchsorted(paragraph_ids, np.arange(len(paragraphs) + 1)).tolist()
    output: list[str] = []
    comments = ""  # pending until the next sentence
    for paragraph, (start, stop) in zip(paragraphs, pairwise(first_sentences), strict=True):
        # A paragraph of invisible characters has no sentence, but may carry the document's comments.
        if paragraph.is_document_start or not comments:
            comments = paragraph.comments
        offsets = [*tokens.start[starts[start:stop]].tolist(), None]
        for index, sentence in enumerate(range(start, stop)):
            text = paragraph.text[offsets[index] : offsets[index + 1]].rstrip()
            output.append(f"{comments}# sent_id = {paragraph.id}-{index + 1}\n# text = {text}\n")
            output += [*lines[starts[sentence] : ends[sentence]], "\n"]
            comments = ""
    return "".join(output)


def _format_token_lines(tokens: ParsedTokens, ids: Ints) -> list[str]:
    """Format one line per token. `ids` has shape (tokens,) and holds the 1-based CoNLL-U IDs."""
    heads = np.where(tokens.head, ids + tokens.head, 0)
    columns = ids.tolist(), tokens.words, heads.tolist(), tokens.relations, tokens.space_after.tolist()
    return [
        f"{token_id}\t{word}\t{head}\t{relation if head else 'root'}\t_\t{'_' if space else 'SpaceAfter=No'}\n"
        for token_id, word, head, relation, space in zip(*columns, strict=True)
    ]
