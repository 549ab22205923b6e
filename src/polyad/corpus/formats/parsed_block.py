"""The output type of all format readers, and its construction from a ScanResult."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from polyad.arrays import Ints
from polyad.corpus.formats import scan_result
from polyad.corpus.formats.blocks import Block
from polyad.corpus.formats.raw_bytes import join_spans
from polyad.corpus.formats.scan_result import MAX_TOKENS, NEWDOC, ErrorCode, ScanResult
from polyad.corpus.formats.sources import NOT_UTF8_MESSAGE
from polyad.errors import InputError

WORD_COLUMNS = ["form", "lemma", "pos", "tag", "features"]
ERROR_MESSAGES = {
    ErrorCode.ID: "the ID is not the next number in its sentence",
    ErrorCode.HEAD: "the head is not a token of its sentence",
    ErrorCode.CYCLE: "the heads form a cycle",
    ErrorCode.LENGTH: f"the sentence has more than {MAX_TOKENS:,} tokens",
}
SKIP_BAD_HINT = "Correct it, or leave such sentences out with --skip-bad."


@dataclass(frozen=True)
class ParsedBlock:
    tokens: pl.DataFrame  # word, relation, head, joined
    words: pl.DataFrame  # WORD_COLUMNS
    relations: list[str]
    sentences: pl.DataFrame  # source, opens_source, length, skipped, document, id, text
    fields: pl.DataFrame  # sentence, key, value: metadata of the document that the sentence starts
    mentions: pl.DataFrame | None = None  # position, entity; None without coreference annotation


def raise_first_error(block: Block, result: ScanResult, format_messages: Mapping[ErrorCode, str]) -> None:
    """Raise InputError for the first error in `result`, if any. `format_messages` overrides ERROR_MESSAGES."""
    if len(result.errors):
        offset, code = result.errors[0].tolist()
        has_nul = b"\0" in block.data[offset : block.data.index(b"\n", offset)]
        message = f"{(ERROR_MESSAGES | dict(format_messages))[code]}. {SKIP_BAD_HINT}"
        raise InputError(f"{block.format_location(offset)}: {NOT_UTF8_MESSAGE if has_nul else message}")


def build_parsed_block(
    block: Block, result: ScanResult, words: pl.DataFrame, relations: list[str]
) -> ParsedBlock:
    offsets = np.array([segment.offset for segment in block.segments])
    segment_ids = np.searchsorted(offsets, result.sentences[:, scan_result.OFFSET], side="right") - 1
    starts_file = np.array([segment.line == 1 for segment in block.segments])
    source_names = pl.Series([escape_file_name(segment.source.name) for segment in block.segments])

    def decode_comments(column: int) -> pl.Series:
        spans = result.sentences[:, column : column + 2]
        rows = np.flatnonzero(spans[:, 0] >= offsets[segment_ids])  # exclude the previous file's comments
        values = pl.repeat(None, len(spans), dtype=pl.String, eager=True)
        return values.scatter(rows, decode_spans(block, spans[rows])) if len(rows) else values

    sentences = {
        "source": source_names.gather(segment_ids),
        "opens_source": starts_file[segment_ids] & (np.diff(segment_ids, prepend=-1) > 0),
        "length": result.sentences[:, scan_result.LENGTH],
        "skipped": result.sentences[:, scan_result.SKIPPED].astype(bool),
        "document": decode_comments(NEWDOC),
        "id": decode_comments(scan_result.SENT_ID),
        "text": decode_comments(scan_result.TEXT),
    }
    tokens = pl.DataFrame({name: getattr(result, name) for name in ("word", "relation", "head", "joined")})
    fields = _decode_fields(block, result, np.maximum(result.sentences[:, NEWDOC], offsets[segment_ids]))
    return ParsedBlock(tokens, words, relations, pl.DataFrame(sentences), fields)


def _decode_fields(block: Block, result: ScanResult, document_starts: Ints) -> pl.DataFrame:
    """Decode the meta:: comments at or after `document_starts`, a (sentences,) array of byte offsets.

    Comments before the latest `# newdoc`, or in the previous file, belong to a document with no sentence.
    """
    sentence_ids, spans = result.fields[:, 0], result.fields[:, 1:]
    rows = np.flatnonzero(sentence_ids < len(document_starts))
    rows = rows[spans[rows, 0] >= document_starts[sentence_ids[rows]]]
    key, value = decode_spans(block, spans[rows]).str.splitn("=", 2).struct.unnest()
    key, value = key.str.strip_chars(), value.str.strip_chars().fill_null("")
    return pl.DataFrame({"sentence": sentence_ids[rows], "key": key, "value": value})


def compact_ids(ids: Ints) -> tuple[Ints, Ints]:
    """Return the sorted unique `ids` and the index of each entry among them, in linear time."""
    is_present = np.bincount(ids) > 0
    return np.flatnonzero(is_present), (np.cumsum(is_present, dtype=np.int32) - 1)[ids]


def escape_file_name(name: str) -> str:
    """Replace the characters of a file `name` that are not valid Unicode."""
    return name.encode(errors="replace").decode()


def decode_spans(block: Block, spans: Ints) -> pl.Series:
    """Decode the (n, 2) byte `spans` of `block` as UTF-8."""
    joined = join_spans(np.frombuffer(block.data, np.uint8), spans)
    try:
        lines: pl.Series = pl.Series([joined.decode()]).str.split("\n")[0]
    except UnicodeDecodeError as error:
        location = block.format_location(int(spans[joined.count(b"\n", 0, error.start), 0]))
        raise InputError(f"{location}: {NOT_UTF8_MESSAGE}") from error
    return lines.head(len(spans))
