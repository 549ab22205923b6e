"""The default recipe's model, trained on the sample, and the bundled one."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import polyad
from polyad import Phrase
from polyad.errors import PhraseError, UnknownWordError, UnsupportedError
from polyad.models.serialization import BUNDLED_MODEL_DIRECTORY
from polyad.training.recipe import load_recipe

ENGLISH = polyad.load()


@pytest.fixture(scope="module")
def sample_model(trained_model):
    return trained_model("default")


def test_sample_model_learns_roles(sample_model):
    assert sample_model.plausibility("dog bites man") > sample_model.plausibility("man bites dog")
    assert sample_model.percentile("chef cooks pasta") > 5 > sample_model.percentile("chef cooks truck")
    assert {word for word, _ in sample_model.fillers("chef cooks", "object", k=4)} == {
        "pasta",
        "soup",
        "meal",
        "stew",
    }
    assert sample_model.fillers(Phrase(subject="officer", object="thief"), "verb", k=1)[0][0] in (
        "arrest",
        "detain",
        "chase",
    )
    assert sample_model.fillers("car", "adjective", k=1)[0][0] in ("red", "rusty")
    assert sample_model.fillers("red", "noun", k=1)[0][0] in ("car", "van", "truck", "taxi")
    assert {word for word, _ in sample_model.fillers("chef cooks pasta in garage", "in", k=2)} == {
        "kitchen",
        "restaurant",
    }
    assert sample_model.substitutes("user runs command", k=1)[0][0] in ("execute", "invoke")
    assert sample_model.substitutes("athlete runs race", k=1)[0][0] in ("win", "finish")


def test_bundled_model_matches_default_recipe():
    recipe = load_recipe("default")
    assert ENGLISH.about["settings"] == {"method": recipe.method, **recipe.settings.model_dump(mode="json")}
    assert ENGLISH.about["settings"]["vocabulary"]["include"] == []
    assert sum(path.stat().st_size for path in BUNDLED_MODEL_DIRECTORY.iterdir()) <= 43e6
    sizes = {pos: len(words) for pos, words in ENGLISH.lexicon.words.items()}
    assert sum(sizes.values()) >= 80_000


def test_encoding_depends_on_roles_not_voice():
    assert ENGLISH.similarity("dog bites man", "hound attacks person") > 0.1 + ENGLISH.similarity(
        "dog bites man", "man bites dog"
    )
    assert ENGLISH.similarity("The dog bit the man", "The man was bitten by the dog") == pytest.approx(
        1, abs=1e-5
    )
    assert ENGLISH.similarity("The dog bit the man", "The dog did not bite the man") < 0.97
    assert ENGLISH.similarity("The clerk gave the girl a dog", "The clerk gave the dog a girl") < 0.9


@pytest.mark.parametrize(
    ("plausible", "implausible"),
    [
        ("chef cooks pasta", "pasta cooks chef"),
        ("chef cooks", "carpet cooks"),
        ("she cooks pasta", "carpet cooks pasta"),
        ("chefs and women cook pasta", "chefs and granite cook pasta"),
        ("cook pasta", "cook granite"),
        ("ripe banana", "ripe helicopter"),
        ("orange juice", "granite juice"),
        ("cut the bread with a knife", "cut the bread with a pillow"),
        ("the dog barked loudly", "the dog barked financially"),
        ("the book that the author wrote", "the book that the author drank"),
    ],
)
def test_plausibility_by_construction(plausible, implausible):
    assert ENGLISH.plausibility(plausible) > ENGLISH.plausibility(implausible)
    assert 100 >= ENGLISH.percentile(plausible) > ENGLISH.percentile(implausible) >= 0


def test_plausibility_requires_relation_and_known_words():
    with pytest.raises(UnsupportedError, match="needs two"):
        ENGLISH.plausibility("chef")
    with pytest.raises(UnknownWordError, match="passta"):
        ENGLISH.plausibility("the chef cooked the passta")


def test_negation_is_ignored_with_warning():
    scores = ENGLISH.plausibilities(["The chef cooked the rice", "The chef did not cook the rice"])
    assert scores.values[0] == pytest.approx(scores.values[1])
    assert ["Negated" in status for status in scores.statuses] == [False, True]


def test_unknown_name_uses_fallback_noun():
    scores = ENGLISH.percentiles(
        ["Then Zorblina baked a cake", "The family moved to Quexford", "The sofa baked a cake"]
    )
    assert min(scores.values[:2]) > 25 > scores.values[2]
    assert "Zorblina" in scores.statuses[0]


def test_unknown_words_encode_by_spelling(caplog):
    same, near, other = ENGLISH.similarities(
        ["the vet fed the zorblat"] * 3, [f"a vet fed a {word}" for word in ("zorblat", "zorblet", "quimfix")]
    ).values
    assert same == pytest.approx(1, abs=1e-5)
    assert near > other
    assert ENGLISH.similarity("She washed twelve plates", "She washed 12 plates") == pytest.approx(
        1, abs=1e-5
    )
    assert ENGLISH.similarity("She washed 12 plates", "She washed 90 plates") < 0.95
    ENGLISH.encode("the vet fed the zorblat")
    assert "zorblat" in caplog.text


@pytest.mark.parametrize(
    ("a", "b", "lower_bound", "upper_bound"),
    [
        ("the nurse who pushed the doctor", "the nurse who the doctor pushed", -1, 0.8),
        ("garden wall", "wall garden", -1, 0.9),
        ("the pilot's friend", "the friend's pilot", -1, 0.87),
        (
            "The owl ate a mouse and the girl read a book",
            "The girl ate a mouse and the owl read a book",
            -1,
            0.95,
        ),
        ("the rope snapped", "he snapped the rope", 0.7, 1),
    ],
)
def test_structure_affects_similarity(a, b, lower_bound, upper_bound):
    assert lower_bound < ENGLISH.similarity(a, b) < upper_bound


def test_context_selects_sense():
    similarity = ENGLISH.similarity
    assert similarity("runs hotel", "manages inn") > 0.15 + similarity("runs hotel", "runs mile")
    assert similarity("sales increased", "revenues grew") > similarity("sales increased", "sales decreased")
    river, money = "They sat on the *bank* of the river", "The *bank* lent her the money"
    assert similarity(river, "shore") > 0.15 + similarity(money, "shore")
    assert ENGLISH.senses(river)[0]["sense"] != ENGLISH.senses(money)[0]["sense"]
    assert sum(row["weight"] for row in ENGLISH.senses(river)) == pytest.approx(1, abs=1e-5)
    assert sum(row["share"] for row in ENGLISH.senses("banks", "noun")) == pytest.approx(1, abs=1e-5)


def test_substitutes_keep_sense_exclude_antonyms():
    def get_top_substitutes(text):
        return {word for word, _ in ENGLISH.substitutes(text, k=5)}

    assert "execute" in get_top_substitutes("user runs command")
    assert {"manage", "operate"} & get_top_substitutes("woman runs company")
    assert "fall" in ENGLISH.opposites("rises", "verb")
    assert not get_top_substitutes("prices rose") & set(ENGLISH.opposites("rise", "verb"))


def test_neighbors_generated_or_from_file(run_cli, write_file):
    generated = ENGLISH.neighbours("chef cooks pasta", k=4)
    assert [value for _, value in generated] == sorted((value for _, value in generated), reverse=True)
    assert generated[0][1] == pytest.approx(
        ENGLISH.similarity(
            "chef cooks pasta",
            Phrase(**dict(zip(("subject", "verb", "object"), generated[0][0].split(), strict=True))),
        ),
        abs=1e-4,
    )
    path = write_file("Stocks fell sharply.\r\n\r\nA cook boiled the noodles.\r\n...\r\n", "phrases.txt")
    rows = run_cli("neighbours", "chef cooks pasta", "--among", path, "--json").rows
    assert [row["phrase"] for row in rows] == ["A cook boiled the noodles.", "Stocks fell sharply."]
    assert (
        "There are none"
        in run_cli("neighbours", "chef cooks pasta", "--among", write_file("", "none.txt")).stderr
    )


def test_target_word_percentile_and_completions():
    good, bad = (f"The farmer dug the hole with a *{tool}*" for tool in ("spade", "banana"))
    assert ENGLISH.percentile(good) > 15 + ENGLISH.percentile(bad)
    completions = ENGLISH.completions([good, bad, "The farmer dug the hole"], k=10)
    assert completions.ranks[0] < 100 < completions.ranks[1]
    assert {"shovel", "spade"} & set(completions.words[0])
    assert np.isnan(completions.ranks[2]) and completions.words[2] == []
    longer = "The farmer dug the hole with a *spade* because the old well had run dry"
    assert ENGLISH.plausibility(longer) == pytest.approx(ENGLISH.plausibility(good), abs=1e-4)


def test_incremental_fit_ignores_later_words():
    fits = ENGLISH.word_fits(
        ["The old chef cooked", "The old chef cooked the rice", "The old chef cooked the gravel"]
    )
    forest = fits.readings.forest
    incremental = [
        fits.fit_so_far[forest.phrase_ids == index][np.argsort(forest.positions[forest.phrase_ids == index])]
        for index in range(3)
    ]
    np.testing.assert_allclose(incremental[1][:3], incremental[0], atol=1e-4)
    np.testing.assert_allclose(incremental[2][:3], incremental[0], atol=1e-4)
    assert np.isnan(incremental[0][0]) and incremental[1][3] > incremental[2][3]


def test_large_batch_matches_single_rows():
    texts = [
        "dog bites man",
        "The *bank* lent her the money",
        "",
        "red car",
        "The girl who sang won 3 prizes",
    ]
    for method in (ENGLISH.encodings, ENGLISH.plausibilities, ENGLISH.percentiles):
        expected = np.concatenate([method([text]).values for text in texts])
        np.testing.assert_allclose(
            method(texts * 700).values[-5:], expected, atol=0.06 if method == ENGLISH.percentiles else 1e-4
        )


def test_inflection_outranks_rare_lemma():
    assert [ENGLISH.read(Phrase(verb=verb))[0][1] for verb in ("bit", "drank", "sawed", "found")] == [
        "bite",
        "drink",
        "saw",
        "found",
    ]


def test_encode_accepts_single_column_table():
    texts = ["dog bites man", "red car"]
    for table in (pd.DataFrame({"text": texts}), pl.DataFrame({"text": texts})):
        assert (ENGLISH.encode(table) == ENGLISH.encode(texts)).all()
    for invalid_input in ({"subject": "dog"}, pd.DataFrame({"a": texts, "b": texts})):
        with pytest.raises(PhraseError, match="This takes"):
            ENGLISH.encode(invalid_input)


def test_fillers_replace_head_noun():
    assert "car" in dict(ENGLISH.fillers("rusty car", "noun", k=2_000))


def test_target_substitutes_depend_on_context():
    def get_top_substitutes(text):
        return ENGLISH.substitutes(text, among=["manage", "sprint"])[0][0]

    assert get_top_substitutes("For years, she *ran* the company alone") == "manage"
    assert get_top_substitutes("The athlete *ran* down the zorblat to the finish line") == "sprint"


def test_contributions_sum_to_one():
    tables = ENGLISH.explain("hungry dog bites man in park", k=3)
    assert sum(row["share"] for row in tables["contributions"]) == pytest.approx(1, abs=1e-4)
    assert sum(row["plausibility"] for row in tables["links"]) == pytest.approx(
        ENGLISH.plausibility("hungry dog bites man in park"), abs=1e-4
    )
    nearest = tables["nearest phrases"]
    assert [row["similarity"] for row in nearest] == sorted(
        (row["similarity"] for row in nearest), reverse=True
    )
