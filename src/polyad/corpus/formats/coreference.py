"""Reader for CorefUD: coreference annotation in the MISC column of CoNLL-U, as in GUM."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from polyad.arrays import Ints
from polyad.corpus.formats.blocks import ENTITY_DECLARATION, Block
from polyad.corpus.store import ENTITY_SCOPE_SEPARATOR, MENTIONS_SCHEMA

# A token line, with one group per field of _Row.
_ROW = re.compile(
    rb"(?m)^\d+(\.\d+)?\t(?:[^\t\n]*\t){2}([^\t\n]*)\t(?:[^\t\n]*\t){2}([^\t\n]*)\t([^\t\n]*)\t[^\t\n]*\t([^\r\n]*)"
)
_ENTITY = re.compile(rb"(?:^|\|)Entity=([^|]*)")
# "(e1-person-2" opens a mention, "e1)" closes it, and "(e1-person-1)" does both.
_BRACKET = re.compile(rb"(\(?)([^()]+)(\)?)")
_PART = re.compile(rb"(.+)\[(\d{1,9})/(\d{1,9})\]")  # "e1[2/3]" is the second of a mention's three spans
_LEGACY_ID = re.compile(rb"[a-z]+-\d+")  # older GUM files have "(person-1", and no declaration
_DEFAULT_FIELDS = [b"eid", b"etype", b"head"]
_NOMINAL_POS = {b"NOUN", b"PROPN", b"PRON", b"NUM"}


class _Row(NamedTuple):
    empty_node: bytes  # the ".1" of an ID such as 5.1, and empty for a real token
    pos: bytes
    head: bytes
    label: bytes
    misc: bytes


@dataclass
class _Mention:
    entity: bytes
    head_index: int = 0  # 1-based index in `rows`, or 0 if not declared
    rows: list[int] = field(default_factory=list)  # indexes in the sentence, which count empty nodes


def read_mentions(block: Block, sentences: Ints) -> pl.DataFrame | None:
    """Return the head token position and entity of each mention. `sentences` is `ScanResult.sentences`."""
    data = block.data
    if b"Entity=(" not in data:
        return None
    # The declaration in force from each offset on: at each segment's start, and after each comment.
    declarations = sorted(
        [(segment.offset, segment.entity_declaration) for segment in block.segments]
        + [(match.end(), bytes(match[1])) for match in ENTITY_DECLARATION.finditer(data)]
    )
    mentions = []
    position = 0
    starts, lengths, skipped, *_ = sentences.T.tolist()
    ends = [*starts[1:], len(data)]
    for start, end, length, is_skipped in zip(starts, ends, lengths, skipped, strict=False):
        if is_skipped:
            continue
        if data.find(b"Entity=", start, end) >= 0:
            _, declaration = declarations[bisect_right(declarations, start, key=lambda item: item[0]) - 1]
            segment = block.segments[bisect_right(block.segments, start, key=lambda item: item.offset) - 1]
            fields = declaration.split(b"-") if declaration else []
            # An eid is unique in its file, and a GRP only in its document.
            scope = segment.file_key + ENTITY_SCOPE_SEPARATOR if b"eid" in fields else ""
            rows = list(map(_Row._make, _ROW.findall(data, start, end)))
            for token, entity in sorted(_find_mention_heads(rows, fields).items()):
                mentions.append((position + token, scope + entity.decode(errors="replace")))
        position += length
    return pl.DataFrame(mentions, schema=MENTIONS_SCHEMA, orient="row")


def _find_mention_heads(rows: list[_Row], fields: list[bytes]) -> dict[int, bytes]:
    """Map each mention's head token to its entity. If mentions share a head, the shortest takes precedence."""
    real_rows = [index for index, row in enumerate(rows) if not row.empty_node]
    token_by_row = {index: token for token, index in enumerate(real_rows)}
    tokens = [rows[index] for index in real_rows]
    heads = [int(row.head) - 1 for row in tokens]
    entities: dict[int, bytes] = {}
    for mention in sorted(_iter_mentions(rows, fields), key=lambda mention: len(mention.rows)):
        span = {token_by_row[index] for index in mention.rows if index in token_by_row}
        has_declared_head = 0 < mention.head_index <= len(mention.rows)
        head = token_by_row.get(mention.rows[mention.head_index - 1]) if has_declared_head else None
        if head is None:
            roots = (token for token in span if heads[token] not in span and tokens[token].label != b"punct")
            head = min(roots, key=lambda token: (tokens[token].pos not in _NOMINAL_POS, token), default=None)
        if head is None:
            continue
        while heads[head] in span:  # events refer to syntactic heads, and converters declare 1 by default
            head = heads[head]
        # "Ann and Bo" is headed by Ann, but is not a mention of Ann.
        if not any(heads[token] == head and tokens[token].label in (b"conj", b"cd") for token in span):
            entities.setdefault(head, mention.entity)
    return entities


def _iter_mentions(rows: list[_Row], fields: list[bytes]) -> Iterator[_Mention]:
    """Yield the complete mentions of the sentence `rows`. `fields` are the names that global.Entity declares."""
    open_spans: dict[bytes, list[tuple[int, int]]] = defaultdict(list)  # (first row, head index) by id
    partial_mentions: dict[bytes, list[tuple[int, _Mention]]] = defaultdict(
        list
    )  # with the next part's index
    for index, row in enumerate(rows):
        match = _ENTITY.search(row.misc)
        for opens, content, closes in _BRACKET.findall(match[1].strip() if match else b""):
            span_id, head_index = _parse_bracket(content, fields, is_opening=bool(opens))
            if opens:
                open_spans[span_id].append((index, head_index))
            if not (closes and span_id and open_spans[span_id]):
                continue
            first_row, head_index = open_spans[span_id].pop()
            part = _PART.fullmatch(span_id)
            entity, part_index, part_count = (
                (part[1], int(part[2]), int(part[3])) if part else (span_id, 1, 1)
            )
            pending = partial_mentions[entity]
            previous = next((item for item in reversed(pending) if item[0] == part_index), None)
            if previous:
                pending.remove(previous)
            mention = previous[1] if previous else _Mention(entity)
            mention.rows += range(first_row, index + 1)
            mention.head_index = head_index or mention.head_index
            if part_index < part_count:
                pending.append((part_index + 1, mention))
            else:
                yield mention


def _parse_bracket(content: bytes, fields: list[bytes], is_opening: bool) -> tuple[bytes, int]:
    """Return the id in a bracket's `content`, empty if it has none, and the declared head index or 0."""
    if not fields and (match := _LEGACY_ID.match(content)):
        return match[0], 0
    values = content.split(b"-")
    if not is_opening and len(values) == 1:
        return content, 0
    value_by_field = dict(zip(fields or _DEFAULT_FIELDS, values, strict=False))
    head = value_by_field.get(b"head", b"")[:9]
    return value_by_field.get(b"eid") or value_by_field.get(b"GRP", b""), int(head) if head.isdigit() else 0
