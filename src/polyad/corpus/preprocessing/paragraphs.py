"""Splitting documents into paragraphs, the parser's unit of input."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from polyad.corpus.preprocessing.dehyphenation import Dehyphenator, has_trailing_hyphen
from polyad.corpus.preprocessing.line_wrapping import SENTENCE_END, LineLayout
from polyad.corpus.preprocessing.normalization import SOFT_HYPHEN, clean_line, normalize_whitespace
from polyad.corpus.preprocessing.zero_width import resolve_zero_width_spaces

# A token has at least one character, so this keeps every sentence within the store's limit on tokens.
MAX_PARAGRAPH_LENGTH = 5_000
_SECTION_CHARACTERS = 200_000  # amount of a document that is buffered and analyzed at a time

# Split points for an overlong paragraph, in order of preference. Each pattern matches up to the last one.
_SPLIT_PATTERNS = [
    re.compile(rf".*[^\s.]{{4}}{SENTENCE_END} (?![a-z])"),  # after a stop, except in short words like "Mr."
    re.compile(rf".*{SENTENCE_END} |.*[。！？]"),  # after any stop
    re.compile(r".* "),
]
_PAGE_NUMBER = re.compile(r"(?i)[-–—\[ ]*((page|pg|p\.|seite) ?)?\d{1,4}( ?(of|/) ?\d{1,4})?[-–—\] ]*")
_UNSPACED = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]{2}")  # Chinese and Japanese
_DIGITS = re.compile(r"\d+")
_MAX_HEADER_LENGTH = 100


class Document(NamedTuple):
    id: str
    fields: Mapping[str, str]
    lines: Iterable[str]


class Paragraph(NamedTuple):
    id: str
    text: str
    comments: str  # CoNLL-U comment lines that precede the first sentence

    @property
    def is_document_start(self) -> bool:
        return self.comments.startswith("# newdoc")


def split_paragraphs(document: Document, document_index: int) -> Iterator[Paragraph]:
    """Yield the paragraphs of `document`. Their ids start with `document_index`, as its id may not be unique."""
    comments = f"# newdoc id = {normalize_whitespace(document.id)}\n" + "".join(
        f"# meta::{normalize_whitespace(key).replace('=', '_')} = {normalize_whitespace(value)}\n"
        for key, value in document.fields.items()
    )
    for index, text in enumerate(_unwrap_lines(document.lines), 1):
        yield Paragraph(f"{document_index}-{index}", text, comments + "# newpar\n")
        comments = ""


def _unwrap_lines(lines: Iterable[str]) -> Iterator[str]:
    """Yield each of `lines` as a paragraph, joining those that were wrapped in mid-sentence."""
    text = ""  # current paragraph
    previous_line = ""
    margins: list[str] = []  # deferred, so that a sentence can continue across pages
    is_after_gap = False
    for section in _iter_sections(lines):
        cleaned = resolve_zero_width_spaces(list(map(clean_line, section)))
        is_margin = _find_margins(section, cleaned)
        layout = LineLayout.from_lines([line for index, line in enumerate(cleaned) if not is_margin[index]])
        dehyphenator = Dehyphenator(cleaned)
        for line, margin in zip(map(dehyphenator.correct_line, cleaned), is_margin, strict=True):
            if not line or (margin and text and layout.is_wrapped):
                margins.append(line)
                is_after_gap = True
                continue
            should_join = layout.should_join_across_gap if is_after_gap else layout.should_join
            if text and should_join(previous_line, line):
                text = _join_lines(text, line, dehyphenator)
            else:
                yield from filter(None, [text.removesuffix(SOFT_HYPHEN), *margins])
                text, margins = line, []
            previous_line, is_after_gap = line, False
            if len(text) > MAX_PARAGRAPH_LENGTH:
                *chunks, text = _split_long_text(text)
                yield from chunks
    yield from filter(None, [text.removesuffix(SOFT_HYPHEN), *margins])


def _iter_sections(lines: Iterable[str]) -> Iterator[list[str]]:
    section, size = list[str](), 0
    for line in lines:
        section.append(line)
        size += len(line) + 1
        if size >= _SECTION_CHARACTERS:
            yield section
            section, size = [], 0
    yield section


def _find_margins(raw_lines: list[str], lines: list[str]) -> list[bool]:
    """Return whether each of the cleaned `lines` is a page number or a header repeated at page breaks."""
    is_number = [_PAGE_NUMBER.fullmatch(line) is not None for line in lines]
    nonblank = [index for index, line in enumerate(lines) if line]
    # A page break is a form feed or a page number.
    page_edges = {index for index in nonblank if "\f" in raw_lines[index]}
    for before, after in pairwise(nonblank):
        if is_number[before] or is_number[after] or "\f" in "".join(raw_lines[before + 1 : after + 1]):
            page_edges |= {before, after}
    # A header may include the page number, so digits are ignored.
    headers = {i: _DIGITS.sub("", lines[i]) for i in page_edges if len(lines[i]) <= _MAX_HEADER_LENGTH}
    counts = Counter(headers.values())
    return [is_number[i] or (i in headers and counts[headers[i]] > 1) for i in range(len(lines))]


def _join_lines(text: str, next_line: str, dehyphenator: Dehyphenator) -> str:
    if has_trailing_hyphen(text):
        return dehyphenator.join(text, next_line)
    return text + next_line if _UNSPACED.match(text[-1] + next_line[0]) else f"{text} {next_line}"


def _split_long_text(text: str) -> Iterator[str]:
    """Split `text` into chunks of at most MAX_PARAGRAPH_LENGTH, all but the last at least half that long."""
    start = 0
    while len(text) - start > MAX_PARAGRAPH_LENGTH:
        midpoint, limit = start + MAX_PARAGRAPH_LENGTH // 2, start + MAX_PARAGRAPH_LENGTH
        matches = (pattern.match(text, midpoint, limit) for pattern in _SPLIT_PATTERNS)
        end = next((match.end() for match in matches if match), limit)
        yield text[start:end].strip()
        start = end
    yield text[start:].lstrip()
