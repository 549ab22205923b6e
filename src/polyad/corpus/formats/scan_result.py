"""The output buffers of a compiled scan, and validation of dependency trees."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from polyad.arrays import Array, Ints
from polyad.corpus.formats.interning import Interner, create_interner
from polyad.utils.jit import compile_kernel, register_inner_function

MAX_TOKENS = 5_000
TERMINATOR = b"\n\n"  # a blank line, appended to every scanned file

# Columns of `ScanResult.sentences`. A comment's span occupies two.
OFFSET, LENGTH, SKIPPED, NEWDOC, SENT_ID, TEXT, SENTENCE_COLUMNS = 0, 1, 2, 3, 5, 7, 9


class ErrorCode(IntEnum):
    NONE = 0
    COLUMNS = 1
    ID = 2
    HEAD = 3
    CYCLE = 4
    LENGTH = 5


class ScanResult(NamedTuple):
    """Spans are (start, end) byte offsets. An absent comment has the span (-1, -1)."""

    word: Ints  # (tokens,) id in `words`
    relation: Ints  # (tokens,) id in `relations`
    head: Ints  # (tokens,) offset from the token to its head; 0 for a root
    joined: Array  # (tokens,) no space follows
    words: Interner  # spans of the columns FORM to FEATS
    relations: Interner
    sentences: Ints  # (sentences, SENTENCE_COLUMNS)
    errors: Ints  # (errors, 2) byte offset, ErrorCode
    fields: Ints  # (fields, 3) index of the next sentence; span of KEY = VALUE in a meta:: comment

    @classmethod
    def allocate(cls, max_tokens: int, line_count: int) -> "ScanResult":
        """Allocate the buffers. Each sentence, error, field and relation occupies at least one line."""
        return cls(
            word=np.empty(max_tokens, np.int32),
            relation=np.empty(max_tokens, np.int32),
            head=np.empty(max_tokens, np.int16),
            joined=np.empty(max_tokens, np.bool_),
            words=create_interner(max_tokens),
            relations=create_interner(line_count),
            sentences=np.empty((line_count, SENTENCE_COLUMNS), np.int32),
            errors=np.empty((line_count, 2), np.int32),
            fields=np.empty((line_count, 3), np.int32),
        )

    def trim(self, token_count: int, sentence_count: int, error_count: int, field_count: int) -> "ScanResult":
        """Return views of the filled part of each buffer."""
        return self._replace(
            word=self.word[:token_count],
            relation=self.relation[:token_count],
            head=self.head[:token_count],
            joined=self.joined[:token_count],
            sentences=self.sentences[:sentence_count],
            errors=self.errors[:error_count],
            fields=self.fields[:field_count],
        )


@register_inner_function
def finish_sentence(
    row: Ints, errors: Ints, first_token: int, length: int, error_count: int, error: ErrorCode
) -> tuple[int, int]:
    """Complete a `row` of `sentences`. Return the next sentence's first token and the new `error_count`."""
    row[LENGTH], row[SKIPPED] = length, error != ErrorCode.NONE
    if error == ErrorCode.NONE:
        return first_token + length, error_count
    errors[error_count, 1] = error.value
    return first_token, error_count + 1


def check_trees(head: Ints, first_tokens: Ints) -> Ints:
    """Return the ErrorCode of each sentence, for readers that get `head` without a scan."""
    errors = np.full(len(first_tokens), ErrorCode.LENGTH.value)
    _check_trees(head, np.append(first_tokens, len(head)), errors, np.empty(MAX_TOKENS, np.int32))
    return errors


@compile_kernel
def _check_trees(head: Ints, starts: Ints, errors: Ints, visited_by: Ints) -> None:
    for sentence in range(len(errors)):
        sentence_heads = head[starts[sentence] : starts[sentence + 1]]
        if len(sentence_heads) <= MAX_TOKENS:
            error, _ = check_tree(sentence_heads, visited_by)
            errors[sentence] = error.value


@register_inner_function
def check_tree(head: Ints, visited_by: Ints) -> tuple[ErrorCode, int]:
    """Check that every token reaches a root. Return the error code and the offending token.

    Each token ascends to a root or a visited token. Reaching a token that it visited itself is a cycle.
    """
    for token in range(len(head)):
        if not 0 <= token + head[token] < len(head):
            return ErrorCode.HEAD, token
        visited_by[token] = -1
    for token in range(len(head)):
        ancestor = token
        while visited_by[ancestor] < 0 and head[ancestor] != 0:
            visited_by[ancestor] = token
            ancestor += head[ancestor]
        if visited_by[ancestor] == token:
            return ErrorCode.CYCLE, ancestor
    return ErrorCode.NONE, 0
