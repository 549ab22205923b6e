"""Stop lists: the words that are too frequent to serve as contexts for others."""

import re
from pathlib import Path

import polars as pl

from polyad.errors import SettingsError
from polyad.utils.paths import as_path

_ENGLISH_PATH = Path(__file__).with_name("snowball-english.txt")
IS_CONTENT_WORD = pl.col("kind").is_in(["noun", "verb", "adjective", "adverb"])
_MIN_ENGLISH_COVERAGE = 0.2  # the English list covers about half of English text, and a twentieth of German
_COMMENT_PATTERN = re.compile(r"[|#].*")
_WORD_PATTERN = re.compile(r"[^\s,;]+")


def get_stop_words(name: str, words: pl.DataFrame) -> list[str]:
    """Return the stop list `name`. "auto" selects the English list or, in another language, the function words.

    `words` is the corpus's table from `count_words`.
    """
    if name != "auto":
        return read_stop_words(name)
    english = read_stop_words("english")
    covered_count = words.filter(pl.col("lemma").is_in(english))["count"].sum()
    is_pronoun = 2 * pl.col("pronoun") > pl.col("count")
    function_words = words.filter(~IS_CONTENT_WORD | is_pronoun)
    if function_words.is_empty() or covered_count >= _MIN_ENGLISH_COVERAGE * int(words["count"].sum()):
        return english
    # To tolerate tagging errors, require that most of a lemma's occurrences are as a function word.
    totals = words.group_by("lemma").agg(total=pl.col("count").sum())
    with_totals = function_words.join(totals, on="lemma")
    return with_totals.filter(2 * pl.col("count") > pl.col("total"))["lemma"].to_list()


def read_stop_words(name: str) -> list[str]:
    """Read "english", "none" or a file of words. # starts a comment, and so does |, as in Snowball's files."""
    if name == "none":
        return []
    path = _ENGLISH_PATH if name == "english" else as_path(name)
    try:
        text = path.read_text(encoding="utf-8-sig").lower()
    except (OSError, UnicodeError) as error:
        raise SettingsError(
            f"Cannot read the stop list {name!r} ({error}). Name auto, english, none, or a UTF-8 file of words."
        ) from error
    return sorted({word.strip('"') for word in _WORD_PATTERN.findall(_COMMENT_PATTERN.sub("", text))})
