"""Categories, combinators, and contraction along a derivation."""

from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polyad.errors import PhraseError, UnsupportedError
from polyad.grammar.category import Atom, Function, parse_category
from polyad.grammar.derivation import combine, raise_type, word
from polyad.grammar.derivation_builder import build_derivation
from polyad.grammar.rendering import Drawing
from polyad.grammar.structure import Node
from polyad.grammar.wiring import evaluate
from polyad.tensors import CPTensor
from polyad.tensors.contraction import ProductTensor, contract

S, N = 3, 4
SEEDS, RANKS = st.integers(0, 2**16), st.integers(1, 5)
CATEGORIES = st.recursive(
    st.builds(Atom, st.sampled_from(["S", "N", "NP", "PP"]), st.sampled_from(["", "dcl"])),
    lambda inner: st.builds(Function, inner, st.sampled_from("/\\"), inner),
    max_leaves=8,
)


def make_tensors(seed, rank, *shapes):
    rng = np.random.default_rng(seed)
    return [CPTensor(rng.normal(size=(size, rank)) for size in shape) for shape in shapes]


def make_words(*categories):
    return [word(category, index) for index, category in enumerate(categories)]


@given(CATEGORIES)
def test_category_round_trip(category):
    assert parse_category(str(category)) == category


@pytest.mark.parametrize("text", ["", "S/", "(S/NP", "S NP", "S/NP)", "(" * 500])
def test_parse_category_rejects_malformed_text(text):
    with pytest.raises(PhraseError, match="not a CCG category"):
        parse_category(text)


def test_combine_rejects_incompatible_categories():
    with pytest.raises(PhraseError, match="do not combine"):
        combine(*make_words(r"S\NP", "NP"))
    with pytest.raises(PhraseError, match="no rule 'fa'"):
        combine(*make_words("NP", r"S\NP"), "fa")


@pytest.mark.parametrize(("head", "noun", "verb"), [(0, 1, 2), (2, 0, 1)])
def test_derivation_of_object_first_complement(head, noun, verb):
    """As in "versucht Geld anzulegen" and "Geld anzulegen versucht"."""
    tree = Node("verb", head).add_dependent(
        "complement", Node("verb", verb).add_dependent("object", Node("noun", noun))
    )
    assert build_derivation(tree, [], [], []).tree() == tree


@given(SEEDS, RANKS)
def test_factored_contraction_matches_dense(seed, rank):
    subject, adverb, verb, adjective, noun = make_words("NP", r"(S\NP)/(S\NP)", r"(S\NP)/NP", "NP/NP", "NP")
    tensors = make_tensors(seed, rank, [N], [S, N, S, N], [S, N, N], [N, N], [N])
    expected = np.einsum("a,satb,tbo,on,n->s", *(tensor.dense() for tensor in tensors))
    raised = raise_type(subject, Atom("S"))
    raised_object = raise_type(combine(adjective, noun), parse_category(r"S\NP"), "\\")
    derivations = [
        combine(subject, combine(adverb, combine(verb, combine(adjective, noun)))),
        combine(subject, combine(combine(combine(adverb, verb), adjective), noun)),
        combine(combine(combine(combine(raised, adverb), verb), adjective), noun),
        combine(raised, combine(combine(adverb, verb), raised_object)),
    ]
    assert len(set(derivations)) == 4
    for derivation in derivations:
        assert np.allclose(evaluate(derivation, tensors), expected)


@given(SEEDS, RANKS)
def test_axes_follow_surface_order(seed, rank):
    subject, verb, recipient, object_ = make_words("NP", r"((S\NP)/NP)/NP", "NP", "NP")
    tensors = make_tensors(seed, rank, [2], [S, 2, 5, 6], [5], [6])
    derivation = combine(subject, combine(combine(verb, recipient), object_))
    assert np.allclose(
        evaluate(derivation, tensors), tensors[1].apply(*(tensors[index].dense() for index in (0, 2, 3)))
    )
    assert np.allclose(evaluate(verb, tensors), tensors[1].dense())


def test_seventh_order_tensor_stays_factored():
    """An adverbial that takes a noun phrase and a verb phrase has seven axes."""
    categories = ["NP", r"S\NP", r"(((S\NP)\(S\NP))/(S\NP))/NP", "NP", r"S\NP"]
    subject, verb, large, noun, other = make_words(*categories)
    tensors = make_tensors(0, 10, [50], [50] * 2, [50] * 7, [50], [50] * 2)
    assert sum(array.nbytes for array in tensors[2].arrays) < 30_000
    result = evaluate(combine(subject, combine(verb, combine(combine(large, noun), other))), tensors)
    out, to_subject, verb_s, verb_n, to_noun, other_s, other_n = tensors[2].factors
    weights = (tensors[0].dense() @ to_subject) * (tensors[3].dense() @ to_noun)
    for matrix, left, right in ((tensors[1], verb_s, verb_n), (tensors[4], other_s, other_n)):
        weights *= np.einsum("ir,ij,jr->r", left, matrix.dense(), right)
    assert np.allclose(result, out @ weights)
    with pytest.raises(UnsupportedError, match="Keep it factored"):
        evaluate(large, tensors)


def test_chain_contraction_bounds_rank():
    tensors = make_tensors(0, 40, *[[5, 5]] * 60, [5])
    chain = [(tensor, (index, index + 1)[: tensor.order]) for index, tensor in enumerate(tensors)]
    assert np.allclose(contract(chain, [0]), np.linalg.multi_dot([tensor.dense() for tensor in tensors]))


def test_product_tensor_interleaves_axes():
    a, b = make_tensors(0, 2, [2, 3], [4, 5])
    product = ProductTensor(((a, (2, 0)), (b, (1, 3))))
    assert product.shape == (3, 4, 2, 5)
    assert np.allclose(product.dense(), np.einsum("ca,bd->abcd", a.dense(), b.dense()))
    assert np.allclose(contract([(product, "wxyz")], "wxyz"), product.dense())
    assert product.factored().rank == a.rank * b.rank
    assert np.allclose(product.factored().dense(), product.dense())
    with pytest.raises(UnsupportedError, match="over the limit 55"):
        product.factored(limit=55)


def test_drawing_escapes_markup():
    drawing = Drawing(combine(*make_words("NP", r"S\NP")), ("<b>&", "runs"))
    assert str(drawing).split("\n") == ["<b>&  runs", "----  ----", " NP   S\\NP", "---------<", "    S"]
    assert {"<b>&", "S\\NP"} <= {element.text for element in ElementTree.fromstring(drawing._repr_svg_())}
