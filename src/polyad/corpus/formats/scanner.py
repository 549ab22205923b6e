"""A single compiled pass that converts CoNLL-U or WaCky bytes to integer columns.

No string is created per token: byte spans are interned, and only the unique ones are decoded afterwards.
"""

from typing import NamedTuple

import numpy as np

from polyad.arrays import Array, Ints
from polyad.corpus.formats import raw_bytes, scan_result
from polyad.corpus.formats.interning import intern
from polyad.corpus.formats.raw_bytes import BOM, find_byte, get_byte, has_prefix, parse_integer, skip_spaces
from polyad.corpus.formats.scan_result import MAX_TOKENS, NEWDOC, SENTENCE_COLUMNS, ErrorCode, ScanResult
from polyad.utils.jit import borrow_arrays, compile_kernel, register_inner_function

_TAB, _HASH, _EQUALS, _DASH, _DOT, _LESS, _QUOTE, _BAR = b'\t#=-.<"|'
_NO_SPACE, _META, _TEXT_TAG = map(raw_bytes.to_byte_array, (b"SpaceAfter=No", b"meta::", b'<text id="'))
_NEWDOC_KEY, _SENT_ID_KEY, _TEXT_KEY = map(raw_bytes.to_byte_array, (b"newdoc", b"sent_id", b"text"))
_ID = raw_bytes.to_byte_array(b"id")


class ColumnLayout(NamedTuple):
    """Zero-based column indexes of a one-token-per-line format."""

    width: int
    id: int
    word_first: int
    word_last: int
    head: int
    relation: int
    is_wacky: bool  # has XML tags instead of comments, and no multiword tokens or MISC


CONLL = ColumnLayout(width=10, id=0, word_first=1, word_last=5, head=6, relation=7, is_wacky=False)
WACKY = ColumnLayout(width=6, id=3, word_first=0, word_last=2, head=4, relation=5, is_wacky=True)
_MAX_CELLS = CONLL.width
_MISC = CONLL.width - 1


def scan_tokens(data: Array, skip_bad: bool, layout: ColumnLayout) -> ScanResult:
    """Scan `data`, which must end in TERMINATOR. Stop at the first malformed sentence unless `skip_bad`."""
    line_count = raw_bytes.count_lines(data)
    result = ScanResult.allocate(line_count, line_count)
    cells, comments = np.empty(_MAX_CELLS + 2, np.int64), np.full(SENTENCE_COLUMNS, -1, np.int32)
    scratch = cells, comments, np.empty(MAX_TOKENS, np.int32), np.empty(MAX_TOKENS, np.int32)
    return result.trim(*_fill_result(data, skip_bad, layout, result, scratch))


@compile_kernel
def _fill_result(
    data: Array, skip_bad: bool, layout: ColumnLayout, result: ScanResult, scratch: tuple[Ints, ...]
) -> tuple[int, int, int, int]:
    """Fill `result` and return its token, sentence, error and field counts."""
    data, result, scratch = borrow_arrays((data, result, scratch))
    # `comments` collects the next sentence's spans; `line_starts` has the current sentence's line offsets.
    cells, comments, line_starts, visited_by = scratch
    position = sentence_count = error_count = field_count = 0
    first_token, length, error, in_sentence = 0, 0, ErrorCode.NONE, False  # state of the current sentence
    joined_id = 0  # last word of a multiword token with SpaceAfter=No
    while position < len(data):
        start = position + len(BOM) if has_prefix(data, position, BOM) else position
        position, end, width = _split_line(data, start, layout.width, cells)
        if layout.is_wacky and width == 1 and data[start] == _LESS:
            _record_tag(data, start, end, comments)
            end = start  # a tag ends a sentence, like a blank line
        elif not layout.is_wacky and data[start] == _HASH:
            start = skip_spaces(data, start + 1, end)
            if has_prefix(data, start, _META):
                field = result.fields[field_count]
                field[0], field[1], field[2] = sentence_count + in_sentence, start + len(_META), end
                field_count += 1
            _record_comment(data, start, end, comments)
            continue
        is_blank = end == start
        token_id, id_end = parse_integer(data, cells[layout.id] if width > layout.id else start)

        # A blank line ends a sentence. So does ID 1, as in concatenated files.
        if in_sentence and (is_blank or (token_id == 1 and length > 0 and error == ErrorCode.NONE)):
            if error == ErrorCode.NONE:
                heads = result.head[first_token : first_token + length]
                error, invalid_token = scan_result.check_tree(heads, visited_by)
                result.errors[error_count, 0] = line_starts[invalid_token]
            first_token, error_count = scan_result.finish_sentence(
                result.sentences[sentence_count], result.errors, first_token, length, error_count, error
            )
            if error_count and not skip_bad:
                break
            sentence_count += 1
            length, error, in_sentence = 0, ErrorCode.NONE, False
        if is_blank or error != ErrorCode.NONE:
            continue
        if not in_sentence:
            in_sentence, joined_id = True, 0
            result.sentences[sentence_count, scan_result.OFFSET] = start
            for column in range(NEWDOC, SENTENCE_COLUMNS):
                result.sentences[sentence_count, column], comments[column] = comments[column], -1

        has_misc = not layout.is_wacky and width == layout.width
        is_joined = has_misc and _has_no_space_after(data, cells[_MISC], end)
        if not layout.is_wacky and token_id >= 0 and width > 1:
            if data[id_end] == _DASH and has_misc:  # a multiword token's spacing applies to its last word
                joined_id = parse_integer(data, id_end + 1)[0] if is_joined else 0
            if data[id_end] == _DASH or data[id_end] == _DOT:  # multiword token or empty node
                continue

        result.errors[error_count, 0] = start
        if width != layout.width:
            error = ErrorCode.COLUMNS
        elif token_id != length + 1 or id_end + 1 != cells[layout.id + 1]:
            error = ErrorCode.ID
        elif length == MAX_TOKENS:
            error = ErrorCode.LENGTH
        else:
            error = _add_token(data, layout, cells, token_id, result, first_token + length)
        if error == ErrorCode.NONE:
            result.joined[first_token + length] = is_joined or token_id == joined_id
            line_starts[length] = start
            length += 1
    return first_token, sentence_count, error_count, field_count


@register_inner_function
def _split_line(data: Array, start: int, expected_width: int, cells: Ints) -> tuple[int, int, int]:
    """Return the next line's offset, this line's end without trailing whitespace, and its cell count.

    Cell k is data[cells[k] : cells[k + 1] - 1]. Empty cells beyond `expected_width` are not counted.
    """
    end, width, cells[0] = start, 1, start
    while get_byte(data, end) != raw_bytes.NEWLINE:
        # An unconditional store is faster than a branch.
        cells[np.uint64(min(width, _MAX_CELLS + 1))] = end + 1
        width += get_byte(data, end) == _TAB
        end += 1
    next_line = end + 1
    while end > start and data[end - 1] <= raw_bytes.SPACE:
        end -= 1
        if data[end] == _TAB and width > expected_width:
            width -= 1
    if width == expected_width:
        cells[width] = max(end, cells[width - 1]) + 1
    return next_line, end, width


@register_inner_function
def _add_token(
    data: Array, layout: ColumnLayout, cells: Ints, token_id: int, result: ScanResult, token: int
) -> ErrorCode:
    head, head_end = parse_integer(data, cells[layout.head])
    if head < 0 or head > MAX_TOKENS or head_end + 1 != cells[layout.head + 1]:
        return ErrorCode.HEAD
    if head == token_id:
        return ErrorCode.CYCLE
    result.head[token] = head - token_id if head else 0
    word_start, word_end = cells[layout.word_first], cells[layout.word_last + 1] - 1
    result.word[token] = intern(result.words, data, word_start, word_end)
    relation_start, relation_end = cells[layout.relation], cells[layout.relation + 1] - 1
    result.relation[token] = intern(result.relations, data, relation_start, relation_end)
    return ErrorCode.NONE


@register_inner_function
def _has_no_space_after(data: Array, start: int, end: int) -> bool:
    """Return whether the MISC field has the item SpaceAfter=No. CorrectSpaceAfter=No does not match."""
    while end - start >= len(_NO_SPACE):
        if has_prefix(data, start, _NO_SPACE):
            return True
        start = find_byte(data, start, end, _BAR) + 1
    return False


@register_inner_function
def _record_comment(data: Array, start: int, end: int, comments: Ints) -> None:
    """Record the value span of a "newdoc id", "sent_id" or "text" comment. A bare "newdoc" has an empty one."""
    for column, key in (
        (NEWDOC, _NEWDOC_KEY),
        (scan_result.SENT_ID, _SENT_ID_KEY),
        (scan_result.TEXT, _TEXT_KEY),
    ):
        if has_prefix(data, start, key):
            offset = skip_spaces(data, start + len(key), end)
            if column == NEWDOC and has_prefix(data, offset, _ID):
                offset = skip_spaces(data, offset + len(_ID), end)
            if data[offset] == _EQUALS or (column == NEWDOC and offset == end):
                comments[column], comments[column + 1] = min(skip_spaces(data, offset + 1, end), end), end


@register_inner_function
def _record_tag(data: Array, start: int, end: int, comments: Ints) -> None:
    """Record the document id of a WaCky <text id="..."> tag."""
    if has_prefix(data, start, _TEXT_TAG):
        id_start = start + len(_TEXT_TAG)
        comments[NEWDOC], comments[NEWDOC + 1] = id_start, find_byte(data, id_start, end, _QUOTE)
