"""The default model's word tensors, against the vectors that its multilinear form gives."""

import numpy as np
import pytest

import polyad
from polyad.errors import PhraseError, SettingsError
from polyad.grammar.category import Function
from polyad.grammar.derivation import RAISING
from polyad.grammar.wiring import evaluate
from polyad.models.word_tensors import build_tensor

ENGLISH = polyad.load()
LINEAR = ENGLISH.multilinear()
SENTENCES = [
    "old man",
    "dog bites man",
    "chef cooks",
    "The fierce dog did not quickly bite the barn owl in the old forest",
    "The man was bitten by a dog",
    "The clerk gave the girl a present",
    "the dog that bit the vet",
    "The dog that the vet fed has barked",
    "Men and women said that the boy's dog is very hungry",
    "The board met and approved the plan",
    "He wants to buy a red and blue car",
    "the letter written by the king",
]


def compute_cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


@pytest.fixture(scope="module")
def reduced_model():
    return ENGLISH.multilinear(16)


@pytest.mark.parametrize("text", SENTENCES)
def test_derivation_contraction_matches_encoding(text):
    drawing = ENGLISH.derivation(text)
    tensors = [
        ENGLISH.tensor(drawing.tokens[leaf.position], str(leaf.category), use=leaf.rule)
        for leaf in drawing.derivation.leaves()
    ]

    def build_unary_rule_tensor(node):
        assert node.rule not in RAISING
        return build_tensor(
            Function(node.category, "/", node.children[0].category), node.semantics, 0, LINEAR.composition
        )

    value = evaluate(drawing.derivation, tensors, build_unary_rule_tensor)
    assert compute_cosine(
        ENGLISH.readout(str(drawing.derivation.category)) @ value, LINEAR.encode(text)
    ) == pytest.approx(1, abs=1e-5)


def test_verb_axis_order(reduced_model):
    verb, dog, man = (
        reduced_model.tensor("bites", r"(S\NP)/NP"),
        reduced_model.tensor("dog", "N"),
        reduced_model.tensor("man", "NP"),
    )
    value = np.einsum("sij,i,j->s", verb.dense(), dog.dense(), man.dense())
    assert compute_cosine(
        reduced_model.readout() @ value, reduced_model.encode("dog bites man")
    ) == pytest.approx(1, abs=1e-5)
    assert reduced_model.tensor("in", r"((S\NP)\(S\NP))/NP").order == 5
    with pytest.raises(PhraseError, match="Its categories are: N"):
        reduced_model.tensor("pasta", r"S\NP")


@pytest.mark.parametrize(
    "text",
    [
        "dog",
        "red car",
        "dog bites man",
        "cook pasta",
        "The fierce dog did not bite the old man in the forest",
        "the dog that bites the farmer and the hiker",
    ],
)
def test_diagram_evaluates_to_encoding(reduced_model, text):
    pytest.importorskip("discopy")
    diagram, functor = reduced_model.diagram(text)
    assert compute_cosine(functor(diagram).array, reduced_model.encode(text)) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize(
    ("word", "category", "nouns", "text"),
    [
        ("run", r"(S\NP)/NP", ["woman", "company"], "woman *runs* company"),
        ("run", r"(S\NP)/NP", ["athlete", "race"], "athlete *runs* race"),
        ("bright", "N/N", ["student"], "*bright* student"),
    ],
)
def test_contraction_gives_contextual_embedding(word, category, nouns, text):
    tensor, values = ENGLISH.tensor(word, category), [ENGLISH.tensor(noun, "N").dense() for noun in nouns]
    dimension = ENGLISH.composition.meanings.width
    argument_embeddings = np.array([value[:dimension] for value in values])
    # The content is a linear combination of the arguments' embeddings and the word's contextual embedding.
    content, contextual = tensor.apply(*values)[:dimension], LINEAR.encode(text)[:dimension]
    coefficients = np.linalg.lstsq(np.vstack([contextual, argument_embeddings]).T, content, rcond=None)[0]
    assert np.allclose(coefficients @ np.vstack([contextual, argument_embeddings]), content, atol=1e-5)
    assert (
        compute_cosine(
            contextual,
            LINEAR.encode(polyad.Phrase(**{"verb" if len(nouns) == 2 else "adjective": word}))[:dimension],
        )
        < 0.999
    )


def test_pregroup_axes_follow_wires(reduced_model):
    by_category = reduced_model.tensor("give", r"((S\NP)/NP)/NP").dense()
    assert np.allclose(
        reduced_model.tensor("give", "n.r @ s @ n.l @ n.l").dense(),
        by_category.transpose(1, 0, 3, 2),
        atol=1e-5,
    )
    assert np.allclose(
        reduced_model.tensor("red", "n @ n.l").dense(), reduced_model.tensor("red", "N/N").dense()
    )
    assert reduced_model.tensor("dog", "n").shape == (25,)
    assert reduced_model.tensor("sleep", "n.r@s").shape == (25, 34)
    with pytest.raises(PhraseError, match="one result"):
        reduced_model.tensor("quickly", "s.r @ n.r.r @ n.r @ s")


def test_reduced_model_round_trip(reduced_model, tmp_path):
    reduced_model.save(tmp_path / "small")
    loaded = polyad.load(tmp_path / "small")
    assert (loaded.encode("dog bites man") == reduced_model.encode("dog bites man")).all()
    assert loaded.similarity("dog bites man", "hound attacks person") > loaded.similarity(
        "dog bites man", "bank cuts rate"
    )
    with pytest.raises(SettingsError, match="from 2 to 256"):
        ENGLISH.multilinear(1_000)
