import random
from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from parses import clause, conllu

import polyad
from polyad.errors import InputError, PolyadError, SettingsError
from polyad.models.serialization import get_arrays
from polyad.training.embeddings.dissect import read_dissect

_rng = random.Random(0)
SCENES = [("cook chef null", "bake boil", "bread rice 007"), ("dog fox", "chase bite", "cat hen cook")]
EVENTS = [tuple(_rng.choice(words.split()) for words in _rng.choice(SCENES)) for _ in range(300)]
TABLE = "subject,verb,object,count\n" + "".join(f"{','.join(e)},{n}\n" for e, n in Counter(EVENTS).items())
SMALL_SETTINGS = {"van-de-cruys": {"nmf.factors": 3, "nmf.updates": 5}, "additive": {}}
SPARSE = (
    "car-n road 6\ncar-n wheel 2\nbook-n page 5\nbook-n road 1\nread-v page 4\nred-j wheel 3\nand road 9\n"
)
DENSE = "car-n 6 2 0\nbook-n 1 0 5\nread-v 0 0 4\nred-j 0 3 0\nand 9 0 0\n"
COUNTS = np.array([[6, 2, 0], [1, 0, 5], [0, 0, 4], [0, 3, 0], [9, 0, 0]])


@pytest.mark.parametrize("recipe", SMALL_SETTINGS)
def test_triples_match_equivalent_corpus(recipe, write_file, tmp_path):
    corpus = polyad.train(
        write_file(conllu(*(clause(*event) for event in EVENTS))), recipe, settings=SMALL_SETTINGS[recipe]
    )
    uncounted = pl.DataFrame(EVENTS, ["Subject", "Verb", "Object"], orient="row")
    uncounted.write_parquet(tmp_path / "a.parquet")
    spreadsheet_export = "\ufeffMy triples;;;\r\n" + TABLE.upper().replace(",", "; ") + "dog;bark;;1e+05\n"
    for path in write_file(TABLE, "a.csv"), tmp_path / "a.parquet", write_file(spreadsheet_export, "b.csv"):
        model = polyad.train(path, recipe, settings=SMALL_SETTINGS[recipe])
        assert model.about["fingerprint"] == corpus.about["fingerprint"]
    assert model.about["report"]["skipped in reading: triples with an empty role"] == 100_000
    model.save(tmp_path / "model")
    phrases = "the dog chase a cat", "fox bite hen"
    assert polyad.load(tmp_path / "model").similarity(*phrases) == pytest.approx(corpus.similarity(*phrases))


def test_read_dissect_formats(write_file):
    for path in (
        write_file(SPARSE, "a.sm"),
        write_file("\ufeff" + DENSE.replace(" ", "\t").replace("\n", "\r\n"), "b.dm"),
    ):
        assert (read_dissect(path).values.toarray() == COUNTS).all()
    write_file("book-n\ncar-n\n", "a.rows")
    write_file("page\nunseen\nroad\n", "a.cols")
    rows, columns, values = read_dissect(write_file(SPARSE, "a.sm"))
    assert (rows, columns) == (["book-n", "car-n"], ["page", "unseen", "road"])
    assert values.toarray().tolist() == [[5, 0, 1], [0, 0, 6]]


def test_matrix_gives_positive_pmi(write_file):
    model = polyad.train(write_file(SPARSE, "a.sm"), "additive")
    counts = COUNTS[:4]
    pmi = np.log(np.maximum(counts * counts.sum() / np.outer(counts.sum(1), counts.sum(0)), 1))
    vectors = np.concatenate(list(get_arrays(model.composition).values()))
    assert model.lexicon.words == {"noun": ["car", "book"], "verb": ["read"], "adjective": ["red"]}
    np.testing.assert_allclose(vectors @ vectors.T, pmi @ pmi.T, rtol=1e-5)
    assert model.about["report"]["skipped in reading: rows with no part of speech"] == 1


def test_triples_supply_matrix_pos(write_file):
    lines = [
        f"{word} scene{index} 5\n" for index, scene in enumerate(SCENES) for word in " ".join(scene).split()
    ]
    model = polyad.train([write_file(TABLE, "a.csv"), write_file("".join(lines), "a.sm")], "additive")
    assert model.similarity("chef", "rice") == pytest.approx(1)
    assert model.similarity("chef", "fox") == pytest.approx(0)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", TABLE + 'dog,bite,man,"1,000"\n', r"line \d+: the count is '1,000'"),
        ("a.csv", TABLE.replace("count", "pmi"), "column 'pmi' and none called count"),
        ("a.csv", "subject,verb,object\n", "holds no triple"),
        ("a.sm", SPARSE + "car-n road\n", "line 8: expected a row, a column and a number"),
        ("a.sm", SPARSE + "car-n road 1,5\n", "line 8: expected finite numbers"),
        ("a.sm", "car road 2\n", "as in car-n"),
        ("a.dm", DENSE + "bus-n 1\n", "line 6: expected a row and 3 numbers"),
        ("a.dm", DENSE.replace("6", "-0.6"), "car-n has a value below 0"),
    ],
    ids=lambda value: value[:8],
)
def test_invalid_counts_are_rejected(name, content, message, write_file):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        polyad.train(write_file(content, name), "additive")


def test_sentence_recipes_reject_counts(write_file, sample_corpus):
    with pytest.raises(SettingsError, match=r"learns from sentences.*van-de-cruys"):
        polyad.train(write_file(TABLE, "a.csv"))
    with pytest.raises(InputError, match="one type only"):
        polyad.train([write_file(TABLE, "a.csv"), sample_corpus], "additive")


@pytest.mark.parametrize("name", ["a.sm", "a.dm"])
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(edits=st.lists(st.tuples(st.integers(0, 90), st.integers(0, 30), st.binary(max_size=3)), max_size=3))
def test_corrupt_matrix_error_names_file(name, write_file, edits):
    data = (SPARSE if name == "a.sm" else DENSE).encode()
    for start, length, insert in edits:
        data = data[:start] + insert + data[start + length :]
    try:
        rows, columns, values = read_dissect(write_file(data, name))
        assert values.shape == (len(rows), len(columns))
    except PolyadError as error:
        assert name in str(error)
