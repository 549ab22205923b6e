"""Splitting parsed files into blocks of complete sentences, which workers read independently."""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from polyad.corpus.formats.column_variants import convert_to_conllu, detect_columns
from polyad.corpus.formats.raw_bytes import count_lines
from polyad.corpus.formats.scan_result import TERMINATOR
from polyad.corpus.formats.sources import NOT_UTF8_MESSAGE, Format, Source, read_head
from polyad.corpus.formats.streams import open_source
from polyad.corpus.formats.zero_mentions import insert_zero_mentions
from polyad.errors import InputError
from polyad.reading.roles.scheme import Scheme, detect_scheme, load_built_in_schemes

BLOCK_BYTES = 40 << 20
MAX_SENTENCE_BYTES = 1 << 20
SAMPLE_BYTES = 1 << 17  # prefix of a file that is used to detect its scheme
ENTITY_DECLARATION = re.compile(rb"global\.Entity *= *([\w-]+)")
_CHUNKS_PER_BLOCK = 40
_TYPICAL_SENTENCE_BYTES = 1 << 14


class _Syntax(NamedTuple):
    sentence_end: bytes  # regex
    relation: bytes  # regex whose group is a relation label
    terminator: str  # description of the sentence terminator, for error messages


_CONLL_RELATION = rb"(?m)^\d+\t(?:[^\t\n]*\t){6}([^\t\n]*)\t"
_SYNTAXES = {
    Format.CONLL: _Syntax(rb"\n\d[^\n]*\n[ \t\r]*\n", _CONLL_RELATION, "a blank line"),
    Format.WACKY: _Syntax(rb"\n(?:</s>)?[ \t\r]*\n", rb"(?m)^(?:[^\t\n]*\t){5}(\S+)", "</s>"),
    Format.CANDC: _Syntax(rb"\n<c>[^\n]*\n", rb"(?m)^\((\w+) ", "a <c> line"),
}


@dataclass(frozen=True)
class FileSegment:
    """The segment of a file that starts at byte `offset` of a block and at line `line` of the file."""

    source: Source
    offset: int
    line: int
    file_key: str = ""  # a checksum of the file's name and first bytes
    entity_declaration: bytes = b""  # the value of the file's last global.Entity comment before the segment


@dataclass
class Block:
    """Segments of files of one format. `scheme` may be None for a DocBin, whose labels are not read yet."""

    scheme: Scheme | None
    segments: list[FileSegment] = field(default_factory=list)
    data: bytearray = field(default_factory=bytearray)

    @property
    def format(self) -> Format:
        return self.segments[0].source.format

    def format_location(self, offset: int) -> str:
        segment = next(segment for segment in reversed(self.segments) if segment.offset <= offset)
        line = segment.line + self.data.count(b"\n", segment.offset, offset)
        return f"{segment.source.path}, line {line}"


def read_blocks(
    sources: Iterable[Source], scheme: Scheme | None, advance: Callable[[float], None]
) -> Iterator[Block]:
    """Yield blocks of at most BLOCK_BYTES from `sources`, calling `advance` with the bytes consumed."""
    block = Block(scheme)
    for source in sources:
        file_key, declaration = "", b""
        for line, data in _iter_chunks(source, advance):
            file_key = (
                file_key or f"{zlib.crc32(data[:SAMPLE_BYTES], zlib.crc32(ascii(source.name).encode())):08x}"
            )
            file_scheme, is_text = block.scheme, source.format in _SYNTAXES
            can_append = is_text and bool(block.segments) and block.format is source.format
            if not is_text:
                file_scheme = scheme
            elif line == 1:
                # Try the current scheme first, so that a file matching two does not end the block.
                current = [file_scheme] if file_scheme and can_append else []
                candidates = [scheme] if scheme else current + load_built_in_schemes()
                file_scheme = detect_scheme(_count_labels(data, source), candidates, str(source.path))
            if not can_append or file_scheme is not block.scheme or len(block.data) + len(data) > BLOCK_BYTES:
                if block.segments:
                    yield block
                block = Block(file_scheme)
            block.segments.append(FileSegment(source, len(block.data), line, file_key, declaration))
            block.data += data
            if (offset := block.data.rfind(b"global.Entity", block.segments[-1].offset)) >= 0:
                declaration = (
                    match[1] if (match := ENTITY_DECLARATION.match(block.data, offset)) else declaration
                )
            if is_text:
                block.data += TERMINATOR
    if block.segments:
        yield block


def _count_labels(data: memoryview, source: Source) -> Counter[str]:
    counts = Counter(re.findall(_SYNTAXES[source.format].relation, data[:SAMPLE_BYTES]))
    return Counter({label.decode(errors="replace"): count for label, count in counts.items()})


def _iter_chunks(source: Source, advance: Callable[[float], None]) -> Iterator[tuple[int, memoryview]]:
    """Yield (first line number, bytes) for runs of complete sentences, several per block."""
    line, consumed, remainder = 1, 0, b""
    syntax, size = _SYNTAXES.get(source.format), BLOCK_BYTES // _CHUNKS_PER_BLOCK
    columns = detect_columns(read_head(source.path), source.path) if source.format is Format.CONLL else None
    with open_source(source.path) as (content, raw_file):
        while chunk := content.read(size if syntax else -1):
            is_full_read = len(chunk) == size
            if columns:
                chunk = convert_to_conllu(chunk + content.readline(MAX_SENTENCE_BYTES), columns)
            data = remainder + chunk
            if syntax and not consumed and b"\r" in data and b"\n" not in data:
                raise InputError(f"{source.path}, line 1: lines end in CR alone. Save it with LF or CRLF.")
            end = _find_last_sentence_end(data, syntax) if syntax and is_full_read else len(data)
            if end and source.format is Format.CONLL and b"Entity=(" in data:
                yield line, memoryview(insert_zero_mentions(data[:end]))
            elif end:
                yield line, memoryview(data)[:end]
            line, remainder = line + count_lines(np.frombuffer(data, np.uint8, end)), data[end:]
            if syntax and len(remainder) > MAX_SENTENCE_BYTES:
                message = f"no sentence ends within {MAX_SENTENCE_BYTES >> 20} MB. End each with {syntax.terminator}."
                has_nul = b"\0" in remainder  # typical of UTF-16
                raise InputError(f"{source.path}, line {line}: {NOT_UTF8_MESSAGE if has_nul else message}")
            advance(raw_file.tell() - consumed)
            consumed = raw_file.tell()
    if remainder:
        yield line, memoryview(remainder)


def _find_last_sentence_end(data: bytes, syntax: _Syntax) -> int:
    for window_size in (_TYPICAL_SENTENCE_BYTES, MAX_SENTENCE_BYTES):
        matches = re.compile(syntax.sentence_end).finditer(data, max(0, len(data) - window_size))
        if ends := [match.end() for match in matches]:
            return ends[-1]
    return 0
