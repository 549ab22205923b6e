"""Tokens and sentences. The texts are model-written."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polyad.reading.parser.tokenizer import MAX_TOKENS, tokenize


def split_sentences(text):
    tokens = tokenize([text])
    return [
        " ".join(tokens.words[form_id] for form_id in tokens.form[start:stop])
        for start, stop in pairwise(tokens.sentence_starts)
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I can't, won’t and cannot go", "I ca n't , wo n’t and can not go"),
        ("DIDN'T they, dont, Im, thats IM", "DID N'T they , do nt , I m , that s IM"),
        ("the girls' aunt's O'Hara's", "the girls ' aunt 's O'Hara 's"),
        ("It costs $1,200.50 (15%) at 9:30", "It costs $ 1,200.50 ( 15 % ) at 9:30"),
        ("a well-fed ex-mayor re-elected", "a well - fed ex-mayor re-elected"),
        ("Dr. K. Rao of the U.N., etc., left", "Dr. K. Rao of the U.N. , etc. , left"),
        (
            "see https://example.org/a?b=1, or ann@example.org",
            "see https://example.org/a?b=1 , or ann@example.org",
        ),
        ("wait--no... AT&T’s cafe\u0301", "wait -- no ... AT&T ’s cafe\u0301"),
        ("did n't she 's", "did n't she 's"),
    ],
)
def test_treebank_tokenization(text, expected):
    assert split_sentences(text) == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It rained. We left! Why?", ["It rained .", "We left !", "Why ?"]),
        ("it rained. we left.", ["it rained .", "we left ."]),
        ("Mr. Bo met J. Lee in St. Ives.", ["Mr. Bo met J. Lee in St. Ives ."]),
        ("She left the U.S. He stayed.", ["She left the U.S.", "He stayed ."]),
        ("The U.S. Navy sailed.", ["The U.S. Navy sailed ."]),
        ('"Stop!" cried Ann. "Why?" Bo asked.', ['" Stop ! " cried Ann .', '" Why ? " Bo asked .']),
        ('He said "go." (We went.) So did I. Rain fell.', ['He said " go . "', "( We went . )", "So did I .", "Rain fell ."]),
        ("1. Boil water. 2. Add rice.", ["1 . Boil water .", "2 . Add rice ."]),
        ("Really?! Yes.", ["Really ? !", "Yes ."]),
    ],
)  # fmt: skip
def test_sentence_boundaries(text, expected):
    assert split_sentences(text) == expected


@given(
    st.lists(st.text(st.sampled_from("ab.Z '’\"-!1\n\xa0\u200b") | st.characters(), max_size=30), max_size=4)
)
def test_token_offsets_cover_text(texts):
    tokens = tokenize(texts)
    assert (np.diff(tokens.sentence_starts) > 0).all()
    for text, (first, last) in zip(texts, pairwise(tokens.sentence_starts[tokens.text_starts]), strict=True):
        forms = [tokens.words[form_id] for form_id in tokens.form[first:last]]
        assert forms == [
            text[start:stop]
            for start, stop in zip(tokens.start[first:last], tokens.end[first:last], strict=True)
        ]
        assert "".join(forms) == "".join(text.replace("\u200b", " ").replace("\ufeff", " ").split())


def test_long_sentence_splits_after_comma():
    tokens = tokenize(["It fits. And " + "ants and bees, " * MAX_TOKENS])
    assert np.diff(tokens.sentence_starts).max() <= MAX_TOKENS
    assert tokens.is_fragment.tolist() == [False] + [True] * 5
    assert {tokens.words[form_id] for form_id in tokens.form[tokens.sentence_starts[2:] - 1]} == {","}
