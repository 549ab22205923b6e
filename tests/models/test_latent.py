from dataclasses import replace

import numpy as np
import pytest

import polyad
from polyad import Phrase
from polyad.errors import UnsupportedError
from polyad.models.latent.composition import Latent
from polyad.training.latent.core import build_factored_model, build_mixture_model, build_projected_verbs
from polyad.utils.parallel import Workers


def test_core_matches_dense_projection():
    rng = np.random.default_rng(0)
    x, w, a = (
        rng.random((4, 30, 30)) * (rng.random((4, 30, 30)) < 0.3),
        rng.random((30, 3)),
        rng.random((4, 2)),
    )
    x[2] = 0
    verbs, core = build_projected_verbs(np.argwhere(x), x[x > 0], w, 4), np.einsum("vso,si,oj->vij", x, w, w)
    assert np.allclose(verbs.matrices(np.array([3, 0, 1, 2, 3])), core[[3, 0, 1, 2, 3]])
    assert np.allclose(build_factored_model(verbs, Workers()).lengths, np.linalg.norm(core, axis=(1, 2)))
    assert np.allclose(
        build_mixture_model(verbs, a, Workers()).core, np.einsum("vso,vk,si,oj->kij", x, a, w, w)
    )
    for clause in rng.random((12, 3, 3)):  # the first from the cells, and the last from the matrices
        assert np.allclose(verbs.compute_overlaps(clause), np.einsum("vij,ij->v", core, clause))


@pytest.mark.parametrize("name", ["starts", "subjects", "objects"])
def test_inconsistent_triples_are_rejected(latent_model, name):
    with pytest.raises(ValueError, match="triple"):
        replace(latent_model.composition, **{name: getattr(latent_model.composition, name) + 1_000})


def test_composition_matches_paper(latent_model):
    get_word_id, model = latent_model.lexicon.get_word_id, latent_model.composition
    subject, object_ = model.nouns[get_word_id("user", "noun")], model.nouns[get_word_id("command", "noun")]
    z = (model.verbs.project(get_word_id("run", "verb")) * np.outer(subject, object_)).ravel()
    assert np.allclose(latent_model.encode("user runs command"), z / np.linalg.norm(z), atol=1e-6)


def test_dense_core_ranks_substitutes_identically(latent_model):
    composition = latent_model.composition
    dense = replace(
        latent_model,
        composition=Latent(
            composition.nouns, composition.verbs.matrices(np.arange(len(composition.lengths)))
        ),
    )
    for role in "verb", "object":
        actual, expected = (
            dict(model.substitutes("user runs command", role, k=100)) for model in (latent_model, dense)
        )
        assert actual == pytest.approx(expected, abs=1e-5)


def test_context_selects_verb_sense(latent_model):
    assert {word for word, _ in latent_model.substitutes("user runs command", k=2)} == {"execute", "invoke"}
    assert {word for word, _ in latent_model.substitutes("athlete runs race", k=2)} == {"win", "finish"}


@pytest.mark.parametrize("verb_factors", [0, 8])
def test_substitute_score_is_verb_similarity(verb_factors, sample_corpus):
    model = polyad.train(
        sample_corpus, "van-de-cruys", settings={"nmf.factors": 16, "nmf.verb_factors": verb_factors}
    )
    assert len(model.composition.core) == 8 if verb_factors else model.composition.core is None
    for word, score in model.substitutes("user runs command", k=3):
        assert score == pytest.approx(model.similarity("user runs command", Phrase(verb=word)), abs=1e-5)


def test_explain_lists_factor_pairs(latent_model):
    pairs = latent_model.explain("chef cooks pasta", k=256)["factor pairs"]
    assert sum(pair["share"] for pair in pairs) == pytest.approx(1)
    assert pairs[0]["object words"] == latent_model.factors(5)[pairs[0]["object factor"]]
    assert {"pasta", "soup", "meal", "stew"} & set(pairs[0]["object words"])


def test_different_spaces_are_not_comparable(latent_model):
    with pytest.raises(UnsupportedError, match=r"noun space.*sentence space"):
        latent_model.similarity("dog", "dog bites man")


@pytest.mark.parametrize(
    ("recipe", "formula"),
    [
        ("additive", lambda s, v, o: s + v + o),
        ("multiplicative", lambda s, v, o: s * v * o),
        ("kronecker", lambda s, v, o: np.outer(v, v) * np.outer(s, o)),
        ("verb-only", lambda s, v, o: v),
    ],
)
def test_baselines_match_formulas(recipe, formula, trained_model):
    model = trained_model(recipe)
    get_word_id, nouns, verbs = model.lexicon.get_word_id, model.composition.nouns, model.composition.verbs
    words = (
        nouns[get_word_id("dog", "noun")],
        verbs[get_word_id("bite", "verb")],
        nouns[get_word_id("man", "noun")],
    )
    expected = formula(*(word / np.linalg.norm(word) for word in words)).ravel()
    assert np.allclose(model.encode("dog bites man"), expected / np.linalg.norm(expected), atol=1e-6)


def test_factor_words_have_nonzero_weight(latent_model):
    nouns, weights = latent_model.lexicon.words["noun"], latent_model.composition.nouns
    for factor, words in enumerate(latent_model.factors(k=len(nouns))):
        assert min(weights[nouns.index(word), factor] for word in words) > 1e-6
