"""The target word of a string, marked as in "she *ran* the company"."""

import re
from typing import NamedTuple

TARGET_PATTERN = re.compile(r"(?<![\d*])\*([^*\s]+)\*(?![\d*])")  # *word*, but not 2*3*4 or **bold**


class TargetSpan(NamedTuple):
    """The target is text[start:end], after the markers are removed."""

    start: int
    end: int
    pos: str | None = None  # if the caller knows it


def extract_target(text: str, pos: str | None = None) -> tuple[str, TargetSpan | None]:
    """Return `text` without the markers of its first target word, and that word's span."""
    match = TARGET_PATTERN.search(text)
    if match is None:
        return text, None
    start, end = match.span()
    return text[:start] + text[start + 1 : end - 1] + text[end:], TargetSpan(start, end - 2, pos)


def strip_emphasis(text: str) -> str:
    """Return `text` without the asterisks around single words, which in plain text are only emphasis."""
    return TARGET_PATTERN.sub(r"\1", text) if "*" in text else text
