"""Split English text into tokens and sentences, following the Penn Treebank and spaCy."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain

import numpy as np

from polyad.arrays import Array, Ints, factorize
from polyad.grammar.morphology import WORD_CACHE_SIZE

MAX_TOKENS = 300  # a longer sentence is split into fragments

# A hyphen is a token of its own, except after one of these.
PREFIXES = "anti co counter de e ex inter mid multi neo non post pre pro re semi sub t un x".split()
# These precede what they modify, so they never end a sentence.
_TITLES = """adm approx capt cf col cpl dr e.g fr gen gov hon i.e lt maj messrs mlle mme mr mrs ms mt pres prof pvt
    rep rev sen sgt v viz vs""".split()
_ABBREVIATIONS = """al apr assn aug ave blvd bros calif co corp dec dept esp etc feb ft inc jan jr jul jun ltd nov oct
    ph.d pp rd sep sept sr st univ vol""".split()
_OPENING_WORDS = {
    *"""A After An And As At But For He Her His However I If In It Its Many My On Our She So Some That The Their Then
    There These They This Those We What When While Who You""".split()
}
_SPEECH_VERBS = {
    *"""added answered asked asks called cried cries demanded exclaimed gasped inquired laughed muttered replied replies
    said says screamed shouted shouts snapped sighed thought whispered wondered yelled""".split()
}
_STOPS, _QUOTES = {*".!?"}, {*"\"'”’»"}
_CLOSERS = {*_STOPS, *_QUOTES, *")]"}
_MAX_CLOSERS = 10
_LOOKAHEAD_TOKENS = 4  # after a stop, to search for a verb of speech

_LETTER = r"(?:[^\W_]|[\u0300-\u036f\xad])"
_APOSTROPHE = "['’‘ʼ`´]"
_CLITIC = rf"{_APOSTROPHE}(?:s|m|d|ll|re|ve)\b"
# Matches the first of two fused words, as in "cannot", "gonna" and "thats".
_FUSED = re.compile(
    r"""(?:ai|are|ca|could|did|do|does|had|has|have|is|must|should|was|were|wo|would)(?=nt\b) | can(?=not\b)
    | (?:gon|wan)(?=na\b) | got(?=ta\b) | (?:that|what|there|s?he)(?=s\b) | i(?=(?-i:m|ve)\b) | (?:you|they)(?=re\b)""",
    re.VERBOSE | re.IGNORECASE,
)
_PREFIX = rf"(?:(?<![\w-])(?:{'|'.join(PREFIXES)})-(?=[a-z]))?"
_JOINER = rf"(?:(?!{_CLITIC}){_APOSTROPHE}|[&_]|\.(?=(?-i:[a-z])))"  # as in O'Neil, AT&T and example.org
_WORD = rf"{_LETTER}+(?:{_JOINER}{_LETTER}+)*"
_TOKEN = "|".join(
    [
        r"(?:https?://|www\.)\S*[\w/]",  # a web address
        r"\w[\w.+-]{0,63}@\w[\w-]*(?:\.[\w-]+)+",  # an email address
        rf"(?:{'|'.join(map(re.escape, _TITLES + _ABBREVIATIONS))})\.(?![.\w])",  # Mrs.
        r"(?:[a-z]\.){2,}(?!\w)",  # U.S.
        r'(?<![^(\["“])(?-i:[A-HJ-Z])\.$',  # an initial
        rf"\d+(?:[.,:/]\d+)+{_LETTER}*",  # 1,000.5km
        rf"[a-z]{{1,8}}(?=n{_APOSTROPHE}t\b) | n{_APOSTROPHE}t\b",  # did, n't
        rf"(?:(?<=[\w.])|^){_CLITIC}",  # 's
        _FUSED.pattern,
        _PREFIX + _WORD,
        r"\.{2,} | -{2,} | [*=_~]{2,}",  # repeated punctuation
        r"[:;]-?[()]$",  # a smiley
        r"\S",
    ]
)
_SPACES = np.zeros(0x3002, bool)  # by code point; the last entry stands for all higher ones
_SPACES[[*range(9, 14), *range(28, 33), 0x85, 0xA0, 0x1680, *range(0x2000, 0x200B)]] = True
_SPACES[[0x2028, 0x2029, 0x202F, 0x205F, 0x3000]] = True


@dataclass(frozen=True, eq=False)
class Tokens:
    """The fields are those of `Parses`. `is_fragment` marks the fragments of sentences over MAX_TOKENS."""

    words: list[str]
    text_starts: Ints
    sentence_starts: Ints
    is_fragment: Array
    form: Ints
    start: Ints
    end: Ints
    space_after: Array


def tokenize(texts: Sequence[str]) -> Tokens:
    """Tokenize `texts`, so that each non-whitespace character is in one token. Each distinct run is split once."""
    joined = "\n".join(texts).replace("\u200b", " ").replace("\ufeff", " ")
    distinct_runs, run_ids = factorize(joined.split())
    subtokens = list(map(_split_run, distinct_runs))
    words, subtoken_forms = factorize(list(chain.from_iterable(subtokens)))

    # Expand each whitespace-delimited run into its subtokens.
    subtoken_counts = np.fromiter(map(len, subtokens), np.int64, len(subtokens))
    counts = subtoken_counts[run_ids]
    first_tokens = np.cumsum(counts) - counts
    first_subtokens = np.cumsum(subtoken_counts) - subtoken_counts
    shifts = np.repeat(first_subtokens[run_ids] - first_tokens, counts)
    form = subtoken_forms[np.arange(counts.sum()) + shifts]

    # The tokens cover the non-whitespace characters in order, which determines their offsets.
    sizes = np.fromiter(map(len, words), np.int64, len(words))[form]
    characters = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.uint32)
    start = np.flatnonzero(~_SPACES.take(characters, mode="clip"))[np.cumsum(sizes) - sizes]
    space_after = np.append(start[1:], -1) != start + sizes

    # Offsets count from the start of each text. A sentence starts there, after a stop, or where it is too long.
    text_offsets = np.cumsum([0, *(len(text) + 1 for text in texts)])
    text_tokens = np.searchsorted(start, text_offsets)
    start -= np.repeat(text_offsets[:-1], np.diff(text_tokens))
    is_start = np.zeros(len(form) + 1, bool)
    is_start[text_tokens] = is_start[_find_inner_starts(words, form, space_after, text_tokens)] = True
    boundaries = np.flatnonzero(is_start)
    sentence_starts = np.sort(np.concatenate([boundaries, _split_long_sentences(words, form, boundaries)]))
    is_boundary = is_start[sentence_starts]
    return Tokens(
        words=words,
        text_starts=np.searchsorted(sentence_starts, text_tokens),
        sentence_starts=sentence_starts,
        is_fragment=~(is_boundary[:-1] & is_boundary[1:]),
        form=form,
        start=start,
        end=start + sizes,
        space_after=space_after,
    )


@lru_cache(WORD_CACHE_SIZE)
def _split_run(run: str) -> list[str]:
    """Split a `run` of non-whitespace. The fast path for words saves a query from compiling the pattern."""
    word, punctuation = (run[:-1], run[-1]) if run[-1] in ",.;:!?" else (run, "")
    is_abbreviation = punctuation == "." and (len(word) == 1 or word.lower() in _TITLES + _ABBREVIATIONS)
    if word.isalpha() and "ʼ" not in word and not is_abbreviation and not _FUSED.match(word):
        return [word, punctuation] if punctuation else [word]
    return _compile_token_pattern().findall(run)


@cache
def _compile_token_pattern() -> re.Pattern[str]:
    return re.compile(_TOKEN, re.VERBOSE | re.IGNORECASE)


def _find_inner_starts(words: list[str], form: Ints, space_after: Array, text_tokens: Ints) -> Ints:
    """Return the tokens that start a sentence in the middle of a text."""
    is_stop = np.array([word[-1] in ".!?…" and word[:-1].lower() not in _TITLES for word in words], bool)
    can_end = is_stop[form]
    can_end[text_tokens[text_tokens > 0] - 1] = False
    stops = np.flatnonzero(can_end)
    texts = np.searchsorted(text_tokens, stops, side="right")
    starts = []
    sentence_start = 0
    text_starts, text_ends = text_tokens[texts - 1].tolist(), text_tokens[texts].tolist()  # per stop
    for stop, start, end in zip(stops.tolist(), text_starts, text_ends, strict=True):
        sentence_start, next_token = max(sentence_start, start), stop + 1
        if stop < sentence_start:
            continue
        limit = min(end, stop + _MAX_CLOSERS)
        while next_token < limit and not space_after[next_token - 1] and words[form[next_token]] in _CLOSERS:
            next_token += 1
        is_list_number = stop == sentence_start + 1 and words[form[sentence_start]].isdigit()
        if next_token < end and not is_list_number:
            ending = [words[word] for word in form[stop:next_token].tolist()]
            lookahead = form[next_token : min(next_token + _LOOKAHEAD_TOKENS, end)]
            following = [words[word] for word in lookahead.tolist()]
            if _is_sentence_end(words[form[sentence_start]], ending, following):
                starts.append(next_token)
                sentence_start = next_token
    return np.array(starts, np.int64)


def _is_sentence_end(first_word: str, ending: list[str], following: list[str]) -> bool:
    """Return whether `ending`, a stop and its closing punctuation, ends the sentence that has `first_word`."""
    if ending[0] not in _STOPS:  # an abbreviation or an ellipsis
        return following[0] in _OPENING_WORDS
    if following[0] in (",", ";", ":", ")", *_STOPS):
        return False
    if following[0][0].islower():
        return first_word[0].islower() and ending[-1] in _STOPS
    is_quoted_call = ending[0] != "." and ending[-1] in _QUOTES and following[0].isalpha()
    return not (is_quoted_call and _SPEECH_VERBS.intersection(following))


def _split_long_sentences(words: list[str], form: Ints, starts: Ints) -> Ints:
    """Return split points for sentences over MAX_TOKENS: after a late semicolon, else a comma, else at the limit."""

    def iter_splits(start: int, end: int) -> Iterator[int]:
        while end - start > MAX_TOKENS:
            window = range(start + MAX_TOKENS, start + MAX_TOKENS // 2, -1)
            candidates = (index for symbol in ";," for index in window if words[form[index - 1]] == symbol)
            start = next(candidates, window[0])
            yield start

    long_sentences = np.flatnonzero(np.diff(starts) > MAX_TOKENS)
    splits = (iter_splits(*starts[index : index + 2].tolist()) for index in long_sentences)
    return np.fromiter(chain.from_iterable(splits), np.int64)
