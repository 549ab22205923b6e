"""Models of other languages: lemma phrases, and sentences through a spaCy pipeline. The text is model-written."""

import json
from itertools import product

import pytest

import polyad
from polyad.errors import PhraseError, SettingsError, UnknownWordError

EXPECTED_ROLES = [("subject", "hund"), ("verb", "sehen"), ("object", "mann")]


@pytest.fixture(scope="module")
def german_model(tmp_path_factory):
    pytest.importorskip("de_core_news_sm")
    directory = tmp_path_factory.mktemp("german")
    nouns, verbs = ["Hund", "Mann", "Lehrer", "Vogel"], ["sieht", "sucht", "findet"]
    lines = [
        f"Der {subject} {verb} den {object_}."
        for subject, verb, object_ in product(nouns, verbs, nouns)
        if subject != object_
    ]
    (directory / "text.txt").write_text("\n".join(lines * 3), encoding="utf-8")
    polyad.parse(directory / "text.txt", directory / "parses", spacy_model="de_core_news_sm", workers=1)
    polyad.index(directory / "parses", directory / "store")
    settings = {"vocabulary.least_count": 2}
    polyad.train(directory / "store", "additive", settings=settings).save(directory / "model")
    return directory / "model"


def save_with_pipeline(model, name, directory):
    loaded = polyad.load(model)
    metadata = {key: value for key, value in loaded.about.items() if key != "spacy_model"}
    polyad.Model(loaded.lexicon, loaded.composition, metadata | ({"spacy_model": name} if name else {})).save(
        directory
    )
    return directory


def test_model_uses_corpus_pipeline(german_model):
    model = polyad.load(german_model)
    assert model.about["spacy_model"] == "de_core_news_sm"
    for text in ("Den Mann sieht der Hund.", "Der Mann wurde von dem Hund gesehen.", "Hund sehen Mann"):
        assert model.read(text) == EXPECTED_ROLES
    assert model.substitutes("Den Mann hat der Hund *gesehen*.", k=1)[0][0] in ("suchen", "finden")


def test_spacy_model_option_supplies_pipeline(german_model, tmp_path, run_cli):
    model_directory = save_with_pipeline(german_model, None, tmp_path / "older")
    model = polyad.load(model_directory)
    assert model.read("hund sehen mann") == model.read("Der Hund sieht den Mann.") == EXPECTED_ROLES
    with pytest.raises(UnknownWordError, match="--spacy-model"):
        model.encode("Der Mann wurde von dem Hund gesehen.")
    with pytest.raises(PhraseError, match="--spacy-model"):
        model.encode("sieht sucht findet")
    assert model.read("lehrer sehen hund mann")[1:] == [
        ("verb", "sehen"),
        ("recipient", "hund"),
        ("object", "mann"),
    ]
    options = ["-m", model_directory, "--spacy-model", "de_core_news_sm", "--json"]
    rows = run_cli("explain", "Den Mann sieht der Hund.", *options).rows
    assert [(row["role"], row["lemma"]) for row in rows if "role" in row] == EXPECTED_ROLES

    (tmp_path / "pairs.csv").write_text("sentence1,sentence2\nDen Mann sieht der Hund.,hund sehen mann\n")
    (row,) = run_cli("score", tmp_path / "pairs.csv", *options).rows
    assert row["similarity"] == pytest.approx(1, abs=1e-4), json.dumps(row)


def test_missing_pipeline_allows_only_lemmas(german_model, tmp_path):
    model = polyad.load(save_with_pipeline(german_model, "xx_not_installed", tmp_path / "model"))
    assert model.read("hund sehen mann") == EXPECTED_ROLES
    with pytest.raises(SettingsError, match="spacy download xx_not_installed"):
        model.read("Den Mann sieht der Hund.")
    with pytest.raises(SettingsError, match="not installed"):
        polyad.load(german_model, spacy_model="xx_not_installed")
