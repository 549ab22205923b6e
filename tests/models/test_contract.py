"""The contract that every recipe's model must satisfy."""

import inspect
import json
import pickle
import re

import numpy as np
import pytest

import polyad
from polyad import Model, Phrase
from polyad.corpus.formats import blocks
from polyad.errors import UnknownWordError, UnsupportedError
from polyad.training.recipe import BUILT_IN

CLAUSES = ["dog bites man", "hound attacks person", "user runs command", "chef cooks pasta"]
# Each optional operation: a check, and the training methods whose models must support it.
OPTIONAL_OPERATIONS = {
    "plausibility": (lambda model: np.isfinite(model.plausibility(CLAUSES[0])), {"default"}),
    "fillers": (lambda model: len(model.fillers("chef cooks", "object", k=2)) == 2, {"default"}),
    "factors": (lambda model: len(model.factors(3)[0]) == 3, {"latent"}),
    "tensors": (lambda model: model.tensor("bite", r"(S\NP)/NP").order == 3, {"default", "lexical"}),
    "explain": (
        lambda model: json.dumps(model.explain(CLAUSES[0])),
        {"default", "latent", "lexical", "vectors"},
    ),
    "noun against clause": (lambda model: np.isfinite(model.similarity("dog", CLAUSES[0])), {"default"}),
}


@pytest.fixture(params=BUILT_IN)
def model(request, trained_model):
    return trained_model(request.param)


def test_similarity_is_cosine_of_encodings(model):
    vectors = model.encode(CLAUSES[:2])
    assert (vectors.dtype, len(vectors)) == (np.float32, 2)
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert model.similarity(*CLAUSES[:2]) == pytest.approx(vectors[0] @ vectors[1], abs=1e-5)
    assert model.similarity(*CLAUSES[:2]) == pytest.approx(model.similarity(*CLAUSES[1::-1]), abs=1e-6)


def test_paraphrase_outranks_unrelated_clause(model):
    assert model.similarity(CLAUSES[0], CLAUSES[1]) > model.similarity(CLAUSES[0], CLAUSES[3])


def test_surface_variants_encode_identically(model):
    variants = [
        "The chef cooked the pasta.",
        "CHEF COOKS PASTA",
        " chef  cook pasta",
        "The pasta was cooked by a chef",
    ]
    vectors = model.encode([*variants, Phrase(subject="Chef", verb="cooks", object="the pasta")])
    assert np.allclose(vectors, vectors[0], atol=1e-6)


def test_batch_matches_single_rows(model):
    assert np.allclose(model.encode(CLAUSES), [model.encode(clause) for clause in CLAUSES], atol=1e-6)


def test_unknown_word_is_reported(model):
    with pytest.raises(UnknownWordError, match=r"'passta'.*pasta"):
        model.substitutes("chef cooks passta")
    scores = model.similarities([CLAUSES[0], "chef cooks passta", CLAUSES[2]], CLAUSES[:3])
    assert np.allclose(scores.values[::2], 1, atol=1e-5)
    assert np.isnan(scores.values[1]) == (model.about["recipe"] != "default")
    assert scores.statuses[::2] == ["ok", "ok"]
    assert re.search("'passta'.*pasta", scores.statuses[1])


def test_target_word_is_encoded(model):
    assert model.similarity("dog bites *man*", "man") > model.similarity("dog bites *man*", "dog")


def test_nearest_neighbor_is_most_similar(model):
    ((nearest, value),) = model.neighbours(CLAUSES[0], CLAUSES[1:], k=1)
    assert (nearest, value) == (CLAUSES[1], pytest.approx(model.similarity(*CLAUSES[:2]), abs=1e-5))
    assert len(model.neighbours(CLAUSES[0], k=2)) == 2


@pytest.mark.parametrize(("role", "original"), [(None, "bite"), ("subject", "dog"), ("object", "man")])
def test_substitutes_sorted_without_original(model, role, original):
    words, scores = zip(*model.substitutes("dog bites man", role, k=3), strict=True)
    assert len(set(words) - {original}) == 3
    assert list(scores) == sorted(scores, reverse=True)


def test_substitutes_among_preserves_scores(model):
    scores = dict(model.substitutes("dog bites man", k=100))
    actual = dict(model.substitutes("dog bites man", among=["attacks", "cook", "yodel"]))
    assert actual == pytest.approx(
        {word: scores[word] for word in ("attack", "cook") if word in scores}, abs=1e-5
    )


@pytest.mark.parametrize("recipe", ["van-de-cruys", "additive", "kronecker", "fried-count"])
def test_noun_substitute_score_is_similarity(recipe, trained_model):
    model = trained_model(recipe)
    ((word, score),) = model.substitutes("dog bites man", "object", k=1)
    assert score == pytest.approx(model.similarity("dog bites man", f"dog bites {word}"), abs=1e-4)


@pytest.mark.parametrize("operation", OPTIONAL_OPERATIONS)
def test_optional_operation_works_or_raises(model, operation):
    check, required_methods = OPTIONAL_OPERATIONS[operation]
    try:
        assert check(model)
    except UnsupportedError as error:
        assert model.about["settings"]["method"] not in required_methods
        assert str(error).startswith("This model")


def test_save_load_round_trip(model, tmp_path):
    model.save(tmp_path / "model")
    loaded = polyad.load(tmp_path / "model")
    assert (loaded.encode(CLAUSES) == model.encode(CLAUSES)).all()
    assert loaded.about == model.about


@pytest.mark.parametrize("recipe", BUILT_IN)
def test_model_is_independent_of_workers(recipe, sample_corpus, small_settings, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 400_000)
    for workers in (1, 3):
        monkeypatch.setenv("POLYAD_CACHE", str(tmp_path / f"cache{workers}"))
        polyad.train(sample_corpus, recipe, settings=small_settings(recipe), workers=workers).save(
            tmp_path / str(workers)
        )
    for file in (tmp_path / "1").iterdir():
        assert file.read_bytes() == (tmp_path / "3" / file.name).read_bytes(), file.name


def test_pickle_round_trip_after_use(model):
    clause = Phrase(subject="dog", verb="bite", object="man")
    expected = model.substitutes(clause)
    assert pickle.loads(pickle.dumps(model)).substitutes(clause) == expected


# Tests of the suite itself: raising UnsupportedError must not be enough to pass it.
REQUIREMENTS = [
    test
    for name, test in list(globals().items())
    if name.startswith("test_") and list(inspect.signature(test).parameters) == ["model"]
]


def raise_unsupported(*_, **__):
    raise UnsupportedError("This model supports nothing.")


@pytest.mark.parametrize("requirement", REQUIREMENTS, ids=lambda test: test.__name__[5:45])
@pytest.mark.parametrize("rejected", ["every query", "every phrase"])
def test_unsupported_model_fails_every_requirement(requirement, rejected, trained_model, monkeypatch):
    model = trained_model("additive")
    if rejected == "every phrase":  # which batch methods turn into rows of NaN
        monkeypatch.setattr(type(model.composition), "space", raise_unsupported)
    else:
        for name, _ in inspect.getmembers(Model, inspect.isfunction):
            if not name.startswith("_"):
                monkeypatch.setattr(Model, name, raise_unsupported)
    with pytest.raises((polyad.PolyadError, AssertionError)):
        requirement(model)


@pytest.mark.parametrize("operation", OPTIONAL_OPERATIONS)
def test_missing_required_operation_fails_contract(operation):
    class UnsupportedModel:
        def __init__(self, method):
            self.about = {"settings": {"method": method}}

        def __getattr__(self, _):
            return raise_unsupported

    _, required_methods = OPTIONAL_OPERATIONS[operation]
    assert required_methods
    for method in required_methods:
        with pytest.raises(AssertionError):
            test_optional_operation_works_or_raises(UnsupportedModel(method), operation)
