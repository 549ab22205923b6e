"""Senses, frames, wordnets and adaptation, on data with a planted answer."""

import gzip
from dataclasses import replace

import numpy as np
import pytest

import polyad
from polyad.arrays import unit_rows
from polyad.errors import InputError, SettingsError
from polyad.models.default.frames import Frames
from polyad.training.default.frames import FrameSettings, learn_frames
from polyad.training.default.occurrences import ContextSample
from polyad.training.default.senses import clustered, distinct, expanded
from polyad.training.recipe import load_recipe
from polyad.training.wordnet_files import read_wordnet

SETTINGS = load_recipe("default").settings.senses
# (POS, POS letter, lemmas, definition, index of the antonym synset)
SYNSETS = [
    ("verb", "v", ["run", "execute"], "start a program or a command", None),
    ("verb", "v", ["run"], "go fast in a race, as an athlete does", None),
    ("verb", "v", ["win"], "finish a race first", 3),
    ("verb", "v", ["finish"], "come to the end of a race", 2),
    ("noun", "n", ["dog", "hound"], "it can bite a man", None),
]


def make_planted_contexts(rng, proportions, size=400, noise=0.12):
    centers = unit_rows(rng.normal(size=(len(proportions), 32)))
    senses = rng.choice(len(proportions), size, p=proportions)
    return centers, (centers[senses] + noise * rng.normal(size=(size, 32))).astype(np.float32)


@pytest.mark.parametrize("proportions", [[1.0], [0.7, 0.3], [0.5, 0.3, 0.2]])
def test_clustering_recovers_planted_senses(proportions):
    rng = np.random.default_rng(1)
    centers, contexts = make_planted_contexts(rng, proportions, noise=0.05)
    keys, actual = clustered(contexts, 8, rng)
    keep_mask, actual = distinct(keys, actual, SETTINGS)
    assert actual == pytest.approx(proportions if len(proportions) > 1 else [], abs=0.06)
    assert all(key @ center > 0.75 for key, center in zip(keys[keep_mask], centers, strict=False))


def test_seeded_senses_move_toward_planted():
    rng = np.random.default_rng(0)
    centers, contexts = make_planted_contexts(rng, [0.2, 0.8])
    seeds = unit_rows(centers + 0.25 * rng.normal(size=centers.shape)).astype(np.float32)
    keys, proportions = expanded(contexts, seeds, np.array([0.5, 0.5]), 1.0)
    assert ((keys * centers).sum(axis=1) > (seeds * centers).sum(axis=1)).all()
    assert proportions[1] > 0.6


def test_frames_recover_planted_events():
    rng = np.random.default_rng(0)
    # Three event types share their subjects, and each has five verbs and five objects.
    embeddings = unit_rows(np.repeat(rng.normal(size=(7, 16)), 5, axis=0) + 0.3 * rng.normal(size=(35, 16)))
    event_types = rng.integers(3, size=3_000)
    clauses = 5 * np.column_stack([0 * event_types, 1 + event_types, 4 + event_types]) + rng.integers(
        5, size=(3_000, 3)
    )
    *tables, events = learn_frames(
        clauses, embeddings.astype(np.float32), FrameSettings(count=8, dimensions=12, steps=100), 0
    )
    frames = Frames(*tables)
    vectors = unit_rows(
        frames.posteriors(embeddings[clauses[:200]] @ frames.axes, clauses[:200] >= 0) @ events
    )
    cosines, is_same = vectors @ vectors.T, event_types[:200, None] == event_types[:200]
    assert cosines[is_same].min() > 0.8 > 0.2 > cosines[~is_same].max()


@pytest.fixture
def database(write_file):
    """SYNSETS as Princeton's files."""
    for pos, letter in (("noun", "n"), ("verb", "v"), ("adj", "a"), ("adv", "r")):
        synsets = [(synset_id, *item[2:]) for synset_id, item in enumerate(SYNSETS) if item[0] == pos]
        data = [
            f"{synset_id:08} 29 {letter} {len(words):02x} {' '.join(f'{word} 0' for word in words)} "
            f"{'000' if antonym is None else f'001 ! {antonym:08} {letter} 0101'} | {definition}"
            for synset_id, words, definition, antonym in synsets
        ]
        senses = {
            word: [f"{synset_id:08}" for synset_id, words, *_ in synsets if word in words]
            for _, words, *_ in synsets
            for word in words
        }
        index = [f"{word} {letter} {len(ids)} 0 {len(ids)} 0 {' '.join(ids)}" for word, ids in senses.items()]
        write_file("\n".join(["  1 A licence", *data]), f"wordnet/data.{pos}")
        directory = write_file("\n".join(index), f"wordnet/index.{pos}").parent
    return directory


@pytest.fixture
def xml(write_file):
    """The same as WN-LMF."""
    entries = {(word, letter) for _, letter, words, *_ in SYNSETS for word in words}
    parts = [
        f'<LexicalEntry id="{word}"><Lemma writtenForm="{word}" partOfSpeech="{letter}"/>'
        + "".join(
            f'<Sense id="{word}{synset_id}" synset="s{synset_id}">'
            + (
                ""
                if antonym is None
                else f'<SenseRelation relType="antonym" target="{SYNSETS[antonym][2][0]}{antonym}"/>'
            )
            + "</Sense>"
            for synset_id, (_, _, words, _, antonym) in enumerate(SYNSETS)
            if word in words
        )
        + "</LexicalEntry>"
        for word, letter in sorted(entries)
    ]
    parts += [
        f'<Synset id="s{synset_id}"><Definition>{item[3]}</Definition></Synset>'
        for synset_id, item in enumerate(SYNSETS)
    ]
    text = f"<LexicalResource><Lexicon>{''.join(parts)}</Lexicon></LexicalResource>"
    return write_file(gzip.compress(text.encode()), "wordnet.xml.gz")


def test_wordnet_seeds_senses_and_antonyms(sample_corpus, small_settings, trained_model, database, xml):
    model, xml_model = (
        polyad.train(sample_corpus, settings=small_settings("default"), wordnet=path)
        for path in (database, xml)
    )
    assert np.allclose(model.encode("user runs command"), xml_model.encode("user runs command"), atol=1e-3)
    assert model.senses("user runs command")[0]["synonyms"][0] == "execute"
    assert model.senses("athlete runs race")[0]["sense"] != model.senses("user runs command")[0]["sense"]
    assert model.opposites("win", "verb") == ["finish"]
    assert (
        model.similarity("win", "finish") < 0.2 < 0.5 < trained_model("default").similarity("win", "finish")
    )
    assert str(database) not in str(model.about)


def test_senses_learned_without_wordnet(trained_model):
    model = trained_model("default")
    command, race = (model.senses(text)[0] for text in ("user runs command", "athlete runs race"))
    assert command["sense"] != race["sense"]
    assert model.similarity("user *runs* command", "execute") > model.similarity(
        "athlete *runs* race", "execute"
    )


def test_invalid_wordnet_is_rejected(write_file, tmp_path):
    for path in (
        tmp_path,
        write_file("<a><b></a>", "bad.xml"),
        write_file("<a/>", "empty.xml"),
        tmp_path / "absent",
    ):
        with pytest.raises(InputError, match="wordnet"):
            read_wordnet(path)


def test_adaptation_adds_and_keeps_words(sample_corpus, trained_model, write_file, tmp_path):
    model = trained_model("default")
    sentences = sample_corpus.read_text().split("\n\n")[:1_500]
    text = "\n\n".join(
        item.replace("\tpasta\tpasta\t", "\tzorbel\tzorbel\t") for item in sentences if "dog" not in item
    )
    adapted = polyad.train(write_file(text + "\n\n"), from_model=model)
    assert adapted.about["report"]["new nouns"] == 1
    assert adapted.lexicon.words["noun"] == [*model.lexicon.words["noun"], "zorbel"]
    assert adapted.substitutes("chef cooks zorbel", "object", k=1)[0][0] in ("pasta", "soup", "meal", "stew")
    assert adapted.plausibility("chef cooks zorbel") > adapted.plausibility("chef cooks truck")
    assert adapted.plausibility("dog bites man") > adapted.plausibility("man bites dog")
    adapted.save(tmp_path / "adapted")
    assert (
        polyad.load(tmp_path / "adapted").encode("chef cooks zorbel") == adapted.encode("chef cooks zorbel")
    ).all()


def test_adaptation_requires_default_model(sample_corpus, latent_model):
    with pytest.raises(SettingsError, match="Only the default recipe"):
        polyad.train(sample_corpus, "additive", from_model="english")
    with pytest.raises(SettingsError, match="can be adapted"):
        polyad.train(sample_corpus, from_model=latent_model)


def test_contexts_are_weighted_neighbor_embeddings():
    embeddings, weights = np.eye(3, dtype=np.float32), np.array([1, 0.5, 2], np.float32)
    neighbors = np.array([[1, -1], [1, 2], [0, 0]])  # two occurrences of word 0, none of 1, and one of 2
    sample = ContextSample(np.array([0, 2, 2, 3]), neighbors, np.ones_like(neighbors, bool))
    by_word = [item.tolist() for item in sample.contexts_by_word(slice(0, 3), embeddings, weights)]
    assert by_word == [[[0, 0.5, 0], [0, 0.5, 2]], [], [[2, 0, 0]]]
    assert sample.context_sums(embeddings, weights).tolist() == [[0, 1, 2], [0, 0, 0], [2, 0, 0]]
    assert sample.starts.tolist() == [0, 2, 2, 3]


def test_adaptation_keeps_base_parser(sample_corpus, trained_model):
    model = trained_model("default")
    model = replace(model, about=model.about | {"spacy_model": "de_core_news_sm"})
    assert polyad.train(sample_corpus, from_model=model).about["spacy_model"] == "de_core_news_sm"


def test_adaptation_to_one_sentence_is_small(tmp_path):
    (tmp_path / "one.txt").write_text("The dog bites the man.\n")
    model, adapted = polyad.load(), polyad.train(tmp_path / "one.txt", from_model="english")
    pair, phrases = (
        ("dog bites man", "man bites dog"),
        ["violin plays piano", "green idea", "girl reads book"],
    )
    assert adapted.similarity(*pair) == pytest.approx(model.similarity(*pair), abs=0.05)
    assert np.allclose(adapted.percentiles(phrases).values, model.percentiles(phrases).values, atol=3)
