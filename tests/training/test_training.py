import os
import subprocess
import sys

import polars as pl
import pytest
from parses import clause, conllu

import polyad
from polyad.errors import SettingsError, TrainingError
from polyad.training import vocabulary
from polyad.training.recipe import BUILT_IN, load_recipe, parse_override, read_recipe_text
from polyad.training.stop_words import get_stop_words, read_stop_words

FAST_SETTINGS = {"nmf.factors": 4, "nmf.updates": 5}


def test_only_dependent_stages_rerun(sample_corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("POLYAD_CACHE", str(tmp_path))
    previous_mtimes = {}

    def train_and_list_stages(seed=0, **changes):
        polyad.train(sample_corpus, "van-de-cruys", settings=FAST_SETTINGS | changes, seed=seed)
        mtimes = {path: path.stat().st_mtime_ns for path in tmp_path.glob("stages/*/stage.json")}
        rerun_stages = {
            path.parent.name.partition("-")[0] for path, _ in mtimes.items() - previous_mtimes.items()
        }
        previous_mtimes.update(mtimes)
        return rerun_stages

    assert train_and_list_stages() == {
        "count_words",
        "count_windows",
        "count_triples",
        "count_forms_and_frames",
        "fit_nmf",
    }
    assert train_and_list_stages() == train_and_list_stages(triples="count") == set()
    assert train_and_list_stages(seed=1) == train_and_list_stages(**{"nmf.factors": 5}) == {"fit_nmf"}
    assert train_and_list_stages(**{"window.size": 2}) == {"count_windows", "fit_nmf"}
    for path in tmp_path.glob("stages/fit_nmf-*/00.npy"):
        path.write_bytes(b"cut")
    assert train_and_list_stages() == {"fit_nmf"}


def test_changed_input_invalidates_cache(sample_corpus, write_file):
    path = write_file(sample_corpus.read_text())
    before = path.stat()
    assert "pasta" in polyad.train(path, "additive").lexicon.words["noun"]
    write_file(sample_corpus.read_text().replace("pasta", "pizza"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "pasta" not in polyad.train(path, "additive").lexicon.words["noun"]


def test_seed_changes_model(sample_corpus):
    models = [
        polyad.train(sample_corpus, "van-de-cruys", settings=FAST_SETTINGS, seed=seed) for seed in (0, 1)
    ]
    assert models[0].about["fingerprint"] != models[1].about["fingerprint"]


@pytest.mark.parametrize("name", BUILT_IN)
def test_printed_recipe_loads_from_file(name, write_file):
    assert load_recipe(write_file(read_recipe_text(name), "mine.toml")).settings == load_recipe(name).settings


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("nmf.factor=3", "no setting nmf.factor. Did you mean nmf.factors"),
        ("factors=3", "Did you mean nmf.factors"),
        ("nmf.factors=0", "nmf.factors is 0.*greater than or equal to 1"),
        ("triples=ppmi", "'pmi' or 'count'"),
        ("triples.x=1", "single setting"),
        ("method=os", "method must be one of"),
        ("nonsense", "KEY=VALUE"),
    ],
)
def test_invalid_setting_messages(change, message):
    with pytest.raises(SettingsError, match=message):
        load_recipe("van-de-cruys", dict([parse_override(change)]))


def test_vocabulary_include_adds_words(sample_corpus):
    settings = {"vocabulary.nouns": 3, "vocabulary.include": ["pony/noun"]}
    nouns = polyad.train(sample_corpus, "additive", settings=settings).lexicon.words["noun"]
    assert (len(nouns), nouns[-1]) == (4, "pony")


@pytest.mark.parametrize("recipe", BUILT_IN)
def test_tiny_corpus_raises_training_error(recipe, write_file):
    with pytest.raises(TrainingError, match="The corpus gives no"):
        polyad.train(write_file(conllu(clause("dog", "bite", "man"))), recipe)


def test_german_roles_follow_relations(write_file, small_settings):
    scenes = [("Hund Füchsin", "beißt=beißen", "Mann Gans"), ("Bäcker Köchin", "bäckt=backen", "Brot Kuchen")]
    sentences = [
        f"Den=der/DET/2/det {object_}/NOUN/3/obj {verb}/VERB/0/root der/DET/5/det {subject}/NOUN/3/nsubj"
        for subjects, verb, objects in scenes
        for subject in subjects.split()
        for object_ in objects.split()
    ]
    model = polyad.train(write_file(conllu(*sentences * 30)), settings=small_settings("default"))
    original, similar, swapped = (
        polyad.Phrase(subject=subject, verb="beißen", object=object_)
        for subject, object_ in [("Hund", "Mann"), ("Füchsin", "Gans"), ("Mann", "Hund")]
    )
    assert model.similarity(original, similar) > model.similarity(original, swapped)


@pytest.mark.parametrize("collide", [False, True])
def test_word_lookup_handles_hash_collisions(collide, monkeypatch):
    if collide:
        monkeypatch.setattr(
            vocabulary, "_hash_words", lambda words: words["lemma"].str.len_chars().to_numpy()
        )
    words_table = pl.DataFrame(
        {"lemma": ["dog", "bite", "bite", "cat"], "kind": ["noun", "verb", "noun", "noun"]}
    )
    queries = pl.DataFrame(
        {"lemma": ["cat", "bite", "dog", "aardvark"], "kind": ["noun", "noun", "verb", "noun"]}
    )
    assert vocabulary.EncodedCorpus(None, words_table, None).lookup_word_ids(queries).tolist() == [
        3,
        2,
        -1,
        -1,
    ]


@pytest.mark.parametrize(("article", "expected"), [("the", {"the"}), ("der", {"der", "er"})])
def test_stop_list_follows_language(article, expected):
    words = [
        (article, "other", 50, 0),
        ("er", "noun", 9, 9),
        ("mann", "noun", 40, 0),
        ("mann", "other", 1, 0),
    ]
    table = pl.DataFrame(words, ["lemma", "kind", "count", "pronoun"], orient="row")
    assert set(get_stop_words("auto", table)) & set(table["lemma"]) == expected


def test_read_snowball_stop_list(write_file):
    assert read_stop_words(str(write_file("\ufeffThe | article\r\n\r\nof, AND\n", "stop.txt"))) == [
        "and",
        "of",
        "the",
    ]


def test_cli_limits_veclib_before_numpy(monkeypatch, tmp_path):
    monkeypatch.delenv("VECLIB_MAXIMUM_THREADS", raising=False)
    script = """
import os, sys
def watch(event, details):
    if event == "import" and details[0] == "numpy":
        print(os.environ.get("VECLIB_MAXIMUM_THREADS"), flush=True)
        os._exit(0)
sys.addaudithook(watch)
import polyad.__main__
"""
    command = [sys.executable, "-c", script, "train", "corpus", "-o", "model"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout == "1\n"


def test_latent_model_is_stored_factored(sample_corpus, tmp_path):
    model = polyad.train(sample_corpus, "van-de-cruys", settings={"nmf.updates": 2})
    model.save(tmp_path / "model")
    verb_matrix_bytes = 4 * 300**2
    assert len(model.lexicon.words["verb"]) > 10
    assert (tmp_path / "model/weights.safetensors").stat().st_size < verb_matrix_bytes


def test_recipe_and_stop_list_expand_home(write_file, tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    write_file(read_recipe_text("additive"), "mine.toml")
    write_file("The | an article", "stop.txt")
    assert (load_recipe("~/mine.toml").name, read_stop_words("~/stop.txt")) == ("mine", ["the"])
