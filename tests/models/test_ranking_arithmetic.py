"""The default model's optimized arithmetic, against reference implementations."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import polyad
from polyad.arrays import find_top_k, sum_weighted_rows, unit_rows
from polyad.grammar.forest import Forest
from polyad.grammar.structure import TRANSITIVE
from polyad.models import batches
from polyad.models.default.fits import Fits
from polyad.models.default.quantization import QuantizedMatrix, products
from polyad.models.default.vectors import Encoding


@settings(derandomize=True)
@given(st.lists(st.sampled_from([np.nan, -np.inf, -1.0, 0.0, 0.5, 2.0]), max_size=20), st.integers(0, 22))
def test_top_k_matches_stable_sort(values, k):
    values = np.array(values)
    assert find_top_k(values, k).tolist() == np.argsort(-values, kind="stable")[:k].tolist()


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.booleans(), min_size=1, max_size=3),
    st.sampled_from([0, 1, 7, 1_100]),
    st.sampled_from([16, 128]),
)
def test_quantized_products_match_dense(repeats, size, dimension):
    rng = np.random.default_rng(size)
    tables = [QuantizedMatrix.of(rng.normal(size=(30, dimension))) for _ in repeats]
    rows = [np.full(size, -1) if is_repeated else rng.integers(30, size=size) for is_repeated in repeats]
    dense = np.prod(
        [table.take(table_rows) for table, table_rows in zip(tables, rows, strict=True)], axis=0
    ).sum(axis=1)
    np.testing.assert_allclose(products(*zip(tables, rows, strict=True)), dense, atol=1e-4)


def test_quantized_dots_match_dense():
    rng = np.random.default_rng(0)
    table, rows, vectors = (
        QuantizedMatrix.of(rng.normal(size=(30, 128))),
        rng.integers(30, size=700),
        rng.normal(size=(3, 128)),
    )
    np.testing.assert_allclose(table.dots(rows, vectors), vectors @ table.take(rows).T, atol=1e-4)


SENTENCES = [
    "Ann said that the dog which the old vet fed did not bite Zorblat in 1945.",
    "She *ran* the company and gave her workers twelve shares.",
    "",
    "The chef who cooked pasta left the boy's tax office.",
    "red car",
]


@pytest.mark.parametrize("bundled", [True, False], ids=["4-bit", "8-bit"])
def test_chunked_batch_matches_single_chunk(bundled, trained_model, monkeypatch):
    model = polyad.load() if bundled else trained_model("default")
    expected = model.encodings(SENTENCES).values
    monkeypatch.setattr(batches, "_WORDS_PER_CHUNK", 20)
    np.testing.assert_allclose(model.encodings(SENTENCES * 3).values, np.vstack([expected] * 3), atol=1e-6)


def test_isolated_word_has_zero_context():
    model = polyad.load()
    forest = model.readings(["*bank*", "she *ran*", "it was *bright*"], marks=True).forest
    assert not model.composition.encode_contexts(forest, forest.target_rows).any()


def test_word_contributions_sum_to_vector():
    model = polyad.load()
    tables = replace(model.composition, mix=model.composition.mix | {"frame": 0.0})
    encoding = Encoding(tables, model.readings([SENTENCES[0], SENTENCES[3]]).forest)
    sums = np.add.reduceat(encoding.parts(), encoding.forest.starts[:-1])
    np.testing.assert_allclose(sums, encoding.vectors()[:, :-1], atol=1e-5)


def test_quantization_preserves_norm_and_direction():
    rows = np.random.default_rng(0).normal(size=(50, 256)) * np.arange(50)[:, None]
    table = QuantizedMatrix.of(rows)
    assert table.codes.shape == (50, 128)
    np.testing.assert_allclose(np.linalg.norm(table.whole(), axis=1), np.linalg.norm(rows, axis=1), rtol=1e-5)
    assert (unit_rows(rows) * table.unit().whole()).sum(axis=1)[1:].min() > 0.98
    assert not table.unit().whole()[0].any()


@given(st.lists(st.integers(0, 5), max_size=30))
def test_weighted_row_sums_match_reference(groups):
    rng, groups = np.random.default_rng(0), np.sort(np.array(groups, int))
    table, rows, weights = (
        rng.normal(size=(9, 4)),
        rng.integers(9, size=len(groups)),
        rng.normal(size=len(groups)),
    )
    expected = np.zeros((7, 4))
    np.add.at(expected, groups, weights[:, None] * table[rows])
    np.testing.assert_allclose(sum_weighted_rows(table, rows, weights, groups, 7), expected, atol=1e-9)


@pytest.mark.parametrize("varying", [[], [0], [1], [2], [1, 2], [0, 1, 2]])
def test_plausibility_is_sum_of_terms(varying):
    model, words = polyad.load().composition, np.tile([5, 60, 700], (40, 1))
    words[:, varying] = np.random.default_rng(0).integers(1_000, size=(40, len(varying)))
    fits = Fits(model, Forest.from_template(TRANSITIVE, words))
    p, q, g = (model.selection[f"clause.{part}"].take(words[:, 0]) for part in "pqg")
    a, b = (model.selection["noun"].take(words[:, slot]) for slot in (1, 2))
    np.testing.assert_allclose(
        fits.scorer.fit(fits.links[0]), (p * a + q * b + g * a * b).sum(axis=1), atol=1e-4
    )


@pytest.mark.parametrize("word", ["chef", "gave", "waiter", "soup", "spoon", "hot"])
def test_candidate_scores_match_sentence_scores(word):
    model = polyad.load()
    text = "The chef gave the waiter hot soup and bread with a spoon".replace(word, f"*{word}*")
    forest, candidates = model.readings([text], marks=True).forest, np.arange(200, 220)
    variants = forest.take(np.zeros(len(candidates), int))
    variants.word_ids[variants.target_rows] = candidates
    expected = Fits(model.composition, variants).get_word_scores()[variants.target_rows]
    actual = Fits(model.composition, forest).of_candidates(forest.target_rows[0], candidates)
    np.testing.assert_allclose(actual, expected, atol=1e-3)


def test_target_vector_matches_equation():
    model = polyad.load()
    tables, weights = model.composition, model.composition.weights
    words = [
        tables.blocks[pos].start + model.lexicon.get_word_id(word, pos)
        for word, pos in (("draw", "verb"), ("crowd", "noun"))
    ]
    verb, noun = tables.meanings.take(np.array(words))
    context_weight = 1 / (1 + tables.frequencies[words[1]] / 1e-3)
    context = context_weight * noun * (weights.near + weights.far / np.sqrt(1 + context_weight / 6))
    senses = tables.senses.of(words[0])
    offsets = tables.senses.offsets.take(senses)
    probabilities = tables.senses.shares[senses] * np.exp(offsets @ context)
    embedding = unit_rows(verb + weights.marked_sense * probabilities @ offsets / probabilities.sum())
    expected = unit_rows(embedding + weights.marked_context * noun)
    actual = model.encode(polyad.Phrase(verb="*draw*", object="crowd"))
    np.testing.assert_allclose(actual[: len(verb)], expected, atol=1e-4)
