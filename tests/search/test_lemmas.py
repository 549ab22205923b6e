"""Tests of dictionary lemmas for non-English corpora. The parses have the errors that small pipelines make."""

import pytest
from parses import conllu

from polyad.search import search

GERMAN = conllu(
    "Otto/PROPN+NE/2/sb rief=rief/VERB+VVFIN/0/ROOT mich=mich/PRON+PPER/2/oa",
    "Er/PRON+PPER/2/sb verbarg=verbargen/VERB+VVFIN/0/ROOT die/DET+ART/4/nk Bücher=Büch/NOUN+NN/2/oa",
    "Frau/NOUN+NN/3/sb Kindern/PROPN+NE/1/nk traf=treffen/VERB+VVFIN/0/ROOT ihn=ihn/PRON+PPER/3/oa",
    "Sie/PRON+PPER/2/sb umherrannte=umherrannen/VERB+VVFIN/0/ROOT",
    "Wir/PRON+PPER/2/sb aussahen=aussahen/VERB+VVFIN/0/ROOT",
)


@pytest.mark.parametrize(
    ("role", "word", "expected_verbs"),
    [
        ("object", "ich", ["rufen"]),
        ("object", "er", ["treffen"]),
        ("object", "ihm", ["treffen"]),
        ("object", "Buch", ["verbergen"]),
        ("object", "Büchern", ["verbergen"]),
        ("verb", "verbirgt", ["verbergen"]),
        ("subject", "sie", ["umherrennen"]),
        ("subject", "wir", ["aussehen"]),
        ("subject", "Kind", []),
    ],
)
def test_german_word_matches_all_forms(write_file, role, word, expected_verbs):
    hits = search(write_file(GERMAN), **{role: word})
    assert hits.table()["verb"].to_list() == expected_verbs


def test_french_is_detected(write_file):
    corpus = write_file(
        conllu("Elle/PRON/2/nsubj vendit=vendit/VERB/0/root les/DET/4/det chevaux=chevau/NOUN/2/obj")
    )
    hits = search(corpus, verb="vendre", object="cheval")
    assert (hits.index.language, hits.table()["subject"].to_list()) == ("fr", ["elle"])


def test_unknown_language_keeps_lemmas(write_file):
    hits = search(write_file(conllu("Qoph/NOUN/2/nsubj zxqed=zxq/VERB/0/root")), verb="zxq")
    assert (hits.index.language, len(hits)) == (None, 1)
