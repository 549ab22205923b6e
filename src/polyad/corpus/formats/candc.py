"""Reader for the grammatical relations of the C&C parser.

A sentence is one line per relation, then a line of words, which the relations index from 0:

    (dobj raid_1 farms_2)
    (ncsubj raid_1 Foxes_0 _)
    <c> Foxes|fox|NNS|I-NP|O|N raid|raid|VBP|I-VP|O|(S\\NP)/NP farms|farm|NNS|I-NP|O|N

A shared word, such as the subject of coordinated verbs, has several heads. Only one is kept, so the relations form a
tree, from which the resolver recovers the sharing. As in `scanner.py`, one compiled pass produces integer columns.
"""

import numpy as np
import polars as pl

from polyad.arrays import Array, Ints
from polyad.corpus.formats import parsed_block, raw_bytes, scan_result
from polyad.corpus.formats.blocks import Block
from polyad.corpus.formats.interning import intern
from polyad.corpus.formats.parsed_block import WORD_COLUMNS, ParsedBlock, compact_ids, decode_spans
from polyad.corpus.formats.raw_bytes import BOM, SPACE, find_byte, get_byte, has_prefix, to_byte_array
from polyad.corpus.formats.scan_result import MAX_TOKENS, OFFSET, ErrorCode, ScanResult, finish_sentence
from polyad.utils.jit import borrow_arrays, compile_kernel, register_inner_function

_MIN_TOKEN_BYTES = len("a|| ")
_WORD_PATTERN = r"^(.+?)(?:\|(.+))?\|([^|]*)$"  # form, optional lemma, tag
MAX_RELATIONS = 4 * MAX_TOKENS
_ERROR_MESSAGES = {
    ErrorCode.COLUMNS: "expected a relation in brackets, or a <c> line of word|lemma|tag|chunk|entity|supertag",
    ErrorCode.ID: "no <c> line follows these relations",
    ErrorCode.HEAD: "the relation names a word that its <c> line does not have",
    ErrorCode.LENGTH: f"the sentence has more than {MAX_TOKENS:,} tokens or {MAX_RELATIONS:,} relations",
}

# A token's label is one of _BASE_LABELS, or a relation name with one of _SUBTYPES. The latter has the id
# _BASE_COUNT + _SUBTYPE_COUNT * name_id + subtype.
_BASE_LABELS = ["root", "cc", "mark"]
_ROOT, _COORDINATOR, _MARKER = range(len(_BASE_LABELS))
_SUBTYPES = ["", ":obj", ":prt", ":poss", ":first"]
_PLAIN, _PASSIVE, _PARTICLE, _POSSESSIVE, _FIRST_OBJECT = range(len(_SUBTYPES))
_BASE_COUNT, _SUBTYPE_COUNT = len(_BASE_LABELS), len(_SUBTYPES)

_HASH, _BAR, _OPEN, _CLOSE, _UNDERSCORE, _ZERO, _X, _C = b"#|()_0xc"
_WORDS, _CONJ, _DOBJ, _OBJ2 = map(to_byte_array, (b"<c>", b"conj ", b"dobj ", b"obj2 "))
_OBJ, _PRT, _POSS = map(to_byte_array, (b"obj", b"prt", b"poss"))
# An arc is one input relation: the byte offset of its name, its label id, and its token indexes.
# The type is a word that introduces the dependent, as "to" does in (xcomp to_2 tried_1 leave_3).
_ARC_COLUMNS = 5
_NAME, _LABEL, _TYPE, _HEAD, _DEPENDENT = range(_ARC_COLUMNS)
_CONJUNCTS, _CLAUSES, _OTHERS = range(3)  # arcs are linked in this order


def read_candc(block: Block, skip_bad: bool) -> ParsedBlock:
    data = np.frombuffer(block.data, np.uint8)
    result = ScanResult.allocate(len(data) // _MIN_TOKEN_BYTES, raw_bytes.count_lines(data))
    arcs, scratch = np.empty((MAX_RELATIONS, _ARC_COLUMNS), np.int32), np.empty((3, MAX_TOKENS), np.int32)
    result = result.trim(*_fill_result(data, skip_bad, result, arcs, scratch))
    if not skip_bad:
        parsed_block.raise_first_error(block, result, _ERROR_MESSAGES)

    # C&C marks the passive on a relation. Store it as a verb feature, since that relation may be dropped.
    codes, word_ids = compact_ids(result.word)
    span_ids, is_passive = np.divmod(codes, 2)
    cells = decode_spans(block, result.words.get_unique_spans()).str.extract_groups(_WORD_PATTERN)
    words = cells.struct.rename_fields(["form", "lemma", "pos"]).struct.unnest().fill_null("_")[span_ids]
    words = words.with_columns(tag="pos", features=pl.Series(["_", "Voice=Pass"]).gather(is_passive))
    names = decode_spans(block, result.relations.get_unique_spans())
    labels = _BASE_LABELS + [name + subtype for name in names for subtype in _SUBTYPES]
    label_ids, relation_ids = compact_ids(result.relation)
    result = result._replace(word=word_ids, relation=relation_ids)
    used_labels = [labels[label_id] for label_id in label_ids]
    return parsed_block.build_parsed_block(block, result, words.select(WORD_COLUMNS), used_labels)


@compile_kernel
def _fill_result(
    data: Array, skip_bad: bool, result: ScanResult, arcs: Ints, scratch: Ints
) -> tuple[int, ...]:
    """Fill `result` and return the arguments of `ScanResult.trim`. A word's code is 2 * id + is_passive."""
    data, result, arcs, scratch = borrow_arrays((data, result, arcs, scratch))
    word, relation, head, joined, words, relations, sentences, errors, _ = result
    position = sentence_count = error_count = 0
    first_token, arc_count, error, in_sentence = 0, 0, ErrorCode.NONE, False  # state of the current sentence
    while position < len(data):
        start = position + len(BOM) if has_prefix(data, position, BOM) else position
        end = find_byte(data, start, len(data), raw_bytes.NEWLINE)
        position = end + 1
        while end > start and data[end - 1] <= SPACE:
            end -= 1
        if data[start] == _HASH or (end == start and not in_sentence):
            continue
        row = sentences[sentence_count]
        if not in_sentence:
            row[OFFSET], in_sentence = start, True
            row[scan_result.NEWDOC :] = -1  # the format has no id or text comments
        has_words, length = has_prefix(data, start, _WORDS), 0
        if error == ErrorCode.NONE and end > start:
            errors[error_count, 0] = start

        if end > start and not has_words:  # a relation
            if error == ErrorCode.NONE and arc_count == len(arcs):
                error = ErrorCode.LENGTH
            elif error == ErrorCode.NONE:
                error = _read_arc(data, start, end, arcs[arc_count])
            if error == ErrorCode.NONE:
                name_id = intern(relations, data, start + 1, find_byte(data, start + 1, end, SPACE))
                arcs[arc_count, _LABEL] += _BASE_COUNT + _SUBTYPE_COUNT * name_id
                arc_count += 1
            continue

        # The <c> line ends the sentence. So does a blank line, but then the words are missing.
        offset = start + len(_WORDS) + 1
        while has_words and offset < end and error == ErrorCode.NONE:
            stop = find_byte(data, offset, end, SPACE)
            tag_end = _find_tag_end(data, offset, stop)
            if stop > offset and (tag_end < 0 or length == MAX_TOKENS):
                error = ErrorCode.COLUMNS if tag_end < 0 else ErrorCode.LENGTH
            elif stop > offset:
                word[first_token + length] = 2 * intern(words, data, offset, tag_end)
                joined[first_token + length] = False
                length += 1
            offset = stop + 1
        if error == ErrorCode.NONE and length == 0:
            error = ErrorCode.COLUMNS if has_words else ErrorCode.ID
        for arc in arcs[:arc_count]:
            if error == ErrorCode.NONE and max(arc[_TYPE], arc[_HEAD], arc[_DEPENDENT]) >= length:
                error, errors[error_count, 0] = ErrorCode.HEAD, arc[_NAME]

        if error == ErrorCode.NONE:
            tokens = slice(first_token, first_token + length)
            _select_heads(data, arcs[:arc_count], word[tokens], relation[tokens], head[tokens], scratch)
        first_token, error_count = finish_sentence(row, errors, first_token, length, error_count, error)
        if error_count and not skip_bad:
            break
        sentence_count, arc_count, error, in_sentence = sentence_count + 1, 0, ErrorCode.NONE, False
    return first_token, sentence_count, error_count, 0


@register_inner_function
def _find_tag_end(data: Array, start: int, end: int) -> int:
    """Return the end offset of the tag in word|lemma|tag|chunk|entity|supertag or word|tag|supertag, or -1.

    Bars are counted from the right, since a word may contain one.
    """
    bar_count = last_bar = third_last_bar = 0
    for offset in range(end - 1, start, -1):
        if get_byte(data, offset) == _BAR:
            bar_count += 1
            if bar_count == 1:
                last_bar = offset
            elif bar_count == 3:
                third_last_bar = offset
            elif bar_count == 5:
                return third_last_bar
    return last_bar if bar_count == 2 else -1


@register_inner_function
def _read_arc(data: Array, start: int, end: int, arc: Ints) -> ErrorCode:
    """Fill `arc` from a line "(name [type] head dependent [obj])". An absent word has the index -1."""
    if data[start] != _OPEN or data[end - 1] != _CLOSE:
        return ErrorCode.COLUMNS
    arc[_NAME], arc[_LABEL] = start + 1, _PLAIN
    arc[_TYPE] = arc[_HEAD] = arc[_DEPENDENT] = -1
    offset = find_byte(data, start, end, SPACE) + 1
    while offset < end - 1:
        stop = find_byte(data, offset, end - 1, SPACE)
        position = _parse_word_index(data, stop)
        if position >= 0:  # the last word is the dependent, and the previous one is the head
            arc[_TYPE], arc[_HEAD], arc[_DEPENDENT] = arc[_HEAD], arc[_DEPENDENT], position
        elif has_prefix(data, offset, _OBJ):
            arc[_LABEL] = _PASSIVE
        elif has_prefix(data, offset, _PRT):
            arc[_LABEL] = _PARTICLE
        elif has_prefix(data, offset, _POSS):
            arc[_LABEL] = _POSSESSIVE
        offset = stop + 1
    return ErrorCode.NONE if arc[_DEPENDENT] >= 0 else ErrorCode.COLUMNS


@register_inner_function
def _parse_word_index(data: Array, end: int) -> int:
    """Return the index suffix of the field that ends at `end` (2 for raid_2), or -1."""
    offset, index, multiplier = end - 1, 0, 1
    while _ZERO <= data[offset] <= _ZERO + 9 and multiplier < 10**9:
        index += multiplier * (data[offset] - _ZERO)
        multiplier *= 10
        offset -= 1
    return index if multiplier > 1 and data[offset] == _UNDERSCORE else -1


@register_inner_function
def _select_heads(data: Array, arcs: Ints, word: Ints, relation: Ints, head: Ints, scratch: Ints) -> None:
    """Reduce one sentence's `arcs` to a tree, writing `head` and `relation`.

    Conjuncts are linked first, then clauses; both are final. Any other shared word keeps its highest head.
    """
    first_conjunct, has_two_objects, is_final = scratch[0], scratch[1], scratch[2]
    for token in range(len(head)):
        head[token], relation[token] = 0, _ROOT
        first_conjunct[token], has_two_objects[token], is_final[token] = len(head), 0, 0
    for arc in arcs:
        parent = arc[_HEAD]
        if parent < 0:
            continue
        if has_prefix(data, arc[_NAME], _CONJ):
            first_conjunct[parent] = min(first_conjunct[parent], arc[_DEPENDENT])
        has_two_objects[parent] |= has_prefix(data, arc[_NAME], _OBJ2)
        word[parent] |= _get_subtype(arc[_LABEL]) == _PASSIVE

    for phase in (_CONJUNCTS, _CLAUSES, _OTHERS):
        for arc in arcs:
            name, label, parent, child = arc[_NAME], arc[_LABEL], arc[_HEAD], arc[_DEPENDENT]
            if parent < 0 or phase != _get_phase(data, name):
                continue
            if phase == _CONJUNCTS:  # C&C attaches conjuncts to "and"; reattach all to the first conjunct
                _attach_token(head, relation, parent, first_conjunct[parent], _COORDINATOR)
                parent = first_conjunct[parent]
            elif has_two_objects[parent] and has_prefix(data, name, _DOBJ):
                label += _FIRST_OBJECT - _get_subtype(label)
            if phase == _OTHERS and not is_final[child] and _is_descendant(head, child + head[child], parent):
                head[child] = 0  # the new head is higher in the tree
            _attach_token(head, relation, child, parent, label)
            is_final[child] |= phase != _OTHERS and head[child] != 0
    for arc in arcs:
        if arc[_TYPE] >= 0:
            _attach_token(head, relation, arc[_TYPE], arc[_DEPENDENT], _MARKER)


@register_inner_function
def _get_subtype(label: int) -> int:
    return (label - _BASE_COUNT) % _SUBTYPE_COUNT


@register_inner_function
def _get_phase(data: Array, name: int) -> int:
    if has_prefix(data, name, _CONJ):
        return _CONJUNCTS
    is_clause = data[name] == _X or data[name] == _C  # xcomp, xmod, ccomp, cmod and so on
    return _CLAUSES if is_clause else _OTHERS


@register_inner_function
def _attach_token(head: Ints, relation: Ints, token: int, parent: int, label: int) -> None:
    """Attach `token` to `parent` with `label`, unless it has a head already or this would create a cycle."""
    if head[token] == 0 and not _is_descendant(head, parent, token):
        head[token], relation[token] = parent - token, label


@register_inner_function
def _is_descendant(head: Ints, token: int, ancestor: int) -> bool:
    node = np.int64(token)
    while node != ancestor and head[node] != 0:
        node += head[node]
    return bool(node == ancestor)
