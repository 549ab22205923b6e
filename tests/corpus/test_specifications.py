"""Edge cases of the CoNLL-U format and of Universal Dependencies, in model-written parses."""

from unicodedata import normalize

import pytest

import polyad


def format_rows(*lines):
    """Format `lines` as a CoNLL-U sentence. Each line is ID FORM UPOS FEATS HEAD DEPREL MISC."""
    cells = (line.split() for line in lines)
    table = (
        [token_id, form, form, pos, "_", feats, head, label, "_", misc]
        for token_id, form, pos, feats, head, label, misc in cells
    )
    return "".join("\t".join(row) + "\n" for row in table) + "\n"


def format_clause(subject="_", verb="_", adverb="_"):
    return format_rows(
        f"1 a NOUN {subject} 2 nsubj _",
        f"2 b VERB {verb} 0 root _",
        f"3 c ADV {adverb} 2 advmod _",
    )


@pytest.mark.parametrize(
    ("features", "negated"),
    [
        ({"verb": "Polarity=Neg"}, True),
        ({"verb": "Case=Ins|Polarity=Neg|VerbForm=Conv"}, True),
        ({"verb": "Negative=Neg"}, True),
        ({"adverb": "Polarity=Neg"}, True),
        ({"adverb": "Degree=Pos|Polarity=Neg"}, False),
        ({"subject": "Case=Nom|Polarity=Neg"}, False),
    ],
    ids=str,
)
def test_polarity_feature_negates_event(features, negated, write_file):
    assert polyad.events(write_file(format_clause(**features)))["negated"].to_list() == [negated]


@pytest.mark.parametrize(
    ("mood", "factual"), [("Ind", True), ("Cnd", False), ("Imp", False), ("Ind,Pot", False)]
)
def test_irrealis_mood_is_not_factual(mood, factual, write_file):
    assert polyad.events(write_file(format_clause(verb=f"Mood={mood}")))["factual"].to_list() == [factual]


def test_causee_is_subject_of_causative(write_file):
    parse = format_rows(
        "1 il PRON _ 3 nsubj:caus _",
        "2 fait AUX _ 3 aux:caus _",
        "3 rire VERB _ 0 root _",
        "4 bo PROPN _ 3 obj:agent _",
    )
    assert polyad.events(write_file(parse)).select("subject", "object").rows() == [("bo", None)]


def test_text_spacing_follows_space_after(write_file):
    parse = format_rows(
        "1 bo PROPN _ 2 nsubj CorrectSpaceAfter=No",
        "2-3 sawit _ _ _ _ Lang=en|SpaceAfter=No",
        "2 saw VERB _ 0 root _",
        "3 it PRON _ 2 obj _",
        "4 . PUNCT _ 2 punct _",
    )
    assert polyad.events(write_file(parse + format_clause()))["text"].to_list() == ["bo saw it.", "a b c"]


def test_lemmas_are_nfc_normalized(write_file):
    parse = normalize("NFD", format_rows("1 café NOUN _ 2 nsubj _", "2 ferme VERB _ 0 root _"))
    assert polyad.events(write_file(parse))["subject"].to_list() == [normalize("NFC", "café")]
