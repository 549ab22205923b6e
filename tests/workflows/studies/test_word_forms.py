"""Each study against counts made by hand. The corpus is model-written, with a parser's typical tags and lemmas."""

import pytest
from parses import conllu

import polyad

# The parser leaves "Romans" unlemmatized, takes "taxes" for "taxis", and tags capitalized words as names.
ROMANS_NAME = (
    "fierce/JJ/2/amod Romans=romans/PROPN+NNPS/3/nsubj raised=raise/VBD/0/root taxes=taxis/NNS/3/obj"
)
ROMANS_NOUN = (
    "fierce/JJ/4/amod and/CC/3/cc proud/JJ/1/conj romans=roman/NNS/5/nsubj raise/VBP/0/root tax/NN/5/obj"
)
ROMAN = "fierce/JJ/4/amod and/CC/3/cc proud/JJ/1/conj ROMAN/NNP/5/nsubj RAISED=raise/VBD/0/root TAXES=tax/NNS/5/obj"
NAME_COMPOUND = "Federal/NNP/2/compound Government/NNP/3/nsubj taxes=tax/VBZ/0/root land/NN/3/obj"
NAME_HEAD = (
    "Federal/JJ/2/amod Governments=governments/PROPN+NNPS/3/nsubj built=build/VBD/0/root roads=road/NNS/3/obj"
)
LOWER_CASE = "federal/JJ/2/amod government/NN/3/nsubj built=build/VBD/0/root road/NN/3/obj"
PERSON = "Frank/NNP/2/compound Churchill/NNP/3/nsubj built=build/VBD/0/root road/NN/3/obj"
DOCUMENTS = [
    ("a", [ROMANS_NAME, ROMANS_NAME, ROMAN, NAME_COMPOUND]),
    ("a", [ROMANS_NOUN, NAME_HEAD, PERSON]),
    ("b", [ROMANS_NAME, NAME_COMPOUND, LOWER_CASE]),
    ("b", [ROMANS_NOUN, LOWER_CASE]),
]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("forms") / "corpus.conllu"
    path.write_text(
        "".join(
            f"# newdoc id = {i}\n# meta::side = {side}\n" + conllu(*sentences)
            for i, (side, sentences) in enumerate(DOCUMENTS)
        )
    )
    return path


def count_profile(corpus, word):
    return set(polyad.profile(corpus, word).rows.select("relation", "word", "count").rows())


@pytest.mark.parametrize("word", ["Romans", "roman"])
def test_profile_counts_adjectives_of_names(corpus, word):
    expected = {("does", "raise", 6), ("is called", "fierce", 6), ("is called", "proud", 3)}
    assert count_profile(corpus, word) == expected


def test_profile_counts_capitalized_adjectives(corpus):
    events = {("does", "tax", 2), ("does", "build", 3)}
    assert count_profile(corpus, "Governments") == {*events, ("is called", "federal", 5)}
    assert count_profile(corpus, "federal government") >= {("does", "tax", 2)}
    assert "federal" not in polyad.profile(corpus, "Federal Government").rows["word"]
    assert count_profile(corpus, "Churchill") == {("does", "build", 1)}


def test_contrast_counts_all_forms(corpus):
    rows = polyad.contrast(corpus, by="side", verb="raised", role=["subject", "object"]).rows
    expected = [("roman", None, 4, 2), (None, "tax", 4, 2)]
    assert rows.select("subject", "object", "count_a", "count_b").rows() == expected


def test_narratives_count_all_forms(corpus):
    rows = polyad.narratives(corpus, subject="ROMANS").rows
    assert rows.select("label", "count", "documents").rows() == [("roman raise tax", 6, 4)]


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("Romans", ("roman", "noun", 4, 2)),
        ("taxes", ("tax", "noun", 4, 2)),
        ("TAX", ("tax", "noun", 4, 2)),
        ("Federal", ("federal", "adjective", 2, 3)),
        ("governments", ("government", "noun", 2, 3)),
    ],
)
def test_shift_counts_all_forms(corpus, word, expected):
    rows = polyad.shift(corpus, word, by="side").rows
    counts = [rows.filter(group=side)["count"].sum() for side in "ab"]
    assert (rows["word"][0], rows["kind"][0], *counts) == expected


def test_shift_notes_other_part_of_speech(corpus):
    note = "Left out 2 uses of the verb 'tax'. Ask for them with --kind verb."
    assert note in polyad.shift(corpus, "taxes", by="side").notes
    assert len(polyad.shift(corpus, "taxes", by="side", kind="verb").sentences()) == 2


def test_shift_word_list_counts_all_forms(corpus):
    rows = polyad.shift(corpus, by="side", min_count=5).rows
    assert set(rows.select("word", "count").rows()) >= {("tax", 6), ("federal", 5), ("government", 5)}
