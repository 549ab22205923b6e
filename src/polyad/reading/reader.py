"""The public entry point of the bundled English parser."""

from collections.abc import Sequence
from functools import partial
from typing import TypeAlias

import numpy as np

from polyad.arrays import Floats, Ints
from polyad.grammar.morphology import lemmatize
from polyad.reading.parser.inference import InferenceResult, run_inference
from polyad.reading.parser.labels import (
    HINTS,
    LABELS,
    ROOT,
    TAGS,
    UPOS,
    UPOS_BY_LEMMA,
    UPOS_BY_POS,
    build_upos_table,
)
from polyad.reading.parser.network import Network, load_bundled_network
from polyad.reading.parser.parses import Parses
from polyad.reading.parser.tokenizer import Tokens, tokenize

# A word's character offsets, and optionally its POS: "noun", "verb", "adjective" or "adverb".
TargetSpan: TypeAlias = tuple[int, int] | tuple[int, int, str | None]


def read(
    texts: Sequence[str],
    *,
    expect: str | None = None,
    marks: Sequence[TargetSpan | None] | None = None,
    runner_up: bool = False,
    network: Network | None = None,
    workers: int | None = None,
) -> Parses:
    """Split, tokenize, tag, lemmatize and parse English `texts`. Any string is accepted.

    Args:
        texts: phrases, sentences or paragraphs.
        expect: "noun" or "verb", to constrain the POS of each sentence's head.
        marks: for each text, the span of a word to report in `Parses.target_tokens`. Its POS, if given, is enforced.
        runner_up: return each sentence's second-best parse, in which the least certain role is changed. Its
            confidence is the probability of the new role.
        network: replaces the bundled weights.
        workers: the maximum number of cores for a large batch; all by default. It does not affect the result.

    >>> [label for *_, label in read(["The chef is cooking pasta."]).rows(0)]
    ['det', 'nsubj', 'aux', 'root', 'dobj', 'punct']
    """
    tokens = tokenize(texts)
    target_tokens = _find_target_tokens(tokens, marks)
    hints = np.full(len(tokens.form), HINTS.index(f"{expect} head" if expect else "none"))
    if marks:
        for token, span in zip(target_tokens.tolist(), marks, strict=True):
            if token >= 0 and span and span[-1] in UPOS_BY_POS:
                hints[token] = HINTS.index(span[-1])

    network = network or load_bundled_network()
    run = partial(run_inference, network, tokens.words, tokens.form, tokens.sentence_starts, workers=workers)
    result = run(hints)
    confidence = result.confidence
    if runner_up:
        weakest_tokens = _find_segment_maxima(result.second_best_probability, tokens.sentence_starts)
        hints[weakest_tokens] = result.second_best_hint[weakest_tokens]
        confidence = np.minimum(result.second_best_probability[weakest_tokens], 1 - confidence)
        result = run(hints)
    confidence = np.where(tokens.is_fragment, 0, confidence)
    sentence_starts = np.union1d(tokens.sentence_starts, _split_at_abbreviations(tokens, result))
    old_sentences = np.searchsorted(tokens.sentence_starts, sentence_starts[:-1], side="right") - 1
    words, lemmas, upos = _lemmatize_tokens(tokens, result)
    return Parses(
        words=words,
        text_starts=np.searchsorted(sentence_starts, tokens.sentence_starts[tokens.text_starts]),
        target_tokens=target_tokens,
        sentence_starts=sentence_starts,
        confidence=confidence[old_sentences],
        form=tokens.form,
        lemma=lemmas,
        upos=upos,
        tag=result.tag,
        label=result.label,
        head=result.head,
        start=tokens.start,
        end=tokens.end,
        space_after=tokens.space_after,
    )


def _split_at_abbreviations(tokens: Tokens, result: InferenceResult) -> Ints:
    """Return the tokens that the network shows to start a sentence, as in "vitamin C. Nurses fed him".

    It learns to attach such a sentence to the previous one as "parataxis". That arc is cut in `result`, in place.
    """
    is_abbreviation = np.array([len(word) > 1 and word[-1] == "." for word in tokens.words], bool)
    is_capitalized = np.array([word[0].isupper() for word in tokens.words], bool)
    candidates = 1 + np.flatnonzero(is_abbreviation[tokens.form[:-1]] & is_capitalized[tokens.form[1:]])
    new_starts = [0]
    for token in np.setdiff1d(candidates, tokens.sentence_starts).tolist():
        sentence = np.searchsorted(tokens.sentence_starts, token)
        rows = np.arange(
            max(tokens.sentence_starts[sentence - 1], new_starts[-1]), tokens.sentence_starts[sentence]
        )
        crossing = rows[(rows < token) != (rows + result.head[rows] < token)]
        clauses = crossing[result.label[crossing] != LABELS.index("punct")]
        if (
            len(clauses) == 1
            and crossing[0] >= token
            and result.label[clauses[0]] == LABELS.index("parataxis")
        ):
            result.head[crossing] = clauses[0] - crossing
            result.label[clauses[0]] = ROOT
            new_starts.append(token)
    return np.array(new_starts)


def _find_segment_maxima(values: Floats, starts: Ints) -> Ints:
    """Return the (sentences,) index of the first token with each sentence's largest value."""
    sentence = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    return np.lexsort((-values, sentence))[starts[:-1]]


def _find_target_tokens(tokens: Tokens, spans: Sequence[TargetSpan | None] | None) -> Ints:
    """Return each span's token. Of several, as in "didn't" or "well-known", take the longest, then the last."""
    text_tokens = tokens.sentence_starts[tokens.text_starts]
    target_tokens = np.full(len(text_tokens) - 1, -1)
    for text, span in enumerate(spans or ()):
        if span:
            window, (start, end) = slice(text_tokens[text], text_tokens[text + 1]), span[:2]
            overlaps = np.minimum(tokens.end[window], end) - np.maximum(tokens.start[window], start)
            if (overlaps > 0).any():
                is_clitic = [tokens.words[word][1:2] in ("'", "’") for word in tokens.form[window]]
                preference = np.where(overlaps > 0, np.where(is_clitic, 0.5, overlaps), 0)
                target_tokens[text] = window.stop - 1 - preference[::-1].argmax()
    return target_tokens


def _lemmatize_tokens(tokens: Tokens, result: InferenceResult) -> tuple[list[str], Ints, Ints]:
    """Return the distinct forms and lemmas, each token's lemma index into them, and its UPOS."""
    word_ids = {word: index for index, word in enumerate(tokens.words)}
    # Each distinct pair of a form and a tag is looked up once.
    pairs, pair_ids = np.unique(tokens.form * len(TAGS) + result.tag, return_inverse=True)
    forms, tags = (column.tolist() for column in np.divmod(pairs, len(TAGS)))
    pair_lemmas = [lemmatize(tokens.words[form], TAGS[tag]) for form, tag in zip(forms, tags, strict=True)]
    lemmas = np.array([word_ids.setdefault(word, len(word_ids)) for word in pair_lemmas], np.int64)[pair_ids]
    fixed_upos = np.array([UPOS_BY_LEMMA.get(word, -1) for word in pair_lemmas], np.int8)[pair_ids]
    upos = build_upos_table()[result.tag, result.label]
    upos = np.where((fixed_upos >= 0) & (upos != UPOS.index("PROPN")), fixed_upos, upos)

    # In "she's left" and "she's been leaving", 's is "has".
    is_perfect = result.tag[np.arange(len(lemmas)) + result.head] == TAGS.index("VBN")
    is_perfect[:-1] |= result.tag[1:] == TAGS.index("VBN")
    is_perfect &= result.label == LABELS.index("aux")
    is_contraction = np.isin(tokens.form, [word_ids.get(form, -1) for form in ("'s", "’s", "'S", "’S")])
    if (is_perfect & is_contraction).any():
        lemmas[is_perfect & is_contraction] = word_ids.setdefault("have", len(word_ids))
    return list(word_ids), lemmas, upos
