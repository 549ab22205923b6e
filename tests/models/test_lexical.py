"""Composing with lexical functions, against contraction of the dense tensors."""

from dataclasses import replace

import numpy as np
import pytest

import polyad
from polyad import Phrase
from polyad.errors import ModelError, UnsupportedError
from polyad.models.lexical.composition import pack, unpack
from polyad.tensors import CPTensor, DenseTensor


@pytest.fixture(
    scope="module", params=[{}, {"fit.rank": "full", "count.dimensions": 6}, {"fit.backoff_below": 20}]
)
def model(request, sample_corpus, small_settings):
    return polyad.train(sample_corpus, "fried-count", settings=small_settings("fried-count") | request.param)


def get_dense_tensor(model, word, pos):
    return model.tensor(word, {"noun": "N", "adjective": "N/N", "verb": r"(S\NP)/NP"}[pos]).dense()


def test_clause_matches_dense_contraction(model):
    fierce, wild, old = (get_dense_tensor(model, word, "adjective") for word in ("fierce", "wild", "old"))
    dog, man = (get_dense_tensor(model, word, "noun") for word in ("dog", "man"))
    clause = np.einsum("cso,s,o->c", get_dense_tensor(model, "bite", "verb"), fierce @ wild @ dog, old @ man)
    subject = Phrase(adjective="fierce", noun=Phrase(adjective="wild", noun="dog"))
    phrases = [
        "fierce wild dog bites old man",
        Phrase(subject=subject, verb="bite", object=Phrase(adjective="old", noun="man")),
    ]
    assert np.allclose(model.encode(phrases), clause / np.linalg.norm(clause), atol=1e-4)


def test_passive_transposes_arguments(model):
    passive = model.tensor("bitten", r"(S[pss]\NP)/PP[by]").dense()
    assert np.allclose(passive, get_dense_tensor(model, "bite", "verb").transpose(0, 2, 1), atol=1e-5)


def test_diagram_evaluates_to_encoding(model):
    pytest.importorskip("discopy")
    diagram, functor = model.diagram("the wild dog bites the man")
    vector = functor(diagram).array
    assert np.allclose(vector / np.linalg.norm(vector), model.encode("wild dog bites man"), atol=1e-4)


def test_arguments_select_verb_sense(trained_model):
    for model in map(trained_model, ("fried-count", "fried-predict")):
        senses = model.encode(["programmer executes script", "champion wins marathon"])
        clauses = model.encode(["user runs command", "athlete runs race"])
        assert (clauses @ senses.T).argmax(axis=1).tolist() == [0, 1]
        assert model.similarity("red car", "van") > model.similarity("red car", "soup")


def test_unsupported_constructions_are_rejected(model):
    with pytest.raises(UnsupportedError, match="both a subject and an object"):
        model.encode(Phrase(verb="bite", object="man"))
    with pytest.raises(UnsupportedError, match="both a subject and an object"):
        model.tensor("bite", r"S\NP")
    with pytest.raises(UnsupportedError, match="noun space"):
        model.similarity("red car", "dog bites man")


def test_component_shares_sum_to_one(model):
    tables = model.explain("wild dog bites man", k=1_000)
    assert [row["word"] for row in tables["functions"]] == ["wild", "bite"]
    assert sum(row["share"] for row in tables["components"]) == pytest.approx(1, abs=1e-3)


def test_pack_unpack_round_trip():
    rng = np.random.default_rng(0)
    tensors = [
        CPTensor(rng.random((size, 5)) for size in (2, 3, 4)),
        None,
        DenseTensor(rng.random((2, 3, 4))),
    ]
    low_rank, missing, dense = unpack(*pack(tensors), (2, 3, 4))
    assert (low_rank.rank, missing, dense.parameter_count) == (5, None, 24)
    assert np.allclose([low_rank.dense(), dense.dense()], [tensors[0].dense(), tensors[2].dense()])


def test_inconsistent_ranks_are_rejected(model):
    with pytest.raises(ModelError, match="ranks do not fit"):
        replace(model.composition, verbs=model.composition.verbs[:-1])
