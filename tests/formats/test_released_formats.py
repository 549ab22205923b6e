"""Models and stores of each released format give their recorded answers.

Never rewrite a fixture or an answer: add new ones with record_answers.py.
"""

import json

import pytest
from formats.perturbations import copy_fixture, read_manifest, write_manifest
from formats.queries import (
    CHEF_COOKS_PASTA,
    CLAUSE_WITH_LOCATION,
    DOG_BITES_MAN,
    FORMATS_DIRECTORY,
    MARKED_VERB,
    MODEL_QUERIES,
    STORE_QUERIES,
    build_clause,
    iterate_differences,
    list_fixtures,
    load_sentences,
    read_answers,
    read_parses,
)

import polyad

# These answers were recorded when each fixture was written, with strings as their arguments.
ORIGINAL_ANSWERS = json.loads((FORMATS_DIRECTORY / "answers.json").read_text(encoding="utf-8"))


def get_parsed_argument(text):
    """Return the parse of a string in answers.json, so that the answer does not depend on a parser."""
    return {
        "dog bites man": DOG_BITES_MAN,
        "chef cooks pasta": CHEF_COOKS_PASTA,
        "hound attacks person": build_clause("hound", "attacks", "person"),
        "user runs command": build_clause("user", "runs", "command"),
        "user *runs* command": MARKED_VERB,
        "athlete runs race": build_clause("athlete", "runs", "race"),
        "fierce dog bites man in forest": CLAUSE_WITH_LOCATION,
        "The man was chased by a dog": load_sentences()["passive"],
        "the dog that bites a man": load_sentences()["subject_relative"],
        "hound": polyad.Phrase(noun="hound"),
        "execute": polyad.Phrase(verb="execute"),
    }[text]


@pytest.mark.parametrize("fixture_name", ORIGINAL_ANSWERS)
def test_model_gives_original_answers(fixture_name):
    model = polyad.load(FORMATS_DIRECTORY / fixture_name)
    for method, texts, expected in ORIGINAL_ANSWERS[fixture_name]:
        assert getattr(model, method)(*map(get_parsed_argument, texts)) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("fixture_name", list_fixtures("model"))
def test_model_gives_recorded_answers(fixture_name):
    model = polyad.load(FORMATS_DIRECTORY / fixture_name)
    assert list(iterate_differences(model, MODEL_QUERIES, read_answers(fixture_name))) == []


@pytest.mark.parametrize("fixture_name", list_fixtures("store"))
def test_store_gives_recorded_answers(fixture_name):
    store = FORMATS_DIRECTORY / fixture_name
    assert list(iterate_differences(store, STORE_QUERIES, read_answers(fixture_name))) == []


def test_custom_scheme_keeps_stored_events(tmp_path):
    """A format-1 store with an unknown scheme cannot derive its events, so it reads the stored ones."""
    store = copy_fixture("store-1", tmp_path / "store")
    manifest = read_manifest(store / "corpus.json")
    counts = manifest["report"]["read"]
    counts["tokens under the custom scheme"] = counts.pop("tokens under the ud scheme")
    write_manifest(store / "corpus.json", manifest | {"fingerprint": "0" * 32})
    assert list(iterate_differences(store, STORE_QUERIES, read_answers("store-1"))) == []


@pytest.mark.parametrize("fixture_name", ["store-1", "store-2"])
def test_store_trains_default_recipe(fixture_name):
    model = polyad.train(FORMATS_DIRECTORY / fixture_name, settings={"meanings.dimensions": 8})
    assert "bite" in model.lexicon.words["verb"]


def test_current_formats_have_fixtures(tmp_path):
    polyad.load(FORMATS_DIRECTORY / "model-2-default").save(tmp_path / "model")
    corpus = tmp_path / "corpus.conllu"
    corpus.write_text(read_parses("corpus_sentences.txt")["modal"], encoding="utf-8")
    polyad.index(corpus, tmp_path / "store", workers=1)
    model_version = read_manifest(tmp_path / "model" / "model.json")["version"]
    store_version = read_manifest(tmp_path / "store" / "corpus.json")["version"]
    assert f"model-{model_version}-default" in list_fixtures("model")
    assert f"store-{store_version}" in list_fixtures("store")
