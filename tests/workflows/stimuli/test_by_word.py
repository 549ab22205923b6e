"""Target and word scores, compared with the model's query methods. The stimuli are model-written."""

import csv

import pandas as pd
import polars as pl
import pytest

import polyad
from polyad import PolyadError

SENTENCE = "The chef cut the bread with a knife."


@pytest.fixture(scope="module")
def model():
    return polyad.load()


@pytest.mark.parametrize(
    "columns",
    [
        {"sentence": SENTENCE, "target": "knife"},
        {"sentence": SENTENCE, "Critical word": "Knives"},
        {"sentence": SENTENCE, "target": "with a knife"},
        {"sentence": "The chef cut the bread *with a knife*."},
        {"sentence": "The chef cut the bread with a ___.", "target": "knife"},
        {"context": "The chef cut the bread", "target": "with a knife."},
        {"subject": "chef", "verb": "cut", "object": "bread", "instrument": "*knife*"},
        {"subject": "chef", "verb": "cut", "object": "bread", "instrument": "knife", "target": "instrument"},
    ],
)
def test_target_notations_give_equal_scores(columns, model):
    marked = SENTENCE.replace("knife", "*knife*")
    row = polyad.score(pl.DataFrame([columns]), model).row(0, named=True)
    assert [row["target_fit"], row["instrument_fit"]] == pytest.approx(
        [model.plausibility(marked)] * 2, abs=1e-3
    )
    assert row["target_fit_percentile"] == pytest.approx(model.percentile(marked), abs=0.2)
    assert row.get("sentence_plausibility", row["plausibility"]) == pytest.approx(
        model.plausibility(SENTENCE), abs=1e-3
    )
    assert row["target_rank"] == model.completions([marked]).ranks[0]
    assert row["status"] == "ok"


def test_best_completion_has_rank_one(model):
    frame = {"context": ["The chef cooked the"], "target": ["gravel"]}
    implausible = polyad.score(frame, model).row(0, named=True)
    best = polyad.score(frame | {"target": implausible["target_completions"].split()[:1]}, model).row(
        0, named=True
    )
    assert best["target_rank"] == 1 < 100 < implausible["target_rank"]


def test_missing_target_nulls_only_target_scores(model):
    sentences = [
        "The dog bit the man.",
        "The dog chased the dog.",
        "The dog bit the man.",
        "The dog bit *the* man.",
        "The dog bit the man.",
    ]
    scored = polyad.score({"sentence": sentences, "target": ["man", "dog", "cat", "", ""]}, model)
    assert scored["sentence_plausibility"].null_count() == 0
    assert scored["target_fit"].is_null().to_list() == [False, True, True, True, True]
    assert scored["status"][0] == scored["status"][4] == "ok"
    fragments = ["more than once", "'cat' is not", "'the' is not"]
    for status, fragment in zip(scored["status"][1:4], fragments, strict=True):
        assert fragment in status


def test_recipient_fit_ignores_alternation_and_negation(model):
    sentences = [
        "The aunt gave the boy a book.",
        "The aunt gave a book to the boy.",
        "The aunt did not give the boy a book.",
    ]
    scored = polyad.score(sentences, model)
    assert scored["recipient_fit"].to_list() == pytest.approx(
        [model.plausibility("The aunt gave the *boy* a book.")] * 3, abs=1e-3
    )
    assert ["Negated" in status for status in scored["status"]] == [False, False, True]


def test_word_fit_equals_inline_target_fit(model):
    words = ["The", "old", "bread", "was", "cut", "by", "the", "chef."]
    scored = polyad.score(pd.DataFrame({"item": [7], "sentence": [" ".join(words)]}), model, by_word=True)
    assert scored[["item", "position", "word"]].values.tolist() == [
        [7, index, word] for index, word in enumerate(words, 1)
    ]
    content_words = scored[scored["status"] == "ok"]
    assert content_words["lemma"].tolist() == ["old", "bread", "cut", "chef"]
    for position, fit in zip(content_words["position"], content_words["fit"], strict=True):
        marked = [
            f"*{word.strip('.')}*" if index == position else word for index, word in enumerate(words, 1)
        ]
        assert fit == pytest.approx(model.plausibility(" ".join(marked)), abs=1e-3)


def test_fit_so_far_ignores_later_words(model):
    sentences = ["The chef cooked the pasta in the kitchen.", "The chef cooked the gravel in the garden."]
    verbs = polyad.score(sentences, model, by_word=True).filter(word="cooked")
    assert verbs["fit_so_far"][0] == pytest.approx(verbs["fit_so_far"][1], abs=1e-4)
    assert verbs["fit"][0] > verbs["fit"][1]


def test_by_word_keeps_regions_and_unparsed_words(run_cli, write_file, tmp_path):
    source = write_file("item,R1,R2,R3\n1,The dog,bit,the man.\n2,The dog,bit,vooles.\n3,,,\n", "in.csv")
    result = run_cli("score", source, "-o", tmp_path / "out.csv", "--by-word", "--column", "target=R2")
    assert result.exit_code == 0
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [row["item"] + row["region"] for row in rows[:9]] == "1R1 1R1 1R2 1R3 1R3 2R1 2R1 2R2 2R3".split()
    assert [row["word"] for row in rows if row["is_target"] == "true"] == ["bit"]
    assert "vooles" in rows[5]["status"]
    assert "empty" in rows[9]["status"]


def test_by_word_requires_plausibility_model(latent_model):
    with pytest.raises(PolyadError, match="does not score plausibility"):
        polyad.score(["dog bites man"], latent_model, by_word=True)


def test_compound_backs_off_but_typo_fails(model):
    scored = polyad.score(
        [f"The chef cooked the {noun}." for noun in ("soup", "gravelsoup", "championshop")], model
    )
    assert scored["plausibility"][1:].to_list() == [pytest.approx(scored["plausibility"][0]), None]
    assert "judged as 'soup'" in scored["status"][1]


def test_noun_adjective_homonym_is_scored(model):
    scored = polyad.score(["The general opened the present."], model, measures=["agent-fit", "patient-fit"])
    assert scored["status"].to_list() == ["ok"]


def test_region_target_uses_content_word(model):
    frame = {"sentence": ["The boy did not pick up the ball with a glove."], "target": ["pick up the"]}
    row = polyad.score(frame, model, measures=["target-fit"]).row(0, named=True)
    assert row["target_fit"] == pytest.approx(
        model.plausibility(frame["sentence"][0].replace("pick", "*pick*")), abs=1e-3
    )
    assert "Negated" in row["status"]
    assert polyad.score(frame, model, by_word=True)["role"][-1] == "after with"


def test_by_word_rejects_overlong_stimulus(model):
    with pytest.raises(PolyadError, match="Stimulus 2 has 3,000 words"):
        polyad.score(["Dogs bark.", "The dog barked. " * 1_000], model, by_word=True)


def test_duplicate_stimuli_are_ranked_once(model, monkeypatch):
    knife, chef = SENTENCE.replace("knife", "*knife*"), SENTENCE.replace("chef", "*chef*")
    sentences = [knife, SENTENCE, chef, knife, knife.replace("bread", "rope"), chef]
    expected = [model.completions([sentence], 5) for sentence in sentences]
    target_counts, original = [], type(model).completions

    def record_completions(self, batch, k):
        target_counts.append((batch.forest.target_rows >= 0).sum())
        return original(self, batch, k)

    monkeypatch.setattr(type(model), "completions", record_completions)
    scored = polyad.score(sentences, model, measures=["target_rank"])
    assert scored["target_rank"].to_list() == [
        result.ranks[0] if result.words[0] else None for result in expected
    ]
    assert scored["target_completions"].to_list() == [
        " ".join(result.words[0]) or None for result in expected
    ]
    assert target_counts == [3]
