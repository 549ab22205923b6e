"""Strings, dependency parses and CCG derivations of one sentence yield the same tree. All are model-written."""

import pickle
import re

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from parses import conllu

import polyad
from polyad.errors import InputError, UnknownWordError
from polyad.grammar.sentence import Sentence
from polyad.grammar.structure import split_template

MODEL = polyad.load()


def make_leaf(category, tag, form):
    return f"(<L {category} {tag} {tag} {form} {category}>)"


def make_node(category, *children):
    return f"(<T {category} 0 {len(children)}> {' '.join(children)} )"


def make_np(form):
    return make_node("NP", make_leaf("N", "NN", form))


VP, TV, ADVERB = r"S[dcl]\NP", r"(S[dcl]\NP)/NP", r"(S\NP)\(S\NP)"
CASES = {
    "Hungry foxes raid farms.": (
        "Hungry/JJ/2/amod foxes=fox/NNS/3/nsubj raid/VBP/0/root farms=farm/NNS/3/obj ././3/punct",
        make_node(
            "S[dcl]",
            make_node(
                "S[dcl]",
                make_node(
                    "NP", make_node("N", make_leaf("N/N", "JJ", "Hungry"), make_leaf("N", "NNS", "foxes"))
                ),
                make_node(VP, make_leaf(TV, "VBP", "raid"), make_np("farms")),
            ),
            make_leaf(".", ".", "."),
        ),
    ),
    "Glass was broken by boys": (
        "Glass/NN/3/nsubjpass was=be/VBD/3/auxpass broken=break/VBN/0/ROOT by/IN/3/agent boys=boy/NNS/4/pobj",
        make_node(
            "S[dcl]",
            make_np("Glass"),
            make_node(
                VP,
                make_leaf(rf"({VP})/(S[pss]\NP)", "VBD", "was"),
                make_node(
                    r"S[pss]\NP",
                    make_leaf(r"S[pss]\NP", "VBN", "broken"),
                    make_node(ADVERB, make_leaf(f"({ADVERB})/NP", "IN", "by"), make_np("boys")),
                ),
            ),
        ),
    ),
    "dogs that vets fed": (
        "dogs=dog/NNS/0/root that/WDT/4/obj vets=vet/NNS/4/nsubj fed=feed/VBD/1/acl:relcl",
        make_node(
            "NP",
            make_np("dogs"),
            make_node(
                r"NP\NP",
                make_leaf(r"(NP\NP)/(S[dcl]/NP)", "WDT", "that"),
                make_node(
                    "S[dcl]/NP", make_node(r"S[X]/(S[X]\NP)", make_np("vets")), make_leaf(TV, "VBD", "fed")
                ),
            ),
        ),
    ),
    "Men and women did not rely on rain": (
        "Men=man/NNS/6/nsubj and/CC/3/cc women=woman/NNS/1/conj did=do/VBD/6/aux not/RB/6/advmod rely/VB/0/root on/IN/8/case rain/NN/6/obl",
        make_node(
            "S[dcl]",
            make_node(
                "NP", make_np("Men"), make_node("NP[conj]", make_leaf("conj", "CC", "and"), make_np("women"))
            ),
            make_node(
                VP,
                make_node(
                    rf"({VP})/(S[b]\NP)",
                    make_leaf(rf"({VP})/(S[b]\NP)", "VBD", "did"),
                    make_leaf(ADVERB, "RB", "not"),
                ),
                make_node(
                    r"S[b]\NP",
                    make_leaf(r"(S[b]\NP)/PP", "VB", "rely"),
                    make_node("PP", make_leaf("PP/NP", "IN", "on"), make_np("rain")),
                ),
            ),
        ),
    ),
    "Clerks gave girls tea": (
        "Clerks=clerk/NNS/2/nsubj gave=give/VBD/0/root girls=girl/NNS/2/iobj tea/NN/2/obj",
        make_node(
            "S[dcl]",
            make_np("Clerks"),
            make_node(
                VP, make_node(TV, make_leaf(f"({TV})/NP", "VBD", "gave"), make_np("girls")), make_np("tea")
            ),
        ),
    ),
    "She gave up the job": (
        "She/PRP/2/nsubj gave=give/VBD/0/ROOT up/RP/2/prt the/DT/5/det job/NN/2/dobj",
        make_node(
            "S[dcl]",
            make_leaf("NP", "PRP", "She"),
            make_node(
                VP,
                make_node(TV, make_leaf(TV, "VBD", "gave"), make_leaf(ADVERB, "RP", "up")),
                make_node("NP", make_leaf("NP[nb]/N", "DT", "the"), make_leaf("N", "NN", "job")),
            ),
        ),
    ),
    "Teachers said that pupils sing": (
        "Teachers=teacher/NNS/2/nsubj said=say/VBD/0/root that/SCONJ/5/mark pupils=pupil/NNS/5/nsubj sing/VBP/2/ccomp",
        make_node(
            "S[dcl]",
            make_np("Teachers"),
            make_node(
                VP,
                make_leaf(rf"({VP})/S[em]", "VBD", "said"),
                make_node(
                    "S[em]",
                    make_leaf("S[em]/S[dcl]", "IN", "that"),
                    make_node("S[dcl]", make_np("pupils"), make_leaf(VP, "VBP", "sing")),
                ),
            ),
        ),
    ),
    "Mills are old": (
        "Mills=mill/NNS/3/nsubj are=be/VBP/3/cop old/JJ/0/root",
        make_node(
            "S[dcl]",
            make_np("Mills"),
            make_node(
                VP, make_leaf(rf"({VP})/(S[adj]\NP)", "VBP", "are"), make_leaf(r"S[adj]\NP", "JJ", "old")
            ),
        ),
    ),
}


@pytest.mark.parametrize("text", CASES)
def test_text_conllu_and_auto_agree(text, write_file):
    (parsed,), (derived,) = (
        polyad.sentences(write_file(conllu(CASES[text][0]))),
        polyad.sentences(write_file(f"ID=1\n{CASES[text][1]}\n", "a.auto")),
    )
    assert MODEL.read(parsed) == MODEL.read(derived) == MODEL.read(text)
    assert np.allclose(MODEL.encode([parsed, derived]), MODEL.encode(text), atol=1e-6)
    assert split_template(parsed.derivation.tree()) == split_template(parsed.tree)


@pytest.mark.parametrize(
    "parse",
    [
        "Mills=mill/NNS/3/nsubj are=be/VBP/3/cop ruins=ruin/NNS/0/root",
        "Mills=mill/NNS/2/nsubj are=be/AUX/0/ROOT ruins=ruin/NNS/2/attr",
    ],
)
def test_copula_agrees_across_schemes(parse, write_file):
    assert MODEL.read(polyad.sentences(write_file(conllu(parse)))[0]) == [
        ("subject", "mill"),
        ("verb", "be"),
        ("object", "ruin"),
    ]


def test_spacy_doc_input():
    spacy = pytest.importorskip("spacy")
    document = spacy.tokens.Doc(
        spacy.blank("en").vocab,
        words=["Dogs", "bit", "men", "Cats", "sleep"],
        lemmas=["dog", "bite", "man", "cat", "sleep"],
        pos=["NOUN", "VERB", "NOUN", "NOUN", "VERB"],
        heads=[1, 1, 1, 4, 4],
        deps=["nsubj", "ROOT", "dobj", "nsubj", "ROOT"],
    )
    assert np.allclose(
        MODEL.encode(polyad.sentences(document)), MODEL.encode(["dog bites man", "cats sleep"]), atol=1e-6
    )
    with pytest.raises(InputError, match="no dependency parse"):
        polyad.sentences(spacy.blank("en")("Dogs bit men"))


def test_unknown_words_back_off(write_file, latent_model):
    partly_known, all_unknown = polyad.sentences(
        write_file(conllu("Zorblats/NNS/2/nsubj snarfed/VBD/0/root pasta/NN/2/obj", "Zorblat/NN/0/root"))
    )
    assert MODEL.unused(partly_known) == ["Zorblats", "snarfed"]
    assert MODEL.similarity(partly_known, "chef eats pasta") > MODEL.similarity(
        partly_known, "pasta eats chef"
    )
    assert "zorblat" in MODEL.encodings([partly_known, all_unknown]).statuses[1].lower()
    # Without character features, a sentence needs one known word.
    assert np.isnan(MODEL.multilinear().encodings([partly_known, all_unknown]).values).any(
        axis=1
    ).tolist() == [False, True]
    with pytest.raises(UnknownWordError, match="snarfed"):
        latent_model.encode(partly_known)


def test_long_conjunct_chain(write_file):
    chain = " ".join(f"dog/NN/{index}/conj" for index in range(1, 900))
    (sentence,) = polyad.sentences(write_file(conllu(f"cat/NN/0/root {chain}")))
    assert len(MODEL.read(sentence)) == 900


TAGS = st.sampled_from(["NN", "VBD", "VBN", "JJ", "RB", "IN", "DT", "PRP", "WDT"])
RELATIONS = st.sampled_from(
    "nsubj nsubjpass dobj dative agent prep pobj pcomp relcl acl ccomp xcomp advcl conj amod neg attr acomp prt poss det".split()
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["dog", "be", "not", "that", "in", "red"]), TAGS, st.integers(0, 99), RELATIONS
        ),
        max_size=9,
    )
)
def test_random_trees_encode_and_derive(write_file, tokens):
    rest = [
        f"{form}/{tag}/{1 + head % index}/{relation}"
        for index, (form, tag, head, relation) in enumerate(tokens, 1)
    ]
    (sentence,) = polyad.sentences(write_file(conllu(" ".join(["bite/VBD/0/ROOT", *rest]))), scheme="spacy")
    assert np.linalg.norm(MODEL.encode(sentence)) == pytest.approx(1, abs=1e-5)
    assert "bite" in str(MODEL.derivation(sentence))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)
@given(st.sampled_from(list(CASES)), st.data())
def test_corrupt_auto_error_names_line(write_file, text, data):
    items = CASES[text][1].split(" ")
    for _ in range(data.draw(st.integers(1, 3))):
        items[data.draw(st.integers(0, len(items) - 1))] = data.draw(st.sampled_from([*items, "", ")"]))
    try:
        for sentence in polyad.sentences(write_file("ID=1\r\n" + " ".join(items), "a.auto")):
            assert len(MODEL.encodings([sentence]).statuses) == 1
    except InputError as error:
        assert "a.auto, line 2" in str(error)


def test_sentence_equality_across_batches(write_file):
    parses = [parse for parse, _ in CASES.values()]
    first, second = (
        polyad.sentences(write_file("".join(map(conllu, parses)), name)) for name in ("a.conllu", "b.conllu")
    )
    copies = pickle.loads(pickle.dumps(first))
    assert first == second == copies
    assert {type(copy) for copy in copies} == {Sentence}
    assert len({*first, *copies}) == len(set(first)) > 1
    mixed = [second[2], copies[0], first[1], second[0], first[1]]
    assert np.allclose(MODEL.encode(mixed), MODEL.encode(copies)[[2, 0, 1, 0, 1]], atol=1e-6)


def test_warning_lists_unknown_words_in_order(write_file):
    (sentence,) = polyad.sentences(write_file(conllu("zorblat/NN/2/nsubj pasta/VBD/0/root quux/NN/2/obj")))
    (status,) = MODEL.encodings([sentence]).statuses
    assert re.findall(r"does not know the (\w+ '\w+')", status) == [
        "word 'zorblat'",
        "verb 'pasta'",
        "word 'quux'",
    ]
