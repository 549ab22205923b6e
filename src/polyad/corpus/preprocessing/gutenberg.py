"""Removal of Project Gutenberg's licence header and footer, which would be parsed as part of the book."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

_MAX_HEADER_LINES = 1_000  # the longest headers, of the 1990s, have about 400
_MAX_CREDIT_LINES = 10
_EDGE = r"\*{3} ?%s OF (?:TH(?:E|IS) )?(?:COPYRIGHTED )?PROJECT GUTENBERG"
# The title in a start marker may wrap, so the group "closed" is absent until a later line.
_START = re.compile(_EDGE % "START" + r"[^*]*(?P<closed>\*+)?", re.IGNORECASE)
_SMALL_PRINT_END = re.compile(r"\*END[* ]+THE SMALL PRINT.*|\*SMALL PRINT! ?Ver.*\*END\*", re.IGNORECASE)
_END = re.compile(
    rf"(?i:{_EDGE % 'END'})"
    r"|^[\s*]*(?:End|END|The [Ee]nd|Ende) (?i:(?:of|dieses) (?:th(?:e|is) )?(?:e-?(?:text|book) (?:of )?)?"
    r"Proje[ck]t Gutenberg(?:['’]s|(?:-tm)? e-? ?(?:book|text|dition)))"
)
# This could be a heading of another text, so it counts only after a header.
_LOOSE_END = re.compile(
    r"^[\s*]*(?:End|END|Ende|Fin) (?i:(?:of|de|dieses?) (?:\S+ ){0,3}Proje[ck]?t Gutenberg)"
)
_LICENCE_END = "newsletter to hear about new eBooks"
_CREDITS = re.compile(
    r"\s*(?:Produced|Transcribed|Scanned|(?:This )?e-?(?:text|book) (?:was )?(?:prepared|produced)) by ", re.I
)


def strip_gutenberg_licence(lines: Iterable[str], on_removal: Callable[[], None]) -> Iterator[str]:
    """Yield `lines` without the header and footer of each book, calling `on_removal` at each marker."""
    remaining, buffer = iter(lines), deque[str]()

    def iter_lines() -> Iterator[str]:
        while buffer:
            yield buffer.popleft()
        for line in remaining:  # noqa: UP028, since `yield from` would close `remaining` with this generator
            yield line

    while True:
        buffer.extend(islice(remaining, max(0, _MAX_HEADER_LINES - len(buffer))))
        if (body := _drop_header(list(buffer))) is not None:
            on_removal()
            buffer = deque(body)
        for line in iter_lines():
            if _may_have_marker(line) and (match := _END.search(line) or (body and _LOOSE_END.match(line))):
                on_removal()
                yield from (line[: match.start()], "")
                break
            yield line
        # In a concatenated file, another text follows the footer.
        boundary = next((line for line in iter_lines() if _LICENCE_END in line or _START.search(line)), None)
        if boundary is None:
            return
        if _LICENCE_END not in boundary:
            buffer.appendleft(boundary)


def _may_have_marker(line: str) -> bool:
    return "utenberg" in line or "UTENBERG" in line or "SMALL PRINT" in line


def _drop_header(lines: list[str]) -> list[str] | None:
    """Return the `lines` after the last header marker before any footer, or None if there is no marker."""
    body = None
    for index, line in enumerate(lines):
        if not _may_have_marker(line):
            continue
        if match := _START.search(line):
            is_wrapped = not match["closed"] and "".join(lines[index + 1 : index + 2]).rstrip().endswith(
                "***"
            )
            return _drop_credits([line[match.end() :], *lines[index + 1 + is_wrapped :]])
        if _END.search(line) or _LOOSE_END.match(line):
            break
        # Some books have the small print at their end.
        if _SMALL_PRINT_END.search(line) and any(map(str.strip, lines[index + 1 :])):
            body = _drop_credits(lines[index + 1 :])
    return body


def _drop_credits(lines: list[str]) -> list[str]:
    """Return `lines` without a first paragraph that names the volunteers."""
    start = next((index for index, line in enumerate(lines) if line.strip()), None)
    if start is None or not _CREDITS.match(lines[start]):
        return lines
    indexes = range(start, min(start + _MAX_CREDIT_LINES, len(lines) - 1))
    return lines[next((index for index in indexes if not lines[index].strip()), 0) :]
