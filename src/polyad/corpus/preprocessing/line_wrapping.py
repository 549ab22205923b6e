"""Distinguishing hard-wrapped prose from text with one sentence or paragraph per line.

A single line is ambiguous, since a headline resembles the start of a wrapped sentence, so lines are analyzed together.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from polyad.corpus.preprocessing.dehyphenation import has_trailing_hyphen

# A sentence terminator ("stop"), with any closing quotation marks and brackets.
SENTENCE_END = r"""[.!?…。！？؟।][\"'”’»)\]」]*"""

_WRAP_WIDTHS = range(20, 201)  # plausible wrap widths, in characters
_LONG_LINE_LENGTH = 50
_CHARACTERS_PER_STOP = 600  # prose has a stop at least this often
_STOP_CHARACTERS = 8  # length of the line suffix searched for a stop
_LAST_WORD_CHARACTERS = 12  # length of the line suffix searched for the last word
_TERMINATED = re.compile(rf"(?:{SENTENCE_END}|:)$")
# A stop anywhere in a line, except after an initial, as in "U.S."
_ANY_STOP = re.compile(r"""[.!?…؟।。！？](?:(?<=[。！？])|(?<![\s.][^\W\d].)['"”’»)]*(?: |$))""")
# No sentence ends in these titles and words.
_NON_FINAL_WORD = re.compile(
    r"\b(?:(?:Mr|Mrs|Ms|Messrs|Mme|Mlle|Dr|Prof|Rev|Hon|Gen|Col|Capt|Lt|Lieut|Sgt|Maj|Gov|Sen|Rep|Pres|Hr|Fr|Sr"
    r"|Sra|(?i:mrs?|dr|prof)|vs|cf|e\.g|i\.e|z\.B)\.|the|an|and|or)$"
)
# These may or may not end a sentence. The lines are joined, and the parser decides.
_ABBREVIATION = re.compile(r"\b(?:[A-Z]|St|Mt|No|Jr|Co|Inc|Ltd|Bros|Fig|Vol|al|pp?|(?:\w\.)+\w)\.$")
_FUNCTION_WORD = re.compile(r"\b(?:a|of|to|in|on|at|by|for|from|with|that|but|his|her|their|its)$", re.I)
_SENTENCE_OPENER = re.compile(
    r"[\"“‘']?(?:The|An?|It|He|She|They|We|You|This|That|These|There|In|On|At|When|But|If)\b"
)
_FIRST_WORD = re.compile(r"[(\[\"“‘']?([^\W\d]+)")


@dataclass(frozen=True)
class LineLayout:
    """The relation between the lines and the sentences of a text."""

    width: int | None  # wrap width, or None if not wrapped
    is_prose: bool  # sentences are capitalized and end in stops

    @classmethod
    def from_lines(cls, lines: list[str]) -> "LineLayout":
        lines = [line for line in lines if line]
        # The (line, next line) pairs whose break may be inside a sentence.
        breaks = [(line, next_line) for line, next_line in pairwise(lines) if not _is_terminated(line)]
        stop_count = sum(len(_ANY_STOP.findall(line)) for line in lines) if breaks else len(lines)
        if not lines or stop_count * _CHARACTERS_PER_STOP < sum(map(len, lines)):
            return cls(None, False)
        is_prose = _has_capitalized_sentences(lines)
        width = sorted(map(len, lines))[len(lines) * 9 // 10]  # the 90th percentile
        if width not in _WRAP_WIDTHS:
            return cls(None, is_prose)
        lowercase_ratio = _compute_proportion(_is_lowercase_start(next_line) for _, next_line in breaks)
        is_wrapped = (is_prose and lowercase_ratio >= 0.5) or _has_wrapped_lines(lines, breaks, width)
        return cls(width if is_wrapped else None, is_prose)

    @property
    def is_wrapped(self) -> bool:
        return self.width is not None

    def should_join(self, line: str, next_line: str) -> bool:
        """Return whether the last sentence of `line` may continue in `next_line`."""
        end = line[-_LAST_WORD_CHARACTERS:]
        if end.endswith(",") or _NON_FINAL_WORD.search(end):
            return self.is_prose or self.is_wrapped or _is_lowercase_start(next_line) or end.endswith(".")
        if has_trailing_hyphen(line):
            return self.is_wrapped or _is_lowercase_start(next_line)
        if self.is_prose and _is_lowercase_start(next_line):
            return self.is_wrapped or len(line) >= _LONG_LINE_LENGTH or not _is_terminated(line)
        if self.width is None or not _is_full(line, next_line, self.width):
            return False
        if _FUNCTION_WORD.search(end):
            return True
        if _SENTENCE_OPENER.match(next_line):
            return False
        return not _is_terminated(line) or _ABBREVIATION.search(end) is not None

    def should_join_across_gap(self, line: str, next_line: str) -> bool:
        """Return `should_join` for lines separated by blank lines, as in double spacing or at a page break."""
        if not next_line[0].islower() or _is_terminated(line):
            return False
        if has_trailing_hyphen(line):
            return True
        return self.is_prose and self.width is not None and _is_full(line, next_line, self.width)


def _has_capitalized_sentences(lines: list[str]) -> bool:
    first_lines = [lines[0], *(next_line for line, next_line in pairwise(lines) if _is_terminated(line))]
    # An excerpt may begin in the middle of a sentence, so its first line counts only where there are few others.
    sample = first_lines[1:] if len(first_lines) > 3 else first_lines
    has_both_cases = any(line not in (line.upper(), line.lower()) for line in first_lines)
    return has_both_cases and _compute_proportion(map(_is_lowercase_start, sample)) <= 0.25


def _has_wrapped_lines(lines: list[str], breaks: list[tuple[str, str]], width: int) -> bool:
    """Return whether most unterminated lines fill `width`, and sentences end in mid-line.

    This applies where capitalization is uninformative: in German, and in single-case or caseless text.
    """
    if breaks and _compute_proportion(_is_full(line, next_line, width) for line, next_line in breaks) < 0.7:
        return False
    breaks_mid_phrase = _compute_proportion(_is_mid_phrase_break(line) for line, _ in breaks) >= 0.1
    inner_stop_count = sum(len(_ANY_STOP.findall(line[:-_STOP_CHARACTERS])) for line in lines)
    # Count bytes, since a Chinese character carries about as much as three letters.
    is_one_long_sentence = len(breaks) <= 2 and len(lines[0].encode()) >= _LONG_LINE_LENGTH
    return breaks_mid_phrase or inner_stop_count / len(lines) >= 0.2 or is_one_long_sentence


def _is_terminated(line: str) -> bool:
    return _TERMINATED.search(line[-_STOP_CHARACTERS:]) is not None


def _is_mid_phrase_break(line: str) -> bool:
    end = line[-_LAST_WORD_CHARACTERS:]
    return bool(end.endswith(",") or _FUNCTION_WORD.search(end) or _NON_FINAL_WORD.search(end))


def _is_full(line: str, next_line: str, width: int) -> bool:
    """Return whether the next word would barely fit in `width`. Proportional fonts make line lengths vary."""
    next_word = next_line.partition(" ")[0][:15]  # in a script without spaces, it would be the whole line
    return len(line) + 1 + len(next_word) > 0.8 * width


def _is_lowercase_start(line: str) -> bool:
    word = _FIRST_WORD.match(line)
    return word is not None and word[1].islower()


def _compute_proportion(flags: Iterable[bool]) -> float:
    values = list(flags)
    return sum(values) / max(len(values), 1)
