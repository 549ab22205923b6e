"""Joining a row's cells into a sentence with an inline target: "He cut the bread with a *knife*"."""

import re

BLANK_PATTERN = re.compile(
    r"""
    (?<![^\W_]) _{2,} (?![^\W_])                  # ___, but not inside a word
    | (?<!\S) _ (?![^\s.,])                       # a standalone _
    | \b X{3,} \b
    | [\[<{] (?i:mask|target|blank|word) [\]>}]   # [MASK], <target>
    | \{\} | \[[ ]?\]
    """,
    re.VERBOSE,
)
INLINE_TARGET_PATTERN = re.compile(r"\*+([^*\s](?:[^*]*[^*\s])?)\*+")  # *knife*, **with a knife**
_WORD = re.compile(r"\w+(?:[-'’]\w+)*")
_TRAILING_FUNCTION_WORDS = frozenset(
    "the a an his her their up down out off away back over in on at to of with by for and that".split()
)
# An item number, or an acceptability judgment such as * or ?, before a sentence.
_PREFIX = re.compile(r"^\s*(?:\(?\d{1,4}[a-h]?[.)]\s+|[#?%]+\s*(?=\w)|\*(?=[^*]*$))")
# The delimiters of presentation software. A slash between digits belongs to a fraction or a date.
_REGION_DELIMITER = re.compile(r"</?[a-z]{1,6} ?/?>|[_|^~\\]+|(?<!\d)/|/(?!\d)")
_POSSIBLE_MARKUP = re.compile(r"^\s*[\d(#?%]|[*_|^~\\/\n]")
_SPACE_BEFORE_PUNCTUATION = re.compile(r" +(?=[.,;:!?](?: |$))")
_MIN_STEM_LENGTH = 3
_MAX_SUFFIX_LENGTH = 3


def join_cells(cells: list[str], filler: str, target_region: int | None) -> str:
    """Join `cells` without region delimiters. `filler` replaces a blank, or else the cell at `target_region`."""
    context_cells = [cell for index, cell in enumerate(cells) if index != target_region]
    if filler and any(map(BLANK_PATTERN.search, context_cells)):
        cells = [BLANK_PATTERN.sub(lambda _: filler, cell, count=1) for cell in context_cells]
    elif target_region is not None:
        before = [cell.rstrip().removesuffix("...").removesuffix("…") for cell in cells[:target_region]]
        cells = [*before, filler, *cells[target_region + 1 :]]
    text = " ".join(cells).strip()
    if len(cells) > 1:
        text = _SPACE_BEFORE_PUNCTUATION.sub("", " ".join(text.split()))
    if _POSSIBLE_MARKUP.search(text):
        text = " ".join(_REGION_DELIMITER.sub(" ", _PREFIX.sub("", text)).split())
        text = INLINE_TARGET_PATTERN.sub(lambda match: mark_scored_word(match[1]), text)
    return text


def mark_word(text: str, word: re.Match[str]) -> str:
    return f"{text[: word.start()]}*{word[0]}*{text[word.end() :]}"


def get_scored_word(target: str) -> str:
    """Return the last content word of `target`: "knife" for "with a knife", and "gave" for "gave up"."""
    words = _tokenize_target(target)
    return words[-1][0] if words else ""


def mark_scored_word(target: str) -> str:
    words = _tokenize_target(target)
    return mark_word(target, words[-1]) if words else target


def _tokenize_target(target: str) -> list[re.Match[str]]:
    """Return the words of `target`, without trailing function words."""
    words = list(_WORD.finditer(target))
    while len(words) > 1 and words[-1][0].lower() in _TRAILING_FUNCTION_WORDS:
        words.pop()
    return words


def find_occurrences(text: str, target: str) -> list[re.Match[str]]:
    """Return the scored word of each case-insensitive occurrence of `target` in `text`."""
    target_forms = [word[0].lower() for word in _tokenize_target(target)]
    if not target_forms:
        return []
    tokens = list(_WORD.finditer(text))
    forms = [token[0].lower() for token in tokens]
    ends = range(len(target_forms), len(tokens) + 1)
    return [tokens[end - 1] for end in ends if forms[end - len(target_forms) : end] == target_forms]


def has_target(text: str, target: str) -> bool:
    """Return whether a word of `text` starts with the stem of `target`, so that any inflection matches."""
    word = get_scored_word(target).lower()
    stem = word[: max(_MIN_STEM_LENGTH, len(word) - _MAX_SUFFIX_LENGTH)]
    return bool(stem) and re.search(rf"\b{re.escape(stem)}", text.lower()) is not None
