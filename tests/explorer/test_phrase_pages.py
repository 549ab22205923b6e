"""The Phrase, Compare, Verb senses and Factors pages."""

import html
import re

import pytest

import polyad
from polyad.explorer.app import create_app
from polyad.explorer.state import ExplorerState
from polyad.reading.inputs.from_text import MAX_CHARACTERS, parse_second_best
from polyad.workflows.views.factor_pairs import factor_pairs
from polyad.workflows.views.phrase_editing import PhraseEditor
from polyad.workflows.views.role_swap import find_role_swap
from polyad.workflows.views.senses import lookup_verb, verb_senses


@pytest.fixture(scope="module")
def model():
    return polyad.load()


@pytest.fixture(scope="module")
def client(model):
    app = create_app(ExplorerState(model))
    app.testing = True
    return app.test_client()


def find_link(page, text):
    return html.unescape(re.search(f'href="([^"]*)">[^<]*{text}', page.text)[1])


def create_editor(model, text):
    return PhraseEditor(text, model.parse(text), model.lexicon)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We're feeding the goat.", "The goat is feeding us."),
        ("They’ve sold the farm.", "The farm has sold them."),
        ("I'll call the nurse.", "The nurse will call me."),
        ("Peter admires Susan.", "Susan admires Peter."),
        ("Wolves chase goats.", "Goats chase wolves."),
        ("The nurse isn't helping me.", "I am not helping the nurse."),
        ("Ann and I saw her.", "She saw Ann and me."),
        ("The judge met all the lawyers.", "All the lawyers met the judge."),
        ("Where did you find the cat?", "Where did the cat find you?"),
        ("I am going to visit two friends.", "Two friends are going to visit me."),
        ("She blamed herself.", None),
        ("Who fed the goat?", None),
        ("How many apples did you eat?", None),
        ("We did not see anyone.", None),
        ("She is a nurse.", None),
        ("You like the nurse, don't you?", None),
        ("She opens the gates and leaves the farm.", None),
    ],
)
def test_role_swap_is_grammatical(model, text, expected):
    role_swap = find_role_swap(create_editor(model, text))
    assert (role_swap and role_swap.text) == expected


def test_role_swap_requires_matching_parse(model, monkeypatch):
    editor = create_editor(model, "The wolf chased the goat.")
    monkeypatch.setattr(editor, "swap_roles", lambda: "The goat was chased by the wolf.")
    assert find_role_swap(editor) is None


def test_replace_word_expands_clitic(model):
    editor = create_editor(model, "I'm feeding the goat.")
    assert (
        editor.replace_word(editor.sentence.tree.get("subject"), "child") == "The child is feeding the goat."
    )


def test_compare_keeps_second_best_parse(client, model):
    candidates = ["research work", "time flies", "cook books", "water plants"]
    text = next(text for text in candidates if "runner-up" in (model.doubt(text) or ""))
    url = find_link(client.get("/", query_string={"q": text, "runner_up": 1}), "Compare with")
    assert 'type="hidden" name="a_runner_up"' in client.get(url).text
    page = client.get(f"{url}&b=the+chef+cooks+pasta")
    expected = model.similarity(parse_second_best(text, model.lexicon), "the chef cooks pasta")
    assert f"{expected:.2f}" != f"{model.similarity(text, 'the chef cooks pasta'):.2f}"
    assert f'id="similarity">{expected:.2f}<' in page.text
    assert "runner_up=1" in find_link(page, text)
    edited_query = {"a": "The dog bit the man.", "a_runner_up": text, "b": "The man was bitten by the dog."}
    assert 'id="similarity">1.00<' in client.get("/compare", query_string=edited_query).text


def test_long_text_omits_only_derivation(client):
    page = client.get("/", query_string={"q": "The farmer fed the goat. " * 100})
    assert page.status_code == 200
    assert 'class="plausibility"' in page.text
    assert "300 tokens at most" in page.text
    assert "maxlength" not in page.text
    assert f'pattern=".{{0,{MAX_CHARACTERS}}}"' in page.text


def test_senses_page_names_lemma(client, model):
    assert "is taken as a form of <b>see</b>" in client.get("/senses?verb=Saw").text
    assert "is taken as" not in client.get("/senses?verb=see").text
    lemma, homograph_form = lookup_verb(model.lexicon, "saw")
    assert (lemma, lookup_verb(model.lexicon, homograph_form).lemma) == ("see", "saw")
    assert lookup_verb(model.lexicon, "ran") == ("run", None)
    assert verb_senses(model, homograph_form)[0].paraphrases != verb_senses(model, "see")[0].paraphrases


@pytest.mark.parametrize("size", [2, 3, 5])
@pytest.mark.parametrize("text", ["athlete runs race", "dog bites man", "*chef* cooks soup"])
def test_heatmap_contains_explained_pairs(latent_model, text, size):
    rows, columns, proportions = factor_pairs(latent_model, text, size)
    for pair in latent_model.explain(text, size)["factor pairs"]:
        cell = rows.index(pair["subject factor"]), columns.index(pair["object factor"])
        assert proportions[cell] == pytest.approx(pair["share"])
