"""Parsing strings with the bundled model's lexicon."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import polyad
from polyad import Phrase, PolyadError
from polyad.errors import PhraseError, UnknownWordError
from polyad.grammar.forest import NounType

MODEL = polyad.load()
EXPECTED_PARSES = {
    "The chef cooked the pasta.": "subject:chef verb:cook object:pasta",
    "CHEF COOKS PASTA": "subject:chef verb:cook object:pasta",
    "chef cook pasta": "subject:chef verb:cook object:pasta",
    "dog bites man": "subject:dog verb:bite object:man",
    "I'm drinking tea": "subject:i verb:drink object:tea",
    "it gets dark": "subject:it verb:get complement:dark",
    "knee ache": "subject:knee verb:ache",
    "knee injury": "modifier:knee noun:injury",
    "man collect data": "subject:man verb:collect object:datum",
    "The dog did not bark.": "subject:dog negation:not verb:bark",
    "She doesn't smoke": "subject:she negation:not verb:smoke",
    "She did not do the homework.": "subject:she negation:not verb:do object:homework",
    "She did not.": "subject:she negation:not verb:do",
    "chef cooks": "subject:chef verb:cook",
    "cook pasta": "verb:cook object:pasta",
    "tax charge": "modifier:tax noun:charge",
    "a red car": "adjective:red noun:car",
    "quickly": "adverb:quickly",
    "She gave the job up.": "subject:she verb:give up object:job",
    "She gave up the job.": "subject:she verb:give up object:job",
    "The window was broken by a boy.": "subject:boy verb:break object:window",
    "The window has been broken in anger by a boy": "subject:boy verb:break object:window preposition:in object:anger",
    "The farmer relied on rain": "subject:farmer verb:rely preposition:on object:rain",
    "the leg of the table": "noun:leg preposition:of object:table",
    "I fed the dog that bit the vet": "subject:i verb:feed object:dog subject_of:bite object:vet",
    "the dog that the vet fed": "noun:dog subject:vet object_of:feed",
    "The clerk gave the girl a present": "subject:clerk verb:give recipient:girl object:present",
    "The teacher said that students read books": "subject:teacher verb:say subject:student complement:read object:book",
    "He wants to buy a car": "subject:he verb:want complement:buy object:car",
    "Men and women lifted the piano": "subject:man conjunct:woman verb:lift object:piano",
    "The board met and approved the plan": "subject:board verb:meet conjunct:approve object:plan",
    "The drug didn’t block the enzyme": "subject:drug negation:not verb:block object:enzyme",
    "No drug blocked it": "negation:not subject:drug verb:block object:it",
    "The cat is quickly chasing the boy's mouse": "subject:cat adverb:quickly verb:chase possessor:boy object:mouse",
    "The boy was given a book by the teacher": "subject:teacher verb:give recipient:boy object:book",
    "The ghost is frightening the girl": "subject:ghost verb:frighten object:girl",
    "The dog barked. The cat ran!": "subject:dog verb:bark subject:cat conjunct:run",
    "He said the dog barked. The cat ran. The man left...": "subject:he verb:say subject:dog complement:bark "
    "subject:cat conjunct:run subject:man conjunct:leave",
    "Dr. Smith saw the army.": "modifier:dr. subject:smith verb:see object:army",
    "Did the dog bark?": "subject:dog verb:bark",
    "Has the dog bitten the man?": "subject:dog verb:bite object:man",
    "Was the man bitten by a dog?": "subject:dog verb:bite object:man",
    "Which man did the dog bite?": "subject:dog verb:bite object:man",
    "Is the dog hungry?": "subject:dog adjective:hungry",
    "have a heart attack": "verb:have modifier:heart object:attack",
    "The mill is old": "subject:mill adjective:old",
    "The farmer is planting corn.": "subject:farmer verb:plant object:corn",
    "The judge has praised many lawyers.": "subject:judge verb:praise adjective:many object:lawyer",
    "the soldier who was captured": "noun:soldier object_of:capture",
    "the soldier who surrendered": "noun:soldier subject_of:surrender",
    "The boy who was given the ticket wrote letters.": "subject:boy recipient_of:give object:ticket verb:write object:letter",
    "He sold a horse last month.": "subject:he verb:sell object:horse adjective:last time:month",
    "The doctor phoned yesterday.": "subject:doctor verb:phone time:yesterday",
    "The clerk handed the key to the guest.": "subject:clerk verb:hand recipient:guest object:key",
    "The clerk handed the guest the key.": "subject:clerk verb:hand recipient:guest object:key",
    "The dog sat beside the fire.": "subject:dog verb:sit preposition:beside object:fire",
    "Please open the window.": "verb:open object:window",
    "the night she arrived": "noun:night subject:she relative:arrive",
    "The mill closed in 1911.": "subject:mill verb:close preposition:in object:1911",
    "Oisin paints boats.": "subject:oisin verb:paint object:boat",
    "It was the cook who broke the vase.": "subject:cook verb:break object:vase",
}


@pytest.mark.parametrize("text", EXPECTED_PARSES)
def test_roles_and_lemmas(text):
    assert (
        " ".join(f"{role.replace(' ', '_')}:{word}" for role, word in MODEL.read(text))
        == EXPECTED_PARSES[text]
    )


def test_lemma_triple_skips_network(monkeypatch):
    monkeypatch.delattr("polyad.reading.inputs.parsers.read")
    assert MODEL.encodings(["farmer grow corn", "corn"]).statuses == ["ok", "ok"]


def test_parsed_sentence_keeps_target():
    assert MODEL.parse("The dog *bit* the man.").target == 2


def test_batch_matches_single_inputs():
    for text, vector in zip(EXPECTED_PARSES, MODEL.encode(list(EXPECTED_PARSES)), strict=True):
        assert vector @ MODEL.encode(text) == pytest.approx(1, abs=1e-5), text


def test_phrase_matches_equivalent_string():
    nested = Phrase(
        verb="cooks", object=Phrase(adjective="fresh", noun="pasta"), prepositions={"in": "the pot"}
    )
    assert MODEL.similarity(nested, "cook fresh pasta in a pot") == pytest.approx(1, abs=1e-5)
    assert MODEL.read(Phrase(verb="gave up", subject="the old man")) == MODEL.read("the old man gave up")
    assert MODEL.read(Phrase(adjective="pasta", noun="sauce"))[0] == ("modifier", "pasta")


def test_unknown_word_error_has_suggestions():
    with pytest.raises(UnknownWordError, match=r"'vooles'.*vole"):
        MODEL.plausibility("cats stalk vooles")
    assert "'vooles'. Near words: vole" in MODEL.encodings(["cats stalk vooles"]).statuses[0]


@pytest.mark.parametrize(
    ("phrase", "message"),
    [
        (" ?! ", "empty"),
        ("x" * 10**6, "20,000 characters"),
        (Phrase(subject="dog", object="man"), "needs a verb"),
        (Phrase(verb="see", object=Phrase(verb="run")), "noun phrase must"),
    ],
    ids=range(4),
)
def test_invalid_input_errors(phrase, message):
    with pytest.raises(PhraseError, match=message):
        MODEL.encode(phrase)


def test_ungrammatical_text_keeps_known_words():
    sentence = MODEL.parse("Well, um, the zorblat ate my sandwich of and")
    assert MODEL.unused(sentence)[-1] == "zorblat"
    assert {("verb", "eat"), ("object", "sandwich")} <= set(MODEL.read(sentence))


WORDS = "the dog dogs bit bites was by not n't that and , 's up give old very to is no in * [x] 12 zorblat".split()


@given(st.lists(st.sampled_from(WORDS), max_size=9).map(" ".join) | st.text(max_size=20))
def test_random_text_encodes_or_raises(text):
    for get_input in (lambda: text, lambda: MODEL.parse(text)):
        try:
            assert MODEL.similarity(get_input(), get_input()) == pytest.approx(1, abs=1e-5)
            assert "<svg" in MODEL.derivation(get_input())._repr_svg_()
        except PolyadError as error:
            assert str(error)


def test_numbers_are_normalized():
    forest = MODEL.readings(["She bought two hundred plates.", "She bought 200 plates."]).forest
    assert [
        forest.lemmas[index] for index in forest.surface_form_ids[forest.noun_types == NounType.NUMBER]
    ] == [
        "200",
        "200",
    ]


@pytest.mark.parametrize(
    ("phrase", "lemma"),
    [
        ("dog *bites* man", "bite"),
        ("man bites *man*", "man"),
        ("For many years, the old woman *ran* the company alone.", "run"),
        (Phrase(verb="cut", prepositions={"with": "a sharp *knife*"}), "knife"),
        (Phrase(verb="cook", object="*pasta*"), "pasta"),
        ("The dog barked [12].", None),
    ],
    ids=str,
)
def test_target_marker_selects_word(phrase, lemma):
    forest = MODEL.readings(["red car", phrase], marks=True).forest
    assert forest.target_rows[0] == -1
    assert (
        forest.lemmas[forest.surface_form_ids[forest.target_rows[1]]] if forest.target_rows[1] >= 0 else None
    ) == lemma


def test_low_confidence_warning_names_second_best(run_cli):
    ambiguous = next(
        text for text in ("left arm", "cook pasta", "study group", "face glow") if MODEL.doubt(text)
    )
    scores = MODEL.encodings([ambiguous, "The dog barked."])
    assert not np.isnan(scores.values).any()
    assert scores.statuses[0].startswith("Doubtful reading") and "The runner-up: " in scores.statuses[0]
    assert scores.statuses[1] == "ok"
    assert pickle.loads(pickle.dumps(scores)).statuses == scores.statuses
    result = run_cli("similarity", ambiguous, "The dog barked.")
    assert (result.exit_code, result.stderr) == (0, f"{ambiguous!r}: {scores.statuses[0]}\n")


@pytest.mark.parametrize("text", EXPECTED_PARSES)
def test_derivation_matches_tokens_and_tree(text):
    sentence = MODEL.parse(text)
    words = [index for index, token in enumerate(sentence.tokens) if any(map(str.isalnum, token.form))]
    assert [leaf.position for leaf in sentence.derivation.leaves()] == words
    assert {(role, node.word) for role, node in sentence.derivation.tree().walk()} == {
        (role, node.word) for role, node in sentence.tree.walk()
    }
