"""Alignment of a sentence's tokens with character offsets in its text, for highlighting."""

from collections.abc import Sequence
from typing import NamedTuple

_MAX_GAP_LENGTH = 40  # characters that a tokenizer may have skipped, such as markup
_ASCII_QUOTES = str.maketrans("’‘“”", "''\"\"")


class TextRun(NamedTuple):
    """A substring of a sentence. A highlighted token has its `role` and its `position` among the tokens."""

    text: str
    role: str | None = None
    position: int | None = None


def find_spans(text: str, forms: Sequence[str]) -> list[tuple[int, int]]:
    """Return the (start, end) offsets of each of `forms`. A form that is not in `text` gets an empty span.

    >>> find_spans("Don't go", ["do", "n't", "go"])
    [(0, 2), (2, 5), (6, 8)]
    """
    normalized = _normalize_text(text)
    spans = []
    end = 0
    for form in map(_normalize_text, forms):
        limit = end + len(form) + _MAX_GAP_LENGTH
        start = normalized.find(form, end, limit)
        # A token starts at a word boundary, unless it directly follows the previous token.
        while start > end and form[:1].isalnum() and normalized[start - 1].isalnum():
            start = normalized.find(form, start + 1, limit)
        if start < 0:
            spans.append((end, end))
        else:
            end = start + len(form)
            spans.append((start, end))
    return spans


def split_into_runs(text: str, spans: Sequence[tuple[int, int]], roles: dict[int, str]) -> list[TextRun]:
    """Split `text` at the tokens whose positions key `roles`. The runs concatenate to `text`."""
    runs, offset = [], 0
    for position in sorted(roles):
        start, end = spans[position]
        if start < end:
            runs += [TextRun(text[offset:start]), TextRun(text[start:end], roles[position], position)]
            offset = end
    return [run for run in [*runs, TextRun(text[offset:])] if run.text]


def _normalize_text(text: str) -> str:
    """Lowercase `text` and use ASCII quotes, preserving its length. Only "İ" gets longer when lowercased."""
    return text.replace("İ", "i").lower().translate(_ASCII_QUOTES)
