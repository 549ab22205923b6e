"""Resolution of zero-width spaces, which may separate two words or mark a line-break point inside one."""

import re

from polyad.corpus.preprocessing.dehyphenation import load_english_words
from polyad.corpus.preprocessing.normalization import ZERO_WIDTH_SPACE

# The bundled lexicon has only content words.
_FUNCTION_WORDS = set(
    """a an the this that these those my your his her its our their some any no each every all both i me you he him
    she it we us they them who whom whose which what am is are was were be been being do does did has have had will
    would shall should can could may might must not never and or but nor if as than because while when where of to
    in on at by for from with into onto upon about over under after before between through against there
    so up out go isn aren wasn weren don doesn didn hasn haven hadn wouldn shouldn couldn""".split()
)
_MAX_WORD_LENGTH = 40
_LETTER = r"[^\W\d_\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u9fff]"  # except in scripts without spaces
_LETTER_RUN = re.compile(rf"{_LETTER}+(?:{ZERO_WIDTH_SPACE}{_LETTER}+)*")
_AFTER_PUNCTUATION = re.compile(
    rf"(?<=[,;!?”)]){ZERO_WIDTH_SPACE}(?={_LETTER})|(?<=[.:]){ZERO_WIDTH_SPACE}(?=[A-ZÀ-Þ])|{ZERO_WIDTH_SPACE}(?=[“(])"
    rf"|(?<=[a-z]{{2}}){ZERO_WIDTH_SPACE}(?=\d)|(?<=\d){ZERO_WIDTH_SPACE}(?=[a-z]{{3}})"
    rf"|(?:(?<=n['’]t)|(?<=\w['’][sdm])|(?<=\w['’](?:ve|re|ll))){ZERO_WIDTH_SPACE}"
)


def resolve_zero_width_spaces(lines: list[str]) -> list[str]:
    """Replace each zero-width space between two words with a space, and remove the others.

    Words are those of the English lexicon, and those that `lines` have without a zero-width space.
    """
    if not any(ZERO_WIDTH_SPACE in line for line in lines):
        return lines
    runs = _LETTER_RUN.findall(" ".join(lines).lower())
    local_words = {run for run in runs if ZERO_WIDTH_SPACE not in run and len(run) > 1}
    english_words = load_english_words()

    def is_word(text: str) -> bool:
        word = text.lower()
        # The lexicon's entries of one or two letters are mostly abbreviations, which resemble syllables.
        return word in _FUNCTION_WORDS or word in local_words or (len(word) > 2 and word in english_words)

    def segment_run(match: re.Match[str]) -> str:
        """Join the segments into words, minimizing the cost of unknown words and then the word count."""
        segments = match[0].split(ZERO_WIDTH_SPACE)
        best = [(0.0, 0)]  # for each prefix of `segments`, the cost and the start of the last word
        for end in range(1, len(segments) + 1):
            starts = range(max(0, end - _MAX_WORD_LENGTH), end)
            best.append(min((best[start][0] + compute_cost(segments[start:end]), start) for start in starts))
        words, end = [], len(segments)
        while end:
            words.append("".join(segments[best[end][1] : end]))
            end = best[end][1]
        return " ".join(reversed(words))

    def compute_cost(segments: list[str]) -> float:
        word = "".join(segments).lower()
        if (
            len(word) <= 3
            and word not in _FUNCTION_WORDS
            and len(segments) > 1
            and all(map(is_word, segments))
        ):
            return 2.5  # as in "in a", which the lexicon has as a name
        if is_word(word):
            return 1
        # An unknown word costs more than two known ones, and more for each segment that is evidently a word.
        has_inner_capital = any(segment.istitle() for segment in segments[1:])
        word_count = sum(
            is_word(segment) and len(segment) >= (3 if segment.lower() in _FUNCTION_WORDS else 5)
            for segment in segments
        )
        return 2.5 + 3 * has_inner_capital + 1.5 * word_count

    def resolve_line(line: str) -> str:
        return _LETTER_RUN.sub(segment_run, _AFTER_PUNCTUATION.sub(" ", line)).replace(ZERO_WIDTH_SPACE, "")

    return [resolve_line(line) if ZERO_WIDTH_SPACE in line else line for line in lines]
