"""Rejoining words that were hyphenated at line breaks."""

import json
import re
from functools import cache, cached_property
from pathlib import Path

from polyad.corpus.preprocessing.normalization import SOFT_HYPHEN

_BUNDLED_LEXICON = Path(__file__).parents[2] / "english" / "lexicon.json"
# Frequently hyphenated words that the lexicon of content words lacks.
_FUNCTION_WORDS = {"cannot", "nobody", "nothing", "neither", "never", "without", "another", "whatever"}
_CONJUNCTIONS = {"and", "or", "to", "und", "oder", "en", "og", "och"}  # as in "pre- and post-war"
_WORD = re.compile(r"[^\W\d]+(?:-[^\W\d]+)*")
# OCR often writes a line's last hyphen as ¬.
_HYPHENATED_PREFIX = re.compile(rf"(?P<half>[\w-]*[^\W\d])(?P<hyphen>[-¬{SOFT_HYPHEN}])$")
_SPLIT_WITHIN_LINE = re.compile(r"\b([^\W\d]{2,30})[-¬] ([^\W\d]{2,30})\b")
_MAX_PREFIX_LENGTH = 40  # length of the line suffix that is searched


def has_trailing_hyphen(line: str) -> bool:
    return _HYPHENATED_PREFIX.search(line[-_MAX_PREFIX_LENGTH:]) is not None


class Dehyphenator:
    """Distinguishes "ar-rested" from "well-known" by the vocabulary of `lines`, then by the English lexicon."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines

    def join(self, text: str, next_line: str) -> str:
        """Join `text`, which ends in a hyphen, to `next_line`. The hyphen is kept only in a compound."""
        prefix_match = _HYPHENATED_PREFIX.search(text[-_MAX_PREFIX_LENGTH:])
        suffix_match = _WORD.match(next_line)
        if prefix_match is None or suffix_match is None:
            return text.removesuffix(SOFT_HYPHEN) + next_line
        left, right = prefix_match["half"], suffix_match[0]
        if prefix_match["hyphen"] == "-":
            if right in _CONJUNCTIONS and not self._is_word(left + right):
                return f"{text} {next_line}"
            if self._is_compound(left, right):
                return text + next_line
        return text[:-1] + next_line

    def correct_line(self, line: str) -> str:
        """Rejoin words in a `line` whose line breaks were already replaced by spaces, as in "ar- rested"."""
        if "- " not in line and "¬ " not in line:
            return line

        def join_match(match: re.Match[str]) -> str:
            left, right = match.groups()
            is_split = right.islower() and right not in _CONJUNCTIONS and self._is_word(left + right)
            return left + right if is_split else match[0]

        return _SPLIT_WITHIN_LINE.sub(join_match, line)

    def _is_compound(self, left: str, right: str) -> bool:
        hyphenated = f"{left}-{right}".lower()
        ends_in_name = right[0].isupper() and not left.isupper()  # as in "anti-Roman"
        if hyphenated in self._local_words or ends_in_name:
            return True
        if self._is_word(left + right):
            return False
        parts = hyphenated.split("-")
        # The local vocabulary is no evidence here, since it includes both halves of each split word.
        if all(len(part) > 2 and part in load_english_words() for part in parts):
            return True
        # A longer compound was split at one of its hyphens, unless the adjacent parts form a word.
        return len(parts) > 2 and not self._is_word(left.rpartition("-")[2] + right.partition("-")[0])

    def _is_word(self, word: str) -> bool:
        return word.lower() in self._local_words or word.lower() in load_english_words()

    @cached_property
    def _local_words(self) -> set[str]:
        return set(_WORD.findall(" ".join(self._lines).lower()))


@cache
def load_english_words() -> set[str]:
    return {*json.loads(_BUNDLED_LEXICON.read_bytes())["forms"], *_FUNCTION_WORDS}
