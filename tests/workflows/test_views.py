"""The explorer's view models, tested without Flask."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import polyad
from polyad import PolyadError
from polyad.workflows.stimuli.column_detection import detect_layout
from polyad.workflows.stimuli.rows import Rows
from polyad.workflows.views.factor_pairs import factor_pairs
from polyad.workflows.views.phrase_editing import PhraseEditor
from polyad.workflows.views.phrase_report import report_phrase
from polyad.workflows.views.senses import verb_senses
from polyad.workflows.views.spans import find_spans, split_into_runs
from polyad.workflows.views.stimulus_columns import detect_column_fields, resolve_column_fields


@pytest.fixture(scope="module")
def bundled_model():
    return polyad.load()


@pytest.fixture(scope="module")
def model(trained_model):
    return trained_model("default")


def create_editor(model, text):
    return PhraseEditor(text, model.parse(text), model.lexicon)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The wild dog bites a man.", "A man bites the wild dog."),
        ("the man was bitten by the dogs", "the dogs were bitten by the man"),
        ("dog bites man in the forest", "man bites dog in the forest"),
        ("She loves him.", "He loves her."),
        ("I am chasing the dogs.", "The dogs are chasing me."),
        ("The dogs chase a cat.", "A cat chases the dogs."),
        ("Does the dog bite men?", "Do men bite the dog?"),
        ("The boy who stole the apples met John.", "John met the boy who stole the apples."),
        ("He gave up the job.", "The job gave him up."),
        ("chef cooks", None),
        ("red car", None),
    ],
)
def test_swap_roles_preserves_agreement(bundled_model, text, expected):
    assert create_editor(bundled_model, text).swap_roles() == expected


@pytest.mark.parametrize(
    ("text", "role", "word", "expected"),
    [
        ("The man was chased by the dog.", "head", "bite", "The man was bitten by the dog."),
        ("The dog chased the man.", "head", "bite", "The dog bit the man."),
        ("The children hummed a tune.", "head", "sing", "The children sang a tune."),
        ("The chef cut the onions.", "head", "chop", "The chef chopped the onions."),
        ("They *abandoned* it.", "head", "give up", "They *gave* it up."),
        ("He took off his coat.", "head", "remove", "He removed his coat."),
        ("The dog chases a cat.", "object", "owl", "The dog chases an owl."),
        ("The dogs bark.", "subject", "wolf", "The wolves bark."),
        ("I am chasing the dog.", "subject", "child", "The child is chasing the dog."),
        ("She loves him.", "subject", "people", "The people love him."),
        ("She loves him.", "object", "they", "She loves them."),
        ("dog bites dog", "object", "man", "dog bites man"),
    ],
)
def test_replace_word_matches_inflection(bundled_model, text, role, word, expected):
    editor = create_editor(bundled_model, text)
    assert editor.replace_word(editor.sentence.tree.find_slot(role), word) == expected


@pytest.mark.parametrize(
    ("text", "role", "word", "expected"),
    [
        ("chef cooks", "object", "soup", "chef cooks soup"),
        ("The window was smashed.", "subject", "boy", "The window was smashed by the boy."),
        ("a car", "adjective", "old", "an old car"),
    ],
)
def test_fill_role_inserts_word(bundled_model, text, role, word, expected):
    assert create_editor(bundled_model, text).fill_role(role, word) == expected


@given(st.lists(st.text("aİ'’ß.", min_size=1, max_size=4), max_size=6), st.sampled_from([" ", "  ", "\n"]))
def test_runs_concatenate_to_text(forms, separator):
    text = separator.join(forms)
    runs = split_into_runs(text, find_spans(text, forms), dict.fromkeys(range(len(forms)), "verb"))
    assert "".join(run.text for run in runs) == text
    assert [run.text for run in runs if run.role] == forms


def test_report_limits_candidates_to_target(model):
    report = report_phrase(model, "the dog bites the *man*", explained=False)
    assert list(report.substitutes) == list(report.fillers) == ["object"]
    assert [candidate[:2] for candidate in report.substitutes["object"]] == model.substitutes(
        report.text, k=6
    )
    assert report.senses == model.senses(report.text)


@pytest.mark.parametrize(
    "header",
    [["context", "target", "spillover"], ["subject", "verb", "object", "verb2"], ["sentence", "target", "x"]],
)
def test_column_options_reproduce_detected_layout(header):
    cells = {"context": "She ate the", "sentence": "She ate the soup today."}
    rows = Rows.from_frame(pl.DataFrame({name: [cells.get(name, "soup")] for name in header}))
    named_columns = resolve_column_fields(rows, detect_column_fields(rows))
    assert detect_layout(rows, named_columns) == detect_layout(rows, {})


def test_report_omits_unsupported_queries(latent_model):
    report = report_phrase(latent_model, "athlete runs race")
    assert [candidate[:2] for candidate in report.substitutes["verb"]] == latent_model.substitutes(
        "athlete runs race", k=6
    )
    assert report.judgement is None
    assert "plausibility" in report.reasons[0]


def test_verb_senses_match_model_senses(model):
    senses, rows = verb_senses(model, "Runs"), model.senses("run", "verb")
    assert [[pair.object for pair in sense.pairs] for sense in senses] == [row["arguments"] for row in rows]
    assert [sense.paraphrases for sense in senses] == [row["synonyms"] for row in rows]


def test_factor_pairs_match_published_formula(latent_model):
    lexicon, composition = latent_model.lexicon, latent_model.composition
    subject, object_ = (
        composition.nouns[lexicon.get_word_id(noun, "noun")].astype(float) for noun in ("athlete", "race")
    )
    squares = (
        composition.verbs.project(lexicon.get_word_id("run", "verb")) * np.outer(subject, object_)
    ) ** 2
    rows, columns, proportions = factor_pairs(latent_model, "athlete runs race", size=3)
    assert proportions == pytest.approx((squares / squares.sum())[np.ix_(rows, columns)], abs=1e-5)
    assert rows[0] == squares.sum(axis=1).argmax()
    with pytest.raises(PolyadError, match="only a clause"):
        factor_pairs(latent_model, "athlete")


@pytest.mark.parametrize("verb", ["sleep", "rain"])
def test_intransitive_verb_senses_use_subjects(bundled_model, verb):
    pairs = [pair for sense in verb_senses(bundled_model, verb) for pair in sense.pairs]
    assert pairs
    assert all(pair.subject and pair.object is None for pair in pairs)


def test_verb_senses_exclude_tokenization_errors(bundled_model):
    nouns = [pair.object for sense in verb_senses(bundled_model, "do") for pair in sense.pairs]
    assert "work" in nouns and not any(noun.endswith("t") and not noun.isalpha() for noun in nouns)
