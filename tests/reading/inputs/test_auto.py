"""AUTO files as CCG parsers write them. The derivations are model-written."""

import re

import pytest

import polyad

MODEL = polyad.load()
VP, TV = r"S[dcl]\NP", r"(S[dcl]\NP)/NP"


def make_leaf(category, tag, form):
    return f"(<L {category} {tag} {tag} {form} {category}>)"


def make_node(category, *children):
    return f"(<T {category} 0 {len(children)}> {' '.join(children)} )"


def make_np(noun):
    return make_node("NP", make_leaf("NP[nb]/N", "DT", "the"), make_leaf("N", "NN", noun))


def make_clause(subject, predicate):
    return make_node("S[dcl]", subject, predicate)


SANG = make_clause(make_np("bird"), make_leaf(VP, "VBD", "sang"))
QUOTING = r"S[dcl]\S[dcl]"
CASES = {
    "subject:girl verb:find object:key": make_clause(make_np("girl"), make_node(VP, make_leaf(TV, "VBD", "found"), make_np("key"))),
    "subject:girl verb:say subject:bird complement:sing": make_node(
        "S[dcl]", SANG, make_node(QUOTING, make_leaf(",", ",", ","), make_node(QUOTING, make_np("girl"), make_leaf(rf"({QUOTING})\NP", "VBD", "said")))
    ),
    "subject:boy verb:say subject:bird complement:sing": make_node(
        "S[dcl]", SANG, make_node(QUOTING, make_leaf(f"({QUOTING})/NP", "VBD", "said"), make_np("boy"))
    ),
    "subject:cat verb:catch object:bird": make_node(
        "S[q]",
        make_node(r"S[q]/(S[b]\NP)", make_leaf(r"(S[q]/(S[b]\NP))/NP", "VBD", "Did"), make_np("cat")),
        make_node(r"S[b]\NP", make_leaf(r"(S[b]\NP)/NP", "VB", "catch"), make_np("bird")),
    ),
    "subject:cat verb:chase object:what": make_node(
        "S[wq]",
        make_leaf("S[wq]/(S[q]/NP)", "WP", "What"),
        make_node(
            "S[q]/NP",
            make_node(r"S[q]/(S[b]\NP)", make_leaf(r"(S[q]/(S[b]\NP))/NP", "VBD", "did"), make_np("cat")),
            make_leaf(r"(S[b]\NP)/NP", "VB", "chase"),
        ),
    ),
    "subject:who verb:take object:key": make_node(
        "S[wq]", make_leaf(rf"S[wq]/({VP})", "WP", "Who"), make_node(VP, make_leaf(TV, "VBD", "took"), make_np("key"))
    ),
    "possessor:girl subject:cat verb:want complement:sleep": make_clause(
        make_node("NP", make_node("NP[nb]/N", make_np("girl"), make_leaf(r"(NP[nb]/N)\NP", "POS", "'s")), make_leaf("N", "NN", "cat")),
        make_node(
            VP,
            make_leaf(rf"({VP})/(S[to]\NP)", "VBZ", "wants"),
            make_node(r"S[to]\NP", make_leaf(r"(S[to]\NP)/(S[b]\NP)", "TO", "to"), make_leaf(r"S[b]\NP", "VB", "sleep")),
        ),
    ),
    "noun:bird subject of:sing": make_node(
        "NP", make_np("bird"), make_node(r"NP\NP", make_leaf(rf"(NP\NP)/({VP})", "WDT", "that"), make_leaf(VP, "VBD", "sang"))
    ),
    "subject:cat verb:leave subject:bird conjunct:sing": make_clause(
        make_np("cat"),
        make_node(
            VP,
            make_leaf(VP, "VBD", "left"),
            make_node(r"(S\NP)\(S\NP)", make_leaf(r"((S\NP)\(S\NP))/S[dcl]", "IN", "because"), SANG),
        ),
    ),
    "subject:girl verb:wash object:cup conjunct:dry": make_clause(
        make_np("girl"),
        make_node(
            VP,
            make_node(TV, make_leaf(TV, "VBD", "washed"), make_node(f"{TV}[conj]", make_leaf("conj", "CC", "and"), make_leaf(TV, "VBD", "dried"))),
            make_np("cup"),
        ),
    ),
}  # fmt: skip


@pytest.mark.parametrize("tag", [None, "XX", "POS"])
@pytest.mark.parametrize("expected", CASES)
def test_roles_with_and_without_tags(expected, tag, write_file):
    line = re.sub(r"(<L \S+) \S+ \S+", rf"\1 {tag} {tag}", CASES[expected]) if tag else CASES[expected]
    (sentence,) = polyad.sentences(write_file(line, "a.auto"))
    assert " ".join(f"{role}:{lemma}" for role, lemma in MODEL.read(sentence)) == expected
    assert str(sentence.derivation.category) == line.split()[1]


def test_failed_parse_keeps_its_row(write_file):
    sentences = polyad.sentences(write_file(f"ID=1\n(<L NP NN NN fail N>)\nID=2\n{SANG}\n", "a.auto"))
    assert MODEL.encodings(sentences).statuses == ["The parser failed on this sentence.", "ok"]


def test_line_endings_and_empty_file(write_file):
    assert len(polyad.sentences(write_file(f"ID=1\r{SANG}\r\nID=2\n{SANG}\r", "a.auto"))) == 2
    with pytest.raises(polyad.PolyadError, match="holds no derivation"):
        polyad.sentences(write_file("", "a.auto"))
